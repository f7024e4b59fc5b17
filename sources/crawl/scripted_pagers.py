"""Pagers that are easy to miss: a menu of page numbers, an address that a script loads, or `2.html`.

The raw text is searched first, since few pages have one and a tree is dear.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress

from sources.web import urls
from wrappers.drift.notices import is_hidden
from wrappers.drift.paging import Position
from wrappers.page.builder import MAX_DEPTH, parse
from wrappers.page.elements import Element
from wrappers.page.inert import as_shown
from wrappers.page.markup import attribute_value

_ADDRESS = re.compile(
    r"""(?:hx-get|data-(?:\w+-){0,3}(?:url|href|next|get)|<option\s[^<>]{0,200}?value)=["']([^"'<>\s]+)"""
)
_PAGE_NAME = r"(?:goto|current)?[_-]?page[_-]?(?:no|nr|num|number|index)?"
_PAGE_MENU = re.compile(rf"""<select\s[^<>]{{0,200}}?\bname=["']?{_PAGE_NAME}["'\s>]""", re.IGNORECASE)
_TWO = re.compile(r">\s*2\s*<")
_DIRECTORY_PAGE = re.compile(r"/(?:index\.\w+)?$")
_COUNTED_TWO = re.compile(r"(?:[/_-]|[?&]\w+=)?((?<!\d)2(?!\d))")


def later_address(text: str, url: str) -> str | None:
    """A later page of the listing at `url`, in `hx-get`, in `data-url` or its like, or in a menu."""
    here, later = Position.of(url), {}
    for written in set(_ADDRESS.findall(text)):
        with suppress(ValueError):
            if Position.of(address := urls.resolve(url, attribute_value("href", written))).is_after(here):
                later[written] = address
    for element in parse(as_shown(text)).walk() if later else ():
        for written in element.attributes.values():
            if written in later and _is_live(element):
                return later[written]
    return None


def second_address(text: str, url: str) -> str | None:
    """Where a link "2" leads, if that is `url` with a 2 for its 1, or with a 2 put in."""
    for link in parse(as_shown(text)).walk() if _TWO.search(text) else ():
        if link.tag == "a" and link.link and link.text == "2" and _is_live(link):
            with suppress(ValueError):
                address = urls.resolve(url, link.link)
                if _DIRECTORY_PAGE.sub("", url) in _first_addresses(address):
                    return address
    return None


def _first_addresses(second: str) -> Iterator[str]:
    for two in _COUNTED_TWO.finditer(second):
        for head in (second[: two.start()], f"{second[: two.start(1)]}1"):
            yield _DIRECTORY_PAGE.sub("", head + second[two.end() :])


def offers_later_number(text: str) -> bool:
    """Whether a menu that is called `page` has a number after the chosen one."""
    for menu in parse(as_shown(text)).walk() if _PAGE_MENU.search(text) else ():
        if menu.tag == "select" and re.fullmatch(_PAGE_NAME, menu.attributes.get("name", "").lower()):
            options = [each for each in menu.walk() if each.tag == "option" and each.text.isdecimal()]
            chosen = next((at for at, each in enumerate(options) if "selected" in each.attributes), 0)
            if options[chosen + 1 :] and _is_live(menu):
                return True
    return False


def _is_live(element: Element) -> bool:
    return not any(
        is_hidden(given) or "disabled" in (*given, *given.get("class", "").split())
        for given in (each.attributes for each in element.lineage(MAX_DEPTH))
    )
