"""One pass over a chain whose pages are fetched one by one."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress

from sources.config.model import NextCursor, NextHeader
from sources.crawl.endings import Doubt, Endings
from sources.crawl.jobs import Outcome, Read
from sources.crawl.next_page import NextPage
from sources.crawl.pages import Page, Pages, Start
from sources.crawl.site import Site
from sources.crawl.totals import check_total
from sources.crawl.truncation import Ending, has_its_foot
from sources.extraction import says_missing
from sources.problems import Problem, SourceError
from sources.tables.flattening import Visit
from sources.web.exchange import Request
from wrappers.values.locales import page_language


class Outdated(Exception):
    """The chain's stored pages are not what the site has now."""


class Walk:
    """One pass from the first page to the last. A `live` one uses no stored page."""

    def __init__(self, site: Site, start: Start, pages: Pages, live: bool) -> None:
        self._site, self._start, self._pages = site, start, pages
        self._config = site.source.config
        self._next_page = NextPage(site, start, pages)
        self._endings = Endings(site, start, self._next_page, self._peek)
        self._since = math.inf if live else 0.0
        """When the pages so far last changed. A later page that is older belongs to another reading."""
        self._is_kept_forever = site.source.http.cache == math.inf
        self._asked: set[Request] = set()
        self._confirmed: set[str] = set()
        self._has_old = self._has_doubts = False

    @property
    def may_start_over(self) -> bool:
        return self._has_old and not self._site.traffic.offline

    def __iter__(self) -> Iterator[Outcome]:
        try:
            yield from self._outcomes()
        except SourceError as error:
            is_old = self._has_old if error.kind == "total" else self._pages.last_was_old
            if is_old and error.kind != "limit" and not self._site.traffic.offline:
                raise Outdated from None
            raise

    def _outcomes(self) -> Iterator[Outcome]:
        endings, request, number = self._endings, self._start.request, 0
        while True:
            number += 1
            with self._read(request, number) as page:
                is_taken, doubts = self._judged(page)
            yield from self._told(doubts)  # first, since a lazy read may ask for nothing after the page
            if not is_taken:
                break
            visit = visit_of(self._site, self._start, self._pages, page)
            yield Read(visit, self._site.recall(page.key, page.text))
            if not self._config.next:
                endings.at_only()
                break
            if self._site.seen and self._site.seen.is_last(self._site.layout, visit):
                return
            if number == self._config.max_pages:
                self._site.is_limited |= self._next_page.may_go_on(page)
                return
            if number == 1 and endings.is_empty_search:
                break
            following = self._next_page.request(page)
            if following is None or following in self._asked:
                yield from self._told([endings.at_loop() if following else endings.at_last()])
                break
            if number >= self._site.source.http.max_chain and not self._start.request_for:
                raise too_long(self._site, self._first_url)
            request = following
        if not self._has_doubts:
            yield from self._told([endings.at_end()])
        if self._site.seen:
            return
        for outcome in check_total(self._site.opened, endings.records, self._first_url):
            if isinstance(outcome, SourceError):
                raise outcome
            yield outcome

    def _judged(self, page: Page) -> tuple[bool, list[Doubt | None]]:
        """Whether the page belongs to the answer, and the doubts that it raises."""
        endings = self._endings
        if page.record is None:
            return False, [endings.at_missing(page)]
        if page.number == 1 and not page.request.body:
            self._asked.update(map(Request, (page.url, page.response.final_url)))
        if page.number == 1 or not endings.rows.count:
            return True, [self._cut(page) or endings.at_first(page), endings.take(page)]
        if endings.rows.is_empty(page.record):
            is_cursor = isinstance(self._config.next, NextCursor | NextHeader)
            if not (is_cursor and says_missing(page.text, self._config.empty_if)):
                return False, [endings.at_empty(page)]
        elif of := endings.rows.page_like(page.record):
            return False, [endings.at_repeat(page, of)]
        if page.number > self._site.source.http.max_chain:
            raise too_long(self._site, self._first_url)
        self._site.paged = True
        return True, [self._mixed(page), self._cut(page), endings.take(page)]

    @contextmanager
    def _read(self, request: Request, number: int) -> Iterator[Page]:
        self._asked.add(request)
        with self._pages.read(request, number, self._since, self._before_fetching) as page:
            self._has_old |= self._pages.is_old(page.response)
            yield page
        self._since = max(self._since, page.response.changed_at)

    def _peek(self, page: Page) -> Page | None:
        request = self._next_page.request(page)
        if request is None or request in self._asked:
            return None
        was_old = self._pages.last_was_old
        try:
            with self._read(request, page.number + 1) as beyond:
                return beyond
        finally:
            self._pages.last_was_old |= was_old

    def _before_fetching(self) -> None:
        """Rows that are added or removed further down move no row of the first page, but some of the last."""
        taken = self._endings.taken
        if taken and not self._is_kept_forever:
            self._confirm((taken[0], taken[-1]))

    def _confirm(self, pages: Iterable[Page]) -> None:
        if self._site.traffic.offline:
            return
        for page in pages:
            if self._pages.is_old(page.response) and page.key not in self._confirmed:
                self._confirmed.add(page.key)
                now = self._pages.again(page)
                if now is None or self._endings.gist(now) != self._endings.gist(page):
                    raise Outdated

    def _told(self, doubts: Iterable[Doubt | None]) -> Iterator[Problem]:
        for doubt in filter(None, doubts):
            self._has_doubts = True
            if not self._is_kept_forever or doubt.problem.kind != "repeat":
                with suppress(SourceError):  # a site that cannot be asked leaves the doubt as it is
                    self._confirm(doubt.pages)
            yield doubt.problem

    def _cut(self, page: Page) -> Doubt | None:
        """A page that ends inside a list, where no other shows how the site's pages end."""
        wrapper = self._site.opened.extractor.wrapper
        if page.ending is not Ending.OPEN or (self._config.total and self._config.next):
            return None
        if wrapper and has_its_foot(wrapper, page.text):
            return None
        message = f"{page.url} ends inside a list or a block, without </html>, so it may be cut short."
        return Doubt(Problem(page.url, self._site.source.name, None, "cut", message), (page,))

    def _mixed(self, page: Page) -> Doubt | None:
        """Only --offline is given a page that is older than a change of those before it."""
        if page.response.fetched_at >= self._since or not self._site.traffic.offline:
            return None
        message = (
            f"{page.url} was stored before an earlier page of its chain changed, so rows may be missing or "
            "repeated. Run once without --offline."
        )
        return Doubt(Problem(page.url, self._site.source.name, None, "paging", message), ())

    @property
    def _first_url(self) -> str:
        return self._endings.taken[0].url if self._endings.taken else self._start.request.url


def visit_of(site: Site, start: Start, pages: Pages, page: Page) -> Visit:
    response, seed = page.response, start.seed
    if response.has_cookies or start.above:
        site.crawl.trails[response.url, seed.inputs] = pages.trail
    return Visit(
        page.record or {},
        f"{start.place}\n{page.number}",
        response.url,
        response.final_url,
        page.base if site.layout.has_links else response.final_url,
        response.fetched_at,
        seed.inputs,
        page_language(page.text),
        page.charset,
    )


def too_long(site: Site, url: str) -> SourceError:
    return SourceError(
        f"{url} goes on for more than {site.source.http.max_chain:,} pages. Set `max_pages` to stop sooner, "
        "or raise `max_chain` under `http:`.",
        "limit",
        url,
    )
