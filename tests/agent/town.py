"""An invented town on loopback: its data, the sites made from it, their config, and its full tables.

guide (a search for each listed cuisine) and directory (one chain) are paged lists; review follows the
guide's links, chef follows the reviews', entry follows the directory's; shop needs a code.
"""

import csv
import random
import warnings
from html import escape

import duckdb
import pyarrow as pa

from agent.errors import ProblemWarning
from skipto import Agent
from tests.sources.loopback import Loopback

CUISINES = ["fish", "thai", "taco"]
CITIES = ["LA", "NY", "SF"]
CARDS = ["Visa", "Amex", "Cash"]
CODES = ["1", "2", "3", "4", "5", "6"]


def _field(tag, kind="text"):
    return f"{{type: {kind}, rule: {{start: SkipTo(<{tag}>), end: SkipUntil(</{tag}>)}}}}"


def _link(name):
    return f'{{type: url, rule: {{start: SkipTo(<a class="{name}">) Attribute(href)}}}}'


_LIST = """rule: {start: SkipTo(<ul>), end: SkipUntil(</ul>)}
    items: {start: SkipTo(<li>), end: SkipUntil(</li>)}"""
_LEARNED = "learned:\n  template: [SkipTo(Town)]\n"
WRAPPERS = {
    "list.yaml": f"""format: 1
fields:
  next_page: {_link("next")}
  results:
    {_LIST}
    fields:
      name: {_field("b")}
      cost: {_field("i", "integer")}
      city: {_field("u")}
      code: {_field("tt")}
      link: {_link("see")}
{_LEARNED}""",
    "review.yaml": f"""format: 1
fields:
  name: {_field("h1")}
  stars: {_field("i", "integer")}
  code: {_field("tt")}
  chef_link: {_link("see")}
  cards:
    {_LIST}
    fields:
      card: {_field("b")}
{_LEARNED}""",
    "chef.yaml": f"format: 1\nfields:\n  name: {_field('h1')}\n  age: {_field('i', 'integer')}\n{_LEARNED}",
    "shop.yaml": f"""format: 1
fields:
  title: {_field("h1")}
  price: {_field("i", "integer")}
{_LEARNED}""",
}
VIEWS = {
    "cheap": "SELECT name, cost, cuisine, link, code FROM guide_results WHERE cost < 3",
    "rated": "SELECT g.name, g.city, g.cuisine, r.stars, r.code FROM guide_results g "
    "JOIN review r ON r._url = g.link AND r.cuisine = g.cuisine",
    "everywhere": "SELECT 'guide' AS site, name, cost, city, code FROM guide_results "
    "UNION ALL SELECT 'directory', name, cost, city, code FROM directory_results",
    "prices": "SELECT code, price FROM shop",
}
CONFIG = """\
http: {{rate: 100000, concurrency: 4, retries: 0}}
sources:
  guide:
    wrapper: list.yaml
    pages: {url}/search?cuisine={{cuisine}}
    inputs: {{cuisine: [fish, thai, taco]}}
    next: next_page
  review: {{wrapper: review.yaml, pages: {{follow: guide_results.link}}}}
  chef: {{wrapper: chef.yaml, pages: {{follow: review.chef_link}}}}
  directory: {{wrapper: list.yaml, pages: "{url}/all", next: next_page}}
  entry: {{wrapper: review.yaml, pages: {{follow: directory_results.link}}}}
  shop: {{wrapper: shop.yaml, pages: "{url}/shop/{{code}}"}}
  visited: {{file: visited.csv, types: {{code: text}}}}
{sources}
views:
{views}
"""


def _tags(**values):
    return "".join(
        f"<{tag}>{escape(str(value))}</{tag}>" for tag, value in values.items() if value is not None
    )


def _anchor(name, href):
    return f'<a class="{name}" href="{escape(href)}">go</a>' if href else ""


def _page(body):
    return f"<html><title>Town</title>{body}</html>"


