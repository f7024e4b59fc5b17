"""The compiled searches mean what the token interpreter means."""

import html
import os
import pickle
import random
import re

import pytest

from wrappers.extraction import Extractor, read_record
from wrappers.page import enclosure, leaps
from wrappers.page.markup import BLOCKS, MARKUP, TOKEN, attribute_reader, attributes, tag_name
from wrappers.page.noise import KEEP_ALL, KEEP_NONE, Noise
from wrappers.page.visible import attribute_text, each, visible
from wrappers.rules import rows
from wrappers.rules.apply import first, iterate, regions
from wrappers.rules.compiled import RawPage
from wrappers.rules.interpreted import Page
from wrappers.rules.notation import read_steps, write_steps
from wrappers.rules.regions import Region, whole
from wrappers.rules.shortcuts import shortcut
from wrappers.rules.syntax import (
    COLUMN_OPS,
    END_OPS,
    PLAIN_OPS,
    START_OPS,
    WHOLE,
    Disjunct,
    Op,
    Step,
    Tag,
    Wildcard,
)
from wrappers.rules.terminals import BUILT_IN, SPACES, user_wildcards
from wrappers.rules.values import text_of
from wrappers.tree import PLAIN, Field, ListNode, walk

SEEDS = range(int(os.environ.get("PROPERTY_SEEDS", "4")))
PIECES = [
    *["<b>", "</b>", "<B>", "<p>", "</p>", "<li>", "</li>", "<ul>", "</ul>", "<td>", "<tr>", "</table>"],
    *["<table>", "<div>", "</div>", "<br/>", "<h2>", "Phone", "Phones", "phone", ":", "(", ")", ",", "12"],
    *["1st", "CA", "é", "東京", "amp", "&amp;", "&nbsp;", "&", ";", "<", ">", "=", '"', "'", "-", "Numeric"],
    *["_", "½", "price"],
    *[" ", " ", "  ", "\n", "\t", "<!--", "-->", "<!-->", "<!doctype x>", "<?x", "</script>", "</style>"],
    *["<script>", "<STYLE>", '<script id="state">{"price": [12, "<b>CA"]}</script>', "<script", "</SCRIPT"],
    *['<div class="price new">', "<div class=price-7>", "<div\nid = 'a>b' class='price'>", '<a href="'],
    *['<a title="<b>Phone</b>" href="/x?a=1&amp;b">', "<a title='<li>", '<a x= "', "<a href=/12>", "</a>"],
    *["<div title='<p>' class=price>", '<div x = "<" class="new price">', "<!-- -->", "<!--<li>-->", "\xa0"],
    *["<bloc\u212aquote>", "<aÉ>", "</aé>", "<A HREF=1 href=2>", "<a href>", "<a x=y='a b>c' href=3>"],
    *['<script>{"pr\\u0069ce": 7}</script>', "<script>a={'pric\\e':[1]}</script>", "&#65", "&#x41;"],
    *["<script href=9>b</script>", "<div class=x class=price>", '<div x="class=price" class="prices">'],
    *["<a href = 4>", '<a href="5"title=6>', "<a/href=7>", '<a href=8= "x>">', "<div class='new\tprice'/>"],
    *['<script x="</script>">', "<style x='</style>'>", "!"],
    *[
        "--!>",
        "<style/>",
        "<script src=a />",
        "<del>",
        "</del>",
        "$",
        "<sup>12</sup>",
        "<span hidden>",
        "</span>",
    ],
    *["<tr><th>Phone<th>CA<tr>", "<td rowspan=2>", "<td colspan=2>", "\u200f", "<img src=a data-src='/b c'>"],
    *['<script>self.__next_f.push([1,"1:{\\"price\\":5}"])</script>', "<a href='/x\n7'>"],
    *["<a title='{\"price\": 5}'>", "<style>.price{}</style>", "<script>'<div class=price>'</script>"],
]
TIDY = [piece for piece in PIECES if "<" not in piece or (MARKUP.match(piece + "<b>") or [""])[0] == piece]
"""Pieces that leave nothing open, so that a long page is not one comment."""
ELEMENTS = [
    *map(Tag, ["b", "p", "li", "ul", "td", "tr", "div", "a", "h2", "aé", "blockquote"]),
    Tag("div", (("class", "price"),)),
    Tag("div", (("class", "price*"),)),
    Tag("div", (("class", ""),)),
    Tag("div", (("class", "new price"),)),
    Tag("div", (("id", "a>b"),)),
    Tag("a", (("href", "*"),)),
    Tag("a", (("title", "<b>Phone</b>"),)),
    Tag("member", (("name", "price"),)),
]
ANY_START = PLAIN_OPS * 3 + START_OPS
ITEM_START = PLAIN_OPS[:4] * 2 + (Op.ROW,)
USERS = {"State": ["CA", "NV"], "Short": r"\d{1,2}"}
TERMINALS = [
    *ELEMENTS,
    *map(Tag, ["/b", "/p", "/li", "br", "script", "/script"]),
    *["Phone", ":", "(", ")", ",", "12", "1", "st", "CA", "é", "京", "amp", "&amp;", "&", ";", "<", ">"],
    *['"', "'", "-", "Numeric", "price"],
    *map(Wildcard, BUILT_IN),
    *user_wildcards(USERS).values(),
]


