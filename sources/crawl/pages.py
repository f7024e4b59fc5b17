"""The pages of one chain, from the store or from the site in one visitor's session."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from http import HTTPStatus
from typing import Any

from sources.config.model import ClickStep, FillStep, FormPages, NextHeader, RenderConfig
from sources.config.templates import fill_steps, step_templates
from sources.crawl.overlap import overlap
from sources.crawl.rows import row_lists
from sources.crawl.site import Site, Trail
from sources.crawl.truncation import Ending, ending_of
from sources.extraction import says_missing, speaks_for_itself
from sources.problems import SourceError
from sources.schema import Seed
from sources.web import urls
from sources.web.browser.tab import Tab
from sources.web.decoding import text_and_charset
from sources.web.exchange import Request, Response
from sources.web.forms import Forms
from sources.web.session import Visitor
from wrappers.tree import Record

SCROLLS = "has more rows further down"
"""Stored in place of an ETag, which no rendered page has."""


@dataclass(frozen=True)
class Start:
    seed: Seed
    request: Request
    place: str
    """Names the request without its secrets, for `_id`."""
    homes: frozenset[str]
    form: FormPages | None = None
    """The form to fill in on the page that `request` gives."""
    request_for: Callable[[int | str], Request] | None = None
    """The request for a page number or a cursor."""
    above: Trail | None = None
    """The session of the page that linked here."""


@dataclass(frozen=True)
class Page:
    number: int
    request: Request
    key: str
    response: Response
    text: str = ""
    record: Record | None = None
    """None for a page that is missing."""
    ending: Ending = Ending.FRAGMENT
    charset: str = "utf-8"

    @property
    def url(self) -> str:
        return self.response.url

    @property
    def base(self) -> str:
        return urls.base_of(self.text, self.response.final_url)

    @property
    def absence(self) -> str:
        if self.response.is_missing:
            return f"{self.url} answered {self.response.status}."
        return f"{self.url} has the `missing_if` text."


class SessionNeeded(Exception):
    """A form on a stored page belongs to a session that is gone."""


class Pages:
    def __init__(self, site: Site, start: Start) -> None:
        self._site = site
        self._start = start
        self._config = site.source.config
        above = start.above
        visitor = replace(above.visitor, homes=start.homes) if above else Visitor(start.homes)
        form = start.form and (sorted(start.form.fields.items()), start.form.name, start.form.button)
        identity = above.identity if above else ""
        self.trail = Trail(visitor, identity + site.credentials.fingerprint)
        self._by_header = isinstance(self._config.next, NextHeader)
        # Pages that an earlier release stored lack their Link header, and would each look like the last.
        apart: tuple[str, ...] = ("link",) * self._by_header
        self._render = self._config.render
        if self._render and self._render.steps:
            self._render = fill_steps(self._render, dict(start.seed.inputs), site.credentials.expand)
            apart += (*step_templates(self._render),)
        self._open_tabs: ExitStack | None = None
        self._tab: Tab | None = None
        self.key = site.key(start.request.url, start.request.body, form, identity, *apart)
        self.last_was_old = False
        """Whether the last page that was asked for is one that an earlier query fetched."""
        self._are_closed = False
        self._first: Response | None = None
        """The first page as the site has just sent it, for a chain that starts over."""

    @contextmanager
    def read(
        self, request: Request, number: int, since: float, before_fetching: Callable[[], None]
    ) -> Iterator[Page]:
        """A page fetched no earlier than `since`. If the block refuses it, it is not served again."""
        # A site may keep the search in its session, so that /page/2 differs from chain to chain.
        key = self.key if number == 1 else self._site.key(self.key, request.url, request.body)
        fetched = []

        def fetch(known: Response | None) -> Response:
            fetched.append(key)
            if number == 1 and self._first:
                response, self._first = self._first, None
                return response
            is_form = request.body is not None and self._start.request_for is None
            if number > 1 and self.trail.revive and is_form and not self._site.traffic.offline:
                raise SessionNeeded
            before_fetching()
            return self._fetch(request, number, known)

        self.last_was_old = False
        with self._site.page(key, fetch, since=since) as response:
            self.last_was_old = self.is_old(response)
            if number == 1:
                self.resume_later(None if fetched else response)
            yield self.page(request, number, key, response)

    def open_tab(self, stack: ExitStack) -> tuple[Response, Tab | None]:
        """The first page, and the tab that shows it until the stack closes. A missing page has none."""
        self._open_tabs, self._tab, self.trail.revive = stack, None, None
        try:
            return self._fetch(self._start.request, 1, None), self._tab
        finally:
            self._open_tabs = None

    def begin_with(self, response: Response) -> None:
        """Take this for the first page, if that is fetched again."""
        self._first = response

    def resume_later(self, stored: Response | None) -> None:
        """If the first page came from the store and had cookies, further requests need new ones."""
        self.trail.revive = self._revive if stored and stored.has_cookies else None

    def is_old(self, response: Response) -> bool:
        return response.fetched_at < self._site.traffic.began

    def again(self, page: Page) -> Page | None:
        """The page as the site has it now, or None if that cannot be read. It is not stored."""
        if page.number == 1:
            self.trail.revive = None
        response = self._fetch(page.request, page.number, page.response)
        if page.number == 1:
            self._first = response
        try:
            return self.page(page.request, page.number, page.key, response)
        except SourceError:
            return None

    def forms(self, response: Response) -> Forms:
        text, encoding = text_and_charset(response.body, response.url, response.content_type)
        is_home = self.trail.visitor.is_home(response.final_url)
        return Forms(
            text, response.final_url, encoding, self._site.credentials.reveal_field if is_home else str
        )

    def checked(self, request: Request, found_on: Response) -> Request:
        request = replace(request, url=self._site.credentials.conceal_url(request.url))
        self._site.session.check_host(request.url, found_on.final_url)
        return request

    def page(self, request: Request, number: int, key: str, response: Response) -> Page:
        if response.is_missing:
            return Page(number, request, key, response)
        text, charset = text_and_charset(response.body, response.url, response.content_type)
        ending = ending_of(response.body)
        if says_missing(text, self._config.missing_if):
            return Page(number, request, key, response)
        if ending.is_cut(self._are_closed):
            raise SourceError(
                f"{response.url} is cut short: it stops after {len(response.body):,} bytes, before its "
                "</html>. Try again later.",
                "fetch",
                response.url,
            )
        self._are_closed |= ending is Ending.CLOSED and number == 1
        try:
            record = self._site.extractor.record(text, response.url)
        except SourceError:
            self._check_refusals(response, text, {})
            raise
        self._check_refusals(response, text, record)
        return Page(number, request, key, response, text, record, ending, charset)

    def _check_refusals(self, response: Response, text: str, record: Record) -> None:
        """Many healthy pages ask who is logged in and are refused, so that counts only without rows."""
        if not response.refusals or says_missing(text, self._config.empty_if):
            return
        lists, is_followed = row_lists(self._site.opened), self._start.seed.url is not None
        if any(map(record.get, lists)):
            return
        for refusal in response.refusals:
            is_harmless = not lists or (is_followed and refusal.status == HTTPStatus.UNAUTHORIZED)
            if not (is_harmless and speaks_for_itself(record)):
                cure = f"{refusal.cure} If such a page has no rows anyway, set `empty_if` to its words."
                raise SourceError(f"{refusal.message} {cure}", "fetch", response.url)

    def _fetch(self, request: Request, number: int, known: Response | None) -> Response:
        self._resume(self._start.above if number == 1 else self.trail)
        start, visitor = self._start, self.trail.visitor
        cookies, is_search = visitor.cookies, start.form or start.request.body or "?" in start.request.url

        def fetch() -> Response:
            # A new login is a new session, in which the site has not yet seen the chain's search.
            is_new = number > 1 and visitor.cookies is not cookies and not start.request_for
            if is_new and (is_search or start.seed.inputs):
                self._whole(start.request, 1, None)
            return self._whole(request, number, known)

        return self._site.session.logged_in(visitor, fetch)

    def _whole(self, request: Request, number: int, known: Response | None) -> Response:
        """A page that stops short is asked for again, like one whose connection broke."""
        if number == 1 and self._start.form:
            request = self._filled(self._start.form)
        site, visitor = self._site, self.trail.visitor
        known = known if known and ending_of(known.body) in (Ending.CLOSED, Ending.FRAGMENT) else None
        # "Not modified" speaks for the body alone: the last page may have gained a next link.
        response = site.session.fetch(request, visitor, None if self._by_header or self._render else known)
        for tries in range(1, site.source.http.retries + 1):
            ending = ending_of(b"" if response.is_missing else response.body)
            if not ending.is_cut(self._are_closed) and (ending is not Ending.OPEN or tries > 1):
                break
            site.traffic.pause(site.session.backoff(tries))
            response = site.session.fetch(request, visitor)
        if self._render and not response.is_missing:
            how = self._render if number == 1 else self._on_later_pages(self._render)
            response = self._rendered(response, how)
            site.session.check_login(visitor, response.final_url, response.status, response)
        return response

    def _rendered(self, response: Response, how: RenderConfig) -> Response:
        site = self._site
        with ExitStack() as own:
            tab = Tab.of(site.crawl.chromium, response, site.session, self.trail.visitor)
            tab.network.keeps_replies = self._open_tabs is not None
            self._tab = (self._open_tabs or own).enter_context(tab)
            try:
                tab.load(how)
            finally:
                site.session.check_refusals(
                    self.trail.visitor, response.url, list(tab.network.refusals.values())
                )
            self._check_search(tab, response.url)
            response = tab.response()
            return replace(response, etag=SCROLLS) if self._grows_unasked(tab, response.url) else response

    def _grows_unasked(self, tab: Tab, url: str) -> bool:
        """Whether scrolling brings rows to a listing without `next`. Only the longest so far is tried."""
        site, config = self._site, self._config
        if config.next is not None or config.max_pages or config.total or self._start.seed.url is not None:
            return False
        with suppress(SourceError):  # the page itself is whole
            lists = self._lists_in(tab.html(), url)
            if (rows := sum(map(len, lists))) <= site.most_scrolled_rows:
                return False
            site.most_scrolled_rows = rows
            for _ in tab.scroll_down():
                pairs = zip(lists, self._lists_in(tab.html(), url), strict=True)
                if any(overlap(old, now, is_scrolled=True).new for old, now in pairs):
                    return True
        return False

    def _lists_in(self, text: str, url: str) -> list[list[Any]]:
        record = self._site.extractor.record(text, url)
        return [record.get(name) or [] for name in row_lists(self._site.opened)]

    def _check_search(self, tab: Tab, url: str) -> None:
        """A page whose search was refused may go on showing the rows that it began with."""
        if not (refusal := tab.refused_search):
            return
        try:
            before, after = (self._lists_in(text, url) for text in (tab.html_before_steps, tab.html()))
        except SourceError:
            return
        if before == after and any(after):
            message = f"{refusal.message} It still shows the rows from before its `steps`. {refusal.cure}"
            raise SourceError(message, "fetch", url)

    def _on_later_pages(self, how: RenderConfig) -> RenderConfig:
        """A link to a search's next page holds the search, and a banner that was clicked away stays away."""
        if not self._start.request_for and any(isinstance(step, FillStep) for step in how.steps):
            return how.model_copy(update={"steps": []})
        optional = {"optional": True}
        steps = [
            step.model_copy(update=optional) if isinstance(step, ClickStep) else step for step in how.steps
        ]
        return how.model_copy(update={"steps": steps})

    def _filled(self, form: FormPages) -> Request:
        blank = self._site.session.fetch(self._start.request, self.trail.visitor)
        if blank.is_missing:
            message = f"{blank.url} answered {blank.status}. Check `form` ({self._site.source.where})."
            raise SourceError(message, "missing", blank.url)
        return self.checked(self.forms(blank).fill(form.fields, form.name, form.button), blank)

    def _resume(self, trail: Trail | None) -> None:
        if trail is None:
            return
        with self._site.traffic.lock(id(trail)):
            if trail.revive and not self._site.traffic.offline:
                trail.revive()
                trail.revive = None

    def _revive(self) -> None:
        self._fetch(self._start.request, 1, None)
