"""Buttons, scrolling, steps, shadow roots and frames, in real Chromium."""

import json
import shutil
import threading
from pathlib import Path

import pytest
import yaml
from click.testing import CliRunner

from agent.cli.main import main
from skipto import Agent
from sources.problems import ConfigError, SourceError
from sources.reading import Options, Reader
from sources.schema import Seed
from tests.sources.apps import FEED, LOAD_MORE, NAMES, NEXT, app, data, recycling
from tests.sources.loopback import Reply, redirect
from tests.sources.project import listing

pytest.importorskip("playwright")
pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")

MORE = "render: true, next: {button: Load more}"
SCROLL = "render: true, next: {scroll: true}"
CHECK = f"<!doctype html><title>Wait</title><p>Are you human?</p>{'<br>' * 100}"
STUCK = LOAD_MORE.replace(
    "() => load()", "e => { e.target.disabled = true; load().then(() => e.target.disabled = false) }"
)
ONCE = LOAD_MORE.replace(
    "() => load()",
    "e => { e.target.remove(); load(); onscroll = () => at > 10 && scrollY > 1000 && load() }",
)


def by_case(project, site, keys, **cases):
    """Read each case, a page and its data, as one value of an input. Gives its rows and its problems."""
    for name, (page, reply) in cases.items():
        site.routes |= {f"/{name}/": page.replace('"/data', '"data'), f"/{name}/data": reply}
    project.guide(f"{site.url}/{{case}}/", f"{keys}, inputs: {{case: {list(cases)}}}", http="concurrency: 8")
    answer = project.read(partial=True)
    rows, problems = answer.tables.get("guide_results", []), answer.reader.problems
    return {
        name: (
            [row["name"] for row in rows if row["case"] == name],
            " ".join(f"{each.kind}: {each.message}" for each in problems if f"/{name}/" in each.message),
        )
        for name in cases
    }


def test_a_lazy_read_presses_no_further_and_only_a_whole_list_is_served_from_the_store(project, site):
    site.routes = {"/": LOAD_MORE, "/data": data()}
    catalog = project.guide(site.url, MORE).catalog()
    with Reader(catalog, Options()) as reader:
        first = next(reader.read(catalog.sources["guide"], [Seed()], lazy=True))
    assert (first["guide_results"].num_rows, site.count("/data")) == (10, 1)
    with pytest.raises(SourceError, match="only a part"):
        project.read(offline=True)

    live = project.read()
    assert (live.names, live.kinds) == (NAMES, [])
    site.log.clear()
    assert (project.read().tables, project.read(offline=True).tables, site.log) == (
        live.tables,
        live.tables,
        [],
    )


def test_a_button_gives_every_row_once_or_says_why_not(project, site):
    twenty, twins = NAMES[:20], ["a", "a", "b"] * 7
    more, site.routes["/check"] = NEXT.replace("Next", "Load more"), CHECK
    found = by_case(
        project,
        site,
        MORE,
        replaced=(more, data()),
        stays=(LOAD_MORE, data(twenty, flag=False)),
        twins=(LOAD_MORE, data(twins)),
        refused=(LOAD_MORE, data(at20=Reply("", 403))),
        told=(LOAD_MORE, data(at20='{"error": "rate limit"}')),
        checked=(STUCK, data(at20=CHECK)),
        sent_off=(STUCK, data(at20=redirect("/check"))),
        counting=(LOAD_MORE.replace("Load more ↓", "Load more results (13 left)"), data()),
        once=(ONCE, data(flag=False)),
        dead=(LOAD_MORE.replace("() => load()", "() => fetch('/counter')"), data(flag=False)),
    )
    assert [found[name] for name in ("replaced", "stays", "twins")] == [
        (NAMES, ""),
        (twenty, ""),
        (twins, ""),
    ]
    assert found["counting"] == found["once"] == (NAMES, "")
    assert "brought no new rows" in found["dead"][1]
    stops = {"refused": "answered 403", "told": "rate limit", "checked": "human", "sent_off": "human"}
    for name, said in stops.items():
        assert found[name][0] == twenty
        assert said in found[name][1]


