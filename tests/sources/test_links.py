"""Links lead where Chromium takes them. SKIPTO_LINK_PAGES sets how many pages are generated."""

import os
import random
import shutil
from html import escape

import pytest

from sources.web.decoding import text_and_charset
from tests.sources.loopback import Reply, redirect
from tests.sources.project import details, listing
from wrappers.page.links import base_of, join
from wrappers.wrapper import Wrapper

STARTS = ["", "", "", "/", "//b.example", "../", "./", "?", "#", "\\", "\\\\b.example\\", " ", "\n/", "http:"]
STARTS += ["https:", "HTTP://B.Example:80", "ht\ttp://faß.example/", "http://0x7f.1/", "http://[::1]:81/"]
STARTS += [
    "http://u:p@b.example/",
    "http://b.example:99999/",
    "mailto:a",
    "ws://b.example/",
    "/web/http://b/",
]
PIECES = [
    "/",
    "/",
    "/",
    "//",
    "\\",
    "..",
    ".",
    "%2e",
    "%2E%2e",
    "a",
    "B.html",
    "?",
    "?q=",
    "?q=",
    "&",
    "=",
    "#",
]
PIECES += [
    " ",
    "\t",
    "\n",
    "\r\n",
    ";",
    ":",
    "@",
    "'",
    '"',
    "<",
    "{",
    "`",
    "~",
    "+",
    "%",
    "%41",
    "%c3%a9",
    "[1]",
]
PIECES += ["é", "Ω", "ж", "表", "ソ", "한", "😀", "&#233;"]
CHARSETS = [
    "utf-8",
    "windows-1252",
    "shift_jis",
    "windows-1251",
    "euc-kr",
    "utf-16le",
    "gbk",
    "euc-jp",
    "big5",
]
CHARSETS += ["iso-8859-2", "gb18030", "iso-2022-jp"]
HEADS = [
    "",
    '<base href="/x/y?b=é">',
    "<BASE\nHREF=../z/>",
    "<base target=_top><base href='//c.example/?a=1&amp;b'><base href=/second/>",
    "<base href><base href=/second/>",
    '<base data-href="/no/" title="a>b" href=" /ye\ns/ ">',
    '<!-- <base href="/no/"> -->',
    """<script>document.title = '<base href="' + location + '">'</script>""",
    '<style>/* <base href="/no/"> */</style><base href="/yes/">',
    '<meta content="<base href=/no/>"><basefont href="/no/">',
    '<base href="javascript:void(0)">',
]


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_generated_links_resolve_as_in_chromium(site):
    playwright = pytest.importorskip("playwright.sync_api")
    chance, url, differing = random.Random(1), f"{site.url}/d/e/f.html?p=1", []
    with playwright.sync_playwright() as driver:
        tab = driver.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        for number in range(int(os.environ.get("SKIPTO_LINK_PAGES", "12"))):
            links = [
                chance.choice(STARTS) + "".join(chance.choices(PIECES, k=chance.randint(0, 6)))
                for _ in range(400)
            ]
            head, label = HEADS[number % len(HEADS)], CHARSETS[number % len(CHARSETS)]
            page = head + "".join(f'<a href="{escape(link)}"></a>' for link in links)
            kind, body = f"text/html; charset={label}", page.encode("ascii", "xmlcharrefreplace")
            if label == "utf-16le":
                body = page.encode(label)
            site.routes["*"] = Reply(body, headers={"Content-Type": kind})
            tab.goto(url)
            theirs = tab.evaluate("[...document.links].map(a => a.protocol == ':' ? null : a.href)")
            text, charset = text_and_charset(body, url, kind)
            base = base_of(text, url)
            for link, wanted in zip(links, theirs, strict=True):
                if (got := joined(base, link, charset)) != wanted and not departs(wanted):
                    differing.append((label, base, link, got, wanted))
    assert differing == []


def departs(url):
    """Chromium leaves the standard outside http(s), and in what it escapes in a host or a user name."""
    return url and (not url.startswith("http") or "%" in url.split("/")[2])


def joined(base, link, charset):
    try:
        return join(base, link, charset)
    except ValueError:
        return None


def in_1252(page):
    return Reply(page.encode("cp1252"), headers={"Content-Type": "text/html; charset=iso-8859-1"})


WRITTEN_BASE = """<script>if (!window) document.write('<base href="' + root + '">')</script>"""
LINKS = {
    "/web/2020/http://site/": "/web/2020/http://site/",
    "\\items\\7": "/items/7",
    "é?q=café": "/a/%C3%A9?q=caf%E9",
    "my file": "/a/my%20file",
    "?by=o'brien&or=o%27neil": "/a/1?by=o'brien&or=o%27neil",
}


def test_columns_following_and_paging_ask_for_what_a_browser_would(project, site):
    site.routes = {
        "/a/1": in_1252(listing(*"abcde", links=list(LINKS), next="2?after=é", extra=WRITTEN_BASE)),
        "/a/2?after=%E9": listing("f", links=["?q=é"]),
        "/a/2?q=%C3%A9": redirect("\\moved//here"),
        "/moved//here": details,
    } | dict.fromkeys(LINKS.values(), details)
    answer = project.guide(f"{site.url}/a/1", "next: next_page", review="").read("review")
    wanted = [site.url + target for target in (*LINKS.values(), "/a/2?q=%C3%A9")]
    assert answer.column("guide_results", "link") == answer.column("review", "_url") == wanted
    assert answer.kinds == []


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_a_rendered_page_keeps_its_charset_for_links_even_from_the_store(project, site):
    site.routes["/"] = in_1252(listing("a", links=["?q=é"]))
    project.guide(site.url, "render: {wait_for: li}")
    for offline in (False, True):
        assert project.read(offline=offline).column("guide_results", "link") == [f"{site.url}/?q=%E9"]


def test_a_saved_page_and_extract_go_by_the_declared_charset(project):
    page = listing(*"abcde", links=list(LINKS), extra=f"<meta charset=latin1>{WRITTEN_BASE}")
    project.write("a.html", page.encode("cp1252"))
    wanted = [f"https://h.example{target}" for target in LINKS.values()]
    answer = project.guide("a.html", "base_url: 'https://h.example/a/1'").read()
    assert answer.column("guide_results", "link") == wanted
    record = Wrapper.load(project.folder / "list.yaml").extract(page, "https://h.example/a/1")
    assert [row["link"] for row in record["results"]] == [each.replace("'", "%27") for each in wanted]


def test_extract_leaves_a_broken_link_as_written_and_an_absent_one_none(project):
    record = Wrapper.load(project.folder / "list.yaml").extract(
        listing("a", links=["//["]), "http://h.example"
    )
    assert (record["results"][0]["link"], record["next_page"]) == ("//[", None)
