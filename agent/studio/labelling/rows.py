"""Which row of a list a place on the page belongs to.

The studio labels a list's first rows, and makes no gaps. So a label in a later row brings the rows
before it along from what the wrapper reads, each with one value, which is enough to say that it is a row.
"""

from dataclasses import dataclass
from itertools import takewhile

from agent.studio.labelling.marks import Extent, Mark, Row, Rows, after_gaps, extent_of, marks_in, overlap
from agent.studio.labelling.places import Element, Places


@dataclass
class Known:
    """A row that is labelled, or that the wrapper reads after the last labelled one."""

    label: Row | None
    read: Row
    extent: Extent

    def has(self, name: str) -> bool:
        return isinstance((self.read | (self.label or {})).get(name), Mark)


def known_rows(labelled: Rows, read: Rows) -> list[Known]:
    known: list[Known] = []
    for row in labelled.rows:
        end = known[-1].extent[1] if known else 0
        known.append(Known(row, {}, extent_of(row) or (end, end)))
    last = known[-1].extent[1] if known else 0
    owners: dict[object, Known] = {
        (path, mark.at): each for each in known for path, mark in marks_in(each.label or {}) if mark.at
    }
    later = []
    for row in read.rows:
        if not (extent := extent_of(row)):
            continue
        shared = [owners[path, mark.at] for path, mark in marks_in(row) if (path, mark.at) in owners]
        if shared and sum(overlap(extent, each.extent) for each in known) == 1:
            twin = shared[0]
            twin.read, twin.extent = row, (min(extent[0], twin.extent[0]), max(extent[1], twin.extent[1]))
        elif extent[0] >= last:
            later.append(Known(None, row, extent))
    return known + later


def territory(places: Places, extents: list[Extent], index: int) -> Element | None:
    """The widest element that holds one of several rows and nothing of its neighbours."""
    lo = extents[index - 1][1] if index else 0
    hi = extents[index + 1][0] if index + 1 < len(extents) else len(places.text)
    own = takewhile(lambda each: lo <= each.extent[0] and each.extent[1] <= hi, places.around(extents[index]))
    return next(reversed(list(own)), None)


def row_holding(places: Places, known: list[Known], at: Extent, name: str, *, is_new: bool) -> int | None:
    """The row that a value of the field `name` at this place is in, or None if it begins another."""
    if not known:
        return None
    extents = [each.extent for each in known]
    if (touched := row_touching(known, at)) is not None:
        return touched
    before = max(sum(lo <= at[0] for lo, _ in extents) - 1, 0)
    if len(known) > 1:
        elements = {n: territory(places, extents, n) for n in (before, before + 1) if n < len(known)}
        for number, element in elements.items():
            if element and overlap(element.extent, at):
                return number
        own = elements[before]
        if own and not is_new and any(each.kind == own.kind for each in _apart(places, at, own.extent)):
            return None
    # The rows have no element each, so a row runs on until a field comes round again.
    return None if known[before].has(name) else before


def row_touching(known: list[Known], at: Extent) -> int | None:
    return next((number for number, each in enumerate(known) if overlap(each.extent, at)), None)


def label_through(places: Places, labelled: Rows, known: list[Known], count: int) -> None:
    """Make the first `count` rows labelled."""
    for each in known[len(labelled.rows) : count]:
        each.label = _one_value(places, each.read)
        labelled.rows.append(each.label)
        labelled.complete = False


def label_in_gap(places: Places, labelled: Rows, read: Rows, at: Extent) -> None:
    """Label the row at a place, if the wrapper reads it where the labels have `...` before a later row."""
    if not after_gaps(labelled):
        return
    known = known_rows(labelled, read)
    rows = [Known(None, row, extent) for row in read.rows if (extent := extent_of(row))]
    number = None if labelled.plain else row_holding(places, rows, at, "", is_new=True)
    number = row_touching(rows, at) if number is None else number
    if number is not None and row_touching(known, rows[number].extent) is None:
        before = sum(each.extent < rows[number].extent for each in known)
        labelled.rows.insert(before, _one_value(places, rows[number].read))


def _apart(places: Places, at: Extent, other: Extent) -> list[Element]:
    """The widest element around `at` that does not reach `other`, if there is one."""
    return list(takewhile(lambda each: not overlap(each.extent, other), places.around(at)))[-1:]


def _one_value(places: Places, read: Row) -> Row:
    for name, held in read.items():
        if isinstance(held, Mark):
            return {name: places.pin(held)}
    name, inner = next((name, held) for name, held in read.items() if isinstance(held, Rows) and held.rows)
    return {name: Rows([_one_value(places, inner.rows[0])], inner.plain)}
