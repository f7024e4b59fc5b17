"""Parsing a copy of the SQL with sqlglot, so that its parts can be written out again unchanged."""

from collections.abc import Mapping
from functools import lru_cache
from itertools import count
from typing import Any, ClassVar

from sqlglot import TokenType, exp
from sqlglot.dialects.duckdb import DuckDB
from sqlglot.errors import SqlglotError
from sqlglot.parsers.duckdb import DuckDBParser

_DIALECT = DuckDB()


class _Parser(DuckDBParser):
    """Keeps each call as it was written. sqlglot would translate it, not always to the same effect."""

    FUNCTIONS: ClassVar[dict[str, Any]] = {}

    def _warn_unsupported(self) -> None:
        """What sqlglot cannot parse is still answered, so it is not worth a line in the log."""


def parse(sql: str) -> exp.Expr | None:
    """A tree of one statement that the caller may change; None if sqlglot cannot read it."""
    tree = _parsed(sql)
    return tree.copy() if tree else None


def written(node: exp.Expr) -> str:
    return node.sql(_DIALECT, comments=False, normalize_functions=False)


def named_tables(sql: str) -> list[str]:
    """The names that stand for tables, not counting any that a WITH clause defines."""
    tree = _parsed(sql)
    if tree is None:
        return []
    defined = {cte.alias.lower() for cte in tree.find_all(exp.CTE)}
    names = (table.name for table in tree.find_all(exp.Table) if isinstance(table.this, exp.Identifier))
    return [name for name in dict.fromkeys(names) if name.lower() not in defined]


def by_name(parameters: Any) -> dict[str, Any]:
    """Parameters under the names that `parse` gives their placeholders."""
    pairs = parameters.items() if isinstance(parameters, Mapping) else enumerate(parameters or (), 1)
    return {f"p{name}".lower(): value for name, value in pairs}


@lru_cache(maxsize=256)
def _parsed(sql: str) -> exp.Expr | None:
    try:
        numbered = _numbered(sql)
        parsed = _Parser(dialect=_DIALECT).parse(_DIALECT.tokenize(numbered), numbered)
    except (SqlglotError, RecursionError):
        return None
    trees = [tree for tree in parsed if tree and not isinstance(tree, exp.Semicolon)]
    if len(trees) != 1 or isinstance(trees[0], exp.Command):
        return None
    for placeholder in trees[0].find_all(exp.Placeholder):
        placeholder.set("this", f"p{placeholder.name}".lower())
    return trees[0]


def _numbered(sql: str) -> str:
    """`?` as `$1`, `$2`, ..., so that a part of the query can be given just its own parameters."""
    if "?" not in sql:
        return sql
    parts, done, numbers = [], 0, count(1)
    for token in _DIALECT.tokenize(sql):
        if token.token_type in (TokenType.PLACEHOLDER, TokenType.QDCOLON):
            numbered = sql[token.start + 1 : token.start + 2].isdigit()
            parts += [sql[done : token.start], "$" if numbered else f"${next(numbers)} "]
            done = token.start + 1
    return "".join([*parts, sql[done:]])
