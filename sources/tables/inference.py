"""The type of a CSV column: the one that all its cells have, and text where that would lose anything."""

import re
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from sources.tables.columns import Column, exact_type
from wrappers.values.conversion import convert_column, locale_hint
from wrappers.values.evidence import Evidence, read
from wrappers.values.inference import infer_locale, infer_type, settled_type, stored_locale
from wrappers.values.locales import is_unsettled
from wrappers.values.numbers import COMMA, POINT, fits_double

_SAMPLE = 200
_CONVERTED = ("integer", "decimal", "date")
_NO_VALUE = ("na", "n/a", "#n/a", "nan", "null", "-")
"""What programs write for an empty cell. It is NULL among numbers or dates, and text among texts."""
_INTEGER = r"^-?(0|[1-9]\d{0,17})$"
_DECIMAL = r"^-?(0|[1-9]\d{0,14})(\.\d+)?([eE][-+]\d{1,2})?$"
_LONG_DECIMAL = r"^-?(0|[1-9]\d*)(\.\d+)?([eE][-+]\d{1,2})?$"
_BOOLEAN = r"^(?i:true|false)$"
_MOMENT = r"^\d{4}-\d\d-\d\d[ T]\d\d:\d\d(:\d\d(\.\d{1,6})?)?"
_ROW_NUMBER = re.compile(r"(?:^|[\W_])(?:id|key|no|nr|num|number)$|[a-z](?-i:Id|ID)$", re.IGNORECASE)


@dataclass
class Sheet:
    """The text of one or more CSV files, and what it shows of its spelling."""

    table: pa.Table
    separators: set[str]
    locale: str | None

    @property
    def is_dotted(self) -> bool:
        """Where commas separate the cells, a point is a decimal point."""
        return self.separators == {","} and not self.locale

    def has_numerals(self, cells: pa.Array) -> bool:
        """Whether these are numbers as programs write them."""
        return self.is_dotted and _all_match(cells, _LONG_DECIMAL)

    @cached_property
    def spelling(self) -> str | None:
        """The decimal mark that its columns prove, if they agree."""
        samples = (pc.drop_null(each[:_SAMPLE]).to_pylist() for each in self.table.columns)
        proved = {
            infer_locale("decimal", each)
            for each in samples
            if infer_type("", each) in ("integer", "decimal")
        }
        return next((each for each in (POINT, COMMA) if proved & {POINT, COMMA} == {each}), None)


def typed_column(name: str, cells: pa.ChunkedArray, sheet: Sheet) -> tuple[pa.ChunkedArray, str | None]:
    """The column in its type or, if it stays text against appearances, the reason."""
    values = pc.if_else(pc.is_in(pc.utf8_lower(cells), pa.array(_NO_VALUE)), None, cells)
    distinct = pc.drop_null(pc.unique(values))
    if not len(distinct):
        return cells, None
    # On a page an `id` is a name; in a file of one's own it is a row number, and sorts as one.
    is_row_number = _ROW_NUMBER.search(name) and _all_match(distinct, _INTEGER)
    if not is_row_number and infer_type(name, ["1"]) == "text":
        return cells, None
    kind = infer_type("", distinct[:_SAMPLE].to_pylist())
    try:
        if plain := _plain_type(distinct, kind, sheet.is_dotted):
            return (pc.utf8_lower(values) if plain == pa.bool_() else values).cast(plain), None
    except pa.ArrowInvalid:  # the thirteenth month
        return cells, None

    if sheet.has_numerals(distinct) and not _all_match(distinct, r"^-?\d+$"):
        numbers = list(map(Decimal, distinct.to_pylist()))
        return _array(numbers, Column(name, "decimal")).take(pc.index_in(values, distinct)), None

    texts = distinct.to_pylist() if kind in _CONVERTED else []
    if (kind := infer_type("", texts)) not in _CONVERTED:
        return cells, odd_cell(name, values)
    stored, locale = stored_locale(kind, texts), sheet.locale
    if not locale and is_unsettled(stored) and settled_type(kind, stored, sheet.spelling) == "integer":
        kind, stored = "integer", sheet.spelling  # other columns can show thousands, but no fraction
    # Files with different separators are of different origins, and prove nothing of each other.
    if not locale and (is_unsettled(stored) or len(sheet.separators) > 1):
        evidence = Evidence(kind)
        ambiguous = next((text for text in texts if read(text, evidence).is_ambiguous), None)
        if ambiguous or is_unsettled(stored):
            return cells, locale_hint(kind, ambiguous)
    kind = settled_type(kind, stored, locale)
    for each in (kind, "decimal") if kind == "integer" else (kind,):
        converted = convert_column(each, texts, locale, stored=stored)
        if not converted.failed:
            return _array(converted.values, Column(name, each)).take(pc.index_in(values, distinct)), None
    at = converted.failed[0]
    if locale and at in converted.hints:
        return cells, f"{texts[at]!r} is no {kind} in the locale {locale}."
    return cells, _stray(name, cells, pc.index(cells, texts[at]).as_py(), kind)


def _array(values: list[Any], column: Column) -> pa.Array:
    if column.type != "decimal":
        return pa.array(values, column.fields()[0][1])
    if all(map(fits_double, values)):
        return pa.array(map(float, values), pa.float64())
    return pa.array([f"{each:f}" for each in values]).cast(exact_type(values))


def _all_match(texts: pa.Array, pattern: str) -> bool:
    return bool(pc.all(pc.match_substring_regex(texts, pattern)).as_py())


def _plain_type(distinct: pa.Array, kind: str, dotted: bool) -> pa.DataType | None:
    """The type of cells that are written as programs write them, which Arrow can convert by itself."""
    if _all_match(distinct, _BOOLEAN):
        return pa.bool_()
    for ending, zone in (("$", None), (r"(Z|[-+]\d\d(:?\d\d)?)$", "UTC")):
        if _all_match(distinct, _MOMENT + ending):
            return pa.timestamp("us", zone)
    if _all_match(distinct, _INTEGER):
        return pa.int64() if kind == "integer" else None
    return pa.float64() if dotted and _all_match(distinct, _DECIMAL) else None


def odd_cell(name: str, cells: pa.ChunkedArray) -> str | None:
    """Numbers that a stray word has made text would sort and compare as text, so the word is pointed out."""
    is_odd = pc.invert(pc.match_substring_regex(cells, r"^[-+]?[\d.,]+$"))
    odd = pc.sum(is_odd).as_py()
    if not odd or 4 * odd > len(cells) - cells.null_count:
        return None
    return _stray(name, cells, pc.index(is_odd, True).as_py(), "decimal")


def _stray(name: str, cells: pa.ChunkedArray, row: int, kind: str) -> str:
    others = "dates" if kind == "date" else "numbers"
    return (
        f"Row {row + 1} has {cells[row].as_py()[:80]!r} among {others}. Set `types: {{{name}: {kind}}}` to "
        "make that NULL, or `text` to leave it."
    )
