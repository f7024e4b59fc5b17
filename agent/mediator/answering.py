"""One query from start to end: plan, read, and let DuckDB run the original."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from typing import Any

from agent.errors import QueryError
from agent.mediator import sandbox
from agent.mediator.database import Engine, Parameters, translated
from agent.mediator.declaring import StandIn, Tables
from agent.mediator.expectations import enforce
from agent.mediator.explaining import explain
from agent.mediator.plan import Fetch
from agent.mediator.planning.planner import bind, make_plan
from agent.mediator.running import Run
from agent.problems import PROBLEMS, Account, LastProblems, by_kind, forbid
from sources.catalog import Catalog
from sources.problems import Cancelled, ShapeChanged
from sources.reading import Options, Reader

# Each attempt learns the keys of every JSON page that it read, so few are ever needed.
ATTEMPTS = 20
_CANCEL_POLL = 0.05


@dataclass(frozen=True)
class Request:
    """A query, and how to answer it."""

    sql: str
    parameters: Parameters = None
    options: Options = field(default_factory=Options)
    strict: bool = False
    progress: Callable[[str], None] | None = None
    cancel: threading.Event | None = None
    sure: bool = False
    stand_ins: Mapping[str, StandIn] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.options.offline and self.options.refresh:
            raise QueryError("--offline reads only stored pages, and --refresh only new ones. Choose one.")
        object.__setattr__(self, "parameters", _plain(self.parameters))


def _plain(value: Any) -> Any:
    """DuckDB refuses NumPy's numbers, which is what a DataFrame's cells are. Its dates have no plain form."""
    if isinstance(value, Mapping):
        return {name: _plain(each) for name, each in value.items()}
    if type(value) in (list, tuple):
        return type(value)(map(_plain, value))
    return (
        value.tolist() if getattr(getattr(value, "dtype", None), "kind", None) in tuple("biufUO") else value
    )


@dataclass(frozen=True)
class Loaded:
    """The tables of a query, with the rows that it needs."""

    tables: Tables
    gaps: dict[str, set[str]]
    """For each source that was read, why rows may be missing. See `Reader.gaps`."""


class Mediator:
    """Answers one caller's queries over a catalog. Several may run at once, each in a thread of its own."""

    def __init__(self, catalog: Catalog, engine: Engine, problems: LastProblems) -> None:
        self.catalog, self._engine, self._last = catalog, engine, problems

    @contextmanager
    def load(self, request: Request, account: Account) -> Iterator[Loaded]:
        """Read what the query needs, without running it."""
        with Watch(request.cancel) as watch, ExitStack() as stack:
            loaded = self._loaded(request, account, watch, stack)
            kinds = by_kind((each, 1) for each in account.problems)
            forbid(kinds, "query", strict=request.strict, sure=request.sure)
            yield loaded

    def remember(self, account: Account) -> None:
        """Make these the rows of `_problems`."""
        self._last.write(account.problems)

    def explain(self, request: Request) -> str:
        with Watch(request.cancel) as watch, self._tables_for(request, watch, offline=True) as tables:
            plan = make_plan(request.sql, request.parameters, tables, checked=True)
            return explain(plan, tables, request.options)

    def describe(self, request: Request) -> list[tuple[str, str]]:
        with self.bound(request) as tables:
            return tables.transaction.describe(request.sql, request.parameters)

    @contextmanager
    def bound(self, request: Request) -> Iterator[Tables]:
        """The query's tables, with no rows, once DuckDB has found no fault in it."""
        with Watch(request.cancel) as watch, self._tables_for(request, watch) as tables:
            bind(request.sql, request.parameters, tables)
            yield tables

    @contextmanager
    def tables(
        self,
        *,
        offline: bool = False,
        progress: Callable[[str], None] | None = None,
        stand_ins: Mapping[str, StandIn] | None = None,
    ) -> Iterator[Tables]:
        """A transaction of its own, with nothing declared yet."""
        with translated():
            transaction = self._engine.transaction()
        with closing(transaction):
            yield Tables(
                self.catalog,
                transaction,
                self._last.read,
                offline=offline,
                progress=progress,
                stand_ins=stand_ins,
            )

    @contextmanager
    def _tables_for(self, request: Request, watch: Watch, *, offline: bool = False) -> Iterator[Tables]:
        offline = offline or request.options.offline
        with self.tables(offline=offline, progress=request.progress, stand_ins=request.stand_ins) as tables:
            watch.stops.append(tables.transaction.interrupt)
            if self._engine.is_locked:
                sandbox.check(request.sql, tables.transaction)
            yield tables

    def _loaded(self, request: Request, account: Account, watch: Watch, stack: ExitStack) -> Loaded:
        reader = Reader(self.catalog, request.options, request.progress)
        watch.stops.append(reader.cancel)
        run, keep, breaches = None, False, []
        try:
            with reader:
                for attempts_left in reversed(range(ATTEMPTS)):
                    tables = stack.enter_context(self._tables_for(request, watch))
                    plan = make_plan(request.sql, request.parameters, tables, checked=True)
                    reader.use(plan.columns)
                    keep = not plan.steps and PROBLEMS in tables.declared
                    run = Run(tables, reader, request.progress, request.options)
                    watch.check()
                    try:
                        run.all(plan)
                        break
                    except ShapeChanged:
                        if not attempts_left:
                            raise
            assert run
            breaches = run.breaches(plan)  # after the reader's verdict: drift is the better explanation
            enforce(breaches, partial=request.options.partial)
        finally:
            account.requests, account.cache_hits, account.complete = (
                reader.requests,
                reader.cache_hits,
                reader.complete and not breaches,
            )
            account.has_all_rows = reader.complete
            account.problems = [*reader.problems, *(run.problems if run else ())]
            account.problems += [each.problem() for each in breaches]
            if run and not keep:  # looking at `_problems`, or a slip in the SQL, does not clear it
                self.remember(account)
        watch.check()
        sources = {step.source for step in plan.steps if isinstance(step, Fetch)}
        return Loaded(tables, {each.name: reader.gaps(each) for each in sources})


class Watch:
    """Once an event is set, stops whatever the query is doing, and reports that as `Cancelled`."""

    def __init__(self, cancel: threading.Event | None) -> None:
        self.stops: list[Callable[[], None]] = []
        self._cancel = cancel
        self._over = threading.Event()

    def check(self) -> None:
        if self._cancel and self._cancel.is_set():
            raise Cancelled("The query was cancelled.")

    def _watch(self, cancel: threading.Event) -> None:
        while not self._over.wait(_CANCEL_POLL):
            if cancel.is_set():
                for stop in list(self.stops):
                    stop()

    def __enter__(self) -> Watch:
        if self._cancel:
            threading.Thread(target=self._watch, args=(self._cancel,), daemon=True).start()
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        self._over.set()
        if isinstance(error, QueryError):
            self.check()
