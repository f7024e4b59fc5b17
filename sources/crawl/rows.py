"""The rows of a chain so far, by which a page or a row is known when it comes again."""

from __future__ import annotations

import re
from collections import Counter
from typing import TYPE_CHECKING, Any, NamedTuple

from wrappers.tree import Record

if TYPE_CHECKING:
    from sources.opened_source import OpenedSource

_ASIDES = re.compile(
    r"(?:.*_)?(?:links|errors|warnings|messages|facets|filters|pages|pagination)", re.IGNORECASE
)
_LINK = re.compile(r"([^\s?]*)\?(\S*=\S*)")

Rows = tuple[int, ...]
"""A hash for each row of a list."""


def row_lists(opened: OpenedSource) -> list[str]:
    """The names of the lists that hold a page's rows, and not its pager or its warnings."""
    names = [child.key or "" for child in opened.layout.children]
    return [name for name in names if not _ASIDES.fullmatch(name)] or names


class Repeat(NamedTuple):
    """Rows that an earlier page had too."""

    rows: int
    page: int


class SeenRows:
    def __init__(self, opened: OpenedSource) -> None:
        self.count = 0
        self._lists = row_lists(opened)
        self._paging = opened.next_field
        self._pages: list[dict[str, Rows]] = []
        self._numbers: dict[Rows, int] = {}
        self._places: dict[int, int] = {}
        """The last page that had each row."""
        self._telling: set[str] = set()
        """The parameters in which the links of one page's rows differ."""
        self._main = ""
        self._has_twins = False

    def of(self, record: Record) -> dict[str, Rows]:
        """A page without lists is its own one row."""
        if self._lists:
            return {name: self._hashes(record.get(name) or []) for name in self._lists}
        values = [value for name, value in record.items() if name != self._paging]
        return {"": (hash(ascii(values)),) if any(values) else ()}

    def is_empty(self, record: Record) -> bool:
        """A list that every page has alike, such as a menu, does not make up for the one that is gone."""
        lists, last = self.of(record), self._pages[-1] if self._pages else {}
        if not last or lists == last:
            return not any(lists.values())
        return not any(rows and rows != last[name] for name, rows in lists.items())

    def page_like(self, record: Record) -> int | None:
        """The number of the earlier page that had just these rows."""
        return self._numbers.get(tuple(map(hash, self.of(record).values())))

    def add(self, record: Record) -> Repeat | None:
        lists = self.of(record)
        if self._lists and not self.count:
            self._main = max(self._lists, key=lambda name: len(ascii(record.get(name) or "")))
        rows = lists[self._main]
        self._has_twins |= len(set(rows)) < len(rows)
        repeat = self._repeat(rows, record.get(self._main) or []) if self._pages and self._lists else None
        self._pages.append(lists)
        self.count += len(rows)
        if any(lists.values()):
            self._numbers.setdefault(tuple(map(hash, lists.values())), len(self._pages))
        self._places |= dict.fromkeys(rows, len(self._pages))
        return repeat

    @property
    def on_first_page(self) -> int:
        return len(self._pages[0][self._main])

    @property
    def last_is_short(self) -> bool:
        """Whether the last page has fewer rows than those before it, which were all of one length."""
        *full, last = [len(page[self._main]) for page in self._pages]
        return len(set(full)) == 1 and last < full[0]

    def _repeat(self, rows: Rows, items: list[Any]) -> Repeat | None:
        """Equal rows prove nothing where one page has some too, or where a row is pinned to every page."""
        last = self._pages[-1][self._main]
        if self._has_twins or rows == last:
            return None
        if rows and rows[0] in last and (tail := last[last.index(rows[0]) :]) == rows[: len(tail)]:
            return Repeat(len(tail), len(self._pages))
        pinned = {
            row for row, first in zip(rows[:-1], self._pages[0][self._main], strict=False) if row == first
        }
        pages = [
            self._places[row]
            for row, item in zip(rows, items, strict=True)
            if row in self._places and row not in pinned and isinstance(item, dict) and len(item) > 1
        ]
        return Repeat(len(pages), pages[0]) if pages else None

    def _hashes(self, items: list[Any]) -> Rows:
        """A parameter that the links of all the rows share, such as a session's, is the page's own."""
        rows = [list(item.values()) if isinstance(item, dict) else [item] for item in items]
        links = [
            (row, at, link)
            for row in rows
            for at, value in enumerate(row)
            if isinstance(value, str) and "?" in value and (link := _LINK.fullmatch(value))
        ]
        counts = Counter((at, pair) for _, at, link in links for pair in set(link[2].split("&")))
        self._telling |= {pair.partition("=")[0] for (_, pair), count in counts.items() if count < len(rows)}
        has_paths = len({link[1] for _, _, link in links}) == len(rows) > 1
        has_words = sum(bool(value) for row in rows for value in row) > len(links)
        for row, at, link in links:
            if has_paths or has_words:
                kept = [pair for pair in link[2].split("&") if pair.partition("=")[0] in self._telling]
                row[at] = f"{link[1]}?{'&'.join(kept)}" if kept else link[1]
        # A JSON row may lack the keys of others, or have them in another order.
        named = (
            sorted(zip(item, map(str, row), strict=True)) if isinstance(item, dict) else row
            for item, row in zip(items, rows, strict=True)
        )
        return tuple(hash(tuple(each)) for each in named)
