"""Doubts that only a whole record shows, the labels that settle them, and absences that are no doubt."""

import json
from functools import partial

import pytest

from skipto import Wrapper, learn
from wrappers.drift.doubter import Doubter

NAMES = ["Sencha", "Assam Gold", "Earl Grey", "Rooibos", "White Peony", "Oolong", "Chai", "Green Pearl"]
KINDS = ["Loose leaf", "Bags", "Pressed cake"]
CARD = (
    '<div class="card"><h3>{name}</h3><p class="tags"><i>{maker}</i> <i>{kind}</i></p><p>Tel: {tel}</p></div>'
)
ODD = 5


def row(page, n):
    return {
        "name": f"{NAMES[n]} {'ABCD'[page]}",
        "maker": f"{NAMES[(n + page + 3) % 8]} Estate",
        "kind": KINDS[n % 3],
        "tel": f"({page + 2}{n}1) 555-01{n}{page}",
    }


def cards(page, odd=CARD):
    shown = ((odd if page and n == ODD else CARD).format(**row(page, n)) for n in range(len(NAMES)))
    return f'<h1>Teas</h1><div class="all">{"".join(shown)}</div>'


FIRST = cards(0), {"rows": [*(row(0, n) for n in range(3)), "..."]}


def doubts(wrapper, pages):
    """Those of learning, then those of a query with the saved wrapper."""
    wrapper.save("saved.wrapper.yaml")
    doubter = Doubter(wrapper := Wrapper.load("saved.wrapper.yaml"))
    for page in pages:
        doubter.add(wrapper.extract(page), "page", partial(str, page))
    return [*wrapper.profile.doubts, *doubter.take()]


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


ODD_CARDS = {
    "advert": CARD.replace("<h3>", "<small>Sponsored</small><h3>"),
    "hollow": '<div class="card promo"><h3>{name}</h3><a href="/join">Join</a></div>',
    "shifted": CARD.replace("<i>{maker}</i> ", ""),
    "passed_over": CARD.replace("<p>Tel: {tel}</p>", "<a>Call 212.555.0199</a>"),
}


@pytest.mark.parametrize("sign", ["advert", "shifted", "passed_over"])
def test_an_odd_row_is_doubted_until_its_label_is_added(sign):
    pages = [cards(page, ODD_CARDS[sign]) for page in (1, 2, 3)]
    first = doubts(learn([FIRST], pages), pages)[0]
    assert (first.sign, json.loads(first.label)["rows"][1]["name"]) == (sign, "Oolong B")
    assert not doubts(learn([FIRST, (pages[0], json.loads(first.label))], pages), pages)


@pytest.mark.parametrize("sign", ["advert", "hollow"])
def test_one_item_that_is_no_row_takes_its_like_from_unseen_pages(sign):
    pages = [cards(page, ODD_CARDS[sign]) for page in (1, 2, 3)]
    assert sign in [doubt.sign for doubt in doubts(learn([FIRST]), pages)]
    label = pages[0], {"rows": ["...", {"_not": "Oolong B"}, "..."]}
    wrapper = learn([FIRST, label, label])
    assert wrapper.extract(pages[2]) == {"rows": [row(3, n) for n in range(len(NAMES)) if n != ODD]}
    assert not doubts(wrapper, pages)


@pytest.mark.parametrize("is_seen", [True, False])
@pytest.mark.parametrize(
    ("instead", "is_doubted"),
    [("", False), ("<p>Closed for 2 weeks</p>", False), ("<a>Call 212.555.0199</a>", True)],
)
def test_a_missing_number_is_doubted_only_where_the_row_may_have_it(instead, is_doubted, is_seen):
    pages = [cards(page, CARD.replace("<p>Tel: {tel}</p>", instead)) for page in (1, 2)]
    found = doubts(learn([FIRST], pages * is_seen), pages)
    assert {doubt.path for doubt in found} == ({("rows", "tel")} if is_doubted else set())


def test_a_value_that_another_field_took_is_not_plainly_absent():
    def homes(*facts):
        items = ("".join(f"<li>{fact}</li>" for fact in each) for each in facts)
        return "".join(f"<article><ul>{item}</ul></article>" for item in items)

    rows = [{"beds": f"{n} beds", "area": f"{n}50 sq ft"} for n in (2, 3, 4)]
    wrapper = learn([(homes(*(each.values() for each in rows)), {"rows": rows})])
    later = homes(["5 beds", "900 sq ft"], ["410 sq ft"])
    assert (("rows", "area"), "null") in [(each.path, each.sign) for each in doubts(wrapper, [later])]


def facts(**shown):
    rows = (f'<p><span class="k">{name}</span><span class="v">{shown[name]}</span></p>' for name in shown)
    return f'<h1>Entry</h1><div class="facts">{"".join(rows)}</div>'


