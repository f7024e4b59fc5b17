"""The readings of a list: the likeliest runs of its pages or rows, each with its children's readings."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import cache
from math import log1p
from statistics import fmean
from typing import Any

from wrappers.example import cells
from wrappers.labelling.known.makeup import KINDS, as_known
from wrappers.labelling.known.readings import FINDING, RUN, Features, Reading, best_first, mean_of, scored
from wrappers.labelling.known.targets import FieldTarget
from wrappers.page.elements import Element
from wrappers.page.repeats import is_beside_records
from wrappers.ranking.weights import chance
from wrappers.samples import spread
from wrappers.tree import PLAIN, Field, ListNode, NodePath, walk

_RUNS, _FINALISTS = 14, 6
"""So many runs are looked at closely, and the best of those are read whole."""
_ROWS, _READ_ROWS, _LARGEST_ROW, _LINE = 8, 300, 20_000, 250


class Rows:
    def __init__(
        self,
        node: ListNode,
        path: NodePath,
        targets: Mapping[NodePath, FieldTarget],
        runs_in: Callable[[Element], dict[Hashable, list[Element]]],
        find_children: Callable[[Sequence[Element]], dict[str, Reading]],
    ) -> None:
        self._plain, self._depth, self._target = node.plain, len(path), targets[path]
        self._runs_in, self._find_children = runs_in, find_children
        self._children = {child.name: targets[*path, child.name] for child in node.children}
        leaves = [targets[at] for at, child in walk(node.children, path) if isinstance(child, Field)]
        leaves = [leaf for leaf in leaves if leaf.trace.samples]
        self._leaves = [leaf for leaf in leaves if not leaf.is_address] or leaves  # Any menu has links.
        self._given = set().union(*(leaf.values.given for leaf in leaves))
        self._inside = cache(self._promise_inside)

    def readings(self, parents: Sequence[Element]) -> list[Reading]:
        runs: dict[Hashable, list[list[Element]]] = defaultdict(list)
        for parent in parents if self._leaves else ():
            for key, rows in self._runs_in(parent).items():
                runs[key].append(rows)
        distinct = {tuple(row for rows in own for row in rows): key for key, own in reversed(runs.items())}
        settings, first_look = {}, {}
        for every, key in reversed(distinct.items()):
            promise = fmean(map(self._promise, every[len(every) // 6 :: len(every) // 3 + 1]))
            if promise > FINDING.least_promise:
                settings[key] = mean_of([self._target.of_list(rows) for rows in runs[key][:3]])
                settings[key]["gaps"] = max(0, self._target.usual - len(runs[key]) / len(parents))
                first_look[key] = scored(RUN, settings[key]) + FINDING.promise * promise
        keys = sorted(first_look, key=lambda key: -first_look[key])[: _RUNS // self._depth**2]
        finalists: dict[str, Reading] = {}
        for reading in best_first(filter(None, (self._reading(key, settings[key], parents) for key in keys))):
            if len(finalists) == _FINALISTS:
                break
            records = [row for parent in parents for row in reading.read(parent)]
            first = next(iter(reading.children))
            values = (row if self._plain else row[first] for row in records[:_READ_ROWS])
            if texts := [str(value) for value in values if value]:
                reading.texts = texts
                reading.features |= self._children[first].values.of_rows(texts)
                finalists.setdefault(repr(records), reading)
        for reading in finalists.values():
            reading.features |= _among(reading, list(finalists.values()))
            if not self._target.is_own and not self._plain:
                reading.features["other_section"] = reading.features["section"]
                reading.features["other_typed"] = self._typed(reading)
        return list(finalists.values())

    def _typed(self, reading: Reading) -> float:
        """From 0.5 if its rows have a date, price or code as the known lists do, to -0.5 if not."""
        typed = {name: each for name, each in self._children.items() if each.values.is_typed}
        found = (
            typed[name].weight
            for name, child in reading.children.items()
            if name in typed and child.score > FINDING.least
            if child.features.get("same_kind", 0) + child.features.get("same_code", 0) > 0.3
        )
        return max(found, default=0) - max((each.weight for each in typed.values()), default=0) / 2

    def _promise(self, row: Element) -> float:
        """A quick look at whether an element could be a row, before its parts are tried."""
        first = self._leaves[0]
        if row.size > _LARGEST_ROW:
            return 0
        if self._plain and not first.is_address:
            return _promise(row.text, first) if row.size < 6 * first.shape.longest + 1000 else 0
        return fmean(
            [self._inside(row, leaf) for leaf in self._leaves], [leaf.weight for leaf in self._leaves]
        )

    def _promise_inside(self, element: Element, leaf: FieldTarget) -> float:
        texts = [element.attributes.get(name, "") for name in leaf.attributes if leaf.is_address]
        texts = texts or [
            element.attributes.get(leaf.trace.medium, ""),
            *(" ".join(part.split()) for part in element.content if isinstance(part, str)),
        ]
        inner = [self._inside(child, leaf) for child in element.children if child.tag != "script"]
        return max([*(_promise(text, leaf) for text in texts), *inner])

    def _rows(self, key: Hashable, parent: Element) -> list[Element]:
        return [row for row in self._runs_in(parent).get(key, ()) if not is_beside_records(row)]

    def _reading(self, key: Hashable, setting: Features, parents: Sequence[Element]) -> Reading | None:
        every = [row for parent in parents for row in self._rows(key, parent)]
        known = [
            row
            for row in every
            if self._given and any(as_known(each.text) in self._given for each in row.walk())
        ]
        sample = list(dict.fromkeys([*spread(known, _ROWS), *spread(every, _ROWS)]))[:_ROWS]
        children = self._find_children(sample) if sample else {}
        taken = [
            name
            for name in self._children
            if name in children and (self._plain or children[name].score > FINDING.least)
        ]
        if not taken:
            return None
        # Rival readings are compared by their texts, so all take them from the same field if they can.
        first = min(
            taken,
            key=lambda n: (bool(children[n].children), self._children[n].is_address, -len(children[n].texts)),
        )
        lead = children[first]

        @cache
        def read(parent: Element) -> list[Any]:
            rows = ({name: children[name].read(row) for name in taken} for row in self._rows(key, parent))
            enough = len(taken) - (len(taken) > 2)
            return [
                row[PLAIN] if self._plain else row
                for row in rows
                if 2 * sum(map(bool, row.values())) >= enough
            ]

        scores = [(self._children[name].weight, child.score) for name, child in children.items()]
        worst = -3 if self._target.is_own or self._plain else -2  # Another site may well lack a field.
        total = sum(child.weight for child in self._children.values())
        features = setting | {
            "bias": 1,
            "own_bias": self._target.is_own,
            "fields": sum(weight * chance(score) for weight, score in scores) / total,
            "strength": sum(weight * max(worst, min(12, score)) for weight, score in scores) / total,
            "several": not self._plain
            and log1p(sum(weight**0.5 * chance(score) for weight, score in scores)),
            "given_gaps": bool(self._given)
            and fmean(children[name].features.get("gaps", 0) for name in taken),
            "unfilled": 1 - min(1, len(lead.texts) / len(sample)),
            "unread": self._plain
            and max(0, 1 - len("".join(lead.texts)) / max(1, sum(row.size for row in sample))),
            "builds": (len({each[:-1] for each in lead.build}) - 1) / len(sample),
            "headings": self._plain and (len({each[-1] for each in lead.build}) - 1) / len(sample),
        }
        return Reading(features, read, lead.texts, lead.slots, parents, {first: lead, **children})


def _promise(text: str, leaf: FieldTarget) -> float:
    """On another site, a date or a price may stand inside a longer text."""
    inner = () if leaf.is_own else (KINDS[kind].search(text[:_LINE]) for kind in leaf.values.typed_kinds)
    texts = [text, *(found[0] for found in inner if found)]
    return chance(FINDING.glance * max(map(leaf.values.glance, texts))) if text else 0


def _values(reading: Reading) -> set[str]:
    return {text for parent in reading.parents for _, text in cells(reading.read(parent))}


def _among(part: Reading, readings: Sequence[Reading]) -> Features:
    """Say whether a list is only a section of another, or a lone row that another has as several."""
    own, size, strength = _values(part), len(set(part.texts)), part.features["strength"]
    wholes = [
        each
        for each in readings
        if len(set(each.texts)) > size
        and len(own - _values(each)) <= len(own) / 2 * bool(len(part.children) > 1)
    ]
    sections = (
        (1 - size / len(set(each.texts))) ** 0.5 * chance(each.features["strength"] - strength + 1)
        for each in wholes
    )
    row = part.texts[0] if len(part.texts) == 1 else ""
    alike = [each.texts for each in readings if row and len(each.build) == 1 < len(each.texts)]
    return {
        "section": max(sections, default=0),
        "section_of_like": any(
            not each.features["builds"] and not each.features["unfilled"] for each in wholes
        ),
        "glued": any(
            row in rows or (all(each in row for each in rows) and len("".join(rows)) > 0.7 * len(row))
            for rows in alike
        ),
    }
