"""The page store: every page that was fetched, in one SQLite file that several processes can share."""

from __future__ import annotations

import os
import sqlite3
import threading
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from sources.web.exchange import Response
from wrappers.errors import SkiptoError

FORMAT = 1
FILE_NAME = "pages.sqlite"
_BUSY_SECONDS = 30
_LOG_PAGES = 8192
"""A checkpoint waits for the disk, and every thread that has a page to store waits for it."""
_TABLES = (
    """CREATE TABLE pages (
        id INTEGER PRIMARY KEY, key TEXT NOT NULL, readable INTEGER NOT NULL, first_fetched_at REAL NOT NULL,
        fetched_at REAL NOT NULL, url TEXT NOT NULL, final_url TEXT NOT NULL, status INTEGER NOT NULL,
        content_type TEXT, etag TEXT, last_modified TEXT, has_cookies INTEGER NOT NULL,
        body BLOB NOT NULL)""",
    "CREATE INDEX pages_by_key ON pages (key)",
    "CREATE TABLE readers (key TEXT NOT NULL, source TEXT NOT NULL, PRIMARY KEY (key, source)) WITHOUT ROWID",
)
_RESPONSE = "url, final_url, status, body, fetched_at, content_type, etag, last_modified, has_cookies, link"
_ADD_LINK = "ALTER TABLE pages ADD COLUMN link TEXT"
"""Format 1 began without this column. Writing adds it, and a skipto that does not know it is not hindered."""
_OF_SOURCE = "(:source IS NULL OR key IN (SELECT key FROM readers WHERE source = :source COLLATE NOCASE))"
_CURRENT = "id = (SELECT max(id) FROM pages AS later WHERE later.key = pages.key AND later.readable)"

# Storing a page is one statement. Each call into SQLite lets go of the interpreter and has to wait to get
# it back, and with several calls under one lock the store, not the site, would set the pace of a crawl.
_VERSIONS = "FROM pages WHERE key = NEW.key AND readable = NEW.readable"
_ARRIVALS = f"""
CREATE TEMP VIEW arrivals AS SELECT key, '' AS source, readable, {_RESPONSE} FROM pages;
CREATE TEMP TRIGGER arrive INSTEAD OF INSERT ON arrivals BEGIN
    DELETE FROM pages WHERE key = NEW.key AND NOT readable;
    UPDATE pages SET ({_RESPONSE}) = (NEW.{_RESPONSE.replace(", ", ", NEW.")})
        WHERE id = (SELECT max(id) {_VERSIONS}) AND status = NEW.status AND body = NEW.body;
    INSERT INTO pages (key, readable, first_fetched_at, {_RESPONSE})
        SELECT NEW.key, NEW.readable, NEW.fetched_at, NEW.{_RESPONSE.replace(", ", ", NEW.")}
        WHERE changes() = 0;
    DELETE {_VERSIONS} AND id > (SELECT min(id) {_VERSIONS})
        AND id NOT IN (SELECT id {_VERSIONS} ORDER BY id DESC LIMIT 2);
    INSERT OR IGNORE INTO readers VALUES (NEW.key, NEW.source);
END;
"""
_ARRIVE = f"INSERT INTO arrivals VALUES (:key, :source, :readable, :{_RESPONSE.replace(', ', ', :')})"


class StoreError(SkiptoError):
    """The page store cannot be opened or written."""


@dataclass(frozen=True)
class Entry:
    """One stored version of a page, without its body."""

    id: int
    url: str
    status: int
    fetched_at: float
    size: int
    state: str
    """`current`; `earlier`, if the page has changed since; or `unreadable`, if it failed its query."""


