"""A connection and its cursors as PEP 249 defines them, for tools that take one."""

from __future__ import annotations

import datetime
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import islice
from os import PathLike
from typing import Any, Self

from agent.api import Agent
from agent.errors import QueryError
from sources.problems import Problem
from wrappers.errors import SkiptoError

apilevel = "2.0"
threadsafety = 2
paramstyle = "qmark"

Warning = UserWarning
Error = SkiptoError


class InterfaceError(Error):
    """A closed connection or cursor was used, or one that has no answer."""


class DatabaseError(Error):
    """A query failed."""


class ProgrammingError(DatabaseError):
    """The SQL is wrong, or leaves an input unbound."""


class OperationalError(DatabaseError):
    """A site, a file or the config failed."""


class NotSupportedError(DatabaseError):
    """skipto changes nothing."""


class DataError(DatabaseError):
    """Never raised; PEP 249 asks for the name."""


class IntegrityError(DatabaseError):
    """Never raised; PEP 249 asks for the name."""


class InternalError(DatabaseError):
    """Never raised; PEP 249 asks for the name."""


class _Types:
    """Equal to the name of each DuckDB type of a family."""

    def __init__(self, names: str) -> None:
        self._names = names.split()

    def __eq__(self, other: object) -> bool:
        if isinstance(other, str):
            return not other.endswith("]") and other.partition("(")[0].partition(" ")[0] in self._names
        return other is self

    def __hash__(self) -> int:
        return id(self)


_INTEGERS = ("TINYINT", "SMALLINT", "INTEGER", "BIGINT", "HUGEINT")
STRING = _Types("VARCHAR JSON ENUM")
BINARY = _Types("BLOB")
NUMBER = _Types(" ".join(["FLOAT DOUBLE DECIMAL", *(f"{each} U{each}" for each in _INTEGERS)]))
DATETIME = _Types("DATE TIME TIMESTAMP TIMESTAMP_S TIMESTAMP_MS TIMESTAMP_NS")
ROWID = _Types("")

Date, Time, Timestamp, Binary = datetime.date, datetime.time, datetime.datetime, bytes
DateFromTicks, TimestampFromTicks = Date.fromtimestamp, Timestamp.fromtimestamp


def TimeFromTicks(ticks: float) -> datetime.time:
    return TimestampFromTicks(ticks).time()


def connect(
    config: str | PathLike[str] | None = None,
    *,
    offline: bool = False,
    strict: bool = False,
    sure: bool = False,
    max_requests: int | None = None,
) -> Connection:
    """Open a config. The keywords are those of `Agent.query`, and hold for every query."""
    options = {"offline": offline, "strict": strict, "sure": sure, "max_requests": max_requests}
    with _translated():
        return Connection(Agent(config), options)


@contextmanager
def _translated() -> Iterator[None]:
    try:
        yield
    except SkiptoError as error:
        raise (ProgrammingError if isinstance(error, QueryError) else OperationalError)(str(error)) from error


class Connection:
    def __init__(self, agent: Agent, options: Mapping[str, Any]) -> None:
        self._agent, self._options = agent, options
        self._is_closed = False

    def cursor(self) -> Cursor:
        self._check_open()
        return Cursor(self)

    def execute(self, sql: str, parameters: Sequence[Any] | Mapping[str, Any] | None = None) -> Cursor:
        return self.cursor().execute(sql, parameters)

    def register(self, name: str, /, **keys: Any) -> None:
        """As `Agent.register`."""
        self._check_open()
        with _translated():
            self._agent.register(name, **keys)

    def commit(self) -> None:
        """There is never anything to commit, or to roll back."""
        self._check_open()

    rollback = commit

    def close(self) -> None:
        self._is_closed = True
        self._agent.close()

    def _check_open(self) -> None:
        if self._is_closed:
            raise InterfaceError("The connection is closed.")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class Cursor:
    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self.arraysize = 1
        self._is_closed = False
        self._forget()

    def _forget(self) -> None:
        self.description: list[tuple[str, str, None, None, None, None, None]] | None = None
        self.rowcount = -1
        self.problems: list[Problem] = []
        self._rows: Iterator[tuple[Any, ...]] | None = None

    def execute(self, sql: str, parameters: Sequence[Any] | Mapping[str, Any] | None = None) -> Self:
        self._check_open()
        self._forget()
        with _translated():
            result = self.connection._agent.query(sql, parameters, **self.connection._options)
            self._rows = iter(result)
        columns = zip(result.columns, result.types, strict=True)
        self.description = [(name, kind, None, None, None, None, None) for name, kind in columns]
        self.rowcount, self.problems = len(result), result.problems
        return self

    def executemany(self, sql: str, parameters: object) -> None:
        raise NotSupportedError("executemany is for writing. Use execute, with `IN ?` and a list of values.")

    def fetchone(self) -> tuple[Any, ...] | None:
        return next(iter(self), None)

    def fetchmany(self, size: int | None = None) -> list[tuple[Any, ...]]:
        return list(islice(self, self.arraysize if size is None else size))

    def fetchall(self) -> list[tuple[Any, ...]]:
        return list(self)

    def setinputsizes(self, sizes: object) -> None:
        """DuckDB needs no sizes."""

    def setoutputsize(self, size: int, column: int | None = None) -> None:
        """DuckDB needs no sizes."""

    def close(self) -> None:
        self._is_closed, self._rows = True, None

    def _check_open(self) -> None:
        self.connection._check_open()
        if self._is_closed:
            raise InterfaceError("The cursor is closed.")

    def __iter__(self) -> Iterator[tuple[Any, ...]]:
        self._check_open()
        if self._rows is None:
            raise InterfaceError("The cursor has no answer. Call execute first.")
        return self._rows

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
