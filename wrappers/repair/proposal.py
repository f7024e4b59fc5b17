"""Turning what the finder is sure of into labels, and what it is not into reasons."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from wrappers.drift.verdict import quoted
from wrappers.example import MORE, Example, cells
from wrappers.labelling.known.finder import Finder
from wrappers.labelling.known.readings import FINDING, Reading
from wrappers.tree import ListNode, Node, NodePath, Record, dotted
from wrappers.wrapper import Wrapper

_PAGES = 3
_ROWS = 30
_RARE = 0.5
"""A field of a list that was in fewer of its rows may well be in none of the new ones."""


@dataclass(frozen=True)
class Proposal:
    labels: list[Record]
    """For each of the finder's pages."""
    unsure: dict[str, str]


def propose(wrapper: Wrapper, finder: Finder, needed: set[str], wanted: set[str]) -> Proposal:
    """Label the top-level nodes that are `needed`, and those `wanted` if the pages clearly have them."""
    nodes = [node for node in wrapper.nodes if node.name in needed | wanted or not isinstance(node, ListNode)]
    readings = finder.find(nodes, finder.pages)
    proposal = Proposal([{} for _ in finder.pages], {})
    for node in nodes:
        reading = readings.get(node.name)
        doubts = dict(_doubts(wrapper, (node.name,), node, reading))
        if node.name in needed:
            proposal.unsure.update(doubts)
        if (
            not reading
            or doubts
            or not (node.name in needed or (node.name in wanted and reading.is_anchored))
        ):
            continue
        values = [reading.read(page) for page in finder.pages]
        shown = [number for number, value in enumerate(values) if value]
        for number in shown[:_PAGES]:
            proposal.labels[number][node.name] = first_rows(values[number])
    return proposal


def _doubts(
    wrapper: Wrapper, path: NodePath, node: Node, reading: Reading | None
) -> Iterator[tuple[str, str]]:
    name, trace = dotted(wrapper.nodes, path), wrapper.profile.traces.get(path)
    if not reading or reading.score <= FINDING.least:
        if len(path) == 1 or (trace and trace.found > _RARE * trace.seen):
            guess = f"; the nearest is {quoted(tuple(reading.texts))}" if reading else ""
            yield name, f"nothing on the pages is enough like its old values{guess}"
    elif reading.rival and not reading.is_sure:
        yield name, f"it could be {quoted(tuple(reading.texts))}, or {quoted(tuple(reading.rival.texts))}"
    elif isinstance(node, ListNode) and not node.plain:
        for child in node.children:
            yield from _doubts(wrapper, (*path, child.name), child, reading.children.get(child.name))


def first_rows(value: Any, count: int = _ROWS) -> Any:
    """Cut long lists, and say nothing of what was not found: it may stand elsewhere in that row."""
    if isinstance(value, dict):
        return {name: first_rows(held, count) for name, held in value.items() if held}
    if isinstance(value, list):
        return [*(first_rows(row, count) for row in value[:count]), *[MORE] * (len(value) > count)]
    return value


def bears_out(wrapper: Wrapper, example: Example) -> bool:
    """Whether a wrapper gives each field as often as the labels do, and mostly the same values."""
    given, read = (Counter(cells(each)) for each in (example.data, wrapper.extract(example.text)))
    labelled, found, agreed = (
        Counter(path for path, _ in each.elements()) for each in (given, read, given & read)
    )
    return all(found[path] >= count and agreed[path] >= 0.8 * count for path, count in labelled.items())