def test_scrolling_gives_every_row_once_or_says_why_not(project, site):
    found = by_case(
        project,
        site,
        SCROLL,
        footer=(FEED, data()),
        recycled=(recycling(NAMES), None),
        late=(recycling(NAMES, delay=400), None),
        failing=(FEED, data(at20=Reply("", 500))),
        stalled=(FEED.replace("!more", "at > 10"), data()),
    )
    assert [(sorted(found[name][0]), found[name][1]) for name in ("footer", "recycled", "late")] == [
        (sorted(NAMES), "")
    ] * 3
    assert "answered 500" in found["failing"][1]
    assert "says has_more" in found["stalled"][1]


@pytest.mark.parametrize(
    "page", [FEED.replace("new Int", "load(); new Int"), recycling(NAMES)], ids=["feed", "pane"]
)
def test_a_list_that_scrolls_on_without_next_is_a_problem_also_from_the_store(project, site, page):
    site.routes = {"/": page, "/data": data()}
    project.guide(site.url, "render: true")
    for answer in (project.read(), project.read(offline=True)):
        assert ["`next: {scroll: true}`" in each.message for each in answer.reader.problems] == [True]


def test_a_refused_request_fails_only_a_page_without_rows(project, site):
    page = app("fetch('/data?at=90'); load()".replace("'", '"'))
    found = by_case(
        project, site, "render: true", guest=(page, data(at90=Reply("", 401))), shut=(page, Reply("", 403))
    )
    assert found["guest"] == (NAMES[:10], "")
    assert "data answered 403" in found["shut"][1]


def test_a_plain_link_is_fetched_and_a_form_is_posted_by_the_tab(project, site):
    form = '<form method=post action="/post"><input type=hidden name=at value=2><button>Next</button></form>'
    site.routes = {
        "/link": listing("a", "b", next="/2"),
        "/form": listing("a", "b", extra=form),
        "/post": lambda hit: redirect(f"/{hit.form['at']}"),
        "/2": listing("c"),
    }
    pages = json.dumps([f"{site.url}/link", f"{site.url}/form"])
    answer = project.guide(pages, "render: true, next: {button: Next}").read()
    assert (answer.names, answer.kinds) == (list("abcabc"), [])
    assert answer.column("guide", "_url")[1::2] == [f"{site.url}/2"] * 2


SEARCH = app(
    """$("#yes").onclick = () => { $("dialog").close(); };
    $("#go").onclick = () => list.replaceChildren(row("x"), row($("select").value));
    $("#go").addEventListener("click", () => list.firstChild.firstChild.textContent = $("input").value);
    $("dialog").showModal();""",
    before="""<dialog><span id=yes>Accept</span></dialog><search><label>Search <input></label>
    <select name=town><option>Any<option value=la>Los Angeles</select><button id=go>Go</button></search>""",
)


def test_steps_take_inputs_as_text_and_each_value_has_its_own_page(project, site):
    site.routes["/"] = SEARCH
    fill = '{fill: {Search: "{q}", town: Los Angeles}}'
    steps = f'[{{click: Accept}}, {{click: Gone, optional: true}}, {fill}, {{click: "#go"}}]'
    terms = ["tea", "');${HOME} <i>"]
    project.guide(site.url, f"render: {{steps: {steps}}}, inputs: {{q: {json.dumps(terms)}}}")
    assert project.read().names == project.read(offline=True).names == [terms[0], "la", terms[1], "la"]


def test_a_search_that_is_refused_does_not_answer_with_the_rows_from_before_it(project, site):
    script = """load(); $("#go").onclick = () => { at = 10; load(true) }"""
    page = app(script, before="<input name=q><button id=go>Go</button>")
    found = by_case(
        project,
        site,
        "render: {steps: [{fill: {q: tea}}, {click: Go}]}",
        refused=(page, data(at10=Reply("", 403))),
        guest=(page.replace("at = 10;", 'at = 10; fetch("/data?at=90");'), data(at90=Reply("", 401))),
    )
    assert (found["refused"][0], found["guest"]) == ([], (NAMES[10:20], ""))
    assert "rows from before its `steps`" in found["refused"][1]


