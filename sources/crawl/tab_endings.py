"""Whether a list that is read in a browser tab is over, once an action has brought no new rows."""

from __future__ import annotations

import json
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import TYPE_CHECKING

from sources.crawl.endings import VOUCH, Doubt, Endings
from sources.crawl.next_page import NextPage
from sources.crawl.overlap import Overlap
from sources.crawl.pages import Page, Start
from sources.crawl.signs import Signs, longest_list
from sources.crawl.site import Site
from sources.extraction import is_error_reply, says_missing
from sources.problems import SourceError
from sources.tables import shapes
from sources.web.browser.tab import Button, Tab
from wrappers.drift.notices import is_error
from wrappers.example import cells
from wrappers.page.visible import visible

if TYPE_CHECKING:
    from sources.web.browser.network import Replies

_TELLING_ROWS = 3
"""Fewer rows than this may equal an earlier page's by chance."""
_SOUGHT_VALUES = 2000
"""By so many of the rows' values we know the replies that brought them."""


class TurnedAway(SourceError):
    """A list was denied further rows, as it would be if its login had expired."""


class TabEndings(Endings):
    def __init__(self, site: Site, start: Start, next_page: NextPage) -> None:
        super().__init__(site, start, next_page, lambda _: None)
        self.acted_at = 0.0
        """When the actions began that have not yet brought rows."""
        self.is_unpaged = False
        """Whether nothing showed that `next` works."""
        self._first_acted_at = 0.0

    def begin_action(self) -> None:
        self.acted_at = time.monotonic()
        self._first_acted_at = self._first_acted_at or self.acted_at

    def is_repeat(self, view: Page, changes: Mapping[str, Overlap]) -> bool:
        """Whether its new rows are just those of an earlier page."""
        record = (view.record or {}) | {name: each.new for name, each in changes.items() if name}
        is_telling = any(len(each.new) >= _TELLING_ROWS or each.has_gap for each in changes.values())
        return (is_telling or not self._lists) and self.rows.page_like(record) is not None

    def at_same_rows(self, view: Page) -> Doubt | None:
        if self._is_vouched or self._last_was_short:
            return None
        return self._doubt(
            "loop", f"{view.url} shows earlier rows again, so paging ended there. {VOUCH}", view
        )

    def at_scroll(self, view: Page, changes: Mapping[str, Overlap]) -> Doubt | None:
        """A view with new rows, which must join on to the last."""
        if self._config.total:
            return None
        if any(each.has_gap and each.new for each in changes.values()):
            return self._unfinished(view, "replaced all its rows in one short scroll")
        if any(each.is_unsure for each in changes.values()):
            return self._unfinished(view, "reuses its elements for rows that look the same")
        return None

    def at_no_bottom(self, view: Page) -> Doubt | None:
        return None if self._is_vouched else self._unfinished(view, "scrolls on and on without new rows")

    def at_button(self, view: Page, tab: Tab, label: str, is_pressed: bool) -> Doubt | None:
        if self._is_vouched:
            return None
        if doubt := self._trouble(view, tab, has_acted=is_pressed):
            return doubt
        button, has_rows = tab.button(label), not self.rows.is_empty(view.record or {})
        if self._config.total or says_missing(view.text, self._config.empty_if):
            return None
        if is_pressed and (button is Button.LIVE or not has_rows):
            if self._last_was_short or self._is_answered_with_nothing(tab):
                return None
            return self._unfinished(view, f"has a button {label!r}, but pressing it brought no new rows")
        if button is Button.ABSENT and not is_pressed:
            return self._without_way_on(view, tab)
        return None

    def at_bottom(self, view: Page, tab: Tab) -> Doubt | None:
        if self._is_vouched:
            return None
        if doubt := self._trouble(view, tab, has_acted=True):
            return doubt
        if self._config.total or says_missing(view.text, self._config.empty_if):
            return None
        return None if self._is_answered_with_nothing(tab) else self._without_way_on(view, tab)

    def _without_way_on(self, view: Page, tab: Tab) -> Doubt | None:
        signs = self._signs(view, self.rows.count)
        other = signs.pager.next  # only the browser knows whether a style hides it
        if (sign := signs.more) and (sign.is_firm or (other and tab.button(other.label) is Button.LIVE)):
            return self._unfinished(view, f"{sign.what}, but `next` found no more rows")
        if len(self.taken) == 1 and self.rows.count and not self._is_small(view):
            self._site.unpaged, self.is_unpaged = self.taken[0].url, True
        return None

    def _trouble(self, view: Page, tab: Tab, has_acted: bool) -> Doubt | None:
        """Signs that the page tried to get more rows and could not, or was told that there are more."""
        network = tab.network
        for refusal in view.response.refusals:
            if refusal.at > (self._first_acted_at if refusal.is_read else self.acted_at):
                kind = TurnedAway if refusal.status in (401, 403) else SourceError
                raise kind(f"{refusal.message} {refusal.cure}", "fetch", view.url)
        if (replies := self._replies(tab)) and replies.is_turned_away and not self._last_was_short:
            shown = " ".join(visible(replies.last).split())[:120]
            raise self._stopped(view, f"its script was sent a page in place of data: {shown!r}", TurnedAway)
        if (reply := self._last_reply(tab)) and is_error_reply(reply.record or {}):
            raise self._stopped(view, f"its script was told {' '.join(reply.text[:120].split())}")
        if error := self._error_on(view, tab):
            raise self._stopped(view, f"it says {error[:120]!r}")
        if self._config.total:
            return None
        if has_acted and network.script_error and network.script_error[1] > self.acted_at:
            return self._unfinished(view, f"has a script that failed ({network.script_error[0]})")
        if reply:
            signs = Signs(reply, is_json=True, rows=self.rows.count, is_paged=True)
            if signs.flag_name:
                return self._unfinished(view, f"was last sent data that says {signs.flag_name}")
            if (signs.stated_rows or 0) > self.rows.count:
                return self._unfinished(view, f"was sent data that states {signs.stated_rows:,} rows")
        return None

    def _error_on(self, view: Page, tab: Tab) -> str | None:
        """A message that has appeared on the page, and is no row's own text."""
        values = [str(value) for _, value in cells(view.record or {}) if value and is_error(str(value))]
        errors = filter(is_error, tab.new_lines())
        return next((line for line in errors if not any(value in line for value in values)), None)

    def _replies(self, tab: Tab) -> Replies | None:
        """Of the endpoints that have sent rows, those of the one that answered last."""
        values = {value for _, value in islice(cells(self.records[::-1]), _SOUGHT_VALUES) if len(value) > 1}
        values |= {json.dumps(value)[1:-1] for value in values}
        replies = list(tab.network.replies.values())
        own = [each for each in replies if sum(value in each.largest for value in values) >= _TELLING_ROWS]
        return max(own, key=lambda each: each.at, default=None)

    def _last_reply(self, tab: Tab) -> Page | None:
        """It has a record if it is JSON."""
        if not (replies := self._replies(tab)):
            return None
        text, record = replies.last, None
        with suppress(ValueError):
            record = shapes.parse(text)[0]
        return replace(self.taken[-1], text=text, record=record)

    def _is_answered_with_nothing(self, tab: Tab) -> bool:
        reply = self._last_reply(tab)
        if reply is None or reply.record is None:
            return reply is not None and not visible(reply.text)
        has_lists = any(isinstance(each, list) for each in reply.record.values())
        return (has_lists and not longest_list(reply.record)) or Signs(reply, True, None, True).is_last

    @property
    def _last_was_short(self) -> bool:
        sizes = [sum(map(len, self.rows.of(record).values())) for record in self.records[-2:]]
        return sizes[-1] < sizes[0]

    def _stopped(self, view: Page, why: str, kind: type[SourceError] = SourceError) -> SourceError:
        message = f"{view.url} stopped after {self.rows.count:,} rows: {why}. Try again later."
        return kind(message, "fetch", view.url)

    def _unfinished(self, view: Page, what: str) -> Doubt:
        return self._doubt(
            "paging", f"{view.url} {what}, so rows may be missing. Check `next`. {VOUCH}", view
        )
