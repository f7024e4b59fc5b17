"""`expect:` is checked on what a query or export reads."""

import json
from pathlib import Path

import duckdb
import pytest
from click.testing import CliRunner

from agent.cli.main import main
from skipto import SkiptoError
from tests.agent.town import Town, rows
from tests.sources.loopback import Reply

VIEWS = {
    "padded": "SELECT d.name, d.cost, e.stars FROM directory_results d LEFT JOIN entry e ON e._url = d.link",
    "counted": "SELECT cuisine, count(*) AS places FROM guide_results GROUP BY cuisine",
}
LINK = """links:
  same:
    left: {table: directory_results, key: link, compare: [name]}
    right: {table: visited, key: id, compare: [name]}
"""


@pytest.fixture(scope="module")
def town():
    """Its places p0 to p11 cost 0 to 11, and have their number modulo 5 as stars. A page lists three."""
    with Town(12, 3) as server:
        yield server


@pytest.fixture
def expecting(town, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    town.log.clear()
    return lambda entries, more="": town.agent(tmp_path, views=VIEWS, links=f"{more}expect:\n  {entries}\n")


def run(*arguments):
    return CliRunner().invoke(main, arguments, catch_exceptions=False)


def line_of(text):
    with Path("sources.yaml").open() as file:
        return next(number for number, line in enumerate(file, 1) if text in line)


ALL = "SELECT count(*) FROM directory_results"
BROKEN = [
    ("visited: {unique: name}", "SELECT id FROM visited", r"(?s)`unique: \[name\]`.* 2 rows.*1 +p1.*3 +p1"),
    ("visited: {unique: [[id], [name, code]]}", "FROM visited", r"`unique: \[name, code\]`"),
    ("VISITED: {not_null: [id, Code]}", "SELECT 1 FROM visited", r"(?s)`not_null: Code`.* 1 row:.*4 +NULL"),
    ("directory_results: {check: cost < 11}", ALL, r"(?s)1 row:.*p11 +11 .*all\?page=4"),
    ("directory_results: {check: cost > 6}", ALL, r"(?s)7 rows:.*and 2 more"),
    ("directory_results: {check: [cost >= 0, 'cost < 2 -- cheap']}", "FROM directory_results LIMIT 1", "p2"),
    ("directory_results: {min_rows: 13}", f"{ALL} WHERE cost = 1", "`min_rows: 13`.* with 12 rows"),
    ("directory_results: {min_rows: 13}", "FROM directory_results LIMIT 99", "with 12 rows"),
    ("directory_results: {check: cost < 11}", "SELECT name FROM entry", "p11"),
    ("directory_results: {check: avg(cost) < 5}", ALL, "over all its rows"),
    ("directory_results: {check: cost < 2 * avg(cost) OVER ()}", ALL, "p11"),
    ("visited: {check: name IN (SELECT name FROM directory_results)}", "FROM visited", r"(?s)1 row:.*4 +x"),
    ("visited: {check: 'EXISTS (FROM entry e WHERE e.name = visited.name)'}", "FROM visited", "1 row"),
    ("shop: {check: price < 3}", "SELECT title FROM shop WHERE code = '3'", "shop/3"),
    ("review: {min_rows: 13}", "FROM rated", "with 12 rows"),
    ("rated: {min_rows: 13}", "FROM rated WHERE stars > 3", "with 12 rows"),
    ("rated: {check: stars < 4}", "SELECT name FROM rated WHERE cuisine = 'thai'", "p4"),
    ("everywhere: {unique: name}", "SELECT count(*) FROM everywhere", "24 rows"),
    ("padded: {check: stars > 0}", "SELECT name FROM padded WHERE cost = 5", r"(?s)1 row:.*p5"),
    ("counted: {check: places > 4}", "FROM counted c(kind) WHERE kind = 'thai'", r"(?s)1 row:.*thai +4"),
    ("counted: {min_rows: 4}", "SELECT count(*) FROM query_table('counted')", "with 3 rows"),
]
KEPT = [
    ("visited: {unique: [name, cuisine], not_null: id, min_rows: 4, check: 'id > 0;'}", "FROM visited"),
    ("visited: {check: code <> '7'}", "FROM visited"),
    ("guide: {unique: next_page}", "SELECT cuisine FROM guide"),
    ("directory_results: {not_null: city, check: cost < 3}", "FROM directory_results LIMIT 2"),
    ("directory_results: {min_rows: 12, check: max(cost) = 11}", "FROM directory_results LIMIT 2"),
    ("guide_results: {min_rows: 12}", "FROM guide_results WHERE cuisine = 'thai'"),
    ("entry: {min_rows: 12}", "SELECT EXISTS (FROM entry)"),
    ("shop: {min_rows: 6}", "FROM shop WHERE code = '1'"),
    ("visited: {min_rows: 9}", "FROM directory"),
    ("everywhere: {unique: name, min_rows: 24}", "FROM everywhere WHERE site = 'guide'"),
    ("padded: {not_null: stars, min_rows: 12}", "SELECT name FROM padded WHERE cost < 2"),
    ("padded: {not_null: stars}", "SELECT cost FROM padded JOIN visited USING (name)"),
    ("counted: {check: places = 4}", "FROM counted, (FROM guide WHERE cuisine = 'fish' LIMIT 1) g LIMIT 1"),
]


@pytest.mark.parametrize(("entries", "sql", "message"), BROKEN)
def test_a_breach_fails_the_query_and_shows_the_rows(expecting, entries, sql, message):
    with pytest.raises(SkiptoError, match=message) as caught:
        expecting(entries).query(sql)
    assert f"sources.yaml, line {line_of(entries)})" in str(caught.value)


@pytest.mark.parametrize(("entries", "sql"), KEPT)
def test_rows_that_were_not_read_raise_no_alarm(expecting, entries, sql):
    result = expecting(entries).query(sql)
    assert len(result)
    assert (result.problems, result.complete) == ([], True)


def test_rules_cost_no_request(expecting):
    agent = expecting("padded: {not_null: stars, unique: name, min_rows: 12}")
    assert agent.query("SELECT name FROM padded WHERE cost < 2").requests == 4 + 2


def test_a_link_is_checked(expecting):
    with pytest.raises(SkiptoError, match="same breaks `min_rows: 5`"):
        expecting("same: {min_rows: 5}", LINK).query("FROM same")


def test_partial_answers_with_exit_4_and_the_breach_is_a_problem(expecting):
    expecting("visited: {not_null: code}")
    failed = run("query", "FROM visited")
    assert (failed.exit_code, failed.stdout) == (1, "")
    listed = run("query", "SELECT source, field, kind FROM _problems", "--format", "csv")
    assert listed.stdout.splitlines()[1:] == ["visited,code,expect"]
    done = run("query", "FROM visited", "--partial", "--format", "csv")
    assert (done.exit_code, len(done.stdout.splitlines())) == (4, 5)
    assert "visited breaks `not_null: code`" in done.stderr
    assert done.stderr.endswith("The answer breaks an expectation.\n")
    assert "Check what is expected of visited" in run("query", "FROM visited", "--explain").stdout


def test_a_failed_page_is_not_blamed_on_min_rows(expecting, town, monkeypatch):
    monkeypatch.setitem(town.routes, "/r/3", Reply("down", 500))
    agent = expecting("entry: {min_rows: 12}")
    assert len(rows(agent, "FROM entry", partial=True)) == 11
    assert rows(agent, "SELECT kind FROM _problems") == [("fetch",)]


def test_an_export_is_checked_before_anything_is_published(expecting, tmp_path):
    expecting(
        "rated: {min_rows: 13}\n  visited: {check: name IN (SELECT name FROM entry)}\n  shop: {min_rows: 1}"
    )
    failed = run("export", "-o", "out")
    assert failed.exit_code == 1
    assert "rated breaks `min_rows: 13`" in failed.stderr
    assert "visited breaks `check: name IN" in failed.stderr
    assert not (tmp_path / "out").exists()
    assert run("export", "-o", "out", "--partial").exit_code == 4
    assert json.loads((tmp_path / "out/_export.json").read_text())["state"] == "partial"
    found = duckdb.sql(f"SELECT source FROM '{tmp_path}/out/_problems/*.parquet' WHERE kind = 'expect'")
    assert sorted(found.fetchall()) == [("rated",), ("visited",)]


@pytest.mark.parametrize(
    ("entries", "message"),
    [
        (
            "guide_results:\n    min_rows: 1\n    uniqe: name # here",
            "unknown key uniqe. Did you mean unique?",
        ),
        ("guide_results:\n    min_rows: many # here", "min_rows should be a valid integer"),
        ("guide_results:\n    min_rows: -1 # here", "greater than or equal to 0"),
        ("guide_results:\n    unique: [] # here", "unique is empty"),
        ("guide_results: # here", "must hold keys and their values"),
        ("guide_results: {} # here", "is empty. Add `unique`"),
        ("guide: {min_rows: 1}\n  GUIDE: {min_rows: 2} # here", "under `expect` twice"),
        ("ratd: {min_rows: 1} # here", "ratd, which is no table. Did you mean rated?"),
        ("guide_result: {min_rows: 1} # here", "Did you mean guide_results?"),
        ("guide_results:\n    min_rows: 1\n    unique: [nme] # here", "no column nme. Did you mean name?"),
        ("guide_results:\n    unique: name, cost # here", "as a list: [name, cost]"),
        ("guide_results:\n    not_null:\n    - name\n    - cots # here", "no column cots"),
        ("guide_results:\n    check:\n    - cost > 0\n    - cots > 0 # here", "Did you mean cost?"),
        ("guide_results:\n    check: cost > # here", "is not valid. Parser Error"),
        ("guide_results:\n    check: cost # here", "gives BIGINT"),
        ("guide_results:\n    check: true); SELECT (true # here", "Give one condition"),
        ("guide_results:\n    check: code IN (SELECT code FROM shop) # here", "must bind the tables"),
    ],
)
def test_a_bad_entry_is_refused_with_its_line_before_any_request(expecting, town, entries, message):
    with pytest.raises(SkiptoError) as caught:
        expecting(entries).query("FROM guide_results")
    assert message in str(caught.value)
    assert f"sources.yaml, line {line_of('# here')}: " in str(caught.value)
    assert town.log == []


@pytest.mark.parametrize("command", [["tables"], ["export", "-o", "out"]])
def test_commands_over_all_tables_find_any_bad_entry(expecting, town, command):
    expecting("entry_cards: {not_null: crad}")
    assert "Did you mean card?" in run(*command).stderr
    assert town.log == []
