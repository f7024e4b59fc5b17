"""Single exchanges, against respx: retries, redirects, validators, cookies and codings."""

from contextlib import closing

import httpx
import pyarrow as pa
import pytest
import respx

from sources.config.model import HttpConfig
from sources.problems import SourceError
from sources.web import urls
from sources.web.credentials import Credentials
from sources.web.exchange import Request
from sources.web.proxies import proxy_for
from sources.web.session import Session, Visitor
from sources.web.traffic import Traffic

SITE = "https://guide.example"


@pytest.fixture
def web():
    with respx.mock(assert_all_called=False) as router:
        yield router


@pytest.fixture
def waits(monkeypatch):
    """The pauses between tries, which are noted and not made."""
    noted = []
    monkeypatch.setattr(Traffic, "pause", lambda _, seconds: noted.append(seconds))
    monkeypatch.setattr("sources.web.pacing.Gate.close_for", lambda *_: None)
    return noted


@pytest.fixture
def fetch(web, waits):
    visitor = Visitor(frozenset([SITE]))
    with closing(Traffic(None, {})) as traffic:

        def fetch(url, body=None, *, page=None, known=None, **settings):
            http = HttpConfig(**{"rate": 1e6, "robots": False, "allow_hosts": "*.example"} | settings)
            session = Session(traffic, http, Credentials(http.headers, [], "here"), "guide")
            return session.fetch(Request(urls.resolve(SITE, url), body, page=page), visitor, known)

        yield fetch


def sent(web, name):
    return [{k.lower(): v for k, v in call.request.headers.raw}.get(name) for call in web.calls]


def moved(location, status=302):
    return httpx.Response(status, headers=[(b"location", each) for each in location.split()])


@pytest.mark.parametrize(
    "failure", [httpx.Response(503), httpx.Response(429), httpx.ReadError, httpx.ConnectError]
)
def test_a_passing_failure_is_tried_again_after_longer_and_longer_waits(web, fetch, waits, failure):
    web.get(SITE).side_effect = [failure] * 3 + [httpx.Response(200, text="page")]
    assert fetch("/", backoff=8).body == b"page"
    assert [low <= wait <= 2 * low for low, wait in zip((4, 8, 16), waits, strict=True)] == [True] * 3


@pytest.mark.parametrize(
    ("failure", "tries", "words"),
    [
        (httpx.Response(500), 4, "500 Internal Server Error"),
        (httpx.Response(403), 1, "403 Forbidden"),
        (httpx.Response(206), 1, "206"),
        (httpx.Response(304), 1, "304"),
        (httpx.ReadTimeout, 2, "did not arrive within 60 s"),
        (httpx.Response(503, headers={"Retry-After": "3600"}), 1, "a wait of 3,600 s"),
        (httpx.ConnectError("[SSL: CERTIFICATE_VERIFY_FAILED]"), 1, "trust store.*SSL_CERT_FILE"),
        (moved(b"/a /b"), 4, "two different addresses"),
        (moved(b"/"), 11, "redirects more than 10 times"),
        (moved(b"https://elsewhere.test/"), 1, r"allow_hosts: \[elsewhere.test\]"),
    ],
)
def test_a_failure_that_stays_is_named(web, fetch, failure, tries, words):
    web.get(SITE).side_effect = [failure] * 20
    with pytest.raises(SourceError, match=words):
        fetch("/")
    assert len(web.calls) == tries


def test_retry_after_overrules_the_backoff(web, fetch, waits):
    web.get(SITE).side_effect = [httpx.Response(429, headers={"Retry-After": "7"}), httpx.Response(200)]
    assert (fetch("/").status, waits) == (200, [7])


@pytest.mark.parametrize(
    ("status", "method", "body"),
    [(301, "GET", b""), (302, "GET", b""), (303, "GET", b""), (307, "POST", b"q=1"), (308, "POST", b"q=1")],
)
def test_only_307_and_308_repeat_a_post(web, fetch, status, method, body):
    web.route().side_effect = [moved(b"/b", status), httpx.Response(200)]
    response = fetch("/a", b"q=1")
    assert (response.url, response.final_url) == (f"{SITE}/a", f"{SITE}/b")
    assert (web.calls.last.request.method, web.calls.last.request.content) == (method, body)


@pytest.mark.parametrize(
    ("location", "url"),
    [
        (b"/a /a", f"{SITE}/a"),
        (b"/caf\xe9?q=\xe9", f"{SITE}/caf%E9?q=%E9"),
        ("/café".encode(), f"{SITE}/caf%C3%A9"),
        ("//faß.example/".encode(), "https://xn--fa-hia.example/"),
    ],
)
def test_a_location_is_read_as_a_browser_reads_it(web, fetch, location, url):
    web.route().side_effect = [moved(location), httpx.Response(200)]
    assert fetch("/").final_url == str(web.calls.last.request.url) == url


