"""HTTP on the wire: kept connections, odd replies, TLS, and tunnels through a proxy."""

import base64
import select
import socket
import ssl
from contextlib import closing

import pytest

from sources.web import transport
from sources.web.exchange import Garbled, Unreachable
from sources.web.transport import Transport
from tests.sources import loopback
from tests.sources.loopback import Loopback, Reply


@pytest.fixture
def get():
    with closing(Transport()) as own:
        yield lambda url, proxy=None: own.send(url, {}, proxy=proxy, seconds=20, max_size=2**20)


def raw(data):
    return lambda _: Reply(iter([data]), None)


def test_a_connection_is_used_again_until_the_server_closes_it(site, get, monkeypatch):
    opened, connect = [], socket.create_connection
    monkeypatch.setattr(
        socket, "create_connection", lambda *a, **k: opened.append(connect(*a, **k)) or opened[-1]
    )
    site.routes |= {"/a": "a", "/last": raw(b"HTTP/1.1 200 OK\r\nContent-Length: 1\r\n\r\nz")}
    assert [get(site.url + path).body for path in ("/a", "/a#/route", "/last")] == [b"a", b"a", b"z"]
    assert len(opened) == 1
    if opened[0].fileno() >= 0:
        select.select(opened, [], [], 20)
    assert (get(f"{site.url}/a").body, len(opened)) == (b"a", 2)


@pytest.mark.parametrize(
    "data",
    [
        b"HTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\nHTTP/1.1 200 OK\r\nContent-Length: 4\r\n\r\npage",
        b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n1\r\np\r\n3\r\nage\r\n0\r\n\r\n",
        b"HTTP/1.0 200 OK\r\nX-Name: caf\xe9\r\n\r\npage",
    ],
)
def test_a_body_is_whole_however_it_is_framed(site, get, data):
    site.routes["/"] = raw(data)
    assert get(f"{site.url}/").body == b"page"


@pytest.mark.parametrize(
    "data",
    [
        b"HTTP/1.1 200 OK\r\nContent-Le",
        b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n1\r\np\r\n",
        b"hi\n\n",
    ],
)
def test_half_a_reply_is_no_page(site, get, data):
    site.routes["/"] = raw(data)
    with pytest.raises(Garbled):
        get(f"{site.url}/")


@pytest.fixture
def secure(certificate, trusted):
    """Makes a server that speaks TLS, with a certificate that is trusted."""

    def make(routes=None):
        server, context = Loopback(routes), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(certificate, certificate.with_suffix(".key"))
        server._server.socket = context.wrap_socket(server._server.socket, server_side=True)
        server.url = server.url.replace("http:", "https:")
        return server

    return make


def test_a_certificate_that_is_not_trusted_is_refused_for_good(secure, get, monkeypatch):
    with secure({"/": "page"}) as site:
        assert get(f"{site.url}/").body == b"page"
    monkeypatch.delenv("SSL_CERT_FILE")
    transport._tls.cache_clear()
    with secure({"/": "page"}) as site, pytest.raises(Unreachable, match="CERTIFICATE") as caught:
        get(f"{site.url}/")
    assert not caught.value.may_pass


def tunnel(handler):
    handler.close_connection = True
    if handler.headers["Proxy-Authorization"] != f"Basic {base64.b64encode(b'ann:p@ss').decode()}":
        handler.send_error(407)
        return
    near = handler.connection
    with socket.create_connection(("127.0.0.1", int(handler.path.rpartition(":")[2]))) as far:
        handler.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
        while (ready := select.select([near, far], [], [], 20)[0]) and (data := ready[0].recv(2**16)):
            (far if ready[0] is near else near).sendall(data)


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_https_goes_through_a_proxys_tunnel_without_the_proxys_password(secure, get, monkeypatch, scheme):
    monkeypatch.setattr(loopback._Handler, "do_CONNECT", tunnel, raising=False)
    with secure({"/": "page"}) as site, secure() if scheme == "https" else Loopback() as proxy:
        with pytest.raises(Unreachable, match="407"):
            get(f"{site.url}/", proxy.url)
        assert get(f"{site.url}/", proxy.url.replace("//", "//ann:p%40ss@")).body == b"page"
    assert [hit.headers["Proxy-Authorization"] for hit in site.log] == [None]
