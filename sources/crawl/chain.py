"""A chain of live pages: the first request of a seed, and each next page after it."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass, replace
from functools import partial

from sources.config.model import FormPages, NextButton, NextCursor, NextNumber
from sources.crawl.jobs import Outcome, Read
from sources.crawl.site import Site, Trail
from sources.crawl.totals import check_total
from sources.extraction import says_missing
from sources.pages import text_and_charset
from sources.problems import Problem, SourceError
from sources.schema import Seed
from sources.tables.flattening import Visit
from sources.web import urls
from sources.web.exchange import Request, Response
from sources.web.fetching import Session
from sources.web.forms import Forms
from wrappers.tree import Record
from wrappers.values.locales import page_language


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
class _Page:
    key: str
    response: Response
    text: str
    record: Record | None
    """None for a page that is missing."""
    charset: str

    @property
    def base(self) -> str:
        return urls.base_of(self.text, self.response.final_url)


class _SessionNeeded(Exception):
    """A form on a stored page belongs to a session that is gone."""


class Chain:
    def __init__(self, site: Site, start: Start) -> None:
        self.host = urls.origin(start.request.url)
        self._site = site
        self._start = start
        self._name = site.source.name
        self._config = site.source.config
        above = start.above
        session = replace(above.session, homes=start.homes) if above else Session(start.homes)
        form = start.form and (sorted(start.form.fields.items()), start.form.name, start.form.button)
        identity = above.identity if above else ""
        self._trail = Trail(session, identity + site.credentials.fingerprint)
        self._key = site.key(start.request.url, start.request.body, form, identity)

    def is_cached(self) -> bool:
        return self._site.has_fresh(self._key)

    def may_wait(self) -> bool:
        return self._config.next is not None or not self.is_cached()

    def run(self) -> Iterator[Outcome]:
        given = 0
        try:
            for outcome in self._walk(live=False):
                given += isinstance(outcome, Read)
                yield outcome
        except _SessionNeeded:
            self._trail.revive = None
            for outcome in self._walk(live=True):
                given -= isinstance(outcome, Read)
                if given < 0 or not isinstance(outcome, Read):
                    yield outcome

    def _walk(self, live: bool) -> Iterator[Outcome]:
        start, site = self._start, self._site
        request: Request | None = start.request
        asked: set[Request] = set()
        contents: dict[bytes, int] = {}
        records: list[Record] = []
        first_url = start.request.url
        while request is not None:
            number = len(records) + 1
            asked.add(request)
            page = self._read(request, number, live)
            if page.record is None:
                yield from self._after_missing(page, number, contents)
                break
            content = self._content(page.record)
            if number > 1 and isinstance(self._config.next, NextNumber) and content is None:
                site.paged = True
                break
            if content in contents:
                yield from self._after_repeat(page.response.url, number, contents[content])
                break
            if content is not None:
                contents[content] = number
            if number == 1:
                first_url = page.response.url
                asked.update(
                    Request(each) for each in (first_url, page.response.final_url) if not request.body
                )
            elif number > site.source.http.max_chain:
                raise self._too_long(first_url)
            else:
                site.paged = True
            records.append(page.record)
            yield Read(self._visit(page, page.record, number), partial(site.stored_text, page.key))
            if self._config.next is None:
                break
            if number == self._config.max_pages:
                return
            request = yield from self._next(page, page.record, number, asked, request)
        yield from check_total(site.opened, records, first_url)

    def _read(self, request: Request, number: int, live: bool) -> _Page:
        # A site may keep the search in its session, so that /page/2 differs from chain to chain.
        key = self._key if number == 1 else self._site.key(self._key, request.url, request.body)
        fetched = []

        def fetch(known: Response | None) -> Response:
            fetched.append(key)
            return self._fetch_first(known) if number == 1 else self._fetch_next(request, known)

        with self._site.page(key, fetch, live=live) as response:
            text, charset, record = "", "utf-8", None
            if not response.is_missing:
                text, charset = text_and_charset(response.body, response.url, response.content_type)
                if not says_missing(text, self._config.missing_if):
                    record = self._site.extractor.record(text, response.url)
            may_end = self._start.seed.soft if number == 1 else isinstance(self._config.next, NextNumber)
            if record is None and not may_end:
                cure = (
                    "Check `pages` and `inputs`"
                    if number == 1
                    else "It is the link to the next page; try again later"
                )
                raise SourceError(
                    f"{_absence(response)} {cure} ({self._site.source.where}).", "missing", response.url
                )
        if number == 1 and response.has_cookies and not fetched:
            self._trail.revive = self._revive
        return _Page(key, response, text, record, charset)

    def _fetch_first(self, known: Response | None) -> Response:
        start = self._start
        if start.above:
            self._resume(start.above)
        if start.form is None:
            return self._fetch(start.request, known)
        blank = self._site.fetcher.fetch(start.request, self._trail.session)
        if blank.is_missing:
            raise SourceError(
                f"{_absence(blank)} Check `form` ({self._site.source.where}).", "missing", blank.url
            )
        request = self._forms(blank).fill(start.form.fields, start.form.name, start.form.button)
        return self._fetch(self._checked(request, blank), known)

    def _fetch_next(self, request: Request, known: Response | None) -> Response:
        is_form = request.body is not None and self._start.request_for is None
        if self._trail.revive and is_form and not self._site.traffic.offline:
            raise _SessionNeeded
        self._resume(self._trail)
        return self._fetch(request, known)

    def _fetch(self, request: Request, known: Response | None) -> Response:
        site, session = self._site, self._trail.session
        response = site.fetcher.fetch(request, session, known)
        if self._config.render and not response.is_missing:
            return site.traffic.browser().render(response, self._config.render, site.fetcher, session)
        return response

    def _resume(self, trail: Trail) -> None:
        with self._site.traffic.lock(id(trail)):
            if trail.revive and not self._site.traffic.offline:
                trail.revive()
                trail.revive = None

    def _revive(self) -> None:
        self._fetch_first(None)

    def _visit(self, page: _Page, record: Record, number: int) -> Visit:
        response, seed = page.response, self._start.seed
        if response.has_cookies or self._start.above:
            self._site.crawl.trails[response.url, seed.inputs] = self._trail
        base = page.base if self._site.layout.has_links else response.final_url
        place = f"{self._start.place}\n{number}"
        return Visit(
            record,
            place,
            response.url,
            response.final_url,
            base,
            response.fetched_at,
            seed.inputs,
            page_language(page.text),
            page.charset,
        )

    def _content(self, record: Record) -> bytes | None:
        """A digest of the page's rows, to know it again under another number. None if it has no rows."""
        if self._config.next is None:
            return None
        opened = self._site.opened
        rows = [record.get(child.key or "") for child in opened.layout.children]
        rows = rows or [value for name, value in record.items() if name != opened.next_field]
        return hashlib.blake2b(ascii(rows).encode(), digest_size=16).digest() if any(rows) else None

    def _next(
        self, page: _Page, record: Record, number: int, asked: set[Request], last: Request
    ) -> Generator[Outcome, None, Request | None]:
        """The request for the page after this one, with any remark on why there is none."""
        how, url = self._config.next, page.response.url
        value = (record.get(self._site.opened.next_field or "") or "").strip()
        request_for = self._start.request_for
        if isinstance(how, NextNumber) and request_for:
            return request_for(how.start + number * how.step) if self._content(record) else None
        if isinstance(how, NextButton):
            forms = self._forms(page.response)
            request = forms.click(how.button, number + 1)
            if (
                request is None
                and number == 1
                and not forms.is_switched_off(how.button.replace("{page}", "1"))
            ):
                self._site.unpaged = url
        elif not value:
            return None
        elif isinstance(how, NextCursor) and request_for:
            request = request_for(value)
        else:
            request = self._link(page, value, number)
        if request is None:
            return None
        request = self._checked(request, page.response) if not isinstance(how, NextCursor) else request
        if request in asked:
            if request not in (last, Request(page.response.final_url)):
                yield from self._loop(url)
            return None
        if number >= self._site.source.http.max_chain:
            raise self._too_long(self._start.request.url)
        return request

    def _link(self, page: _Page, value: str, number: int) -> Request | None:
        """The `next` field may hold an address, a script, or the label of a button."""
        if value.lower().startswith("javascript:") or (value[0] == "#" and value[1:2] not in ("/", "!")):
            return self._noted(self._forms(page.response).follow(value), page, number)
        if not any(sign in value for sign in "/?=.:") and (forms := self._forms(page.response)).has_control(
            value
        ):
            return self._noted(forms.click(value, number + 1), page, number)
        try:
            return Request(urls.resolve(page.base, value, page.charset))
        except ValueError as error:
            url = page.response.url
            raise SourceError(
                f"The next link of {url}, {value[:200]}, is broken: {error}.", "refused", url
            ) from None

    def _noted(self, request: Request | None, page: _Page, number: int) -> Request | None:
        """A dead Next on a first page may be the end, or may work only by a script."""
        if request is None and number == 1:
            self._site.unpaged = page.response.url
        return request

    def _forms(self, response: Response) -> Forms:
        text, encoding = text_and_charset(response.body, response.url, response.content_type)
        is_home = self._trail.session.is_home(response.final_url)
        return Forms(
            text, response.final_url, encoding, self._site.credentials.reveal_field if is_home else str
        )

    def _checked(self, request: Request, found_on: Response) -> Request:
        request = replace(request, url=self._site.credentials.conceal_url(request.url))
        self._site.fetcher.check_host(request.url, found_on.final_url)
        return request

    def _after_missing(self, page: _Page, number: int, contents: dict[bytes, int]) -> Iterator[Outcome]:
        how, response = self._config.next, page.response
        if number == 1:
            yield Problem(response.url, self._name, None, "missing", _absence(response))
        elif isinstance(how, NextNumber) and self._start.request_for and not self._config.total:
            # A 404 is how many sites end their numbers, but also how one page in the middle fails.
            beyond = self._read(self._start.request_for(how.start + number * how.step), number + 1, False)
            content = beyond.record and self._content(beyond.record)
            if content and content not in contents:
                message = (
                    f"{_absence(response)} Later pages exist, so rows are missing. Try again with --refresh."
                )
                raise SourceError(message, "missing", response.url)

    def _after_repeat(self, url: str, number: int, of: int) -> Iterator[Outcome]:
        if number == 2:
            self._site.unpaged = self._start.request.url
        elif of != number - 1 and not isinstance(self._config.next, NextNumber):
            yield from self._loop(url)

    def _loop(self, url: str) -> Iterator[Outcome]:
        if not self._config.total:
            message = (
                f"The next link of {url} leads back to an earlier page, so paging ended there. "
                "Set `total` to be sure of having all rows."
            )
            yield Problem(url, self._name, self._site.opened.next_field, "loop", message)

    def _too_long(self, url: str) -> SourceError:
        return SourceError(
            f"{url} goes on for more than {self._site.source.http.max_chain:,} pages. Set `max_pages` "
            "to stop sooner, or raise `max_chain` under `http:`.",
            "limit",
            url,
        )


def _absence(response: Response) -> str:
    return (
        f"{response.url} answered {response.status}."
        if response.is_missing
        else f"{response.url} has the `missing_if` text."
    )
