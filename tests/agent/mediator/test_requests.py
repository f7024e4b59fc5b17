"""Only the pages that a query needs are fetched. Requests are counted at the server."""

from collections import Counter

import pytest

JOINED = "SELECT d.name, e.stars FROM directory_results d JOIN entry e ON e._url = d.link"
TOP = "SELECT name, link FROM directory_results"
BY_CITY = "(PARTITION BY city ORDER BY cost)"
GUIDED = "SELECT g.name, r.stars FROM guide_results g JOIN review r ON r._url = g.link"

NARROWED = {
    "a filter on the list": (f"{JOINED} WHERE d.cost < 5 AND e.stars > 0", {"all": 20, "r": 5}),
    "a filter in ON": (f"{JOINED} AND d.cost < 5", {"all": 20, "r": 5}),
    "part of an OR": (f"{JOINED} WHERE (d.cost < 3 AND e.stars > 0) OR d.cost > 197", {"all": 20, "r": 5}),
    "a left join": (f"{JOINED.replace('JOIN', 'LEFT JOIN')} WHERE d.cost < 5", {"all": 20, "r": 5}),
    "IN": (
        "SELECT stars FROM entry WHERE _url IN (SELECT link FROM directory_results WHERE cost < 5)",
        {"all": 20, "r": 5},
    ),
    "a third table": (f"{JOINED} JOIN visited v ON v.name = d.name", {"all": 20, "r": 2}),
    "an anti-join on the list": (
        f"{JOINED} LEFT JOIN visited v ON v.name = d.name WHERE v.id IS NULL AND cost < 5",
        {"all": 20, "r": 3},
    ),
    "the cheapest": (
        f"WITH t AS ({TOP} ORDER BY cost LIMIT 5) SELECT stars FROM t JOIN entry ON _url = link",
        {"all": 20, "r": 5},
    ),
    "the first": (f"SELECT stars FROM ({TOP} LIMIT 5) JOIN entry ON _url = link", {"all": 1, "r": 5}),
    "the top of each group": (
        f"SELECT stars FROM ({TOP} QUALIFY row_number() OVER {BY_CITY} = 1) JOIN entry ON _url = link",
        {"all": 20, "r": 3},
    ),
    "the top of each group, by a name": (
        f"SELECT stars FROM (SELECT link, row_number() OVER {BY_CITY} AS n FROM directory_results "
        "QUALIFY n <= 2) JOIN entry ON _url = link",
        {"all": 20, "r": 6},
    ),
    "the top of each group, from outside": (
        f"WITH t AS (SELECT *, row_number() OVER {BY_CITY} AS n FROM directory_results) "
        "SELECT stars FROM t LEFT JOIN entry e ON e._url = link WHERE n = 1",
        {"all": 20, "r": 3},
    ),
    "DISTINCT ON": (
        "SELECT stars FROM (SELECT DISTINCT ON (cuisine) link, cuisine FROM guide_results ORDER BY cost) g "
        "JOIN review r ON r._url = g.link AND r.cuisine = g.cuisine",
        {"search": 21, "r": 3},
    ),
    "arg_min": (
        "SELECT stars FROM entry WHERE _url IN "
        "(SELECT arg_min(link, cost) FROM directory_results GROUP BY city)",
        {"all": 20, "r": 3},
    ),
    "EXISTS": ("SELECT EXISTS (FROM review)", {"search": 1, "r": 1}),
    "EXISTS, with a condition": (
        "SELECT id FROM visited WHERE EXISTS (FROM directory_results WHERE cost = 25)",
        {"all": 3},
    ),
    "NOT EXISTS": ("SELECT 1 WHERE NOT EXISTS (FROM directory_results WHERE cost < 0)", {"all": 20}),
    "an interval": (
        "SELECT cuisine FROM guide WHERE cuisine = if(interval '1 mon' > interval '2 d', 'thai', 'fish')",
        {"search": 7},
    ),
    "a part of a text": (
        "SELECT name FROM guide_results, (SELECT 'thai, taco' AS kinds) v WHERE cuisine IN v.kinds",
        {"search": 14},
    ),
    "NOT IN a list with a NULL": (
        "SELECT cuisine FROM guide WHERE cuisine NOT IN ['thai', NULL]",
        {"search": 14},
    ),
    "a collated column": (
        "WITH t(c) AS (VALUES ('THAI' COLLATE NOCASE)) SELECT name FROM t JOIN guide_results ON cuisine = c",
        {"search": 7},
    ),
    "a list inside": (
        f"{JOINED} JOIN entry_cards c ON c._parent_id = e._id WHERE d.cost < 5",
        {"all": 20, "r": 5},
    ),
    "a listed input": ("SELECT name FROM guide_results WHERE cuisine = 'thai'", {"search": 7}),
    "any test of a listed input": (
        "SELECT name FROM guide_results WHERE upper(cuisine) NOT LIKE 'T%'",
        {"search": 7},
    ),
    "the parent's input": (
        "SELECT name FROM guide g JOIN guide_results r ON r._parent_id = g._id WHERE g.cuisine = 'thai'",
        {"search": 7},
    ),
    "an inherited input": ("SELECT age FROM chef WHERE cuisine = 'taco'", {"search": 7, "r": 66, "chef": 4}),
    "a link and its input": (
        f"{GUIDED} AND r.cuisine = g.cuisine WHERE g.cuisine = 'thai' AND cost < 9",
        {"search": 7, "r": 3},
    ),
    "a link alone": (f"{GUIDED} WHERE g.cuisine = 'thai' AND cost < 9", {"search": 21, "r": 3}),
    "three levels": (
        f"{GUIDED} AND r.cuisine = g.cuisine JOIN chef c ON c._url = r.chef_link "
        "AND c.cuisine = r.cuisine WHERE cost < 5 AND stars = 1",
        {"search": 21, "r": 5, "chef": 1},
    ),
    "a view": ("FROM rated WHERE cuisine = 'thai' AND name = 'p1'", {"search": 7, "r": 1}),
    "a branch's constant": ("SELECT count(*) FROM everywhere WHERE site = 'directory'", {"all": 20}),
    "a branch's own filter": ("FROM in_cities WHERE city IN ('NY', 'SF')", {"all": 20}),
    "a branch's range": ("FROM by_cost WHERE cost > 190", {"all": 20}),
    "a branch that is not bound": ("SELECT count(*) FROM offers WHERE site <> 'shop'", {"all": 20}),
    "an unused CTE": ("WITH g AS (FROM guide) SELECT id FROM visited", {}),
    "a CTE that hides a table": ("WITH guide AS (SELECT 1) FROM guide", {}),
}

