"""A client's query of the catalog, from Postgres's SQL into DuckDB's.

There are no indexes, constraints, policies or the like, and clients ask about them in their hardest SQL.
So whatever reads a table that `catalog.sql` lacks is cut out first, as the empty result that it would give.
"""

from __future__ import annotations

import re
from functools import lru_cache

import sqlglot
from sqlglot import exp
from sqlglot.errors import ErrorLevel, SqlglotError

from agent.mediator.analysis.parsing import is_cte
from agent.server.postgres.catalog import PARTS

_SIGNS = re.compile(
    r"\bpg_|information_schema|\bversion\b|\bcurrent_(s|data|user|cat)|_user\b|_reg|_type\b", re.I
)
_QUALIFIER = re.compile(r"('(?:[^']|'')*')|\bOPERATOR\(pg_catalog\.([^)]+)\)|\"?\bpg_catalog\"?\.", re.I)
_FUNCTIONS = (
    exp.CurrentVersion,
    exp.CurrentSchema,
    exp.CurrentSchemas,
    exp.CurrentDatabase,
    exp.CurrentUser,
    exp.SessionUser,
    exp.CurrentCatalog,
)


@lru_cache(maxsize=256)
def catalog_query(sql: str, own: frozenset[str]) -> str | None:
    """The query as DuckDB must have it, or None if it is not of the catalog. `own` are the config's names."""
    if not _SIGNS.search(sql):
        return None
    plain = _QUALIFIER.sub(lambda found: found[1] or f" {found[2] or ''} ", sql)
    try:
        tree = sqlglot.parse_one(plain, "postgres")
    except (SqlglotError, RecursionError, IndexError):
        return None
    tables = [
        each
        for each in tree.find_all(exp.Table)
        if isinstance(each.this, exp.Identifier) and not is_cte(each)
    ]
    if not isinstance(tree, exp.Query) or not all(_is_catalog(each, own) for each in tables):
        return None
    if not tables and not any(map(_is_catalog_function, tree.find_all(exp.Func))):
        return None
    for table in tables:
        table.set("alias", table.args.get("alias") or exp.TableAlias(this=table.this.copy()))
        name = f"{table.db}_{table.name}" if table.db else table.name
        table.set("this", exp.to_identifier(name.lower()))
        table.set("db", None)
        table.set("catalog", None)
    for select in tree.find_all(exp.Select):
        select.set("expressions", list(map(_named, select.expressions)))
    if _is_empty(tree):
        names = (
            exp.alias_(exp.cast(exp.null(), "text"), each.alias_or_name, quoted=True) for each in tree.selects
        )
        return exp.select(*names).limit(0).sql("duckdb")
    _cut_out_the_empty(tree)
    for node in reversed(list(tree.walk())):
        if (new := _in_duckdb(node)) is not node:
            node.replace(new)
    return tree.sql("duckdb", unsupported_level=ErrorLevel.IGNORE)


def _is_catalog(table: exp.Table, own: frozenset[str]) -> bool:
    name = table.name.lower()
    if table.db or any(f"{name}_".startswith(f"{each}_") for each in own):
        return table.db.lower() == "information_schema"
    return name.startswith("pg_")


def _is_catalog_function(call: exp.Func) -> bool:
    return isinstance(call, _FUNCTIONS) or (isinstance(call, exp.Anonymous) and call.name.lower() in PARTS)


def _named(output: exp.Expr) -> exp.Expr:
    """Postgres names a column after its function or, in lower case, its unquoted alias."""
    if isinstance(output, exp.Alias) and not output.args["alias"].quoted:
        return exp.alias_(output.this, output.alias.lower(), quoted=True, copy=False)
    if isinstance(output, exp.Alias) or output.is_star:
        return output
    inner = output
    while isinstance(inner, exp.Cast):
        inner = inner.this
    name = inner.name if isinstance(inner, exp.Column) else re.match(r"\w*", inner.sql("postgres"))[0].lower()  # type: ignore[index]
    return exp.alias_(output, name if name.isidentifier() else "?column?", quoted=True, copy=False)


def _is_empty(rows: exp.Expr) -> bool:
    if isinstance(rows, exp.Table):
        return isinstance(rows.this, exp.Identifier) and rows.name not in PARTS and not is_cte(rows)
    if isinstance(rows, exp.Subquery):
        return _is_empty(rows.this)
    if isinstance(rows, exp.SetOperation):
        return _is_empty(rows.left) and _is_empty(rows.right)
    if not isinstance(rows, exp.Select) or not (first := rows.args.get("from_")):
        return False
    joins = rows.args.get("joins") or []
    if any(each.side in ("RIGHT", "FULL") for each in joins):
        return False
    totals = any(
        each.parent_select is rows and not each.find_ancestor(exp.Window)
        for each in rows.find_all(exp.AggFunc)
    )
    needed = [first.this, *(each.this for each in joins if not each.side)]
    return any(map(_is_empty, needed)) and (bool(rows.args.get("group")) or not totals)


def _cut_out_the_empty(tree: exp.Expr) -> None:
    for node in list(tree.walk()):
        if node.root() is not tree:
            continue
        if isinstance(node, exp.Join) and node.side == "LEFT" and _is_empty(node.this):
            select, alias = node.parent_select, node.this.alias_or_name
            node.pop()
            for column in list(select.find_all(exp.Column)) if select else ():
                if column.table == alias:
                    column.replace(
                        exp.cast(exp.null(), "text")
                        if column.find_ancestor(exp.Ordered, exp.Group)
                        else exp.null()
                    )
        elif isinstance(node, exp.Exists) and _is_empty(node.this):
            node.replace(exp.false())
        elif isinstance(node, exp.Select) and _is_empty(node):
            names = [exp.alias_(exp.null(), each.alias_or_name, quoted=True) for each in node.selects]
            node.replace(exp.select(*names).where(exp.false()))
        elif isinstance(node, exp.Table) and _is_empty(node):  # what is left is counted
            node.replace(exp.select("1").where(exp.false()).subquery(node.alias))


def _in_duckdb(node: exp.Expr) -> exp.Expr:
    if isinstance(node, exp.Collate):
        return node.this  # type: ignore[no-any-return]
    if isinstance(node, exp.CurrentUser | exp.SessionUser | exp.CurrentCatalog | exp.CurrentDatabase):
        return exp.Literal.string("skipto")
    if isinstance(node, exp.CurrentTimestamp | exp.CurrentDate):  # DuckDB takes the keyword for its own alias
        return exp.Anonymous(this="now" if isinstance(node, exp.CurrentTimestamp) else "today")
    if isinstance(node, exp.CurrentSchema):
        return exp.Literal.string("public")
    if isinstance(node, exp.Cast):
        kind = node.to.sql("postgres").lower().strip('"')
        if kind == "regtype" and not node.this.is_string:
            return exp.Anonymous(this="format_type", expressions=[node.this, exp.null()])
        if kind in ("regclass", "regtype"):
            return exp.Anonymous(this=f"to_{kind}", expressions=[node.this])
        if kind.startswith("reg") or kind in ("oid", "name", "char"):
            return exp.cast(node.this, "bigint" if kind == "oid" else "text")
    return node
