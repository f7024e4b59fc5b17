"""`skipto learn --like`: reading the files that it names, and keeping the labels that it finds."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path

from agent.starting import write_examples
from sources.examples import read_examples
from sources.pages import expand
from sources.rendered_examples import rendered_examples
from sources.sampling.unlabelled import unlabelled_sample
from wrappers.labelling.known.table import Table
from wrappers.learner import Learned
from wrappers.like import learn_like
from wrappers.wrapper import Wrapper

_TABLES = {".csv", ".tsv", ".txt", ".parquet", ".pq", ".json", ".jsonl", ".ndjson", ".gz", ".xlsx"}


def learn_from_others(
    like: Sequence[Path],
    examples: Path | None,
    unlabelled: Sequence[str],
    output: Path,
    render: bool,
    progress: Callable[[str], None],
) -> tuple[Learned, Path, list[str]]:
    """Also give the examples file to which a correction belongs, and some lines to tell the user."""
    teachers = list(map(_teacher, like))
    file = read_examples(examples, render=render) if examples else None
    given = rendered_examples(file, render, None)[0] if file else ()
    labels = examples or output.with_name(f"{output.stem.removesuffix('.wrapper')}.examples.yaml")
    pages = list(unlabelled_sample(expand(unlabelled), render, None, labels.parent))
    guess = learn_like(teachers, pages, given, wildcards=file.wildcards if file else None, progress=progress)
    notes = [f"The pages do not seem to have {', '.join(guess.lacking)}."] * bool(guess.lacking)
    if not os.path.lexists(labels):
        write_examples(labels, [{"page": each.name, "data": each.data} for each in guess.examples])
        notes.append(
            f"The labels that were found are in {labels}. Correct them, and `skipto learn {labels}`."
        )
    elif not examples:
        notes.append(f"{labels} exists, so the labels that were found are not saved.")
    return guess.learned, labels, notes


def _teacher(path: Path) -> Wrapper | Table:
    if path.suffix.lower() not in _TABLES:
        return Wrapper.load(path)
    from agent.teaching import table_in_file

    return table_in_file(path)
