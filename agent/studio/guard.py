"""Who may talk to the studio: the browser tab that was given its token, and no other page."""

import hmac

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

TOKEN_HEADER = "x-skipto-token"
_OWN_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "frame-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
_HEADERS = {
    "content-security-policy": _OWN_POLICY,
    "referrer-policy": "no-referrer",
    "x-content-type-options": "nosniff",
    "x-dns-prefetch-control": "off",
    "cross-origin-resource-policy": "same-origin",
    "cross-origin-opener-policy": "same-origin",
    "cache-control": "no-store",
}


def frame_policy(host: str, key: str) -> str:
    """For a stranger's page: no script, form or navigation, and no request but for its own assets."""
    assets = f"http://{host}/frame/{key}/asset"
    return (
        f"sandbox allow-same-origin; default-src 'none'; style-src 'unsafe-inline' {assets} data:; "
        f"img-src {assets} data:; font-src {assets} data:; base-uri 'none'; form-action 'none'; "
        "frame-ancestors 'self'"
    )


class Guard:
    """The token is never a cookie, since a browser sends those to every port of the machine.

    A frame's address holds a key of its own instead, and the static files are the package's.
    """

    def __init__(self, app: ASGIApp, port: int, token: str) -> None:
        self._app = app
        self._hosts = {f"{name}:{port}".removesuffix(":80") for name in ("127.0.0.1", "localhost")}
        self._token = token.encode()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        refusal = self._refusal(Request(scope))
        await (PlainTextResponse(refusal, 403) if refusal else self._app)(scope, receive, send_guarded)

    def _refusal(self, request: Request) -> str | None:
        host, path = request.headers.get("host", ""), request.scope["path"]
        if host not in self._hosts:
            return "The studio answers only as 127.0.0.1 or localhost, on its own port."
        if request.headers.get("origin", f"http://{host}") != f"http://{host}":
            return "The studio does not answer other sites."
        if path.startswith(("/static/", "/frame/")):
            return None
        given = request.query_params.get("token") if path == "/" else request.headers.get(TOKEN_HEADER)
        if not hmac.compare_digest((given or "").encode(errors="replace"), self._token):
            return (
                "This needs the whole address that `skipto studio` printed. Its token is new on each start."
            )
        return None
