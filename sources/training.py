"""Learning a wrapper from an examples file: when asked, or when a source first needs it."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from sources.examples import ExamplesFile, is_copy, read_examples, stem
from sources.pages import expand, list_files, read_file, read_pages
from sources.problems import SourceError
from sources.rendered_examples import rendered_examples
from sources.web.urls import is_web
from wrappers.errors import ExampleError
from wrappers.learner import MAX_UNLABELLED, Learned, learn_wrapper
from wrappers.samples import spread
from wrappers.wrapper import Wrapper

if TYPE_CHECKING:
    from sources.config.model import HttpConfig, RenderConfig
    from sources.schema import Source


def learn_from_file(
    examples_path: str | Path,
    unlabelled_names: Iterable[str | Path] = (),
    *,
    previous: Wrapper | None = None,
    render: bool | RenderConfig = False,
    progress: Callable[[str], None] | None = None,
) -> Learned:
    """Learn from the file's examples and an even sample of the unlabelled pages. Saves no wrapper."""
    examples = read_examples(Path(examples_path), render=render)
    return _learn(examples, expand(unlabelled_names), render, None, previous, progress)


def wrapper_path(examples: Path) -> Path:
    """Where the wrapper learned from an examples file is kept: `guide.wrapper.yaml` beside it."""
    return examples.with_name(f"{stem(examples)}.wrapper.yaml")


def learned_wrapper(
    source: Source, saved_as: Path, offline: bool, progress: Callable[[str], None] | None
) -> tuple[Wrapper, tuple[Path, ...]]:
    """The source's wrapper, learned anew only if its examples changed, and the files that it rests on."""
    config = source.config
    path = source.folder / Path(config.examples or "").expanduser()
    render = source.sample_render
    examples = read_examples(path, render=render, http=source.http, offline=offline)
    origin = examples.fingerprint()
    if config.unlabelled:
        origin += "-" + hashlib.sha256(repr(config.unlabelled).encode()).hexdigest()[:8]
    previous = Wrapper.load(saved_as) if saved_as.exists() else None
    if previous is None or previous.origin != origin:
        if progress:
            progress(f"Learning {source.name} from {path.name}")
        names = _unlabelled(source)
        if offline and any(map(is_web, names)):
            raise SourceError(
                f"Learning {source.name} needs its unlabelled URLs. Run once without --offline."
            )
        learned = _learn(examples, names, render, source.http, previous, progress)
        previous = replace(learned.wrapper, origin=origin)
        previous.save(saved_as)
    return previous, (*examples.files, saved_as)


def _learn(
    examples: ExamplesFile,
    unlabelled: list[str],
    render: bool | RenderConfig,
    http: HttpConfig | None,
    previous: Wrapper | None,
    progress: Callable[[str], None] | None,
) -> Learned:
    labelled, failures = rendered_examples(examples, render, http)
    pages = _sample(unlabelled, render, http, examples.files[0].parent)
    try:
        learned = learn_wrapper(
            labelled, pages, wildcards=examples.wildcards, previous=previous, progress=progress
        )
    except ExampleError as error:
        if not failures:
            raise
        raise ExampleError(f"{failures[0]} Unrendered, the page does not fit its labels: {error}") from error
    return replace(learned, wrapper=replace(learned.wrapper, origin=examples.fingerprint()))


def local_files(source: Source, names: object) -> list[Path]:
    """The files among a source's `pages` or `unlabelled`, for any value of its inputs."""
    from sources.config.templates import fill, placeholders

    local = [each for each in names if not is_web(each)] if isinstance(names, list) else []
    globs = [str(Path(fill(each, dict.fromkeys(placeholders(each), "*"))).expanduser()) for each in local]
    return [source.folder / name for each in globs for name in list_files(each, source.folder)]


def _unlabelled(source: Source) -> list[str]:
    """`unlabelled:`, or else the source's own local files; never pages that some query happened to fetch."""
    if source.config.unlabelled is None:
        return list(map(str, local_files(source, source.config.pages)))
    names = expand(source.config.unlabelled, source.folder)
    return [name if is_web(name) else str(source.folder / name) for name in names]


def _sample(
    names: list[str], render: bool | RenderConfig, http: HttpConfig | None, folder: Path
) -> Iterator[tuple[str, str]]:
    """Yield each page's text, and its name as an examples file in `folder` would give it."""
    for name, text in _read(spread(names, MAX_UNLABELLED), render, http):
        yield name if is_web(name) else Path(os.path.relpath(name, folder)).as_posix(), text


def _read(
    names: list[str], render: bool | RenderConfig, http: HttpConfig | None
) -> Iterator[tuple[str, str]]:
    if render:
        from sources.web.single import SinglePages

        with SinglePages(http, render) as pages:
            for name in names:
                is_built = not is_web(name) and is_copy(Path(name))
                yield name, read_file(Path(name)) if is_built else pages.read(name).text
        return
    if any(map(is_web, names)):
        yield from ((page.name, page.text) for page in read_pages(names, http=http))
        return
    for name in names:
        try:
            yield from ((name, page.text) for page in read_pages([name]))
        except SourceError:
            continue  # it teaches nothing, and the query that reads it will say so
