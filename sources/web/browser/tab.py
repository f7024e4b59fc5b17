"""One page in a browser context of its own: waiting for it, acting on it, and reading it."""

from __future__ import annotations

import math
import time
from collections.abc import Coroutine, Iterator
from contextlib import suppress
from dataclasses import replace
from enum import Enum, auto
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Self, TypeVar

from sources.config.model import (
    ClickStep,
    FilledClickStep,
    FillStep,
    HttpConfig,
    PressStep,
    RenderConfig,
    Step,
)
from sources.problems import SourceError
from sources.web.browser.chromium import Chromium
from sources.web.decoding import rendered_type, text_and_charset
from sources.web.exchange import Refusal, Response
from sources.web.session import Session, Visitor

if TYPE_CHECKING:
    from playwright.async_api import ElementHandle, Frame

    from sources.web.browser.network import Network

_SCRIPT = Path(__file__).with_name("page.js")
_POLL_SECONDS = 0.025
_RESTLESS_SECONDS = 3
"""A page that polls or animates is never quiet. After so long, we wait only for what it has already begun."""
_BUSY_SECONDS = 12
"""The same, for a page that begins one request or timer after another."""
SCREENS = 0.75
"""How far one step scrolls. Less than a screen, so that two views of a recycled list overlap."""
_MOST_STOPS = 20
_COVERED_MS = 1500
_YES = ("true", "yes", "on", "1")

_T = TypeVar("_T")


class Patience(NamedTuple):
    """A page has settled when it has been `quiet` for so many seconds, and its `timers` up to so long ran."""

    quiet: float
    timers: float


LOADING = Patience(0.5, 1.5)
PRESSING = Patience(0.25, 1.5)
SCROLLING = Patience(0.05, 1.5)
ENDING = Patience(1, 10)


class Button(Enum):
    LIVE = auto()
    OFF = auto()
    ABSENT = auto()


def rendered(
    chromium: Chromium, response: Response, how: RenderConfig, session: Session, visitor: Visitor
) -> Response:
    """The response with the body that its scripts have built."""
    with Tab.of(chromium, response, session, visitor) as tab:
        tab.load(how)
        return tab.response()


def rendered_file(chromium: Chromium, path: Path, text: str, how: RenderConfig, http: HttpConfig) -> str:
    from sources.web.browser.network import Network

    with Tab(chromium, Network(path.absolute().as_uri(), text, http, None, Visitor())) as tab:
        tab.load(how)
        return tab.html()


