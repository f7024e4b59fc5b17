"""The check that runs in every query."""

import re
from pathlib import Path

import pytest

from agent.errors import ProblemWarning
from skipto import Agent, SkiptoError
from tests.agent.drift.shop import AISLES, GOODS, PAGES, ROWS, skipto

PRICES = "SELECT price_text FROM aisle_goods"
MAKERS = "SELECT maker FROM item WHERE name = 'garden'"


def swap_columns(text):
    return re.sub(r"(<t[dh]>[^<]*</t[dh]>)(<t[dh]>[^<]*</t[dh]>)</tr>", r"\2\1</tr>", text)


def move_maker(text):
    return re.sub(r'<li>Maker: <b class="by">(.*?)</b></li>', r"<dl><dt>Maker</dt><dd>\1</dd></dl>", text)


def rename_maker(text):
    return re.sub(r'<li>Maker: <b class="by">(.*?)</b>', r'<li>Made by <i class="firm">\1</i>', text)


def move_next(text):
    return re.sub(
        r'<div class="pager"><a class="onward"(.*?)>Next</a></div>', r"<nav><a\1>More</a></nav>", text
    )


def cut_list(text):
    """A second table begins after two rows."""
    rows = text.split('<tr class="good">')
    if len(rows) > 3:
        rows[2] += '</table><div class="advert">Free delivery</div><table class="rest">'
    return '<tr class="other">'.join(['<tr class="good">'.join(rows[:3]), *rows[3:]])


def test_an_unchanged_site_answers_with_no_problem(shop):
    result = shop.query("SELECT price_text, maker FROM aisle_goods JOIN item ON link = item._url", "--strict")
    assert sorted(result.rows) == sorted((g["price"], g["maker"]) for a in AISLES[:2] for g in GOODS[a])


def test_a_search_without_results_is_no_drift(shop):
    shop.register(["garden", "cellar"])
    assert len(shop.query(PRICES, "--strict").rows) == PAGES * ROWS


def test_swapped_columns_fail_with_samples_and_the_command_that_repairs(shop):
    shop.change(swap_columns)
    result = shop.query(PRICES, code=3)
    first = GOODS["garden"][0]
    assert not result.rows
    assert re.search(
        rf'goods.price: .*\n +was +"\{first["price"]}.*\n +now +"{first["added"]}', result.stderr
    )
    assert "run: skipto repair -c sources.yaml aisle" in result.stderr


def test_a_partial_query_goes_on(shop):
    shop.change(move_maker)
    result = shop.query(MAKERS, "--partial", code=4)
    assert result.rows == [(None,)] * PAGES * ROWS
    assert shop.query("SELECT source, field, kind FROM _problems").rows == [("item", "maker", "drift")]


@pytest.mark.parametrize(
    ("change", "sound", "broken"),
    [
        (move_maker, "SELECT weight FROM item", MAKERS),
        (swap_columns, "SELECT title FROM aisle_goods", PRICES),
    ],
)
def test_only_the_fields_that_a_query_uses_count(shop, change, sound, broken):
    shop.change(change)
    assert len(shop.query(sound).rows) == 2 * PAGES * ROWS
    shop.query(broken, code=3)


def test_a_field_in_a_filter_counts(shop):
    shop.change(move_maker)
    shop.query("SELECT count(*) FROM item WHERE maker LIKE 'P%'", code=3)


def test_a_lost_next_link_fails_although_no_column_names_it(shop):
    shop.change(move_next)
    assert "next_page: finds nothing" in shop.query(PRICES, code=3).stderr


def test_lost_links_fail_a_query_on_the_pages_behind_them(shop):
    shop.change(lambda text: re.sub(r'<a (href="/item[^"]*")>([^<]*)</a>', r"\2 <area \1>", text))
    assert "goods.link" in shop.query(MAKERS, code=3).stderr


def test_a_list_cut_short_fails(shop):
    shop.change(cut_list)
    assert f"finds 2 of the {ROWS} rows" in shop.query(PRICES, code=3).stderr


def test_one_changed_input_is_not_drowned(shop):
    shop.register(AISLES)
    shop.change(swap_columns, "/office")
    assert "name = 'office'" in shop.query(PRICES, code=3).stderr
    assert len(shop.query(f"{PRICES} WHERE name <> 'office'").rows) == 3 * PAGES * ROWS


def test_one_changed_host_is_not_drowned(shop):
    other = shop.site.url.replace("127.0.0.1", "localhost")
    shop.register(pages=[f"{url}/{{name}}" for url in (shop.site.url, other)])
    shop.change(move_maker, "localhost")
    assert "(localhost:" in shop.query("SELECT maker FROM item", code=3).stderr


@pytest.mark.parametrize("change", [move_maker, (GOODS["garden"][4]["maker"], "12345")])
def test_one_odd_page_is_at_most_a_problem(shop, change):
    shop.change(change, "garden-4$")
    assert len(shop.query(MAKERS).rows) == PAGES * ROWS


def test_one_odd_value_is_listed(shop):
    shop.change((GOODS["garden"][1]["title"], "404"), "/garden$")
    shop.query("SELECT title FROM aisle_goods")
    assert shop.query("SELECT field, kind FROM _problems").rows == [("goods.title", "odd")]


def test_a_limit_does_not_hide_drift(shop):
    shop.change(swap_columns)
    shop.query(f"{PRICES} LIMIT 2", code=3)


def test_a_login_page_is_a_failure_but_no_drift(shop):
    shop.change(lambda _: '<h1>Sign in</h1><form><input type="password"></form>', "/item/")
    assert "skipto repair" not in shop.query(MAKERS, code=1).stderr


def test_python_raises_or_warns(shop):
    shop.change(swap_columns)
    with Agent() as agent:
        agent.register("shelf", examples="aisle.examples.yaml", pages=f"{shop.site.url}/garden")
        with pytest.raises(SkiptoError, match=r"skipto repair .*aisle\.wrapper\.yaml PAGE"):
            agent.query("SELECT price FROM shelf_goods")
        with pytest.warns(ProblemWarning, match="incomplete"):
            assert not agent.query("SELECT price FROM shelf_goods", partial=True).complete


def test_a_field_that_is_gone_from_every_page_is_at_least_a_problem(shop):
    shop.change(lambda text: re.sub(r"<li>Maker:.*?</li>", "", text))
    shop.query(MAKERS)
    assert shop.query("SELECT field, kind FROM _problems").rows == [("maker", "odd")]


def test_values_that_gain_their_caption_fail(shop):
    shop.change(lambda text: text.replace("<td>$", "<td>Price: $"))
    assert "goods.price" in shop.query(PRICES, code=3).stderr


def test_listed_inputs_of_one_page_each_are_also_judged_together(shop):
    codes = ", ".join(f"garden-{number}" for number in range(6))
    source = f"examples: item.examples.yaml, pages: '{shop.site.url}/item/{{code}}'"
    Path("sources.yaml").write_text(f"sources: {{item: {{{source}, inputs: {{code: [{codes}]}}}}}}")
    assert len(shop.query("SELECT maker FROM item", "--strict").rows) == 6
    shop.change(rename_maker)
    shop.query("SELECT maker FROM item", "--refresh", code=3)
    skipto("check", code=3)
