"""Taking a wrapper's profile from the pages that it was learned from."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise, takewhile
from statistics import median_low
from typing import Any

from wrappers.drift.blocked_pages import gates_in
from wrappers.labelling.known.slots import Slot, echoes_in, marks_of, neighbours_of
from wrappers.page.captions import as_caption, column_caption, headings_of
from wrappers.page.elements import Element
from wrappers.page.whole import whole_tree
from wrappers.profile import FieldProfile, Profile, header_order
from wrappers.ranking.patterns import pattern_of
from wrappers.ranking.shapes import Memory, remembered
from wrappers.tree import Field, NodePath, Record, values_at, walk
from wrappers.wrapper import Wrapper

_SAMPLES = 24
_SAMPLED_TEXT = 1600
_PAGES = 3
_PAGES_SIZE = 600_000
_ROWS = 8
_LONGEST_AFFIX = 30


@dataclass
class _Sightings:
    """What stood around a node, once for each time that it was looked at."""

    captions: list[set[str]] = field(default_factory=list)
    marks: list[set[str]] = field(default_factory=list)
    media: list[str] = field(default_factory=list)
    around: list[tuple[str, str]] = field(default_factory=list)
    echoes: list[set[str]] = field(default_factory=list)
    neighbours: list[set[str]] = field(default_factory=list)
    headers: list[set[str]] = field(default_factory=list)


def profile_of(wrapper: Wrapper, texts: Sequence[str], records: Sequence[Record]) -> Profile:
    """`records` are what the wrapper extracts from `texts`. The first few pages are looked at closely."""
    sightings = {path: _Sightings() for path, _ in walk(wrapper.nodes)}
    size = 0
    for text, record in zip(texts[:_PAGES], records, strict=False):
        if size < _PAGES_SIZE:
            _look(wrapper, text, record, sightings)
        size += len(text)
    traces = {}
    for path, node in walk(wrapper.nodes):
        held = [value for record in records for value in values_at(wrapper.nodes, record, path)]
        found, seen = [value for value in held if value], sightings[path]
        trace = FieldProfile(
            len(held), len(found), captions=_usual(seen.captions, 4), marks=_usual(seen.marks, 12)
        )
        if found and isinstance(node, Field):
            trace = replace(
                trace,
                samples=samples_of(found),
                lengths=(min(map(len, found)), max(map(len, found))),
                distinct=len(set(found)),
                medium=max(seen.media, key=seen.media.count, default=""),
                around=_affixes(seen.around),
                echoes=_usual(seen.echoes, 8),
                neighbours=_usual(seen.neighbours, 26) if len(path) == 1 else (),
            )
        elif found:
            trace = replace(trace, rows=median_low(map(len, found)))
        traces[path] = trace
    headers = [header for seen in sightings.values() for header in _usual(seen.headers, 1)]
    gates = dict.fromkeys(gate for text in texts[:_PAGES] for gate in gates_in(text))
    return Profile(traces, header_order(headers, texts[0]), tuple(gates))


def _look(wrapper: Wrapper, text: str, record: Record, sightings: dict[NodePath, _Sightings]) -> None:
    root, spans = whole_tree(wrapper.seen(text), json_only=True), wrapper.spans(text)
    echoes = echoes_in(root)
    for path, node in walk(wrapper.nodes):
        places, seen = values_at(wrapper.nodes, spans, path), sightings[path]
        if not isinstance(node, Field):
            for rows in filter(None, places[:_ROWS]):
                bounds = list(_bounds(rows[0]))
                row = root.holding(min(bounds), max(bounds))
                seen.captions.append(headings_of(row))
                seen.marks.append(marks_of(row, 5))
            continue
        pairs = [
            pair for pair in zip(values_at(wrapper.nodes, record, path), places, strict=False) if all(pair)
        ]
        for value, (start, end) in pairs[:_ROWS]:
            _see(value, root.holding(start, end), end - start, seen)
        if pairs:
            seen.neighbours.append(neighbours_of(root.holding(*pairs[0][1])))
            seen.echoes.append(_echoing([value for value, _ in pairs[:_ROWS]], len(pairs), echoes))


def _bounds(spans: Any) -> Iterator[int]:
    if isinstance(spans, tuple):
        yield from spans
    elif spans:
        for part in spans.values() if isinstance(spans, dict) else spans:
            yield from _bounds(part)


def _see(value: str, element: Element, length: int, seen: _Sightings) -> None:
    if element.tag == "script":
        holders = [each for each in element.walk() if each.size < 2 * len(value) + 9 and value in each.text]
        element = holders[0] if holders else element
    slot = Slot(element.text if element.size < 50_000 else value, element, element.before)
    if length == len(element.markup) and not element.in_script:  # The span is the tag itself.
        for name in element.attributes:
            if value in (text := element.attribute(name)):
                slot = Slot(text, element, element.text if element.tag == "a" else "", name)
    head, found, tail = slot.text.partition(value)
    if found and (head or tail):
        seen.around.append((head[-_LONGEST_AFFIX:], tail[:_LONGEST_AFFIX]))
        if as_caption(last := _last_run(element, head)):
            slot = slot._replace(before=last)
    seen.captions.append(slot.captions)
    seen.marks.append(marks_of(element))
    seen.media.append(slot.medium)
    seen.headers.append({header} if as_caption(header := column_caption(element)) else set())


def _last_run(element: Element, head: str) -> str:
    """Return the last words of what precedes a value in its element: a child's text, or all of it."""
    bare = head.rstrip(" :")
    texts = (child.text for child in element.children if child.text.strip(" :"))
    return next((text for text in texts if bare.endswith(text.rstrip(" :"))), head)


