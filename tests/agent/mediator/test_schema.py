"""What the config defines by a query: views, links, `{sql:}` inputs, and a view's or file's links."""

import pytest

from skipto import SkiptoError
from tests.agent.town import Town, rows

LINK = """
links:
  same:
    left: {table: guide_results, key: link, compare: [name]}
    right: {table: visited, key: id, compare: [name]}
    threshold: 0.99
"""


@pytest.fixture
def town():
    with Town(30) as server:
        yield server


def shop_over(town, values):
    return f'  known: {{wrapper: shop.yaml, pages: "{town.url}/shop/{{code}}", inputs: {{code: {values}}}}}'


def test_inputs_listed_by_sql_are_the_whole_table_and_can_be_narrowed(town, tmp_path):
    values = "{sql: \"SELECT code::INT FROM guide_results WHERE cuisine = 'thai';\"}"
    with town.agent(tmp_path, sources=shop_over(town, values)) as agent:
        assert rows(agent, "SELECT title FROM known WHERE code <> '2'") == [("p5",)]
        assert [hit.target for hit in town.hits] == ["/search?cuisine=thai", "/shop/5"]
        assert rows(agent, "SELECT code FROM known") == [("2",), ("5",)]
        assert rows(agent, "FROM known WHERE code = '1'") == []
        assert rows(agent, "SELECT kind FROM _problems") == [("unlisted",)]


def test_a_404_on_a_listed_value_fails_but_on_a_bound_one_is_a_problem(town, tmp_path):
    with town.agent(tmp_path, sources=shop_over(town, "[1, 99]")) as agent:
        with pytest.raises(SkiptoError, match="404"):
            agent.query("FROM known")
        assert rows(agent, "SELECT title FROM shop WHERE code IN ('1', '99')") == [("p1",)]
        assert rows(agent, "SELECT url, kind FROM _problems") == [(f"{town.url}/shop/99", "missing")]


def test_two_inputs_from_one_table_are_fetched_in_its_pairs(town, tmp_path):
    pair = f'  pair: {{wrapper: shop.yaml, pages: "{town.url}/shop/{{code}}?by={{who}}"}}'
    with town.agent(tmp_path, sources=pair) as agent:
        assert len(rows(agent, "FROM visited v JOIN pair p ON (p.code, p.who) = (v.code, v.name)")) == 3
        assert sorted(hit.target for hit in town.hits) == ["/shop/2?by=p1", "/shop/5?by=p3"]
        with pytest.raises(SkiptoError, match="its input who,"):
            agent.query("FROM pair WHERE code = '1'")


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT name FROM found WHERE q = 'thai' AND stars = 1 AND name < 'p10'",
        "SELECT f.name FROM search_results s JOIN found f ON f._url = s.link WHERE s.q = 'thai' AND cost = 1",
    ],
)
def test_a_required_input_is_bound_through_the_sources_that_follow(town, tmp_path, sql):
    sources = (
        f'  search: {{wrapper: list.yaml, pages: "{town.url}/search?cuisine={{q}}"}}\n'
        "  found: {wrapper: review.yaml, pages: {follow: search_results.link}}"
    )
    with town.agent(tmp_path, sources=sources) as agent:
        assert rows(agent, sql) == [("p1",)]
        assert town.count("/search") == 1
        with pytest.raises(SkiptoError, match=r"(?s)found needs a value for its input q.*under search"):
            agent.query("FROM found")


@pytest.mark.parametrize("table", ["picked", "saved"])
def test_links_are_followed_from_a_view_or_a_file(town, tmp_path, table):
    (tmp_path / "saved.csv").write_text(
        f"n,link\n1,{town.url}/r/1#top\n2,{town.url}/r/2\n3,{town.url}/r/2\n4,\n"
    )
    sources = (
        f"  saved: {{file: saved.csv}}\n  page: {{wrapper: review.yaml, pages: {{follow: {table}.link}}}}"
    )
    views = {"picked": "SELECT link || '#top' AS link, _url FROM directory_results WHERE cost IN (1, 2)"}
    with town.agent(tmp_path, sources=sources, views=views) as agent:
        assert rows(agent, "SELECT name FROM page WHERE _url LIKE '%1'") == [("p1",)]
        assert town.count("/r/") == 1
        assert rows(agent, "SELECT name FROM page") == [("p1",), ("p2",)]


def test_a_join_on_the_link_alone_says_when_it_repeats_rows(tmp_path):
    sql = "SELECT count(*) FROM guide_results g JOIN review r ON r._url = g.link WHERE g.name = 'p5'"
    with Town(12, untidy=True) as town, town.agent(tmp_path) as agent:
        with pytest.warns(UserWarning, match="Join on r.cuisine = g.cuisine too"):
            assert agent.query(sql).fetchall() == town.full_tables().execute(sql).fetchall() == [(4,)]
        assert agent.query(f"{sql} AND r.cuisine = g.cuisine", strict=True).fetchall() == [(2,)]


def test_a_link_reads_both_sides_whole_and_then_drives_what_follows(town, tmp_path):
    town.visited = [(7, "P13", None, None), (8, "P 21 nowhere", None, None)]
    with town.agent(tmp_path, links=LINK) as agent:
        sql = "SELECT right_key, name FROM same JOIN review ON _url = left_key WHERE cuisine = 'thai' LIMIT 1"
        assert rows(agent, sql) == [(7, "p13")]
        assert (town.count("/search"), town.count("/r/")) == (3, 1)


def test_similarity_is_a_function_of_its_arguments(town, tmp_path):
    with town.agent(tmp_path) as agent:
        sql = (
            "SELECT similarity('Blue Heron', x) FROM unnest(['BLUE HERON', 'Blue Herons', 'Yala', NULL]) u(x)"
        )
        (same,), (near,), (far,), (null,) = rows(agent, sql)
        assert (same, null) == (pytest.approx(1), None)
        assert far < 0.2 < 0.6 < near < 1


@pytest.mark.parametrize(
    ("keys", "sql", "said"),
    [
        ({"views": {"a": "FROM b", "b": "FROM a"}}, "FROM a", "defined in terms of itself: a → b → a"),
        ({"views": {"a": "SELECT nme FROM guide_results"}}, "FROM a", "the view a: .*nme.*Did you mean name"),
        ({"views": {"a": "FROM gide"}}, "FROM a", "the view a: There is no table gide. Did you mean guide"),
        ({"views": {"a": "SELECT FROM"}}, "FROM a", "the view a: Parser Error"),
        ({"views": {"a": "DROP TABLE x"}}, "FROM a", "the view a: .*query"),
        ({"links": LINK.replace("key: id", "key: idd")}, "FROM same", "the link same: .*Did you mean id"),
        (
            {"values": "{sql: SELECT code FROM known}"},
            "FROM known",
            "values of known.code cannot be worked out",
        ),
        ({"values": "{sql: FROM visited}"}, "FROM known", "must give one column"),
    ],
)
def test_a_fault_in_the_configs_sql_is_placed_and_harms_no_other_table(town, tmp_path, keys, sql, said):
    if "values" in keys:
        keys = {"sources": shop_over(town, keys["values"])}
    with town.agent(tmp_path, **keys) as agent:
        with pytest.raises(SkiptoError, match=said):
            agent.query(sql)
        assert town.log == []
        assert rows(agent, "SELECT count(*) FROM visited") == [(4,)]
