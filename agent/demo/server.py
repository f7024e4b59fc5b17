"""Serving a site on loopback, from a thread."""

import threading
from collections.abc import Callable, Mapping
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Self, TypeAlias
from urllib.parse import parse_qsl

Site: TypeAlias = Callable[[str, Mapping[str, str]], str | None]
"""From a path and its query to the page there, or None."""

HOST = "127.0.0.1"


class SiteServer(ThreadingHTTPServer):
    """Serves `site` inside a `with` block. `site` may be replaced meanwhile. Port 0 takes a free one."""

    request_queue_size = 64

    def __init__(self, site: Site, port: int = 0) -> None:
        super().__init__((HOST, port), _Handler)
        self.site = site
        self.url = f"http://{HOST}:{self.server_address[1]}"
        self.served: list[str] = []
        """The address of each page that was sent."""

    def __enter__(self) -> Self:
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    server: SiteServer

    def do_GET(self) -> None:
        path, _, query = self.path.partition("?")
        page = self.server.site(path, dict(parse_qsl(query)))
        if page is None:
            self.send_error(404)
            return
        self.server.served.append(self.path)
        body = page.encode()
        self.send_response(200)
        self.send_header("Content-Type", "text/html; charset=utf-8")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: object) -> None:
        """Stay quiet."""
