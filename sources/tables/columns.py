"""A column of page text made into typed Arrow columns."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, cast

import pyarrow as pa

from sources.web.urls import resolve
from wrappers.tree import ValueType
from wrappers.values import convert_column

_MONEY_DIGITS, _MONEY_PLACES = 24, 4
_ARROW = {
    "text": pa.string(),
    "url": pa.string(),
    "integer": pa.int64(),
    "decimal": pa.float64(),
    "money": pa.decimal128(_MONEY_DIGITS, _MONEY_PLACES),
    "date": pa.date32(),
    "boolean": pa.bool_(),
}
JSON = "json"
"""The locale of a column whose values were numbers or booleans in JSON, and so need no reading."""


@dataclass(frozen=True)
class Typed:
    arrays: list[pa.Array]
    """One for each of the column's fields."""
    failed: Sequence[int] = ()
    hint: str | None = None


@dataclass(frozen=True)
class Column:
    name: str
    type: str = "text"
    locale: str | None = None
    hint: str | None = None
    """Why it stays text although it looks like something else."""

    @property
    def is_json_number(self) -> bool:
        return self.locale == JSON

    def fields(self) -> list[tuple[str, pa.DataType]]:
        beside = ["currency", "text"] if self.type == "money" else ["text"]
        if self.type == "text" or self.is_json_number:
            beside = []
        return [(self.name, _ARROW[self.type]), *((f"{self.name}_{each}", pa.string()) for each in beside)]

    def convert(self, texts: Sequence[str | None], bases: Sequence[str] = ()) -> Typed:
        """`bases` gives, for a `url` column, what each row's link is relative to."""
        written = _strings(texts)
        if self.type == "text":
            return Typed([written])
        if self.is_json_number:
            return Typed([written.cast(_ARROW[self.type])])
        if self.type == "url":
            links = [_link(base, text) for base, text in zip(bases, texts, strict=True)]
            broken = [index for index, link in enumerate(links) if link is None and texts[index]]
            return Typed([_strings(links), written], broken)

        converted = convert_column(cast(ValueType, self.type), texts, self.locale)
        values: list[Any] = converted.values
        failed, hint = list(converted.failed), converted.hint
        if self.type == "decimal":
            values = [None if value is None else float(value) for value in values]
        if self.type != "money":
            return Typed([pa.array(values, _ARROW[self.type]), written], failed, hint)
        if unfit := {value for value in set(values) if value is not None and not _fits_money(value)}:
            failed += [index for index, value in enumerate(values) if value in unfit]
            values = [None if value in unfit else value for value in values]
            hint = hint or f"Money keeps {_MONEY_PLACES} decimal places."
        return Typed(
            [pa.array(values, _ARROW["money"]), _strings(converted.currencies or []), written], failed, hint
        )


def _strings(texts: Sequence[str | None]) -> pa.Array:
    try:
        return pa.array(texts, pa.string())
    except UnicodeEncodeError:  # half a surrogate pair, from an escape in JSON
        return pa.array([text and text.encode(errors="replace").decode() for text in texts], pa.string())


def _link(base: str, text: str | None) -> str | None:
    try:
        return resolve(base, text) if text else None
    except ValueError:
        return None


def _fits_money(value: Decimal) -> bool:
    return value.adjusted() < _MONEY_DIGITS - _MONEY_PLACES and value == round(value, _MONEY_PLACES)
