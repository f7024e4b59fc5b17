"""An export from start to end: each table is staged in turn, and all are published together."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from contextlib import closing
from dataclasses import replace

import pyarrow as pa

from agent.errors import ExportError, UnboundInput
from agent.export.destinations import Contents, destination_for
from agent.export.parts import Part, Staging
from agent.export.pools import Cluster, Processes
from agent.export.spreading import Spread
from agent.mediator.answering import ATTEMPTS, Mediator
from agent.mediator.database import quoted
from agent.mediator.declaring import Stored, Tables
from agent.mediator.expectations import breaches_in_stored, enforce, verify_all
from agent.mediator.plan import Fetch, Link
from agent.mediator.planning.planner import make_plan
from agent.mediator.running import Run
from agent.problems import PROBLEMS, as_table, by_kind, forbid
from agent.rows import Rows
from sources.batches import Stretch, divide
from sources.problems import Problem, ShapeChanged
from sources.reading import Options, Reader
from sources.schema import Seed, Source


def export(
    mediator: Mediator,
    output: str,
    options: Options,
    *,
    strict: bool = False,
    sure: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Callable[[str], None] = lambda _: None,
) -> Contents:
    """Nothing at `output` changes until every table has been read."""
    catalog = mediator.catalog
    if not (catalog.sources or catalog.views):
        raise ExportError(
            "No source is registered. Name your config with -c, or draft one with `skipto init`."
        )
    destination = destination_for(output, catalog.memory)
    with (
        closing(Cluster(scheduler) if scheduler else Processes(workers)) as pool,
        destination.staged() as staging,
    ):
        try:
            with Reader(catalog, options, progress) as reader:
                for attempts_left in reversed(range(ATTEMPTS)):
                    stager = _Stager(mediator, reader, options, staging, pool, progress)
                    try:
                        stager.all()
                        break
                    except ShapeChanged:
                        if not attempts_left:
                            raise
        finally:
            pool.close()
        contents = stager.finished()
        forbid(contents.kinds, "export", strict=strict, sure=sure)
        progress(f"Writing {output}")
        destination.publish(contents)
    return contents


class _Stager:
    """Each source is read once. What follows from it, and the views, are worked out from its staged rows."""

    def __init__(
        self,
        mediator: Mediator,
        reader: Reader,
        options: Options,
        staging: Staging,
        pool: Processes | Cluster,
        progress: Callable[[str], None],
    ) -> None:
        self._mediator, self._catalog, self._reader, self._options = (
            mediator,
            mediator.catalog,
            reader,
            options,
        )
        self._staging, self._pool, self._progress = staging, pool, progress
        self._contents = Contents()
        self._schemas: dict[str, pa.Schema] = {}
        self._problems: dict[Problem, None] = {}
        self._is_whole: dict[str, bool] = {}

    def all(self) -> None:
        for source in self._catalog.sources.values():  # a broken wrapper shows before any long work
            self._catalog.schemas(source, offline=self._options.offline, progress=self._progress)
        with self._mediator.tables(offline=self._options.offline) as tables:
            verify_all(tables)
        catalog = self._catalog
        kept = (name for each in catalog.histories.values() for name in (each.changes, each.versions))
        for name in (*catalog.sources, *catalog.links, *catalog.views, *kept):
            self._stage(name)

    def finished(self) -> Contents:
        """Call it once the reader has judged what it read."""
        contents, problems = self._contents, list(dict.fromkeys([*self._reader.problems, *self._problems]))
        if len(contents.left_out) and not self._schemas:
            raise ExportError("No table can be exported.\n" + "\n".join(each.message for each in problems))
        with self._mediator.tables() as tables:
            breaches = breaches_in_stored(
                tables,
                self._schemas,
                lambda table: self._staging.read(contents.parts.get(table, ())),
                whole=contents.complete and self._reader.complete,
            )
        enforce(breaches, partial=self._options.partial)
        problems += [each.problem() for each in breaches]
        self._write({PROBLEMS: as_table([]).schema}, [{PROBLEMS: as_table(problems)}])
        contents.kinds = by_kind([*contents.kinds, *((each, 1) for each in problems)])
        contents.complete &= self._reader.complete and not breaches
        contents.pages += self._reader.pages
        contents.requests = self._reader.requests
        contents.parts = {
            table: contents.parts.get(table) or [self._staging.write_empty(schema)]
            for table, schema in self._schemas.items()
        }
        sizes = self._staging.sizes()
        if any(sizes.get(part.name) != part.size for parts in contents.parts.values() for part in parts):
            raise ExportError(
                f"Files that were written to {self._staging.path} are not there. With --scheduler, -o must "
                "name storage that this machine and the workers share."
            )
        return contents

    def _stage(self, name: str) -> bool:
        """Stage a source, link or view unless that is done, and say whether it has a whole to stage."""
        if name not in self._is_whole:
            self._is_whole[name] = False
            with self._mediator.tables(offline=self._options.offline, progress=self._progress) as tables:
                try:
                    self._stage_in(tables, name)
                    self._is_whole[name] = True
                except UnboundInput:
                    self._leave_out(name, tables)
        return self._is_whole[name]

    def _stage_in(self, tables: Tables, name: str) -> None:
        sql, source = f"FROM {quoted(name)}", self._catalog.sources.get(name)
        plan = make_plan(sql, None, tables)
        own, rest, loaded = [], [], set()
        for step in plan.steps:
            needed = (
                step.source.name if isinstance(step, Fetch) else step.name if isinstance(step, Link) else None
            )
            if isinstance(step, Fetch) and step.source is source:
                own.append(step)
            elif needed is None or not self._stage(needed):
                rest.append(step)
            elif needed not in loaded:
                loaded.add(needed)
                self._load(needed, tables)
        run = Run(tables, self._reader, self._progress, self._options)
        run.all(replace(plan, steps=tuple(rest), columns={}))
        if source:
            self._read(source, list(dict.fromkeys(seed for step in own for seed in run.new_seeds(step))))
        else:
            self._progress(f"Exporting {name}")
            batches = Rows(tables.transaction.cursor, sql).batches()
            self._write({name: next(batches).schema}, ({name: each} for each in batches))
        self._problems |= run.problems

    def _read(self, source: Source, seeds: list[Seed]) -> None:
        opened = self._catalog.open(source, offline=self._options.offline)
        schemas = {each.name: each.arrow for each in opened.schemas}
        self._write(schemas, ())
        if batches := divide(opened, seeds):
            spread = Spread(opened, self._staging, self._pool, self._options.partial, self._progress)
            found = dict.fromkeys(seeds, False)
            for work, receipt in zip(batches, spread.receipts(batches), strict=True):
                self._add(receipt.parts)
                self._contents.kinds += receipt.kinds
                self._contents.pages += receipt.pages
                self._contents.complete &= receipt.complete
                self._problems |= dict.fromkeys(receipt.general)
                for seed in [work.seed] if isinstance(work, Stretch) else [seed for _, seed in work.files]:
                    found[seed] |= receipt.pages > 0 or not receipt.complete or not isinstance(work, Stretch)
            self._contents.reused += spread.reused
            for seed in (seed for seed in seeds if not found[seed]):
                self._reader.found_nothing(source, seed)
        else:
            self._write(schemas, self._reader.read(source, seeds))

    def _write(self, schemas: Mapping[str, pa.Schema], batches: Iterable[Mapping[str, pa.Table]]) -> None:
        self._schemas |= schemas
        self._add(self._staging.write(batches))

    def _add(self, parts: Mapping[str, Part]) -> None:
        for table, part in parts.items():
            self._contents.parts.setdefault(table, []).append(part)

    def _load(self, name: str, tables: Tables) -> None:
        for table in tables.declared.values():
            if isinstance(table, Stored) and (table.source.name if table.source else table.name) == name:
                for batch in self._staging.read(self._contents.parts.get(table.name, ())):
                    tables.transaction.append(table.name, pa.Table.from_batches([batch]))

    def _leave_out(self, name: str, tables: Tables) -> None:
        source = self._catalog.sources.get(name)
        unlisted = [each.name for each in source.inputs if each.required] if source else []
        reason = (
            f"its input {unlisted[0]} can have any value. List the values under `inputs`"
            if unlisted
            else "it reads a source whose input can have any value. List the values under `inputs`"
        )
        self._contents.left_out += [each.name for each in tables.schemas(source)] if source else [name]
        self._problems[Problem(None, name, None, "unbound", f"{name} was left out: {reason}.")] = None
