"""A second opinion on one page: where the profile finds each field, against what the rules give."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from statistics import fmean
from typing import NamedTuple

from wrappers.drift.notices import frame_of
from wrappers.drift.verdict import Kind
from wrappers.labelling.known.finder import Finder
from wrappers.labelling.known.readings import FINDING, Reading
from wrappers.labelling.known.targets import FieldTarget
from wrappers.page.captions import as_caption
from wrappers.ranking.shapes import Memory
from wrappers.tree import PLAIN, Field, ListNode, Node, NodePath, values_at, walk
from wrappers.wrapper import Wrapper

_CONVINCING = 1.0
_CUT_SHORT = 0.7
_FEW = 4
_ALIKE = 0.6
_BETTER = 0.45
_LARGE = 500_000
_LONGEST_AFFIX = 30


class Objection(NamedTuple):
    kind: Kind
    new: tuple[str, ...]
    shown: tuple[str, ...]
    other: NodePath = ()
    """The field whose values this one gives; for a list, the field that `new` and `shown` are of."""


def second_opinion(wrapper: Wrapper, text: str, names: Collection[str]) -> dict[NodePath, Objection]:
    """Look for the top-level nodes with these names, and say where the record differs from what is found."""
    record = wrapper.extract(text)
    if len(text) > _LARGE:  # Opening megabytes of script is slow, and a key that is found is seldom wrong.
        scripted = {path[0] for path, trace in wrapper.profile.traces.items() if trace.medium == "script"}
        names = [name for name in names if name not in scripted or not record[name]]
    finder = Finder(wrapper, [text], names)
    nodes = [node for node in wrapper.nodes if node.name in names or isinstance(node, Field)]
    readings = finder.find(nodes, finder.pages)
    readings = {name: reading for name, reading in readings.items() if reading.score >= _CONVINCING}
    found = {name: reading.read(finder.pages[0]) for name, reading in readings.items()}
    fields = [path for path, node in walk(wrapper.nodes) if isinstance(node, Field)]
    own, shown = (
        {path: [value for value in values_at(wrapper.nodes, each, path) if value] for path in fields}
        for each in (record, found)
    )
    objections: dict[NodePath, Objection] = {}
    for path, node, reading in _paired(nodes, readings, ()):
        if path[0] not in names or any(path[:depth] in objections for depth in range(len(path))):
            continue
        if isinstance(node, ListNode):
            leaves = [leaf for leaf in fields if leaf[: len(path)] == path]
            lead = max(leaves, key=lambda leaf: (bool(shown[leaf]), -len(leaf), len(shown[leaf])))
            rows = [
                sum(len(each or ()) for each in values_at(wrapper.nodes, r, path)) for r in (record, found)
            ]
            kind = _of_list(rows[0], rows[1], own[lead], shown[lead], reading)
            if kind == "short" and rows[0] <= _FEW:
                kind = kind if _are_more_rows(own[lead], shown[lead], finder.sought[lead], text) else None
            is_usual = rows[0] >= finder.sought[path].trace.rows * len(values_at(wrapper.nodes, record, path))
            if kind and not (kind == "short" and is_usual and not _is_plain_to_see(node, reading)):
                objections[path] = Objection(kind, tuple(own[lead]), tuple(shown[lead]), lead)
        elif reading.score >= _CONVINCING and (objection := _of_field(path, own, shown, reading, finder)):
            objections[path] = objection
    return objections


def shown_on(wrapper: Wrapper, texts: Sequence[str], name: str) -> tuple[str, ...]:
    """Look for a field on several pages that all lack it. Together they show what changes, and what not."""
    finder = Finder(wrapper, texts, [name])
    reading = finder.find([node for node in wrapper.nodes if isinstance(node, Field)], finder.pages).get(name)
    if not reading or reading.score < FINDING.least or not reading.is_anchored:
        return ()
    taken = {value for text in texts for value in wrapper.extract(text).values() if isinstance(value, str)}
    return () if taken.issuperset(reading.texts) else tuple(reading.texts)


def _paired(
    nodes: Sequence[Node], readings: dict[str, Reading], above: NodePath
) -> Iterator[tuple[NodePath, Node, Reading]]:
    for node in nodes:
        if reading := readings.get(node.name):
            yield (*above, node.name), node, reading
            if isinstance(node, ListNode):
                yield from _paired(node.children, reading.children, (*above, node.name))


def _of_list(rows: int, found: int, own: list[str], shown: list[str], reading: Reading) -> Kind | None:
    if not rows:
        return "missing" if found and reading.is_anchored else None
    amount = sum(map(len, own)) / max(1, sum(map(len, shown)))
    if rows <= _CUT_SHORT * found and amount <= _CUT_SHORT and _agreement(own, shown) > 0.8:
        return "short" if len(reading.build) <= 1 + found // 6 else None
    return None


def _are_more_rows(own: list[str], shown: list[str], sought: FieldTarget, text: str) -> bool:
    """Beside a few rows, a footer or a row's own cells look like more. It takes two that are neither."""
    frame = frame_of(text)
    further = [value for value in (Counter(shown) - Counter(own)).elements() if value not in frame]
    return sum(sought.shape.fit(value) >= _ALIKE for value in further) >= max(2, 0.7 * len(further))


