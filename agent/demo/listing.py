"""The Angel City Weekly's listing: many restaurants a page, each with the cards that it takes."""

from collections.abc import Mapping, Sequence
from html import escape

from agent.demo.data import Restaurant, restaurants

PAGE_SIZE = 15
_SHORT = {"Street": "St.", "Avenue": "Ave.", "Boulevard": "Blvd.", "Road": "Rd."}
_STYLE = """body { font: 15px/1.4 Arial, sans-serif; max-width: 44rem; margin: 0 auto; padding: 1rem }
h1 { background: #111; color: #ffd400; padding: .6rem 1rem } h3, p { margin: .2rem 0 } a { color: #05c }
.entry { border-bottom: 1px solid #ddd; padding: .7rem } .sponsored { background: #fff9d6 }
.cards { margin: .3rem 0; padding: 0 } .cards li { display: inline; background: #e8eef7; padding: 2px 6px }
#pager { padding: 1rem .7rem }"""


def page(path: str, query: Mapping[str, str], *, redesigned: bool = False) -> str | None:
    """The page at this address, or None if there is none. `redesigned` gives the same in other markup."""
    listed = sorted((each for each in restaurants() if each.listed_as), key=lambda each: each.listed_as or "")
    starts = {str(at): start for at, start in enumerate(range(0, len(listed), PAGE_SIZE), 1)}
    number = query.get("page", "1")
    if path not in ("/", "/dining") or number not in starts:
        return None
    shown, following = listed[starts[number] :][:PAGE_SIZE], str(int(number) + 1)
    link = f"/dining?page={following}" if following in starts else None
    content = (_tiles if redesigned else _entries)(shown, f"Page {number} of {len(starts)}", link)
    return f"""<!doctype html>
<html lang="en">
<head><meta charset="utf-8"><title>Dining | Angel City Weekly</title>
<style>{_STYLE}</style></head>
<body>
<h1>Angel City Weekly: Dining</h1>
{content}
<p><small>Every restaurant here is invented. <a href="/dining">Back to the start</a></small></p>
</body>
</html>
"""


def street(restaurant: Restaurant) -> str:
    """The street as the listing spells it."""
    return " ".join(_SHORT.get(word, word) for word in restaurant.listed_address.street.split())


def phone(restaurant: Restaurant) -> str | None:
    """The listing has no number for some restaurants."""
    address = restaurant.listed_address
    return f"{address.area_code}-{address.phone}" if restaurant.number % 11 else None


def _entries(shown: Sequence[Restaurant], place: str, link: str | None) -> str:
    more = f' <a class="more" href="{link}">Next &raquo;</a>' if link else ""
    return f'<div id="listings">\n{"".join(map(_entry, shown))}</div>\n<div id="pager">{place}{more}</div>'


def _entry(restaurant: Restaurant) -> str:
    """Some restaurants pay for a layout of their own."""
    name, number = escape(restaurant.listed_as or ""), phone(restaurant)
    if restaurant.number % 7 == 1:
        lines = ['<div class="entry sponsored">', f"<small>Sponsored</small><h3>{name}</h3>"]
        lines += [f"<p>Find us at <b>{street(restaurant)}</b></p>"]
        lines += [f"<p>Call <b>{number}</b></p>"] if number else []
    else:
        lines = ['<div class="entry">', f"<h3>{name}</h3>"]
        lines += [f'<p class="where">{street(restaurant)}{f"<br>Phone: {number}" if number else ""}</p>']
    if restaurant.note:
        lines.append(f"<p><em>{escape(restaurant.note)}</em></p>")
    cards = " ".join(f"<li>{card}</li>" for card in restaurant.cards)
    lines.append(f'<ul class="cards">{cards}</ul>' if cards else "<p>Cash only</p>")
    return "\n".join(lines) + "\n</div>\n"


def _tiles(shown: Sequence[Restaurant], place: str, link: str | None) -> str:
    more = f' <a rel="next" href="{link}">Next page</a>' if link else ""
    return f"<main>\n{''.join(map(_tile, shown))}</main>\n<nav><span>{place}</span>{more}</nav>"


def _tile(restaurant: Restaurant) -> str:
    """The redesign keeps no tag or class of an entry, and puts the phone before the street."""
    lines = ['<article class="tile">', f"<header><h2>{escape(restaurant.listed_as or '')}</h2></header>"]
    if number := phone(restaurant):
        lines.append(f'<div class="t-call">Tel. <span>{number}</span></div>')
    lines.append(f'<div class="t-map"><span>{street(restaurant)}</span></div>')
    if restaurant.note:
        lines.append(f"<blockquote>{escape(restaurant.note)}</blockquote>")
    cards = " ".join(f'<span class="chip">{card}</span>' for card in restaurant.cards)
    lines.append(f'<div class="t-pay">{cards or "No cards"}</div>')
    return "\n".join(lines) + "\n</article>\n"
