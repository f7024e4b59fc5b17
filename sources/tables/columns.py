"""A column of page text made into typed Arrow columns."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, cast

import pyarrow as pa
import pyarrow.compute as pc

from sources.tables.links import resolved
from wrappers.values.conversion import UNSETTLED, convert_column
from wrappers.values.numbers import POINT, spelled_like
from wrappers.values.types import ValueType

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
_WHOLE = r"^(0|-?[1-9][0-9]{0,14})$"
_POINTED = r"^(0|-?[1-9][0-9]{0,11})(\.[0-9]{1,2})?$"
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

    def convert(
        self,
        texts: Sequence[str | None],
        bases: Sequence[str] = ("",),
        pages: pa.Array | None = None,
        charsets: Sequence[str] = (),
    ) -> Typed:
        """A `url` is relative to the one of `bases` that `pages` has for its row, or else to the first."""
        written = _strings(texts)
        if self.type == "text":
            return Typed([written])
        if self.is_json_number:
            return Typed([written.cast(_ARROW[self.type])])
        if self.type == "url":
            links = resolved(written, bases, pa.repeat(0, len(texts)) if pages is None else pages, charsets)
            broken = links.is_null().to_pylist() if links.null_count > written.null_count else ()
            return Typed([links, written], [at for at, is_null in enumerate(broken) if is_null and texts[at]])
        if self._is_plain(written):
            return Typed([written.cast(_ARROW[self.type]), written])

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

    def _is_plain(self, written: pa.Array) -> bool:
        """Whether all are numbers as programs write them, which Arrow converts by itself."""
        if self.type not in ("integer", "decimal"):
            return False
        has_point = not self.locale or self.locale == UNSETTLED or spelled_like(self.locale) == POINT
        pattern = _POINTED if self.type == "decimal" and has_point else _WHOLE
        return bool(pc.all(pc.match_substring_regex(written, pattern)).as_py())


def _strings(texts: Sequence[str | None]) -> pa.Array:
    try:
        return pa.array(texts, pa.string())
    except UnicodeEncodeError:  # half a surrogate pair, from an escape in JSON
        return pa.array([text and text.encode(errors="replace").decode() for text in texts], pa.string())


def _fits_money(value: Decimal) -> bool:
    return value.adjusted() < _MONEY_DIGITS - _MONEY_PLACES and value == round(value, _MONEY_PLACES)
