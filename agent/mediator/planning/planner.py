"""From SQL to a plan, in a few passes. Where a pass can prove nothing, a table is read whole."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import reduce

import duckdb
from sqlglot.errors import UnsupportedError

from agent.errors import QueryError, UnboundInput
from agent.mediator.analysis.parsing import by_name
from agent.mediator.analysis.resolving import Resolver
from agent.mediator.analysis.tree import Unreadable
from agent.mediator.analysis.uses import Place, Use, UseFinder
from agent.mediator.database import Parameters, quoted
from agent.mediator.declaring import Stored, Tables, side_sql
from agent.mediator.expectations import telling_columns, verify, verify_names
from agent.mediator.plan import Fetch, Link, Listing, Plan, Step
from agent.mediator.planning.checks import add_checks, expected, queries_in
from agent.mediator.planning.columns import note_columns
from agent.mediator.planning.contradictions import skip_contradicted
from agent.mediator.planning.limits import stop_at_limits
from agent.mediator.planning.ordering import order_fetches
from agent.mediator.planning.repeats import drop_repeats
from sources.config.expectations import Expectation
from sources.problems import ConfigError

Pass = Callable[[Plan, Resolver], Plan]

_MISWRITTEN = (duckdb.ParserException, duckdb.BinderException, duckdb.CatalogException)
_ABOUT_COLUMNS = re.compile(r"\(*\s*(describe|desc|show|pragma)\b", re.IGNORECASE)
_ABOUT_TABLES = re.compile(
    r"\bshow\s+(all|tables)\b|^(show|describe)\W*$|\b(information_schema|duckdb_(tables|views|columns)|show_tables)\b",
    re.IGNORECASE,
)


def make_plan(sql: str, parameters: Parameters, tables: Tables, *, checked: bool = False) -> Plan:
    """Check a query, declare its tables, and work out what must be read for it.

    If `checked`, the plan also reads and tests what the rules under `expect:` ask of its tables.
    """
    text = bind(sql, parameters, tables)
    passes: tuple[Pass, ...] = (
        skip_contradicted,
        order_fetches,
        add_prerequisites,
        *([read_for_checks] if checked else []),
        stop_at_limits,
        drop_repeats,
        note_columns,
        *([add_checks] if checked else []),
        bind_own_sql,
    )

    def planned(uses: tuple[Use, ...]) -> Plan:
        return reduce(lambda plan, each: each(plan, resolver), passes, Plan(uses))

    resolver = Resolver(tables, by_name(parameters))
    try:
        plan = planned(() if _ABOUT_COLUMNS.match(text) else _uses(sql, resolver))
    except (QueryError, UnsupportedError) as error:
        # DuckDB has accepted the query, so a fault of syntax or types is in how we wrote its parts again.
        if isinstance(error, QueryError) and not isinstance(error.__cause__, _MISWRITTEN):
            raise
        resolver = Resolver(tables, by_name(parameters))
        plan = planned(_whole_uses(resolver))
    if _ABOUT_TABLES.search(text):
        for name in tables.names():
            tables.find(name)
    _seal_the_rest(resolver)
    return plan


def bind(sql: str, parameters: Parameters, tables: Tables) -> str:
    """Have DuckDB find any fault before a page is fetched. Returns the query from its first word."""
    statements = tables.transaction.kinds(sql)
    if len(statements) != 1:
        raise QueryError(f"The SQL holds {len(statements) or 'no'} statements. Give one query.")
    text = sql.encode()[duckdb.tokenize(sql)[0][0] :].decode(errors="replace")
    kind = statements[0]
    if kind == "SELECT":
        tables.binding(sql, lambda: tables.transaction.describe(sql, parameters))
    elif kind == "EXPLAIN":
        raise QueryError(
            "To see the plan, leave out EXPLAIN and use --explain, or agent.explain() in Python."
        )
    elif kind == "MULTI" and re.match(r"\(*\s*(select|from|with|pivot\w*|summarize)\b", text, re.IGNORECASE):
        tables.binding(sql, lambda: None)  # the columns of a PIVOT are not known until its rows are
    else:
        raise QueryError(
            "skipto answers queries, and changes nothing. To keep an answer, write it to a file with -o."
        )
    return text


def _uses(sql: str, resolver: Resolver, within: tuple[str, ...] = ()) -> tuple[Use, ...]:
    """If it cannot be told where the SQL uses which table, every table that DuckDB asked for, whole."""
    before = len(resolver.relations)
    try:
        uses = list(UseFinder(resolver).query(resolver.statement(sql), Place()))
    except (Unreadable, RecursionError):
        return _whole_uses(resolver, within)
    found = {use.relation for use in uses}
    missed = [each for each in list(resolver.relations.values())[before:] if each.table and each not in found]
    return (*uses, *(Use(each, Place()) for each in missed))


def _whole_uses(resolver: Resolver, within: tuple[str, ...] = ()) -> tuple[Use, ...]:
    resolver.reads_any_column = True
    declared = [each for each in resolver.tables.declared.values() if each.name not in within]
    return tuple(Use(resolver.table(each), Place()) for each in declared)


def add_prerequisites(plan: Plan, resolver: Resolver) -> Plan:
    """Put first what the config defines by a query: link tables, `{sql:}` inputs, and a view's links."""
    steps: list[Step] = []
    uses: list[Use] = []
    done: set[str] = set()

    def add(plan: Plan, within: tuple[str, ...]) -> None:
        for step, queries in _prerequisites(plan, resolver.tables):
            if step.name in within:
                raise ConfigError(
                    f"{step.name.lstrip('_')} cannot be worked out, since the tables that give it "
                    "need it first. Change one of them in the config."
                )
            if step.name not in done:
                inner = Plan(
                    tuple(use for sql in queries for use in _uses(sql, resolver, (*within, step.name)))
                )
                inner = order_fetches(skip_contradicted(inner, resolver), resolver)
                add(inner, (*within, step.name))
                read = {each.source.name for each in inner.steps if isinstance(each, Fetch)}
                links = {each.name for each, _ in _prerequisites(inner, resolver.tables)}
                steps.append(replace(step, after=frozenset(read | links)))
                done.add(step.name)
        steps.extend(plan.steps)
        uses.extend(plan.uses)

    add(plan, ())
    return replace(plan, uses=tuple(uses), steps=tuple(steps))


