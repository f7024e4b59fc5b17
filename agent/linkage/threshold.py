"""Choosing, without labels, the score from which a pair counts as a match.

The rows are paired off, best first. Then they are paired off again with the first pairs forbidden.
These *decoys* show what scores wrong pairs reach in this data, as in a target-decoy search.
"""

import numpy as np
from numpy.typing import NDArray

from agent.linkage.candidates import Pairs, Scores

WARY = 0.68
"""The threshold where hardly any row has a partner, so that a best pair is probably a coincidence."""
TRUSTING = 0.28
"""The threshold where every row has a partner, so that a best pair is probably right."""
SURE = 0.9
"""No threshold is set above this."""

_DOUBT = 10  # as if this many more rows had no partner: a handful of pairs proves little


def choose(pairs: Pairs, rows: int) -> float:
    """The threshold for candidate `pairs` between two sides, of which the smaller has `rows` rows."""
    first = _paired_off(pairs)
    others = pairs.where(~first)
    best, decoys = pairs.scores[first], others.scores[_paired_off(others)]
    right = _expected_right(best, decoys)
    matches = float(right.max(initial=0))
    by_overlap = WARY - (WARY - TRUSTING) * matches / (rows + _DOUBT)
    if not matches:
        return by_overlap
    expected_f1 = 2 * right / (np.arange(1, len(best) + 1) + matches)
    # Where rows are much alike, wrong pairs score high, and the decoys raise the threshold above them.
    refused = best[expected_f1.argmax() + 1 :]
    by_decoys = float(refused[0]) + 1e-4 if len(refused) else 0.0
    return min(SURE, max(by_overlap, by_decoys))


def _expected_right(best: Scores, decoys: Scores) -> Scores:
    """For each n, how many of the n best pairs are right, if the wrong ones score as the decoys do."""
    taken = np.arange(1.0, len(best) + 1)
    if not len(decoys):
        return taken
    low = np.median(decoys)
    wrong_share = min(1.0, float(np.sum(best <= low) / np.sum(decoys <= low)))
    expected: Scores = taken - wrong_share * np.searchsorted(-decoys, -best, side="right")
    return expected


def _paired_off(pairs: Pairs) -> NDArray[np.bool_]:
    chosen = np.zeros(len(pairs.scores), dtype=bool)
    left_taken, right_taken = set(), set()
    for index, (left, right) in enumerate(zip(pairs.left.tolist(), pairs.right.tolist(), strict=True)):
        if left not in left_taken and right not in right_taken:
            left_taken.add(left)
            right_taken.add(right)
            chosen[index] = True
    return chosen
