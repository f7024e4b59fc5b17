"""Locating a list's rows jointly: they come in order, close together, and in like surroundings."""

from bisect import bisect_right
from math import log2
from typing import NamedTuple

from wrappers.induction.terminals import marks
from wrappers.labelling.labels import Row, Rows, values_in
from wrappers.page.markup import opening
from wrappers.rules.interpreted import Page
from wrappers.rules.regions import Region
from wrappers.rules.spans import Span
from wrappers.rules.syntax import Op

_ROWS = 12
_FIRSTS = 30
_CHAINS = 4


class Chain(NamedTuple):
    """One value of each of the first rows, all on one page, and how unlikely this reading is."""

    places: tuple[Span, ...]
    risk: float

    @property
    def page(self) -> Page:
        return self.places[0].page


def chains(label: Rows, parent: Region) -> list[Chain]:
    """List the ways in which the labelled rows may lie in their parent, the likeliest first."""
    rows = label.rows[:_ROWS]
    found = (_chains(rows, columns, parent) for columns in _pivots(rows, parent))
    return next(filter(None, found), [])


def _chains(rows: tuple[Row, ...], columns: list[list[Span]], parent: Region) -> list[Chain]:
    pages = dict.fromkeys(page for place in columns[0] for page in (_row_page(place, parent), place.page))
    found = []
    for page in pages:
        seen = [
            sorted(
                {
                    s
                    for place in column
                    if page in (place.page, _row_page(place, parent)) and (s := place.seen_from(page))
                },
                key=_order,
            )
            for column in columns
        ]
        if not all(seen) or (
            len(rows) == 1
            and page is not parent.page
            and page.host
            and page.host.step.op is Op.ATTRIBUTE
            and not _is_plain(rows)
        ):
            continue
        for first in seen[0][:_FIRSTS]:
            if chain := _extend(first, seen[1:]):
                embedded = page is not parent.page
                found.append(
                    chain._replace(
                        risk=chain.risk
                        + embedded * (0.3 if page.host and page.host.step.op is Op.JSON else 1.5)
                    )
                )
    found.sort(key=lambda chain: chain.risk)
    # Two chains that differ only in their first row are one list and a chance occurrence before it.
    distinct = {chain.places[-1]: chain for chain in reversed(found)}
    return [
        chain for chain in found if distinct[chain.places[-1]] is chain and chain.risk < found[0].risk + 3
    ][:_CHAINS]


def _is_plain(rows: tuple[Row, ...]) -> bool:
    return "" in rows[0]


def _order(span: Span) -> int:
    return span.first


def _row_page(place: Span, parent: Region) -> Page:
    """A value in an attribute stands where its tag does."""
    host = place.page.host
    return (
        host.page if host and place.page is not parent.page and host.step.op is Op.ATTRIBUTE else place.page
    )


def _pivots(rows: tuple[Row, ...], parent: Region) -> list[list[list[Span]]]:
    """Give the places of one value of each row: for each field that every row has, the most telling first."""
    fields = [dict(reversed(list(values_in(row)))) for row in rows]
    places = [{path: value.inside(parent) for path, value in row.items()} for row in fields]
    shared = [path for path in places[0] if all(path in row for row in places)]
    if not shared:
        return [[min(row.values(), key=len) for row in places]]

    def telling(path: tuple[str, ...]) -> tuple[int, float]:
        lengths = [len(row[path].text or "") for row in fields]
        return len(path), sum(log2(1 + len(row[path])) for row in places) - sum(
            log2(min(n, 16)) for n in lengths
        )

    return [[row[path] for row in places] for path in sorted(shared, key=telling)]


def _extend(first: Span, columns: list[list[Span]]) -> Chain | None:
    places, risk = [first], _looseness(first)
    for column in columns:
        at = bisect_right(column, places[-1].last, key=_order)
        costs = [(_cost(places[-1], place), place.first, place) for place in column[at : at + 8]]
        if not costs:
            return None
        cost, _, place = min(costs)
        places.append(place)
        risk += cost
    return Chain(tuple(places), risk / len(places))


def _cost(previous: Span, place: Span) -> float:
    one, other = _context(previous), _context(place)
    unlike = 1 - len(one & other) / max(1, len(one | other))
    return 2 * unlike + 0.15 * log2(place.first - previous.last) + _looseness(place)


def _context(span: Span) -> set[tuple[int, str]]:
    page = span.page
    return {
        (depth, mark)
        for depth, at in enumerate(page.ancestors(span.first)[:4])
        for mark in (page.names[at], *marks(opening(page.tokens[at])))
    }


def _looseness(span: Span) -> float:
    """Words right beside a value suggest that it is only mentioned there."""
    page, first, last = span
    beside = (at for at in (first - 1, last + 1) if 0 <= at < len(page.tokens))
    return 0.5 * sum(page.tokens[at].isalpha() for at in beside)
