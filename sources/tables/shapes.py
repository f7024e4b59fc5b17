"""JSON documents as records: nested objects become columns, and arrays become lists.

    {"meta": {"count": 2}, "items": [{"id": 1, "tags": ["a"]}]}
    -> columns meta_count; lists items (column id; list tags of plain values)

A *shape* is what a source's documents have held so far: a name maps to a type, or to a list's shape.
"""

from __future__ import annotations

import json
import re
from decimal import Decimal
from typing import Any, TypeAlias

from sources.tables.columns import EXACT, JSON, Column
from sources.tables.layout import Layout
from wrappers.tree import PLAIN, Record
from wrappers.values.numbers import Numeral, fits_double

Shape: TypeAlias = "dict[str, str | Shape | None]"
TOP_LIST = "items"
LIST_MARK = "[]"
"""Ends the key of a list that has the name of a column."""
MAX_COLUMNS = 2000
_LONG = "long"
"""The type of an integer that a double would round. Beside fractions, it makes the column `EXACT`."""
_BEGINNING = re.compile(r'\s*(?:\{\s*["}]|\[\s*(?:[]["{]|-?[\d.]+\s*(?:,|\]\s*\Z)))')
_NUMBERS = ("integer", _LONG, "decimal", EXACT)


def is_json(text: str) -> bool:
    """Whether it begins as a JSON object or array does."""
    return _BEGINNING.match(text) is not None


def parse(text: str) -> tuple[Record, Shape]:
    """A document's record, with every value as text, and its shape. Raises ValueError if it is not JSON."""
    shape: Shape = {}
    try:
        document = json.loads(text, parse_int=Numeral, parse_float=Numeral, parse_constant=lambda _: None)
        return _record({TOP_LIST: document} if isinstance(document, list) else document, shape), shape
    except RecursionError:
        raise ValueError("it is nested too deeply") from None


def column_name(key: str) -> str:
    """`links.next`, `_links` and `@id` give `links_next`, `links` and `id`."""
    return re.sub(r"\W+", "_", key).strip("_") or PLAIN


def _record(value: Any, shape: Shape) -> Record:
    record: Record = {}
    taken: set[str] = set()

    def add(name: str, value: Any) -> None:
        if isinstance(value, dict):
            for key in _plain_first(value):
                add(f"{name}_{column_name(key)}" if name else column_name(key), value[key])
            return
        name = name or PLAIN
        while name.lower() in taken:
            name += "_"
        taken.add(name.lower())
        found: str | Shape | None = _type(value)
        if isinstance(value, list):
            found = {}
            record[name] = [_record(item, found) for item in value]
        else:
            record[name] = str(value).lower() if isinstance(value, bool) else value
        shape[name] = _wider(shape.get(name), found, name)
        if len(shape) > MAX_COLUMNS:
            raise ValueError(f"it has over {MAX_COLUMNS:,} different keys")

    add("", value)
    return record


def _plain_first(value: dict[str, Any]) -> list[str]:
    """Where `id` and `_id` meet, `id` keeps its name, whichever came first."""
    return sorted(value, key=lambda key: not key[:1].isalnum())


def _type(value: Any) -> str | None:
    if isinstance(value, Numeral):
        if not value.removeprefix("-").isdigit():
            return "decimal" if len(value) < 16 or fits_double(Decimal(value)) else EXACT
        size = abs(int(value)) if len(value) <= 20 else 2**63
        return "integer" if size <= 2**53 else _LONG if size < 2**63 else "text"
    return None if value is None else "boolean" if isinstance(value, bool) else "text"


def widened(old: Shape, new: Shape) -> Shape:
    """A shape that holds both. Raises ValueError where one has a list and the other a single value."""
    return {name: _wider(old.get(name), new.get(name), name) for name in old | new}


def _wider(old: str | Shape | None, new: str | Shape | None, name: str) -> str | Shape | None:
    if old is None or new is None or old == new:
        return new if old is None else old
    if isinstance(old, dict) and isinstance(new, dict):
        return widened(old, new)
    if isinstance(old, dict) or isinstance(new, dict):
        raise ValueError(f"{name} is a list in one place and a single value in another")
    if old not in _NUMBERS or new not in _NUMBERS:
        return "text"
    return EXACT if {old, new} == {_LONG, "decimal"} else max(old, new, key=_NUMBERS.index)


def layout_of_shape(table: str, shape: Shape, key: str | None = None) -> Layout:
    columns, children = [], []
    for name, kind in shape.items():
        if isinstance(kind, dict):
            children.append(layout_of_shape(f"{table}_{name.removesuffix(LIST_MARK)}", kind, name))
        elif kind in ("text", None):
            columns.append(Column(name))
        else:
            columns.append(Column(name, "integer" if kind == _LONG else str(kind), JSON))
    return Layout(table, tuple(columns), tuple(children), key)
