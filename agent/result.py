"""The answer to a query, held in memory, and the account of how it was come by."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING, Any

import duckdb
import pyarrow as pa

from agent.formats import distinct, tabulated
from agent.mediator.database import translated
from agent.problems import Account
from agent.rows import Rows
from wrappers.errors import SkiptoError

if TYPE_CHECKING:
    import pandas

_ROWS_IN_REPR = 20


class Result:
    """It can be read any number of times, and outlives its agent and later queries."""

    def __init__(self, rows: Rows, account: Account) -> None:
        self.columns = rows.columns
        self.types = rows.types
        self.problems = account.problems
        self.complete = account.complete
        self.requests = account.requests
        self.cache_hits = account.cache_hits
        empty, *batches = rows.batches()
        self._table = pa.Table.from_batches(
            [each for table in batches for each in table.to_batches()], empty.schema
        )

    def fetchall(self) -> list[tuple[Any, ...]]:
        """Every row, with the Python values that DuckDB gives."""
        with replayed(self) as rows:
            return list(rows)

    def to_arrow(self) -> pa.Table:
        return self._table

    def df(self) -> pandas.DataFrame:
        try:
            import pandas  # noqa: F401
        except ImportError:
            raise SkiptoError(
                "result.df() needs pandas. In skipto's folder, run: pip install '.[pandas]'"
            ) from None
        with replayed(self) as rows, translated():
            return rows.relation.df().set_axis(distinct(self.columns), axis="columns")

    def __iter__(self) -> Iterator[tuple[Any, ...]]:
        return iter(self.fetchall())

    def __len__(self) -> int:
        return int(self._table.num_rows)

    def __repr__(self) -> str:
        with replayed(self) as rows:
            first = [row for row, _ in zip(rows, range(_ROWS_IN_REPR), strict=False)]
        partial = "" if self.complete else ", incomplete"
        return f"{tabulated(self.columns, first)}({len(self):,} row{'s' * (len(self) != 1)}{partial})"


@contextmanager
def replayed(result: Result) -> Iterator[Rows]:
    """Arrow lacks some of DuckDB's types (a sum of integers arrives as a decimal), so they are cast back."""
    names = [f"c{index}" for index in range(len(result.columns))]
    casts = (
        name if kind == '"NULL"' else f"{name}::{kind}"
        for name, kind in zip(names, result.types, strict=True)
    )
    with _converter().cursor() as cursor:
        with translated():
            cursor.register("answer", result.to_arrow().rename_columns(names))
        yield Rows(cursor, f"SELECT {', '.join(casts)} FROM answer", columns=result.columns)


@cache
def _converter() -> duckdb.DuckDBPyConnection:
    return duckdb.connect(config={"threads": 1})
