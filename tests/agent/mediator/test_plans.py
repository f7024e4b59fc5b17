"""What a plan says, in words and to the code that runs it."""

import duckdb
import pytest

from agent.mediator.analysis.functions import aggregates, is_repeatable
from agent.mediator.analysis.parsing import parse, written
from agent.mediator.database import Transaction
from agent.mediator.planning import demands
from agent.mediator.planning.planner import make_plan
from agent.session import Session
from skipto import SkiptoError

JOINED = "SELECT d.name, e.stars FROM directory_results d JOIN entry e ON e._url = d.link WHERE d.cost < 5"


@pytest.fixture
def tables(ask):
    with Session(ask.folder / "sources.yaml").tables() as declared:
        yield declared


def test_explain_fetches_nothing_and_counts_what_is_known_and_cached_apart(ask):
    assert ask.agent.explain(JOINED) == (
        "1. Read directory: every page\n"
        "     requests: 1 to fetch, 0 cached, and more that those lead to\n"
        "2. Read entry: a page for each directory_results.link\n"
        "     where d.cost < 5\n"
        "     and   e._url = d.link\n"
        "     requests: not known until directory is read\n"
        "3. Run the query in DuckDB\n"
        "Requests: 1 to fetch, 0 cached, and more once those are read"
    )
    assert ask.town.log == []
    ask.rows(f"{JOINED} AND d.cost < 2")
    ask.town.log.clear()
    assert ask.agent.explain(JOINED).endswith("Requests: 3 to fetch, 22 cached")
    assert ask.town.log == []
    result = ask.agent.query(JOINED)
    assert (result.requests, result.cache_hits) == (3, 22)


def test_explain_knows_the_keys_in_a_file_and_where_a_stored_chain_ends(ask):
    assert ask.agent.explain("FROM visited JOIN shop USING (code)").endswith("Requests: 2 to fetch, 0 cached")
    ask.rows("FROM directory_results LIMIT 15")
    assert "1 to fetch, 2 cached, and more" in ask.agent.explain("FROM directory_results")
    assert "1 to fetch, 0 cached" in ask.agent.explain("FROM directory_results", refresh=True)


def test_explain_names_a_stop_and_a_skipped_branch(ask):
    plan = ask.agent.explain("FROM everywhere WHERE site = 'guide' LIMIT 3")
    assert "until LIMIT has its 3 rows" in plan
    assert "rule it out: directory_results" in plan


@pytest.mark.parametrize(
    ("sql", "columns"),
    [
        (JOINED, {"directory_results": {"name", "link", "cost"}, "entry": {"stars", "_url"}}),
        ("SELECT count(*) FROM entry", {"entry": set(), "directory_results": {"link"}}),
        ("SELECT name FROM (FROM (FROM visited)) ORDER BY id", {"visited": {"name", "id"}}),
        ("SELECT * EXCLUDE (code, id) FROM visited", {"visited": {"name", "cuisine"}}),
        ("SELECT id FROM (SELECT DISTINCT * FROM visited)", {"visited": {"id", "name", "cuisine", "code"}}),
        ("SELECT v FROM visited v", {"visited": {"id", "name", "cuisine", "code"}}),
        ("SELECT max(COLUMNS('^c')) FROM visited", {"visited": {"id", "name", "cuisine", "code"}}),
        ("SELECT count(*) FROM visited NATURAL JOIN wanted", {"visited": {"id", "code"}}),
    ],
)
def test_the_plan_knows_which_columns_the_query_can_see(tables, sql, columns):
    assert make_plan(sql, None, tables).columns == columns


@pytest.mark.parametrize("sql", ["SELECT count(*) FROM entry", "FROM cheap", "SELECT EXISTS (FROM visited)"])
def test_a_table_that_was_not_loaded_refuses_to_be_scanned(tables, sql):
    make_plan("SHOW TABLES", None, tables)
    with pytest.raises(SkiptoError, match="not loaded for this query"):
        tables.transaction.run(sql)


def test_a_long_condition_and_a_doubling_chain_of_ctes_are_planned(ask):
    codes = " OR ".join(f"(code = '{number % 2 + 1}' AND price < {number})" for number in range(150))
    assert len(ask.exact(f"SELECT price FROM shop WHERE {codes}")) == 2
    ctes = ", ".join(f"c{n + 1} AS (FROM c{n} UNION FROM c{n})" for n in range(25))
    assert len(ask.rows(f"WITH c0 AS (SELECT id FROM visited), {ctes} FROM c25")) == 4


def test_a_long_union_is_described_once_and_each_branch_once(ask, monkeypatch):
    described, describe = [], Transaction.describe
    monkeypatch.setattr(
        Transaction, "describe", lambda *given: described.append(given[1]) or describe(*given)
    )
    union = " UNION ALL ".join(f"SELECT {n} AS site, id FROM visited" for n in range(60))
    assert len(ask.exact(f"FROM ({union}) WHERE site = 7")) == 4
    assert "".join(described).count("visited") <= 3 * 60


