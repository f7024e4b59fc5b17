"""A chain of live pages: the first request of a seed, and each next page after it.

A chain is read at one time. Its stored pages serve as long as they are all that it takes. Before more are
added to them, or they are blamed for a fault, the site is asked whether they still hold. If not, the chain
starts over.
"""

from __future__ import annotations

from collections.abc import Generator, Iterable, Iterator

from sources.config.model import FormLogin
from sources.crawl.jobs import Outcome, Read
from sources.crawl.pages import Pages, SessionNeeded, Start
from sources.crawl.rows import SeenRows
from sources.crawl.site import Site
from sources.crawl.tab_endings import TurnedAway
from sources.crawl.tab_walk import TabWalk, is_acted, view_key
from sources.crawl.walk import Outdated, Walk
from sources.problems import ChainChanged, SourceError
from sources.web import urls
from wrappers.tree import Record


class Chain:
    def __init__(self, site: Site, start: Start) -> None:
        self.host = urls.origin(start.request.url)
        self._site = site
        self._start = start
        self._pages = Pages(site, start)

    def is_cached(self) -> bool:
        site, pages = self._site, self._pages
        return site.has_fresh(pages.key) or (
            is_acted(site.source.config) and site.has_fresh(view_key(site, pages, 1))
        )

    def may_wait(self) -> bool:
        return bool(self._site.source.config.next) or not self.is_cached()

    def run(self) -> Iterator[Outcome]:
        """Holds stored pages back until it is known that they stay."""
        walk, held = self._walk(live=False), []
        try:
            for outcome in self._logged_in(walk):
                held.append(outcome)
                if not walk.may_start_over:
                    yield from held
                    held.clear()
        except (Outdated, SessionNeeded):
            yield from self._logged_in(self._walk(live=True))
        except SourceError:
            yield from held
            raise
        else:
            yield from held

    def run_lazily(self) -> Iterator[Outcome]:
        """Gives stored pages at once, since they may be enough. Raises ChainChanged to take them back."""
        if self._site.crawl.has_started_over:
            yield from self.run()
            return
        given: list[Record] = []
        try:
            yield from _noted(self._logged_in(self._walk(live=False)), given)
            return
        except (Outdated, SessionNeeded):
            pass
        if not (yield from self._beyond(given, self._logged_in(self._walk(live=True)))):
            self._site.crawl.has_started_over = True
            raise ChainChanged(
                f"{self._start.request.url} has changed since it was stored. Run the query again."
            )

    def _logged_in(self, walk: Walk | TabWalk) -> Iterator[Outcome]:
        """A tab that is turned away in mid-list is opened once more, which renews an expired login."""
        given: list[Record] = []
        try:
            yield from _noted(walk, given)
        except TurnedAway:
            login = self._site.session.login
            is_renewable = login and isinstance(login.config, FormLogin)
            if not is_renewable or not (yield from self._beyond(given, self._walk(live=True))):
                raise

    def _beyond(self, given: list[Record], again: Iterable[Outcome]) -> Generator[Outcome, None, bool]:
        """What a new reading has after the pages that were given. Returns whether it began with those."""
        rows = SeenRows(self._site.opened)
        for outcome in again:
            if not given or not isinstance(outcome, Read):
                yield outcome
            elif rows.of(given[0]) == rows.of(outcome.visit.record):
                del given[0]
            else:
                break
        return not given

    def _walk(self, live: bool) -> Walk | TabWalk:
        kind = TabWalk if is_acted(self._site.source.config) else Walk
        return kind(self._site, self._start, self._pages, live)


def _noted(outcomes: Iterable[Outcome], records: list[Record]) -> Iterator[Outcome]:
    for outcome in outcomes:
        records += [outcome.visit.record] if isinstance(outcome, Read) else []
        yield outcome
