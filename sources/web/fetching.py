"""One live request, with manners: allowed hosts, robots.txt, pace, retries and redirects."""

from __future__ import annotations

import random
import time
import urllib.request
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from email.message import Message
from http import HTTPStatus
from http.client import responses
from http.cookiejar import CookieJar
from types import SimpleNamespace
from typing import Any

from protego import Protego

from sources.config.model import HttpConfig
from sources.problems import ConfigError, SourceError
from sources.web import pacing, urls
from sources.web.codings import TooLarge
from sources.web.credentials import Credentials
from sources.web.exchange import Reply, Request, Response, Unreachable
from sources.web.traffic import Traffic

ROBOTS = "robots.txt"
"""What robots files are listed under in the store, in place of a source."""
_ROBOTS_LIFETIME = 24 * 3600
_TRANSIENT = (408, 425, 429, 500, 502, 503, 504, 520, 521, 522, 523, 524)
_CURES = {
    401: "Give the site's credentials in `headers` under `http:`.",
    403: "The site may need `headers` under `http:`, or may not want to be read by programs.",
    429: "Lower `rate` under `http:`, or try again later.",
}


@dataclass
class Session:
    """One visitor's state. Each chain of pages has its own, so that searches cannot mix."""

    homes: frozenset[str] = frozenset()
    """The origins that the source's credentials are for."""
    cookies: CookieJar = field(default_factory=CookieJar)

    def is_home(self, url: str) -> bool:
        origin = urls.origin(url)
        return origin in self.homes or origin.replace("https://", "http://", 1) in self.homes

    def cookie_for(self, url: str) -> str | None:
        if not self.cookies:
            return None
        self.cookies.add_cookie_header(request := urllib.request.Request(url))
        return request.get_header("Cookie")

    def keep_cookies(self, url: str, reply: Reply) -> None:
        if reply.set_cookies:
            head = Message()
            for each in reply.set_cookies:
                head["Set-Cookie"] = each
            response: Any = SimpleNamespace(info=lambda: head)
            self.cookies.extract_cookies(response, urllib.request.Request(url))


