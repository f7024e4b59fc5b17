"""Compressed bodies, inflated to no more than a limit."""

import zlib

_ARROW_CODECS = {"br": "brotli", "zstd": "zstd"}


class TooLarge(Exception):
    """The body, once decompressed, is over the limit."""


class Undecodable(OSError):
    """The body is not compressed as it says."""


def decoded(body: bytes, codings: str, max_size: int) -> bytes:
    """Undo what a Content-Encoding header lists."""
    for coding in reversed(codings.lower().replace(",", " ").split()):
        if body and coding in ("gzip", "x-gzip", "deflate"):
            body = inflate(body, max_size)
        elif body and coding in _ARROW_CODECS:  # some servers send them unasked
            body = _through_arrow(body, _ARROW_CODECS[coding], max_size)
        elif body and coding == "compress":
            raise Undecodable(f"it came compressed with {coding}, which was not asked for")
    return body


def inflate(data: bytes, max_size: int) -> bytes:
    """Decompress gzip, zlib or bare deflate data, never to more than `max_size` bytes."""
    has_header = data[:2] == b"\x1f\x8b" or (data[0] & 0x0F == 8 and int.from_bytes(data[:2]) % 31 == 0)
    body = bytearray()
    for _ in range(1000):  # gzip members
        stream = zlib.decompressobj(32 + zlib.MAX_WBITS if has_header else -zlib.MAX_WBITS)
        try:
            body += stream.decompress(data, max_size + 1 - len(body))
        except zlib.error as error:
            raise Undecodable("its compressed body is damaged") from error
        if len(body) > max_size:
            raise TooLarge
        if not stream.eof:
            raise Undecodable("its compressed body was cut short")
        data = stream.unused_data
        if not data.startswith(b"\x1f\x8b"):
            return bytes(body)
    raise Undecodable("its compressed body has too many parts")


def _through_arrow(data: bytes, codec: str, max_size: int) -> bytes:
    import pyarrow as pa

    body = bytearray()
    try:
        stream = pa.CompressedInputStream(pa.BufferReader(data), codec)
        while more := stream.read(2**18):
            body += more
            if len(body) > max_size:
                raise TooLarge
    except OSError as error:
        raise Undecodable(f"its {codec} body is damaged or cut short") from error
    return bytes(body)
