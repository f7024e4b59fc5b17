"""Follows the README and the tutorial step by step, and the links between the manual's pages."""

import re
import shlex
from functools import partial
from pathlib import Path

import pytest
from click.testing import CliRunner

from agent.cli.main import main
from agent.demo import guide
from agent.demo.server import SiteServer

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r'^```(\w+)(?: (title|add-to)="(.+?)")?\n(.*?)^```$', re.MULTILINE | re.DOTALL)


def run(line):
    program, *words = shlex.split(line)
    assert program == "skipto"
    piped = None
    if words[-2:-1] == ["<"]:
        words, piped = words[:-2], Path(words[-1]).read_bytes()
    result = CliRunner().invoke(main, words, input=piped)
    assert result.exit_code == 0, result.output
    assert "here it is missing" not in result.stderr
    return result.stdout


def follow(page, afterwards=lambda server, text: None):
    """Run a page's examples against the demo's guide, and count the commands."""
    commands = 0
    with SiteServer(guide.page) as server:
        text = (ROOT / page).read_text("utf-8").replace("http://127.0.0.1:8701", server.url)
        for language, action, name, body in BLOCK.findall(text):
            if action:
                with Path(name).open("w" if action == "title" else "a", encoding="utf-8") as file:
                    file.write(body)
            elif language == "python":
                exec(body, {})
            elif language == "console":
                for step in re.split(r"(?m)^\$ ", body)[1:]:
                    line, _, shown = step.partition("\n")
                    assert run(line).splitlines() == shown.splitlines(), line
                    commands += 1
        afterwards(server, text)
    return commands


def sync_a_day_later(server, text):
    def timeless(table):
        return [re.sub(r"\d{4}-\S+ \S+|─+", "", line).split() for line in table.splitlines()]

    server.site = partial(guide.page, second_day=True)
    blocks = {language: body for language, _, _, body in BLOCK.findall(text)}
    command = re.search(r"skipto sync.*", blocks["cron"])[0].replace("/home/you/guide/", "")
    assert timeless(run(command)) == timeless(blocks["text"])


def test_every_step_prints_what_the_tutorial_shows(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert follow("docs/tutorial.md", sync_a_day_later) > 5
    assert "Sabai Noodles" in capsys.readouterr().out


def test_the_commands_of_the_readme_print_what_it_shows(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert follow("README.md") == 5


def test_the_page_on_history_prints_what_it_shows(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert follow("docs/history.md") > 3


def test_the_page_on_many_sites_prints_what_it_shows(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert follow("docs/like.md") == 5


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.+)", page.read_text("utf-8"))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    assert page.name == "README.md" or f"(docs/{page.name})" in PAGES[0].read_text("utf-8")
    for name, anchor in re.findall(r"\]\((?!https?:)([\w./-]*)(?:#([\w-]+))?\)", page.read_text("utf-8")):
        target = page.parent / name if name else page
        assert target.exists(), name
        assert not anchor or anchor in anchors(target), f"{name}#{anchor}"
