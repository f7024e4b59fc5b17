"""The one door to the mediator, for the command, the Python API, the studio and the servers."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from agent.errors import TimedOut
from agent.mediator.answering import Mediator, Request
from agent.mediator.database import Engine
from agent.mediator.declaring import Tables
from agent.mediator.sandbox import files_of
from agent.problems import Account, LastProblems
from agent.result import Result
from agent.rows import Rows
from sources.catalog import Catalog
from sources.problems import Cancelled


@dataclass(frozen=True)
class Limits:
    """What one query of a server's client may take. Without `requests`, the config's limit holds."""

    seconds: float
    requests: int | None = None


class Backend:
    """What the sessions of one config share: its catalog, DuckDB, and each host's pace.

    With `limits` it serves strangers: their SQL runs in a sandbox, and a changed config is read again.
    """

    def __init__(self, config: Path | None, limits: Limits | None = None) -> None:
        self.config, self.limits = config, limits
        self._lock = threading.Lock()
        self._stamp = self._config_stamp()
        self._catalog = Catalog.load(config if self._stamp or not limits else None)
        self._engine = self._new_engine(self._catalog)

    def mediator(self, problems: LastProblems) -> Mediator:
        with self._lock:
            if self.limits and (stamp := self._config_stamp()) != self._stamp:
                catalog = Catalog.load(self.config)
                catalog.gates = self._catalog.gates
                # Queries that are under way keep the old engine, which closes when they let go of it.
                self._stamp, self._catalog, self._engine = stamp, catalog, self._new_engine(catalog)
            return Mediator(self._catalog, self._engine, problems)

    def close(self) -> None:
        self._engine.close()

    def _new_engine(self, catalog: Catalog) -> Engine:
        return Engine(catalog.memory, files_of(catalog) if self.limits else None)

    def _config_stamp(self) -> tuple[int, int, int] | None:
        if not (self.config and self.config.is_file()):
            return None
        status = self.config.stat()
        return status.st_ino, status.st_mtime_ns, status.st_size


class Session:
    """One caller's queries, with its own `_problems`. Any thread may use it, and `cancel` it."""

    def __init__(self, backend: Backend | Path | None) -> None:
        """Given a config it has a backend to itself, and leaves its problems for the next process to read."""
        self._is_alone = not isinstance(backend, Backend)
        self._backend = backend if isinstance(backend, Backend) else Backend(backend)
        self.limits = self._backend.limits
        self._running: set[threading.Event] = set()
        self._problems = LastProblems(None)
        if isinstance(backend, Path):
            self._problems = LastProblems(self.catalog.state / "problems.json")

    @property
    def mediator(self) -> Mediator:
        """For work that takes several queries, as an export or a sync does."""
        return self._backend.mediator(self._problems)

    @property
    def catalog(self) -> Catalog:
        return self.mediator.catalog

    @contextmanager
    def answer(self, request: Request, account: Account) -> Iterator[Rows]:
        """Read what the query needs, then yield its rows, which DuckDB works out as they are asked for."""
        with self.limited(request) as limited, self.mediator.load(limited, account) as loaded:
            yield Rows(loaded.tables.transaction.cursor, request.sql, request.parameters)

    def query(self, request: Request, account: Account | None = None) -> Result:
        """The whole answer in memory. A stranger's may be as large as the config's `memory`."""
        account = account or Account()
        with self.answer(request, account) as rows:
            return Result(rows, account, self.catalog.memory if self.limits else None)

    def describe(self, request: Request) -> list[tuple[str, str]]:
        """The name and type of each column that the query would give. No table's pages are read."""
        with self.limited(request) as limited:
            return self.mediator.describe(limited)

    def explain(self, request: Request) -> str:
        with self.limited(request) as limited:
            return self.mediator.explain(limited)

    def tables(
        self, *, offline: bool = False, progress: Callable[[str], None] | None = None
    ) -> AbstractContextManager[Tables]:
        return self.mediator.tables(offline=offline, progress=progress)

    def cancel(self) -> None:
        """Make the queries that are under way raise `Cancelled`."""
        for event in list(self._running):
            event.set()

    def close(self) -> None:
        if self._is_alone:
            self._backend.close()

    @contextmanager
    def limited(self, request: Request) -> Iterator[Request]:
        """Yield the request as one that `cancel` and the session's limits stop."""
        stop, limits = request.cancel or threading.Event(), self.limits
        timer = threading.Timer(limits.seconds if limits else 0, stop.set)
        if limits:
            request = replace(request, options=replace(request.options, max_requests=limits.requests))
            timer.daemon = True
            timer.start()
        self._running.add(stop)
        try:
            yield replace(request, cancel=stop)
        except Cancelled:
            if limits and timer.finished.is_set():
                setting = "--timeout" if limits == self._backend.limits else "statement_timeout"
                raise TimedOut(
                    f"The query took more than {limits.seconds:g} s, its limit. Narrow it, or raise "
                    f"{setting}. What was fetched is kept, so running it again goes on from here."
                ) from None
            raise
        finally:
            timer.cancel()
            self._running.discard(stop)
