"""What one client's statements mean. Its methods block, and are called in a thread."""

from __future__ import annotations

import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

from agent.errors import Forbidden, QueryError
from agent.mediator import sandbox
from agent.mediator.answering import Request, Watch
from agent.mediator.database import Transaction
from agent.problems import Account, by_kind, summed_up
from agent.result import Result, replayed
from agent.rows import Rows
from agent.server.postgres import catalog, parameters, type_tree
from agent.server.postgres.dialect import catalog_query
from agent.server.postgres.idioms import with_like_escapes, with_wide_casts
from agent.server.postgres.settings import Settings
from agent.server.postgres.statements import filled, places, tokens, without_schema
from agent.server.postgres.types import oid_of
from agent.session import Backend, Session
from agent.tables import TableInfo, TableListing, describe_each
from sources.catalog import Catalog

Columns = list[tuple[str, int]]
"""Each one's name and Postgres type."""

COMMANDS = {
    **dict.fromkeys(("begin", "start"), "BEGIN"),
    **dict.fromkeys(("commit", "end"), "COMMIT"),
    **dict.fromkeys(("rollback", "abort"), "ROLLBACK"),
    **{word: word.upper() for word in ("savepoint", "release", "set", "reset", "deallocate", "unlisten")},
    "discard": "DISCARD ALL",
    "close": "CLOSE CURSOR",
}
"""The statements that give no rows, by their first word, with the tag that confirms each."""
_TEXT = oid_of("VARCHAR")
_EXPLAIN_OPTIONS = ("analyze", "analyse", "verbose", "format", "costs", "buffers", "timing", "settings")
_MOST_NOTICES = 20
_LISTING_SECONDS = 2


@dataclass
class Answer:
    columns: Columns
    rows: Iterator[tuple[Any, ...]]
    notices: list[str] = field(default_factory=list)


