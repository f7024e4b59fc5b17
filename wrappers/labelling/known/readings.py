"""A reading: one way to get a field or a list from some pages or rows, with its features and its score.

A score is the log-odds that the reading is right, against there being none. `weights.toml` says what each
feature means.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from math import exp
from operator import mul
from typing import Any, TypeAlias

from wrappers.labelling.known.slots import Slot
from wrappers.page.elements import Element
from wrappers.ranking.shapes import Memory
from wrappers.ranking.weights import Weights, chance

Features: TypeAlias = dict[str, float]
COLUMN, RUN, FINDING = map(Weights, ("column", "run", "finding"))
_NAMES = ("caption_word", "named_near", "successor", "heading_word", "named")
_TAGS = ("telling_tag", "heading")


def scored(weights: Weights, features: Features) -> float:
    return float(sum(map(mul, map(vars(weights).__getitem__, features), features.values())))


def mean_of(features: Sequence[Features]) -> Features:
    """All must have the same names, in the same order."""
    sums = map(sum, zip(*(each.values() for each in features), strict=True))
    return {name: total / len(features) for name, total in zip(features[0], sums, strict=True)}


def is_named(features: Features, *, by_tag: bool = True) -> bool:
    """Whether a caption, a name, a remembered value or the like says which field it is."""
    is_recalled = max(features.get(name, 0) for name in ("recalled", "stated")) > 0.7
    is_recalled = (is_recalled and not features.get("same_kind")) or features.get("given", 0) > 0.2
    return is_recalled or any(features.get(name) for name in _NAMES + _TAGS * by_tag)


@dataclass(eq=False)
class Reading:
    features: Features
    read: Callable[[Element], Any]
    texts: list[str]
    """Its values in the parents that it was judged on. For a list, those of its first child."""
    slots: list[Slot]
    parents: Sequence[Element]
    children: dict[str, Reading] = field(default_factory=dict)
    link_texts: Sequence[str] = ()
    others: list[Reading] = field(default_factory=list)
    """The readings that it was chosen over, best first."""

    @property
    def score(self) -> float:
        return scored(RUN if self.children else COLUMN, self.features)

    @property
    def is_anchored(self) -> bool:
        """Whether it is named, or has several fields that fit."""
        fitting = [child for child in self.children.values() if child.score > 0]
        return is_named(self.features) or len(fitting) > 1 or any(child.is_anchored for child in fitting)

    @cached_property
    def build(self) -> frozenset[tuple[Hashable, ...]]:
        """The ways in which its values are marked up, each with the heading that they stand under."""
        elements = (slot.element for slot in self.slots)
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
        return self.score > FINDING.least and not (
            self.rival and self.score < self.rival.score + FINDING.margin
        )

    @property
    def chance(self) -> float:
        """That its values are right, but for signs and case, and for a few that another reading lacks."""
        top, own = self.score, _bare(self.texts)
        agreeing = total = 0.0
        for each in (self, *self.others):
            odds, other = exp(min(30, each.score - top)), _bare(each.texts)
            agreeing += odds * (20 * len(own & other) >= 19 * len(other) and 4 * len(other) >= 3 * len(own))
            total += odds
        return agreeing / (total + exp(min(30, -top)))

    def fill_gaps(self, glance: Callable[[str], float]) -> None:
        """Where a row lacks the value, take it from a believed reading that mostly gives the same ones.

        The row may really have none, so what is taken must score like the others at a `glance`.
        """
        own, read = set(self.texts), self.read
        least = min(map(glance, own)) - FINDING.odd
        alike = [e for e in self.others if e.score > FINDING.least and 2 * len(own & {*e.texts}) >= len(own)]

        def filled(parent: Element) -> Any:
            others = filter(None, (each.read(parent) for each in alike))
            return read(parent) or next((text for text in others if glance(text) >= least), None)

        self.read = filled

    def note(self, chosen: Reading, *, is_own: bool) -> None:
        """Add the feature that says how it stands to another node's reading, if they share their text."""
        own = set(self.texts) if self.children else "\n".join(self.texts)
        if self.texts == chosen.texts:
            self.features |= {"copy": 1} if is_own or self.children else {"copy": 1, "other_copy": 1}
        elif self.link_texts:
            if any(text in link for link in self.link_texts for text in chosen.texts):
                self.features["on_field"] = max(self.features.get("on_field", 0), chance(chosen.score - 1))
        elif bool(self.children) != bool(chosen.children) or self.slots[0].attribute == "src":
            return
        elif 2 * sum(text in own for text in chosen.texts) > len(self.texts):
            self.features["holds"] = 1
        elif not self.children and not self.slots[0].is_whole:
            lines = {slot.element for slot in chosen.slots if not slot.is_whole}
            whole = "\n".join(chosen.texts)
            if 2 * sum(slot.element in lines and slot.text not in whole for slot in self.slots) > len(
                self.slots
            ):
                self.features["beside"] = 1


def best_first(readings: Iterable[Reading]) -> list[Reading]:
    return sorted(readings, key=lambda reading: -reading.score)


def _bare(texts: Sequence[str]) -> set[str]:
    return {re.sub(r"[.,]00\b|\W", "", text).casefold() for text in texts}
