"""Shops on loopback whose stock and health a test can change, and a project that keeps their history."""

import json
from dataclasses import dataclass, field
from html import escape

from click.testing import CliRunner

from agent.cli.main import main
from skipto import Agent
from tests.sources.loopback import Reply
from tests.sources.project import DETAIL_WRAPPER, LIST_WRAPPER, LOGIN, Project, detail

PRICE = "      price: {type: money, rule: {start: SkipTo(<i>), end: SkipUntil(</i>)}}\n"
WRAPPER = LIST_WRAPPER.replace("learned:", f"{PRICE}learned:")
OUTAGES = {
    "down": lambda page: Reply("Busy", 503),
    "blocked": lambda page: LOGIN,
    "cut": lambda page: page[: page.rindex("</li>") - 2] if "</li>" in page else Reply("", 500),
}


@dataclass
class Shop:
    name: str
    stock: dict = field(default_factory=dict)
    """Each item's price, in the order of the list."""
    size: int = 3
    outage: tuple | None = None
    """Its kind, and the first page that it affects."""
    dead: set = field(default_factory=set)
    total: int | None = None

    def page(self, hit):
        if item := hit.query.get("item"):
            return None if item in self.dead else detail(item, self.shown(item))
        number = int(hit.query.get("page", 1))
        rows = "".join(
            f'<li><b>{escape(name)}</b> <a href="?item={escape(name)}">see</a> <i>{self.shown(name)}</i></li>'
            for name in list(self.stock)[(number - 1) * self.size :][: self.size]
        )
        has_more = number * self.size < len(self.stock)
        onward = f'<a class="next" href="?page={number + 1}">Next</a>' if has_more else ""
        total = f"<em>{self.total or len(self.stock)}</em>"
        page = f"<html><title>Guide</title>{total}<ul>{rows}</ul>{onward}</html>"
        return OUTAGES[self.outage[0]](page) if self.outage and number >= self.outage[1] else page

    def shown(self, item):
        price = self.stock[item]
        return price if isinstance(price, str) else f"${price}"


class Monitor(Project):
    def __init__(self, folder, server):
        super().__init__(folder)
        self.server = server
        self.write("list.yaml", WRAPPER)
        self.write("detail.yaml", DETAIL_WRAPPER)
        self.a, self.b = (self.shop(name) for name in "ab")

    def shop(self, name):
        shop = Shop(name, {f"{name}{number}": number for number in range(1, 8)})
        self.server.routes[f"/{name}"] = shop.page
        return shop

    def configure(self, rest, a="", sources=""):
        """Sources a and b are the shops, and `item` follows a's links."""
        listed = "".join(
            f"  {name}: {{wrapper: list.yaml, pages: '{self.server.url}/{name}', next: next_page, {keys}}}\n"
            for name, keys in (("a", a), ("b", ""))
        )
        follower = "  item: {wrapper: detail.yaml, pages: {follow: a_results.link}}\n"
        head = "locale: en_US\nhttp: {retries: 0, cache: forever}\n"
        self.write("sources.yaml", f"{head}sources:\n{listed}{follower}{sources}\n{rest}\n")

    def run(self, *arguments, code=0):
        result = CliRunner().invoke(main, [*map(str, arguments), "-c", str(self.config)])
        assert result.exit_code == code, result.output
        assert "fault in skipto" not in result.stderr
        self.stderr = result.stderr
        return result.stdout

    def sync(self, *arguments, code=0, show="name"):
        """The changes, each as `added a1`."""
        self.server.log.clear()
        lines = self.run("sync", "--format", "jsonl", *arguments, code=code).splitlines()
        rows = map(json.loads, lines)
        return [" ".join(str(row[name]) for name in ["_change", *show.split()]) for row in rows]

    def query(self, sql):
        with Agent(self.config) as agent:
            return agent.query(sql).fetchall()
