"""Finding a wrapper's fields on changed pages without its rules, by what its profile remembers."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from math import sqrt
from statistics import fmean
from typing import Any

from wrappers.labelling.known.slots import Slot, echoes_in, slots_in
from wrappers.labelling.known.targets import FieldTarget
from wrappers.page.elements import Element
from wrappers.page.repeats import is_beside_records, runs_in
from wrappers.page.whole import whole_tree
from wrappers.profile import FieldProfile
from wrappers.ranking.shapes import Memory
from wrappers.samples import spread
from wrappers.tree import PLAIN, Field, ListNode, Node, NodePath, dotted, walk
from wrappers.wrapper import Wrapper

LIKELY = 1.35
"""The least score of a reading that is believed."""
_SOUND = 2.0
_MARGIN = 0.15
_SUCCESSION = 0.6
_FINALISTS = 14
_ROWS, _TELLING_ROWS = 16, 4
_NESTED_FINALISTS = 5


@dataclass
class Reading:
    """One way to read a node from each of some parents."""

    score: float
    read: Callable[[Element], Any]
    texts: list[str]
    """Its values in the parents that it was judged on."""
    slots: list[Slot]
    is_anchored: bool
    """Whether a caption, a name or a remembered value speaks for it."""
    is_captioned: bool = False
    build: frozenset[Hashable] = frozenset()
    """The ways in which a list's rows are marked up, each with the heading that they stand under."""
    children: dict[str, Reading] = field(default_factory=dict)
    rival: Reading | None = None
    """The next best that gives other values."""

    @property
    def is_sure(self) -> bool:
        return self.score >= LIKELY and not (self.rival and self.score - self.rival.score < _MARGIN)


