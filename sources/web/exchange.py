"""A request and its response, as they may be shown and stored: without credentials in their URLs."""

from dataclasses import dataclass

FORM = "application/x-www-form-urlencoded"


@dataclass(frozen=True)
class Request:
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

    @property
    def is_missing(self) -> bool:
        return self.status in (404, 410)
