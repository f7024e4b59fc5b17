"""A login's password and session cookies, where pages echo them. Each is replaced by its name.

A cookie's name is replaced by its present value when a link or a form leads back to the site.
"""

import html
import json
import re
import threading
from collections.abc import Iterable, Mapping
from urllib.parse import quote, quote_plus, unquote

from sources.web.cookies import Cookie

_SESSION_NAME = re.compile(r"sess|sid|token|auth|key|secret|login|remember|jwt|[cx]srf", re.IGNORECASE)
_RANDOM = re.compile(r"(?=.*\d)(?=.*[a-zA-Z])[a-zA-Z\d]{20,}")
_IN_URL = re.compile(r"\$%7B(cookie_\w+)%7D")
_IN_FORM = re.compile(rb"(%24%7B|\$\{)(cookie_\w+)(?:%7D|\})")
_MOST_SPELLINGS = 256
"""Some sites change a cookie with every reply."""


class Echoes:
    """May be used from any thread."""

    def __init__(self) -> None:
        self._passwords: dict[bytes, bytes] = {}
        self._cookies: dict[bytes, bytes] = {}
        self._longest_first: list[tuple[bytes, bytes]] = []
        self._noted: dict[str, str] = {}
        self._at_home: dict[str, str] = {}
        self._lock = threading.Lock()

    def note_passwords(self, passwords: Mapping[str, str]) -> None:
        """Replacing a short word or number would damage the pages."""
        with self._lock:
            for name, value in passwords.items():
                if len(value) >= (8 if value.isalpha() or value.isdigit() else 6):
                    self._passwords |= _spelled(value, _word(name))
            self._sort()

    def note_cookies(self, cookies: Iterable[Cookie], *, is_home: bool) -> None:
        for cookie in filter(_is_secret, cookies):
            name, value = f"cookie_{_word(cookie.name)}", cookie.value.strip('"')
            if is_home:
                self._at_home[name] = unquote(value)
            if self._noted.get(name) != value:
                with self._lock:
                    self._cookies |= _spelled(value, name) | _spelled(unquote(value), name)
                    self._cookies = dict(list(self._cookies.items())[-_MOST_SPELLINGS:])
                    self._sort()
                    self._noted[name] = value

    def conceal(self, body: bytes) -> bytes:
        for secret, name in self._longest_first:
            body = body.replace(secret, name)
        return body

    def reveal_url(self, url: str) -> str:
        known = self._at_home
        return _IN_URL.sub(lambda m: _quoted(known[m[1]]) if m[1] in known else m[0], url)

    def reveal_form(self, body: bytes) -> bytes:
        def revealed(match: re.Match[bytes]) -> bytes:
            if (value := self._at_home.get(match[2].decode())) is None:
                return match[0]
            return (value if match[1] == b"${" else _quoted(value)).encode(errors="surrogateescape")

        return _IN_FORM.sub(revealed, body)

    def _sort(self) -> None:
        self._longest_first = sorted((self._cookies | self._passwords).items(), key=lambda e: -len(e[0]))


def _is_secret(cookie: Cookie) -> bool:
    """Others hold a language, a town, an address or the last product that was seen, which are data."""
    value = unquote(cookie.value)
    if len(value) < 8 or "@" in value or (len(value) < 16 and (value.isdigit() or value.isalpha())):
        return False
    return cookie.http_only or bool(_SESSION_NAME.search(cookie.name) or _RANDOM.fullmatch(value))


def _word(name: str) -> str:
    return re.sub(r"\W", "_", name, flags=re.ASCII)


def _quoted(value: str) -> str:
    return quote(value, safe="", errors="surrogateescape")


def _spelled(value: str, name: str) -> dict[bytes, bytes]:
    raw, in_json, in_html = (
        value.encode(errors="surrogateescape"),
        json.dumps(value)[1:-1],
        html.escape(value),
    )
    spellings = [
        value,
        quote(raw),
        quote(raw, safe=""),
        quote_plus(raw),
        in_json,
        in_json.replace("/", r"\/"),
    ]
    spellings += [
        html.escape(value, False),
        *(in_html.replace("#x27", each) for each in ("#x27", "#39", "#039")),
    ]
    return {each.encode(errors="surrogateescape"): f"${{{name}}}".encode() for each in spellings}
