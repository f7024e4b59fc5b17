"""The demo's sites, their saved pages, and the wrappers learned from those."""

from collections import Counter
from dataclasses import asdict
from pathlib import Path

import pytest

from agent.demo import guide, listing
from agent.demo.data import restaurants
from sources.training import learn_from_file

CONFIG = Path(__file__).parents[3] / "config"
IN_GUIDE = [each for each in restaurants() if each.name]
LISTED = sorted((each for each in restaurants() if each.listed_as), key=lambda each: each.listed_as)


def learned(name):
    return learn_from_file(CONFIG / f"{name}.examples.yaml").wrapper


def text(number):
    return number and str(number)


def test_the_data_has_the_awkward_cases():
    assert min(len(IN_GUIDE), len(LISTED)) >= 60
    assert Counter(each.name for each in IN_GUIDE).most_common(1)[0][1] == 2
    assert max(len({address.city for address in each.addresses}) for each in IN_GUIDE) >= 3
    assert sum(each.listed_as not in (None, each.name) for each in IN_GUIDE) >= 10
    for field in ("decor", "cost", "review", "listed_as", "cards", "note"):
        assert not all(getattr(each, field) for each in IN_GUIDE)


def test_neither_site_alone_can_answer_the_question():
    listed = "".join(listing.page("/dining", {"page": str(number)}) for number in range(1, 6))
    assert not any(word in listed for word in ("seafood", "$", "Los Angeles"))
    assert not any("Visa" in guide.page(guide.link(each), {}) for each in IN_GUIDE)


@pytest.mark.parametrize("path", sorted(CONFIG.glob("pages/*.html")), ids=lambda path: path.stem)
def test_a_saved_page_is_what_the_site_serves(path):
    match path.stem.split("-"):
        case ["guide", cuisine, number]:
            served = guide.page("/search", {"cuisine": cuisine, "page": number})
        case ["review", number]:
            served = guide.page(f"/restaurant/{number}", {})
        case [_, number]:
            served = listing.page("/dining", {"page": number})
    assert path.read_text("utf-8") == served


def test_every_search_is_read_as_it_was_made():
    wrapper = learned("guide")
    for cuisine in {each.cuisine for each in IN_GUIDE} | {"martian"}:
        hits = [each for each in IN_GUIDE if each.cuisine == cuisine]
        for number, start in enumerate(range(0, len(hits) or 1, 8), 1):
            assert wrapper.extract(guide.page("/search", {"cuisine": cuisine, "page": str(number)})) == {
                "result_count": str(len(hits)),
                "next_page": f"/search?cuisine={cuisine}&page={number + 1}" if hits[start + 8 :] else None,
                "results": [
                    {"name": each.name, "food": str(each.food), "link": f"/restaurant/{each.number}"}
                    for each in hits[start : start + 8]
                ],
            }


def test_every_review_is_read_as_it_was_made():
    wrapper = learned("review")
    for each in IN_GUIDE:
        assert wrapper.extract(guide.page(guide.link(each), {})) == {
            "name": each.name,
            "food": text(each.food),
            "decor": text(each.decor),
            "service": text(each.service),
            "cost": each.cost and f"${each.cost}",
            "review": each.review,
            "addresses": [asdict(address) for address in each.addresses],
        }


def test_every_listing_is_read_as_it_was_made():
    wrapper = learned("listing")
    pages = [wrapper.extract(listing.page("/dining", {"page": str(number)})) for number in range(1, 6)]
    assert [page["next_page"] for page in pages] == [*(f"/dining?page={n}" for n in range(2, 6)), None]
    assert [row for page in pages for row in page["restaurants"]] == [
        {
            "name": each.listed_as,
            "address": listing.street(each),
            "phone": listing.phone(each),
            "review": each.note,
            "cards": list(each.cards),
        }
        for each in LISTED
    ]
