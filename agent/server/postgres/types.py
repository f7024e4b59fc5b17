"""DuckDB's types as their Postgres kinds, and values on their way in and out."""

from __future__ import annotations

import struct
from collections.abc import Callable
from datetime import UTC, date, datetime, time, timedelta
from decimal import MAX_PREC, Decimal, localcontext
from typing import Any, NamedTuple
from uuid import UUID

import duckdb
import pyarrow as pa
from pg_mimic import types as wire
from pg_mimic.arrays import ARRAY_OID, ELEMENT_OID

from agent.formats import as_text


def _boolean(text: str) -> bool:
    word = text.strip().lower()
    if word not in ("t", "true", "yes", "on", "1", "f", "false", "no", "off", "0"):
        raise ValueError(text)
    return word in ("t", "true", "yes", "on", "1")


def _instant(text: str) -> datetime:
    """The binary form, which is in UTC, arrives as text with no zone."""
    moment = datetime.fromisoformat(text)
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def _timestamp(text: str) -> datetime:
    """Postgres ignores an offset here. DuckDB would move the time to UTC."""
    return datetime.fromisoformat(text).replace(tzinfo=None)


def _time(text: str) -> time:
    return time.fromisoformat(text).replace(tzinfo=None)


def _interval(text: str) -> timedelta | str:
    """A timedelta has no months, so one with them stays text."""
    try:
        with duckdb.connect(config={"threads": 1}) as connection:
            [(value, months)] = connection.execute(
                "SELECT $1::INTERVAL, year($1::INTERVAL) * 12 + month($1::INTERVAL)", [text]
            ).fetchall()
    except duckdb.Error:
        raise ValueError(text) from None
    return text if months else value


class Kind(NamedTuple):
    oid: int
    name: str
    """As in `pg_type`."""
    title: str
    """As in SQL."""
    duckdb: str
    read: Callable[[str], Any] = str
    category: str = "S"


KINDS = (
    Kind(wire.BOOL, "bool", "boolean", "BOOLEAN", _boolean, "B"),
    Kind(wire.INT2, "int2", "smallint", "SMALLINT", int, "N"),
    Kind(wire.INT4, "int4", "integer", "INTEGER", int, "N"),
    Kind(wire.INT8, "int8", "bigint", "BIGINT", int, "N"),
    Kind(wire.FLOAT4, "float4", "real", "FLOAT", float, "N"),
    Kind(wire.FLOAT8, "float8", "double precision", "DOUBLE", float, "N"),
    Kind(wire.NUMERIC, "numeric", "numeric", "DECIMAL", Decimal, "N"),
    Kind(wire.TEXT, "text", "text", "VARCHAR"),
    Kind(wire.BYTEA, "bytea", "bytea", "BLOB", lambda text: bytes.fromhex(text.removeprefix("\\x")), "U"),
    Kind(wire.DATE, "date", "date", "DATE", lambda text: date.fromisoformat(text[:10]), "D"),
    Kind(wire.TIME, "time", "time without time zone", "TIME", _time, "D"),
    Kind(wire.TIMESTAMP, "timestamp", "timestamp without time zone", "TIMESTAMP", _timestamp, "D"),
    Kind(
        wire.TIMESTAMPTZ, "timestamptz", "timestamp with time zone", "TIMESTAMP WITH TIME ZONE", _instant, "D"
    ),
    Kind(wire.INTERVAL, "interval", "interval", "INTERVAL", _interval, "T"),
    Kind(wire.UUID, "uuid", "uuid", "UUID", UUID, "U"),
    Kind(wire.JSON, "json", "json", "JSON", str, "U"),
    Kind(wire.JSONB, "jsonb", "jsonb", "JSON", str, "U"),
    Kind(wire.VARCHAR, "varchar", "character varying", "VARCHAR"),
    Kind(wire.BPCHAR, "bpchar", "character", "VARCHAR"),
    Kind(wire.NAME, "name", "name", "VARCHAR"),
    Kind(wire.OID, "oid", "oid", "BIGINT", int, "N"),
)
_BY_OID = {each.oid: each for each in KINDS}
_OIDS = {each.duckdb: each.oid for each in reversed(KINDS)} | {
    **dict.fromkeys(("TINYINT", "UTINYINT"), wire.INT2),
    "USMALLINT": wire.INT4,
    "UINTEGER": wire.INT8,
    **dict.fromkeys(("UBIGINT", "HUGEINT", "UHUGEINT", "BIGNUM"), wire.NUMERIC),
    **dict.fromkeys(("TIMESTAMP_S", "TIMESTAMP_MS", "TIMESTAMP_NS"), wire.TIMESTAMP),
    **dict.fromkeys(("STRUCT", "MAP"), wire.JSON),
}


