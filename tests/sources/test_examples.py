"""Examples files, PAGE arguments, and learning a source's wrapper when it is needed."""

import re
import subprocess
import sys

import pytest

from sources.examples import read_examples
from sources.pages import expand, read_pages
from sources.problems import SourceError
from tests.sources.loopback import Reply, redirect
from tests.sources.project import detail
from wrappers.errors import ExampleError

DATA = {"zip": "01234", "cost": "4.50", "open": "true", "award": None, "rows": [{"at": "12:30"}, "..."]}
YAML = """\
- page: a.html
  data:
    zip: 01234
    cost: 4.50  # as the page has it
    open: true
    award: null
    rows:
      - {at: 12:30}
      - ...
"""
JSON = """{"format": 1, "wildcards": {"Day": ["Mon"]}, "examples": [{"page": "a.html",\t"data":
  {"zip": "01234", "cost": 4.50, "open": true, "award": null, "rows": [{"at": "12:30"}, "..."]}}]}"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(("name", "text"), [("e.yaml", YAML), ("e.json", JSON)], ids=["yaml", "json"])
def test_values_stay_as_typed(project, name, text, encoding):
    project.write("a.html", '<meta charset="windows-1251">Пётр'.encode("cp1251"))
    read = read_examples(project.write(name, text.replace("\n", "\r\n").encode(encoding)))
    assert [(each.data, each.name, each.text[-4:]) for each in read.examples] == [(DATA, "a.html", "Пётр")]
    assert read.wildcards == ({"Day": ["Mon"]} if name == "e.json" else {})


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("  data:", "  date:", "line 2: unknown key date. Did you mean data?"),
        ("a.html", "b.html", "line 1: Cannot read"),
        ("12:30", "$1,200", "line 8: '200' stands alone"),
        ("01234", "Apt #5", "line 3: YAML takes #5 for a comment"),
        ("01234", "Note: this", "line 3: this is not YAML"),
        ("cost:", "zip:", "line 4: the key zip occurs twice"),
        (YAML, "format: 2", "line 1: this file has format 2"),
        (YAML, "", "holds no list of examples"),
        (YAML, "- a.html", "line 1: this is not an example"),
    ],
    ids=range(9),
)
def test_a_mistake_is_named_with_its_line(project, old, new, said):
    project.write("a.html", "")
    with pytest.raises(ExampleError, match=re.escape(said)):
        read_examples(project.write("e.yaml", YAML.replace(old, new)))


def test_a_page_given_as_a_url_is_saved_on_first_use(project, site):
    page = "<meta charset=latin1><h1>Café</h1>"
    site.routes = {
        "/a": redirect("/b"),
        "/b": Reply(page.encode("latin1"), headers={"Content-Type": "text/html"}),
    }
    path = project.write("guide.examples.yaml", f"- {{page: '{site.url}/a', data: {{name: Café}}}}")
    first = read_examples(path)
    site.routes.clear()
    assert read_examples(path) == first
    assert (first.examples[0].text, first.examples[0].url) == (page, f"{site.url}/b")
    assert first.files[1].parent == project.folder / "guide.pages"


def test_names_stand_for_files_folders_globs_and_urls(project, site, monkeypatch):
    for name in ("d/b.html", "d/a.HTM", "d/sub/c.html", "d/b_files/ad.html", "d/notes.txt", "[x].html"):
        project.write(name, name)
    monkeypatch.chdir(project.folder)
    site.routes["/"] = "live"
    assert expand(["d", "d/*.html", "[x].html"]) == ["d/a.HTM", "d/b.html", "d/sub/c.html", "[x].html"]
    pages = [(page.name, page.text, page.url) for page in read_pages(["./d/b.html", site.url])]
    assert pages == [("./d/b.html", "d/b.html", None), (site.url, "live", f"{site.url}/")]
    for missing in ("d/*.xml", f"{site.url}/gone"):
        with pytest.raises(SourceError, match="Check the"):
            list(read_pages([missing]))


def test_reading_local_pages_and_examples_imports_nothing_heavy():
    heavy = {"duckdb", "pyarrow", "httpx", "pydantic", "babel"}
    code = f"import sys, sources.pages, sources.examples; print(sorted({heavy} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "[]\n"


def test_a_wrapper_is_learned_on_first_use_and_again_only_when_the_examples_change(project):
    for name, cost in (("Yala", "$18"), ("Zuma", "$7"), ("Nobu", "$40")):
        project.write(f"saved/{name}.html", detail(name, cost))
    examples = "- {page: saved/Yala.html, data: {name: Yala}}\n"
    project.write("review.examples.yaml", examples)
    project.write("sources.yaml", "sources: {review: {examples: review.examples.yaml, pages: saved}}")
    assert project.read("review").column("review", "name") == ["Nobu", "Yala", "Zuma"]

    saved = project.folder / "review.wrapper.yaml"
    saved.write_text(saved.read_text().replace("  name:", "  edited:"))
    project.write("review.examples.yaml", f"# only a comment\n{examples}")
    assert "edited" in project.read("review").tables["review"][0]

    project.write("review.examples.yaml", examples.replace("name: Yala", "name: Yala, cost: $18"))
    assert project.read("review").column("review", "cost") == [40, 18, 7]

    learned = saved.read_bytes()
    project.write("review.examples.yaml", examples.replace("name: Yala", "name: Elsewhere"))
    with pytest.raises(ExampleError):
        project.read("review")
    assert saved.read_bytes() == learned


def test_the_fingerprint_is_the_released_one_whether_or_not_pages_are_rendered(project):
    project.write("a.html", "<h1>Yala</h1><script>document.write('!')</script>")
    path = project.write("e.yaml", "- {page: a.html, data: {name: Yala}}")
    assert {read_examples(path, render=render).fingerprint() for render in (False, True)} == {
        "ba6b4b5d366a62d8"
    }
