"""Writing an answer as a table, CSV, JSON, JSON lines, Markdown or Parquet, a row at a time."""

from __future__ import annotations

import csv
import io
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, datetime, time
from decimal import Decimal
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

from agent.cli.terminal import json_line, printable
from wrappers.errors import SkiptoError
from wrappers.files import replacing

if TYPE_CHECKING:
    from agent.rows import Rows

FORMATS = ("table", "csv", "json", "jsonl", "markdown", "parquet")
ATOM = "atom"
OF_CHANGES = (*FORMATS, ATOM)
"""A sync can also write a feed."""

_BY_SUFFIX = {f".{name}": name for name in OF_CHANGES} | {
    ".xml": ATOM,
    ".md": "markdown",
    ".ndjson": "jsonl",
    ".txt": "table",
}
_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@]")
_PLAIN_NUMBER = re.compile(r"[+-]?[0-9]+([.,][0-9]+)*")
_MARKDOWN = re.compile(r"[\\|`*\[\]<>&~]|(?<![^\W_])_|_(?![^\W_])")
_ROWS_MEASURED = 10_000
_NARROWEST = 8

Row = Sequence[Any]


def format_for(path: Path, chosen: str | None = None, known: Sequence[str] = FORMATS) -> str:
    """The chosen format, or else the one that the file's name implies."""
    name = chosen or _BY_SUFFIX.get(path.suffix.lower())
    if name not in known:
        cause = (
            f"There is no format {chosen}"
            if chosen
            else f"The name {path.name} does not say which format to write"
        )
        raise SkiptoError(f"{cause}. Choose one with --format: {', '.join(known)}.")
    return str(name)


def save(rows: Rows, path: Path, name: str, *, verbatim: bool = False) -> None:
    with replacing(path) as scratch, scratch.open("wb") as file:
        write(rows, file, name, verbatim=verbatim)


def write(rows: Rows, file: BinaryIO, name: str, *, verbatim: bool = False, width: int | None = None) -> None:
    """`width` is that of the terminal, if the file is one."""
    if name == "parquet":
        _write_parquet(rows, file)
        return
    rest = iter(rows)
    first = list(islice(rest, 1))  # a query that fails at once writes nothing, not even a header
    for text in lines(rows.columns, chain(first, rest), name, verbatim=verbatim, width=width):
        file.write((printable(text) if width else text).encode())


def lines(
    columns: Sequence[str],
    rows: Iterable[Row],
    name: str,
    *,
    verbatim: bool = False,
    width: int | None = None,
) -> Iterator[str]:
    if name == "table":
        return _table(columns, rows, width)
    if name == "csv":
        return _csv(columns, rows, verbatim)
    if name == "markdown":
        return _markdown(columns, rows)
    keys = [f"{_json(each)}: " for each in distinct(columns)]
    objects = (
        "{" + ", ".join(key + _json(value) for key, value in zip(keys, row, strict=True)) + "}"
        for row in rows
    )
    return _array(objects) if name == "json" else (f"{each}\n" for each in objects)


def tabulated(columns: Sequence[str], rows: Iterable[Row]) -> str:
    return "".join(_table(columns, rows, None))


def distinct(columns: Sequence[str]) -> list[str]:
    """`name, name` as `name, name_1`, as DuckDB has it, for formats that would keep only one."""
    taken, names = set(columns), list[str]()
    for column in columns:
        name, number = column, 0
        while name in names or (number and name in taken):
            number += 1
            name = f"{column}_{number}"
        names.append(name)
    return names


def as_text(value: Any) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, Decimal):
        digits = f"{value:f}"
        return digits.rstrip("0").rstrip(".") if "." in digits else digits
    if isinstance(value, list | tuple | dict):
        return _json(value)
    if isinstance(value, bytes):
        return value.decode("ascii", "backslashreplace")
    return "" if value is None else str(value)


def _json(value: Any) -> str:
    if value is None or (isinstance(value, float) and not math.isfinite(value)):
        return "null"
    if isinstance(value, int | float | Decimal):
        return as_text(value)
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_json, value))}]"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_json(as_text(key))}: {_json(each)}" for key, each in value.items()) + "}"
    text = value.isoformat() if isinstance(value, date | datetime | time) else as_text(value)
    return json_line(text)


