"""How a WARC file is compressed: each record as a gzip member, or as a Zstandard frame."""

from __future__ import annotations

import re
import sys
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import BinaryIO, Protocol

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

ERRORS = (zlib.error, zstd.ZstdError)
_FRAME = b"\x28\xb5\x2f\xfd"
_DICTIONARY = b"\x5d\x2a\x4d\x18"
_LARGEST_DICTIONARY = 2**24


class Decompressor(Protocol):
    """Of one member or frame."""

    @property
    def eof(self) -> bool: ...
    @property
    def needs_input(self) -> bool: ...
    @property
    def unused_data(self) -> bytes: ...
    def decompress(self, data: bytes, max_length: int) -> bytes: ...


@dataclass(frozen=True)
class Compression:
    magic: re.Pattern[bytes]
    """Begins each unit."""
    decompressor: Callable[[], Decompressor]
    reach: int
    """So many bytes of a unit are enough to get its first bytes out."""


class _Gzip:
    def __init__(self) -> None:
        self._stream = zlib.decompressobj(16 + zlib.MAX_WBITS)
        self.eof, self.needs_input, self.unused_data = False, True, b""

    def decompress(self, data: bytes, max_length: int) -> bytes:
        stream = self._stream
        plain = stream.decompress(stream.unconsumed_tail + data, max_length)
        self.eof, self.needs_input, self.unused_data = (
            stream.eof,
            not stream.unconsumed_tail,
            stream.unused_data,
        )
        return plain


GZIP = Compression(re.compile(rb"\x1f\x8b\x08"), _Gzip, 1024)


def zstandard(file: BinaryIO) -> Compression | None:
    """None for another kind of file. A first frame may hold a dictionary for the rest, itself compressed."""
    file.seek(0)
    head, dictionary = file.read(8), None
    if not head.startswith((_FRAME, _DICTIONARY)):
        return None
    if head.startswith(_DICTIONARY):
        data = file.read(min(int.from_bytes(head[4:], "little"), _LARGEST_DICTIONARY))
        try:
            plain = (
                zstd.ZstdDecompressor().decompress(data, _LARGEST_DICTIONARY) if data[:4] == _FRAME else data
            )
            dictionary = zstd.ZstdDict(plain)
        except (zstd.ZstdError, ValueError):
            dictionary = None  # the records that need it are reported as damaged
    return Compression(re.compile(re.escape(_FRAME)), lambda: zstd.ZstdDecompressor(dictionary), 2**17 + 32)
