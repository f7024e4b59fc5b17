"""The values of the one thing that a page is about: its title, its price, and those beside a caption."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from wrappers.labelling.structure.found import FoundList, is_amount
from wrappers.labelling.structure.names import declared, identifier
from wrappers.page.captions import CAPTION, captioned_in
from wrappers.page.elements import Element

_MAX_VALUE = 200
_MAX_NAMED = 8
_CAROUSEL = re.compile(r"carousel|slider|swiper|slick|recommend|similar|related|upsell|\balso\b", re.I)


class Value(NamedTuple):
    name: str
    text: str
    holder: Element


def captioned_values(elements: Iterable[Element]) -> list[Value]:
    """The values whose caption occurs once. One that repeats belongs to the rows of a list."""
    found = [
        Value(identifier(caption), text, holder)
        for element in elements
        for caption, text, holder in captioned_in(element)
        if len(text) <= _MAX_VALUE
    ]
    counts = Counter(each.name for each in found)
    return [each for each in found if counts[each.name] == 1 and not any(map(_is_input, each.holder.walk()))]


def _is_input(element: Element) -> bool:
    if element.tag == "input":
        return element.attribute("type").lower() not in ("hidden", "checkbox", "submit", "button")
    return element.tag in ("select", "textarea")


def own_values(title: Element, outside: Sequence[Element], lists: Sequence[FoundList]) -> list[Value]:
    """The price and the named values around a title, if these or a carousel show a page about one thing.

    `outside` are the elements that lie in no list.
    """
    shown = [each for each in outside if not any(e.noise or e.tag == "button" for e in each.lineage(4))]
    for block in title.lineage(6)[1:]:
        near = [each for each in shown if block.start <= each.start < block.end and each is not title]
        if prices := [each for each in near if each.size < 200 and is_amount(each.text)]:
            price = next((each for each in prices if each.start > title.start), prices[-1])
            rest = [each for each in near if not price.start <= each.start < price.end]
            return [Value("price", price.text, price), *_named(rest)]
    if lists and all(map(_is_carousel, lists)):
        end = min(found.items[0].start for found in lists)
        return list(_named([each for each in shown if title.end <= each.start < end]))
    return []


def _is_carousel(found: FoundList) -> bool:
    first = found.items[0]
    said = [word for each in first.lineage(4) for word in each.words]
    return any(map(_CAROUSEL.search, [*said, first.heading.text if first.heading else ""]))


def _named(elements: Sequence[Element]) -> Iterator[Value]:
    """Yield the lines that the markup gives a name of their own."""
    lines = [each for each in elements if each.size and not each.has_block and not each.is_aside]
    named = [Value(name, each.text, each) for each in lines if (name := declared(each)) and each.text]
    counts, end, left = Counter(each.name for each in named), 0, _MAX_NAMED
    for value in named:
        is_value = value.holder.tag not in ("h2", "h3", "label", "dt", "th") and not CAPTION.match(value.text)
        if left and is_value and counts[value.name] == 1 and value.holder.start >= end:
            end, left = value.holder.end, left - 1
            yield value
