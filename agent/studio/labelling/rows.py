"""Which row of a list a place on the page belongs to."""

from dataclasses import dataclass
from itertools import takewhile

from agent.studio.labelling.marks import Extent, Mark, Row, Rows, extent_of, overlap
from agent.studio.labelling.places import Element, Places

ROW_TAGS = ("tr", "li", "article")
_HEADING_TAGS = {"h1", "h2", "h3", "h4", "h5", "h6", "caption", "th"}


@dataclass
class Known:
    """A row that is labelled, or that the wrapper reads, or both."""

    label: Row | None
    read: Row
    extent: Extent

    def value(self, name: str) -> Mark | None:
        held = (self.read | (self.label or {})).get(name)
        return held if isinstance(held, Mark) else None


def known_rows(labelled: Rows, read: Rows) -> list[Known]:
    """All of them, in page order."""
    known: list[Known] = []
    for row in labelled.rows:
        end = known[-1].extent[1] if known else 0
        known.append(Known(row, {}, extent_of(row) or (end, end)))
    others = []
    for row in read.rows:
        if not (extent := extent_of(row)):
            continue
        touched = [each for each in known if overlap(extent, each.extent)]
        if not touched:
            others.append(Known(None, row, extent))
        elif len(touched) == 1 and not (twin := touched[0]).read:
            twin.read, twin.extent = row, (min(extent[0], twin.extent[0]), max(extent[1], twin.extent[1]))
    return sorted(known + others, key=lambda each: each.extent)


def territory(places: Places, extents: list[Extent], index: int) -> Element | None:
    """The widest element that holds one of several rows and nothing of its neighbours."""
    lo = extents[index - 1][1] if index else 0
    hi = extents[index + 1][0] if index + 1 < len(extents) else len(places.text)
    own = takewhile(lambda each: lo <= each.extent[0] and each.extent[1] <= hi, places.around(extents[index]))
    return next(reversed(list(own)), None)


def row_holding(places: Places, known: list[Known], at: Extent, name: str, *, is_new: bool) -> int | None:
    """The row that a value of the field `name` at this place is in, or None if it begins another."""
    number = _row_around(places, known, at, name, is_new=is_new)
    held = None if number is None else known[number].value(name)
    return None if held and held.at and _is_repeat(places, held.at, at) else number


def row_touching(known: list[Known], at: Extent) -> int | None:
    return next((number for number, each in enumerate(known) if overlap(each.extent, at)), None)


def rows_under(places: Places, known: list[Known], at: Extent) -> list[Known]:
    """The rows after a heading, up to the next heading of its kind."""
    page, holder = places.page, next(places.around(at), None)
    start = page.index(holder.extent[0]) if holder else 0
    later = page.tags_between(page.index(at[1]), len(page.tokens)) if holder else ()
    twins = (tag for tag in later if _kinds(places, tag) == _kinds(places, start))
    end = next((page.starts[tag] for tag in twins), len(places.text))
    return [each for each in known if at[1] <= each.extent[0] < end]


def is_heading(places: Places, known: list[Known], at: Extent) -> bool:
    """Whether a place looks like a heading over several rows, and so is part of none."""
    names = {each.kind[0] for each in places.around(at)}
    is_outside = bool(known) and at[1] <= known[0].extent[0]
    return (is_outside or bool(names & _HEADING_TAGS)) and len(rows_under(places, known, at)) > 1


def _row_around(places: Places, known: list[Known], at: Extent, name: str, *, is_new: bool) -> int | None:
    if not known:
        return None
    if (touched := row_touching(known, at)) is not None:
        return touched
    extents = [each.extent for each in known]
    before = max(sum(lo <= at[0] for lo, _ in extents) - 1, 0)
    if len(known) > 1:
        elements = {n: territory(places, extents, n) for n in (before, before + 1) if n < len(known)}
        for number, element in elements.items():
            if element and overlap(element.extent, at):
                return number
        own = elements[before]
        if own and not is_new and any(each.kind == own.kind for each in _apart(places, at, own.extent)[-1:]):
            return None
    # The rows have no element each, so a row runs on until a field comes round again.
    return None if known[before].value(name) else before


def _is_repeat(places: Places, held: Extent, at: Extent) -> bool:
    """Whether two places are the same part of two rows, as the first cells of two table rows are."""
    ours, theirs = _apart(places, held, at), _apart(places, at, held)
    shared = list(places.around(at))[len(theirs) :]
    if not ours or not theirs or (shared and shared[0].kind[0] in ROW_TAGS and len(ours) < 3):
        return False
    return [each.kind[0] for each in ours] == [each.kind[0] for each in theirs] and (
        ours[0].kind == theirs[0].kind or ours[0].kind[0] in ROW_TAGS
    )


def _apart(places: Places, at: Extent, other: Extent) -> list[Element]:
    """The elements around `at` that do not reach `other`, innermost first."""
    return list(takewhile(lambda each: not overlap(each.extent, other), places.around(at)))


def _kinds(places: Places, tag: int) -> list[tuple[str, str]]:
    return [places.kind(each) for each in places.page.ancestors(tag)[:2]]
