"""Whether an unlabelled item belongs to the same list as the labelled rows.

Its place counts most: the items of one list lie in like elements. Since a site's pages differ, an
item's place is measured against the best that any rule finds in the same parent.
"""

from bisect import bisect_left
from collections.abc import Hashable, Mapping, Sequence
from itertools import dropwhile, pairwise
from math import log
from typing import NamedTuple

from wrappers.induction.resemblance import Traits, shape_of, surroundings
from wrappers.induction.terminals import marks, tag_choices
from wrappers.page.markup import BLOCKS, opening
from wrappers.rules.interpreted import Page
from wrappers.rules.regions import Region
from wrappers.rules.spans import page_of, span_of

_LONG_GAP = 150


class Item(NamedTuple):
    place: Traits
    parts: frozenset[Hashable]
    shape: Traits
    length: int
    lines: int
    names: frozenset[str]
    """Its own classes and the like."""
    is_element: bool
    parent: tuple[int, ...]
    line: tuple[Page, int]
    """The block boundary that its text follows."""
    heading: tuple[str, ...]
    """The name and the first word of the last heading before it."""
    words: frozenset[str]
    extent: tuple[int, int]
    """How many of the page's words come before its start, and before its end."""


def describe_item(item: Region) -> Item:
    page, span = page_of(item), span_of(item)
    own, first, stop = page.index(item.tag), page.index(item.lo), page.index(item.hi)
    text = span.text if span and stop - first < 3000 else " " * (stop - first) * bool(span)
    is_element = own < first and page.names[own][:1] not in ("", "/") and page.end_of(own) == stop > first
    holders = page.ancestors(own if is_element else span.first if span else first)
    if not is_element:
        holders = tuple(dropwhile(lambda at: at >= own and page.names[at] not in BLOCKS, holders))
    # An item's own classes vary from row to row, so they count among its parts, not its place.
    place = surroundings(page, holders[is_element:], 0.7, 0.8)
    place["path", tuple(page.names[at] for at in holders)] = 0.5
    place["depth", tuple(page.names[at] for at in holders[:3])] = 0.4
    inside = [at for at in page.tags_between(own, min(stop, first + 200)) if page.names[at][0] != "/"]
    parts: set[Hashable] = {
        choice.terminal for at in inside for choice in tag_choices(opening(page.tokens[at]))
    }
    if not is_element:
        parts |= {("opens", n, page.names[at]) for n, at in enumerate(inside[:2])}
    words = frozenset(filter(str.isalpha, page.tokens[first : min(stop, first + 60)]))
    line = page, page.break_before(span.first if span else first)
    lines = len(
        {
            page.break_before(at + 1)
            for at in page.tags_between(first, min(stop - 1, first + 300))
            if not page.names[at + 1]
        }
    )
    extent = bisect_left(page.words, first), bisect_left(page.words, stop)
    return Item(
        place,
        frozenset(parts),
        shape_of(text),
        len(text),
        lines,
        frozenset(marks(page.tokens[own]) if is_element else ()),
        is_element,
        holders[1:2],
        line,
        _heading(page, own),
        words,
        extent,
    )


def _heading(page: Page, at: int) -> tuple[str, ...]:
    if (heading := page.heading_before(at)) is None:
        return ()
    return page.names[heading], next(filter(str.isalpha, page.tokens[heading : page.end_of(heading)]), "")


