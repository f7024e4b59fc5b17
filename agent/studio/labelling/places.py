"""Between places on a page and labels: what was pointed at, and where a label or an extracted value is."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

from agent.studio.errors import StudioError
from agent.studio.labelling.marks import Excluded, Extent, Gap, Mark, Row, Rows, marks_in
from wrappers.labelling.locating import Locator
from wrappers.page.markup import attributes, decode_attribute
from wrappers.page.visible import squeeze
from wrappers.rules.interpreted import Page
from wrappers.rules.spans import Span, span_between
from wrappers.tree import PLAIN, Field, Node, Record
from wrappers.wrapper import Wrapper


@dataclass(frozen=True)
class Pick:
    """The text from `lo` to `hi` in the source, or an attribute of the tag at `lo`."""

    lo: int
    hi: int
    attribute: str | None = None


class Element(NamedTuple):
    extent: Extent
    kind: tuple[str, str]
    """Its name and first class."""


class Places:
    """One page, tokenised once."""

    def __init__(self, text: str, url: str | None = None) -> None:
        self.text = text
        self.url = url

    @cached_property
    def page(self) -> Page:
        return Page(self.text)

    @cached_property
    def locator(self) -> Locator:
        return Locator(self.page, self.url)

    def mark(self, pick: Pick) -> Mark:
        """The label for what was pointed at."""
        if not (found := self.find(pick)):
            raise StudioError("There is no text there. Click a value, or select part of one.")
        return self.pin(found, pick.attribute)

    def find(self, pick: Pick) -> Mark | None:
        """Rules work on tokens, so a selection grows to whole words."""
        page, first = self.page, self.page.index(pick.lo)
        if pick.attribute and first < len(page.tokens):
            text = " ".join(decode_attribute(attributes(page.tokens[first]).get(pick.attribute, "")).split())
            return Mark(text, (page.starts[first], page.ends[first])) if text else None
        lo = page.starts[first - 1] if first and page.ends[first - 1] > pick.lo else pick.lo
        span = span_between(page, lo, pick.hi)
        return Mark(span.text, self._extent(span)) if span else None

    def occurrences(self, text: str) -> list[Extent]:
        return list(map(self._extent, self.locator.find(text))) if text.strip() else []

    def pin(self, mark: Mark, attribute: str | None = None) -> Mark:
        """Say which of its occurrences a placed value is, if it has several."""
        places = self.locator.find(mark.text)
        here = [number for number, place in enumerate(places, 1) if self._extent(place) == mark.at]
        here.sort(
            key=lambda n: not ((host := places[n - 1].page.host) and host.step.landmark == (attribute,))
        )
        return replace(mark, occurrence=str(here[0]) if here and len(places) > 1 else None, pointed=True)

    def read(self, wrapper: Wrapper | None) -> Row:
        if wrapper is None:
            return {}
        return self._placed(wrapper.nodes, wrapper.extract(self.text), wrapper.spans(self.text))

    def settle(self, labels: Row, read: Row) -> Row:
        """Give each label its place: its pin, its only occurrence, or where the wrapper reads it."""
        for name, label in labels.items():
            twin = read.get(name)
            if isinstance(label, Rows):
                found = twin.rows if isinstance(twin, Rows) else []
                inherited = {path[0] for row in found for path, mark in marks_in(row) if mark.is_inherited}
                for row, same in _paired(label, found):
                    for key, held in self.settle(row, same).items():
                        if isinstance(held, Mark):
                            held.is_inherited = key in inherited
                for each in label.entries:
                    if isinstance(each, Excluded):
                        self.settle({name: each.mark}, {})
            elif label:
                places = self.locator.find(label.text)
                if str(label.occurrence).isdecimal():
                    places = places[int(str(label.occurrence)) - 1 :][:1]
                if len(places) == 1:
                    label.at = self._extent(places[0])
                elif isinstance(twin, Mark) and squeeze(twin.text).lower() == squeeze(label.text).lower():
                    label.at = twin.at
        return labels

    def around(self, extent: Extent) -> Iterator[Element]:
        """The elements that hold an extent, innermost first."""
        elements = map(self.element, self.page.ancestors(self.page.index(extent[0])))
        return (each for each in elements if each.extent[1] >= extent[1])

    def element(self, tag: int) -> Element:
        page, end = self.page, self.page.end_of(tag)
        hi = page.starts[end] if end < len(page.tokens) else len(self.text)
        return Element((page.starts[tag], hi), self.kind(tag))

    def kind(self, tag: int) -> tuple[str, str]:
        return self.page.names[tag], "".join(attributes(self.page.tokens[tag]).get("class", "").split()[:1])

    def classes(self, element: Element) -> list[str]:
        return attributes(self.page.tokens[self.page.index(element.extent[0])]).get("class", "").split()

    def _extent(self, place: Span) -> Extent:
        seen = place.seen_from(self.page) or place
        return self.page.starts[seen.first], self.page.ends[seen.last]

    def _placed(self, nodes: tuple[Node, ...], texts: Record, spans: Record) -> Row:
        row: Row = {}
        for node in nodes:
            text: Any = texts[node.name]
            where: Any = spans[node.name]
            if isinstance(node, Field):
                words = text and span_between(self.page, *where)
                at = self._extent(words) if words else where
                row[node.name] = Mark(text, at, is_inherited=node.is_inherited) if text else None
                continue
            pairs = [
                ({PLAIN: a}, {PLAIN: b}) if node.plain else (a, b) for a, b in zip(text, where, strict=True)
            ]
            row[node.name] = Rows([self._placed(node.children, *pair) for pair in pairs], node.plain)
        return row


def _paired(label: Rows, read: list[Row]) -> Iterator[tuple[Row, Row]]:
    """Give each labelled row with the one read in its place: after a `...`, the next that has its values."""

    def texts(row: Row) -> set[object]:
        return {(path, squeeze(mark.text).lower()) for path, mark in marks_in(row)}

    at, is_after_gap = 0, False
    for row in label.entries:
        if not isinstance(row, dict):
            is_after_gap |= isinstance(row, Gap)
            continue
        if is_after_gap:
            at = next((n for n in range(at, len(read)) if texts(row) <= texts(read[n])), at)
        yield row, read[at] if at < len(read) else {}
        at, is_after_gap = at + 1, False
