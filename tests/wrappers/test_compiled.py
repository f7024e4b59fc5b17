"""The compiled searches mean what the token interpreter means."""

import random

import pytest

from wrappers.rules.apply import iterate, regions, whole
from wrappers.rules.compiled import RawPage
from wrappers.rules.interpreted import TokenPage
from wrappers.rules.notation import read_steps, write_steps
from wrappers.rules.syntax import END_OPS, START_OPS, Disjunct, Op, Step, Tag, Wildcard
from wrappers.rules.terminals import BUILT_IN, SPACES, user_wildcards

PIECES = [
    *"<b> </b> <B> <p> </p> <li> </li> <ul> </ul> <td> <tr> </table> <table> <div> </div> <br/> <h2>".split(),
    *"Phone Phones phone : ( ) , 12 1st CA é 東京 amp &amp; &nbsp; & ; < > = \" ' - Numeric _ ½ price".split(),
    *[" ", " ", "  ", "\n", "\t", "<!--", "-->", "<!-->", "<!doctype x>", "<?x", "</script>", "</style>"],
    *["<script>", "<STYLE>", '<script id="state">{"price": [12, "<b>CA"]}</script>', "<script", "</SCRIPT"],
    *['<div class="price new">', "<div class=price-7>", "<div\nid = 'a>b' class='price'>", '<a href="'],
    *['<a title="<b>Phone</b>" href="/x?a=1&amp;b">', "<a title='<li>", '<a x= "', "<a href=/12>", "</a>"],
]
ELEMENTS = [
    *map(Tag, ["b", "p", "li", "ul", "td", "tr", "div", "a", "h2"]),
    Tag("div", (("class", "price"),)),
    Tag("div", (("class", "price*"),)),
    Tag("div", (("class", ""),)),
    Tag("div", (("class", "new price"),)),
    Tag("div", (("id", "a>b"),)),
    Tag("a", (("href", "*"),)),
    Tag("member", (("name", "price"),)),
]
USERS = {"State": ["CA", "NV"], "Short": r"\d{1,2}"}
TERMINALS = [
    *ELEMENTS,
    *map(Tag, ["/b", "/p", "/li", "br", "script", "/script"]),
    *"Phone : ( ) , 12 1 st CA é 京 amp &amp; & ; < > \" ' - Numeric price".split(),
    *map(Wildcard, BUILT_IN),
    *user_wildcards(USERS).values(),
]


def some_step(rng, ops):
    op = rng.choice(ops)
    before = tuple(rng.choices(TERMINALS, k=rng.choice([0, 0, 0, 1])))
    if op in (Op.INTO, Op.INTO_EACH):
        return Step(op, (*before, rng.choice(ELEMENTS)))
    special = {Op.CLOSE: ELEMENTS, Op.ATTRIBUTE: ["href", "title"], Op.JSON: [Tag("script"), "title"]}
    if op in special:
        return Step(op, (rng.choice(special[op]),))
    return Step(op, (rng.choice(list(SPACES)),) if rng.random() < 0.1 else (*before, rng.choice(TERMINALS)))


def some_rule(rng, first=START_OPS):
    def disjunct():
        start = [
            some_step(rng, first if n == 0 else START_OPS) for n in range(rng.choice([0, 1, 1, 1, 2, 3]))
        ]
        return Disjunct(tuple(start), tuple(some_step(rng, END_OPS) for _ in range(rng.choice([0, 1, 1, 2]))))

    return tuple(disjunct() for _ in range(rng.choice([1, 1, 2, 3])))


def outcome(found):
    return [(region.page.text, region.lo, region.hi) for region in found]


@pytest.mark.parametrize("seed", range(4))
def test_compiled_rules_agree_with_the_interpreter(seed):
    rng, matched = random.Random(seed), 0
    for _ in range(250):
        text = "".join(rng.choices(PIECES, k=rng.randint(0, 60)))
        raw, tokens = whole(RawPage(text)), whole(TokenPage(text))
        for _ in range(12):
            rule, items = some_rule(rng), some_rule(rng, first=START_OPS[:4])
            expected = outcome(regions(rule, tokens))
            assert outcome(regions(rule, raw)) == expected, (text, rule)
            assert outcome(iterate(items, raw)) == outcome(iterate(items, tokens)), (text, items)
            matched += bool(expected)
    assert matched > 500


def test_the_notation_reads_back_what_it_writes():
    rng = random.Random(0)
    for _ in range(1000):
        for start, end in some_rule(rng):
            assert read_steps(write_steps(start, USERS), START_OPS, user_wildcards(USERS)) == start
            assert read_steps(write_steps(end, USERS), END_OPS, user_wildcards(USERS)) == end
