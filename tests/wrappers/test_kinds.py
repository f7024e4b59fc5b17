"""Each made-up kind of site must be read back exactly. The weights are fitted on another seed."""

import random

import pytest

from benchmarks.kinds import SITES, name, pages_of, phone
from benchmarks.labels import first_rows
from skipto import learn


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("kind", SITES)
def test_one_page_and_three_rows_teach_the_whole_site(kind, seed):
    (page, data), *others = pages = pages_of(kind, seed)
    wrapper = learn([(page, first_rows(data))], [page for page, _ in others])
    assert [wrapper.extract(page) for page, _ in pages] == [data for _, data in pages]


def test_a_bare_layout_whose_rule_fits_a_richer_one_is_learned_after_it():
    def listing(seed):
        rng = random.Random(seed)
        shops = [{"street": name(rng), "phone": phone(rng) if n % 3 else None} for n in range(7)]
        bare, rich = "<li><p>{street}</p></li>", "<li><p>{phone}<br>{street}</p></li>"
        html = "".join((rich if shop["phone"] else bare).format(**shop) for shop in shops)
        return f"<ul>{html}</ul>", {"shops": shops}

    page, data = listing(2)
    assert learn([listing(1)]).extract(page) == data


def test_a_heading_that_is_marked_up_as_a_row_does_not_bend_the_rule_for_values():
    values = ["2 red onions", "3 ripe pears", "4 brown eggs", "salt", "1 cup of cold milk"]
    page = "<ul>" + "".join(f"<li>{each}</li>" for each in ["For the base:", *values]) + "</ul>"
    assert learn([(page, {"needs": [*values[:3], "..."]})]).extract(page) == {"needs": values}


def _goods(*rows):
    items = "".join(
        f'<li><h3 class="title">{title}</h3><p class="cost">{cost}</p></li>' for title, cost in rows
    )
    return f"<h1>Teas</h1><ul>{items}</ul>"


TEAS = ["Assam", "Earl Grey", "Oolong", "Sencha", "Pu Erh", "Chai", "Matcha", "Rooibos", "Mint"]


def test_one_label_of_a_sale_price_settles_all_of_them():
    rows = [{"title": tea, "cost": f"${n + 2}.{n}5"} for n, tea in enumerate(TEAS)]
    sale = '<span class="was">$19.99</span> now '
    page = _goods(*((row["title"], sale * (n > 4) + row["cost"]) for n, row in enumerate(rows)))
    assert learn([(page, {"rows": [*rows[:3], "...", rows[5], "..."]})]).extract(page) == {"rows": rows}


def test_a_badge_in_a_title_is_doubted():
    page = _goods(
        *(('<span class="flag">New</span> ' * (n in (4, 7)) + tea, "$4") for n, tea in enumerate(TEAS))
    )
    wrapper = learn([(page, {"rows": [*({"title": tea} for tea in TEAS[:3]), "..."]})])
    assert [(doubt.sign, doubt.value) for doubt in wrapper.profile.doubts] == [("badge", "New Pu Erh")]


@pytest.mark.parametrize(
    "cost", ["<del>$9</del> $4", '$4<sup><a href="#n">1</a></sup>', "<span hidden>0004</span>$4"]
)
def test_a_value_that_is_all_of_its_element_but_the_noise_is_not_doubted(cost):
    page = _goods(*((tea, cost if n > 4 else f"${n + 1}") for n, tea in enumerate(TEAS)))
    wrapper = learn([(page, {"rows": [*({"title": TEAS[n], "cost": f"${n + 1}"} for n in range(3)), "..."]})])
    assert wrapper.extract(page)["rows"][5]["cost"] == "$4"
    assert not wrapper.profile.doubts
