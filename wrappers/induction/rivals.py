"""Choosing the few rival rules that a wrapper keeps, to tell later where it is unsure."""

from collections.abc import Callable, Hashable, Sequence

from wrappers.induction.hierarchy import Outcome
from wrappers.induction.options import Option
from wrappers.rules.syntax import Rule
from wrappers.tree import Field, ListNode, Node

_KEPT = 4
_MARGIN = 4


def rivals_of(outcome: Outcome) -> Sequence[Node]:
    """Keep near misses that differ from each other, in what they found or in what they rest on."""
    node, learned = outcome.node, outcome.field_rule
    if isinstance(node, ListNode):
        lists = [
            rival
            for shortfall, rival in outcome.rivals
            if shortfall < _MARGIN and isinstance(rival, ListNode)
        ]
        distinct = {(_last_steps(one.rule), one.items): one for one in reversed([node, *lists])}
        return [one for one in lists if any(one is kept for kept in distinct.values())][:_KEPT]
    if not learned or not learned.chosen:
        return []
    best = learned.chosen[0]

    def unlike(key: Callable[[Option], Hashable], margin: float) -> Sequence[Option]:
        found: dict[Hashable, Option] = {key(best): best}
        for option in learned.rivals:
            if best.score() - option.score() < margin:
                found.setdefault(key(option), option)
        return list(found.values())[1:]

    options = [
        *unlike(lambda option: tuple(option.values), _MARGIN)[:2],
        *unlike(lambda option: option.place, 2 * _MARGIN)[:2],
        *unlike(lambda option: option.disjunct.end, _MARGIN)[:1],
        *unlike(lambda option: option.disjunct.start[:1], _MARGIN)[:1],
    ]
    disjuncts = dict.fromkeys(option.disjunct for option in options)
    return [Field(node.name, (disjunct, *node.rule[1:])) for disjunct in disjuncts][:_KEPT]


def _last_steps(rule: Rule) -> Hashable:
    return tuple(start[-1:] for start, _ in rule)
