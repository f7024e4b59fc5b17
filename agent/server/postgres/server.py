"""Listening for clients, and letting in only those with the password."""

from __future__ import annotations

import asyncio
import logging
import secrets
from collections.abc import Callable
from contextlib import suppress

from pg_mimic import messages, server
from pg_mimic.auth import ScramSha256AuthPlugin
from pg_mimic.errors import PgError
from pg_mimic.session import Session as NoSession
from pg_mimic.stream import ConnectionClosed, PgStream

from agent.server.postgres.client import Client
from agent.server.postgres.connection import Connection
from agent.server.postgres.settings import Settings
from agent.session import Backend, Session
from wrappers.errors import SkiptoError

MAX_CLIENTS = 100
MAX_MESSAGE = 2**24
_BEFORE_LOGIN = 10_000
_LOGIN_SECONDS = 30


class _Stream(PgStream):  # type: ignore[misc]
    """Refuses a long message before it reads it."""

    limit = _BEFORE_LOGIN

    async def _read_exactly(self, n: int) -> bytes:
        if n > self.limit:
            _refuse(self, "54000", f"A message may have {self.limit:,} bytes.")
            raise ConnectionClosed
        data: bytes = await super()._read_exactly(n)
        return data


def _refuse(stream: PgStream, state: str, message: str) -> None:
    stream.write(messages.make_error_response({"S": "FATAL", "V": "FATAL", "C": state, "M": message}))


class _Server(server.PgServer):  # type: ignore[misc]
    """Any user name and any database name will do."""

    def __init__(self, backend: Backend, password: str) -> None:
        super().__init__(NoSession, lambda _: self, self)
        self._backend, self._password = backend, password
        with Session(backend).tables() as tables:
            [(self._time_zone,)] = tables.transaction.run("SELECT current_setting('TimeZone')")
        self.parameter_status = Settings(self._time_zone).reported
        self._logged_in: set[_Stream] = set()

    async def get_password(self, username: str) -> str:
        return self._password

    async def authenticate(self, stream: _Stream, username: str, passwords: object) -> bool:
        async with asyncio.timeout(_LOGIN_SECONDS):
            if not await ScramSha256AuthPlugin().authenticate(stream, username, passwords):
                return False
        if len(self._logged_in) >= MAX_CLIENTS:
            _refuse(stream, "53300", f"The server has {MAX_CLIENTS} clients, its limit.")
            raise ConnectionClosed
        self._logged_in.add(stream)
        stream.limit = MAX_MESSAGE
        return True

    async def _handle_client(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        stream, number = _Stream(reader, writer), self._allocate_pid()
        try:
            # It has gone, or is no Postgres client.
            with suppress(ConnectionClosed, OSError, PgError, ValueError):
                async with asyncio.timeout(_LOGIN_SECONDS):
                    startup = await self._negotiate_startup(stream)
                if startup is not None:
                    client = Client(self._backend, self._time_zone)
                    secret = secrets.randbits(31)
                    self._connections[number] = Connection(
                        client, stream, NoSession(), self, number, secret, startup
                    )
                    await self._connections[number].run()
        finally:
            self._connections.pop(number, None)
            self._logged_in.discard(stream)


async def serve(backend: Backend, host: str, port: int, password: str, ready: Callable[[int], None]) -> None:
    """Run until cancelled. `ready` is given the port."""
    logging.getLogger("pg_mimic").setLevel(logging.ERROR)  # it logs a traceback for each wrong password
    logging.getLogger("sqlglot").setLevel(logging.ERROR)
    listener = _Server(backend, password)
    try:
        await listener.start_server(host, port)
    except OSError as error:
        raise SkiptoError(
            f"Cannot listen on {host}, port {port}: {error.strerror}. Choose another with --host or --port."
        ) from error
    try:
        ready(listener.sockets()[0].getsockname()[1])
        await asyncio.Event().wait()
    finally:
        listener.close()