def _array(objects: Iterable[str]) -> Iterator[str]:
    opening = "[\n"
    for each in objects:
        yield f"{opening}  {each}"
        opening = ",\n"
    yield "[]\n" if opening == "[\n" else "\n]\n"


def _csv(columns: Sequence[str], rows: Iterable[Row], verbatim: bool) -> Iterator[str]:
    def cell(value: Any) -> str:
        """A spreadsheet runs text that begins like a formula, unless a quote stands before it."""
        is_formula = (
            isinstance(value, str | bytes) and not verbatim and _FORMULA.match(text := as_text(value))
        )
        return f"'{text}" if is_formula and not _PLAIN_NUMBER.fullmatch(text) else as_text(value)

    buffer = io.StringIO()
    writer = csv.writer(buffer)  # with its own line ending, so that it quotes both CR and LF
    for part in ([columns], rows):
        for row in part:
            writer.writerow(map(cell, row))
            yield buffer.getvalue()[:-2] + "\n"
            buffer.seek(0)
            buffer.truncate()


def _markdown(columns: Sequence[str], rows: Iterable[Row]) -> Iterator[str]:
    def line(row: Row) -> str:
        cells = (printable(_MARKDOWN.sub(r"\\\g<0>", as_text(each)), one_line=True) for each in row)
        return f"| {' | '.join(cells)} |\n"

    yield line(columns)
    yield f"|{' --- |' * len(columns)}\n"
    yield from map(line, rows)


def _table(columns: Sequence[str], rows: Iterable[Row], room: int | None) -> Iterator[str]:
    """Columns are as wide as the first rows need. Only in a terminal is a cell cut to fit."""
    from rich.cells import cell_len, set_cell_size

    rest = iter(rows)
    first = list(islice(rest, _ROWS_MEASURED))
    values = list(zip(*first, strict=True)) or [() for _ in columns]
    numeric = [
        any(isinstance(v, int | float | Decimal) and not isinstance(v, bool) for v in each) for each in values
    ]
    places = [max((_places(v) for v in each if isinstance(v, Decimal)), default=0) for each in values]

    def texts(row: Row) -> list[str]:
        return [_shown(value, digits) for value, digits in zip(row, places, strict=True)]

    cells = [texts(columns), *map(texts, first)]
    widths = _fitted([max(map(cell_len, each)) for each in zip(*cells, strict=True)], numeric, room)

    def line(row: list[str]) -> str:
        padded = []
        for text, width, right in zip(row, widths, numeric, strict=True):
            gap = width - cell_len(text)
            if gap < 0 and room and not right:
                text = set_cell_size(text, width - 1) + "…"
            padded.append(" " * gap + text if right else text + " " * gap)
        return "  ".join(padded).rstrip() + "\n"

    yield line(cells[0])
    yield line(["─" * width for width in widths])
    yield from map(line, cells[1:])
    yield from (line(texts(row)) for row in rest)


def _places(value: Decimal) -> int:
    digits = len(as_text(value).partition(".")[2])
    return 2 if digits == 1 and int(value.as_tuple().exponent) < -1 else digits  # 4.50, as prices are written


def _shown(value: Any, places: int) -> str:
    if isinstance(value, Decimal):
        return f"{value:.{max(places, _places(value))}f}"
    return "NULL" if value is None else printable(as_text(value), one_line=True)


def _fitted(widths: list[int], numeric: list[bool], room: int | None) -> list[int]:
    """The widest texts are narrowed until a line fits, or none can give more."""

    def capped(most: int) -> list[int]:
        return [width if right else min(width, most) for width, right in zip(widths, numeric, strict=True)]

    if room is None:
        return widths
    fitting = (
        each
        for most in range(room, _NARROWEST, -1)
        if sum(each := capped(most)) + 2 * len(widths) - 2 <= room
    )
    return next(fitting, capped(_NARROWEST))


def _write_parquet(rows: Rows, file: BinaryIO) -> None:
    import pyarrow.parquet

    batches = (each.rename_columns(distinct(rows.columns)) for each in rows.batches())
    try:
        with pyarrow.parquet.ParquetWriter(file, next(batches).schema, compression="zstd") as writer:
            for batch in batches:
                writer.write_table(batch)
    except pyarrow.ArrowNotImplementedError as error:
        raise SkiptoError(f"Parquet cannot hold one of the columns: {error}. Cast it to VARCHAR.") from error
