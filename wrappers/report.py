"""What the learner has to say of each node: its rule, how often it matched, and its doubts."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, pairwise
from typing import Any

from wrappers.extraction import read_record
from wrappers.induction.fields import FieldRule
from wrappers.induction.hierarchy import Outcome
from wrappers.induction.kinship import Item, describe_item
from wrappers.induction.layouts import Layout
from wrappers.induction.terminals import CAPTION_TAGS
from wrappers.rules.notation import describe
from wrappers.rules.regions import Region
from wrappers.rules.spans import Span, span_of
from wrappers.rules.syntax import WHOLE, Tag
from wrappers.rules.values import text_of
from wrappers.suggestion import first_difference, shorten
from wrappers.tree import Field, ListNode, Node, NodePath, Record, values_at, walk
from wrappers.values.conversion import locale_hint
from wrappers.values.locales import is_unsettled
from wrappers.wrapper import Wrapper

_CLOSE_CALL = 0.08
_ODD = 0.3
_COMPARED_ROWS = 30_000
_HEADING = 45
"""Fewer letters than this between two rows are taken for a section's heading."""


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
        rule = ["the whole item"] if node.rule == WHOLE and isinstance(node, Field) else rule
        doubts = [] if node.rule else ["No rule: label a page that shows it."]
        if isinstance(node, Field):
            kind, samples = str(node.type), [shorten(text) for text in dict.fromkeys(found[:100])][:3]
            doubts += _field_doubts(outcome.field_rule) if outcome and outcome.field_rule else ()
            doubts += [f"It stays text: {locale_hint(node.type)}"] * is_unsettled(node.locale)
        else:
            sizes = sorted({len(rows) for rows in found})
            kind, samples = (
                "list",
                [" to ".join(map(str, sorted({sizes[0], sizes[-1]}))) + " rows"] if sizes else [],
            )
            rule += [f"items: {line}" for line in describe(node.items, wrapper.wildcards)]
            doubts += _list_doubts(outcome, outcome.layout) if outcome and outcome.layout else ()
            if len(path) == 1 and (empty := len(values) - len(found)) and node.rule:
                doubts.append(f"No rows on {empty} of {len(values)} pages. If one has rows, label it.")
        name = ".".join(path)
        yield Report(name, path, kind, tuple(rule), len(found), len(values), tuple(samples), tuple(doubts))


def _quote(value: Span | str | None) -> str:
    return f'"{shorten(value if isinstance(value, str) else value.text)}"' if value else "nothing"


def _rivalry(own: Span | str | None, other: Span | str | None) -> str:
    return f"Another rule fits as well, and gives {_quote(other)} for {_quote(own)}."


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
        # Another end for the same place is a smaller matter than another place.
        if best.score() - rival.score() > _CLOSE_CALL * (0.5 if rival.place == best.place else 2.5):
            continue
        for n in places:
            if (
                rival.values[n]
                and rival.gains[n] > taken[n].gains[n] - 0.15
                and _quote(rival.values[n]) != _quote(values[n])
            ):
                yield _rivalry(values[n], rival.values[n])
                return


def _list_doubts(outcome: Outcome, layout: Layout) -> Iterator[str]:
    node = outcome.node
    assert isinstance(node, ListNode)
    rows = [describe_item(row) for fit in layout.fits for row in fit.rows[:10]]
    kept = [
        [(gain, item) for gain, item in zip(*place, strict=True) if gain]
        for place in zip(layout.gains, layout.unlabelled, strict=True)
    ]
    if odd := [
        item
        for place in kept
        for gain, item in place
        if gain < 0 or (node.plain and (gain < _ODD or _is_title(item, rows)))
    ]:
        yield f"The row {_quote(span_of(odd[0]))} is unlike the labelled rows."
    if not any(map(any, (_left_out(fit.rows) for fit in layout.fits))):
        for skipped in (span for items in layout.items for span in _left_out(items)):
            yield f"{_quote(skipped)} stands between two rows, and is left out."
            break
    yield from islice(_rival_lists(outcome), 1)


def _rival_lists(outcome: Outcome) -> Iterator[str]:
    def rows_of(node: Node) -> Iterator[list[Any]]:
        return (read_record((node,), parent, text_of)[node.name] for parent in outcome.parents)

    close = [rival for shortfall, rival in outcome.rivals[:12] if shortfall <= _CLOSE_CALL]
    own = list(rows_of(outcome.node)) if close else []
    for rival in close[: 1 + _COMPARED_ROWS // (1 + sum(map(len, own)))]:
        for mine, theirs in zip(own, rows_of(rival), strict=True):
            if theirs and mine != theirs:
                yield _rivalry(*first_difference(mine, theirs))


def _is_title(item: Region, rows: Sequence[Item]) -> bool:
    """Say whether an item reads like a sub-heading: it ends in a colon, or is all bold or capitals."""

    def signs(one: Item) -> set[Hashable]:
        bold = {
            part
            for part in one.parts
            if isinstance(part, Tag) and part.name in CAPTION_TAGS and one.length < 60
        }
        return {*bold, *one.shape.keys() & {("ends", ":")}, *["capitals"] * "".join(one.words).isupper()}

    return (
        len(rows) > 1 and bool(signs(describe_item(item)).difference(*map(signs, rows))) and rows[0].lines < 3
    )


def _left_out(items: Sequence[Region]) -> Iterator[Span]:
    for one, following in pairwise(items):
        between = span_of(one._replace(lo=one.hi, hi=following.tag)) if one.page is following.page else None
        if between and sum(map(str.isalpha, between.text)) > _HEADING:
            yield between