class Kinship:
    def __init__(self, rows: Sequence[Item], pages: Sequence[Page]) -> None:
        """`pages` are those of all parents; a heading that several of them have is the template's."""
        self._rows = rows
        self._places = list({frozenset(row.place): row.place for row in rows}.values())
        self._parts = frozenset.intersection(*(row.parts for row in rows))
        self._shape = {
            trait: w for trait, w in rows[0].shape.items() if all(trait in row.shape for row in rows)
        }
        self._lengths = min(row.length for row in rows), max(row.length for row in rows)
        self._names = frozenset.intersection(*(row.names for row in rows))
        self._lines = max(row.lines for row in rows)
        self._headings = {row.heading for row in rows}
        seen = [{_heading(page, at + 1) for at in page.headings} for page in dict.fromkeys(pages)]
        self._fixed = {
            h for headings in seen for h in headings if len(seen) > 1 and all(h in other for other in seen)
        }
        # One page cannot show which headings are the template's. Rows in a nameless element rely on theirs.
        self._all_fixed = (
            len(seen) == 1
            and not any(marks(rows[0].line[0].tokens[at]) for at in rows[0].parent)
            and not rows[0].names
        )

    def gains(self, items: Mapping[Region, Item]) -> dict[Region, float]:
        """Rate the items of one parent from 1, surely a row, to -1, surely none."""
        strangeness = {region: self._strangeness(item) for region, item in items.items()}
        least = min(strangeness.values(), default=0)
        presence = max(-1, min(1, 2.2 - least))
        return {
            region: min(
                presence, max(-1, min(1, 2 - 4 * (strangeness[region] - least) - 2 * self._oddness(item)))
            )
            or 0.01
            for region, item in items.items()
        }

    def _strangeness(self, item: Item) -> float:
        loss = min(_lacking(place, item.place) for place in self._places)
        ours, theirs = self._rows[0].heading, item.heading
        # A list's sections have headings of their own, but the template's headings begin other things.
        fixed = self._all_fixed or not self._fixed.isdisjoint((ours, theirs))
        if fixed and theirs not in self._headings and theirs[:1] <= ours[:1]:
            loss += 0.7
        return loss

    def _oddness(self, item: Item) -> float:
        """Measure how unlike the rows an item is inside. A bare stretch of text has no more to go by."""
        parts = len(self._parts - item.parts) / max(3, len(self._parts)) * (0.9 if item.is_element else 1.6)
        shortest, longest = self._lengths
        stretch = max(log((shortest + 4) / (item.length + 4)), log((item.length + 4) / (longest + 4)))
        stranger = item.is_element and bool(self._names) and self._names.isdisjoint(item.names)
        tall = item.lines > 1 + 2 * self._lines
        return (
            0.9 * stranger
            + 0.7 * tall
            + parts
            + _lacking(self._shape, item.shape) / 2
            + 0.5 * max(0, stretch - 1.4)
        )


def _lacking(traits: Traits, other: Traits) -> float:
    return sum(weight for trait, weight in traits.items() if trait not in other)


def is_next_row(rows: Sequence[Item], item: Item) -> bool:
    """Say whether an element follows the rows at once, in their place, with all the parts that they share."""
    last = rows[-1]
    return (
        item.is_element
        and last.is_element
        and item.extent[0] == last.extent[1]
        and item.parent == last.parent
        and item.parts >= frozenset.intersection(*(row.parts for row in rows))
        and item.length > 0
    )


def cohesive(items: Sequence[Item], usual_gap: int) -> int:
    """Count the items before a list breaks off: at a long stretch of other text, or where it repeats."""
    gaps = (
        n
        for n, (a, b) in enumerate(pairwise(items), 1)
        if b.extent[0] - a.extent[1] > _LONG_GAP + 3 * usual_gap
    )
    return min(next(gaps, len(items)), _second_copy(items))


def _second_copy(items: Sequence[Item]) -> int:
    """Return where a list begins again, as in a print view or in other units, or else its length."""
    worded = [(n, item.words) for n, item in enumerate(items) if item.words]
    opening_words = [words for _, words in worded[:3]]
    if len(opening_words) == 3:
        usual = sum(_overlap(opening_words[n], opening_words[n - 1]) for n in range(3))
        for at in range(3, min(120, len(worded) - 2)):
            if opening_words[0].isdisjoint(worded[at][1]):
                continue
            if sum(_overlap(words, worded[at + n][1]) for n, words in enumerate(opening_words)) > usual + 1.3:
                return worded[at][0]
    return len(items)


def _overlap(one: frozenset[str], other: frozenset[str]) -> float:
    return len(one & other) / len(one | other)
