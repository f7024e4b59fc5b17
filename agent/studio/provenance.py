"""From a row of an answer back to the page that it came from, and to its place there."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from agent.studio.errors import StudioError
from agent.studio.files.project import Project
from agent.studio.labelling.gathering import path_of
from agent.studio.labelling.marks import Mark, Row, Rows, extent_of
from agent.studio.labelling.places import Places
from agent.studio.labelling.view import tables_of
from agent.studio.showing.frames import Frames
from sources.catalog import Catalog
from sources.extraction import WrapperExtractor
from sources.pages import read_file
from sources.sampling.unlabelled import local_files
from sources.schema import Source
from sources.web.decoding import decode
from sources.web.store import PageStore
from wrappers.tree import NodePath
from wrappers.wrapper import Wrapper

_MAX_VERSIONS = 50


@dataclass(frozen=True)
class Origin:
    source: Source
    wrapper: Wrapper
    places: Places
    file: Path | None
    path: NodePath
    """The list that the row is in."""
    row: Row
    """Empty if the answer's columns do not tell which row it is."""


def find_origin(project: Project, url: str, cells: dict[str, Any], name: str | None = None) -> Origin:
    """The page at `url`, of any source or the named one. The row is the one whose values are in `cells`."""
    catalog, texts = project.catalog(), {each for each in cells.values() if isinstance(each, str)}
    found: list[tuple[tuple[int, int], int, Origin]] = []
    for source, text, final_url, file in _pages_at(catalog, url):
        extractor = catalog.open(source, offline=True).extractor
        if isinstance(extractor, WrapperExtractor) and name in (None, source.name):
            places = Places(text, final_url)
            for path, position, row, likeness in _rows(places.read(extractor.wrapper), texts):
                origin = Origin(source, extractor.wrapper, places, file, path, row)
                found.append(((likeness, -len(path)), position, origin))
    if not found:
        raise StudioError(
            f"There is no page to show for {url}: it is JSON, or is no longer in the page store. "
            "Run the query again."
        )
    best = max(score for score, _, _ in found)
    tied = [(position, origin) for score, position, origin in found if score == best]
    placed = [origin for position, origin in tied if str(position) == str(cells.get("_position"))]
    origins = placed if len(placed) == 1 and best[1] == -1 else [origin for _, origin in tied]
    is_sure = best[0] and all(extent_of(each.row) == extent_of(origins[0].row) for each in origins)
    return origins[0] if is_sure else replace(origins[0], path=(), row={})


def origin_view(origin: Origin, frames: Frames) -> dict[str, Any]:
    places, wrapper = origin.places, origin.wrapper
    return {
        "source": origin.source.name,
        "canLabel": origin.source.config.examples is not None,
        "frame": frames.show(places.text, places.url, origin.file),
        "tables": list(tables_of(origin.source.name, wrapper.nodes, places.read(wrapper), set())),
        "row": extent_of(origin.row),
        "path": origin.path,
    }


def _pages_at(catalog: Catalog, url: str) -> Iterator[tuple[Source, str, str | None, Path | None]]:
    if url.startswith("file:"):
        file = path_of(url).resolve()
        for source in catalog.sources.values():
            root, listed = source, local_files(source, source.config.pages)
            while root.follow and (above := catalog.followed(root, offline=True)):
                root = above
            is_followed = root is not source and bool(local_files(root, root.config.pages))
            if is_followed or file in (each.resolve() for each in listed):
                yield source, read_file(file), None, file
        return
    with closing(PageStore(catalog.state)) as store:
        for source in catalog.sources.values() if store.path.exists() else ():
            current = [each for each in store.entries(source.name, url=url) if each.state == "current"]
            for reply in filter(None, map(store.load, current[:_MAX_VERSIONS])):
                yield source, decode(reply.body, url, reply.content_type), reply.final_url, None


def _rows(
    row: Row, texts: set[str], path: NodePath = (), position: int = 0, above: int = 0
) -> Iterator[tuple[NodePath, int, Row, int]]:
    """Each row, with how many of the texts it and the rows around it have."""
    likeness = above + sum(isinstance(held, Mark) and held.text in texts for held in row.values())
    yield path, position, row, likeness
    for name, held in row.items():
        for number, inner in enumerate(held.rows if isinstance(held, Rows) else (), 1):
            yield from _rows(inner, texts, (*path, name), number, likeness)
