"""An example's `data` with a place for each value. What a wrapper reads has the same form."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, TypeAlias

from wrappers.example import MORE, NOT, PIN_OCCURRENCE, PIN_TEXT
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
    written: list[Row | Aside] = field(default_factory=list, compare=False)
    """The list as it was read. Each `...` and `_not` keeps its place among the rows that are left."""


@dataclass(frozen=True)
class Aside:
    """An entry of a list that is no row: `...` or a `_not`, as written."""

    entry: Any

    @property
    def is_gap(self) -> bool:
        return self.entry in (MORE, "…")


Row: TypeAlias = dict[str, Mark | Rows | None]
"""None says that the field is absent; a missing key says nothing."""


def row_of(data: Record) -> Row:
    return {name: _label(held) for name, held in data.items()}


def _label(held: Any) -> Mark | Rows | None:
    if isinstance(held, list):
        return _rows([item for item in held if item])
    if isinstance(held, dict) and PIN_TEXT in held:
        return Mark(str(held[PIN_TEXT]), None, held.get(PIN_OCCURRENCE), POINTED in held)
    return Mark(str(held)) if held else None


def _rows(items: list[Any]) -> Rows:
    def is_aside(item: Any) -> bool:
        return Aside(item).is_gap or (isinstance(item, dict) and NOT in item)

    values = [item for item in items if not is_aside(item)]
    plain = bool(values) and not any(isinstance(item, dict) and PIN_TEXT not in item for item in values)
    label = Rows(plain=plain, complete=True)
    for item in items:
        if is_aside(item):
            label.written.append(aside := Aside(item))
            label.complete &= not aside.is_gap
        else:
            label.rows.append(row_of(item if isinstance(item, dict) and not plain else {PLAIN: item}))
            label.written.append(label.rows[-1])
            label.complete = True
    return label


def _entries(label: Rows) -> list[Row | Aside]:
    """The rows that show a value, with the asides. A row added within a `...` has one on each side."""
    rows = [row for row in label.rows if any(marks_in(row))]
    numbers = {id(row): number for number, row in enumerate(rows)}
    entries: list[Row | Aside] = []
    waiting: list[Aside] = []
    done = last = 0
    for each in label.written:
        if isinstance(each, Aside):
            waiting.append(each)
            continue
        if (number := numbers.get(id(each), -1)) >= done:
            gap = [aside for aside in waiting if aside.is_gap][:1]
            for added in rows[done:number]:
                entries += [*gap, added]
            entries += [*waiting, each]
            done, waiting = number + 1, []
        last = len(waiting)
    closing = [aside for aside in waiting[last:] if not (aside.is_gap and label.complete)]
    if not label.complete and not any(aside.is_gap for aside in closing):
        closing.append(Aside(MORE))
    return [*entries, *waiting[:last], *rows[done:], *closing]


def after_gaps(label: Rows) -> set[int]:
    """The `id` of each row that was written after a `...`."""
    shown = [each for each in label.written if not isinstance(each, Aside) or each.is_gap]
    return {id(row) for before, row in pairwise(shown) if isinstance(before, Aside) and isinstance(row, dict)}


def data_of(row: Row, spell: Callable[[Mark], Any] | None = None) -> Record:
    """The row as an example's `data`. Rows that show no value, and lists that say nothing, are left out."""
    data: Record = {}
    for name, label in row.items():
        if not isinstance(label, Rows):
            data[name] = label and (spell or _spelled)(label)
            continue
        entries = _entries(label)
        if label.complete or not all(isinstance(each, Aside) and each.is_gap for each in entries):
            data[name] = [_entry_data(each, label.plain, spell) for each in entries]
    return data


def _entry_data(entry: Row | Aside, plain: bool, spell: Callable[[Mark], Any] | None) -> Any:
    if isinstance(entry, Aside):
        return entry.entry
    return data_of(entry, spell)[PLAIN] if plain else data_of(entry, spell)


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
