"""One spelling for each URL, so that a link and the page that it names compare equal."""

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase
from unicodedata import normalize
from urllib.parse import quote, unquote, urlsplit, urlunsplit

from ada_url import idna_to_unicode

from wrappers.page.links import QUERY, UTF8, join
from wrappers.page.links import base_of as base_of

_WEB = re.compile(r"https?://", re.IGNORECASE)
_QUERY = r"(?:\?(?:[\w.~,;=+@:!&/-]|%2[0-9A-CF]|%3[A-F])+)?"
_BYTE = r"(?:25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)"
_HOST = rf"(?:(?:[a-z0-9-]+\.)*[a-z][a-z0-9-]*|{_BYTE}(?:\.{_BYTE}){{3}})(?::(?:[1-9]|[1-5]\d)\d{{3}})?"
NORMAL = rf"https?://{_HOST}(?:(?:/[\w~,;=+@:!-][\w.~,;=+@:!-]*)+/?|/){_QUERY}"
"""Most URLs that are in normal form. Like `INSIDE`, it means the same to Python and to Arrow."""
INSIDE = rf"[\w~-][\w.~-]*(?:/[\w~-][\w.~-]*)*/?{_QUERY}"
"""The rest of a relative link after its `WAY`, if normal form leaves it as it is."""
WAY = re.compile(r"/|(?:\.\.?/)*+")
_NORMAL = re.compile(NORMAL, re.ASCII)
_ROOT = re.compile(r"https?://[^/?#]+")
_ESCAPE = re.compile(r"%(?:[0-9a-fA-F]{2})?")
_APOSTROPHE = re.compile("'|%27")
_SHOWN_PLAIN = re.compile(r"(?:%(?:20|[89a-fA-F][0-9a-fA-F]))+")
_PUNYCODE = re.compile(r"xn--[a-z0-9-]+")
_KEPT = "%/:?@!$&'()*+,;=[]"


def is_web(url: str) -> bool:
    return _WEB.match(url) is not None


def normalise(url: str) -> str:
    """Lower-case scheme and host; no default port, dot segments or fragment; unsafe characters escaped.

    A fragment that is a route (`#/...`, `#!...`) names a page, and stays. Raises ValueError.
    """
    if _NORMAL.fullmatch(url):
        return url
    parts = urlsplit(url.strip())
    if parts.scheme == "file":
        return urlunsplit(
            parts._replace(path=_without_dots(quote(unquote(parts.path), safe="/:")), fragment="")
        )
    if parts.scheme not in ("http", "https"):
        return url
    if not parts.hostname or re.search(r"[\\{}]", parts.netloc.rpartition("@")[2]):
        raise ValueError("it has no valid host")
    host = urlsplit(join("", f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}")).netloc
    path = _without_dots(_escaped(parts.path.replace("\\", "/")))
    route = _escaped(parts.fragment) if parts.fragment.startswith(("/", "!")) else ""
    return urlunsplit((parts.scheme, host, path, _escaped(parts.query), route))


def resolve(base: str, link: str, charset: str = UTF8) -> str:
    """The normal form of the URL that a link on a page leads to. Raises ValueError."""
    url = join(base, link, charset)
    if "%27" in url and (written := QUERY.match(link) or QUERY.match(base)) and (query := QUERY.match(url)):
        # A browser escapes a query's apostrophes. Normal form, which keys the store, has them as written.
        spellings = iter(_APOSTROPHE.findall(written[1]))
        kept = _APOSTROPHE.sub(lambda each: next(spellings, each[0]), query[1])
        url = url[: query.start(1)] + kept + url[query.end() :]
    return normalise(url)


def origin(url: str) -> str:
    """Scheme, host and port of a normal URL."""
    root = _ROOT.match(url)
    return root[0] if root else ""


def host_of(url: str) -> str:
    return urlsplit(origin(url) or url).hostname or ""


def is_loopback(host: str) -> bool:
    return host in ("localhost", "::1") or re.fullmatch(r"127(\.\d+){3}", host) is not None


def may_leave_for(url: str, start: str | None, allowed: Iterable[str]) -> bool:
    """Whether a link or redirect on the page at `start` may lead to `url`."""
    if start and (own := origin(url)) and own == origin(start):
        return True
    parts = urlsplit(url)
    host = parts.hostname or ""
    if start and host.removeprefix("www.") == host_of(start).removeprefix("www."):
        return True
    names = (host, host.removeprefix("www."), parts.netloc)
    return any(fnmatchcase(name, pattern.lower()) for pattern in allowed for name in names)


def matches(url: str, patterns: Iterable[str]) -> bool:
    """Whether a pattern fits the whole URL, or its path and query, or all of it but the scheme."""
    readable = _readable(url)
    return any(_fits(url, each) or _fits(readable, _readable(each)) for each in patterns)


def _fits(url: str, pattern: str) -> bool:
    forms = (url, url.removeprefix(origin(url)), url.partition("://")[2])
    return any(fnmatchcase(form, pattern) for form in forms)


def _readable(url: str) -> str:
    """As an address bar shows it, which is how people write patterns: `/été/`, not `/%C3%A9t%C3%A9/`."""
    if "xn--" in origin(url):
        url = _PUNYCODE.sub(lambda label: idna_to_unicode(label[0]), origin(url)) + url[len(origin(url)) :]
    return normalize("NFC", _SHOWN_PLAIN.sub(lambda run: unquote(run[0]), url))


def _escaped(text: str) -> str:
    return _ESCAPE.sub(_one_escape, quote(text, safe=_KEPT, errors="replace"))


def _one_escape(match: re.Match[str]) -> str:
    if match[0] == "%":
        return "%25"
    character = chr(int(match[0][1:], 16))
    return (
        character if character.isascii() and (character.isalnum() or character in "-_~") else match[0].upper()
    )


def _without_dots(path: str) -> str:
    kept: list[str] = []
    segments = path.split("/")[1:]
    for segment in segments:
        if segment == "..":
            del kept[-1:]
        elif segment != ".":
            kept.append(segment)
    if segments and segments[-1] in (".", ".."):
        kept.append("")
    return "/" + "/".join(kept)
