"""A few fresh pages of a source, from each of its hosts and listed inputs."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import NamedTuple, Self, TypeVar

from sources.catalog import Catalog
from sources.config.model import FormPages, PostPages
from sources.crawl.chain import Chain
from sources.crawl.jobs import Job, Read, outcomes
from sources.crawl.pages import Start
from sources.crawl.saved import ArchivedPage
from sources.crawl.site import Crawl, Site
from sources.crawl.starts import jobs_of
from sources.extraction import Extractor
from sources.health.monitor import Group, Grouping
from sources.health.stored import stored_urls
from sources.opening import Opened
from sources.problems import SourceError
from sources.schema import Batch, Seed, Source
from sources.tables.flattening import Visit, flatten
from sources.web.exchange import Request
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


class _Keeper:
    """Reads any page, even one that a query would refuse, and keeps the text of the last."""

    def __init__(self, extractor: Extractor) -> None:
        self._extractor = extractor
        self.wrapper = extractor.wrapper
        self.text = ""

    def record(self, text: str, url: str) -> Record:
        self.text = text
        return self.wrapper.extract(text) if self.wrapper else self._extractor.record(text, url)


class Probe:
    """Samples each source at most once. Use it in a `with` block."""

    def __init__(self, catalog: Catalog, progress: Callable[[str], None] | None = None) -> None:
        self.catalog = catalog
        self._progress = progress
        # Fresh pages among a listing's stored ones could repeat or lose rows, so none is stored.
        self._crawl = Crawl(Traffic(None, catalog.gates))
        self._samples: dict[str, Sample] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._crawl.close()

    def sample(self, source: Source) -> Sample:
        if source.name not in self._samples:
            self._samples[source.name] = self._taken(self.catalog.open(source, progress=self._progress))
        return self._samples[source.name]

    def _taken(self, opened: Opened) -> Sample:
        keeper, group_of, sample = _Keeper(opened.extractor), Grouping(opened), Sample()
        site = Site(replace(opened, extractor=keeper), self._crawl)
        seeds, sample.lack = self._seeds(opened)
        for job in _chosen(site, seeds, group_of) if seeds else self._again(site):
            enough = len(sample.pages) + _CHAIN
            for outcome in outcomes(job):
                if isinstance(outcome, Read):
                    visit = outcome.visit
                    sample.visits.append(visit)
                    sample.pages.append(Sampled(visit.url, keeper.text, group_of(visit.url, visit.inputs)))
                elif isinstance(outcome, SourceError):
                    sample.errors.append(outcome)
                else:
                    sample.lack = outcome.message
                if len(sample.pages) == enough:
                    break
            if self._progress:
                self._progress(f"Sampling {opened.source.name}: {len(sample.pages)} pages")
            if len(sample.errors) > 2 and not sample.pages:
                break
        return sample

    def _seeds(self, opened: Opened) -> tuple[list[Seed], str]:
        """With none, say why."""
        source, given = opened.source, opened.source.config.sample
        if source.follow is None:
            inputs = [
                replace(each, values=(given[each.name],)) if not each.values and each.name in given else each
                for each in source.inputs
            ]
            if unknown := [f"{each.name}: VALUE" for each in inputs if each.values is None]:
                return [], f"To name a page to check, add `sample: {{{', '.join(unknown)}}}`."
            return replace(source, inputs=tuple(inputs)).seeds(), "It has no page."
        if "url" in given:
            return [Seed.link(given["url"], {}, given["url"])], ""
        cure = "To name a page to check, add `sample: {url: URL}`."
        if not (parent := self.catalog.followed(source)):
            return [], cure
        table, column = source.follow.table.lower(), source.follow.column.lower()
        seeds = [
            Seed.link(link, {name: row[name] for name in opened.schemas[0].inputs}, row.get("_url"))
            for name, rows in self._rows(parent).items()
            for row in (rows.slice(0, _LISTED).to_pylist() if name.lower() == table else ())
            for key, link in row.items()
            if link and key.lower() == column
        ]
        return list(dict.fromkeys(seeds)), f"The sample of {parent.name} has no link to follow. {cure}"

    def _rows(self, source: Source) -> Batch:
        opened = self.catalog.open(source)
        if opened.data is not None:
            return dict(zip([source.name], opened.data.tables(), strict=False))
        return flatten(opened.layout, self.sample(source).visits, lambda _: None)

    def _again(self, site: Site) -> Iterator[Job]:
        """Ask for pages that queries have read, if their addresses are all that it takes."""
        if isinstance(site.source.config.pages, FormPages | PostPages) or site.credentials.fingerprint:
            return
        for url in spread(stored_urls(self.catalog, site.source), PAGES // _CHAIN):
            if not site.source.config.next or site.opened.next_field:
                yield Chain(site, Start(Seed(soft=True), Request(url), url, frozenset()))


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
