"""A chain that is read in one browser tab, by pressing a button or by scrolling.

After each action the whole page is read again. A view that has new rows counts as a page with just those.
All the stored views of one reading have its starting time, and the last is marked if it ended without doubt.
"""

from __future__ import annotations

import time
from collections.abc import Generator, Iterator
from contextlib import ExitStack
from copy import deepcopy
from dataclasses import replace
from typing import Any
from urllib.parse import urldefrag

from sources.config.model import NextButton, NextScroll, SourceConfig
from sources.crawl.endings import Doubt
from sources.crawl.jobs import Outcome, Read
from sources.crawl.next_page import NextPage
from sources.crawl.overlap import Overlap, overlap
from sources.crawl.pages import Page, Pages, Start
from sources.crawl.rows import row_lists
from sources.crawl.site import Site
from sources.crawl.tab_endings import TabEndings
from sources.crawl.totals import check_total
from sources.crawl.walk import Outdated, Walk, too_long, visit_of
from sources.problems import SourceError
from sources.web.browser.tab import ENDING, SCREENS, Button, Tab
from sources.web.exchange import Response

_SHORTEST_STEP = 0.1
_LAST_LOOK = 4
"""Screens to go back at the bottom, since what loads more rows may stand above a tall footer."""
_HELD_PAGES = 2
"""Scrolling may yet fill in the empty fields of so many pages."""
_UNPAGED = ", with no second page"


def is_acted(config: SourceConfig) -> bool:
    return bool(config.render) and isinstance(config.next, NextButton | NextScroll)


def view_key(site: Site, pages: Pages, number: int) -> str:
    return site.key(pages.key, site.source.config.next, number)


