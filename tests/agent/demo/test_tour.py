"""The demo, end to end: its answers are checked against the data that its pages were made from."""

import json
import re
import shutil
import signal
import subprocess
import sys

import httpx
import pytest
from click.testing import CliRunner

from agent.cli.main import main
from agent.demo import guide, listing
from agent.demo.data import restaurants
from agent.demo.project import running
from agent.demo.server import SiteServer
from skipto import Agent, Wrapper

CONDITIONS = {
    "review.cuisine = 'seafood'": lambda each, address, card: each.cuisine == "seafood",
    "address.city = 'Los Angeles'": lambda each, address, card: address.city == "Los Angeles",
    "review.cost < 20": lambda each, address, card: each.cost is not None and each.cost < 20,
    "card.value = 'Visa'": lambda each, address, card: card == "Visa",
}


def expected(without=None):
    return {
        (each.name, each.listed_as, each.cost and f"${each.cost}", address.street)
        for each in restaurants()
        for address in each.addresses
        for card in each.cards
        if each.name
        and all(holds(each, address, card) for sql, holds in CONDITIONS.items() if sql != without)
    }


def skipto(*arguments, code=0):
    result = CliRunner().invoke(main, list(map(str, arguments)))
    assert result.exit_code == code, result.output
    return result


def printed_tables(output):
    bodies = re.findall(r"─\n(.*?)\n\n", output, re.DOTALL)
    return [[tuple(re.split(r" {2,}", line.strip())) for line in body.splitlines()] for body in bodies]


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    """The folder that one run of the demo left, and what it printed. The sites have stopped."""
    folder = tmp_path_factory.mktemp("demo") / "my project"
    return folder, skipto("demo", folder).stdout


@pytest.fixture(scope="module")
def agent(demo):
    with Agent(demo[0] / "sources.yaml") as agent:
        yield agent


def test_it_prints_the_rules_the_sql_and_the_right_answer(demo):
    _, output = demo
    assert "SkipTo(" in output
    assert all(condition in output for condition in CONDITIONS)
    assert sorted(printed_tables(output)[0]) == sorted(expected())


def test_the_answer_needs_the_link_and_tells_namesakes_apart():
    assert any(name != listed_as for name, listed_as, _, _ in expected())
    assert [name for name, *_ in expected()].count("Blue Heron Grill") == 1
    assert [name for name, *_ in expected("card.value = 'Visa'")].count("Blue Heron Grill") == 2


@pytest.mark.parametrize("condition", CONDITIONS)
def test_dropping_any_condition_changes_the_answer(demo, agent, condition):
    sql = (demo[0] / "seafood.sql").read_text().replace(condition, "true")
    assert set(agent.query(sql, offline=True).fetchall()) == expected(without=condition) != expected()


def test_the_link_pairs_exactly_the_restaurants_that_are_on_both_sites(agent):
    pairs = agent.query(
        """SELECT review._url, listed.name FROM same_place
        JOIN review ON review._id = left_key JOIN listing_restaurants listed ON listed._id = right_key""",
        offline=True,
    )
    both = [(each.number, each.listed_as) for each in restaurants() if each.name and each.listed_as]
    assert sorted((int(url.rpartition("/")[2]), name) for url, name in pairs.fetchall()) == both


def test_the_second_query_reads_one_search_and_the_reviews_that_it_shows(demo):
    thai = [each for each in restaurants() if each.cuisine == "thai"]
    best = {(each.name, str(each.food), f"${each.cost}") for each in thai if each.food >= 25}
    assert set(printed_tables(demo[1])[1]) == best
    result_pages = -(-len(thai) // guide.PAGE_SIZE)
    assert re.findall(r"That read (\d+) pages", demo[1])[1] == str(result_pages + len(best))


def test_the_project_answers_new_queries_after_the_sites_have_stopped(demo):
    answer = skipto("query", "-c", demo[0], "--format", "json", "SELECT count(*) AS n FROM review_addresses")
    assert json.loads(answer.stdout) == [
        {"n": sum(len(each.addresses) for each in restaurants() if each.name)}
    ]


def test_it_runs_again_in_its_folder_and_keeps_the_users_edits(demo, tmp_path):
    folder = shutil.copytree(demo[0], tmp_path / "copy")
    edited = (folder / "sources.yaml").read_text() + "# mine\n"
    (folder / "sources.yaml").write_text(edited)
    assert skipto("demo", folder).stdout == demo[1]
    assert (folder / "sources.yaml").read_text() == edited


@pytest.mark.parametrize("name", ["sources.yaml", "guide.examples.yaml"])
def test_another_projects_files_are_left_alone(tmp_path, name):
    (tmp_path / name).write_text("views: {}\n")
    assert "another folder" in skipto("demo", tmp_path, code=1).stderr
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {name: "views: {}\n"}


def test_a_second_demo_takes_other_ports_but_a_project_keeps_its_own(tmp_path):
    with running(tmp_path / "a") as first, running(tmp_path / "b") as second:
        assert first.servers["guide"].url not in second.config.read_text()
        assert f"{second.servers['guide'].url}/search" in second.config.read_text()
        assert "change the port" in skipto("demo", first.folder, code=1).stderr


def test_serve_runs_the_sites_until_interrupted(tmp_path):
    command = [sys.executable, "-c", "from agent.cli.main import main; main()", "demo", tmp_path, "--serve"]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, text=True, preexec_fn=default_interrupt
    ) as process:
        try:
            url = process.stdout.readline().split()[-1]
            assert "<form" in httpx.get(url, trust_env=False).text
            process.send_signal(signal.SIGINT)
            assert process.wait(10) == 0
        finally:
            process.kill()


def default_interrupt():
    """A test run in the background inherits a shell's order to ignore Ctrl-C."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


@pytest.mark.parametrize("path", ["/restaurant/1", "/search?cuisine=thai&page=9", "/search?page=x"])
def test_a_page_that_the_guide_lacks_is_a_404(path):
    with SiteServer(guide.page) as server:
        assert httpx.get(server.url + path, trust_env=False).status_code == 404


def test_the_drift_demo_fails_then_repairs_and_gives_the_same_answer(tmp_path):
    output = skipto("demo", tmp_path, "--drift").stdout
    before, after = printed_tables(output)
    assert sorted(before) == sorted(after) == sorted(expected())
    assert re.search(r"no longer fits.*skipto repair -c .* listing.*SkipInto\(<article", output, re.DOTALL)
    repaired = Wrapper.load(tmp_path / "listing.wrapper.yaml")
    old, new = (listing.page("/dining", {"page": "2"}, redesigned=each) for each in (False, True))
    phones = [row["phone"] for row in repaired.extract(new)["restaurants"]]
    assert None in phones and phones == [row["phone"] for row in repaired.extract(old)["restaurants"]]
    assert "repaired already" in skipto("demo", tmp_path, "--drift", code=1).stderr


def test_the_second_day_has_one_change_of_each_kind(tmp_path):
    output = skipto("demo", tmp_path, "--second-day").stdout
    news, versions = printed_tables(output)
    assert news == [
        ("added", "Amber Lotus", "23"),
        ("changed", "Yala", "22"),
        ("removed", "Sabai Noodles", "18"),
    ]
    assert versions == [("Yala", "17", "false"), ("Yala", "22", "true")]
    assert "finds 0 changes" in output
    assert "begun already" in skipto("demo", tmp_path, "--second-day", code=1).stderr
