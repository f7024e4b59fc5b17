"""The steps that read a table as a grid: `Row`, and the three that find a row's cell in a column."""

import re
from collections.abc import Iterator
from typing import cast

from wrappers.page.tables import Position
from wrappers.rules.regions import Region
from wrappers.rules.syntax import Op, Step

POSITION = re.compile(r"#[1-9][0-9]{0,2}")


def records_in(row: Region) -> Iterator[Region]:
    """Give nothing for a header, a title or a total, and several records where they stand side by side."""
    at = row.page.tables.at(row.tag)
    if at and not at.grid.is_record(at.row):
        return
    if not at or not at.grid.halves:
        yield row
        return
    slots = at.grid.rows[at.row].slots
    for half in at.grid.halves:
        if cells := [cell for cell in slots[half.start : half.stop] if cell and cell.row == at.row]:
            yield Region(row.page, cells[0].tag, cells[-1].hi, cells[0].tag)


def cell_in(region: Region, step: Step) -> Region | None:
    """Find the cell of the row that the region is. Of any other region, take a table's first record."""
    tables = region.page.tables
    if at := tables.at(region.tag):
        return _cell(region, at, step)
    for grid in tables.grids:
        rows = range(len(grid.rows)) if region.tag <= grid.tag < region.hi else ()
        for number in rows[:5]:
            if grid.is_record(number) and (cell := _cell(region, Position(grid, number, 0), step)):
                return cell
    return None


def _cell(region: Region, at: Position, step: Step) -> Region | None:
    grid, number, first = at
    names = cast("tuple[str, ...]", step.landmark)
    start = next((half.start for half in grid.halves if first in half), 0) if first else 0
    if POSITION.fullmatch(names[0]):
        column = start + int(names[0][1:]) - 1
    elif (column := next((n for n in grid.columns(number, names) if n >= start), -1)) < 0:
        return None
    slots = grid.rows[number].slots
    if column >= len(slots) or not (cell := slots[column]):
        return None
    if step.op is Op.FILL_DOWN:
        cell = grid.filled(number, column) or cell
    # A cell that spans columns counts in the first of them.
    is_covered = (column > 0 and slots[column - 1] is cell) or (
        step.op is Op.OWN_COLUMN and cell.row != number
    )
    return Region(
        region.page, cell.hi if is_covered else cell.lo, cell.hi, cell.hi if is_covered else cell.tag
    )
