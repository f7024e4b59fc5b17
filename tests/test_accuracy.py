"""The learner's accuracy on a fixed sample of each group of the corpus must not fall below a floor."""

from pathlib import Path
from statistics import fmean

import pytest

from benchmarks.corpus import sites
from benchmarks.finding.like import scores as like_scores
from benchmarks.finding.tasks import fields_of, like_tasks
from wrappers.learner import learn_wrapper
from wrappers.like import learn_like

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
LIKE_KIND, LIKE_SITES, LIKE_FLOOR = "listings/court-*", 3, 0.78
"""Those of the kind with the smallest pages are taken, since they cost least."""

pytestmark = pytest.mark.skipif(not CORPUS.is_dir(), reason="the corpus is absent")


@pytest.mark.parametrize("group", SAMPLES)
def test_a_sample_of_the_group_scores_at_least_its_floor(group):
    step, floor = SAMPLES[group]
    scores = {}
    for site in sites(CORPUS, group)[::step]:
        wrapper = learn_wrapper(site.examples, site.unlabelled[:UNLABELLED]).wrapper
        scores[site.folder.name] = fmean(site.f1(wrapper.extract).values())
    assert fmean(scores.values()) >= floor, scores


def test_sites_that_are_learned_from_three_others_score_at_least_their_floor(tmp_path):
    scores = {}
    for task in sorted(like_tasks(CORPUS, LIKE_KIND), key=lambda task: len(task.site.pages[0]))[:LIKE_SITES]:
        known = fields_of(task.site) & {path for site, _ in task.teachers for path in fields_of(site)}
        wrapper = learn_like(task.wrappers(tmp_path), [("page", task.site.pages[0])]).learned.wrapper
        own = like_scores(task.site, wrapper, sorted(known))
        scores[task.site.folder.name] = fmean(f1 for f1, _ in own.values())
    assert fmean(scores.values()) >= LIKE_FLOOR, scores
