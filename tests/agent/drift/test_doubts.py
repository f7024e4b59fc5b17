"""Doubts reach the answer, and the label that they offer settles them."""

import json
import re
from dataclasses import replace
from pathlib import Path

import duckdb
import pytest

from agent.errors import ProblemWarning
from skipto import Agent, SkiptoError, Wrapper, learn
from sources.problems import Problem, may_leave_rows_out
from tests.agent.drift.shop import skipto
from wrappers.doubt import MISFIT, Doubt
from wrappers.drift.doubter import Doubter

TEAS = ["Sencha", "Assam Gold", "Earl Grey", "Rooibos", "White Peony", "Oolong", "Chai", "Green Pearl"]
ALL = "SELECT title, price_text FROM shop_goods"


def good(page, n):
    return {"title": f"{TEAS[n]} {'ABCDEFGH'[page % 8]}", "price": f"${page % 8 + 2}.{n + 1}5"}


def page(number):
    rows = (
        '<div class="good"><h3 class="title">{title}</h3><span class="price">{price}</span></div>\n'.format(
            **good(number, n)
        )
        for n in range(len(TEAS))
    )
    return f'<html><body><h1>Tea shop</h1><div class="goods">\n{"".join(rows)}</div><p>Bye</p></body></html>'


def swap(old, new):
    return lambda text: re.sub(old, new, text)


CHANGES = {
    "null": (swap(r'<span class="price">\$\d.55</span>', ""), "here it is missing"),
    "shape": (swap(r">\$(\d.55)<", r">\1 $<"), "lacks the pattern"),
    "new_markup": (swap(">Oolong", '><span class="badge">New</span> Oolong'), "holds markup"),
    "left_out": (swap(r'good(?="><h3 class="title">Oolong)', "offer"), "is left out"),
}


def project(change=str, pages=3, unlabelled="[]"):
    """Every page but the labelled one is changed."""
    Path("pages").mkdir()
    for number in range(pages):
        Path(f"pages/{number:03}.html").write_text(change(page(number)) if number else page(number))
    example = {"page": "pages/000.html", "data": {"goods": [*(good(0, n) for n in range(3)), "..."]}}
    Path("shop.examples.yaml").write_text(f"- {json.dumps(example)}\n")
    keys = f"examples: shop.examples.yaml, pages: pages/*.html, unlabelled: {unlabelled}"
    Path("sources.yaml").write_text(f"sources:\n  shop: {{{keys}}}\n")


def edit_wrapper(change):
    skipto("query", ALL)
    change(Wrapper.load("shop.wrapper.yaml")).save("shop.wrapper.yaml")


def with_doubt(doubt):
    return lambda wrapper: replace(wrapper, profile=replace(wrapper.profile, doubts=(doubt,)))


def paste(report, correct=str, examples="shop.examples.yaml"):
    (label,) = re.findall(r'(?m)- \{"page.*$', report)
    with Path(examples).open("a") as file:
        file.write(correct(label) + "\n")


def rows(*flags):
    return [
        json.loads(line) for line in skipto("query", ALL, "--format", "jsonl", *flags).stdout.splitlines()
    ]


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_healthy_site_raises_no_doubt():
    project()
    assert len(rows("--sure", "--strict")) == 3 * len(TEAS)


@pytest.mark.parametrize("sign", CHANGES)
def test_like_doubts_are_one_line_whose_label_settles_them(sign):
    change, words = CHANGES[sign]
    project(change)
    report = skipto("query", ALL, "--strict", "--problems", "met.json").stderr
    (line,) = [line for line in report.splitlines() if words in line]
    assert "[and 1 more like it]" in line
    met = [Problem(**each) for each in json.loads(Path("met.json").read_text())]
    assert [(each.kind, each.url[-8:]) for each in met] == [("doubt", "001.html"), ("doubt", "002.html")]
    assert list(map(may_leave_rows_out, met)) == [sign == "left_out"] * 2
    assert "--sure does not allow" in skipto("query", ALL, "--sure", code=1).stderr
    paste(report, swap("New Oolong", "Oolong"))
    assert [row["title"] for row in rows("--sure")] == [
        good(number, n)["title"] for number in range(3) for n in range(len(TEAS))
    ]


