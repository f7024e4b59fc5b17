"""One simulated crawl, and the property that it must have.

An answer is the true table, a failure, or carries a problem. A healthy site gives the true table with no
problem, also after a fault has passed. What cannot be seen from outside is named in `is_unseen` and
`is_ambiguous`, which follow the limits in docs/fetching.md.
"""

import json
import random
from dataclasses import dataclass, replace
from functools import cache
from itertools import islice

from skipto import SkiptoError, learn
from sources.catalog import Catalog
from sources.problems import ShapeChanged
from sources.reading import Options, Reader
from tests.sources.loopback import Reply
from tests.sources.simulation.sites import FAULTS, SHIFTS, Site
from tests.sources.simulation.skins import Skin

LEARNED = (
    Skin("divs", "ul", "bootstrap"),
    Skin("semantic", "table", "next"),
    Skin("unnamed", "cards", "window", pager_on_top=True),
    Skin("divs", "cards", "next"),
    Skin("semantic", "ul", "numbers"),
    Skin("unclosed", "table", "bootstrap"),
)
STORIES = ("healthy", "healthy", "fault", "fault", "fault", "fault", "shift", "stored", "stored", "unpaged")


class Breach(AssertionError):
    pass


@dataclass
class Answer:
    names: list | None
    """None for a failure."""
    said: list
    gaps: set

    @property
    def is_loud(self):
        return bool(self.said)


@cache
def learned_wrapper(skin):
    """Learned from three pages of a listing, as a user would, so that it has a profile."""
    site = replace(Site.drawn(random.Random(0), skin), way="link", size=5, counter="page", has_tokens=False)
    site.has_total, site.rows = True, [site.new_row() for _ in range(18)]
    examples = []
    for number in (1, 2, 4):
        data = {"count": "18", "items": site.rows[(number - 1) * 5 :][:5]}
        if skin.pager != "numbers":
            data["next_page"] = site.address(number + 1) if number < 4 else None
        examples.append((site.page(number).body, data))
    return learn(examples)


