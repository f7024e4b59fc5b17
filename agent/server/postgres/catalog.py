"""Postgres's catalog over the config's tables. Browsing it reads no table's pages."""

from __future__ import annotations

import re
import zlib
from collections.abc import Callable, Mapping
from importlib.resources import files
from typing import Any

import pyarrow as pa
from pg_mimic.arrays import ARRAY_OID

from agent.mediator.database import Transaction
from agent.server.postgres.types import KINDS, oid_of
from agent.tables import TableInfo

PARTS = {
    found[1]: found[0]
    for found in re.finditer(
        r"^CREATE TEMP \w+ (\w+).*?;$",
        files(__package__).joinpath("catalog.sql").read_text("utf-8"),
        re.M | re.S,
    )
}
"""The SQL that makes each view and function, by its name. Each needs only earlier ones."""
_FIRST_ID = 2**14
_COLUMNS = {
    "_relations": "relation_id int64, relation string, is_view bool, width int64, remark string",
    "_columns": "relation_id int64, column_number int64, column_name string, type_id int64, remark string",
    "_types": "type_id int64, type_name string, title string, category string, element_id int64, "
    "array_id int64",
    "_settings": "name string, setting string",
}


def declare(
    sql: str, transaction: Transaction, tables: Callable[[], list[TableInfo]], settings: Mapping[str, str]
) -> None:
    """Make the parts of the catalog that the query names."""
    named = set(re.findall(r"\w+", sql.lower()))
    for name in reversed(PARTS):
        named |= set(re.findall(r"\w+", PARTS[name])) if name in named else set()
    rows: dict[str, list[tuple[Any, ...]]] = {"_types": _types(), "_settings": list(settings.items())}
    if named & {"_relations", "_columns"}:
        rows["_relations"], rows["_columns"] = _relations(tables())
    for name in named & rows.keys():
        schema = pa.schema([tuple(each.split()) for each in _COLUMNS[name].split(", ")])
        records = [dict(zip(schema.names, row, strict=True)) for row in rows[name]]
        transaction.store(name, pa.Table.from_pylist(records, schema))
    for name in filter(named.__contains__, PARTS):
        transaction.run(PARTS[name])


def _types() -> list[tuple[Any, ...]]:
    plain = [(each.oid, each.name, each.title, each.category, 0, ARRAY_OID[each.oid]) for each in KINDS]
    return plain + [
        (ARRAY_OID[each.oid], f"_{each.name}", f"{each.title}[]", "A", each.oid, 0) for each in KINDS
    ]


def _relations(tables: list[TableInfo]) -> tuple[list[tuple[Any, ...]], list[tuple[Any, ...]]]:
    """A table's id comes from its name, since clients keep ids while the config changes."""
    relations: dict[int, tuple[Any, ...]] = {}
    columns = []
    for table in tables:
        own = _FIRST_ID + zlib.crc32(table.name.encode()) % 2**30
        while own in relations:
            own += 1
        remark = "; ".join(f"join on {each}" for each in table.joins) or None
        relations[own] = own, table.name, table.kind == "view", len(table.columns), remark
        for number, (name, kind) in enumerate(table.columns.items(), 1):
            remark = "required input" if name in table.required else "input" if name in table.listed else None
            columns.append((own, number, name, oid_of(kind), remark))
    return list(relations.values()), columns
