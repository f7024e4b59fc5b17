"""An invented shop on loopback, whose markup a test can change, and a project that has learned it."""

import json
import random
from dataclasses import dataclass, field
from pathlib import Path

from click.testing import CliRunner

from agent.cli.main import main
from tests.sources.loopback import Loopback, Reply

AISLES = ("garden", "kitchen", "office", "attic")
PAGES, ROWS = 3, 6
_chance = random.Random(7)
_WORDS = (
    "Red Plain Folding Heavy Tall Copper Quiet Round",
    "Oak Steel Glass Linen",
    "Lamp Stool Rack Pail Tray",
)
_MAKERS = ("Halden & Sons", "Norrby Works", "Ostrava Tools", "Pike Brothers", "Quill Company", "Rowan Mill")
GOODS = {
    aisle: [
        {
            "title": " ".join(_chance.choice(words.split()) for words in _WORDS),
            "price": f"${_chance.randint(2, 140)}.{_chance.randint(10, 99)}",
            "added": f"2021-{_chance.randint(1, 12):02}-{_chance.randint(1, 28):02}",
            "link": f"/item/{aisle}-{number}",
            "maker": _chance.choice(_MAKERS),
            "weight": f"{_chance.randint(100, 999)} g",
        }
        for number in range(PAGES * ROWS)
    ]
    for aisle in AISLES
}


def _frame(content):
    return (
        '<html><head><title>Corner Shop</title></head><body><div class="top"><a href="/">Corner Shop</a> '
        f'Goods for every room</div>\n{content}\n<div class="foot">Open all week</div></body></html>'
    )


def aisle_page(aisle, number=1):
    rows = "".join(
        f'<tr class="good"><td class="what"><a href="{each["link"]}">{each["title"]}</a></td>'
        f"<td>{each['price']}</td><td>{each['added']}</td></tr>\n"
        for each in GOODS.get(aisle, [])[(number - 1) * ROWS :][:ROWS]
    )
    onward = f'<a class="onward" href="/{aisle}?page={number + 1}">Next</a>' * (bool(rows) and number < PAGES)
    table = f'<table class="goods">\n{rows}</table>' if rows else "<p>Nothing matches.</p>"
    return _frame(f'<h1>Our goods</h1>{table}<div class="pager">{onward}</div>')


def item_page(good):
    return _frame(
        f'<h1>{good["title"]}</h1><ul class="facts"><li>Maker: <b class="by">{good["maker"]}</b></li>'
        f'<li>Weight: <b class="mass">{good["weight"]}</b></li></ul>'
    )


def page(hit):
    if hit.path.startswith("/item/"):
        return item_page(next(each for goods in GOODS.values() for each in goods if each["link"] == hit.path))
    return aisle_page(hit.path[1:], int(hit.query.get("page", 1)))


def skipto(*words, code=0):
    result = CliRunner().invoke(main, list(map(str, words)))
    assert result.exit_code == code, result.output
    return result


def learn_into(folder):
    """Write the examples and their pages, and learn both wrappers."""
    goods = GOODS["garden"]
    rows = [{name: each[name] for name in ("title", "price", "added", "link")} for each in goods[:3]]
    labelled = {
        "aisle": (aisle_page("garden"), {"next_page": "/garden?page=2", "goods": [*rows, "..."]}),
        "item": (item_page(goods[0]), {name: goods[0][name] for name in ("title", "maker", "weight")}),
    }
    for name, (text, data) in labelled.items():
        (folder / f"{name}.html").write_text(text)
        (folder / f"{name}.examples.yaml").write_text(json.dumps([{"page": f"{name}.html", "data": data}]))
        skipto("learn", folder / f"{name}.examples.yaml")


@dataclass
class Shop:
    """The project is in the working directory."""

    site: Loopback
    changes: list = field(default_factory=list)

    def serve(self, hit):
        if hit.path == "/robots.txt":
            return Reply("", 404)
        text = page(hit)
        for change, where in self.changes:
            text = change(text) if where in f"{hit.headers['Host']}{hit.target}$" else text
        return text

    def change(self, how, where=""):
        """Rewrite the pages whose address, with `$` after it, holds `where`."""
        self.changes.append((how if callable(how) else lambda text: text.replace(*how), where))

    def register(self, aisles=AISLES[:2], pages=None, keys=""):
        Path("sources.yaml").write_text(
            "sources:\n"
            f"  aisle:\n    examples: aisle.examples.yaml\n    next: next_page\n    {keys}\n"
            f"    pages: {json.dumps(pages or self.site.url + '/{name}')}\n"
            f"    inputs: {{name: [{', '.join(aisles)}]}}\n"
            "  item: {examples: item.examples.yaml, pages: {follow: aisle_goods.link}}\n"
        )

    def query(self, sql, *flags, code=0):
        result = skipto("query", sql, "--format", "jsonl", *flags, code=code)
        result.rows = [tuple(json.loads(line).values()) for line in result.stdout.splitlines()]
        return result