def some_step(rng, ops):
    op = rng.choice(ops)
    before = tuple(rng.choices(TERMINALS, k=rng.choice([0, 0, 0, 1])))
    if op is Op.IMAGE:
        return Step(op, ())
    if op in (Op.INTO, Op.INTO_EACH, Op.ABOVE, Op.ROW):
        return Step(op, (*before, rng.choice(ELEMENTS)))
    special = {Op.CLOSE: ELEMENTS, Op.ATTRIBUTE: ["href", "title"], Op.JSON: [Tag("script"), "title"]}
    special |= dict.fromkeys(COLUMN_OPS, ("phone", "ca", "#1", "#2")) | {Op.APP_DATA: ["next"]}
    if op in special:
        return Step(op, (rng.choice(special[op]),))
    return Step(op, (rng.choice(list(SPACES)),) if rng.random() < 0.1 else (*before, rng.choice(TERMINALS)))


def some_rule(rng, opening=ANY_START):
    def disjunct():
        start = [
            some_step(rng, opening if n == 0 else ANY_START) for n in range(rng.choice([0, 1, 1, 1, 2, 3]))
        ]
        return Disjunct(tuple(start), tuple(some_step(rng, END_OPS) for _ in range(rng.choice([0, 1, 1, 2]))))

    return tuple(disjunct() for _ in range(rng.choice([1, 1, 2, 3])))


def outcome(found):
    return [(region.page.text, region.lo, region.hi) for region in found]


def fitting_rule(rng, page, run=regions, opening=ANY_START):
    """Draw until a rule matches something, since most do not."""
    rules = (some_rule(rng, opening) for _ in range(20))
    return next((rule for rule in rules if rule[0].start and list(run(rule, page))), WHOLE)


def some_page(rng):
    if rng.random() < 0.4:
        return "".join(rng.choices(PIECES, k=rng.randint(0, 60)))
    few = rng.sample(TIDY, 25) + rng.sample(PIECES, 2)
    return "".join(rng.choices(few, k=rng.randint(20, 300)))


def altered(rng, text):
    cuts = sorted(rng.choices(range(len(text) + 1), k=2))
    return text[: cuts[1]] + rng.choice(PIECES) + text[cuts[0] :]


def some_keep(rng):
    return rng.choice([KEEP_ALL, KEEP_NONE, frozenset(rng.sample(list(Noise), 2))])


def some_nodes(rng, page, depth=0):
    return tuple(some_node(rng, page, f"n{n}", depth) for n in range(rng.randint(1, 3)))


def some_node(rng, page, name, depth):
    if depth > 2 or rng.random() < 0.6:
        return Field(
            name, fitting_rule(rng, page) if rng.random() < 0.7 else some_rule(rng), keep=some_keep(rng)
        )
    rule = fitting_rule(rng, page) if rng.random() < 0.6 else WHOLE
    section = next(iter(regions(rule, page)))
    items = fitting_rule(rng, section, iterate, ITEM_START)
    item, plain = next(iterate(items, section), section), rng.random() < 0.3
    children = (some_node(rng, item, PLAIN, depth + 1),) if plain else some_nodes(rng, item, depth + 1)
    return ListNode(name, children, plain, rule, items, some_rule(rng) if rng.random() < 0.1 else ())


def plainly_visible(markup):
    text = MARKUP.sub(lambda found: " " * (tag_name(found[0]).lstrip("/") in BLOCKS), markup)
    return " ".join(html.unescape(text).split())


