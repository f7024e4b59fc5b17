"""Blocking: the pairs of rows worth scoring, found without trying every pair."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sparse_dot_topn import sp_matmul_topn

from wrappers.errors import SkiptoError

Indexes: TypeAlias = NDArray[np.int64]
Scores: TypeAlias = NDArray[np.float64]

MAX_PAIRS = 10_000_000
_NEIGHBOURS = 8
_LOOKUPS_IN_ALL = 100_000_000  # small tables are searched in full within this
_LOOKUPS_A_ROW = 5_000
_TRIGRAMS_A_CHUNK = 4_000_000


class LinkError(SkiptoError):
    """Two tables cannot be linked as asked."""


@dataclass(frozen=True)
class Pairs:
    """Pairs of row numbers, best first."""

    left: Indexes
    right: Indexes
    scores: Scores

    def where(self, keep: NDArray[np.bool_] | Indexes) -> "Pairs":
        return Pairs(self.left[keep], self.right[keep], self.scores[keep])


def nearest(left: sparse.csr_matrix, right: sparse.csr_matrix) -> Pairs:
    """Each row of either side with the few rows of the other that are most like it."""
    rows, found = _search(left, right, _NEIGHBOURS)
    right_rows, left_found = _search(right, left, _NEIGHBOURS)
    return _scored(left, right, np.concatenate([rows, left_found]), np.concatenate([found, right_rows]))


def above(threshold: float, pairs: Pairs, left: sparse.csr_matrix, right: sparse.csr_matrix) -> Pairs:
    """The pairs that reach `threshold`, searching wider for rows whose neighbours mostly did."""
    neighbours = _NEIGHBOURS
    while True:
        pairs = pairs.where(pairs.scores >= threshold)
        crowded = np.flatnonzero(np.bincount(pairs.left) > neighbours // 2)
        if not len(crowded) or neighbours >= right.shape[0]:
            return pairs
        neighbours = min(neighbours * 4, right.shape[0])
        check_size(len(crowded) * neighbours)
        rows, found = _search(left[crowded], right, neighbours)
        pairs = _scored(
            left, right, np.concatenate([pairs.left, crowded[rows]]), np.concatenate([pairs.right, found])
        )


def paired_off(pairs: Pairs) -> NDArray[np.bool_]:
    """Which pairs are left if each row keeps its best pair whose other row is still free."""
    chosen = np.zeros(len(pairs.scores), dtype=bool)
    left_taken, right_taken = set(), set()
    for index, (left, right) in enumerate(zip(pairs.left.tolist(), pairs.right.tolist(), strict=True)):
        if left not in left_taken and right not in right_taken:
            left_taken.add(left)
            right_taken.add(right)
            chosen[index] = True
    return chosen


def chunks(pairs: int, left: sparse.csr_matrix, right: sparse.csr_matrix) -> Iterator[slice]:
    """Runs of pairs whose vectors can be held at once."""
    step = 1 + _TRIGRAMS_A_CHUNK // (1 + left.nnz // left.shape[0] + right.nnz // right.shape[0])
    return (slice(start, start + step) for start in range(0, pairs, step))


def check_size(pairs: int) -> None:
    if pairs > MAX_PAIRS:
        raise LinkError(
            f"The link has more than {MAX_PAIRS:,} pairs to look at, because many rows are alike. "
            "Compare more columns, raise `threshold`, or leave `one_to_one` on."
        )


def _search(queries: sparse.csr_matrix, rows: sparse.csr_matrix, neighbours: int) -> tuple[Indexes, Indexes]:
    index = rows.T.tocsr()
    budget = max(_LOOKUPS_A_ROW, _LOOKUPS_IN_ALL // queries.shape[0])
    found = sp_matmul_topn(_rarest(queries, np.diff(index.indptr), budget), index, neighbours).tocoo()
    return found.row.astype(np.int64), found.col.astype(np.int64)


def _rarest(queries: sparse.csr_matrix, holders: NDArray[np.int32], budget: int) -> sparse.csr_matrix:
    """Each query cut down to its rarest trigrams, until `budget` rows hold them. This bounds its work."""
    by_rarity = np.argsort(holders, kind="stable")
    ranked = queries[:, by_rarity]
    ranked.sort_indices()
    spent = np.concatenate([[0], np.cumsum(holders[by_rarity][ranked.indices], dtype=np.int64)])
    spent_before = spent[:-1] - np.repeat(spent[ranked.indptr[:-1]], np.diff(ranked.indptr))
    ranked.data[spent_before >= budget] = 0
    ranked.eliminate_zeros()
    return ranked[:, np.argsort(by_rarity)]


def _scored(left: sparse.csr_matrix, right: sparse.csr_matrix, rows: Indexes, others: Indexes) -> Pairs:
    rows, others = np.divmod(np.unique(rows * right.shape[0] + others), right.shape[0])
    scores = np.empty(len(rows))
    for chunk in chunks(len(rows), left, right):
        scores[chunk] = np.asarray(left[rows[chunk]].multiply(right[others[chunk]]).sum(axis=1)).ravel()
    scores = scores.round(4)  # equal rows score exactly 1, on every machine
    order = np.argsort(-scores, kind="stable")
    return Pairs(rows[order], others[order], scores[order])