def cut_at_comma(wrapper):
    """As if learning had chosen an end rule that fits by chance."""
    from wrappers.rules.syntax import Op, Step
    from wrappers.tree import with_node

    title = wrapper.nodes[0].children[0]
    rule = tuple(each._replace(end=(*each.end, Step(Op.STOP, (",",)))) for each in title.rule)
    return replace(wrapper, nodes=with_node(wrapper.nodes, ("goods", "title"), replace(title, rule=rule)))


def test_a_cut_value_is_settled_by_its_corrected_label():
    project(swap("Oolong", "Oolong, loose"))
    edit_wrapper(cut_at_comma)
    report = skipto("query", ALL).stderr
    assert 'goods.title: "Oolong" is only a part of its element' in report
    paste(report, swap("Oolong", "Oolong, loose B"))
    assert "Oolong, loose C" in [row["title"] for row in rows("--sure")]


def test_an_item_that_is_no_row_is_settled_by_saying_so():
    project(CHANGES["left_out"][0])
    paste(skipto("query", ALL).stderr, swap(r'\{"title.*?\}', '{"_not": "Oolong B"}'))
    assert len(rows("--sure")) == 3 * len(TEAS) - 2


def test_the_report_of_learn_shows_a_label_that_settles_its_doubt():
    project(swap(r"(?<=[5-8]5</span>)", '<span class="price">$1.00</span>'))
    report = skipto("learn", "shop.examples.yaml", "--unlabelled", "pages").stderr
    assert re.search(r"\n  doubt  .*\n  label  - ", report)
    paste(report)
    assert "doubt" not in skipto("learn", "shop.examples.yaml", "--unlabelled", "pages").stderr


def test_only_the_columns_in_use_are_doubted_and_the_label_has_the_whole_row():
    project(CHANGES["null"][0])
    skipto("query", "SELECT title FROM shop_goods", "--sure")
    assert '"title": "White Peony B"' in skipto("query", "SELECT price FROM shop_goods").stderr


def test_a_value_is_doubted_on_any_page_and_python_warns_or_raises():
    project(lambda text: text, pages=70)
    Path("pages/066.html").write_text(CHANGES["shape"][0](page(66)))
    with Agent("sources.yaml") as agent:
        with pytest.warns(ProblemWarning, match="lacks the pattern"):
            (problem,) = agent.query(ALL, strict=True).problems
        assert (problem.url[-8:], problem.field, problem.kind) == ("066.html", "goods.price", "doubt")
        with pytest.raises(SkiptoError, match="--sure"):
            agent.query(ALL, sure=True)


def test_an_export_in_batches_reports_the_wrappers_own_doubt_once():
    project(pages=300)
    Path("pages/299.html").write_text(CHANGES["shape"][0](page(299)))
    edit_wrapper(with_doubt(Doubt(("goods", "title"), "rival", "Another rule fits.", page="pages/000.html")))
    skipto("export", "-o", "out", "--workers", 2, "--strict")
    met = duckdb.sql("SELECT field, kind, right(url, 8) FROM 'out/_problems/*.parquet' ORDER BY 1").fetchall()
    assert met == [("goods.price", "doubt", "299.html"), ("goods.title", "doubt", "000.html")]
    skipto("export", "-o", "other", "--workers", 1, "--sure", code=1)


def test_a_field_whose_rule_misses_its_labels_fails_until_it_is_edited():
    project()
    edit_wrapper(with_doubt(Doubt(("goods", "price"), MISFIT, "No rule fits.")))
    assert "Correct that label in shop.examples.yaml" in skipto("query", ALL, code=1).stderr
    assert "does not give the labels of goods.price" in skipto("export", "-o", "out", code=1).stderr
    skipto("query", ALL, "--partial", code=4)
    skipto("query", "SELECT title FROM shop_goods", "--sure")
    file = Path("shop.wrapper.yaml")
    rules, mark, learned = file.read_text().partition("\nlearned:")
    head, name, tail = rules.rpartition("price:")
    file.write_text(head + name + re.sub(r"<span[^>]*>", "<span id=a>", tail, count=1) + mark + learned)
    assert Wrapper.load(file).profile.doubts == ()
    assert "does not give the labels" not in skipto("query", "FROM shop_goods LIMIT 0", "--sure").stderr


def test_words_in_a_value_do_not_make_a_doubt_one_about_rows():
    assert not may_leave_rows_out(Problem(None, "a", "b", "doubt", 'b: "left out" is unlike the labels.'))


