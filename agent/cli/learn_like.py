"""`skipto learn --like`: reading the files that it names, and keeping the labels that it finds."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path

from agent.starting import write_copy, write_examples
from agent.teaching import teacher_in_file
from sources.examples import read_examples, saved_copy
from sources.pages import expand
from sources.rendered_examples import rendered_examples
from sources.sampling.unlabelled import unlabelled_sample
from sources.web.urls import is_web
from wrappers.errors import SkiptoError, WrapperError
from wrappers.learner import Learned
from wrappers.like import learn_like
from wrappers.wrapper import Wrapper


def learn_from_others(
    like: Sequence[Path],
    examples: Path | None,
    unlabelled: Sequence[str],
    output: Path,
    render: bool,
    progress: Callable[[str], None],
) -> tuple[Learned, Path, list[str]]:
    """Also give the examples file to which a correction belongs, and some lines to tell the user."""
    teachers = list(map(teacher_in_file, like))
    _check_output(output, has_examples=bool(examples))
    file = read_examples(examples, render=render) if examples else None
    given = rendered_examples(file, render, None)[0] if file else ()
    labels = examples or output.with_name(f"{output.stem.removesuffix('.wrapper')}.examples.yaml")
    pages = list(unlabelled_sample(expand(unlabelled), render, None, labels.parent))
    guess = learn_like(teachers, pages, given, wildcards=file.wildcards if file else None, progress=progress)
    notes = [f"The pages do not seem to have {', '.join(guess.lacking)}."] * bool(guess.lacking)
    if not os.path.lexists(labels):
        for each in (each for each in guess.examples if is_web(each.name)):
            if not (copy := saved_copy(labels, each.name, render)).exists():
                write_copy(copy, each.text)  # A live page would change under its labels.
        write_examples(labels, [{"page": each.name, "data": each.data} for each in guess.examples])
        notes.append(
            f"The labels that were found are in {labels}. Correct them, and `skipto learn {labels}`."
        )
    elif examples:
        notes.append(f"The fields that were found are only in {output}. Learning {labels} alone drops them.")
    else:
        notes.append(f"{labels} exists, so the labels that were found are not saved.")
    return guess.learned, labels, notes


def _check_output(output: Path, *, has_examples: bool) -> None:
    """A guess may replace a guess, but no other file, nor what was learned from labels that it ignores."""
    if not output.is_file() or not output.stat().st_size:
        return
    try:
        previous = Wrapper.load(output)
    except WrapperError:
        raise SkiptoError(f"{output} is no wrapper, and is left as it is. Give -o another name.") from None
    if previous.origin and not has_examples:
        raise SkiptoError(
            f"{output} was learned from an examples file, and is left as it is. Remove it, or give -o"
            " another name."
        )
