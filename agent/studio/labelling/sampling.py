"""More pages of a source that is not saved yet, read as a query would read them."""

import tempfile
from collections.abc import Iterator
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import Any

from agent.studio.files.project import Project
from sources.config.document import Document
from sources.crawl.jobs import Read
from sources.pages import Page
from sources.problems import SourceError
from sources.sampling.sampler import NoSeeds, Sampler
from wrappers.wrapper import Wrapper

_CHAIN = 4


def sampled(project: Project, name: str, entry: dict[str, Any], wrapper: Wrapper) -> Iterator[Page]:
    """The first pages of a source that pages, or else a few from all over. Any wrapper serves for those."""
    with tempfile.TemporaryDirectory() as folder:
        wrapper.save(path := Path(folder, "wrapper.yaml"))
        own = {key: value for key, value in entry.items() if key not in ("examples", "unlabelled")}
        config = project.document().data
        sources = (config.get("sources") or {}) | {name: own | {"wrapper": str(path)}}
        catalog = project.catalog(Document(config | {"sources": sources}, project.config.name))
        opened = catalog.open(catalog.sources[name])
        with closing(Sampler(catalog.gates, None, state=catalog.state, fresh=True)) as sampler:
            if not opened.source.config.next:
                sample = sampler.across(opened)
                yield from (Page(each.url, each.text, each.url) for each in sample.pages)
                if sample.errors:
                    raise sample.errors[0]
                return
            try:
                reads = (each for each in sampler.from_start(opened, 1) if isinstance(each, Read))
                for read in islice(reads, _CHAIN):
                    yield Page(read.visit.url, read.text(), read.visit.final_url)
            except NoSeeds as error:
                raise SourceError("Give each input a value under “Pages to read”.") from error
