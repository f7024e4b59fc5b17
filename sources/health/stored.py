"""What the page store remembers of a source."""

from collections.abc import Iterator
from contextlib import closing

from sources.catalog import Catalog
from sources.pages import decode
from sources.problems import SourceError
from sources.schema import Source
from sources.web.store import Entry, PageStore


def stored_entries(catalog: Catalog, source: Source) -> list[Entry]:
    """Every version of its pages but the missing ones, oldest first."""
    with closing(PageStore(catalog.state)) as store:
        entries = store.entries(source.name) if store.path.exists() else []
    return [entry for entry in entries if entry.status < 300]


def stored_urls(catalog: Catalog, source: Source) -> list[str]:
    return list(dict.fromkeys(entry.url for entry in stored_entries(catalog, source)))


def stored_pages(catalog: Catalog, entries: list[Entry]) -> Iterator[tuple[str, str]]:
    """The URL and text of each that is still there, and is a page."""
    with closing(PageStore(catalog.state)) as store:
        for page in filter(None, map(store.load, entries)):
            try:
                yield page.url, decode(page.body, page.url, page.content_type)
            except SourceError:
                continue