def test_a_value_that_a_union_casts_twice_is_not_ruled_out(ask):
    union = "SELECT 1 AS k FROM visited UNION ALL SELECT 2.5 UNION ALL SELECT 'x'"
    assert ask.exact(f"FROM ({union}) WHERE k IN ('1.0', 'x')")


def test_where_the_planner_miswrites_a_condition_the_tables_are_read_whole(ask, monkeypatch):
    monkeypatch.setattr(demands, "written", lambda node: "no_such_function()")
    assert ask.exact("SELECT name FROM guide_results WHERE cuisine = 'thai'")
    assert ask.requests == {"search": 21}


def test_every_aggregate_of_duckdbs_is_seen_as_one():
    names = duckdb.sql(
        "SELECT DISTINCT function_name FROM duckdb_functions() WHERE function_type = 'aggregate'"
    )
    calls = [f"SELECT {name}({arguments})" for (name,) in names.fetchall() for arguments in ("a", "a, b")]
    assert [sql for sql in calls if not aggregates(parse(sql))] == []


EXPRESSIONS = """
    $$it's \\n$$; e'a\\n\\\\b'; e'it''s'
    n / 2; n // 2; n % 3; -n * 2 + 1; 7 - (n - 1); n::DECIMAL; '1.005'::DECIMAL(6, 2); n::FLOAT / 3; 1e3
    1_000; .5; s[2]; s[2:3]; s[:-2]; [1, 2][1]; {'a': n}['a']; s || NULL; concat(s, NULL); s ~ 'b'
    s !~ 'b'; s ^@ 'A'; s LIKE 'A!%%' ESCAPE '!'; s NOT ILIKE 'a%'; s GLOB 'A*'; s SIMILAR TO 'A.*'
    s NOT SIMILAR TO 'b'; s ~~ 'A%'; n NOT BETWEEN 1 AND 9; n IS NOT NULL; n NOT IN (1, NULL)
    (n > 1) IS NOT TRUE; n NOTNULL; n != 3; n == 7; trim(s, 'A'); trim(LEADING 'A' FROM s)
    trim(TRAILING FROM s); substring(s FROM 2 FOR 2); substring(s, -2); position('b' IN s)
    extract(dow FROM d); d + INTERVAL 1 MONTH; d - INTERVAL '2 days 3 hours'; d + 1; d + INTERVAL (n) DAY
    d + INTERVAL '1' YEAR; DATE '2026-01-02' < d; strftime(d, '%-d %b'); date_trunc('week', d)
    d::TIMESTAMP AT TIME ZONE 'Asia/Tokyo' > d; log(n); ceil(n / 2); floor(-n / 2); chr(n + 60); len(s)
    'it''s \\n'; if(n > 1, 'a', 'b'); CASE n WHEN 7 THEN 1 END; TRY_CAST(s AS INT)
    s COLLATE NOCASE = 'ab-c '; max(n); min(n, 1); j -> 'a' ->> 0; j ->> '$.a[1]'; j ->> 'b.c'
    j -> 'a' -> -1; list_transform([1], lambda x: x + n); n = ANY([7]); round(n / 3, precision := 1)
    d + INTERVAL '1 mon'; d + INTERVAL '1 c'; d + INTERVAL '1.5 h'; d + INTERVAL '1.5' DAY; n & 3 | 8
    n << 1 + 1; n >> 1; ~n + 1; -n ** 2; 2 ^ n * 2; @n - 9; [x + i FOR x, i IN [n] IF x > 1]; MAP {1: n}[1]
    [1] && [n]; [n] @> [7]; [n] <@ [1]; s ~* 'AB.*'; overlay(s PLACING 'x' FROM 2); 'b' IN s
    n NOT IN [1, NULL]; 'b' IN lower(s); n IN [[7]][1]; n IN [x + 1 FOR x IN [6]]; 'b' IN s || 'x'
    struct_pack(a := n); regexp_extract(s, '(\\w)-', 1); n IS DISTINCT FROM NULL
"""


def test_what_the_planner_writes_out_again_means_what_the_user_wrote():
    row = """FROM (SELECT 7 n, 'Ab-c ' s, DATE '2026-03-04' d,
             '{"a": [1, 2], "b.c": 3, "b": {"c": 4}}'::JSON j)"""
    database, trusted = duckdb.connect(), 0
    for text in EXPRESSIONS.replace("\n", ";").split(";"):
        tree = parse(f"SELECT {text} {row}") if text.strip() else None
        if tree and is_repeatable(tree):
            assert (
                database.sql(written(tree)).fetchall() == database.sql(f"SELECT {text} {row}").fetchall()
            ), text
            trusted += 1
    assert trusted > 80
