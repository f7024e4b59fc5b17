"""The type of a CSV column: the one that all its cells have, and text where that would lose anything."""

import re

import pyarrow as pa
import pyarrow.compute as pc

from sources.tables.columns import Column
from wrappers.values.conversion import UNSETTLED, infer_locale, infer_type, locale_hint

_SAMPLE = 200
_CONVERTED = ("integer", "decimal", "date")
_NO_VALUE = ("na", "n/a", "#n/a", "nan", "null", "-")
"""What programs write for an empty cell. It is NULL among numbers or dates, and text among texts."""
_INTEGER = r"^-?(0|[1-9]\d{0,17})$"
_DECIMAL = r"^-?(0|[1-9]\d{0,14})(\.\d+)?([eE][-+]\d{1,2})?$"
_BOOLEAN = r"^(?i:true|false)$"
_MOMENT = r"^\d{4}-\d\d-\d\d[ T]\d\d:\d\d(:\d\d(\.\d{1,6})?)?"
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

    texts = distinct.to_pylist() if kind in _CONVERTED else []
    if (kind := infer_type("", texts)) not in _CONVERTED:
        return cells, _odd_cell(name, values)
    locale = locale or infer_locale(kind, texts)
    if locale == UNSETTLED:
        return cells, locale_hint(kind)
    for each in (kind, "decimal") if kind == "integer" else (kind,):
        typed = Column(name, each, locale).convert(texts)
        if not typed.failed:
            return typed.arrays[0].take(pc.index_in(values, distinct)), None
    return cells, f"{texts[typed.failed[0]]!r} is no {kind} in the locale {locale}."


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
