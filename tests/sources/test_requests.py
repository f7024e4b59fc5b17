"""What is sent: manners, inputs, forms, and credentials."""

import base64
import json
import shutil
import threading

import pytest

from sources.problems import ConfigError, SourceError
from sources.schema import Seed
from sources.web.pacing import interval
from sources.web.store import PageStore
from tests.sources.loopback import Reply, redirect
from tests.sources.project import detail, details, listing

TOKEN = "s3cr3t/t0ken+value"


def test_robots_txt_is_obeyed_unless_the_config_opts_out(project, site):
    site.routes = {"/robots.txt": "User-agent: skipto\nDisallow: /private", "/": redirect("/private")}
    site.routes["/private"] = listing("a")
    with pytest.raises(SourceError, match=r"(?s)asks programs not to.*robots: false"):
        project.guide(f"{site.url}/").read()
    assert site.count("/private") == 0
    assert project.guide(f"{site.url}/", http="robots: false").read().names == ["a"]
    assert all(hit.headers["User-Agent"].startswith("skipto") for hit in site.log)


def test_a_failing_robots_txt_allows_nothing(project, site):
    site.routes = {"/robots.txt": Reply("", 500), "/": listing("a")}
    with pytest.raises(SourceError, match="what the site allows is unknown"):
        project.guide(f"{site.url}/").read()
    assert site.count() == 0


@pytest.mark.parametrize(("http", "robots"), [("rate: 10", None), ("", "User-agent: *\nCrawl-delay: 0.1")])
def test_rate_and_crawl_delay_space_the_requests(project, site, http, robots):
    site.routes = {"/robots.txt": robots, "/": listing(*"abcd"), "*": details}
    project.guide(f"{site.url}/", review="", http=http).read("review")
    assert site.hits[-1].time - site.log[0].time >= 0.4
    assert len(site.log) == 6


def test_strangers_are_spared_by_default():
    assert [interval(None, host) for host in ("guide.example", "localhost", "127.0.0.1")] == [0.5, 0, 0]


def test_concurrency_is_reached_and_kept_for_each_host_at_once(project, site, other):
    meeting = threading.Barrier(6, timeout=20)

    def page(hit):
        meeting.wait()  # passes only with three requests open on each host
        return listing(hit.path)

    site.routes["*"] = other.routes["*"] = page
    pages = [f"{server.url}/{number}" for server in (site, other) for number in range(9)]
    answer = project.guide(json.dumps(pages), http="concurrency: 3").read()
    assert (answer.column("guide", "_url"), site.peak, other.peak) == (pages, 3, 3)


@pytest.mark.parametrize("value", ["a b&c=d/e?#", "é 寿司", "..", "${KEY}", "{q}", "100%"])
def test_an_input_stays_one_value(project, site, monkeypatch, value):
    monkeypatch.setenv("KEY", TOKEN)
    site.routes["*"] = listing("a")
    seeds = [Seed.binding({"q": value})]
    answer = project.guide(f"{site.url}/in/{{q}}/?q={{q}}&key=${{KEY}}").read(seeds=seeds)
    assert (site.hits[0].query, site.hits[0].path.count("/")) == ({"q": value, "key": TOKEN}, 3)
    assert answer.column("guide_results", "q") == [value]
    project.guide(f'{{post: "{site.url}/", fields: {{q: "{{q}}", key: "${{KEY}}"}}}}').read(seeds=seeds)
    assert site.hits[1].form == {"q": value, "key": TOKEN}


def test_a_json_body_keeps_its_types(project, site):
    site.routes["/"] = lambda hit: listing(*"a" * (json.loads(hit.body)["page"] == 1))
    body = '{find: {q: "is {q}"}, size: 20, zip: "20", exact: true, page: "{n}"}'
    project.guide(f'{{post: "{site.url}/", json: {body}}}', "inputs: {q: '\"x'}, next: {number: n}").read()
    assert json.loads(site.hits[0].body) == {
        "find": {"q": 'is "x'},
        "size": 20,
        "zip": "20",
        "exact": True,
        "page": 1,
    }
    assert site.hits[0].headers["Content-Type"] == "application/json"


