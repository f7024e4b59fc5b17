"""Which clicks must be pinned in the examples file, so that it stays as plain as one that was pasted."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from agent.studio.labelling.editing import PageLabels
from agent.studio.labelling.marks import Mark, data_of, marks_in, pinned
from wrappers.errors import ExampleError
from wrappers.tree import NodePath, Record
from wrappers.wrapper import Wrapper

_ROUNDS = 2


def with_fewest_pins(
    pages: Mapping[str, PageLabels],
    others: Sequence[str],
    shown: Wrapper,
    learn: Callable[[dict[str, Record]], Wrapper],
) -> dict[str, Record]:
    """Each page's `data`, unpinned wherever the learner still arrives at what the user was `shown`."""
    loose = [
        (path, mark)
        for page in pages.values()
        for path, mark in marks_in(page.labels)
        if mark.pointed and mark.occurrence
    ]
    needed: set[NodePath] = set()
    for _ in range(_ROUNDS):
        dropped = {id(mark) for path, mark in loose if path not in needed}
        if not dropped:
            break
        data = _spelled(pages, dropped)
        try:
            differing = _differing(learn(data), shown, pages, others)
        except ExampleError:
            break
        if not differing:
            return data
        if differing <= needed:
            break
        needed |= differing
    return _spelled(pages, set())


def _spelled(pages: Mapping[str, PageLabels], dropped: set[int]) -> dict[str, Record]:
    def spell(mark: Mark) -> Any:
        return mark.text if id(mark) in dropped else pinned(mark)

    return {name: data_of(page.labels, spell) for name, page in pages.items()}


def _differing(
    trial: Wrapper, shown: Wrapper, pages: Mapping[str, PageLabels], others: Sequence[str]
) -> set[NodePath]:
    differing: set[NodePath] = set()
    for page in pages.values():
        ours, theirs = (
            {(path, mark.at, mark.text) for path, mark in marks_in(row)}
            for row in (page.read, page.places.read(trial))
        )
        differing |= {path for path, _, _ in ours ^ theirs}
    if not differing and any(trial.extract(text) != shown.extract(text) for text in others):
        return {path for page in pages.values() for path, _ in marks_in(page.labels)}
    return differing
