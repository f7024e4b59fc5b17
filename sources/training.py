"""Learning a wrapper from an examples file: when asked, or when a source first needs it."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from sources.examples import ExamplesFile, read_examples
from sources.pages import expand
from sources.problems import SourceError
from sources.rendered_examples import rendered_examples
from sources.sampling.unlabelled import unlabelled_names, unlabelled_sample
from sources.web.urls import is_web
from wrappers.errors import ExampleError
from wrappers.learner import Learned, learn_wrapper
from wrappers.wrapper import Wrapper

if TYPE_CHECKING:
    from sources.config.model import HttpConfig, RenderConfig
    from sources.schema import Source


def learn_from_file(
    examples_path: str | Path,
    unlabelled: Iterable[str | Path] = (),
    *,
    previous: Wrapper | None = None,
    render: bool | RenderConfig = False,
    progress: Callable[[str], None] | None = None,
) -> Learned:
    """Learn from the file's examples and an even sample of the unlabelled pages. Saves no wrapper."""
    examples = read_examples(Path(examples_path), render=render)
    return _learn(examples, expand(unlabelled), render, None, previous, progress)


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
        names = unlabelled_names(source)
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
    pages = unlabelled_sample(unlabelled, render, http, examples.files[0].parent)
    try:
        learned = learn_wrapper(
            labelled, pages, wildcards=examples.wildcards, previous=previous, progress=progress
        )
    except ExampleError as error:
        if not failures:
            raise
        raise ExampleError(f"{failures[0]} Unrendered, the page does not fit its labels: {error}") from error
    return replace(learned, wrapper=replace(learned.wrapper, origin=examples.fingerprint()))
