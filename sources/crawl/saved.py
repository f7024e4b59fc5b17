"""Pages that are files."""

from __future__ import annotations

import glob
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from sources.config.templates import fill
from sources.crawl.jobs import Job, Outcome, Settled
from sources.crawl.totals import check_total
from sources.extraction import says_missing
from sources.pages import list_files, read_file
from sources.problems import Problem, SourceError
from sources.schema import Seed
from sources.tables.flattening import Visit
from sources.web import urls

if TYPE_CHECKING:
    from sources.opening import Opened

Render = Callable[[Path, str], str]


def saved_pages(opened: Opened, template: str, seed: Seed, render: Render | None) -> Iterator[Job]:
    source, values = opened.source, dict(seed.inputs)
    template = str(Path(template).expanduser()) if template.startswith("~") else template
    # An input names one file or folder, whatever it holds.
    leaves = any("/" in value or "\\" in value or value in ("", ".", "..") for value in values.values())
    names = [] if leaves else list_files(fill(template, values, glob.escape), source.folder)
    if not names:
        place = source.folder / fill(template, values)
        message = f"{source.name} has no page at {place}."
        yield Settled(
            Problem(None, source.name, None, "missing", message)
            if seed.soft
            else SourceError(f"{source.where}: {message} Check `pages`.", "missing")
        )
    for name in names:
        yield SavedPage(opened, name, seed, render)


@dataclass(frozen=True)
class SavedPage:
    opened: Opened
    name: str
    seed: Seed
    render: Render | None
    host: None = None

    def run(self) -> Iterator[Outcome]:
        source = self.opened.source
        path = source.folder / self.name
        url = urls.normalise(path.as_uri())
        try:
            text = read_file(path, source.http.max_size)
        except SourceError as error:
            raise SourceError(str(error), error.kind, url) from error
        if self.render:
            text = self.render(path, text)
        if says_missing(text, source.config.missing_if):
            yield Problem(url, source.name, None, "missing", f"{path} has the `missing_if` text.")
            return
        record = self.opened.extractor.record(text, url)
        base = urls.normalise(source.config.base_url) if source.config.base_url else url
        base = urls.base_of(text, base) if self.opened.has_links else base
        yield Visit(record, self.name, url, url, base, path.stat().st_mtime, self.seed.inputs)
        yield from check_total(self.opened, [record], url)

    def is_cached(self) -> bool:
        return True

    def may_wait(self) -> bool:
        return False
