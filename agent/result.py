"""The answer to a query, held in memory, and the account of how it was come by."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from html import escape
from itertools import islice
from typing import TYPE_CHECKING, Any

import duckdb
import pyarrow as pa

from agent.errors import QueryError
from agent.formats import as_text, distinct, tabulated
from agent.mediator.database import translated
from agent.problems import Account, summary
from agent.rows import Rows
from wrappers.errors import SkiptoError

if TYPE_CHECKING:
    import pandas

_ROWS_IN_REPR = 20
_CELL_IN_HTML = 200


class Result:
    """It can be read any number of times, and outlives its agent and later queries."""

    def __init__(self, rows: Rows, account: Account, max_bytes: int | None = None) -> None:
        self.columns = rows.columns
        self.types = rows.types
        self.problems = account.problems
        self.complete = account.complete
        self.requests = account.requests
        self.cache_hits = account.cache_hits
        tables, size = [], 0
        for table in rows.batches():
            tables.append(table)
            if max_bytes is not None and (size := size + table.nbytes) > max_bytes:
                raise QueryError(
                    f"The answer is larger than {max_bytes / 2**20:,.0f} MiB, the config's `memory`. "
                    "Narrow the query, or write the answer to a file with `skipto query -o`."
                )
        self._table = pa.Table.from_batches(
            [each for table in tables[1:] for each in table.to_batches()], tables[0].schema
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
        return f"{tabulated(self.columns, self._first())}({self._size()})"

    def _repr_html_(self) -> str:
        """For notebooks. MathJax would read two prices in a row as a formula, unless a class says not to."""

        def row(tag: str, values: Iterable[Any]) -> str:
            texts = ("NULL" if each is None else as_text(each) for each in values)
            cells = (text[:_CELL_IN_HTML] + "…" * (len(text) > _CELL_IN_HTML) for text in texts)
            return f"<tr>{''.join(f'<{tag}>{escape(cell)}</{tag}>' for cell in cells)}</tr>"

        body = "".join(row("td", each) for each in self._first())
        shown = f"; the first {_ROWS_IN_REPR} are shown" * (len(self) > _ROWS_IN_REPR)
        problems = f"<pre>{escape(summary(self.problems))}</pre>" * bool(self.problems)
        return (
            f'<div class="tex2jax_ignore mathjax_ignore"><table><thead>{row("th", self.columns)}</thead>'
            f"<tbody>{body}</tbody></table><p>{self._size()}{shown}</p>{problems}</div>"
        )

    def _first(self) -> list[tuple[Any, ...]]:
        with replayed(self) as rows:
            return list(islice(rows, _ROWS_IN_REPR))

    def _size(self) -> str:
        return f"{len(self):,} row{'s' * (len(self) != 1)}{'' if self.complete else ', incomplete'}"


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