def oid_of(duckdb: str) -> int:
    """A list of plain values is an array. Other nested values are JSON, and what has no kind is text."""
    if not duckdb.endswith("]"):
        return int(_OIDS.get(duckdb.partition("(")[0], wire.TEXT))
    element = oid_of(duckdb.rpartition("[")[0])
    return int(wire.JSON if element == wire.JSON or element in ELEMENT_OID else ARRAY_OID[element])


def duckdb_type(oid: int) -> str:
    if oid in ELEMENT_OID:
        return f"{duckdb_type(ELEMENT_OID[oid])}[]"
    return _BY_OID[oid].duckdb if oid in _BY_OID else "VARCHAR"


def parameter(oid: int, data: bytes | None, *, is_binary: bool) -> Any:
    """The Python value of a parameter. One of no known type stays text, which DuckDB casts as it needs."""

    def read(kind: Kind | None, text: Any) -> Any:
        if isinstance(text, list):
            return [read(kind, each) for each in text]
        return text if text is None or kind is None else kind.read(text)

    if data is None:
        return None
    with localcontext(prec=MAX_PREC):  # or pg-mimic rounds a number to 28 digits
        text = (
            wire.decode_binary_param(oid, data) if is_binary else wire.decode_text_param(oid, data.decode())
        )
    return read(_BY_OID.get(ELEMENT_OID.get(oid, oid)), text)


def encoded(oid: int, value: Any, *, is_binary: bool) -> bytes | None:
    if value is None:
        return None
    if oid in (wire.TEXT, wire.JSON):
        return as_text(value).encode()
    if isinstance(value, pa.MonthDayNano):
        return _encoded_interval(value.months, value.days, value.nanoseconds // 1000, is_binary=is_binary)
    if isinstance(value, tuple):  # an array of a fixed size
        value = list(value)
    if is_binary:
        data: bytes = wire.encode_value_binary(oid, value)
        return data
    text: str = wire.encode_value(oid, value)
    return text.encode()


def _encoded_interval(months: int, days: int, microseconds: int, *, is_binary: bool) -> bytes:
    if is_binary:
        return struct.pack("!qii", microseconds, days, months)
    years = int(months / 12)
    counts = {"year": years, "mon": months - 12 * years, "day": days}
    parts = [f"{count} {unit}{'s' * (count != 1)}" for unit, count in counts.items() if count]
    if microseconds or not parts:
        minutes, rest = divmod(abs(microseconds), 60 * 10**6)
        seconds = f"{rest / 10**6:09.6f}".rstrip("0").rstrip(".")
        parts.append(f"{'-' * (microseconds < 0)}{minutes // 60:02}:{minutes % 60:02}:{seconds}")
    return " ".join(parts).encode()


def fit(given: list[tuple[str, int]], told: list[tuple[str, int]]) -> bool:
    """Whether an answer's columns can be sent as those that the client was told of beforehand."""
    numbers = [wire.INT2, wire.INT4, wire.INT8, wire.NUMERIC, wire.FLOAT8]

    def fits(name: str, oid: int, told_name: str, told_oid: int) -> bool:
        is_wider = oid in numbers and told_oid in numbers[numbers.index(oid) :]
        return oid == told_oid or is_wider or "$" in name or wire.TEXT in (oid, told_oid)

    return len(given) == len(told) and all(fits(*one, *other) for one, other in zip(given, told, strict=True))
