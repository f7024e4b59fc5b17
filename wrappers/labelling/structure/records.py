"""Repeated records, lined up part by part to find their fields."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate

from wrappers.labelling.structure.found import Column, FoundList, image_of, is_amount, rows_of
from wrappers.labelling.structure.names import declared, identifier
from wrappers.page.captions import CAPTION
from wrappers.page.elements import Element, stretch
from wrappers.page.inert import is_xml
from wrappers.page.markup import BLOCKS, HEADINGS
from wrappers.page.repeats import MIN_RECORDS

_MAX_FIELDS = 16  # "records" with more are the sections of a page
_MAX_INNER_LISTS = 2
_RUN = ""
"""The tag of a run of text."""
_MAX_KEYS = 40
_PROSE = frozenset({"p", "b", "i", "a", "br", "img", "div", "em", "strong"})
_CONTROLS = frozenset({"input", "select", "svg", "textarea", "nav"})
_SEPARATORS = re.compile(r"^(?:[,;:|·•]|[-–—] ) ?| ?(?:[,;|·•]| [-–—])$")
_NAMES = {"time": "date", "address": "address", "blockquote": "quote"} | dict.fromkeys(HEADINGS, "title")
_Slots = Sequence[Element | None]
"""The same part of each record, or None where a record lacks it."""


def records_in(items: list[Element]) -> FoundList | None:
    """Read a run of like elements as a list."""
    columns = _fields(items, "text", _MAX_INNER_LISTS)
    texts = [column.values for column in columns if not column.is_address]
    filled = [sum(map(bool, row)) for row in zip(*texts, strict=True)]
    # A sibling at either end with few of the fields is a heading or a note.
    full = [at for at, count in enumerate(filled) if count * 2 >= len(texts)]
    kept = [at for at in range(full[0], full[-1] + 1) if filled[at]] if full else []
    if len(kept) < MIN_RECORDS or len(columns) > (_MAX_KEYS if items[0].in_script else _MAX_FIELDS):
        return None
    columns = [replace(each, values=[each.values[at] for at in kept]) for each in columns]
    key = declared(items[0].parent) if items[0].in_script and items[0].parent else ""
    return FoundList(key or _plural(declared(items[0])) or "items", columns, [items[at] for at in kept])


def _fields(slots: _Slots, name: str, inner_lists: int) -> list[Column]:
    """The columns that most records fill and that vary. A constant `Price:` names what follows it."""
    columns: list[Column] = []
    caption = ""
    for column in _aligned(slots, name, inner_lists):
        values = [value for value in column.values if value]
        if not any(character.isalnum() for value in values for character in str(value)):
            continue
        if len(values) > 1 and all(value == values[0] for value in values):
            if not column.is_address and (match := CAPTION.fullmatch(str(values[0]))):
                caption = identifier(match[1])
                continue
            if not caption:
                continue
        if caption and not column.is_address:
            column, caption = replace(column, name=caption), ""
        if _is_usual(len(values), len(slots)) and all(column.values != other.values for other in columns):
            columns.append(_without_caption(column))
    return columns


def _is_usual(count: int, records: int) -> bool:
    return count > 1 and count >= 0.4 * records


def _aligned(slots: _Slots, name: str, inner_lists: int) -> Iterator[Column]:
    present = [slot for slot in slots if slot]
    first = present[0]
    if first.tag in _CONTROLS:
        return
    if not (name == "title" and first.tag not in HEADINGS):
        name = declared(first) or _NAMES.get(first.tag) or name
    if first.tag == "img":
        yield Column("image", [slot and image_of(slot) for slot in slots], is_address=True)
    elif first.tag == _RUN and not any(slot.children for slot in present):
        yield Column(name, [_SEPARATORS.sub("", slot.text) or None if slot else None for slot in slots])
    elif _is_one_value(present):
        yield Column(name, [slot.text or None if slot else None for slot in slots])
    else:
        yield from _parts(
            slots, name if first.tag in HEADINGS or len(first.children) == 1 else "text", inner_lists
        )
    if first.tag in ("a", "link"):
        yield Column("link", [slot.link if slot else None for slot in slots], is_address=True)


def _is_one_value(elements: Sequence[Element]) -> bool:
    """Plain text is one value. So is running text, whose inline tags come and go from record to record."""
    if not any(element.children for element in elements):
        return True
    first, inner = elements[0], {child.tag for element in elements for child in element.children}
    if (first.in_script or is_xml(first.root.source)) and inner & _PROSE:  # HTML as a value
        return True
    if all(child.noise or _is_of_price(child) for element in elements for child in element.children):
        return True
    if any(child.tag in BLOCKS for element in elements for child in element.children):
        return False
    own = {
        " ".join(each for each in element.content if isinstance(each, str)).strip() for element in elements
    }
    if len({text for text in own if any(map(str.isalnum, text))}) < 2:
        return False
    outline, count = Counter(tuple(child.tag for child in each.children) for each in elements).most_common(1)[
        0
    ]
    return not outline or count < 0.8 * len(elements)


def _is_of_price(part: Element) -> bool:
    """A sign, the digits and the cents of one price often have an element each, as has a new price."""
    return bool(part.parent and part.size and is_amount(part.parent.text))


def _parts(slots: _Slots, name: str, inner_lists: int) -> Iterator[Column]:
    """Line up the records' children by kind. A kind that comes in varying numbers is an inner list."""
    parts = [_pieces(slot) if slot else [] for slot in slots]
    places = {piece: place for pieces in parts for place, piece in enumerate(pieces)}
    found: list[tuple[float, list[Column]]] = []
    for (tag, *_), held in _by_kind(parts).items():
        if not _is_usual(len(held), len(slots)):
            continue
        groups = [held.get(at, []) for at in range(len(slots))]
        counts = Counter(map(len, held.values()))
        most = max(counts)
        varies = counts.most_common(1)[0][1] < 0.8 * len(held) or most > _MAX_FIELDS
        if most > 1 and tag not in (_RUN, "td") and (varies or (tag == "li" and _are_uniform(groups))):
            if inner_lists:
                place = min(places[group[0]] for group in held.values())
                found.append((place, list(_inner_list(groups, slots, inner_lists - 1))))
            continue
        for nth in range(min(most, _MAX_FIELDS)):
            column = [group[nth] if nth < len(group) else None for group in groups]
            where = [places[each] for each in column if each]
            if _is_usual(len(where), len(slots)):
                found.append((sum(where) / len(where), list(_aligned(column, name, inner_lists))))
    for _, columns in sorted(found, key=lambda each: each[0]):
        yield from columns


