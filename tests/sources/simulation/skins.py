"""The looks of simulated HTML sites: a frame, a kind of list and a kind of pager, and their wrappers."""

from dataclasses import dataclass
from html import escape

FRAMES = {
    "semantic": (
        '<!doctype html>\n<html lang="en"><head><title>Depot</title></head><body><header class="site">'
        '<a href="/">Depot</a><nav><a href="/about">About</a> <a href="/help">Help</a></nav>'
        "</header>\n<main>",
        '</main>\n<footer class="end"><p>Open all week. <a href="/terms">Terms</a></p></footer>'
        "</body></html>\n",
    ),
    "divs": (
        '<html><head><title>Depot</title></head><body><div id="header"><a href="/">Depot</a> No items in '
        'your cart</div><div id="main">',
        '</div><div id="footer"><ul><li><a href="/terms">Terms of sale</a></li></ul></div></body></html>',
    ),
    "unnamed": (
        '<HTML><HEAD><TITLE>Depot</TITLE></HEAD><BODY><div class="a1">Depot, since 1902</div>'
        '<div class="a2">',
        '</div><div class="a3">Call us on weekdays</div></BODY></HTML><!-- served in 3 ms -->',
    ),
    "unclosed": (
        '<!doctype html><title>Depot</title><nav class="bar"><a href="/">Depot</a></nav><div id="main">',
        '</div><footer class="end">Open all week</footer>',
    ),
}
LISTS = {
    "ul": ('<ul class="goods">', '<li class="good">', "</li>", "</ul>"),
    "table": (
        '<table class="goods"><tr><th>Goods</th></tr>',
        '<tr class="good"><td>',
        "</td></tr>",
        "</table>",
    ),
    "cards": ('<section class="goods">', '<article class="good">', "</article>", "</section>"),
}
PAGERS = ("next", "bootstrap", "disabled", "window", "eager", "numbers", "counted", "none")
WITH_NEXT = PAGERS[:5]

WRAPPER = """\
format: 1
fields:
  count: {{rule: {{start: SkipTo(<em>), end: SkipUntil(</em>)}}}}
  next_page: {{type: url, rule: {{start: SkipTo(<a data-go="on">) Attribute(href)}}}}
  items:
    rule: {{start: SkipTo(<{outer} class="goods">), end: SkipUntil(</{outer}>)}}
    items: {{start: SkipTo(<{inner} class="good">), end: SkipUntil(</{inner}>)}}
    fields:
      name: {{rule: {{start: SkipTo(<b>), end: SkipUntil(</b>)}}}}
      link: {{type: url, rule: {{start: SkipTo(<a>) Attribute(href)}}}}
learned:
  template: [SkipTo(Depot)]
"""


@dataclass(frozen=True)
class Skin:
    frame: str
    rows: str
    pager: str
    pager_on_top: bool = False

    def wrapper(self):
        outer, inner = (tag[1:].split()[0] for tag in LISTS[self.rows][:2])
        return WRAPPER.format(outer=outer, inner=inner)

    def framed(self, content):
        head, foot = FRAMES[self.frame]
        return head + content + foot

    def listing(self, rows):
        start, before, after, end = LISTS[self.rows]
        items = (
            f'{before}<b>{row["name"]}</b> <a href="{escape(row["link"])}">see</a>{after}\n' for row in rows
        )
        return start + "".join(items) + end

    def page(self, content, pager, count=None):
        count = "" if count is None else f"<p>We have <em>{count}</em> in stock</p>"
        return self.framed(f"<h1>Goods</h1>{count}{pager if self.pager_on_top else ''}{content}{pager}")

    def steps(self, at, last, address, is_full):
        """The pager of page `at`. An eager one offers Next after every full page."""

        def link(number, label, more=""):
            return f'<a {more}href="{escape(address(number))}">{label}</a>'

        goes_on = is_full if self.pager == "eager" else at < last
        back = link(at - 1, "Previous") if at > 1 else ""
        onward = link(at + 1, "Next &raquo;", 'data-go="on" ') if goes_on else ""
        numbers = [link(n, n) if n != at else f"<strong>{n}</strong>" for n in range(1, last + 1)]
        if self.pager == "bootstrap":
            steps = [(at - 1, "Previous"), *((n, n) for n in range(1, last + 1)), (at + 1, "Next")]
            items = (
                '<li class="page-item">'
                + link(n, label, 'class="page-link" ' + 'data-go="on" ' * (label == "Next"))
                + "</li>"
                if 1 <= n <= last
                else f'<li class="page-item disabled"><span class="page-link">{label}</span></li>'
                for n, label in steps
            )
            return f'<nav><ol class="pagination">{"".join(items)}</ol></nav>'
        parts = {
            "next": [back, onward],
            "eager": [back, onward],
            "disabled": [back, onward or '<a class="disabled" data-go="on" href="#">Next</a>'],
            "window": [*numbers[max(0, at - 2) : at + 1], onward, link(last, "Last") if goes_on else ""],
            "numbers": numbers,
            "counted": [f"Page {at} of {last}"],
            "none": [],
        }
        return f'<div class="pager">{" ".join(parts[self.pager])}</div>'
