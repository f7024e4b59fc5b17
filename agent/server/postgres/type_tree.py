"""asyncpg's question about array types. It can read the answer only in types that it need not ask about."""

from collections.abc import Iterator, Sequence
from typing import Any

from pg_mimic import types as wire
from pg_mimic.arrays import ARRAY_OID, ELEMENT_OID

from agent.server.postgres.types import KINDS

_NOT_OF_ARRAYS = ("basetype", "range_subtype", "attrtypoids", "attrnames")
PARAMETERS = [ARRAY_OID[wire.OID]]
COLUMNS = [
    *((name, wire.OID) for name in ("oid", "elemtype")),
    *((name, wire.TEXT) for name in ("ns", "name", "kind", "elemdelim", "elemtype_name")),
    *((name, wire.TEXT) for name in _NOT_OF_ARRAYS),
]


def is_asked(sql: str) -> bool:
    return sql.startswith("WITH RECURSIVE typeinfo_tree(")


def rows(oids: Sequence[int]) -> Iterator[tuple[Any, ...]]:
    names = {each.oid: each.name for each in KINDS}
    for oid in oids:
        if name := names.get(ELEMENT_OID.get(oid, 0)):
            rest = [None] * len(_NOT_OF_ARRAYS)
            yield oid, ELEMENT_OID[oid], "pg_catalog", f"_{name}", "b", ",", name, *rest
