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
