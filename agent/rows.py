"""An answer as DuckDB gives it, a batch at a time."""

from __future__ import annotations

from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Any

import duckdb
import pyarrow as pa

from agent.mediator.database import Parameters, query_error, translated

_BATCH_ROWS = 8192
_INTERRUPT_AGAIN = 0.05


class Rows:
    """A query over loaded tables. It runs when its rows are read, as tuples or as Arrow."""

    def __init__(
        self,
        cursor: duckdb.DuckDBPyConnection,
        sql: str,
        parameters: Parameters = None,
        columns: list[str] | None = None,
    ) -> None:
        self._cursor, self._sql, self._parameters = cursor, sql, parameters or None
        with translated():
            self.relation = cursor.sql(sql, params=self._parameters)
        self.columns = columns or self.relation.columns
        self.types = [str(each) for each in self.relation.types]
        self.count = 0
        """How many have been read."""

    def __iter__(self) -> Iterator[tuple[Any, ...]]:
        with translated(), ThreadPoolExecutor(1) as pool:
            self._awaited(pool.submit(self._cursor.execute, self._sql, self._parameters))
            while rows := self._awaited(pool.submit(self._cursor.fetchmany, _BATCH_ROWS)):
                self.count += len(rows)
                yield from rows

    def batches(self) -> Iterator[pa.Table]:
        """The first is empty, so that an answer without rows has its schema too."""
        try:
            with translated(), ThreadPoolExecutor(1) as pool:
                reader = self._awaited(pool.submit(self.relation.to_arrow_reader, _BATCH_ROWS * 2))
                yield reader.schema.empty_table().rename_columns(self.columns)
                while (batch := self._awaited(pool.submit(next, reader, None))) is not None:
                    self.count += batch.num_rows
                    yield pa.Table.from_batches([batch]).rename_columns(self.columns)
        except (OSError, pa.ArrowException) as error:  # how Arrow passes on an error of DuckDB's
            raise query_error(error) from error

    def _awaited(self, work: Future[Any]) -> Any:
        """A streaming DuckDB can be deaf to Ctrl-C, so it works in another thread while this one listens."""
        try:
            return work.result()
        finally:
            while not work.done():
                self._cursor.interrupt()
                wait([work], _INTERRUPT_AGAIN)
