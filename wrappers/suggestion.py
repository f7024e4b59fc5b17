"""Active learning: the pages on which a wrapper's surviving rules disagree are the ones to label."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import zip_longest
from math import log2
from typing import Any

from wrappers.extraction import read_record
from wrappers.ranking.patterns import pattern_of
from wrappers.rules.compiled import RawPage
from wrappers.rules.regions import Region, whole
from wrappers.rules.values import text_of
from wrappers.tree import Field, Node, NodePath, Record, dotted, values_at, walk, with_node
from wrappers.wrapper import Wrapper


@dataclass(frozen=True)
class Reason:
    """`kind` is `rivals` (the wrapper's value first, then theirs), `missing` or `unusual`."""

    field: str
    kind: str
    values: tuple[str | None, ...]
    weight: float

    def __str__(self) -> str:
        shown = ["nothing" if value is None else f'"{shorten(value)}"' for value in self.values]
        if self.kind == "rivals":
            return f"{self.field}: {shown[0]}, but other rules that fit give {' or '.join(shown[1:])}"
        return f"{self.field}: " + (
            "nothing found" if self.kind == "missing" else f"{shown[0]} is unlike the others"
        )


@dataclass(frozen=True)
class Suggestion:
    page: str
    score: float
    reasons: tuple[Reason, ...]


def shorten(text: str, most: int = 60) -> str:
    return text if len(text) <= most else f"{text[: most - 20]}…{text[-19:]}"


def suggest(wrapper: Wrapper, pages: Iterable[tuple[str, str]]) -> list[Suggestion]:
    """Rank `(name, text)` pairs, the one most worth labelling first."""
    fields = [path for path, node in walk(wrapper.nodes) if isinstance(node, Field)]
    usual: dict[NodePath, Counter[tuple[str, int]]] = defaultdict(Counter)
    seen = []
    for name, text in pages:
        page = whole(RawPage(wrapper.seen(text)))
        record = read_record(wrapper.nodes, page, text_of)
        examples = {}
        for path in fields:
            values = values_at(wrapper.nodes, record, path) or [None]
            usual[path].update(map(_outline, values))
            examples[path] = {_outline(value): value and shorten(value) for value in values}
        seen.append((name, list(_disagreements(wrapper, page, record)), examples))
    ranked = []
    for name, reasons, examples in seen:
        disputed = {reason.field for reason in reasons}
        oddities = (_oddity(dotted(wrapper.nodes, path), examples[path], usual[path]) for path in fields)
        reasons += [reason for reason in oddities if reason and reason.field not in disputed]
        reasons.sort(key=lambda reason: -reason.weight)
        ranked.append(Suggestion(name, round(sum(reason.weight for reason in reasons), 3), tuple(reasons)))
    return sorted(ranked, key=lambda suggestion: -suggestion.score)


def _disagreements(wrapper: Wrapper, page: Region, record: Record) -> Iterator[Reason]:
    rivals: dict[NodePath, list[Node]] = defaultdict(list)
    for path, node in wrapper.rivals:
        rivals[path].append(node)
    for path, nodes in rivals.items():
        branch = tuple(node for node in wrapper.nodes if node.name == path[0])
        own = values_at(branch, record, path)
        trees = [with_node(branch, path, node) for node in nodes]
        others = [values_at(tree, read_record(tree, page, text_of), path) for tree in trees]
        differences = [(n, first_difference(own, other)) for n, other in enumerate(others) if other != own]
        if differences:
            mine = differences[0][1][0]
            theirs = dict.fromkeys(pair[1] for _, pair in differences if pair[0] == mine)
            # The rivals stand best first, and one that only fails says less than one that answers.
            weight = sum((1 if pair[1] else 0.4) / (n + 1) for n, pair in differences)
            yield Reason(dotted(wrapper.nodes, path), "rivals", (mine, *theirs), 0.5 + weight)


def first_difference(one: list[Any], other: list[Any]) -> tuple[str | None, str | None]:
    """Return the first values, or rows as text, that differ between two extractions of a node."""
    for a, b in zip_longest(one, other):
        if a != b:
            if isinstance(a, list) or isinstance(b, list):
                return first_difference(a or [], b or [])
            return _as_text(a), _as_text(b)
    return None, None


def _as_text(value: Any) -> str | None:
    parts = value.values() if isinstance(value, dict) else value if isinstance(value, list) else None
    return value if parts is None else " | ".join(filter(None, map(_as_text, parts)))


def _outline(value: str | None) -> tuple[str, int]:
    return ("", -1) if value is None else ("".join(sorted(set(pattern_of(value)))), int(log2(len(value) + 8)))


def _oddity(
    field: str, values: dict[tuple[str, int], str | None], usual: Counter[tuple[str, int]]
) -> Reason | None:
    if ("", -1) in values:
        return Reason(field, "missing", (None,), 0.6)
    rarest = min(values, key=lambda outline: usual[outline])
    # Among values that all differ in outline, none is unusual.
    surprise = (usual.most_common(1)[0][1] - usual[rarest]) / usual.total()
    return (
        Reason(field, "unusual", (values[rarest],), 0.5 * surprise)
        if surprise > 0.4 and usual[rarest] < usual.total() / 8
        else None
    )
