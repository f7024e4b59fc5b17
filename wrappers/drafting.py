"""A first example for a page: as few labels as make the learner reproduce what the survey found."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

from wrappers.errors import DraftError, ExampleError
from wrappers.example import MORE, Example, cells
from wrappers.labelling.structure.survey import survey
from wrappers.learner import learn_wrapper
from wrappers.page.visible import squeeze
from wrappers.tree import Record

_FIRST_ROWS = 3
_MAX_ROWS = 200
_ROUNDS = 4
_Trial = Callable[[Record], Record | None]
"""From labels to what a wrapper learned from them reads on the page; None if learning fails."""


@dataclass(frozen=True)
class Draft:
    data: Record
    """An example's `data`. A long list has its first rows, and then `...`."""
    extracted: Record
    """What the wrapper learned from `data` reads on the page."""
    doubtful: tuple[str, ...]
    """The fields and lists that this wrapper reads otherwise than the survey did."""
    left_out: tuple[str, ...]
    """Those that were found, but that the learner would not take."""


def draft(html: str, *, paging: bool = False) -> Draft:
    """Draft an example. With `paging`, a link to the next page becomes the field `survey.NEXT_PAGE`."""
    found, trial = survey(html, paging=paging), _trial_on(html)
    labels = {
        name: _labelled(trial, name, held) if isinstance(held, list) else held for name, held in found.items()
    }
    data, extracted = _learnable(trial, {name: held for name, held in labels.items() if held})
    if not data:
        raise DraftError("it has no table, repeated records, captions or JSON-LD to go by")
    doubtful = tuple(name for name in data if _compared(found[name]) != _compared(extracted[name]))
    return Draft(data, extracted, doubtful, tuple(name for name in found if name not in data))


def _labelled(trial: _Trial, name: str, rows: list[Any]) -> list[Any]:
    """A list's first rows: as many as the learner needs to read the rest. None of them if it cannot."""
    count = _rows_to_show(rows)
    if len(rows) <= count:
        return rows
    labels: list[Any] = []
    for _ in range(_ROUNDS):
        tried = rows if len(rows) <= count else [*rows[:count], MORE]
        extracted = trial({name: tried})
        if extracted is None:
            break
        labels, wrong = tried, _first_wrong(rows, extracted[name])
        if not wrong or not count < wrong <= _MAX_ROWS:
            break
        # Rows are labelled from the top, so a wrong one is mended by labelling down to it.
        count = min(max(wrong, 2 * count), _MAX_ROWS)
    return labels


def _learnable(trial: _Trial, data: Record) -> tuple[Record, Record]:
    """The part of `data` that the learner takes, found by halving, and what is then extracted."""
    if not data:
        return {}, {}
    if (extracted := trial(data)) is not None:
        return data, extracted
    if len(data) == 1:
        return {}, {}
    items = list(data.items())
    halves = [_learnable(trial, dict(half)) for half in (items[: len(items) // 2], items[len(items) // 2 :])]
    both = halves[0][0] | halves[1][0]
    if both and len(both) < len(data) and (extracted := trial(both)) is not None:
        return both, extracted
    return max(halves, key=lambda half: len(str(half[1])))


def _trial_on(html: str) -> _Trial:
    @cache  # a page with one list is tried with the same labels twice
    def extracted(labels: str) -> Record | None:
        try:
            record = learn_wrapper([Example(html, json.loads(labels))]).wrapper.extract(html)
        except ExampleError:
            return None
        return record if all(record.values()) else None

    return lambda data: extracted(json.dumps(data))


def _rows_to_show(rows: list[Any]) -> int:
    """The first few, or as many as it takes for every field to have a value."""
    first_seen: dict[tuple[str, ...], int] = {}
    for number, row in enumerate(rows[:_MAX_ROWS], 1):
        for path, _ in cells(row):
            first_seen.setdefault(path, number)
    return max([_FIRST_ROWS, *first_seen.values()])


def _first_wrong(expected: list[Any], actual: list[Any]) -> int | None:
    """The number, from 1, of the first row that differs."""
    for number, (ours, theirs) in enumerate(zip(expected, actual, strict=False), 1):
        if _compared(ours) != _compared(theirs):
            return number
    return None if len(expected) == len(actual) else min(len(expected), len(actual) + 1)


def _compared(held: Any) -> Any:
    if isinstance(held, dict):
        return {name: _compared(value) for name, value in held.items()}
    return list(map(_compared, held)) if isinstance(held, list) else squeeze(held or "")
