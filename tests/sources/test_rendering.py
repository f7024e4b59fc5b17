"""Pages built by JavaScript, in real Chromium."""

import json
import shutil

import pytest

from sources.pages import read_pages
from sources.problems import ConfigError
from tests.sources.loopback import Reply, redirect

pytest.importorskip("playwright")
pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")

SHELL = """<title>Guide</title><ul></ul><script>
setTimeout(async () => {
  const data = await (await fetch("/data" + location.pathname)).json();
  document.querySelector("ul").innerHTML = data.rows.map(name => `<${"li"}><${"b"}>${name}</b>`).join("");
  const link = Object.assign(document.createElement("a"), {className: "next", href: data.next});
  if (data.next) document.body.append(link);
}, DELAY)</script>"""
DATA = {"/data/1": json.dumps({"rows": ["é", "b"], "next": "/2"}), "/data/2": json.dumps({"rows": ["c"]})}


def test_rendered_pages_are_paged_and_stored_apart_from_plain_ones(project, site):
    site.routes = {"*": SHELL.replace("DELAY", "0"), **DATA}
    assert project.guide(f"{site.url}/1", "next: next_page").read().names == []
    assert project.guide(f"{site.url}/1", "next: next_page, render: true").read().names == ["é", "b", "c"]
    site.log.clear()
    assert (project.read().names, site.log) == (["é", "b", "c"], [])


def test_late_content_is_waited_for_and_credentials_stay_at_home(project, site, other):
    extra = f'<script src="/away.js"></script><script src="{other.url}/lib.js"></script>'
    site.routes = {
        "/1": extra + SHELL.replace("DELAY", "900"),
        "/away.js": redirect(f"{other.url}/away.js"),
        **DATA,
    }
    other.routes["*"] = Reply("", headers={"Content-Type": "text/javascript"})
    project.guide(f"{site.url}/1", "render: {wait_for: li}", http="headers: {Authorization: Bearer abc}")
    assert project.read().names == ["é", "b"]
    assert {hit.headers["Authorization"] for hit in site.hits} == {"Bearer abc"}
    assert {(hit.path, hit.headers["Authorization"]) for hit in other.hits} == {
        ("/away.js", None),
        ("/lib.js", None),
    }


def test_failed_data_absent_content_and_a_jump_to_another_site_each_fail(project, site, other):
    site.routes = {
        "/1": SHELL.replace("DELAY", "0"),
        "/data/1": Reply("", 503),
        "/2": "<title>Guide</title>",
        "/3": f"<script>location = '{other.url}/'</script>",
    }
    pages = json.dumps([f"{site.url}/{number}" for number in (1, 2, 3)])
    answer = project.guide(pages, "render: {wait_for: li}", http="timeout: 3s").read(partial=True)
    said = ["/data/1 answered 503", "did not show 'li'", "allow_hosts: [localhost]"]
    assert all(part in each.message for part, each in zip(said, answer.reader.problems, strict=True))
    assert (answer.tables, other.log) == ({}, [])


def test_single_pages_render_too(project, site):
    page = "<p></p><script>document.querySelector('p').textContent = 6 * 7</script>"
    site.routes["/"] = page
    pages = read_pages([project.write("a.html", page), site.url], render=True)
    assert ["<p>42</p>" in each.text for each in pages] == [True, True]


def test_a_missing_chromium_is_named(project, monkeypatch):
    monkeypatch.setenv("SKIPTO_CHROMIUM", str(project.folder / "none"))
    with pytest.raises(ConfigError, match="Cannot start Chromium"):
        list(read_pages([project.write("a.html", "")], render=True))
