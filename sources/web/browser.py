"""Pages that are built by JavaScript, loaded in Chromium.

The page itself is fetched like any other, with the same manners and limits, and handed to the
browser, which loads what the page then asks for.
"""

from __future__ import annotations

import os
import shutil
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, field, replace
from pathlib import Path
from queue import SimpleQueue
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote, urlsplit

from sources.config.model import HttpConfig, RenderConfig
from sources.pages import decode, rendered_type, text_and_charset
from sources.problems import Cancelled, ConfigError, SourceError
from sources.web import urls
from sources.web.exchange import Request, Response
from sources.web.session import Session, Visitor
from wrappers.errors import SkiptoError

if TYPE_CHECKING:
    from playwright.sync_api import Browser as Chromium
    from playwright.sync_api import Page, Route

_NAMES = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome")
_UNSEEN = ("image", "media", "font")
_DATA = ("xhr", "fetch")
_HTML = "text/html; charset=utf-8"
_GRACE_SECONDS = 15
_QUIET_SECONDS = 0.5


class Browser:
    """One Chromium, started on first use. Playwright is bound to a thread, so pages take turns on it."""

    def __init__(self, stopped: threading.Event) -> None:
        self._stopped = stopped
        self._turn = threading.Lock()
        self._jobs: SimpleQueue[tuple[Callable[[Chromium], str], Future[str]] | None] = SimpleQueue()
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._thread.start()

    def render(self, response: Response, wait: RenderConfig, session: Session, visitor: Visitor) -> Response:
        """The response with the body that its scripts have built."""
        text, charset = text_and_charset(response.body, response.url, response.content_type)
        load = _Load(response.final_url, text, wait, session.http, session, visitor)
        body = session.conceal(self._run(load).encode(errors="replace"), load.url, visitor)
        kind = rendered_type(charset)
        # The shell's validators say nothing of the data that its scripts fetched.
        return replace(
            response, body=body, final_url=load.url, content_type=kind, etag=None, last_modified=None
        )

    def render_file(self, path: Path, text: str, wait: RenderConfig, http: HttpConfig) -> str:
        return self._run(_Load(path.absolute().as_uri(), text, wait, http))

    def close(self) -> None:
        self._jobs.put(None)
        self._thread.join(2)

    def _run(self, load: _Load) -> str:
        result: Future[str] = Future()
        with self._turn:
            self._jobs.put((load.run, result))
            deadline = time.monotonic() + load.http.timeout + load.wait.wait + _GRACE_SECONDS
            while time.monotonic() < deadline:
                if self._stopped.is_set():
                    raise Cancelled("The query was cancelled.")
                try:
                    return result.result(0.1)
                except TimeoutError:
                    continue
        raise load.timed_out()

    def _serve(self) -> None:
        playwright = chromium = None
        while job := self._jobs.get():
            run, result = job
            try:
                playwright = playwright or _playwright()
                chromium = chromium or _launch(playwright)
                result.set_result(run(chromium))
            except Exception as error:  # noqa: BLE001 - raised again by the thread that waits for it
                result.set_exception(error)
        if playwright:
            playwright.stop()


def _playwright() -> Any:
    try:
        from playwright.sync_api import sync_playwright
    except ImportError:
        raise ConfigError(
            'Rendering needs Playwright. In skipto\'s folder, run: pip install ".[browser]"'
        ) from None
    return sync_playwright().start()


def _launch(playwright: Any) -> Any:
    from playwright.sync_api import Error

    path = os.environ.get("SKIPTO_CHROMIUM") or next(filter(None, map(shutil.which, _NAMES)), None)
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0  # Chromium has no sandbox for root
    sandbox = not is_root and os.environ.get("SKIPTO_CHROMIUM_SANDBOX") != "0"
    try:
        return playwright.chromium.launch(executable_path=path, chromium_sandbox=sandbox, handle_sigint=False)
    except Error as error:
        raise ConfigError(
            f"Cannot start Chromium: {error.message.splitlines()[0]}. Install it, run `playwright install "
            "chromium`, or set SKIPTO_CHROMIUM to its path. Where its sandbox cannot run, as in some "
            "containers, set SKIPTO_CHROMIUM_SANDBOX=0."
        ) from None


