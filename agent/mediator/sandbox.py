"""What a stranger's SQL may do: read the config's tables, and nothing else.

There are two guards. DuckDB's own parse of the SQL is checked here, and a locked engine opens no file but
those that the config's SQL names.
"""

from __future__ import annotations

import json
import re
from collections.abc import Container, Iterator
from pathlib import Path
from typing import Any

from sqlglot import TokenType
from sqlglot.dialects.duckdb import DuckDB
from sqlglot.errors import SqlglotError

from agent.errors import Forbidden, QueryError
from agent.mediator.database import Transaction
from sources.catalog import Catalog

_QUERIES = ("SELECT_NODE", "SET_OPERATION_NODE", "RECURSIVE_CTE_NODE", "CTE_NODE")
_TABLE_FUNCTIONS = ("range", "generate_series", "unnest", "json_each", "json_tree", "repeat", "repeat_row")
_FUNCTIONS_REFUSED = ("current_setting", "getenv", "write_log", "setseed", "json_serialize_plan")
_SCHEMAS = ("main", "temp", "information_schema")
_NO_TABLE = re.compile(r"[./\\:]|^(duckdb_logs|pg_settings)$", re.IGNORECASE)
_WILDCARD = re.compile(r"[*?\[].*", re.DOTALL)


def check(sql: str, transaction: Transaction, replaced: Container[str] = ()) -> None:
    """Raise unless the SQL only reads tables. `replaced` are names that the caller defines anew."""
    kinds = transaction.kinds(sql)
    [(text,)] = transaction.run("SELECT json_serialize_sql(?, skip_null := true)", [sql])
    try:
        tree = json.loads(text)
    except RecursionError:
        raise QueryError("The query is nested too deeply.") from None
    if tree["error"] and kinds == ["MULTI"]:
        raise Forbidden("Here a PIVOT must list its columns, as in PIVOT t ON year IN (2025, 2026).")
    if kinds == ["EXPLAIN"]:
        raise QueryError("To see the plan, leave out EXPLAIN and give the query to `explain`.")
    if tree["error"]:
        raise Forbidden("This server answers queries, and changes nothing.")
    for node in _nodes(tree):
        kind = node.get("type")
        if isinstance(kind, str) and kind.endswith("_NODE") and kind not in _QUERIES:
            raise Forbidden("This server answers queries, and changes nothing.")
        if kind == "FUNCTION" and node["function_name"].lower() in _FUNCTIONS_REFUSED:
            if not _is_replaced(node, replaced):
                raise _refused(f"call {node['function_name']}()")
        elif kind == "TABLE_FUNCTION":
            if (name := node["function"].get("function_name", "")).lower() not in _TABLE_FUNCTIONS:
                raise _refused(f"call {name}()")
        elif kind in ("BASE_TABLE", "SHOW_REF") and (path := node.get("qualified_name", {}).get("path")):
            *schemas, name = path
            is_foreign = _NO_TABLE.search(name) or any(each.lower() not in _SCHEMAS for each in schemas)
            if is_foreign and not _is_replaced(node, replaced):
                raise _refused(f"read {'.'.join(path)}")


def _is_replaced(node: dict[str, Any], replaced: Container[str]) -> bool:
    """With a schema before it, the name is still DuckDB's own."""
    return ".".join(node["qualified_name"]["path"]).lower() in replaced


def _refused(what: str) -> Forbidden:
    return Forbidden(
        f"A query to this server may not {what}. It reads only the config's tables: a file or a site must "
        "be a source there."
    )


def _nodes(tree: Any) -> Iterator[dict[str, Any]]:
    waiting = [tree]
    while waiting:
        part = waiting.pop()
        if isinstance(part, dict):
            yield part
            waiting += part.values()
        elif isinstance(part, list):
            waiting += part


def files_of(catalog: Catalog) -> list[Path]:
    """What the config's own SQL may read: each text in it that could name a file, or a glob's folder."""
    written = [
        *(view for view in catalog.views.values() if isinstance(view, str)),
        *(each.sql for source in catalog.sources.values() for each in source.inputs if each.sql),
        *(sql for each in catalog.expect.values() for sql in each.rules.check),
    ]
    found = []
    for text in (text for sql in written for text in _quoted_texts(sql)):
        if re.search(r"\.\w+$|/\*$", text) and "\0" not in text:
            is_glob = _WILDCARD.search(text)
            found.append(Path(_WILDCARD.sub("_", text)).parent if is_glob else Path(text))
    return [path.expanduser() if str(path).startswith("~/") else path for path in found]


def _quoted_texts(sql: str) -> list[str]:
    try:
        tokens = DuckDB().tokenize(sql)
    except SqlglotError:
        return []
    return [each.text for each in tokens if each.token_type in (TokenType.STRING, TokenType.IDENTIFIER)]
