"""`Connections` for a caller that has httpx's request and wants its response."""

import httpx

from sources.web.codings import TooLarge
from sources.web.connections import Connections

__all__ = ["TooLarge", "Transport"]


class Transport:
    def __init__(self) -> None:
        self._connections = Connections()

    def send(
        self, request: httpx.Request, proxy: str | None, seconds: float, max_size: int
    ) -> tuple[httpx.Response, bytes]:
        reply = self._connections.send(
            str(request.url), request.headers, proxy=proxy, seconds=seconds, max_size=max_size
        )
        return httpx.Response(reply.status, headers=httpx.Headers(reply.headers, "utf-8")), reply.body

    def close(self) -> None:
        self._connections.close()
