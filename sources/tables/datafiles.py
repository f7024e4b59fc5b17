"""Local CSV, Parquet and JSON files, read by DuckDB."""

from __future__ import annotations

import re
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa

from sources.pages import list_files
from sources.problems import ConfigError, Problem, SourceError
from sources.schema import Source
from sources.tables import json_text
from sources.tables.columns import Column
from sources.tables.delimited import Delimited, read_delimited
from sources.tables.headers import looks_like_data
from sources.tables.inference import Sheet, odd_cell, typed_column
from sources.tables.layout import check_distinct, check_types
from sources.tables.texts import file_text
from wrappers.values.numbers import Numeral

_BATCH_ROWS = 131_072
_WORKBOOKS = (".xlsx", ".xls", ".xlsm", ".ods", ".numbers")


@dataclass(frozen=True)
class DataFile:
    schema: pa.Schema
    tables: Callable[[], Iterator[pa.Table]]
    files: tuple[Path, ...]
    problems: tuple[Problem, ...] = ()


def read_data_file(source: Source, path: Path, followed: set[str]) -> DataFile:
    """`path` may be a glob. Parquet that needs no converting is streamed; the rest is held in memory."""
    files = [
        Path(each) for each in ([] if path.is_dir() or source.data is not None else list_files(str(path)))
    ]
    if not files and source.data is None:
        raise ConfigError(f"{source.where}: there is no file {path}. Check `file`.")
    watched = (*files, *([path.parent] if files not in ([], [path]) else []))
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if suffix in _WORKBOOKS:
        raise ConfigError(f"{source.where}: {path} is a workbook. Save the sheet as CSV.")
    overrides = {name.lower(): kind for name, kind in source.config.types.items()}
    prefix = f"{source.name.lower()}."
    overrides |= {name.removeprefix(prefix): "url" for name in followed if name.startswith(prefix)}

    problems: list[Problem] = []
    sheet, mixed = None, dict[str, list[str | None]]()
    if source.data is not None:
        table, path = source.data, Path(source.name)
    elif suffix in (".parquet", ".pq"):
        schema = next(_parquet(files, "LIMIT 0")).schema
        if not overrides:
            return DataFile(schema, lambda: _parquet(files), watched)
        table = pa.concat_tables(_parquet(files))
    elif suffix in (".json", ".jsonl", ".ndjson"):
        table, mixed = _read_json(source, files, problems)
    else:
        parts = [read_delimited(each, source.config.csv) for each in files]
        table = pa.concat_tables([part.table for part in parts], promote_options="default")
        sheet = Sheet(table, {part.separator for part in parts}, source.locale)
        for file, part in zip(files, parts, strict=True):
            problems += [*_missing_header(source, file, part), *_closing_total(source, file, part.table)]

    check_types(source, table.column_names)
    fields: list[tuple[str, pa.Array]] = []
    for name, array in zip(table.column_names, table.columns, strict=True):
        if kind := overrides.get(name.lower()):
            column = Column(name, kind, locale=source.locale)
            fields += _converted(
                source, path, column, mixed.get(name) or _texts(source, column, array, sheet), problems
            )
            continue
        if sheet:
            typed, hint = typed_column(name, array, sheet)
        else:
            typed, hint = array, odd_cell(name, array) if name in mixed else None
        fields.append((name, typed))
        if hint:
            problems.append(
                Problem(None, source.name, name, "file", f"{source.name}.{name} stays text. {hint}")
            )
    names = [name for name, _ in fields]
    check_distinct(names, source, f"columns of {source.name}")
    whole = pa.table([array for _, array in fields], names)
    return DataFile(whole.schema, lambda: iter([whole]), watched, tuple(problems))


def as_arrow(data: Any) -> pa.Table:
    """A copy of a pandas, Polars or Arrow table, in the types that DuckDB gives its own."""
    if not hasattr(data, "__arrow_c_stream__"):
        raise ConfigError(
            f"register(): `data` must be a pandas, Polars or Arrow table, not a {type(data).__name__}. "
            "pyarrow.table({'column': [...]}) makes one."
        )
    try:
        table = pa.table(data)
        if len({name.lower() for name in table.column_names}) < table.num_columns:
            raise ValueError("two columns have one name")
        unnamed = [name for name in table.column_names if name.startswith("__index_level_")]  # pandas's
        table = table.drop_columns(unnamed)
        with duckdb.connect() as connection:
            return connection.from_arrow(table).to_arrow_table()
    except (pa.ArrowException, duckdb.Error, ValueError, TypeError) as error:
        raise ConfigError(f"register(): `data` cannot be read as a table: {error}") from error


def _missing_header(source: Source, path: Path, part: Delimited) -> list[Problem]:
    if "header" in source.config.csv.model_fields_set or not looks_like_data(part.header, part.table):
        return []
    message = (
        f"The first row of {path}, {part.separator.join(part.header)[:80]!r}, looks like data but is read "
        "as the header. Set `csv: {header: false}` to keep it as a row, or `true` if it is the header."
    )
    return [Problem(None, source.name, None, "file", message)]


