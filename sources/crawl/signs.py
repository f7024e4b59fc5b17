"""What a page itself shows of further pages, whatever the config follows."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from sources.crawl.pages import Page
from sources.crawl.scripted_pagers import later_address, offers_later_number, second_address
from sources.tables.paging_fields import flag_in
from sources.web import urls
from wrappers.drift.paging import Control, Pager, Position
from wrappers.page.visible import visible
from wrappers.tree import Record

_NEXT_KEY = re.compile(
    r"\w*next(?:page)?(?:url|uri|link|href|token|cursor|offset)?|continuationtoken|\w*endcursor"
)
_FLAG_KEY = re.compile(r"\w*has(?:more|next)(?:pages?|results|items)?|more|istruncated|exceededtransferlimit")
_TOTAL_KEY = re.compile(
    r"(?:meta|paging|pagination|page|pageinfo)*total(?:count|results|items|records|elements)?"
)
_ROW_TOTAL_KEY = re.compile(r"total(?:count|results|records|elements)")
_PAGES_KEY = re.compile(r"\w*(?:totalpages|pagecount|lastpage|numpages)")
_PAGING_KEY = re.compile(r"\w*(?:page|pagesize|offset|limit|skip)")
_HEADER_LINK = re.compile(r"""<([^<>]*)>[^<]*?;\s*rel\s*=\s*(?:"([^"]*)"|([^\s;,]+))""", re.IGNORECASE)
_PAGE_OF = re.compile(r"\bpage (\d{1,9}) (?:of|/) (\d{1,9})\b", re.IGNORECASE)
_ROWS_OF = re.compile(r"\d ?(?:[-–]|to) ?(\d[\d,]{0,11}) of (\d[\d,]{0,11})", re.IGNORECASE)
_SHOWN_OF = re.compile(
    r"\b(?:showing|displaying|viewed) (\d[\d,]{0,11}) (?:out )?of (\d[\d,]{0,11})", re.IGNORECASE
)
_FIRST = re.compile(r"\bonly (?:\w+ ){0,2}first (\d[\d,]{0,11})\b", re.IGNORECASE)
_NUMBERED = "put {page} for the page's number into `pages`, and add `next: {number: page}`"


class Sign(NamedTuple):
    """A sign of more pages. `what` completes "The page ...", and `cure` "To read them, ..."."""

    what: str
    cure: str
    url: str | None = None
    is_firm: bool = True
    """Some sites offer Next on every page, but none numbers or counts pages that it lacks."""
    next: str | dict[str, str] | None = None
    """The `next` that follows it, if `pages` needs no change."""


def header_links(header: str | None) -> dict[str, str]:
    """The addresses in a Link header, by their relation."""
    links = reversed(_HEADER_LINK.findall(header or ""))
    return {rel: link.strip() for link, quoted, bare in links for rel in (quoted or bare).lower().split()}


def longest_list(record: Record) -> str | None:
    """The list that holds most of a JSON reply."""
    lists = [name for name, value in record.items() if value and isinstance(value, list)]
    return max(lists, key=lambda name: len(ascii(record[name])), default=None)


