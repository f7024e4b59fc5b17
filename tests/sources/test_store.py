"""The page store, and the command that looks into it."""

import json
import sqlite3
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from click.testing import CliRunner

from agent.cli.main import main
from sources.problems import SourceError
from sources.web.store import PageStore, StoreError
from tests.sources.loopback import Reply
from tests.sources.project import LIST_WRAPPER, details, listing

READ = """
import sys, pathlib
from tests.sources.project import Project
project = Project.__new__(Project)
project.config = pathlib.Path(sys.argv[1])
print(len(project.read("review").tables["review"]))
"""


def reading(project):
    command = [sys.executable, "-c", READ, project.config]
    return subprocess.Popen(command, cwd=Path(__file__).parents[2], stdout=subprocess.PIPE, text=True)


def test_a_second_query_or_a_changed_wrapper_costs_no_request(project, site):
    site.routes = {"/": listing("a", "gone"), "/r/a": details}
    first = project.guide(f"{site.url}/", review="").read("review")
    site.log.clear()
    second = project.read("review")
    assert (second.tables, second.reader.requests, second.reader.cache_hits) == (first.tables, 0, 3)
    project.write("list.yaml", LIST_WRAPPER.replace("name:", "title:"))
    assert project.read().column("guide_results", "title") == ["a", "gone"]
    assert site.log == []


@pytest.mark.parametrize(
    ("header", "condition", "value"),
    [
        ("ETag", "If-None-Match", '"v1"'),
        ("Last-Modified", "If-Modified-Since", "Mon, 05 Jan 2026 10:00:00 GMT"),
    ],
)
def test_an_expired_page_is_revalidated(project, site, header, condition, value):
    site.routes["/"] = Reply(listing("a"), headers={header: value})
    first = project.guide(f"{site.url}/", http="cache: 0").read()
    site.routes["/"] = lambda hit: Reply("", 304) if hit.headers[condition] == value else listing("wrong")
    second = project.read()
    assert (second.names, site.count()) == (["a"], 2)
    assert second.column("guide", "_fetched_at") > first.column("guide", "_fetched_at")


def test_refresh_fetches_again_and_offline_never_does(project, site):
    project.guide(f"{site.url}/")
    with pytest.raises(SourceError, match="not in the page store"):
        project.read(offline=True)
    assert site.log == []
    site.routes["/"] = listing("old")
    project.read()
    site.routes["/"] = listing("new")
    assert [project.read().names, project.read(refresh=True).names] == [["old"], ["new"]]
    site.log.clear()
    assert (project.guide(f"{site.url}/", http="cache: 0").read(offline=True).names, site.log) == (
        ["new"],
        [],
    )


def test_pages_of_different_credentials_or_bodies_stay_apart(project, site, monkeypatch):
    site.routes["/"] = lambda hit: listing(hit.headers["X-User"] + hit.form["q"])
    pages = f'{{post: "{site.url}/", fields: {{q: "{{q}}"}}}}'
    project.guide(pages, "inputs: {q: [1, 2]}", http='headers: {X-User: "${WHO}"}')
    for who in "aba":
        monkeypatch.setenv("WHO", who)
        assert project.read().names == [f"{who}1", f"{who}2"]
    assert site.count() == 4


def test_the_first_version_of_a_page_outlives_many_changes(project, site):
    project.guide(f"{site.url}/")
    for name in "aabcdd":
        site.routes["/"] = listing(name)
        project.read(refresh=True)
    store = PageStore(project.folder / ".skipto")
    kept = [(entry.state, store.load(entry).body.decode()) for entry in store.entries("guide")]
    assert kept == [("earlier", listing("a")), ("earlier", listing("c")), ("current", listing("d"))]


def test_two_processes_share_a_new_store(project, site):
    site.routes = {"/": listing(*map(str, range(60))), "*": details}
    project.guide(f"{site.url}/", review="")
    processes = [reading(project), reading(project)]
    assert [process.communicate()[0] for process in processes] == ["60\n", "60\n"]
    assert len(project.read("review", offline=True).tables["review"]) == 60


def test_a_killed_run_is_taken_up_where_it_stopped(project, site):
    reached, release = threading.Event(), threading.Event()
    site.routes = {
        "/": listing(*"abcdef"),
        "*": details,
        "/r/d": lambda hit: (reached.set(), release.wait(), "")[2],
    }
    process = reading(project.guide(f"{site.url}/", review="", http="concurrency: 1"))
    assert reached.wait(30)
    process.kill()
    process.communicate()
    release.set()
    del site.routes["/r/d"]
    site.log.clear()
    assert project.read("review").column("review", "name") == list("abcdef")
    assert [hit.path for hit in site.log] == ["/r/d", "/r/e", "/r/f"]


def test_a_newer_or_damaged_store_is_left_alone(project, site):
    site.routes["/"] = listing("a")
    project.guide(f"{site.url}/").read()
    path = project.folder / ".skipto/pages.sqlite"
    database = sqlite3.connect(path)
    database.execute("PRAGMA user_version = 2")
    database.close()
    with pytest.raises(StoreError, match="has format 2"):
        project.read()
    path.write_bytes(b"not a database" * 100)
    with pytest.raises(StoreError, match="move it away"):
        project.read()
    assert path.read_bytes() == b"not a database" * 100


def test_a_store_of_format_1_still_answers(project):
    """The dump holds a page of a site that is never asked, so its schema and its keys must both still fit."""
    (project.folder / ".skipto").mkdir()
    database = sqlite3.connect(project.folder / ".skipto/pages.sqlite")
    database.executescript((Path(__file__).parent / "store-format-1.sql").read_text())
    database.close()
    project.guide(
        "http://127.0.0.1:8731/1", "next: next_page", http="headers: {X-Key: abc, Accept-Language: de}"
    )
    assert project.read(offline=True).names == ["a", "b"]


def test_the_store_command_lists_shows_and_prunes(project, site):
    def store(*arguments):
        return CliRunner().invoke(main, ["store", *arguments, "-c", str(project.config)])

    site.routes = {"/": listing("a", "b"), "*": details}
    project.guide(f"{site.url}/", review="")
    assert "No pages are stored" in store().output
    project.read("review")
    assert [line.split()[:2] for line in store().stdout.splitlines()[1:3]] == [
        ["guide", "1"],
        ["review", "2"],
    ]
    listed = [json.loads(line)["url"] for line in store("list", "review", "--json").stdout.splitlines()]
    assert sorted(listed) == [f"{site.url}/r/a", f"{site.url}/r/b"]
    assert store("show", site.url).stdout == listing("a", "b")
    assert "Did you mean review" in store("list", "reveiw").output
    assert store("prune").exit_code == 2
    assert "Removed 0 pages" in store("prune", "--older-than", "1d").output
    assert "Removed 0 pages" in store("prune", "--earlier").output
    assert "Removed 2 pages" in store("prune", "review", "--all").output
    assert project.read("review").reader.requests == 2
