"""One HTTP exchange, bounded in time and in size whatever the server does. All requests leave through here.

httpx's client is left out: redirects and cookies are ours, and it would work them out a second time.
"""

from __future__ import annotations

import socket
import ssl
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from typing import TYPE_CHECKING, Any, TypeAlias

from sources.problems import SourceError
from sources.web import urls
from sources.web.addresses import require_public
from sources.web.codings import TooLarge, decoded
from sources.web.exchange import Garbled, Reply, Unreachable, Untrusted, header_bytes
from sources.web.proxies import proxy_for

if TYPE_CHECKING:
    import httpx

_MOST_IDLE = 256
_WATCH_SECONDS = 0.1
_CERTIFICATES = threading.Lock()

_Route: TypeAlias = tuple[str, str | None, bool]
"""An origin, the proxy that leads there, and whether its address must be public."""


class Transport:
    """Lends a connection to each request, since a pool that threads share spends its time in its lock."""

    def __init__(self) -> None:
        self._idle: list[_Connection] = []
        self._deadlines: dict[_Connection, float] = {}
        """Of the connections that are in use."""
        self._proxies: dict[str, str | None] = {}
        self._lock = threading.Lock()
        self._is_watched = self._is_closed = False

    def send(
        self,
        url: str,
        headers: Mapping[str, str],
        body: bytes | None = None,
        *,
        proxy: str | None = None,
        seconds: float,
        max_size: int,
        public_only: bool = False,
    ) -> Reply:
        """GET a normal URL, or POST `body`. Raises TooLarge, and the OSErrors of `exchange` and `codings`."""
        origin = urls.origin(url)
        if not proxy and origin not in self._proxies:
            self._proxies[origin] = proxy_for(origin)
        connection = self._lend((origin, proxy or self._proxies[origin], public_only), seconds)
        try:
            reply = connection.exchange(url, headers, body, seconds, max_size)
        finally:
            if not self._take_back(connection):  # a body that ends with its connection would look whole
                raise TimeoutError("timed out")
        if codings := reply.headers.get("content-encoding"):
            return reply._replace(body=decoded(reply.body, codings, max_size))
        return reply

    def close(self) -> None:
        """Requests that are under way are broken off."""
        with self._lock:
            self._is_closed = True
            while self._idle:
                self._idle.pop().close()

    def _lend(self, route: _Route, seconds: float) -> _Connection:
        with self._lock:
            places = (at for at in reversed(range(len(self._idle))) if self._idle[at].route == route)
            at = next(places, None)
            idle = None if at is None else self._idle.pop(at)
        connection = idle or _Connection(route)
        with self._lock:
            self._deadlines[connection] = time.monotonic() + seconds
            if not self._is_watched:
                self._is_watched = True
                threading.Thread(target=self._watch, daemon=True).start()
        return connection

    def _take_back(self, connection: _Connection) -> bool:
        """Whether its request was left to finish."""
        with self._lock:
            del self._deadlines[connection]
            if connection.is_aborted or self._is_closed:
                connection.close()
                return not connection.is_aborted
            self._idle.append(connection)
            if len(self._idle) > _MOST_IDLE:
                self._idle.pop(0).close()
            return True

    def _watch(self) -> None:
        """httpx's timeouts are for each read, so a server that drips its reply would never meet them."""
        while True:
            time.sleep(_WATCH_SECONDS)
            with self._lock:
                for connection, deadline in self._deadlines.items():
                    if self._is_closed or deadline < time.monotonic():
                        connection.abort()
                if not self._deadlines:
                    self._is_watched = False
                    return


class _Connection:
    """An httpx transport that makes one request at a time, and so has one socket."""

    def __init__(self, route: _Route) -> None:
        import httpx  # a query that the store answers never pays for it

        origin, proxy, _ = self.route = route
        if proxy and not urls.is_web(proxy):
            raise Unreachable("the proxy must be an http:// or https:// address", may_pass=False)
        with _CERTIFICATES:
            context = _tls() if origin.startswith("https:") else _no_tls()
        self._transport = httpx.HTTPTransport(proxy=proxy, verify=context)
        self._socket: socket.socket | None = None
        self.is_aborted = False

    def exchange(
        self, url: str, headers: Mapping[str, str], body: bytes | None, seconds: float, max_size: int
    ) -> Reply:
        import httpx

        fields = {**headers, "accept-encoding": "gzip, deflate"}
        try:
            request = httpx.Request(
                "GET" if body is None else "POST",
                url,
                headers=[(name.encode(), header_bytes(value)) for name, value in fields.items()],
                content=body,
                extensions={"timeout": httpx.Timeout(seconds).as_dict(), "trace": self._note_socket},
            )
            response = self._transport.handle_request(request)
            return Reply.of(response.status_code, response.headers.raw, _body(response, max_size))
        except httpx.TimeoutException:
            raise TimeoutError("timed out") from None
        except httpx.ConnectError as error:
            if "CERTIFICATE_VERIFY_FAILED" in str(error):
                raise Untrusted(str(error), may_pass=False) from None
            raise Unreachable(str(error), may_pass=True) from None
        except (httpx.NetworkError, httpx.RemoteProtocolError) as error:
            raise Garbled(str(error)) from None
        except (httpx.TransportError, httpx.InvalidURL, ValueError) as error:
            raise Unreachable(str(error), may_pass=False) from None

    def abort(self) -> None:
        """From another thread: end the read or write that is waiting."""
        self.is_aborted = True
        if self._socket:
            with suppress(OSError):  # SSLSocket's own method would take TLS away under the reader
                socket.socket.shutdown(self._socket, socket.SHUT_RDWR)

    def close(self) -> None:
        self._transport.close()

    def _note_socket(self, event: str, info: dict[str, Any]) -> None:
        if event.endswith(("connect_tcp.complete", "start_tls.complete")):
            self._socket = info["return_value"].get_extra_info("socket")
            origin, proxy, public_only = self.route
            if public_only and not proxy:  # a name may resolve differently than when it was checked
                try:
                    require_public(origin, info["return_value"].get_extra_info("server_addr")[0])
                except SourceError:
                    info["return_value"].close()
                    raise


def _body(response: httpx.Response, max_size: int) -> bytes:
    chunks, size = [], 0
    try:
        for chunk in response.iter_raw():
            chunks.append(chunk)
            if (size := size + len(chunk)) > max_size:
                raise TooLarge
    finally:
        response.close()
    return b"".join(chunks)


@cache
def _tls() -> ssl.SSLContext:
    """It trusts what SSL_CERT_FILE or SSL_CERT_DIR names, or else certifi's authorities."""
    import httpx

    return httpx.create_ssl_context()


@cache
def _no_tls() -> ssl.SSLContext:
    """Trusts nothing, and saves plain HTTP the time that loading certificates takes."""
    return ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
