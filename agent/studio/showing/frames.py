"""The pages on show. Each has a key of its own, which opens that page and its assets and nothing else."""

import hmac
import secrets
import threading
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any
from urllib.parse import quote, urldefrag

from w3lib.encoding import html_to_unicode

from agent.studio.showing.assets import Asset, local_asset, web_asset
from agent.studio.showing.markup import inert, relinked_css
from sources.web import urls
from sources.web.transport import Transport
from wrappers.page.links import join

_KEPT = 12
_NOWHERE = "data:,"


@dataclass
class Frame:
    key: str
    home: str
    """The origin that the page came from, if it is known."""
    folder: Path | None
    online: bool
    markup: str = ""
    withheld: set[str] = field(default_factory=set)
    """What the page has on the web, if it may not be fetched."""

    def relink(self, address: str, base: str) -> str:
        try:
            url, fragment = urldefrag(join(base, address))
        except ValueError:
            return _NOWHERE
        if address.startswith("//") and not urls.is_web(url):
            url = f"https:{address}"
        if urls.is_web(url) and not self.online:
            self.withheld.add(url)
            return _NOWHERE
        if not address or not (urls.is_web(url) or url.startswith("file:")):
            return _NOWHERE
        tail = f"#{quote(fragment, errors='replace')}" if fragment else ""
        return f"/frame/{self.key}/asset?url={quote(url, safe='', errors='replace')}{tail}"


class Frames:
    def __init__(self) -> None:
        self._secret = secrets.token_bytes()
        self._frames: dict[str, Frame] = {}
        self._lock = threading.Lock()
        self._transport = Transport()

    def show(
        self, text: str, url: str | None, file: Path | None, *, online: bool = False, styled: bool = True
    ) -> dict[str, Any]:
        """Put a page on show. One without a `url` loads nothing from the web, unless `online`."""
        about = repr((url, file, online, styled)) + text
        key = hmac.new(self._secret, about.encode(errors="replace"), "sha256").hexdigest()[:32]
        with self._lock:
            frame = self._frames.pop(key, None)
            if frame is None:
                frame = Frame(key, urls.origin(url or ""), file and file.parent, online or bool(url))
                base = urls.base_of(text, url or (file.absolute().as_uri() if file else ""))
                frame.markup = inert(text, lambda address: frame.relink(address, base), styled=styled)
            self._frames = dict([*self._frames.items(), (key, frame)][-_KEPT:])
        return {"src": f"/frame/{key}", "withheld": len(frame.withheld)}

    def get(self, key: str) -> Frame | None:
        return self._frames.get(key)

    def asset(self, frame: Frame, url: str) -> Asset | None:
        if url.startswith("file:"):
            found = local_asset(url, frame.folder) if frame.folder else None
        else:
            found = web_asset(url, frame.home, self._transport) if frame.online else None
        if found is None or not found.kind.startswith("text/css"):
            return found
        css = relinked_css(
            html_to_unicode(found.kind, found.body)[1], lambda each: frame.relink(each, found.url)
        )
        return replace(found, kind="text/css", body=css.encode(errors="replace"))

    def close(self) -> None:
        self._transport.close()