def interpret(nodes, text):
    return read_record(nodes, whole(Page(text)), text_of)


def blanked(nodes, record, wanted, above=()):
    kept = {}
    for node in nodes:
        path, held = (*above, node.name), record[node.name]
        if not any(one[: len(path)] == path for one in wanted):
            held = None if isinstance(node, Field) else []
        elif isinstance(node, ListNode):
            parts = [blanked(node.children, {PLAIN: r} if node.plain else r, wanted, path) for r in held]
            held = [row[PLAIN] for row in parts] if node.plain else parts
        kept[node.name] = held
    return kept


@pytest.fixture(params=SEEDS)
def seed(request, monkeypatch):
    """Every other seed takes the proof for long ways on these short pages too."""
    monkeypatch.setattr(rows, "_SAMPLE_EVERY", 1)
    if request.param % 2:
        monkeypatch.setattr(enclosure, "_SHORT_WAY", 0)
    return request.param


def test_compiled_trees_agree_with_the_interpreter_in_whole_and_in_part(seed):
    rng, count = random.Random(seed), 0
    for _ in range(40):
        sample = some_page(rng)
        nodes = some_nodes(rng, whole(Page(sample)))
        wanted = [path for path, _ in walk(nodes) if rng.random() < 0.4]
        everything, part = Extractor(nodes), pickle.loads(pickle.dumps(Extractor(nodes, wanted)))
        for text in [sample, *(altered(rng, sample) for _ in range(15))]:
            expected = interpret(nodes, text)
            assert everything(text) == expected, (text, nodes)
            assert part(text) == blanked(nodes, expected, wanted), (text, nodes, wanted)
            count += sum(len(held) for held in expected.values() if isinstance(held, list))
    assert count > 100


def some_list(rng):
    """Give a list of fields, and an item in which they find something."""
    tag = rng.choice(["b", "p", "li", "td", "div", "a"])
    few = [piece for piece in rng.sample(TIDY, 14) if tag_name(piece) != tag]
    body = "".join(rng.choices([*few, " ", "12", '<a href="/x">', "</a>"], k=rng.randint(1, 12)))
    sample = f"<{tag}>{body}{rng.choice(['', f'</{tag}>'])}{rng.choice(['', ' ', *few])}"
    start = (Step(rng.choice(START_OPS[:3]), (Tag(tag),)),)
    items = (Disjunct(start, (some_step(rng, END_OPS[2:4]),) * (rng.random() < 0.2)),)
    item = next(iterate(items, whole(Page(sample))))
    fields = tuple(
        Field(f"n{n}", fitting_rule(rng, item), keep=some_keep(rng)) for n in range(rng.randint(1, 3))
    )
    return ListNode("rows", fields, False, WHOLE, WHOLE * (rng.random() < 0.2) + items), sample


def test_items_that_fit_a_shape_read_as_the_interpreter_reads_them(seed, monkeypatch):
    rng, read, fitted = random.Random(seed), rows.ShapedItems.read, []

    def counting(self, sections):
        if found := read(self, sections):
            fitted.append(len(found[0][0]) - len(found[1]))
        return found

    monkeypatch.setattr(rows.ShapedItems, "read", counting)
    for _ in range(100):
        node, sample = some_list(rng)
        extract = Extractor((node,))
        for _ in range(25):
            at, piece = rng.randint(0, len(sample)), rng.choice(PIECES)
            changed = sample[:at] + piece + sample[at + rng.choice([0, 0, 1, 2, 3]) :]
            text = sample + changed + sample * rng.randint(0, 2)
            assert extract(text) == interpret((node,), text), (text, node)
    assert sum(fitted) > 300


def test_a_shortcut_that_matches_is_right(seed):
    rng, matched = random.Random(seed), 0
    pages = [whole(Page(some_page(rng))) for _ in range(40)]
    for _ in range(150):
        start = [some_step(rng, START_OPS[:3]) for _ in range(rng.choice([0, 1, 1, 1, 2, 2]))]
        start += [some_step(rng, [Op.ATTRIBUTE])] * (rng.random() < 0.2)
        end = [some_step(rng, END_OPS[1:4]) for _ in range(rng.choice([0, 0, 1, 1, 2]))]
        disjunct = Disjunct(tuple(start), tuple(end))
        if not (short := shortcut(disjunct)):
            continue
        match = re.compile(short.pattern).match
        for page, *_ in pages * 5:
            lo, hi = sorted(rng.choices([0, *page.starts, *page.ends], k=2))
            if found := match(page.text, lo, hi):
                region = first((disjunct,), Region(page, lo, hi, lo))
                assert region, (page.text[lo:hi], disjunct)
                expected = plainly_visible(region.page.text[region.lo : region.hi])
                name = short.is_attribute and start[-1].landmark[0]
                text = attribute_text(name, found[1]) if name else visible(found[1])
                assert text == expected, (page.text[lo:hi], disjunct)
                matched += 1
    assert matched > 500


