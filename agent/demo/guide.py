"""The Fork & Compass guide: a search form, paged results, and a page for each restaurant."""

from collections.abc import Mapping, Sequence
from html import escape

from agent.demo.data import Address, Restaurant, a_day_later, restaurants

PAGE_SIZE = 8
_STATES = {"Phoenix": "AZ", "Las Vegas": "NV"}
_STYLE = """body { font: 17px/1.5 Georgia, serif; max-width: 42rem; margin: 0 auto; padding: 1rem }
header { border-bottom: 3px solid #8c1c2b; padding-bottom: .5rem } header a { font-weight: bold }
a, h1 { color: #8c1c2b } th, td { padding: .2rem 1.2rem .2rem 0; text-align: left } .score { color: #776 }
.pick { background: #fbf1e4; padding: .1rem 1.2rem } .marks span { margin-right: 1.2rem }
footer { border-top: 1px solid #ccc; margin-top: 2rem; font-size: 14px; color: #776 }"""


def page(path: str, query: Mapping[str, str], *, second_day: bool = False) -> str | None:
    """The page at this address, or None if there is none."""
    known = [each for each in (a_day_later() if second_day else restaurants()) if each.name]
    if path == "/":
        return _frame("Find a restaurant", f"<h1>Find a restaurant</h1>\n{_form(known)}")
    if path == "/search":
        return _results(known, query.get("cuisine", ""), query.get("page", "1"))
    found = next((each for each in known if path == link(each)), None)
    return _details(found) if found else None


def link(restaurant: Restaurant) -> str:
    return f"/restaurant/{restaurant.number}"


def _form(known: Sequence[Restaurant], chosen: str = "") -> str:
    cuisines = sorted({each.cuisine or "" for each in known})
    options = "".join(f"<option{' selected' * (name == chosen)}>{name}</option>" for name in cuisines)
    return (
        f'<form action="/search"><label>Cuisine <select name="cuisine">{options}</select></label> '
        "<button>Search</button></form>"
    )


def _results(known: Sequence[Restaurant], cuisine: str, number: str) -> str | None:
    hits = [each for each in known if each.cuisine == cuisine]
    starts = {str(at): start for at, start in enumerate(range(0, len(hits) or 1, PAGE_SIZE), 1)}
    if number not in starts:
        return None
    start = starts[number]
    rows = "".join(
        f'<li><a href="{link(each)}">{_text(each.name)}</a> '
        f'<span class="score">food {each.food}</span></li>\n'
        for each in hits[start : start + PAGE_SIZE]
    )
    turns = " ".join(
        f'<a rel="{rel}" href="/search?cuisine={escape(cuisine)}&amp;page={other}">{words}</a>'
        for rel, words, other in (("prev", "Previous", int(number) - 1), ("next", "Next", int(number) + 1))
        if str(other) in starts
    )
    return _frame(
        "Search results",
        f"<h1>Search results</h1>\n{_form(known, cuisine)}\n"
        f'<p class="count">We found <b>{len(hits)}</b> restaurants.</p>\n'
        f'<ol class="results" start="{start + 1}">\n{rows}</ol>\n<p class="turn">{turns}</p>',
    )


def _details(restaurant: Restaurant) -> str:
    """The best restaurants get a layout of their own."""
    cost = restaurant.cost and f"${restaurant.cost}"
    marks = {"Food": restaurant.food, "Decor": restaurant.decor, "Service": restaurant.service, "Cost": cost}
    shown = {caption: mark for caption, mark in marks.items() if mark}
    name, review = _text(restaurant.name), _text(restaurant.review)
    if (restaurant.food or 0) >= 26:
        spans = " ".join(f"<span>{caption}: <b>{mark}</b></span>" for caption, mark in shown.items())
        top = (
            f'<div class="pick">\n<p>Editors&rsquo; pick</p>\n<h1>{name}</h1>\n<p class="marks">{spans}</p>\n'
        )
        top += (review and f"<blockquote>{review}</blockquote>\n") + "</div>"
    else:
        rows = "".join(f"<tr><th>{caption}</th><td>{mark}</td></tr>\n" for caption, mark in shown.items())
        top = f'<h1>{name}</h1>\n<table class="marks">\n{rows}</table>\n'
        top += review and f'<p class="review">{review}</p>'
    addresses = "".join(map(_address, restaurant.addresses))
    return _frame(name, f'{top}\n<h2>Where</h2>\n<ul class="addresses">\n{addresses}</ul>')


def _address(address: Address) -> str:
    place = f"{_text(address.street)}, {address.city}, {_STATES.get(address.city, 'CA')}"
    return f"<li><i>{place}</i> ({address.area_code}) {address.phone}</li>\n"


def _text(value: str | None) -> str:
    return escape(value or "", quote=False)


def _frame(title: str, content: str) -> str:
    return f"""<!doctype html>
<html lang="en">
<head><meta charset="utf-8"><title>{title} | Fork &amp; Compass</title>
<style>{_STYLE}</style></head>
<body>
<header><a href="/">Fork &amp; Compass</a> &middot; the diner&rsquo;s guide</header>
<main>
{content}
</main>
<footer><p>Marks are out of 30. Every restaurant here is invented.</p></footer>
</body>
</html>
"""
