"""Which fields of a list take their value from above: a heading over several rows, or a spanning cell."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from wrappers.induction.chains import chains
from wrappers.labelling.labels import Row, Rows, Value, values_in
from wrappers.page.markup import HEADINGS
from wrappers.ranking.traits import marks
from wrappers.rules.interpreted import Page
from wrappers.rules.regions import Region
from wrappers.rules.spans import Span, page_of

_HEADS = HEADINGS | {"caption", "th", "dt", "summary", "legend", "header"}


def inherited_fields(label: Rows, parent: Region, others: Sequence[Region]) -> set[str]:
    """Try each field against rows that are located by the others."""
    names = {
        name for row in label.rows for name, held in row.items() if isinstance(held, Value) and held.text
    }
    found = set()
    for name in names if len(label.rows) > 1 and len(names) > 1 else ():
        values = [held if isinstance(held := row.get(name), Value) else Value(None) for row in label.rows]
        places = [
            [seen for place in value.places if (seen := place.seen_from(parent.page))] for value in values
        ]
        repeats = any(one.text and one.text == other.text for one, other in pairwise(values))
        if not repeats and not all(any(map(_is_head, each[:50])) for each in places):
            continue
        rest = without(label, {name})
        chain = chains(rest, parent)[:1] if all(any(values_in(row)) for row in rest.rows) else []
        if chain and chain[0].page is parent.page:
            pivots = chain[0].places
            if _is_shared(values, places, pivots) or _heads_groups(places, pivots, label, [parent, *others]):
                found.add(name)
    return found if found != names else set()


def without(label: Rows, names: set[str]) -> Rows:
    rows: list[Row] = [{name: held for name, held in row.items() if name not in names} for row in label.rows]
    return replace(label, rows=tuple(rows))


def _is_shared(values: Sequence[Value], places: Sequence[Sequence[Span]], pivots: Sequence[Span]) -> bool:
    """Say whether two rows in succession have one value, which stands once for both."""
    for n, (one, other) in enumerate(pairwise(pivots)):
        if values[n].text and values[n].text == values[n + 1].text:
            between = [place for place in places[n] if one.first <= place.first <= other.first]
            is_above = any(place.last < one.first for place in places[n])
            if (is_above and not between) or any(map(_spans_rows, between)):
                return True
    return False


def _spans_rows(place: Span) -> bool:
    page = place.page
    cell = next((at for at in page.ancestors(place.first) if page.names[at] in ("td", "th")), None)
    if cell is None or not (at := page.tables.at(page.starts[cell])):
        return False
    return any(at.grid.rows[at.row].slots[at.column] in row.slots for row in at.grid.rows[at.row + 1 :][:1])


def _is_head(place: Span) -> bool:
    page = place.page
    holders = page.ancestors(place.first)[:3]
    return any(page.names[at] in _HEADS or "colspan" in page.tokens[at].lower() for at in holders)


def _heads_groups(
    places: Sequence[Sequence[Span]], pivots: Sequence[Span], label: Rows, parents: Sequence[Region]
) -> bool:
    """Each labelled row has a heading of its own. Say whether other headings have several such rows."""
    heads = [
        max((p for p in own if p.last < pivot.first and _is_head(p)), key=lambda p: p.first, default=None)
        for own, pivot in zip(places, pivots, strict=False)
    ]
    if not (head := heads[0]) or not all(heads):
        return False
    page = head.page
    shared = next((at for at in page.ancestors(head.first) if at in page.ancestors(pivots[0].first)), None)
    if shared is not None and page.names[shared] == "tr":
        return False
    kinds = _kind(page, head.first), _kind(page, pivots[0].first)
    between = [at for at in _like(page, kinds[1]) if pivots[0].first < at <= pivots[-1].first]
    if kinds[0] == kinds[1] or (len(between) >= len(pivots) and label.gaps <= {0, len(label.rows)}):
        return False
    counts = [[len(_like(other, kind)) for kind in kinds] for other in dict.fromkeys(map(page_of, parents))]
    return any(0 < headings < rows for headings, rows in counts)


def _kind(page: Page, at: int) -> tuple[object, ...]:
    holders = page.ancestors(at)[:4]
    cell = page.tables.at(page.starts[holders[0]]) if holders and page.names[holders[0]] == "td" else None
    return cell and cell.column, *((page.names[each], marks(page.tokens[each])[:1]) for each in holders)


def _like(page: Page, kind: tuple[object, ...]) -> list[int]:
    name = kind[1][0] if kind[1:] and isinstance(kind[1], tuple) else ""
    return [at for at in page.tags if page.names[at] == name and _kind(page, at) == kind]