def test_what_hides_an_angle_bracket_is_found_in_any_order(seed):
    rng = random.Random(seed)
    for _ in range(200):
        text = some_page(rng)
        holder = {at: found.start() for found in MARKUP.finditer(text) for at in range(*found.span())}
        between = [0, *(token.end() for token in TOKEN.finditer(text))]
        angles, page = [at for at, c in enumerate(text) if c == "<"], enclosure.Enclosures(text)
        for angle in rng.sample(angles, min(20, len(angles))):
            lo = rng.choice([at for at in between if at <= angle])
            assert page.outermost(lo, angle) == holder.get(angle, angle), (text, lo, angle)


def test_an_element_ends_where_the_interpreter_ends_it_however_deep_the_nesting(seed):
    rng = random.Random(seed)
    tags = [f"<{slash}{name}>" for name in ("div", "ul", "OL", "li", "table", "td") for slash in ("", "/")]
    for _ in range(300):
        text = "".join(rng.choices(rng.sample(tags, 8) * 4 + rng.sample(PIECES, 3), k=80))
        tokens = Page(text)
        lo, hi = sorted(rng.choices([0, *tokens.ends, *[len(text)] * 20], k=2))
        for name in ("div", "li", "td", "ul"):
            assert RawPage(text).close(name, lo, hi) == tokens.close(name, lo, hi), (text, name, lo, hi)


def test_a_search_by_leaps_finds_what_a_plain_one_does(seed, monkeypatch):
    rng = random.Random(seed)
    for _ in range(300):
        for name, value in {"_LEAP_COST": 4, "_CREDIT": rng.choice([1, 4, 99]), "_MIN_SAMPLE": 0}.items():
            monkeypatch.setattr(leaps, name, value)
        text = "".join(rng.choices(["Q", "aQ", "aQb", "a", "!", "<!", "<!--", "-"], k=rng.randint(0, 12)))
        lo, hi = sorted(rng.choices(range(len(text) + 1), k=2))
        assert leaps.last_comment(text, lo, hi) == text.rfind("<!--", lo, hi)
        for needle in ("Qa", "aQb", "aaQ"):
            find = leaps.finder(needle, needle)
            assert find("ab" * 9, 0, 18) == -1
            assert find(text, lo, hi) == text.find(needle, lo, hi)


def test_text_and_attributes_read_as_the_plain_definitions_do(seed):
    rng = random.Random(seed)
    for _ in range(300):
        text = some_page(rng)
        assert visible(text) == plainly_visible(text)
        texts = ["".join(rng.choices([*PIECES, "\0", "&lt"], k=rng.randint(0, 3))) for _ in range(4)]
        assert each(visible, texts) == list(map(plainly_visible, texts)), texts
        for token in filter(None, TOKEN.findall(text)):
            for name in ("href", "class", "title", "x", "é"):
                assert attribute_reader(name)(token) == attributes(token).get(name), token


def test_compiled_rules_agree_with_the_interpreter(seed):
    rng, matched = random.Random(seed), 0
    for _ in range(60):
        text = some_page(rng)
        raw, tokens = whole(RawPage(text)), whole(Page(text))
        for _ in range(12):
            rule, items = some_rule(rng), some_rule(rng, opening=ITEM_START)
            expected = outcome(regions(rule, tokens))
            assert outcome(regions(rule, raw)) == expected, (text, rule)
            assert outcome(iterate(items, raw)) == outcome(iterate(items, tokens)), (text, items)
            matched += bool(expected)
    assert matched > 100


def test_the_notation_reads_back_what_it_writes():
    rng = random.Random(0)
    for _ in range(1000):
        for start, end in some_rule(rng):
            assert read_steps(write_steps(start, USERS), START_OPS, user_wildcards(USERS)) == start
            assert read_steps(write_steps(end, USERS), END_OPS, user_wildcards(USERS)) == end
