"""Telling a last page from one whose link to the next was missed, by the page numbers in its links."""

import re
from html import unescape
from urllib.parse import unquote_plus

from wrappers.page.links import join
from wrappers.profile import FieldProfile

_COUNTER = re.compile(
    r"(?<![a-z])(?:pag[a-z_]{0,9}|p|pg|seite|start|offset|from|skip)[=/_-]?(?=\d)", re.IGNORECASE
)
_LINK = re.compile(r"""<a\b[^<>]{0,600}?\bhref\s*=\s*["']?([^"'<>\s]+)[^<>]*+>""", re.IGNORECASE)
_WORD = re.compile(r"\w+")


def later_page(trace: FieldProfile, url: str, text: str) -> str | None:
    """Return a link to the same listing under a higher number, counted as the field's old links were."""
    keys = _COUNTER.findall(trace.samples[0]) if trace.samples else []
    if not keys or not url.startswith(("http://", "https://")):
        return None
    counter = re.compile(rf"{re.escape(keys[-1])}(\d{{1,9}})")
    here = max(map(int, counter.findall(url)), default=1)
    if max(map(int, counter.findall(text)), default=0) <= here:
        return None

    def listing(address: str) -> set[str]:
        return set(_WORD.findall(unquote_plus(counter.sub("", address))))

    for tag in _LINK.finditer(text):
        link = unescape(tag[1])
        above = text.rfind("<", 0, tag.start())
        if max(map(int, counter.findall(link)), default=0) <= here or "disabled" in text[above : tag.end()]:
            continue
        try:
            if listing(join(url, link)) == listing(url) or link == trace.samples[0]:
                return link
        except ValueError:
            continue
    return None
