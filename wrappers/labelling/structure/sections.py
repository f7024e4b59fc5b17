"""A list that goes on over sections, whose headings are fields of the rows under them."""

import re
from collections import Counter
from dataclasses import replace
from itertools import pairwise

from wrappers.labelling.structure.found import Column, FoundList
from wrappers.labelling.structure.names import declared
from wrappers.page.elements import Element
from wrappers.page.markup import BLOCKS, HEADINGS

_DATE = re.compile(r"\d.*\b(?:19|20)\d\d\b|\b(?:19|20)\d\d\b.*\d")
_Gap = dict[tuple[str, str], Element]
"""The texts between an item and the one before it: the last of each kind."""


def with_headings(found: FoundList) -> FoundList | None:
    """Add the headings as columns. Give None if the items are rather parts of larger records."""
    gaps = _gaps(found.items)
    texts = {kind: [gap[kind].text for gap in gaps if kind in gap] for kind in gaps[0]}
    varying = [kind for kind, seen in texts.items() if len(set(seen)) > 1 and len(seen) < len(gaps)]
    heads = [kind for kind in varying if _is_heading(gaps[0][kind])] or varying[-1:]
    sizes = Counter(item.parent for item in found.items)
    is_rich = sum(not column.is_address for column in found.columns) > 1
    if not found.is_table and len(sizes) > 1:
        between = {(kind, each.text) for gap in gaps[1:] for kind, each in gap.items() if kind not in heads}
        others = sum(count > 1 for count in Counter(kind for kind, _ in between).values())
        is_linked = any(each.link for kind in heads for each in gaps[0][kind].walk())
        if others > is_rich or (not is_rich and (is_linked or len(heads) > 1)):
            return None
    columns = []
    for kind in heads[-2:]:
        values: list[str] = []
        for gap in gaps:
            values.append(gap[kind].text if kind in gap else values[-1])
        name = "date" if all(map(_DATE.search, texts[kind])) else declared(gaps[0][kind]) or "heading"
        columns.append(Column(name, values, is_heading=True))
    if columns:
        starts = [at for at, gap in enumerate(gaps) if heads[-1] in gap]
        sizes = Counter({found.items[lo]: hi - lo for lo, hi in pairwise([*starts, len(gaps)])})
    first = found.items[0]
    is_listed = first.tag == "li" or (bool(first.classes) and len(set(sizes.values())) > 1)
    return replace(
        found, columns=columns + found.columns, in_sections=len(sizes) > 1 and (is_rich or is_listed)
    )


def _gaps(items: list[Element]) -> list[_Gap]:
    numbers = {part: n for n, item in enumerate(items) for part in ([item] if item.tag else item.children)}
    around = set(items[-1].lineage(200)[1:])
    scope = next(each for each in items[0].lineage(200)[1:] if each in around)
    holders = {each for part in numbers for each in part.lineage(200)}
    gaps: list[_Gap] = [{} for _ in range(len(items) + 1)]
    stack, at = [scope], 0
    while stack:
        element = stack.pop()
        if element in numbers:
            at = numbers[element] + 1
        elif element in holders:
            stack += reversed(element.children)
        elif element.size and not element.noise and not element.in_script and not _is_in_columns(element):
            has_words = any(isinstance(part, str) and part.strip() for part in element.content)
            if not (
                has_words or element.tag in HEADINGS or (element.tag in BLOCKS and not element.has_block)
            ):
                stack += reversed(element.children)
            elif element.text and element.parent:
                gaps[at][element.kind, element.parent.tag] = element
    return gaps[:-1]


def _is_in_columns(element: Element) -> bool:
    at = element.position
    return bool(at and not at.grid.is_wide(at.grid.rows[at.row]))


def _is_heading(element: Element) -> bool:
    return element.tag in HEADINGS or element.tag in (
        "caption",
        "th",
        "td",
        "dt",
        "summary",
        "header",
        "time",
    )
