"""The tree is a browser's: each word stands in the same blocks, in the same order, as in lexbor's."""

import os
import random
from pathlib import Path

import pytest
from selectolax.lexbor import LexborHTMLParser

from benchmarks.corpus import GROUPS, sites
from wrappers.page.builder import MAX_DEPTH, parse
from wrappers.page.inert import as_shown
from wrappers.page.markup import BLOCKS

CORPUS = Path(__file__).parents[3] / "shared" / "corpus"
SEEDS = range(int(os.environ.get("PROPERTY_SEEDS", "4")))
EVERY_NTH_PAGE = int(os.environ.get("TREE_EVERY_NTH_PAGE", "25"))
UNWRITTEN = {"html", "head", "body", "tbody", "tr", "form"}
"""A browser adds these where they have no tag, or moves them with no change to what it shows."""
COMPARED = BLOCKS - UNWRITTEN
UNSHOWN = {"script", "style", "iframe", "noembed", "template"}


def ours(html):
    def words(element, blocks):
        for part in element.content:
            if isinstance(part, str):
                yield from ((character, blocks) for character in "".join(part.split()))
            elif part.tag not in UNSHOWN:
                yield from words(part, (*blocks, part.tag) if part.tag in COMPARED else blocks)

    return list(words(parse(as_shown(html)), ()))


def lexbors(html):
    def words(node, blocks):
        for child in node.iter(include_text=True):
            if child.is_text_node:
                yield from ((character, blocks) for character in "".join(child.text_content.split()))
            elif child.is_element_node and child.tag not in UNSHOWN:
                yield from words(child, (*blocks, child.tag) if child.tag in COMPARED else blocks)

    return list(words(LexborHTMLParser(html).root, ()))


def first_difference(html):
    one, other = ours(html), lexbors(html)
    at = next((n for n, pair in enumerate(zip(one, other, strict=False)) if pair[0] != pair[1]), None)
    if at is None and len(one) == len(other):
        return None
    at = min(len(one), len(other)) if at is None else at
    return [("".join(c for c, _ in side[at : at + 30]), side[at : at + 1]) for side in (one, other)]


SOUP = [
    *(
        f"<{slash}{name}>"
        for name in [
            "div",
            "p",
            "li",
            "ul",
            "ol",
            "dl",
            "dt",
            "dd",
            "h1",
            "h2",
            "a",
            "b",
            "i",
            "span",
            "section",
        ]
        for slash in ("", "/")
    ),
    *["<table><tr><td>", "</table>", "<br>", "<hr>", "<button>", "</button>", "<img>", "<div/>", "</body>"],
    *["<!-- <li> --!>", "<!--->", "<textarea><!--<p></textarea>", "<template><li>t</template>", "<?x y?>"],
    *["<svg><style/><g/></svg>", "<script>'<p>'</script>", "<xmp><li></xmp>", "<iframe><p>f</iframe>"],
]
IN_TABLES = ["<tr>", "<td>", "<th>", "</td>", "</tr>", "<tbody>", "<caption>", "<thead>", "</tbody>"]


def some_soup(rng):
    pieces = rng.choices(rng.sample(SOUP, 12), k=rng.randint(1, 25))
    # A browser nests headings in each other only through a repeated <b>, and shows them no differently.
    left_out = rng.choice([("<h1>", "<h2>"), ("<a>", "<b>", "<i>")])
    pieces = [piece for piece in pieces if piece not in left_out]
    if rng.random() < 0.4:
        pieces = [piece for piece in pieces if "table>" not in piece]
        pieces = ["<table>", *(rng.choice([piece, rng.choice(IN_TABLES)]) for piece in pieces)]
    return "<!doctype html><body>" + "".join(
        f"{piece}{n}" if rng.random() < 0.6 else piece for n, piece in enumerate(pieces)
    )


@pytest.mark.parametrize("seed", SEEDS)
def test_tag_soup_gives_lexbors_tree(seed):
    rng = random.Random(seed)
    for _ in range(500):
        html = some_soup(rng)
        assert first_difference(html) is None, html


@pytest.mark.skipif(not CORPUS.is_dir(), reason="the corpus is absent")
@pytest.mark.parametrize("group", [*GROUPS, "drift"])
def test_real_pages_give_lexbors_tree(group):
    pages = [(site, n) for site in sites(CORPUS, group) for n in range(len(site.truth))]
    step = EVERY_NTH_PAGE * (8 if group == "books" and EVERY_NTH_PAGE > 1 else 1)
    differing = {
        f"{site.folder.name}/{site.truth[n]['page']}": difference
        for site, n in pages[::step]
        if (difference := first_difference(site.pages[n]))
    }
    # This page has a tag with no `>`. We end it at the next `<`, where a browser swallows that tag too.
    assert differing.keys() <= {"court-cadc_u/page.html"}, differing


@pytest.mark.parametrize(
    ("html", "outline"),
    [
        ("<div><a>one<a>X</a></div>", "div(a(one)a(X))"),
        ("<li><div>a<li>X", "li(div(a))li(X)"),
        ("<b><p>one</b>two</p>", "b()p(onetwo)"),
        ("<tr><td>a<td>b<tr><td>c", "tr(td(a)td(b))tr(td(c))"),
        (
            "<?xml version='1.0'?><rss><link>a</link><x/><title><![CDATA[1 <b]]></title>",
            "rss(link(a)x()title(1 <b))",
        ),
        ("<x-a><template shadowrootmode=open><p>a</template></x-a>b", "x-a(template(p(a)))b"),
    ],
)
def test_misnested_tags_and_fragments(html, outline):
    def written(part):
        return part if isinstance(part, str) else f"{part.tag}({''.join(map(written, part.content))})"

    assert "".join(map(written, parse(as_shown(html)).content)) == outline


def test_an_element_knows_its_source():
    html = "<ul> <li class=a>One<li>Two</li> </ul>"
    assert [html[each.start : each.end] for each in parse(html).children[0].children] == [
        "<li class=a>One",
        "<li>Two</li>",
    ]


def test_text_deeper_than_the_limit_is_kept():
    root = parse("<div>" * 3 * MAX_DEPTH + "deep" + "</div>" * 3 * MAX_DEPTH + "<p>after")
    assert [child.text for child in root.children] == ["deep", "after"]
