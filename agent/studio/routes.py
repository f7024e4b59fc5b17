"""The studio over HTTP: its own page, its commands, and the frames that hold strangers' pages."""

import json
import logging
import mimetypes
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import FileResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from agent.studio.commands import Commands
from agent.studio.errors import Conflict, Question, StudioError
from agent.studio.guard import frame_policy
from sources.pages import MAX_SIZE
from sources.problems import Cancelled
from wrappers.drift.verdict import DRIFT_EXIT
from wrappers.errors import SkiptoError

_STATIC = Path(__file__).with_name("static")


def application(commands: Commands) -> Starlette:
    # Windows may say otherwise, and browsers then refuse modules.
    mimetypes.add_type("text/javascript", ".js")

    def index(_: Request) -> Response:
        return FileResponse(_STATIC / "index.html")

    def frame(request: Request) -> Response:
        key = request.path_params["key"]
        if not (found := commands.frames.get(key)):
            return Response(status_code=404)
        policy = {"content-security-policy": frame_policy(request.headers["host"], key)}
        return Response(found.markup.encode(errors="replace"), headers=policy, media_type="text/html")

    def asset(request: Request) -> Response:
        owner = commands.frames.get(request.path_params["key"])
        if not (found := owner and commands.frames.asset(owner, request.query_params.get("url", ""))):
            return Response(status_code=404)
        headers = {
            "content-security-policy": "sandbox; default-src 'none'",
            "cache-control": "private, max-age=3600",
        }
        return Response(found.body, headers=headers, media_type=found.kind)

    async def command(request: Request) -> Response:
        name = request.path_params["name"]
        try:
            body = await _body(request)
            if name == "upload":
                await run_in_threadpool(commands.project.upload, request.query_params.get("name", ""), body)
                return _answer(None)
            if name not in commands.by_name:
                return _answer({"error": f"There is no command {name}."}, 404)
            arguments = _arguments(body)
            return _answer(await run_in_threadpool(lambda: commands.by_name[name](**arguments)))
        except ValidationError as error:
            wrong = ", ".join(".".join(map(str, each["loc"])) for each in error.errors())
            return _answer({"error": f"The command {name} cannot take this {wrong}. Reload the studio."}, 400)
        except Question as error:
            return _answer({"error": str(error), "kind": "question", "answer": error.answer}, 400)
        except SkiptoError as error:
            return _answer({"error": str(error), "kind": _kind(error)}, 400)
        except Exception as error:
            logging.getLogger("skipto.studio").debug("The command %s failed", name, exc_info=True)
            message = (
                f"{type(error).__name__}: {error}. This is a fault in skipto; --debug shows the traceback."
            )
            return _answer({"error": message}, 500)

    return Starlette(
        routes=[
            Route("/", index),
            Route("/api/{name}", command, methods=["POST"]),
            Route("/frame/{key}", frame),
            Route("/frame/{key}/asset", asset),
            Mount("/static", StaticFiles(directory=_STATIC)),
        ]
    )


def _kind(error: SkiptoError) -> str | None:
    """The errors that the browser does more about than show them."""
    if isinstance(error, Conflict | Cancelled):
        return type(error).__name__.lower()
    return "drift" if getattr(error, "exit_code", 1) == DRIFT_EXIT else None


async def _body(request: Request) -> bytes:
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_SIZE:
            raise StudioError(
                f"That file is larger than {MAX_SIZE // 2**20} MiB, the limit for a page. Leave it out."
            )
    return bytes(body)


def _arguments(body: bytes) -> dict[str, Any]:
    try:
        arguments = json.loads(body or b"{}")
    except (ValueError, RecursionError):
        arguments = None
    if not isinstance(arguments, dict):
        raise StudioError("A command takes a JSON object.")
    return arguments


def _answer(value: object, status: int = 200) -> Response:
    if isinstance(value, bytes):
        return Response(value, media_type="application/octet-stream")
    return Response(json.dumps(value), status, media_type="application/json")
