"""Logins by a form and by a browser's cookies."""

import json
import re
import shutil
from urllib.parse import quote

import pytest
from click.testing import CliRunner

from agent.cli.main import main
from agent.studio.server import StudioServer
from sources.problems import ConfigError, SourceError
from sources.web.cookie_files import read_cookies
from sources.web.cookies import Cookie
from sources.web.store import PageStore
from tests.agent.studio.client import Client
from tests.sources import apps
from tests.sources.loopback import Reply, redirect
from tests.sources.office import FORM, NAMES, PASSWORD, Office, session_of
from tests.sources.project import detail, listing

COOKIES = "{cookies: cookies.txt}"


@pytest.fixture
def office(site, monkeypatch):
    monkeypatch.setenv("PASSWORD", PASSWORD)
    return Office(site)


@pytest.fixture
def configure(project, office):
    def configure(entry=None, pages=f"{office.site.url}/list", keys="next: next_page"):
        project.guide(pages, f"login: office, {keys}", review="")
        return project.write(
            "sources.yaml", f"logins:\n  office: {entry or office.entry()}\n{project.config.read_text()}"
        )

    configure()
    return configure


def export(project, session, expires=0):
    lines = [
        ".news.example\tTRUE\t/\tFALSE\t0\tsid\tforeign",
        f"#HttpOnly_127.0.0.1\tFALSE\t/\tFALSE\t{expires}\tsid\t{session}",
    ]
    project.write("cookies.txt", "\n".join(["# Netscape HTTP Cookie File", *lines]).encode())


def skipto(project, *words, code=0):
    result = CliRunner().invoke(main, [*words, "-c", str(project.config)])
    assert result.exit_code == code, result.output
    return result.output


def test_one_login_serves_every_source_and_query_and_stored_pages_need_none(
    project, office, configure, monkeypatch
):
    assert project.read("review").column("review", "name") == NAMES
    assert (project.read(refresh=True).names, office.tries) == (NAMES, 1)
    monkeypatch.delenv("PASSWORD")
    assert project.read("review").column("review", "name") == NAMES
    with pytest.raises(ConfigError, match=r"line 2: the environment variable PASSWORD is not set"):
        project.read(refresh=True)


TURNED_AWAY = {
    "redirect": lambda hit: redirect(f"/enter?back={hit.path}"),
    "redirect elsewhere": redirect("/account/signin"),
    "refresh": '<html><meta http-equiv=refresh content="0; url=/enter?back=/list">One moment</html>',
    "form": FORM,
    "401": Reply("", 401),
    "403": Reply("", 403),
    "public page": listing("public", extra='<a href="/enter?back=/list">Sign in</a>'),
    "404": Reply('<a href="/enter">Sign in</a>', 404),
}


