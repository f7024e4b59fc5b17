"""A list that was found on a page, column by column, and how much it looks like the page's data."""

import re
from dataclasses import dataclass
from typing import Any

from wrappers.labelling.structure.names import distinct
from wrappers.page.elements import Element
from wrappers.page.images import first_address_end, is_set, real_address
from wrappers.page.markup import attributes
from wrappers.page.noise import KEEP_NONE, is_price, shown_attribute

_FULL_VALUE = 40  # characters; a longer value, such as a paragraph, counts for no more
_AMOUNT = re.compile(r"(?:[A-Za-z]{1,3}\.?)?\W{0,3}\d[\d.,' ]*\W{0,3}[^\W\d]{0,3}")


@dataclass(frozen=True)
class Column:
    name: str
    values: list[Any]
    """One for each row: text, None, or an inner list."""
    is_address: bool = False
    is_heading: bool = False


@dataclass(frozen=True)
class FoundList:
    name: str
    columns: list[Column]
    items: list[Element]
    """The elements that the rows were read from."""
    is_table: bool = False
    in_sections: bool = False
    """Whether it surely goes on over sections, so that those are no records."""

    def rows(self) -> list[Any]:
        return rows_of(self.columns, plain=not self.is_table)

    def weight(self) -> float:
        """Data is much varied text in regular columns. A menu, where all text is one link, is not."""
        texts = [column.values for column in self.columns if not column.is_address and not column.is_heading]
        sizes = [item.size for item in self.items]
        if not texts or (not self.is_table and max(sizes) > 0.7 * sum(sizes)):  # the parts of a page
            return 0
        size = sum(
            min(len(value), _FULL_VALUE) for values in texts for value in set(map(str, filter(None, values)))
        )
        filled = sum(bool(value) for values in texts for value in values) / sum(map(len, texts))
        if len(texts) == 1:
            return size * filled * (0.2 if any(each.is_address for each in self.columns) else 0.7)
        return size * filled


def is_amount(text: str) -> bool:
    """Say whether a text is one price and no more."""
    return len(text) < 30 and bool(_AMOUNT.fullmatch(text)) and is_price(text)


def image_of(element: Element) -> str | None:
    """An image's real address."""
    if element.tag != "img":
        return None
    text, lo = (element.markup, 0) if element.in_script else (element.root.source, element.start)
    if not (real := real_address(text, lo, lo + len(element.markup))):
        return None
    lo, hi, name = real
    address = shown_attribute(name, attributes(text[lo:hi])[name], KEEP_NONE)
    return (address[: first_address_end(address)] if is_set(name) else address) or None


def rows_of(columns: list[Column], *, plain: bool = True) -> list[Any]:
    """Records; or, if there is one column of text and `plain` allows it, its values."""
    if plain and len(columns) == 1 and not any(isinstance(value, list) for value in columns[0].values):
        return columns[0].values
    names = distinct(column.name for column in columns)
    return [
        dict(zip(names, row, strict=True)) for row in zip(*(each.values for each in columns), strict=True)
    ]
