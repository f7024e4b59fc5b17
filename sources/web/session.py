"""A source's session: its live pages, fetched within its hosts and what robots.txt allows."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cached_property
from http import HTTPStatus
from typing import TypeVar

from sources.config.logins import login_in
from sources.config.model import HttpConfig
from sources.problems import SourceError
from sources.web import urls
from sources.web.accounts import Account, account_of
from sources.web.client import Client
from sources.web.client import Visitor as Visitor
from sources.web.credentials import Credentials
from sources.web.exchange import Refusal, Reply, Request, Response
from sources.web.logged_out import Hint, LoggedOut, is_sent_to_login, login_needed
from sources.web.login import Pass
from sources.web.robots import obey_robots
from sources.web.traffic import Traffic

_T = TypeVar("_T")
_CURES = {
    401: "Give the source a `login`, or the site's credentials in `headers` under `http:`.",
    403: "The site may need a `login`, or `headers` under `http:`, or may not want to be read by programs.",
    429: "Lower `rate` under `http:`, or try again later.",
}


class Session(Client):
    """There is one for each source that a query reads."""

    def __init__(
        self, traffic: Traffic, http: HttpConfig, credentials: Credentials, source: str | None
    ) -> None:
        super().__init__(traffic, http, credentials)
        self.source = source
        self.login = login_in(http)
        self.conceals_cookies = self.login is not None

    @cached_property
    def _account(self) -> Account | None:
        """Not before a page is fetched, since stored ones need no password."""
        return account_of(self.login) if self.login else None

    def logged_in(self, visitor: Visitor, action: Callable[[], _T]) -> _T:
        """Run requests that belong together. If the login expires during them, all are made again."""
        if visitor.is_logged_in or self.traffic.offline or not self._account:
            return action()

        def with_pass(held: Pass) -> _T:
            self.credentials.echoes.note_passwords(held.passwords)
            visitor.cookies, visitor.is_logged_in = held.cookies, True
            try:
                return action()
            finally:
                visitor.is_logged_in = False

        return self._account.run(with_pass, self, visitor)

    def check_login(self, visitor: Visitor, url: str, status: int, page: Response | None = None) -> None:
        """Raise LoggedOut if a reply of the source's own site asks for the login."""
        if visitor.is_logged_in and self._account and _is_own(url, visitor):
            self._account.check_status(url, status)
            if page:
                self._account.check_page(page)

    def check_refusals(self, visitor: Visitor, url: str, refusals: Iterable[Refusal]) -> None:
        """Raise LoggedOut if a rendered page was refused its data, which an expired login would explain."""
        if visitor.is_logged_in and self._account and any(each.status in (401, 403) for each in refusals):
            self._account.suspect(LoggedOut(url, "was refused its data", Hint.DATA))

    def check_host(self, url: str, start: str | None, how: str = "links") -> None:
        """Refuse a link or redirect from the page at `start` that leaves its site."""
        if not urls.is_web(url):
            raise SourceError(f"{start} {how} to {url[:200]}, which is no http(s) address.", "refused", url)
        if not urls.may_leave_for(url, start, self.http.allow_hosts):
            host = urls.host_of(url)
            cure = f"To go there, add this to the source {self.source}:\n  allow_hosts: [{host}]"
            cure = cure if self.source else "To go there, give that address instead."
            raise SourceError(f"{start or 'A row'} {how} to another site, {url}. {cure}", "refused", url)

    def fetch(self, request: Request, visitor: Visitor, known: Response | None = None) -> Response:
        """The page or its 404. `known` is an earlier response, which the site is asked to confirm."""
        if self.traffic.offline:
            raise SourceError(
                f"{request.url} is not in the page store. Run once without --offline.", "offline", request.url
            )
        return self.logged_in(visitor, lambda: self._fetch(request, visitor, known))

    def _fetch(self, request: Request, visitor: Visitor, known: Response | None) -> Response:
        last, reply = self._visit(request, visitor, known)
        if known and reply.status == HTTPStatus.NOT_MODIFIED and _validators(last, known):
            return replace(known, fetched_at=time.time())
        response = self._response(request.url, last.url, reply, visitor)
        self.check_login(visitor, last.url, reply.status, response)
        if not response.is_missing and (not reply.is_success or reply.status == HTTPStatus.PARTIAL_CONTENT):
            cure = _CURES.get(reply.status, "Check the address, or try again later.")
            if self.login and reply.status == HTTPStatus.FORBIDDEN:
                cure = f"The login {self.login.name} has expired, or its account may not see the page."
            if self.credentials.private and not visitor.is_home(last.url):
                cure = (
                    f"Credentials were not sent to {urls.origin(last.url)}, which is not the source's origin."
                )
            raise SourceError(f"{last.url} answered {reply.status_line}. {cure}", "fetch", request.url)
        return response

    def conceal(self, body: bytes, url: str, visitor: Visitor) -> bytes:
        """What came from `url`, with each secret that it echoes replaced by the secret's name."""
        self.note_cookies(url, visitor)
        return self.credentials.conceal(body)

    def _visit(self, request: Request, visitor: Visitor, known: Response | None) -> tuple[Request, Reply]:
        def send(hop: Request) -> Reply:
            delay = obey_robots(self, hop.url) if self.http.robots else 0
            return self.send(hop, visitor, _validators(hop, known), delay=delay)

        def goes_on(hop: Request, start: str) -> bool:
            account = self._account if _is_own(start, visitor) else None
            if account:
                account.check_redirect(request.url, hop.url)
            try:
                self.check_host(hop.url, start, "redirects")
                if self.http.robots:
                    obey_robots(self, hop.url)
            except SourceError:  # login pages are often on another host, or closed to robots
                if account:
                    account.check_redirect(request.url, hop.url, is_closed=True)
                elif is_sent_to_login(request.url, hop.url):
                    raise login_needed(request.url, hop.url) from None
                raise
            return True

        return self.follow(request, send, goes_on)

    def _response(self, url: str, final: str, reply: Reply, visitor: Visitor) -> Response:
        kind, etag, modified, link = map(reply.headers.get, ("content-type", "etag", "last-modified", "link"))
        body = self.conceal(reply.body, final, visitor)
        link = link and self.conceal(link.encode(), final, visitor).decode()
        has_cookies = bool(visitor.cookies)
        return Response(url, final, reply.status, body, time.time(), kind, etag, modified, has_cookies, link)


def _is_own(url: str, visitor: Visitor) -> bool:
    return visitor.is_home(url) or bool(visitor.cookies.of_host(url))


def _validators(request: Request, known: Response | None) -> dict[str, str]:
    if known is None or known.is_missing or known.final_url != request.url or request.body is not None:
        return {}
    headers = {"if-none-match": known.etag, "if-modified-since": known.last_modified}
    return {name: value for name, value in headers.items() if value and value.isascii()}
