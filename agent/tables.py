"""What tables there are: their columns, inputs and join keys."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

from agent.errors import QueryError
from agent.mediator.database import quoted
from agent.mediator.declaring import Stored, Tables, View
from agent.mediator.expectations import verify_all
from sources.schema import Input, Source
from wrappers.errors import SkiptoError


@dataclass(frozen=True)
class TableInfo:
    name: str
    kind: Literal["pages", "list", "file", "view", "link", "changes", "history"]
    columns: dict[str, str]
    """Each column's type in DuckDB."""
    source: str | None = None
    required: tuple[str, ...] = ()
    """The inputs that a query must bind."""
    listed: dict[str, tuple[str, ...] | str] = field(default_factory=dict)
    """The other inputs, each with its values, or with the SQL that gives them."""
    joins: tuple[str, ...] = ()
    """The conditions on which it joins the tables that it comes from."""


def describe(tables: Tables, names: list[str] | None = None) -> list[TableInfo]:
    if not names:
        verify_all(tables)
    return [_info(tables, name) for name in names or tables.names()]


@dataclass
class TableListing:
    tables: list[TableInfo] = field(default_factory=list)
    parents: dict[str, str] = field(default_factory=dict)
    """For each list's table, the table that holds it."""
    failures: dict[str, str] = field(default_factory=dict)
    """For each entry of the config that cannot be queried, why."""


def describe_each(tables: Tables) -> TableListing:
    """Every table, each described by itself, so that a broken one does not hide the others."""
    listing, catalog = TableListing(), tables.catalog
    for name in (*catalog.sources, *catalog.views, *catalog.links, *catalog.history_tables):
        try:
            schemas = tables.schemas(catalog.sources[name]) if name in catalog.sources else ()
            listing.tables += describe(tables, [each.name for each in schemas] or [name])
            listing.parents |= {each.name: each.parent for each in schemas if each.parent}
        except SkiptoError as error:
            listing.failures[name] = str(error)
    return listing


def _info(tables: Tables, name: str) -> TableInfo:
    table = tables.find(name)
    if table is None:
        raise QueryError(f"There is no table {name}. {tables.nearest(name)}")
    columns = dict(tables.transaction.describe(f"FROM {quoted(table.name)}"))
    if isinstance(table, View):
        return TableInfo(table.name, "view", columns)
    if history := tables.catalog.history_tables.get(name.lower()):
        return TableInfo(table.name, "changes" if table.name == history.changes else "history", columns)
    if table.link:
        sides = {"left_key": table.link.left, "right_key": table.link.right}
        joins = tuple(f"{table.name}.{key} = {side.table}.{side.key}" for key, side in sides.items())
        return TableInfo(table.name, "link", columns, joins=joins)
    if not (table.source and table.schema):
        return TableInfo(table.name, "view", columns)
    inputs = [each for each in _inputs(tables, table.source) if each.name in table.inputs]
    return TableInfo(
        table.name,
        "file" if table.source.config.file else "list" if table.schema.parent else "pages",
        columns,
        table.source.name,
        required=tuple(each.name for each in inputs if each.required),
        listed={each.name: each.sql or each.values or () for each in inputs if not each.required},
        joins=tuple(_joins(table)),
    )


def _inputs(tables: Tables, source: Source) -> tuple[Input, ...]:
    parent = tables.catalog.followed(source)
    return _inputs(tables, parent) if parent else source.inputs


def _joins(table: Stored) -> Iterator[str]:
    if table.schema and table.schema.parent:
        yield f"{table.name}._parent_id = {table.schema.parent}._id"
    elif table.source and (follow := table.source.follow):
        pairs = [("_url", follow.column), *((name, name) for name in table.inputs)]
        yield " AND ".join(f"{table.name}.{ours} = {follow.table}.{theirs}" for ours, theirs in pairs)