class PageStore:
    """Of each page it keeps the first version, the last two, and the last one that could not be read.

    Each page is its own transaction, so a killed process loses only what was in flight.
    """

    def __init__(self, folder: Path) -> None:
        self.path = folder / FILE_NAME
        self._locks = {"read": threading.Lock(), "write": threading.Lock()}
        self._connections: dict[str, sqlite3.Connection] = {}
        self._closed = False

    def get(self, key: str, source: str, *, even_unreadable: bool = False) -> Response | None:
        """The newest version that could be read."""
        with self._database() as database:
            row = database.execute(
                "SELECT *, EXISTS (SELECT 1 FROM readers WHERE key = pages.key AND source = ?) "
                "FROM pages WHERE key = ? AND readable >= ? ORDER BY readable DESC, id DESC LIMIT 1",
                (source, key, not even_unreadable),
            ).fetchone()
        if row and not row[-1] and self._is_writable():
            with self._database("write") as database:
                database.execute("INSERT OR IGNORE INTO readers VALUES (?, ?)", (key, source))
        return self._response(row) if row else None

    def fetched_at(self, key: str, *, even_unreadable: bool = False) -> float | None:
        """When the page that `get` would give was fetched."""
        with self._database() as database:
            query = "SELECT max(fetched_at) FROM pages WHERE key = ? AND readable >= ?"
            moment: float | None = database.execute(query, (key, not even_unreadable)).fetchone()[0]
        return moment

    def put(self, key: str, source: str, response: Response, *, readable: bool = True) -> None:
        """A page that is not `readable` is kept to be looked at, and takes no good page's place."""
        body = zlib.compress(response.body, 1)
        values = vars(response) | {"key": key, "source": source, "readable": readable, "body": body}
        with self._database("write") as database:
            database.execute(_ARRIVE, values)

    def sources(self) -> list[str]:
        with self._database() as database:
            return [row[0] for row in database.execute("SELECT DISTINCT source FROM readers ORDER BY 1")]

    def entries(self, source: str | None = None, *, url: str | None = None) -> list[Entry]:
        """Every stored version of a source's pages, or of one URL, oldest first."""
        with self._database() as database:
            rows = database.execute(
                "SELECT id, url, status, fetched_at, length(body), CASE WHEN NOT readable THEN 'unreadable' "
                f"WHEN {_CURRENT} THEN 'current' ELSE 'earlier' END FROM pages "
                f"WHERE {_OF_SOURCE} AND (:url IS NULL OR url = :url) ORDER BY fetched_at, id",
                {"source": source, "url": url},
            )
            return [Entry(*row) for row in rows]

    def load(self, entry: Entry) -> Response | None:
        """The page itself, unless it was pruned meanwhile."""
        with self._database() as database:
            row = database.execute("SELECT * FROM pages WHERE id = ?", (entry.id,)).fetchone()
        return self._response(row) if row else None

    def prune(self, source: str | None = None, *, older_than: float = 0, keep_current: bool = False) -> int:
        """Remove versions that were last fetched over `older_than` seconds ago; return how many."""
        with self._database("write") as database:
            with database:
                database.execute("BEGIN IMMEDIATE")
                removed = database.execute(
                    f"DELETE FROM pages WHERE {_OF_SOURCE} AND fetched_at <= :before "
                    f"AND NOT (:keep AND readable AND {_CURRENT})",
                    {"source": source, "before": time.time() - older_than, "keep": keep_current},
                ).rowcount
                database.execute("DELETE FROM readers WHERE key NOT IN (SELECT key FROM pages)")
            if removed:
                database.execute("VACUUM")
        return removed

    def close(self) -> None:
        with self._locks["read"], self._locks["write"]:
            self._closed = True
            for connection in self._connections.values():
                connection.close()

    def _response(self, row: sqlite3.Row) -> Response:
        names = {each.name for each in fields(Response)}
        values: dict[str, Any] = {name: value for name, value in dict(row).items() if name in names}
        try:
            body = zlib.decompress(row["body"])
        except zlib.error as error:
            raise self._failure(error) from error
        values.update(body=body, has_cookies=bool(row["has_cookies"]))
        return Response(**values)

    @contextmanager
    def _database(self, use: str = "read") -> Iterator[sqlite3.Connection]:
        with self._locks[use]:
            if self._closed:
                raise StoreError("The page store was closed.")
            try:
                if use not in self._connections:
                    self._connections[use] = self._open(use)
                yield self._connections[use]
            except (sqlite3.Error, OSError) as error:
                raise self._failure(error) from error

    def _failure(self, error: Exception) -> StoreError:
        return StoreError(
            f"Cannot use the page store {self.path}: {error}. Check that its disk is writable and not "
            "full. If the file is damaged, move it away, and pages will be fetched again."
        )

    def _is_writable(self) -> bool:
        return not self.path.exists() or all(
            os.access(each, os.W_OK) for each in (self.path, self.path.parent)
        )

    def _open(self, use: str) -> sqlite3.Connection:
        make_state_folder(self.path.parent)
        uri = self.path.absolute().as_uri()
        if not self._is_writable():
            # SQLite must make a log to read, unless there is one or nothing can change.
            uri += "?mode=ro" if Path(f"{self.path}-wal").exists() else "?immutable=1"
        database = sqlite3.connect(
            uri, _BUSY_SECONDS, isolation_level=None, check_same_thread=False, uri=True
        )
        version = database.execute("PRAGMA user_version").fetchone()[0]
        if version > FORMAT:
            database.close()
            raise StoreError(
                f"{self.path} has format {version}, and this skipto reads format {FORMAT}. Upgrade skipto."
            )
        if version == 0:
            _create(database)
        if use == "write":
            _add_link(database)
            database.executescript(
                f"PRAGMA synchronous = NORMAL; PRAGMA wal_autocheckpoint = {_LOG_PAGES}; {_ARRIVALS}"
            )
        database.row_factory = sqlite3.Row
        return database


def make_state_folder(folder: Path) -> None:
    """Pages may be private, so the folder is its owner's alone, and git is told to leave it."""
    if not folder.exists():
        folder.mkdir(0o700, parents=True, exist_ok=True)
        (folder / ".gitignore").write_text("*\n")


def _add_link(database: sqlite3.Connection) -> None:
    with database:
        database.execute("BEGIN IMMEDIATE")
        if not database.execute("SELECT 1 FROM pragma_table_info('pages') WHERE name = 'link'").fetchone():
            database.execute(_ADD_LINK)


def _create(database: sqlite3.Connection) -> None:
    deadline = time.monotonic() + _BUSY_SECONDS
    while True:
        try:
            database.execute("PRAGMA journal_mode = WAL")
            break
        except sqlite3.OperationalError as error:  # this statement alone does not wait for another process
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.01)
    with database:
        database.execute("BEGIN IMMEDIATE")
        if database.execute("PRAGMA user_version").fetchone()[0] == 0:
            for statement in (*_TABLES, f"PRAGMA user_version = {FORMAT}"):
                database.execute(statement)
