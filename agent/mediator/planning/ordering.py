"""Putting the uses in an order in which each has its inputs, and as much as possible to narrow it."""

from __future__ import annotations

from dataclasses import dataclass, replace
from enum import IntEnum

from agent.errors import UnboundInput
from agent.mediator.analysis.collations import is_collated
from agent.mediator.analysis.conditions import equal, free_names, mentioned
from agent.mediator.analysis.contexts import Context
from agent.mediator.analysis.resolving import Resolver
from agent.mediator.analysis.tree import column
from agent.mediator.analysis.uses import Use
from agent.mediator.declaring import Stored
from agent.mediator.plan import Fetch, Plan
from agent.mediator.planning.demands import bindings_for, demand_for
from agent.mediator.planning.needs import Known, Need


class Urgency(IntEnum):
    """The lowest goes first. A use that waits may be narrowed by what is loaded meanwhile."""

    GAINS_NOTHING_BY_WAITING = 0
    NARROWED_BY_CONSTANTS = 1
    NARROWED_BY_ROWS = 2
    WHOLE = 3
    NEEDS_ITS_PARENT_READ = 4
    BOUND_THROUGH_ITS_LINKS = 5


@dataclass(frozen=True)
class Route:
    """A way to load a use now: the fetches, those of the tables that it follows first."""

    urgency: Urgency
    stages: tuple[tuple[Need, Known], ...] = ()
    hint: str | None = None


def order_fetches(plan: Plan, resolver: Resolver) -> Plan:
    router = _Router(resolver)
    waiting = [
        Need(use, resolver.relations) for use in plan.uses if use.relation.table and use.relation.table.source
    ]
    steps: list[Fetch] = []
    while waiting:
        need, route = router.best(waiting)
        for stage, known in route.stages:
            demand = demand_for(stage, known, router.parent(stage), resolver)
            steps.append(Fetch(stage.source, stage.use, demand, hint=route.hint if stage is need else None))
        waiting.remove(need)
    return replace(plan, steps=tuple(steps))


