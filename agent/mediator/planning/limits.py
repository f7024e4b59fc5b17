"""Letting a LIMIT or EXISTS end the reading, where the rows found so far are sure to be rows of the whole."""

from dataclasses import replace
from itertools import groupby

from sqlglot import exp

from agent.mediator.analysis.blocks import folds, is_only_tested
from agent.mediator.analysis.conditions import free_names
from agent.mediator.analysis.drivers import rows_wanted
from agent.mediator.analysis.functions import expands, is_repeatable
from agent.mediator.analysis.parsing import written
from agent.mediator.analysis.resolving import Resolver
from agent.mediator.analysis.tree import Block, Opaque, Query
from agent.mediator.plan import Fetch, Plan, Sql, Step, Stop


def stop_at_limits(plan: Plan, resolver: Resolver) -> Plan:
    steps: list[Step] = []
    fetches = [step for step in plan.steps if isinstance(step, Fetch)]
    for limit, run in groupby(plan.steps, _limit_over):
        together = list(run)
        beneath = [step for step in together if isinstance(step, Fetch)]
        lazy = _lazy_sources(limit, beneath, fetches) if limit else set()
        stop = _stop(limit, resolver) if limit and lazy else None
        steps += (
            [replace(step, stop=stop, lazy=step.source.name in lazy) for step in beneath]
            if stop
            else together
        )
    return replace(plan, steps=tuple(steps))


def _limit_over(step: Step) -> Query | None:
    limits = step.use.place.limits if isinstance(step, Fetch) else ()
    return limits[-1] if limits else None


def _lazy_sources(limit: Query, beneath: list[Fetch], fetches: list[Fetch]) -> set[str]:
    """Those that may be left unfinished: every fetch of them is beneath this LIMIT, and monotone."""
    if any(_limit_over(each) is limit and each not in beneath for each in fetches):
        return set()
    elsewhere = {each.source.name for each in fetches if each not in beneath}
    whole = elsewhere | {each.source.name for each in beneath if not each.use.place.monotone}
    lazy = {each.source.name for each in beneath} - whole
    # Rows that arrive after the stop would be joined to sources that were not read for them.
    later = {each.source.name for each in fetches[fetches.index(beneath[-1]) + 1 :]}
    inside = {each.source.name for each in fetches if limit in each.use.place.limits}
    return set() if later & inside else lazy


def _stop(limit: Query, resolver: Resolver) -> Stop | None:
    clause = limit.node.args.get("limit")
    wanted = rows_wanted(clause, limit.node.args.get("offset")) if clause else None
    if is_only_tested(limit):
        wanted = exp.Literal.number(1)
    if wanted is None or isinstance(limit, Opaque):
        return None
    body = limit.node.copy()
    body.set("limit", None)
    body.set("offset", None)
    if isinstance(limit, Block) and not (folds(limit) or body.args.get("distinct") or expands(body)):
        body.set("expressions", [exp.Literal.number(1)])
    if free_names(body) or not is_repeatable(body):
        return None
    [(rows,)] = resolver.tables.transaction.run(
        f"SELECT TRY({written(wanted)})", resolver.parameters_of(wanted)
    )
    if rows is None or rows < 0:
        return None
    count = f"SELECT count(*) FROM (FROM ({written(body)}) LIMIT {rows})"
    return Stop(rows, Sql(count, resolver.parameters_of(body)))