class Fetcher:
    """Makes one source's requests, from any thread."""

    def __init__(
        self, traffic: Traffic, http: HttpConfig, credentials: Credentials, source: str | None
    ) -> None:
        self.traffic = traffic
        self.http = http
        self.credentials = credentials
        self.source = source
        self.proxy = credentials.expand(http.proxy) if http.proxy else None
        if self.proxy and not urls.is_web(self.proxy):
            raise ConfigError("`proxy` must begin with http:// or https://.")

    def check_host(self, url: str, start: str | None, how: str = "links") -> None:
        """Refuse a link or redirect from the page at `start` that leaves its site."""
        if not urls.is_web(url):
            raise SourceError(f"{start} {how} to {url[:200]}, which is no http(s) address.", "refused", url)
        if not urls.may_leave_for(url, start, self.http.allow_hosts):
            host = urls.host_of(url)
            cure = f"To go there, add this to the source {self.source}:\n  allow_hosts: [{host}]"
            cure = cure if self.source else "To go there, give that address instead."
            raise SourceError(f"{start or 'A row'} {how} to another site, {url}. {cure}", "refused", url)

    def fetch(self, request: Request, session: Session, known: Response | None = None) -> Response:
        """The page or its 404. `known` is an earlier response, which the site is asked to confirm."""
        if self.traffic.offline:
            raise SourceError(
                f"{request.url} is not in the page store. Run once without --offline.", "offline", request.url
            )
        hop = request
        for _ in range(self.http.max_redirects + 1):
            delay = self._obey_robots(hop.url) if self.http.robots else 0
            validators = _validators(known) if known and known.final_url == hop.url and not hop.body else {}
            reply = self._persist(hop, session, validators, delay)
            if reply.location is None:
                break
            target = self._redirect(hop.url, reply)
            self.check_host(target, hop.url, "redirects")
            hop = replace(hop, url=target) if reply.status in (307, 308) else Request(target)
        else:
            raise SourceError(
                f"{request.url} redirects more than {self.http.max_redirects} times. If that is right, "
                "raise `max_redirects` under `http:`.",
                "limit",
                request.url,
            )
        if known and validators and reply.status == HTTPStatus.NOT_MODIFIED:
            return replace(known, fetched_at=time.time())
        response = self._response(request.url, hop.url, reply, bool(session.cookies))
        if not response.is_missing and (not reply.is_success or reply.status == HTTPStatus.PARTIAL_CONTENT):
            cure = _CURES.get(reply.status, "Check the address, or try again later.")
            if self.credentials.private and not session.is_home(hop.url):
                cure = (
                    f"Credentials were not sent to {urls.origin(hop.url)}, which is not the source's origin."
                )
            raise SourceError(f"{hop.url} answered {_status(reply)}. {cure}", "fetch", request.url)
        return response

    def turn(self, url: str, delay: float = 0) -> AbstractContextManager[None]:
        """Wait until the host may be sent another request."""
        interval = max(delay, pacing.interval(self.http.rate, urls.host_of(url)))
        return self._gate(url).turn(self.http.concurrency, interval, self.traffic.stopped)

    def backoff(self, tries: int) -> float:
        """How long to wait after so many tries."""
        longest = min(self.http.backoff * 2.0 ** min(tries - 1, 20), self.http.max_wait)
        return longest * random.uniform(0.5, 1)

    def _gate(self, url: str) -> pacing.Gate:
        gates, host = self.traffic.gates, urls.origin(url).partition("://")[2]
        return gates.get(host) or gates.setdefault(host, pacing.Gate())

    def _response(self, url: str, final: str, reply: Reply, cookies: bool) -> Response:
        kind, etag, modified = map(reply.headers.get, ("content-type", "etag", "last-modified"))
        body = self.credentials.conceal(reply.body)
        link = reply.headers.get("link")
        link = link and self.credentials.conceal(link.encode()).decode()
        return Response(url, final, reply.status, body, time.time(), kind, etag, modified, cookies, link)

    def _redirect(self, url: str, reply: Reply) -> str:
        try:
            return self.credentials.conceal_url(urls.resolve(url, reply.headers["location"]))
        except ValueError as error:
            raise SourceError(f"{url} redirects to a broken address: {error}.", "fetch", url) from None

    def _persist(
        self,
        request: Request,
        session: Session,
        headers: dict[str, str],
        delay: float,
        *,
        counted: bool = True,
    ) -> Reply:
        """One exchange, tried again for as long as its failure may pass."""
        http, url = self.http, request.url
        tries = timeouts = 0
        while True:
            tries += 1
            wait = self.backoff(tries)
            try:
                with self.turn(url, delay):
                    if reason := self.traffic.sent_away.get(urls.origin(url)):
                        raise SourceError(reason, "fetch", url)
                    if counted:
                        self.traffic.spend(url, http.max_requests)
                    address, sent = self._outgoing(request, session, headers)
                    reply = self.traffic.connections().send(
                        address,
                        sent,
                        request.body,
                        proxy=self.proxy,
                        seconds=http.timeout,
                        max_size=http.max_size,
                    )
            except TooLarge:
                raise SourceError(
                    f"{url} is larger than {http.max_size / 2**20:g} MiB, the limit for a page after "
                    "decompression. If that is right, raise `max_size` under `http:`.",
                    "limit",
                    url,
                ) from None
            except OSError as error:
                timeouts += isinstance(error, TimeoutError)
                is_final = isinstance(error, Unreachable) and not error.may_pass
                if tries > http.retries or timeouts > 1 or is_final:
                    raise self._failure(url, error, tries) from None  # the cause may quote a credential
            else:
                session.keep_cookies(address, reply)
                if reply.status not in _TRANSIENT or tries > http.retries:
                    return reply
                asked = self._asked_wait(url, reply)
                if asked is not None or reply.status == HTTPStatus.TOO_MANY_REQUESTS:
                    wait = wait if asked is None else asked
                    self._gate(url).close_for(wait)
            self.traffic.pause(wait)

    def _outgoing(
        self, request: Request, session: Session, extra: dict[str, str]
    ) -> tuple[str, dict[str, str]]:
        """The URL and the headers, with the credentials that may go there."""
        url, headers = request.url, self.credentials.public | extra
        if session.is_home(url):
            url, headers = self.credentials.reveal_url(url), headers | self.credentials.private
        elif request.body and self.credentials.are_in(request.body):
            raise SourceError(
                f"The form would send credentials to another origin, {urls.origin(url)}. If they are meant "
                "for it, give `pages` a `post:` URL there.",
                "refused",
                url,
            )
        if request.body is not None:
            headers.setdefault("content-type", request.content_type)
        if cookie := session.cookie_for(url):
            headers["cookie"] = "; ".join(filter(None, (cookie, headers.get("cookie"))))
        return url, headers

    def _asked_wait(self, url: str, reply: Reply) -> float | None:
        from httpx_retries import Retry

        try:
            seconds = Retry().parse_retry_after(reply.headers.get("retry-after", ""))
        except ValueError:
            return None
        if seconds > self.http.max_wait:
            message = self.traffic.sent_away[urls.origin(url)] = (
                f"{url} answered {_status(reply)} and asks for a wait of {seconds:,.0f} s. Try again then, "
                "or raise `max_wait` under `http:`."
            )
            raise SourceError(message, "fetch", url)
        return seconds

    def _failure(self, url: str, error: Exception, tries: int) -> SourceError:
        detail = self.credentials.conceal(str(error).encode(errors="replace")).decode()
        if isinstance(error, TimeoutError):
            cause = f"it did not arrive within {self.http.timeout:g} s. Raise `timeout` under `http:`"
        elif isinstance(error, Unreachable):
            through = "the proxy" if self.proxy else "the site"
            cause = (
                f"{through} cannot be reached ({detail}). Check the address and the network, or use --offline"
            )
        else:
            cause = f"the reply was cut short or malformed ({detail}). Try again later"
        return SourceError(
            f"Cannot fetch {url}{f' in {tries} tries' if tries > 1 else ''}: {cause}.", "fetch", url
        )

    def _obey_robots(self, url: str) -> float:
        """Refuse a URL that robots.txt forbids. Return the delay that it asks for."""
        origin = urls.origin(url)
        with self.traffic.lock((ROBOTS, origin)):
            if origin not in self.traffic.robots:
                try:
                    self.traffic.robots[origin] = Protego.parse(self._robots_text(f"{origin}/robots.txt"))
                except SourceError as error:
                    self.traffic.robots[origin] = error
        rules = self.traffic.robots[origin]
        if isinstance(rules, SourceError):
            raise SourceError(
                str(rules).replace("Cannot fetch " + str(rules.url), f"Cannot fetch {url}"), rules.kind, url
            )
        if not rules.can_fetch(url, "skipto"):
            raise SourceError(
                f"{origin}/robots.txt asks programs not to fetch {url}. If you have the site's leave, add "
                "this to the source:\n  http: {robots: false}",
                "robots",
                url,
            )
        delay = rules.crawl_delay("skipto") or 0
        if delay > self.http.max_wait:
            raise SourceError(
                f"{origin}/robots.txt asks for {delay:,.0f} s between requests. To wait that long, raise "
                "`max_wait` under `http:`.",
                "robots",
                url,
            )
        return delay

    def _robots_text(self, url: str) -> str:
        """As RFC 9309 has it: a 4xx allows everything, a 5xx nothing, and redirects may leave the site."""
        store = self.traffic.store
        response = store.get(url, ROBOTS) if store else None
        if response is None or not self.traffic.is_fresh(
            response.fetched_at, min(self.http.cache, _ROBOTS_LIFETIME)
        ):
            final = url
            for _ in range(6):
                reply = self._persist(Request(final), Session(), {}, 0, counted=False)
                if reply.location is None or not urls.is_web(final := self._redirect(final, reply)):
                    break
            if reply.status >= HTTPStatus.INTERNAL_SERVER_ERROR or reply.status in _TRANSIENT:
                raise SourceError(
                    f"{url} answered {_status(reply)}, so what the site allows is unknown. Try again later, "
                    "or add this to the source:\n  http: {robots: false}",
                    "robots",
                    url,
                )
            response = self._response(
                url, final, reply if reply.is_success else reply._replace(body=b""), cookies=False
            )
            if store:
                store.put(url, ROBOTS, response)
        return response.body[: 500 * 1024].decode("utf-8-sig", "replace")


def _validators(known: Response) -> dict[str, str]:
    headers = {"if-none-match": known.etag, "if-modified-since": known.last_modified}
    return {
        name: value for name, value in headers.items() if value and value.isascii() and not known.is_missing
    }


def _status(reply: Reply) -> str:
    return f"{reply.status} {responses.get(reply.status, '')}".strip()
