"""One HTTP exchange, bounded in time and in size whatever the server does.

httpx's client is left out: redirects and cookies are ours, and it would work them out a second time.
"""

from __future__ import annotations

import ssl
import threading
import time
from collections.abc import Mapping
from functools import cache
from typing import Any, TypeAlias
from urllib.request import getproxies, proxy_bypass

import httpx

from sources.web import urls
from sources.web.codings import TooLarge, decoded
from sources.web.exchange import Garbled, Reply, Unreachable

_MOST_IDLE = 256

_Route: TypeAlias = tuple[str, str | None]
"""An origin, and the proxy that leads there."""


class Connections:
    """Lends a transport to each request, since one that many threads share spends its time in its lock."""

    def __init__(self) -> None:
        self._idle: list[_Line] = []
        self._proxies: dict[str, str | None] = {}
        self._lock = threading.Lock()
        self._room = _MOST_IDLE

    def send(
        self,
        url: str,
        headers: Mapping[str, str],
        body: bytes | None = None,
        *,
        proxy: str | None = None,
        seconds: float,
        max_size: int,
    ) -> Reply:
        """GET a normal URL, or POST `body`. Raises TooLarge, and the OSErrors of `exchange` and `codings`."""
        origin = urls.origin(url)
        line = self._taken((origin, proxy or self._usual_proxy(origin)))
        try:
            reply = line.exchange(url, headers, body, seconds, max_size)
        except httpx.TimeoutException:
            raise TimeoutError("timed out") from None
        except httpx.ConnectError as error:
            raise Unreachable(str(error), may_pass="CERTIFICATE_VERIFY_FAILED" not in str(error)) from None
        except (httpx.NetworkError, httpx.RemoteProtocolError) as error:
            raise Garbled(str(error)) from None
        except (httpx.TransportError, httpx.InvalidURL, ValueError) as error:
            raise Unreachable(str(error), may_pass=False) from None
        finally:
            self._keep(line)
        if codings := reply.headers.get("content-encoding"):
            return reply._replace(body=decoded(reply.body, codings, max_size))
        return reply

    def close(self) -> None:
        """Those that are in use are closed as they return."""
        self._room = 0
        self._keep()

    def _usual_proxy(self, origin: str) -> str | None:
        """What HTTP_PROXY, HTTPS_PROXY, ALL_PROXY and NO_PROXY say."""
        if origin not in self._proxies:
            scheme, _, host = origin.partition("://")
            proxies = {} if proxy_bypass(host) else getproxies()
            proxy = proxies.get(scheme) or proxies.get("all")
            self._proxies[origin] = proxy if not proxy or "://" in proxy else f"http://{proxy}"
        return self._proxies[origin]

    def _taken(self, route: _Route) -> _Line:
        with self._lock:
            for at in reversed(range(len(self._idle))):
                if self._idle[at].route == route:
                    return self._idle.pop(at)
        return _Line(route)

    def _keep(self, *lines: _Line) -> None:
        with self._lock:
            self._idle += lines
            while len(self._idle) > self._room:
                self._idle.pop(0).transport.close()


class _Line:
    """A transport that makes one request at a time, and so has one connection."""

    def __init__(self, route: _Route) -> None:
        origin, proxy = self.route = route
        if proxy and not urls.is_web(proxy):
            raise Unreachable("the proxy must be an http:// or https:// address", may_pass=False)
        with _CERTIFICATES:
            context = _tls() if origin.startswith("https:") else _no_tls()
        self.transport = httpx.HTTPTransport(proxy=proxy, verify=context)
        self._deadline = 0.0

    def exchange(
        self, url: str, headers: Mapping[str, str], body: bytes | None, seconds: float, max_size: int
    ) -> Reply:
        self._deadline = time.monotonic() + seconds
        request = httpx.Request(
            "GET" if body is None else "POST",
            url,
            headers=httpx.Headers({**headers, "accept-encoding": "gzip, deflate"}, "utf-8"),
            content=body,
            extensions={"timeout": httpx.Timeout(seconds).as_dict(), "trace": self._watch},
        )
        response, content = self.transport.handle_request(request), bytearray()
        try:
            for chunk in response.iter_raw():
                content += chunk
                if len(content) > max_size:
                    raise TooLarge
        finally:
            response.close()
        return Reply.of(response.status_code, response.headers.raw, bytes(content))

    def _watch(self, event: str, info: dict[str, Any]) -> None:
        """Make each read of a new connection wait only for the time that the whole request has left.

        httpx's timeouts are for each read, so a server that drips headers or body would never meet them.
        """
        if not event.endswith(("connect_tcp.complete", "start_tls.complete")):
            return
        stream = info["return_value"]
        read = stream.read

        def read_in_time(max_bytes: int, timeout: float | None = None) -> Any:
            if (left := self._deadline - time.monotonic()) <= 0:
                raise httpx.ReadTimeout("timed out")
            return read(max_bytes, left)

        stream.read = read_in_time


_CERTIFICATES = threading.Lock()


@cache
def _tls() -> ssl.SSLContext:
    """It trusts what SSL_CERT_FILE or SSL_CERT_DIR names, or else certifi's authorities."""
    return httpx.create_ssl_context()


@cache
def _no_tls() -> ssl.SSLContext:
    """Trusts nothing, and saves plain HTTP the time that loading certificates takes."""
    return ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