@pytest.mark.parametrize(
    ("page", "how"),
    [(LOAD_MORE, {"button": "Load more ↓"}), (FEED, {"scroll": True}), (app("load()"), None)],
    ids=["button", "scroll", "neither"],
)
def test_init_registers_the_action_that_brings_more_rows(project, site, page, how):
    names = [f"<a href=/r/{each}>Tea house {each}</a> <i>Open until {each}</i>" for each in NAMES]
    site.routes = {
        "/": page.replace("<hr>", "<hr>" + "<script>onload = () => load()</script>"),
        "/data": data(names),
    }
    result = CliRunner().invoke(main, ["init", site.url, "--render", "-c", str(project.config)])
    assert result.exit_code == 0, result.output
    assert yaml.safe_load(project.config.read_text())["sources"]["site"].get("next") == how


def test_a_step_that_finds_nothing_fails_and_an_input_is_no_selector(project, site):
    site.routes["/"] = SEARCH
    project.guide(site.url, 'render: {steps: [{click: "{q}"}]}, inputs: {q: ["#go"]}')
    with pytest.raises(SourceError, match="Step 1 cannot click '#go'"):
        project.read()


def test_shadow_roots_and_frames_of_the_site_are_part_of_the_page(project, site, other):
    shadow = """<title>Guide</title><x-list><b>slotted</b></x-list><script>document.querySelector("x-list")
    .attachShadow({mode: "open"}).innerHTML = "[ul][li][b]a[/b][/li][li][slot][/slot][/li][/ul]"
    .replaceAll("[", "<").replaceAll("]", ">")</script>"""
    frames = f'<title>Guide</title><iframe src="{other.url}/ad"></iframe><iframe src="/in/list"></iframe>'
    site.routes = {"/shadow": shadow, "/frames": frames, "/in/list": listing("b", links=["b.html"])}
    other.routes["/ad"] = listing("advert")
    answer = project.guide(json.dumps([f"{site.url}/shadow", f"{site.url}/frames"]), "render: true").read()
    assert answer.names == ["a", "slotted", "b"]
    assert answer.column("guide_results", "link")[-1] == f"{site.url}/in/b.html"


def test_pages_render_at_once_within_the_limit(project, site):
    two = threading.Barrier(2, timeout=30)

    def paired(hit):
        two.wait()
        return data()(hit)

    site.routes = {"*": app("load()"), "/data": paired}
    pages = json.dumps([f"{site.url}/{number}" for number in range(4)])
    project.guide(pages, "render: {wait_for: li}", http="concurrency: 2")
    assert (project.read().names, site.peak) == (NAMES[:10] * 4, 2)


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ("next: {scroll: true}", "Add `render: true`"),
        ("render: true, next: {scroll: false}", "next: false"),
        ("render: {steps: [Accept]}", "a step is"),
        ("render: {steps: [{clik: Accept}]}", "Did you mean click"),
        ("render: {steps: [{click: Go, optinal: true}]}", "Did you mean optional"),
    ],
)
def test_a_mistaken_key_is_named(project, keys, said):
    with pytest.raises(ConfigError, match=said):
        project.guide("http://127.0.0.1/", keys).catalog()


def test_the_manuals_example_learns_searches_and_pages(project, site):
    manual = (Path(__file__).parents[2] / "docs/browser.md").read_text()
    config = manual.split("```yaml\n")[1].split("```")[0].replace("https://app.example", site.url)
    form = "<input placeholder=Search><select name=Town><option>Los Angeles</select><a id=go>Go</a>"
    script = "$('#go').onclick = $('button').onclick = () => $('input').value && load()"
    site.routes = {"/feed": app(script, "<button>Load more</button>", form), "/data": data()}
    project.write("sources.yaml", config)
    labels = "{results: [{name: n0}, {name: n1}, ...]}"
    project.write("feed.examples.yaml", f'- {{page: "{site.url}/feed", data: {labels}}}')
    with Agent(project.config) as agent:
        result = agent.query("SELECT name FROM feed_results WHERE term = 'cake'")
        assert (result.fetchall(), result.problems) == ([(name,) for name in NAMES], [])
