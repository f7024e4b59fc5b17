"""Parquet files that are not yet part of an export, and the receipts that say which of them count.

Every attempt at a batch writes files of its own. Only those on the one receipt that was accepted are
published, so a batch that ran twice, or half, gives its rows once.
"""

from __future__ import annotations

import json
import secrets
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, dataclass, field
from functools import cache
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from agent.errors import ExportError
from sources.problems import Problem

_GROUP_BYTES = 2**24
_READ_ROWS = 16384


class Part(NamedTuple):
    name: str
    rows: int
    size: int


@dataclass
class Receipt:
    """What one batch gave."""

    parts: dict[str, Part]
    pages: int = 0
    complete: bool = True
    kinds: list[tuple[Problem, int]] = field(default_factory=list)
    """The first of each kind of problem in its `_problems` part, and how many there are."""
    general: list[Problem] = field(default_factory=list)
    """Problems of no one page, which other batches may meet too."""
    reached: tuple[int, int] | None = None
    digest: str = ""
    """Of its files, as they were before it read them."""


@dataclass(frozen=True)
class Staging:
    """A folder that every worker can write to."""

    system: Any
    path: str

    def write(self, batches: Iterable[Mapping[str, pa.Table]]) -> dict[str, Part]:
        """One file for each table that has rows."""
        files: dict[str, _Writer] = {}
        with self.writing(), ExitStack() as stack:
            for batch in batches:
                for table, rows in batch.items():
                    if rows.num_rows:
                        if table not in files:
                            files[table] = _Writer(self, rows.schema, stack)
                        files[table].add(rows)
            return {table: writer.finish() for table, writer in files.items()}

    def write_empty(self, schema: pa.Schema) -> Part:
        with self.writing(), ExitStack() as stack:
            return _Writer(self, schema, stack).finish()

    def read(self, parts: Iterable[Part]) -> Iterator[pa.RecordBatch]:
        for part in parts:
            with self.writing(), self.system.open(self.place(part.name), "rb") as file:
                yield from pq.ParquetFile(file).iter_batches(_READ_ROWS, use_threads=False)

    def place(self, name: str) -> str:
        return f"{self.path}/{name}"

    def sizes(self) -> dict[str, int]:
        with self.writing():
            self.system.invalidate_cache()
            return {
                each["name"].rpartition("/")[2]: each["size"]
                for each in self.system.ls(self.path, detail=True)
            }

    def keep(self, key: str, receipt: Receipt) -> None:
        with self.writing():
            self.system.pipe_file(self.place(f"{key}.json"), json.dumps(asdict(receipt)).encode())

    def kept(self, key: str, sizes: Mapping[str, int]) -> Receipt | None:
        """The receipt of an earlier run, if it and its files were written to the end."""
        if f"{key}.json" not in sizes:
            return None
        try:
            saved = json.loads(self.system.cat_file(self.place(f"{key}.json")))
            receipt = Receipt(
                {table: Part(*part) for table, part in saved["parts"].items()},
                saved["pages"],
                saved["complete"],
                [(Problem(**first), count) for first, count in saved["kinds"]],
                [Problem(**each) for each in saved["general"]],
                saved["reached"] and tuple(saved["reached"]),
            )
        except (OSError, ValueError, KeyError, TypeError):
            return None
        is_whole = all(sizes.get(part.name) == part.size for part in receipt.parts.values())
        return receipt if is_whole and receipt.complete else None

    @contextmanager
    def writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise ExportError(
                f"Cannot write to {self.path.rpartition('/')[0]}: {error.strerror or error}. Check that "
                "it is writable and not full, and that every worker reaches it under this name."
            ) from error


@cache
def _check_storable(schema: pa.Schema) -> None:
    for column in schema:
        try:
            pq.write_table(pa.schema([column]).empty_table(), pa.BufferOutputStream())
        except pa.ArrowNotImplementedError as error:
            raise ExportError(
                f"Parquet, through which every export goes, cannot hold the column {column.name} "
                f"({column.type}). Cast it to VARCHAR in its view."
            ) from error


class _Writer:
    """Gathers small batches into row groups of a useful size."""

    def __init__(self, staging: Staging, schema: pa.Schema, stack: ExitStack) -> None:
        _check_storable(schema)
        self._name = f"{secrets.token_hex(12)}.part"
        self._file = stack.enter_context(staging.system.open(staging.place(self._name), "wb"))
        self._writer = stack.enter_context(pq.ParquetWriter(self._file, schema, compression="zstd"))
        self._waiting: list[pa.Table] = []
        self._bytes = self._rows = 0

    def add(self, rows: pa.Table) -> None:
        self._waiting.append(rows)
        self._bytes += rows.nbytes
        self._rows += rows.num_rows
        if self._bytes > _GROUP_BYTES:
            self._flush()

    def finish(self) -> Part:
        self._flush()
        self._writer.close()
        return Part(self._name, self._rows, self._file.tell())

    def _flush(self) -> None:
        if self._waiting:
            self._writer.write_table(pa.concat_tables(self._waiting))
        self._waiting, self._bytes = [], 0
