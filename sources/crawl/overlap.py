"""Which rows are new, between two views of a list that a script extends, replaces or recycles.

before   after     new
A B      A B C D   C D    it grew
A B C    B C D     D      it keeps a window of rows
A B C    D B C     D      it reuses its elements, in any order
A B      C D       C D    it was replaced, or rows were skipped
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

_PINNED = 2


class Overlap(NamedTuple):
    new: list[Any]
    rows: list[Any]
    """The later view, in which a row that stayed is still the earlier view's object."""
    has_dropped: bool = False
    """Whether some rows have left the page."""
    has_gap: bool = False
    """Whether the two views have no row in common, so that others may lie between them."""
    is_unsure: bool = False
    """Whether equal rows may have come and gone unnoticed."""


def overlap(before: Sequence[Any], after: Sequence[Any], *, is_scrolled: bool) -> Overlap:
    """A row that stayed has its empty fields filled in, in place. Rows without any value are placeholders."""
    after = [row for row in after if any(_cells(row).values())]
    if not before or not after:
        return Overlap(after, after, bool(before))
    is_alike = _likeness(before)
    if is_scrolled or len(after) > len(before):
        if len(after) >= len(before) and all(map(is_alike, before, after)):
            return _joined(before, after, len(before))
    elif len(after) == len(before) and all(map(_has_grown, before, after)):
        return _joined(before, after, len(before))

    old, new = list(map(ascii, before)), list(map(ascii, after))
    common = (Counter(old) & Counter(new)).total()
    kept = _longest_overlap(before, after, is_alike if is_scrolled else _has_grown)
    if not is_scrolled and common <= 1 < len(before) and old[0] != new[0]:
        return Overlap(after, after, True, True)  # the next page may well begin with an equal row
    if kept and 2 * kept >= common:
        return _joined(before, after, kept)

    waiting: dict[str, list[Any]] = {}
    for key, row in zip(old, before, strict=True):
        waiting.setdefault(key, []).append(row)
    rows = [waiting[key].pop() if waiting.get(key) else row for key, row in zip(new, after, strict=True)]
    fresh = [row for row, own in zip(rows, after, strict=True) if row is own]
    has_dropped = common < len(before)
    has_twins = len(set(old)) < len(old) or len(set(new)) < len(new)
    are_pinned = common <= min(_PINNED, len(before) // 4) and old[:common] == new[:common]
    if has_dropped and not is_scrolled and (has_twins or (2 * common < len(before) and not are_pinned)):
        return Overlap(after, after, True, True) if fresh else Overlap([], rows, True)
    return Overlap(fresh, rows, has_dropped, are_pinned, has_dropped and has_twins and not are_pinned)


def _joined(before: Sequence[Any], after: list[Any], kept: int) -> Overlap:
    """The last `kept` rows of the earlier view are the first of the later."""
    stayed, new = list(before[len(before) - kept :]), []
    for at, (row, now) in enumerate(zip(stayed, after, strict=False)):
        if not isinstance(row, dict):
            continue
        row.update({name: value for name, value in now.items() if isinstance(value, str) and not row[name]})
        lists = [name for name, value in now.items() if isinstance(value, list)]
        if any(len(now[name]) > len(row[name] or ()) for name in lists):
            # A group that gained rows comes again with just those, as it would on a next page.
            new.append(now | {name: now[name][len(row[name] or ()) :] for name in lists})
            stayed[at] = now
    return Overlap(new + after[kept:], stayed + after[kept:], kept < len(before))


def _longest_overlap(before: Sequence[Any], after: Sequence[Any], same: Callable[[Any, Any], bool]) -> int:
    lengths = range(min(len(before), len(after)), 0, -1)
    return next((count for count in lengths if all(map(same, before[-count:], after))), 0)


def _likeness(rows: Sequence[Any]) -> Callable[[Any, Any], bool]:
    """A row whose price or "3 minutes ago" has changed is the same, if most of what names it stays."""
    cells = list(map(_cells, rows))
    columns = {name: [each.get(name) for each in cells] for name in cells[0]}
    naming = [
        name
        for name, values in columns.items()
        if all(isinstance(each, str) for each in values)
        and len(set(values)) == len(values) > 2
        and values != [str(number) for number in range(1, len(values) + 1)]
    ]

    def is_alike(row: Any, now: Any) -> bool:
        if _has_grown(row, now):
            return True
        old, new = _cells(row), _cells(now)
        kept = sum(len(old[name]) for name in naming if old[name] == new.get(name))
        return 2 * kept > sum(len(old[name]) for name in naming)

    return is_alike


def _has_grown(row: Any, now: Any) -> bool:
    """Whether it is the same row, perhaps with more of its fields, or more in its lists."""
    new = _cells(now)
    return all(
        not old or old == ((new.get(name) or [])[: len(old)] if isinstance(old, list) else new.get(name))
        for name, old in _cells(row).items()
    )


def _cells(row: Any) -> dict[str, Any]:
    return row if isinstance(row, dict) else {"": row}