class Crawl:
    def __init__(self, seed, server, folder, skins=LEARNED):
        self.seed, self.server, self.folder = seed, server, folder
        self.chance = chance = random.Random(seed)
        self.is_learned = chance.random() < 0.2
        self.site = site = Site.drawn(chance, chance.choice(skins) if self.is_learned else None)
        if self.is_learned:
            site.has_total, site.has_tokens = True, False
        keys = site.config(server.url)
        if self.is_learned and chance.random() < 0.7:
            del keys["total"]
        self.story, self.detail = chance.choice(STORIES), ""
        if self.story == "unpaged":
            keys = {"pages": f"{server.url}/goods?q=all"}
        self.checks_total = "total" in keys
        if self.is_learned:
            learned_wrapper(site.skin).save(folder / "wrapper.yaml")
        elif site.skin:
            (folder / "wrapper.yaml").write_text(site.skin.wrapper())
        if site.skin:
            keys["wrapper"] = "wrapper.yaml"
        config = {"http": {"backoff": "0", "retries": 1, "robots": False}, "sources": {"shop": keys}}
        (folder / "sources.json").write_text(json.dumps(config))
        self.trouble = lambda number: None
        server.routes = {"/goods": self.serve, "/closed": Reply("<html><h1>Back soon</h1></html>")}

    def serve(self, hit):
        number = self.site.number_of(hit)
        return self.trouble(number) or self.site.reply(number)

    def read(self, pages=None, lazy=False, **options):
        """As a query does it: again, if it is told that what it was given is out of date."""
        catalog = Catalog.load(self.folder / "sources.json")
        source = catalog.sources["shop"]
        try:
            with Reader(catalog, Options(**options)) as reader:
                for _ in range(4):
                    try:
                        batches = list(islice(reader.read(source, source.seeds(), lazy=lazy), pages))
                        break
                    except ShapeChanged:
                        continue
        except SkiptoError as error:
            return Answer(None, [str(error)], {"failed"})
        rows = [row for batch in batches if "shop_items" in batch for row in batch["shop_items"].to_pylist()]
        return Answer(
            [row["name"] for row in rows], [p.message for p in reader.problems], reader.gaps(source)
        )

    def run(self):
        """Returns what came of it: `true`, `loud`, `unseen` or `ambiguous`."""
        return getattr(self, self.story)()

    def require(self, holds, what, answer):
        if not holds:
            site = replace(self.site, chance=None, rows=len(self.site.rows), ids=None)
            raise Breach(
                f"Seed {self.seed}, {self.story} {self.detail}: {what}.\n  learned={self.is_learned} {site}\n"
                f"  {answer.names and len(answer.names)} rows, {answer.said}"
            )

    def healthy(self):
        answer = self.read(lazy=self.chance.random() < 0.3)
        if self.is_ambiguous() and answer.is_loud:
            return "ambiguous"
        self.require(not answer.is_loud and not answer.gaps, "a false alarm", answer)
        self.require(answer.names == self.site.names, "a healthy site gave other rows", answer)
        self.server.log.clear()
        for again in (self.read(), self.read(offline=True)):
            self.require(again == answer, "the store gave another answer", again)
        self.require(not self.server.log, "a second query cost requests", answer)
        return "true"

    def fault(self):
        site, chance = self.site, self.chance
        fault, at = chance.choice(FAULTS), chance.randint(1, site.last + 1)
        lasts, hits = chance.choice(("once", "page", "page", "onward")), []
        self.detail = f"{fault} at {at}, {lasts}"
        if chance.random() < 0.3:
            self.read(pages=chance.randint(1, site.last), lazy=True)

        def trouble(number):
            if number == at or (number > at and lasts == "onward"):
                hits.append(number)
                return getattr(site, fault)(number) if lasts != "once" or len(hits) == 1 else None
            return None

        self.trouble = trouble
        answer = self.read(lazy=chance.random() < 0.3, partial=chance.random() < 0.2)
        if not answer.is_loud and answer.names != site.names:
            self.require(self.is_unseen(fault, at, lasts), "a wrong answer in silence", answer)
            return "unseen"
        self.require(answer.gaps or answer.names == site.names, "a wrong answer counted as whole", answer)
        self.trouble = lambda number: None
        self.detail += ", and recovered"
        if site.last == 1 and at == 2 and fault in ("stale", "sent_to_first", "sent_ahead"):
            self.read(refresh=True)  # what was stored is how many healthy sites answer past their end
        self.healthy()
        return "loud" if answer.is_loud else "true"

    def shift(self):
        """Rows move between two requests of one read."""
        site, before = self.site, self.site.names
        if site.last < 2:
            return self.healthy()
        shift, at, done = self.chance.choice(SHIFTS), self.chance.randint(2, site.last), []
        self.detail = f"{shift} before {at}"

        def trouble(number):
            if number == at and not done:
                done.append(getattr(site, shift)((at - 1) * site.size))

        self.trouble = trouble
        answer = self.read()
        if not answer.is_loud and answer.names not in (before, site.names):
            is_counted = self.checks_total or (not site.skin and site.hint == "total")
            self.require(shift == "lose" and not is_counted, "a wrong answer in silence", answer)
            return "unseen"
        if answer.is_loud:
            self.detail += ", and settled"
            self.healthy()
        return "loud" if answer.is_loud else "true"

    def stored(self):
        """A query with a LIMIT stores some pages, the site changes, and a query reads them all."""
        site, chance = self.site, self.chance
        if site.last < 2:
            return self.healthy()
        shift, pages, is_refreshed = (
            chance.choice(SHIFTS),
            chance.randint(1, site.last - 1),
            chance.random() < 0.3,
        )
        self.detail = f"{shift} after {pages} pages, refreshed={is_refreshed}"
        before = site.names
        self.read(pages=None if is_refreshed else pages, lazy=True)
        getattr(site, shift)(chance.randint(1, pages * site.size))
        if is_refreshed:
            self.read(pages=pages, lazy=True, refresh=True)
            answer = self.read(offline=True)
            self.require(answer.is_loud or answer.names in (before, site.names), "mixed in silence", answer)
        return self.healthy()

    def unpaged(self):
        """The config has no `next`."""
        site = self.site
        if site.last > 1 or (site.skin and site.skin.pager == "eager" and len(site.rows) == site.size):
            answer = self.read()
            has_sign = site.skin.pager != "none" if site.skin else site.way in ("link", "cursor")
            has_sign |= not site.skin and site.hint in ("has_more", "pages", "header")
            self.require(answer.gaps == {"paging"} or not has_sign, "one page of several in silence", answer)
            return "loud" if answer.is_loud else "unseen"
        return self.healthy()

    def is_ambiguous(self):
        """Whether the healthy site answers as a faulty one would."""
        site = self.site
        if self.checks_total or not site.rows:
            return False
        ends_short = site.last > 1 and len(site.rows) % site.size
        if site.skin and site.skin.pager == "eager" and not len(site.rows) % site.size:
            return True  # Next leads to a page without rows
        if self.story == "unpaged":
            return site.way == "cursor" and (site.hint, site.beyond) == ("none", "empty")  # always a cursor
        if site.way == "button":
            return site.last == 1 and len(site.rows) > 1  # no such button, as if its label were misspelt
        if site.way not in ("number", "offset") or ends_short or (site.shows_its_length and site.last > 1):
            return False
        # Nothing shows that the last page is the last, and the site sends the next request back.
        return site.beyond == "redirect" or (site.last == 1 and site.beyond in ("last", "first"))

    def is_unseen(self, fault, at, lasts):
        """Whether the faulty site answers as a healthy one with fewer rows would."""
        site = self.site
        if self.checks_total and at > 1:
            return False
        if fault == "emptied" and at == 1:
            return not self.checks_total and (site.last == 1 or not site.shows_its_length)
        ends_alike = fault == "emptied" or (
            fault in ("gone", "stale") and (lasts == "onward" or at == site.last)
        )
        return ends_alike and not site.shows_its_length and at > 1
