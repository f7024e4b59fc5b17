"""One HTTP exchange, bounded in time and in size whatever the server does."""

from __future__ import annotations

import ssl
import threading
import time
import zlib
from functools import cache
from typing import Any
from urllib.request import getproxies, proxy_bypass

import httpx


class TooLarge(Exception):
    """The body, once decompressed, is over the limit."""


class Transport:
    """Each thread has its own connections: one pool shared by many threads spends its time in its lock.

    httpx's client is left out. Redirects and cookies are ours, and it would work them out a second time.
    """

    def __init__(self) -> None:
        self._local = threading.local()
        self._pools: list[httpx.HTTPTransport] = []
        self._proxies: dict[tuple[str, bytes], str | None] = {}

    def send(
        self, request: httpx.Request, proxy: str | None, seconds: float, max_size: int
    ) -> tuple[httpx.Response, bytes]:
        """The response and its whole body. Raises httpx's errors, and TooLarge."""
        self._local.deadline = time.monotonic() + seconds
        request.headers["accept-encoding"] = "gzip, deflate"
        request.extensions = {"timeout": httpx.Timeout(seconds).as_dict(), "trace": self._watch}
        response = self._pool(proxy or self._usual_proxy(request.url), request.url.scheme).handle_request(
            request
        )
        response.request = request
        try:
            return response, _body(response, max_size)
        finally:
            response.close()

    def close(self) -> None:
        for pool in self._pools:
            pool.close()

    def _usual_proxy(self, url: httpx.URL) -> str | None:
        """What HTTP_PROXY, HTTPS_PROXY, ALL_PROXY and NO_PROXY say."""
        site = url.scheme, url.netloc
        if site not in self._proxies:
            proxies = {} if proxy_bypass(url.netloc.decode()) else getproxies()
            proxy = proxies.get(url.scheme) or proxies.get("all")
            self._proxies[site] = proxy if not proxy or "://" in proxy else f"http://{proxy}"
        return self._proxies[site]

    def _pool(self, proxy: str | None, scheme: str) -> httpx.HTTPTransport:
        pools: dict[tuple[str | None, str], httpx.HTTPTransport] = vars(self._local).setdefault("pools", {})
        if (proxy, scheme) not in pools:
            with _CERTIFICATES:
                context = _tls() if scheme == "https" else _no_tls()
            try:
                pools[proxy, scheme] = httpx.HTTPTransport(proxy=proxy, verify=context)
            except (ValueError, ImportError):
                raise httpx.ProxyError("the proxy must be an http:// or https:// address") from None
            self._pools.append(pools[proxy, scheme])
        return pools[proxy, scheme]

    def _watch(self, event: str, info: dict[str, Any]) -> None:
        """Make each read of a new connection wait only for the time that the whole request has left.

        httpx's timeouts are for each read, so a server that drips headers or body would never meet them.
        """
        if not event.endswith(("connect_tcp.complete", "start_tls.complete")):
            return
        stream = info["return_value"]
        read = stream.read

        def read_in_time(max_bytes: int, timeout: float | None = None) -> Any:
            left = self._local.deadline - time.monotonic()
            if left <= 0:
                raise httpx.ReadTimeout("timed out")
            return read(max_bytes, left)

        stream.read = read_in_time


_CERTIFICATES = threading.Lock()


@cache
def _tls() -> ssl.SSLContext:
    return httpx.create_ssl_context()


@cache
def _no_tls() -> ssl.SSLContext:
    """Trusts nothing, and saves plain HTTP the time that loading certificates takes."""
    return ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)


def _body(response: httpx.Response, max_size: int) -> bytes:
    raw = bytearray()
    for chunk in response.iter_raw():
        raw += chunk
        if len(raw) > max_size:
            raise TooLarge
    body = bytes(raw)
    for coding in reversed(response.headers.get("content-encoding", "").lower().replace(",", " ").split()):
        if body and coding in ("gzip", "x-gzip", "deflate"):
            body = inflate(body, max_size)
        elif body and coding in ("br", "zstd", "compress"):
            raise httpx.DecodingError(f"it came compressed with {coding}, which was not asked for")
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
            raise httpx.DecodingError("its compressed body is damaged") from error
        if len(body) > max_size:
            raise TooLarge
        if not stream.eof:
            raise httpx.DecodingError("its compressed body was cut short")
        data = stream.unused_data
        if not data.startswith(b"\x1f\x8b"):
            return bytes(body)
    raise httpx.DecodingError("its compressed body has too many parts")
