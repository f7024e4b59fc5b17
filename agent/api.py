"""`Agent`: sources in, answers to SQL out."""

from __future__ import annotations

import threading
import warnings
from collections.abc import Callable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, Self

from agent import formats
from agent.errors import ProblemWarning, QueryError
from agent.history.calling import synced
from agent.mediator.answering import Request
from agent.mediator.database import Parameters
from agent.problems import Account, reporting, summary
from agent.result import Result, replayed
from agent.session import Session
from agent.tables import TableInfo, describe
from sources.reading import Options


class Agent:
    """Answers SQL over the sources of a config file, and any that are registered later."""

    def __init__(self, config: str | PathLike[str] | None = None) -> None:
        self._session = Session(None if config is None else Path(config))

    def register(self, name: str, /, **keys: Any) -> None:
        """Add a source, with the keys that it would have under `sources:` in the config.

        Or give `data`, a pandas, Polars or Arrow table. It replaces earlier data of the same name.
        """
        self._session.catalog.register(name, **keys)

    def query(
        self,
        sql: str,
        parameters: Sequence[Any] | Mapping[str, Any] | None = None,
        *,
        offline: bool = False,
        refresh: bool = False,
        partial: bool = False,
        strict: bool = False,
        sure: bool = False,
        max_requests: int | None = None,
        output: str | PathLike[str] | None = None,
        format: str | None = None,
        verbatim: bool = False,
        problems: str | PathLike[str] | None = None,
        progress: Callable[[str], None] | None = None,
        cancel: threading.Event | None = None,
    ) -> Result:
        """Fetch the pages that the query needs, and answer it. The keywords are the command's flags.

        `progress` is called with a line of status now and then. Setting `cancel`, from any thread,
        makes the query raise.
        """
        if format and output is None:
            raise QueryError("`format` is that of the file `output`. Give both, or neither.")
        form = None if output is None else formats.format_for(Path(output), format)
        options = Options(offline=offline, refresh=refresh, partial=partial, max_requests=max_requests)
        request = Request(sql, _checked(sql, parameters), options, strict, progress, cancel, sure)
        account = Account()
        with reporting(account, None if problems is None else Path(problems)):
            result = self._session.query(request, account)
        if output is not None and form:
            with replayed(result) as rows:
                formats.save(rows, Path(output), form, verbatim=verbatim)
        if result.problems:
            state = "The query met problems" if result.complete else account.shortfall
            warnings.warn(
                f"{state}; see result.problems.\n{summary(result.problems)}", ProblemWarning, stacklevel=2
            )
        return result

    def sync(
        self,
        *names: str,
        allow_removals: bool = False,
        strict: bool = False,
        sure: bool = False,
        max_requests: int | None = None,
        output: str | PathLike[str] | None = None,
        format: str | None = None,
        verbatim: bool = False,
        problems: str | PathLike[str] | None = None,
        progress: Callable[[str], None] | None = None,
        cancel: threading.Event | None = None,
    ) -> Result:
        """Read the tables under `history:`, or the named ones, and store and return what has changed.

        If a site could not be read, the result is not `complete`. `allow_removals` removes the rows that
        would be held back. The other keywords are those of `query`.
        """
        options = Options(max_requests=max_requests)
        return synced(
            self._session.mediator,
            names,
            Request("", None, options, strict=strict, sure=sure, progress=progress, cancel=cancel),
            allow_removals=allow_removals,
            output=None if output is None else Path(output),
            format=format,
            verbatim=verbatim,
            problems=None if problems is None else Path(problems),
        )

    def explain(
        self,
        sql: str,
        parameters: Sequence[Any] | Mapping[str, Any] | None = None,
        *,
        offline: bool = False,
        refresh: bool = False,
    ) -> str:
        """The plan, and the requests to expect. Nothing is fetched."""
        return self._session.explain(
            Request(sql, _checked(sql, parameters), Options(offline=offline, refresh=refresh))
        )

    def tables(self) -> list[TableInfo]:
        """Every table, with its columns, inputs and join keys. Wrappers are learned if need be."""
        with self._session.tables() as tables:
            return describe(tables)

    def close(self) -> None:
        self._session.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _checked(sql: object, parameters: object) -> Parameters:
    if not isinstance(sql, str):
        raise QueryError(f"The SQL must be a str, not {type(sql).__name__}.")
    if parameters is None or isinstance(parameters, list | tuple):
        return parameters
    if isinstance(parameters, Mapping):
        return dict(parameters)
    raise QueryError(
        f"Give parameters as a list, or as a dict for $names, not as a {type(parameters).__name__}."
    )