@pytest.mark.parametrize("way", TURNED_AWAY)
@pytest.mark.parametrize("lifetime", [1, 3])
def test_a_session_that_expires_is_renewed_once_for_all_threads(project, office, configure, way, lifetime):
    reply = TURNED_AWAY[way]
    office.lifetime, office.turned_away = lifetime, reply if callable(reply) else lambda _: reply
    answer = project.read("review")
    assert (answer.names, answer.column("review", "name"), answer.kinds) == (NAMES, NAMES, [])
    assert office.tries == -(-16 // lifetime)


def test_a_text_can_say_that_the_session_has_expired(project, office, configure):
    office.lifetime, office.turned_away = 2, lambda _: listing("public", extra="<p>Hello, <u>guest</u></p>")
    configure(office.entry("logged_out_if: 'hello, guest'"))
    assert (project.read().names, office.tries) == (NAMES, 2)


@pytest.mark.parametrize(
    "extra",
    [
        '<a href="/enter">Switch account</a>',
        '<meta http-equiv=refresh content="1800; url=/enter">',
        '<noscript><meta http-equiv=refresh content="0; url=/enter"></noscript>',
        "<form><input type=password name=password><button>Delete account</button></form>",
        "<form><input name=user><input type=password name=password><input type=password name=again></form>",
    ],
)
def test_what_every_page_shows_is_no_reason_to_log_in_again(project, office, configure, extra):
    office.page = lambda hit: office.usual_page(hit).replace("</html>", f"{extra}</html>")
    assert (project.read("review").column("review", "name"), office.tries) == (NAMES, 1)


def test_a_login_form_on_every_page_is_settled_by_the_line_that_the_message_gives(project, office, configure):
    office.page = lambda hit: office.usual_page(hit) + FORM
    with pytest.raises(SourceError, match="shows a login form") as failure:
        project.read()
    configure(office.entry(re.search("`(logged_out_if: .*?)`", str(failure.value))[1] + " now"))
    assert project.read().names == NAMES


def test_forbidden_pages_fail_alone_and_cost_one_login(project, office, configure):
    office.page = lambda hit: Reply("", 403) if hit.path.startswith("/r/b") else office.usual_page(hit)
    answer = project.read("review", partial=True)
    assert answer.column("review", "name") == [each for each in NAMES if each[0] != "b"]
    assert ["may not see the page" in each.message for each in answer.reader.problems] == [True] * 4
    assert office.tries == 2


@pytest.mark.parametrize(
    "refusal",
    [
        FORM,
        Reply("", 401),
        Reply("", 403),
        redirect("/enter?failed"),
        "Wrong.",
        'No. <a href="/enter">Again</a>',
    ],
)
def test_a_wrong_password_is_sent_once(project, office, configure, monkeypatch, refusal):
    office.refusal = refusal
    monkeypatch.setenv("PASSWORD", "wr0ng-password")
    configure(pages=json.dumps([f"{office.site.url}/list?page={n}" for n in range(1, 5)]), keys="next: false")
    said = skipto(project, "query", "FROM guide_results", code=1)
    assert re.search(r"line 2: .*login office.*Check the user name and password", said)
    assert project.read(partial=True).tables == {}
    assert (office.tries, "wr0ng" in said) == (1, False)
    monkeypatch.setenv("PASSWORD", PASSWORD)
    assert project.read().names == NAMES


def test_a_login_that_breaks_down_is_tried_again_by_the_next_query_only(project, office, configure):
    enter = office.site.routes["/enter"]
    office.site.routes["/enter"] = lambda hit: Reply("", 503) if hit.method == "POST" else enter(hit)
    configure(pages=json.dumps([f"{office.site.url}/list?page={n}" for n in range(1, 5)]), keys="next: false")
    assert "503" in project.read(partial=True).reader.problems[0].message
    office.site.routes["/enter"] = enter
    assert (project.read().names, office.tries) == (NAMES, 2)


def test_secrets_that_pages_echo_are_kept_nowhere_and_links_still_carry_the_session(
    project, office, configure
):
    def echo(hit):
        session = session_of(hit)
        if hit.path == "/list":
            echoes = (PASSWORD, quote(PASSWORD), session)
            return listing(*echoes, links=[f"/r/{name};sid={session}" for name in "abc"])
        if hit.path.startswith("/r/c"):
            return redirect(f"/broken?s={session}")
        return Reply("", 400) if hit.path == "/broken" else detail(str(hit.path.endswith(session)))

    office.page = echo
    answer = project.read("review", partial=True)
    assert answer.names == ["${PASSWORD}", "${PASSWORD}", "${cookie_sid}"]
    assert (answer.column("review", "name"), answer.kinds) == (["True", "True"], ["fetch"])
    store = PageStore(project.folder / ".skipto")
    kept = repr([answer.tables, answer.reader.problems, [store.load(each) for each in store.entries()]])
    assert [each for each in ("c0rrect", *office.sessions) if each in kept] == []


def test_a_cookie_that_holds_data_is_left_in_the_pages(project, office, configure):
    office.page = lambda _: Reply(
        listing("los-angeles-2026"), headers={"Set-Cookie": "town=los-angeles-2026"}
    )
    assert project.read().names == ["los-angeles-2026"]


def test_pages_of_one_account_are_not_given_to_another(project, office, configure):
    project.read()
    configure(office.entry().replace("clerk", "mayor"))
    with pytest.raises(SourceError, match="not in the page store"):
        project.read(offline=True)


@pytest.mark.parametrize("lifetime", [1000, 5])
def test_searches_that_the_session_remembers_do_not_mix_and_outlast_it(project, office, configure, lifetime):
    searches = {}

    def page(hit):
        if hit.path == "/search":
            return f"<form method=post action=/find><input name=t value={session_of(hit)}><input name=q>"
        if hit.path == "/find":
            searches[session_of(hit)] = hit.form["q"] if hit.form["t"] == session_of(hit) else "forged"
        at = int(hit.query.get("page", 1))
        return listing(
            f"{searches.get(session_of(hit))}{at}", next=f"/more?page={at + 1}" if at < 3 else None
        )

    office.page, office.lifetime, office.site.latency = page, lifetime, 0.005
    configure(
        pages=f'{{form: "{office.site.url}/search", fields: {{q: "{{q}}"}}}}',
        keys="next: next_page, inputs: {q: [x, y, z]}",
    )
    assert project.read().names == [f"{q}{at}" for q in "xyz" for at in (1, 2, 3)]


@pytest.mark.parametrize("way", ["action", "redirect"])
def test_the_password_goes_to_no_other_origin_unless_the_login_allows_it(
    project, office, configure, other, way
):
    form = FORM.replace("/enter", f"{other.url}/enter") if way == "action" else FORM
    office.site.routes["/enter"] = lambda hit: (
        form if hit.method == "GET" else redirect(f"{other.url}/enter", 307)
    )
    other.routes["/enter"] = redirect(f"{office.site.url}/ticket")
    office.site.routes["/ticket"] = Reply("", headers={"Set-Cookie": f"sid={office.new_session()}"})
    with pytest.raises(SourceError, match=r"allow_hosts: \[localhost\]"):
        project.read()
    assert other.log == []
    configure(office.entry("allow_hosts: localhost"))
    assert project.read().names == NAMES


def test_a_form_that_would_put_the_password_in_a_url_is_not_sent(project, office, configure):
    office.site.routes["/enter"] = FORM.replace("method=post", "")
    with pytest.raises(SourceError, match="use `cookies` instead"):
        project.read()
    assert office.site.count() == 1


def test_a_browsers_cookies_serve_until_they_expire_and_again_once_exported(project, office, configure):
    configure(COOKIES)
    office.lifetime = 6
    export(project, session := office.new_session())
    assert project.read().names == NAMES
    with pytest.raises(SourceError, match=r"export them to cookies\.txt again") as failure:
        project.read("review")
    assert session not in str(failure.value)
    assert {hit.headers["Cookie"] for hit in office.site.hits if hit.path == "/list"} == {f"sid={session}"}
    office.lifetime = 100
    export(project, office.new_session())
    assert (project.read("review").column("review", "name"), office.tries) == (NAMES, 0)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("127.0.0.1\tFALSE\t/\tFALSE\t1000\tsid\ts3cret", "only expired cookies for 127.0.0.1"),
        ("news.example\tFALSE\t/\tFALSE\t0\tsid\ts3cret", "no cookie for 127.0.0.1"),
        ("# Cookies\n\nCookie: sid=s3cret", "line 3: this is no cookie"),
        ('{"sid": "s3cret"}', "no list of cookies"),
        ('[{"sid": s3cret', "line 1: this is not JSON"),
        (None, "Cannot read .*cookies.txt"),
    ],
)
def test_a_useless_cookies_file_is_named_and_not_quoted(project, office, configure, text, words):
    configure(COOKIES)
    if text:
        project.write("cookies.txt", text)
    with pytest.raises(ConfigError, match=words) as failure:
        project.read()
    assert ("s3cret" in str(failure.value), office.site.log) == (False, [])


