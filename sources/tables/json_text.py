"""What DuckDB gets wrong in the text of a JSON file: the place of a fault, mixed columns, and long numbers.

Numbers that a double would round reach it as strings, and are cast afterwards.
"""

from __future__ import annotations

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal
from typing import Any, TypeAlias

import pyarrow as pa

from sources.tables.columns import exact_type
from wrappers.values.conversion import INT64
from wrappers.values.numbers import Numeral, fits_double

Keys: TypeAlias = tuple[str, ...]
"""The keys that lead to a value. Lists are passed through."""

_LONG = re.compile(r"(?<![\w.\"])[0-9]{16}")
_START = re.compile(r"\S")


def fault_in(text: str) -> json.JSONDecodeError | None:
    try:
        for _ in _documents(text):
            pass
    except json.JSONDecodeError as error:
        return error
    except (ValueError, RecursionError):  # Python's own limits
        pass
    return None


def unquoted(cells: Sequence[str | None]) -> list[str | None]:
    """A column of `1` and `"a"` is kept as JSON, where `= 'a'` finds nothing. Empty if it holds more."""
    if any(cell.startswith(("[", "{")) for cell in cells if cell):
        return []
    values = (json.loads(cell or "null", parse_int=Numeral, parse_float=Numeral) for cell in cells)
    return [
        value if isinstance(value, str | None) else cell for value, cell in zip(values, cells, strict=True)
    ]


def protected(texts: Sequence[str]) -> tuple[Sequence[str], dict[Keys, pa.DataType]]:
    """The files' texts with such numbers, and the others of their column, in quotes; and those types."""
    if not any(map(_LONG.search, texts)):
        return texts, {}
    found: dict[Keys, list[Any]] = defaultdict(list)
    try:
        files = [list(_documents(text)) for text in texts]
        _gather(files, (), found)
    except (ValueError, RecursionError):  # reading it will say what is wrong
        return texts, {}
    types = {
        keys: exact_type(list(map(Decimal, values))) for keys, values in found.items() if _rounds(values)
    }
    if not types:
        return texts, {}
    return [
        "\n".join(json.dumps(_quoted(each, (), types), default=float) for each in file) for file in files
    ], types


def restored(table: pa.Table, types: Mapping[Keys, pa.DataType]) -> pa.Table:
    def wanted(kind: pa.DataType, keys: Keys) -> pa.DataType:
        if pa.types.is_struct(kind):
            return pa.struct([each.with_type(wanted(each.type, (*keys, each.name))) for each in kind])
        if pa.types.is_list(kind):
            return pa.list_(wanted(kind.value_type, keys))
        return types.get(keys, kind) if pa.types.is_string(kind) else kind

    return table.cast(pa.schema(wanted(pa.struct(table.schema), ()))) if types else table


def _documents(text: str) -> Iterator[Any]:
    decoder, at = json.JSONDecoder(parse_float=Decimal), 0
    while start := _START.search(text, at):
        document, at = decoder.raw_decode(text, start.start())
        yield document


def _gather(value: Any, keys: Keys, found: dict[Keys, list[Any]]) -> None:
    if isinstance(value, list):
        for each in value:
            _gather(each, keys, found)
    elif isinstance(value, dict):
        for key, each in value.items():
            _gather(each, (*keys, key), found)
    elif value is not None:
        found[keys].append(value)


def _rounds(values: Sequence[Any]) -> bool:
    if not all(type(each) in (int, Decimal) for each in values):
        return False
    are_integers = all(isinstance(each, int) and each in INT64 for each in values)
    return not are_integers and not all(fits_double(Decimal(each)) for each in values)


def _quoted(value: Any, keys: Keys, types: Mapping[Keys, pa.DataType]) -> Any:
    if isinstance(value, list):
        return [_quoted(each, keys, types) for each in value]
    if isinstance(value, dict):
        return {key: _quoted(each, (*keys, key), types) for key, each in value.items()}
    return str(value) if keys in types and value is not None else value
