"""One client's messages. pg-mimic logs it in and reads them; statements and portals are handled here.

Its own handlers describe a query before they run it, hold a whole answer as Python values, and write the
statements of a batch again in Postgres's SQL.
"""

from __future__ import annotations

import asyncio
import re
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, TypeVar

from pg_mimic import connection, messages
from pg_mimic.errors import PgError
from pg_mimic.results import format_code_for

from agent.errors import Forbidden, QueryError
from agent.server.postgres import types
from agent.server.postgres.client import COMMANDS, Answer, Client, Columns
from agent.server.postgres.parameters import UNKNOWN
from agent.server.postgres.statements import places, split, tokens
from sources.problems import Cancelled
from wrappers.errors import SkiptoError

T = TypeVar("T")

_BATCH_ROWS = 2048
_MOST_KEPT = 2000
"""Of prepared statements, and of portals."""
_MOST_PARAMETERS = 32767
_GONE_POLL = 0.2
_NEEDS_TYPE = re.compile(rb"\{|(\d{4}-\d\d-\d\d[ T]|\d\d:)[\d:.]*[+-][\d:]+$")
"""An array; or a date or time with an offset, which JDBC always adds and only a `timestamptz` heeds."""
_STATES = (
    ("There is no table", "42P01"),
    ("There is no column", "42703"),
    ("Parser Error", "42601"),
    ("Conversion Error", "22P02"),
)


@dataclass
class _Statement:
    sql: str
    oids: list[int]
    columns: Columns | None = None
    """Set once the client has been told them."""
    command: str | None = field(init=False)
    """The tag of a statement that gives no rows."""

    def __post_init__(self) -> None:
        self.command = COMMANDS.get(tokens(self.sql)[0].text) if self.sql else ""


@dataclass
class _Portal:
    statement: _Statement
    values: list[Any]
    formats: list[int]
    answer: Answer | None = None
    sent: int = 0


