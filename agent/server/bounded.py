"""Answers small enough for a model to read. Each says what it leaves out."""

from __future__ import annotations

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from decimal import Decimal
from typing import Any

from agent.formats import as_text
from agent.mediator.answering import Request
from agent.problems import Account, by_kind
from agent.session import Session
from agent.tables import TableInfo

MAX_ROWS = 1000
ROOM = 40_000
"""Characters, for an answer's rows or a page's text."""
_CELL = 2000
_KINDS = 10
_INPUT_VALUES = 20


def answer(session: Session, request: Request, max_rows: int) -> str:
    account, room = Account(), ROOM
    shown: list[list[Any]] = []
    cuts: dict[str, None] = {}
    with session.answer(request, account) as rows:
        for row in rows:
            cells = list(map(_cell, row))
            if len(shown) == max_rows or (room := room - len(_json(cells))) < 0:
                why = "max_rows" if len(shown) == max_rows else f"the limit of {ROOM:,} characters"
                cuts[f"There are more rows than these {len(shown):,}, which reach {why}."] = None
                cuts["Aggregate, choose fewer columns, or page with ORDER BY, LIMIT and OFFSET."] = None
                break
            if any(isinstance(each, str) and len(each) > _CELL for each in cells):
                cuts[f"Values that end in … are cut at {_CELL:,} characters; substr() gives the rest."] = None
            shown.append(cells)
        columns = [[_cut(name), _cut(kind)] for name, kind in zip(rows.columns, rows.types, strict=True)]
    if len(_json(columns)) > ROOM:
        columns, shown, cuts = [], [], {"The answer has too many columns to show. Choose fewer.": None}
    kinds = by_kind((each, 1) for each in account.problems)
    if len(kinds) > _KINDS:
        cuts["There are more problems: SELECT * FROM _problems."] = None
    problems = [
        {key: value and _cut(value) for key, value in asdict(first).items()} | {"count": count}
        for first, count in kinds[:_KINDS]
    ]
    return _json(
        {
            "columns": [name for name, _ in columns],
            "types": [kind for _, kind in columns],
            "rows": shown,
            "cut": " ".join(cuts) or False,
            "problems": problems,
            "requests": account.requests,
        }
    )


def tables(found: Sequence[TableInfo], failures: Mapping[str, str]) -> str:
    described = []
    for table in found:
        listed = {
            name: values
            if isinstance(values, str) or len(values) <= _INPUT_VALUES
            else [*values[:_INPUT_VALUES], f"… and {len(values) - _INPUT_VALUES:,} more"]
            for name, values in table.listed.items()
        }
        described.append({key: value for key, value in (asdict(table) | {"listed": listed}).items() if value})
    broken = {"broken": {name: _cut(why) for name, why in failures.items()}} if failures else {}
    whole = _json({"tables": described, "cut": False, **broken})
    if len(whole) <= ROOM:
        return whole
    cut = "Only the names fit. Give `names` to see some tables' columns."
    return text(_json({"cut": cut, "broken": list(failures), "tables": [each.name for each in found]}))


def page(whole: str, start: int) -> str:
    if start >= len(whole):
        return f"[No text: the page has {len(whole):,} characters.]"
    end = start + ROOM
    more = f"\n[Cut: the page has {len(whole):,} characters. Give start={end} for the next part.]"
    return whole[start:end] + more * (len(whole) > end)


def text(whole: str) -> str:
    return whole[:ROOM] + f"\n[Cut at {ROOM:,} of {len(whole):,} characters.]" * (len(whole) > ROOM)


def _cell(value: Any) -> Any:
    """A number stays one where JSON's readers keep it exact."""
    if isinstance(value, Decimal) and Decimal(repr(float(value))) == value:
        return float(value)
    is_number = (
        isinstance(value, int | float)
        and math.isfinite(value)
        and (isinstance(value, float) or abs(value) < 2**53)
    )
    return value if value is None or is_number else _cut(as_text(value))


def _cut(value: str) -> str:
    return value[:_CELL] + "…" * (len(value) > _CELL)


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
