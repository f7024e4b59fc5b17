"""Ordinary pages that raise no alarm: a pager's last page, and a search with one result or none."""

from pathlib import Path

import pytest

from skipto import learn
from tests.agent.drift.shop import GOODS, skipto
from tests.sources.loopback import Loopback
from wrappers.drift.check import check

TITLES = [each["title"] for goods in GOODS.values() for each in goods]
FOUND = {"all": 33, "one": 1, "none": 0}


def bootstrap(hit):
    query, at = hit.query["q"], int(hit.query.get("page", 1))
    last = -(-FOUND[query] // 6)
    rows = "".join(
        f'<div class="good"><a href="/p/{n}">{TITLES[n]}</a> <span class="price">${n}.50</span></div>'
        for n in range(FOUND[query])[at * 6 - 6 :][:6]
    )
    steps = "".join(
        f'<li class="page-item"><a class="page-link" href="/shop?q={query}&amp;page={n}">{label}</a></li>'
        if 1 <= n <= last
        else f'<li class="page-item disabled"><span class="page-link">{label}</span></li>'
        for n, label in [(at - 1, "Previous"), *((n, n) for n in range(1, last + 1)), (at + 1, "Next")]
    )
    content = f'<div class="goods">{rows}</div><ul class="pagination">{steps}</ul>'
    return f"<html><body><h1>Shop</h1>{content if rows else '<p>No products found</p>'}</body></html>"


def test_a_drafted_source_reads_a_bootstrap_pager_one_result_and_none(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with Loopback({"/shop": bootstrap}) as site:
        skipto("init", f"{site.url}/shop?q=all", "--name", "shop")
        config = Path("sources.yaml").read_text()
        for query, count in FOUND.items():
            Path("sources.yaml").write_text(config.replace("q=all", f"q={query}"))
            answer = skipto("query", "FROM shop_goods", "--strict", "--format", "jsonl")
            assert len(answer.stdout.splitlines()) == count
            assert "healthy" in skipto("check").stdout
        Path("sources.yaml").write_text(config)
        skipto("query", "FROM shop_goods")
        assert "Nothing is broken" in skipto("repair", "shop", code=1).stderr


@pytest.mark.parametrize(
    ("rows", "row", "foot"),
    [
        (
            "<ul>{}</ul>",
            '<li><a href="/p">{}</a> <i>{}</i></li>',
            '<ul><li><a href="/t">Terms Of Sale</a></li></ul>',
        ),
        ("<table>{}</table>", "<tr><td>{}</td><td>{}</td></tr>", "<p>Corner Shop Limited</p>"),
    ],
)
def test_one_or_two_results_are_not_a_list_cut_short(rows, row, foot):
    def page(goods):
        items = "".join(row.format(each["title"], each["price"]) for each in goods)
        return f"<html><body><h1>Goods</h1>{rows.format(items)}{foot}</body></html>"

    goods = GOODS["garden"]
    labels = [{"title": each["title"], "price": each["price"]} for each in goods[:8]]
    wrapper = learn([(page(goods[:8]), {"goods": labels})])
    for few in (goods[2:3], goods[12:13], goods[12:14]):
        assert check(wrapper, [("page", page(few))]).faults == ()
