"""A stretch of a page that is left to read, and what a rule may ask of that page."""

from __future__ import annotations

from typing import NamedTuple, Protocol, TypeAlias

from wrappers.page.tables import Tables
from wrappers.rules.syntax import Landmark, Step

Match: TypeAlias = tuple[int, int, int]
"""Where a landmark begins, where its last token begins, and where it ends."""


class Searchable(Protocol):
    """Markup in which landmarks can be found. All offsets lie between tokens."""

    text: str

    @property
    def tables(self) -> Tables: ...

    def find(self, landmark: Landmark, lo: int, hi: int) -> Match | None:
        """Return the first match that lies wholly in the range."""

    def find_last(self, landmark: Landmark, lo: int, hi: int) -> Match | None: ...

    def find_above(self, landmark: Landmark, hi: int) -> Match | None:
        """Do `find_last` from the top of the page, for one row after another."""

    def __hash__(self) -> int: ...

    def close(self, name: str, lo: int, hi: int) -> int:
        """Return where the element that is open at `lo` ends, or `hi`."""

    def embedded(self, tag: int, lo: int, step: Step) -> Searchable:
        """Return `embedded_markup` of the tag at `text[tag:lo]`, as a page of its own."""


class Region(NamedTuple):
    """What is left to read: `page.text[lo:hi]`. The token just passed is `page.text[tag:lo]`."""

    page: Searchable
    lo: int
    hi: int
    tag: int


def whole(page: Searchable) -> Region:
    return Region(page, 0, len(page.text), 0)
