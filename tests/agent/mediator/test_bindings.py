"""Every way to give a value to a required input, and what happens without one."""

import pytest

from skipto import SkiptoError
from tests.agent.town import rows

SHOP = "SELECT code, price FROM shop"

BOUND = {
    "=": (f"{SHOP} WHERE code = '2'", "2"),
    "reversed, in another case": (f"""{SHOP} WHERE '2' = SHOP."Code" """, "2"),
    "a number": (f"{SHOP} WHERE code = 2", "2"),
    "IN": (f"{SHOP} WHERE code IN ('2', '3', '2', NULL)", "23"),
    "IN a list": (f"{SHOP} WHERE code IN ['2', '3']", "23"),
    "ANY": (f"{SHOP} WHERE code = ANY(['2', '3'])", "23"),
    "list_contains": (f"{SHOP} WHERE list_contains(string_split('2,3', ','), code)", "23"),
    "OR": (f"{SHOP} WHERE code = '2' OR (price > 0 AND code = '3')", "23"),
    "NOT": (f"{SHOP} WHERE NOT (code <> '2' OR price < 0)", "2"),
    "two conditions": (f"{SHOP} WHERE code IN ('1', '2', '3') AND code <> '1' AND price > 0", "23"),
    "a row": (f"{SHOP} WHERE (code, price) IN (('2', 2), ('3', 0))", "23"),
    "IS NOT DISTINCT FROM": (f"{SHOP} WHERE code IS NOT DISTINCT FROM '2'", "2"),
    "a cast": (f"{SHOP} WHERE code::VARCHAR = CAST(1 + 1 AS VARCHAR)", "2"),
    "replace": (f"{SHOP} WHERE code = replace('-2-', '-', '')", "2"),
    "a method call": (f"{SHOP} WHERE code = ('-2-').replace('-', '')", "2"),
    "the date": (f"{SHOP} WHERE code = left(strftime(current_date, '%Y'), 1)", "2"),
    "the time": (f"{SHOP} WHERE code = strftime(now() - INTERVAL 1 DAY, '%Y')[1]", "2"),
    "CASE": (f"{SHOP} WHERE code = CASE WHEN 1 < 2 THEN '2' ELSE '3' END", "2"),
    "an alias": ("SELECT code AS c FROM shop WHERE c = '2'", "2"),
    "HAVING": ("SELECT code, count(*) FROM shop GROUP BY code HAVING code = '2'", "2"),
    "FROM first": ("FROM shop SELECT price WHERE code = '2'", "2"),
    "a file's source": ("SELECT s.price FROM visited v JOIN shop s ON s.code = v.code", "25"),
    "the other order": ("SELECT s.price FROM shop s JOIN visited v ON s.code = v.code", "25"),
    "a comma": ("SELECT s.price FROM shop s, visited v WHERE v.code = s.code AND v.id > 1", "25"),
    "USING": ("SELECT price FROM shop JOIN visited USING (code) WHERE id = 2", "5"),
    "NATURAL": ("SELECT price FROM shop NATURAL JOIN wanted", "25"),
    "an integer column": ("SELECT price FROM shop JOIN visited v ON shop.code = v.id", "1234"),
    "an expression": ("SELECT price FROM visited v JOIN shop s ON s.code = replace(v.name, 'p', '')", "13x"),
    "LEFT JOIN": (
        "SELECT v.id, s.price FROM visited v LEFT JOIN shop s ON s.code = v.code WHERE id <> 2",
        "2",
    ),
    "RIGHT JOIN": ("SELECT v.id, s.price FROM shop s RIGHT JOIN visited v USING (code)", "25"),
    "SEMI JOIN": ("SELECT id FROM visited v SEMI JOIN shop s ON s.code = v.code", "25"),
    "SEMI JOIN, turned": ("SELECT price FROM shop s SEMI JOIN visited v ON s.code = v.code", "25"),
    "ANTI JOIN": ("SELECT id FROM visited v ANTI JOIN shop s ON s.code = v.code", "25"),
    "bracketed joins": (
        "SELECT price FROM (visited v JOIN wanted w USING (code)) JOIN shop USING (code)",
        "25",
    ),
    "IN a subquery": (f"{SHOP} WHERE code IN (SELECT code FROM visited WHERE id = 2)", "5"),
    "IN a subquery, turned": ("SELECT id FROM visited WHERE code IN (SELECT code FROM shop)", "25"),
    "IN a union": (f"{SHOP} WHERE code IN (SELECT '1' UNION SELECT code FROM visited)", "125"),
    "a subquery under OR": (f"{SHOP} WHERE code = '1' OR code IN (FROM wanted)", "125"),
    "a scalar subquery": (f"{SHOP} WHERE code = (SELECT max(code) FROM visited)", "5"),
    "the first by an order": (f"{SHOP} WHERE code = (SELECT code FROM visited ORDER BY id LIMIT 1)", "2"),
    "EXISTS": ("SELECT id FROM visited v WHERE EXISTS (FROM shop WHERE code = v.code AND price > 1)", "25"),
    "EXISTS, turned": (f"{SHOP} s WHERE EXISTS (FROM visited v WHERE v.code = s.code)", "25"),
    "NOT EXISTS": ("SELECT id FROM visited v WHERE NOT EXISTS (FROM shop s WHERE s.code = v.code)", "25"),
    "correlated": (
        "SELECT (SELECT max(price) FROM shop s WHERE s.code = v.code) FROM visited v WHERE id = 2",
        "5",
    ),
    "inside an aggregate": ("SELECT sum((SELECT price FROM shop WHERE code = v.code)) FROM visited v", "25"),
    "a struct's field": (
        "SELECT price FROM (SELECT {'code': '2'} AS item) k JOIN shop ON code = k.item.code",
        "2",
    ),
    "groups": (
        "SELECT price FROM shop JOIN (SELECT code, list(id) FROM visited GROUP BY code) USING (code)",
        "25",
    ),
    "LATERAL": ("SELECT price FROM visited v, LATERAL (FROM shop s WHERE s.code = v.code LIMIT 1)", "25"),
    "a CTE": (f"WITH w(c) AS (SELECT code FROM visited) {SHOP} JOIN w ON c = code", "25"),
    "a CTE of VALUES": (f"WITH w(c) AS (VALUES ('1'), ('6')) {SHOP} JOIN w ON c = code", "16"),
    "a CTE of the same name": ("WITH shop AS (FROM shop WHERE code = '2') SELECT price FROM shop", "2"),
    "into a CTE": (f"WITH s AS ({SHOP}) FROM s WHERE code = '2' UNION ALL FROM s WHERE code = '3'", "23"),
    "VALUES": (f"{SHOP} JOIN (VALUES ('1'), ('6')) v(code) USING (code)", "16"),
    "unnest": (f"{SHOP} JOIN unnest(['1', '6']) u(c) ON c = code", "16"),
    "unnest in a subquery": (f"{SHOP} WHERE code IN (SELECT unnest(['1', '6']))", "16"),
    "unnest of a column": (
        "SELECT price FROM visited v, unnest([v.code]) u(c), shop s WHERE s.code = c",
        "25",
    ),
    "range": (f"{SHOP} JOIN range(1, 4) r(n) ON code = n::VARCHAR", "123"),
    "a view": (f"{SHOP} JOIN wanted USING (code)", "25"),
    "into a view": ("FROM prices WHERE code = '2'", "2"),
    "into a union's branch": ("FROM offers WHERE code = '2'", "2"),
    "into a group": ("FROM (SELECT code, sum(price) FROM shop GROUP BY ALL) WHERE code = '2'", "2"),
    "into a window": ("FROM (SELECT code, rank() OVER (PARTITION BY code) FROM shop) WHERE code = '2'", "2"),
    "a chain": (
        "SELECT 1 FROM shop a, shop b, shop c WHERE a.code = b.code AND b.code = c.code AND c.code = '2'",
        "2",
    ),
    "a chain of sources": (
        "SELECT b.price FROM shop b JOIN shop a ON b.code = a.price::TEXT WHERE a.code = '5'",
        "15",
    ),
    "a paged source": (
        "SELECT price FROM directory_results JOIN shop USING (code) WHERE cost IN (0, 6, 7)",
        "12",
    ),
    "under SUMMARIZE": (f"SELECT column_name, max FROM (SUMMARIZE {SHOP} WHERE code = '2')", "2"),
    "under PIVOT": (f"PIVOT ({SHOP} WHERE code IN ('2', '3')) ON code USING sum(price)", "23"),
    "an interval": (f"{SHOP} WHERE code = month(DATE '2026-01-05' + interval '1 mon')::TEXT", "2"),
    "bits": (f"{SHOP} JOIN range(5, 7) r(n) ON code = (n & 3)::TEXT", "12"),
    "a power": (f"{SHOP} WHERE code = (2 ** 2)::INT::TEXT", "4"),
    "a comprehension": (f"{SHOP} WHERE code IN [(n + 1)::TEXT FOR n IN [1, 2, 3] IF n < 3]", "23"),
    "a variable named like a column": (
        f"{SHOP} WHERE code IN list_apply([' 2'], lambda Title: title.trim())",
        "2",
    ),
    "a field of a call": (f"{SHOP} WHERE code = struct_pack(a := {{'b': '2'}}).a.b", "2"),
    "a field of an item": (f"{SHOP} JOIN (SELECT [{{'c': '2'}}] AS items) ON code = items[1].c", "2"),
    "a field from outside": (
        "SELECT (SELECT price FROM shop WHERE code = s.c) FROM (SELECT {'c': '2'} s)",
        "2",
    ),
    "a list in a column": (f"{SHOP} JOIN (SELECT ['2', '3'] AS codes) v ON code IN v.codes", "23"),
    "a map's keys": (f"{SHOP} JOIN (SELECT MAP {{'2': 0}} AS codes) v ON code IN v.codes", "2"),
    "a sorted list": (f"{SHOP} JOIN (SELECT list(code ORDER BY code) l FROM wanted) ON code IN l", "25"),
    "a list in any order": (f"{SHOP}, (SELECT list(code) l FROM visited) WHERE code = ANY(l)", "25"),
    "a subquery's list": (f"{SHOP} WHERE list_contains((SELECT list(code) FROM visited), code)", "25"),
    "a pick under OR": (f"{SHOP} WHERE code = (SELECT arg_min(code, id) FROM visited) OR code = '3'", "23"),
    "arg_min": (f"{SHOP} WHERE code = (SELECT arg_min(code, id) FROM visited)", "2"),
    "arg_max, past a NULL": (f"{SHOP} WHERE code = trim((SELECT arg_max(code, id) FROM visited))", "2"),
    "arg_max in a cast": (f"{SHOP} WHERE code = (SELECT arg_max(id, name) + 1 FROM visited)::TEXT", "5"),
    "first": (
        f"{SHOP} JOIN (SELECT first(id ORDER BY id DESC) n FROM visited GROUP BY name) ON code = n",
        "234",
    ),
    "first, with FILTER": (
        f"{SHOP} WHERE code = (SELECT first(code ORDER BY id) FILTER (id > 1) FROM visited)",
        "5",
    ),
    "a list's first": (
        f"{SHOP} WHERE code IN (SELECT list(id::TEXT ORDER BY name DESC)[1] FROM visited)",
        "4",
    ),
    "lag": (
        f"{SHOP} JOIN (SELECT id, lag(code) OVER (ORDER BY id) c FROM visited) ON code = c AND id = 3",
        "5",
    ),
    "lead, in a named window": (
        f"{SHOP} WHERE code IN (SELECT lead(id::TEXT, 3, '6') OVER w FROM visited WINDOW w AS (ORDER BY id))",
        "46",
    ),
    "first_value": (
        f"{SHOP} WHERE code IN (SELECT first_value(id::TEXT) OVER (ORDER BY -id) FROM visited)",
        "4",
    ),
    "row_number": (
        f"{SHOP} WHERE code IN (SELECT row_number() OVER (ORDER BY id)::TEXT FROM visited)",
        "1234",
    ),
    "beside a collated column": (
        f"{SHOP} JOIN (SELECT code AS c, name COLLATE NOCASE AS n FROM visited) ON code = c WHERE n = 'P3'",
        "5",
    ),
    "a recursive CTE": (
        f"WITH RECURSIVE n(i) AS (SELECT 1 UNION SELECT i + 1 FROM n WHERE i < 3) "
        f"{SHOP} JOIN n ON code = i::TEXT",
        "123",
    ),
}

