"""Reading a page's pager without any rule: whether it leads to a later page, or shows that there is none."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Mapping
from contextlib import suppress
from html import unescape
from itertools import takewhile
from typing import NamedTuple
from urllib.parse import unquote_plus, urldefrag

from wrappers.drift.notices import is_hidden
from wrappers.page.builder import parse
from wrappers.page.captions import NEXT
from wrappers.page.elements import Element
from wrappers.page.inert import as_shown
from wrappers.page.links import base_of, join
from wrappers.page.markup import MARKUP_FORMS, NAME_END, TAG_REST, attribute_value, attributes
from wrappers.page.visible import attribute_text, visible
from wrappers.profile import FieldProfile

_OFFSETS = "start|offset|from|skip"
_COUNTER = re.compile(
    rf"(?<![a-z])(?<!per[_-])((?:pag(?![a-z_]*(?:size|len))[a-z_]{{0,9}}|p|pg|seite|{_OFFSETS})[=/_-]?)(\d{{1,9}})",
    re.IGNORECASE,
)
_LIKE_COUNTER = re.compile(rf"(?:pag[a-z_]{{0,9}}|p|pg|seite|{_OFFSETS})[=/_-]?\d")
"""Finds all that _COUNTER does in lower-case text, many times faster."""
_LINK = re.compile(r"""<a\b[^<>]{0,600}?\bhref\s*=\s*["']?([^"'<>\s]+)[^<>]*+>""", re.IGNORECASE)
_HREF = re.compile(r"""=(?<=[fF\s]=)\s*+("[^"]*+|'[^']*+|[^\s>]*+)""")
"""The value of every `href`, and a few others. A pattern that begins with a plain character is fast."""
_WORD = re.compile(r"\w+")
_MORE = re.compile(
    r"\W*(?:load (?:\d+ )?more(?: \w+)?|(?:(?:show|view|see) )?more (?:results|items|products|posts)"
    r"|mehr laden|cargar más|charger plus)\W*",
    re.IGNORECASE,
)
_BACK = re.compile(
    r"\W*(?:prev(?:ious)?|first|back|newer|zurück|précédente?|anterior)\b.*|[<‹«←]+", re.IGNORECASE
)
_STEP = re.compile(r"(?:page )?\d+|\W*(?:last|(?:show )?more)?\W*", re.IGNORECASE)
_UNSHOWN = "|".join(form for form in MARKUP_FORMS if not form.startswith("</?"))
_CONTROLS = re.compile(
    rf"(?P<tag><(?P<name>(?i:a|button|input|link|span|li)){NAME_END}{TAG_REST})|{_UNSHOWN}"
)
"""A comment or a script is matched only to be passed over."""
_LABEL_END = re.compile(rf"</?(?:a|button){NAME_END}", re.IGNORECASE)
_LONGEST_LABEL = 4000
"""Of markup, since an icon can be long."""
_NEAR = 1000
_AROUND = 3
_WIDGET = re.compile(r"carousel|slide|slick|swiper|gallery|calendar|datepicker", re.IGNORECASE)
_DEAD = re.compile(r"#?|javascript:\W*(?:void\W*0\W*)?", re.IGNORECASE)


class Position(NamedTuple):
    """`/shop?q=tea&page=2` is number 2 of the listing {shop, q, tea}, counted by `page=`."""

    listing: frozenset[str]
    counter: str = ""
    number: int | None = None

    @classmethod
    def of(cls, url: str) -> Position:
        url = urldefrag(url).url
        if not (found := list(_COUNTER.finditer(url))):
            return cls(frozenset(_WORD.findall(unquote_plus(url))))
        last = found[-1]
        rest = f"{url[: last.start()]} {url[last.end() :]}"
        return cls(frozenset(_WORD.findall(unquote_plus(rest))), last[1], int(last[2]))

    @property
    def is_offset(self) -> bool:
        return re.match(_OFFSETS, self.counter, re.IGNORECASE) is not None

    def is_after(self, other: Position) -> bool:
        """An address without a number is a listing's first page."""
        before = 1 if other.number is None else other.number
        return self.listing == other.listing and self.number is not None and self.number > before

    def is_before(self, other: Position) -> bool:
        return other.is_after(self) or (
            self.listing == other.listing and (self.number or 0) < (other.number or 0)
        )


class Control(NamedTuple):
    """A link or button of a pager. `url` is None where a form or a script does the paging."""

    label: str
    url: str | None
    is_next: bool


class Pager:
    """The controls are found in the raw text. A tree is built only around those that bear on paging."""

    def __init__(self, text: str, url: str) -> None:
        self.next: Control | None = None
        """A live Next or Load more."""
        self.later: list[Control] = []
        """The links to higher numbers of the same listing."""
        self._has_past = False
        self._url, self._here = url, Position.of(url)
        self._text = text = as_shown(text)
        self._base = base_of(text, url)
        self._starts = [0]
        """Places that surely lie outside tags, comments and scripts."""
        self._parsed: tuple[range, Element] | None = None
        for found in _CONTROLS.finditer(text):
            self._starts.append(found.start())
            if found["tag"] and (shown := self._shown(found)) is not None:
                self._add(found, shown)

    @property
    def is_last(self) -> bool:
        """Whether there is a pager, and it goes no further."""
        return self._has_past and not self.next and not self.later

    def _shown(self, control: re.Match[str]) -> str | None:
        """Give a control's text, or None for an element that cannot be one."""
        name, text, lo = control["name"].lower(), self._text, control.end()
        if name == "input":
            return "" if attributes(control[0]).get("type", "").lower() in ("submit", "button") else None
        if name == "link":
            return "" if _is_related(attributes(control[0])) else None
        if name in ("span", "li"):
            hi = text.find("<", lo)
            return visible(text[lo:hi]) if hi > lo and text.startswith(("</", f"<{name}>"), hi) else None
        end = _LABEL_END.search(text, lo, lo + _LONGEST_LABEL)
        return visible(text[lo : end.start() if end else lo + _LONGEST_LABEL])

    def _add(self, control: re.Match[str], shown: str) -> None:
        name, given = control["name"].lower(), attributes(control[0])
        others = (attribute_text(key, given[key]) for key in ("value", "aria-label", "title") if key in given)
        labels = list(filter(None, (shown, *others)))
        label = next((each for each in labels if NEXT.fullmatch(each) or _MORE.fullmatch(each)), None)
        is_related = _is_related(given)
        href = given.get("href", "").strip()
        is_address = bool(href) and not href.lower().startswith(("#", "javascript:"))
        if not (label or is_related or (is_address and _STEP.fullmatch(labels[0] if labels else ""))):
            self._has_past |= is_address and bool(_BACK.fullmatch(labels[0]))
            return
        url = _joined(self._base, attribute_value("href", href)) if is_address else None
        place = Position.of(url) if url else None
        # rel=next alone also joins one article to the next.
        leads_on = label or (is_related and place and place.listing >= self._here.listing)
        is_step = place and place.listing == self._here.listing and (place.number or self._here.number)
        if not (leads_on or is_step) or _WIDGET.search(given.get("class", "")):
            return
        around, is_text = self._around(control), name in ("span", "li")
        if is_text and any(each.tag in ("a", "button") for each in around):
            return
        if any(_WIDGET.search(each.attributes.get("class", "")) for each in around):
            return
        is_idle = name == "a" and not url and _DEAD.fullmatch(href) and not _has_action(given, shown)
        if is_text or is_idle or any(map(_is_off, around)) or url == self._url:
            self._has_past |= bool(label)
        elif place and (place.is_before(self._here) or (place.number and place == self._here)):
            self._has_past = True
        else:
            found = Control(label or next(iter(labels), "next"), url, bool(label or is_related))
            if place and place.is_after(self._here):
                self.later.append(found)
            if leads_on:
                self.next = self.next if self.next and (self.next.url or not url) else found

    def _around(self, control: re.Match[str]) -> list[Element]:
        """List a control and the two elements around it, from as short a stretch as holds their tags."""
        at, end = control.span()
        reach = _NEAR
        while True:
            if self._parsed and end in (stretch := self._parsed[0]):
                inner = self._parsed[1].holding(at - stretch.start, end - stretch.start)
                lineage = [each for each in inner.lineage(_AROUND) if each.tag]
                if len(lineage) == _AROUND or not stretch.start:
                    return list(takewhile(lambda each: each.tag not in ("body", "head", "html"), lineage))
                reach = 4 * max(_NEAR, at - stretch.start)
            lo = self._starts[bisect_right(self._starts, max(0, at - reach)) - 1]
            hi = end + max(reach, at - lo)
            self._parsed = range(lo, hi), parse(self._text[lo:hi])


def _is_related(given: Mapping[str, str]) -> bool:
    return "rel" in given and "next" in given["rel"].lower().split()


def _is_off(element: Element) -> bool:
    given = element.attributes
    return (
        "disabled" in given
        or given.get("aria-disabled") == "true"
        or is_hidden(given)
        or any(each.endswith(("disabled", "inactive")) for each in given.get("class", "").lower().split())
    )


def _has_action(link: Mapping[str, str], shown: str) -> bool:
    return bool(_MORE.fullmatch(shown)) or any(key == "onclick" or key.startswith("data-") for key in link)


def _joined(base: str, link: str) -> str:
    with suppress(ValueError):
        return urldefrag(join(base, link)).url
    return base


def may_go_on(text: str, url: str) -> bool:
    """Whether any link has a higher number in the page's own listing. It is far quicker than a Pager."""
    base = base_of(text, url)
    links = unescape("\0".join(_HREF.findall(text)))
    is_numbered = _LIKE_COUNTER.search(base.lower())  # then a link may be a bare number
    if not is_numbered and not _LIKE_COUNTER.search(links.lower()):
        return False
    counted = {each.strip("\"'") for each in links.split("\0") if is_numbered or _COUNTER.search(each)}
    here = Position.of(url)
    return any(Position.of(_joined(base, each)).is_after(here) for each in counted)


def leads_back(link: str, url: str, text: str) -> bool:
    """Whether this link of the page at `url` is plainly not the one to its next page."""
    pager = Pager(text, url)
    if pager.next and pager.next.url == _joined(url, link):
        return False
    here, there = Position.of(url), Position.of(_joined(url, link))
    return pager.is_last or there.is_before(here) or there == here


def later_page(trace: FieldProfile, url: str, text: str) -> str | None:
    """Return a link to the same listing under a higher number, counted as the field's old links were."""
    key = Position.of(trace.samples[0]).counter if trace.samples else ""
    if not key or not url.startswith(("http://", "https://")):
        return None
    here = Position.of(url)
    counter = re.compile(rf"{re.escape(key)}(\d{{1,9}})")
    if max(map(int, counter.findall(text)), default=0) <= (1 if here.number is None else here.number):
        return None
    for tag in _LINK.finditer(text):
        link = unescape(tag[1])
        if key not in link or "disabled" in text[text.rfind("<", 0, tag.start()) : tag.end()]:
            continue
        there = Position.of(_joined(url, link))
        if (there._replace(listing=here.listing) if link == trace.samples[0] else there).is_after(here):
            return link
    return None
