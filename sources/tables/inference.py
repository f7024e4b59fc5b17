"""The type of a CSV column: the one that all its cells have, and text where that would lose anything."""

import re

import pyarrow as pa
import pyarrow.compute as pc

from sources.tables.columns import Column
from wrappers.values import UNSETTLED, infer_locale, infer_type, locale_hint

_SAMPLE = 200
_INTEGER = r"^-?(0|[1-9]\d{0,17})$"
_DECIMAL = r"^-?(0|[1-9]\d{0,14})(\.\d+)?([eE][-+]?\d{1,2})?$"
_BOOLEAN = r"^(?i:true|false)$"
_MOMENT = r"^\d{4}-\d\d-\d\d[ T]\d\d:\d\d(:\d\d(\.\d{1,6})?)?"
_ROW_NUMBER = re.compile(r"(?:^|[\W_])(?:id|key|no|nr|num|number)$|[a-z](?-i:Id|ID)$", re.IGNORECASE)


def typed_column(
    name: str, cells: pa.ChunkedArray, locale: str | None, dotted: bool
) -> tuple[pa.ChunkedArray, str | None]:
    """The column in its type, and a hint if it stays text for want of a locale.

    `dotted` says that commas separate the file's cells, and so that its points are decimal points.
    """
    distinct = pc.drop_null(pc.unique(cells))
    if not len(distinct):
        return cells, None

    def all_match(pattern: str) -> bool:
        return bool(pc.all(pc.match_substring_regex(distinct, pattern)).as_py())

    if all_match(_BOOLEAN):
        return pc.equal(pc.utf8_lower(cells), "true"), None
    for ending, zone in (("$", None), (r"(Z|[-+]\d\d(:?\d\d)?)$", "UTC")):
        if all_match(_MOMENT + ending):
            try:
                return cells.cast(pa.timestamp("us", zone)), None
            except pa.ArrowInvalid:
                return cells, None

    # On a page an `id` is a name; in a file of one's own it is a row number, and sorts as one.
    kind = infer_type("" if _ROW_NUMBER.search(name) else name, distinct[:_SAMPLE].to_pylist())
    if kind == "integer" and all_match(_INTEGER):
        return cells.cast(pa.int64()), None
    if dotted and not locale and kind in ("integer", "decimal") and all_match(_DECIMAL):
        return cells.cast(pa.float64()), None
    if kind not in ("integer", "decimal", "date"):
        return cells, None

    texts = distinct.to_pylist()
    kind = infer_type("", texts)
    if kind not in ("integer", "decimal", "date"):
        return cells, None
    locale = locale or infer_locale(kind, texts)
    if locale == UNSETTLED:
        return cells, locale_hint(kind)
    for each in (kind, "decimal") if kind == "integer" else (kind,):
        typed = Column(name, each, locale).convert(texts)
        if not typed.failed:
            return typed.arrays[0].take(pc.index_in(cells, distinct)), None
    return cells, None
