"""Captions: the few words that say what a value is.

A caption stands before a colon (`ISBN: 978…`), alone in an element made for captions, or over a column.
"""

import re
from collections.abc import Iterator
from itertools import pairwise

from wrappers.page.document import Document
from wrappers.page.elements import Element, lines_of
from wrappers.page.markup import BLOCKS, HEADINGS

CAPTION_TAGS = HEADINGS | {"th", "dt", "label", "b", "strong", "legend", "caption"}
LONGEST_CAPTION = 40
_COLONS = (":", "：")
CAPTION = re.compile(rf"([^\W\d][^:：!?,]{{0,{LONGEST_CAPTION - 1}}}?)\s?[:：](?!//|(?<=\d:)\d)\s*")
"""A caption, as group 1, with its colon. That of a URL or of a time is none."""
NEXT = re.compile(
    r"\W*(?:(?:go to )?next(?: page| results| [1-9]\d*)?|older(?: posts| entries)?|weiter|nächste(?: seite)?"
    r"|(?:page )?suivante?|siguiente|próxim[oa]|successiva|volgende|次へ|下一页)\W*",
    re.IGNORECASE,
)
"""The text of a link to the next page."""
_MAX_WORDS = 4
ARROWS = (">", ">>", "›", "»", "→")
_EDGES = re.compile(r"^[\W\d_]+|[\W\d_]+$")


def as_caption(text: str) -> str:
    """`Cost :` and `2. COST` are both `cost`. Long text is no caption."""
    if len(text) > LONGEST_CAPTION:
        return ""
    return text if text in ARROWS else _EDGES.sub("", text).casefold()


def is_caption(document: Document, at: int) -> bool:
    """Say whether a word belongs to a few that stand before a colon, or alone in a heading or the like."""
    following = range(at, min(at + _MAX_WORDS + 1, len(document.tokens)))
    if any(document.tokens[n] in _COLONS and not document.breaks(at, n + 1) for n in following):
        return True
    holders = document.ancestors(at)[:1]
    return any(document.names[n] in CAPTION_TAGS and document.end_of(n) - n <= 7 for n in holders)


def column_caption(element: Element) -> str:
    """Give the header of the table column that an element lies in."""
    cell = next((each for each in element.lineage(4) if each.position), None)
    if not cell or cell.tag == "tr" or not (at := cell.position):
        return ""
    is_header = at.row in at.grid.header or at.grid.is_header(at.row)
    return "" if is_header else "".join(cell.headers(at)[-1:])


def captions_of(element: Element, before: str) -> set[str]:
    """List what may name a value in an element, given the text before it."""
    return _captions([before, column_caption(element), element.attribute("data-label")])


def headings_of(first_row: Element) -> set[str]:
    """List what may name a list: the text before it, and the last two headings."""
    headings = (first_row.heading, first_row.heading and first_row.heading.heading)
    return _captions([first_row.before, *(heading.text for heading in headings if heading)])


def _captions(texts: list[str]) -> set[str]:
    return set(filter(None, map(as_caption, texts)))


def captioned_in(element: Element) -> Iterator[tuple[str, str, Element]]:
    """Yield each caption among an element's children or in its lines, its value, and what holds that."""
    for caption, value, holder in _pairs(element):
        if caption[:1].isalpha() and len(caption.split()) <= _MAX_WORDS and value:
            yield caption, value, holder


def _pairs(element: Element) -> Iterator[tuple[str, str, Element]]:
    if element.tag == "tr":
        cells = [cell for cell in element.children if cell.text]
        pairs = list(zip(cells[::2], cells[1::2], strict=False))
        if len(cells) % 2 == 0 and all(_names(*pair) for pair in pairs):
            yield from ((caption.text, value.text, value) for caption, value in pairs)
        return
    for at, (term, value) in enumerate(pairwise(element.children)):
        has_more = [each.tag for each in element.children[at + 2 : at + 3]] == ["dd"]
        if (term.tag, value.tag) == ("dt", "dd") and not has_more and _names(term, value):
            yield term.text, value.text, value
    for line in (lines_of(element) or [element]) if element.tag in BLOCKS else ():
        caption = None if line.has_block else CAPTION.match(line.text)
        if caption and not re.search(r"\w[:：]\s", text := line.text[caption.end() :]):
            yield caption[1], text, element


def _names(caption: Element, value: Element) -> bool:
    def is_set_off(element: Element) -> bool:
        return any(each.tag in CAPTION_TAGS and each.text == element.text for each in element.walk())

    stands_out = caption.tag == "dt" or (is_set_off(caption) and not is_set_off(value))
    return caption.text.endswith(_COLONS) or (stands_out and not any(each.link for each in caption.walk()))
