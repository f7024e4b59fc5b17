"""The rows that a click skipped. Labels are a list's first rows, but people click whichever they see."""

from collections.abc import Iterator
from itertools import islice

from agent.studio.labelling.marks import Extent, Mark, overlap
from agent.studio.labelling.places import Element, Pick, Places
from agent.studio.labelling.rows import Known, row_touching, territory
from wrappers.page.visible import visible
from wrappers.ranking.patterns import pattern_of

_MOST = 300
_VAGUE = {("p", ""), ("div", ""), ("span", "")}
"""Siblings like these need not be of one kind."""


def plain_row(places: Places, at: Extent, outer: list[Extent]) -> Element | None:
    """The `<li>` or `<tr>` that is plainly a value's row: it holds that once, and no `outer` value."""
    around = list(places.around(at))
    unit = next((each for each in around if each.kind[0] in ("li", "td")), None)
    row = next((each for each in around if each.kind[0] in ("li", "tr")), None)
    if not unit or not row or any(overlap(row.extent, each) for each in outer):
        return None
    tag, value = (places.page.index(each.extent[0]) for each in (unit, around[0]))
    return row if list(_reached(places, tag, _way(places, value, tag))) == [value] else None


def learned_row(places: Places, known: list[Known], at: Extent) -> Element | None:
    """A value's row, going by the rows that the wrapper reads around it."""
    number = row_touching(known, at)
    row = (
        territory(places, [each.extent for each in known], number)
        if number is not None and known[1:]
        else None
    )
    return row if row and row.kind not in _VAGUE else None


def skipped_values(places: Places, known: list[Known], pick: Pick, row: Element) -> list[Mark]:
    """What stands where `pick` does in the unlabelled siblings of its row, up to the labelled rows around.

    A row that would be the only one gets the next as well, since one row says little of a list.
    """
    mark = places.mark(pick)
    assert mark.at
    number, holder = row_touching(known, mark.at), next(places.around(mark.at), None)
    if number is None or not holder:
        return []
    if not pick.attribute and visible(places.text[slice(*holder.extent)]) != mark.text:
        return []  # part of a text has no sure counterpart
    page = places.page
    tag, value = page.index(row.extent[0]), page.index(holder.extent[0])
    way, parent = _way(places, value, tag), page.ancestors(tag)[1:2]
    rank = list(_reached(places, tag, way)).index(value)

    def values(lo: int, hi: int) -> Iterator[Mark]:
        tags = (each for each in page.tags_between(lo, hi) if page.names[each] == row.kind[0])
        for place, sibling in enumerate(each for each in tags if page.ancestors(each)[1:2] == parent):
            twin, extent = list(_reached(places, sibling, way))[rank:][:1], places.element(sibling).extent
            found = twin and places.find(Pick(*places.element(twin[0]).extent, pick.attribute))
            if found and not any(overlap(extent, each.extent) for each in known):
                may_be_header = row.kind[0] == "tr" and not (lo or place)
                if not may_be_header or _is_alike(found, mark):
                    yield places.pin(found, pick.attribute)

    later = known[number + 1] if number + 1 < len(known) else None
    start = page.index(known[number - 1].extent[1]) if number else 0
    skipped = list(
        islice(values(start, page.index(later.extent[0]) if later and later.label else tag), _MOST)
    )
    if not skipped and len(known) == 1:
        return list(islice(values(tag + 1, page.end_of(parent[0]) if parent else len(page.tokens)), 1))
    return skipped


def _way(places: Places, tag: int, row: int) -> list[tuple[str, str]]:
    """The kinds of the elements from a tag up to its row's. Table rows often take turns at two classes."""
    kinds = [places.kind(each) for each in places.page.ancestors(tag) if each >= row]
    return [(name, "" if name == "tr" else style) for name, style in kinds]


def _reached(places: Places, row: int, way: list[tuple[str, str]]) -> Iterator[int]:
    page = places.page
    for tag in page.tags_between(row, page.end_of(row)):
        if page.names[tag] == way[0][0] and _way(places, tag, row) == way:
            yield tag


def _is_alike(one: Mark, other: Mark) -> bool:
    """Only digits tell a first row from a header without `<th>`."""
    return any(map(str.isdigit, one.text)) and set(pattern_of(one.text)) == set(pattern_of(other.text))
