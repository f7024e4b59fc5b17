"""Finding known fields on pages without rules: on a site that has changed, or on another of its kind.

Each way to read a field or a list gets a score, the log-odds that it is right against there being none.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, partial
from itertools import islice
from math import exp, log1p
from statistics import fmean
from typing import Any

from wrappers.labelling.known.columns import Column, Cutter
from wrappers.labelling.known.slots import Slot, echoes_in, hints_of
from wrappers.labelling.known.targets import COLUMN, FINDING, RUN, Features, FieldTarget, scored
from wrappers.page.elements import Element, words_of
from wrappers.page.repeats import is_beside_records, runs_in
from wrappers.page.whole import whole_tree
from wrappers.ranking.shapes import Memory
from wrappers.ranking.weights import Weights, chance
from wrappers.samples import spread
from wrappers.tree import PLAIN, Field, ListNode, Node, NodePath, dotted, walk
from wrappers.wrapper import Wrapper

_VALUES, _PLACES, _ROWS, _READ_ROWS = 5, 6, 8, 300
"""So many of a column's values and places are looked at, and so many of a list's rows."""
_IN_PAGES, _IN_ROWS, _RUNS, _FINALISTS = 15, 4, 14, 6
"""So many columns and runs are looked at closely. Of the runs, the finalists are then read whole."""
_SHORT_ROW = 20
_ANCHORS = ("caption_word", "named_near", "telling_tag", "successor", "heading", "heading_word", "named")


@dataclass(eq=False)
class Reading:
    """One way to read a node from each of some parents."""

    weights: Weights
    features: Features
    read: Callable[[Element], Any]
    texts: list[str]
    """Its values in the parents that it was judged on. For a list, those of its first field."""
    slots: list[Slot]
    parents: Sequence[Element]
    children: dict[str, Reading] = field(default_factory=dict)
    link_texts: list[str] = field(default_factory=list)
    others: list[Reading] = field(default_factory=list)
    """The readings that it was chosen over, best first."""

    @property
    def score(self) -> float:
        return scored(self.weights, self.features)

    @property
    def is_anchored(self) -> bool:
        """Whether a caption, a name or a remembered value speaks for it, or several fields that fit."""
        own = self.features
        is_recalled = max(own.get("recalled", 0), own.get("stated", 0)) > 0.7 and not own.get("same_kind")
        fitting = [child for child in self.children.values() if child.score > 0]
        is_named = any(own.get(name) for name in _ANCHORS)
        return is_named or is_recalled or len(fitting) > 1 or any(child.is_anchored for child in fitting)

    @cached_property
    def build(self) -> frozenset[tuple[Hashable, ...]]:
        """The ways in which its values are marked up, each with the heading that they stand under."""
        elements = (slot.element for slot in next(iter(self.children.values()), self).slots)
        return frozenset((*(up.kind for up in e.lineage(3)), e.heading and e.heading.text) for e in elements)

    @cached_property
    def rival(self) -> Reading | None:
        """The next best that is something else, and not a copy, a part or another cut of it."""
        memory, whole = Memory(self.texts), " ".join(self.texts)
        for other in self.others:
            same = sum(memory.recall(t) > 0.7 or t in whole or self.texts[0] in t for t in other.texts)
            if 2 * same < len(other.texts):
                return other
        return None

    @property
    def is_sure(self) -> bool:
        """Whether it is the right thing, though perhaps not all of it."""
        return self.score > max(
            FINDING.least, self.rival.score + FINDING.margin if self.rival else FINDING.least
        )

    @property
    def chance(self) -> float:
        """That its values are right, but for their signs and case."""
        top, bare = self.score, _bare(self.texts)
        odds = [(exp(min(30, each.score - top)), _bare(each.texts) == bare) for each in (self, *self.others)]
        return sum(own for own, agrees in odds if agrees) / (exp(min(30, -top)) + sum(own for own, _ in odds))


class Finder:
    def __init__(
        self,
        wrapper: Wrapper,
        texts: Sequence[str],
        names: Collection[str],
        recalled: Mapping[NodePath, Sequence[str]] | None = None,
        like: Sequence[Wrapper] = (),
    ) -> None:
        """`names` are the top-level nodes to be sought; `recalled`, further values that a field has had.

        With `like`, the wrapper gives only the tree, and all that is known comes from those other sites.
        """
        profiles = [each.profile.traces for each in like or [wrapper]]
        media = {trace.medium for own in profiles for path, trace in own.items() if path[0] in names}
        json_only = bool(like) or "script" not in media
        self.pages = [whole_tree(wrapper.seen(text), json_only=json_only, apps=True) for text in texts]
        self._traces = wrapper.profile.traces
        self._echoes = [echoes_in(page) for page in self.pages]
        self.sought: dict[NodePath, FieldTarget] = {}
        for path, _ in walk(wrapper.nodes):
            traces = [own[path] for own in profiles if path in own]
            name = dotted(wrapper.nodes, path).rpartition(".")[2]
            keys = dict.fromkeys(key for trace in traces for key in trace.echoes)
            if path[-1] == PLAIN:
                if like and not any(key in page for page in self._echoes for key in keys):
                    keys = {
                        key: None
                        for page in self._echoes
                        for key in page
                        if words_of(name) & words_of(key.rpartition(".")[2])
                    }
                # What was a list's only row may have been several in one.
                traces = [replace(t, lengths=(_SHORT_ROW, *t.lengths)) if t.found == 1 else t for t in traces]
            siblings = (t for own in profiles for p, t in own.items() if p[:-1] == path[:-1])
            self.sought[path] = FieldTarget(
                name,
                traces,
                is_own=not like,
                recalled=(recalled or {}).get(path, ()),
                stated=(text for page in self._echoes for key in keys for text in page.get(key, ()) if text),
                share=len(traces) / sum(not path[1:] or path[:-1] in own for own in profiles),
                frame=("", "") if path[1:] else (self._said("<title>") + " ", self._said("og:url")),
                rivals=(caption for trace in siblings for caption in trace.captions),
            )
        self._runs = cache(runs_in)
        self._cutters: dict[NodePath, Cutter] = {}
        self._promises: dict[tuple[Element, FieldTarget], float] = {}

    def find(
        self, nodes: Sequence[Node], parents: Sequence[Element], above: NodePath = ()
    ) -> dict[str, Reading]:
        """Choose a reading for each node. The surest goes first, and its values count against the others."""
        fields = [
            (*above, n.name)
            for n in nodes
            if isinstance(n, Field) and self.sought[*above, n.name].trace.samples
        ]
        ranked = self._fields(fields, parents) if fields else {}
        ranked |= {
            n.name: self._lists(n, (*above, n.name), parents) for n in nodes if isinstance(n, ListNode)
        }
        chosen: dict[str, Reading] = {}
        while ranked := {name: sorted(own, key=_rank) for name, own in ranked.items() if own}:
            name = min(
                ranked, key=lambda name: (self._turn((*above, name), ranked[name][0]), _rank(ranked[name][0]))
            )
            best, *others = ranked.pop(name)
            best.others, chosen[name] = others, best
            for other, readings in ranked.items() if best.score > 0 else ():
                for reading in readings if not self._are_twins((*above, name), (*above, other)) else ():
                    if relation := _relation(reading, best):
                        reading.features[relation] = 1
        return chosen

    def _turn(self, path: NodePath, best: Reading) -> int:
        """A date or a price goes before the text that may hold it, and a link after the text that it is on."""
        return self.sought[path].is_address - (best.features.get("same_kind", 0) > 0.5)

    def _said(self, key: str) -> str:
        return " ".join(text for page in self._echoes for text in page.get(key, ())[:1]).casefold()

    def of_subject(self, name: str) -> set[str]:
        """Give what the metadata says for a top-level field, of the thing that it gives the others for."""
        subjects = {
            key.partition(".")[0] for p, t in self._traces.items() if p[0] != name for key in t.echoes
        }
        keys = [key for key in self.sought[name,].trace.echoes if key.partition(".")[0] in subjects]
        return {text for page in self._echoes for key in keys for text in page.get(key, ())}

    def _are_twins(self, one: NodePath, other: NodePath) -> bool:
        a, b = (self.sought[path].trace.samples[:3] for path in (one, other))
        return bool(a and b) and all(x in y or y in x for x, y in zip(a, b, strict=False))

    def _fields(self, paths: list[NodePath], parents: Sequence[Element]) -> dict[str, list[Reading]]:
        if not (cutter := self._cutters.get(paths[0])):
            targets = [self.sought[path] for path in paths]
            cutter = self._cutters[paths[0]] = Cutter(
                sorted({kind for each in targets for kind in each.kinds}),
                [each.form for each in targets if each.form],
                sorted({pair for each in targets for pair in each.affixes}),
                {name for each in targets for name in each.attributes} if paths[0][1:] else None,
            )
        columns = cutter.columns(parents)
        return {path[-1]: _readings(self.sought[path], cutter, columns, parents) for path in paths}

    def _lists(self, node: ListNode, path: NodePath, parents: Sequence[Element]) -> list[Reading]:
        sought = self.sought[path]
        leaves = [self.sought[p] for p, child in walk(node.children, path) if isinstance(child, Field)]
        if not (leaves := [leaf for leaf in leaves if leaf.trace.samples]):
            return []
        leaves = [leaf for leaf in leaves if not leaf.is_address] or leaves  # Any menu has links.
        shares = [leaf.share * leaf.usual for leaf in leaves]
        runs: dict[Hashable, list[list[Element]]] = defaultdict(list)
        for parent in parents:
            for key, rows in self._runs(parent).items():
                runs[key].append(rows)
        distinct = {
            tuple(row for rows in lists for row in rows): key for key, lists in reversed(runs.items())
        }
        settings, first_look = {}, {}
        for every, key in reversed(distinct.items()):
            rows = every[len(every) // 6 :: len(every) // 3 + 1]
            promise = fmean(
                [self._promise(row, leaf, node.plain) for row in rows for leaf in leaves], shares * len(rows)
            )
            if promise > FINDING.least_promise:
                settings[key] = _mean([sought.of_list(rows) for rows in runs[key][:3]])
                settings[key]["gaps"] = max(0, sought.usual - len(runs[key]) / len(parents))
                first_look[key] = scored(RUN, settings[key]) + FINDING.promise * promise
        keys = sorted(first_look, key=lambda key: -first_look[key])[: _RUNS // len(path) ** 2]
        found = (self._list(node, path, key, runs[key], settings[key], parents) for key in keys)
        finalists: dict[str, Reading] = {}
        for reading in sorted(filter(None, found), key=_rank):
            if len(finalists) < _FINALISTS:
                finalists.setdefault(repr(list(map(reading.read, parents))), reading)
        readings = list(finalists.values())
        for reading in readings:
            rows = [row for parent in parents for row in reading.read(parent)]
            name = next(iter(reading.children))
            reading.texts = [
                str(text) for row in rows[:_READ_ROWS] if (text := row if node.plain else row[name])
            ]
            reading.features |= self.sought[*path, name].of_rows(reading.texts) if reading.texts else {}
        _compare(readings := [reading for reading in readings if reading.texts])
        return readings

    def _promise(self, element: Element, leaf: FieldTarget, is_whole: bool) -> float:
        """A quick look: the chance that an element, or else something in it, is a field's value."""
        if is_whole and not leaf.is_address:
            is_short = element.size < 6 * leaf.shape.longest + 1000
            return chance(FINDING.glance * leaf.glance(element.text)) if is_short and element.text else 0
        if element.size > 20_000:
            return 0
        if (known := self._promises.get((element, leaf))) is None:
            texts = [element.attributes.get(leaf.trace.medium, "")]
            if not leaf.is_address:
                texts += [" ".join(part.split()) for part in element.content if isinstance(part, str)]
            own = (chance(FINDING.glance * leaf.glance(text)) for text in texts if text)
            inner = (self._promise(child, leaf, False) for child in element.children if child.tag != "script")
            known = self._promises[element, leaf] = max([0, *own, *inner])
        return known

    def _list(
        self,
        node: ListNode,
        path: NodePath,
        key: Hashable,
        lists: list[list[Element]],
        setting: Features,
        parents: Sequence[Element],
    ) -> Reading | None:
        sample = spread([row for rows in lists for row in rows if not is_beside_records(row)], _ROWS)
        children = self.find(node.children, sample, path) if sample else {}
        usual = {
            child.name: (own := self.sought[*path, child.name]).usual * own.share for child in node.children
        }
        taken = [name for name, child in children.items() if node.plain or child.score > FINDING.least]
        if not taken or not any(usual.values()):
            return None
        # Rival readings are compared by their texts, so all take them from the same field if they can.
        first = min(
            taken,
            key=lambda name: (
                bool(children[name].children),
                self.sought[*path, name].is_address,
                -len(children[name].texts),
                list(usual).index(name),
            ),
        )
        children = {first: children[first], **children}

        @cache
        def read(parent: Element) -> list[Any]:
            elements = (row for row in self._runs(parent).get(key, ()) if not is_beside_records(row))
            rows = ({name: children[name].read(row) for name in taken} for row in elements)
            return [
                row[PLAIN] if node.plain else row
                for row in rows
                if 2 * sum(map(bool, row.values())) >= len(taken) - (len(taken) > 2)
            ]

        scores = [(usual[name], child.score) for name, child in children.items()]
        lead = children[first]
        features = setting | {
            "bias": 1,
            "own_bias": self.sought[path].is_own,
            "fields": sum(share * chance(score) for share, score in scores) / sum(usual.values()),
            "strength": sum(share * max(-3, min(12, score)) for share, score in scores) / sum(usual.values()),
            "several": log1p(sum(share**0.5 * chance(score) for share, score in scores)) * (not node.plain),
            "unfilled": 1 - len(lead.texts) / len(sample),
            "unread": node.plain
            * max(0, 1 - sum(map(len, lead.texts)) / max(1, sum(row.size for row in sample))),
            "builds": (len({each[:-1] for each in lead.build}) - 1) / len(sample),
            "headings": (len({each[-1] for each in lead.build}) - 1) / len(sample) * node.plain,
        }
        slots = [slot for name in taken for slot in children[name].slots]
        return Reading(RUN, features, read, lead.texts, slots, parents, children)


