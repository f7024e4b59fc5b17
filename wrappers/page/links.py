"""A page's links as a browser resolves them, by the WHATWG URL standard."""

import re
from contextlib import suppress
from string import punctuation
from urllib.parse import quote

from ada_url import check_url, join_url, normalize_url

from wrappers.page.markup import MARKUP, attributes, decode_attribute

UTF8 = "utf-8"
QUERY = re.compile(r"[^?#]*\?([^#]*)")
"""Matches a link or URL that has a query, which is group 1."""

_BASE_TAG = re.compile(r"<[bB][aA][sS][eE][\s/]")
_SCHEME = re.compile(r"[\0- ]*[a-zA-Z][a-zA-Z0-9+.-]*:")
_SURROGATE = re.compile("[\ud800-\udfff]")
_BEYOND_ASCII = re.compile(r"[^\0-\x7f]+")
_REFERENCE = re.compile(rb"&#(\d+);")
_LEGACY_SCHEMES = ("http:", "https:", "ftp:", "file:")
"""Any other has its query in UTF-8, whatever the page's charset."""
_READ_ONLY = {"euc_jp": range(0x8F, 0x90), "big5hkscs": range(0x81, 0xA1)}
"""The first bytes of characters that Python writes in these charsets, and a browser only reads."""


def join(base: str, link: str, charset: str = UTF8) -> str:
    """The URL that a link leads to. `charset` is the page's, by the name of its Python codec.

    Where `base` is no URL, a relative link stays as it is. Raises ValueError for a broken link.
    """
    if not link.isascii():
        link = _SURROGATE.sub("\N{REPLACEMENT CHARACTER}", link)
    try:
        url = join_url(base, link)
    except ValueError:
        if not check_url(base) and check_url(link):
            url = normalize_url(link)
        elif check_url(base) or _SCHEME.match(link):
            raise ValueError("it is no valid URL") from None
        else:
            return link
    if link.isascii() or charset.startswith("utf") or not url.startswith(_LEGACY_SCHEMES):
        return url
    if not (query := QUERY.match(link)):
        return url
    escaped = _BEYOND_ASCII.sub(lambda run: _escaped(run[0], charset), query[1])
    return join_url(url, f"?{escaped}{link[query.end() :]}")


def encoded(text: str, charset: str) -> bytes:
    """Text as a browser sends it. A character that the charset lacks becomes `&#937;`."""
    if unsent := _READ_ONLY.get(charset):
        text = "".join(f"&#{ord(c)};" if c.encode(charset, "replace")[0] in unsent else c for c in text)
    return text.encode(charset, "xmlcharrefreplace")


def _escaped(text: str, charset: str) -> str:
    """A reference is escaped too, so that it stays one value."""
    return quote(_REFERENCE.sub(rb"%26%23\1%3B", encoded(text, charset)), safe=punctuation.replace("#", ""))


def base_of(html: str, url: str) -> str:
    """What the page's links are relative to: its first `<base href>`, or else its own URL."""
    if (href := _base_href(html)) is not None:
        with suppress(ValueError):
            base = join(url, decode_attribute(href))  # Chromium reads this one in UTF-8 on any page
            if check_url(base) and not base.startswith(("data:", "javascript:")):
                return base
    return url


def _base_href(html: str) -> str | None:
    """The page is cut into tokens only as far as something looks like the tag."""
    tokens, end = MARKUP.finditer(html), 0
    while likely := _BASE_TAG.search(html, end):
        token = next(each for each in tokens if each.end() > likely.start())
        if token.start() == likely.start() and "href" in (found := attributes(token[0])):
            return found["href"]
        end = token.end()
    return None
