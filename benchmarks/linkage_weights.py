"""Fits the weights in agent/linkage/choice.py, and scores each kind of data with weights fitted without it.

python -m benchmarks.linkage_weights CORPUS/linkage
"""

import argparse
import random
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import mean
from typing import NamedTuple
from unittest.mock import patch

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from agent.linkage import candidates, choice
from agent.linkage.candidates import Scores
from agent.linkage.features import contenders
from agent.linkage.similarity import plain
from agent.linkage.vectors import Row, vectorise
from benchmarks.invented_tables import Tables
from benchmarks.linkage import cases, f1, ours, thinned, without

_SHARES_AND_ROWS = [
    (1, None),
    (0.3, None),
    (0.3, None),
    (0.05, None),
    (0, None),
    (1, 60),
    (0.3, 150),
    (0.5, 12),
]
_FIRST_SEED = 100  # far from those that `accuracy` uses
_RIDGE = 1e-5


class Sample(NamedTuple):
    """The pairs that two tables' rows are first paired off in."""

    kind: str
    features: Scores
    is_right: Scores


def samples(corpus: Path) -> Iterator[Sample]:
    for kind, case in cases(corpus, _FIRST_SEED):
        for seed, (kept, rows) in enumerate(_SHARES_AND_ROWS, _FIRST_SEED):
            tables = thinned(case, kept, seed)
            yield _sample(kind, _smaller(tables, rows, seed) if rows else tables)


def _smaller(tables: Tables, rows: int, seed: int) -> Tables:
    left, right, truth = tables
    rng, share, partners = random.Random(-seed), rows / min(len(left), len(right)), dict(truth)
    taken = set(partners.values())
    gone = {key for key in left[0].to_pylist() if rng.random() > share}
    others = {key for key in right[0].to_pylist() if key not in taken and rng.random() > share}
    return without(left, gone), without(right, others | set(map(partners.get, gone))), truth


def _sample(kind: str, tables: Tables) -> Sample:
    sides: list[dict[Row, object]] = [
        {
            tuple(plain(value or "") for value in values): key
            for key, *values in map(dict.values, table.to_pylist())
        }
        for table in tables[:2]
    ]
    left, right = map(sorted, sides)
    vectors = vectorise(left, right)
    pairs, features = contenders(candidates.nearest(vectors.left, vectors.right), vectors, left, right)
    first = candidates.paired_off(pairs)
    keys = ((sides[0][left[a]], sides[1][right[b]]) for a, b in zip(pairs.left, pairs.right, strict=True))
    is_right = np.array([pair in tables[2] for pair in keys], dtype=float)
    return Sample(kind, np.column_stack([features[name] for name in choice.WEIGHTS])[first], is_right[first])


def fit(known: Sequence[Sample]) -> dict[str, float]:
    """Logistic regression, given each sample's true odds, since a link estimates those for itself.

    Each kind of data counts alike, and a sample counts much the same however many true pairs it has.
    """
    kinds, sizes = Counter(each.kind for each in known), [len(each.is_right) for each in known]
    rights = np.array([each.is_right.sum() for each in known])
    odds = np.log((rights + 1) / (sizes - rights + 1)).repeat(sizes)
    counts = (1 / (rights + 30) / [kinds[each.kind] for each in known]).repeat(sizes)
    counts /= counts.sum()
    x, y = np.vstack([each.features for each in known]), np.concatenate([each.is_right for each in known])

    def loss(weights: Scores) -> tuple[float, Scores]:
        z = x @ weights + odds
        value = counts @ (np.logaddexp(0, z) - y * z) + _RIDGE * weights @ weights / 2
        return value, x.T @ (counts * (expit(z) - y)) + _RIDGE * weights

    weights = minimize(loss, np.zeros(x.shape[1]), jac=True, tol=1e-9).x
    return dict(zip(choice.WEIGHTS, weights.round(1).tolist(), strict=True))


def main(corpus: Path) -> None:
    known = list(samples(corpus))
    print(fit(known))
    print("| Left out | Columns | All partners | Few partners |\n|---|---|---|---|")
    for kind, case in cases(corpus, seed=1):
        with patch.dict(choice.WEIGHTS, fit([each for each in known if each.kind != kind])):
            tried = [thinned(case, 1, 1), *(thinned(case, 0.3, seed) for seed in range(1, 6))]
            whole, *few = (f1(ours(left, right), truth) for left, right, truth in tried)
        print(f"| {kind} | {', '.join(case[0].column_names[1:])} | {whole:.3f} | {mean(few):.3f} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    main(parser.parse_args().corpus)