class Town(Loopback):
    """`untidy` adds NULLs, dead links, links listed twice and links listed under two cuisines."""

    def __init__(self, places=200, page_size=10, *, untidy=False):
        super().__init__({"/search": self._search, "/all": self._all, "*": self._detail})
        chance = random.Random(1)

        def maybe(value):
            return None if untidy and chance.random() < 0.15 else value

        self.page_size = page_size
        self.items = [
            {
                "name": f"p{number}",
                "cost": maybe(number % 6 if untidy else number),
                "city": maybe(chance.choice(CITIES)),
                "code": maybe(chance.choice([*CODES, "9"]) if untidy else CODES[number % 6]),
                "link": maybe(f"{self.url}/r/{number}"),
            }
            for number in range(places)
        ]
        self.listed = {name: self.items[at::3] for at, name in enumerate(CUISINES)}
        self.reviews = {
            f"{self.url}/r/{number}": {
                "name": f"p{number}",
                "stars": maybe(number % 5),
                "code": maybe(chance.choice(CODES)),
                "chef_link": maybe(f"{self.url}/chef/{number % 4}"),
                "cards": chance.sample(CARDS, number % 3),
            }
            for number in range(places)
            if not (untidy and number == 4)
        }
        self.chefs = {
            f"{self.url}/chef/{number}": {"name": f"c{number}", "age": number} for number in range(4)
        }
        self.shop = {code: {"title": f"p{code}", "price": int(code) % 4} for code in CODES}
        self.visited = [
            (1, "p1", "thai", "2"),
            (2, "p3", "fish", "5"),
            (3, "p1", None, "2"),
            (4, "x", "pie", None),
        ]
        if untidy:
            self.listed["thai"] += [self.items[0], self.items[1], self.items[5]]

    def _listing(self, hit, items, address):
        number = int(hit.query.get("page", 1))
        shown = items[(number - 1) * self.page_size : number * self.page_size]
        rows = "".join(
            f"<li>{_tags(b=each['name'], i=each['cost'], u=each['city'], tt=each['code'])}"
            f"{_anchor('see', each['link'])}</li>"
            for each in shown
        )
        onward = f"{address}page={number + 1}" if number * self.page_size < len(items) else None
        return _page(f"<ul>{rows}</ul>{_anchor('next', onward)}")

    def _search(self, hit):
        cuisine = hit.query["cuisine"]
        return self._listing(hit, self.listed.get(cuisine, []), f"/search?cuisine={cuisine}&")

    def _all(self, hit):
        return self._listing(hit, self.items, "/all?")

    def _detail(self, hit):
        if review := self.reviews.get(self.url + hit.path):
            cards = "".join(f"<li>{_tags(b=card)}</li>" for card in review["cards"])
            fields = _tags(h1=review["name"], i=review["stars"], tt=review["code"])
            return _page(f"{fields}{_anchor('see', review['chef_link'])}<ul>{cards}</ul>")
        if chef := self.chefs.get(self.url + hit.path):
            return _page(_tags(h1=chef["name"], i=chef["age"]))
        offer = self.shop.get(hit.path.removeprefix("/shop/"))
        return offer and _page(_tags(h1=offer["title"], i=offer["price"]))

    def config(self, folder, *, sources="", views=None, links=""):
        for name, text in WRAPPERS.items():
            (folder / name).write_text(text)
        with (folder / "visited.csv").open("w", newline="") as file:
            csv.writer(file).writerows([("id", "name", "cuisine", "code"), *self.visited])
        listed = "\n".join(f"  {name}: |\n    {sql}" for name, sql in (VIEWS | (views or {})).items())
        path = folder / "sources.yaml"
        path.write_text(CONFIG.format(url=self.url, sources=sources, views=listed) + links)
        return path

    def agent(self, folder, **keys):
        return Agent(self.config(folder, **keys))

    def full_tables(self):
        """A plain DuckDB with every row, made from the data and not from the pages."""
        tables = {}
        for source, lists in (("guide", self.listed), ("directory", {None: self.items})):
            pages, rows = tables.setdefault(source, []), tables.setdefault(f"{source}_results", [])
            for cuisine, items in lists.items():
                inputs = {"cuisine": cuisine} if cuisine else {}
                for at in range(0, len(items), self.page_size):
                    page = f"{source}{cuisine}{at}"
                    pages.append(inputs | {"_id": page})
                    for position, item in enumerate(items[at : at + self.page_size], 1):
                        rows.append(item | inputs | {"_parent_id": page, "_position": position})

        def followed(name, parent, column, pages):
            keys = dict.fromkeys(
                (row[column], row.get("cuisine")) for row in tables[parent] if row[column] in pages
            )
            tables[name], tables[f"{name}_cards"] = [], []
            for url, cuisine in keys:
                page, own = dict(pages[url]), ({"cuisine": cuisine} if cuisine else {}) | {"_url": url}
                for card in page.pop("cards", []):
                    tables[f"{name}_cards"].append(
                        {"card": card, "_parent_id": f"{name}{cuisine}{url}"} | own
                    )
                tables[name].append(page | own | {"_id": f"{name}{cuisine}{url}"})

        followed("review", "guide_results", "link", self.reviews)
        followed("chef", "review", "chef_link", self.chefs)
        followed("entry", "directory_results", "link", self.reviews)
        tables["shop"] = [offer | {"code": code} for code, offer in self.shop.items()]
        tables["visited"] = [
            dict(zip(("id", "name", "cuisine", "code"), row, strict=True)) for row in self.visited
        ]
        database = duckdb.connect(config={"threads": 1})
        for name, rows in tables.items():
            if rows:
                database.from_arrow(pa.Table.from_pylist(rows)).create(name)
        for name, sql in VIEWS.items():
            database.execute(f"CREATE VIEW {name} AS {sql}")
        return database


def rows(agent, sql, parameters=None, **options):
    """The answer, whatever problems it met."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ProblemWarning)
        return agent.query(sql, parameters, **options).fetchall()
