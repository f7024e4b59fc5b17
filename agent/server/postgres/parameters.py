"""The types of a statement's parameters, where the client leaves them to the server."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from pg_mimic import types as wire
from pg_mimic.arrays import ARRAY_OID

from agent.errors import QueryError
from agent.mediator.database import Transaction
from agent.server.postgres.statements import Place, filled, places
from agent.server.postgres.types import duckdb_type, oid_of

UNKNOWN = (0, wire.UNKNOWN)
_GUESSES = (wire.TEXT, wire.FLOAT8, wire.INT8, wire.INT4)
_ARRAY_CAST = re.compile(r"\s*(?:::|as\s)\s*(\w+(?: \w+)*(?:\([\d, ]+\))?\s*\[\])", re.IGNORECASE)
_MOST_TRIED = 100


def inferred(sql: str, declared: Sequence[int], transaction: Transaction) -> list[int]:
    """DuckDB's plan has a type for each parameter that is compared or cast, but only if it has one for all.

    So each of the rest is tried alone, and then takes the first type with which the query can be bound.
    """
    found = places(sql)
    known = {number: oid for number, oid in enumerate(declared, 1) if oid not in UNKNOWN}
    for place in found:  # the plan has no type for one inside `unnest`
        if place.number not in known and (cast := _ARRAY_CAST.match(sql, place.end)) and not place.is_array:
            known[place.number] = oid_of(transaction.describe(f"SELECT NULL::{cast[1]}")[0][1])
    if len(known) < len(declared):
        known = _planned(sql, transaction) | known

    def alone(place: Place, text: str) -> str:
        return filled(sql, found, lambda each: text if each == place else "NULL")

    tried = [each for each in found if each.number not in known][:_MOST_TRIED]
    for place in tried:
        if oid := _planned(alone(place, "$1"), transaction).get(1):
            known.setdefault(place.number, ARRAY_OID.get(oid, oid) if place.is_array else oid)
    for place in tried:
        for oid in () if place.number in known else _GUESSES:
            with suppress(QueryError):
                transaction.describe(alone(place, f"CAST(NULL AS {duckdb_type(oid)})"))
                known[place.number] = ARRAY_OID[oid] if place.is_array else oid
                break
    return [known.get(number, wire.TEXT) for number in range(1, len(declared) + 1)]


def with_nulls(sql: str, oids: Sequence[int]) -> str:
    """The query with a NULL of its type for each parameter, so that it has the columns that it will have."""

    def null(place: Place) -> str:
        return "NULL" if place.is_array else f"CAST(NULL AS {duckdb_type(oids[place.number - 1])})"

    return filled(sql, places(sql), null)


def _planned(sql: str, transaction: Transaction) -> dict[int, int]:
    types: dict[int, int] = {}

    def name(kind: dict[str, Any]) -> str:
        return f"{name(kind['type_info']['child_type'])}[]" if kind["id"] == "LIST" else str(kind["id"])

    def note(node: dict[str, Any]) -> dict[str, Any]:
        if node.get("expression_class") == "BOUND_PARAMETER" and node["return_type"]["id"] != "NULL":
            types[int(node["identifier"])] = oid_of(name(node["return_type"]))
        return node

    json.loads(transaction.run("SELECT json_serialize_plan(?)", [sql])[0][0], object_hook=note)
    return types
