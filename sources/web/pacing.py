"""How fast, and how many at once, requests go to one host."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from sources.problems import Cancelled
from sources.web.urls import is_loopback

DEFAULT_RATE = 2.0
_LOOK_UP_SECONDS = 0.1


def interval(rate: float | None, host: str) -> float:
    """The least time between requests. Unless a rate is set, the user's own machine is not spared."""
    if rate is None and is_loopback(host):
        return 0
    return 1 / (rate or DEFAULT_RATE)


class Gate:
    """All requests to one host pass through its gate, whichever source or query makes them."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._active = 0
        self._last = float("-inf")
        self._closed_until = 0.0

    @contextmanager
    def turn(self, concurrency: int, interval: float, stopped: threading.Event) -> Iterator[None]:
        with self._changed:
            while True:
                if stopped.is_set():
                    raise Cancelled("The query was cancelled.")
                early = max(self._last + interval, self._closed_until) - time.monotonic()
                if early <= 0 and self._active < concurrency:
                    break
                self._changed.wait(min(early, _LOOK_UP_SECONDS) if early > 0 else _LOOK_UP_SECONDS)
            self._active += 1
            self._last = time.monotonic()
        try:
            yield
        finally:
            with self._changed:
                self._active -= 1
                self._changed.notify()

    def close_for(self, seconds: float) -> None:
        """The host asked us to wait, and that goes for every thread."""
        with self._changed:
            self._closed_until = max(self._closed_until, time.monotonic() + seconds)