UNBOUND = [
    SHOP,
    f"{SHOP} WHERE code LIKE '2%'",
    f"{SHOP} WHERE code = '2' OR price > 1",
    f"{SHOP} WHERE code <> '2'",
    f"{SHOP} WHERE lower(code) = '2'",
    f"{SHOP} WHERE code = title",
    f"{SHOP} WHERE code = 'a' COLLATE NOCASE",
    f"{SHOP} JOIN (VALUES ('a' COLLATE NOCASE)) t(c) ON code = c",
    f"WITH t AS (SELECT 'a' COLLATE NOCASE AS c) {SHOP} WHERE code IN (SELECT c || '' FROM t)",
    f"{SHOP}, (VALUES ('a' COLLATE NOCASE)) t(c), unnest([c]) u(d) WHERE code = d",
    "FROM (SELECT code FROM shop UNION ALL SELECT 'x' COLLATE NOCASE) WHERE code = 'a'",
    f"{SHOP}, (SELECT list(code) l FROM visited) WHERE code = ANY(l[:1])",
    f"{SHOP} WHERE code = '2' USING SAMPLE 3",
    f"{SHOP} WHERE code = '2' IS NULL",
    f"{SHOP} WHERE code = (random() * 5)::INT::TEXT",
    "SELECT price FROM shop s LEFT JOIN visited v ON s.code = v.code",
    "SELECT price FROM shop s FULL JOIN visited v ON s.code = v.code",
    "SELECT id FROM visited WHERE code NOT IN (SELECT code FROM shop)",
    "FROM (FROM shop LIMIT 3) WHERE code = '2'",
    "FROM (SELECT code, count(*) OVER () FROM shop) WHERE code = '2'",
    "SELECT a.price FROM shop a, shop b WHERE a.code = '2'",
    "SELECT a.price FROM shop a, shop b WHERE a.code = b.title AND b.code = a.title",
]


