"""An example's `data` with a place for each value. What a wrapper reads has the same form."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from wrappers.example import MORE, PIN_OCCURRENCE, PIN_TEXT
from wrappers.tree import PLAIN, NodePath, Record

POINTED = "_pointed"
"""Beside a pin that the studio made from a click. Saving drops such a pin if it proves needless."""

Extent: TypeAlias = tuple[int, int]
"""Offsets in the page's source: of a value's words, or of the tag that holds it."""


@dataclass
class Mark:
    text: str
    at: Extent | None = None
    occurrence: str | None = None
    pointed: bool = False


@dataclass
class Rows:
    """The rows of a plain list have the one key `PLAIN`."""

    rows: list[Row] = field(default_factory=list)
    plain: bool = False
    complete: bool = False


Row: TypeAlias = dict[str, Mark | Rows | None]
"""None says that the field is absent; a missing key says nothing."""


def row_of(data: Record) -> Row:
    return {name: _label(held) for name, held in data.items()}


def _label(held: Any) -> Mark | Rows | None:
    if isinstance(held, list):
        items = [item for item in held if item and item not in (MORE, "…")]
        plain = bool(items) and not any(isinstance(item, dict) and PIN_TEXT not in item for item in items)
        rows = [row_of(item if isinstance(item, dict) and not plain else {PLAIN: item}) for item in items]
        return Rows(rows, plain, complete=not held or held[-1] not in (MORE, "…"))
    if isinstance(held, dict) and PIN_TEXT in held:
        return Mark(str(held[PIN_TEXT]), None, held.get(PIN_OCCURRENCE), POINTED in held)
    return Mark(str(held)) if held else None


def data_of(row: Row, spell: Callable[[Mark], Any] | None = None) -> Record:
    """The row as an example's `data`. Rows that show no value, and lists that say nothing, are left out."""
    data: Record = {}
    for name, label in row.items():
        if not isinstance(label, Rows):
            data[name] = label and (spell or _spelled)(label)
            continue
        rows = [data_of(each, spell) for each in label.rows if any(marks_in(each))]
        if rows or label.complete:
            data[name] = [each[PLAIN] if label.plain else each for each in rows] + [MORE] * (
                not label.complete
            )
    return data


def pinned(mark: Mark) -> Any:
    """A value as an examples file has it."""
    return {PIN_TEXT: mark.text, PIN_OCCURRENCE: mark.occurrence} if mark.occurrence else mark.text


def _spelled(mark: Mark) -> Any:
    return pinned(mark) | {POINTED: True} if mark.occurrence and mark.pointed else pinned(mark)


def marks_in(row: Row, above: NodePath = ()) -> Iterator[tuple[NodePath, Mark]]:
    for name, label in row.items():
        if isinstance(label, Rows):
            for inner in label.rows:
                yield from marks_in(inner, (*above, name))
        elif label:
            yield (*above, name), label


def rows_at(row: Row, lists: NodePath) -> list[Row]:
    """Every row of the list at this path; the row itself for the empty path."""
    if not lists:
        return [row]
    label = row.get(lists[0])
    return (
        [each for inner in label.rows for each in rows_at(inner, lists[1:])]
        if isinstance(label, Rows)
        else []
    )


def extent_of(*rows: Row) -> Extent | None:
    places = [mark.at for row in rows for _, mark in marks_in(row) if mark.at]
    return (min(lo for lo, _ in places), max(hi for _, hi in places)) if places else None


def overlap(one: Extent | None, other: Extent | None) -> bool:
    return bool(one and other and one[0] < other[1] and other[0] < one[1])


@dataclass(frozen=True)
class Branch:
    """A node of the EC tree as the labels give it, whether or not a wrapper can be learned from them."""

    is_list: bool
    plain: bool


def tree_of(rows: Iterable[Row], above: NodePath = ()) -> dict[NodePath, Branch]:
    """Every node by its path, parents first."""
    labels: dict[str, list[Rows]] = {}
    for row in rows:
        for name, label in row.items():
            labels.setdefault(name, []).extend([label] if isinstance(label, Rows) else [])
    tree = {}
    for name, lists in labels.items():
        path = (*above, name)
        plain = bool(lists) and all(each.plain for each in lists if each.rows)
        tree[path] = Branch(bool(lists), plain)
        tree |= tree_of((row for each in lists for row in each.rows), path)
    return tree
