"""Record linkage: which rows of two tables are the same thing under two spellings."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cache
from itertools import product
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from agent.linkage import candidates, choice
from agent.linkage.candidates import LinkError, Pairs
from agent.linkage.decisions import Decision, read_decisions
from agent.linkage.features import contenders
from agent.linkage.similarity import plain, signs
from agent.linkage.vectors import Row, vectorise

_WARY = 0.68
"""The default threshold without `one_to_one`, where no better pair ousts a wrong one."""

_Groups: TypeAlias = tuple[list[int], list[int], float]
"""The keys that have one row on the left, those that have one on the right, and the two rows' score."""


@dataclass(frozen=True)
class _Side:
    """One table, in an order that does not depend on the order it came in."""

    keys: pa.Array
    rows: dict[Row, list[int]]
    """Each distinct row, with the positions in `keys` of the keys that have it."""
    texts: list[list[str]]
    """The compared columns as they are written."""
    lines: dict[int, list[int]]
    """For each position in `keys`, where its rows are in `texts`."""

    def by_signs(self, positions: list[int]) -> dict[frozenset[str], list[int]]:
        """These keys, sorted by the signs in their values."""
        found: dict[frozenset[str], list[int]] = {}
        for position in positions:
            held = frozenset(signs(column[line]) for column in self.texts for line in self.lines[position])
            found.setdefault(held - {""}, []).append(position)
        return found


def match(
    left: pa.Table,
    right: pa.Table,
    *,
    threshold: float | None = None,
    one_to_one: bool = True,
    decisions: Path | None = None,
    on_stale: Callable[[str], None] | None = None,
) -> pa.Table:
    """Link two tables (a key column, then the compared ones) into (left_key, right_key, score).

    A key that stands in several rows is one thing with several descriptions, and its best one counts.
    `on_stale` is given a message for each decision whose values are in no row.
    """
    decided = read_decisions(decisions, left.num_columns - 1) if decisions else []
    ours, theirs = _side(left), _side(right)

    confirmed, forbidden = _apply(decided, ours, theirs, one_to_one, on_stale)
    groups = [*confirmed, *_similar(ours, theirs, threshold, one_to_one, decided)]
    if one_to_one:
        pairs = list(_best_partners(_same_signs_first(groups, ours, theirs), forbidden))
    else:
        pairs = list(_all_partners(groups, forbidden))
    return pa.table(
        {
            "left_key": ours.keys.take(pa.array([pair[0] for pair in pairs], pa.int64())),
            "right_key": theirs.keys.take(pa.array([pair[1] for pair in pairs], pa.int64())),
            "score": pa.array([pair[2] for pair in pairs], pa.float64()),
        }
    )


def _side(table: pa.Table) -> _Side:
    table = table.filter(table.column(0).is_valid())
    column = table.column(0)
    if pa.types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    try:
        keys = pc.unique(column).sort()
    except pa.ArrowNotImplementedError as error:
        raise LinkError(
            f"The key {table.column_names[0]} is of type {column.type}. Choose a text or number column."
        ) from error
    positions = pc.index_in(column, value_set=keys).to_pylist()
    texts = [list(map(_text, values.to_pylist())) for values in table.columns[1:]]
    folded = cache(plain)
    columns = [list(map(folded, each)) for each in texts]
    rows: dict[Row, list[int]] = {}
    for row, position in sorted(set(zip(zip(*columns, strict=True), positions, strict=True))):
        if any(row):
            rows.setdefault(row, []).append(position)
    lines: dict[int, list[int]] = {}
    for line, position in enumerate(positions):
        lines.setdefault(position, []).append(line)
    return _Side(keys, rows, texts, lines)


def _text(value: object) -> str:
    """A number reads alike whatever its column's type: 18, 18.0 and 18.000000 are all `18`."""
    if isinstance(value, float | Decimal):
        return f"{Decimal(str(value)).normalize():f}" if value == value else ""
    return "" if value is None else str(value)


