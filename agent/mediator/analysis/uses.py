"""Finding each use of a table, with the context that says which of its rows can matter."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from sqlglot import exp

from agent.mediator.analysis.blocks import (
    folds,
    groups_plainly,
    having_on_keys,
    is_cut,
    is_only_tested,
    meanings_of,
    passing,
)
from agent.mediator.analysis.collations import is_collated
from agent.mediator.analysis.conditions import conjuncts, disjuncts, equal, never_null
from agent.mediator.analysis.contexts import Context, Contexts, joined, membership, tightened
from agent.mediator.analysis.functions import is_aggregated, is_repeatable
from agent.mediator.analysis.resolving import Resolver
from agent.mediator.analysis.tree import (
    Block,
    Compound,
    From,
    Join,
    Query,
    Relation,
    column,
    subqueries_in,
)


@dataclass(frozen=True)
class Place:
    """Where in the query something stands."""

    context: Context = field(default_factory=Context)
    limits: tuple[Query, ...] = ()
    """The queries with a LIMIT around it, outermost first."""
    monotone: bool = False
    """Whether more rows here can only add rows beneath the innermost LIMIT, never change or remove one."""

    def given(self, context: Context) -> Place:
        return replace(self, context=self.context + context)

    def needing_all(self) -> Place:
        return replace(self, monotone=False)

    def blind(self) -> Place:
        return Place(limits=self.limits)


@dataclass(frozen=True, eq=False)
class Use:
    """One occurrence of a table or view of ours."""

    relation: Relation
    place: Place


@dataclass(frozen=True)
class _Column:
    """A column of a compound query: its type, and its place and type in each branch that has it."""

    kind: str
    places: list[int | None]
    kinds: list[str | None]
    castable: bool

    def in_branch(self, index: int, alias: str) -> exp.Expr | None:
        """Its value in terms of one branch, cast as DuckDB casts it."""
        value = exp.Null() if self.places[index] is None else column(alias, f"c{self.places[index]}")
        if self.kinds[index] == self.kind:
            return value
        return exp.cast(value, self.kind, dialect="duckdb") if self.castable else None


class UseFinder:
    """Walks down a resolved query, and carries the context along."""

    def __init__(self, resolver: Resolver) -> None:
        self._resolver = resolver
        self._contexts = Contexts(resolver)

    def query(self, query: Query, place: Place, seen_as: Relation | None = None) -> Iterator[Use]:
        """`seen_as` is the relation whose columns, in the context, are the query's outputs."""
        if is_cut(query) or (is_only_tested(query) and not place.monotone):
            place, seen_as = Place(place.context, (*place.limits, query), monotone=True), None
        if query.node.args.get(
            "order"
        ):  # DuckDB keeps the order of a subquery, so a LIMIT further out sees it
            place = place.needing_all()
        if isinstance(query, Block):
            yield from self._block(query, place, seen_as)
        elif isinstance(query, Compound):
            yield from self._compound(query, place, seen_as)
        else:
            for part in query.parts:
                if isinstance(part, Relation | Join):
                    yield from self._source(part, place.blind())
                else:
                    yield from self.query(part, place.blind())

    def _block(self, block: Block, place: Place, seen_as: Relation | None) -> Iterator[Use]:
        if folds(block):
            place = place.needing_all()
        outside = place
        if seen_as:
            place = place.given(Context(meanings=meanings_of(seen_as, passing(block))))
        where = conjuncts(block.where) + having_on_keys(block)
        source = block.source
        narrowing = [] if block.node.args.get("sample") else where  # USING SAMPLE comes before WHERE
        if isinstance(source, Join):
            facts = [*place.context.spelled_out.facts, *narrowing]
            source = tightened(source, set().union(*map(never_null, facts)))
        if source:
            yield from self._source(source, place.given(self._contexts.of_conditions(narrowing)))
        if block.subqueries or any(each.find(exp.Query) for each in where):
            place = place.given(self._contexts.of_source(source))
            yield from self._conditions(where, place)
            per_row = place.given(self._contexts.of_conditions(where))
            for subquery in block.subqueries:
                within = per_row if groups_plainly(block) or is_aggregated(subquery) else outside
                yield from self.query(self._resolver.query_of(subquery), within.needing_all())

    def _compound(self, compound: Compound, place: Place, seen_as: Relation | None) -> Iterator[Use]:
        columns = self._branch_columns(compound) if seen_as else None
        for index, branch in enumerate(compound.branches):
            within = place.needing_all() if index and isinstance(compound.node, exp.Except) else place
            relation = None
            if seen_as and columns:
                names = [f"c{at}" for at in range(len(branch.names or ()))]
                relation = self._resolver.add(seen_as.label, branch.node, names)
                values = [each.in_branch(index, relation.alias) for each in columns]
                within = within.given(Context(meanings=meanings_of(seen_as, values)))
            yield from self.query(branch, within, relation)

    def _branch_columns(self, compound: Compound) -> list[_Column] | None:
        """None unless a condition on the whole means the same in each branch."""
        if not is_repeatable(compound.node) or is_collated(compound.node, self._resolver.relations):
            return None
        kinds = []
        for query in (compound, *compound.branches):
            described = query.names and self._resolver.describe(exp.Subquery(this=query.node.copy()))
            if not described or len(described) != len(query.names or ()):
                return None
            kinds.append([kind for _, kind in described])
        columns = []
        for index, name in enumerate(compound.names or ()):
            places: list[int | None] = [index] * len(compound.branches)
            if compound.node.args.get("by_name"):
                lists = (branch.names or [] for branch in compound.branches)
                places = [names.index(name) if name and name in names else None for names in lists]
            own = [None if at is None else each[at] for at, each in zip(places, kinds[1:], strict=True)]
            kind = kinds[0][index]
            # With a third type, a value may be cast twice on its way: 1 to 1.0, and that to '1.0'.
            is_direct = len({kind, *own} - {None, '"NULL"'}) <= 2 or len(own) == 2 or kind != "VARCHAR"
            castable = bool(name) and is_direct and "(" not in kind.removeprefix("DECIMAL(")
            columns.append(_Column(kind, places, own, castable))
        return columns

    def _source(self, source: From, place: Place) -> Iterator[Use]:
        if isinstance(source, Join):
            yield from self._join(source, place)
        elif source.table:
            yield Use(source, place)
        elif source.query:
            if source.view:
                yield Use(source, place)
            yield from self.query(source.query, place, source)

    def _join(self, join: Join, place: Place) -> Iterator[Use]:
        contexts, on = self._contexts, conjuncts(join.on)
        if join.kind in ("full", "other"):
            yield from self._source(join.left, place.blind())
            yield from self._source(join.right, place.blind())
            for subquery in (each for condition in on for each in subqueries_in(condition)):
                yield from self.query(self._resolver.query_of(subquery), place.blind())
            return
        left, right, matched = (
            contexts.of_source(join.left),
            contexts.of_source(join.right),
            contexts.of_conditions(on),
        )
        if join.kind in ("inner", "semi"):
            yield from self._source(join.left, place.given(right + matched))
        else:
            yield from self._source(join.left, place.given(contexts.of_optional(join)))
            # A row dropped on the right turns into NULLs, which conditions further out may accept.
            place = Place(place.context.without(join.right), place.limits)
        yield from self._source(join.right, place.given(left + matched))
        yield from self._conditions(on, place.given(left + right))

    def _conditions(self, conditions: list[exp.Expr], place: Place) -> Iterator[Use]:
        """The uses in the subqueries of some conjuncts. Each may rely on the others, but not on its own."""
        for condition in conditions:
            if condition.find(exp.Query):
                others = joined(
                    self._contexts.of_condition(each) for each in conditions if each is not condition
                )
                yield from self._condition(condition, place.given(others))

    def _condition(self, condition: exp.Expr, place: Place) -> Iterator[Use]:
        """Here only "true" counts, so a subquery's rows matter only where they match."""
        if len(parts := disjuncts(condition)) > 1:
            for part in parts:
                yield from self._conditions(conjuncts([part]), place)
            return
        tested, matched = membership(condition) or ([], None)
        for subquery in subqueries_in(condition):
            query = self._resolver.query_of(subquery)
            if subquery is not matched:
                yield from self.query(query, place.needing_all())
            elif tested and len(query.names or ()) == len(tested):
                relation = self._resolver.add("a subquery", subquery, [f"c{at}" for at in range(len(tested))])
                facts = tuple(
                    equal(value, column(relation.alias, f"c{at}")) for at, value in enumerate(tested)
                )
                yield from self.query(query, place.given(Context(facts)), relation)
            else:
                yield from self.query(query, place)