@dataclass
class Signs:
    page: Page
    is_json: bool
    rows: int | None
    """How many rows the listing has had up to this page's last, if it was read from its start."""
    is_paged: bool
    flag: str | None = None
    """The field that `while` names."""
    follows_header: bool = False

    @cached_property
    def more(self) -> Sign | None:
        """The sign that says best what to follow, and it is firm if any is."""
        own = self._of_json() if self.is_json else self._of_html()
        signs = sorted([*own, *self._of_header(), *self._of_flag()], key=lambda sign: sign.url is None)
        return signs[0]._replace(is_firm=any(sign.is_firm for sign in signs)) if signs else None

    @property
    def is_last(self) -> bool:
        """Whether the page shows that it is the last."""
        if self.more:
            return False
        if "prev" in self._header or any(had == stated for had, stated, _ in self._counts):
            return True
        if flag_in(self.page.record or {}, self.flag) is False:
            return True
        if not self.is_json:
            return self.pager.is_last
        return any(_NEXT_KEY.fullmatch(key) or _FLAG_KEY.fullmatch(key) for key in self._keys)

    @property
    def stated_rows(self) -> int | None:
        return next((stated for _, stated, unit in self._counts if unit == "rows"), None)

    @property
    def cap(self) -> int | None:
        """The most rows that the site gives, where it says "Only the first 100 are shown"."""
        found = None if self.is_json else _FIRST.search(self._text)
        return int(found[1].replace(",", "")) if found else None

    @property
    def later_urls(self) -> list[str]:
        """The pages that its pager or its Link header counts on."""
        last = self._resolved(self._header["last"]) if "last" in self._header else None
        return list(filter(None, (*(each.url for each in self.pager.later), last)))

    @property
    def flag_name(self) -> str | None:
        """The key with which a JSON page says that there is more."""
        flags = (
            pair for key, pair in self._keys.items() if _FLAG_KEY.fullmatch(key) or _NEXT_KEY.fullmatch(key)
        )
        return next((name for name, value in flags if value == "true"), None)

    @property
    def token_names(self) -> list[str]:
        """The keys of a JSON page that hold a link or a cursor for the next."""
        return [
            name
            for key, (name, value) in self._keys.items()
            if _NEXT_KEY.fullmatch(key) and value not in ("", "true", "false", "0", "-1")
        ]

    @cached_property
    def pager(self) -> Pager:
        return Pager("" if self.is_json else self.page.text, self.page.response.final_url)

    @cached_property
    def _text(self) -> str:
        return visible(self.page.text)

    @cached_property
    def _keys(self) -> dict[str, tuple[str, str]]:
        """A JSON page's own names and values, by the name in its plainest spelling."""
        fields = (self.page.record or {}).items()
        return {k.replace("_", "").lower(): (k, v or "") for k, v in fields if not isinstance(v, list)}

    @cached_property
    def _header(self) -> dict[str, str]:
        return header_links(self.page.response.link)

    @cached_property
    def _counts(self) -> list[tuple[int, int, str]]:
        """Each count of rows or pages that the page states, after how many there have been."""
        if self.rows is None:
            return []
        if not self.is_json:
            return [
                (had, int(found[2].replace(",", "")), unit)
                for pattern, had, unit in (
                    (_PAGE_OF, self.page.number, "pages"),
                    (_ROWS_OF, self.rows, "rows"),
                    (_SHOWN_OF, self.rows, "rows"),
                )
                for found in pattern.finditer(self._text)
                if int(found[1].replace(",", "")) == had
            ]
        # An invoice has a total too.
        is_listing = self.is_paged or any(map(_PAGING_KEY.fullmatch, self._keys))
        is_listing |= self.rows > 0 and any(map(_ROW_TOTAL_KEY.fullmatch, self._keys))
        numbers = {
            key: int(value) for key, (_, value) in self._keys.items() if re.fullmatch(r"[0-9]{1,12}", value)
        }
        totals = [n for key, n in numbers.items() if is_listing and _TOTAL_KEY.fullmatch(key)]
        # `count` may be that of the page's own rows, so it can only show that there are more.
        totals += [n for key, n in numbers.items() if is_listing and key == "count" and n > self.rows]
        pages = [(self.page.number, n, "pages") for key, n in numbers.items() if _PAGES_KEY.fullmatch(key)]
        return [(self.rows, n, "rows") for n in totals] or pages

    def _of_counts(self) -> Iterator[Sign]:
        for had, stated, unit in self._counts:
            if stated > had:
                yield Sign(f"states {stated:,} {unit}", _NUMBERED)

    def _of_header(self) -> Iterator[Sign]:
        if (link := self._header.get("next")) and (url := self._resolved(link)):
            is_firm = "last" in self._header or not self.follows_header
            cure = "add `next: {header: Link}`"
            yield Sign("has a Link header to a next page", cure, url, is_firm, {"header": "Link"})

    def _of_flag(self) -> Iterator[Sign]:
        if flag_in(self.page.record or {}, self.flag):
            yield Sign(f"says {self.flag}", "")

    def _of_json(self) -> Iterator[Sign]:
        record, flag = self.page.record or {}, self.flag_name
        is_over = flag_in(record, self.flag) is False or any(
            value == "false" for key, (_, value) in self._keys.items() if _FLAG_KEY.fullmatch(key)
        )
        for name in () if is_over else self.token_names:
            if not record[name].startswith(("http://", "https://", "/", "?")):
                yield Sign(f"has a value in {name}", _by_cursor(name, flag), is_firm=False)
            elif (url := self._resolved(record[name])) != self.page.response.final_url:
                yield Sign(f"has a link in {name}", f"add `next: {name}`", url, is_firm=False, next=name)
        if flag:
            rows, cure = longest_list(record), _NUMBERED
            if rows and record[rows][-1].get("id"):
                by_row = _by_cursor(json.dumps(f"{rows}[-1].id", ensure_ascii=False), flag)
                cure = f"{by_row}. If the API numbers its pages instead, {cure}"
            yield Sign(f"says {flag}", cure)
        yield from self._of_counts()

    def _of_html(self) -> Iterator[Sign]:
        if control := self.pager.next:
            what = f"has a {'link' if control.url else 'button'} {control.label!r}"
            yield Sign(what, _by_control(control), control.url, is_firm=False)
        for control in (each for each in self.pager.later if not each.is_next):
            yield Sign(f"links to a later page, {control.url}", _by_address(control.url or ""), control.url)
        yield from self._of_counts()
        if not self.is_paged:
            yield from self._of_scripts()
            if self.rows and (url := second_address(self.page.text, self.page.response.final_url)):
                yield Sign(f"links to a second page, {url}", _NUMBERED, url, is_firm=False)
            if self.rows and self.rows == self.cap:
                yield Sign(f"shows only the first {self.cap:,} rows", "narrow the search with an input")

    def _of_scripts(self) -> Iterator[Sign]:
        """Controls that only a script follows. They often stay on a last page, so no chain heeds them."""
        if url := later_address(self.page.text, self.page.response.final_url):
            yield Sign(f"can load a later page, {url}", _by_address(url), url, is_firm=False)
        if offers_later_number(self.page.text):
            yield Sign("has a menu of later pages", _NUMBERED, is_firm=False)

    def _resolved(self, link: str) -> str | None:
        try:
            return urls.resolve(self.page.response.final_url, link)
        except ValueError:
            return None


def _by_cursor(field: str, flag: str | None) -> str:
    line = f"next: {{cursor: after, field: {field}{f', while: {flag}' if flag else ''}}}"
    return f"put {{after}} for the cursor into `pages`, and add `{line}`"


def _by_control(control: Control) -> str:
    line = f"add `next: {{button: {json.dumps(control.label, ensure_ascii=False)}}}`"
    if control.url:
        return line
    return f"{line} if it submits a form. If it runs a script, the source needs `render: true` too"


def _by_address(url: str) -> str:
    """The keys that count through addresses like this one of a second page."""
    place = Position.of(url)
    if place.number is None:
        return (
            "put the part of that address that changes into `pages` as {after}, and add "
            f"`next: {{cursor: after, field: FIELD}}` if a field holds it. The address is {url}"
        )
    head, _, tail = url.rpartition(f"{place.counter}{place.number}")
    counting = f", start: 0, step: {place.number}" if place.is_offset else ", start: 0" * (place.number == 1)
    return f'set `pages: "{head}{place.counter}{{page}}{tail}"` and add `next: {{number: page{counting}}}`'
