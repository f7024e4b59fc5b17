"""What speaks for a pair of rows being one thing. A score alone cannot tell a respelling from a sibling."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import permutations

import numpy as np

from agent.linkage.candidates import Indexes, Pairs, Scores, chunks, paired_off
from agent.linkage.vectors import Row, Vectors

_FURTHER_PAIRINGS = 2
_FULL_CODE = 4  # a shorter code is more easily shared by chance
_USUAL = 0.8  # the containment of a match, until clear pairs show otherwise
_TRIGRAMS_A_LETTER = 3
_NUMBER = re.compile(r"\d+")
_has_digit = _NUMBER.search


def contenders(
    candidates: Pairs, vectors: Vectors, left: Sequence[Row], right: Sequence[Row]
) -> tuple[Pairs, dict[str, Scores]]:
    """The candidates that may be matches, and their features.

    The rows are paired off by score, and then again with the earlier pairs forbidden. Nearly all of the
    later pairs are wrong, so as *decoys* they show what wrong pairs look like in these tables. The first
    pairs that have a clear lead show what right ones look like.
    """
    is_first = paired_off(candidates)
    is_kept = is_first.copy()
    for _ in range(_FURTHER_PAIRINGS):
        is_kept[~is_kept] = paired_off(candidates.where(~is_kept))
    pairs, is_first, lead = candidates.where(is_kept), is_first[is_kept], _lead(candidates)[is_kept]
    containment = _containment(pairs, vectors)
    clarity = np.maximum(lead, 0) ** 2 * is_first
    ones = np.ones(len(lead))
    return pairs, {
        "score": pairs.scores,
        "containment": containment,
        "code": _shared_code(pairs, left, right),
        "slip": _is_slip(pairs, vectors, left, right),
        "lead": lead,
        "usual_containment": ones * (containment @ clarity + _USUAL) / (clarity.sum() + 1),
        "surprise": _surprise(containment, containment[~is_first]),
        "constant": ones,
    }


def _surprise(values: Scores, decoys: Scores) -> Scores:
    """How seldom a decoy reaches each value: 1 for one in ten, 2 for one in a hundred."""
    reaching = len(decoys) - np.searchsorted(np.sort(decoys), values)
    surprise: Scores = np.log10((len(decoys) + 1) / (reaching + 1))
    return surprise


def _lead(pairs: Pairs) -> Scores:
    """How far a pair is ahead of its two rows' best other pairs, as a share of how far it could be."""
    rival = (_best_other(pairs.left, pairs.scores) + _best_other(pairs.right, pairs.scores)) / 2
    lead: Scores = np.maximum((pairs.scores - rival) / np.maximum(1 - rival, 1e-9), -1)
    return lead


def _best_other(rows: Indexes, scores: Scores) -> Scores:
    """For each pair, the best score among the other pairs of its row."""
    best, second = np.zeros((2, rows.max(initial=0) + 1))
    is_best = np.zeros(len(rows), dtype=bool)
    is_best[np.unique(rows, return_index=True)[1]] = True
    best[rows[is_best]] = scores[is_best]
    np.maximum.at(second, rows[~is_best], scores[~is_best])
    other: Scores = np.where(is_best, second[rows], best[rows])
    return other


def _containment(pairs: Pairs, vectors: Vectors) -> Scores:
    """Like the score, but in each column one side may say more, as with a subtitle."""
    result = np.empty(len(pairs.scores))
    for chunk in chunks(len(result), vectors.left, vectors.right):
        sides = vectors.left[pairs.left[chunk]].power(2), vectors.right[pairs.right[chunk]].power(2)
        whole = [(side @ vectors.columns).toarray() for side in sides]
        shared = [(a.multiply(b.sign()) @ vectors.columns).toarray() for a, b in (sides, sides[::-1])]
        inside = np.max(np.divide(shared, np.maximum(whole, 1e-9)), axis=0)
        result[chunk] = (inside * np.sqrt(whole[0] * whole[1])).sum(axis=1)
    return result


def _is_slip(pairs: Pairs, vectors: Vectors, left: Sequence[Row], right: Sequence[Row]) -> Scores:
    """Whether the rows differ by about one letter, which costs a short name much of its score.

    Another number is no slip: it is the next house, or the next model.
    """
    result = np.empty(len(pairs.scores))
    for chunk in chunks(len(result), vectors.left, vectors.right):
        ours, theirs = vectors.left[pairs.left[chunk]], vectors.right[pairs.right[chunk]]
        unshared = np.maximum(ours.getnnz(1), theirs.getnnz(1)) - ours.multiply(theirs).getnnz(1)
        result[chunk] = unshared <= _TRIGRAMS_A_LETTER
    for at in np.flatnonzero(result):
        a, b = (set(_NUMBER.findall(" ".join(row))) for row in (left[pairs.left[at]], right[pairs.right[at]]))
        result[at] = a <= b or b <= a
    return result


def _shared_code(pairs: Pairs, left: Sequence[Row], right: Sequence[Row]) -> Scores:
    """A code is a word with a digit, such as a model number or a phone. It counts less the more rows have it.

    It is shared wherever the other row has its characters: `fs3s` is in `dmcfs3 silver`.
    """
    texts = [" ".join(row) for row in (*left, *right)]
    codes = [tuple(filter(_has_digit, text.split())) for text in texts]
    holders = Counter(code for each in codes for code in set(each))
    letters = [text.replace(" ", "") for text in texts]
    result = np.zeros(len(pairs.scores))
    for rows, others in permutations((pairs.left.tolist(), (pairs.right + len(left)).tolist())):
        for at, (row, other) in enumerate(zip(rows, others, strict=True)):
            for code in codes[row]:
                if code in letters[other]:
                    elsewhere = holders[code] - 1 - (code in codes[other])
                    result[at] = max(result[at], min(len(code) / _FULL_CODE, 1) / (1 + elsewhere))
    return result
