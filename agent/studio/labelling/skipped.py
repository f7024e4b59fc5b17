"""The rows that a click skipped. Labels are a list's first rows, but people click whichever they see."""

from collections.abc import Iterator

from agent.studio.labelling.marks import Extent, Mark, overlap
from agent.studio.labelling.places import Pick, Places
from agent.studio.labelling.rows import Known, row_touching, territory
from wrappers.text.patterns import pattern_of
from wrappers.text.visible import visible

_MOST = 300
_VAGUE = {("p", ""), ("div", ""), ("span", "")}
"""Siblings like these need not be of one kind."""


def skipped_values(places: Places, known: list[Known], pick: Pick) -> list[Mark]:
    """What stands where `pick` does in the unlabelled siblings of its row, up to the labelled rows around."""
    mark = places.mark(pick)
    assert mark.at
    number = row_touching(known, mark.at)
    row = (
        territory(places, [each.extent for each in known], number)
        if number is not None and known[1:]
        else None
    )
    holder = next(places.around(mark.at), None)
    if number is None or not row or not holder or row.kind in _VAGUE:
        return []
    if not pick.attribute and visible(places.text[slice(*holder.extent)]) != mark.text:
        return []  # part of a text has no sure counterpart
    lo = known[number - 1].extent[1] if number else 0
    later = known[number + 1] if number + 1 < len(known) else None
    hi = later.extent[0] if later and later.label else row.extent[0]

    page = places.page
    tag, value = page.index(row.extent[0]), page.index(holder.extent[0])
    way = _way(places, value, tag)
    rank = list(_reached(places, tag, way)).index(value)
    siblings = [
        each
        for each in page.tags_between(page.index(lo), page.index(hi))
        if page.names[each] == row.kind[0] and page.ancestors(each)[1:2] == page.ancestors(tag)[1:2]
    ]
    found = []
    for sibling in siblings[:_MOST]:
        extent, twin = places.element(sibling).extent, list(_reached(places, sibling, way))[rank:][:1]
        if twin and not any(overlap(extent, each.extent) for each in known):
            other = _value(places, places.element(twin[0]).extent, pick.attribute)
            may_be_header = row.kind[0] == "tr" and not number and sibling == siblings[0]
            if other and not (may_be_header and not _is_alike(other, mark)):
                found.append(other)
    return found


def _way(places: Places, tag: int, row: int) -> list[tuple[str, str]]:
    """The kinds of the elements from a tag up to its row's."""
    return [places.kind(each) for each in places.page.ancestors(tag) if each >= row]


def _reached(places: Places, row: int, way: list[tuple[str, str]]) -> Iterator[int]:
    page = places.page
    for tag in page.tags_between(row, page.end_of(row)):
        if page.names[tag] == way[0][0] and _way(places, tag, row) == way:
            yield tag


def _value(places: Places, extent: Extent, attribute: str | None) -> Mark | None:
    found = places.find(Pick(*extent, attribute))
    return found and places.pin(found, attribute)


def _is_alike(one: Mark, other: Mark) -> bool:
    """Only digits tell a first row from a header without `<th>`."""
    return any(map(str.isdigit, one.text)) and set(pattern_of(one.text)) == set(pattern_of(other.text))
