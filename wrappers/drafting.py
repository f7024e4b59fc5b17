"""A first example for a page: as few labels as make the learner reproduce what the survey found."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from difflib import SequenceMatcher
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
_ROUNDS = 5
_Trial = Callable[[Record], Record | None]
"""From labels to what a wrapper learned from them reads on the page; None if learning fails."""


@dataclass(frozen=True)
class Draft:
    data: Record
    """An example's `data`. A long list has a few of its rows, and `...` for the others."""
    extracted: Record
    """What the wrapper learned from `data` reads on the page."""
    doubtful: tuple[str, ...]
    """The fields and lists that this wrapper reads otherwise than the survey did."""
    left_out: tuple[str, ...]
    """Those that were found, but that the learner would not take."""


def draft(html: str, *, paging: bool = False, from_top: bool = False) -> Draft:
    """Draft an example. With `paging`, a link to the next page becomes the field `survey.NEXT_PAGE`.

    With `from_top`, `...` stands only at the end of a list.
    """
    found, trial = survey(html, paging=paging), _trial_on(html)
    labels = {
        name: _labelled(trial, name, held, from_top) if isinstance(held, list) else held
        for name, held in found.items()
    }
    data, extracted = _learnable(trial, {name: held for name, held in labels.items() if held})
    if not data:
        raise DraftError("it has no table, repeated records, captions or script data to go by")
    doubtful = tuple(name for name in data if _compared(found[name]) != _compared(extracted[name]))
    return Draft(data, extracted, doubtful, tuple(name for name in found if name not in data))


def _labelled(trial: _Trial, name: str, rows: list[Any], from_top: bool) -> list[Any]:
    """A list's first rows, and those that the learner would read wrongly without a label of their own."""
    shown, best, fewest = _rows_to_show(rows), list[Any](), None
    for _ in range(_ROUNDS):
        if from_top:
            shown = set(range(min(max(shown) + 1, _MAX_ROWS)))
        labels = _with_gaps(rows, shown)
        extracted = trial({name: labels})
        wrong = _wrong_rows(rows, extracted[name]) if extracted else []
        count = sum(map(len, wrong))
        if extracted and (fewest is None or count < fewest):
            best, fewest = labels, count
        if extracted and not wrong:
            break
        firsts = {
            at for run in wrong[:_FIRST_ROWS] for at in [n for n in run if n not in shown][:1] or run[:1]
        }
        firsts &= set(range(len(rows)))
        # A row and the one before it show that they share a heading, and that no row lies between them.
        more = firsts - shown or {at - 1 for at in firsts or shown if at} - shown
        if not more:
            break
        shown |= more
    return best


def _with_gaps(rows: list[Any], shown: set[int]) -> list[Any]:
    return [row if at in shown else MORE for at, row in enumerate(rows) if at in shown or at - 1 in shown]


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


def _rows_to_show(rows: list[Any]) -> set[int]:
    """The first few, and for each field the first in which it has a value."""
    first_seen: dict[tuple[str, ...], int] = {}
    for at, row in enumerate(rows):
        for path, _ in cells(row):
            first_seen.setdefault(path, at)
    return {*range(_FIRST_ROWS), *first_seen.values()}


def _wrong_rows(expected: list[Any], actual: list[Any]) -> list[list[int]]:
    """List the runs of rows that are missed or misread. A row too many counts against its neighbours."""
    ours, theirs = ([repr(_compared(row)) for row in rows] for rows in (expected, actual))
    changes = SequenceMatcher(None, ours, theirs).get_opcodes()
    return [list(range(lo, hi)) or [lo - 1, lo] for change, lo, hi, _, _ in changes if change != "equal"]


def _compared(held: Any) -> Any:
    if isinstance(held, dict):
        return {name: _compared(value) for name, value in held.items()}
    return list(map(_compared, held)) if isinstance(held, list) else squeeze(held or "")
