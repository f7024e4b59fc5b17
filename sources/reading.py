"""Reading sources for one query: seeds in, batches of rows out, and an account of what went wrong."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from typing import Self

from sources.catalog import Catalog
from sources.config.model import SitemapPages
from sources.crawl.jobs import Job, Outcome, Read, outcomes
from sources.crawl.saved import unmatched
from sources.crawl.seen import Seen
from sources.crawl.site import Crawl, Site
from sources.crawl.starts import jobs_of
from sources.crawl.workers import Workers
from sources.health.monitor import Monitor
from sources.health.usage import used_paths
from sources.opened_source import OpenedSource
from sources.problems import Cancelled, Problem, ShapeChanged, SourceError
from sources.schema import Batch, Columns, Seed, Source
from sources.tables.flattening import Visit, flatten
from sources.web import urls
from sources.web.store import PageStore
from sources.web.traffic import LimitReached, Traffic

BATCH_PAGES = 256
MANY_DEAD = 5
"""This many followed links, with none alive, are a broken source and not a few stale links."""
_SYMPTOMS = frozenset({"total", "missing", "refused"})
"""Failures that a broken wrapper can cause. If it is broken, that is the error to report."""
_GAPS = frozenset({"missing", "unreadable", "paging", "loop", "repeat", "empty", "cut", "total", "damaged"})
"""The problems that may mean lost rows, and not only odd values."""


@dataclass(frozen=True)
class Options:
    offline: bool = False
    refresh: bool = False
    partial: bool = False
    max_requests: int | None = None
    """None takes the config's limit."""
    began: float | None = None
    """For several reads that count as one: a page that was fetched since then is fresh."""
    seen: Seen | None = None
    """Rows to leave out, and to end paging at."""
    on_page: Callable[[Source, Read], None] | None = None
    """Is given each page that is read, on the thread that iterates."""


