"""Postgres's SQL that DuckDB would accept but silently read in another way. Drivers and ORMs write it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from agent.server.postgres.statements import Token, tokens

_WIDER = {"numeric": "DECIMAL(38, 10)", "decimal": "DECIMAL(38, 10)", "float": "DOUBLE"}
"""Without a size, DuckDB's have three decimal places, or seven digits."""
_DEPTH = {"(": 1, "[": 1, "case": 1, ")": -1, "]": -1, "end": -1}


def with_wide_casts(sql: str) -> str:
    """`x::numeric` becomes `x::DECIMAL(38, 10)`."""
    if not any(name in sql.lower() for name in _WIDER):
        return sql
    for token in reversed(list(_bare_types(sql))):
        sql = sql[: token.start] + _WIDER[token.text] + sql[token.end :]
    return sql


def with_like_escapes(sql: str, values: Sequence[Any]) -> str:
    r"""`x LIKE 'a\_b'` gets `ESCAPE '\'`, which is Postgres's default."""
    if "\\" not in sql and not any(isinstance(each, str) and "\\" in each for each in values):
        return sql
    words = [Token(0, ""), *tokens(sql), Token(len(sql), "")]
    texts = [each.text for each in words] + [""] * 2
    ends = [
        min(_after_pattern(texts, at + 1), len(words) - 1)
        for at, text in enumerate(texts)
        if text in ("like", "ilike") and texts[at - 1] not in (".", "as")
    ]
    for end in sorted(ends, reverse=True):
        if texts[end] != "escape":  # the new line ends any comment
            sql = f"{sql[: words[end].start]}\nESCAPE '\\' {sql[words[end].start :]}"
    return sql


def _bare_types(sql: str) -> Iterator[Token]:
    words = [Token(0, ""), *tokens(sql), Token(len(sql), "")]
    calls = [""]
    for before, token, after in zip(words, words[1:], words[2:], strict=False):
        if token.text == "(":
            calls.append(before.text)
        elif token.text == ")" and len(calls) > 1:
            calls.pop()
        elif token.text in _WIDER and after.text != "(":
            is_in_cast = before.text == "as" and calls[-1] in ("cast", "try_cast")
            if is_in_cast or sql.startswith("::", before.start):
                yield token


def _after_pattern(texts: list[str], at: int) -> int:
    """The place of the first word after terms that are joined by `||`, `::`, `.` or COLLATE."""
    while texts[at]:
        at += (texts[at] == "$") + (texts[at] not in _DEPTH)
        at += texts[at] == "varying"
        depth = 0
        while texts[at] and (depth or _DEPTH.get(texts[at]) == 1):
            depth += _DEPTH.get(texts[at], 0)
            at += 1
        if texts[at] not in ("|", ":", ".", "collate"):
            break
        at += 1
    return at
