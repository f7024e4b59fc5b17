"""Saved pages divided into batches that can be read in any order, by any process."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from sources.archives.ranges import Range
from sources.config.model import WarcPages
from sources.config.templates import addresses
from sources.crawl.jobs import Job
from sources.crawl.saved import SavedPage, archived_pages, files_of
from sources.crawl.site import Site
from sources.extraction import WrapperExtractor
from sources.files import File
from sources.opened_source import OpenedSource
from sources.schema import Seed
from sources.web.urls import is_web

# Enough batches to keep workers busy to the end, each large enough to be worth a task and a file.
# The number of workers plays no part, so that a run with others can use what an earlier one finished.
_AIM = 64
_FILES = (256, 8192)
_BYTES = (2**20, 2**28)


@dataclass(frozen=True)
class Files:
    files: tuple[tuple[File, Seed], ...]

    def jobs(self, site: Site) -> Iterator[Job]:
        return (SavedPage(site, file, seed) for file, seed in self.files)

    def identity(self) -> object:
        """Changes if what it would give may have."""
        return [(file.name, file.url, file.stamp(), seed.inputs) for file, seed in self.files]


@dataclass(frozen=True)
class Stretch:
    """A part of one archive."""

    range: Range
    seed: Seed

    def jobs(self, site: Site) -> Iterator[Job]:
        return archived_pages(site, self.range, self.seed)

    def identity(self) -> object:
        part = self.range
        return (
            part.file.name,
            part.file.url,
            part.file.stamp(),
            part.start,
            part.end,
            part.exact,
            self.seed.inputs,
        )

    def starting_at(self, offset: int) -> Stretch:
        return replace(self, range=replace(self.range, start=offset, exact=True))


Work = Files | Stretch


def digest(work: Work) -> str:
    return hashlib.sha256(ascii(work.identity()).encode()).hexdigest()[:32]


def divide(opened: OpenedSource, seeds: Sequence[Seed]) -> list[Work] | None:
    """The source's pages in their order, or None if they must be read in one process, as a query would.

    So it is with live pages, whose rate limit is kept there; with JSON, whose tables grow as it is
    read; and where a file is missing, which reading reports.
    """
    source, config = opened.source, opened.source.config
    if not isinstance(opened.extractor, WrapperExtractor) or config.render or config.max_pages:
        return None
    templates = addresses(config.pages)
    if not isinstance(config.pages, list | WarcPages) or any(
        each.startswith("${") or (is_web(each) and not source.is_archive(each)) for each in templates
    ):
        return None
    files: list[tuple[File, Seed]] = []
    for seed in seeds:
        for template in templates:
            if not (found := files_of(source, template, seed)):
                return None
            files += [(file, seed) for file in found]
    sizes = {file.name: file.stamp()[0] for file, _ in files if source.is_archive(file.name)}
    count, length = _within(len(files) // _AIM, _FILES), _within(sum(sizes.values()) // _AIM, _BYTES)

    batches: list[Work] = []
    waiting: list[tuple[File, Seed]] = []
    for file, seed in files:
        size = sizes.get(file.name)
        if waiting and (size is not None or len(waiting) == count):
            batches.append(Files(tuple(waiting)))
            waiting = []
        if size is None:
            waiting.append((file, seed))
            continue
        parts = max(1, round(size / length))
        bounds = [size * index // parts for index in range(parts + 1)]
        batches += [
            Stretch(Range(file, bounds[at], bounds[at + 1], exact=not at), seed) for at in range(parts)
        ]
    return [*batches, Files(tuple(waiting))] if waiting else batches


def _within(value: int, limits: tuple[int, int]) -> int:
    """A power of two, so that a few more files leave the batches before them as they were."""
    return min(max(1 << value.bit_length(), limits[0]), limits[1])
