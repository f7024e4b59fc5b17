"""Writing a history's file so that it lands whole or not at all, one sync at a time."""

from __future__ import annotations

import glob
import os
import shutil
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from agent.errors import QueryError
from agent.mediator.database import Transaction, literal
from agent.mediator.versions import METADATA, HistoryError, State
from sources.catalog import Catalog
from sources.pages import list_files

WAIT = 60
"""How many seconds a sync waits for another."""
_GROUP_ROWS = 32_768
"""DuckDB holds a row group in memory while it writes it."""


def scan(path: Path) -> str:
    return f"read_parquet({literal(glob.escape(str(path)))}, hive_partitioning = false)"


def copy(transaction: Transaction, sql: str, path: Path, state: State | None = None) -> int:
    """Write a query's rows as Parquet, and count them."""
    options = f"FORMAT parquet, USE_TMP_FILE false, ROW_GROUP_SIZE {_GROUP_ROWS}"
    if state:
        options += f", COMPRESSION zstd, KV_METADATA {{{METADATA}: {literal(state.model_dump_json())}}}"
    try:
        [(count,)] = transaction.run(f"COPY ({sql}) TO {literal(str(path))} ({options})")
    except QueryError as error:
        if "IO Error" in str(error):
            cause = str(error).splitlines()[0].rpartition(": ")[2].partition('"')[0]  # it may be inside JSON
            raise _unwritable(path, cause) from error
        raise
    return int(count)


def verify_outputs(catalog: Catalog, *outputs: Path | None) -> None:
    """A sync's report must not take the place of a history, or of a data file that the next sync reads."""
    folders = {each.path.resolve().parent for each in catalog.histories.values()}
    data = {
        Path(file).resolve(): source.name
        for source in catalog.sources.values()
        if source.config.file
        for file in list_files(str(source.folder / Path(source.config.file).expanduser()))
    }
    for path in filter(None, outputs):
        if path.resolve().parent in folders:
            raise QueryError(f"{path} is in the folder that holds the histories. Write to another place.")
        if name := data.get(path.resolve()):
            raise QueryError(f"{path} is the data file of the source {name}. Write to another file.")


class HistoryFile:
    """The next version is written beside the file, and then takes its name."""

    def __init__(self, path: Path) -> None:
        self.path = path.resolve()
        self.scratch = self.path.with_name(f".{self.path.name}.part")
        self._is_written = False

    @contextmanager
    def locked(self, waiting: Callable[[], None]) -> Iterator[None]:
        """SQLite's lock works on every system, and ends with its process."""
        with self._writing():
            self.path.parent.mkdir(parents=True, exist_ok=True)
            lock = sqlite3.connect(
                self.path.with_name(f".{self.path.stem}.lock"), timeout=0.1, isolation_level=None
            )
        with closing(lock):
            self._acquire(lock, waiting)
            try:
                yield
            finally:
                with self._writing():
                    self.scratch.unlink(missing_ok=True)

    def write(self, transaction: Transaction, sql: str, state: State) -> None:
        with self._writing():
            self.scratch.unlink(missing_ok=True)
            if self.path.exists():
                self.scratch.touch(0o600)
            copy(transaction, sql, self.scratch, state)
            with self.scratch.open("rb+") as file:
                os.fsync(file.fileno())  # or a power cut could leave the name on an empty file
            if self.path.exists():
                shutil.copymode(self.path, self.scratch)
        self._is_written = True

    def land(self) -> None:
        if self._is_written:
            with self._writing():
                self.scratch.replace(self.path)

    def _acquire(self, lock: sqlite3.Connection, waiting: Callable[[], None]) -> None:
        deadline = time.monotonic() + WAIT
        while True:
            try:
                lock.execute("PRAGMA journal_mode = OFF")
                lock.execute("BEGIN EXCLUSIVE")
                return
            except sqlite3.Error as error:
                if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                    raise _unwritable(self.path, error) from error
            if time.monotonic() > deadline:
                raise HistoryError(
                    f"Another sync has held {self.path} for over {WAIT} s. Try again when it has ended."
                )
            waiting()

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.Error) as error:
            raise _unwritable(self.path, getattr(error, "strerror", error)) from error


def _unwritable(path: Path, cause: object) -> HistoryError:
    return HistoryError(
        f"Cannot write {path}: {cause}. The history is as it was. Check the folder's room and permissions."
    )
