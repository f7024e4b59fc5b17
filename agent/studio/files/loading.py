"""A worksheet from the project's files."""

import hashlib
from contextlib import suppress
from pathlib import Path

from agent.studio.errors import StudioError
from agent.studio.files.project import Project
from agent.studio.files.worksheet import PageInfo, Work, Worksheet, noted_url
from agent.studio.labelling.marks import data_of, row_of, tree_of
from sources.examples import ExamplesFile, read_examples, wrapper_path
from sources.sampling.unlabelled import local_files
from sources.schema import Source
from wrappers.errors import WrapperError
from wrappers.samples import spread
from wrappers.tree import NodePath, Record
from wrappers.wrapper import Wrapper

MAX_PAGES = 200
"""Of a larger folder, an even sample is offered for labelling."""


def column_of(source: str, path: NodePath) -> str:
    """A field as `follow` names it: `guide_results.link`."""
    return f"{'_'.join((source, *path[:-1]))}.{path[-1]}"


def examples_of(project: Project, source: Source) -> tuple[ExamplesFile, list[str]]:
    """The source's examples, and the name of each one's page."""
    if source.config.examples is None:
        raise StudioError(
            f"{source.name} has no `examples` in {project.config.name}, so there are no labels to edit. "
            "Open one of its pages as a new source to label it."
        )
    path = project.path(source.config.examples)
    examples = read_examples(path, render=source.sample_render, http=source.http)
    return examples, [project.name_of(file) for file in examples.files[1:]]


def load(project: Project, name: str) -> Worksheet:
    catalog = project.catalog()
    if name not in catalog.sources:
        raise StudioError(f"{project.config.name} has no source {name}. Choose one under Sources.")
    source = catalog.sources[name]
    examples, names = examples_of(project, source)
    labels: dict[str, Record] = {}
    pages = {}
    for page, example in zip(names, examples.examples, strict=True):
        labels[page] = labels.get(page, {}) | data_of(row_of(example.data))
        pages[page] = PageInfo(url=example.url)
    others = local_files(source, source.config.unlabelled) + local_files(source, source.config.pages)
    for file in spread(others, MAX_PAGES):
        pages.setdefault(project.name_of(file), PageInfo(url=noted_url(file)))

    fields = {column_of(name, path).lower(): path for path in tree_of(map(row_of, labels.values()))}
    followers = {
        each.name: fields[column]
        for each in catalog.sources.values()
        if each.follow and (column := f"{each.follow.table}.{each.follow.column}".lower()) in fields
    }
    work = Work(labels=labels, entry=project.entry(name) or {}, followers=followers)
    wrapper = wrapper_path(examples.files[0])
    stamp = _stamp(wrapper)
    return Worksheet(
        name=name,
        pages=pages,
        shown=names[0],
        work=work,
        saved=work.model_copy(deep=True),
        wrapper_stamp=stamp,
        wrapper_file=project.name_of(wrapper)
        if stamp and stamp[0].startswith(examples.fingerprint())
        else None,
        wildcards=examples.wildcards,
    )


def _stamp(wrapper: Path) -> tuple[str, str] | None:
    with suppress(OSError, WrapperError):
        return Wrapper.load(wrapper).origin, hashlib.sha256(wrapper.read_bytes()).hexdigest()
    return None
