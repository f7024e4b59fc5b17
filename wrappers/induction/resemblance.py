"""How much something that a rule finds in an unlabelled place is like what was labelled.

A value or an item is described by weighted traits: the elements around it, the words beside it and
its own shape. What lacks a label's traits loses their weight, but only as far as those traits recur
on the site at all: the others were accidents of the labelled page.
"""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from math import log
from typing import NamedTuple, TypeAlias

from wrappers.induction.setting import Setting, Signal
from wrappers.induction.terminals import is_caption, marks
from wrappers.page.markup import HEADINGS, opening
from wrappers.ranking.patterns import pattern_of
from wrappers.rules.interpreted import Page
from wrappers.rules.regions import Region
from wrappers.rules.spans import Span, filled
from wrappers.rules.syntax import Op

Traits: TypeAlias = dict[tuple[Hashable, ...], float]
"""Each trait is its kind and its value, with a weight."""

_SLACK = 0.9
"""How far the log of a value's length may differ from the labels' at no cost."""


class Look(NamedTuple):
    traits: Traits
    length: int
    """Of the visible text."""


class Resemblance:
    """Scores looks against the labels': 1 is as good as a label, and below 0 is worse than nothing."""

    def __init__(self, labels: Sequence[Look], found: Sequence[Iterable[Look]]) -> None:
        """`found` holds all that any candidate finds in each unlabelled place."""
        recurring: Counter[Hashable] = Counter()
        for looks in [*found, *([label] for label in labels)]:
            recurring.update({trait for look in looks for trait in look.traits})
        places = len(found) + len(labels)
        self._lengths = min(label.length for label in labels), max(label.length for label in labels)
        distinct = {frozenset(label.traits): label.traits for label in labels}
        self._labels = [
            {
                trait: weight * min(1, 1.6 * (recurring[trait] - 0.5) / places)
                for trait, weight in traits.items()
            }
            for traits in list(distinct.values())[:8]
        ]

    def gain(self, look: Look) -> float:
        shortest, longest = self._lengths
        stretch = max(log((shortest + 4) / (look.length + 4)), log((look.length + 4) / (longest + 4)))
        loss = min(_loss(label, look.traits, 0.5 * max(0, stretch - _SLACK)) for label in self._labels)
        # Right values differ a little too, and chasing that would reward rules that trim them to fit.
        return max(-1.0, 1 - loss + 0.7 * min(loss, 0.25))


def _loss(label: Traits, traits: Traits, stretch: float) -> float:
    lacking = [(trait, weight) for trait, weight in label.items() if trait not in traits]
    telling = sum(weight for trait, weight in lacking if trait[0] in ("caption", "column", "in"))
    rest = stretch + sum(weight for _, weight in lacking) - telling
    # What fills the same named element as the label may have any shape and any neighbours.
    same_element = any(trait[0] == "fills" and trait in traits for trait in label)
    return telling + rest * (0.25 if same_element else 1)