class Connection(connection.Connection):  # type: ignore[misc]
    def __init__(self, client: Client, *rest: Any) -> None:
        super().__init__(*rest)
        self._client = client
        self._statements: dict[str, _Statement] = {}
        self._portals: dict[str, _Portal] = {}
        self._thread = ThreadPoolExecutor(1)

    async def run(self) -> None:
        try:
            await super().run()
        finally:
            self._thread.shutdown(wait=False)

    async def _handle_simple_query(self, sql: str) -> None:
        for each in split(sql) or [""]:
            portal = _Portal(_Statement(each, []), [], [])
            if portal.statement.command is None:
                await self._describe_portal(portal)
            await self._execute(portal, 0)

    async def _handle_parse(self, parsed: Any) -> None:
        first, *more = split(parsed.sql) or [""]
        if more:
            raise PgError("42601", "A prepared statement holds one query.")
        count = max((each.number for each in places(first)), default=0)
        if count > _MOST_PARAMETERS:
            raise PgError("54000", f"A query has at most {_MOST_PARAMETERS:,} parameters.")
        oids = [*parsed.param_oids, *[0] * (count - len(parsed.param_oids))]
        _keep(self._statements, parsed.statement_name, _Statement(first, oids))
        self.stream.write(messages.make_parse_complete())

    async def _handle_bind(self, parsed: Any) -> None:
        statement = _find(self._statements, parsed.statement_name)
        if len(parsed.params) != len(statement.oids):
            raise PgError(
                "08P01", f"The query has {len(statement.oids)} parameters, not {len(parsed.params)}."
            )
        binary = [format_code_for(parsed.param_format_codes, at) == 1 for at in range(len(parsed.params))]
        oids = statement.oids
        # DuckDB casts other texts by itself, but does not read Postgres's binary forms.
        if any(
            oid in UNKNOWN and data and (is_binary or _NEEDS_TYPE.match(data))
            for oid, data, is_binary in zip(oids, parsed.params, binary, strict=True)
        ):
            oids, _ = await self._work(self._client.describe, statement.sql, oids)
        values = []
        for number, (oid, data, is_binary) in enumerate(zip(oids, parsed.params, binary, strict=True), 1):
            try:
                values.append(types.parameter(oid, data, is_binary=is_binary))
            except (ValueError, ArithmeticError, IndexError):
                raise PgError("22P02", f"${number} is no {types.duckdb_type(oid)}.") from None
        _keep(self._portals, parsed.portal_name, _Portal(statement, values, parsed.result_format_codes))
        self.stream.write(messages.make_bind_complete())

    async def _handle_describe(self, parsed: Any) -> None:
        if parsed.kind != messages.TARGET_STATEMENT:
            await self._describe_portal(_find(self._portals, parsed.name))
            return
        statement = _find(self._statements, parsed.name)
        if statement.command is None:
            statement.oids, statement.columns = await self._work(
                self._client.describe, statement.sql, statement.oids
            )
        self.stream.write(messages.make_parameter_description(statement.oids))
        self._write_columns(statement.columns, [])

    async def _handle_execute(self, parsed: Any) -> None:
        await self._execute(_find(self._portals, parsed.portal_name), parsed.max_rows)

    async def _handle_close(self, parsed: Any) -> None:
        (self._statements if parsed.kind == messages.TARGET_STATEMENT else self._portals).pop(
            parsed.name, None
        )
        self.stream.write(messages.make_close_complete())

    async def _describe_portal(self, portal: _Portal) -> None:
        """The query is run now, which saves binding it twice."""
        if portal.statement.command is None:
            portal.statement.columns = (await self._answer(portal, is_described=True)).columns
        self._write_columns(portal.statement.columns, portal.formats)

    async def _answer(self, portal: _Portal, *, is_described: bool = False) -> Answer:
        if portal.answer is None:
            answer = await self._work(self._client.run, portal.statement.sql, portal.values)
            if (told := portal.statement.columns) and not is_described:
                if not types.fit(answer.columns, told):
                    # Drivers know this error by these words and this routine, and prepare the query again.
                    raise PgError(
                        "0A000", "cached plan must not change result type", R="RevalidateCachedQuery"
                    )
                answer.columns = told
            portal.answer = answer
            self._warn(answer.notices)
        return portal.answer

    async def _execute(self, portal: _Portal, most: int) -> None:
        if portal.statement.command is not None:
            self._obey(portal.statement)
            return
        answer, before = await self._answer(portal), portal.sent
        while (left := most - (portal.sent - before) if most > 0 else _BATCH_ROWS) > 0:
            wanted = min(left, _BATCH_ROWS)
            rows = await self._work(lambda count, _: _data_rows(answer, portal.formats, count), wanted)
            portal.sent += len(rows)
            self.stream.write(b"".join(rows))
            if len(rows) < wanted:
                self.stream.write(messages.make_command_complete(f"SELECT {portal.sent - before}"))
                return
            await self.stream.drain()
        self.stream.write(messages.make_portal_suspended())

    def _obey(self, statement: _Statement) -> None:
        """Nothing is ever changed, so a transaction is only a state that drivers expect to see."""
        command, words = statement.command, [each.text for each in tokens(statement.sql)]
        if command == "SET":
            self._warn(list(filter(None, [self._client.settings.set(statement.sql)])))
        elif command in ("RESET", "DISCARD ALL"):
            self._client.settings.reset(words[-1])
        elif command == "DEALLOCATE":
            for name in [
                name for name in self._statements if name and words[-1].strip('"') in (name.lower(), "all")
            ]:
                del self._statements[name]
        elif command == "BEGIN" or (command == "ROLLBACK" and "to" in words):
            self.tx_status = b"T"
        elif command in ("COMMIT", "ROLLBACK"):
            self.tx_status = b"I"
            self._portals.clear()
        self.stream.write(
            messages.make_command_complete(command) if command else messages.make_empty_query_response()
        )

    async def _work(self, function: Callable[..., T], *arguments: Any) -> T:
        """Call it in the connection's thread, with an event that is set if the client cancels or goes."""
        cancel = threading.Event()
        work = asyncio.wrap_future(self._thread.submit(function, *arguments, cancel))
        try:
            while not (await asyncio.wait([work], timeout=_GONE_POLL))[0]:
                if self.stream.reader.at_eof() or self.stream.reader.exception():
                    cancel.set()
            return work.result()
        except SkiptoError as error:
            raise PgError(_state(error), _one_string(str(error))) from error
        finally:
            cancel.set()
            work.cancel()

    def _write_columns(self, columns: Columns | None, formats: list[int]) -> None:
        if columns is None:
            self.stream.write(messages.make_no_data())
            return
        fields = [
            messages.FieldSpec(name=name, oid=oid, format_code=format_code_for(formats, at))
            for at, (name, oid) in enumerate(columns)
        ]
        self.stream.write(messages.make_row_description(fields))

    def _warn(self, notices: list[str]) -> None:
        for text in notices:
            fields = {"S": "WARNING", "V": "WARNING", "C": "01000", "M": _one_string(text)}
            self.stream.write(messages.make_notice_response(fields))


def _data_rows(answer: Answer, formats: list[int], count: int) -> list[bytes]:
    kinds = [(oid, format_code_for(formats, at) == 1) for at, (_, oid) in enumerate(answer.columns)]
    return [
        messages.make_data_row(
            [
                types.encoded(oid, value, is_binary=is_binary)
                for (oid, is_binary), value in zip(kinds, row, strict=True)
            ]
        )
        for row in islice(answer.rows, count)
    ]


def _one_string(text: str) -> str:
    """A NUL from a page would end the message's field, and begin another."""
    return text.replace("\0", "\ufffd").encode(errors="replace").decode()


def _state(error: SkiptoError) -> str:
    if isinstance(error, Cancelled):
        return "57014"
    if isinstance(error, Forbidden):
        return "42501"
    if isinstance(error, QueryError):
        return next((state for words, state in _STATES if str(error).startswith(words)), "42000")
    return "58000"


def _keep(kept: dict[str, T], name: str, value: T) -> None:
    if len(kept) >= _MOST_KEPT and name not in kept:
        raise PgError("54000", f"A client may keep {_MOST_KEPT:,} statements or cursors open. Close some.")
    kept[name] = value


def _find(kept: dict[str, T], name: str) -> T:
    if name not in kept:
        raise PgError("26000", f'prepared statement or portal "{name}" does not exist')
    return kept[name]
