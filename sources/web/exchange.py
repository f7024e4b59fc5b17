"""A request and its response, as they may be shown and stored, and a server's reply as it came."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from http.client import responses
from typing import NamedTuple
from urllib.parse import quote_from_bytes

from sources.web import urls

FORM = "application/x-www-form-urlencoded"
_REDIRECTS = (301, 302, 303, 307, 308)
_ASCII = bytes(range(128))


@dataclass(frozen=True)
class Request:
    """Like a response, it has no credentials in its URL."""

    url: str
    body: bytes | None = None
    """A request with a body is a POST."""
    content_type: str = FORM
    page: str | None = field(default=None, compare=False)
    """The URL of the page that has the form or the button."""

    def provenance(self) -> dict[str, str]:
        """Origin and Referer as a browser sends them: no path to another origin, nothing to plain HTTP."""
        if not self.page or not (origin := urls.origin(self.page)):
            return {}
        is_downgrade = origin.startswith("https:") and not self.url.startswith("https:")
        headers = {} if self.body is None else {"origin": "null" if is_downgrade else origin}
        if not is_downgrade:
            is_same = origin == urls.origin(self.url)
            headers["referer"] = self.page.partition("#")[0] if is_same else f"{origin}/"
        return headers


class Refusal(NamedTuple):
    """A data request of a rendered page that was refused. That is a fault only if rows are missing."""

    message: str
    status: int | None
    is_read: bool
    """Whether it asked for data, and was no mere report to the site."""
    at: float
    had_data: bool = False
    """Whether its endpoint had sent JSON before."""

    @property
    def cure(self) -> str:
        if self.status in (401, 403):
            return "The site may need a `login`, or `headers` or a lower `rate` under `http:`."
        return "Try again later."


@dataclass(frozen=True)
class Response:
    url: str
    """As requested, before redirects."""
    final_url: str
    status: int
    body: bytes
    fetched_at: float
    content_type: str | None = None
    etag: str | None = None
    last_modified: str | None = None
    has_cookies: bool = False
    """Whether the site had set cookies by then. The cookies themselves are never kept."""
    link: str | None = None
    """Its Link header."""
    first_fetched_at: float | None = None
    """When the store first had just these bytes. None for bytes that it has not had."""
    refusals: tuple[Refusal, ...] = ()
    """The store does not keep them."""

    @property
    def changed_at(self) -> float:
        return self.fetched_at if self.first_fetched_at is None else self.first_fetched_at

    @property
    def is_missing(self) -> bool:
        return self.status in (404, 410)


class Reply(NamedTuple):
    status: int
    headers: dict[str, str]
    """By name in lower case. The values of one name are joined by commas."""
    set_cookies: list[str]
    """`header_bytes` gives back their bytes, whatever their charset."""
    body: bytes

    @classmethod
    def of(cls, status: int, fields: Iterable[tuple[bytes, bytes]], body: bytes) -> Reply:
        headers: dict[str, str] = {}
        cookies = []
        for raw_name, raw in fields:
            name = raw_name.decode().lower()
            if name == "set-cookie":
                cookies.append(raw.decode(errors="surrogateescape"))
            elif name == "location":  # a browser escapes its bytes as they are
                value = quote_from_bytes(raw, _ASCII)
                if headers.setdefault(name, value) != value and status in _REDIRECTS:
                    raise Garbled("it redirects to two different addresses")
            else:
                headers[name] = f"{headers[name]}, {_text(raw)}" if name in headers else _text(raw)
        return cls(status, headers, cookies, body)

    @property
    def is_success(self) -> bool:
        return 200 <= self.status < 300

    @property
    def location(self) -> str | None:
        """Where it redirects to."""
        return self.headers.get("location") if self.status in _REDIRECTS else None

    @property
    def status_line(self) -> str:
        return f"{self.status} {responses.get(self.status, '')}".strip()


def header_bytes(value: str) -> bytes:
    return value.encode(errors="surrogateescape")


def _text(raw: bytes) -> str:
    try:
        return raw.decode()
    except UnicodeDecodeError:
        return raw.decode("latin-1")


class Unreachable(OSError):
    """No request was sent."""

    def __init__(self, reason: str, *, may_pass: bool) -> None:
        super().__init__(reason)
        self.may_pass = may_pass


class Untrusted(Unreachable):
    """The site's certificate was refused."""


class Garbled(OSError):
    """The reply was cut short, or was no HTTP."""