class Tab:
    """Use it in a `with` block. Its methods wait, and raise SourceError if the page fails."""

    def __init__(self, chromium: Chromium, network: Network) -> None:
        self.network = network
        self._chromium, self._http = chromium, network.http
        self._how = RenderConfig()
        self._fetched: Response | None = None
        self._acted_at = self._waits_since = 0.0
        self._has_pressed_control = False
        self._first_lines: set[str] | None = None
        self.html_before_steps = ""
        self.refused_search: Refusal | None = None
        """A request that the steps made for data, in vain."""

    @classmethod
    def of(cls, chromium: Chromium, response: Response, session: Session, visitor: Visitor) -> Self:
        from sources.web.browser.network import Network

        text, charset = text_and_charset(response.body, response.url, response.content_type)
        tab = cls(chromium, Network(response.final_url, text, session.http, session, visitor))
        # The shell's validators say nothing of the data that its scripts fetch.
        tab._fetched = replace(response, content_type=rendered_type(charset), etag=None, last_modified=None)
        return tab

    def __enter__(self) -> Self:
        self._context = self._chromium.new_context(self.network.context_options())
        return self

    def __exit__(self, *_: object) -> None:
        self.network.close()
        self._chromium.close_context(self._context)

    def load(self, how: RenderConfig) -> None:
        """Open the page, take the steps, and wait until it is finished."""
        self._how = how
        self._run(self._context.add_init_script(path=_SCRIPT))
        self._page = self._run(self.network.new_page(self._context))
        self._run(self._page.goto(self.network.address, timeout=0, wait_until="domcontentloaded"))
        self._acted_at = time.monotonic()
        is_named = bool(how.wait_for or how.wait_for_text)
        if how.steps or not is_named:
            self.settle(LOADING, is_strict=not is_named and not how.steps)
        refused_before = {each.message for each in list(self.network.refusals.values())}
        self.html_before_steps = self.html() if how.steps else ""
        for number, step in enumerate(how.steps, 1):
            self._take(step, number)
        for _ in self._polls() if is_named else ():
            if self._shows_what_is_named():
                break
        self._chromium.pause(how.wait)
        self._check()
        is_search = any(isinstance(step, FillStep | FilledClickStep) for step in how.steps)
        for refusal in list(self.network.refusals.values()) if how.steps else ():
            if refusal.message not in refused_before and (is_search or refusal.had_data):
                self.refused_search = refusal

    def response(self) -> Response:
        """The page as it is now."""
        network, session = self.network, self.network.session
        assert self._fetched and session
        text = self.html()
        self._run(network.take_cookies())
        return replace(
            self._fetched,
            body=session.conceal(text.encode(errors="replace"), network.url, network.visitor),
            final_url=network.url,
            has_cookies=self._fetched.has_cookies or bool(network.visitor.cookies),
            refusals=tuple(network.refusals.values()),
        )

    def html(self) -> str:
        """With its open shadow roots, and the frames of its own site, in their places."""
        text = next(filter(None, (self._html(self._page.main_frame) for _ in self._polls())))
        self._check()
        if len(text) > self._http.max_size:
            url = self.network.url
            message = f"{url} grew past the limit for a page. Raise `max_size` under `http:`."
            raise SourceError(message, "limit", url)
        return text

    def begin_waiting(self) -> None:
        """From now on, `settle` waits only for the requests and timers that are begun after this moment."""
        self._waits_since = time.monotonic()
        if self._first_lines is None:
            self._first_lines = set(self._lines())

    def new_lines(self) -> list[str]:
        """The lines of text that show now, and did not before the first action."""
        return [line for line in self._lines() if line not in (self._first_lines or ())]

    def button(self, label: str) -> Button:
        found = self._find(label, "next")
        return found if isinstance(found, Button) else Button.LIVE

    def press(self, label: str) -> bool:
        """Press the Next or Load more with this label, if there is a live one."""
        found = self._find(label, "next")
        if isinstance(found, Button):
            return False
        self._has_pressed_control |= self._click(found)
        self.settle(PRESSING)
        self._chromium.pause(self._how.wait)
        return True

    def scroll(self, screens: float, *, once: bool = False) -> bool:
        """Scroll in steps of so many screens until something happens. Returns False at the bottom."""
        has_moved, began = False, time.monotonic()
        for _ in self._polls(0):
            results = self._in_frames("scroll", {"screens": screens, "remember": not has_moved})
            moved = any(each["moved"] for each in results)
            has_moved |= moved
            is_loading = self.network.active_at > began or self.network.has_pending(began, math.inf)
            if once or is_loading or not moved or any(each["changed"] for each in results):
                break
        self._acted_at = time.monotonic()
        self.settle(PRESSING if once else SCROLLING)
        return has_moved

    def scroll_down(self) -> Iterator[None]:
        """Go to the bottom, and stop wherever the page has done something."""
        for _ in range(_MOST_STOPS):
            if not self.scroll(SCREENS):
                break
            yield
        self.settle(PRESSING)
        yield

    def scroll_back(self) -> None:
        """To where the last `scroll` began."""
        self._in_frames("scrollBack")
        self._acted_at = time.monotonic()
        self.settle(PRESSING)

    def settle(self, patience: Patience, *, is_strict: bool = False) -> None:
        """Wait until the page has done what it began. If `is_strict`, the network must fall quiet."""
        network, began = self.network, time.monotonic()
        restless_at = began + _RESTLESS_SECONDS
        for _ in self._polls():
            now, active_at = time.monotonic(), max(network.active_at, self._acted_at)
            is_restless, until = now > restless_at, math.inf if is_strict else restless_at
            if network.has_pending(self._waits_since, until):
                # Rows may take several requests in turn.
                restless_at = min(max(restless_at, now + patience.quiet), began + _BUSY_SECONDS)
                continue
            needs_quiet = is_strict or not is_restless
            if needs_quiet and now - active_at < patience.quiet:
                continue
            timers = {
                "sinceAgo": 1000 * (now - self._waits_since),
                "untilAgo": 1000 * (now - min(active_at + 1, restless_at)),
                "longest": 1000 * patience.timers,
            }
            states = self._in_frames("activity", timers)
            if not states or any(each["waits"] for each in states):
                # A timer that runs late may begin a request, which must be waited for too.
                restless_at = max(restless_at, min(now + patience.quiet, began + _BUSY_SECONDS))
                continue
            is_still = is_restless or all(each["stillFor"] >= patience.quiet for each in states)
            is_quiet = not needs_quiet or network.active_at <= active_at
            if is_still and is_quiet and not network.has_pending(self._waits_since, until):
                return

    def _take(self, step: Step, number: int) -> None:
        self._waits_since = time.monotonic()
        if isinstance(step, ClickStep):
            if target := self._target(step.click, "click", number, step):
                self._click(target)
        elif isinstance(step, FillStep):
            for label, value in step.fill.items():
                if target := self._target(label, "fill", number, step):
                    self._fill(target, label, value)
        else:
            assert isinstance(step, PressStep)
            self._run(self._page.keyboard.press(step.press))
            self._acted_at = time.monotonic()
        self.settle(PRESSING)

    def _target(self, label: str, purpose: str, number: int, step: Step) -> ElementHandle | None:
        is_text = isinstance(step, FilledClickStep)
        is_optional = isinstance(step, ClickStep) and step.optional
        found = self._find(label, purpose, is_text)
        if isinstance(found, Button) and not is_optional:
            self._waits_since = 0
            self.settle(ENDING)
            self._chromium.pause(self._how.wait)
            found = self._find(label, purpose, is_text)
        if not isinstance(found, Button):
            return found
        if is_optional:
            return None
        state = (
            "it is disabled" if found is Button.OFF else "the page shows nothing with that text or selector"
        )
        cure = " If only some pages have it, add `optional: true` to the step." * (purpose == "click")
        url = self.network.url
        message = f"Step {number} cannot {purpose} {label!r} on {url}: {state}. Check `steps`.{cure}"
        raise SourceError(message, "unreadable", url)

    def _find(self, label: str, purpose: str, is_text: bool = False) -> ElementHandle | Button:
        query = {
            "label": label,
            "purpose": purpose,
            "maySelect": not is_text,
            "controlsOnly": self._has_pressed_control,  # a pager that is switched off shows plain text
        }
        state = Button.ABSENT
        for frame in self._frames():
            handle = self._run(frame.evaluate_handle("query => __skipto.find(query)", query))
            if element := handle.as_element():
                return element
            state = Button.OFF if self._run(handle.json_value()) else state
        return state

    def _click(self, element: ElementHandle) -> bool:
        """Returns whether it is a link or a button, and not mere text."""
        is_control: bool = self._run(element.evaluate("element => __skipto.prepare(element)"))
        self._run(_click(element))
        self._acted_at = time.monotonic()
        return is_control

    def _fill(self, field: ElementHandle, label: str, value: str) -> None:
        network = self.network
        kind, origin = self._run(field.evaluate("field => [field.type ?? '', origin]"))
        is_secret = network.session and network.session.credentials.are_in(value.encode(errors="replace"))
        if is_secret and not network.visitor.is_home(origin):
            message = f"A step would type credentials into a page of another origin, {origin}."
            raise SourceError(message, "refused", network.url)
        if kind.startswith("select"):
            choices = self._run(field.evaluate("field => [...field.options].map(o => [o.value, o.label])"))
            if not (fitting := [at for at, names in enumerate(choices) if value in names]):
                shown = ", ".join(repr(text) for _, text in choices[:20])
                message = f"The menu {label!r} on {network.url} has no such choice. It has {shown}."
                raise SourceError(message, "missing", network.url)
            self._run(field.select_option(index=fitting[0]))
        elif kind in ("checkbox", "radio"):
            if self._run(field.is_checked()) != (value.lower() in _YES):
                self._click(field)
        else:
            self._run(field.fill(value))
            self._run(field.press("End"))  # some scripts listen for keys, and not for input
        self._acted_at = time.monotonic()

    def _shows_what_is_named(self) -> bool:
        selector, text, frames = self._how.wait_for, self._how.wait_for_text, self._frames()
        with suppress(_Navigating):
            return (not selector or any(self._run(each.locator(selector).count()) for each in frames)) and (
                not text or any(self._run(each.get_by_text(text).count()) for each in frames)
            )
        return False

    def _html(self, frame: Frame) -> str | None:
        with suppress(_Navigating):
            frames = []
            for child in filter(self._is_part, frame.child_frames):
                element = self._run(child.frame_element())
                if self._run(element.is_visible()) and (text := self._html(child)):
                    frames.append([element, text])
            query = {"frames": frames, "isFrame": frame.parent_frame is not None}
            return str(self._run(frame.evaluate("query => __skipto.html(query)", query)))
        return None

    def _lines(self) -> list[str]:
        return [line.strip() for text in self._in_frames("text") for line in text.splitlines()]

    def _frames(self) -> list[Frame]:
        return list(filter(self._is_part, self._page.frames))

    def _is_part(self, frame: Frame) -> bool:
        if frame.parent_frame is None:
            return True
        is_own = frame.url in ("about:blank", "about:srcdoc") or self.network.is_own(frame.url)
        return is_own and not frame.is_detached() and self._is_part(frame.parent_frame)

    def _in_frames(self, function: str, argument: object = None) -> list[Any]:
        """The results of a function of page.js. There are none while the page is being replaced."""
        with suppress(_Navigating):
            call = f"argument => window.__skipto?.{function}(argument)"
            return list(filter(None, (self._run(each.evaluate(call, argument)) for each in self._frames())))
        return []

    def _polls(self, seconds: float = _POLL_SECONDS) -> Iterator[None]:
        """Goes on until the timeout. Waiting for a turn behind other tabs does not count against it."""
        last = time.monotonic()
        deadline, latest = last + self._http.timeout, last + self._http.timeout * (1 + self._http.concurrency)
        while True:
            self._check()
            yield
            self._chromium.pause(seconds)
            now = time.monotonic()
            deadline, last = min(latest, deadline + (now - last) * bool(self.network.queued)), now
            if now > deadline:
                self._check()
                raise self._timed_out()

    def _check(self) -> None:
        if self.network.failures:
            raise self.network.failures[0]

    def _run(self, call: Coroutine[Any, Any, _T]) -> _T:
        from playwright.async_api import Error

        try:
            return self._chromium.run(call, max(self._http.timeout, 15))
        except TimeoutError:
            raise self._timed_out() from None
        except Error as error:
            self._check()
            cause, url = error.message.splitlines()[0].partition(" at http")[0], self.network.url
            is_passing = any(words in cause for words in ("context was destroyed", "detached", "navigat"))
            kind = _Navigating if is_passing else SourceError
            raise kind(f"Cannot render {url}: {cause}.", "fetch", url) from None

    def _timed_out(self) -> SourceError:
        wanted, url = self._how.wait_for or self._how.wait_for_text, self.network.url
        refusal = next(iter(self.network.refusals.values()), None)
        cause = f"did not show {wanted!r}" if wanted and self._first_lines is None else "did not stop loading"
        return SourceError(
            f"{url} {cause} within {self._http.timeout:g} s. {f'{refusal.message} ' if refusal else ''}Set "
            "`wait_for` under `render:` to something that every finished page has, or raise `timeout` under "
            "`http:`.",
            "fetch",
            url,
        )


class _Navigating(SourceError):
    """The page or the frame was replaced during a call."""


async def _click(element: ElementHandle) -> None:
    """With the mouse or, if a banner covers the element, by script. Never both, which could skip a page."""
    from playwright.async_api import TimeoutError as Covered

    try:
        await element.click(trial=True, timeout=_COVERED_MS)
    except Covered:
        await element.dispatch_event("click")
    else:
        await element.click(timeout=0)
