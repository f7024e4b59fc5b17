"""A column of page text made into typed Arrow columns."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Context, Decimal
from typing import Any, NamedTuple, cast

import pyarrow as pa
import pyarrow.compute as pc

from sources.tables.links import resolved
from wrappers.values.conversion import convert_column
from wrappers.values.locales import is_unsettled
from wrappers.values.numbers import POINT, fits_double, spelled_like
from wrappers.values.types import ValueType

EXACT = "exact"
"""The type of JSON numbers among which are fractions, and integers too long for a double."""
_ARROW = {
    "text": pa.string(),
    "url": pa.string(),
    "integer": pa.int64(),
    "decimal": pa.float64(),
    "money": pa.decimal128(24, 4),
    EXACT: pa.decimal128(38, 18),
    "date": pa.date32(),
    "timestamp": pa.timestamp("us"),
    "boolean": pa.bool_(),
}
_WIDE = Context(prec=39)
_UNITS = {each.scale: Decimal(1).scaleb(-each.scale) for each in (_ARROW["money"], _ARROW[EXACT])}
_WHOLE = r"^(0|-?[1-9][0-9]{0,14})$"
_POINTED = r"^(0|-?[1-9][0-9]{0,11})(\.[0-9]{1,2})?$"
JSON = "json"
"""The locale of a column whose values were numbers or booleans in JSON, and so need no reading."""


class Pages(NamedTuple):
    """The pages that a column's texts stood on."""

    of_rows: pa.Array
    """For each text, its page's place in the other two."""
    bases: Sequence[str] = ("",)
    languages: Sequence[str | None] = (None,)


@dataclass(frozen=True)
class Typed:
    arrays: list[pa.Array]
    """One for each of the column's fields."""
    failed: Sequence[int] = ()
    hints: Mapping[int, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Column:
    name: str
    type: str = "text"
    stored: str | None = None
    """The locale that came with the type: the wrapper's, or `JSON`."""
    locale: str | None = None
    """The config's."""
    hint: str | None = None
    """Why it stays text although it looks like something else."""

    @property
    def is_json_number(self) -> bool:
        return self.stored == JSON

    def fields(self) -> list[tuple[str, pa.DataType]]:
        beside = ["currency", "text"] if self.type == "money" else ["text"]
        if self.type == "text" or self.is_json_number:
            beside = []
        return [(self.name, _ARROW[self.type]), *((f"{self.name}_{each}", pa.string()) for each in beside)]

    def convert(self, texts: Sequence[str | None], pages: Pages | None = None) -> Typed:
        """Without `pages`, all the texts are of one page."""
        written, arrow = _strings(texts), _ARROW[self.type]
        if self.type == "text":
            return Typed([written])
        beside = [] if self.is_json_number else [written]
        pages = pages or Pages(pa.repeat(0, len(texts)))
        if self.type == "url":
            links = resolved(written, pages.bases, pages.of_rows)
            broken = links.is_null().to_pylist() if links.null_count > written.null_count else ()
            return Typed([links, written], [at for at, is_null in enumerate(broken) if is_null and texts[at]])
        if self._is_plain(written):
            return Typed([written.cast(arrow), *beside])

        converted = convert_column(
            "decimal" if self.type == EXACT else cast(ValueType, self.type),
            texts,
            self.locale,
            stored=None if self.is_json_number else self.stored,
            pages=pages.of_rows.to_pylist(),
            languages=pages.languages,
        )
        values: list[Any] = converted.values
        failed, hints = list(converted.failed), converted.hints
        if unfit := {each for each in set(values) if isinstance(each, Decimal) and not _fits(each, arrow)}:
            room = f"keeps {arrow.scale} decimal places" if self.type != "decimal" else "would round it"
            for index in (index for index, value in enumerate(values) if value in unfit):
                values[index], hints[index] = None, f"The type {room}. `types:` can make the column text."
                failed.append(index)
        if self.type == "decimal":
            values = [None if value is None else float(value) for value in values]
        if self.type == "money":
            beside.insert(0, _strings(converted.currencies or []))
        return Typed([pa.array(values, arrow), *beside], failed, hints)

    def _is_plain(self, written: pa.Array) -> bool:
        """Whether all are numbers as programs write them, which Arrow converts by itself."""
        if self.is_json_number:
            return self.type != EXACT
        if self.type not in ("integer", "decimal"):
            return False
        locale = self.locale or self.stored
        has_point = not locale or is_unsettled(locale) or spelled_like(locale) == POINT
        pattern = _POINTED if self.type == "decimal" and has_point else _WHOLE
        return bool(pc.all(pc.match_substring_regex(written, pattern)).as_py())


def exact_type(numbers: Sequence[Decimal]) -> pa.DataType:
    """A decimal type that has room for every digit of them, or else text."""
    places = max(0, *(-int(each.as_tuple().exponent) for each in numbers))
    digits = max(each.adjusted() + 1 for each in numbers) + places
    return pa.decimal128(38, places) if max(digits, places) <= 38 else pa.string()


def _strings(texts: Sequence[str | None]) -> pa.Array:
    try:
        return pa.array(texts, pa.string())
    except UnicodeEncodeError:  # half a surrogate pair, from an escape in JSON
        return pa.array([text and text.encode(errors="replace").decode() for text in texts], pa.string())


def _fits(value: Decimal, arrow: pa.DataType) -> bool:
    if not isinstance(arrow, pa.Decimal128Type):
        return fits_double(value)
    is_small = value.adjusted() < arrow.precision - arrow.scale
    return is_small and value == _WIDE.quantize(value, _UNITS[arrow.scale])