class _Router:
    def __init__(self, resolver: Resolver) -> None:
        self._resolver = resolver
        self._above: dict[Need, Need] = {}

    def best(self, waiting: list[Need]) -> tuple[Need, Route]:
        """What is beneath a LIMIT goes before what is around it, and stays together."""
        pending = {each.alias for each in waiting}
        regions: dict[tuple[object, ...], list[Need]] = {}
        for need in sorted(waiting, key=lambda each: -len(each.use.place.limits)):
            regions.setdefault(need.use.place.limits, []).append(need)
        for needs in regions.values():
            routes = []
            for need in needs:
                if route := self._route(need, pending):
                    routes.append((need, route))
                    if route.urgency is Urgency.GAINS_NOTHING_BY_WAITING:
                        break
            if routes:
                return min(routes, key=lambda pair: pair[1].urgency)
        raise self._unbound(waiting, pending)

    def parent(self, need: Need) -> Stored | None:
        """The table of pages whose links a source follows. Those in a view or a file are listed instead."""
        table = self._resolver.tables.followed(need.source) if need.source.follow else None
        return table if isinstance(table, Stored) and table.source and not table.source.config.file else None

    def _route(self, need: Need, pending: set[str]) -> Route | None:
        pending = pending | {need.alias}
        if need.shares_pages(pending):
            return Route(Urgency.GAINS_NOTHING_BY_WAITING)
        if not need.keys:
            return Route(Urgency.GAINS_NOTHING_BY_WAITING, ((need, Known((), ())),))
        known = need.known(pending)
        stages = ((need, known),)
        if self._unbound_inputs(need, known):
            return None
        if (parent := self.parent(need)) is None:
            return Route(_urgency(need, known), stages)
        links = _loaded_links(need, parent, pending)
        if any(all(_same_input(need, name, link) for name in need.table.inputs) for link in links):
            return Route(Urgency.NARROWED_BY_ROWS, stages)
        if above := self._route(self._parent_need(need, parent), pending):
            hint = self._hint(need, links[0][0]) if links and not _tests_inputs(need) else None
            return Route(Urgency.NEEDS_ITS_PARENT_READ, above.stages + stages, hint)
        if links and not _tests_inputs(need, apart_from=links):
            return Route(Urgency.BOUND_THROUGH_ITS_LINKS, stages, self._hint(need, links[0][0]))
        return None

    def _parent_need(self, need: Need, parent: Stored) -> Need:
        """A followed page is a row only if its link is in the parent table: a use that the query implies."""
        if need not in self._above:
            assert need.source.follow
            relation = self._resolver.table(parent)
            relation.used.add(need.source.follow.column.lower())
            pairs = [(need.source.follow.column, "_url"), *((name, name) for name in need.table.inputs)]
            facts = (
                equal(column(relation.alias, a.lower()), column(need.alias, b.lower())) for a, b in pairs
            )
            place = replace(need.use.place, context=need.context + Context(tuple(facts)))
            self._above[need] = Need(Use(relation, place), self._resolver.relations)
        return self._above[need]

    def _hint(self, need: Need, other: str) -> str:
        ours, theirs = need.use.relation.label, self._resolver.relations[other].label
        names = need.table.inputs
        join = " AND ".join(f"{ours}.{name} = {theirs}.{name}" for name in names)
        return (
            f"{need.table.name} has a row for each {' and '.join(names)} that lists a link. "
            f"Join on {join} too, to pair each link with its own row and to read fewer lists."
        )

    @staticmethod
    def _unbound_inputs(need: Need, known: Known) -> list[str]:
        required = [each.name for each in need.source.inputs if each.required]
        return [name for name in required if bindings_for(need, known, name) is None]

    def _unbound(self, waiting: list[Need], pending: set[str]) -> UnboundInput:
        # One that would stay unbound if all the others were loaded is the cause, and the others its effects.
        stuck = next((each for each in waiting if not self._route(each, {each.alias})), None)
        need = top = stuck or waiting[0]
        while parent := self.parent(top):
            top = self._parent_need(top, parent)
        names = self._unbound_inputs(top, top.known(pending | {top.alias}))
        names = names or [each.name for each in top.source.inputs if each.required]
        table, label, name = need.table.name, need.use.relation.label, names[0]
        circle = "" if stuck else " The tables that could give it one are waiting for this one in turn."
        if any(need.alias in mentioned(each) and is_collated(each, need.relations) for each in need.facts):
            circle += " A comparison under COLLATE gives none, since it accepts many spellings."
        named = table if label.lower() == table.lower() else f"{table} AS {label}"
        return UnboundInput(
            f"{named} needs a value for its "
            f"input {' and '.join(names)}, and the query gives none.{circle} Bind it in one of these ways:\n"
            f"  WHERE {label}.{name} = 'value'\n"
            f"  WHERE {label}.{name} IN ('one', 'two')\n"
            f"  FROM other JOIN {named} ON {label}.{name} = other.column\n"
            f"or list all its values in the config, under {top.source.name}:\n"
            f"  inputs: {{{name}: [one, two]}}"
        )


def _urgency(need: Need, known: Known) -> Urgency:
    if not need.mentions_keys():
        return Urgency.GAINS_NOTHING_BY_WAITING
    relevant = known.around({need.alias})
    if relevant.drivers:
        return Urgency.NARROWED_BY_ROWS
    return Urgency.NARROWED_BY_CONSTANTS if relevant.conditions else Urgency.WHOLE


def _loaded_links(need: Need, parent: Stored, pending: set[str]) -> list[tuple[str, str]]:
    """Each loaded use of the parent whose links equal `_url`: the alias that shows it, and its own."""
    assert need.source.follow
    return [
        (name[0], found[0].alias)
        for name in sorted(need.equals("_url"))
        if (found := need.origin(name))
        and found[0].table is parent
        and found[1] == need.source.follow.column.lower()
        and found[0].alias not in pending
    ]


def _same_input(need: Need, name: str, link: tuple[str, str]) -> bool:
    origins = ((each[0], need.origin(each)) for each in need.equals(name.lower()))
    return any(
        found and (seen, found[0].alias) == link and found[1] == name.lower() for seen, found in origins
    )


def _tests_inputs(need: Need, apart_from: list[tuple[str, str]] | None = None) -> bool:
    """Whether a condition names an inherited input that is not simply equal to the link's own."""
    loose = [
        name
        for name in need.table.inputs
        if not any(_same_input(need, name, link) for link in apart_from or ())
    ]
    names = {(need.alias, name.lower()) for name in loose}
    return any(free_names(fact) & names for fact in need.facts)