NETSCAPE = "# Cookies\n#HttpOnly_.a.example\tTRUE\t/\tTRUE\t2000000000\tsid\tx=1\n"
NETSCAPE += "a.example\tFALSE\t/p\tFALSE\t0\tseen\t\n"
AS_JSON = [
    {
        "name": "sid",
        "value": "x=1",
        "domain": ".a.example",
        "expirationDate": 2e9,
        "secure": True,
        "httpOnly": True,
    },
    {"name": "seen", "value": "", "domain": "a.example", "hostOnly": True, "path": "/p", "expires": -1},
]


@pytest.mark.parametrize(
    "content",
    [
        NETSCAPE.encode(),
        NETSCAPE.replace("\n", "\r\n").encode("utf-8-sig"),
        NETSCAPE.encode("utf-16"),
        NETSCAPE.expandtabs().encode(),
        NETSCAPE.replace("\t", " \t ").encode(),
        NETSCAPE.replace("\t0\t", "\t\t").replace("example", "example:8080").strip().encode(),
        json.dumps(AS_JSON).encode(),
        json.dumps({"cookies": AS_JSON, "origins": []}).encode("utf-8-sig"),
    ],
)
def test_a_cookies_file_is_read_however_it_was_saved(project, content):
    assert read_cookies(project.write("cookies.txt", content)) == [
        Cookie("sid", "x=1", ".a.example", "/", 2e9, secure=True, http_only=True),
        Cookie("seen", "", "a.example", "/p"),
    ]


@pytest.mark.parametrize(
    ("config", "words"),
    [
        (
            "logins: {office: {cookies: c}}\nsources: {a: {pages: a, login: ofice}}",
            "line 2: .*Did you mean office",
        ),
        ("logins: {office: {cookie: c}}", "unknown key cookie.*cookies"),
        ("logins: {office: {form: f, field: {a: b}}}", "unknown key field. Did you mean fields"),
        ("logins: {office: {form: f}}", "logins.office.fields is missing"),
    ],
)
def test_a_mistake_in_a_login_is_pointed_at(project, config, words):
    project.write("sources.yaml", config)
    with pytest.raises(ConfigError, match=words):
        project.catalog()


