"""Learning down the EC tree: a list's items become the parents in which its children are learned."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean
from typing import NamedTuple

from wrappers.extraction import is_excluded, read_record
from wrappers.induction.exclusions import learn_unless, leaving_out
from wrappers.induction.fields import Case, FieldRule, learn_rule
from wrappers.induction.inheritance import inherited_fields, without
from wrappers.induction.layouts import Judge, Layout, ListCase
from wrappers.induction.lists import learn_layouts
from wrappers.induction.setting import Setting
from wrappers.labelling.labels import Row, Rows, Value, label_of, values_in
from wrappers.page.noise import Keep
from wrappers.ranking.weights import FIXED, RULE
from wrappers.rules.regions import Region
from wrappers.rules.spans import Span, page_of, span_of
from wrappers.samples import spread
from wrappers.tree import Field, ListNode, Node

_UNLABELLED_ROWS = 60
_UNLABELLED_LISTS = 12
_FINALISTS = 4
_BEHIND, _FAR_BEHIND, _COPY = 5, 13, 3
"""How far a layout's score may be from the best of its reading, and a reading's from the best of all."""


class Labelled(NamedTuple):
    parent: Region
    row: Row


@dataclass
class Outcome:
    """A node with its rules, and what else was considered."""

    node: Node
    score: float = 0
    missed: int = 0
    field_rule: FieldRule | None = None
    layout: Layout | None = None
    rivals: list[tuple[float, Node]] = field(default_factory=list)
    """Other nodes that fit, each with how far its score fell short."""
    children: list[Outcome] = field(default_factory=list)
    parents: Sequence[Region] = ()
    rows: Sequence[Region] = ()
    """A list's unlabelled items that hold a value."""
    may_be_empty: bool = False
    """Whether a label shows a list with no rows."""


def learn_nodes(
    nodes: Sequence[Node],
    rows: Sequence[Labelled],
    others: Sequence[Region],
    setting: Setting,
    hint: str = "",
) -> list[Outcome]:
    """Learn sibling nodes. `hint` names the list, whose name also describes its plain values."""
    outcomes = _learn_in_turn(nodes, rows, others, setting, hint)
    twins = [node for node in nodes if has_twins(node, rows)]
    if 1 < len(twins) <= 4:
        # Fields with one value take its places in turn, so who goes first matters.
        swapped = {one.node.name: one for one in _learn_in_turn(twins[::-1], rows, others, setting, hint)}
        other = [swapped.get(one.node.name, one) for one in outcomes]
        if sum(one.score for one in other) > sum(one.score for one in outcomes) + 0.15:
            return other
    return outcomes


def has_twins(node: Node, rows: Sequence[Labelled]) -> bool:
    """Say whether a field's labels always equal another field's, so that the two must be learned together."""
    return all(_has_twin(row, node) for _, row in rows if label_of(row, node))


def _has_twin(row: Row, node: Node) -> bool:
    label = label_of(row, node)
    texts = [other.text for other in row.values() if isinstance(other, Value) and other.text]
    return isinstance(label, Value) and (label.text is None or texts.count(label.text) > 1)


def _learn_in_turn(
    nodes: Sequence[Node], rows: Sequence[Labelled], others: Sequence[Region], setting: Setting, hint: str
) -> list[Outcome]:
    taken: list[tuple[Span, ...]] = [() for _ in rows]
    outcomes = []
    for node in nodes:
        labels = [(n, label) for n, (_, row) in enumerate(rows) if (label := label_of(row, node)) is not None]
        if isinstance(node, ListNode):
            lists = [ListCase(rows[n].parent, label) for n, label in labels if isinstance(label, Rows)]
            outcomes.append(_learn_list(node, lists, others, setting))
            continue
        cases = [
            Case(rows[n].parent, label, _near(rows[n], label), taken[n])
            for n, label in labels
            if isinstance(label, Value)
        ]
        unlabelled = [*others, *(parent for parent, row in rows if label_of(row, node) is None)]
        learned = learn_rule(hint or node.name, cases, unlabelled, setting, node.keep, plain=bool(hint))
        for option in learned.chosen:
            for (n, _), span in zip(labels, option.labelled, strict=True):
                taken[n] += (span,) if span else ()
        outcomes.append(
            Outcome(replace(node, rule=learned.rule), learned.score, len(learned.missed), learned)
        )
    return outcomes


def _near(labelled: Labelled, label: Value) -> tuple[Span, ...]:
    siblings = (value for _, value in values_in(labelled.row) if value is not label)
    places = (place for value in siblings for place in value.inside(labelled.parent)[:20])
    return tuple(seen for place in places if (seen := place.seen_from(labelled.parent.page)))[:200]