def value_look(span: Span, parent: Region, setting: Setting) -> Look:
    page, first, last = span
    text = span.text if last - first < 2000 else " " * (last - first)
    floor, ceiling = (
        (page.index(parent.lo), page.index(parent.hi))
        if span.within(parent) and page is parent.page
        else (0, len(page.tokens))
    )
    before, after = page.word_before(first), page.word_after(last)
    holders = [
        at
        for at in page.ancestors(first)
        if at >= floor - 1 and (at in page.ancestors(last) or page.names[at] != "td")
    ]
    traits = surroundings(page, holders, 0.45, 0.7) | shape_of(text)
    if (host := page.host) and host.step.op is Op.ATTRIBUTE:
        outer, word = host.page, host.page.word_after(host.tag)
        traits |= surroundings(outer, outer.ancestors(host.tag), 0.3, 0.7)
        if Signal.CAPTIONS in setting and word < outer.end_of(host.tag):
            traits["caption", outer.tokens[word]] = 1.3
    if host:
        traits |= {
            ("host", mark): 0.3 for mark in (*marks(opening(host.page.tokens[host.tag]))[:3], host.step.op)
        }
    if cell := next((at for at in holders[::-1] if page.names[at] in ("td", "th")), None):
        traits["column", _column(page, cell), sum(page.names[at] == "td" for at in holders)] = 0.7
    for at in filled(span, floor):
        own = marks(page.tokens[at])
        named = bool(own) or page.names[at] in HEADINGS
        traits["fills" if named else "in", page.names[at], own, "whole"] = 0.6 if named else 0.25
    if page.names[first - 1] == "a" and page.end_of(first - 1) == last + 1:
        # Where the label is one link, several links are several values.
        traits["in", "one link"] = 0.6
    elif not any(page.names[at] == "a" for at in page.tags_between(first, min(last, first + 200))):
        traits["in", "one link"] = 0
    traits["lines", page.breaks(first, last)] = 0.35 if page.breaks(first, last) else 0.9
    if page.ancestors(first) == page.ancestors(last):
        traits["element", True] = 0.4
    traits["opens line", before < floor or page.breaks(before, first)] = 0.25
    traits["closes line", after >= ceiling or page.breaks(last, after)] = 0.25
    traits["opens text", before < floor or before < first - 1] = 0.2
    traits["closes text", after >= ceiling or after > last + 1] = 0.2
    if after < ceiling:
        is_unit = after > last + 1 and page.tokens[after].isalpha() and Signal.CAPTIONS in setting
        traits["next", page.tokens[after]] = 0.1 if page.breaks(last, after) else 0.8 if is_unit else 0.4
    if before >= floor and Signal.CAPTIONS in setting:
        # An element that names itself, and is the only one of its kind, needs no caption.
        weight = 0.3 if any(_is_unique(page, at, floor, ceiling) for at in filled(span, floor)) else 1
        traits |= {trait: own * weight for trait, own in _caption(page, before, first, floor).items()}
    return Look(traits, len(text))


def _is_unique(page: Page, at: int, floor: int, ceiling: int) -> bool:
    named = bool(marks(page.tokens[at])) or page.names[at] == "h1"
    return named and sum(floor <= twin < ceiling for twin in page.twins(at)[:500]) == 1


def surroundings(page: Page, holders: Sequence[int], weight: float, fading: float) -> Traits:
    traits: Traits = {("path", tuple(page.names[at] for at in holders)): 0.15}
    for at in holders[:8]:
        name, own = page.names[at], marks(page.tokens[at])
        traits.setdefault(("in", name), weight * 0.2)
        traits.setdefault(("in", name, own), weight * 0.2)
        for mark in own:
            traits.setdefault(("in", mark), weight / len(own))
        weight *= fading
    return traits


def shape_of(text: str) -> Traits:
    pattern = pattern_of(text)
    return {
        ("pattern", pattern): 0.2,
        ("begins", pattern[:1]): 0.2,
        ("ends", pattern[-1:]): 0.1,
        ("digits", "9" in pattern): 0.15,
        ("letters", "a" in pattern): 0.25,
        **{("without", sign): 0.04 for sign in ":(|,$" if sign not in pattern},
    }


def _column(page: Page, cell: int) -> Hashable:
    if not (at := page.tables.at(page.starts[cell])):
        return None
    return at.grid.names(at.row, at.column) or at.column


def _caption(page: Page, before: int, first: int, floor: int) -> Traits:
    """Describe the words before a value. They weigh most if they look like its caption."""
    words = [
        at
        for at in range(max(floor, page.run_start(before), before - 3), before + 1)
        if page.tokens[at].isalpha()
    ]
    traits: Traits = {("after", page.tokens[before]): 0.15}
    if not words and (earlier := page.word_before(before)) >= floor and page.tokens[earlier].isalpha():
        words = [earlier]
    if words:
        weight = 0.15 if first - before > 8 else 1.1 if is_caption(page, words[-1]) else 0.5
        traits["caption", *(page.tokens[at].lower()[:4] for at in words[-2:])] = weight
    return traits
