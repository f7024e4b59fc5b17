"""A CSV file as people save it: any separator, a title above the header, empty rows and columns."""

from __future__ import annotations

import csv
import io
import re
import tempfile
from collections import Counter
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.compute as pc

from sources.config.model import CsvConfig
from sources.problems import SourceError
from sources.tables.texts import file_text

_SEPARATORS = (",", ";", "\t", "|")
_HEAD_CHARACTERS, _HEAD_ROWS = 2**17, 200
_LAST_ROW = "THE-END"
"""DuckDB drops, without a word, all that follows a quote that is never closed. This row shows that."""
_DECLARED = re.compile(r'"?sep=(.)"?[,;\t]*\n', re.IGNORECASE)


@dataclass(frozen=True)
class Delimited:
    table: pa.Table
    """Every column is text, and an empty cell is NULL."""
    separator: str
    header: list[str]
    """The cell above each column, or nothing."""


def read_delimited(path: Path, config: CsvConfig) -> Delimited:
    text = file_text(path, config.encoding)
    declared = _DECLARED.match(text)
    skip = config.skip if config.skip is not None else int(bool(declared))
    text = "".join(text.split("\n", skip)[skip:])
    given = {"tab": "\t", "\\t": "\t"}.get(config.separator or "", config.separator) or (
        declared and declared[1]
    )
    if given and len(given) != 1:
        raise SourceError(f"{path}: `separator` must be one character, or tab.", "unreadable")
    separator = given or max(_SEPARATORS, key=lambda each: _fit(_head(text, each)))
    rows = _head(text, separator)
    if not rows:
        raise SourceError(f"{path} is empty. It needs at least a header.", "unreadable")
    first = 0 if config.skip is not None else _header_index(rows)
    header, last_line = rows[first]
    before = last_line if config.header else (rows[first - 1][1] if first else 0)
    body = "".join(text.split("\n", before)[before:])

    width = max(len(cells) for cells, _ in rows[first:])
    names = [" ".join(cell.split()) for cell in header] if config.header else []
    names += [""] * (width - len(names))
    columns = _cells(path, body, separator, width, skip + before)
    kept = []
    for index, (name, cells) in enumerate(zip(names, columns, strict=True)):
        if config.header and index >= len(header) and cells.null_count < len(cells):
            row = pc.index(pc.is_valid(cells), True).as_py() + 1
            raise SourceError(
                f"{path}: row {row} has more cells than the header, {separator.join(header)[:80]!r}. "
                f"Put quotes around a value that holds {separator!r}, or set "
                "`csv: {skip: LINES}` to where the header is.",
                "unreadable",
            )
        if name or cells.null_count < len(cells):
            kept.append(index)
    table = pa.table([columns[at] for at in kept], [names[at] or f"column{at + 1}" for at in kept])
    return Delimited(table, separator, [names[at] for at in kept])


def _head(text: str, separator: str) -> list[tuple[list[str], int]]:
    """The first rows that hold anything, each with the number of its last line."""
    head = text[: _HEAD_CHARACTERS - 1]
    reader = csv.reader(io.StringIO(head), delimiter=separator, skipinitialspace=True)
    rows = [(cells, reader.line_num) for cells in islice(reader, _HEAD_ROWS) if "".join(cells).strip()]
    return rows[:-1] if len(head) < len(text) and len(rows) > 1 else rows


def _usual_width(rows: list[tuple[list[str], int]]) -> int:
    widths = Counter(len(cells) for cells, _ in rows)
    return max(widths, key=lambda width: (widths[width] * min(width, 3), width), default=1)


def _fit(rows: list[tuple[list[str], int]]) -> tuple[int, int]:
    """How well a separator explains the rows: how many it gives one width, and how wide that is."""
    width = _usual_width(rows)
    return (sum(len(cells) == width for cells, _ in rows), width) if width > 1 else (0, 0)


def _header_index(rows: list[tuple[list[str], int]]) -> int:
    """A title or note fills one or two cells, and the header most of them."""
    filled = [sum(bool(cell.strip()) for cell in cells) for cells, _ in rows]
    widest = max(filled)
    for index, count in enumerate(filled):
        is_note = count == 1 < widest or (count == 2 and widest > 3) or count * 3 < widest
        if not is_note:
            return index
    return 0


def _cells(path: Path, body: str, separator: str, width: int, lines_above: int) -> list[pa.ChunkedArray]:
    columns = {f"c{index}": "VARCHAR" for index in range(width)}
    trimmed = ", ".join(f"nullif(trim({name}, ' \t\u00a0'), '') AS {name}" for name in columns)
    with tempfile.TemporaryDirectory() as folder, duckdb.connect() as connection:
        clean = Path(folder, "rows.csv")
        clean.write_bytes(f"{body}\n{_LAST_ROW}\n".encode())
        try:
            table: pa.Table = connection.sql(
                f"FROM (SELECT {trimmed} FROM read_csv(?, columns = ?, delim = ?, quote = '\"', "
                "escape = '\"', header = false, auto_detect = false, null_padding = true, parallel = false)) "
                f"WHERE coalesce({', '.join(columns)}) IS NOT NULL",
                params=[str(clean), columns, separator],
            ).to_arrow_table()
        except duckdb.Error as error:
            line = re.search(r"Line: (\d+)", str(error))
            where = f"{path}, line {int(line[1]) + lines_above}" if line else path
            cause = (
                "has more cells than the header"
                if "Expected Number" in str(error)
                else "has a stray or unclosed quote"
            )
            raise SourceError(
                f"{where} {cause}. Put quotes around a value that holds {separator!r} or a quote, and double "
                "the quotes in it.",
                "unreadable",
            ) from error
    if not table.num_rows or table["c0"][-1].as_py() != _LAST_ROW:
        raise SourceError(
            f"{path}: a quote in row {max(table.num_rows, 1)} is never closed. Close it.", "unreadable"
        )
    return list(table.slice(0, table.num_rows - 1).columns)