class Finder:
    def __init__(
        self,
        wrapper: Wrapper,
        texts: Sequence[str],
        names: Collection[str],
        recalled: Mapping[NodePath, Sequence[str]] | None = None,
    ) -> None:
        """`names` are the top-level nodes to be sought; `recalled`, further values that a field has had."""
        traces = wrapper.profile.traces
        media = {trace.medium for path, trace in traces.items() if path[0] in names}
        self.pages = [whole_tree(wrapper.seen(text), json_only="script" not in media) for text in texts]
        self._slots = cache(lambda parent: slots_in(parent, bool(media - {"", "script"})))
        self._runs = cache(runs_in)
        echoes = [echoes_in(page) for page in self.pages]
        self.sought: dict[NodePath, FieldTarget] = {}
        for path, _ in walk(wrapper.nodes):
            trace = traces.get(path, FieldProfile())
            known = [text for page in echoes for name in trace.echoes for text in page.get(name, ())]
            known += (recalled or {}).get(path, ())
            others = [c for p, t in traces.items() if p[:-1] == path[:-1] for c in t.captions]
            # The thing that the metadata gives other fields for is the page's subject.
            subjects = {
                name.partition(".")[0] for p, t in traces.items() if p[0] != path[0] for name in t.echoes
            }
            keys = [name for name in trace.echoes if len(path) == 1 and name.partition(".")[0] in subjects]
            stated = [text for page in echoes for name in keys for text in page.get(name, ())]
            name = dotted(wrapper.nodes, path).rpartition(".")[2]
            self.sought[path] = FieldTarget(name, trace, known, others, stated)

    def find(
        self, nodes: Sequence[Node], parents: Sequence[Element], above: NodePath = ()
    ) -> dict[str, Reading]:
        """Choose a reading for each node. The surest goes first, and no other may take its values."""
        ranked = {
            node.name: self._fields((*above, node.name), parents)
            if isinstance(node, Field)
            else self._lists(node, (*above, node.name), parents)
            for node in nodes
        }
        columns = {node.name for node in nodes if isinstance(node, Field) and len(nodes) > 1}
        chosen: dict[str, Reading] = {}
        while ranked := {name: readings for name, readings in ranked.items() if readings}:
            name = max(ranked, key=lambda name: ranked[name][0].score)
            best = chosen[name] = ranked[name][0]
            for other in ranked.keys() - {name}:
                if best.score >= LIKELY and not self._are_twins((*above, name), (*above, other)):
                    ranked[other] = [each for each in ranked[other] if not _clash(best, each)]
            memory = Memory(best.texts)
            best.rival = next((each for each in ranked.pop(name)[1:] if _differs(each, best, memory)), None)
        for best in chosen.values():
            # A rival that another field has a better claim to is none.
            rival = best.rival
            if rival and any(
                o is not best and o.score > rival.score + _MARGIN and _clash(o, rival)
                for o in chosen.values()
            ):
                best.rival = None
        readers = {name: best.read for name, best in chosen.items() if best.score >= LIKELY - 0.5}
        for name, best in chosen.items():
            if len(parents) > 1 and name in readers and name in columns:
                others = [read for other, read in readers.items() if other != name]
                self._complete(best, self.sought[*above, name], others)
        return chosen

    def _complete(self, best: Reading, sought: FieldTarget, others: list[Callable[[Element], Any]]) -> None:
        """Let a reading fall back on an evident value in the pages or rows that have another layout."""
        first = best.read

        def read(parent: Element) -> str | None:
            if value := first(parent):
                return str(value)
            taken = [str(text) for other in others if (text := other(parent))]
            slots = (slot for whole in self._slots(parent).values() for _, slot in sought.cuts(whole))
            found = {
                slot.text
                for slot in slots
                if slot.text
                and sought.is_evident(slot)
                and not any(slot.text in t or t in slot.text for t in taken)
            }
            longest = max(found, key=len, default="")
            is_one = all(text in longest for text in found)
            return max(sorted(found), key=sought.likeness) if found and is_one else None

        best.read = read

    def _are_twins(self, one: NodePath, other: NodePath) -> bool:
        a, b = (self.sought[path].trace.samples[:3] for path in (one, other))
        return bool(a and b) and all(x in y or y in x for x, y in zip(a, b, strict=False))

    def _fields(self, path: NodePath, parents: Sequence[Element]) -> list[Reading]:
        sought = self.sought[path]
        if not sought.trace.samples:
            return []
        columns: dict[tuple[Hashable, Hashable], list[Slot]] = defaultdict(list)
        for parent in parents:
            for place, whole in self._slots(parent).items():
                for part, slot in sought.cuts(whole):
                    if slot.text:
                        columns[place, part].append(slot)
        scores = {
            key: sought.score(column, len(parents))
            for key, column in columns.items()
            if any(sought.could_be(slot.text) for slot in column[:4])
        }

        def reading(key: tuple[Hashable, Hashable]) -> Reading:
            def read(parent: Element) -> str | None:
                whole = self._slots(parent).get(key[0])
                slot = dict(sought.cuts(whole)).get(key[1]) if whole else None
                return (slot and slot.text) or None

            column = columns[key]
            anchored, captioned = (
                2 * sum(map(f, column)) > len(column) for f in (sought.is_anchored, sought.is_captioned)
            )
            succeeds = len(column) == len(parents) and scores[key] > 0.8 and sought.is_successor(column)
            score, texts = scores[key] + _SUCCESSION * succeeds, [slot.text for slot in column]
            return Reading(score, read, texts, column, anchored or succeeds, captioned)

        readings = {key: reading(key) for key in sorted(scores, key=lambda key: -scores[key])[:60]}
        if readings and next(iter(readings))[1]:
            _prefer_uncut(next(iter(readings.values())), [r for key, r in readings.items() if not key[1]])
        return sorted(readings.values(), key=lambda each: -each.score)

    def _lists(self, node: ListNode, path: NodePath, parents: Sequence[Element]) -> list[Reading]:
        sought = self.sought[path]
        leaves = [self.sought[p] for p, child in walk(node.children, path) if isinstance(child, Field)]
        if not (leaves := [leaf for leaf in leaves if leaf.trace.samples]):
            return []
        runs: dict[Hashable, list[list[Element]]] = defaultdict(list)
        for parent in parents:
            for key, rows in self._runs(parent).items():
                runs[key].append(rows)
        distinct: dict[tuple[int, ...], Hashable] = {}
        for key, lists in runs.items():
            distinct.setdefault(tuple(id(row) for rows in lists for row in rows), key)
        promise = cache(lambda row: _promise(row, leaves, node.plain))
        usual = sought.trace.found / max(1, sought.trace.seen)
        setting, first_look = {}, {}
        for key in distinct.values():
            lists = runs[key]
            if (inner := fmean(promise(row) for rows in lists[:3] for row in spread(rows, 5))) > 0.2:
                setting[key] = fmean(map(sought.list_score, lists)) - max(
                    0, usual - len(lists) / len(parents)
                )
                first_look[key] = setting[key] + _weighed(inner, lists, sought.trace)
        finalists = sorted(first_look, key=lambda key: -first_look[key])
        count = _FINALISTS * (1 + node.plain) if len(path) == 1 else _NESTED_FINALISTS
        readings = [self._list(node, path, key, runs[key], setting[key]) for key in finalists[:count]]
        found = [reading for reading in readings if reading]
        _prefer_whole(found)
        _prefer_usual_size(found, sought.trace, len(parents))
        if found and node.plain and sought.trace.found == sought.trace.rows == 1:
            _prefer_rows(found)
        return sorted(found, key=lambda reading: -reading.score)

    def _list(
        self, node: ListNode, path: NodePath, key: Hashable, lists: list[list[Element]], setting: float
    ) -> Reading | None:
        every = [row for rows in lists for row in rows]
        children = self.find(node.children, spread(every, _ROWS), path)
        weights = {
            c.name: (t := self.sought[*path, c.name].trace).found / max(1, t.seen) for c in node.children
        }
        if not children or not any(weights.values()):
            return None
        inner = sum(weights[name] * child.score for name, child in children.items()) / sum(weights.values())
        taken = {name: child for name, child in children.items() if node.plain or child.score >= LIKELY - 0.5}

        def read(parent: Element) -> list[Any]:
            rows = (
                {name: child.read(row) for name, child in taken.items()}
                for row in self._runs(parent).get(key, ())
                if not is_beside_records(row)
            )
            return [row[PLAIN] if node.plain else row for row in rows if any(row.values())]

        lead = max(children.values(), key=lambda child: child.score)
        # Rival readings are compared by their texts, so all take them from the same field.
        fields = [c.name for c in node.children if isinstance(c, Field) and c.name in taken]
        key_field = taken[max(fields, key=weights.__getitem__)] if fields else lead
        texts = [str(text) for row in every[:300] if (text := key_field.read(row))]
        slots = [slot for child in children.values() for slot in child.slots]
        # A row of several fields that all fit is no accident.
        fitting = sum(child.score >= LIKELY for child in children.values())
        anchored = fitting > 1 or lead.is_anchored or self.sought[path].is_headed(every[0])
        build = frozenset(
            (
                *(each.kind for each in slot.element.lineage(3)),
                slot.element.heading and slot.element.heading.text,
            )
            for slot in lead.slots
        )
        inner = _weighed(inner, lists, self.sought[path].trace)
        return Reading(inner + setting, read, texts, slots, anchored, build=build, children=children)