TABLE = "<h1>Permits</h1><table><tr><th>Street<th>Fee</tr>" + "".join(
    f"<tr><td>{street}</td><td>{len(street)}</td></tr>" for street in ("Colfax", "Elm", "Vernon Road", "Pico")
)


def test_init_names_the_login_that_it_needs_and_then_uses_it_as_check_does(project, office):
    office.page, url = lambda _: f"{TABLE}</table>", f"{office.site.url}/list"
    assert "redirects to a login page" in skipto(project, "init", url, code=1)
    del office.site.routes["/robots.txt"]
    said = skipto(project, "init", url, code=1)
    assert ("redirects to a login page" in said, "--render" in said) == (True, False)
    entry = said[said.index("  logins:") :].replace("YOURS", "clerk").replace("SITE_", "")
    project.write("sources.yaml", entry)
    assert "with the login site" in skipto(project, "init", url, "--name", "permits")
    assert "Vernon Road" in skipto(project, "query", "FROM permits_rows")
    office.sessions.clear()
    assert "healthy" in skipto(project, "check")
    assert office.tries == 2


def test_init_sends_the_configs_headers_and_takes_a_login_by_name(project, office):
    office.page, url = lambda _: f"{TABLE}</table>", f"{office.site.url}/list"
    project.write("sources.yaml", f"http: {{headers: {{Cookie: sid={office.new_session()}}}}}")
    assert "4 rows" in skipto(project, "init", url, "--name", "a")
    project.write(
        "sources.yaml",
        f"logins:\n  first: {office.entry().replace('clerk', 'x')}\n  second: {office.entry()}",
    )
    assert "4 rows" in skipto(project, "init", url, "--name", "b", "--login", "second")
    assert project.catalog().sources["b"].config.login == "second"


def test_an_example_given_as_a_url_is_fetched_with_the_login(project, office):
    project.write("e.yaml", f"- {{page: '{office.site.url}/r/a1', data: {{name: a1}}}}")
    source = f"{{examples: e.yaml, pages: '{office.site.url}/r/b2', login: office}}"
    project.write("sources.yaml", f"logins: {{office: {office.entry()}}}\nsources: {{r: {source}}}")
    assert (project.read("r").column("r", "name"), office.tries) == (["b2"], 1)


def test_the_studio_opens_labels_and_follows_with_the_sites_login(project, office):
    project.write("sources.yaml", f"logins: {{office: {office.entry()}}}")
    office.page = lambda hit: office.usual_page(hit) if "/r/" in hit.path else listing("a1")
    with StudioServer(project.config) as studio, Client(studio.url) as client:
        permits = client.start(f"{office.site.url}/list", listing("a1"))
        permits.add("name", "a1")
        permits.here("follow", pick=permits.pick("<a ") | {"attribute": "href"}, parent=[])
    assert (project.catalog().sources["site"].config.login, permits.view["entry"]["login"]) == (
        "office",
        "office",
    )
    assert (office.site.count("/r/a1"), office.tries) == (1, 1)


SHELL = """<html><title>Guide</title><ul></ul><script>fetch("/data").then(each => each.text())
.then(rows => document.querySelector("ul").innerHTML = rows)</script></html>"""


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_a_rendered_page_gets_the_logins_cookies_and_new_ones_when_its_data_is_refused(
    project, office, configure
):
    pytest.importorskip("playwright")
    office.page = lambda hit: f"<li><b>{session_of(hit)}</b></li>" if hit.path == "/data" else SHELL
    office.lifetime, office.turned_away = 3, lambda _: Reply("", 401)
    configure(pages=json.dumps([f"{office.site.url}/{number}" for number in (1, 2)]), keys="render: true")
    assert (project.read().names, office.tries) == (["${cookie_sid}"] * 2, 2)


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_a_login_that_expires_between_two_presses_is_renewed(project, office, configure):
    pytest.importorskip("playwright")

    def page(hit):
        office.lifetime = 1000  # of the next session
        return apps.data()(hit) if hit.path == "/data" else apps.LOAD_MORE

    office.page, office.lifetime, office.turned_away = page, 3, lambda _: Reply("", 401)
    configure(keys="render: true, next: {button: Load more}")
    answer = project.read()
    assert (answer.names, answer.kinds, office.tries) == (apps.NAMES, [], 2)