@pytest.mark.parametrize(("sql", "codes"), BOUND.values(), ids=BOUND)
def test_just_the_bound_values_are_fetched_once_each(ask, sql, codes):
    assert ask.exact(sql)
    assert ask.codes == list(codes)


@pytest.mark.parametrize(
    ("condition", "parameters"),
    [
        ("price >= ? AND title <> '?' AND code IN (?, ?::VARCHAR)", [0, "2", 3]),
        ("code IN ($2, $1)", ["2", "3"]),
        ("code IN ($One, $two) AND price < $most", {"one": "2", "two": "3", "most": 9}),
        ("code IN ?", [["2", "3"]]),
        ("code = ANY(?)", [["2", "3"]]),
        ("code IN (SELECT unnest(?))", [["2", "3"]]),
    ],
)
def test_parameters_bind(ask, condition, parameters):
    assert ask.exact(f"{SHOP} WHERE {condition}", parameters)
    assert ask.codes == ["2", "3"]


@pytest.mark.parametrize("table", ["'{}'", "read_csv('{}', header = true, types = {{'code': 'TEXT'}})"])
def test_a_csv_file_that_is_no_source_binds(ask, table):
    table = table.format(ask.folder / "visited.csv")
    assert ask.exact(f"SELECT price FROM shop s JOIN {table} v ON s.code = v.code WHERE id < 3")
    assert ask.codes == ["2", "5"]