@dataclass
class _Load:
    """One page in a fresh browser context."""

    url: str
    text: str | None
    wait: RenderConfig
    http: HttpConfig
    session: Session | None = None
    visitor: Visitor = field(default_factory=Visitor)
    failures: list[SkiptoError] = field(default_factory=list)
    pending: set[Any] = field(default_factory=set)
    active_at: float = 0

    def run(self, chromium: Chromium) -> str:
        from playwright.sync_api import Error
        from playwright.sync_api import TimeoutError as TooSlow

        deadline = time.monotonic() + self.http.timeout
        try:
            with chromium.new_context(**self._options()) as context:
                if self.visitor.cookies:
                    context.add_cookies(self.visitor.cookies.for_browser(self.url))
                if urls.is_loopback(urls.host_of(self.url)):
                    # A page that is handed over has no address, so Chromium would take it for a public one.
                    context.grant_permissions(["local-network-access"])
                context.route("**/*", self._route)
                page = context.new_page()
                page.on("request", self._began)
                page.on("requestfinished", self._ended)
                page.on("requestfailed", self._failed)
                page.on("response", self._answered)
                address = self.session.credentials.reveal_url(self.url) if self.session else self.url
                page.goto(address, timeout=self.http.timeout * 1000, wait_until="domcontentloaded")
                self._settle(page, deadline)
                text = page.content()
        except TooSlow:
            raise self.timed_out() from None
        except Error as error:
            cause = error.message.splitlines()[0].partition(" at http")[0]
            raise (self.failures or [SourceError(f"Cannot render {self.url}: {cause}.", "fetch", self.url)])[
                0
            ] from None
        if len(text) > self.http.max_size:
            raise SourceError(
                f"{self.url} grew past the limit for a page. Raise `max_size` under `http:`.",
                "limit",
                self.url,
            )
        return text

    def timed_out(self) -> SourceError:
        wanted = self.wait.wait_for or self.wait.wait_for_text
        cause = f"did not show {wanted!r}" if wanted else "did not stop loading"
        return SourceError(
            f"{self.url} {cause} within {self.http.timeout:g} s. Set `wait_for` under `render:` to something "
            "that every finished page has, or raise `timeout` under `http:`.",
            "fetch",
            self.url,
        )

    def _settle(self, page: Page, deadline: float) -> None:
        while not self.failures and not self._is_ready(page):
            if time.monotonic() > deadline:
                raise self.timed_out()
            page.wait_for_timeout(25)
        if self.wait.wait and not self.failures:
            page.wait_for_timeout(self.wait.wait * 1000)
        if self.failures:
            raise self.failures[0]

    def _is_ready(self, page: Page) -> bool:
        selector, text = self.wait.wait_for, self.wait.wait_for_text
        if not selector and not text:
            return not self.pending and time.monotonic() - self.active_at > _QUIET_SECONDS
        return (not selector or page.locator(selector).count() > 0) and (
            not text or page.get_by_text(text).count() > 0
        )

    def _options(self) -> dict[str, Any]:
        options: dict[str, Any] = {"service_workers": "block", "accept_downloads": False}
        if self.session:
            headers = dict(self.session.credentials.public)
            options["user_agent"] = headers.pop("user-agent")
            options["extra_http_headers"] = {
                name: value for name, value in headers.items() if name != "accept"
            }
            if self.session.proxy:
                proxy = urlsplit(self.session.proxy)
                options["proxy"] = {
                    "server": f"{proxy.scheme}://{proxy.netloc.rpartition('@')[2]}",
                    "username": unquote(proxy.username or ""),
                    "password": unquote(proxy.password or ""),
                }
        return options

    def _route(self, route: Route) -> None:
        from playwright.sync_api import Error

        request = route.request
        try:
            if request.resource_type in _UNSEEN:
                route.abort()
            elif request.is_navigation_request() and request.frame.parent_frame is None:
                route.fulfill(body=self._document(request.url), content_type=_HTML)
            elif self.session and self.visitor.is_home(request.url):
                self._pass_on(route, self.session)
            else:
                route.continue_()
        except SkiptoError as error:
            self.failures.append(error)
            route.abort()
        except Error:
            self._failed(request)

    def _document(self, address: str) -> str:
        """The page that was fetched for it, and after that any page that a script moves on to."""
        if self.text is not None:
            text, self.text = self.text, None
            return text
        if self.session is None:
            raise SourceError(
                f"{self.url} leaves for {address} when it runs. Read it without rendering.", "refused"
            )
        url = self.session.credentials.conceal_url(urls.normalise(address))
        self.session.check_host(url, self.url, "redirects")
        response = self.session.fetch(Request(url), self.visitor)
        self.url = response.final_url
        return decode(response.body, url, response.content_type)

    def _pass_on(self, route: Route, session: Session) -> None:
        """A request to the source's own site: its data keeps the pace, and it alone gets the credentials."""
        if route.request.resource_type in _DATA:
            with session.turn(route.request.url):
                session.traffic.spend(self.url, self.http.max_requests)
        if not session.credentials.private:
            route.continue_()
            return
        # Headers given to `continue_` would follow a redirect to another origin.
        headers = route.request.headers | session.credentials.private
        route.fulfill(
            response=route.fetch(headers=headers, max_redirects=0, timeout=self.http.timeout * 1000)
        )

    def _began(self, request: Any) -> None:
        if request.resource_type != "eventsource":
            self.pending.add(request)

    def _ended(self, request: Any) -> None:
        self.pending.discard(request)
        self.active_at = time.monotonic()

    def _failed(self, request: Any) -> None:
        self._ended(request)
        if "ERR_ABORTED" not in str(request.failure):
            self._judge(request, "failed")

    def _answered(self, response: Any) -> None:
        if response.status >= 500 or response.status == 429:
            self._judge(response.request, f"answered {response.status}")

    def _judge(self, request: Any, outcome: str) -> None:
        """A page whose own data did not arrive would look like a page with no results."""
        domain = urls.host_of(self.url).removeprefix("www.")
        hosts = [*self.http.allow_hosts, f"api.{domain}"]
        if request.resource_type in (*_DATA, "script") and urls.may_leave_for(request.url, self.url, hosts):
            message = f"{self.url} is incomplete: {request.url.partition('?')[0]} {outcome}. Try again later."
            self.failures.append(SourceError(message, "fetch", self.url))
