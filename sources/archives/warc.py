"""The records of a WARC file, or of any range of its bytes, and the places where it is damaged.

A *unit* is what can be read on its own: a gzip member, a Zstandard frame, or an uncompressed record.
warcio is not used for this: it stops at a damaged member as if the file had ended, and cannot begin
in the middle of one.
"""

from __future__ import annotations

import base64
import hashlib
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import BinaryIO, TypeAlias

from sources.archives.compression import ERRORS, GZIP, Compression, zstandard

Headers: TypeAlias = dict[str, str]
"""By name in lower case."""

MAX_HEADER = 2**18
CAPTURES = ("response", "resource", "revisit")
"""The types of record that can stand for a page."""
_PLAIN = re.compile(rb"WARC/[01]\.\d+\r?\n[\w-]+:")
_BLANK_LINE = re.compile(rb"\n\r?\n")
_LENGTH = re.compile(r"[0-9]{1,18}")
_TYPE = re.compile(r"[\w-]+", re.ASCII)
_URI = re.compile(r"<?(?:https?://|(?!https?:)[a-z][a-z0-9+.-]*:)", re.IGNORECASE)
_READ, _INFLATE, _SEARCH = 2**14, 2**20, 2**16


@dataclass(frozen=True, slots=True)
class Record:
    offset: int
    """Where its unit begins."""
    number: int
    """Its place in the unit, from 0. Only a file that was compressed as a whole has later ones."""
    headers: Headers
    block: bytes
    length: int
    """Of the whole block, of which `block` may be only the beginning."""


@dataclass(frozen=True, slots=True)
class Damage:
    offset: int
    end: int
    cause: str
    uri: str | None


class _Damaged(Exception):
    pass


def split_head(data: bytes) -> tuple[str, Headers, int] | None:
    """The first line and the fields of a WARC or HTTP head, and its length. None if it has no end."""
    end = _BLANK_LINE.search(data, 0, MAX_HEADER)
    if end is None:
        return None
    first, *lines = data[: end.start()].decode(errors="replace").split("\n")
    headers: Headers = {}
    name = ""
    for line in lines:
        if line[:1] in " \t" and name:
            headers[name] = f"{headers[name]} {line.strip()}".strip()
        else:
            name, _, value = line.partition(":")
            name = name.strip().lower()
            headers[name] = value.strip()
    return first.strip(), headers, end.end()


class Scan:
    """Reads the units that begin from `start` up to `end`.

    Unless `exact`, a unit is searched for from `start` on, and what is found may only look like one,
    inside another. So ranges add up to the file only if each one's `first` is the `next` of the one before.
    """

    def __init__(self, file: BinaryIO, size: int, start: int, end: int, *, exact: bool) -> None:
        self._file, self._size, self._end = file, size, end
        file.seek(0)
        magic = file.read(5)
        self._compression = None if magic == b"WARC/" else zstandard(file) or GZIP
        if self._compression is GZIP and magic[:2] != b"\x1f\x8b":  # its first bytes are damaged
            reach = min(size, _INFLATE)
            self._compression = GZIP if self._find(0, reach) < reach else None
        self.first = self.next = start if exact else self._find(start, end)
        self._uri: str | None = None

    def records(self, wanted: Callable[[Headers], int]) -> Iterator[Record | Damage]:
        """`wanted` says how many bytes of a record's block to keep. With none, the record is left out."""
        while self.next < self._end:
            offset, self._uri = self.next, None
            try:
                yield from self._unit(offset, wanted)
            except _Damaged as error:
                self.next = self._find(offset + 1, self._size)
                yield Damage(offset, self.next, str(error), self._uri)

    def _unit(self, offset: int, wanted: Callable[[Headers], int]) -> Iterator[Record]:
        stream, number = _Stream(self._file, offset, self._compression), 0
        stream.skip_line_ends()
        while stream.peek(1):
            self._uri = None
            headers, length = _head(stream)
            self._uri = headers.get("warc-target-uri")
            keep = wanted(headers)
            block = stream.take(length, keep)
            line_ends = stream.skip_line_ends()
            following = stream.peek(5)  # at the end of a member, this has had its checksum tested
            if line_ends < 4 and not b"WARC/".startswith(following):
                raise _Damaged("the record is not as long as it says")
            is_checked = self._compression is GZIP and not following and not number
            if keep and not is_checked and len(block) == length:
                _check_digest(block, headers.get("warc-block-digest", ""))
            if keep:
                yield Record(offset, number, headers, block, length)
            if not self._compression:
                break
            number += 1
        self.next = stream.position()

    def _find(self, start: int, end: int) -> int:
        """Where the first thing that looks like a unit begins, or else `end`."""
        compression = self._compression
        for offset in range(start, end, _SEARCH):
            self._file.seek(offset)
            data = self._file.read(_SEARCH + max(_READ, compression.reach if compression else 0))
            for found in (compression.magic if compression else _PLAIN).finditer(data):
                at = found.start()
                if at >= min(_SEARCH, end - offset):
                    break
                if not compression or _begins_a_record(data[at : at + compression.reach], compression):
                    return offset + at
        return end