def _readings(
    sought: FieldTarget, cutter: Cutter, columns: Sequence[Column], parents: Sequence[Element]
) -> list[Reading]:
    """Score the likeliest columns as one field. All places that give the same values add to their evidence."""
    most = _IN_ROWS if parents[0].parent else _IN_PAGES
    looks = {
        column: sum(map(sought.glance, column.sample)) / len(column.sample)
        + COLUMN.gaps * max(0, sought.usual - len(column.found) / len(parents))
        for column in columns
        if sought.could_be(column)
    }
    ranked = sorted(looks, key=looks.__getitem__, reverse=True)
    hinted = (column for column in ranked[most:] if not sought.hints.isdisjoint(column.hints))
    readings = []
    for column in (*ranked[:most], *islice(hinted, most)):
        slots = sorted(column.places, key=lambda slot: sought.hints.isdisjoint(hints_of(slot)))[:_PLACES]
        own = {slot: sought.of_place(slot) for slot in slots}
        best = max(slots, key=lambda slot: scored(COLUMN, own[slot]))
        features = _mean(list(map(sought.of_value, spread(column.found, _VALUES))))
        features |= sought.of_column(column.found, len(parents)) | own.pop(best)
        for place in own.values():
            features |= {
                name: x for name, x in place.items() if x > features[name] and vars(COLUMN)[name] > 0
            }
        features["copies"] = min(
            3, log1p(len({(slot.element.parent, slot.attribute) for slot in column.places}) - 1)
        )
        features["media"] = len({slot.medium for slot in slots}) > 1
        key = column.places[best]
        shown = [slot for parent in parents if (slot := cutter.slots(parent).get(key))]
        readings.append(Reading(COLUMN, features, partial(cutter.read, key), column.found, shown, parents))
        readings[-1].link_texts = [slot.element.text for slot in slots if slot.attribute == "href"]
    for cut in readings:
        if any(slot.cut for slot in cut.slots):
            cut.features["trimmed"] = any(_is_trimmed(cut, other) for other in readings if other is not cut)
    return readings


