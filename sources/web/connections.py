"""One HTTP exchange, bounded in time and in size whatever the server does.

h11 speaks HTTP/1.1 over httpcore's streams, as inside httpx. The layers that httpx puts above them take
more time than all else that is done with a page, and their timeouts are for each read, which a server that
drips never meets.
"""

from __future__ import annotations

import base64
import ssl
import threading
import time
from collections.abc import Mapping
from functools import cache, lru_cache
from typing import TypeAlias
from urllib.parse import SplitResult, unquote, urlsplit
from urllib.request import getproxies, proxy_bypass

import h11
import httpcore

from sources.web import urls
from sources.web.codings import TooLarge, decoded
from sources.web.exchange import Garbled, Reply, Unreachable

_IDLE_SECONDS = 5
_MOST_IDLE = 256
_MAX_HEAD = 100 * 2**10
_READ = 2**16

_Route: TypeAlias = tuple[str, str | None]
"""An origin, and the proxy that leads there."""


class Connections:
    """Keeps connections open between requests, for any thread to take."""

    def __init__(self) -> None:
        self._idle: dict[_Route, list[_Connection]] = {}
        self._proxies: dict[str, str | None] = {}
        self._lock = threading.Lock()
        self._count = 0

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
        deadline, origin = time.monotonic() + seconds, urls.origin(url)
        route = origin, proxy or self._usual_proxy(origin)
        connection = self._taken(route) or _Connection(*route)
        try:
            reply = connection.exchange(url, headers, body, deadline, max_size)
        except httpcore.TimeoutException:
            raise TimeoutError("timed out") from None
        except httpcore.ConnectError as error:
            raise Unreachable(str(error), may_pass="CERTIFICATE_VERIFY_FAILED" not in str(error)) from None
        except (httpcore.NetworkError, h11.RemoteProtocolError) as error:
            raise Garbled(str(error)) from None
        except (h11.LocalProtocolError, ValueError) as error:
            raise Unreachable(str(error), may_pass=False) from None
        finally:
            self._give_back(route, connection)
        if codings := reply.headers.get("content-encoding"):
            return reply._replace(body=decoded(reply.body, codings, max_size))
        return reply

    def close(self) -> None:
        with self._lock:
            for connection in (each for idle in self._idle.values() for each in idle):
                connection.close()
            self._idle, self._count = {}, _MOST_IDLE + 1  # those that are in use are closed as they return

    def _usual_proxy(self, origin: str) -> str | None:
        """What HTTP_PROXY, HTTPS_PROXY, ALL_PROXY and NO_PROXY say."""
        if origin not in self._proxies:
            scheme, _, host = origin.partition("://")
            proxies = {} if proxy_bypass(host) else getproxies()
            proxy = proxies.get(scheme) or proxies.get("all")
            self._proxies[origin] = proxy if not proxy or "://" in proxy else f"http://{proxy}"
        return self._proxies[origin]

    def _taken(self, route: _Route) -> _Connection | None:
        while connection := self._removed(route, -1):
            if connection.is_fresh():
                return connection
            connection.close()
        return None

    def _removed(self, route: _Route, index: int) -> _Connection | None:
        with self._lock:
            if not (idle := self._idle.get(route)):
                return None
            if len(idle) == 1:
                del self._idle[route]
            self._count -= 1
            return idle.pop(index)

    def _give_back(self, route: _Route, connection: _Connection) -> None:
        if not connection.rest():
            connection.close()
            return
        with self._lock:
            self._idle.setdefault(route, []).append(connection)
            self._count += 1
            oldest = next(iter(self._idle)) if self._count > _MOST_IDLE else None
        if oldest and (spare := self._removed(oldest, 0)):
            spare.close()