@pytest.mark.parametrize("method", ["get", "post"])
def test_a_form_is_sent_with_its_hidden_fields_and_each_search_keeps_its_session(project, site, method):
    searches, lock = {}, threading.Lock()

    def form(hit):
        with lock:
            searches[session := f"s={len(searches)}"] = None
        page = f"""<form action=/login><input name=user></form>
            <form action=/search method={method}><input type=hidden name=token value="{session}">
            <input name=q><select name=city><option value=1>Reno<option value=2>Los Angeles</select>
            <input type=radio name=by value=a><input type=radio name=by value=b checked>
            <input name=off disabled><button name=go value=1>Find</button></form>"""
        return Reply(page, headers={"Set-Cookie": session})

    def search(hit):
        sent = hit.form or hit.query
        assert sent == {"token": hit.headers["Cookie"], "q": sent["q"], "city": "2", "by": "b", "go": "1"}
        searches[hit.headers["Cookie"]] = sent["q"]
        return redirect("/results/1", 303)

    def results(hit):
        at = hit.path[-1]
        return listing(searches[hit.headers["Cookie"]] + at, next="2" if at == "1" else None)

    site.routes = {"/": form, "/search": search, "*": results}
    pages = f'{{form: "{site.url}/", fields: {{q: "{{q}}", city: Los Angeles}}}}'
    project.guide(pages, "inputs: {q: [x, y]}, next: next_page")
    first = project.read()
    assert first.names == ["x1", "x2", "y1", "y2"]
    site.log.clear()
    assert (project.read().names, site.count()) == (first.names, 0)
    assert project.read(refresh=True).column("guide", "_id") == first.column("guide", "_id")


def test_a_field_that_the_form_lacks_is_an_error(project, site):
    site.routes["/"] = "<form><input name=query></form>"
    with pytest.raises(SourceError, match=r"no field qery\. Did you mean query"):
        project.guide(f'{{form: "{site.url}/", fields: {{qery: a}}}}').read()


def test_credentials_reach_their_own_origin_and_nothing_else(project, site, other, monkeypatch):
    monkeypatch.setenv("KEY", TOKEN)

    def echo(hit):
        links = ["/r/a", "/out", f"{other.url}/r/c?key=${{KEY}}"]
        if "more" in hit.query:
            return listing(hit.query["key"], links=["/r/a"])
        return listing(*"abc", links=links, next=f"{hit.target}&more=1", extra=hit.headers["Authorization"])

    site.routes = {"/": echo, "/r/a": details, "/out": redirect(f"{other.url}/r/b")}
    other.routes["*"] = details
    http = 'headers: {Authorization: "Bearer ${KEY}", X-Api-Key: plain-key}, allow_hosts: localhost'
    project.guide(f"{site.url}/?key=${{KEY}}", "next: next_page", review="", http=http)
    answer = project.read("review")

    assert answer.column("review", "name") == ["a", "b", "c"]
    assert {hit.headers["Authorization"] for hit in site.hits} == {f"Bearer {TOKEN}"}
    assert [hit.query["key"] for hit in site.hits if hit.path == "/"] == [TOKEN, TOKEN]
    store = PageStore(project.folder / ".skipto")
    kept = [store.load(entry) for entry in store.entries()]
    abroad = [(hit.target, str(hit.headers)) for hit in other.log]
    assert "s3cr3t" not in repr([answer.tables, kept, abroad])
    assert "plain-key" not in repr(abroad)


def test_a_password_in_the_url_is_sent_as_basic_auth_and_never_shown(project, site):
    site.routes["/"] = Reply("", 403)
    with pytest.raises(SourceError) as failure:
        project.guide(site.url.replace("//", "//ann:p%40ss@") + "/").read()
    assert site.hits[0].headers["Authorization"] == f"Basic {base64.b64encode(b'ann:p@ss').decode()}"
    assert "ann" not in str(failure.value)


def test_an_unset_variable_is_named(project, site, monkeypatch):
    monkeypatch.delenv("NO_SUCH_TOKEN", raising=False)
    with pytest.raises(ConfigError, match="NO_SUCH_TOKEN is not set"):
        project.guide(f"{site.url}/", http='headers: {X-Key: "${NO_SUCH_TOKEN}"}').read()


@pytest.mark.parametrize(("variable", "http"), [("MY_PROXY", 'proxy: "${MY_PROXY}"'), ("http_proxy", "")])
def test_requests_go_through_the_proxy(project, site, other, monkeypatch, variable, http):
    monkeypatch.setenv(variable, site.url)
    monkeypatch.setenv("no_proxy", "")
    site.routes["*"] = listing("a")
    assert project.guide(f"{other.url}/list", http=http).read().names == ["a"]
    assert ([hit.target for hit in site.hits], other.log) == ([f"{other.url}/list"], [])


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_cookies_pass_to_the_browser_and_back_on_localhost(project, other):
    pytest.importorskip("playwright")
    shell = """<html><title>Guide</title><ul></ul><script>document.cookie = "b=2"; fetch("/data")
    .then(each => each.text()).then(rows => document.querySelector("ul").innerHTML = rows)</script></html>"""
    other.routes = {
        "/": Reply(shell, headers={"Set-Cookie": "a=1; HttpOnly"}),
        "/data": lambda hit: f'<li><b>{hit.headers["Cookie"]}</b><a href="/r/x">see</a></li>',
        "/r/x": lambda hit: detail(hit.headers["Cookie"]),
    }
    answer = project.guide(f"{other.url}/", "render: {wait_for: li}", review="").read("review")
    assert answer.names == answer.column("review", "name") == ["a=1; b=2"]