@pytest.mark.parametrize("sql", UNBOUND)
def test_an_unbound_input_is_named_with_ways_to_bind_it_and_nothing_is_fetched(ask, sql):
    with pytest.raises(SkiptoError, match=r"(?s)needs a value for its input code.*WHERE \w+\.code = 'value'"):
        ask.rows(sql)
    assert ask.town.log == []


def test_where_rows_tie_the_value_of_each_is_fetched(ask):
    assert len(ask.rows(f"{SHOP} WHERE code = (SELECT arg_min(id, name) FROM visited)")) == 1
    assert ask.codes == ["1", "3"]


def test_in_a_text_asks_for_each_part_of_it(ask):
    assert len(ask.exact(f"{SHOP} JOIN (SELECT '23' AS codes) v ON code IN v.codes")) == 2
    assert ask.codes == ["", "2", "23", "3"]
    with pytest.raises(SkiptoError, match="string_split"):
        ask.rows(f"{SHOP} WHERE code IN ?", ["1," * 60])
    assert ask.town.log == []


def test_more_keys_than_the_limit_allows_are_refused_before_any_request(ask):
    with pytest.raises(SkiptoError, match=r"more than 5,000 requests.* shop for 1,000,000 pages"):
        ask.rows(f"{SHOP} JOIN range(1_000_000) r(n) ON code = n::TEXT")
    assert ask.town.log == []


def test_stored_pages_do_not_count_against_the_limit_and_partial_fetches_what_it_may(ask):
    sql = f"{SHOP} JOIN range(1, 7) r(n) ON code = n::TEXT"
    assert len(rows(ask.agent, sql, max_requests=4, partial=True)) == 4
    assert len(rows(ask.agent, sql, max_requests=2)) == 6


def test_a_value_stays_text_in_the_planners_sql_and_in_the_url(ask):
    assert ask.rows(f"{SHOP} WHERE code = ? OR code = 'it''s'", ["a/b?'); --"]) == []
    assert [hit.target for hit in sorted(ask.town.hits, key=lambda hit: hit.target)] == [
        "/shop/a%2Fb%3F%27%29%3B%20--",
        "/shop/it%27s",
    ]


def test_an_expression_may_fail_on_rows_that_the_query_drops(ask):
    sql = """SELECT price FROM (SELECT replace(name, 'p', '')::INT AS n FROM visited
             WHERE CASE WHEN name <> 'x' THEN random() < 2 END) JOIN shop ON code = n::TEXT"""
    assert sorted(ask.rows(sql)) == [(1,), (1,), (3,)]


def test_a_value_that_is_not_listed_gives_no_row_and_a_problem(ask):
    with pytest.warns(UserWarning, match="'pie' is not among the listed values"):
        result = ask.agent.query("SELECT DISTINCT cuisine FROM guide WHERE cuisine IN ('thai', 'pie')")
    assert (result.fetchall(), [each.kind for each in result.problems]) == ([("thai",)], ["unlisted"])
    assert {hit.query["cuisine"] for hit in ask.town.hits} == {"thai"}
