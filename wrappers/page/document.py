"""A page as the learner sees it: tokens, which of them are words, and which elements they lie in."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from functools import cached_property
from typing import NamedTuple

from wrappers.page.markup import BLOCKS, HEADINGS, VOID, closing
from wrappers.page.visible import squeeze, visible
from wrappers.rules.apply import Region
from wrappers.rules.interpreted import TokenPage
from wrappers.rules.syntax import Op, Step

_MAX_DEPTH = 80
"""Deeper elements are left out of the tree, which only guides the search for rules."""


class Host(NamedTuple):
    """The tag whose attribute or script an embedded page comes from, and the step into it."""

    page: Page
    tag: int
    step: Step


class Page(TokenPage):
    """Positions are token indexes here; a `Region` counts characters."""

    def __init__(self, text: str, host: Host | None = None) -> None:
        super().__init__(text)
        self.host = host

    def _child(self, text: str, tag: int, step: Step) -> Page:
        return Page(text, Host(self, self.index(tag), step))

    def child(self, tag: int, step: Step) -> Page:
        found = self.embedded(self.starts[tag], self.ends[tag], step)
        assert isinstance(found, Page)
        return found

    def index(self, offset: int) -> int:
        """Return the first token at or after a character offset."""
        return bisect_left(self.starts, offset)

    @cached_property
    def words(self) -> list[int]:
        """The tokens that show: words, numbers and punctuation."""
        unseen = {token for token in self._places if len(token) == 1 and not squeeze(token)}
        return [at for at, name in enumerate(self.names) if not name and self.tokens[at] not in unseen]

    @cached_property
    def _word_starts(self) -> list[int]:
        return [self.starts[at] for at in self.words]

    @cached_property
    def tags(self) -> list[int]:
        return [at for at, name in enumerate(self.names) if name]

    def span(self, lo: int, hi: int) -> Span | None:
        first, last = bisect_left(self._word_starts, lo), bisect_left(self._word_starts, hi) - 1
        return Span(self, self.words[first], self.words[last]) if first <= last else None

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

    def end_of(self, element: int) -> int:
        """Return the token at which an element ends."""
        if self.names[element] in VOID:
            return element + 1
        return self.index(self.close(self.names[element], self.ends[element], len(self.text)))

    def ancestors(self, at: int) -> tuple[int, ...]:
        """List the elements that are open at a token, innermost first. A start tag is in its own."""
        found = bisect_right(self.tags, at)
        return self._open[found - 1] if found else ()

    @cached_property
    def _open(self) -> list[tuple[int, ...]]:
        names, after = self.names, []
        stack: tuple[int, ...] = ()
        for at in self.tags:
            name = names[at]
            if name[0] == "/":
                for depth, element in enumerate(stack):
                    if names[element] == name[1:]:
                        stack = stack[depth + 1 :]
                        break
                    if names[element] == "table":
                        break
            elif name not in VOID:
                if name in BLOCKS:
                    stack = self._after_implied_ends(stack, name)
                stack = (at, *stack[:_MAX_DEPTH])
            after.append(stack)
        return after

    def _after_implied_ends(self, stack: tuple[int, ...], name: str) -> tuple[int, ...]:
        kept = stack
        for depth, element in enumerate(stack):
            open_name = self.names[element]
            if name in closing(open_name)[1]:
                kept = stack[depth + 1 :]
            elif open_name in BLOCKS and (name not in ("td", "th", "tr") or open_name == "table"):
                break
        return kept


class Span(NamedTuple):
    """A value's first and last word."""

    page: Page
    first: int
    last: int

    @property
    def text(self) -> str:
        return visible(self.page.text[self.page.starts[self.first] : self.page.ends[self.last]])

    def seen_from(self, page: object) -> Span | None:
        """Return the span itself, or the tag of `page` that it is embedded in."""
        span = self
        while span.page is not page:
            if not (host := span.page.host):
                return None
            span = Span(host.page, host.tag, host.tag)
        return span

    def within(self, region: Region) -> bool:
        if not (seen := self.seen_from(region.page)):
            return False
        lo = region.lo if seen is self else region.tag
        return lo <= seen.page.starts[seen.first] and seen.page.ends[seen.last] <= region.hi


def page_of(region: Region) -> Page:
    assert isinstance(region.page, Page)
    return region.page


def span_of(region: Region | None) -> Span | None:
    return page_of(region).span(region.lo, region.hi) if region else None


def is_bounded(region: Region) -> bool:
    """Say whether a region ends where an element that it begins in ends, or with its attribute."""
    page = page_of(region)
    if page.host and region.hi == len(page.text):
        return page.host.step.op is Op.ATTRIBUTE
    return any(
        page.end_of(at) == page.index(region.hi) for at in page.ancestors(page.index(region.lo) - 1)[:3]
    )


def filled(span: Span, floor: int) -> list[int]:
    """List the elements, from the token before `floor` on, whose whole text a span is."""
    page, first, last = span
    before, after = max(page.word_before(first), floor - 2), page.word_after(last)
    return [at for at in page.ancestors(first)[:4] if before < at and last < page.end_of(at) <= after]