def _learn_list(
    node: ListNode, cases: Sequence[ListCase], others: Sequence[Region], setting: Setting
) -> Outcome:
    if not any(case.label.rows for case in cases):
        return Outcome(node)
    others = spread(others, _UNLABELLED_LISTS)
    inherited = {name for parent, label in cases for name in inherited_fields(label, parent, others)}
    judge = Judge([ListCase(parent, without(label, inherited)) for parent, label in cases], others, setting)
    readings = learn_layouts(node.name, judge)
    finalists = _finalists(readings)
    if not finalists:
        return Outcome(node, -2 * FIXED.misfit, sum(len(case.label.rows) for case in cases))
    outcomes = [_learn_children(node, layout, cases, inherited, setting) for layout in finalists]
    judge.score(finalists, [_amounts(outcome) for outcome in outcomes])
    for outcome, layout in zip(outcomes, finalists, strict=True):
        labelled = sum(len(case.label.rows) for case in cases)
        outcome.score = (
            layout.score
            + RULE.children * fmean(child.score for child in outcome.children)
            - 2 * FIXED.misfit * outcome.missed / labelled
        )
    if not setting.is_plain:
        _reward_agreement(outcomes)
    best = max(outcomes, key=lambda outcome: outcome.score)
    assert isinstance(best.node, ListNode)
    best.rivals = [
        (best.score - other.score, other.node)
        for other in outcomes
        if other is not best and other.missed <= best.missed
    ]
    reading = next(ranked for ranked in readings if any(layout is best.layout for layout in ranked))
    judge.rank(reading)
    chosen = best.layout
    assert chosen
    for layout in reading:
        if (
            layout is not chosen
            and layout.misfit <= chosen.misfit
            and layout.fits[0].rows == chosen.fits[0].rows
        ):
            best.rivals.append(
                (chosen.score - layout.score, replace(best.node, rule=layout.rule, items=layout.iteration))
            )
    best.parents = [*(case.parent for case in cases), *others]
    best.may_be_empty = not all(case.label.rows for case in cases)
    best.rivals.sort(key=lambda rival: rival[0])
    return best


def _finalists(readings: Sequence[Sequence[Layout]]) -> list[Layout]:
    """Take each reading's best layout, then the next best that cut the labelled rows differently."""
    top = max((ranked[0].score for ranked in readings), default=0)
    # A copy of the list in a script must be about as plain to read, or its junk would pass for more rows.
    is_read = any(ranked[0].score == top and all(ranked[0].items) for ranked in readings)
    readings = [
        ranked
        for ranked in readings
        if ranked[0].score > top - (_COPY if is_read and _is_copy(ranked[0]) else _FAR_BEHIND)
    ]
    finalists = [ranked[0] for ranked in readings]
    if finalists and all(layout.misfit for layout in finalists):
        cleanest = min((layout for ranked in readings for layout in ranked), key=lambda layout: layout.misfit)
        finalists += [cleanest] * all(cleanest.misfit < layout.misfit for layout in finalists)
    for ranked in readings:
        cuts = {_cut(ranked[0])}
        for layout in ranked:
            if (
                len(finalists) < _FINALISTS
                and len(cuts) < 3
                and layout.score > ranked[0].score - _BEHIND
                and _cut(layout) not in cuts
            ):
                cuts.add(_cut(layout))
                finalists.append(layout)
    return finalists


def _is_copy(layout: Layout) -> bool:
    return any(page_of(row).host for fit in layout.fits for row in fit.rows[:1])


def _cut(layout: Layout) -> tuple[object, ...]:
    return tuple((span_of(item), len(fit.strays) > 0) for fit in layout.fits for item in fit.rows)