def _echoing(values: list[str], count: int, echoes: dict[str, list[str]]) -> set[str]:
    names = set()
    for name, texts in echoes.items():
        if name and len(texts) <= 2 * count:
            memory, bar = Memory(text for text in texts if "://" not in text), 0.6 if count > 1 else 0.9
            if sum(len(value) > 3 and memory.recall(value) > bar for value in values) > 0.6 * len(values):
                names.add(name)
    return names


def _usual(sightings: Sequence[set[str]], most: int) -> tuple[str, ...]:
    counts = Counter(each for sighting in sightings for each in sighting)
    usual = [each for each, count in counts.items() if 2 * count > len(sightings)]
    return tuple(sorted(usual, key=lambda each: (-counts[each], each))[:most])


def _affixes(around: Sequence[tuple[str, str]]) -> tuple[str, ...]:
    if not around:
        return ()
    before = _common_start([head[::-1] for head, _ in around])[::-1]
    return remembered(before), remembered(_common_start([tail for _, tail in around]))


def _common_start(texts: Sequence[str]) -> str:
    return "".join(first for first, *_ in takewhile(lambda c: len(set(c)) == 1, zip(*texts, strict=False)))


def samples_of(values: Sequence[str]) -> tuple[str, ...]:
    """Keep the first values, which a page fetched again will repeat, and one of each further make-up."""
    distinct = list(dict.fromkeys(values[:5000]))
    kinds = {frozenset(pattern_of(value)) & {"a", "9"}: value for value in reversed(distinct)}
    cuts = [len(distinct) * n // (_SAMPLES // 2) for n in range(_SAMPLES // 2 + 1)]
    spread = [distinct[at] for at, after in pairwise(cuts) if at < after]
    kept: list[str] = []
    for value in dict.fromkeys(
        map(remembered, (*kinds.values(), *distinct[: _SAMPLES // 2], *spread, *distinct[:_SAMPLES]))
    ):
        if value and len(kept) < _SAMPLES and sum(map(len, kept)) < _SAMPLED_TEXT:
            kept.append(value)
    first = [value for value in map(remembered, distinct[:_SAMPLES]) if value in kept]
    return tuple(dict.fromkeys([*first, *kept]))
