"""The pages without labels that a wrapper is learned from. The config or the user names them."""

from __future__ import annotations

import os
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from sources.examples import is_copy
from sources.pages import PageReader, expand, list_files, read_file
from sources.problems import SourceError
from sources.web.urls import is_web
from wrappers.learner import MAX_UNLABELLED
from wrappers.samples import spread

if TYPE_CHECKING:
    from sources.config.model import HttpConfig, RenderConfig
    from sources.schema import Source


def local_files(source: Source, names: object) -> list[Path]:
    """The files among a source's `pages` or `unlabelled`, for any value of its inputs."""
    from sources.config.templates import fill, placeholders

    local = [each for each in names if not is_web(each)] if isinstance(names, list) else []
    globs = [str(Path(fill(each, dict.fromkeys(placeholders(each), "*"))).expanduser()) for each in local]
    return [source.folder / name for each in globs for name in list_files(each, source.folder)]


def unlabelled_names(source: Source) -> list[str]:
    """`unlabelled:`, or else the source's own local files; never pages that some query happened to fetch."""
    if source.config.unlabelled is None:
        return list(map(str, local_files(source, source.config.pages)))
    names = expand(source.config.unlabelled, source.folder)
    return [name if is_web(name) else str(source.folder / name) for name in names]


def unlabelled_sample(
    names: list[str], render: bool | RenderConfig, http: HttpConfig | None, folder: Path
) -> Iterator[tuple[str, str]]:
    """Yield each page's name, as an examples file in `folder` would give it, and its text."""
    with PageReader(http, render) as reader:
        for name in spread(names, MAX_UNLABELLED):
            if is_web(name):
                yield name, reader.read(name).text
                continue
            try:
                text = reader.read(name).text if render and not is_copy(Path(name)) else read_file(Path(name))
            except SourceError:
                if render:
                    raise
                continue  # it teaches nothing, and the query that reads it will say so
            yield Path(os.path.relpath(name, folder)).as_posix(), text
