"""Choosing, without labels or a threshold, which pairs are matches.

A pair's features give its evidence: the log of how much likelier they are for a match than for a wrong
pair. The share of rows with a partner, which is estimated from that evidence, says how much is enough.
"""

from collections.abc import Mapping

import numpy as np
from scipy.special import expit, logit

from agent.linkage.candidates import Pairs, Scores, paired_off

WEIGHTS = {
    "score": 0.2,
    "containment": 4.4,
    "code": 3.7,
    "slip": 3.4,
    "lead": 4.6,
    "usual_containment": -5.5,
    "surprise": 0.8,
    "constant": -1.8,
}
"""Fitted by `benchmarks.linkage_weights`."""

_ROUNDS = 50


def matches(pairs: Pairs, features: Mapping[str, Scores]) -> Pairs:
    """The pairs that are likelier right than wrong, likeliest first. Equal rows always match."""
    evidence = np.sum([weight * features[name] for name, weight in WEIGHTS.items()], axis=0).round(6)
    evidence[pairs.scores == 1] = np.inf
    order = np.argsort(-evidence, kind="stable")
    pairs, evidence = pairs.where(order), evidence[order]
    return pairs.where(evidence + logit(_share_right(evidence[paired_off(pairs)])) > 0)


def _share_right(evidence: Scores) -> float:
    """By expectation-maximisation, with Laplace's rule so that it is never none or all."""
    share = 0.5
    for _ in range(_ROUNDS):
        share = (expit(evidence + logit(share)).sum() + 1) / (len(evidence) + 2)
    return share
