"""Reading a few pages of a registered source, without a query to say which."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import NamedTuple, TypeVar

from sources.config.model import FormPages, PostPages
from sources.config.templates import placeholders, step_templates
from sources.crawl.chain import Chain
from sources.crawl.jobs import Job, Read, outcomes
from sources.crawl.pages import Start
from sources.crawl.saved import ArchivedPage
from sources.crawl.site import Crawl, Site
from sources.crawl.starts import jobs_of
from sources.extraction import Extractor
from sources.opened_source import OpenedSource
from sources.problems import Problem, SourceError
from sources.sampling.groups import Group, Grouping
from sources.sampling.stored import stored_urls
from sources.schema import Seed
from sources.tables.flattening import Visit, flatten
from sources.web.exchange import Request
from sources.web.pacing import Gate
from sources.web.store import PageStore
from sources.web.traffic import Traffic
from wrappers.samples import spread
from wrappers.tree import Record

PAGES = 12
"""So many pages are shared among a source's groups, though each gets two."""
MAX_GROUPS = 50
_CHAIN = 2
"""A chain's second page shows that `next` still works."""
_LISTED = 5000
"""A sample is drawn from so many of a seed's files, captures or sitemap entries."""
_URL = "sample: {url: URL}"

_T = TypeVar("_T")


class Sampled(NamedTuple):
    url: str
    text: str
    group: Group


@dataclass
class Sample:
    pages: list[Sampled] = field(default_factory=list)
    visits: list[Visit] = field(default_factory=list)
    errors: list[SourceError] = field(default_factory=list)
    lack: str = ""
    """Why it has no page, if nothing failed."""


class NoSeeds(Exception):
    """The config names no page of the source. `line` is what to add to it."""

    def __init__(self, line: str) -> None:
        super().__init__(line)
        self.line = line


class _Lenient:
    """Reads any page, even one that a query would refuse."""

    def __init__(self, extractor: Extractor) -> None:
        self._extractor = extractor
        self.wrapper = extractor.wrapper

    def record(self, text: str, url: str) -> Record:
        return self.wrapper.extract(text) if self.wrapper else self._extractor.record(text, url)


