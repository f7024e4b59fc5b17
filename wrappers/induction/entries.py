"""Ways from a parent to the part of the page that holds a value: its table column, or an element above."""

from collections.abc import Iterator
from typing import NamedTuple

from wrappers.induction.setting import Setting, Signal
from wrappers.induction.terminals import choices
from wrappers.rules.apply import advance
from wrappers.rules.regions import Region
from wrappers.rules.spans import Span, page_of
from wrappers.rules.syntax import Op, Step, Steps, Tag


class Entry(NamedTuple):
    """The rest of the rule is learned in `region`, where these first steps lead."""

    steps: Steps
    region: Region
    risk: float


def entries(parent: Region, place: Span, setting: Setting) -> list[Entry]:
    is_inside = place.within(parent)
    found = [Entry((), parent, 0)] * is_inside
    seen = place.seen_from(parent.page)
    if not seen or Signal.NESTING not in setting:
        return found
    steps = [*_by_column(parent, seen, is_inside), *(() if is_inside else _from_above(seen, setting))]
    reached: dict[tuple[Op, Region], int] = {}
    for step, risk in sorted(steps, key=lambda pair: pair[1]):
        region = next(advance(step, parent), None)
        if region and place.within(region) and reached.get((step.op, region), 0) < 3:
            reached[step.op, region] = reached.get((step.op, region), 0) + 1
            found.append(Entry((step,), region, risk))
    return found


def _by_column(parent: Region, place: Span, is_inside: bool) -> Iterator[tuple[Step, float]]:
    page = page_of(parent)
    cells = [
        at
        for at in page.ancestors(place.first)
        if page.names[at] in ("td", "th") or "cell" in page.tokens[at]
    ]
    if not cells:
        return
    row = page.tables.at(parent.tag)
    positions = filter(None, (page.tables.at(page.starts[at]) for at in cells))
    if not (cell := next((each for each in positions if not row or each.grid is row.grid), None)):
        return
    grid, number, column = cell
    ops = {Op.COLUMN: 0.0} if is_inside else {Op.COLUMN: 0.0, Op.FILL_DOWN: 0.1}
    if row and any(slot and slot.row != n for n, each in enumerate(grid.rows[:200]) for slot in each.slots):
        ops[Op.OWN_COLUMN] = 0.1
    half = next((each.start for each in grid.halves if column in each), 0)
    for op, risk in ops.items():
        if (names := grid.names(number, column)) and (row or len(grid.rows) <= grid.header.stop + 1):
            yield Step(op, names), risk - 0.3
        if row:
            yield Step(op, (f"#{column - half + 1}",)), risk + (0.6 if names or len(grid.rows) < 3 else 0.3)


def _from_above(place: Span, setting: Setting) -> Iterator[tuple[Step, float]]:
    page = place.page
    holders = [at for at in page.ancestors(place.first)[:5] if page.end_of(at) > place.last]
    for depth, at in enumerate(holders):
        for choice in choices(page, at, setting):
            if isinstance(choice.terminal, Tag):
                yield (
                    Step(Op.ABOVE, (choice.terminal,)),
                    0.5 + choice.risk + 0.1 * depth + 0.3 * (not choice.named),
                )
