"""From a parsed query to a resolved tree.

    WITH cheap AS (SELECT link FROM guide WHERE cost < 20) SELECT link FROM cheap
 →  SELECT t1.link FROM (SELECT t2.link FROM guide AS t2 WHERE t2.cost < 20) AS t1

What is not understood is marked, so that no plan rests on it.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

from sqlglot import exp

from agent.errors import QueryError
from agent.mediator.analysis.expressions import Named, resolve_columns
from agent.mediator.analysis.functions import called, distrust, is_repeatable, windows
from agent.mediator.analysis.joins import is_comma, join_of
from agent.mediator.analysis.parsing import is_cte, parse, written
from agent.mediator.analysis.scopes import Scope, outputs_of
from agent.mediator.analysis.tree import (
    Block,
    Compound,
    From,
    Join,
    Opaque,
    Query,
    Relation,
    Unreadable,
    name_of,
    subqueries_in,
)
from agent.mediator.declaring import Stored, Table, Tables, View

# CTEs that each name the one before twice double the tree at every level.
MAX_RELATIONS = 500
_USES_OF_EACH = 8

# A table function that is none of these may read a table by its name, as `query_table` does.
_SELF_CONTAINED = (
    "read_",
    "duckdb_",
    "parquet_",
    "json_each",
    "json_tree",
    "range",
    "generate_series",
    "glob",
    "repeat",
    "unnest",
)
_CLAUSES = {"expressions", "from_", "joins", "where", "with_"}
_QUERY = "query"


@dataclass(frozen=True)
class _Cte:
    node: exp.CTE | None
    """None for a recursive one that reads tables. It is never put in place."""
    scope: Scope | None = None
    ctes: Mapping[str, _Cte] | None = None
    counts: bool = False
    """Whether it is recursive, but reads nothing else, like `range`."""


Ctes = Mapping[str, _Cte]


class Resolver:
    """Resolves the queries of one plan, changing their trees in place."""

    def __init__(self, tables: Tables, parameters: Mapping[str, Any]) -> None:
        self.tables = tables
        self.parameters = parameters
        self.relations: dict[str, Relation] = {}
        self.blocks: list[Block] = []
        self.reads_any_column = False
        self._queries: list[Query] = []
        self._recursive: list[Query] = []

    def statement(self, sql: str) -> Query:
        tree = parse(sql)
        if tree is None:
            raise Unreadable
        self._recursive = []
        query = self._query(tree, None, {})
        for table in tree.find_all(exp.Table):
            if table.alias not in self.relations and not is_cte(
                table
            ):  # in some clause that is not looked into
                raise Unreadable
        return Opaque(exp.Paren(), [query, *self._recursive]) if self._recursive else query

    def query_of(self, node: exp.Expr) -> Query:
        """The resolved form of a subquery in an expression, or of any copy of it."""
        query: Query = self._queries[node.meta[_QUERY]]
        return query

    def add(self, label: str, node: exp.Expr, columns: list[str] | None = None) -> Relation:
        relation = Relation(f"t{len(self.relations) + 1}", label, node, columns)
        self.relations[relation.alias] = relation
        return relation

    def table(self, table: Table) -> Relation:
        """A use of a table or view that the query does not spell out."""
        node = exp.Table(this=exp.Identifier(this=table.name, quoted=True))
        relation = self.add(table.name, node)
        node.set("alias", exp.TableAlias(this=exp.Identifier(this=relation.alias)))
        if isinstance(table, View):
            relation.view = table.name
        else:
            relation.table, relation.columns = table, [name.lower() for name in table.arrow.names]
        return relation

    def parameters_of(self, *nodes: exp.Expr) -> dict[str, Any]:
        names = {each.name for node in nodes for each in node.find_all(exp.Placeholder)}
        return {name: value for name, value in self.parameters.items() if name in names}

    def note_use(self, values: Iterable[exp.Expr]) -> None:
        for each in (each for value in values for each in value.find_all(exp.Column)):
            if (name := name_of(each)) and name[0] in self.relations:
                self.relations[name[0]].used.add(name[1])

    def describe(self, item: exp.Expr) -> list[tuple[str, str]] | None:
        """The columns of a FROM item, unless DuckDB cannot bind it alone."""
        if not is_repeatable(item):
            return None
        try:
            return self.tables.transaction.describe(f"FROM {written(item)}", self.parameters_of(item))
        except QueryError:
            return None

    def _query(self, node: exp.Expr, outer: Scope | None, ctes: Ctes) -> Query:
        ctes = self._with(node, outer, ctes)
        if isinstance(node, exp.Select):
            return self._block(node, outer, ctes)
        if isinstance(node, exp.SetOperation):
            return self._compound(node, outer, ctes)
        clauses = {key for key, value in node.args.items() if value} - {"this", "alias"}
        if isinstance(node, exp.Subquery) and _holds_query(node) and not clauses:
            return self._query(node.this, outer, ctes)
        return self._opaque(node, outer, ctes)

    def _compound(self, node: exp.SetOperation, outer: Scope | None, ctes: Ctes) -> Compound:
        modifiers = [each for each in node.iter_expressions() if each.arg_key not in ("this", "expression")]
        if any(each.find(exp.Query) for each in modifiers):
            raise Unreadable
        branches = [self._query(side, outer, ctes) for side in _sides(node)]
        names = branches[0].names
        if node.args.get("by_name"):
            every = dict.fromkeys(name for branch in branches for name in branch.names or ())
            names = list(every) if all(branch.names for branch in branches) else None
        return Compound(node, branches, names)

    def _with(self, node: exp.Expr, outer: Scope | None, ctes: Ctes) -> Ctes:
        clause = node.args.get("with_")
        if not clause:
            return ctes
        node.set("with_", None)
        for cte in clause.expressions:
            name = cte.alias.lower()
            named = {table.name.lower() for table in cte.find_all(exp.Table)}
            if clause.recursive and named == {name} and not (outer and outer.relations):
                ctes = {**ctes, name: _Cte(cte, counts=True)}
            elif clause.recursive and name in named:
                ctes = {**ctes, name: _Cte(None)}
                self._recursive.append(self._opaque(cte, outer, ctes))
            else:
                ctes = {**ctes, name: _Cte(cte, outer, ctes)}
        return ctes

    def _opaque(self, node: exp.Expr, outer: Scope | None, ctes: Ctes) -> Opaque:
        """Find the tables and queries in something that is not understood."""
        if not isinstance(node, exp.Values) or node.find(exp.Column):
            distrust(node)
            self.reads_any_column = True
        if isinstance(node, exp.Describe):  # it reads no rows
            node.set("this", exp.Null())
        parts: list[Query | From] = []
        inner = (exp.Table, exp.Select, exp.SetOperation)
        for each in list(node.walk(prune=lambda each: isinstance(each, inner) and each is not node))[1:]:
            if isinstance(each, exp.Table):
                parts.append(self._item(each, Scope(outer=outer), ctes)[0])
            elif isinstance(each, inner):
                parts.append(self._query(each, outer, ctes))
        return Opaque(node, parts)

    def _block(self, node: exp.Select, outer: Scope | None, ctes: Ctes) -> Block:
        _inline_windows(node)
        source, scope = None, Scope(outer=outer)
        if clause := node.args.get("from_"):
            first = clause.this
            joins = [*(first.args.get("joins") or ()), *(node.args.get("joins") or ())]
            first.set("joins", None)
            node.set("joins", joins)
            source, scope = self._joined(first, joins, scope, ctes)
        aliases: dict[str, exp.Expr] = {}
        subqueries = []
        for index in range(len(node.expressions)):
            subqueries += self._expression(node.expressions[index], scope, ctes, aliases)
            if (item := node.expressions[index]).alias:
                aliases[item.alias.lower()] = item.unalias()
        outputs = outputs_of(node.expressions, scope)
        if where := node.args.get("where"):
            self._expression(where, scope, ctes, aliases)
        self.reads_any_column |= outputs is None
        named = dict(outputs or ()) | aliases
        for clause in [each for each in node.iter_expressions() if each.arg_key not in _CLAUSES]:
            subqueries += self._expression(clause, scope, ctes, {}, named)
        self.blocks.append(Block(node, source, outputs, subqueries))
        return self.blocks[-1]

    def _expression(
        self, node: exp.Expr, scope: Scope, ctes: Ctes, aliases: Named, outputs: Named | None = None
    ) -> list[exp.Expr]:
        """Resolve an expression, and return its subqueries."""
        subqueries = subqueries_in(node)
        for subquery in subqueries:
            query = self._query(subquery, scope, ctes)
            subquery.meta[_QUERY] = len(self._queries)
            self._queries.append(query)
        if not isinstance(node, exp.Query):
            read = resolve_columns(node, scope, aliases, outputs or {})
            self.reads_any_column |= read is None
            self.note_use(read or ())
        return subqueries

    def _joined(
        self, first: exp.Expr, joins: list[exp.Join], before: Scope, ctes: Ctes
    ) -> tuple[From, Scope]:
        """A FROM clause. A comma binds less tightly than JOIN, and each item sees those before it."""
        done, groups = Scope(outer=before.outer), []
        source, scope = self._item(first, before, ctes)
        for join in joins:
            right, added = self._item(join.this, before.beside(done).beside(scope), ctes)
            if is_comma(join):
                groups.append(source)
                done, source, scope = done.beside(scope), right, added
                continue
            if on := join.args.get("on"):
                self._expression(on, replace(scope.beside(added), outer=before.beside(done)), ctes, {})
            source, scope = join_of(join, (source, scope), (right, added))
            self.note_use(source.on)
            self.reads_any_column |= source.kind == "other"
        for join in joins:  # sqlglot writes `, unnest(...)` as a JOIN, which binds more tightly
            if is_comma(join) and isinstance(join.this, exp.Unnest):
                join.set("kind", "CROSS")
                if any(each.side in ("RIGHT", "FULL") or each.method for each in joins):
                    distrust(join)
        return reduce(lambda left, right: Join("inner", left, right), [*groups, source]), done.beside(scope)

    def _item(self, node: exp.Expr, before: Scope, ctes: Ctes) -> tuple[From, Scope]:
        """One item of a FROM clause."""
        if joins := node.args.get("joins"):
            node.set("joins", None)
            holder, index, key = node.parent, node.index, node.arg_key
            joined = self._joined(node, joins, before, ctes)
            assert holder and key
            (holder.args[key] if index is None else holder.args[key][index]).set("joins", joins)
            return joined
        if node.args.get("pivots") or node.args.get("sample"):
            return self._reshaped(node, before, ctes)
        if isinstance(node, exp.Subquery) and not _holds_query(node) and not node.alias:
            return self._item(node.this, before, ctes)
        relation = self._relation(node, before, ctes)
        alias = node.args.get("alias")
        renamed = [each.name.lower() for each in alias.columns] if alias else []
        if relation.columns is not None:
            relation.columns = renamed + relation.columns[len(renamed) :]
        elif renamed and isinstance(node, exp.Unnest | exp.Lateral) and not relation.query:
            relation.columns = renamed
        columns = [exp.Identifier(this=name, quoted=True) for name in renamed]
        relation.node.set("alias", exp.TableAlias(this=exp.Identifier(this=relation.alias), columns=columns))
        if relation.table and renamed:  # its columns no longer go by their own names
            raise Unreadable
        return relation, Scope.of(relation, before.outer)

    def _reshaped(self, node: exp.Expr, before: Scope, ctes: Ctes) -> tuple[From, Scope]:
        """An item under PIVOT, UNPIVOT or TABLESAMPLE."""
        clauses = [*(node.args.get("pivots") or ()), *filter(None, [node.args.get("sample")])]
        label = clauses[-1].alias or node.alias_or_name
        node.set("pivots", None)
        node.set("sample", None)
        inner, _ = self._item(node, before, ctes)
        parts = [self._opaque(clause, before, ctes) for clause in clauses]
        relation = self.add(label, inner.node if isinstance(inner, Relation) else node)
        relation.query = Opaque(node, [inner, *parts])
        distrust(relation.node)
        return relation, Scope.of(relation, before.outer)

    def _relation(self, node: exp.Expr, before: Scope, ctes: Ctes) -> Relation:
        relation = self.add(node.alias or (node.name if isinstance(node, exp.Table) else ""), node)
        inner = node.this if isinstance(node, exp.Lateral) else node
        if isinstance(inner, exp.Subquery):
            relation.query = self._query(inner, before, ctes)
            relation.columns = relation.query.names
            if isinstance(inner.this, exp.Values):
                relation.columns = _names(self.describe(node))
        elif not (isinstance(node, exp.Table) and self._named(node, relation, ctes)):
            self._foreign(relation, before, ctes)
        return relation

    def _named(self, node: exp.Table, relation: Relation, ctes: Ctes) -> bool:
        """Resolve a name to a CTE, a view or a table of ours."""
        if not isinstance(node.this, exp.Identifier):
            return False
        cte = None if node.db else ctes.get(node.name.lower())
        table = None if cte else self.tables.find(node.name)
        if isinstance(table, Stored):
            relation.table, relation.columns = table, [name.lower() for name in table.arrow.names]
        elif isinstance(table, View):
            relation.view = table.name
            self._inline(relation, parse(table.sql), None, {})
        elif cte and cte.node and cte.counts:
            own = exp.select("*").from_(exp.Table(this=node.this.copy()), copy=False)
            own.set("with_", exp.With(expressions=[cte.node.copy()], recursive=True))
            relation.node = node.replace(exp.Subquery(this=own))
            relation.columns = _names(self.describe(relation.node))
        elif cte and cte.node:
            body = cte.node.this.copy()
            if columns := cte.node.args["alias"].columns:
                alias = exp.TableAlias(
                    this=exp.Identifier(this="named"), columns=[each.copy() for each in columns]
                )
                body = exp.select("*").from_(exp.Subquery(this=body, alias=alias), copy=False)
            self._inline(relation, body, cte.scope, cte.ctes or {})
        elif cte:
            distrust(node)
        return bool(cte or table)

    def _inline(self, relation: Relation, body: exp.Expr | None, scope: Scope | None, ctes: Ctes) -> None:
        if body is None or len(self.relations) > MAX_RELATIONS + _USES_OF_EACH * len(self.tables.declared):
            raise Unreadable
        relation.node = relation.node.replace(exp.Subquery(this=body))
        relation.query = self._query(body, scope, ctes)
        relation.columns = relation.query.names
        if isinstance(body, exp.Values):
            relation.columns = _names(self.describe(relation.node))

    def _foreign(self, relation: Relation, before: Scope, ctes: Ctes) -> None:
        """A file, VALUES or a table function."""
        node = relation.node
        call = node.this if isinstance(node, exp.Table | exp.Lateral) else None
        if isinstance(call, exp.Func) and not isinstance(call, exp.Unnest):
            if not called(call).startswith(_SELF_CONTAINED):
                raise Unreadable
            relation.label = relation.label or called(call)
            for option in call.expressions:
                if isinstance(option, exp.EQ | exp.PropertyEQ | exp.Kwarg) and isinstance(
                    option.this, exp.Column
                ):
                    option.set("this", exp.var(option.this.name))
        if subqueries := self._expression(node, before, ctes, {}):
            relation.query = Opaque(node, [self.query_of(each) for each in subqueries])
        if isinstance(call, exp.Identifier) and not node.alias and "." in call.name:
            relation.label = call.name.rsplit("/", 1)[-1].split(".")[0]
        relation.columns = _names(self.describe(node))


def _sides(node: exp.SetOperation) -> list[exp.Expr]:
    """`a UNION b UNION c` has three, so that the work on a long union does not grow with its square."""

    def clauses(union: exp.Expr) -> set[str]:
        return {key for key, value in union.args.items() if value}

    kind, first, rest = (
        clauses(node) & {"this", "expression", "distinct", "by_name"},
        node.this,
        [node.expression],
    )
    while isinstance(node, exp.Union) and isinstance(first, exp.Union) and clauses(first) == kind:
        rest.append(first.expression)
        first = first.this
    return [first, *reversed(rest)]


def _inline_windows(node: exp.Select) -> None:
    """`OVER w`, with `WINDOW w AS (ORDER BY x)`, is `OVER (ORDER BY x)`."""
    named = {each.name.lower(): each for each in node.args.get("windows") or ()}
    if not named:
        return
    node.set("windows", None)
    for window in [*named.values(), *windows(node)]:
        if base := named.get(window.alias.lower()):
            window.set("alias", None)
            for key, value in base.copy().args.items():
                if value and key != "this" and not window.args.get(key):
                    window.set(key, value)


def _names(columns: list[tuple[str, str]] | None) -> list[str] | None:
    return None if columns is None else [name.lower() for name, _ in columns]


def _holds_query(node: exp.Subquery) -> bool:
    """Whether brackets hold a query, rather than a table or a join."""
    inner = node.this
    if isinstance(inner, exp.Subquery):
        return not inner.alias and not inner.args.get("joins") and _holds_query(inner)
    return not isinstance(inner, exp.Table)
