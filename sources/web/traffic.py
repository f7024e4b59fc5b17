"""What all the requests of one query share: the transport, the store, and the count."""

from __future__ import annotations

import threading
import time
from collections.abc import Hashable
from typing import TYPE_CHECKING

from sources.problems import Cancelled, SourceError
from sources.web.pacing import Gate
from sources.web.store import PageStore
from sources.web.transport import Transport

if TYPE_CHECKING:
    from protego import Protego


class Traffic:
    def __init__(
        self,
        store: PageStore | None,
        gates: dict[str, Gate],
        *,
        max_requests: int | None = None,
        offline: bool = False,
        refresh: bool = False,
    ) -> None:
        self.store = store
        self.gates = gates
        self.max_requests = max_requests
        self.offline = offline
        self.refresh = refresh
        self.began = time.time()
        self.requests = 0
        self.cache_hits = 0
        self.stopped = threading.Event()
        self.robots: dict[str, Protego | SourceError] = {}
        self.sent_away: dict[str, str] = {}
        """The origins that asked for a longer wait than is allowed, and what to say of them."""
        self.transport = Transport()
        self._locks: dict[Hashable, threading.Lock] = {}
        self._lock = threading.Lock()

    def spend(self, url: str, limit: int) -> None:
        """Count a request that is about to be sent, or refuse it."""
        limit = limit if self.max_requests is None else self.max_requests
        with self._lock:
            if self.requests >= limit:
                raise LimitReached(
                    f"The query needs more than {limit:,} requests, its limit. Narrow it, or raise "
                    "--max-requests. What was fetched is kept, so running it again goes on from here.",
                    "limit",
                    url,
                )
            self.requests += 1

    def count_hit(self) -> None:
        with self._lock:
            self.cache_hits += 1

    def is_fresh(self, fetched_at: float, lifetime: float) -> bool:
        if self.offline or fetched_at >= self.began:
            return True
        return not self.refresh and time.time() - fetched_at < lifetime

    def lock(self, name: Hashable) -> threading.Lock:
        """Held while one thread fetches what others would otherwise fetch too."""
        return self._locks.setdefault(name, threading.Lock())

    def pause(self, seconds: float) -> None:
        if self.stopped.wait(seconds):
            raise Cancelled("The query was cancelled.")

    def close(self) -> None:
        self.stopped.set()
        self.transport.close()
        if self.store:
            self.store.close()


class LimitReached(SourceError):
    """The query has used all its requests."""
