"""A small project in a folder: hand-written wrappers, pages that fit them, and whole tables read from it."""

from dataclasses import dataclass
from html import escape
from textwrap import dedent

from sources.catalog import Catalog
from sources.reading import Options, Reader
from sources.schema import Seed

LIST_WRAPPER = """\
format: 1
fields:
  count: {rule: {start: SkipTo(<em>), end: SkipUntil(</em>)}}
  next_page: {type: url, rule: {start: SkipTo(<a class="next">) Attribute(href)}}
  results:
    rule: {start: SkipTo(<ul>), end: SkipUntil(</ul>)}
    items: {start: SkipTo(<li>), end: SkipUntil(</li>)}
    fields:
      name: {rule: {start: SkipTo(<b>), end: SkipUntil(</b>)}}
      link: {type: url, rule: {start: SkipTo(<a>) Attribute(href)}}
learned:
  template: [SkipTo(Guide)]
"""
DETAIL_WRAPPER = """\
format: 1
fields:
  name: {rule: {start: SkipTo(<h1>), end: SkipUntil(</h1>)}}
  cost: {type: money, rule: {start: SkipTo(<i>), end: SkipUntil(</i>)}}
  more: {rule: {start: SkipTo(<a>) Attribute(href)}}
learned:
  template: [SkipTo(Review)]
"""
LOGIN = "<html><title>Just a moment...</title><h1>Checking your browser</h1></html>"


def listing(*names, next=None, count=None, extra="", links=None):
    rows = "".join(
        f'<li><b>{escape(name)}</b> <a href="{escape(link)}">see</a></li>'
        for name, link in zip(names, links or [f"/r/{name}" for name in names], strict=True)
    )
    total = "" if count is None else f"<em>{count}</em>"
    onward = "" if next is None else f'<a class="next" href="{escape(next)}">Next</a>'
    return f"<html><title>Guide</title>{extra}{total}<ul>{rows}</ul>{onward}</html>"


def detail(name, cost="$18", more=None):
    link = f'<a href="{more}">more</a>' if more else ""
    return f"<html><title>Review</title><h1>{name}</h1><i>{cost}</i>{link}</html>"


def details(hit):
    return detail(hit.path.rpartition("/")[2])


@dataclass
class Answer:
    tables: dict
    reader: Reader

    def column(self, table, name):
        return [row[name] for row in self.tables.get(table, [])]

    @property
    def names(self):
        return self.column("guide_results", "name")

    @property
    def kinds(self):
        return [problem.kind for problem in self.reader.problems]


class Project:
    def __init__(self, folder):
        self.folder = folder
        self.config = folder / "sources.yaml"
        self.write("list.yaml", LIST_WRAPPER)
        self.write("detail.yaml", DETAIL_WRAPPER)

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else dedent(content).encode())
        return path

    def guide(self, pages, keys="", *, review=None, http=""):
        """Register `guide` on these pages and, if `review` has its further keys, `review` behind it."""
        pages = pages if pages[0] in "{[" else f'"{pages}"'
        text = f"http: {{backoff: 1ms, {http}}}\nsources:\n"
        text += f"  guide: {{wrapper: list.yaml, pages: {pages}, {keys}}}\n"
        if review is not None:
            text += f"  review: {{wrapper: detail.yaml, pages: {{follow: guide_results.link}}, {review}}}\n"
        self.write("sources.yaml", text)
        return self

    def catalog(self):
        return Catalog.load(self.config)

    def read(self, name="guide", seeds=None, **options):
        """The whole of a source's tables, and of those that it follows, as lists of rows."""
        catalog, tables = self.catalog(), {}

        def load(source):
            wanted = seeds or source.seeds()
            if parent := catalog.followed(source):
                load(parent)
                inputs = catalog.schemas(parent)[0].inputs
                wanted = [
                    Seed.link(link, {each: row[each] for each in inputs}, row.get("_url"))
                    for row in tables.get(source.follow.table, [])
                    if (link := row[source.follow.column])
                ]
            for batch in reader.read(source, wanted):
                for schema in catalog.schemas(source):
                    assert batch[schema.name].schema == schema.arrow
                    tables.setdefault(schema.name, []).extend(batch[schema.name].to_pylist())

        with Reader(catalog, Options(**options)) as reader:
            load(catalog.sources[name])
        return Answer(tables, reader)