class Reader:
    """One for each query. Use it in a `with` block, and read its account after the block.

    Leaving the block stops the workers and judges what only the whole query shows: it raises
    `SourceError` if many links were followed and all were dead, and `DriftError` if a source that was
    read lazily no longer fits its wrapper.
    A page is fetched at most once by one reader, even with `refresh`.
    """

    def __init__(
        self, catalog: Catalog, options: Options | None = None, progress: Callable[[str], None] | None = None
    ) -> None:
        """`progress` is given a line of status now and then, on the thread that iterates."""
        self.complete = True
        self._catalog = catalog
        self._options = options = options or Options()
        self._progress = progress
        self._shown_at = 0.0
        self._traffic = Traffic(
            PageStore(catalog.state),
            catalog.gates,
            max_requests=options.max_requests,
            offline=options.offline,
            refresh=options.refresh,
        )
        self._traffic.began = options.began or self._traffic.began
        self._crawl = Crawl(self._traffic, seen=options.seen)
        self._sites: dict[str, Site] = {}
        self._columns: Columns | None = None
        self._monitors: dict[str, Monitor] = {}
        self._problems: dict[Problem, None] = {}
        self._pages: Counter[str] = Counter()
        self._failures: set[tuple[str, str]] = set()
        self._unfinished: Counter[str] = Counter()

    @property
    def problems(self) -> list[Problem]:
        return list(self._problems)

    @property
    def requests(self) -> int:
        """Those that were sent, retries and redirects too, but not those for robots.txt."""
        return self._traffic.requests

    @property
    def cache_hits(self) -> int:
        return self._traffic.cache_hits

    @property
    def pages(self) -> int:
        return self._pages.total()

    def gaps(self, source: Source) -> set[str]:
        """Why rows of the seeds that were asked for may be missing. Empty, if they were read whole and sound.

        A gap is `max_pages`, `unfinished` (a read was left early), or the kind of a failure or of a problem
        with pages. A source has the gaps of those whose links it follows. Ask after the `with` block.
        """
        own = self._sites.get(source.name)
        names = {each.name for each in (source, *(own.opened.lineage if own else ()))}
        gaps = {kind for name, kind in self._failures if name in names}
        gaps |= {each.kind for each in self._problems if each.source in names and each.kind in _GAPS}
        gaps |= {"max_pages" for name in names & self._sites.keys() if self._sites[name].is_limited}
        return gaps | {"unfinished" for name in names if self._unfinished[name]}

    def use(self, columns: Columns) -> None:
        """Say, before reading, which columns of which tables are used. The others may be NULL."""
        self._columns = columns

    def read(self, source: Source, seeds: Iterable[Seed], *, lazy: bool = False) -> Iterator[Batch]:
        """The rows of these seeds, in their order; a seed that is given twice is read once.

        Pages are fetched ahead, concurrently, unless `lazy`: then nothing is fetched until a batch
        is asked for, a paged source gives one page a batch, and any other 1, 2, 4, ... pages.
        A failure raises `SourceError`; with `partial` it is a problem and `complete` is false.
        A JSON source that outgrows its tables raises `ShapeChanged`: plan and run the query again.
        So does a lazy read, at most once, whose stored pages turn out to have changed.
        A source without inputs, a data file too, has the one seed `Seed()`.
        """
        opened = self._catalog.open(source, offline=self._options.offline, progress=self._progress)
        if opened.data is not None:
            if list(seeds):
                self._problems.update(dict.fromkeys(opened.data.problems))
                yield from ({source.name: table} for table in opened.data.tables())
            return
        try:
            for visits in self.visits(opened, seeds, lazy=lazy):
                if lazy or not opened.is_outgrown():  # an eager read goes on, so that one retry sees all
                    opened.check_shape()
                    site = self._site(opened)
                    batch = flatten(site.layout, visits, self.report)
                    yield site.seen.unseen(batch) if site.seen else batch
            opened.check_shape()
        except ShapeChanged:
            self._unfinished.clear()  # every read begins again
            raise

    def visits(
        self, opened: OpenedSource, seeds: Iterable[Seed], *, lazy: bool = False
    ) -> Iterator[list[Visit]]:
        """As `read`, but the pages' records, before they are flattened."""
        site, name = self._site(opened), opened.source.name
        jobs = (job for seed in _distinct(seeds) for job in jobs_of(site, seed))
        self._unfinished[name] += 1
        with closing(
            Workers(opened.source.http.concurrency, self._options.partial, lambda: self._tick(name))
        ) as workers:
            if not lazy:
                visits = self._accounted(name, workers.run(jobs))
                while batch := list(islice(visits, BATCH_PAGES)):
                    yield batch
                self._check(name)
            elif opened.source.config.next:
                for job in jobs:
                    yield from ([visit] for visit in self._accounted(name, workers.step(job)))
            else:
                size = 1
                while some := list(islice(jobs, size)):
                    size = min(
                        size * 2, max(opened.source.http.concurrency, BATCH_PAGES * (some[0].host is None))
                    )
                    if batch := list(self._accounted(name, workers.run(some))):
                        yield batch
        self._unfinished[name] -= 1

    def run(self, opened: OpenedSource, jobs: Callable[[Site], Iterable[Job]]) -> Iterator[Batch]:
        """As `read`, for a share of a source's saved pages."""
        results = (outcome for job in jobs(self._site(opened)) for outcome in outcomes(job))
        visits = self._accounted(opened.source.name, results)
        while batch := list(islice(visits, BATCH_PAGES)):
            yield flatten(opened.layout, batch, self.report)
        self._check(opened.source.name)

    def found_nothing(self, source: Source, seed: Seed) -> None:
        """Account for archives in which no share had a page."""
        list(self._accounted(source.name, outcomes(unmatched(source, seed))))

    def cached(self, source: Source, seed: Seed) -> bool:
        """Whether the seed's first page can be read without a request."""
        opened = self._catalog.open(source, offline=self._options.offline, progress=self._progress)
        if opened.data is not None:
            return True
        if isinstance(source.config.pages, SitemapPages):
            return False  # not known without reading the sitemap
        return all(job.is_cached() for job in jobs_of(self._site(opened), seed))

    def report(self, problem: Problem) -> None:
        self._problems[problem] = None

    def cancel(self) -> None:
        """From any thread: make `read` raise `Cancelled` promptly."""
        self._traffic.stopped.set()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        with closing(self._crawl):
            for site in self._sites.values() if kind is None else ():
                self._check(site.source.name)
                self._judge(site)

    def _site(self, opened: OpenedSource) -> Site:
        name = opened.source.name
        if name not in self._sites or self._sites[name].opened is not opened:
            self._check(name)
            site = self._sites[name] = Site(
                opened, self._crawl, used_paths(self._catalog, opened, self._columns), self._columns
            )
            self._monitors[name] = Monitor(opened, site.paths, self.report, partial(self._fail, name))
        return self._sites[name]

    def _accounted(self, name: str, results: Iterator[Outcome]) -> Iterator[Visit]:
        for outcome in results:
            self._tick(name)
            if isinstance(outcome, Read):
                self._pages[name] += 1
                visit, text, whole = outcome
                self._monitors[name].add(visit._replace(record=whole) if whole else visit, text)
                if self._options.on_page:
                    self._options.on_page(self._sites[name].source, outcome)
                yield outcome.visit
            elif isinstance(outcome, Problem):
                self.report(outcome)
            else:
                if outcome.kind in _SYMPTOMS and not self._options.partial:
                    self._check(name)
                self._fail(name, outcome)

    def _fail(self, name: str, error: SourceError) -> None:
        self._failures.add((name, error.kind))
        if not self._options.partial:
            raise error
        self.complete = False
        url = None if isinstance(error, LimitReached) else error.url  # said once, not for every page
        self.report(Problem(url, name, error.field, error.kind, str(error)))

    def _check(self, name: str) -> None:
        if monitor := self._monitors.get(name):
            monitor.judge()

    def _judge(self, site: Site) -> None:
        source = site.source
        dead = [each for each in self._problems if each.source == source.name and each.kind == "missing"]
        follows = source.follow or isinstance(source.config.pages, SitemapPages)
        if follows and len(dead) >= MANY_DEAD and not self._pages[source.name]:
            message = (
                f"All {len(dead):,} links that {source.name} followed are dead. The first: {dead[0].message} "
                f"Check that the link column holds the right addresses, and `missing_if` ({source.where})."
            )
            self._fail(source.name, SourceError(message, "missing"))
        if site.unfollowed:
            self.report(site.unfollowed)
        if site.unpaged and not site.paged and not source.config.total:
            message = (
                f"`next` found no second page after {site.unpaged}. If the site has more, check `next`; "
                "set `total` to be sure."
            )
            self.report(Problem(site.unpaged, source.name, None, "paging", message))

    def _tick(self, name: str) -> None:
        if self._traffic.stopped.is_set():
            raise Cancelled("The query was cancelled.")
        if self._progress and time.monotonic() - self._shown_at > 0.1:
            self._shown_at = time.monotonic()
            counts = f"{self.requests:,} requests, {self.cache_hits:,} from the store"
            self._progress(
                f"Reading {name}: {counts if self.requests + self.cache_hits else f'{self.pages:,} pages'}"
            )


def _distinct(seeds: Iterable[Seed]) -> Iterator[Seed]:
    seen = set()
    for seed in seeds:
        try:
            normal = replace(seed, url=urls.normalise(seed.url)) if seed.url else seed
        except ValueError:
            normal = seed
        if normal not in seen:
            seen.add(normal)
            yield normal
