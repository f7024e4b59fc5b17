"""An example's `data` with a place for each value. What a wrapper reads has the same form."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from wrappers.example import MORE, NOT, PIN_OCCURRENCE, PIN_TEXT
from wrappers.tree import PLAIN, NodePath, Record

POINTED = "_pointed"
"""Beside a pin that the studio made from a click. Saving drops such a pin if it proves needless."""
KEPT = "_kept"
"""Beside a value that the studio labelled as it was read, so that a correction would not change it."""

Extent: TypeAlias = tuple[int, int]
"""Offsets in the page's source: of a value's words, or of the tag that holds it."""


@dataclass
class Mark:
    text: str
    at: Extent | None = None
    occurrence: str | None = None
    pointed: bool = False
    kept: bool = False
    is_inherited: bool = False
    """Whether it stands above its row, as a heading does. It then says nothing of where the row is."""


@dataclass(frozen=True)
class Gap:
    """`...` in a list: any number of rows."""


@dataclass
class Excluded:
    """`_not` in a list: the item that shows this text is no row."""

    mark: Mark


@dataclass
class Rows:
    """A list, in page order. The rows of a plain list have the one key `PLAIN`."""

    entries: list[Row | Gap | Excluded] = field(default_factory=list)
    plain: bool = False

    @property
    def rows(self) -> list[Row]:
        return [each for each in self.entries if isinstance(each, dict)]

    def index(self, row: Row) -> int:
        return next(n for n, each in enumerate(self.entries) if each is row)


Row: TypeAlias = dict[str, Mark | Rows | None]
"""None says that the field is absent; a missing key says nothing."""


def row_of(data: Record) -> Row:
    return {name: _label(held) for name, held in data.items()}


def _label(held: Any) -> Mark | Rows | None:
    if isinstance(held, list):
        return _rows([item for item in held if item])
    if isinstance(held, dict) and PIN_TEXT in held:
        return Mark(str(held[PIN_TEXT]), None, held.get(PIN_OCCURRENCE), POINTED in held, KEPT in held)
    return Mark(str(held)) if held else None


def _rows(items: list[Any]) -> Rows:
    def entry(item: Any) -> Row | Gap | Excluded:
        if item in (MORE, "…"):
            return Gap()
        if isinstance(item, dict) and isinstance(mark := _label(item.get(NOT)), Mark):
            return Excluded(mark)
        return row_of(item if _is_record(item) else {PLAIN: item})

    entries = list(map(entry, items))
    values = [item for item, each in zip(items, entries, strict=True) if isinstance(each, dict)]
    return Rows(entries, plain=bool(values) and not any(map(_is_record, values)))


def _is_record(item: Any) -> bool:
    return isinstance(item, dict) and PIN_TEXT not in item


def data_of(row: Row, spell: Callable[[Mark], Any] | None = None) -> Record:
    """The row as an example's `data`. A row with no value is `...`, and a list of only that is left out."""
    spell = spell or _spelled
    data: Record = {}
    for name, label in row.items():
        if not isinstance(label, Rows):
            data[name] = label and spell(label)
            continue
        items: list[Any] = []
        for each in label.entries:
            if isinstance(each, Excluded):
                items.append({NOT: spell(each.mark)})
            elif isinstance(each, dict) and any(marks_in(each)):
                items.append(data_of(each, spell)[PLAIN] if label.plain else data_of(each, spell))
            elif items[-1:] != [MORE]:
                items.append(MORE)
        if items != [MORE]:
            data[name] = items
    return data


def pinned(mark: Mark) -> Any:
    """A value as an examples file has it."""
    return {PIN_TEXT: mark.text, PIN_OCCURRENCE: mark.occurrence} if mark.occurrence else mark.text


def _spelled(mark: Mark) -> Any:
    notes = {
        POINTED: bool(mark.occurrence and mark.pointed),
        KEPT: mark.kept,
        PIN_OCCURRENCE: mark.occurrence,
    }
    said = {key: note for key, note in notes.items() if note}
    return {PIN_TEXT: mark.text} | said if said else mark.text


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
    places = [mark.at for row in rows for _, mark in marks_in(row) if mark.at and not mark.is_inherited]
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
