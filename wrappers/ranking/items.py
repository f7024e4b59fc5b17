"""How likely an unlabelled item is to be a row of the list that the labelled rows are in.

Its place counts most, since the items of one list lie in like elements, unless it has several telling
fields just as the labelled rows have them: such an item is a row wherever it stands.
"""

import re
from bisect import bisect_left
from collections.abc import Hashable, Mapping, Sequence
from itertools import dropwhile, pairwise
from typing import NamedTuple

from wrappers.page.captions import CAPTION_TAGS
from wrappers.page.markup import BLOCKS, attributes
from wrappers.ranking.shapes import Shape
from wrappers.ranking.traits import Traits, lacking, marks, shape_of, stretch, surroundings
from wrappers.ranking.weights import FIXED, ITEM
from wrappers.rules.interpreted import Page
from wrappers.rules.regions import Region
from wrappers.rules.spans import Span, page_of, span_of

_LONG_GAP = 150
_SLACK = 1.4
_SURE_FIELDS = 2
"""So many telling fields show a row to be one, wherever it is."""


class Item(NamedTuple):
    text: str
    place: Traits
    path: tuple[str, ...]
    parts: frozenset[Hashable]
    """The names of the elements in it, and each with each of its classes."""
    shape: dict[str, Hashable]
    length: int
    lines: int
    names: frozenset[str]
    """Its own classes and the like."""
    is_element: bool
    parent: tuple[int, ...]
    line: tuple[Page, int]
    """The block boundary that its text follows."""
    heading: tuple[str, ...]
    """The name and the first word of the last heading before it, and `9` if that has a number."""
    array: str
    """For an entry of an array in script data, the name of the member that holds it."""
    words: frozenset[str]
    extent: tuple[int, int]
    """How many of the page's words come before its start, and before its end."""


def describe_item(item: Region) -> Item:
    page, span = page_of(item), span_of(item)
    own, first, stop = page.index(item.tag), page.index(item.lo), page.index(item.hi)
    text = span._replace(last=min(span.last, span.first + 600)).text if span else ""
    is_element = own < first and page.names[own][:1] not in ("", "/") and page.end_of(own) == stop > first
    holders = page.ancestors(own if is_element else span.first if span else first)
    if not is_element:
        holders = tuple(dropwhile(lambda at: at >= own and page.names[at] not in BLOCKS, holders))
    tags = page.tags_between(own, min(stop, first + 400))
    inside = [at for at in tags if page.names[at][0] != "/"]
    parts: set[Hashable] = {page.names[at] for at in inside}
    parts.update((page.names[at], mark) for at in inside if at >= first for mark in marks(page.tokens[at]))
    if not is_element:
        parts |= {("opens", n, page.names[at]) for n, at in enumerate(inside[:2])}
    elif page.names[own] == "tr" and (row := page.tables.at(item.tag)):
        parts.add(("columns", len(row.grid.rows[row.row].slots), row.grid.names(row.row, 0)))
    is_entry = page.host and is_element and page.names[own] == "item"
    return Item(
        text,
        # An item's own classes vary from row to row, so they are not part of its place.
        surroundings(page, holders[is_element:]),
        tuple(page.names[at] for at in holders),
        frozenset(parts),
        shape_of(text),
        len(text) + 4 * max(0, stop - first - 600) * bool(span),
        len({page.break_before(at + 1) for at in tags if first <= at < stop - 1 and not page.names[at + 1]}),
        frozenset(marks(page.tokens[own]) if is_element else ()),
        is_element,
        holders[1:2],
        (page, page.break_before(span.first if span else first)),
        _heading(page, own),
        attributes(page.tokens[holders[1]]).get("name", "") if is_entry and holders[1:] else "",
        frozenset(filter(str.isalpha, page.tokens[first : min(stop, first + 60)])),
        (bisect_left(page.words, first), bisect_left(page.words, stop)),
    )


def _heading(page: Page, at: int) -> tuple[str, ...]:
    if (heading := page.heading_before(at)) is None:
        return ()
    words = page.tokens[heading : min(page.end_of(heading), heading + 40)]
    return page.names[heading], next(filter(str.isalpha, words), ""), "9" * any(map(str.isdecimal, words))


class Clue(NamedTuple):
    """What shows a field in an item before any rule is learned: its element, or the form of its text."""

    part: Hashable
    form: re.Pattern[str] | None

    def is_in(self, item: Item) -> bool:
        return (not self.part or self.part in item.parts) and bool(
            not self.form or self.form.search(item.text)
        )


def clue_of(values: Sequence[Span], rows: Sequence[Region]) -> Clue | None:
    """`values` are one field's places in the labelled rows."""
    parts = []
    for value, row in zip(values, rows, strict=True):
        page, seen = page_of(row), value.seen_from(row.page)
        holders = [at for at in page.ancestors(seen.first)[:3] if page.starts[at] >= row.lo] if seen else []
        parts.append([(page.names[at], mark) for at in holders for mark in marks(page.tokens[at])])
    part = next((each for each in parts[0] if all(each in others for others in parts)), None)
    shape = Shape([value.text for value in values])
    is_text = all(value.page is row.page for value, row in zip(values, rows, strict=True))
    form = shape.form if is_text and shape.is_telling else None
    return Clue(part, form) if part or form else None


