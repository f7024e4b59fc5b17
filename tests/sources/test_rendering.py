"""Pages built by JavaScript, in real Chromium."""

import json
import shutil
from base64 import b64encode

import pytest

from sources.examples import saved_copy
from sources.pages import read_pages
from sources.problems import ConfigError
from sources.training import learn_from_file
from tests.sources.loopback import Reply, redirect
from wrappers.errors import ExampleError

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


APPEND = """<script>for (const name of atob("NAMES").split(" "))
document.querySelector("ul").appendChild(document.createElement("li")).textContent = name</script>"""
LABELS = "data: {results: [{name: Yala}, {name: Dune}, {name: Faro}]}"
BUILT = "<title>Guide</title><ul><li>Yala</li><li>Dune</li><li>Faro</li></ul>"


def appending(names):
    return APPEND.replace("NAMES", b64encode(names.encode()).decode())


def register(project, page, keys):
    project.write("guide.examples.yaml", f"- {{page: {page}, {LABELS}}}")
    project.write("sources.yaml", f"sources:\n  guide: {{examples: guide.examples.yaml, {keys}}}")


def test_a_saved_example_is_rendered_to_learn_and_not_to_open_the_wrapper(project, monkeypatch):
    project.write("p/1.html", "<title>Guide</title><ul></ul>" + appending("Yala Dune Faro"))
    project.write("p/2.html", "<title>Guide</title><ul></ul>" + appending("Kelp Orla"))
    register(project, "p/1.html", "pages: p/*.html, render: {wait_for: li}")
    assert project.read().names == ["Yala", "Dune", "Faro", "Kelp", "Orla"]

    monkeypatch.setenv("SKIPTO_CHROMIUM", str(project.folder / "none"))
    catalog = project.catalog()
    assert [each.name for each in catalog.schemas(catalog.sources["guide"])] == ["guide", "guide_results"]


@pytest.mark.parametrize(
    "script",
    [
        appending("Yala Dune Faro"),
        "<script>document.querySelector('ul').replaceChildren()</script>",
        "<script src='absent.js'></script>",
    ],
    ids=["repeats", "wipes", "fails"],
)
def test_a_page_that_a_browser_saved_is_learned_as_it_is(project, script):
    project.write("1.html", BUILT + script)
    register(project, "1.html", "pages: 1.html")
    path = project.folder / "guide.examples.yaml"
    assert learn_from_file(path, render=True).wrapper == learn_from_file(path).wrapper


def test_copies_by_init_and_the_studio_are_not_rendered_again(project, monkeypatch):
    monkeypatch.setenv("SKIPTO_CHROMIUM", str(project.folder / "none"))
    path = project.folder / "guide.examples.yaml"
    by_init = project.write(saved_copy(path, "http://h.example/", True), BUILT)
    by_studio = project.write(
        "2.html", f"<!-- saved from http://h.example/2 -->\n{BUILT}".encode("utf-8-sig")
    )
    for page in (by_init, by_studio):
        register(project, page, "")
        wrapper = learn_from_file(path, [by_init, by_studio], render=True).wrapper
        assert len(wrapper.extract(BUILT)["results"]) == 3


def test_an_example_that_needs_its_scripts_says_why_they_did_not_run(project):
    project.write("1.html", "<ul></ul><script src='absent.js'></script>")
    register(project, "1.html", "")
    with pytest.raises(ExampleError, match=r"absent\.js failed"):
        learn_from_file(project.folder / "guide.examples.yaml", render=True)
