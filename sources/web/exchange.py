"""A request and its response, as they may be shown and stored, and a server's reply as it came."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

FORM = "application/x-www-form-urlencoded"


@dataclass(frozen=True)
class Request:
    """Like a response, it has no credentials in its URL."""

    url: str
    body: bytes | None = None
    """A request with a body is a POST."""
    content_type: str = FORM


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
    body: bytes

    @classmethod
    def of(cls, status: int, fields: Iterable[tuple[bytes, bytes]], body: bytes) -> Reply:
        headers: dict[str, str] = {}
        cookies = []
        for raw_name, raw in fields:
            try:
                value = raw.decode()
            except UnicodeDecodeError:
                value = raw.decode("latin-1")
            if (name := raw_name.decode().lower()) == "set-cookie":
                cookies.append(value)
            else:
                headers[name] = f"{headers[name]}, {value}" if name in headers else value
        return cls(status, headers, cookies, body)

    @property
    def is_success(self) -> bool:
        return 200 <= self.status < 300

    @property
    def location(self) -> str | None:
        """Where it redirects to."""
        return self.headers.get("location") if self.status in (301, 302, 303, 307, 308) else None


class Unreachable(OSError):
    """No request was sent."""

    def __init__(self, reason: str, *, may_pass: bool) -> None:
        super().__init__(reason)
        self.may_pass = may_pass


class Garbled(OSError):
    """The reply was cut short, or was no HTTP."""
