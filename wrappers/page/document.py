"""The one model of a page: its tokens, which of them are words, and the elements that they lie in."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections import defaultdict
from functools import cached_property
from itertools import chain

from wrappers.page.builder import parse_with_places
from wrappers.page.elements import Element
from wrappers.page.inert import is_xml
from wrappers.page.markup import (
    BLOCKS,
    FILLED_IN_FEEDS,
    HEADINGS,
    LISTS,
    TOKEN,
    VOID,
    closing,
    tag_name,
    unclosed_lists,
)
from wrappers.page.noise import has_noise
from wrappers.page.tables import Tables
from wrappers.page.visible import squeeze


class Document:
    """A position is a token's index, unless it is called an offset, `lo` or `hi`."""

    def __init__(self, text: str) -> None:
        self.text = text
        found = [token for token in TOKEN.finditer(text) if token[1]]
        self.tokens: list[str] = [token[1] for token in found]
        self.starts = [token.start(1) for token in found]
        self.ends = [token.end() for token in found]
        self._places: dict[str, list[int]] = defaultdict(list)
        for index, token in enumerate(self.tokens):
            self._places[token].append(index)
        self._closes: dict[tuple[str, int], int] = {}
        self._bounds: dict[str, list[int]] = {}
        self._lineages: dict[Element, tuple[int, ...]] = {}

    @cached_property
    def names(self) -> list[str]:
        """Each token's tag name, or nothing."""
        known = {token: name for name, tokens in self._tags.items() for token in tokens}
        return [known.get(token, "") for token in self.tokens]

    @cached_property
    def _tags(self) -> dict[str, list[str]]:
        tags = defaultdict(list)
        for token in self._places:
            if len(token) > 1 and token[0] == "<":
                tags[tag_name(token)].append(token)
        return dict(tags)

    @cached_property
    def tables(self) -> Tables:
        return Tables(self.text)

    @cached_property
    def _tree(self) -> tuple[Element, list[Element]]:
        return parse_with_places(self.text)

    @property
    def root(self) -> Element:
        return self._tree[0]

    def may_hold_noise(self, lo: int, hi: int) -> bool:
        return has_noise(self.text[lo : hi + len("95</")])

    def index(self, offset: int) -> int:
        """Return the first token at or after a character offset."""
        return bisect_left(self.starts, offset)

    @cached_property
    def words(self) -> list[int]:
        """The tokens that show: words, numbers and punctuation."""
        unseen = {token for token in self._places if len(token) == 1 and not squeeze(token)}
        return [at for at, name in enumerate(self.names) if not name and self.tokens[at] not in unseen]

    @cached_property
    def word_starts(self) -> list[int]:
        return [self.starts[at] for at in self.words]

    @cached_property
    def tags(self) -> list[int]:
        return [at for at, name in enumerate(self.names) if name]

    def twins(self, at: int) -> list[int]:
        """List the tokens that are written just like this one."""
        return self._places[self.tokens[at]]

    def word_before(self, at: int) -> int:
        """Return the last word before a token, or -1."""
        found = bisect_left(self.words, at)
        return self.words[found - 1] if found else -1

    def word_after(self, at: int) -> int:
        """Return the first word after a token, or the number of tokens."""
        found = bisect_right(self.words, at)
        return self.words[found] if found < len(self.words) else len(self.tokens)

    def run_start(self, at: int) -> int:
        """Return the first token of the unbroken text that a word is in."""
        found = bisect_left(self.tags, at)
        return self.tags[found - 1] + 1 if found else 0

    def tags_between(self, first: int, stop: int) -> list[int]:
        return self.tags[bisect_left(self.tags, first) : bisect_left(self.tags, stop)]

    def breaks(self, first: int, stop: int) -> bool:
        """Say whether a block boundary lies among these tokens."""
        found = bisect_left(self._blocks, first)
        return found < len(self._blocks) and self._blocks[found] < stop

    def break_before(self, at: int) -> int:
        found = bisect_left(self._blocks, at)
        return self._blocks[found - 1] if found else -1

    @cached_property
    def headings(self) -> list[int]:
        return [at for at in self.tags if self.names[at] in HEADINGS]

    def heading_before(self, at: int) -> int | None:
        found = bisect_left(self.headings, at)
        return self.headings[found - 1] if found else None

    @cached_property
    def _blocks(self) -> list[int]:
        return [at for at in self.tags if self.names[at].lstrip("/") in BLOCKS]

    def close(self, name: str, lo: int, hi: int) -> int:
        """Return the offset at which the element that is open at `lo` ends, or `hi`.

        A rule cannot see the tree, so this goes by the tags from `lo` on.
        """
        if (found := self._closes.get((name, lo))) is None:
            found = self._closes[name, lo] = self._close(name, lo)
        if found == hi == len(self.text) and name in LISTS:
            if ("unclosed " + name, lo) not in self._closes:
                ends = unclosed_lists(self.text, name, lo)
                self._closes.update((("unclosed " + name, start), end) for start, end in ends.items())
            return self._closes["unclosed " + name, lo]
        return min(found, hi)

    def _close(self, name: str, lo: int) -> int:
        nesting, ending = closing(name)
        if (bounds := self._bounds.get(name)) is None:
            tags = (self._tags.get(slash + one, ()) for one in nesting | ending for slash in ("", "/"))
            places = map(self._places.__getitem__, chain.from_iterable(tags))
            bounds = self._bounds[name] = sorted(chain.from_iterable(places))
        depth = 0
        for position in range(bisect_left(bounds, bisect_left(self.starts, lo)), len(bounds)):
            at = bounds[position]
            if self.names[at] in nesting:
                depth += 1
            elif depth == 0:
                return self.starts[at]
            elif self.names[at].lstrip("/") in nesting:
                depth -= 1
        return len(self.text)

    def end_of(self, element: int) -> int:
        """Return the token at which an element ends."""
        if self.names[element] in VOID and not self._is_filled(element):
            return element + 1
        return self.index(self.close(self.names[element], self.ends[element], len(self.text)))

    def _is_filled(self, element: int) -> bool:
        is_open = self.names[element] in FILLED_IN_FEEDS and not self.tokens[element].endswith("/>")
        return is_open and is_xml(self.text)

    def element_at(self, at: int) -> Element:
        """Return the innermost element that is open at a token. A start tag is in its own."""
        found = bisect_right(self.tags, at)
        return self._tree[1][found - 1] if found else self.root

    def ancestors(self, at: int) -> tuple[int, ...]:
        """List the start tags of the elements that are open at a token, innermost first."""
        element = self.element_at(at)
        return self._lineages.get(element) or self._lineage(element)

    def _lineage(self, element: Element) -> tuple[int, ...]:
        if not element.parent:
            return ()
        above = self._lineages.get(element.parent) or self._lineage(element.parent)
        found = self._lineages[element] = (self.index(element.start), *above)
        return found
