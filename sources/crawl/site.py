"""One source's pages on the web, from the store where it has them and live where it has not."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from sources.config.templates import templates
from sources.extraction import WrapperExtractor
from sources.pages import decode
from sources.problems import SourceError
from sources.schema import Source
from sources.tables.layout import narrowed
from sources.web import urls
from sources.web.credentials import Credentials
from sources.web.exchange import Response
from sources.web.fetching import Fetcher, Session
from sources.web.traffic import Traffic
from wrappers.tree import NodePath

if TYPE_CHECKING:
    from sources.health.usage import Columns
    from sources.opening import Opened


@dataclass
class Trail:
    """The session behind a chain of pages, for the links on them to be followed in.

    The store keeps no cookies. If the pages came from there, `revive` fetches the first again.
    """

    session: Session
    identity: str
    revive: Callable[[], None] | None = None


@dataclass
class Crawl:
    """What the sources of one query share."""

    traffic: Traffic
    trails: dict[tuple[str, tuple[tuple[str, str], ...]], Trail] = field(default_factory=dict)
    """By page URL and inputs, for pages that came with cookies."""


def credentials_of(source: Source, lineage: tuple[Source, ...]) -> Credentials:
    """A followed link may hold a secret that stood in the URL of the page above it."""
    texts = [text for each in (*lineage, source) for text in templates(each.config.pages)]
    return Credentials(source.http.headers, texts, source.where)


class Site:
    def __init__(
        self,
        opened: Opened,
        crawl: Crawl,
        paths: frozenset[NodePath] | None = None,
        columns: Columns | None = None,
    ) -> None:
        self.opened = opened
        self.paths = paths
        """The nodes of its wrapper that the query uses. None stands for all."""
        self.source = opened.source
        self.layout = opened.layout if paths is None else narrowed(opened.layout, paths, columns or {})
        self.extractor = opened.extractor
        # Paging knows a repeated page by the whole of its rows.
        if isinstance(self.extractor, WrapperExtractor) and paths is not None and not self.source.config.next:
            self.extractor = WrapperExtractor(self.extractor.wrapper, self.source, paths)
        self.crawl = crawl
        self.traffic = crawl.traffic
        self.credentials = credentials_of(self.source, opened.lineage)
        self.fetcher = Fetcher(self.traffic, self.source.http, self.credentials, self.source.name)
        self.paged = False
        """Whether any chain has shown that the source's `next` works."""
        self.unpaged: str | None = None
        """A first page beyond which `next` found nothing."""
        render = self.source.config.render
        varying = sorted(item for item in self.credentials.public.items() if item[0] != "user-agent")
        self._variant = (
            self.credentials.fingerprint,
            varying,
            render and sorted(render.model_dump(exclude_defaults=True).items()),
        )

    def key(self, *request: object) -> str:
        """Pages stay apart that differ in request, credentials, headers or rendering."""
        return hashlib.sha256(repr((request, self._variant)).encode()).hexdigest()[:32]

    def has_fresh(self, key: str) -> bool:
        store = self.traffic.store
        moment = store.fetched_at(key, even_unreadable=self.traffic.offline) if store else None
        return moment is not None and self.traffic.is_fresh(moment, self.source.http.cache)

    def stored_text(self, key: str) -> str:
        """A page that was read before. Thousands may wait their turn, so their text is not held."""
        known = self.traffic.store and self.traffic.store.get(key, self.source.name)
        return decode(known.body, known.url, known.content_type) if known else ""

    @contextmanager
    def page(
        self, key: str, fetch: Callable[[Response | None], Response], *, live: bool = False
    ) -> Iterator[Response]:
        """The page, fetched if need be. If the block cannot read it, it is never served from the store."""
        with self.traffic.lock(key):
            store = self.traffic.store
            known = store.get(key, self.source.name, even_unreadable=self.traffic.offline) if store else None
            if known and not live and self.traffic.is_fresh(known.fetched_at, self.source.http.cache):
                if urls.origin(known.final_url) != urls.origin(known.url):
                    self.fetcher.check_host(known.final_url, known.url, "redirects")
                self.traffic.count_hit()
                yield known
                return
            response = fetch(None if live else known)
            try:
                yield response
            except SourceError:
                self._keep(key, response, readable=False)
                raise
            self._keep(key, response, readable=True)

    def _keep(self, key: str, response: Response, readable: bool) -> None:
        if self.traffic.store:
            self.traffic.store.put(key, self.source.name, response, readable=readable)