def test_a_page_that_lacks_a_captioned_number_is_not_doubted_for_another_of_its_form():
    data = {"phone": "(212) 555-0100", "fax": "(212) 555-0101"}
    wrapper = learn([(facts(Town="Ely", Phone=data["phone"], Fax=data["fax"]), data)])
    assert not doubts(wrapper, [facts(Town="Rye", Fax="(310) 555-0177")])
    assert doubts(wrapper, [facts(Town="Rye", Mobile="310-555-0166", Fax="(310) 555-0177")])


def test_a_value_under_another_caption_is_doubted_until_it_is_labelled():
    first = facts(Director="Ann Lee", Year="1999"), {"director": "Ann Lee"}
    later = [facts(Producer="Bo Diaz", Director=name, Year="2001") for name in ("Cy Oka", "Di Roy")]
    assert [(each.sign, each.value) for each in doubts(learn([first]), later[:1])] == [
        ("miscounted", "Bo Diaz")
    ]
    wrapper = learn([first, (later[0], {"director": "Cy Oka"})])
    assert wrapper.extract(later[1]) == {"director": "Di Roy"}
    assert not doubts(wrapper, later)


def test_a_value_that_runs_into_another_field_is_doubted():
    data = {"street": "4 Elm Road", "phone": "555-0100"}
    wrapper = learn([('<p class="street">4 Elm Road</p><p>Phone: 555-0100</p>', data)])
    (doubt,) = doubts(wrapper, ['<p class="street">9 Oak Lane Phone: 555-0111</p>'])[:1]
    assert (doubt.path, doubt.value) == (("street",), "9 Oak Lane Phone: 555-0111")
    page = '<p class="street">9 Oak Lane Phone: 555-0111</p>'
    assert not doubts(learn([(page, {"street": doubt.value, "phone": "555-0111"})]), [page])


def product(n, cost):
    related = "".join(f'<li><a>{NAMES[k]}</a><span class="cost">${n + 1}{k}.50</span></li>' for k in range(3))
    about = "<p>A fine tea for any time of the day, picked by hand and packed in a tin.</p>"
    own = f"<h1>{NAMES[n]}</h1><p>{cost} with tax</p>{about}"
    return f'<div class="own">{own}</div><ul class="more">{related}</ul>'


def priced(n):
    return product(n, f'<span class="cost">${n + 3}.25</span>')


def test_a_page_without_a_price_does_not_get_that_of_a_related_product():
    bare = product(3, "<em>Sold out</em>")
    wrapper = learn([(priced(0), {"cost": "$3.25"})], [priced(1), priced(2), bare])
    assert [wrapper.extract(page)["cost"] for page in (priced(2), bare)] == ["$5.25", None]


@pytest.mark.parametrize("wanted", ["old", "new"])
def test_a_second_price_is_doubted_until_either_is_labelled(wanted):
    prices = [{"old": f"${n}9.00", "new": f"${n}.75"} for n in (1, 2)]
    both = '<span class="cost old">{old}</span><span class="cost new">{new}</span>'
    sales = [product(n, both.format(**each)) for n, each in enumerate(prices, 3)]
    first, others = (priced(0), {"cost": "$3.25"}), [priced(1), priced(2), *sales]
    assert [each.sign for each in doubts(learn([first], others[:2]), sales)] == ["twin"] * 2
    wrapper = learn([first, (sales[0], {"cost": prices[0][wanted]})], others)
    assert wrapper.extract(sales[1]) == {"cost": prices[1][wanted]}
    assert not doubts(wrapper, others)


def test_a_sub_heading_is_doubted_and_one_label_takes_out_those_like_it():
    needs = ["2 red onions", "3 ripe pears", "salt", "1 cup of milk", "4 brown eggs"]

    def recipe(*heading):
        items = [*needs[:3], *(f"<strong>For the {each}:</strong>" for each in heading), *needs[3:]]
        return f'<ul class="needs">{"".join(f"<li>{each}</li>" for each in items)}</ul>'

    first, pages = (recipe(), {"needs": needs}), [recipe("sauce"), recipe("top")]
    assert [each.sign for each in doubts(learn([first]), pages)] == ["heading"] * 2
    wrapper = learn([first, (pages[0], {"needs": ["...", {"_not": "For the sauce:"}, "..."]})], pages)
    assert wrapper.extract(pages[1]) == {"needs": needs}


def paged(page, last, link):
    back = f'<a href="?page={page}">Previous</a> ' * bool(page)
    return f'{cards(page)}<p class="pager">{back}{link.format(page + 2) * (page < last)}</p>'


@pytest.mark.parametrize("last", [1, 2])
@pytest.mark.parametrize(
    "link",
    [
        '<a href="?page={}">Next</a>',
        '<a href="?page={}">»</a>',
        '<a class="next" href="?page={}"><i></i></a>',
    ],
)
def test_a_last_page_has_no_next_link_and_no_doubt(link, last):
    pages = [paged(page, last, link) for page in range(last + 1)]
    wrapper = learn([(pages[0], {**FIRST[1], "next_page": "?page=2"})], pages)
    assert [wrapper.extract(page)["next_page"] for page in pages] == [*["?page=2", "?page=3"][:last], None]
    assert not doubts(wrapper, pages)