def _closing_total(source: Source, path: Path, table: pa.Table) -> list[Problem]:
    """A spreadsheet's row of totals would double every sum. It may be data, so it stays."""
    label = table[0][-1].as_py() if table.num_rows and table.num_columns > 1 else None
    if not re.fullmatch(r"(grand )?totals?:?|sum", label or "", re.IGNORECASE):
        return []
    message = f"The last row of {path} is called {label!r}, and is read as data. Remove it if it holds sums."
    return [Problem(None, source.name, None, "file", message)]


def _texts(source: Source, column: Column, array: pa.ChunkedArray, sheet: Sheet | None) -> list[str | None]:
    if pa.types.is_nested(array.type):
        raise ConfigError(
            f"{source.where}: {column.name} holds lists or records, so it cannot be a {column.type}."
        )
    texts: list[str | None] = array.cast(pa.string()).to_pylist()
    is_number = pa.types.is_floating(array.type) or pa.types.is_decimal(array.type)
    if is_number or (sheet and sheet.has_numerals(array)):
        return [text and Numeral(text) for text in texts]
    return texts


def _converted(
    source: Source, path: Path, column: Column, texts: list[str | None], problems: list[Problem]
) -> list[tuple[str, pa.Array]]:
    typed = column.convert(texts)
    for index in typed.failed:
        shown = str(texts[index])[:80]
        message = f"{path}, row {index + 1}: {shown!r} is no {column.type}, so {column.name} is NULL."
        message = f"{message} {typed.hints.get(index, '')}".strip()
        problems.append(Problem(None, source.name, column.name, "conversion", message))
    return [(name, each) for (name, _), each in zip(column.fields(), typed.arrays, strict=True)]


def _read_json(
    source: Source, files: list[Path], problems: list[Problem]
) -> tuple[pa.Table, dict[str, list[str | None]]]:
    """The rows, and the cells of the columns that are text because they mix strings with numbers."""
    # Only ISO dates are dates: DuckDB would guess at 03-04-2026.
    call = (
        "read_json(?, union_by_name = true, hive_partitioning = false, sample_size = -1, "
        "dateformat = 'iso', timestampformat = 'iso')"
    )
    texts = [file_text(file, None) for file in files]
    if not any(map(str.strip, texts)):
        message = f"{files[0]} is empty, so {source.name} has no rows. Write [] in it if that is meant."
        problems.append(Problem(None, source.name, None, "file", message))
    quoted, exact = json_text.protected(texts)
    with tempfile.TemporaryDirectory() as folder:
        copies = [Path(folder, f"{index}.json") for index in range(len(files))]
        for text, copy in zip(quoted, copies, strict=True):
            copy.write_bytes(text.encode())
        try:
            with _relation(call, copies, f"{files[0]} as JSON") as relation:
                table, types = relation.to_arrow_table(), list(map(str, relation.types))
        except SourceError as error:
            for file, fault in zip(files, map(json_text.fault_in, texts), strict=True):
                if fault:
                    raise SourceError(
                        f"Cannot read {file} as JSON: line {fault.lineno}, column {fault.colno}: "
                        f"{fault.msg}. JSON has no comments, single quotes or comma after the last item.",
                        "unreadable",
                    ) from error
            raise
    mixed = {}
    for index, name in enumerate(table.column_names):
        if types[index] == "JSON" and (cells := json_text.unquoted(table[index].to_pylist())):
            table = table.set_column(index, name, pa.array(cells, pa.string()))
            mixed[name] = cells
    return json_text.restored(table, exact), mixed


def _parquet(files: list[Path], limit: str = "") -> Iterator[pa.Table]:
    """The rows in batches; at least one, which may be empty."""
    call = f"read_parquet(?, union_by_name = true) {limit}"
    with _relation(call, files, f"{files[0]} as Parquet", threads=1) as relation:  # more only read ahead
        reader: pa.RecordBatchReader = relation.to_arrow_reader(_BATCH_ROWS)
        yield reader.schema.empty_table()
        yield from (pa.Table.from_batches([batch]) for batch in reader)


@contextmanager
def _relation(call: str, files: list[Path], what: str, **settings: int) -> Iterator[duckdb.DuckDBPyRelation]:
    names = [re.sub(r"[*?\[]", r"[\g<0>]", str(each)) for each in files]  # DuckDB would take them for globs
    try:
        with duckdb.connect(config={**settings}) as connection:
            yield connection.sql(f"FROM {call}", params=[names])
    except (duckdb.Error, OSError) as error:
        cause = re.sub(r'^.*? Error: | in file ".*?"', "", str(error).splitlines()[0])
        raise SourceError(f"Cannot read {what}: {cause}", "unreadable") from error
