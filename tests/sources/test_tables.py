"""Records as typed parent and child tables, and the spelling of URLs."""

import shutil
from datetime import date
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sources.problems import SourceError
from sources.schema import Seed
from sources.tables.columns import Column
from sources.tables.flattening import Visit, flatten
from sources.tables.layout import Layout
from sources.web import urls
from tests.sources.project import DETAIL_WRAPPER, Project, detail, listing

seeded = settings(derandomize=True, deadline=None, max_examples=150)
words = st.text(max_size=3)
rows = st.fixed_dictionaries({"name": st.none() | words, "cards": st.lists(words, max_size=3)})
CARDS = Layout("g_rows_cards", (Column("value"),), key="cards", plain=True)
LAYOUT = Layout("g", (), (Layout("g_rows", (Column("name"),), (CARDS,), "rows"),))


@seeded
@given(st.lists(st.fixed_dictionaries({"rows": st.lists(rows, max_size=3)}), max_size=4))
def test_the_records_can_be_put_together_again_from_their_tables(records):
    visits = [Visit(record, str(n), f"u{n}", f"u{n}", "", 0) for n, record in enumerate(records)]
    tables = {name: table.to_pylist() for name, table in flatten(LAYOUT, visits, print).items()}

    def under(parent, table):
        found = [row for row in tables[table] if row["_parent_id"] == parent["_id"]]
        assert [(row["_position"], row["_url"]) for row in found] == [
            (n + 1, parent["_url"]) for n in range(len(found))
        ]
        return found

    def row_of(row):
        return {"name": row["name"], "cards": [card["value"] for card in under(row, "g_rows_cards")]}

    assert [{"rows": list(map(row_of, under(page, "g_rows")))} for page in tables["g"]] == records
    ids = [row["_id"] for table in tables.values() for row in table]
    assert len(set(ids)) == len(ids)


def reviews(project, costs, keys="", typed="type: money"):
    project.write("detail.yaml", DETAIL_WRAPPER.replace("type: money", typed))
    for number, cost in enumerate(costs):
        project.write(f"saved/{number}.html", detail("Yala", cost))
    project.write("sources.yaml", f"sources: {{review: {{wrapper: detail.yaml, pages: saved, {keys}}}}}")
    return project.read("review")


def test_money_is_exact_and_what_will_not_convert_is_null_and_a_problem(project):
    answer = reviews(project, ["€18.10", "market price", "$0.000012"])
    found = [(row["cost"], row["cost_text"]) for row in answer.tables["review"]]
    assert found == [(Decimal("18.10"), "€18.10"), (None, "market price"), (None, "$0.000012")]
    assert answer.column("review", "cost_currency")[0] == "EUR"
    assert [(each.field, each.url[-6:]) for each in answer.reader.problems] == [
        ("cost", "1.html"),
        ("cost", "2.html"),
    ]


@pytest.mark.parametrize(
    ("keys", "value", "kinds"),
    [
        ("", "03/04/2026", ["locale"]),
        ("locale: en_US", date(2026, 3, 4), []),
        ("locale: en-GB", date(2026, 4, 3), []),
    ],
)
def test_a_column_that_reads_two_ways_is_text_until_a_locale_settles_it(project, keys, value, kinds):
    answer = reviews(project, ["03/04/2026"], keys, "type: date, locale: und")
    assert (answer.column("review", "cost"), answer.kinds) == ([value], kinds)


def test_types_override_the_wrapper(project):
    (row,) = reviews(project, ["$5"], "types: {cost: text}").tables["review"]
    assert list(row) == ["name", "cost", "more", "_id", "_url", "_final_url", "_fetched_at"]
    assert row["cost"] == "$5"


def test_ids_outlive_a_move_of_the_project(project, tmp_path_factory):
    project.write("a.html", listing("a", "b"))
    ids = project.guide("a.html").read().column("guide_results", "_id")
    moved = Project(shutil.copytree(project.folder, tmp_path_factory.mktemp("moved") / "copy"))
    assert moved.read().column("guide_results", "_id") == ids


def test_a_link_between_saved_pages_equals_the_url_of_its_page(project):
    project.write("a b/list.html", listing("a", links=["../a b/café (1).html"]))
    project.write("a b/café (1).html", listing("b"))
    answer = project.guide("a b/*.html").read()
    assert answer.column("guide_results", "link")[1] == answer.column("guide", "_url")[0]


def test_an_input_names_one_saved_page_and_no_other(project):
    project.write("saved/a.html", listing("a"))
    project.write("b.html", listing("b"))
    seeds = [Seed.binding({"q": value}, soft=True) for value in ("*", "../b", "a")]
    answer = project.guide("saved/{q}.html").read(seeds=seeds)
    assert (answer.names, answer.kinds) == (["a"], ["missing", "missing"])


def test_a_glob_that_matches_nothing_is_an_error(project):
    with pytest.raises(SourceError, match=r"line 3: guide has no page at .*saved/\*.html"):
        project.guide("saved/*.html").read()


@pytest.mark.parametrize(
    ("link", "wanted"),
    [
        ("HTTP://Example.COM:80", "http://example.com/"),
        ("//bücher.example:8080/a/../b#c", "https://xn--bcher-kva.example:8080/b"),
        (" ?q=a b&r=%c3%a9%7e&s=5%\n", "https://h.example/d/e?q=a%20b&r=%C3%A9~&s=5%25"),
        ("https://ann:pw@h.example/", "https://h.example/"),
        ("#/route", "https://h.example/d/e#/route"),
        ("mailto:a@h.example", "mailto:a@h.example"),
    ],
)
def test_a_link_has_one_spelling(link, wanted):
    assert urls.resolve("https://h.example/d/e", link) == wanted


@seeded
@given(st.text("/.?#&=%a7E é;", max_size=9))
def test_the_quick_paths_agree_with_plain_resolving_and_normalising_twice_changes_nothing(text):
    link = f"/x{text}"
    resolved = urls.resolve("http://h.example/d/e", link)
    assert resolved == urls.normalise(f"HTTP://H.example{link}")
    assert urls.normalise(resolved) == resolved


@pytest.mark.parametrize(
    ("host", "allowed", "may"),
    [
        ("www.h.example", [], True),
        ("a.h.example", [], False),
        ("a.h.example", ["*.h.example"], True),
        ("h.example.org", ["h.example"], False),
    ],
)
def test_a_site_is_its_host_with_or_without_www(host, allowed, may):
    assert urls.may_leave_for(f"https://{host}/", "http://h.example/", allowed) == may
