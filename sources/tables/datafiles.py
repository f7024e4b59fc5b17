"""Local CSV, Parquet and JSON files, read by DuckDB."""

from __future__ import annotations

import re
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import duckdb
import pyarrow as pa

from sources.pages import list_files
from sources.problems import ConfigError, Problem, SourceError
from sources.schema import Source
from sources.tables import long_numbers
from sources.tables.columns import Column
from sources.tables.delimited import Delimited, read_delimited
from sources.tables.inference import looks_like_data, typed_column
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
    files = [Path(each) for each in ([] if path.is_dir() else list_files(str(path)))]
    if not files:
        raise ConfigError(f"{source.where}: there is no file {path}. Check `file`.")
    watched = (*files, *([path.parent] if files != [path] else []))
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if suffix in _WORKBOOKS:
        raise ConfigError(f"{source.where}: {path} is a workbook. Save the sheet as CSV.")
    overrides = {name.lower(): kind for name, kind in source.config.types.items()}
    prefix = f"{source.name.lower()}."
    overrides |= {name.removeprefix(prefix): "url" for name in followed if name.startswith(prefix)}

    problems: list[Problem] = []
    dotted: bool | None = None
    if suffix in (".parquet", ".pq"):
        schema = next(_parquet(files, "LIMIT 0")).schema
        if not overrides:
            return DataFile(schema, lambda: _parquet(files), watched)
        table = pa.concat_tables(_parquet(files))
    elif suffix in (".json", ".jsonl", ".ndjson"):
        table = _read_json(files)
    else:
        parts = [read_delimited(each, source.config.csv) for each in files]
        table = pa.concat_tables([part.table for part in parts], promote_options="default")
        dotted = all(part.separator == "," for part in parts)
        for file, part in zip(files, parts, strict=True):
            problems += [*_missing_header(source, file, part), *_closing_total(source, file, part.table)]

    check_types(source, table.column_names)
    fields: list[tuple[str, pa.Array]] = []
    for name, array in zip(table.column_names, table.columns, strict=True):
        if kind := overrides.get(name.lower()):
            fields += _converted(source, path, Column(name, kind, locale=source.locale), array, problems)
        elif dotted is None:
            fields.append((name, array))
        else:
            typed, hint = typed_column(name, array, source.locale, dotted)
            fields.append((name, typed))
            if hint:
                problems.append(
                    Problem(None, source.name, name, "file", f"{source.name}.{name} stays text. {hint}")
                )
    names = [name for name, _ in fields]
    check_distinct(names, source, f"columns of {source.name}")
    whole = pa.table([array for _, array in fields], names)
    return DataFile(whole.schema, lambda: iter([whole]), watched, tuple(problems))


def _missing_header(source: Source, path: Path, part: Delimited) -> list[Problem]:
    if "header" in source.config.csv.model_fields_set or not looks_like_data(part.header, part.table.columns):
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


def _converted(
    source: Source, path: Path, column: Column, array: pa.ChunkedArray, problems: list[Problem]
) -> list[tuple[str, pa.Array]]:
    if pa.types.is_nested(array.type):
        raise ConfigError(
            f"{source.where}: {column.name} holds lists or records, so it cannot be a {column.type}."
        )
    texts = array.cast(pa.string()).to_pylist()
    if pa.types.is_integer(array.type) or pa.types.is_floating(array.type) or pa.types.is_decimal(array.type):
        texts = [text and Numeral(text) for text in texts]
    typed = column.convert(texts)
    for index in typed.failed:
        message = (
            f"{path}, row {index + 1}: {texts[index][:80]!r} is no {column.type}, so {column.name} is NULL."
        )
        message = f"{message} {typed.hints.get(index, '')}".strip()
        problems.append(Problem(None, source.name, column.name, "conversion", message))
    return [(name, each) for (name, _), each in zip(column.fields(), typed.arrays, strict=True)]


def _read_json(files: list[Path]) -> pa.Table:
    """Only ISO dates are dates: DuckDB would guess at 03-04-2026."""
    call = (
        "read_json(?, union_by_name = true, hive_partitioning = false, sample_size = -1, "
        "dateformat = 'iso', timestampformat = 'iso')"
    )
    texts, exact = long_numbers.protected([file_text(file, None) for file in files])
    with tempfile.TemporaryDirectory() as folder:
        copies = [Path(folder, f"{index}.json") for index in range(len(files))]
        for text, copy in zip(texts, copies, strict=True):
            copy.write_bytes(text.encode())
        return long_numbers.restored(pa.concat_tables(_scan(call, copies, f"{files[0]} as JSON")), exact)


def _parquet(files: list[Path], limit: str = "") -> Iterator[pa.Table]:
    return _scan(f"read_parquet(?, union_by_name = true) {limit}", files, f"{files[0]} as Parquet")


def _scan(call: str, files: list[Path], what: str) -> Iterator[pa.Table]:
    """The rows in batches; at least one, which may be empty."""
    names = [re.sub(r"[*?\[]", r"[\g<0>]", str(each)) for each in files]  # DuckDB would take them for globs
    try:
        with duckdb.connect() as connection:
            relation = connection.sql(f"FROM {call}", params=[names])
            reader: pa.RecordBatchReader = relation.to_arrow_reader(_BATCH_ROWS)
            yield reader.schema.empty_table()
            yield from (pa.Table.from_batches([batch]) for batch in reader)
    except (duckdb.Error, OSError) as error:
        cause = re.sub(r'^.*? Error: | in file ".*?"', "", str(error).splitlines()[0])
        raise SourceError(f"Cannot read {what}: {cause}", "unreadable") from error