def test_what_learning_saw_and_let_pass_is_not_raised_again():
    project(pages=40, unlabelled="[pages]")
    Path("pages/039.html").write_text(page(39).replace("$9.55", "$9.55*"))
    skipto("query", "SELECT price FROM shop_goods", "--sure")
    Path("pages/040.html").write_text(page(40).replace("$2.55", "$2.55*").replace("$2.65", "~$2.65"))
    report = skipto("query", "SELECT price FROM shop_goods", "--sure", code=1).stderr
    assert "~$2.65" in report
    assert "$2.55*" not in report


def test_labels_that_no_rule_gives_fail_a_query_until_one_is_corrected():
    examples = []
    for name, winner in (("a", "Ann"), ("b", "Bob")):
        Path(f"{name}.html").write_text(f"<h1>Final</h1><b>Ann</b><b>Bob</b><!-- {name} -->")
        examples.append({"page": f"{name}.html", "data": {"race": "Final", "winner": winner}})
    Path("race.examples.yaml").write_text(json.dumps(examples))
    Path("sources.yaml").write_text("sources: {race: {examples: race.examples.yaml, pages: '*.html'}}")
    assert "does not give the labels of winner" in skipto("query", "SELECT winner FROM race", code=1).stderr
    skipto("query", "SELECT race FROM race", "--sure")
    Path("race.examples.yaml").write_text(json.dumps(examples).replace("Bob", "Ann"))
    assert skipto("query", "SELECT winner FROM race", "--format", "csv").stdout.split() == [
        "winner",
        "Ann",
        "Ann",
    ]


def test_a_repair_lifts_a_misfit():
    project()
    edit_wrapper(with_doubt(Doubt(("goods", "price"), MISFIT, "No rule fits.")))
    for number in (1, 2):
        Path(f"pages/00{number}.html").write_text(page(number).replace('"good', '"ware').replace("div", "li"))
    skipto("repair", "shop", "pages/001.html", "pages/002.html")
    assert skipto("query", f"{ALL} WHERE _url LIKE '%002.html'", "--sure").stdout.count("$4.") == len(TEAS)


def test_the_label_of_a_live_page_names_its_address(shop):
    Path("aisle.examples.yaml").write_text(f"- {Path('aisle.examples.yaml').read_text()[1:-1]}\n")
    shop.change(lambda text: re.sub(r"\$", "from $", text, count=1), "/kitchen?page=2")
    report = shop.query("SELECT price_text FROM aisle_goods WHERE name = 'kitchen'", "--sure", code=1).stderr
    assert f'"page": "{shop.site.url}/kitchen?page=2"' in report
    paste(report, examples="aisle.examples.yaml")
    assert len(shop.query("SELECT price_text FROM aisle_goods", "--sure").rows) == 36


@pytest.mark.parametrize(
    ("labelled", "later", "is_doubted"),
    [
        (["2 eggs", "1 lemon", "3 figs", "salt"], "1/2 cup milk", False),
        (["3 Ingredient Shortbread"], "Honey Cake", False),
        (["May 4, 2021", "June 9, 2021", "July 1, 2021"], "Posted", True),
        (["555-0100"], "555-0100 | Reserve", True),
    ],
)
def test_a_pattern_with_words_counts_only_if_the_values_keep_to_it(labelled, later, is_doubted):
    def listed(values):
        return f'<h1>Notes</h1><ul class="all">{"".join(f"<li>{each}</li>" for each in values)}</ul>'

    wrapper = learn([(listed(labelled), {"all": [*labelled[:3], *["..."] * (len(labelled) > 3)]})])
    doubter, text = Doubter(wrapper), listed([*labelled, later])
    doubter.add(wrapper.extract(text), "later", lambda: text)
    assert [(doubt.sign, doubt.value) for doubt in doubter.take()] == [("shape", later)] * is_doubted


def test_a_new_pattern_in_new_markup_is_doubted_though_learning_saw_it():
    project(swap(r">(\$\d.[5-8]5)<", r'><span class="was">$9.99</span> now \1<'), unlabelled="[pages]")
    report = skipto("query", "SELECT price FROM shop_goods", "--sure", code=1).stderr
    assert 'goods.price: "$9.99 now $3.55"' in report
