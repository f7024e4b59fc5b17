"""The list pages of one read, kept until the comparison knows which rows are missing from it.

A history knows what no query does: the values of the rows that were there before. If a page still shows
them and the wrapper did not read them, the row has new markup and has not gone.
"""

from __future__ import annotations

import html
import json
import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from sources.crawl.jobs import Read
from sources.extraction import is_declared_empty
from sources.schema import Source
from sources.web.urls import resolve
from wrappers.page.inert import as_shown
from wrappers.page.noise import shown

_WORD = re.compile(r"\w+")
_HREF = re.compile(r"""href\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s>]+))""", re.IGNORECASE)
_SHORTEST = 4
"""A shorter value stands on many pages by chance."""


class Mark(NamedTuple):
    """A value by which a row can be recognised on a page."""

    words: tuple[str, ...]
    """In lower case. A link is one word."""
    is_key: bool


def mark_of(value: object, *, is_link: bool, is_key: bool) -> Mark | None:
    words = () if value is None else (str(value),) if is_link else _words(str(value))
    return Mark(words, is_key) if len("".join(words)) >= _SHORTEST else None


class _Page(NamedTuple):
    source: str
    url: str
    base: str
    values: list[str]
    text: str

    def links(self, written: Collection[str]) -> Iterator[str]:
        for each in written:
            with suppress(ValueError):
                yield resolve(self.base, each)

    def read(self) -> set[tuple[str, ...]]:
        """What the wrapper read, as marks would have it."""
        links = self.links([each for each in self.values if " " not in each])
        return {*map(_words, self.values), *((each,) for each in links)}

    def shown(self) -> list[str]:
        """The words that a person sees, and then the links."""
        text = as_shown(self.text)
        written = {html.unescape("".join(each)) for each in _HREF.findall(text)}
        return [*_words(shown(text.replace("<", " <"))), *self.links(written)]


class ListPages:
    def __init__(self, path: Path | None) -> None:
        """Without `path`, a scratch file, the pages are only counted."""
        self._path = path
        self.lengths: list[int] = []
        """The number of rows on each page of the sources that have `next` and no `total`."""
        self.is_declared_empty = False
        """Whether `empty_if` vouches for a page without rows."""

    def add(self, source: Source, page: Read) -> None:
        visit, config, record = page.visit, source.config, page.whole or page.visit.record
        self.is_declared_empty |= is_declared_empty(source, record, page.text)
        lengths = [len(each) for each in record.values() if isinstance(each, list)]
        if any(lengths) and config.next and not config.total:
            self.lengths.append(max(lengths))
        if lengths and self._path and (config.examples or config.wrapper):
            kept = _Page(source.name, visit.url, visit.base, list(_values(record)), page.text())
            with self._path.open("a", encoding="ascii") as file:
                file.write(json.dumps(kept) + "\n")

    def showing(self, rows: Mapping[int, list[Mark]], sources: Collection[str]) -> dict[int, str]:
        """Which of the rows a page of these sources shows unread, each with that page's address."""
        read, count = set[tuple[str, ...]](), 0
        for page in self._pages(sources):
            read |= page.read()
            count += 1
        frequency = Counter(word for marks in rows.values() for mark in marks for word in mark.words)
        by_word: dict[str, set[int]] = {}
        for row, marks in rows.items():
            for mark in (each for each in marks if each.words not in read):
                by_word.setdefault(min(mark.words, key=frequency.__getitem__), set()).add(row)
        found: dict[int, list[str]] = {}
        for page in self._pages(sources) if by_word else ():
            words = page.shown()
            text, values = _line(words), "".join(_line(_words(each)) for each in page.values)
            for row in set[int]().union(*(by_word[word] for word in by_word.keys() & words)):
                there = [each for each in rows[row] if _line(each.words) in text]
                unread = [
                    each for each in there if each.words not in read and _line(each.words) not in values
                ]
                if _is_recognised(rows[row], there, unread):
                    found.setdefault(row, []).append(page.url)
        # What every page shows belongs to the template, as a menu does.
        return {row: urls[0] for row, urls in found.items() if count == 1 or len(urls) < count}

    def _pages(self, sources: Collection[str]) -> Iterator[_Page]:
        if self._path and self._path.exists():
            with self._path.open(encoding="ascii") as file:
                yield from (page for line in file if (page := _Page(*json.loads(line))).source in sources)


def _is_recognised(marks: list[Mark], there: list[Mark], unread: list[Mark]) -> bool:
    """By its whole key, or by most of its values."""
    has_key = any(each.is_key for each in unread) and all(each in there for each in marks if each.is_key)
    return has_key or len(unread) > max(1, len(marks) / 2)


def _words(text: str) -> tuple[str, ...]:
    return tuple(_WORD.findall(text.casefold()))


def _line(words: Collection[str]) -> str:
    return f" {' '.join(words)} "


def _values(held: object) -> Iterator[str]:
    if isinstance(held, dict | list):
        for each in held.values() if isinstance(held, dict) else held:
            yield from _values(each)
    elif held is not None:
        yield str(held)
