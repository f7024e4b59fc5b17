"""Choosing the few rival rules that a wrapper keeps, to tell later where it is unsure."""

from collections.abc import Hashable

from wrappers.induction.hierarchy import Outcome
from wrappers.rules.syntax import Rule
from wrappers.tree import Field, ListNode, Node

_KEPT = 4
_MARGIN = 0.25


def rivals_of(outcome: Outcome) -> list[Node]:
    """Keep near misses that differ from each other, in what they found or in what they rest on."""
    node, learned = outcome.node, outcome.field_rule
    found: dict[Hashable, Node] = {}
    if isinstance(node, ListNode):
        found[_ends(node.rule), node.items] = node
        for shortfall, rival in outcome.rivals:
            if shortfall < _MARGIN and isinstance(rival, ListNode):
                found.setdefault((_ends(rival.rule), rival.items), rival)
    elif learned and learned.chosen:
        best = learned.chosen[0]
        places = range(len(best.values))
        near = [best, *(o for o in learned.rivals if best.score() - o.score() < _MARGIN)]
        for option in near:
            # With nothing to try them on, rules differ only by how they are made.
            key = (
                (option.place, *option.values)
                if len(places) > 2
                else (option.place, *option.values, _ends((option.disjunct,)))
            )
            found.setdefault(key, Field(node.name, (option.disjunct, *node.rule[1:])))
        by_start = {
            option.disjunct.start[:1]: option
            for option in reversed(near)
            if option.disjunct.start[:1] != best.disjunct.start[:1]
        }
        for start, option in sorted(by_start.items(), key=lambda pair: -pair[1].score())[:1]:
            if all(rival.rule[0].start[:1] != start for rival in found.values()):
                found[start] = Field(node.name, (option.disjunct, *node.rule[1:]))
    return list(found.values())[1 : _KEPT + 1]


def _ends(rule: Rule) -> Hashable:
    return tuple((start[-1:], end) for start, end in rule)
