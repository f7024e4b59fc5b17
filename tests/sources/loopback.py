"""A real HTTP server on loopback that records what it is asked.

with Loopback({"/a": "<p>A</p>", "/b": lambda hit: Reply("busy", 503)}) as site:
    fetch(site.url + "/a")
    assert site.count("/a") == 1
"""

import contextlib
import threading
import time
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit


@dataclass
class Reply:
    """`body` is text, bytes, or an iterator of bytes sent as it comes. Status None sends the body raw."""

    body: object = ""
    status: int | None = 200
    headers: dict = field(default_factory=dict)


@dataclass
class Hit:
    """One request. `target` is the path with its query, as sent."""

    method: str
    target: str
    headers: Message
    body: bytes
    time: float

    @property
    def path(self):
        return urlsplit(self.target).path

    @property
    def query(self):
        return dict(parse_qsl(urlsplit(self.target).query, keep_blank_values=True))

    @property
    def form(self):
        return dict(parse_qsl(self.body.decode(), keep_blank_values=True))


def redirect(location, status=302, **headers):
    return Reply("", status, {"Location": location, **headers})


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with contextlib.suppress(ConnectionError):
            super().handle()

    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        reply = self.server.site.answer(Hit(self.command, self.path, self.headers, body, time.monotonic()))
        body = reply.body.encode() if isinstance(reply.body, str) else reply.body
        headers = {"Content-Type": "text/html; charset=utf-8"}
        if isinstance(body, bytes):
            headers["Content-Length"], body = len(body), [body]
        else:
            self.close_connection = True
        if reply.status is not None:
            self.send_response(reply.status)
            for name, value in (headers | reply.headers).items():
                self.send_header(name, str(value))
            self.end_headers()
        for chunk in body:
            self.wfile.write(chunk)

    do_POST = do_GET

    def log_message(self, *_):
        pass


class _Server(ThreadingHTTPServer):
    request_queue_size = 256


class Loopback:
    """`routes` maps a target, a path or "*" to text, a Reply, or a function from a Hit to either.

    No route, or None from a function, is a 404. `routes` may be changed while the server runs.
    """

    def __init__(self, routes=None, *, latency=0.0, host="127.0.0.1"):
        self.routes = dict(routes or {})
        self.latency = latency
        self.log = []
        self.peak = 0
        self._active = 0
        self._lock = threading.Lock()
        self._server = _Server((host, 0), _Handler)
        self._server.site = self
        self.url = f"http://{host}:{self._server.server_port}"

    @property
    def hits(self):
        """Every request but those for robots.txt, which only `log` has."""
        return [hit for hit in self.log if hit.path != "/robots.txt"]

    def count(self, prefix=""):
        return sum(hit.target.startswith(prefix) for hit in self.hits)

    def answer(self, hit):
        with self._lock:
            self.log.append(hit)
            self._active += 1
            self.peak = max(self.peak, self._active)
        try:
            time.sleep(self.latency)
            keys = (hit.target, hit.path) if hit.path == "/robots.txt" else (hit.target, hit.path, "*")
            route = next((self.routes[key] for key in keys if key in self.routes), None)
            reply = route(hit) if callable(route) else route
        finally:
            with self._lock:
                self._active -= 1
        if reply is None:
            return Reply("Not found", 404)
        return reply if isinstance(reply, Reply) else Reply(reply)

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()
