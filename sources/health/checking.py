"""Checking a registered source on a fresh sample of its pages."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

from sources.catalog import Catalog
from sources.extraction import WrapperExtractor, is_declared_empty
from sources.health.monitor import FEW, onward_of
from sources.opened_source import OpenedSource
from sources.problems import Cancelled
from sources.sampling.groups import Group
from sources.sampling.sampler import Sampled, Sampler
from sources.schema import Source
from wrappers.drift.check import check
from wrappers.drift.verdict import Fault, Verdict
from wrappers.errors import SkiptoError
from wrappers.tree import Field, Record
from wrappers.wrapper import Wrapper


@dataclass(frozen=True)
class Health:
    """`failed` means that pages could not be read; `skipped`, that there was nothing to check."""

    source: str
    status: Literal["healthy", "broken", "failed", "skipped"]
    note: str = ""
    pages: tuple[Sampled, ...] = ()
    faults: tuple[Fault, ...] = ()
    oddities: tuple[Fault, ...] = ()
    groups: tuple[Group, ...] = ()
    """The hosts and listed inputs that are broken."""

    def as_json(self) -> dict[str, Any]:
        return {
            "source": self.source,
            "status": self.status,
            "note": self.note,
            "pages": len(self.pages),
            "faults": [fault.as_json() for fault in self.faults],
            "oddities": [fault.as_json() for fault in self.oddities],
        }


def check_source(catalog: Catalog, source: Source, progress: Callable[[str], None] | None = None) -> Health:
    (health,) = check_sources(catalog, [source], progress)
    return health


def check_sources(
    catalog: Catalog, sources: Iterable[Source], progress: Callable[[str], None] | None = None
) -> Iterator[Health]:
    """One source's failure does not keep the others from being checked."""
    with closing(Sampler(catalog.gates, progress, state=catalog.state, fresh=True)) as sampler:
        for source in sources:
            try:
                yield _health(catalog, sampler, source, progress)
            except Cancelled:
                raise
            except SkiptoError as error:
                yield Health(source.name, "failed", str(error))


def _health(
    catalog: Catalog, sampler: Sampler, source: Source, progress: Callable[[str], None] | None
) -> Health:
    if source.config.file is not None:
        return Health(source.name, "skipped", "A data file has no wrapper.")
    opened = catalog.open(source, progress=progress)
    sample = sampler.across(opened)
    trouble = str(sample.errors[0]) if sample.errors else ""
    if not sample.pages:
        return Health(source.name, "failed" if trouble else "skipped", trouble or sample.lack)
    return judged(opened, sample.pages, trouble)


def judged(opened: OpenedSource, pages: Sequence[Sampled], trouble: str = "") -> Health:
    """`trouble` says why some other page could not be read."""
    name, extractor = opened.source.name, opened.extractor
    verdicts = _verdicts(opened, extractor.wrapper, pages) if isinstance(extractor, WrapperExtractor) else {}
    every = [fault for verdict in verdicts.values() for fault in verdict.faults]
    oddities = tuple(dict.fromkeys(odd for verdict in verdicts.values() for odd in verdict.oddities))
    groups = tuple(g for g, verdict in verdicts.items() if any(f.kind != "blocked" for f in verdict.faults))
    if groups and isinstance(extractor, WrapperExtractor):
        lost = [fault for fault in every if fault.path not in onward_of(opened)]
        groups += _lacking_too(extractor.wrapper, [page for page in pages if page.group not in groups], lost)
        faults = {fault.path: fault for fault in reversed(every) if fault.kind != "blocked"}
        some = "; ".join(map(str, groups[:5])) + "; ..." * (len(groups) > 5)
        note = f"Only these have changed: {some}." if len(groups) < len(verdicts) else ""
        return Health(name, "broken", note, tuple(pages), tuple(faults.values())[::-1], oddities, groups)
    if every:
        trouble = f"{every[0].lines()[0]}. Set `headers` or a lower `rate` under `http:`."
    return Health(name, "failed" if trouble else "healthy", trouble, tuple(pages), (), oddities)


def _lacking_too(wrapper: Wrapper, pages: Iterable[Sampled], faults: Iterable[Fault]) -> tuple[Group, ...]:
    """Groups too small to be condemned alone, whose pages have data but lack a field that others lost."""
    lost = {fault.path[0] for fault in faults if fault.kind == "missing" and len(fault.path) == 1}
    fields = [node.name for node in wrapper.nodes if node.name in lost and isinstance(node, Field)]
    records: dict[Group, list[Record]] = defaultdict(list)
    for page in pages:
        if any((record := wrapper.extract(page.text)).values()):
            records[page.group].append(record)
    return tuple(g for g, own in records.items() if any(not any(r[name] for r in own) for name in fields))


def _verdicts(opened: OpenedSource, wrapper: Wrapper, pages: Iterable[Sampled]) -> dict[Group, Verdict]:
    """Judge each host and listed input on its own."""
    groups: dict[Group, list[tuple[str, str]]] = defaultdict(list)
    for page in pages:
        if not is_declared_empty(opened.source, wrapper.extract(page.text), partial(str, page.text)):
            groups[page.group].append((page.url, page.text))
    verdicts = {group: check(wrapper, own, onward_of(opened)) for group, own in groups.items()}
    for host in dict.fromkeys(group.host for group in groups):
        few = [g for g, own in groups.items() if g.host == host and len(own) <= FEW]
        if len(few) > 1 and not any(verdicts[group].faults for group in few):
            together = check(wrapper, (page for group in few for page in groups[group]), onward_of(opened))
            verdicts |= dict.fromkeys(few if together.faults or together.oddities else (), together)
    return verdicts
