"""What one sync changed in all its histories, as rows or as a feed."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from agent import formats
from agent.history import atom
from agent.history.comparing import timestamp
from agent.mediator.database import Transaction, literal, quoted
from agent.mediator.unions import Columns, common_type, fitted
from agent.mediator.versions import TIME, State, changes_sql
from agent.rows import Rows
from wrappers.files import replacing

EARLIER = 200
"""A feed in a file keeps so many earlier changes of each history, for a reader that looks now and then."""
_FIRST = {"_table": "VARCHAR", "_change": "VARCHAR", "_synced_at": TIME}


class _Part(NamedTuple):
    table: str
    state: State
    news: str
    earlier: str


class Changes:
    def __init__(self, transaction: Transaction) -> None:
        self._transaction = transaction
        self._parts: list[_Part] = []
        self.count = 0

    def add(self, table: str, rows: str, state: State, now: int) -> None:
        """Copy what is to be shown out of a history's file, which the next sync may replace at once."""
        news, earlier = (quoted(f"_{name} of {table}") for name in ("news", "earlier"))
        every = f"SELECT {literal(table)} AS _table, * FROM ({changes_sql(rows)})"
        key = ", ".join(map(quoted, state.key))
        self._transaction.run(f"CREATE TEMP TABLE {news} AS {every} WHERE _synced_at = {timestamp(now)}")
        self._transaction.run(
            f"CREATE TEMP TABLE {earlier} AS {every} WHERE _synced_at < {timestamp(now)} "
            f"ORDER BY _synced_at DESC, {key} LIMIT {EARLIER}"
        )
        self.count += self._transaction.run(f"SELECT count(*) FROM {news}")[0][0]
        self._parts.append(_Part(table, state, news, earlier))

    def rows(self) -> Rows:
        """By column name. A column whose types clash between two histories is text."""
        own = [dict(self._transaction.describe(f"FROM {each.news}")) for each in self._parts]
        found = {name: (name, kind) for name, kind in _FIRST.items()}
        for name, kind in (column for each in own for column in each.items()):
            spelled, before = found.get(name.lower(), (name, kind))
            found[name.lower()] = spelled, common_type(before, kind) or "VARCHAR"
        columns: Columns = dict(found.values())
        branches = [
            f"(SELECT {fitted(kinds, columns)} FROM (FROM {part.news} ORDER BY {_order(part)}))"
            for part, kinds in zip(self._parts, own, strict=True)
        ]
        return Rows(
            self._transaction.cursor, " UNION ALL ".join(branches) or f"SELECT {fitted({}, columns)} LIMIT 0"
        )

    def write(self, file: BinaryIO, name: str, *, verbatim: bool = False, width: int | None = None) -> None:
        if name == formats.ATOM:
            self._write_feed(file, with_earlier=False)
        else:
            formats.write(self.rows(), file, name, verbatim=verbatim, width=width)

    def save(self, path: Path, name: str, *, verbatim: bool = False) -> None:
        """Also with no changes, so that the last sync's are not taken for this one's."""
        if name != formats.ATOM:
            formats.save(self.rows(), path, name, verbatim=verbatim)
            return
        with replacing(path) as scratch, scratch.open("wb") as file:
            self._write_feed(file, with_earlier=True)

    def _write_feed(self, file: BinaryIO, with_earlier: bool) -> None:
        latest = max((each.state.synced_at for each in self._parts), default=0)
        entries = [self._entries(part, part.news) for part in self._parts]
        entries += [self._entries(part, part.earlier) for part in self._parts if with_earlier]
        states = {each.table: each.state for each in self._parts}
        rows = (row for each in entries for row in each)
        file.writelines(atom.feed(states, datetime.fromtimestamp(latest / 1e6, UTC), rows))

    def _entries(self, part: _Part, table: str) -> Iterator[dict[str, Any]]:
        rows = Rows(self._transaction.cursor, f"FROM {table} ORDER BY _synced_at DESC, {_order(part)}")
        yield from (dict(zip(rows.columns, row, strict=True)) for row in rows)


def _order(part: _Part) -> str:
    return ", ".join(["_change", *map(quoted, part.state.key)])