def _is_trimmed(cut: Reading, other: Reading) -> bool:
    """A cut that changes few values only trims the unusual ones to look like the rest."""
    pairs = list(zip(cut.texts, other.texts, strict=False))
    return (
        len(cut.texts) == len(other.texts)
        and all(a in b for a, b in pairs)
        and 2 * sum(a == b for a, b in pairs) >= len(pairs)
    )


def _compare(readings: Sequence[Reading]) -> None:
    """Mark the lists that are only a section of another that is nearly as good, or built just like it."""
    sets = [set(reading.texts) for reading in readings]
    for part, own in zip(readings, sets, strict=True):
        section = kin = 0.0
        for whole, other in zip(readings, sets, strict=True):
            if own < other:
                left = 1 - len(own) / len(other)
                section = max(
                    section, left**0.5 * chance(whole.features["strength"] - part.features["strength"] + 1)
                )
                kin = max(kin, not whole.features["builds"] and not whole.features["unfilled"])
        part.features |= {"section": section, "section_of_like": kin}
        if len(part.texts) == 1:
            part.features["glued"] = any(
                len(each.build) == 1 < len(each.texts) and _is_glued(part.texts[0], each.texts)
                for each in readings
            )


def _is_glued(row: str, rows: Sequence[str]) -> bool:
    return row in rows or (all(each in row for each in rows) and sum(map(len, rows)) > 0.7 * len(row))


def _rank(reading: Reading) -> float:
    return -reading.score


def _mean(features: Sequence[Features]) -> Features:
    sums = map(sum, zip(*(each.values() for each in features), strict=True))
    return {name: total / len(features) for name, total in zip(features[0], sums, strict=True)}


def _bare(texts: Sequence[str]) -> list[str]:
    return [re.sub(r"[.,]00\b|\W", "", text).casefold() for text in texts]


def _relation(one: Reading, chosen: Reading) -> str | None:
    """Name the feature that says how a reading stands to one that is chosen, if they share their text."""
    if one.texts == chosen.texts:
        return "copy"
    if one.children or chosen.children:
        return "holds" if 2 * len(set(one.texts) & set(chosen.texts)) > len(set(one.texts)) else None
    if one.link_texts:
        return "on_field" if any(text in link for link in one.link_texts for text in chosen.texts) else None
    for name, outer, inner in (("holds", one, chosen), ("within", chosen, one)):
        whole = "\n".join(outer.texts)
        if outer.slots[0].attribute in ("", "content", "title", "alt") and 2 * sum(
            text in whole for text in inner.texts
        ) > len(one.texts):
            return name
    return None
