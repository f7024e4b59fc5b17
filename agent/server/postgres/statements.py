"""A client's SQL as text: its statements, its words, and the places of its parameters."""

from __future__ import annotations

import re
from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

import duckdb

_NAME = re.compile(r'"(?:[^"]|"")*"|\w+|\S')
_SCHEMA = ("public", '"public"')


class Token(NamedTuple):
    start: int
    text: str
    """In lower case. Of a text constant or an operator, only the first character."""

    @property
    def end(self) -> int:
        return self.start + len(self.text)


def tokens(sql: str) -> list[Token]:
    """DuckDB says where each begins, so a semicolon in a text or a comment is none."""
    data, found, at, done = sql.encode(), [], 0, 0
    for offset, kind in duckdb.tokenize(sql):
        at, done = at + len(data[done:offset].decode(errors="ignore")), offset
        if kind.name != "comment" and (word := _NAME.match(sql, at)):
            found.append(Token(at, "'" if kind.name == "string_const" else word[0].lower()))
    return found


def split(sql: str) -> list[str]:
    """Each statement as it was written, from its first word."""
    found, start = [], None
    for token in (*tokens(sql), Token(len(sql), ";")):
        if token.text != ";":
            start = token.start if start is None else start
        elif start is not None:
            found.append(sql[start : token.start].rstrip())
            start = None
    return found


def without_schema(sql: str) -> str:
    """The catalog shows the tables in `skipto.public`, so tools write that before their names."""
    if "public" not in sql.lower():
        return sql
    words = [Token(0, ""), *tokens(sql), Token(len(sql), "")]
    if any(
        one.text in _SCHEMA and after.text != "." and before.text in ("as", "from", "join")
        for before, one, after in zip(words, words[1:], words[2:], strict=False)
    ):
        return sql  # it is a table's name or alias
    for at, (one, after) in reversed(list(enumerate(pairwise(words)))):
        if one.text in _SCHEMA and after.text == ".":
            has_database = words[at - 1].text == "." and words[at - 2].text.strip('"') == "skipto"
            sql = sql[: words[at - 2 * has_database].start] + sql[after.end :]
    return sql


class Place(NamedTuple):
    """Where `$number` stands. In `= ANY($1)` it is an array, and the place takes in the brackets."""

    number: int
    start: int
    end: int
    is_array: bool


def places(sql: str) -> list[Place]:
    words = [Token(0, "")] * 2 + tokens(sql) + [Token(0, "")] if "$" in sql else []
    found = []
    for at, (sign, number) in enumerate(pairwise(words)):
        if sign.text == "$" and number.text.isdecimal():
            is_array = words[at - 2].text in ("any", "all") and (words[at - 1].text, words[at + 2].text) == (
                "(",
                ")",
            )
            first, last = (words[at - 2], words[at + 2]) if is_array else (sign, number)
            found.append(Place(int(number.text), first.start, last.end, is_array))
    return found


def filled(sql: str, found: list[Place], text: Callable[[Place], str]) -> str:
    for place in reversed(found):
        sql = f"{sql[: place.start]} {text(place)} {sql[place.end :]}"
    return sql
