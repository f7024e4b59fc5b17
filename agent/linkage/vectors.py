"""Rows of text as TF-IDF vectors of trigrams, so that a dot product is their similarity."""

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
import pyarrow as pa
from scipy import sparse

Row: TypeAlias = tuple[str, ...]
"""The compared values of one row, in plain form."""

_CODE_POINT_BITS = 21


class Vectors(NamedTuple):
    left: sparse.csr_matrix
    right: sparse.csr_matrix
    columns: sparse.csr_matrix
    """Has a line for each trigram, with a 1 under the compared column that it belongs to."""


def vectorise(left: Sequence[Row], right: Sequence[Row]) -> Vectors:
    """One unit vector for each row. Trigrams are weighed over both sides, and kept apart by column."""
    columns = [_column(texts) for texts in zip(*left, *right, strict=True)]
    vectors = _scaled_to(sparse.hstack(columns, format="csr"), 1.0)
    owners = sparse.block_diag([np.ones((each.shape[1], 1), np.float32) for each in columns], format="csr")
    return Vectors(vectors[: len(left)], vectors[len(left) :], owners)


def _column(texts: Sequence[str]) -> sparse.csr_matrix:
    """A column counts by how rare its trigrams are, not by its length: a city for less than a phone."""
    matrix = _trigrams(texts)
    holders = np.bincount(matrix.indices, minlength=matrix.shape[1])
    # Smoothed by more than the usual one row, so that in a tiny table what two rows share still counts.
    rarity = np.log((len(texts) + 10) / (holders + 1)).astype(np.float32)
    matrix.data = rarity[matrix.indices]
    return _scaled_to(matrix, float(matrix.data.mean()) if matrix.nnz else 1.0)


def _trigrams(texts: Sequence[str]) -> sparse.csr_matrix:
    """Which trigrams each text has. Each is packed into one integer, so that no Python loop sees them."""
    padded = "".join(f" {text} " for text in texts)
    points = np.frombuffer(padded.encode("utf-32-le"), dtype=np.uint32)
    codes = points[:-2].astype(np.int64)
    for following in (points[1:-1], points[2:]):
        codes <<= _CODE_POINT_BITS
        codes |= following
    lengths = np.fromiter(map(len, texts), dtype=np.int64, count=len(texts))
    ends = np.cumsum(lengths + 2)[:-1]
    codes = np.delete(codes, np.concatenate([ends - 2, ends - 1]))  # these span two texts
    encoded = pa.array(codes).dictionary_encode()
    matrix = sparse.csr_matrix(
        (
            np.ones(len(codes), dtype=np.float32),
            encoded.indices.to_numpy(zero_copy_only=False, writable=True),
            np.concatenate([[0], np.cumsum(lengths)]),
        ),
        shape=(len(texts), len(encoded.dictionary)),
    )
    matrix.sum_duplicates()
    return matrix


def _scaled_to(matrix: sparse.csr_matrix, length: float) -> sparse.csr_matrix:
    norms = np.sqrt(np.asarray(matrix.power(2).sum(axis=1)).ravel())
    matrix.data *= np.repeat(length / np.maximum(norms, 1e-9), np.diff(matrix.indptr))
    return matrix