STOPPED = {
    "one page": (TOP, 5, {"all": 1}),
    "exactly one page": (TOP, 10, {"all": 1}),
    "a filter": (f"{TOP} WHERE cost % 10 = 0", 3, {"all": 3}),
    "DISTINCT": ("SELECT DISTINCT cost // 10 FROM directory_results", 3, {"all": 3}),
    "no rows": (TOP, 0, {}),
    "more than there are": (TOP, 500, {"all": 20}),
    "listed inputs": ("SELECT name FROM guide_results", 5, {"search": 1}),
    "a followed table": ("SELECT name FROM entry", 5, {"all": 1, "r": 5}),
    "a join": (JOINED, 5, {"all": 1, "r": 5}),
    "a filter on the details": (f"{JOINED} WHERE stars = 0", 3, {"all": 2, "r": 11}),
    "a left join": (JOINED.replace("JOIN", "LEFT JOIN"), 5, {"all": 1, "r": 10}),
    "a view": ("FROM rated", 2, {"search": 1, "r": 2}),
    "a union": ("FROM everywhere", 5, {"search": 1}),
    "a bound input": ("SELECT price FROM range(1, 7) r(n) JOIN shop ON code = n::TEXT", 2, {"shop": 2}),
    "two paged sources": (
        "SELECT name FROM guide_results JOIN directory_results USING (name)",
        2,
        {"search": 1, "all": 1},
    ),
}

WHOLE = [
    f"{TOP} ORDER BY cost DESC LIMIT 5",
    "SELECT name FROM dearest_first LIMIT 5",
    "SELECT count(*) FROM directory_results LIMIT 1",
    "SELECT (SELECT max(d.cost)) FROM directory_results d LIMIT 1",
    "SELECT list(name ORDER BY cost)[-1] FROM directory_results LIMIT 1",
    "SELECT geomean(cost + 1)::INT FROM directory_results LIMIT 1",
    "SELECT DISTINCT count(*) OVER () FROM directory_results LIMIT 1",
    "SELECT id FROM visited v ANTI JOIN directory_results d ON d.cost = v.id + 196 LIMIT 1",
    "SELECT id FROM visited WHERE id + 196 NOT IN (SELECT cost FROM directory_results) LIMIT 1",
    "SELECT 199 EXCEPT SELECT cost FROM directory_results LIMIT 1",
    "SELECT count(*) FROM query_table('directory_results')",
    "SELECT count(*) FROM query('FROM directory_' || 'results'), (FROM directory_results LIMIT 1)",
    "SELECT count(*) FROM main.directory_results TABLESAMPLE 100%",
    "SELECT count(*) FROM directory_results PIVOT (count(*) FOR city IN ('LA', 'NY'))",
    "SELECT count(*) FROM directory_results d(a, b) WHERE b > 5",
    "SELECT max FROM (SUMMARIZE directory_results) WHERE column_name = 'cost'",
]