def _weighed(score: float, lists: list[list[Element]], trace: FieldProfile) -> float:
    """One good row is less evidence of a list than several."""
    share = sum(map(len, lists)) / max(1, min(trace.rows, _TELLING_ROWS))
    return score - max(0, score - 1) * (1 - sqrt(min(1, share)))


def _promise(row: Element, leaves: Sequence[FieldTarget], plain: bool) -> float:
    """A quick look at whether an element could be a row, before its parts are tried."""
    if row.size > 6 * sum(leaf.shape.longest for leaf in leaves) + (100 if plain else 3000):
        return 0
    text = row.text
    if plain and len(leaves) == 1 and leaves[0].trace.medium in ("", "script"):
        return max(0.25, leaves[0].shape.fit(text)) + 1.5 * leaves[0].memory.recall(text) ** 2 if text else 0
    signs = [
        0.5 * (len(text) >= leaf.shape.shortest)
        + leaf.memory.familiarity(text)
        + 0.5 * bool(leaf.shape.is_telling and leaf.shape.form and leaf.shape.form.search(text[:1000]))
        for leaf in leaves
    ]
    return fmean(signs) + 0.5 * min(1, sum(1 for _ in zip(leaves, row.walk(), strict=False)) / len(leaves))


def _prefer_whole(readings: Sequence[Reading]) -> None:
    """Charge a list for being only a section of another: one nearly as good, or one built just like it."""
    scores, sets = [reading.score for reading in readings], [set(reading.texts) for reading in readings]
    for part, score, own in zip(readings, scores, sets, strict=True):
        charge = 0.0
        for whole, rival, other in zip(readings, scores, sets, strict=True):
            is_kin = len(whole.build) == 1 and whole.build == part.build
            if own < other and (is_kin or rival > score - 0.5):
                charge = max(
                    charge, 0.8 * (1 - len(own) / len(other)), is_kin * (score - rival) / 2 + 0.1 * is_kin
                )
                whole.score = max(whole.score, is_kin * (score + rival) / 2)
        part.score -= charge


