"""Normal form is as released, and the quick ways of resolving a link give what the plain way does."""

import random
from urllib.parse import urljoin

import pyarrow as pa
import pytest

from sources.tables.links import resolved
from sources.web.urls import normalise, resolve

BASES = (
    "https://a.example/",
    "http://a.example:8080/x/y/z.html?q=/1/2",
    "https://a.example/x//y;p=1/z;q#/route/1",
    "https://a.example/a%20b/",
    "file:///home/a%20b/page.html",
    "s3://bucket/pages/1.html",
    "",
)
PIECES = (
    "/",
    "/",
    "../",
    "./",
    "a",
    "b.html",
    "?",
    "k=v",
    "&",
    ";",
    "%2F",
    "%2d",
    "%41",
    ":",
    ",",
    ".",
    " ",
    "#",
)


def slowly(base, link):
    try:
        return resolve(base, link)
    except ValueError:
        return None


def test_a_link_that_urljoin_got_right_keeps_its_spelling():
    """The page store's keys, `_url` and `_id` were made from urljoin's answers."""
    chance = random.Random(1)
    pieces = (
        "a",
        "b.html",
        "k=v",
        "&",
        "%2F",
        "%2d",
        "%41",
        ",",
        " a",
        "'",
        "%27",
        "|",
        "^",
        "[",
        "%",
        "é",
        "~",
    )
    for _ in range(5_000):
        base = chance.choice(
            ("https://a.example/x/y", "http://a.example:8080/x/?q=o'b%27", "file:///a%20b/c")
        )
        path, query, fragment = ("".join(chance.choices(pieces, k=3)) for _ in range(3))
        link = chance.choice(("", path, f"/{path}", f"../{path}", f"http://b.example/{path}"))
        link += chance.choice(("", f"?{query}")) * base.startswith("http")
        link += chance.choice(("", f"#{fragment}", "#/route"))
        assert resolve(base, link) == normalise(urljoin(base, link.strip())), (base, link)


@pytest.mark.parametrize(
    ("url", "wanted"),
    [
        ("http://faß.example/", "http://xn--fa-hia.example/"),
        ("http://127.1/", "http://127.0.0.1/"),
        ("https://[0:0::1]:443", "https://[::1]/"),
        ("http://a.example/%2E%2E/b", "http://a.example/%2E%2E/b"),  # how an input of `..` is sent
    ],
)
def test_normal_form_has_the_host_as_a_browser_reads_it(url, wanted):
    assert normalise(url) == wanted


@pytest.mark.parametrize(
    "url", ["http://a.example:99999/", "http://1.2.3.999/", "http://{host}/", "http://a b/"]
)
def test_an_impossible_host_is_refused(url):
    with pytest.raises(ValueError, match="no valid"):
        normalise(url)


def test_a_column_of_links_resolves_as_each_link_does():
    chance = random.Random(2)
    for start in ("", "/", "../", "./../", "http://b.example/") * 4:
        links = [start + "".join(chance.choices(PIECES, k=chance.randint(1, 3))) for _ in range(500)]
        links, pages = [None, f"{start}a", *links], chance.choices(range(len(BASES)), k=502)
        expected = [link and slowly(BASES[page], link) for link, page in zip(links, pages, strict=True)]
        assert resolved(pa.array(links), BASES, pa.array(pages)).to_pylist() == expected