def _learn_children(
    node: ListNode, layout: Layout, cases: Sequence[ListCase], inherited: set[str], setting: Setting
) -> Outcome:
    nothing: Row = {child.name: Value(None) for child in node.children if child.name not in inherited}
    pairs = list(zip(layout.fits, cases, strict=True))
    rows = [
        Labelled(
            item,
            {
                k: replace(v, is_inherited=True) if k in inherited and isinstance(v, Value) else v
                for k, v in row.items()
            },
        )
        for fit, case in pairs
        for item, row in zip(fit.rows, case.label.rows, strict=False)
    ]
    excluded = [text for case in cases for text in case.label.excluded]
    every_item = [item for items in layout.items for item in items]
    unless = learn_unless(excluded, [item for item, _ in rows], every_item)
    strays = [
        Labelled(item, nothing) for item in spread([item for fit in layout.fits for item in fit.strays], 30)
    ]
    items = [
        (gain, item)
        for place in zip(layout.gains, layout.unlabelled, strict=True)
        for gain, item in zip(*place, strict=True)
        if not is_excluded(unless, item)
    ]
    odd = [item for _, item in sorted(items, key=lambda pair: pair[0])[: _UNLABELLED_ROWS // 4]]
    others = list(dict.fromkeys([*spread([item for _, item in items], _UNLABELLED_ROWS - len(odd)), *odd]))
    children = learn_nodes(node.children, rows + strays, others, setting, node.name if node.plain else "")
    if strays and (node.plain or any(child.missed or not child.node.rule for child in children)):
        # Rules that are bent around a stray may be worse than plain ones, with the stray left out by name.
        unbent = learn_nodes(node.children, rows, others, setting, node.name if node.plain else "")
        named = leaving_out([item for item, _ in strays], [item for item, _ in rows], every_item)
        if named and _worth(unbent) > _worth(children) + RULE.named_stray:
            children, unless = unbent, unless + named
        elif not all(child.node.rule for child in children):  # A row too many is better than no rule.
            children = unbent
            children[0].missed += 1
    learned = replace(
        node,
        rule=layout.rule,
        items=layout.iteration,
        children=tuple(child.node for child in children),
        unless=unless,
    )
    # An item in which no child finds anything is no row, so it neither counts nor costs.
    found = [item for items in layout.unlabelled for item in items if not is_excluded(unless, item)]
    kept = dict.fromkeys(
        item
        for item in found
        if any(any(read_record((child,), item, span_of).values()) for child in learned.witnesses)
    )
    likely = _chances(children[0].field_rule) if node.plain else {}
    layout.gains = [
        [
            gain * (item in kept) * (likely.get(item, 1) if gain > 0 else 1)
            for gain, item in zip(*place, strict=True)
        ]
        for place in zip(layout.gains, layout.unlabelled, strict=True)
    ]
    missed = sum(len(case.label.rows) - len(fit.rows) for fit, case in pairs) + sum(
        c.missed for c in children
    )
    return Outcome(learned, missed=missed, layout=layout, children=children, rows=list(kept))


def _chances(learned: FieldRule | None) -> dict[Region, float]:
    """A plain item counts for less if the value that it gives is unlikely."""
    if not learned:
        return {}
    appraiser, found = learned.appraiser, dict[Region, float]()
    for option in learned.chosen:
        for n, text in enumerate(appraiser.texts(option)):
            if option.matched[n]:
                found.setdefault(appraiser.others[n], min(1, 2 * appraiser.chances[n].get(text, 0)))
    return found


def _worth(children: Sequence[Outcome]) -> float:
    return sum(child.score - FIXED.misfit * child.missed for child in children)


def _amounts(outcome: Outcome) -> list[float]:
    """Measure the text that a reading's good items yield in each parent."""
    assert outcome.layout and isinstance(outcome.node, ListNode)
    fields = tuple(child for child in outcome.node.children if isinstance(child, Field))
    return [
        sum(
            gain * sum(filter(None, read_record(fields, item, _size).values()))
            for gain, item in zip(*place, strict=True)
        )
        for place in zip(outcome.layout.gains, outcome.layout.unlabelled, strict=True)
    ]


def _size(region: Region, keep: Keep) -> int:
    span = span_of(region, keep)
    return len(span.text) if span else 0


def _reward_agreement(outcomes: Sequence[Outcome]) -> None:
    """Favour readings whose unlabelled rows another copy of the list confirms."""
    texts = [_texts(outcome) for outcome in outcomes]
    firsts = [outcome.layout.fits[0].rows[:1] for outcome in outcomes if outcome.layout]
    for n, outcome in enumerate(outcomes):
        independent = [m for m in range(len(outcomes)) if not _overlap(firsts[n], firsts[m])]
        outcome.score += RULE.copy_agrees * max(
            (len(texts[n] & texts[m]) / max(1, len(texts[n] | texts[m])) for m in independent), default=0
        )


def _overlap(one: Sequence[Region], other: Sequence[Region]) -> bool:
    return (
        not one
        or not other
        or (one[0].page is other[0].page and one[0].lo < other[0].hi and other[0].lo < one[0].hi)
    )


def _texts(outcome: Outcome) -> set[str]:
    assert outcome.layout and isinstance(outcome.node, ListNode)
    fields = tuple(child for child in outcome.node.children if isinstance(child, Field))
    return {
        repr(
            read_record(fields, item, lambda *value: (span := span_of(*value)) and "".join(span.text.split()))
        )
        for items in outcome.layout.unlabelled
        for item in items
    }
