"""The Chromium process, and the thread on which Playwright talks to it."""

from __future__ import annotations

import os
import shutil
import threading
import time
from collections.abc import Coroutine
from concurrent.futures import wait
from typing import TYPE_CHECKING, Any, TypeVar

from sources.problems import Cancelled, ConfigError

if TYPE_CHECKING:
    from asyncio import AbstractEventLoop

    from playwright.async_api import Browser, BrowserContext, Playwright

MAX_TABS = 12
"""Each is a process of its own, of about 100 MB."""
_NAMES = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome")
_FEATURES_OFF = (
    # Each context has a window, and the menus of its address bar cost more than a small page does.
    "WebUIOmniboxPopup,WebUIOmniboxAimPopup,"
    "SpareRendererForSitePerProcess,"  # a spare process serves one context only
    # Chromium takes one such list, so this one repeats Playwright's.
    "AimEnabled,AvoidCorsURLLoaderRestartOnRedirect,AvoidUnnecessaryBeforeUnloadCheckSync,"
    "DestroyProfileOnBrowserClose,HttpsFirstBalancedModeAutoEnable,HttpsUpgrades,LensOverlay,MediaRouter,"
    "NetworkTimeServiceQuerying,OptimizationHints,PaintHolding,PreconnectToSearch,"
    "SuppressFullscreenFromUnfocusedView,TcpPortRandomizationWin,ThirdPartyStoragePartitioning"
)
_START_SECONDS = 120
_STOP_SECONDS = 5
_IDLE_SECONDS = 5

_T = TypeVar("_T")


class Chromium:
    """Started on first use, and shared by the threads of one query."""

    def __init__(self, stopped: threading.Event) -> None:
        self._stopped = stopped
        self._lock = threading.Lock()
        self._loop: AbstractEventLoop | None = None
        self._playwright: Playwright | None = None
        self._browser: Browser | None = None
        self._tabs: set[BrowserContext] = set()
        self._used_at = 0.0

    def run(self, call: Coroutine[Any, Any, _T], seconds: float) -> _T:
        """The result of a Playwright call. Raises TimeoutError after so many seconds."""
        import asyncio

        if self._stopped.is_set() or self._loop is None:
            call.close()
            raise Cancelled("The query was cancelled.")
        result, deadline = asyncio.run_coroutine_threadsafe(call, self._loop), time.monotonic() + seconds
        while not wait([result], 0.1).done:
            self.pause(0)
            if time.monotonic() > deadline:
                raise TimeoutError
        self.pause(0)
        return result.result()

    def pause(self, seconds: float) -> None:
        self._used_at = time.monotonic() + seconds
        if self._stopped.wait(seconds):
            raise Cancelled("The query was cancelled.")

    def new_context(self, options: dict[str, Any]) -> BrowserContext:
        """Waits while too many are open, unless they all stand idle, as those of a lazy read may."""
        with self._lock:
            while len(self._tabs) >= MAX_TABS and time.monotonic() < self._used_at + _IDLE_SECONDS:
                if self._stopped.wait(0.05):
                    break
            self._browser = self._browser or self._start()
            context = self.run(self._browser.new_context(**options), _START_SECONDS)
            self._tabs.add(context)
            return context

    def close_context(self, context: BrowserContext) -> None:
        """Does not wait, so the garbage collector may call it from any thread."""
        import asyncio

        self._tabs.discard(context)
        if self._loop and not self._stopped.is_set():
            asyncio.run_coroutine_threadsafe(context.close(), self._loop)

    def close(self) -> None:
        if loop := self._loop:
            import asyncio

            self._loop = None
            wait([asyncio.run_coroutine_threadsafe(self._stop(), loop)], _STOP_SECONDS)
            loop.call_soon_threadsafe(loop.stop)

    def _start(self) -> Browser:
        import asyncio

        if self._loop is None and not self._stopped.is_set():
            self._loop = asyncio.new_event_loop()
            # Closing a tab fails its calls in flight, whose results nobody waits for.
            self._loop.set_exception_handler(lambda *_: None)
            threading.Thread(target=_serve, args=(self._loop,), daemon=True).start()
        return self.run(self._launch(), _START_SECONDS)

    async def _launch(self) -> Browser:
        try:
            from playwright.async_api import Error, async_playwright
        except ImportError:
            raise ConfigError(
                'Rendering needs Playwright. In skipto\'s folder, run: pip install ".[browser]"'
            ) from None

        self._playwright = self._playwright or await async_playwright().start()
        path = os.environ.get("SKIPTO_CHROMIUM") or next(filter(None, map(shutil.which, _NAMES)), None)
        is_root = hasattr(os, "geteuid") and os.geteuid() == 0  # Chromium has no sandbox for root
        sandbox = not is_root and os.environ.get("SKIPTO_CHROMIUM_SANDBOX") != "0"
        try:
            return await self._playwright.chromium.launch(
                executable_path=path,
                args=[f"--disable-features={_FEATURES_OFF}"],
                chromium_sandbox=sandbox,
                handle_sigint=False,
            )
        except Error as error:
            raise ConfigError(
                f"Cannot start Chromium: {error.message.splitlines()[0]}. Install it, run `playwright "
                "install chromium`, or set SKIPTO_CHROMIUM to its path. Where its sandbox cannot run, as in "
                "some containers, set SKIPTO_CHROMIUM_SANDBOX=0."
            ) from None

    async def _stop(self) -> None:
        import asyncio

        if self._playwright:
            await self._playwright.stop()
        left = asyncio.all_tasks() - {asyncio.current_task()}
        for task in left:
            task.cancel()
        await asyncio.gather(*left, return_exceptions=True)


def _serve(loop: AbstractEventLoop) -> None:
    loop.run_forever()
    loop.close()
