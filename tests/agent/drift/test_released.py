"""A wrapper saved in format 1, as learned from the garden and kitchen aisles, is checked and repaired."""

import json
from pathlib import Path

import pytest

from tests.agent.drift.shop import GOODS, ROWS, aisle_page, skipto
from tests.agent.drift.test_queries import swap_columns

SAVED = Path(__file__).parent / "saved/format-1.wrapper.yaml"


def rename_classes(text):
    return text.replace('"goods"', '"stock"').replace('"good"', '"line"')


@pytest.mark.parametrize(("change", "kind"), [(swap_columns, "swapped"), (rename_classes, "missing")])
def test_a_format_1_profile_serves_check_and_repair(change, kind, tmp_path):
    page, repaired = tmp_path / "office.html", tmp_path / "new.yaml"
    page.write_text(aisle_page("office"))
    skipto("check", SAVED, page)
    page.write_text(change(aisle_page("office")))
    faults = json.loads(skipto("check", SAVED, page, "--json", code=3).stdout)["faults"]
    assert {fault["kind"] for fault in faults} == {kind}
    skipto("repair", SAVED, page, "-o", repaired)
    assert json.loads(skipto("extract", repaired, page).stdout)["data"]["goods"] == [
        {name: good[name] for name in ("title", "price", "added", "link")} for good in GOODS["office"][:ROWS]
    ]
