"""The requests of one tab: sent within the source's limits, and watched for data that did not arrive.

A page is fetched like any other and handed to the browser, which loads what the page then asks for.
The coroutines and handlers here run on Playwright's thread.
"""

from __future__ import annotations

import asyncio
import json
import re
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar
from urllib.parse import unquote, urldefrag, urlsplit

from sources.config.model import HttpConfig
from sources.problems import SourceError
from sources.web import exchange, urls
from sources.web.decoding import decode
from sources.web.exchange import Refusal
from sources.web.session import Session, Visitor
from wrappers.errors import SkiptoError

if TYPE_CHECKING:
    from playwright.async_api import BrowserContext, Page, Request, Response, Route

_UNSEEN = ("image", "media", "font")
_DATA = ("xhr", "fetch", "document")
_HTML = "text/html; charset=utf-8"
_MISSING = (404, 410)
_DOCUMENT = re.compile(r"\W*<(?:!doctype|html|head|title|meta)\b", re.IGNORECASE)
_TURN_SECONDS = 10
"""A request that stays open longer, as a long poll does, no longer counts against `concurrency`."""

_T = TypeVar("_T")


class Replies(NamedTuple):
    """What one endpoint has answered. A 404 counts as an empty text."""

    largest: str
    """A whole page counts only where the first reply was one."""
    last: str
    at: float

    @property
    def is_turned_away(self) -> bool:
        """Whether a whole page, such as a login or a bot check, came in place of the usual data."""
        return _is_document(self.last) and not _is_document(self.largest)