def test_validators_go_to_the_page_that_gave_them_and_a_304_keeps_its_body(web, fetch):
    validators = {"ETag": '"v1"', "Last-Modified": "Mon, 05 Jan 2026 10:00:00 GMT"}
    web.get(f"{SITE}/a").return_value = moved(b"/b")
    web.get(f"{SITE}/b").side_effect = [
        httpx.Response(200, text="page", headers=validators),
        httpx.Response(304),
    ]
    first = fetch("/a")
    again = fetch("/a", known=first)
    assert (again.body, again.status, again.fetched_at > first.fetched_at) == (b"page", 200, True)
    assert sent(web, b"if-none-match") == [None, None, None, b'"v1"']
    assert sent(web, b"if-modified-since")[-1] == validators["Last-Modified"].encode()


@pytest.mark.parametrize(
    ("cookie", "url", "expected"),
    [
        (b"a=caf\xe9", "/d/x", b"a=caf\xe9"),
        (b"a=voil\xc3\xa0", "/d/x", b"a=voil\xc3\xa0"),
        (b'a="x y"; Version=1', "/d/x", b'a="x y"'),
        (b"a=1", "/dx", None),
        (b"a=1; Path=/", "https://shop.guide.example/", None),
        (b"a=1; Path=/; Domain=Guide.example", "https://shop.guide.example/", b"a=1"),
        (b"a=1; Path=/; Domain=guide.example", "https://myguide.example/", None),
        (b"a=1; Path=/; Domain=example", "https://other.example/", None),
        (b"a=1; Path=/; Domain=other.example", "https://other.example/", None),
        (b"a=1; Secure", "http://guide.example/d/x", None),
        (b"a=1; Expires=Thu, 01-Jan-1970 00:00:01 GMT", "/d/x", None),
        (b"a=1; Expires=Thu, 01 Jan 1970 00:00:01 GMT; Max-Age=60", "/d/x", b"a=1"),
        (b"a=1; Expires=soon", "/d/x", b"a=1"),
    ],
)
def test_a_cookie_goes_back_unchanged_and_only_where_it_belongs(web, fetch, cookie, url, expected):
    web.route().side_effect = [httpx.Response(200, headers=[(b"set-cookie", cookie)]), httpx.Response(200)]
    fetch("/d/set")
    fetch(url)
    assert sent(web, b"cookie") == [None, expected]


@pytest.mark.parametrize(
    ("url", "body", "origin", "referer"),
    [
        ("/go", b"q=1", SITE, f"{SITE}/form?x=1"),
        ("/go", None, None, f"{SITE}/form?x=1"),
        ("https://other.example/", b"q=1", SITE, f"{SITE}/"),
        ("http://guide.example/", b"q=1", "null", None),
    ],
)
def test_a_form_says_where_it_comes_from(web, fetch, url, body, origin, referer):
    web.route().respond(200)
    fetch(url, body, page=f"{SITE}/form?x=1#/route")
    headers = web.calls.last.request.headers
    assert (headers.get("origin"), headers.get("referer")) == (origin, referer)


@pytest.mark.parametrize(("coding", "codec"), [("br", "brotli"), ("zstd", "zstd"), ("gzip", "gzip")])
def test_a_compressed_body_is_read_whole_and_within_the_limit(web, fetch, coding, codec):
    page = b"".join(b"<li>%d</li>" % number for number in range(9999))
    packed = pa.compress(page, codec, asbytes=True)
    for path, body in {"whole": packed, "cut": packed[:-99]}.items():
        web.get(f"{SITE}/{path}").respond(stream=httpx.ByteStream(body), headers={"Content-Encoding": coding})
    assert fetch("/whole").body == page
    with pytest.raises(SourceError, match="cut short"):
        fetch("/cut")
    with pytest.raises(SourceError, match="max_size"):
        fetch("/whole", max_size=len(page) - 1)


@pytest.mark.parametrize("agent", ["skipto", "skipto/0.1.0", "SkipTo/9"])
def test_robots_txt_may_name_skipto_with_a_version(web, fetch, agent):
    web.get(f"{SITE}/robots.txt").respond(text=f"User-agent: *\nAllow: /\n\nUser-agent: {agent}\nDisallow: /")
    with pytest.raises(SourceError, match="asks programs not to"):
        fetch("/", robots=True)


def test_a_robots_txt_that_redirects_for_ever_allows_everything(web, fetch):
    web.get(f"{SITE}/robots.txt").return_value = moved(b"/robots.txt")
    web.get(f"{SITE}/a").respond(text="page")
    assert fetch("/a", robots=True, max_redirects=0).body == b"page"


def test_no_proxy_takes_names_and_ranges(monkeypatch):
    monkeypatch.setenv("http_proxy", "proxy.example:3128")
    monkeypatch.setenv("no_proxy", "inside.example, 192.0.2.0/25,2001:db8::/32")
    hosts = ["a.inside.example", "192.0.2.7:8000", "[2001:db8::1]", "192.0.2.200", "guide.example"]
    assert [proxy_for(f"http://{host}") for host in hosts] == [None] * 3 + ["http://proxy.example:3128"] * 2
