"""`skipto check` and `skipto repair` on registered sources."""

import json
import re
from pathlib import Path

from tests.agent.drift.shop import AISLES, GOODS, item_page, skipto
from tests.agent.drift.test_queries import MAKERS, PRICES, move_maker, move_next, rename_maker, swap_columns

GARDEN_MAKERS = sorted((good["maker"],) for good in GOODS["garden"])


def healths(*words, code=0):
    lines = map(json.loads, skipto("check", "--json", *words, code=code).stdout.splitlines())
    return {line["source"]: line for line in lines}


def test_an_unchanged_site_is_healthy_and_nothing_is_stored(shop):
    assert [each["status"] for each in healths("-c", "sources.yaml").values()] == ["healthy"] * 2
    assert not Path(".skipto/pages.sqlite").exists()
    assert "Nothing is broken" in skipto("repair", "item", code=1).stderr


def test_a_check_is_not_fooled_by_stored_pages(shop):
    shop.query(MAKERS)
    shop.change(move_maker)
    found = healths(code=3)
    assert (found["aisle"]["status"], found["item"]["status"]) == ("healthy", "broken")
    assert [fault["field"] for fault in found["item"]["faults"]] == ["maker"]
    assert found["item"]["repair"] == "skipto repair -c sources.yaml item"


def test_a_check_names_the_one_input_that_changed(shop):
    shop.register(AISLES)
    shop.change(swap_columns, "/office")
    assert re.search(r"aisle: broken.*name = 'office'\.\n", skipto("check", "aisle", code=3).stdout)


def test_pages_that_cannot_be_read_fail_without_a_repair(shop):
    shop.change(lambda _: '<h1>Sign in</h1><form><input type="password"></form>', "/item/")
    item = healths(code=1)["item"]
    assert (item["status"], item["repair"]) == ("failed", None)


def test_an_unlisted_input_needs_a_sample_or_an_earlier_query(shop):
    config = Path("sources.yaml")
    config.write_text(re.sub(r" +inputs:.*\n", "", config.read_text()))
    assert "sample: {name: VALUE}" in healths("aisle")["aisle"]["note"]
    shop.query(f"{PRICES} WHERE name = 'garden'")
    shop.change(swap_columns)
    assert healths("aisle", code=3)["aisle"]["status"] == "broken"


def test_a_repair_restores_the_answer_and_keeps_the_old_wrapper_and_pages(shop):
    shop.query(MAKERS)
    old = Path("item.wrapper.yaml").read_bytes()
    shop.change(rename_maker)
    shop.query(MAKERS, "--refresh", code=3)
    assert re.search(r'class="by">\) +either.*\n.*class="firm"', skipto("repair", "item").stdout)
    assert sorted(shop.query(MAKERS, "--refresh", "--strict").rows) == GARDEN_MAKERS
    assert Path("item.wrapper.old-1.yaml").read_bytes() == old
    assert GOODS["garden"][0]["maker"] in skipto("extract", "item.wrapper.yaml", "item.html").stdout


def test_learning_again_keeps_a_repair(shop):
    shop.change(move_maker)
    skipto("repair", "-c", "sources.yaml", "item")
    examples = Path("item.examples.yaml")
    examples.write_text(re.sub(r', "weight": "[^"]*"', "", examples.read_text()))
    assert sorted(shop.query(MAKERS).rows) == GARDEN_MAKERS
    assert "weight" not in Path("item.wrapper.yaml").read_text().partition("learned:")[0]
    skipto("learn", examples)
    assert sorted(shop.query(MAKERS).rows) == GARDEN_MAKERS


def test_swapped_columns_and_a_moved_next_link_are_repaired(shop):
    before = shop.query(PRICES).rows
    shop.change(lambda text: move_next(swap_columns(text)))
    assert "--refresh" in skipto("repair", "aisle").stderr
    assert shop.query(PRICES, "--refresh", "--strict").rows == before


def test_a_repair_of_one_input_never_breaks_the_others(shop):
    shop.change(swap_columns, "/kitchen")
    assert "no rule reads both" in skipto("repair", "aisle", code=1).stderr
    assert not list(Path().glob("*.old-*"))


def test_when_unsure_it_asks_for_a_label_and_takes_it(shop):
    for number, good in enumerate(GOODS["office"][:4]):
        other = GOODS["attic"][number]["weight"]
        facts = f'<li><i class="a">{other}</i></li><li><i class="b">{good["weight"]}</i></li>'
        Path(f"new-{number}.html").write_text(re.sub(r"<li>Weight.*</ul>", f"{facts}</ul>", item_page(good)))
    words = ("repair", "item.wrapper.yaml", "new-*.html", "-o", "new.yaml")
    assert "weight needs a label" in skipto(*words, code=1).stderr
    assert not Path("new.yaml").exists()
    label = {"page": "new-0.html", "data": {"weight": GOODS["office"][0]["weight"]}}
    Path("labels.json").write_text(json.dumps([label]))
    skipto(*words, "--labels", "labels.json")
    assert GOODS["office"][3]["weight"] in skipto("extract", "new.yaml", "new-3.html").stdout


def test_wrong_usage_is_explained(shop):
    assert "name of its own" in skipto("repair", "item.wrapper.yaml", "item.html", code=2).stderr
    assert "Give the pages" in skipto("check", "item.wrapper.yaml", code=2).stderr
    assert "has no source itme" in skipto("check", "itme", code=1).stderr


def test_an_input_with_one_changed_page_does_not_hold_up_a_repair(shop):
    shop.change(rename_maker)
    shop.change(
        lambda text: re.sub(r'<tr class="good">(?!.*kitchen-4").*\n|<a class="onward".*?</a>', "", text),
        "/kitchen$",
    )
    assert healths("item", code=3)["item"]["note"] == ""
    skipto("repair", "item")
    assert shop.query("SELECT maker FROM item WHERE name = 'kitchen'").rows == [
        (GOODS["kitchen"][4]["maker"],)
    ]
