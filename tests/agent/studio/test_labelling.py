"""What pointing does to the labels, and what the learner then reads."""

import pytest

from tests.agent.studio.client import Refused

NAMES = ["Ada", "Bram", "Cleo", "Dov", "Edda", "Finn"]
CITIES = ["Oslo", "Lima", "Bern", "Riga", "Doha", "Pisa"]
PEOPLE = list(zip(NAMES, CITIES, strict=True))
CARDS = "<h1>Staff</h1><div id=all>{}</div><p>The end</p>".format(
    "".join(f"<div class=card><b>{name}</b> of <i>{city}</i></div>" for name, city in PEOPLE)
)


def test_a_list_that_is_begun_in_a_later_row_has_the_earlier_ones_too(page):
    staff = page(CARDS)
    staff.add("name", "Cleo", kind="table")
    staff.add("city", "Doha", parent=["rows"])
    assert staff.rows("rows") == PEOPLE
    staff.act("undo")
    staff.act("undo")
    assert staff.view["fields"] == []
    staff.act("redo")
    assert staff.rows("rows") == [(name,) for name in NAMES]


def test_one_cell_gives_each_row_once_and_a_header_of_plain_cells_is_dropped(page):
    rows = "".join(f"<tr><td>{name}</td><td>{city}</td></tr>" for name, city in [("Name", "City"), *PEOPLE])
    staff = page(f"<table>{rows}</table>")
    staff.add("name", "Cleo", kind="table")
    staff.here("drop-row", path=["rows"], row=staff.at("Name"))
    assert staff.rows("rows") == [(name,) for name in NAMES]


def test_a_second_value_makes_a_table_of_the_fields_in_its_row(page):
    staff = page(CARDS)
    for name, text in (("title", "Staff"), ("name", "Ada"), ("city", "Oslo")):
        staff.add(name, text)
    staff.here("repeat", pick=staff.pick("Bram"), path=["name"])
    assert (staff.rows(), staff.rows("rows")) == ([("Staff",)], PEOPLE)


def test_rows_without_an_element_of_their_own(page):
    staff = page("<dl>{}</dl>".format("".join(f"<dt>{name}<dd>{city}" for name, city in PEOPLE)))
    staff.add("name", "Ada", kind="table")
    staff.add("city", "Lima", parent=["rows"])
    assert staff.rows("rows") == PEOPLE


def test_an_extra_row_is_dropped_and_a_list_is_ended(page):
    advert = "<div class='card ad'><b>Buy now</b></div>"
    staff = page(CARDS.replace("<div class=card><b>Cleo", advert + "<div class=card><b>Cleo"))
    staff.add("name", "Ada", kind="list")
    assert ("Buy now",) in staff.rows("name")
    staff.here("drop-row", path=["name"], row=staff.at("Buy now"))
    assert staff.rows("name") == [(name,) for name in NAMES]
    staff.here("drop-row", path=["name"], row=staff.at("Finn"), and_later=True)
    assert staff.rows("name") == [(name,) for name in NAMES[:-1]]


def test_a_value_is_denied_in_one_row(page):
    staff = page(CARDS.replace("of <i>Riga</i>", "retired <i>(1999)</i>"))
    staff.add("name", "Ada", kind="table")
    staff.add("city", "Oslo", parent=["rows"])
    staff.here("deny", path=["rows", "city"], row=staff.at("Dov"))
    assert staff.rows("rows") == [(name, None if name == "Dov" else city) for name, city in PEOPLE]


def test_a_click_is_pinned_only_where_the_learner_would_take_another_place(page, folder):
    staff = page("<h1>Tea</h1><p class=a>7</p><p class=b>7</p><footer>More Tea for all</footer>")
    staff.add("name", "Tea")
    staff.add("size", "7", after="class=b")
    staff.act("save")
    written = (folder / "staff.examples.yaml").read_text()
    assert "name: Tea\n" in written
    assert "size: {_text: 7, _occurrence: 2}" in written
    assert tuple(staff.view["tables"][0]["rows"][0]["cells"][1]["at"]) == staff.at("7", "class=b")


def test_names_become_columns_and_a_clash_or_an_empty_pick_changes_nothing(page):
    staff = page(CARDS)
    staff.add("Page Title", "Staff")
    with pytest.raises(Refused, match="page_title` is taken here"):
        staff.add("page title", "Ada")
    with pytest.raises(Refused, match="no text there"):
        staff.add("other", "<div id=all>")
    staff.act("rename-field", path=["page_title"], name="Order")
    assert [field["path"] for field in staff.view["fields"]] == [["order_"]]


def test_the_draft_of_a_table_needs_no_click(page):
    rows = "".join(f"<tr><td>{name}</td><td>{city}</td></tr>" for name, city in PEOPLE)
    staff = page(f"<table><tr><th>Name</th><th>City</th></tr>{rows}</table>")
    staff.here("draft")
    (table,) = staff.view["tables"]
    assert (table["columns"], staff.rows(*table["path"])) == (["name", "city"], PEOPLE)