def read_for_checks(plan: Plan, resolver: Resolver) -> Plan:
    """Read the columns that the rules under `expect:` name too, and first the tables that they name."""
    tables = resolver.tables
    if not tables.catalog.expect:
        return plan
    verify_names(tables, {step.source.name for step in plan.steps if isinstance(step, Fetch)})
    verified: dict[Expectation, list[str]] = {}
    while waiting := [each for _, each in expected(plan, resolver) if each not in verified]:
        expectation = waiting[0]
        verify(tables, expectation)
        columns = [name for name, _ in tables.transaction.describe(f"FROM {quoted(expectation.table)}")]
        verified[expectation] = columns
        inner = Plan(tuple(use for sql in queries_in(expectation, columns) for use in _uses(sql, resolver)))
        try:
            inner = add_prerequisites(order_fetches(skip_contradicted(inner, resolver), resolver), resolver)
        except UnboundInput as error:
            where = f"{expectation.where('check')}: a check of {expectation.table}"
            raise ConfigError(f"{where} must bind the tables that it names by itself. {error}") from error
        done = {step.name for step in inner.steps if not isinstance(step, Fetch)}
        rest = (step for step in plan.steps if isinstance(step, Fetch) or step.name not in done)
        plan = replace(plan, uses=inner.uses + plan.uses, steps=(*inner.steps, *rest))
    for use, expectation in expected(plan, resolver):
        wanted = telling_columns(expectation, verified[expectation])
        renamed = zip(verified[expectation], use.relation.columns or (), strict=False)
        use.relation.used |= {seen for name, seen in renamed if name.lower() in wanted}
    return plan


def bind_own_sql(plan: Plan, resolver: Resolver) -> Plan:
    """Have DuckDB find any fault in the planner's own SQL while the plan can still be changed."""
    transaction = resolver.tables.transaction
    written = [each.asked for each in plan.checks]
    for step in plan.steps:
        if isinstance(step, Listing):
            transaction.store(quoted(step.name), step.table({}))
        elif isinstance(step, Fetch):
            written += [step.demand.seeds, *step.demand.unlisted.values()] if step.demand.conditions else []
            written += [step.stop.count] if step.stop else []
    for text, parameters in {each.text: each.parameters for each in written if each}.items():
        transaction.run(f"DESCRIBE {text}", parameters)
    return plan


def _prerequisites(plan: Plan, tables: Tables) -> Iterator[tuple[Listing | Link, list[str]]]:
    for table in (use.relation.table for use in plan.uses):
        if table and table.link:
            yield Link(table.name, table.link), [side_sql(table.link.left), side_sql(table.link.right)]
    for step in plan.steps:
        assert isinstance(step, Fetch)
        source = step.source
        for each in source.inputs:
            if each.sql:
                where = f"the values of {source.name}'s input {each.name}"
                if len(tables.describe(each.sql, where)) != 1:
                    raise ConfigError(f"{source.where}: the SQL for {where} must give one column.")
                yield Listing(source, each.sql, each.name), [each.sql]
        if source.follow and Listing(source, "").name in step.demand.after:
            above, where = quoted(source.follow.table), f"the links that {source.name} follows"
            page = "_url" if "_url" in dict(tables.describe(f"FROM {above}", where)) else "NULL"
            sql = f"SELECT {quoted(source.follow.column)}::VARCHAR, {page}::VARCHAR FROM {above}"
            tables.describe(sql, where)
            yield Listing(source, sql), [sql]


def _seal_the_rest(resolver: Resolver) -> None:
    """A table that is declared, but that the plan does not account for, must not look empty."""
    planned = {each.table.name for each in resolver.relations.values() if each.table}
    for table in resolver.tables.declared.values():
        if isinstance(table, Stored) and table.name not in planned:
            resolver.tables.transaction.seal(table.name)
