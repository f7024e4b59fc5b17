"""Finding a page's tables by their tags alone, so that reading a column needs no tree of the page."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from wrappers.page.enclosure import Enclosures
from wrappers.page.grid import Cell, Grid, GridRow
from wrappers.page.markup import MARKUP, NAME_END, TAG_REST, attributes, names
from wrappers.page.name_patterns import any_of

ROLES = {"table": "table", "grid": "table", "row": "tr", "columnheader": "th", "rowheader": "th"}
ROLES |= {"cell": "td", "gridcell": "td"}
"""What a `div` or a `span` stands for, by its ARIA role."""
_PARTS = names("thead tbody tfoot")
_NAMES = _PARTS | names("table tr td th")
_TABLE_TAG, _WITH_ROLES = (
    re.compile(f"<(/?)({any_of(wanted)}){NAME_END}{TAG_REST}").search
    for wanted in (_NAMES, _NAMES | {"div", "span"})
)


class Position(NamedTuple):
    grid: Grid
    row: int
    column: int


class Tables:
    """The grids of a page, in the order in which they begin."""

    def __init__(self, text: str) -> None:
        self.grids: list[Grid] = []
        self._rows: dict[int, Position] = {}
        self._cells: dict[int, Position] | None = None
        open_tables: list[_Builder] = []
        for name, is_end, lo, hi in _table_tags(text):
            if open_tables and name == "table" and (is_end or not open_tables[-1].in_cell):
                open_tables.pop().end_row(lo)
            if not is_end and (name == "table" or not open_tables):  # Rows may come with no table.
                self.grids.append(Grid(text, lo, self.grids[-1] if self.grids else None))
                open_tables.append(_Builder(self.grids[-1]))
            if open_tables and name != "table":
                open_tables[-1].take(name, is_end, lo, hi)
        for builder in open_tables:
            builder.end_row(len(text))
        for grid in self.grids:
            self._rows.update((row.tag, Position(grid, number, 0)) for number, row in enumerate(grid.rows))
            if not grid.header:
                grid.names(0, 0)  # Each finds the table that it continues, in order, with no deep recursion.

    def at(self, tag: int) -> Position | None:
        """Find the row or the cell whose start tag begins at an offset."""
        if found := self._rows.get(tag):
            return found
        if self._cells is None:
            self._cells = {
                cell.tag: Position(grid, number, column)
                for grid in self.grids
                for number, row in enumerate(grid.rows)
                for column, cell in reversed(list(enumerate(row.slots)))
                if cell and cell.row == number
            }
        return self._cells.get(tag)


class _Builder:
    def __init__(self, grid: Grid) -> None:
        self._grid, self._part = grid, "tbody"
        self._row: GridRow | None = None
        self._spans: dict[int, tuple[int, int]] = {}
        self.in_cell: tuple[int, int, bool] | None = None

    def take(self, name: str, is_end: bool, lo: int, hi: int) -> None:
        if name in ("td", "th"):
            self._end_cell(lo)
            if not is_end:
                self._row = self._row or GridRow(lo, lo, lo, self._part)
                self.in_cell = lo, hi, name == "th"
            return
        self.end_row(lo)
        if name in _PARTS:
            self._part = "tbody" if is_end else name
            self._grid.end_part()
        elif not is_end:
            self._row = GridRow(lo, hi, hi, self._part)

    def _end_cell(self, at: int) -> None:
        if self.in_cell and self._row:
            tag, lo, is_header = self.in_cell
            if lo - tag > 12 and "span" in (start := self._grid.text[tag:lo]).lower():
                self._spans[len(self._row.cells)] = _span(start, "colspan") or 1, _span(start, "rowspan")
            self._row.cells.append(Cell(tag, lo, at, is_header, len(self._grid.rows)))
        self.in_cell = None

    def end_row(self, at: int) -> None:
        self._end_cell(at)
        if row := self._row:
            row.hi = at
            spans = [self._spans.get(n, (1, 1)) for n in range(len(row.cells))] if self._spans else None
            self._grid.add(row, spans)
        self._row, self._spans = None, {}


def _span(tag: str, name: str) -> int:
    given = attributes(tag)
    digits = re.match(r"\s*+\+?(\d{1,5})", given.get(name) or given.get(f"aria-{name}", ""))
    return int(digits[1]) if digits else 1


def _table_tags(text: str) -> Iterator[tuple[str, bool, int, int]]:
    """Yield each tag's name, whether it is an end tag, and where it begins and ends."""
    page, at = Enclosures(text), 0
    search = _WITH_ROLES if "columnheader" in text else _TABLE_TAG
    boxes: list[str | None] = []
    while tag := search(text, at):
        angle, end = tag.span()
        if not page.open_from <= angle <= page.open_to and (start := page.outermost(at, angle)) < angle:
            hider = MARKUP.match(text, start)
            at = hider.end() if hider else end
            continue
        at = end
        name: str | None = tag[2].lower()
        if name not in _NAMES:
            if not tag[1]:
                boxes.append(ROLES.get(attributes(tag[0]).get("role", "")))
            name = (boxes.pop() if tag[1] else boxes[-1]) if boxes else None
        if name:
            yield name, bool(tag[1]), angle, end
