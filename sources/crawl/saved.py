"""Pages that are kept in files: one to a file, or many in an archive."""

from __future__ import annotations

import glob
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from sources.archives.listing import files_at
from sources.archives.ranges import Range, selection_of
from sources.config.model import WarcPages
from sources.config.templates import addresses, fill, fill_steps
from sources.crawl.jobs import Job, Outcome, Read, Settled
from sources.crawl.totals import check_total
from sources.extraction import says_missing
from sources.files import File
from sources.problems import Problem, SourceError
from sources.schema import Seed, Source
from sources.tables.flattening import Visit
from sources.web import urls
from sources.web.browser.tab import rendered_file
from sources.web.decoding import text_and_charset
from wrappers.values.locales import page_language

if TYPE_CHECKING:
    from sources.archives.captures import Capture
    from sources.crawl.site import Site

_BROWSER = "browser"
"""Stands for the host of files that are rendered, so that several are rendered at once."""


def files_of(source: Source, template: str, seed: Seed) -> list[File]:
    values = dict(seed.inputs)
    template = str(Path(template).expanduser()) if template.startswith("~") else template
    # An input names one file or folder, whatever it holds.
    if any(
        "/" in each or "\\" in each or "::" in each or each in ("", ".", "..") for each in values.values()
    ):
        return []
    name = fill(template, values, glob.escape)
    return files_at(name, source.folder, are_archives=isinstance(source.config.pages, WarcPages))


def saved_pages(site: Site, template: str, seed: Seed) -> Iterator[Job]:
    source = site.source
    files = files_of(source, template, seed)
    if not files:
        place = fill(template, dict(seed.inputs))
        yield absent(source, seed, f"at {place if '://' in place else source.folder / place}", "`pages`")
    for file in files:
        if source.is_archive(file.name):
            yield from archived_pages(site, Range(file, 0, file.stamp()[0]), seed)
        else:
            yield SavedPage(site, file, seed, _BROWSER if source.config.render else None)


def archived_pages(site: Site, part: Range, seed: Seed) -> Iterator[Job]:
    try:
        for found in part.captures(selection_of(site.source), site.source.name):
            yield (
                Settled(found)
                if isinstance(found, Problem | SourceError)
                else ArchivedPage(site, *found, seed)
            )
    except SourceError as error:
        yield Settled(error)


def unmatched(source: Source, seed: Seed) -> Job:
    names = ", ".join(addresses(source.config.pages))
    return absent(source, seed, f"in {names}", "the archive, and `match`, which must fit a whole URL or path")


def absent(source: Source, seed: Seed, place: str, keys: str) -> Job:
    message = f"{source.name} has no page {place}."
    if seed.soft:
        return Settled(Problem(None, source.name, None, "missing", message))
    return Settled(SourceError(f"{source.where}: {message} Check {keys}.", "missing"))


class _AtHand:
    host: str | None = None

    def is_cached(self) -> bool:
        return True

    def may_wait(self) -> bool:
        return self.host is not None


@dataclass
class SavedPage(_AtHand):
    site: Site
    file: File
    seed: Seed
    host: str | None = None

    def run(self) -> Iterator[Outcome]:
        source, file, url = self.site.source, self.file, self.file.url
        try:
            body, modified = file.read(source.http.max_size)
            text, charset = text_and_charset(body, file.path)
        except SourceError as error:
            raise SourceError(str(error), error.kind, url) from error
        if source.config.render:
            how = fill_steps(source.config.render, dict(self.seed.inputs))
            text = rendered_file(self.site.crawl.chromium, Path(file.path), text, how, source.http)
        base = urls.normalise(source.config.base_url) if source.config.base_url else url
        return read_saved(self.site, text, file.name, url, base, modified, self.seed, charset)


@dataclass
class ArchivedPage(_AtHand):
    site: Site
    place: str
    capture: Capture
    seed: Seed

    def run(self) -> Iterator[Outcome]:
        page = self.capture
        try:
            text, charset = text_and_charset(page.body, page.url, page.content_type)
        except SourceError as error:  # an archive's owner cannot leave out a PDF that was served as HTML
            yield Problem(page.url, self.site.source.name, None, "unreadable", str(error))
            return
        yield from read_saved(
            self.site, text, self.place, page.url, page.url, page.fetched_at, self.seed, charset
        )


def read_saved(
    site: Site, text: str, place: str, url: str, base: str, fetched_at: float, seed: Seed, charset: str
) -> Iterator[Outcome]:
    opened, source = site.opened, site.source
    if says_missing(text, source.config.missing_if):
        yield Problem(url, source.name, None, "missing", f"{url} has the `missing_if` text.")
        return
    record = site.extractor.record(text, url)
    base = urls.base_of(text, base) if site.layout.has_links else base
    visit = Visit(record, place, url, url, base, fetched_at, seed.inputs, page_language(text), charset)
    yield Read(visit, lambda: text)
    if opened.total_field and not site.seen:
        yield from check_total(opened, [record], url)