class Client:
    def __init__(self, backend: Backend, time_zone: str) -> None:
        self.session = Session(backend)
        self.settings = Settings(time_zone)
        self._limits = backend.limits
        self._listed: tuple[Catalog, float, TableListing] | None = None
        self._told: set[str] = set()
        self._notices: list[str] = []

    def describe(
        self, sql: str, declared: Sequence[int], cancel: threading.Event
    ) -> tuple[list[int], Columns]:
        """The types of a query's parameters, and its columns."""
        words = _words(sql)
        if shown := words[0] == "show" and self.settings.show(words[1:]):
            return [], [(shown[0], _TEXT)]
        if type_tree.is_asked(sql):
            return type_tree.PARAMETERS, type_tree.COLUMNS
        is_explain = words[0] == "explain"
        sql = sql[len("explain") :] if is_explain else sql
        with self._bound(sql, cancel) as (own, transaction):
            oids = parameters.inferred(own, declared, transaction)
            columns = transaction.describe(parameters.with_nulls(own, oids))
        if is_explain:
            return oids, [("QUERY PLAN", _TEXT)]
        return oids, [(name, oid_of(kind)) for name, kind in columns]

    def run(self, sql: str, values: Sequence[Any], cancel: threading.Event) -> Answer:
        words = _words(sql)
        if shown := words[0] == "show" and self.settings.show(words[1:]):
            return Answer([(shown[0], _TEXT)], iter([shown[1:]]))
        if type_tree.is_asked(sql) and values:
            return Answer(type_tree.COLUMNS, type_tree.rows(values[0]))
        if words[0] == "explain":
            plan = self.session.explain(self._request(_own(sql[len("explain") :], values), values, cancel))
            return Answer([("QUERY PLAN", _TEXT)], ((line,) for line in plan.splitlines()))
        self._notices = []
        if own := self._of_catalog(sql):
            own = with_like_escapes(own, values)
            with self._catalog(own, cancel) as transaction:
                used = {str(each.number): values[each.number - 1] for each in places(own)}
                result = Result(Rows(transaction.cursor, own, used), Account(), self.session.catalog.memory)
        else:
            result = self.session.query(self._request(_own(sql, values), values, cancel))
        kinds = by_kind((each, 1) for each in result.problems)
        self._notices += [summed_up([kind]).strip() for kind in kinds[:_MOST_NOTICES]]
        if len(kinds) > _MOST_NOTICES:
            self._notices.append("There are more problems: SELECT * FROM _problems")
        columns = [(name, oid_of(kind)) for name, kind in zip(result.columns, result.types, strict=True)]
        return Answer(columns, _rows(result), self._notices)

    def _request(self, sql: str, values: Sequence[Any] | None, cancel: threading.Event) -> Request:
        if self._limits:
            seconds = min(self._limits.seconds, self.settings.timeout or self._limits.seconds)
            self.session.limits = replace(self._limits, seconds=seconds)
        return Request(sql, values, cancel=cancel)

    @contextmanager
    def _bound(self, sql: str, cancel: threading.Event) -> Iterator[tuple[str, Transaction]]:
        """The query as DuckDB gets it, and a transaction that has its tables."""
        if own := self._of_catalog(sql):
            with self._catalog(own, cancel) as transaction:
                yield own, transaction
            return
        own = _own(sql, ())
        request = self._request(filled(own, places(own), lambda _: "NULL"), None, cancel)
        with self.session.limited(request) as limited, self.session.mediator.bound(limited) as tables:
            yield own, tables.transaction

    def _of_catalog(self, sql: str) -> str | None:
        config = self.session.catalog
        names = (*config.sources, *config.views, *config.links)
        return catalog_query(sql, frozenset(name.lower() for name in names if name.lower().startswith("pg")))

    @contextmanager
    def _catalog(self, sql: str, cancel: threading.Event) -> Iterator[Transaction]:
        with (
            self.session.limited(self._request(sql, None, cancel)),
            Watch(cancel) as watch,
            self.session.tables() as tables,
        ):
            watch.stops.append(tables.transaction.interrupt)
            sandbox.check(sql, tables.transaction, replaced=catalog.PARTS)
            catalog.declare(sql, tables.transaction, self._tables, self.settings.values)
            yield tables.transaction

    def _tables(self) -> list[TableInfo]:
        """A client asks a dozen questions to show one table, so the listing is kept for a moment."""
        config, now = self.session.catalog, time.monotonic()
        if not self._listed or self._listed[0] is not config or now > self._listed[1]:
            with self.session.tables() as tables:
                self._listed = config, now + _LISTING_SECONDS, describe_each(tables)
        listing = self._listed[2]
        failures = {f"{name} is not listed. {why}" for name, why in listing.failures.items()}
        self._notices += sorted(failures - self._told)
        self._told |= failures
        return listing.tables


def _words(sql: str) -> list[str]:
    """Raise for those of Postgres's statements in which DuckDB would only see a fault of syntax."""
    words = [each.text for each in tokens(sql)]
    if words[0] in ("declare", "fetch", "move"):
        raise Forbidden(
            "This server has no named cursors. Send the query itself, and turn off the driver's "
            "server-side cursors (`stream_results` in SQLAlchemy, UseDeclareFetch in ODBC)."
        )
    if words[0] == "explain" and next((each for each in words[1:] if each != "("), "") in _EXPLAIN_OPTIONS:
        raise QueryError("Here EXPLAIN takes no options. Write EXPLAIN SELECT …")
    return words


def _own(sql: str, values: Sequence[Any]) -> str:
    """A query of the config's tables, as DuckDB gets it."""
    return with_like_escapes(with_wide_casts(without_schema(sql)), values)


def _rows(result: Result) -> Iterator[tuple[Any, ...]]:
    """An interval comes from Arrow, which keeps its months apart from its days."""
    intervals = {
        at: result.to_arrow().column(at) for at, kind in enumerate(result.types) if kind == "INTERVAL"
    }
    with replayed(result) as rows:
        if not intervals:
            yield from rows
            return
        for number, row in enumerate(rows):
            yield tuple(
                intervals[at][number].as_py() if at in intervals else each for at, each in enumerate(row)
            )
