"""A shown page's styles, images and fonts. The page chooses their addresses, so each is checked."""

import ipaddress
import mimetypes
import socket
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from sources.web import urls
from sources.web.codings import TooLarge
from sources.web.transport import Transport

_MAX_SIZE = 8 * 2**20
_SECONDS = 10
_REDIRECTS = 5
_HEADERS = {"user-agent": "skipto", "accept": "*/*"}
_KINDS = ("text/css", "image/", "font/", "application/font", "application/x-font")
_FONTS = (b"wOFF", b"wOF2", b"OTTO", b"\0\1\0\0")


@dataclass(frozen=True)
class Asset:
    url: str
    """After redirects: what the addresses in a style sheet are relative to."""
    kind: str
    body: bytes


def local_asset(url: str, folder: Path) -> Asset | None:
    """A file that was saved with the page, in its folder or below."""
    try:
        path = Path(url2pathname(urlsplit(url).path)).resolve()
        kind = mimetypes.guess_type(path)[0] or ""
        if not path.is_relative_to(folder.resolve()) or not kind.startswith(_KINDS) or not path.is_file():
            return None
        return Asset(url, kind, path.read_bytes()) if path.stat().st_size <= _MAX_SIZE else None
    except (OSError, ValueError):
        return None


def web_asset(url: str, home: str, transport: Transport) -> Asset | None:
    """Fetch from the page's own origin, `home`, or from a public host. No credentials are sent."""
    try:
        for _ in range(_REDIRECTS):
            url = urls.normalise(url)
            if not urls.is_web(url) or not (urls.origin(url) == home or _is_public(urls.host_of(url))):
                return None
            reply = transport.send(url, _HEADERS, seconds=_SECONDS, max_size=_MAX_SIZE)
            if reply.location is None:
                body = reply.body
                kind = (
                    "font/woff" if body.startswith(_FONTS) else reply.headers.get("content-type", "").lower()
                )
                return Asset(url, kind, body) if reply.is_success and kind.startswith(_KINDS) else None
            url = urls.resolve(url, reply.location)
    except (TooLarge, OSError, ValueError):
        pass  # the page is shown without it, as a browser would show it
    return None


def _is_public(host: str) -> bool:
    found = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
    return all(ipaddress.ip_address(each[4][0]).is_global for each in found)