def _is_plain_to_see(node: ListNode, reading: Reading) -> bool:
    """A list of its usual length is short only if the further rows are like its own in every way."""
    children = [reading.children.get(child.name) for child in node.children]
    return len(reading.build) == 1 and all(child and child.score >= _CONVINCING for child in children)


def _of_field(
    path: NodePath,
    own: dict[NodePath, list[str]],
    shown: dict[NodePath, list[str]],
    reading: Reading,
    finder: Finder,
) -> Objection | None:
    mine, theirs, sought = own[path], shown[path], finder.sought[path]
    is_captioned = reading.features["caption"] > 0
    if not theirs:
        return None
    if len(mine) < len(theirs) / 2 and (not mine or path[-1] != PLAIN):
        is_anothers = any(values == theirs for values in own.values()) and not is_captioned
        return (
            Objection("missing", tuple(mine), tuple(theirs))
            if reading.is_anchored and not is_anothers
            else None
        )
    if len(path) == 1 and (kept := _left_behind(mine[0], finder.of_subject(path[0]), sought)):
        return Objection("wrong", tuple(mine), (kept,))
    if not reading.is_sure or mine == theirs or set(theirs) < set(mine):
        return None
    if len({value.casefold() for value in theirs}) == 1 < len(set(mine)) - 1 and sought.trace.distinct > 1:
        return None  # The same in every row, like the word that was searched for.
    if _gained_affix(mine, theirs, sought):
        return Objection("wrong", tuple(mine), tuple(theirs))
    ours, best = (fmean(_likeness(value, sought) for value in values[:40]) for values in (mine, theirs))
    if _agreement(mine, theirs) < 0.5:
        for other, values in shown.items():
            same = sum(a == b for a, b in zip(mine, values, strict=False)) > 0.7 * len(mine)
            if other != path and same and (is_captioned or best > ours + 0.1):
                return Objection("swapped", tuple(mine), tuple(theirs), other)
    if best > ours + _BETTER and reading.is_anchored and (ours < 0.55 or best > 2 > ours + 0.6):
        return Objection("wrong", tuple(mine), tuple(theirs))
    # The rules may still be right in some rows, which hides the others in a mean.
    agreed = set(mine) & set(theirs)
    stray, missed = ([value for value in values if value not in agreed][:40] for values in (mine, theirs))
    if min(len(stray), len(missed)) >= max(3, min(40, 0.3 * len(mine))) and sought.shape.is_telling:
        ours, best = (fmean(map(sought.shape.fit, values)) for values in (stray, missed))
        if best > max(0.85, ours + 0.25):
            return Objection("wrong", tuple(stray), tuple(missed))
    return None


def _left_behind(value: str, stated: set[str], sought: FieldTarget) -> str | None:
    """An old value that the page still states as this field's, when the rules give another."""
    is_other = all(value.casefold() != each.casefold() for each in stated)
    return next((old for old in sought.trace.samples if old in stated), None) if is_other else None


def _likeness(text: str, sought: FieldTarget) -> float:
    """What a value says by itself: up to 1 for its shape, and more if it is telling or remembered."""
    shape = sought.shape
    is_formed = bool(shape.is_telling and shape.form and shape.form.fullmatch(text))
    return (
        shape.fit(text)
        + 0.4 * is_formed
        + 1.5 * sought.memory.recall(text) ** 2 * min(1, 0.2 + len(text) / 10)
    )


def _gained_affix(mine: list[str], theirs: list[str], sought: FieldTarget) -> bool:
    """Whether every value now comes with the same caption or bullet, which no old one had."""
    if len(mine) != len(theirs) or not all(b in a for a, b in zip(mine, theirs, strict=True)):
        return False
    affixes = {a.partition(b)[::2] for a, b in zip(mine, theirs, strict=True)}
    head, tail = (each.strip() for each in next(iter(affixes)))
    is_caption = bool(head) and not tail and as_caption(head) in sought.trace.captions
    is_repeated = len(affixes) == 1 and len(set(mine)) > 2 and 0 < len(head + tail) < _LONGEST_AFFIX
    is_new = not any(old.startswith(head) and old.endswith(tail) for old in sought.trace.samples)
    return is_new and (is_caption or is_repeated)


def _agreement(own: list[str], shown: list[str]) -> float:
    memory = Memory(shown[:500])
    return fmean(memory.recall(value) > 0.7 for value in own[:40]) if own else 0
