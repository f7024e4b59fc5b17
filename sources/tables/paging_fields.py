"""The fields of a page that `next` and `total` name."""

from __future__ import annotations

import re
from dataclasses import dataclass

from sources.config.document import nearest
from sources.config.model import NextCursor
from sources.problems import ConfigError
from sources.schema import Source
from sources.tables.layout import Layout
from sources.tables.shapes import TOP_LIST, column_name
from wrappers.tree import PLAIN, Record

_IN_ROW = re.compile(r"(.*)\[(-?\d{1,6})\]\.?([^\[\]]*)")


@dataclass(frozen=True)
class RowField:
    """`data[-1].id` is the column id in the last row of the list data."""

    rows: str
    index: int
    column: str

    def value(self, record: Record) -> str | None:
        """None if the page has no rows, and "" if the row lacks the value."""
        rows = record.get(self.rows)
        if not rows:
            return None
        row = rows[self.index] if -len(rows) <= self.index < len(rows) else None
        value = row.get(self.column) if isinstance(row, dict) else row
        return value.strip() if isinstance(value, str) else ""


@dataclass(frozen=True)
class PagingFields:
    next: str | None = None
    """The page's own field that holds the next link or the cursor."""
    cursor: RowField | None = None
    flag: str | None = None
    """What `while` names."""
    total: str | None = None


def paging_fields(source: Source, layout: Layout) -> PagingFields:
    how = source.config.next
    name, flag = (how.field, how.flag) if isinstance(how, NextCursor) else (how, None)
    in_row = _IN_ROW.fullmatch(how.field) if isinstance(how, NextCursor) else None
    return PagingFields(
        _page_field(source, layout, "next", name if isinstance(name, str) and not in_row else None),
        _row_field(source, layout, *in_row.groups()) if in_row else None,
        _page_field(source, layout, "while", flag),
        _page_field(source, layout, "total", source.config.total),
    )


def flag_in(record: Record, name: str | None) -> bool | None:
    """None if the page does not say."""
    value = (record.get(name or "") or "").strip().lower()
    return value not in ("false", "0", "no") if value else None


def _page_field(source: Source, layout: Layout, key: str, name: str | None) -> str | None:
    if name is None:
        return None
    fields = [column.name for column in layout.columns]
    if found := _find(name, fields):
        return found
    cure = ""
    if key == "next" and isinstance(source.config.next, NextCursor):
        cure = ' For a value of the last row, write `field: "LIST[-1].COLUMN"`.'
    elif key == "next":
        cure = " For a link or button by its label, write `next: {button: LABEL}`."
    raise ConfigError(
        f"{source.where}: `{key}` names {name}, which is no field of {source.name} outside its lists. "
        f"{nearest(name, fields)}{cure}"
    )


def _row_field(source: Source, layout: Layout, rows: str, index: str, column: str) -> RowField:
    lists = {child.key or "": child for child in layout.children}
    if not (key := _find(rows or TOP_LIST, list(lists))):
        raise ConfigError(
            f"{source.where}: `next` names {rows}, which is no list of {source.name}. {nearest(rows, lists)}"
        )
    columns = [each.name for each in lists[key].columns]
    found = _find(column or PLAIN, columns)
    if columns and not found:  # a JSON list has no columns until a page with rows has been read
        raise ConfigError(
            f"{source.where}: `next` names {column or PLAIN}, which is no column of {lists[key].table}. "
            f"{nearest(column, columns)}"
        )
    return RowField(key, int(index), found or column_name(column))


def _find(name: str, known: list[str]) -> str | None:
    spellings = (name.lower(), column_name(name).lower())
    return next((each for each in known if each.lower() in spellings), None)
