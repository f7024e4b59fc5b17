"""Cookies, kept and sent as RFC 6265 says.

`http.cookiejar` follows older rules than browsers do. It files `localhost` under `localhost.local`, and
sends a host's own cookies to its subdomains.
"""

from __future__ import annotations

import math
import re
import threading
import time
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from sources.web import urls

_MOST = 3000
_LONGEST = 4096
_CONTROL = re.compile(r"[\0-\x08\x0a-\x1f\x7f]")


class Cookie(NamedTuple):
    name: str
    value: str
    domain: str
    """With a dot before it, it is for subdomains too."""
    path: str = "/"
    expires: float = math.inf
    secure: bool = False
    http_only: bool = False

    def __repr__(self) -> str:
        return f"<Cookie {self.name} of {self.domain}>"

    def is_for(self, host: str) -> bool:
        return host == self.domain or (self.domain.startswith(".") and f".{host}".endswith(self.domain))

    @property
    def is_valid(self) -> bool:
        pair = self.name + self.value
        return 0 < len(pair) <= _LONGEST and not _CONTROL.search(pair)


class CookieJar:
    """May be used from any thread."""

    def __init__(self, cookies: Iterable[Cookie] = ()) -> None:
        self._cookies: dict[tuple[str, str, str], Cookie] = {}
        self._lock = threading.Lock()
        self.add(cookies)

    def __bool__(self) -> bool:
        return bool(self._cookies)

    def add(self, cookies: Iterable[Cookie]) -> None:
        """One that has expired removes its namesake."""
        with self._lock:
            for cookie in cookies:
                key = cookie.name, cookie.domain, cookie.path
                if cookie.expires <= time.time():
                    self._cookies.pop(key, None)
                elif cookie.is_valid:
                    if key not in self._cookies and len(self._cookies) >= _MOST:
                        self._drop_oldest(cookie.domain)
                    self._cookies[key] = cookie

    def keep(self, url: str, set_cookies: Iterable[str]) -> None:
        """Take in the Set-Cookie headers of the reply from `url`."""
        self.add(filter(None, (_parsed(header, url) for header in set_cookies)))

    def all(self) -> list[Cookie]:
        now = time.time()
        with self._lock:
            return [each for each in self._cookies.values() if each.expires > now]

    def of_host(self, url: str) -> list[Cookie]:
        host = urls.host_of(url)
        return [each for each in self.all() if each.is_for(host)]

    def header(self, url: str) -> str:
        """The Cookie header of a request, or nothing."""
        if not self._cookies:
            return ""
        path = urlsplit(url).path or "/"
        is_secure = url.startswith("https:") or urls.is_loopback(urls.host_of(url))
        sent = [
            each
            for each in self.of_host(url)
            if (is_secure or not each.secure)
            and (path == each.path or path.startswith(each.path.removesuffix("/") + "/"))
        ]
        sent.sort(key=lambda each: -len(each.path))
        return "; ".join(f"{each.name}={each.value}" if each.name else each.value for each in sent)

    def for_browser(self, url: str) -> list[Any]:
        """Those of a page's site, as Playwright's `add_cookies` takes them.

        The rest stay behind: a cookies file may hold those of every site that its owner has visited.
        """
        host = urls.host_of(url)
        below = f".{host.removeprefix('www.')}"
        return [
            {
                "name": each.name,
                "value": each.value,
                "domain": each.domain,
                "path": each.path,
                "secure": each.secure,
                "httpOnly": each.http_only,
            }
            for each in self.all()
            if (each.is_for(host) or f".{each.domain}".endswith(below))
            and (each.name + each.value).isprintable()  # Playwright cannot pass bytes that are not UTF-8
        ]

    def add_from_browser(self, cookies: Iterable[Mapping[str, Any]]) -> None:
        """Take in what Playwright's `cookies` gives."""
        self.add(map(browser_cookie, cookies))

    def _drop_oldest(self, domain: str) -> None:
        if oldest := next((key for key in self._cookies if key[1] == domain), None):
            del self._cookies[oldest]


def browser_cookie(entry: Mapping[str, Any]) -> Cookie:
    """A cookie as Playwright, Selenium and browsers' extensions write it in JSON."""
    expires = float(entry.get("expires") or entry.get("expirationDate") or entry.get("expiry") or 0)
    domain = entry["domain"].lower()
    if "hostOnly" in entry:
        domain = "." * (not entry["hostOnly"]) + domain.lstrip(".")
    name, value = ("" if entry[key] is None else str(entry[key]).strip(" ") for key in ("name", "value"))
    return Cookie(
        name,
        value,
        domain,
        entry.get("path") or "/",
        expires if expires > 0 else math.inf,
        bool(entry.get("secure")),
        bool(entry.get("httpOnly")),
    )


def _parsed(header: str, url: str) -> Cookie | None:
    pair, *rest = header.split(";")
    name, value = (each.strip(" \t") for each in (pair.split("=", 1) if "=" in pair else ("", pair)))
    attributes = {
        key.strip().lower(): text.strip() for key, _, text in (each.partition("=") for each in rest)
    }
    host = urls.host_of(url)
    domain = attributes.get("domain", "").removeprefix(".").lower() or None
    can_have_subdomains = "." in host and not host.replace(".", "").isdigit()
    if (
        domain
        and domain != host
        and not (can_have_subdomains and "." in domain and host.endswith(f".{domain}"))
    ):
        return None
    path = attributes.get("path", "")
    return Cookie(
        name,
        value,
        f".{domain}" if domain and can_have_subdomains else host,
        path if path.startswith("/") else urlsplit(url).path.rpartition("/")[0] or "/",
        _expiry(attributes),
        "secure" in attributes,
        "httponly" in attributes,
    )


def _expiry(attributes: Mapping[str, str]) -> float:
    from email.utils import mktime_tz, parsedate_tz

    if re.fullmatch(r"-?[0-9]+", age := attributes.get("max-age", "")):
        return time.time() + float(age)
    try:
        moment = parsedate_tz(attributes.get("expires", ""))
        return mktime_tz(moment) if moment else math.inf
    except (ValueError, OverflowError):
        return math.inf
