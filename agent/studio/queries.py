"""Queries that run while the browser watches: progress, cancelling, rows a page at a time, and files."""

import io
import secrets
import threading
from dataclasses import asdict, dataclass, field
from itertools import islice
from typing import Any

from agent import formats
from agent.api import Agent
from agent.result import Result, replayed
from agent.studio.errors import StudioError
from agent.studio.files.project import Project
from agent.studio.files.saving import watch_table
from agent.studio.files.tables import list_tables
from wrappers.errors import SkiptoError

PAGE_ROWS = 200
_KEPT = 4
_PROBLEMS_SHOWN = 200
_WAIT_SECONDS = 0.25


@dataclass
class _Run:
    cancel: threading.Event = field(default_factory=threading.Event)
    over: threading.Event = field(default_factory=threading.Event)
    doing: str = "Planning"
    result: Result | None = None
    error: SkiptoError | None = None


class Queries:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._runs: dict[str, _Run] = {}
        self._lock = threading.Lock()

    def tables(self) -> dict[str, Any]:
        """Each table with its parent and a value for its inputs, and each entry that is broken."""
        listing, sources = list_tables(self._project), self._project.catalog().sources
        samples = {name: value for each in sources.values() for name, value in each.config.sample.items()}
        tables = [
            asdict(each)
            | {
                "parent": listing.parents.get(each.name),
                "sample": samples | (sources[each.source].config.sample if each.source else {}),
            }
            for each in listing.tables
        ]
        return {"tables": tables, "failures": listing.failures}

    def watch(self, table: str, key: list[str]) -> None:
        watch_table(self._project, table, key)

    def explain(self, sql: str, offline: bool = False, refresh: bool = False) -> str:
        with self._agent() as agent:
            return agent.explain(sql, offline=offline, refresh=refresh)

    def start(
        self,
        sql: str,
        offline: bool = False,
        refresh: bool = False,
        partial: bool = False,
        sync: bool = False,
    ) -> str:
        """Begin a query or, with `sync`, a sync, whose answer is what has changed."""
        name, run = secrets.token_hex(8), _Run()

        def answer() -> None:
            try:
                with self._agent() as agent:
                    watching: dict[str, Any] = {
                        "progress": lambda doing: setattr(run, "doing", doing),
                        "cancel": run.cancel,
                    }
                    run.result = (
                        agent.sync(**watching)
                        if sync
                        else agent.query(sql, offline=offline, refresh=refresh, partial=partial, **watching)
                    )
            except SkiptoError as error:
                run.error = error
            finally:
                run.over.set()

        with self._lock:
            self._runs[name] = run
            for old in list(self._runs)[:-_KEPT]:
                self._runs.pop(old).cancel.set()
        threading.Thread(target=answer, daemon=True).start()
        return name

    def status(self, run: str) -> dict[str, Any]:
        """Waits a moment for the end, so that a quick answer needs no second asking."""
        found = self._run(run)
        if not found.over.wait(_WAIT_SECONDS):
            return {"doing": found.doing}
        result = self._result(run)
        return {
            "columns": result.columns,
            "types": result.types,
            "count": len(result),
            "rows": self.rows(run, 0),
            "isComplete": result.complete,
            "requests": result.requests,
            "cacheHits": result.cache_hits,
            "problemCount": len(result.problems),
            "problems": [asdict(each) for each in result.problems[:_PROBLEMS_SHOWN]],
        }

    def rows(self, run: str, start: int) -> list[list[Any]]:
        """Values as the CSV format spells them. JavaScript would round numbers."""
        with replayed(self._result(run)) as rows:
            page = islice(rows, max(start, 0), max(start, 0) + PAGE_ROWS)
            return [[None if each is None else formats.as_text(each) for each in row] for row in page]

    def download(self, run: str, format: str) -> bytes:
        if format not in formats.FORMATS:
            raise StudioError(f"There is no format {format}. Choose one of {', '.join(formats.FORMATS)}.")
        file = io.BytesIO()
        with replayed(self._result(run)) as rows:
            formats.write(rows, file, format)
        return file.getvalue()

    def cancel(self, run: str) -> None:
        self._run(run).cancel.set()

    def close(self) -> None:
        for run in list(self._runs.values()):
            run.cancel.set()

    def _agent(self) -> Agent:
        """A new one each time, which sees the config as it is now."""
        return Agent(self._project.config if self._project.document().data else None)

    def _run(self, name: str) -> _Run:
        if name not in self._runs:
            raise StudioError("That answer is no longer kept. Run the query again.")
        return self._runs[name]

    def _result(self, name: str) -> Result:
        run = self._run(name)
        if run.result is None:
            raise run.error or StudioError(
                "The query gave no answer. The terminal of `skipto studio` says why."
            )
        return run.result
