"""Wrappers learned from the known answers, kept in a folder between runs."""

from contextlib import suppress
from functools import cache

from benchmarks.labels import first_rows
from wrappers.errors import ExampleError
from wrappers.example import Example
from wrappers.learner import learn_wrapper
from wrappers.wrapper import Wrapper


@cache
def wrapper_of(site, pages, keep):
    """Label the first of the pages with these numbers, and give the others unlabelled. None if that fails."""
    file = keep / f"{site.group}-{site.folder.name}-{pages[0]}-{len(pages)}.yaml"
    if not file.exists():
        example = Example(site.pages[pages[0]], first_rows(site.truth[pages[0]]["data"]))
        with suppress(ExampleError):
            learn_wrapper([example], [site.pages[n] for n in pages[1:]]).wrapper.save(file)
    return Wrapper.load(file) if file.exists() else None