class RowLikeness:
    def __init__(self, rows: Sequence[Item], clues: Sequence[Clue], pages: Sequence[Page]) -> None:
        """`pages` are those of all parents; a heading that several of them have is the template's."""
        self._rows = rows
        self._places = list({id(row.place): row.place for row in rows}.values())
        self._paths = {row.path for row in rows} | {row.path[:3] for row in rows}
        self._parts = frozenset.intersection(*(row.parts for row in rows))
        self._any_parts = frozenset[Hashable]().union(*(row.parts for row in rows))
        columns = [
            part for part in self._parts if isinstance(part, tuple) and part[0] == "columns" and part[1] > 2
        ]
        self._clues = [*dict.fromkeys(clues), *(Clue(part, None) for part in columns)]
        self.has_telling_fields = len(self._clues) >= _SURE_FIELDS
        self._shape = {
            k: fact for k, fact in rows[0].shape.items() if all(row.shape[k] == fact for row in rows)
        }
        self._lengths = min(row.length for row in rows), max(row.length for row in rows)
        self._names = frozenset.intersection(*(row.names for row in rows))
        self._lines = max(row.lines for row in rows)
        self._arrays = {row.array for row in rows}
        self._headings = {row.heading for row in rows}
        self._titled = set[Hashable]().union(*map(_signs_of_title, rows))
        seen = [{_heading(page, at + 1) for at in page.headings} for page in dict.fromkeys(pages)]
        self._fixed = set.intersection(*seen) if len(seen) > 1 else set()
        # One page cannot show which headings are the template's. Rows in a nameless element rely on theirs.
        self._all_fixed = (
            len(seen) == 1
            and not any(marks(rows[0].line[0].tokens[at]) for at in rows[0].parent)
            and not rows[0].names
        )

    def log_odds(self, items: Mapping[Region, Item]) -> dict[Region, float]:
        """Rate the items of one parent. Pages differ, so a place is measured against the best there too."""
        places = {region: self._misplacement(item) for region, item in items.items()}
        least = min(places.values(), default=0)
        return {region: self._log_odds(item, places[region], least) for region, item in items.items()}

    def _log_odds(self, item: Item, place: float, least: float) -> float:
        found = sum(clue.is_in(item) for clue in self._clues)
        sure = (
            min(1, found / _SURE_FIELDS) * (found / len(self._clues)) if found and len(self._clues) > 1 else 0
        )
        heading = self._is_under_another_heading(item)
        stranger = item.is_element and bool(self._names) and self._names.isdisjoint(item.names)
        parts = len(self._parts - item.parts) / max(3, len(self._parts))
        total: float = (
            ITEM.bias
            + ITEM.place * least
            + ITEM.worse_place * ((place - least) * (1 - sure))
            + (FIXED.fixed_heading if self._is_other_list(item) else ITEM.heading) * (heading * (1 - sure))
            + FIXED.fixed_heading * (item.array not in self._arrays and not sure)
            + ITEM.stranger * (stranger * (1 - sure))
            + ITEM.sure_place * ((place - least) * sure)
            + ITEM.sure_heading * (heading * sure)
            + ITEM.sure_stranger * (stranger * sure)
            + ITEM.fields * sure
            + ITEM.fields_lacking * ((len(self._clues) - found) / max(2, len(self._clues)))
            + (ITEM.parts if item.is_element else ITEM.loose_parts) * parts
            + ITEM.new_parts * (len(item.parts - self._any_parts) / max(3, len(item.parts)))
            + ITEM.tall * (item.lines > 1 + 2 * self._lines)
            + ITEM.shape
            * (sum(item.shape[kind] != fact for kind, fact in self._shape.items()) / len(item.shape))
            + ITEM.stretch * max(0, stretch(item.length, *self._lengths) - _SLACK)
            + ITEM.title * self.is_title(item)
        )
        return total

    def _misplacement(self, item: Item) -> float:
        elements = min(lacking(place, item.place) for place in self._places)
        return 3 * elements + 0.5 * (item.path not in self._paths) + 0.4 * (item.path[:3] not in self._paths)

    def _is_under_another_heading(self, item: Item) -> bool:
        """A list's sections have headings of their own, but the template's headings begin other things."""
        ours, theirs = self._rows[0].heading, item.heading
        # Rows that stand alike under a heading that holds a number, such as a date, are one list.
        is_dated = ours[:1] == theirs[:1] and ours[2:] == theirs[2:] == ("9",)
        fixed = self._all_fixed or not self._fixed.isdisjoint((ours, theirs))
        return fixed and not is_dated and theirs not in self._headings and theirs[:1] <= ours[:1]

    def _is_other_list(self, item: Item) -> bool:
        """Rows with classes of their own may stand under a template's heading where theirs is absent."""
        return item.heading in self._fixed and (self._rows[0].heading in self._fixed or not self._names)

    def is_title(self, item: Item) -> bool:
        """Say whether an item reads like a sub-heading: it ends in a colon, or is all bold or capitals."""
        return self._lines < 3 and item.length < 60 and not _signs_of_title(item) <= self._titled


def _signs_of_title(item: Item) -> set[Hashable]:
    signs = {"colon": item.text.endswith(":"), "capitals": item.text.isupper()}
    return {*(item.parts & CAPTION_TAGS), *(sign for sign, holds in signs.items() if holds)}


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