class Sampler:
    """Close it after use."""

    def __init__(
        self,
        gates: dict[str, Gate],
        progress: Callable[[str], None] | None,
        *,
        state: Path,
        fresh: bool = False,
        offline: bool = False,
    ) -> None:
        """`fresh` pages bypass the store: among a listing's stored ones they could repeat or lose rows."""
        self._state, self._progress = state, progress
        self._crawl = Crawl(Traffic(None if fresh else PageStore(state), gates, offline=offline))
        self._samples: dict[str, Sample] = {}

    def close(self) -> None:
        self._crawl.close()

    def from_start(
        self, opened: OpenedSource, most_seeds: int | None = None, given: Mapping[str, str] | None = None
    ) -> Iterator[Read | Problem]:
        """Its pages in their order, each fetched when it is asked for. Raises SourceError or NoSeeds."""
        given, site = opened.source.config.sample | dict(given or {}), Site(opened, self._crawl)

        def above(parent: OpenedSource) -> Iterator[Visit]:
            return (each.visit for each in self.from_start(parent, None, given) if isinstance(each, Read))

        jobs = (
            job for seed in islice(_seeds(opened, given, above), most_seeds) for job in jobs_of(site, seed)
        )
        for count, job in enumerate(jobs):
            self._tell(opened, count)
            for outcome in outcomes(job):
                if isinstance(outcome, SourceError):
                    raise outcome
                yield outcome

    def across(self, opened: OpenedSource) -> Sample:
        """A few pages from each of its hosts and listed inputs. A source is sampled only once."""
        if (sample := self._samples.get(opened.source.name)) is not None:
            return sample
        sample, group_of = Sample(), Grouping(opened)
        site = Site(replace(opened, extractor=_Lenient(opened.extractor)), self._crawl)
        seeds, sample.lack = self._all_seeds(opened)
        for job in _chosen(site, seeds, group_of) if seeds else self._again(site):
            enough = len(sample.pages) + _CHAIN
            for outcome in outcomes(job):
                if isinstance(outcome, Read):
                    visit = outcome.visit
                    sample.visits.append(visit)
                    sample.pages.append(Sampled(visit.url, outcome.text(), group_of(visit.url, visit.inputs)))
                elif isinstance(outcome, SourceError):
                    sample.errors.append(outcome)
                else:
                    sample.lack = outcome.message
                if len(sample.pages) == enough:
                    break
            self._tell(opened, len(sample.pages))
            if len(sample.errors) > 2 and not sample.pages:
                break
        self._samples[opened.source.name] = sample
        return sample

    def _all_seeds(self, opened: OpenedSource) -> tuple[list[Seed], str]:
        """The seeds, and what to say if they give no page. An input's listed values overrule `sample`."""
        source, cure = opened.source, "To name a page to check, add `{}`."
        listed = {each.name for each in source.inputs if each.values}
        given = {name: value for name, value in source.config.sample.items() if name not in listed}
        try:
            seeds = list(_seeds(opened, given, lambda parent: self.across(parent).visits, _LISTED))
        except NoSeeds as lack:
            return [], cure.format(lack.line)
        if opened.parent:
            return (
                seeds,
                f"The sample of {opened.parent.source.name} has no link to follow. {cure.format(_URL)}",
            )
        return seeds, "It has no page."

    def _again(self, site: Site) -> Iterator[Job]:
        """Ask for pages that queries have read, if their addresses are all that it takes."""
        config = site.source.config
        if isinstance(config.pages, FormPages | PostPages) or site.credentials.fingerprint:
            return
        if any(map(placeholders, step_templates(config.render))):
            return
        for url in spread(stored_urls(self._state, site.source.name), PAGES // _CHAIN):
            if not config.next or site.opened.next_field:
                yield Chain(site, Start(Seed(soft=True), Request(url), url, frozenset()))

    def _tell(self, opened: OpenedSource, pages: int) -> None:
        if self._progress:
            self._progress(f"Sampling {opened.source.name}: {pages} pages")


def _seeds(
    opened: OpenedSource,
    given: Mapping[str, str],
    pages_of: Callable[[OpenedSource], Iterable[Visit]],
    most_rows: int | None = None,
) -> Iterator[Seed]:
    """Its listed inputs, but for those `given`; or the links on the pages of the source that it follows."""
    source, parent = opened.source, opened.parent
    if source.follow is None:
        inputs = [
            replace(each, values=(given[each.name],)) if each.name in given else each
            for each in source.inputs
        ]
        if unknown := [f"{each.name}: VALUE" for each in inputs if each.values is None]:
            raise NoSeeds(f"sample: {{{', '.join(unknown)}}}")
        yield from replace(source, inputs=tuple(inputs)).seeds()
        return
    if url := source.config.sample.get("url"):
        yield Seed.link(url, {}, url)
        return
    if parent is None:
        raise NoSeeds(_URL)
    if parent.data is not None:
        batches = ({parent.source.name: table} for table in parent.data.tables())
    else:
        batches = (flatten(parent.layout, [visit], lambda _: None) for visit in pages_of(parent))
    table, column, seen = source.follow.table.lower(), source.follow.column.lower(), set()
    tables = (rows for batch in batches for name, rows in batch.items() if name.lower() == table)
    for row in islice((row for rows in tables for row in rows.slice(0, _LISTED).to_pylist()), most_rows):
        if link := next(value for name, value in row.items() if name.lower() == column):
            seed = Seed.link(link, {name: row[name] for name in parent.schemas[0].inputs}, row.get("_url"))
            if seed not in seen:
                seen.add(seed)
                yield seed


def _chosen(site: Site, seeds: Sequence[Seed], group_of: Grouping) -> Iterator[Job]:
    by_group: dict[Group, list[Seed]] = defaultdict(list)
    for seed in seeds:
        by_group[group_of(seed.url or "", seed.inputs)].append(seed)
    groups = spread(list(by_group.values()), MAX_GROUPS)
    per_job = _CHAIN if site.source.config.next else 1
    for members in groups:
        share = max(_CHAIN, PAGES // len(groups))
        jobs = (job for seed in spread(members, share) for job in islice(jobs_of(site, seed), _LISTED))
        hosts = spread(_thinned(jobs, lambda job: _host(job, group_of)), MAX_GROUPS)
        for own in hosts:
            yield from spread(own, max(_CHAIN, share // len(hosts)) // per_job)


def _host(job: Job, group_of: Grouping) -> str | None:
    return group_of(job.capture.url, ()).host if isinstance(job, ArchivedPage) else job.host


def _thinned(items: Iterable[_T], key: Callable[[_T], Hashable]) -> list[list[_T]]:
    """Keep an even few of each key, as they go by: a capture holds its whole page."""
    kept: dict[Hashable, list[_T]] = defaultdict(list)
    counts: dict[Hashable, int] = defaultdict(int)
    strides: dict[Hashable, int] = defaultdict(lambda: 1)
    for item in items:
        name = key(item)
        if counts[name] % strides[name] == 0:
            kept[name].append(item)
        counts[name] += 1
        if len(kept[name]) > 4 * PAGES:
            kept[name], strides[name] = kept[name][::2], 2 * strides[name]
    return list(kept.values())
