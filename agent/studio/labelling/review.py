"""The learner's doubts as questions, each with its place on a page and answers that take one click."""

import json
import re
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any

from agent.studio.labelling.editing import PageLabels
from agent.studio.labelling.marks import (
    Excluded,
    Extent,
    Mark,
    Row,
    Rows,
    extent_of,
    marks_in,
    overlap,
    rows_at,
)
from agent.studio.labelling.places import Pick
from agent.studio.labelling.session import Change, LabelSession
from sources.problems import ROWS_LEFT_OUT, TO_SETTLE
from wrappers.doubt import Doubt
from wrappers.example import cells
from wrappers.tree import PLAIN, NodePath, dotted, walk
from wrappers.wrapper import Wrapper

_CLUE = 40
"""A message may leave out the middle of a longer value."""


@dataclass(frozen=True)
class Answer:
    """A command with its arguments. With `points`, the user first clicks the value that it is to label."""

    label: str
    command: str
    arguments: dict[str, Any]
    points: bool = False


@dataclass(frozen=True)
class ReviewQuestion:
    text: str
    at: Extent | None
    answers: tuple[Answer, ...]


def review(session: LabelSession) -> Iterator[dict[str, Any]]:
    """The open questions. Only those of the shown page have a place and answers."""
    sheet, tree, wrapper, seen = session.sheet, Change(session).tree(), session.wrapper, set()
    for doubt in (*session.raised, *session.attempt.doubts):
        key = doubt.path, doubt.page, doubt.value[:_CLUE]
        if not wrapper or doubt.path not in tree or doubt.page not in sheet.pages or key in seen:
            continue
        seen.add(key)
        name = dotted(wrapper.nodes, doubt.path).rpartition(".")[2]
        about = {"page": doubt.page, "path": doubt.path, "why": doubt.message.partition(" If one has")[0]}
        if doubt.page != sheet.shown and doubt.page not in sheet.work.labels:
            yield about | {"text": f"Is `{name}` right?", "at": None, "answers": ()}
            continue
        ask = _of_list if tree[doubt.path].is_list else _of_field
        if question := ask(Change(session).on(doubt.page), doubt, name):
            yield (
                about | asdict(question) | ({} if doubt.page == sheet.shown else {"at": None, "answers": ()})
            )


def doubt_in(wrapper: Wrapper, page: str, field: str, message: str) -> Doubt | None:
    """The doubt that a query's problem tells of."""
    path = next((each for each, _ in walk(wrapper.nodes) if dotted(wrapper.nodes, each) == field), None)
    complaint, _, advice = message.removeprefix(f"{field}: ").removeprefix(ROWS_LEFT_OUT).partition(TO_SETTLE)
    value, label = re.search(r'"(.*?)"(?=[ .,]|$)', complaint), re.search(r'"data": (\{.*\})\}\s*$', advice)
    if path and (*path, PLAIN) in dict(walk(wrapper.nodes)) and " row" not in complaint.lower():
        path = (*path, PLAIN)
    return (
        Doubt(path, "", complaint, value[1] if value else "", page, label[1] if label else "")
        if path
        else None
    )


def _of_field(page: PageLabels, doubt: Doubt, name: str) -> ReviewQuestion | None:
    path, clue = doubt.path, _clue(doubt)
    rows = [
        row
        for row in rows_at(page.read, path[:-1])
        if (held.text.startswith(clue) and clue if isinstance(held := row.get(path[-1]), Mark) else not clue)
    ]
    texts = _label_texts(doubt)
    row = max(rows, key=lambda each: sum(mark.text in texts for _, mark in marks_in(each)), default=None)
    if row is None or _is_answered(page, path, row):
        return None
    mark, at = row.get(path[-1]), extent_of(row) if path[:-1] else None
    where = {"path": path, "row": at}
    is_plain = path[:-1] and page.tree[path[:-1]].plain
    absent = Answer(
        "There is none", "drop-row" if is_plain else "deny", where | ({"path": path[:-1]} if is_plain else {})
    )
    if not isinstance(mark, Mark):
        return ReviewQuestion(
            f"Which is the `{name}`?", at, (Answer("Point at it", "label", where, True), absent)
        )
    yes = Answer("Yes", "confirm-value", {"path": path, "at": mark.at})
    return ReviewQuestion(
        f"Is this the `{name}`?", mark.at, (yes, Answer("No: point at it", "label", where, True), absent)
    )


def _of_list(page: PageLabels, doubt: Doubt, name: str) -> ReviewQuestion | None:
    path = doubt.path
    first = next(each for each in page.tree if each[: len(path)] == path and not page.tree[each].is_list)
    if not doubt.value:
        if path[1:] or path[0] in page.labels or rows_at(page.read, path):
            return None
        answers = (
            Answer("Yes: point at one", "label", {"path": first}, True),
            Answer("No", "deny", {"path": path}),
        )
        return ReviewQuestion(f"Does this page have any `{name}`?", None, answers)
    spots = page.places.occurrences(doubt.value) or page.places.occurrences(_clue(doubt).rpartition(" ")[0])
    if not spots or any(overlap(at, each) for at in spots for each in _answered_rows(page, path)):
        return None
    at = spots[0]
    for row in rows_at(page.read, path):
        if overlap(extent_of(row), at):
            where, mark = next(marks_in(row, path))
            yes = Answer("Yes", "confirm-value", {"path": where, "at": mark.at})
            return ReviewQuestion(
                "Is this a row?", at, (yes, Answer("No", "drop-row", {"path": path, "row": extent_of(row)}))
            )
    own = ((where, each) for where, text in _label_cells(doubt) for each in page.places.occurrences(text))
    inside = next(((where, each) for where, each in own if where in page.tree and overlap(each, at)), None)
    if found := (first, at) if page.tree[path].plain else inside:
        yes = Answer("Yes", "label", {"path": found[0], "pick": asdict(Pick(*found[1]))})
    else:
        yes = Answer(f"Yes: point at its {first[-1]}", "label", {"path": first}, True)
    return ReviewQuestion(
        "Is this a row?", at, (yes, Answer("No", "exclude", {"path": path, "pick": asdict(Pick(*at))}))
    )


def _is_answered(page: PageLabels, path: NodePath, row: Row) -> bool:
    own = (
        each
        for each in rows_at(page.labels, path[:-1])
        if not path[:-1] or overlap(extent_of(each), extent_of(row))
    )
    return any(path[-1] in each and not getattr(each[path[-1]], "kept", False) for each in own)


def _answered_rows(page: PageLabels, path: NodePath) -> Iterator[Extent | None]:
    for parent in rows_at(page.labels, path[:-1]):
        for each in held.entries if isinstance(held := parent.get(path[-1]), Rows) else ():
            if isinstance(each, Excluded):
                yield each.mark.at
            elif isinstance(each, dict):
                yield from (mark.at for _, mark in marks_in(each) if not mark.kept)


def _clue(doubt: Doubt) -> str:
    return doubt.value[:_CLUE]


def _label_cells(doubt: Doubt) -> list[tuple[NodePath, str]]:
    try:
        return list(cells(json.loads(doubt.label)))
    except ValueError:
        return []


def _label_texts(doubt: Doubt) -> set[str]:
    return {text for _, text in _label_cells(doubt)}
