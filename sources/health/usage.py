"""Which nodes of a source's wrapper a query rests on, given the columns that it uses."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from typing import TYPE_CHECKING

from wrappers.tree import NodePath

if TYPE_CHECKING:
    from sources.catalog import Catalog
    from sources.opened_source import OpenedSource
    from sources.schema import Columns, Source
    from sources.tables.layout import Layout


def used_paths(catalog: Catalog, opened: OpenedSource, columns: Columns | None) -> frozenset[NodePath] | None:
    """Add `next`, `total` and the links that lead to other tables in use. None stands for all nodes."""
    if columns is None:
        return None
    used = {table.lower(): set(map(str.lower, names)) for table, names in columns.items()}
    waiting = [each for each in catalog.sources.values() if each.follow]
    while follower := next((each for each in waiting if _is_read(each, used)), None):
        waiting.remove(follower)
        assert follower.follow
        used.setdefault(follower.follow.table.lower(), set()).add(follower.follow.column.lower())
    if not any(schema.name.lower() in used for schema in opened.schemas):
        return None
    paths = set(_paths(opened.layout, (), used))
    paths |= {(name,) for name in (opened.next_field, opened.total_field) if name}
    if opened.total_field or opened.source.config.next:  # Rows are counted, and tell where paging ends.
        paths |= {(child.key,) for child in opened.layout.children if child.key}
    return frozenset(paths)


def _is_read(source: Source, tables: Collection[str]) -> bool:
    return any(f"{table}_".startswith(f"{source.name.lower()}_") for table in tables)


def _paths(layout: Layout, path: NodePath, used: Mapping[str, set[str]]) -> Iterator[NodePath]:
    if (names := used.get(layout.table.lower())) is not None:
        if path:
            yield path
        for column in layout.columns:
            if any(name.lower() in names for name, _ in column.fields()):
                yield (*path, column.name)
    for child in layout.children:
        yield from _paths(child, (*path, child.key or ""), used)
