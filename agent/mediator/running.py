"""Carrying out a plan: reading pages, and handing their rows to DuckDB."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import groupby
from pathlib import Path

import pyarrow as pa

from agent.mediator.database import quoted
from agent.mediator.declaring import Tables, side_sql
from agent.mediator.expectations import Breach, breaches
from agent.mediator.plan import Demand, Fetch, Link, Listing, Plan, Sql, Step, Stop
from sources.config.model import SitemapPages
from sources.config.templates import addresses
from sources.problems import Problem
from sources.reading import Options, Reader
from sources.schema import Batch, Seed, Source
from sources.web.traffic import LimitReached
from sources.web.urls import is_web, normalise

# Under a LIMIT the rows are counted again after each batch at first, then once reading has gone on
# by an eighth, so that counting does not grow with the square of the pages.
_RECOUNT_SHARE = 8
_INSERT_BYTES = 2**23


@dataclass
class _Stream:
    """A lazy fetch under way."""

    step: Fetch
    waiting: list[Seed] = field(default_factory=list)
    batches: Iterator[Batch] | None = None
    pulled: int = 0
    seen: int = -1
    """How many batches its drivers had when `waiting` was worked out."""


class Run:
    """One query's reading. A seed is read once, however many uses need it."""

    def __init__(
        self,
        tables: Tables,
        reader: Reader,
        progress: Callable[[str], None] | None = None,
        options: Options | None = None,
    ) -> None:
        """Given the reader's `options`, it refuses at once a fetch that needs too many requests."""
        self._tables = tables
        self._transaction = tables.transaction
        self._reader = reader
        self._progress = progress
        self._options = options
        self._taken: dict[str, set[Seed]] = {}
        self._batches: Counter[str] = Counter()
        self._demands: dict[str, Demand] = {}
        self._unfinished: set[str] = set()
        self._reached: set[Stop] = set()
        self.problems: dict[Problem, None] = {}

    def all(self, plan: Plan) -> None:
        for stop, steps in groupby(plan.steps, lambda step: step.stop if isinstance(step, Fetch) else None):
            if stop:
                self._until(stop, [step for step in steps if isinstance(step, Fetch)])
            else:
                for step in steps:
                    self.step(step)

    def step(self, step: Step) -> None:
        if isinstance(step, Fetch):
            self.read(step.source, self.new_seeds(step))
        elif isinstance(step, Listing):
            self._list(step)
        else:
            self._link(step)

    def read(self, source: Source, seeds: list[Seed]) -> None:
        if seeds:
            for batch in _gathered(self._reader.read(source, self.take(source, seeds))):
                self._store(source, batch)

    def take(self, source: Source, seeds: list[Seed]) -> list[Seed]:
        self._taken.setdefault(source.name, set()).update(seeds)
        return seeds

    def new_seeds(self, step: Fetch) -> list[Seed]:
        """What the fetch needs, by the rows loaded so far, that nothing has read yet."""
        source, demand = step.source, step.demand
        for name, sql in demand.unlisted.items():
            for (value,) in self._transaction.run(sql.text, sql.parameters):
                message = (
                    f"{value!r} is not among the listed values of {source.name}'s input {name}, so it "
                    "gives no row. Add it under `inputs`, or remove the list to allow any value."
                )
                self.problems[Problem(None, source.name, name, "unlisted", message)] = None
        self._demands[source.name] = demand
        rows = self._transaction.run(demand.seeds.text, demand.seeds.parameters) if demand.seeds else [()]
        if source.follow:
            seeds = (
                Seed.link(url, dict(zip(demand.inputs, rest, strict=True)), page) for url, page, *rest in rows
            )
            if step.hint and (twice := [url for url, n in Counter(url for url, *_ in rows).items() if n > 1]):
                message = f"The join repeats rows for a link that is listed under several inputs. {step.hint}"
                self.problems.update(
                    {Problem(url, source.name, None, "repeated", message): None for url in twice}
                )
        else:
            soft = any(each.required for each in source.inputs)
            seeds = (Seed.binding(dict(zip(demand.inputs, row, strict=True)), soft=soft) for row in rows)
        untaken = self._untaken(source, seeds)
        return list(untaken if step.lazy else self._within_limit(source, untaken, len(rows)))

    def breaches(self, plan: Plan) -> list[Breach]:
        """Test the rules under `expect:` on what has been read. Call it once the reader has judged that."""
        failed = set() if self._reader.complete else {each.source for each in self._reader.problems}
        is_whole = cache(lambda name: self._is_whole(name, failed))
        found: dict[tuple[str, str], Breach] = {}
        tested = set()
        for check in plan.checks:
            is_uncut = check.whole_unless is not None and not check.whole_unless & self._reached
            whole = all(map(is_whole, check.parts)) or (is_uncut and not check.parts & failed)
            is_true = whole or all(map(is_whole, check.needs_whole))
            rows = Sql(f"FROM {quoted(check.expectation.table)}") if is_true else check.asked
            whole = whole and not self._is_share(check.expectation.table)
            if rows and (test := (check.expectation, rows.text, whole)) not in tested:
                tested.add(test)
                for each in breaches(
                    self._transaction, check.expectation, rows, whole=whole, shown=check.columns
                ):
                    found.setdefault((each.table, each.rule), each)
        return list(found.values())

    def _is_share(self, table: str) -> bool:
        """Whether rows are left out on purpose: those of other sites, or those that were seen before."""
        stand_in = self._tables.stand_ins.get(table.lower())
        return bool(stand_in and not stand_in.is_whole) or bool(self._options and self._options.seen)

    def _is_whole(self, name: str, failed: set[str]) -> bool:
        """Whether all the rows of a source or link are loaded."""
        demand = self._demands.get(name)
        if demand is None or demand.every is None or name in self._unfinished or name in failed:
            return False
        [(seeds,)] = self._transaction.run(f"SELECT count(*) FROM ({demand.every})")
        is_read = name in self._tables.catalog.links or len(self._taken.get(name, ())) >= seeds
        return is_read and (demand.parent is None or self._is_whole(demand.parent, failed))

    def _untaken(self, source: Source, seeds: Iterable[Seed]) -> Iterator[Seed]:
        taken = self._taken.get(source.name, set())
        return (seed for seed in seeds if seed not in taken)

    def _within_limit(self, source: Source, seeds: Iterator[Seed], most: int) -> Iterator[Seed]:
        """Each page that is not stored takes a request at least, so too many of them need not be tried."""
        options = self._options
        limit = (
            source.http.max_requests if not options or options.max_requests is None else options.max_requests
        )
        left = limit - self._reader.requests
        can_tell = is_remote(source) and not isinstance(source.config.pages, SitemapPages)
        is_in_doubt = most > left and can_tell and options and not (options.partial or options.offline)
        needed: set[object] = set()
        for seed in seeds:
            if is_in_doubt and not self._reader.cached(source, seed):
                needed.add(_normal(seed.url) if seed.url else seed.inputs)
                if len(needed) > left:
                    raise LimitReached(
                        f"The query needs more than {limit:,} requests, its limit: it asks {source.name} for "
                        f"{most:,} page{'s' * (most != 1)}. None of those was fetched. Narrow it, or raise "
                        "--max-requests. With --partial it fetches what the limit allows, and keeps that for "
                        "the next run.",
                        "limit",
                    )
            yield seed

    def _store(self, source: Source, batch: Batch) -> None:
        self._batches[source.name] += 1
        for name, rows in batch.items():
            if name.lower() in self._tables.declared:
                self._transaction.append(name, rows)

    def _until(self, stop: Stop, steps: Sequence[Fetch]) -> None:
        """Until there are enough rows: read a little of the lazy fetches, and all that the others need."""
        streams = [_Stream(step) for step in steps if step.lazy]
        seen: dict[Fetch, int] = {}
        while stop.rows:
            for step in steps:
                if not step.lazy and seen.get(step) != (drivers := self._driver_batches(step)):
                    seen[step] = drivers
                    self.step(step)
            [(found,)] = self._transaction.run(stop.count.text, stop.count.parameters)
            if found >= stop.rows:
                break
            if not self._advance(streams, stop.rows - found):
                return
        self._reached.add(stop)
        self._unfinished |= {each.step.source.name for each in streams if each.batches is not None}

    def _driver_batches(self, step: Fetch) -> int:
        return sum(self._batches[name] for name in step.demand.after)

    def _advance(self, streams: list[_Stream], missing: int) -> bool:
        """Read on where it is likeliest to add rows: links in hand before another page of links."""
        while unfinished := [stream for stream in streams if self._is_unfinished(stream)]:
            free = [
                stream
                for at, stream in enumerate(unfinished)
                if not any(
                    stream.step.source.name in later.step.demand.after for later in unfinished[at + 1 :]
                )
            ]
            if self._pull(min(free, key=lambda stream: stream.pulled), missing):
                return True
        return False

    def _is_unfinished(self, stream: _Stream) -> bool:
        if stream.batches is not None:
            return True
        if stream.seen != (drivers := self._driver_batches(stream.step)):
            stream.seen, stream.waiting = drivers, self.new_seeds(stream.step)
        stream.waiting = list(self._untaken(stream.step.source, stream.waiting))
        return bool(stream.waiting)

    def _pull(self, stream: _Stream, missing: int) -> bool:
        source, before = stream.step.source, stream.pulled
        if stream.batches is None:
            count = max(missing, len(self._taken.get(source.name, ())) // _RECOUNT_SHARE)
            stream.batches = self._reader.read(source, self.take(source, stream.waiting[:count]), lazy=True)
        while stream.pulled <= before + before // _RECOUNT_SHARE:
            batch = next(stream.batches, None)
            if batch is None:
                stream.batches = None
                break
            self._store(source, batch)
            stream.pulled += 1
        return stream.pulled > before

    def _list(self, step: Listing) -> None:
        entries: dict[str, str | None] = {}
        if step.input:
            texts = self._transaction.run(
                f"SELECT COLUMNS(*)::VARCHAR FROM (\n{step.sql.rstrip().rstrip(';')}\n)"
            )
            entries = dict.fromkeys(text for (text,) in texts if text is not None)
        else:
            for link, page in self._transaction.run(step.sql):
                if link and link.strip():
                    entries.setdefault(_normal(link), page)
        self._transaction.store(quoted(step.name), step.table(entries))

    def _link(self, step: Link) -> None:
        from agent.linkage.matching import match

        config = step.config
        left, right = (self._transaction.arrow(side_sql(side)) for side in (config.left, config.right))
        if self._progress:
            self._progress(f"{step.name}: matching {left.num_rows:,} rows with {right.num_rows:,}")
        pairs = match(
            left,
            right,
            threshold=config.threshold,
            one_to_one=config.one_to_one,
            decisions=Path(config.decisions) if config.decisions else None,
            on_stale=lambda message: self.problems.setdefault(
                Problem(None, step.name, None, "decision", message)
            ),
        )
        self._transaction.append(step.name, pairs)
        self._demands[step.name] = Demand()


def is_remote(source: Source) -> bool:
    templates = addresses(source.config.pages) if source.config.pages and not source.follow else []
    return bool(source.follow) or any(is_web(each) or each.startswith("${") for each in templates)


def _gathered(batches: Iterator[Batch]) -> Iterator[Batch]:
    """Fewer and larger batches, since each INSERT costs as much as thousands of rows."""
    for first in batches:
        some, size = [first], 0
        while (size := size + sum(rows.nbytes for rows in some[-1].values())) < _INSERT_BYTES:
            if (batch := next(batches, None)) is None:
                break
            some.append(batch)
        yield {name: pa.concat_tables(each[name] for each in some).combine_chunks() for name in first}


def _normal(link: str) -> str:
    """As the followed table will have it in `_url`. The reader reports a link that is no URL."""
    try:
        return normalise(link)
    except ValueError:
        return link
