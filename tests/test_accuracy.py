"""The learner's accuracy on a fixed sample of each group of the corpus must not fall below a floor."""

from pathlib import Path
from statistics import fmean

import pytest

from benchmarks.corpus import sites
from wrappers.learner import learn_wrapper

CORPUS = Path(__file__).parents[2] / "shared" / "corpus"
UNLABELLED = 12
SAMPLES = {  # Every nth site by name, and the floor of their mean F1.
    "swde": (3, 0.99),
    "books": (2, 0.99),
    "wien": (4, 0.99),
    "lists": (3, 0.94),
    "recipes": (10, 0.93),
    "listings": (6, 0.965),
    "shops": (5, 0.955),
}

pytestmark = pytest.mark.skipif(not CORPUS.is_dir(), reason="the corpus is absent")


@pytest.mark.parametrize("group", SAMPLES)
def test_a_sample_of_the_group_scores_at_least_its_floor(group):
    step, floor = SAMPLES[group]
    scores = {}
    for site in sites(CORPUS, group)[::step]:
        wrapper = learn_wrapper(site.examples, site.unlabelled[:UNLABELLED]).wrapper
        scores[site.folder.name] = fmean(site.f1(wrapper.extract).values())
    assert fmean(scores.values()) >= floor, scores
