"""DuckDB: one engine for a config, and one transaction, with tables of its own, for each query."""

from __future__ import annotations

import os
import re
import secrets
import tempfile
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa

from agent.errors import QueryError, UnknownColumn, UnknownTable

Parameters = Sequence[Any] | Mapping[str, Any] | None

_THREAD_MEMORY = 2**27
_LOCKED = {
    "http_proxy": "",  # DuckDB takes it from the environment, with any password
    "autoload_known_extensions": False,
    "enable_external_access": False,
    "allowed_configs": ["enable_progress_bar", "current_transaction_invalidation_policy"],
    "lock_configuration": True,
}
_NO_TABLE = re.compile(r"Table with name (.+?) does not exist")
_NO_COLUMN = re.compile(r'(?:"(.+?)" does not have a column named|Referenced column) "(.+?)"')


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def rows_of(table: str) -> str:
    """The quoted name of what lies behind a table's view."""
    return quoted(f"_rows of {table}")


def query_error(error: Exception) -> QueryError:
    text = str(error).replace("\n\n", "\n")
    if text.startswith("Out of Memory"):
        text = f"{text.splitlines()[0]}\nGive the query more, with `memory: 2GB` at the top of the config."
    return QueryError(text)


@contextmanager
def translated() -> Iterator[None]:
    """Turn DuckDB's errors into ours."""
    try:
        yield
    except duckdb.Error as error:
        if isinstance(error, duckdb.CatalogException) and (missing := _NO_TABLE.search(str(error))):
            raise UnknownTable(str(error), missing[1].strip('"')) from error
        if isinstance(error, duckdb.BinderException) and (missing := _NO_COLUMN.search(str(error))):
            raise UnknownColumn(str(error), missing[2], missing[1]) from error
        raise query_error(error) from error
    except RuntimeError as error:
        if str(error) == "Query interrupted":  # how DuckDB passes on Ctrl-C
            raise KeyboardInterrupt from None
        raise


def settings(memory: int, spill: str) -> dict[str, Any]:
    """DuckDB spills what `memory` does not hold, but each of its threads needs room of its own."""
    return {
        "memory_limit": f"{memory}B",
        "threads": max(1, min(os.cpu_count() or 1, memory // _THREAD_MEMORY)),
        "temp_directory": spill,
        "python_enable_replacements": False,
        "autoinstall_known_extensions": False,
    }


class Engine:
    """An in-memory database that holds no rows between queries, and spills to disk within one."""

    def __init__(self, memory: int, only: Sequence[Path] | None = None) -> None:
        """Given `only`, it is locked: it opens no other file or folder, and its settings cannot change."""
        self.is_locked = only is not None
        spill = Path(tempfile.gettempdir()) / f"skipto-{secrets.token_hex(8)}"
        self._connection = duckdb.connect(config=settings(memory, str(spill)))
        self._connection.create_function("similarity", _similarity, ["VARCHAR", "VARCHAR"], "DOUBLE")
        self._declared: dict[pa.Schema, str] = {}
        self._lock = threading.Lock()
        if only is not None:
            paths = {
                is_folder: [str(each) for each in only if each.is_dir() == is_folder] for is_folder in (0, 1)
            }
            for name, value in {
                "allowed_paths": paths[0],
                "allowed_directories": paths[1],
                **_LOCKED,
            }.items():
                self._connection.execute(f"SET {name} = ?", [value])

    def transaction(self) -> Transaction:
        with self._lock:
            cursor = self._connection.cursor()
        return Transaction(cursor, self._declared)

    def close(self) -> None:
        self._connection.close()


def _similarity(left: str, right: str) -> float:
    from agent.linkage.similarity import similarity

    return similarity(left, right)


class Transaction:
    """The temporary tables of one query. `now()` is the same in its plan and in its answer."""

    def __init__(self, cursor: duckdb.DuckDBPyConnection, declared: dict[pa.Schema, str]) -> None:
        """`declared` keeps each schema's columns as SQL, since asking DuckDB is the slow part of a plan."""
        self.cursor, self._declared = cursor, declared
        self.run("SET enable_progress_bar = false")
        self.run("BEGIN")
        self.run("SET current_transaction_invalidation_policy = 'SYNTACTIC_ERRORS_DO_NOT_INVALIDATE'")

    def run(self, sql: str, parameters: Parameters = None) -> list[tuple[Any, ...]]:
        with translated():
            return self.cursor.execute(sql, parameters).fetchall()

    def kinds(self, sql: str) -> list[str]:
        """The kind of each statement, such as SELECT. A PIVOT that has to find its own columns is MULTI."""
        with translated():
            return [each.type.name for each in self.cursor.extract_statements(sql)]

    def arrow(self, sql: str) -> pa.Table:
        with translated():
            return self.cursor.sql(sql).to_arrow_table()

    def describe(self, sql: str, parameters: Parameters = None) -> list[tuple[str, str]]:
        """The name and type of each column of a query, which is bound but not run."""
        with translated():
            relation = self.cursor.sql(sql, params=parameters or None)
            return list(zip(relation.columns, map(str, relation.types), strict=True))

    def create(self, table: str, schema: pa.Schema) -> None:
        """Make a view over no rows yet."""
        if (columns := self._declared.get(schema)) is None:
            with self.lending(schema.empty_table()) as lent:
                kinds = (kind for _, kind in self.describe(f"FROM {lent}"))
                columns = ", ".join(
                    f"{quoted(n)} {kind}" for n, kind in zip(schema.names, kinds, strict=True)
                )
            self._declared[schema] = columns
        self.run(f"CREATE TEMP TABLE {rows_of(table)} ({columns})")
        self.view(table, f"FROM {rows_of(table)}")

    def view(self, name: str, sql: str) -> None:
        self.run(f"CREATE OR REPLACE TEMP VIEW {quoted(name)} AS\n{sql}")

    def seal(self, table: str) -> None:
        """Keep a table's columns on show, but make a scan of it fail rather than look empty."""
        refusal = literal(f"{table} was not loaded for this query. Name it in a FROM clause.")
        self.view(
            table, f"SELECT r.* FROM (SELECT 1 WHERE error({refusal})) LEFT JOIN {rows_of(table)} r ON true"
        )

    def store(self, name: str, rows: pa.Table) -> None:
        """Make or replace a table, given its quoted name."""
        with self.lending(rows) as lent:
            self.run(f"CREATE OR REPLACE TEMP TABLE {name} AS FROM {lent}")

    def append(self, table: str, rows: pa.Table) -> None:
        """Hand rows over to DuckDB. Every row of every source comes through here."""
        if rows.num_rows:
            with self.lending(rows) as lent:
                self.run(f"INSERT INTO {rows_of(table)} FROM {lent}")

    @contextmanager
    def lending(self, rows: pa.Table) -> Iterator[str]:
        """Yield a name under which DuckDB can scan these rows, once.

        It keeps whatever it was lent until the transaction ends, so it gets a stream that lets go of them.
        """
        stream = pa.RecordBatchReader.from_batches(rows.schema, iter(rows.to_batches()))
        with translated():
            self.cursor.register("_lent", stream)
        yield "_lent"
        self.cursor.unregister("_lent")

    def interrupt(self) -> None:
        with suppress(duckdb.ConnectionException):  # it has just ended
            self.cursor.interrupt()

    def close(self) -> None:
        self.cursor.close()
