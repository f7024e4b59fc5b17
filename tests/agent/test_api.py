"""The Python interface."""

import datetime
import json
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import pytest

import skipto
from skipto import Agent, SkiptoError
from tests.agent.town import Town, rows
from tests.sources.loopback import Reply


@pytest.fixture
def town():
    with Town(30) as server:
        yield server


@pytest.fixture
def agent(town, tmp_path):
    with town.agent(tmp_path) as opened:
        yield opened


def test_the_public_names_are_these_four():
    assert skipto.__all__ == dir(skipto) == ["Agent", "SkiptoError", "Wrapper", "connect", "learn"]
    assert [getattr(skipto, name).__name__ for name in skipto.__all__] == skipto.__all__
    assert not hasattr(skipto, "Catalog")


def test_wrapper_and_help_load_nothing_heavy():
    code = """
import sys
from skipto import SkiptoError, Wrapper
from agent.cli.main import main
main(["--help"], standalone_mode=False)
main(["query", "--help"], standalone_mode=False)
heavy = {"duckdb", "pyarrow", "sqlglot", "httpx", "pydantic", "babel", "rich", "sklearn"}
sys.exit(", ".join(heavy & set(sys.modules)) or 0)"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


def test_a_result_has_duckdbs_values_and_outlives_its_agent():
    with Agent() as agent:
        result = agent.query(
            "SELECT sum(n) AS n, 1.50 AS n, INTERVAL 1 DAY d, NULL x, MAP {'a': 1} m FROM range(?) r(n)", [4]
        )
        empty = agent.query("SELECT 1 AS a WHERE false")
    expected = [(6, Decimal("1.50"), datetime.timedelta(days=1), None, {"a": 1})]
    assert result.fetchall() == list(result) == expected
    assert type(result.fetchall()[0][0]) is int
    assert result.columns == result.to_arrow().column_names == ["n", "n", "d", "x", "m"]
    assert result.df()[["n", "n_1"]].to_numpy().tolist() == [[6, 1.5]]
    assert (result.problems, result.complete, len(result)) == ([], True, 1)
    assert (empty.fetchall(), empty.to_arrow().column_names, repr(empty)) == ([], ["a"], "a\n─\n(0 rows)")
    with pytest.raises(SkiptoError, match="closed"):
        agent.query("SELECT 1")


def test_a_source_is_registered_with_the_configs_keys(town, tmp_path, monkeypatch):
    town.config(tmp_path)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.html").write_text("<html><title>Town</title><h1>Ann</h1><i>41</i></html>")
    with Agent() as agent:
        agent.register("saved", wrapper="chef.yaml", pages="*.html")
        assert agent.query("SELECT name FROM saved WHERE age < ?", [50]).fetchall() == [("Ann",)]
        with pytest.raises(SkiptoError, match="Did you mean pages"):
            agent.register("other", wrapper="chef.yaml", page="*.html")


def test_only_the_sources_that_a_query_names_are_opened(town, tmp_path):
    with town.agent(tmp_path, sources="  broken: {wrapper: absent.yaml, pages: a.html}") as agent:
        assert rows(agent, "SELECT count(*) FROM Directory_Results") == [(30,)]
        with pytest.raises(SkiptoError, match=r"absent\.yaml"):
            agent.query("FROM broken")


def test_tables_give_columns_inputs_and_join_keys(agent, town):
    tables = {table.name: table for table in agent.tables()}
    assert (tables["shop"].required, tables["shop"].columns["price"]) == (("code",), "BIGINT")
    assert tables["chef"].listed == {"cuisine": ("fish", "thai", "taco")}
    assert tables["entry"].joins == ("entry._url = directory_results.link",)
    assert tables["entry_cards"].joins == ("entry_cards._parent_id = entry._id",)
    assert (tables["prices"].kind, list(tables["prices"].columns)) == ("view", ["code", "price"])
    assert town.log == []


@pytest.mark.parametrize(
    ("sql", "said"),
    [
        ("FROM reviews", "There is no table reviews. Did you mean review?"),
        ("FROM guide_result", "Did you mean guide_results?"),
        ("SELECT nme FROM review", "There is no column nme here. Did you mean name?"),
        ("SELECT r.card FROM review r", "no column r.card here. review_cards has one"),
        ('FROM review WHERE name = "Yala"', "Text goes in 'single' quotes"),
        ("FROM review WHERE name = ?", "parameter"),
        ("FROM review; FROM guide", "holds 2 statements"),
        ("-- nothing", "holds no statements"),
        ("SELEC 1", "syntax error"),
        ("DELETE FROM review", "changes nothing"),
        ("COPY review TO 'x.csv'", "changes nothing"),
        ("EXPLAIN FROM review", "--explain"),
        ("FROM town", "There is no table town"),
        (None, "must be a str"),
    ],
)
def test_a_bad_query_says_why_before_anything_is_fetched(agent, town, sql, said):
    with pytest.raises(SkiptoError) as caught:
        agent.query(sql)
    assert said in str(caught.value)
    assert town.log == []


def test_an_error_late_in_the_answer_is_a_skipto_error(agent):
    with pytest.raises(SkiptoError, match="late"):
        agent.query("SELECT CASE WHEN n = 900000 THEN error('late') ELSE n END FROM range(1000000) r(n)")


def test_problems_warn_fail_when_strict_and_stay_until_the_next_query(agent, tmp_path):
    sql = "SELECT title FROM shop WHERE code IN ('1', '99')"
    with pytest.warns(UserWarning, match="shop/99"):
        result = agent.query(sql)
    assert (result.complete, [(each.source, each.kind) for each in result.problems]) == (
        True,
        [("shop", "missing")],
    )
    with pytest.raises(SkiptoError, match=r"(?s)--strict.*shop/99"):
        agent.query(sql, strict=True, problems=tmp_path / "p.jsonl")
    assert json.loads((tmp_path / "p.jsonl").read_text())["kind"] == "missing"
    with pytest.raises(SkiptoError):
        agent.query("SELECT knd FROM _problems")
    with Agent(tmp_path / "sources.yaml") as later:
        for each in (agent, agent, later):
            assert rows(each, "SELECT kind FROM _problems") == [("missing",)]
    agent.query("FROM visited")
    assert rows(agent, "FROM _problems") == []


def test_a_failed_page_fails_the_query_unless_it_may_be_partial(agent, town):
    town.routes["/r/3"] = Reply("down", 500)
    with pytest.raises(SkiptoError, match="500"):
        agent.query("FROM entry")
    with pytest.warns(UserWarning, match="incomplete"):
        result = agent.query("FROM entry", partial=True)
    assert (len(result), result.complete) == (29, False)


def test_offline_refresh_and_max_requests_reach_the_reader(agent):
    with pytest.raises(SkiptoError, match="offline"):
        agent.query("FROM directory", offline=True)
    with pytest.raises(SkiptoError, match=r"max.requests"):
        agent.query("FROM directory", max_requests=2)
    assert [
        agent.query("FROM directory", **flags).requests
        for flags in ({}, {"offline": True}, {"refresh": True})
    ] == [3, 0, 3]  # the first and the last stored page are confirmed before the third is fetched


def test_a_json_source_that_gains_keys_is_planned_again(agent, town):
    pages = {"/j/1": '{"a": 1}', "/j/2": '{"a": 2, "b": "x"}'}
    town.routes |= {
        path: Reply(body, 200, {"Content-Type": "application/json"}) for path, body in pages.items()
    }
    agent.register("feed", pages=town.url + "/j/{n}", inputs={"n": [1, 2]})
    assert agent.query("FROM feed").to_arrow()["b"].to_pylist() == [None, "x"]


@pytest.mark.parametrize("sql", ["FROM entry", "SELECT sum(hash(n)) FROM range(1000000000000) r(n)"])
def test_another_thread_can_cancel_fetching_or_duckdb(agent, town, sql):
    town.latency, cancel = 0.2, threading.Event()
    threading.Timer(0.3, cancel.set).start()
    with pytest.raises(SkiptoError, match="cancelled"):
        agent.query(sql, cancel=cancel)
    assert town.count() < 30
    assert rows(agent, "SELECT 1") == [(1,)]


def test_progress_is_reported(agent):
    said = []
    agent.query("FROM directory", progress=said.append)
    assert "directory" in said[0]


def test_queries_in_several_threads_do_not_see_each_others_rows(agent):
    with ThreadPoolExecutor(4) as pool:
        answers = pool.map(
            lambda n: rows(agent, "SELECT count(*) FROM directory_results WHERE cost < ?", [n]), range(8)
        )
    assert list(answers) == [[(n,)] for n in range(8)]