def _by_kind(parts: Sequence[list[Element]]) -> dict[tuple[str, ...], dict[int, list[Element]]]:
    """Sort the pieces by tag and by the classes and caption that are usual, then by record number."""
    marks = {piece: _marks(piece) for pieces in parts for piece in pieces}
    holders = Counter(pair for pieces in parts for pair in {(p.tag, m) for p in pieces for m in marks[p]})
    records = sum(map(bool, parts))
    kinds: dict[tuple[str, ...], dict[int, list[Element]]] = defaultdict(lambda: defaultdict(list))
    for at, pieces in enumerate(parts):
        for piece in pieces:
            # A class that only some have beside one that all have, such as `sale`, does not part them.
            most = max((holders[piece.tag, mark] for mark in marks[piece]), default=0)
            usual = [mark for mark in marks[piece] if holders[piece.tag, mark] >= 0.9 * most]
            kind = (piece.tag, *sorted(usual)) if _is_usual(most, records) else (piece.tag,)
            kinds[kind][at].append(piece)
    return kinds


def _marks(piece: Element) -> list[str]:
    if piece.tag in ("td", "img"):  # Known by their places. Only the later images may be classed as lazy.
        return []
    caption = CAPTION.match(piece.text)
    return [caption[1]] if caption and not piece.classes else list(piece.classes)


def _are_uniform(groups: Sequence[Sequence[Element]]) -> bool:
    return len({tuple(child.tag for child in each.children) for group in groups for each in group}) == 1


def _pieces(element: Element) -> list[Element]:
    """The children that hold something, and each run of text as an element of its own."""
    if element.tag == "tr" and (at := element.position):  # A cell from a row above may span this one.
        cells = (cell for cell in dict.fromkeys(at.grid.rows[at.row].slots) if cell)
        above = element.parent or element
        return [(element if cell.row == at.row else above).holding(cell.tag, cell.lo) for cell in cells]
    pieces = (
        stretch(element, [each]) if isinstance(each, str) else _unframed(each) for each in element.content
    )
    shown = (each for each in pieces if each.tag != "script" and not each.noise)
    return [each for each in shown if each.text or each.tag in ("td", "img", "link") or each.children]


def _unframed(element: Element) -> Element:
    """A `<picture>` stands for its image."""
    images = (each for each in element.children if each.tag == "img")
    return next(images, element) if element.tag == "picture" else element


def _inner_list(groups: Sequence[list[Element]], parents: _Slots, inner_lists: int) -> Iterator[Column]:
    items = [each for group in groups for each in group]
    columns = _fields(items, "text", inner_lists)
    texts = [column for column in columns if not column.is_address]
    if not texts:
        return
    rows = rows_of(texts if len(texts) == 1 else columns)
    ends = list(accumulate(map(len, groups)))
    lists = [rows[end - len(group) : end] for group, end in zip(groups, ends, strict=True)]
    name = _plural(declared(items[0])) or declared(next(filter(None, parents))) or "items"
    yield Column(name, [[row for row in held if _has_value(row)] for held in lists])


def _has_value(row: object) -> bool:
    return any(row.values()) if isinstance(row, dict) else bool(row)


def _without_caption(column: Column) -> Column:
    """`Phone: 555-0101` in every record is the field `phone`, with the value `555-0101`."""
    texts = [value for value in column.values if value]
    if column.is_address or not isinstance(texts[0], str):
        return column
    caption = CAPTION.match(texts[0])
    if not caption or not all(text.startswith(caption[0].rstrip()) for text in texts):
        return column
    values = [value[len(caption[0].rstrip()) :].strip() or None if value else None for value in column.values]
    return Column(identifier(caption[1]) or column.name, values)


def _plural(name: str) -> str:
    name = name.rstrip("_")
    if not name or name.endswith("s"):
        return identifier(name)
    return re.sub(r"(?<![aeiou])y$", "ie", name) + ("es" if name.endswith(("sh", "ch", "x")) else "s")