def _prefer_usual_size(readings: Sequence[Reading], trace: FieldProfile, parents: int) -> None:
    """A list's best few rows outscore all of them."""
    for part in readings:
        count = 2 * len(part.texts)
        for whole in readings if count < trace.rows * parents else ():
            is_sound = whole.score > max(_SOUND, part.score - 1.2)
            if is_sound and count <= len(whole.texts) and set(part.texts) < set(whole.texts):
                part.score = min(part.score, whole.score - 2 * _MARGIN)


def _prefer_uncut(cut: Reading, others: Sequence[Reading]) -> None:
    """A cut that changes few values only trims the unusual ones to look like the rest."""
    for other in others:
        pairs = list(zip(cut.texts, other.texts, strict=False))
        is_alike = len(other.texts) >= len(cut.texts) and all(a in b for a, b in pairs)
        if is_alike and other.score > cut.score - 0.3 and 2 * sum(a == b for a, b in pairs) > len(pairs):
            other.score = cut.score + 0.01
            return


def _prefer_rows(readings: Sequence[Reading]) -> None:
    """If a list's only known row is now several like ones run together, those are its rows."""
    best = max(readings, key=lambda each: each.score)
    parts = [
        each
        for each in readings
        if len(best.texts) == len(each.build) == 1 < len(each.texts) and _are_parts(each.texts, best.texts[0])
    ]
    if parts:
        rows = max(parts, key=lambda each: each.score)
        rows.score, rows.is_anchored = best.score + _MARGIN, rows.is_anchored or best.is_anchored


def _are_parts(texts: Sequence[str], whole: str) -> bool:
    return all(text in whole for text in texts) and 0.8 * len(whole) < sum(map(len, texts)) <= len(whole)


def _clash(one: Reading, other: Reading) -> bool:
    taken: dict[Element, list[str]] = defaultdict(list)
    for slot in one.slots:
        taken[slot.element].append(slot.text)
    shared = sum(
        any(slot.text in text or text in slot.text for text in taken.get(slot.element, ()))
        for slot in other.slots
    )
    return 2 * shared > len(other.slots) or one.texts == other.texts


def _differs(other: Reading, best: Reading, memory: Memory) -> bool:
    """Whether a reading is something else, and not a copy, a part or another cut of the best."""
    whole = " ".join(best.texts)
    same = (
        sum(memory.recall(text) > 0.7 or text in whole or best.texts[0] in text for text in other.texts)
        if best.texts
        else 0
    )
    return 2 * same < len(other.texts)
