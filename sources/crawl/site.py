"""One source's pages on the web, from the store where it has them and live where it has not."""

from __future__ import annotations

import hashlib
import math
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING

from sources.config.templates import addresses, step_templates, templates
from sources.extraction import WrapperExtractor
from sources.problems import Problem, SourceError
from sources.schema import Source
from sources.tables.layout import narrowed
from sources.web import urls
from sources.web.browser.chromium import Chromium
from sources.web.credentials import Credentials
from sources.web.decoding import decode
from sources.web.exchange import Response
from sources.web.login import identity
from sources.web.session import Session, Visitor
from sources.web.traffic import Traffic
from wrappers.drift.paging import Position
from wrappers.tree import NodePath

if TYPE_CHECKING:
    from sources.crawl.seen import Seen
    from sources.opened_source import OpenedSource
    from sources.schema import Columns

_MARK = 987654321
"""Stands for an input's value, to see whether its place in an address is that of a page number."""


@dataclass
class Trail:
    """The session behind a chain of pages, for the links on them to be followed in.

    The store keeps no cookies. If the pages came from there, `revive` fetches the first again.
    """

    visitor: Visitor
    identity: str
    revive: Callable[[], None] | None = None


@dataclass
class Crawl:
    """What the sources of one query share."""

    traffic: Traffic
    trails: dict[tuple[str, tuple[tuple[str, str], ...]], Trail] = field(default_factory=dict)
    """By page URL and inputs, for pages that came with cookies."""
    has_started_over: bool = False
    """Whether a changed chain has made the query start again. It does so only once."""
    seen: Seen | None = None
    chromium: Chromium = field(init=False)

    def __post_init__(self) -> None:
        self.chromium = Chromium(self.traffic.stopped)

    def close(self) -> None:
        self.traffic.close()
        self.chromium.close()


def credentials_of(source: Source, lineage: tuple[Source, ...]) -> Credentials:
    """A followed link may hold a secret that stood in the URL of the page above it."""
    texts = [text for each in (*lineage, source) for text in templates(each.config.pages)]
    texts += step_templates(source.config.render)
    return Credentials(source.http.headers, texts, source.where)


class Site:
    def __init__(
        self,
        opened: OpenedSource,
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
        self.seen = crawl.seen if crawl.seen and crawl.seen.source == self.source.name else None
        self.credentials = credentials_of(self.source, opened.lineage)
        self.session = Session(self.traffic, self.source.http, self.credentials, self.source.name)
        self.paged = False
        """Whether any chain has shown that the source's `next` works."""
        self.unpaged: str | None = None
        """A first page beyond which `next` found nothing."""
        self.unfollowed: Problem | None = None
        """The first sign of more pages, in a source without `next`."""
        self.most_rows = 0
        """The length of the longest list that was searched for such a sign."""
        self.most_scrolled_rows = 0
        """The length of the longest rendered list that was scrolled to see whether it grows."""
        self.is_limited = False
        """Whether `max_pages` has left pages unread."""
        self.is_json = self.extractor.wrapper is None and not self.source.config.jsonld
        render = self.source.config.render
        varying = sorted(item for item in self.credentials.public.items() if item[0] != "user-agent")
        self._variant = (
            self.credentials.fingerprint,
            varying,
            render and sorted(render.model_dump(exclude_defaults=True).items()),
            *([identity(self.session.login)] if self.session.login else []),
        )

    def key(self, *request: object) -> str:
        """Pages stay apart that differ in request, credentials, headers or rendering."""
        return hashlib.sha256(repr((request, self._variant)).encode()).hexdigest()[:32]

    def pages_by_hand(self, onward: str | None) -> bool:
        """Whether the config counts the pages itself: by an input, or by listing the address `onward`."""
        listed = addresses(self.source.config.pages)
        for each in self.source.inputs:
            before = (text.partition(f"{{{each.name}}}") for text in templates(self.source.config.pages))
            keys = [f"{each.name}=", *(head[-12:] for head, found, _ in before if found)]
            if any(Position.of(f"{key}{_MARK}").number == _MARK for key in keys):
                return True
        if onward is None:
            return len(listed) > 1
        there = Position.of(onward)
        filled = (".+".join(map(re.escape, re.split(r"\{\w+\}", each))) for each in listed)
        is_bound = there.number is None and any(re.fullmatch(each, onward) for each in filled)
        return is_bound or any(Position.of(each) == there for each in listed)

    def has_fresh(self, key: str) -> bool:
        store = self.traffic.store
        moment = store.fetched_at(key, even_unreadable=self.traffic.offline) if store else None
        return moment is not None and self.traffic.is_fresh(moment, self.source.http.cache)

    def stored(self, key: str) -> Response | None:
        """The stored page, if it may be used without asking the site."""
        known = self.traffic.store.get(key, self.source.name) if self.traffic.store else None
        return known if known and self.traffic.is_fresh(known.fetched_at, self.source.http.cache) else None

    def recall(self, key: str, text: str) -> Callable[[], str]:
        """Gives a page's text again. Thousands of pages may wait their turn, so a stored one is not held."""
        return partial(self._stored_text, key) if self.traffic.store else partial(str, text)

    def _stored_text(self, key: str) -> str:
        known = self.traffic.store and self.traffic.store.get(key, self.source.name)
        return decode(known.body, known.url, known.content_type) if known else ""

    @contextmanager
    def page(
        self, key: str, fetch: Callable[[Response | None], Response], *, since: float = 0
    ) -> Iterator[Response]:
        """The page, fetched if need be. If the block cannot read it, it is never served from the store.

        A stored page that is older than `since` serves only --offline.
        """
        with self.traffic.lock(key):
            store = self.traffic.store
            known = store.get(key, self.source.name, even_unreadable=self.traffic.offline) if store else None
            is_recent = known is not None and (known.fetched_at >= since or self.traffic.offline)
            if known and is_recent and self.traffic.is_fresh(known.fetched_at, self.source.http.cache):
                if urls.origin(known.final_url) != urls.origin(known.url):
                    self.session.check_host(known.final_url, known.url, "redirects")
                self.traffic.count_hit()
                yield known
                return
            response = fetch(None if since == math.inf else known)
            if known and (known.status, known.body) == (response.status, response.body):
                response = replace(response, first_fetched_at=known.first_fetched_at)
            try:
                yield response
            except SourceError:
                self.keep(key, response, readable=False)
                raise
            self.keep(key, response)

    def keep(self, key: str, response: Response, readable: bool = True) -> None:
        if self.traffic.store:
            self.traffic.store.put(key, self.source.name, response, readable=readable)
