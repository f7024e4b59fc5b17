"""The type of a CSV column: the one that all its cells have, and text where that would lose anything."""

import re
from collections.abc import Sequence
from decimal import Decimal
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from sources.tables.columns import Column, exact_type
from wrappers.values.conversion import convert_column, locale_hint
from wrappers.values.inference import infer_type, settled_type, stored_locale
from wrappers.values.locales import is_unsettled
from wrappers.values.numbers import fits_double

_SAMPLE = 200
_CONVERTED = ("integer", "decimal", "date")
_NO_VALUE = ("na", "n/a", "#n/a", "nan", "null", "-")
"""What programs write for an empty cell. It is NULL among numbers or dates, and text among texts."""
_INTEGER = r"^-?(0|[1-9]\d{0,17})$"
_DECIMAL = r"^-?(0|[1-9]\d{0,14})(\.\d+)?([eE][-+]\d{1,2})?$"
_LONG_DECIMAL = r"^-?(0|[1-9]\d*)(\.\d+)?([eE][-+]\d{1,2})?$"
_BOOLEAN = r"^(?i:true|false)$"
_MOMENT = r"^\d{4}-\d\d-\d\d[ T]\d\d:\d\d(:\d\d(\.\d{1,6})?)?"
_YEAR = re.compile("(1[89]|20)[0-9]{2}")
_ROW_NUMBER = re.compile(r"(?:^|[\W_])(?:id|key|no|nr|num|number)$|[a-z](?-i:Id|ID)$", re.IGNORECASE)


def typed_column(
    name: str, cells: pa.ChunkedArray, locale: str | None, dotted: bool
) -> tuple[pa.ChunkedArray, str | None]:
    """The column in its type or, if it stays text against appearances, the reason.

    `dotted` says that commas separate the file's cells, and so that its points are decimal points.
    """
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
        if plain := _plain_type(distinct, kind, dotted and not locale):
            return (pc.utf8_lower(values) if plain == pa.bool_() else values).cast(plain), None
    except pa.ArrowInvalid:  # the thirteenth month
        return cells, None

    if dotted and not locale and _all_match(distinct, _LONG_DECIMAL) and not _all_match(distinct, r"^-?\d+$"):
        numbers = list(map(Decimal, distinct.to_pylist()))
        return _array(numbers, Column(name, "decimal")).take(pc.index_in(values, distinct)), None

    texts = distinct.to_pylist() if kind in _CONVERTED else []
    if (kind := infer_type("", texts)) not in _CONVERTED:
        return cells, _odd_cell(name, values)
    stored = stored_locale(kind, texts)
    if is_unsettled(stored) and not locale:
        return cells, locale_hint(kind)
    kind = settled_type(kind, stored, locale)
    for each in (kind, "decimal") if kind == "integer" else (kind,):
        converted = convert_column(each, texts, locale, stored=stored)
        if not converted.failed:
            return _array(converted.values, Column(name, each)).take(pc.index_in(values, distinct)), None
    return cells, f"{texts[converted.failed[0]]!r} is no {kind} in the locale {locale or stored}."


def looks_like_data(header: Sequence[str], columns: Sequence[pa.ChunkedArray]) -> bool:
    """Whether each column of numbers or dates is headed by one more, and those are no series of years."""
    below = [infer_type("", _digits(pc.drop_null(each[:_SAMPLE]).to_pylist())) for each in columns]
    pairs = [(name, kind) for name, kind in zip(header, below, strict=True) if name and kind != "text"]
    if not pairs or any(_family(infer_type("", _digits([name]))) != _family(kind) for name, kind in pairs):
        return False
    heads = [name for name, _ in pairs]
    are_years = all(map(_YEAR.fullmatch, heads))
    firsts = [each[0].as_py() or "" for each, kind in zip(columns, below, strict=True) if kind != "text"]
    if are_years:
        return len(heads) == 1 and bool(_YEAR.fullmatch(firsts[0]))
    is_counting = heads[0] in ("0", "1") and heads == [str(int(heads[0]) + at) for at in range(len(heads))]
    return len(heads) == 1 or not is_counting


def _digits(texts: Sequence[str]) -> list[str]:
    """A zip code or an ISBN is no number, but it is as little of a column's name."""
    return ["1" if text.isdigit() else text for text in texts]


def _family(kind: str) -> str:
    return "decimal" if kind == "integer" else kind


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


def _odd_cell(name: str, cells: pa.ChunkedArray) -> str | None:
    """Numbers that a stray word has made text would sort and compare as text, so the word is pointed out."""
    is_odd = pc.invert(pc.match_substring_regex(cells, r"^[-+]?[\d.,]+$"))
    odd = pc.sum(is_odd).as_py()
    if not odd or 4 * odd > len(cells) - cells.null_count:
        return None
    row = pc.index(is_odd, True).as_py()
    return (
        f"Row {row + 1} has {cells[row].as_py()[:80]!r} among numbers. Set `types: {{{name}: decimal}}` to "
        "make that NULL, or `text` to leave it."
    )
