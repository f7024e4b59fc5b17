"""A value's place in a page, as its first and last word."""

from __future__ import annotations

from bisect import bisect_left
from typing import NamedTuple

from wrappers.page.noise import KEEP_ALL, Keep, Noise, dropped
from wrappers.page.visible import visible
from wrappers.rules.interpreted import Page
from wrappers.rules.regions import Region
from wrappers.rules.syntax import Op

_LONGEST_CLEANED = 20_000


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


def span_between(page: Page, lo: int, hi: int) -> Span | None:
    first, last = bisect_left(page.word_starts, lo), bisect_left(page.word_starts, hi) - 1
    return Span(page, page.words[first], page.words[last]) if first <= last else None


def span_of(region: Region | None, keep: Keep = KEEP_ALL) -> Span | None:
    """Give a region's words, less the noise at either end that is not kept."""
    if not region:
        return None
    page, lo, hi = page_of(region), region.lo, region.hi
    span = span_between(page, lo, hi)
    if not span or keep >= KEEP_ALL or hi - lo > _LONGEST_CLEANED or not page.may_hold_noise(lo, hi):
        return span
    noise = [each for each in dropped(page.text[lo:hi], keep) if each.kind is not Noise.CENTS]
    bounds = [lo, *(lo + at for stretch in noise for at in stretch[:2]), hi]
    parts = [
        part for a, b in zip(bounds[::2], bounds[1::2], strict=True) if (part := span_between(page, a, b))
    ]
    return Span(page, parts[0].first, parts[-1].last) if parts else None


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