@pytest.mark.parametrize(("sql", "requests"), NARROWED.values(), ids=NARROWED)
def test_conditions_narrow_what_is_fetched(ask, sql, requests):
    assert ask.exact(sql)
    assert ask.requests == requests


@pytest.mark.parametrize(("sql", "limit", "requests"), STOPPED.values(), ids=STOPPED)
def test_limit_stops_paging_and_following(ask, sql, limit, requests):
    whole = Counter(ask.full.execute(sql).fetchall())
    found = Counter(ask.rows(f"{sql} LIMIT ?", [limit]))
    assert found <= whole
    assert (found.total(), ask.requests) == (min(limit, whole.total()), requests)


def test_offset_counts_towards_the_rows_to_read(ask):
    assert ask.exact("SELECT cost FROM directory_results LIMIT 2 OFFSET 19") == [(19,), (20,)]
    assert ask.requests == {"all": 3}


@pytest.mark.parametrize("sql", WHOLE)
def test_what_needs_every_row_sees_every_row(ask, sql):
    ask.exact(sql)
    assert ask.requests == {"all": 20}


@pytest.mark.parametrize(
    "driver",
    [
        "SELECT link FROM directory_results WHERE cost < 30 ORDER BY random() LIMIT 4",
        "SELECT link FROM (FROM directory_results WHERE cost < 30) USING SAMPLE 4",
        "SELECT link FROM directory_results ORDER BY cost // 20 LIMIT 4",
        "SELECT link FROM directory_results WHERE cost < 30 ORDER BY (SELECT sum(cost) OVER ()) LIMIT 4",
        "SELECT DISTINCT ON (cost % 4) link FROM directory_results WHERE cost < 30 ORDER BY random()",
        "SELECT link FROM directory_results WHERE cost < 30 QUALIFY row_number() OVER () <= 4",
    ],
)
def test_whichever_rows_chance_picks_have_their_pages(ask, driver):
    assert len(ask.rows(f"SELECT stars FROM ({driver}) d JOIN entry ON _url = d.link")) == 4
    assert ask.requests["r"] <= 30


def test_a_sample_is_drawn_from_all_rows_before_where(ask):
    sql = (
        "SELECT name FROM guide_results WHERE cuisine = 'thai' USING SAMPLE reservoir(30 ROWS) REPEATABLE (3)"
    )
    assert 0 < len(ask.exact(sql)) < 30
    assert ask.requests == {"search": 21}


@pytest.mark.parametrize("condition", ["cuisine IN 'thai, taco'", "cuisine = (SELECT 'THAI' COLLATE NOCASE)"])
def test_a_condition_that_names_no_value_reports_none_as_unlisted(ask, condition):
    assert ask.agent.query(f"FROM guide WHERE {condition}").problems == []


def test_links_are_fetched_concurrently(ask, monkeypatch):
    monkeypatch.setattr(ask.town, "latency", 0.03)
    ask.town.peak = 0
    ask.exact("SELECT price FROM shop JOIN range(1, 7) r(n) ON code = n::TEXT")
    assert ask.town.peak > 1


def test_no_rows_carry_over_and_a_repeated_query_makes_no_request(ask):
    ask.exact(f"{JOINED} WHERE d.cost < 5")
    again = ask.agent.query(f"{JOINED} WHERE d.cost < 2")
    assert (len(again), again.requests, again.cache_hits) == (2, 0, 22)
    assert ask.agent.query("SELECT count(*) FROM guide_results").fetchall() == [(200,)]


@pytest.mark.parametrize(
    "sql", ["DESCRIBE shop", "SHOW TABLES", "FROM (DESCRIBE review)", "DESCRIBE FROM rated"]
)
def test_asking_about_tables_fetches_nothing(ask, sql):
    assert ask.rows(sql)
    assert ask.requests == {}
