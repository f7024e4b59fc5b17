"""Reading a page's pager without any rule: whether it leads to a later page, or shows that there is none."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from html import unescape
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import unquote_plus, urldefrag

from wrappers.page.links import base_of, join
from wrappers.profile import FieldProfile

if TYPE_CHECKING:
    from selectolax.lexbor import LexborNode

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
_NEXT = re.compile(
    r"\W*(?:(?:go to )?next(?: page| results| [1-9]\d*)?|older(?: posts| entries)?|weiter|nächste(?: seite)?"
    r"|(?:page )?suivante?|siguiente|próxim[oa]|successiva|volgende|次へ|下一页)\W*",
    re.IGNORECASE,
)
_MORE = re.compile(
    r"\W*(?:load (?:\d+ )?more(?: \w+)?|(?:(?:show|view|see) )?more (?:results|items|products|posts)"
    r"|mehr laden|cargar más|charger plus)\W*",
    re.IGNORECASE,
)
_BACK = re.compile(
    r"\W*(?:prev(?:ious)?|first|back|newer|zurück|précédente?|anterior)\b.*|[<‹«←]+", re.IGNORECASE
)
_STEP = re.compile(r"(?:page )?\d+|\W*(?:last|(?:show )?more)?\W*", re.IGNORECASE)
_CONTROLS = "a, button, input[type=submit i], input[type=button i], link[rel~=next i], span, li"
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
    def __init__(self, text: str, url: str) -> None:
        from selectolax.lexbor import LexborHTMLParser

        self.next: Control | None = None
        """A live Next or Load more."""
        self.later: list[Control] = []
        """The links to higher numbers of the same listing."""
        self._has_past = False
        self._url, self._here = url, Position.of(url)
        tree = LexborHTMLParser(text)
        base = tree.css_first("base[href]")
        self._base = _joined(url, base.attributes["href"] or "") if base else url
        for node in tree.css(_CONTROLS):
            self._add(node)

    @property
    def is_last(self) -> bool:
        """Whether there is a pager, and it goes no further."""
        return self._has_past and not self.next and not self.later

    def _add(self, node: LexborNode) -> None:
        is_text = node.tag in ("span", "li")
        if is_text and (node.child is None or node.child.next is not None or node.child.tag != "-text"):
            return
        attributes = node.attributes
        names = (node.text(), *map(attributes.get, ("value", "aria-label", "title")))
        labels = [" ".join(each.split()) for each in names if each and each.strip()]
        label = next((each for each in labels if _NEXT.fullmatch(each) or _MORE.fullmatch(each)), None)
        is_related = "next" in (attributes.get("rel") or "").lower().split()
        href = (attributes.get("href") or "").strip()
        is_address = bool(href) and not href.lower().startswith(("#", "javascript:"))
        if not (label or is_related or (is_address and _STEP.fullmatch(labels[0] if labels else ""))):
            self._has_past |= is_address and bool(_BACK.fullmatch(labels[0]))
            return
        around = list(_with_ancestors(node))
        if is_text and any(each.tag in ("a", "button") for each in around):
            return
        if any(_WIDGET.search(each.attributes.get("class") or "") for each in around):
            return
        url = _joined(self._base, href) if is_address else None
        place = Position.of(url) if url else None
        is_idle = node.tag == "a" and not url and _DEAD.fullmatch(href) and not _has_action(node)
        if is_text or is_idle or any(map(_is_off, around)) or url == self._url:
            self._has_past |= bool(label)
        elif place and (place.is_before(self._here) or (place.number and place == self._here)):
            self._has_past = True
        else:
            control = Control(label or next(iter(labels), "next"), url, bool(label or is_related))
            if place and place.is_after(self._here):
                self.later.append(control)
            # rel=next alone also joins one article to the next.
            if label or (is_related and place and place.listing >= self._here.listing):
                self.next = self.next if self.next and (self.next.url or not url) else control


def _with_ancestors(node: LexborNode | None) -> Iterator[LexborNode]:
    for _ in range(3):
        if node is None or node.tag in ("body", "head"):
            return
        yield node
        node = node.parent


def _is_off(node: LexborNode) -> bool:
    attributes = node.attributes
    classes = (attributes.get("class") or "").lower().split()
    return (
        "disabled" in attributes
        or "hidden" in attributes
        or attributes.get("aria-disabled") == "true"
        or "display:none" in (attributes.get("style") or "").replace(" ", "")
        or any(each.endswith(("disabled", "inactive")) or each in ("hidden", "d-none") for each in classes)
    )


def _has_action(link: LexborNode) -> bool:
    is_more = _MORE.fullmatch(" ".join(link.text().split())) is not None
    return is_more or any(name == "onclick" or name.startswith("data-") for name in link.attributes)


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
