"""What the learner has to say of each node: its rule, how often it matched, and its doubts."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from wrappers.extraction import read_record, text_of
from wrappers.induction.fields import FieldRule
from wrappers.induction.hierarchy import Outcome
from wrappers.induction.layouts import Layout
from wrappers.induction.page import Span, span_of
from wrappers.rules.notation import describe
from wrappers.suggestion import first_difference, shorten
from wrappers.tree import Field, ListNode, NodePath, Record, dotted, values_at, walk
from wrappers.values import UNSETTLED, locale_hint
from wrappers.wrapper import Wrapper

_CLOSE_CALL = 0.05
_ODD = 0.3


@dataclass(frozen=True)
class Report:
    """`matched` of `parents` pages or rows had the node. `type` is `list` for a list."""

    name: str
    path: NodePath
    type: str
    rule: tuple[str, ...]
    matched: int
    parents: int
    samples: tuple[str, ...]
    doubts: tuple[str, ...]


def reports(
    wrapper: Wrapper, outcomes: dict[NodePath, Outcome], records: Sequence[Record]
) -> Iterator[Report]:
    for path, node in walk(wrapper.nodes):
        values = [value for record in records for value in values_at(wrapper.nodes, record, path)]
        found = [value for value in values if value]
        outcome, rule = outcomes.get(path), describe(node.rule, wrapper.wildcards)
        doubts = [] if node.rule else ["No rule: label a page that shows it."]
        if isinstance(node, Field):
            kind, samples = str(node.type), [shorten(text) for text in dict.fromkeys(found[:100])][:3]
            doubts += _field_doubts(outcome.field_rule) if outcome and outcome.field_rule else ()
            doubts += [f"It stays text: {locale_hint(node.type)}"] * (node.locale == UNSETTLED)
        else:
            sizes = sorted({len(rows) for rows in found})
            kind, samples = (
                "list",
                [" to ".join(map(str, sorted({sizes[0], sizes[-1]}))) + " rows"] if sizes else [],
            )
            rule += [f"items: {line}" for line in describe(node.items, wrapper.wildcards)]
            doubts += _list_doubts(outcome, outcome.layout) if outcome and outcome.layout else ()
        name = dotted(wrapper.nodes, path)
        yield Report(name, path, kind, tuple(rule), len(found), len(values), tuple(samples), tuple(doubts))


def _quote(value: Span | str | None) -> str:
    return f'"{shorten(value if isinstance(value, str) else value.text)}"' if value else "nothing"


def _field_doubts(learned: FieldRule) -> Iterator[str]:
    if not learned.chosen:
        return
    best, places = learned.chosen[0], range(len(learned.chosen[0].values))
    taken = [next((option for option in learned.chosen if option.matched[n]), best) for n in places]
    values = [taken[n].values[n] for n in places]
    if odd := [n for n in places if values[n] and taken[n].gains[n] < _ODD]:
        yield f"{_quote(values[odd[0]])} is unlike the labels" + (
            f", as are {len(odd) - 1} more." if odd[1:] else "."
        )
    for rival in learned.rivals:
        if best.score(places) - rival.score(places) > _CLOSE_CALL:
            break
        for n in places:
            if (
                rival.values[n]
                and rival.gains[n] > taken[n].gains[n] - 0.15
                and _quote(rival.values[n]) != _quote(values[n])
            ):
                yield f"Another rule fits as well, and gives {_quote(rival.values[n])} for {_quote(values[n])}."
                return


def _list_doubts(outcome: Outcome, layout: Layout) -> Iterator[str]:
    node = outcome.node
    assert isinstance(node, ListNode)
    pairs = [
        pair
        for place in zip(layout.gains, layout.unlabelled, strict=True)
        for pair in zip(*place, strict=True)
    ]
    if odd := [item for gain, item in pairs if gain and gain < _ODD / 2]:
        yield f"The row {_quote(span_of(odd[0]))} is unlike the labelled rows."
    for shortfall, rival in outcome.rivals[:12]:
        if shortfall > 2 * _CLOSE_CALL:
            break
        for parent in outcome.parents:
            mine, theirs = (read_record((one,), parent, text_of)[node.name] for one in (node, rival))
            if theirs and mine != theirs:
                own, other = first_difference(mine, theirs)
                yield f"Another rule fits as well, and gives {_quote(other)} for {_quote(own)}."
                return
