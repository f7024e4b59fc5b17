"""Parsing a copy of the SQL with sqlglot, so that its parts can be written out again unchanged."""

from collections.abc import Mapping
from functools import lru_cache
from itertools import count
from typing import Any, ClassVar

from sqlglot import TokenType, exp
from sqlglot.dialects.duckdb import DuckDB
from sqlglot.errors import ErrorLevel, SqlglotError
from sqlglot.parsers.duckdb import DuckDBParser

WRITTEN_AS_IN = "in"
"""The key in a call's `meta` that says that the user wrote `x IN y`."""

_DIALECT = DuckDB()
_KEYWORDS_IN_ARGUMENTS = ("CAST", "TRY_CAST", "EXTRACT", "OVERLAY", "POSITION", "SUBSTRING", "TRIM")
_UNITS = "YEAR MONTH DAY HOUR MINUTE SECOND MILLISECOND MICROSECOND WEEK QUARTER DECADE"
_UNIT_KEYWORDS = {"CENTURY", "CENTURIES", "MILLENNIUM", "MILLENNIA"} | {
    unit + plural for unit in _UNITS.split() for plural in ("", "S")
}


class _Parser(DuckDBParser):
    """Keeps each call as it was written. sqlglot would translate it, not always to the same effect."""

    FUNCTIONS: ClassVar[dict[str, Any]] = {}
    FUNCTION_PARSERS: ClassVar[dict[str, Any]] = {
        name: DuckDBParser.FUNCTION_PARSERS[name] for name in _KEYWORDS_IN_ARGUMENTS
    }

    def _parse_bracket(self, this: exp.Expr | None = None) -> exp.Expr | None:
        """sqlglot takes a subscript of anything called `list` or `array` for a literal, and drops it."""
        if this and this.name.upper() in self.ARRAY_CONSTRUCTORS and self._match(TokenType.L_BRACKET, False):
            is_keyword = this.sql().upper() == "ARRAY"
            this = this if is_keyword else exp.Paren(this=this)
        return super()._parse_bracket(this)

    def _parse_interval_span(self, this: exp.Expr, parse_function_unit: bool = True) -> exp.Interval:
        """sqlglot would take the unit out of `'1 mon'`, but most spellings are valid only inside the text."""
        if this and this.is_string and not (self._curr and self._curr.text.upper() in _UNIT_KEYWORDS):
            return exp.Interval(this=this)
        return super()._parse_interval_span(this, parse_function_unit)

    def _parse_in(self, this: exp.Expr | None, alias: bool = False) -> Any:
        """Without round brackets, `x IN y` is `contains(y, x)`. With them it would mean something else."""
        is_plain = not isinstance(this, exp.Predicate | exp.Not | exp.Tuple)
        if alias or not is_plain or self._match(TokenType.L_PAREN, advance=False):
            return super()._parse_in(this, alias)
        call = exp.Anonymous(this="contains", expressions=[self._parse_column(), this])
        call.meta[WRITTEN_AS_IN] = True
        return call

    def _replace_lambda(self, node: exp.Expr | None, expressions: list[exp.Expr]) -> exp.Expr | None:
        """A variable, in any letter case, is a `Var`, so that it is never taken for a column."""
        names = {each.name.lower() for each in expressions}

        def variable(each: exp.Expr) -> exp.Expr:
            if isinstance(each, exp.Column):
                first, *fields = each.parts
            elif isinstance(each, exp.Dot) and isinstance(each.this, exp.Identifier):  # `x.upper()`
                first, fields = each.this, [each.expression.transform(variable)]
            else:
                return each
            if first.name.lower() not in names:
                return each
            value: exp.Expr = exp.Var(this=first.sql(_DIALECT))
            for field in fields:
                value = exp.Dot(this=value, expression=field)
            return value

        return node and node.transform(variable, copy=False)

    def _parse_comprehension(self, this: exp.Expr | None) -> exp.Comprehension | None:
        """As sqlglot's, but over any expression, and with its variables marked."""
        start = self._index - 1
        variables = [each for each in self._parse_csv(self._parse_id_var) if each]
        if not (variables and self._match(TokenType.IN)):
            self._retreat(start)
            return None
        iterator = self._parse_bitwise()
        condition = self._parse_disjunction() if self._match_text_seq("IF") else None
        return exp.Comprehension(
            this=self._replace_lambda(this, variables),
            expression=variables[0],
            position=variables[1] if len(variables) > 1 else None,
            iterator=iterator,
            condition=self._replace_lambda(condition, variables),
        )

    def _warn_unsupported(self) -> None:
        """What sqlglot cannot parse is still answered, so it is not worth a line in the log."""


def parse(sql: str) -> exp.Expr | None:
    """A tree of one statement that the caller may change; None if sqlglot cannot read it."""
    tree = _parsed(sql)
    return tree.copy() if tree else None


def written(node: exp.Expr) -> str:
    return node.sql(_DIALECT, comments=False, unsupported_level=ErrorLevel.RAISE, normalize_functions=False)


def named_tables(sql: str) -> list[str]:
    """The names that stand for tables, rather than for CTEs."""
    tree = _parsed(sql)
    tables = tree.find_all(exp.Table) if tree else ()
    return [each.name for each in tables if isinstance(each.this, exp.Identifier) and not is_cte(each)]


def is_cte(table: exp.Table) -> bool:
    """Whether a WITH clause around a name defines it. Unless recursive, a CTE sees only those before it."""
    node: exp.Expr = table
    while node.parent and not table.db:
        clause = node.parent if isinstance(node, exp.CTE) else node.parent.args.get("with_")
        if isinstance(clause, exp.With) and clause is not node:
            is_inside = clause is node.parent and not clause.recursive
            visible = clause.expressions[: node.index] if is_inside else clause.expressions
            if any(each.alias.lower() == table.name.lower() for each in visible):
                return True
        node = node.parent
    return False


def by_name(parameters: Any) -> dict[str, Any]:
    """Parameters under the names that `parse` gives their placeholders."""
    pairs = parameters.items() if isinstance(parameters, Mapping) else enumerate(parameters or (), 1)
    return {f"p{name}".lower(): value for name, value in pairs}


@lru_cache(maxsize=256)
def _parsed(sql: str) -> exp.Expr | None:
    try:
        numbered = _numbered(sql)
        parsed = _Parser(dialect=_DIALECT).parse(_DIALECT.tokenize(numbered), numbered)
    except (SqlglotError, RecursionError, IndexError):  # the last, for SHOW ALL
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
