"""Sending one request at the host's pace: again while its failure may pass, and on through its redirects."""

from __future__ import annotations

import random
import ssl
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from http import HTTPStatus

from sources.config.model import HttpConfig, UntrustedHttp
from sources.problems import ConfigError, SourceError
from sources.web import pacing, urls
from sources.web.addresses import require_public
from sources.web.codings import TooLarge
from sources.web.cookies import CookieJar
from sources.web.credentials import Credentials
from sources.web.exchange import Reply, Request, Unreachable, Untrusted
from sources.web.traffic import Traffic

TRANSIENT = (408, 425, 429, 500, 502, 503, 504, 520, 521, 522, 523, 524)


@dataclass
class Visitor:
    """Who the site takes us for. Each chain of pages is a visitor of its own, so that searches cannot mix."""

    homes: frozenset[str] = frozenset()
    """The origins that the source's credentials are for."""
    cookies: CookieJar = field(default_factory=CookieJar)
    """The visitors of one login share theirs."""
    is_logged_in: bool = field(default=False, init=False)
    """True inside `Session.logged_in`."""

    def is_home(self, url: str) -> bool:
        origin = urls.origin(url)
        return origin in self.homes or origin.replace("https://", "http://", 1) in self.homes


class Client:
    """May be used from any thread."""

    def __init__(self, traffic: Traffic, http: HttpConfig, credentials: Credentials) -> None:
        self.traffic = traffic
        self.http = http
        self.credentials = credentials
        self.conceals_cookies = False
        self.proxy = credentials.expand(http.proxy) if http.proxy else None
        if self.proxy and not urls.is_web(self.proxy):
            raise ConfigError("`proxy` must begin with http:// or https://.")

    def follow(
        self,
        request: Request,
        send: Callable[[Request], Reply],
        goes_on: Callable[[Request, str], bool],
        most: int | None = None,
    ) -> tuple[Request, Reply]:
        """The last request and its reply. `goes_on` is given each next request, and the URL before it."""
        hop = request
        for _ in range(1 + (self.http.max_redirects if most is None else most)):
            reply = send(hop)
            if reply.location is None:
                return hop, reply
            try:
                url = self.credentials.conceal_url(urls.resolve(hop.url, reply.location))
            except ValueError as error:
                message = f"{hop.url} redirects to a broken address: {error}."
                raise SourceError(message, "fetch", hop.url) from None
            following = replace(hop, url=url) if reply.status in (307, 308) else Request(url, page=hop.page)
            if not goes_on(following, hop.url):
                return hop, reply
            hop = following
        raise SourceError(
            f"{request.url} redirects more than {self.http.max_redirects} times. If that is right, "
            "raise `max_redirects` under `http:`.",
            "limit",
            request.url,
        )

    def send(
        self,
        request: Request,
        visitor: Visitor,
        headers: Mapping[str, str] | None = None,
        *,
        delay: float = 0,
        counted: bool = True,
        once: bool = False,
    ) -> Reply:
        """One exchange. Unless `once`, it is tried again for as long as its failure may pass."""
        http, url = self.http, request.url
        retries = 0 if once else http.retries
        tries = timeouts = 0
        while True:
            tries += 1
            wait = self.backoff(tries)
            try:
                reply = self._exchange(request, visitor, headers or {}, delay, counted)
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
                if tries > retries or timeouts > 1 or is_final:
                    raise self._failure(url, error, tries) from None  # the cause may quote a credential
            else:
                if reply.status not in TRANSIENT or tries > retries:
                    return reply
                asked = self._asked_wait(url, reply)
                if asked is not None or reply.status == HTTPStatus.TOO_MANY_REQUESTS:
                    wait = wait if asked is None else asked
                    self._gate(url).close_for(wait)
            self.traffic.pause(wait)

    def turn(self, url: str, delay: float = 0) -> AbstractContextManager[None]:
        """Wait until the host may be sent another request."""
        interval = max(delay, pacing.interval(self.http.rate, urls.host_of(url)))
        return self._gate(url).turn(self.http.concurrency, interval, self.traffic.stopped)

    def backoff(self, tries: int) -> float:
        """How long to wait after so many tries."""
        longest = min(self.http.backoff * 2.0 ** min(tries - 1, 20), self.http.max_wait)
        return longest * random.uniform(0.5, 1)

    def note_cookies(self, url: str, visitor: Visitor) -> None:
        """Have a login's cookies for this host concealed from now on."""
        if self.conceals_cookies:
            self.credentials.echoes.note_cookies(visitor.cookies.of_host(url), is_home=visitor.is_home(url))

    def _gate(self, url: str) -> pacing.Gate:
        gates, host = self.traffic.gates, urls.origin(url).partition("://")[2]
        return gates.get(host) or gates.setdefault(host, pacing.Gate())

    def _exchange(
        self, request: Request, visitor: Visitor, extra: Mapping[str, str], delay: float, counted: bool
    ) -> Reply:
        http = self.http
        is_confined = isinstance(http, UntrustedHttp) and not urls.may_leave_for(
            request.url, None, http.private_hosts
        )
        if is_confined:
            require_public(request.url)
        with self.turn(request.url, delay):
            if reason := self.traffic.sent_away.get(urls.origin(request.url)):
                raise SourceError(reason, "fetch", request.url)
            if counted:
                self.traffic.spend(request.url, http.max_requests)
            self.note_cookies(request.url, visitor)
            url, headers, body = self._outgoing(request, visitor, extra)
            reply = self.traffic.transport.send(
                url,
                headers,
                body,
                proxy=self.proxy,
                seconds=http.timeout,
                max_size=http.max_size,
                public_only=is_confined,
            )
        if reply.set_cookies:
            visitor.cookies.keep(url, reply.set_cookies)
            self.note_cookies(url, visitor)
        return reply

    def _outgoing(
        self, request: Request, visitor: Visitor, extra: Mapping[str, str]
    ) -> tuple[str, dict[str, str], bytes | None]:
        """The URL, the headers and the body, with the credentials that may go there."""
        url, body = request.url, request.body
        headers = {**self.credentials.public, **request.provenance(), **extra}
        if visitor.is_home(url):
            url, headers = self.credentials.reveal_url(url), headers | self.credentials.private
            body = self.credentials.echoes.reveal_form(body) if body and request.page else body
        elif request.body and self.credentials.are_in(request.body):
            raise SourceError(
                f"The form would send credentials to another origin, {urls.origin(url)}. If they are meant "
                "for it, give `pages` a `post:` URL there.",
                "refused",
                url,
            )
        if request.body is not None:
            headers.setdefault("content-type", request.content_type)
        if cookie := visitor.cookies.header(url):
            headers["cookie"] = "; ".join(filter(None, (cookie, headers.get("cookie"))))
        return url, headers, body

    def _asked_wait(self, url: str, reply: Reply) -> float | None:
        from httpx_retries import Retry

        try:
            seconds = Retry().parse_retry_after(reply.headers.get("retry-after", ""))
        except ValueError:
            return None
        if seconds > self.http.max_wait:
            message = self.traffic.sent_away[urls.origin(url)] = (
                f"{url} answered {reply.status_line} and asks for a wait of {seconds:,.0f} s. Try again "
                "then, or raise `max_wait` under `http:`."
            )
            raise SourceError(message, "fetch", url)
        return seconds

    def _failure(self, url: str, error: Exception, tries: int) -> SourceError:
        detail = self.credentials.conceal(str(error).encode(errors="replace")).decode()
        if isinstance(error, TimeoutError):
            cause = f"it did not arrive within {self.http.timeout:g} s. Raise `timeout` under `http:`"
        elif isinstance(error, Untrusted):
            system = ssl.get_default_verify_paths().cafile
            cause = (
                f"its certificate is not trusted ({detail}). skipto does not use the system's trust store. "
                "If your browser accepts the site, set SSL_CERT_FILE to a file with its authority's "
                f"certificate{f', such as {system}' if system else ''}"
            )
        elif isinstance(error, Unreachable):
            through = "the proxy" if self.proxy else "the site"
            cause = (
                f"{through} cannot be reached ({detail}). Check the address and the network, or use --offline"
            )
        else:  # the parser quotes the line that it stopped at, which may be a Set-Cookie
            detail = detail.partition(": b")[0]
            cause = f"the reply was cut short or malformed ({detail}). Try again later"
        return SourceError(
            f"Cannot fetch {url}{f' in {tries} tries' if tries > 1 else ''}: {cause}.", "fetch", url
        )
