"""The page that a WARC record holds, as a browser would have received it."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from sources.archives.warc import CAPTURES, MAX_HEADER, Headers, Record, split_head
from sources.web import urls
from sources.web.codings import TooLarge, decoded

_MOST_HEADS = 10
_STATUS = re.compile(r"HTTP/[\d.]+ +(\d{3})")
_CHUNK = re.compile(rb"(?:\r?\n)?([0-9a-fA-F]{1,15})[ \t]*(?:;[^\r\n]{0,999})?\r?\n")
_MARKUP = re.compile(rb"(?:\xef\xbb\xbf)?\s*<(?!\?xml)")


@dataclass(frozen=True, slots=True)
class Capture:
    url: str
    body: bytes
    content_type: str | None
    fetched_at: float


class Lacking(Exception):
    """The record stands for a page, but does not give it. Its arguments are a problem's kind, and why."""


@dataclass(frozen=True)
class Selection:
    """Which records of an archive are a source's pages."""

    patterns: Sequence[str]
    max_size: int
    json: bool = False

    def wanted(self, headers: Headers) -> int:
        """How many bytes of the record to keep."""
        if headers["warc-type"].lower() not in CAPTURES:
            return 0
        url = address(headers.get("warc-target-uri", ""))
        is_wanted = urls.is_web(url) and (not self.patterns or urls.matches(url, self.patterns))
        return self.max_size + MAX_HEADER if is_wanted else 0

    def capture(self, record: Record) -> Capture | None:
        """None for what is no page: an image, a redirect, a 404. Raises Lacking, and TooLarge."""
        warc, kind = record.headers, record.headers["warc-type"].lower()
        status, http, body = 200, {"content-type": warc.get("content-type", "")}, record.block
        if kind != "resource":
            if reply := _final_reply(record.block):
                status, http, body = reply
            elif kind == "response":
                raise Lacking("damaged", "its HTTP header is malformed")
            else:
                http = {"content-type": "html json"}  # a revisit need not say what it was of
        if status in (404, 410) or status == 204 or (300 <= status < 400 and kind != "revisit"):
            return None
        # An error's own type says nothing of what was asked for.
        if status < 400 and not self._is_page(http.get("content-type"), body):
            return None
        if kind == "revisit":
            raise Lacking("revisit", "it only refers to an earlier capture, and gives no row of its own")
        if not 200 <= status < 300 or status == 206:
            raise Lacking("status", f"the site answered {status}")
        if "warc-truncated" in warc or "warc-segment-number" in warc:
            raise Lacking("damaged", "the crawler kept only a part of it")
        if len(record.block) < record.length or len(body := self._decoded(body, http)) > self.max_size:
            raise TooLarge
        url = address(warc["warc-target-uri"])
        return Capture(url, body, http.get("content-type"), _moment(warc.get("warc-date", "")))

    def _is_page(self, content_type: str | None, body: bytes) -> bool:
        if not content_type:
            return body.lstrip()[:1] in (b"{", b"[") if self.json else _MARKUP.match(body) is not None
        return ("json" if self.json else "html") in content_type.lower()

    def _decoded(self, body: bytes, http: Headers) -> bytes:
        """Some crawlers store the body decoded but keep the headers that said how it was sent."""
        transfer, content = (
            re.findall(r"[\w-]+", http.get(name, "").lower())
            for name in ("transfer-encoding", "content-encoding")
        )
        codings = [each for each in content + transfer if each not in ("chunked", "identity")]
        stated = http.get("content-length", "")
        if "chunked" in transfer:
            body = _joined(body) if _CHUNK.match(body) else body
        elif re.fullmatch(r"[0-9]{1,18}", stated) and len(body) < int(stated):
            raise Lacking("damaged", "its body is cut short")
        for coding in reversed(codings):
            try:
                body = decoded(body, coding, self.max_size)
            except OSError:
                if not re.match(rb"(?:\xef\xbb\xbf)?\s*[<{\[][^\0-\x08]{0,200}(?:[>:,]|\Z)", body):
                    raise Lacking("damaged", f"its {coding} body is corrupt") from None
        return body


def address(uri: str) -> str:
    uri = uri.strip("<>")  # as WARC 1.0's grammar had it, and wget writes it
    try:
        return urls.normalise(uri)
    except ValueError:
        return uri


def _final_reply(block: bytes) -> tuple[int, Headers, bytes] | None:
    """The status, headers and body, after any interim heads such as `103 Early Hints`."""
    for _ in range(_MOST_HEADS):
        head = split_head(block)
        if not head or not (line := _STATUS.match(head[0])):
            break
        status, block = int(line[1]), block[head[2] :]
        if status >= 200 or status == 101:
            return status, head[1], block
    return None


def _joined(body: bytes) -> bytes:
    chunks: list[bytes] = []
    at = 0
    while size := _CHUNK.match(body, at):
        at = size.end() + int(size[1], 16)
        if at == size.end():
            return b"".join(chunks)
        chunks.append(body[size.end() : at])
    raise Lacking("damaged", "its chunked body is cut short")


def _moment(text: str) -> float:
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        raise Lacking("damaged", "its WARC-Date is malformed") from None
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
