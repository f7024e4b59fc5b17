"""A seeded site with a paged listing, the config that reads it, and the faults that it can have."""

import json
import random
from dataclasses import dataclass, field
from itertools import count, product
from urllib.parse import urlencode

from tests.sources.loopback import Reply, redirect
from tests.sources.simulation.skins import FRAMES, LISTS, PAGERS, WITH_NEXT, Skin

NAMES = [
    " ".join(words)
    for words in product(
        ("Red", "Plain", "Folding", "Heavy", "Tall", "Copper", "Quiet", "Round"),
        ("Oak", "Steel", "Glass", "Linen"),
        ("Lamp", "Stool", "Rack", "Pail", "Tray"),
    )
]
NOTHING_FOUND = (
    "No products found",
    "Sorry, your search did not match any goods. Please try again with other words.",
    "0 results",
    "Keine Ergebnisse",
    "There are no goods to show.",
)
ERRORS = ("Try again later", "Oops! Something went wrong.", "The service is temporarily unavailable")
UNKNOWN_ERRORS = ("Hang on, the shelves are being dusted", "Palvelu on ruuhkautunut")
JSON_HINTS = ("none", "total", "has_more", "pages", "header", "pager")


@dataclass
class Site:
    """`way` is how the config pages, and `beyond` what the site answers past its last page."""

    chance: random.Random
    skin: Skin | None
    """None for JSON."""
    way: str
    size: int
    beyond: str
    has_total: bool
    hint: str
    """What a JSON page tells of further pages, besides its link or cursor."""
    counter: str
    nothing: str | None
    has_tokens: bool
    """Whether each reply differs in its bytes, and in a parameter of its rows' links."""
    rows: list = field(default_factory=list)
    ids: count = field(default_factory=lambda: count(100))

    @classmethod
    def drawn(cls, chance, skin=None):
        pick = chance.choice
        if skin is None and chance.random() < 0.6:
            skin = Skin(pick([*FRAMES]), pick([*LISTS]), pick(PAGERS), chance.random() < 0.3)
        if skin is None:
            way = pick(("link", "number", "offset", "cursor"))
        else:
            way = pick(("number", "offset", *("link", "link", "button") * (skin.pager in WITH_NEXT)))
        site = cls(
            chance,
            skin,
            way,
            size=pick((2, 3, 5, 10)),
            beyond=pick(("empty", "empty", "404", "last", "first", "redirect")),
            has_total=chance.random() < 0.3,
            hint=pick(JSON_HINTS),
            counter=pick(("start", "offset")) if way == "offset" else pick(("page", "p", "pageNo")),
            nothing=pick((None, *NOTHING_FOUND)),
            has_tokens=chance.random() < 0.25,
        )
        length = pick((0, 1, site.size, site.size * pick((2, 3)), *chance.sample(range(2, site.size * 6), 4)))
        site.rows = [site.new_row() for _ in range(length)]
        if skin and skin.pager == "eager":
            site.beyond = "empty"
        return site

    def new_row(self):
        number = next(self.ids)
        return {"name": NAMES[number * 37 % len(NAMES)], "link": f"/item/{number}"}

    @property
    def names(self):
        return [row["name"] for row in self.rows]

    @property
    def last(self):
        return max(1, -(-len(self.rows) // self.size))

    @property
    def shows_its_length(self):
        """Whether each page tells truly if another follows."""
        if self.skin:
            return self.skin.pager not in ("none", "eager")
        return self.way == "link" or self.hint in ("total", "has_more", "pages", "header")

    def config(self, url):
        keys = {"pages": f"{url}/goods?q=all"}
        if self.way in ("number", "offset"):
            keys["pages"] += f"&{self.counter}={{page}}"
            keys["next"] = {"number": "page"} | (
                {"start": 0, "step": self.size} if self.way == "offset" else {}
            )
        elif self.way == "cursor":
            keys["pages"] += "&after={after}"
            keys["next"] = {"cursor": "after", "field": "next_token"}
        else:
            keys["next"] = {"button": "Next"} if self.way == "button" else "next_page"
        return keys | ({"total": "count"} if self.has_total else {})

    def address(self, number):
        value = (number - 1) * self.size if self.way == "offset" else number
        return "/goods?" + urlencode({"q": "all", self.counter: value})

    def number_of(self, hit):
        if self.way == "cursor":
            return int(hit.query.get("after", "t1")[1:])
        if self.way == "offset":
            return int(hit.query.get(self.counter, 0)) // self.size + 1
        return int(hit.query.get(self.counter, 1))

    def reply(self, number):
        if number <= self.last or self.beyond == "empty":
            return self.page(number)
        if self.beyond == "404":
            return Reply("Not found", 404)
        if self.beyond == "redirect":
            return redirect(self.address(1) + "&e=1")
        return self.page(1 if self.beyond == "first" else self.last)

    def page(self, number, rows=None, **more):
        rows = self.rows[(number - 1) * self.size :][: self.size] if rows is None else rows
        token = f"?visit={self.chance.randrange(10**6)}" if self.has_tokens else ""
        rows = [row | {"link": row["link"] + token} for row in rows]
        if self.skin is None:
            return self._json(number, {"items": rows} | more)
        content = self.skin.listing(rows) if rows or not self.nothing else f"<p>{self.nothing}</p>"
        is_full = number * self.size <= len(self.rows)
        pager = self.skin.steps(number, self.last, self.address, is_full) if number <= self.last else ""
        total = len(self.rows) if self.has_total else None
        return Reply(self.skin.page(content, pager if self.rows else "", total))

    def _json(self, number, body):
        goes_on, headers = number < self.last, {"Content-Type": "application/json"}
        if self.way == "link":
            body["next_page"] = self.address(number + 1) if goes_on else None
        if self.way == "cursor":
            is_eager = self.hint == "none" and self.beyond == "empty" and number <= self.last and self.rows
            body["next_token"] = f"t{number + 1}" if goes_on or is_eager else None
        if self.has_total:
            body["count"] = len(self.rows)
        if self.hint == "header":
            steps = {"prev": number - 1, "next": number + 1, "first": 1}.items()
            headers["Link"] = ", ".join(
                f'<{self.address(n)}>; rel="{rel}"' for rel, n in steps if 1 <= n <= self.last
            )
        body |= {
            "total": {"meta": {"total": len(self.rows)}},
            "has_more": {"has_more": goes_on},
            "pages": {"page": number, "total_pages": self.last},
            "pager": {"links": [{"label": str(n), "active": n == number} for n in range(1, self.last + 1)]},
        }.get(self.hint, {})
        return Reply(json.dumps(body), headers=headers)

    def soft_error(self, number, words=ERRORS):
        message = self.chance.choice(words)
        if self.skin:
            return Reply(
                self.skin.framed(self.chance.choice(("<p>{}</p>", "<h2>{}</h2>", "{}")).format(message))
            )
        bodies = (
            {"items": [], "message": message},
            {"error": {"code": 7, "message": message}},
            {"detail": message},
        )
        return Reply(json.dumps(self.chance.choice(bodies)))

    def strange_error(self, number):
        return self.soft_error(number, UNKNOWN_ERRORS)

    def emptied(self, number):
        """The page without its rows, and with all else."""
        return self.page(number, [])

    def null(self, number):
        return Reply("" if self.skin else '{"items": null}')

    def cut(self, number):
        """HTTP sees nothing wrong: the length is that of what is sent."""
        body = self.page(number).body
        first = body.find("<h1>") if self.skin else 1
        return Reply(
            body[
                : self.chance.randrange(first, body.lower().rfind("</div") if "</div" in body else len(body))
            ]
        )

    def sent_to_first(self, number):
        return redirect(self.address(1) + self.chance.choice(("", "&e=1")) if number > 1 else "/closed")

    def sent_ahead(self, number):
        return redirect(self.address(number + 1))

    def stale(self, number):
        """A cache in front of the site gives the page before."""
        return self.page(max(1, number - 1))

    def gone(self, number):
        return Reply("Not found", 404)

    def busy(self, number):
        return Reply("", 503)

    def gain(self, before):
        self.rows.insert(self.chance.randrange(before + 1), self.new_row())

    def lose(self, before):
        del self.rows[self.chance.randrange(before)]

    def bump(self, before):
        """A later row moves to the top."""
        self.rows.insert(0, self.rows.pop(self.chance.randrange(before, len(self.rows))))

    def sink(self, before):
        self.rows.append(self.rows.pop(self.chance.randrange(before)))


FAULTS = (
    *("soft_error", "strange_error", "emptied", "null", "cut", "cut"),
    *("sent_to_first", "sent_ahead", "stale", "gone", "busy"),
)
SHIFTS = ("gain", "lose", "bump", "sink")
