"""Repairing a registered source, with the old pages that the page store has."""

from __future__ import annotations

import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import count, islice
from pathlib import Path

from sources.catalog import Catalog
from sources.extraction import WrapperExtractor
from sources.health.checking import Health, check_source, judged
from sources.health.monitor import onward_of
from sources.opened_source import OpenedSource
from sources.sampling.groups import Grouping
from sources.sampling.sampler import PAGES, Sampled
from sources.sampling.stored import stored_entries, stored_pages
from sources.schema import Source
from sources.web.store import Entry
from wrappers.drift.check import check
from wrappers.example import Example
from wrappers.files import replacing
from wrappers.repair.relearning import Repair, RepairError, repair
from wrappers.samples import spread
from wrappers.wrapper import Wrapper

_OLD_PAGES = 12
Say = Callable[[str], None] | None


def diagnose(
    catalog: Catalog, source: Source, pages: Iterable[tuple[str, str]] = (), progress: Say = None
) -> Health:
    """Find the pages to repair on: those given, else a fresh sample, else the last that queries fetched."""
    opened = catalog.open(source, progress=progress)
    wrapper_of(opened)
    group_of = Grouping(opened)

    def health_of(named: Iterable[tuple[str, str]]) -> Health:
        return judged(opened, [Sampled(url, text, group_of(url, ())) for url, text in named])

    if given := list(pages):
        return health_of(given)
    health = check_source(catalog, source, progress)
    if health.status == "broken":
        return health
    newest = [entry for entry in stored_entries(catalog.state, source.name)[::-1] if entry.state != "earlier"]
    sampled = {page.url for page in health.pages}
    newest = sorted((e for e in newest if e.url not in sampled), key=lambda e: e.state != "unreadable")
    stored = health_of(_stored(catalog, newest[:PAGES]))
    return stored if stored.status == "broken" else health


def propose_repair(
    catalog: Catalog,
    source: Source,
    health: Health,
    examples: Sequence[Example] = (),
    progress: Say = None,
    old_pages: Sequence[str] = (),
) -> Repair:
    """Writes nothing. `examples` are a person's labels on new pages, and are trusted."""
    opened = catalog.open(source, progress=progress)
    wrapper, onward = wrapper_of(opened), onward_of(opened)
    changed = [page for page in health.pages if page.group in health.groups or not health.groups]
    unchanged = [page.text for page in health.pages if page not in changed]
    old = [*unchanged, *old_pages, *_old_pages(catalog, opened, health)]
    done = repair(wrapper, ((page.url, page.text) for page in changed), old, examples, progress, onward)
    if done.wrapper is None or not unchanged:
        return done
    # The hosts and inputs that did not change must read as they did.
    was, now = (list(map(each.extract, unchanged)) for each in (wrapper, done.wrapper))
    lost = [name for name in was[0] if any(a[name] != b[name] for a, b in zip(was, now, strict=True))]
    why = "no rule reads both the changed pages and the others. Register the changed ones as their own source"
    return replace(done, wrapper=None, unsure=tuple((name, why) for name in lost)) if lost else done


def accept_repair(catalog: Catalog, source: Source, repair: Repair) -> tuple[Path, Path]:
    """Put the repaired wrapper in the source's place. Return its path, and that of the old one's copy."""
    if repair.wrapper is None:
        raise RepairError(f"There is no finished repair of {source.name} to accept.")
    path = catalog.open(source).files[-1]
    kept = next(each for n in count(1) if not (each := path.with_suffix(f".old-{n}{path.suffix}")).exists())
    with replacing(kept) as scratch:
        shutil.copy(path, scratch)
    repair.wrapper.save(path)
    return path, kept


def has_stale_pages(catalog: Catalog, source: Source, wrapper: Wrapper) -> bool:
    """Whether a query could be given stored pages that this wrapper does not fit."""
    current = [entry for entry in stored_entries(catalog.state, source.name) if entry.state == "current"]
    return any(check(wrapper, [page]).faults for page in _stored(catalog, spread(current, 3)))


def wrapper_of(opened: OpenedSource) -> Wrapper:
    if opened.data is not None or not isinstance(opened.extractor, WrapperExtractor):
        raise RepairError(
            f"{opened.source.name} has no wrapper to repair: it has no `examples` or `wrapper`."
        )
    return opened.extractor.wrapper


def _old_pages(catalog: Catalog, opened: OpenedSource, health: Health) -> list[str]:
    """Stored pages that the wrapper fits. Earlier versions of the sampled ones have most values in common."""
    wrapper, urls = wrapper_of(opened), {page.url for page in health.pages}
    texts = {page.text for page in health.pages}
    entries = [
        entry for entry in stored_entries(catalog.state, opened.source.name) if entry.state != "unreadable"
    ]
    entries.sort(key=lambda entry: entry.url not in urls)
    broken = {fault.path[0] for fault in health.faults if fault.path} or {n.name for n in wrapper.nodes}
    old = (
        text
        for url, text in _stored(catalog, entries[: 4 * _OLD_PAGES])
        if text not in texts
        and any(map(wrapper.extract(text).get, broken))
        and not check(wrapper, [(url, text)]).faults
    )
    return list(islice(old, _OLD_PAGES))


def _stored(catalog: Catalog, entries: list[Entry]) -> Iterator[tuple[str, str]]:
    return ((page.name, page.text) for page in stored_pages(catalog.state, entries))