class TabWalk:
    """One pass from the first view to the last. A `live` one uses no stored view."""

    def __init__(self, site: Site, start: Start, pages: Pages, live: bool) -> None:
        self._site, self._start, self._pages, self._live = site, start, pages, live
        self._config = site.source.config
        self._next_page = NextPage(site, start, pages)
        self._endings = TabEndings(site, start, self._next_page)
        self._plain: Walk | None = None
        self._is_stored = False
        self._rows: dict[str, list[Any]] = {}
        """Each list as the last view had it."""
        self._held: list[tuple[Page, Read]] = []
        self._view: Page | None = None
        self._views = 0
        self._has_doubts = self._has_dropped = False

    @property
    def may_start_over(self) -> bool:
        return (
            self._plain.may_start_over if self._plain else self._is_stored and not self._site.traffic.offline
        )

    def __iter__(self) -> Iterator[Outcome]:
        try:
            first = None if self._live else self._site.stored(self._key(1))
            if first:
                yield from self._replayed(first)
            elif self._is_plain_in_store() or (yield from self._acted()):
                self._plain = Walk(self._site, self._start, self._pages, self._live)
                yield from self._plain
        except SourceError:
            if self._is_stored and not self._site.traffic.offline:
                raise Outdated from None
            yield from self._released(0)
            raise

    def _replayed(self, response: Response) -> Iterator[Outcome]:
        self._is_stored = True
        self._pages.resume_later(response)
        while True:
            self._site.traffic.count_hit()
            view = self._page(response)
            if not (yield from self._taken(view, self._compared(view))):
                return
            following = self._site.stored(self._key(self._views + 1))
            if following is None or following.fetched_at != response.fetched_at:
                break
            response = following
        if response.etag == self._mark + _UNPAGED:
            self._site.unpaged = response.url
        elif response.etag != self._mark:
            raise SourceError(
                f"The page store has only a part of {response.url}. Run once without --offline.",
                "offline",
                response.url,
            )
        yield from self._finished()

    def _acted(self) -> Generator[Outcome, None, bool]:
        """Returns True, having given nothing, if the button is a plain link."""
        with ExitStack() as stack:
            response, tab = self._pages.open_tab(stack)
            view = self._page(response)
            if tab is None or view.record is None or self._has_link(response):
                self._pages.begin_with(response)
                return True
            tab.begin_waiting()
            if not (yield from self._taken(view, self._compared(view))):
                return False
            how = self._config.next
            acting = self._pressed(tab, how.button) if isinstance(how, NextButton) else self._scrolled(tab)
            if (yield from acting):
                yield from self._finished()
        return False

    def _pressed(self, tab: Tab, button: str) -> Generator[Outcome, None, bool]:
        """Returns False if it stopped before the end."""
        while True:
            label = button.replace("{page}", str(len(self._endings.taken) + 1))
            if tab.button(label) is not Button.LIVE:
                tab.settle(ENDING)
            tab.begin_waiting()
            self._endings.begin_action()
            is_pressed = tab.press(label)
            view, changes = self._looked(tab)
            if is_pressed and not _has_new(changes):
                tab.settle(ENDING)
                view, changes = self._looked(tab)
            if not is_pressed and not _has_new(changes):
                view, changes = self._grown_by_scrolling(tab) or (view, changes)
            if not _has_new(changes):
                yield from self._told(self._endings.at_button(view, tab, label, is_pressed))
                return True
            if self._endings.is_repeat(view, changes):
                yield from self._told(self._endings.at_same_rows(view))
                return True
            if not (yield from self._taken(view, changes)):
                return False

    def _grown_by_scrolling(self, tab: Tab) -> tuple[Page, dict[str, Overlap]] | None:
        """Many lists need their button only once, or only every few pages, and else load at the bottom."""
        for _ in tab.scroll_down():
            view, changes = self._looked(tab)
            if any(name and len(each.rows) > len(self._rows.get(name, ())) for name, each in changes.items()):
                return view, changes
        return None

    def _scrolled(self, tab: Tab) -> Generator[Outcome, None, bool]:
        """Returns False if it stopped before the end."""
        endings, screens, has_looked_back = self._endings, SCREENS, False
        endings.begin_action()
        while True:
            has_moved = tab.scroll(screens, once=screens < SCREENS)
            view, changes = self._looked(tab)
            if not has_moved and not _has_new(changes):
                if not has_looked_back:
                    has_looked_back = True
                    tab.scroll(-_SHORTEST_STEP if self._has_dropped else -_LAST_LOOK, once=True)
                    continue
                tab.settle(ENDING)
                view, changes = self._looked(tab)
                if not _has_new(changes) and not tab.scroll(screens, once=True):
                    yield from self._told(endings.at_bottom(view, tab))
                    return True
            has_gap = any(each.has_gap and each.new for each in changes.values())
            if has_gap and has_moved and screens > _SHORTEST_STEP:
                screens /= 2
                tab.scroll_back()
            elif endings.is_repeat(view, changes):
                yield from self._told(endings.at_same_rows(view))
                return True
            elif _has_new(changes):
                yield from self._told(endings.at_scroll(view, changes))
                if not (yield from self._taken(view, changes)):
                    return False
                has_looked_back = False
                tab.begin_waiting()
                endings.begin_action()
            elif time.monotonic() - endings.acted_at > self._site.source.http.timeout:
                yield from self._told(endings.at_no_bottom(view))
                return True
            elif (
                self._view
                and view.record != self._view.record
                and any(each.rows for each in changes.values())
            ):
                yield from self._taken(view, changes)

    def _looked(self, tab: Tab) -> tuple[Page, dict[str, Overlap]]:
        response = tab.response()
        if response.final_url != self._endings.taken[0].response.final_url:
            response = replace(response, url=response.final_url)
        view = self._page(response)
        if view.record is None:
            raise SourceError(f"{view.absence} Try again later.", "missing", view.url)
        return view, self._compared(view)

    def _compared(self, view: Page) -> dict[str, Overlap]:
        """A page without lists is its own one row."""
        record, is_scrolled = deepcopy(view.record or {}), isinstance(self._config.next, NextScroll)
        if not (names := row_lists(self._site.opened)):
            is_new = self._view is None or self._view.record != record
            return {"": Overlap([record] * is_new, [record], has_dropped=True)}
        return {
            name: overlap(self._rows.get(name, []), record.get(name) or [], is_scrolled=is_scrolled)
            for name in names
        }

    def _taken(self, view: Page, changes: dict[str, Overlap]) -> Generator[Outcome, None, bool]:
        """Keep a view, and give its new rows. Returns whether to go on."""
        site, endings = self._site, self._endings
        self._view, self._views = view, self._views + 1
        if not self._is_stored:
            site.keep(view.key, view.response)
        self._rows |= {name: each.rows for name, each in changes.items() if each.rows}
        self._has_dropped |= any(each.has_dropped for each in changes.values())
        if endings.taken and not _has_new(changes):
            return True

        record = (view.record or {}) | {name: each.new for name, each in changes.items() if name}
        page = replace(view, record=record)
        if page.number > site.source.http.max_chain:
            raise too_long(site, endings.taken[0].url)
        site.paged |= page.number > 1
        yield from self._told(endings.at_first(page) if page.number == 1 else None, endings.take(page))
        visit = visit_of(site, self._start, self._pages, page)
        self._held.append((page, Read(visit, site.recall(view.key, view.text), view.record)))
        is_seen = site.seen is not None and site.seen.is_last(site.layout, visit)
        is_limited = page.number == self._config.max_pages
        site.is_limited |= is_limited
        may_fill = isinstance(self._config.next, NextScroll) and not is_seen and not is_limited
        yield from self._released(_HELD_PAGES * may_fill)
        return not is_seen and not is_limited

    def _released(self, most_held: int) -> Iterator[Read]:
        while self._held and (len(self._held) > most_held or not _has_empty_fields(self._held[0][0])):
            read = self._held.pop(0)[1]
            yield read._replace(visit=read.visit._replace(record=deepcopy(read.visit.record)))

    def _finished(self) -> Iterator[Outcome]:
        site, endings = self._site, self._endings
        yield from self._released(0)
        for outcome in () if site.seen else check_total(site.opened, endings.records, endings.taken[0].url):
            if isinstance(outcome, SourceError):
                raise outcome
            yield outcome
        if self._view and not self._is_stored and not self._has_doubts:
            mark = self._mark + _UNPAGED * endings.is_unpaged
            site.keep(self._view.key, replace(self._view.response, etag=mark))

    def _told(self, *doubts: Doubt | None) -> Iterator[Outcome]:
        for doubt in filter(None, doubts):
            self._has_doubts = True
            yield doubt.problem

    @property
    def _mark(self) -> str:
        """With the count, a wrapper that finds other rows does not take the end for its own."""
        return f"end after {self._endings.rows.count} rows"

    def _key(self, number: int) -> str:
        return view_key(self._site, self._pages, number)

    def _page(self, response: Response) -> Page:
        number, key = len(self._endings.taken) + 1, self._key(self._views + 1)
        try:
            return self._pages.page(self._start.request, number, key, response)
        except SourceError:
            if not self._is_stored:
                self._site.keep(key, response, readable=False)
            raise

    def _is_plain_in_store(self) -> bool:
        """With --offline, also the pages that an earlier release reached by submitting a form."""
        if self._site.traffic.offline:
            return True
        stored = None if self._live else self._site.stored(self._pages.key)
        return stored is not None and (stored.is_missing or self._has_link(stored))

    def _has_link(self, response: Response) -> bool:
        """Whether the button leads to a page that can be fetched, stored and resumed like any other."""
        how, has_steps = self._config.next, self._config.render and self._config.render.steps
        if not isinstance(how, NextButton) or has_steps or "more" in how.button.lower():
            return False
        try:
            request = self._pages.forms(response).click(how.button, 2)
        except SourceError:  # it runs a script
            return False
        if request is None or request.page or request.body is not None:
            return False
        return urldefrag(request.url).url != urldefrag(response.final_url).url


def _has_new(changes: dict[str, Overlap]) -> bool:
    return any(each.new for each in changes.values())


def _has_empty_fields(page: Page) -> bool:
    lists = (value for value in (page.record or {}).values() if isinstance(value, list))
    return any(isinstance(row, dict) and None in row.values() for rows in lists for row in rows)