class Network:
    def __init__(
        self, url: str, text: str, http: HttpConfig, session: Session | None, visitor: Visitor
    ) -> None:
        """`session` is None for a local file."""
        self.url = url
        """That of the last page that was loaded, without secrets."""
        self.http, self.session, self.visitor = http, session, visitor
        self.failures: list[SkiptoError] = []
        self.refusals: dict[tuple[str, bytes | None], Refusal] = {}
        """The data requests that failed in a way that a healthy page's may, and did not succeed later."""
        self.script_error: tuple[str, float] | None = None
        self.active_at = time.monotonic()
        self.queued = 0
        """How many requests are waiting for their turn."""
        self.keeps_replies = False
        self._ready: str | None = text
        self._pending: dict[Request, float] = {}
        self._turns: dict[Request, threading.Event] = {}
        self.replies: dict[str, Replies] = {}
        """By endpoint, if it `keeps_replies`."""
        self._sound: set[str] = set()
        """The endpoints that have sent JSON."""
        self._cookies: list[Any] = []
        self._is_closed = False

    @property
    def address(self) -> str:
        return self.session.credentials.reveal_url(self.url) if self.session else self.url

    def has_pending(self, since: float, until: float) -> bool:
        return any(since <= began <= until for began in list(self._pending.values()))

    def is_own(self, url: str) -> bool:
        """Whether it is of the page's site or, for a file, in the file's folder."""
        if not self.session and url.startswith("file:"):
            return urls.normalise(url).startswith(urls.normalise(self.url).rpartition("/")[0] + "/")
        return urls.is_web(url) and urls.may_leave_for(url, self.url, self.http.allow_hosts)

    def context_options(self) -> dict[str, Any]:
        options: dict[str, Any] = {"service_workers": "block", "accept_downloads": False}
        if self.session:
            headers = dict(self.session.credentials.public)
            options["user_agent"] = headers.pop("user-agent")
            options["extra_http_headers"] = {name: each for name, each in headers.items() if name != "accept"}
            if self.session.proxy:
                proxy = urlsplit(self.session.proxy)
                options["proxy"] = {
                    "server": f"{proxy.scheme}://{proxy.netloc.rpartition('@')[2]}",
                    "username": unquote(proxy.username or ""),
                    "password": unquote(proxy.password or ""),
                }
        return options

    async def new_page(self, context: BrowserContext) -> Page:
        self._context = context
        await self._give_cookies()
        if urls.is_loopback(urls.host_of(self.url)):
            # A page that is handed over has no address, so Chromium would take it for a public one.
            await context.grant_permissions(["local-network-access"])
        await context.route("**/*", self._route)
        page = self._page = await context.new_page()
        page.on("request", self._began)
        page.on("requestfinished", self._finished)
        page.on("requestfailed", self._failed)
        page.on("response", self._answered)
        page.on("pageerror", self._threw)
        return page

    async def take_cookies(self) -> None:
        """Only those that changed in the tab: another tab may have renewed the rest meanwhile."""
        before, self._cookies = self._cookies, await self._context.cookies()
        self.visitor.cookies.add_from_browser(each for each in self._cookies if each not in before)

    def close(self) -> None:
        self._is_closed = True
        for turn in list(self._turns.values()):
            turn.set()

    async def _give_cookies(self) -> None:
        if self.visitor.cookies:
            await self._context.add_cookies(self.visitor.cookies.for_browser(self.url))
            self._cookies = await self._context.cookies()

    async def _route(self, route: Route) -> None:
        from playwright.async_api import Error

        request = route.request
        try:
            is_top = request.is_navigation_request() and request.frame.parent_frame is None
            if request.resource_type in _UNSEEN or (is_top and request.frame != self._page.main_frame):
                await route.abort("aborted")
            elif is_top:
                await route.fulfill(body=await self._document(request), content_type=_HTML)
            elif self.session and self.visitor.is_home(request.url):
                await self._pass_on(route, self.session)
            else:
                await route.continue_()
        except SkiptoError as error:
            self.failures.append(error)
            await route.abort()
        except Error:
            if request in self._pending:  # a new window has no frame to ask for, and is not watched
                self._failed(request)
            await route.abort()

    async def _document(self, request: Request) -> str:
        """The page that was fetched for it, and after that any page that the tab moves on to."""
        if self._ready is not None:
            text, self._ready = self._ready, None
            return text
        if (session := self.session) is None:
            raise SourceError(
                f"{self.url} leaves for {request.url} when it runs. Read it without rendering.", "refused"
            )
        url = session.credentials.conceal_url(urls.normalise(request.url))
        session.check_host(url, self.url, "redirects")
        body = (request.post_data_buffer or b"") if request.method == "POST" else None
        asked = exchange.Request(url, body, request.headers.get("content-type", exchange.FORM), self.url)
        await self.take_cookies()
        response = await _in_thread(lambda: session.fetch(asked, self.visitor))
        if response.is_missing:
            raise SourceError(f"{self.url} leads to {url}, which answered {response.status}.", "missing", url)
        self.url, text = response.final_url, decode(response.body, url, response.content_type)
        await self._give_cookies()
        if urldefrag(self.url).url == urldefrag(url).url:
            return text
        # The browser must learn the address, and would follow a real redirect without asking us.
        self._ready = text
        target = json.dumps(self.address).replace("<", r"\u003c")
        return f"<script>location.replace({target})</script>"

    async def _pass_on(self, route: Route, session: Session) -> None:
        """A request to the source's own site: its data keeps the pace, and it alone gets the credentials."""
        if route.request.resource_type in _DATA:
            await self._take_turn(route.request, session)
        if not session.credentials.private:
            await route.continue_()
            return
        # Headers given to `continue_` would follow a redirect to another origin.
        headers = route.request.headers | session.credentials.private
        reply = await route.fetch(headers=headers, max_redirects=0, timeout=self.http.timeout * 1000)
        await route.fulfill(response=reply)

    async def _take_turn(self, request: Request, session: Session) -> None:
        """The turn is held until the request ends."""
        over = self._turns[request] = threading.Event()
        url, granted = request.url, threading.Event()

        def hold() -> None:
            with session.turn(url):
                if not self._is_closed:
                    session.traffic.spend(self.url, self.http.max_requests)
                    granted.set()
                    over.wait(_TURN_SECONDS)

        self.queued += 1
        held = _in_thread(hold)
        while not granted.is_set() and not held.done():
            await asyncio.wait([held], timeout=0.01)
        self.queued -= 1
        if held.done():
            held.result()

    def _began(self, request: Request) -> None:
        if request.resource_type not in ("eventsource", *_UNSEEN):
            self._pending[request] = time.monotonic()

    def _ended(self, request: Request) -> None:
        if turn := self._turns.pop(request, None):
            turn.set()
        if request in self._pending:
            self.active_at = time.monotonic()
            del self._pending[request]

    async def _finished(self, request: Request) -> None:
        try:
            is_watched = self.keeps_replies and request.resource_type in ("xhr", "fetch")
            response = await request.response() if is_watched else None
            if response and (response.ok or response.status in _MISSING):
                text = (await response.body()).decode(errors="replace") if response.status == 200 else ""
                known = self.replies.get(endpoint := _endpoint(request))
                largest = known.largest if known else text
                if not _is_document(text) or _is_document(largest):
                    largest = max(text, largest, key=len)
                self.replies[endpoint] = Replies(largest, text, time.monotonic())
        finally:
            self._ended(request)

    def _failed(self, request: Request) -> None:
        if "ERR_ABORTED" not in str(request.failure):
            self._judge(request, None)
        self._ended(request)

    def _answered(self, response: Response) -> None:
        request = response.request
        if response.ok:
            self.refusals.pop((request.url, request.post_data_buffer), None)
            if "json" in response.headers.get("content-type", ""):
                self._sound.add(_endpoint(request))
        elif response.status >= 400 and response.status not in _MISSING:
            self._judge(request, response.status)

    def _threw(self, error: Exception) -> None:
        self.script_error = self._concealed(str(error).partition("\n")[0][:120]), time.monotonic()

    def _judge(self, request: Request, status: int | None) -> None:
        """A page whose own data did not arrive would look like a page with no results."""
        hosts = [*self.http.allow_hosts, f"api.{urls.host_of(self.url).removeprefix('www.')}"]
        is_own = urls.may_leave_for(request.url, self.url, hosts)
        is_known = _endpoint(request) in self._sound
        outcome = f"answered {status}" if status else "failed"
        message = f"{self.url} is incomplete: {self._concealed(request.url.partition('?')[0])} {outcome}."
        if is_own and request.resource_type in (*_DATA, "script") and _is_fault(status):
            self.failures.append(SourceError(f"{message} Try again later.", "fetch", self.url))
        elif request.resource_type in _DATA and (is_own or is_known):
            is_read = is_known or request.method == "GET"
            refusal = Refusal(message, status, is_read, time.monotonic(), is_known)
            self.refusals[request.url, request.post_data_buffer] = refusal

    def _concealed(self, text: str) -> str:
        body = text.encode(errors="replace")
        return (self.session.conceal(body, self.url, self.visitor) if self.session else body).decode()


def _is_fault(status: int | None) -> bool:
    return status is None or status >= 500 or status == 429


def _is_document(text: str) -> bool:
    return bool(_DOCUMENT.match(text))


def _endpoint(request: Request) -> str:
    while request.redirected_from:
        request = request.redirected_from
    return re.sub(r"\d+", "0", request.url.partition("?")[0])


def _in_thread(call: Callable[[], _T]) -> asyncio.Future[_T]:
    """The thread is a daemon, so that Ctrl-C never waits for a slow site."""
    result: Future[_T] = Future()

    def work() -> None:
        result.set_running_or_notify_cancel()
        try:
            result.set_result(call())
        except Exception as error:  # noqa: BLE001 - raised again where it is awaited
            result.set_exception(error)

    threading.Thread(target=work, daemon=True).start()
    return asyncio.wrap_future(result)
