"""Weighing a learned wrapper's signs of error, and turning those that count into doubts."""

from collections.abc import Callable, Iterator, Mapping, Sequence

from wrappers.doubt import Doubt, label_of
from wrappers.extraction import read_record
from wrappers.induction.hierarchy import Outcome
from wrappers.induction.signs import Sign, complaint, expectation, field_signs, list_signs, strength
from wrappers.ranking.weights import DOUBT, FIXED, chance
from wrappers.rules.regions import Region
from wrappers.rules.values import text_of
from wrappers.tree import Field, ListNode, Node, NodePath, Record, records_at, walk

_Case = tuple[Sign, str, Record | None]
"""A sign, with the page and the record of its first case."""
_SHOWN = 2
"""A node's doubts name at most so many signs, the weightiest."""


def doubts_of(
    nodes: tuple[Node, ...],
    outcomes: Mapping[NodePath, Outcome],
    records: Sequence[tuple[str, Record]],
    name_of: Callable[[Region], str],
) -> Iterator[Doubt]:
    """`records` are what the wrapper reads on each named page. `name_of` names the page of a region."""
    for path, node in walk(nodes):
        if not node.rule or not (outcome := outcomes.get(path)):
            continue
        rows = path if isinstance(node, ListNode) else path[:-1]
        children = next(
            (each.children for where, each in walk(nodes) if where == rows and isinstance(each, ListNode)),
            (node,),
        )
        cases = [*_signs_in_records(nodes, path, outcome, records)]
        for sign in _signs_in_tree(outcome, outcomes.get(path[:-1])):
            record = read_record(children, sign.parent, text_of) if sign.parent else None
            cases.append((sign, name_of(sign.parent) if sign.parent else "", record))
        for sign, page, record in _telling(path, isinstance(node, Field), cases):
            label = label_of(nodes, path, record) if record and (not rows or any(record.values())) else ""
            yield Doubt(path, sign.name, sign.message, sign.value or "", page, label)


def log_odds(path: NodePath, is_field: bool, signs: Sequence[Sign]) -> float:
    """Say how likely a node is to be wrong."""
    total: float = DOUBT.field_bias if is_field else DOUBT.list_bias
    return total + sum(map(_weight, signs))


def _weight(sign: Sign) -> float:
    weight: float = vars(DOUBT)[sign.name] * sign.strength
    return weight


def _telling(path: NodePath, is_field: bool, cases: Sequence[_Case]) -> list[_Case]:
    is_doubted = chance(log_odds(path, is_field, [sign for sign, *_ in cases])) >= FIXED.threshold
    ranked = sorted(
        (case for case in cases if case[0].message and case[0].strength),
        key=lambda case: (not case[0].is_sure, -_weight(case[0])),
    )
    telling: dict[tuple[str | None, str], _Case] = {}
    for number, case in enumerate(ranked):
        sign = case[0]
        if sign.is_sure or (is_doubted and (number == 0 or _weight(sign) > 1)):
            telling.setdefault((sign.value, case[1]), case)
    return list(telling.values())[:_SHOWN]


def _signs_in_tree(outcome: Outcome, parent: Outcome | None) -> Iterator[Sign]:
    if outcome.field_rule:
        yield from field_signs(outcome.field_rule, set(parent.rows) if parent else None)
    elif outcome.layout:
        yield from list_signs(outcome, outcome.layout)


def _signs_in_records(
    nodes: tuple[Node, ...], path: NodePath, outcome: Outcome, records: Sequence[tuple[str, Record]]
) -> Iterator[_Case]:
    rows = [(page, row) for page, record in records for row in records_at(nodes, record, path[:-1])]
    if outcome.field_rule:
        expected, found = expectation(outcome.field_rule), dict[str | None, list[tuple[str, Record]]]()
        for page, row in rows:
            found.setdefault(expected.sign_of(row[path[-1]]), []).append((page, row))
        for name, ((page, row), *more) in found.items():
            if name:
                value, count = row[path[-1]], 1 + len(more)
                yield Sign(name, strength(count, len(rows)), complaint(name, value, count), value), page, row
    elif (
        len(path) == 1
        and not outcome.may_be_empty
        and (empty := [page for page, row in rows if not row[path[0]]])
    ):
        message = (
            f"No rows on {len(empty)} of {len(rows)} pages. If one has rows, label it; if not, label it `[]`."
        )
        yield Sign("empty", strength(len(empty), len(rows)), message), empty[0], None
