"""What the page store remembers of a source."""

from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from sources.pages import Page
from sources.problems import SourceError
from sources.web.decoding import decode
from sources.web.store import Entry, PageStore


def stored_entries(state: Path, source: str) -> list[Entry]:
    """Every version of its pages but the missing ones, oldest first."""
    with closing(PageStore(state)) as store:
        entries = store.entries(source) if store.path.exists() else []
    return [entry for entry in entries if entry.status < 300]


def stored_urls(state: Path, source: str) -> list[str]:
    return list(dict.fromkeys(entry.url for entry in stored_entries(state, source)))


def stored_pages(state: Path, entries: list[Entry]) -> Iterator[Page]:
    """Each that is still there, and is a page."""
    with closing(PageStore(state)) as store:
        for page in filter(None, map(store.load, entries)):
            try:
                yield Page(page.url, decode(page.body, page.url, page.content_type), page.final_url)
            except SourceError:
                continue
