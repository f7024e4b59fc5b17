"""A plan in words, with the requests to expect. Nothing is fetched: only stored pages are looked at."""

from __future__ import annotations

from dataclasses import dataclass

from agent.mediator.analysis.blocks import is_only_tested
from agent.mediator.declaring import Tables
from agent.mediator.plan import Fetch, Link, Listing, Plan, Step
from agent.mediator.running import Run, is_remote
from sources.config.model import SitemapPages
from sources.config.templates import addresses
from sources.reading import Options, Reader


@dataclass(frozen=True)
class _Forecast:
    to_fetch: int = 0
    cached: int = 0
    more: str | None = None
    """Why there may be requests that cannot be counted yet."""


def explain(plan: Plan, tables: Tables, options: Options) -> str:
    with (
        Reader(tables.catalog, options) as asked,
        Reader(tables.catalog, Options(offline=True, partial=True)) as stored,
    ):
        forecaster = _Forecaster(plan, Run(tables, stored), asked, stored)
        forecasts = [forecaster.of(step) for step in plan.steps]
    lines = []
    for number, (step, forecast) in enumerate(zip(plan.steps, forecasts, strict=True), 1):
        title, *details = _described(step, forecast)
        lines += [f"{number}. {title}", *(f"     {each}" for each in details)]
    last = ["Run the query in DuckDB"]
    if checked := dict.fromkeys(each.expectation.table for each in plan.checks):
        last.insert(0, f"Check what is expected of {', '.join(checked)}")
    lines += [f"{number}. {each}" for number, each in enumerate(last, len(plan.steps) + 1)]
    lines += [f"Not read, since the query's conditions rule it out: {name}" for name in _skipped(plan)]
    total = _Forecast(
        sum(each.to_fetch for each in forecasts),
        sum(each.cached for each in forecasts),
        "more once those are read" if any(each.more for each in forecasts) else None,
    )
    cut = (
        "; LIMIT may need fewer" if any(isinstance(step, Fetch) and step.stop for step in plan.steps) else ""
    )
    return "\n".join([*lines, f"Requests: {_counts(total)}{cut}"])


class _Forecaster:
    """Carries out as much of a plan as the page store allows, since each step depends on those before."""

    def __init__(self, plan: Plan, run: Run, asked: Reader, stored: Reader) -> None:
        self._run, self._asked, self._stored = run, asked, stored
        self._drivers = {name for step in plan.steps for name in _after(step)}
        self._unsettled: set[str] = set()

    def of(self, step: Step) -> _Forecast:
        name = step.source.name if isinstance(step, Fetch) else step.name
        waits = sorted(_after(step) & self._unsettled)
        if isinstance(step, Fetch):
            forecast = self._of_fetch(step, waits)
            if forecast.to_fetch or forecast.more:
                self._unsettled.add(name)
            return forecast
        if waits:
            self._unsettled.add(name)
        elif name in self._drivers:
            self._run.step(step)
        return _Forecast()

    def _of_fetch(self, step: Fetch, waits: list[str]) -> _Forecast:
        source = step.source
        if waits:
            return _Forecast(
                more=f"not known until {' and '.join(each.lstrip('_') for each in waits)} is read"
            )
        seeds = self._run.take(source, self._run.new_seeds(step))
        cached = [seed for seed in seeds if self._asked.cached(source, seed)]
        starts = 1 if source.follow or not is_remote(source) else len(addresses(source.config.pages))
        to_fetch, hits = (len(seeds) - len(cached)) * starts, len(cached) * starts * is_remote(source)
        if source.config.next or source.name in self._drivers:
            before, self._stored.complete = (self._stored.cache_hits, len(self._stored.problems)), True
            self._run.read(source, cached)
            hits = self._stored.cache_hits - before[0]
            if not self._stored.complete:
                to_fetch += max(1, sum(each.kind == "offline" for each in self._stored.problems[before[1] :]))
        goes_on = source.config.next or isinstance(source.config.pages, SitemapPages)
        return _Forecast(to_fetch, hits, "more that those lead to" if to_fetch and goes_on else None)


def _after(step: Step) -> frozenset[str]:
    return step.demand.after if isinstance(step, Fetch) else step.after


def _described(step: Step, forecast: _Forecast) -> list[str]:
    if isinstance(step, Link):
        return [f"Match {step.config.left.table} with {step.config.right.table}, both whole, for {step.name}"]
    if isinstance(step, Listing):
        return [f"List the {step.name.lstrip('_')}", " ".join(step.sql.split())]
    source, demand = step.source, step.demand
    if source.follow:
        what = f"a page for each {source.follow.table}.{source.follow.column}"
    elif demand.inputs:
        kinds = (f"{'bound' if each.required else 'listed'} {each.name}" for each in source.inputs)
        what = f"for each {' and '.join(kinds)}"
    else:
        what = f"the file {source.config.file}" if source.config.file else "every page"
        what = what if source.data is None else "the registered data"
    lines = [f"Read {source.name}: {what}"]
    lines += [f"{'and  ' if at else 'where'} {each}" for at, each in enumerate(demand.conditions)]
    if step.stop and step.lazy:
        clause = "EXISTS" if is_only_tested(step.use.place.limits[-1]) else "LIMIT"
        lines.append(f"until {clause} has its {step.stop.rows:,} row{'s' * (step.stop.rows != 1)}")
    if is_remote(source):
        lines.append(f"requests: {_counts(forecast)}")
    return lines + ([f"note: {step.hint}"] if step.hint else [])


def _counts(forecast: _Forecast) -> str:
    if forecast.more and not forecast.to_fetch and not forecast.cached:
        return forecast.more
    more = f", and {forecast.more}" if forecast.more else ""
    return f"{forecast.to_fetch:,} to fetch, {forecast.cached:,} cached{more}"


def _skipped(plan: Plan) -> list[str]:
    read = {use.relation.table.name for use in plan.uses if use.relation.table}
    names = (use.relation.table.name for use in plan.skipped if use.relation.table)
    return [name for name in dict.fromkeys(names) if name not in read]
