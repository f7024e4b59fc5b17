"""Serving the studio on loopback, from a thread."""

import secrets
import socket
import threading
from pathlib import Path
from typing import Self

import uvicorn

from agent.studio.commands import Commands
from agent.studio.errors import StudioError
from agent.studio.files.project import Project
from agent.studio.guard import Guard
from agent.studio.routes import application

HOST = "127.0.0.1"


class StudioServer:
    """Serves the project of `config` inside a `with` block. Port 0 takes a free one."""

    def __init__(self, config: Path, port: int = 0) -> None:
        try:
            self._socket = socket.create_server((HOST, port))
        except OSError as error:
            raise StudioError(
                f"Cannot listen on port {port}: {error.strerror}. Choose another with --port."
            ) from error
        port, token = self._socket.getsockname()[1], secrets.token_urlsafe(24)
        self.url = f"http://{HOST}:{port}/?token={token}"
        self._commands = Commands(Project(config.parent.resolve() / config.name))
        self._server = uvicorn.Server(
            uvicorn.Config(
                Guard(application(self._commands), port, token),
                lifespan="off",
                ws="none",
                log_config=None,
                log_level="critical",
                access_log=False,
                proxy_headers=False,
                server_header=False,
                timeout_graceful_shutdown=1,
            )
        )
        self._thread = threading.Thread(target=self._server.run, args=([self._socket],), daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._server.should_exit = True
        self._commands.close()
        self._thread.join()
        self._socket.close()
