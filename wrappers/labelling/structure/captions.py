"""Values that stand beside a caption, such as `ISBN: 978…`, in running text, a table or a `dl`."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

from wrappers.labelling.structure.elements import Element
from wrappers.labelling.structure.names import identifier
from wrappers.labelling.structure.tables import cells_of, is_emphasised
from wrappers.page.markup import BLOCKS

CAPTION = re.compile(r"([^\W\d][^:：!?,]{0,30}?)\s?[:：](?!//|(?<=\d:)\d)\s*")
_MAX_WORDS = 4
_MAX_VALUE = 200


class Captioned(NamedTuple):
    name: str
    value: str
    holder: Element


def captioned_values(elements: Iterable[Element]) -> list[Captioned]:
    """The values whose caption occurs once. One that repeats belongs to the rows of a list."""
    found = [
        Captioned(identifier(caption), value, holder)
        for element in elements
        for caption, value, holder in _pairs(element)
        if caption[:1].isalpha() and len(caption.split()) <= _MAX_WORDS and 0 < len(value) <= _MAX_VALUE
    ]
    counts = Counter(each.name for each in found)
    return [each for each in found if counts[each.name] == 1 and not each.holder.has_control]


def _pairs(element: Element) -> Iterator[tuple[str, str, Element]]:
    if element.tag == "tr":
        cells = [cell for cell in cells_of(element) if cell.text]
        if len(cells) % 2 == 0 and all(map(_is_caption, cells[::2], cells[1::2])):
            yield from (
                (caption.text, value.text, value)
                for caption, value in zip(cells[::2], cells[1::2], strict=True)
            )
        return
    children = element.children
    for at, term in enumerate(children):
        following = [each.tag for each in children[at + 1 : at + 3]]
        if term.tag == "dt" and following[:1] == ["dd"] and following != ["dd", "dd"] and not _has_link(term):
            yield term.text, children[at + 1].text, children[at + 1]
    if element.tag in BLOCKS:
        for is_block, line in groupby(
            element.content, lambda each: isinstance(each, Element) and each.has_block
        ):
            text = "" if is_block else Element("span", {}, list(line)).text
            if (caption := CAPTION.match(text)) and not re.search(r"\w[:：]\s", text[caption.end() :]):
                yield caption[1], text[caption.end() :], element


def _is_caption(cell: Element, value: Element) -> bool:
    stands_out = is_emphasised(cell) and not is_emphasised(value) and not _has_link(cell)
    return stands_out or cell.text.endswith((":", "："))


def _has_link(element: Element) -> bool:
    return any(each.link for each in element.walk())