def _apply(
    decisions: Sequence[Decision],
    left: _Side,
    right: _Side,
    one_to_one: bool,
    on_stale: Callable[[str], None] | None,
) -> tuple[list[_Groups], set[tuple[int, int]]]:
    """The groups that the user confirmed, and the pairs of keys that the user forbade."""
    confirmed: list[_Groups] = []
    forbidden: set[tuple[int, int]] = set()
    partnered: dict[tuple[str, Row], Decision] = {}
    for decision in decisions:
        left_keys, right_keys = left.rows.get(decision.left), right.rows.get(decision.right)
        if not left_keys or not right_keys:
            if on_stale:
                side = "right" if left_keys else "left"
                on_stale(f"{decision.place}: no {side} row has these values. Update or remove the pair.")
        elif decision.confirmed:
            for end in (("left", decision.left), ("right", decision.right)) if one_to_one else ():
                if (earlier := partnered.setdefault(end, decision)) is not decision:
                    raise LinkError(
                        f"{decision.place} gives a second partner to the {end[0]} row of {earlier.place}. "
                        "Remove one of them, or set `one_to_one: false`."
                    )
            confirmed.append((left_keys, right_keys, 1.0))
        else:
            candidates.check_size(len(forbidden) + len(left_keys) * len(right_keys))
            forbidden.update(product(left_keys, right_keys))
    return confirmed, forbidden


def _similar(
    left: _Side, right: _Side, threshold: float | None, one_to_one: bool, decided: Sequence[Decision]
) -> Iterator[_Groups]:
    """The groups whose rows are alike enough, best first."""
    left_rows, right_rows = list(left.rows), list(right.rows)
    if not left_rows or not right_rows:
        return
    vectors = vectorise(left_rows, right_rows)
    pairs = candidates.nearest(vectors.left, vectors.right)
    if not one_to_one:
        pairs = candidates.above(
            _WARY if threshold is None else threshold, pairs, vectors.left, vectors.right
        )
    elif threshold is not None:
        pairs = pairs.where(pairs.scores >= threshold)
    else:
        pairs = _undecided(pairs, decided, left, right)
        pairs = choice.matches(*contenders(pairs, vectors, left_rows, right_rows))
    left_keys, right_keys = list(left.rows.values()), list(right.rows.values())
    for row, other, score in zip(
        pairs.left.tolist(), pairs.right.tolist(), pairs.scores.tolist(), strict=True
    ):
        yield left_keys[row], right_keys[other], score


def _undecided(pairs: Pairs, decided: Sequence[Decision], left: _Side, right: _Side) -> Pairs:
    """Without the pairs that the user ruled out, which must not count as rivals of the others."""
    if not decided:
        return pairs
    ours, theirs = ({row: at for at, row in enumerate(side.rows)} for side in (left, right))
    known = [each for each in decided if each.left in ours and each.right in theirs]
    forbidden = [ours[each.left] * len(theirs) + theirs[each.right] for each in known if not each.confirmed]
    # A row that several keys have is still free for the other keys.
    taken = [
        each for each in known if each.confirmed and len(left.rows[each.left]) == len(right.rows[each.right])
    ]
    return pairs.where(
        ~np.isin(pairs.left * len(theirs) + pairs.right, forbidden)
        & ~np.isin(pairs.left, [ours[each.left] for each in taken])
        & ~np.isin(pairs.right, [theirs[each.right] for each in taken])
    )


def _same_signs_first(groups: Iterable[_Groups], left: _Side, right: _Side) -> Iterator[_Groups]:
    """`S21` and `S21+` are one row in plain form. Each must get its own partner, not the next by key."""
    for left_keys, right_keys, score in groups:
        if len(left_keys) > 1 or len(right_keys) > 1:
            theirs = right.by_signs(right_keys)
            for held, keys in left.by_signs(left_keys).items():
                yield keys, theirs.get(held, []), score
        yield left_keys, right_keys, score


def _best_partners(
    groups: Iterable[_Groups], forbidden: set[tuple[int, int]]
) -> Iterator[tuple[int, int, float]]:
    left_taken: set[int] = set()
    right_taken: set[int] = set()
    for left_keys, right_keys, score in groups:
        free = [key for key in reversed(right_keys) if key not in right_taken]
        for key in left_keys:
            if not free:
                break
            if key in left_taken:
                continue
            allowed = (at for at in reversed(range(len(free))) if (key, free[at]) not in forbidden)
            if (at := next(allowed, None)) is not None:
                left_taken.add(key)
                right_taken.add(free[at])
                yield key, free.pop(at), score


def _all_partners(
    groups: Sequence[_Groups], forbidden: set[tuple[int, int]]
) -> Iterator[tuple[int, int, float]]:
    candidates.check_size(sum(len(left_keys) * len(right_keys) for left_keys, right_keys, _ in groups))
    seen = set(forbidden)
    for left_keys, right_keys, score in groups:
        for pair in product(left_keys, right_keys):
            if pair not in seen:
                seen.add(pair)
                yield *pair, score
