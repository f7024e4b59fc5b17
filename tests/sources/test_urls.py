"""The quick ways of resolving a link give what the standard library's way does."""

import random
from urllib.parse import urljoin

import pyarrow as pa

from sources.tables.links import resolved
from sources.web.urls import base_of, is_web, normalise, resolve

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
        return normalise(link if is_web(link) else urljoin(base, link.strip()))
    except ValueError:
        return None


def test_a_link_resolves_as_urljoin_has_it():
    chance = random.Random(1)
    for _ in range(20_000):
        base = chance.choice(BASES)
        link = chance.choice(("", "", "", "http://b.example/")) + "".join(
            chance.choices(PIECES, k=chance.randint(1, 5))
        )
        if (expected := slowly(base, link)) is not None:
            assert resolve(base, link) == expected, (base, link)


def test_a_column_of_links_resolves_as_each_link_does():
    chance = random.Random(2)
    for start in ("", "/", "../", "./../", "http://b.example/") * 4:
        links = [start + "".join(chance.choices(PIECES, k=chance.randint(1, 3))) for _ in range(500)]
        links, pages = [None, f"{start}a", *links], chance.choices(range(len(BASES)), k=502)
        expected = [link and slowly(BASES[page], link) for link, page in zip(links, pages, strict=True)]
        assert resolved(pa.array(links), BASES, pa.array(pages)).to_pylist() == expected


def test_a_base_counts_in_any_letter_case_but_not_in_a_comment():
    assert base_of('<bAsE\nhref="/x/">', "https://a.example/") == "https://a.example/x/"
    assert base_of('<!-- <base href="/x/"> -->', "https://a.example/") == "https://a.example/"
