"""The demo's sites are redesigned. What the wrapper read before is what it must read after a repair."""

from functools import cache
from pathlib import Path

import pytest

from agent.demo import guide, listing
from agent.demo.data import restaurants
from sources.training import learn_from_file
from tests.wrappers.drift import mutations
from wrappers.drift.check import check
from wrappers.repair.relearning import repair

CONFIG = Path(__file__).parents[3] / "config"
SEARCHES = [("seafood", "1"), ("seafood", "3"), ("italian", "1"), ("thai", "1")]
PAGES = {
    "guide": [guide.page("/search", {"cuisine": cuisine, "page": page}) for cuisine, page in SEARCHES],
    "review": [guide.page(guide.link(each), {}) for each in restaurants() if each.name][::6],
    "listing": [listing.page("/dining", {"page": page}) for page in "25"],
}


@cache
def learned(site):
    return learn_from_file(CONFIG / f"{site}.examples.yaml").wrapper


def named(texts):
    return [(f"page {number}", text) for number, text in enumerate(texts)]


@pytest.mark.parametrize("site", PAGES)
@pytest.mark.parametrize("mutation", mutations.REDESIGNS)
def test_a_redesign_is_noticed_and_repaired_if_it_does_harm(site, mutation, seed=1):
    wrapper, old = learned(site), PAGES[site]
    new = list(map(mutation(seed), old))
    assert new != old
    records = list(map(wrapper.extract, old))
    is_harmed = list(map(wrapper.extract, new)) != records
    done = repair(wrapper, named(new))
    assert bool(done.verdict.faults) == is_harmed
    assert not done.unsure
    assert list(map((done.wrapper or wrapper).extract, new)) == records
    assert not check(done.wrapper or wrapper, named(new)).faults


@pytest.mark.parametrize("site", PAGES)
def test_harmless_changes_stay_quiet(site):
    wrapper, pages = learned(site), PAGES[site]
    for seed, mutation in enumerate(mutations.HARMLESS):
        pages = list(map(mutation(seed), pages))
    assert list(map(wrapper.extract, pages)) == list(map(wrapper.extract, PAGES[site]))
    assert not check(wrapper, named(pages)).faults
    assert not [page for page in named(pages) if check(wrapper, [page]).faults]


def test_a_search_without_results_stays_quiet():
    assert not check(learned("guide"), named([guide.page("/search", {"cuisine": "martian"})])).faults


def test_pages_that_all_lack_an_optional_field_stay_quiet():
    pages = [guide.page(guide.link(each), {}) for each in restaurants() if each.name and not each.cost]
    assert len(pages) > 1
    assert not check(learned("review"), named(pages)).faults