def _begins_a_record(unit: bytes, compression: Compression) -> bool:
    try:
        return compression.decompressor().decompress(unit, 5) == b"WARC/"
    except ERRORS:
        return False


def _head(stream: _Stream) -> tuple[Headers, int]:
    if stream.peek(5) != b"WARC/":
        raise _Damaged("no record begins there")
    head = split_head(stream.peek(2048)) or split_head(stream.peek(MAX_HEADER))
    if head is None:
        raise _Damaged("the record's header has no end")
    _, headers, size = head
    length = headers.get("content-length", "")
    kind = headers.get("warc-type", "")
    if not _LENGTH.fullmatch(length) or not _TYPE.fullmatch(kind):
        raise _Damaged("the record's header lacks its length or type")
    if kind.lower() in CAPTURES and not _URI.match(headers.get("warc-target-uri", "")):
        raise _Damaged("the record's header lacks its address")
    stream.take(size, 0)
    return headers, int(length)


def _check_digest(block: bytes, stated: str) -> None:
    name, _, value = stated.lower().partition(":")
    if name in ("md5", "sha1", "sha256", "sha512"):
        digest = hashlib.new(name, block, usedforsecurity=False).digest()
        spellings = (base64.b32encode(digest), base64.b64encode(digest), digest.hex().encode())
        if value.rstrip("=").encode() not in (each.lower().rstrip(b"=") for each in spellings):
            raise _Damaged("the record does not fit its digest")


class _Stream:
    """The bytes of a file from some place on or, if it is compressed, those of the one unit there."""

    def __init__(self, file: BinaryIO, offset: int, compression: Compression | None) -> None:
        file.seek(offset)
        self._file = file
        self._inflater = compression.decompressor() if compression else None
        self._data, self._at = b"", 0

    def peek(self, count: int) -> bytes:
        while len(self._data) - self._at < count and (more := self._more()):
            self._data, self._at = self._data[self._at :] + more, 0
        return self._data[self._at : self._at + count]

    def take(self, count: int, keep: int) -> bytes:
        """Pass `count` bytes, and return the first `keep` of them."""
        kept = []
        while count:
            if not self.peek(1):
                raise _Damaged("the record is cut short")
            step = min(count, len(self._data) - self._at)
            if keep > 0:
                kept.append(self._data[self._at : self._at + min(step, keep)])
            self._at, count, keep = self._at + step, count - step, keep - step
        return b"".join(kept)

    def skip_line_ends(self) -> int:
        total = 0
        while (ahead := self.peek(64)) and (count := len(ahead) - len(ahead.lstrip(b"\r\n"))):
            self._at, total = self._at + count, total + count
        return total

    def position(self) -> int:
        """In the file. For a member, it is known only at the end."""
        unread = len(self._inflater.unused_data) if self._inflater else len(self._data) - self._at
        return self._file.tell() - unread

    def _more(self) -> bytes:
        inflater = self._inflater
        if inflater is None:
            return self._file.read(_READ)
        while not inflater.eof:
            data = self._file.read(_READ) if inflater.needs_input else b""
            if inflater.needs_input and not data:
                raise _Damaged("the file is cut short")
            try:
                if more := inflater.decompress(data, _INFLATE):
                    return more
            except ERRORS:
                raise _Damaged("its compressed data is corrupt") from None
        return b""