class _Connection:
    def __init__(self, origin: str, proxy: str | None) -> None:
        self._origin, self._proxy = origin, proxy
        self._stream: httpcore.NetworkStream | None = None
        self._http = h11.Connection(h11.CLIENT, _MAX_HEAD)
        self._deadline = self._rested_at = 0.0

    def exchange(
        self, url: str, headers: Mapping[str, str], body: bytes | None, deadline: float, max_size: int
    ) -> Reply:
        self._deadline = deadline
        if self._stream is None:
            self._connect()
        target = url[len(self._origin) :].partition("#")[0] or "/"
        fields = {"host": self._origin.partition("://")[2], **headers, "accept-encoding": "gzip, deflate"}
        if self._proxy and self._origin.startswith("http:"):
            target, fields = self._origin + target, fields | _login(self._proxy)
        if body is not None:
            fields["content-length"] = str(len(body))
        head, content = self._ask("GET" if body is None else "POST", target, fields, body), bytearray()
        while type(event := self._event()) is h11.Data:
            content += event.data
            if len(content) > max_size:
                raise TooLarge
        if type(event) is not h11.EndOfMessage:
            raise Garbled("the connection was closed")
        return Reply.of(head.status_code, head.headers.raw_items(), bytes(content))

    def rest(self) -> bool:
        """Make ready for another exchange, if the last one allows it."""
        http = self._http
        if http.our_state is not h11.DONE or http.their_state is not h11.DONE or any(http.trailing_data):
            return False
        http.start_next_cycle()
        self._rested_at = time.monotonic()
        return True

    def is_fresh(self) -> bool:
        """A connection at rest that has something to read was closed by the server."""
        assert self._stream
        is_recent = time.monotonic() - self._rested_at < _IDLE_SECONDS
        return is_recent and not self._stream.get_extra_info("is_readable")

    def close(self) -> None:
        if self._stream:
            self._stream.close()

    def _connect(self) -> None:
        if self._proxy and not urls.is_web(self._proxy):
            raise Unreachable("the proxy must be an http:// or https:// address", may_pass=False)
        site, first = urlsplit(self._origin), urlsplit(self._proxy or self._origin)
        port = first.port or urls.PORTS[first.scheme]
        self._stream = httpcore.SyncBackend().connect_tcp(first.hostname or "", port, self._left())
        self._secure(first)
        if self._proxy and site.scheme == "https":
            place = site.netloc if site.port else f"{site.netloc}:443"
            status = self._ask("CONNECT", place, {"host": place} | _login(self._proxy)).status_code
            if not 200 <= status < 300:
                raise Unreachable(f"the proxy answered {status}", may_pass=False)
            self._http = h11.Connection(h11.CLIENT, _MAX_HEAD)
            self._secure(site)

    def _secure(self, peer: SplitResult) -> None:
        if self._stream and peer.scheme == "https":
            with _CERTIFICATES:
                context = _tls()
            self._stream = self._stream.start_tls(context, peer.hostname, self._left())

    def _ask(
        self, method: str, target: str, fields: dict[str, str], body: bytes | None = None
    ) -> h11.Response:
        assert self._stream
        pairs = [(name.encode(), value.encode()) for name, value in fields.items()]
        request = h11.Request(method=method, target=target, headers=pairs)
        events = (request, *([h11.Data(body)] if body else ()), _END)
        self._stream.write(b"".join(self._http.send(each) or b"" for each in events), self._left())
        while type(event := self._event()) is not h11.Response:
            if type(event) is not h11.InformationalResponse:
                raise Garbled("the connection was closed")
        return event

    def _event(self) -> object:
        assert self._stream
        while (event := self._http.next_event()) is h11.NEED_DATA:
            data = self._stream.read(_READ, self._left())
            if not data and self._http.their_state is h11.SEND_RESPONSE:
                raise Garbled("the server hung up without an answer")
            self._http.receive_data(data)
        return event

    def _left(self) -> float:
        if (left := self._deadline - time.monotonic()) <= 0:
            raise TimeoutError("timed out")
        return left


_END = h11.EndOfMessage()
_CERTIFICATES = threading.Lock()


@cache
def _tls() -> ssl.SSLContext:
    """It trusts what SSL_CERT_FILE or SSL_CERT_DIR names, or else certifi's authorities."""
    import httpx

    return httpx.create_ssl_context()


@lru_cache(maxsize=8)
def _login(proxy: str) -> dict[str, str]:
    parts = urlsplit(proxy)
    if not (parts.username or parts.password):
        return {}
    login = unquote(f"{parts.username}:{parts.password or ''}")
    return {"proxy-authorization": f"Basic {base64.b64encode(login.encode()).decode()}"}
