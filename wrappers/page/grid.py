"""A table as a grid: which cell covers each column of each row, and which rows are headers or totals."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cached_property
from typing import NamedTuple

from wrappers.page.markup import attributes
from wrappers.page.noise import KEEP_NONE, Noise, shown
from wrappers.page.totals import ALSO_NAMES, Line, amount_in, may_say_total, says_total, sums_among
from wrappers.page.visible import visible

MAX_COLUMNS = 200
_TOP_ROWS = 4
"""A header that is not marked up as one stands among so many first rows."""
_MAX_HEADER = 60
_WORDS = re.compile(r"[^\W_]+|[#%$€£]")
_BOLD = re.compile(r"<(b|strong)\b[^<>]*+>(.*?)</\1>", re.IGNORECASE | re.DOTALL)
_MENU = re.compile(r"<select\b.*?(?:</select>|\Z)", re.IGNORECASE | re.DOTALL)
"""A filter under a header is no part of its name."""


class Cell(NamedTuple):
    """`tag` is where its start tag begins, and its content lies from `lo` to `hi`."""

    tag: int
    lo: int
    hi: int
    is_header: bool
    row: int
    """The number of the row in which it is written."""


@dataclass
class GridRow:
    tag: int
    lo: int
    hi: int
    part: str
    """`thead`, `tbody` or `tfoot`."""
    cells: list[Cell] = field(default_factory=list)
    """Those written in it."""
    slots: list[Cell | None] = field(default_factory=list)
    """The cell in each column. One that spans columns or rows stands in each of them."""


def header_key(text: str) -> str:
    """`Date filed ▲` and `DATE FILED:` are both `date filed`."""
    return " ".join(_WORDS.findall(text.casefold()))


class Grid:
    def __init__(self, text: str, tag: int, previous: Grid | None) -> None:
        """`previous` is the table before it in the page."""
        self.text, self.tag, self.previous = text, tag, previous
        self.rows: list[GridRow] = []
        self._hanging: dict[int, tuple[Cell, int]] = {}
        self._columns: dict[tuple[int, tuple[str, ...]], tuple[int, list[int]]] = {}
        self._filled: dict[int, list[Cell | None]] = {}
        self._headers: dict[int, bool] = {}
        self._keys: dict[Cell | None, str] = {None: ""}

    def add(self, row: GridRow, spans: Sequence[tuple[int, int]] | None) -> None:
        """Lay out a row. `spans` has each cell's columns and rows, unless all are 1."""
        number, hanging = len(self.rows), self._hanging
        self.rows.append(row)
        if not spans and not hanging:
            row.slots += row.cells
            return
        for cell, (columns, rows) in zip(row.cells, spans or [(1, 1)] * len(row.cells), strict=True):
            while len(row.slots) in hanging:
                row.slots.append(hanging[len(row.slots)][0])
            for _ in range(max(1, min(columns, MAX_COLUMNS - len(row.slots)))):
                if rows != 1 and len(row.slots) < MAX_COLUMNS:
                    hanging[len(row.slots)] = cell, number + rows - 1 if rows else -1
                row.slots.append(cell)
        for column in range(len(row.slots), max(hanging, default=-1) + 1):
            row.slots.append(hanging[column][0] if column in hanging else None)
        self._hanging = {column: pair for column, pair in hanging.items() if pair[1] != number}

    def end_part(self) -> None:
        """No cell spans from one `thead` or `tbody` into the next."""
        self._hanging = {}

    @cached_property
    def width(self) -> int:
        return Counter(len(row.slots) for row in self.rows).most_common(1)[0][0] if self.rows else 0

    def text_of(self, cell: Cell | None) -> str:
        return shown(self.text[cell.lo : cell.hi]) if cell else ""

    def _key(self, cell: Cell | None) -> str:
        if (key := self._keys.get(cell)) is None:
            assert cell
            markup = self.text[cell.lo : min(cell.hi, cell.lo + 3000)]
            markup = _MENU.sub("", markup) if "<" in markup else markup
            # A column of icons has its name in text for screen readers.
            key = header_key(shown(markup, KEEP_NONE)) or header_key(shown(markup, frozenset({Noise.HIDDEN})))
            self._keys[cell] = key
        return key

    def _is_marked_header(self, row: GridRow) -> bool:
        if row.part == "thead":
            return any(other.part != "thead" for other in self.rows[-1:]) or self._is_all_th(row)
        return self._is_all_th(row)

    def _is_all_th(self, row: GridRow) -> bool:
        cells = row.cells
        if not cells or not (cells[-1].is_header or (len(cells) > 2 and cells[-2].is_header)):
            return False
        return all(cell.is_header or not self._key(cell) for cell in cells)

    def is_wide(self, row: GridRow) -> bool:
        """Say whether a row is one cell across the table, as a title or a note is."""
        return len(row.cells) == 1 < self.width and all(slot is row.cells[0] for slot in row.slots)

    @cached_property
    def _blocks(self) -> list[range]:
        """The runs of marked header rows. Each names the columns of the rows under it."""
        blocks: list[range] = []
        for number, row in enumerate(self.rows):
            if not self._is_marked_header(row) or self.is_wide(row):
                continue
            joins = bool(blocks) and blocks[-1].stop == number
            if blocks and (self._is_title(row, blocks[-1]) or self._has_figures(number, blocks[-1])):
                continue
            blocks.append(range(blocks.pop().start if joins else number, number + 1))
        return blocks

    def _is_title(self, row: GridRow, header: range) -> bool:
        """Say whether a row of header cells only heads a group of records, under the header before it.

        It then has text in its first cell alone, or has cells that span columns and repeat no header.
        """
        keys = list(map(self._key, row.cells))
        if row.part == "thead" or not keys or not self._stack(header, 0) or self.width < 2:
            return False
        if any(slot and slot.row != row.cells[0].row for slot in row.slots):
            return False
        if not any(keys[1:]):
            return bool(keys[0])
        number = row.cells[0].row
        known = {self._key(cell) for each in header for cell in self.rows[each].cells} - {""}
        is_stacked = number == header.stop or any(
            map(self._is_marked_header, self.rows[number + 1 : number + 2])
        )
        return len(keys) < len(row.slots) and not is_stacked and known.isdisjoint(keys)

    def _has_figures(self, number: int, header: range) -> bool:
        """Say whether a row of header cells goes on with the figures above it, as a subtotal does."""
        row = self.rows[number]
        if number == header.stop or row.part == "thead":
            return False
        return any(
            self._amount(cell) is not None
            and any(map(str.isdigit, self._key(above)))
            and not any(map(str.isdigit, "".join(self._stack(header, column))))
            for column, (cell, above) in enumerate(zip(row.slots, self.rows[number - 1].slots, strict=False))
            if column
        )

    def _amount(self, cell: Cell | None) -> Decimal | None:
        return amount_in(self.text_of(cell)) if cell and cell.hi - cell.lo < 1000 else None

    @cached_property
    def header(self) -> range:
        """The first header's rows: marked as such, or in bold, or short words over a column of digits."""
        if self._blocks and self._blocks[0].start < _TOP_ROWS:
            return self._blocks[0]
        full = [number for number, row in enumerate(self.rows) if row.cells and not self.is_wide(row)]
        if len(full) < 2 or full[0] >= _TOP_ROWS or len(self.rows[full[0]].cells) < 2:
            return range(0)
        first, *rest = (self.rows[number] for number in full[:50])
        is_header = (self._is_bold(first) and not self._is_bold(rest[0])) or self._stands_out(first, rest)
        return range(full[0], full[0] + 1) if is_header else range(0)

    def is_emphasised(self, cell: Cell) -> bool:
        bold = "".join(found[2] for found in _BOLD.finditer(self.text[cell.lo : cell.hi][:1000]))
        return cell.is_header or header_key(visible(bold)) == self._key(cell) != ""

    def _is_bold(self, row: GridRow) -> bool:
        cells = [cell for cell in row.cells if self._key(cell)]
        return len(cells) > 1 and all(
            len(self._key(c)) <= _MAX_HEADER and self.is_emphasised(c) for c in cells
        )

    def _stands_out(self, first: GridRow, rest: Sequence[GridRow]) -> bool:
        def has_digit(cell: Cell | None) -> bool:
            return any(map(str.isdigit, self._key(cell)))

        if len(rest) < 2 or not all(0 < len(self._key(c)) < 30 and not has_digit(c) for c in first.cells):
            return False
        if any(self.text_of(cell).endswith(":") for cell in (*first.cells, *rest[0].cells)):
            return False
        digits = Counter(at for row in rest for at, cell in enumerate(row.slots) if has_digit(cell))
        return max(digits.values(), default=0) >= 0.9 * len(rest)

    def _block_over(self, row: int) -> range:
        at = bisect_right(self._blocks, row, key=lambda block: block.start)
        return self._blocks[at - 1] if at else range(0)

    def _stack(self, rows: range, column: int) -> tuple[str, ...]:
        slots = (self.rows[number].slots for number in rows)
        cells = dict.fromkeys(row[column] for row in slots if column < len(row))
        return tuple(filter(None, map(self._key, cells)))

    def names(self, row: int, column: int) -> tuple[str, ...]:
        """Give the headers over a cell, from the top down."""
        if block := self._block_over(row) or self.header:
            return self._stack(block, column)
        above = self._continued
        return above.names(len(above.rows), column) if above else ()

    @cached_property
    def _continued(self) -> Grid | None:
        """A table with no header may go on from an earlier one that is as wide."""
        grid = self.previous
        for _ in range(0 if self._blocks else 3):
            if grid and grid.width == self.width:
                return grid if grid.header else vars(grid).get("_continued")
            grid = grid and grid.previous
        return None

    def columns(self, row: int, names: tuple[str, ...]) -> list[int]:
        """List the columns under these headers. Those above the last may be left out. A header has none."""
        block = self._block_over(row)
        if (found := self._columns.get((block.stop, names))) is None:
            found = self._columns[block.stop, names] = self._search(block, names)
        return found[1] if row >= found[0] and not (row < len(self.rows) and self.is_header(row)) else []

    def _search(self, block: range, names: tuple[str, ...]) -> tuple[int, list[int]]:
        """Give the first row under the header, and its columns."""
        tops = [range(number, number + 1) for number in range(min(_TOP_ROWS, len(self.rows)))]
        for rows in [block] if block else tops:
            width = max(len(self.rows[number].slots) for number in rows)
            if found := [n for n in range(width) if self._stack(rows, n)[-len(names) :] == names]:
                return rows.stop, found
        above = self._continued
        return 0, above.columns(len(above.rows), names) if above else []

    def filled(self, row: int, column: int) -> Cell | None:
        """Give the nearest cell with text, at or above a place in a record."""
        if column not in self._filled:
            cells, last = [], None
            for number, each in enumerate(self.rows):
                cell = each.slots[column] if column < len(each.slots) else None
                last = None if not self.is_record(number) else cell if self.text_of(cell) else last
                cells.append(last)
            self._filled[column] = cells
        return self._filled[column][row]

    def is_record(self, number: int) -> bool:
        """Say that a row is no header, and no title, note or total."""
        row = self.rows[number]
        return bool(row.cells) and not (self.is_wide(row) or self.is_header(number) or self._is_total(number))

    def is_header(self, number: int) -> bool:
        """A first row of plain words may be data, so only a marked, bold or repeated header counts."""
        if (known := self._headers.get(number)) is None:
            known = self._headers[number] = self._is_header(number)
        return known

    def _is_header(self, number: int) -> bool:
        row = self.rows[number]
        if self._is_marked_header(row):
            block = self._block_over(number)
            is_amid_records = bool(block) and block.stop < number < len(self.rows) - 1
            return not (is_amid_records and self._has_figures(number, block))
        if number in self.header:
            return self._is_bold(row)
        first, rows = self._header_keys
        return self._first_key(row) == first and [self._key(cell) for cell in row.cells] in rows

    def _first_key(self, row: GridRow) -> str:
        return next(filter(None, map(self._key, row.cells)), "")

    @cached_property
    def _header_keys(self) -> tuple[str | None, list[list[str]]]:
        rows = [[self._key(cell) for cell in self.rows[number].cells] for number in self.header]
        return next(filter(None, rows[0]), None) if rows else None, rows

    def _is_total(self, number: int) -> bool:
        row = self.rows[number]
        first = self._first_key(row)
        if row.part == "tfoot" or self.adds_up(number):
            return True
        if not says_total(first):
            return "total" in self.text[row.tag : row.lo] and self._is_classed_total(row)
        keys = list(map(self._key, row.cells))
        is_bare = len(row.cells) < self.width or not all(keys)
        if is_bare or self._is_classed_total(row):
            return True
        if not any(map(str.isdigit, "".join(keys))):
            return False
        # A firm may be called Total too, but then its row is like any other.
        following = self.rows[number + 1] if number + 1 < len(self.rows) else None
        if following is None or self.is_wide(following) or self._is_marked_header(following):
            return True
        stands_out = self.is_emphasised(row.cells[0]) and not self.is_emphasised(
            (following.cells or row.cells)[0]
        )
        return first not in ALSO_NAMES or stands_out

    def adds_up(self, number: int) -> bool:
        """Say whether a row that may be a total is the sum of the records above it, or of those below."""
        return self._may_be_total(number) and number in self._sums

    def _may_be_total(self, number: int) -> bool:
        row = self.rows[number]
        is_unnamed_last = number == len(self.rows) - 1 and bool(row.cells) and not self._key(row.cells[0])
        return is_unnamed_last or bool(may_say_total(self._first_key(row)))

    @cached_property
    def _sums(self) -> set[int]:
        lines = []
        for number, row in enumerate(self.rows):
            if row.cells and not self.is_wide(row) and not self.is_header(number):
                columns = {cell: at for at, cell in enumerate(row.slots) if cell and cell.row == number}
                amounts = {at: n for cell, at in columns.items() if (n := self._amount(cell)) is not None}
                is_named = bool(says_total(self._first_key(row)))
                lines.append(Line(number, amounts, self._may_be_total(number), is_named))
        return sums_among(lines) | sums_among(reversed(lines))

    def _is_classed_total(self, row: GridRow) -> bool:
        classes = attributes(self.text[row.tag : row.lo]).get("class", "")
        return bool(re.search(r"(?:^|[\s_-])(?:sub|grand)?totals?(?:$|\s|[_-]row)", classes))

    @cached_property
    def halves(self) -> list[range]:
        """The columns of each record, where the header repeats itself across the table."""
        keys = [self.names(len(self.rows), column) for column in range(self.width)]
        starts = [column for column, key in enumerate(keys) if key and key == next(filter(None, keys))]
        parts = [range(lo, hi) for lo, hi in zip(starts, [*starts[1:], self.width], strict=False)]
        kinds = {tuple(filter(None, keys[part.start : part.stop])) for part in parts}
        if not (len(parts) > 1 == len(kinds) and len(kinds.pop()) > 1):
            return []
        size = min(map(len, parts))  # A column with no header may keep the records apart.
        return [part if any(keys[part.start + size : part.stop]) else part[:size] for part in parts]
