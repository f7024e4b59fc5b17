"""Contexts: what is known to be true of every row that can matter to the answer."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from sqlglot import exp

from agent.mediator.analysis.blocks import folds, is_cut, meanings_of, passing
from agent.mediator.analysis.conditions import (
    bracketed,
    conjuncts,
    equal,
    is_plain,
    mentioned,
    never_null,
    substituted,
)
from agent.mediator.analysis.drivers import Driver, stand_in_for
from agent.mediator.analysis.functions import (
    UNREPEATABLE,
    aggregates,
    called,
    expands,
    is_repeatable,
    own_nodes,
)
from agent.mediator.analysis.resolving import Resolver
from agent.mediator.analysis.tree import (
    Block,
    From,
    Join,
    Name,
    Query,
    Relation,
    bare,
    column,
    leaves,
    subqueries_in,
)

_OF_MANY_ROWS = (exp.Any, exp.All, exp.Exists, exp.Array)


@dataclass(frozen=True)
class Context:
    """A row matters only if some rows of the drivers, together with it, make all the facts true."""

    facts: tuple[exp.Expr, ...] = ()
    drivers: tuple[Driver, ...] = ()
    meanings: Mapping[Name, exp.Expr] = field(default_factory=dict)
    """What the columns of subqueries stand for, where the context reaches inside them."""

    def __add__(self, other: Context) -> Context:
        return Context(
            self.facts + other.facts, self.drivers + other.drivers, {**self.meanings, **other.meanings}
        )

    @cached_property
    def spelled_out(self) -> Context:
        """With every meaning put in its place."""
        if not self.meanings:
            return self
        facts = conjuncts(substituted(fact, self.meanings) for fact in self.facts)
        drivers = (
            replace(
                each,
                node=substituted(each.node, self.meanings),
                on=each.on and substituted(each.on, self.meanings),
            )
            for each in self.drivers
        )
        return Context(tuple(facts), tuple(drivers), self.meanings)

    def without(self, source: From) -> Context:
        """What does not rest on these relations."""
        aliases, context = {each.alias for each in leaves(source)}, self.spelled_out
        facts = tuple(fact for fact in context.facts if not mentioned(fact) & aliases)
        drivers = tuple(
            each
            for each in context.drivers
            if not any(mentioned(n) & aliases for n in (each.node, each.on) if n)
        )
        return Context(facts, drivers, self.meanings)


def joined(contexts: Iterable[Context]) -> Context:
    return sum(contexts, Context())


def membership(condition: exp.Expr) -> tuple[list[exp.Expr], exp.Expr] | None:
    """The values and the subquery of `values IN (subquery)` or `= ANY (subquery)`; no values for EXISTS."""
    if isinstance(condition, exp.Exists):
        return [], condition.this
    subquery = condition.args.get("query") if isinstance(condition, exp.In) else None
    if isinstance(condition, exp.EQ) and isinstance(condition.expression, exp.Any):
        subquery = condition.expression.this
    if not isinstance(subquery, exp.Query) or condition.meta_get(UNREPEATABLE):
        return None
    tested = bare(condition.this)
    return (tested.expressions if isinstance(tested, exp.Tuple) else [tested]), subquery


def tightened(source: From, present: set[str]) -> From:
    """With each outer join made inner where the rows that it pads with NULL are thrown away later."""
    if isinstance(source, Relation) or source.kind == "other":
        return source
    kind, left, right = source.kind, source.left, source.right
    has_left, has_right = (any(each.alias in present for each in leaves(side)) for side in (left, right))
    if kind == "full" and (has_left or has_right):
        kind = "left"
        if not has_left:
            left, right, has_right = right, left, False
    if kind == "left" and has_right:
        kind = "inner"
    matched: set[str] = set().union(*map(never_null, source.on))
    if kind == "full":
        return replace(source, left=tightened(left, set()), right=tightened(right, set()))
    in_left = present | matched if kind in ("inner", "semi") else present
    in_right = present | matched if kind == "inner" else matched
    return Join(kind, tightened(left, in_left), tightened(right, in_right), source.on)


class Contexts:
    """Works out what the parts of a query say about the rows that they give."""

    def __init__(self, resolver: Resolver) -> None:
        self._resolver = resolver
        self._known: dict[int, tuple[object, Context]] = {}

    def of_conditions(self, conditions: Iterable[exp.Expr]) -> Context:
        return joined(map(self.of_condition, conjuncts(conditions)))

    def of_condition(self, condition: exp.Expr) -> Context:
        """One conjunct. A subquery that must have a matching row drives like a joined table."""
        if id(condition) not in self._known:
            self._known[id(condition)] = condition, Context((condition,)) + self._matching(condition)
        return self._known[id(condition)][1]

    def of_source(self, source: From | None) -> Context:
        if source is None:
            return Context()
        if id(source) not in self._known:
            context = self._of_relation(source) if isinstance(source, Relation) else self._of_join(source)
            self._known[id(source)] = source, context
        return self._known[id(source)][1]

    def of_optional(self, join: Join) -> Context:
        """What the right side of a left or anti join adds. It must be exact: a row too many hides a NULL."""
        right = join.right
        if not isinstance(right, Relation) or not all(map(is_repeatable, (right.node, *join.on))):
            return Context()
        on = exp.and_(exp.true(), *map(bracketed, join.on), copy=False)
        if join.kind == "left":
            return Context(drivers=(Driver(right.alias, right.node, on),))
        matches = exp.select("1").from_(right.node.copy(), copy=False).where(on, copy=False)
        return Context((exp.Not(this=exp.Exists(this=matches)),))

    def _of_join(self, join: Join) -> Context:
        if join.kind in ("inner", "semi"):
            return self.of_source(join.left) + self.of_source(join.right) + self.of_conditions(join.on)
        if join.kind in ("left", "anti"):
            return self.of_source(join.left) + self.of_optional(join)
        return Context()

    def _of_relation(self, relation: Relation) -> Context:
        if _is_transparent(query := relation.query):
            assert isinstance(query, Block)
            return self._of_block(query) + Context(meanings=meanings_of(relation, passing(query)))
        stand_in = stand_in_for(relation, self._resolver)
        return Context(stand_in.facts, stand_in.drivers, stand_in.meanings)

    def _of_block(self, block: Block) -> Context:
        present: set[str] = set().union(*map(never_null, block.where))
        return self.of_source(block.source and tightened(block.source, present)) + self.of_conditions(
            block.where
        )

    def _matching(self, condition: exp.Expr) -> Context:
        found = membership(condition)
        if found is None:
            is_equality = isinstance(condition, exp.EQ) and is_plain(condition)
            helps = condition.find(exp.Subquery) and (is_equality or not is_repeatable(condition))
            return self._of_scalars(condition) if helps else Context()
        tested, query = found[0], self._resolver.query_of(found[1])
        if not tested:
            return self._of_block(query) if isinstance(query, Block) and _is_transparent(query) else Context()
        if len(query.names or ()) != len(tested):
            return Context()
        relation = self._as_relation(query)
        facts = (equal(value, column(relation.alias, f"c{at}")) for at, value in enumerate(tested))
        return self._of_relation(relation) + Context(tuple(facts))

    def _of_scalars(self, condition: exp.Expr) -> Context:
        """`code = upper((SELECT ...))` is true of a row of the subquery, if no row would make it NULL."""
        fact, context = exp.Paren(this=condition.copy()), Context()
        for subquery in subqueries_in(fact):
            query = self._resolver.query_of(subquery)
            is_value = isinstance(subquery, exp.Subquery) and subquery.arg_key != "query"
            if not is_value or isinstance(subquery.parent, _OF_MANY_ROWS) or len(query.names or ()) != 1:
                return Context()
            relation = self._as_relation(query)
            subquery.replace(column(relation.alias, "c0"))
            if relation.alias not in never_null(fact) and not _has_one_row(query):
                return Context()
            context += self._of_relation(relation)
        return context + Context((fact.this.pop(),))

    def _as_relation(self, query: Query) -> Relation:
        names = [f"c{index}" for index in range(len(query.names or ()))]
        relation = self._resolver.add("a subquery", exp.Subquery(this=query.node.copy()), names)
        alias = exp.TableAlias(
            this=exp.Identifier(this=relation.alias), columns=list(map(exp.to_identifier, names))
        )
        relation.node.set("alias", alias)
        relation.query = query
        return relation


def _has_one_row(query: Query) -> bool:
    """As `SELECT max(x) FROM t` has, however many rows `t` has."""
    clauses = {key for key, value in query.node.args.items() if value}
    if not isinstance(query, Block) or clauses - {"expressions", "from_", "joins", "where"}:
        return False
    return any(called(each) and aggregates(each) for each in own_nodes(query.node)) and not expands(
        query.node
    )


def _is_transparent(query: Query | None) -> bool:
    """Whether a subquery only filters, joins and projects, so that its insides can stand in for it."""
    if not isinstance(query, Block) or query.outputs is None or folds(query) or is_cut(query):
        return False
    return not any(map(expands, query.node.expressions)) and _is_plain(query.source)


def _is_plain(source: From | None) -> bool:
    if not isinstance(source, Join):
        return True
    if source.kind in ("inner", "semi"):
        return _is_plain(source.left) and _is_plain(source.right)
    return source.kind in ("left", "anti") and _is_plain(source.left) and isinstance(source.right, Relation)
