"""The evidence that a column of places on changed pages is a field that the wrapper used to read."""

from __future__ import annotations

import re
from collections.abc import Hashable, Iterable, Iterator, Sequence
from math import sqrt
from statistics import fmean

from wrappers.labelling.known.slots import Slot, marks_of, names_of, neighbours_of
from wrappers.page.captions import CAPTION, as_caption, headings_of
from wrappers.page.elements import Element, words_of
from wrappers.profile import FieldProfile
from wrappers.ranking.shapes import Memory, Shape

_LONGEST_LINE = 400
_SEPARATOR = re.compile(r"[,;:] | [-–—|/·•] | ?[()\[\]] ?")
_STEP_NUMBER = re.compile(r"\d{1,2}[.)] ?(\D.+)|[^\w\s$€£(\"“] ?(.+)")
_ONWARD = re.compile(r"\b(?:next|more|older|weiter|nächste|suivante?|siguiente|próxima)\b|^[>›»→]$|次|下一")
_TELLING_TAGS = frozenset({"<h1>", "<title>", "<time>", "<address>", "<blockquote>"})


class FieldTarget:
    """One node, with all that is known of it. `recalled` are values from old pages and page metadata."""

    def __init__(
        self,
        name: str,
        trace: FieldProfile,
        recalled: Iterable[str] = (),
        rivals: Iterable[str] = (),
        stated: Iterable[str] = (),
    ) -> None:
        """`rivals` are the other nodes' captions. `stated` is what the pages' metadata gives for it."""
        self.stated = set(stated)
        self.trace = trace
        self.shape = Shape(trace.samples, trace.lengths)
        self.memory = Memory((*trace.samples, *recalled))
        self._name = words_of(name)
        self._rivals = set(rivals) - set(trace.captions)
        self._marks = {mark for mark in trace.marks if mark[0] != "<"}
        self._tags = set(trace.marks) - self._marks
        self._is_worded_link = trace.medium == "href" and bool(trace.captions)
        self._is_onward = self._is_worded_link and any(map(_ONWARD.search, trace.captions))
        self._scores: dict[Slot, float] = {}

    def cuts(self, slot: Slot) -> Iterator[tuple[Hashable, Slot]]:
        """Yield the slot, and those parts of it that could be the value."""
        text = slot.text
        if bool(slot.attribute) != (self.trace.medium not in ("", "script")) and slot.attribute != "content":
            return
        if len(text) * 6 + 12 < self.shape.shortest and self.trace.distinct > 1:
            return
        yield "", slot

        def part(start: int, end: int) -> Slot:
            before = text[:start] if as_caption(text[:start]) else slot.before
            return slot._replace(text=text[start:end].strip(), before=before, is_whole=False)

        if found := _STEP_NUMBER.fullmatch(text):
            yield "unnumbered", part(*found.span(found.lastindex or 0))
        if len(text) > _LONGEST_LINE + self.shape.longest or (slot.attribute and not self.trace.around):
            return
        if found := CAPTION.match(text):
            yield as_caption(found[1]), part(found.end(), len(text))
        head, tail = (each.strip() for each in self.trace.around or ("", ""))
        if (head or tail) and head in text:
            start = text.index(head) + len(head)
            end = text.find(tail, start + 1) if tail else len(text)
            if end > start:
                yield "between", part(start, end)
        if slot.is_whole and len(slot.element.children) > 3:
            return
        edges = [0, *(at for found in _SEPARATOR.finditer(text) for at in found.span()), len(text)]
        spans = list(zip(edges[::2], edges[1::2], strict=True))
        for number, span in enumerate(spans if 1 < len(spans) < 8 else ()):
            yield ("part", number), part(*span)
            yield ("part", number - len(spans)), part(*span)
        if self.shape.form and (self.shape.is_telling or self.trace.around):
            for number, found in zip(range(4), self.shape.form.finditer(text), strict=False):
                if found[0] != text:
                    yield ("form", number), part(*found.span())

    def left_behind(self, value: str) -> str | None:
        """An old value that the page still states as this field's, when the rules give another."""
        is_other = all(value.casefold() != each.casefold() for each in self.stated)
        return next((old for old in self.trace.samples if old in self.stated), None) if is_other else None

    def could_be(self, text: str) -> bool:
        return bool(text) and (self.shape.fit(text) > 0.2 or self.memory.recall(text) > 0.5)

    def score(self, column: Sequence[Slot], parents: int) -> float:
        """Above 1 there is more to it than a likely shape; 3 is beyond doubt."""
        trace, texts = self.trace, {slot.text for slot in column}
        score = fmean(map(self._slot_score, column))
        usual, share = trace.found / max(1, trace.seen), len(column) / parents
        # Some few values of any column are remembered ones, or look their best.
        score -= max(0, score - 1) * max(0, 1 - 2 * share / usual) + 1.2 * max(0, usual - share)
        # What is the same in every page or row is the template, unless the field always was.
        if len(column) > 1 and (trace.distinct > 1 or trace.found == 1):
            expected = min(1, trace.distinct / min(trace.found, len(column)))
            sameness = max(0, expected - (len(texts) - 1) / (len(column) - 1))
            score -= sameness * min(1.2, 0.3 * len(column)) * (1 if len(texts) == 1 else 0.4)
        return score

    def likeness(self, text: str) -> float:
        """What a value says by itself: up to 1 for its shape, and more if it is telling or remembered."""
        shape = self.shape
        return (
            shape.fit(text)
            + 0.4 * bool(shape.is_telling and shape.form and shape.form.fullmatch(text))
            # A short value recurs by chance.
            + 1.5 * self.memory.recall(text) ** 2 * min(1, 0.2 + len(text) / 10)
        )

    def is_captioned(self, slot: Slot) -> bool:
        return not slot.captions.isdisjoint(self.trace.captions)

    def is_anchored(self, slot: Slot) -> bool:
        """Whether more than its shape and its classes speak for a slot."""
        marks = marks_of(slot.element, 2)
        return (
            self._captioned(slot.captions) > 0
            or (len(slot.text) > 8 and self.memory.recall(slot.text) > 0.8 and not self.shape.is_telling)
            or not self._name.isdisjoint(marks)
            or bool(self._tags & marks & _TELLING_TAGS)
        )

    def is_successor(self, column: Sequence[Slot]) -> bool:
        """Whether changing values stand among the field's old neighbours, in markup that is new there."""
        known = set(self.trace.neighbours)
        if not known or len({slot.text for slot in column}) < 2:
            return False
        own, near = (
            set.intersection(*(names(slot.element) for slot in column)) for names in (names_of, neighbours_of)
        )
        return bool(own - known) and len(near & known) >= max(2, 0.5 * min(len(known), len(near - own)))

    def is_evident(self, slot: Slot) -> bool:
        """Whether one slot could only be this field, with no column to back it."""
        is_formed = self.shape.is_telling and self.shape.form and self.shape.form.fullmatch(slot.text)
        return self.shape.fit(slot.text) > 0.8 and bool(is_formed or self.is_captioned(slot))

    def is_headed(self, first_row: Element) -> bool:
        return self._captioned(headings_of(first_row)) > 0 or self._marked(marks_of(first_row, 5)) >= 0.3

    def _slot_score(self, slot: Slot) -> float:
        if (known := self._scores.get(slot)) is None:
            text, element = slot.text, slot.element
            named = self._captioned(slot.captions), self._marked(marks_of(element))
            known = self._scores[slot] = (
                self.likeness(text)
                + max(0.3, self.shape.fit(text)) * sum(named)
                # The links of a pager differ in nothing but what they say.
                - 2.0 * (self._is_worded_link and named[0] <= 0 and self._name.isdisjoint(element.words))
                + 1.3 * (text in self.stated and slot.is_whole and slot.medium == self.trace.medium)
                - 0.8 * bool(self.stated and self.left_behind(text))
                - 0.5 * element.is_aside
                - (0.5 if slot.medium else 0.2) * (slot.medium != self.trace.medium)
                - 0.3 * (not slot.is_whole and not self.trace.around)
                - 0.3 * (element.tag in ("a", "title") and f"<{element.tag}>" not in self._tags)
                - 1.0 * (as_caption(text) in self.trace.captions and text not in self.trace.samples)
            )
        return known

    def list_score(self, rows: Sequence[Element]) -> float:
        """What a list's surroundings and size say, apart from its values."""
        first = rows[0]
        usual = max(1, self.trace.rows)
        return (
            0.7 * self._captioned(headings_of(first))
            + 0.7 * self._marked(marks_of(first, 5))
            - 0.4 * first.is_aside
            + 0.5 * sqrt(min(len(rows), usual) / usual)
            - 0.5
        )

    def _captioned(self, captions: set[str]) -> float:
        if not captions.isdisjoint(self.trace.captions):
            return 0.9
        if not captions.isdisjoint(self._rivals):
            return -0.5
        if self._is_onward and any(map(_ONWARD.search, captions)):
            return 0.6
        words = {word for caption in captions for word in words_of(caption)}
        known = self._name.union(*map(words_of, self.trace.captions))
        return 0.6 * (not words.isdisjoint(known))

    def _marked(self, marks: set[str]) -> float:
        shared = self._tags & marks
        return (
            0.4 * len(self._marks & marks) / max(2, len(self._marks))
            + 0.4 * (not self._name.isdisjoint(marks))
            + (0.6 if shared & _TELLING_TAGS else 0.1 if shared else 0)
        )
