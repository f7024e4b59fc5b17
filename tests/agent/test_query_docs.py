"""The examples in the pages on queries and on Python run as shown."""

import re
import shlex
from pathlib import Path

import pytest
from click.testing import CliRunner

from agent.cli.main import main
from skipto import Agent
from tests.agent.server.serving import serving
from tests.agent.town import Town, rows

DOCS = Path(__file__).parents[2] / "docs"


def blocks(page, language):
    found = re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text(encoding="utf-8"), re.DOTALL)
    assert found
    return found


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    with Town(30) as town:
        config = blocks("queries.md", "yaml")[0].replace("https://town.example", town.url)
        town.config(tmp_path).write_text(f"{config}http: {{rate: 10000}}\n")
        monkeypatch.chdir(tmp_path)
        yield


def test_each_query_gives_rows():
    statements = [each for block in blocks("queries.md", "sql") for each in block.split(";") if each.strip()]
    with Agent("sources.yaml") as agent:
        for sql in statements:
            if "_problems" in sql:
                rows(agent, "FROM shop WHERE code = '99'")
            assert rows(agent, sql), sql


def test_each_command_succeeds():
    for line in "".join(blocks("queries.md", "sh")).splitlines():
        piped, _, command = line.rpartition(" | ")
        done = CliRunner().invoke(main, shlex.split(command)[1:], input=piped and shlex.split(piped)[1])
        assert done.exit_code == 0, line


def test_the_plan_is_printed_as_shown():
    command, shown = blocks("queries.md", "console")[0].split("\n", 1)
    assert CliRunner().invoke(main, shlex.split(command)[2:]).stdout == shown


@pytest.mark.parametrize("code", blocks("python.md", "python"), ids=["agent", "result", "dbapi", "wrapper"])
def test_the_python_examples_hold(code):
    exec(code, {})


def test_the_example_of_a_postgres_client_holds():
    with serving("sources.yaml") as server:
        exec(blocks("serving.md", "python")[0], {"url": server.url})
