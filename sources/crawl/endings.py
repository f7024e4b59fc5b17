"""Whether a chain is over. It ends only on evidence: without any it fails, or ends with a doubt."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import NamedTuple

from sources.config.model import NextCursor, NextHeader, NextNumber, SitemapPages
from sources.crawl.next_page import NextPage
from sources.crawl.pages import SCROLLS, Page, Start
from sources.crawl.rows import SeenRows, row_lists
from sources.crawl.signs import Sign, Signs
from sources.crawl.site import Site
from sources.crawl.totals import is_total_reached, stated_total
from sources.extraction import (
    empty_if,
    errors_in,
    is_bare,
    messages_in,
    new_statuses,
    says_missing,
    speaks_for_itself,
)
from sources.problems import Problem, SourceError
from sources.tables.paging_fields import flag_in
from sources.tables.shapes import column_name
from wrappers.drift.notices import Notice
from wrappers.drift.paging import Position, may_go_on
from wrappers.profile import FieldProfile
from wrappers.tree import NodePath, Record

_NO_LIST = re.compile(r'"([^"]{0,99})"\s*:\s*(?:null|\[\s*\])')
VOUCH = "Set `total` to be sure of having all rows."


class Doubt(NamedTuple):
    """A problem, and the pages that gave rise to it."""

    problem: Problem
    pages: tuple[Page, ...]


class Endings:
    """Judges one walk of a chain. A method raises SourceError where rows are surely missing."""

    def __init__(
        self, site: Site, start: Start, next_page: NextPage, peek: Callable[[Page], Page | None]
    ) -> None:
        """`peek` reads the page after one that is not taken, if there is a way to it."""
        self.rows = SeenRows(site.opened)
        self.taken: list[Page] = []
        """Only the first and the last keep their text."""
        self._site, self._start, self._next_page, self._peek = site, start, next_page, peek
        self._config = site.source.config
        self._is_numbered = isinstance(self._config.next, NextNumber)
        self._is_by_token = isinstance(self._config.next, NextCursor | NextHeader)
        """Many APIs give a cursor or a Link header with every page that has rows, the last too."""

    @property
    def records(self) -> list[Record]:
        return [page.record or {} for page in self.taken]

    def gist(self, page: Page) -> object:
        """What must stay for a page to count as unchanged. Its markup may differ at every request."""
        record = page.record or {}
        rows, total = self.rows.of(record), record.get(self._site.opened.total_field or "")
        said = None if any(rows.values()) else (self._notice(page), record)
        place = Position.of(page.response.final_url).number
        return page.response.status, place, page.ending, rows, said, total, self._next_page.value(page)

    @property
    def is_empty_search(self) -> bool:
        """Of a first page that has passed. One that still leads on, as a cursor may, is followed."""
        page = self.taken[0]
        if not self.rows.is_empty(page.record or {}):
            return False
        if self._is_numbered or not self._next_page.value(page):
            return True
        return says_missing(page.text, self._config.empty_if) and not self._is_by_token

    def take(self, page: Page) -> Doubt | None:
        """Add a page to the answer, and say if rows were repeated or passed over on the way to it."""
        if not self._config.next:
            self.taken.append(page)
            return None
        doubt = self._skip(page) or self._partial(page)
        if (repeat := self.rows.add(page.record or {})) and not self._config.allow_repeats:
            earlier = self.taken[repeat.page - 1]
            doubt = self._doubt(
                "repeat",
                f"{page.url} repeats {repeat.rows:,} row{'s' * (repeat.rows > 1)} of {earlier.url}. The rows "
                "may have moved while they were read, so that others are missing: run the query again with "
                "--refresh. If the site does list rows twice, add `allow_repeats: true`.",
                page,
                earlier,
            )
        if len(self.taken) > 1:
            last = self.taken[-1]
            bare = replace(last.response, body=b"", etag=None, last_modified=None)
            self.taken[-1] = replace(last, text="", response=bare)
        self.taken.append(page)
        return doubt

    def at_first(self, page: Page) -> Doubt | None:
        """A first page without rows may be a search that found nothing, or an error in the site's frame."""
        record, site = page.record or {}, self._site
        lists = [name for name in row_lists(site.opened) if site.paths is None or (name,) in site.paths]
        if site.is_json and not lists:  # its tables are not known yet, if this is their sample
            lists = [name for name, value in record.items() if isinstance(value, list)]
            lists = lists or [name for name in record if self._config.next and not any(record.values())]
        if any(map(record.get, lists)) or (not (lists and self._config.next) and self._is_plain(record)):
            return None
        if says_missing(page.text, self._config.empty_if):
            return None
        notice, signs = self._notice(page), self._signs(page, 0)
        if notice.error:
            raise self._no_rows(page, f"says {notice.error[:120]!r}", notice)
        is_followed = self._start.seed.url is not None or isinstance(self._config.pages, SitemapPages)
        if not lists or (
            not self._config.next and (is_followed or any(record.values())) and not site.is_json
        ):
            return None
        if 0 in (signs.stated_rows, stated_total(site.opened, [record])):
            return None
        if (sign := signs.more) and (
            sign.is_firm or sign.url or (self._config.next and not notice.says_empty)
        ):
            if self._traces:  # the drift check says more, if the site has changed
                return self._unsure(page, notice)
            raise self._no_rows(page, sign.what, notice)
        if notice.says_empty:
            return None
        if site.is_json:
            is_whole = not self._config.next or all(isinstance(record.get(name), list) for name in lists)
            if is_whole and not notice.lines:
                return None
        elif is_followed or notice.has_empty_list or not notice.lines:
            return None
        return self._unsure(page, notice)

    def at_missing(self, page: Page) -> Doubt | None:
        if not self.taken and self._start.seed.soft:
            return self._doubt("missing", page.absence)
        if not self.taken:
            raise self._missing(page, f"Check `pages` and `inputs` ({self._site.source.where}).")
        if not self._is_numbered:
            where = self._site.source.where
            raise self._missing(page, f"It is the link to the next page; try again later ({where}).")
        if self._is_vouched:
            return None
        # A 404 is how many sites end their numbers, but also how one page in the middle fails.
        last = self._signs(self.taken[-1], self.rows.count)
        if promise := self._promise(last, page):
            raise self._missing(
                page, f"The page before it {promise.what}, so rows are missing. Try again later."
            )
        if not self._config.total and not last.is_last and self._has_new_rows(self._peek(page)):
            raise self._missing(page, "Later pages exist, so rows are missing. Try again later.")
        return None

    def at_empty(self, page: Page) -> Doubt | None:
        """A later page that has no rows."""
        if self._is_vouched:
            return None
        notice = self._notice(page).beyond(self._notice(self.taken[-1]))
        if self._site.is_json and not notice.lines:
            notice = Notice(new_statuses(page.record or {}, self.taken[-1].record or {}))
        last, own = (self._signs(each, self.rows.count) for each in (self.taken[-1], page))
        if says_missing(page.text, self._config.empty_if):
            if (own.more or self._promise(last, page)) and self._has_new_rows(self._peek(page)):
                raise self._no_rows(page, "later pages have some", None)
            return None
        if notice.error:
            raise self._no_rows(page, f"says {notice.error[:120]!r}", notice)
        if promise := self._promise(last, page):
            raise self._no_rows(page, f"the page before it {promise.what}", notice)
        if last.is_last or (self.rows.last_is_short and self._is_numbered):
            return None
        leads_on = not self._is_numbered and self._next_page.request(page)
        if leads_on and not self.rows.last_is_short:
            raise self._no_rows(page, "leads to a further page", notice)
        if own.more and (own.more.is_firm or (self._is_numbered and not notice.says_empty)):
            raise self._no_rows(page, own.more.what, notice)
        if self._site.is_json and not all(isinstance((page.record or {}).get(n), list) for n in self._lists):
            raise self._no_rows(page, "no list of them either", notice)
        if not leads_on and (notice.says_empty or not notice.lines):
            return None
        beyond = self._peek(page)
        if self._has_new_rows(beyond):
            raise self._no_rows(page, "later pages have some", None)
        return None if notice.says_empty or not notice.lines else self._unsure(page, notice)

    def at_repeat(self, page: Page, of: int) -> Doubt | None:
        """A page with the rows of page `of`. Many sites answer so past their last, and some on a fault."""
        if self._is_vouched:
            return None
        last, is_same = self._signs(self.taken[-1], self.rows.count), of == len(self.taken)
        promise = self._promise(last, page)
        if not self._is_numbered and not is_same and page.response.final_url == page.url:
            return self.at_loop(page)
        if not (promise and (promise.is_firm or self._is_numbered or not is_same)):
            if last.is_last or self.rows.last_is_short:
                return None
            is_sent_back = page.response.final_url != page.url and not is_same
            beyond = None if is_sent_back else self._peek(page)
            if beyond and beyond.record and self.rows.page_like(beyond.record) == of:
                if len(self.taken) == 1 and not self._is_small(page):
                    self._site.unpaged = self.taken[0].url
                return None
        if len(self.taken) == 1:
            message = f"`next` found no second page: {page.url} has the rows of the first. Check `next`."
            return self._doubt("paging", f"{message} {VOUCH}", page, self.taken[0])
        how = f"redirects to page {of}" if page.response.final_url != page.url else f"repeats page {of}"
        though = f", though the page before it {promise.what}" if promise else ""
        message = f"{page.url} {how}, so paging ended there{though}. {VOUCH}"
        return self._doubt("loop", message, page, self.taken[-1])

    def at_loop(self, *led_to: Page) -> Doubt | None:
        last = self.taken[-1]
        if self._is_vouched or self._config.total:
            return None
        message = (
            f"The next link of {last.url} leads back to an earlier page, so paging ended there. If `next` "
            f"reads a Previous link, label that page too. {VOUCH}"
        )
        doubt = self._doubt("loop", message, last, *led_to)
        return doubt._replace(problem=replace(doubt.problem, field=self._site.opened.next_field))

    def at_last(self) -> Doubt | None:
        """A page with no way on."""
        page, fields = self.taken[-1], self._site.opened.paging
        if self._config.total:
            return None
        record = page.record or {}
        if fields.cursor and fields.cursor.value(record) == "" and flag_in(record, fields.flag) is not False:
            raise SourceError(
                f"{page.url} has no {fields.cursor.column} in the row that `next` takes its cursor from, so "
                f"later pages cannot be asked for. Check `field` ({self._site.source.where}).",
                "missing",
                page.url,
            )
        signs = self._signs(page, self.rows.count)
        if sign := signs.more:
            is_spent = isinstance(self._config.next, NextCursor) and self._next_page.value(page)
            is_elsewhere = (
                sign.url and not _is_same_path(sign.url, page.response.final_url) and page.number > 1
            )
            if sign.is_firm or not (is_spent or is_elsewhere or self.rows.last_is_short):
                message = f"`next` found no page after {page.url}, though it {sign.what}. Check `next`."
                return self._doubt("paging", f"{message} {VOUCH}", page)
        may_go_on = page.number == 1 and self.rows.count and not signs.is_last and not self._is_small(page)
        if may_go_on and self._next_page.may_be_scripted(page):
            self._site.unpaged = page.url
        return None

    def at_end(self) -> Doubt | None:
        """A chain that ended plainly must still be as long as its first page said."""
        if len(self.taken) < 2 or self._config.total or self._config.empty_if:
            return None
        first, last = self._signs(self.taken[0], self.rows.on_first_page), self.taken[-1]
        if first.cap == self.rows.count:
            message = f"{first.page.url} gives only the first {first.cap:,} rows."
            return self._doubt("paging", f"{message} Narrow the search, or set `max_pages`.", first.page)
        here = Position.of(last.response.final_url)
        beyond = [url for url in first.later_urls if Position.of(url).is_after(here)]
        if (first.stated_rows or 0) > self.rows.count:
            what = f"states {first.stated_rows:,} rows, and there were {self.rows.count:,}"
        elif beyond and here.number is not None and not self._signs(last, self.rows.count).is_last:
            what = f"links to {beyond[0]}, but paging ended at {last.url}"
        else:
            return None
        return self._doubt(
            "paging", f"{first.page.url} {what}. Run the query again. {VOUCH}", first.page, last
        )

    def at_only(self) -> None:
        """The page of a source without `next`."""
        page, site, config = self.taken[0], self._site, self._config
        if config.next is False or config.max_pages or config.total or site.unfollowed:
            return
        if page.response.etag == SCROLLS:
            self._unfollowed(page, Sign("shows more rows when it is scrolled", "add `next: {scroll: true}`"))
            return
        record = page.record or {}
        rows = max((len(record.get(name) or ()) for name in self._lists), default=0)
        is_listing = site.is_json or (self._start.seed.url is None and len(site.opened.layout.columns) < 3)
        # Reading a pager costs more than extracting, and only a full list goes on.
        if not rows or (rows < site.most_rows and not is_listing):
            return
        site.most_rows = rows
        if not (is_listing or page.response.link or may_go_on(page.text, page.response.final_url)):
            return
        sign = self._signs(page, rows).more
        if sign is None or site.pages_by_hand(sign.url):
            return
        # On a page about one thing, Next leads to another thing, and Load more to its comments.
        if is_listing or (sign.url and Position.of(sign.url).is_after(Position.of(page.response.final_url))):
            self._unfollowed(page, sign)

    def _unfollowed(self, page: Page, sign: Sign) -> None:
        source = self._site.source
        message = (
            f"{page.url} {sign.what}, and {source.name} reads no further pages. To read them, "
            f"{sign.cure}. If one page is meant, add `next: false` ({source.where})."
        )
        self._site.unfollowed = Problem(page.url, source.name, None, "paging", message)

    @property
    def _lists(self) -> list[str]:
        first = self.taken[0].record or {}
        return [name for name in row_lists(self._site.opened) if first.get(name)]

    @property
    def _traces(self) -> Mapping[NodePath, FieldProfile]:
        wrapper = self._site.extractor.wrapper
        return wrapper.profile.traces if wrapper else {}

    @property
    def _is_vouched(self) -> bool:
        return is_total_reached(self._site.opened, self.records)

    def _promise(self, last: Signs, page: Page) -> Sign | None:
        """Why the last page with rows calls for `page`."""
        sign = last.more
        if sign and sign.url == page.url:
            sign = sign._replace(what="links to it")
        if sign and sign.is_firm:
            return sign
        if self.rows.last_is_short or self._is_by_token:
            return None
        return sign if self._is_numbered else Sign("leads there", "", is_firm=False)

    def _skip(self, page: Page) -> Doubt | None:
        asked, given = Position.of(page.url), Position.of(page.response.final_url)
        if given.is_after(asked):
            return self._doubt("paging", f"{page.url} redirects to a later page, so rows are missing.", page)
        if not self.taken:
            return None
        last = self.taken[-1]
        before = Position.of(last.response.final_url)
        if self._is_numbered or given.is_offset or (given.number or 0) <= (before.number or 1) + 1:
            return None
        for control in self._signs(last, None).pager.later:
            if Position.of(control.url or "").is_before(given):
                message = f"`next` leads from {last.url} to {page.url}, past {control.url}. Check `next`."
                return self._doubt("paging", message, last)
        return None

    def _partial(self, page: Page) -> Doubt | None:
        """An API may give what rows it could, with errors. Those of the first page may be its data."""
        if not self._site.is_json or not self.taken or self._config.total:
            return None
        usual = errors_in(self.taken[0].record or {})
        if not (new := [name for name in errors_in(page.record or {}) if name not in usual]):
            return None
        message = f"{page.url} has {new[0]!r} beside its rows, so some may be missing. Run the query again."
        return self._doubt("paging", f"{message} {VOUCH}", page)

    def _is_plain(self, record: Record) -> bool:
        """Whether its fields show a page to be the real one, whatever its lists hold."""
        return not is_bare(record) if self._site.is_json else speaks_for_itself(record)

    def _is_small(self, page: Page) -> bool:
        """Whether a first page has too few rows to be a full one."""
        traces = self._traces
        usual = max((trace.rows for name in self._lists if (trace := traces.get((name,)))), default=0)
        has_pager = self._signs(page, None).more is not None
        return bool(self._lists) and self.rows.count < max(2, usual) and not has_pager

    def _has_new_rows(self, page: Page | None) -> bool:
        record = page.record if page else None
        return record is not None and not self.rows.is_empty(record) and not self.rows.page_like(record)

    def _signs(self, page: Page, rows: int | None) -> Signs:
        how, first = self._config.next, Position.of(self._start.request.url)
        began_later = how.start > 1 if isinstance(how, NextNumber) else (first.number or 0) > 1
        rows, flag = None if began_later else rows, self._site.opened.paging.flag
        return Signs(page, self._site.is_json, rows, bool(how), flag, isinstance(how, NextHeader))

    def _notice(self, page: Page) -> Notice:
        if self._site.is_json:
            record = page.record or {}
            return Notice(messages_in(record) if self._config.next or is_bare(record) else ())
        return Notice.on(page.text, (value for _, value in self._start.seed.inputs))

    def _doubt(self, kind: str, message: str, *pages: Page) -> Doubt:
        url = pages[0].url if pages else self._start.request.url
        return Doubt(Problem(url, self._site.source.name, None, kind, message), pages)

    def _missing(self, page: Page, cure: str) -> SourceError:
        return SourceError(f"{page.absence} {cure}", "missing", page.url)

    def _no_rows(self, page: Page, though: str, notice: Notice | None) -> SourceError:
        cure = f" {self._settled_by(page, notice)}" if notice else ""
        return SourceError(
            f"{page.url} has no rows, and {though}. Try again later.{cure}", "missing", page.url
        )

    def _unsure(self, page: Page, notice: Notice) -> Doubt:
        message = f"{page.url} has no rows, and may be an error page. {self._settled_by(page, notice)}"
        return self._doubt("empty", message, page)

    def _settled_by(self, page: Page, notice: Notice) -> str:
        words = notice.wording
        if self._site.is_json and not words:
            names = "|".join(row_lists(self._site.opened)) + "|"
            keys = [key for key in _NO_LIST.finditer(page.text) if f"{column_name(key[1])}|" in names]
            words = found[0] if (found := next(iter(keys), None) or _NO_LIST.search(page.text)) else None
        if not words:
            return "If the site's rows do end there, set `total`, or `max_pages`."
        where = self._site.source.where
        return f"If such a page means that there are no more, add `{empty_if(words)}` ({where})."


def _is_same_path(one: str, other: str) -> bool:
    return one.partition("?")[0] == other.partition("?")[0] or Position.of(one).is_after(Position.of(other))
