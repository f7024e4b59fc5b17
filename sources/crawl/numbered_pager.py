"""Finding the keys for a list whose pager has numbers and no Next. They count if a trial bears them out."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

from sources.crawl.discovery import Paging
from sources.pages import Page
from sources.problems import SourceError
from sources.web import urls
from wrappers.page.builder import parse
from wrappers.page.links import base_of
from wrappers.tree import Record

_NUMBER = re.compile(r"(?<![\d%])(?<!%\d)\d{1,6}(?!\d)")
_TRIED = 3


def discover_numbers(
    first: Page, read: Callable[[str], Page], rows: Callable[[Page], list[Record]]
) -> Paging:
    """The link "2" must give new rows, and its address, counted one back, those of `first`."""

    def rows_at(url: str) -> list[Record]:
        try:
            return rows(read(url))
        except SourceError:
            return []

    for url in list(dict.fromkeys(_second_pages(first)))[:_TRIED]:
        own = rows(first)
        if any(row not in own for row in rows_at(url)):
            working = (keys for start, keys in _counters(url) if rows_at(start) == own)
            return Paging(next(working, {}), f"has more rows at {url}")
    return Paging({})


def _second_pages(first: Page) -> Iterator[str]:
    """Only those on its own site, which is the one that the user named. A pager comes after the rows."""
    here = first.url or first.name
    base = base_of(first.text, here)
    for each in reversed(list(parse(first.text).walk())):
        if each.tag == "a" and each.link and each.text.lower() in ("2", "page 2"):
            with suppress(ValueError):
                url = urls.resolve(base, each.link)
                if urlsplit(url)[:2] == urlsplit(here)[:2] and url != here:
                    yield url


def _counters(second: str) -> Iterator[tuple[str, dict[str, Any]]]:
    """Give what the first page's address would be, and the keys, for each number that may count pages."""
    second = second.replace("{", "%7B").replace("}", "%7D")
    numbers = list(_NUMBER.finditer(second, len("://".join(urlsplit(second)[:2]))))[::-1]
    for found in sorted(numbers, key=lambda each: each[0] != "2")[:_TRIED]:
        number, head, tail = int(found[0]), second[: found.start()], second[found.end() :]
        start = int(number == 2 or (number > 1 and number % 5 == 1))  # 1, 2, 3 and 1, 11, 21; but 0, 10, 20
        how: dict[str, Any] = {"number": "page"} | ({} if start else {"start": 0})
        how |= {"step": number - start} if number - start > 1 else {}
        yield f"{head}{start}{tail}", {"pages": f"{head}{{page}}{tail}", "next": how}
