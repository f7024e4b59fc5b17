"""Planning the checks of `expect:`: which tables the query reads, and which of their rows can be judged.

Every loaded row of a table is a true row. A view over tables that are partly loaded can give false ones:
a LEFT JOIN pads with NULL where a page was not read. Such a view is judged by the rows that meet the
query's conditions, since the plan reads all that those rows need.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from sqlglot import exp

from agent.mediator.analysis.conditions import (
    can_run,
    conjuncts,
    defined_in,
    disjuncts,
    free_names,
    mentioned,
)
from agent.mediator.analysis.drivers import Driver
from agent.mediator.analysis.functions import settled
from agent.mediator.analysis.parsing import parse
from agent.mediator.analysis.resolving import Resolver
from agent.mediator.analysis.tree import bare
from agent.mediator.analysis.uses import Place, Use, UseFinder
from agent.mediator.database import quoted
from agent.mediator.expectations import bracketed_check
from agent.mediator.plan import Check, Fetch, Plan, Sql
from agent.mediator.planning.demands import loaded_as, rows_where
from agent.mediator.planning.needs import Known, is_in, joinable
from sources.config.expectations import Expectation


def expected(plan: Plan, resolver: Resolver) -> Iterator[tuple[Use, Expectation]]:
    """Each use of a table or view that has an entry, also one that is read only for its links."""
    for use in dict.fromkeys([*plan.uses, *(step.use for step in plan.steps if isinstance(step, Fetch))]):
        name = use.relation.table.name if use.relation.table else use.relation.view
        if name and (expectation := resolver.tables.catalog.expect.get(name.lower())):
            yield use, expectation


def queries_in(expectation: Expectation, columns: list[str]) -> Iterator[str]:
    """For each check with a subquery, SQL that needs the same tables, whichever rows are checked."""
    unknown = ", ".join(f"random() AS {quoted(name)}" for name in columns)
    for check in expectation.rules.check:
        tree = parse(f"SELECT {bracketed_check(check)}")
        if tree is None or tree.find(exp.Table):
            yield f"SELECT {bracketed_check(check)} FROM (SELECT {unknown}) AS {quoted(expectation.table)}"


def add_checks(plan: Plan, resolver: Resolver) -> Plan:
    checks = []
    for use, expectation in expected(plan, resolver):
        if use.relation.view:
            checks.append(_of_view(use, expectation, plan, resolver))
        else:
            parts = frozenset(filter(None, [loaded_as(use.relation.alias, resolver)]))
            checks.append(Check(expectation, frozenset(use.relation.used), parts))
    return replace(plan, checks=tuple(checks))


def _of_view(use: Use, expectation: Expectation, plan: Plan, resolver: Resolver) -> Check:
    relation, context = use.relation, use.place.context.spelled_out
    inner = UseFinder(resolver).query(relation.query, Place(monotone=True)) if relation.query else ()
    growing = {each.relation.alias for each in inner if each.place.monotone and not each.place.limits}
    parts = {alias: name for alias in defined_in(relation.node) if (name := loaded_as(alias, resolver))}
    nodes = [*context.facts, *(node for each in context.drivers for node in (each.node, each.on) if node)]
    is_narrowed = any(relation.alias in mentioned(node) for node in nodes) or any(
        map(_has_constant, context.facts)
    )
    stops = frozenset(
        step.stop
        for step in plan.steps
        if isinstance(step, Fetch) and step.stop and step.use.place.limits[-1] in use.place.limits
    )
    return Check(
        expectation,
        frozenset(relation.used),
        frozenset(parts.values()),
        needs_whole=frozenset(name for alias, name in parts.items() if alias not in growing),
        asked=None if any(stop.rows == 0 for stop in stops) else _asked(use, resolver),
        whole_unless=None if is_narrowed else stops,
    )


def _has_constant(condition: exp.Expr) -> bool:
    """A part that names no column, such as an EXISTS, can rule out all the rows of every table."""
    for parts in (conjuncts([condition]), disjuncts(condition)):
        if len(parts) > 1:
            return any(map(_has_constant, parts))
    return not free_names(condition) and bare(condition) != exp.true()


def _asked(use: Use, resolver: Resolver) -> Sql | None:
    """The view's rows that meet the query's conditions, unless one of those cannot be tested again."""
    relation, context = use.relation, use.place.context.spelled_out
    view = quoted(relation.view or "")
    numbered = parse(f"FROM (SELECT *, row_number() OVER () AS _row FROM {view})")
    assert numbered
    own = numbered.args["from_"].this.pop()
    settled(own.find(exp.Window).this)  # it need only tell the rows apart
    own.set("alias", relation.node.args["alias"].copy())
    drivers = joinable([Driver(relation.alias, own), *context.drivers], set())
    facts = tuple(conjuncts(context.facts))
    start = {relation.alias}.union(*(mentioned(each) for each in facts if _has_constant(each)))
    every = Known(facts, context.drivers).around(start)
    known = Known(every.conditions, tuple(drivers.values())).around(start)
    if any(each.alias not in drivers for each in every.drivers) or not all(
        can_run(each, set()) and all(is_in(name, drivers) for name in free_names(each))
        for each in every.conditions
    ):
        return None
    names = ", ".join(quoted(name) for name, _ in resolver.tables.transaction.describe(f"FROM {view}"))
    rows = f"SELECT DISTINCT ON ({relation.alias}._row) {relation.alias}.* {rows_where(known)}"
    return Sql(f"SELECT {names} FROM ({rows}) AS asked({names})", resolver.parameters_of(*known.nodes()))
