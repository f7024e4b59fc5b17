"""A correction changes what was pointed at, and nothing else."""

import random
from pathlib import Path

import pytest

from sources.pages import read_file
from tests.agent.studio.client import Refused

LISTS = Path(__file__).parents[4] / "shared/corpus/lists"
BOOKS = [
    ("Tides", "Ann Lee", "1999", "Oslo"),
    ("Moss", "Bo Diaz", "2004", "Lima"),
    ("Salt", "Cy Oka", "1987", "Bern"),
    ("Ember", "Di Roy", "2011", "Riga"),
    ("Frost", "Ed Kim", "1975", "Doha"),
    ("Dunes", "Flo Ray", "2020", "Pisa"),
]
COLUMNS = ("title", "author", "year", "city")


def table(rows):
    return "<table>{}</table>".format(
        "".join("<tr>{}</tr>".format("".join(f"<td>{cell}</td>" for cell in row)) for row in rows)
    )


@pytest.fixture
def books(page):
    books = page(f"<h1>Books</h1>{table(BOOKS)}")
    books.add("title", "Tides", kind="table")
    for name, text in zip(COLUMNS[1:], BOOKS[0][1:], strict=True):
        books.add(name, text, parent=["rows"])
    assert books.rows("rows") == BOOKS
    return books


@pytest.mark.parametrize("number", [0, 3])
def test_not_a_row_drops_that_row_alone_even_if_it_holds_the_only_labels(books, number):
    books.here("drop-row", path=["rows"], row=books.at(BOOKS[number][0]))
    assert books.rows("rows") == BOOKS[:number] + BOOKS[number + 1 :]
    books.label("rows.author", BOOKS[number][1])
    assert books.rows("rows") == BOOKS


def test_rows_like_a_dropped_one_go_only_if_the_user_agrees(page):
    header = ("Title", "Author", "Year", "City")
    books = page(table([BOOKS[0], header, *BOOKS[1:4], header, *BOOKS[4:]]))
    books.add("title", "Tides", kind="table")
    books.add("year", "1999", parent=["rows"])
    assert len(books.rows("rows")) == 8
    with pytest.raises(Refused, match='also removes 2 other values like it, such as "Title"'):
        books.here("drop-row", path=["rows"], row=books.at("Title"))
    books.here("drop-row", path=["rows"], row=books.at("Title"), agreed=["Remove them too"])
    assert books.rows("rows") == [(row[0], row[2]) for row in BOOKS]


def test_a_missed_row_is_added_and_overwrites_none(page):
    def section(rows):
        return "<div>{}</div>".format("".join(f"<p><b>{row[0]}</b></p>" for row in rows))

    books = page(section(BOOKS[:3]) + section(BOOKS[3:]))
    books.add("title", "Tides", kind="table")
    books.here("drop-row", path=["rows"], row=books.at("Moss"), and_later=True)
    assert books.rows("rows") == [("Tides",)]
    books.label("rows.title", "Frost")
    assert {("Tides",), ("Frost",)} <= set(books.rows("rows"))


def test_a_correction_that_no_rule_gives_is_refused_and_the_tables_stay(books):
    with pytest.raises(Refused, match=r"as they were|nothing changed"):
        books.here("label", pick=books.pick("Flo Ray"), path=["rows", "author"], row=books.at("Moss"))
    books.act("view")
    assert books.rows("rows") == BOOKS


@pytest.mark.parametrize("clicked", ["May 1", "May 2"])
def test_a_heading_is_filled_down(page, clicked):
    days = {"May 1": BOOKS[:3], "May 2": BOOKS[3:]}
    items = {day: "".join(f"<li><b>{row[0]}</b></li>" for row in rows) for day, rows in days.items()}
    books = page("".join(f"<h2>{day}</h2><ul>{rows}</ul>" for day, rows in items.items()))
    books.add("title", "Tides", kind="table")
    books.label("rows.title", "Frost")
    books.add("day", clicked, parent=["rows"])
    expected = [(row[0], day) for day, rows in days.items() for row in rows]
    assert books.rows("rows") == expected
    books.here("drop-row", path=["rows"], row=books.at("Moss"))
    assert books.rows("rows") == expected[:1] + expected[2:]


def test_a_field_of_the_page_is_moved_into_a_table_and_back(page):
    books = page(table(BOOKS))
    books.add("title", "Tides", kind="table")
    books.add("year", "2004")
    books.act("move-field", path=["year"], parent=["rows"])
    assert books.rows("rows") == [(row[0], row[2]) for row in BOOKS]
    books.act("move-field", path=["rows", "year"], parent=[])
    assert (books.rows(), books.rows("rows")) == ([("2004",)], [row[:1] for row in BOOKS])


@pytest.mark.parametrize("kind", ["list", "table"])
def test_a_second_cell_of_a_row_is_offered_as_a_column(page, kind):
    books = page(table(BOOKS))
    books.add("title", "Tides", kind=kind)
    ((lo, hi),) = (each["at"] for each in books.view["lists"])
    assert lo < books.at("Oslo")[0] < books.at("Pisa")[0] < hi


def correct_at_random(source, chance, times):
    """Count the corrections made. Each must give just the table that it asks for, or be refused."""
    made = 0
    for _ in range(times):
        shown = max(
            (each for each in source.view["tables"] if len(each["path"]) == 1), key=lambda t: t["count"]
        )
        path, before = shown["path"], source.rows(*shown["path"])
        number = chance.randrange(len(before))
        row = shown["rows"][number]
        column = chance.choice([n for n, cell in enumerate(row["cells"]) if cell])
        field, emptied = [*path, shown["columns"][column]], list(before[number])
        emptied[column] = None
        command, arguments, expected = chance.choice(
            [
                ("drop-row", {"path": path, "row": row["at"]}, before[:number] + before[number + 1 :]),
                ("drop-row", {"path": path, "row": row["at"], "and_later": True}, before[:number]),
                (
                    "deny",
                    {"path": field, "row": row["at"]},
                    [*before[:number], tuple(emptied), *before[number + 1 :]],
                ),
                ("confirm-value", {"path": field, "at": row["cells"][column]["at"]}, before),
            ]
        )
        try:
            source.here(command, **arguments)
        except Refused:
            source.act("view")
            assert source.rows(*path) == before
            continue
        made += 1
        assert source.rows(*path) == expected, (command, arguments)
    return made


@pytest.mark.skipif(not LISTS.exists(), reason="needs the corpus")
@pytest.mark.parametrize("site", ["quotes", "court-cadc_u"])
def test_random_corrections_of_real_pages_change_nothing_else(page, site):
    source = page(read_file(min((LISTS / site).glob("*.htm*"))))
    source.here("draft")
    assert correct_at_random(source, random.Random(site), 3) >= 2
