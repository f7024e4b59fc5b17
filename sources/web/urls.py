"""One spelling for each URL, so that a link and the page that it names compare equal."""

import html
import re
from collections.abc import Iterable
from fnmatch import fnmatchcase
from functools import lru_cache
from urllib.parse import quote, unquote, urljoin, urlsplit, urlunsplit

_WEB = re.compile(r"https?://", re.IGNORECASE)
_QUERY = r"(?:\?(?:[\w.~,;=+@:!&/-]|%2[0-9A-CF]|%3[A-F])+)?"
NORMAL = rf"https?://[a-z0-9.-]+(?::[1-9]\d{{3,4}})?(?:(?:/[\w~,;=+@:!-][\w.~,;=+@:!-]*)+/?|/){_QUERY}"
"""Most URLs that are in normal form. Like `INSIDE`, it means the same to Python and to Arrow."""
INSIDE = rf"[\w~-][\w.~-]*(?:/[\w~-][\w.~-]*)*/?{_QUERY}"
"""The rest of a relative link after its `WAY`, if normal form leaves it as it is."""
WAY = re.compile(r"/|(?:\.\.?/)*+")
_NORMAL = re.compile(NORMAL, re.ASCII)
_PLAIN_LINK = re.compile(f"({WAY.pattern})({INSIDE})", re.ASCII)
_FOLDER = re.compile(r"(?:https?|file)://[^?#]*/")
_BASE_TAG = re.compile(r"<[bB][aA][sS][eE]\s")
_ROOT = re.compile(r"https?://[^/?#]+")
_ESCAPE = re.compile(r"%(?:[0-9a-fA-F]{2})?")
_BASE = re.compile(r"<(?:!--.*?(?:-->|\Z)|base\s([^<>]*))", re.IGNORECASE | re.DOTALL)
_HREF = re.compile(r"""(?:^|\s)href\s*=\s*(?:"([^"]*)"|'([^']*)'|(\S+))""", re.IGNORECASE)
_KEPT = "%/:?@!$&'()*+,;=[]"
_PORTS = {"http": 80, "https": 443}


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
    if parts.scheme not in _PORTS:
        return url
    if not parts.hostname or re.search(r"[\s<>\\{}]", parts.hostname):
        raise ValueError("it has no valid host")
    host = f"[{parts.hostname}]" if ":" in parts.hostname else parts.hostname.encode("idna").decode()
    if parts.port not in (None, _PORTS[parts.scheme]):
        host += f":{parts.port}"
    path = _without_dots(_escaped(parts.path.replace("\\", "/")))
    route = _escaped(parts.fragment) if parts.fragment.startswith(("/", "!")) else ""
    return urlunsplit((parts.scheme, host, path, _escaped(parts.query), route))


def resolve(base: str, link: str) -> str:
    """The normal form of a link on a page. Other schemes, such as `mailto:`, stay as written."""
    if (plain := _PLAIN_LINK.fullmatch(link)) and (folder := _FOLDER.match(base)):
        return _folder(folder[0], plain[1]) + plain[2]
    if _NORMAL.fullmatch(link):
        return link
    return normalise(link if is_web(link) else urljoin(base, link.strip()))


@lru_cache(maxsize=1024)
def _folder(start: str, way: str) -> str:
    return normalise(urljoin(start, f"{way}x"))[:-1]


def base_of(page: str, url: str) -> str:
    """What the page's links are relative to: its `<base href>`, or else its own URL."""
    for tag in _BASE.finditer(page) if _BASE_TAG.search(page) else ():
        if tag[1] and (href := _HREF.search(tag[1])):
            try:
                base = resolve(url, html.unescape(href[1] or href[2] or href[3] or ""))
            except ValueError:
                break
            return base if is_web(base) else url
    return url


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
    parts = urlsplit(url)
    host = parts.hostname or ""
    if start and host.removeprefix("www.") == host_of(start).removeprefix("www."):
        return True
    names = (host, host.removeprefix("www."), parts.netloc)
    return any(fnmatchcase(name, pattern.lower()) for pattern in allowed for name in names)


def matches(url: str, patterns: Iterable[str]) -> bool:
    """Whether a pattern fits the whole URL, or its path and query, or all of it but the scheme."""
    forms = (url, url.removeprefix(origin(url)), url.partition("://")[2])
    return any(fnmatchcase(form, pattern) for pattern in patterns for form in forms)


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
