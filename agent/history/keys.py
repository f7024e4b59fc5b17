"""Finding the keys that are NULL or repeated, and showing their rows."""

from __future__ import annotations

from collections.abc import Sequence
from textwrap import indent

from agent.formats import lines
from agent.mediator.database import Transaction, quoted

_ROWS_SHOWN = 6
_WIDTH = 160


def bad_keys(transaction: Transaction, rows: str, key: Sequence[str]) -> str | None:
    """What is wrong with the key in these rows, as the end of a sentence. `rows` stands after FROM."""
    columns = [name.lower() for name, _ in transaction.describe(f"FROM {rows}")]
    if lacking := [name for name in key if name not in columns]:
        return (
            f"is NULL in every row, since there is no column {lacking[0]}."
            if _count(transaction, f"FROM {rows}")
            else None
        )
    names = ", ".join(map(quoted, key))
    other = next((name for name in columns if name not in key and not name.startswith("_")), None)
    shown = [name for name in dict.fromkeys([*key, other, "_source", "_url"]) if name and name in columns]
    select = f"SELECT {', '.join(map(quoted, shown))} FROM {rows}"
    nulls = " OR ".join(f"{quoted(name)} IS NULL" for name in key)
    repeated = f"SELECT {names} FROM {rows} GROUP BY ALL HAVING count(*) > 1"
    for how, sql in (
        ("is NULL", f"{select} WHERE {nulls}"),
        ("is repeated", f"{select} SEMI JOIN ({repeated}) USING ({names})"),
    ):
        if count := _count(transaction, sql):
            first = transaction.run(f"{sql} ORDER BY ALL LIMIT {_ROWS_SHOWN}")
            table = indent("".join(lines(shown, first, "table", width=_WIDTH)), "    ").rstrip()
            more = f"\n    ... and {count - len(first):,} more" if count > len(first) else ""
            return f"{how} in {count:,} row{'s' * (count != 1)}:\n{table}{more}"
    return None


def _count(transaction: Transaction, sql: str) -> int:
    return int(transaction.run(f"SELECT count(*) FROM ({sql})")[0][0])
