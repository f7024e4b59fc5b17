"""Dropping each fetch of a source that an earlier step has read whole."""

from dataclasses import replace

from agent.mediator.analysis.resolving import Resolver
from agent.mediator.plan import Fetch, Plan, Step


def drop_repeats(plan: Plan, _: Resolver) -> Plan:
    whole: set[str] = set()
    steps: list[Step] = []
    for step in plan.steps:
        if not isinstance(step, Fetch):
            whole.add(step.name)
        elif step.source.name in whole and not step.demand.unlisted:
            continue
        elif not (step.stop or step.demand.conditions) and step.demand.after <= whole:
            whole.add(step.source.name)
        steps.append(step)
    return replace(plan, steps=tuple(steps))
