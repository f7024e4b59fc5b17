"""Columns: the same place, whole or cut, in each of some pages or rows."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection, Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from wrappers.labelling.known.makeup import KINDS, SERIAL, kind_of
from wrappers.labelling.known.slots import Slot, hints_of, slots_in
from wrappers.page.captions import CAPTION, as_caption
from wrappers.page.elements import Element
from wrappers.samples import spread

_LONGEST_LINE = 250
_MOST_PARTS, _MOST_FOUND = 7, 3
_SEPARATOR = re.compile(r"[,;:] | [-–—|/·•] | ?[()\[\]] ?")
_STRONG_SEPARATOR = re.compile(r"; | [-–—|·•] ")
"""A value between these may have commas and brackets of its own."""
_DIVIDING, _JOINTS = ("date", "code"), " ,;:-–—|·•()"
"""What stands before or after such a value, less these signs, may be another field."""
_DIGIT, _DIGITS = re.compile(r"\d"), re.compile(r"[\d\W]+")
_BULLET = re.compile(rf"{SERIAL.pattern}(\D.+)|[^\w\s$€£(\"“] ?(.+)")


class Column:
    """The values that some places give alike. Each place is known by one of its slots, and has its keys."""

    def __init__(self, found: list[str], places: dict[Slot, list[Hashable]]) -> None:
        self.found, self.places, self.sample = found, places, spread(found, 3)
        self.media = {slot.medium for slot in places}

    @cached_property
    def hints(self) -> set[str]:
        return set().union(*map(hints_of, self.places))


def _counted_as(slot: Slot) -> str:
    """A struck-out price is not a row's first price."""
    kind = "" if slot.cut == "part" else slot.attribute or kind_of(slot.text)
    if kind and not slot.attribute and slot.is_noise:
        return ""
    return kind + _DIGITS.sub("", slot.text)[:1] * (kind == "quantity")


@dataclass
class Cutter:
    """Finds the slots of a page or a row, and the parts of them that could be a value."""

    kinds: Collection[str]
    forms: Collection[re.Pattern[str]]
    affixes: Collection[tuple[str, str]]
    """What stood before a known value in its line, and after it."""
    attributes: Collection[str] | None
    """Those that are looked at, if not all."""
    _known: dict[Element, dict[Hashable, Slot]] = field(default_factory=dict)

    def slots(self, parent: Element) -> dict[Hashable, Slot]:
        if (found := self._known.get(parent)) is None:
            found = self._known[parent] = {}
            counted: dict[str, dict[str, int]] = defaultdict(dict)
            for whole, keys in slots_in(parent, self.attributes):
                for part, slot in (("", whole), *self._cuts(whole)):
                    for key in keys if slot.text else ():
                        found.setdefault((key, part), slot)
                    # What follows a caption in its own text is one place, wherever that text stands.
                    if slot.cut in ("caption", "form") and slot.before != whole.before and slot.text:
                        found.setdefault((slot.cut, as_caption(slot.before)), slot)
                    # However a row is marked up, its first date or its second link is a place too.
                    if parent.parent and (kind := _counted_as(slot)):
                        found[kind, counted[kind].setdefault(slot.text, len(counted[kind]))] = slot
        return found

    def columns(self, parents: Sequence[Element]) -> list[Column]:
        held: dict[Hashable, list[Slot]] = defaultdict(list)
        for parent in parents:
            for key, slot in self.slots(parent).items():
                held[key].append(slot)
        columns: dict[tuple[str, ...], dict[Slot, list[Hashable]]] = defaultdict(dict)
        for key, slots in held.items():
            if 6 * len(slots) > len(parents):
                columns[tuple(slot.text for slot in slots)].setdefault(slots[len(slots) // 2], []).append(key)
        return [Column(list(texts), places) for texts, places in columns.items()]

    def _cuts(self, slot: Slot) -> Iterator[tuple[Hashable, Slot]]:
        text = slot.text

        def part(cut: str, start: int, end: int) -> Slot:
            before = text[:start] if as_caption(text[:start]) else slot.before
            piece = text[start:end].strip()
            return Slot(piece, slot.element, before, slot.attribute, False, cut, slot.number, slot.is_across)

        for head, tail in self.affixes:
            start = text.find(head) + len(head)
            if head in text and (end := text.find(tail, start + 1) if tail else len(text)) > start:
                yield (head, tail), part("affix", start, end)
        if slot.attribute:
            return
        if found := _BULLET.fullmatch(text):
            yield "unnumbered", part("bullet", *found.span(found.lastindex or 0))
        if len(text) > _LONGEST_LINE or slot.element.in_script:
            return
        if found := CAPTION.match(text):
            yield as_caption(found[1]), part("caption", found.end(), len(text))
        if slot.is_whole and slot.element.has_block:
            return
        for separator in (_SEPARATOR, _STRONG_SEPARATOR):
            edges = [0, *(at for found in separator.finditer(text) for at in found.span()), len(text)]
            spans = list(zip(edges[::2], edges[1::2], strict=True))
            if 1 < len(spans) <= _MOST_PARTS:
                for number, span in enumerate(spans):
                    piece = part("part", *span)
                    yield from (((separator.pattern, at), piece) for at in (number, number - len(spans)))
                yield (separator.pattern, "tail"), part("part", spans[1][0], len(text))
                yield (separator.pattern, "head"), part("part", 0, spans[-2][1])
        has_digit = _DIGIT.search(text)
        for form in (*(KINDS[kind] for kind in self.kinds if has_digit), *self.forms):
            for number, found in zip(range(_MOST_FOUND), form.finditer(text), strict=False):
                # In a column, one value may fill its element where another has a word beside it.
                yield (form.pattern, number), slot if found[0] == text else part("form", *found.span())
        for kind in (kind for kind in self.kinds if has_digit and kind in _DIVIDING):
            if (found := KINDS[kind].search(text)) and found[0] != text:
                head, tail = text[: found.start()].rstrip(_JOINTS), text[found.end() :].lstrip(_JOINTS)
                yield (kind, "before"), part("part", 0, len(head))
                yield (kind, "after"), part("part", len(text) - len(tail), len(text))
