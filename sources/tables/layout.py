"""Which tables and columns a source's records become."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import cast

import pyarrow as pa

from sources.config.document import nearest
from sources.problems import ConfigError
from sources.schema import Source, TableSchema
from sources.tables.columns import Column
from wrappers.tree import Field, Node, NodePath
from wrappers.values.conversion import locale_hint
from wrappers.values.inference import settled_type
from wrappers.values.locales import is_unsettled
from wrappers.values.types import ValueType

TIME = pa.timestamp("us", "UTC")
_SPELLED_ALIKE = ({"integer", "decimal", "money"}, {"date", "timestamp"})


@dataclass(frozen=True)
class Layout:
    """The table of a page, or of one of its lists."""

    table: str
    columns: tuple[Column, ...]
    children: tuple[Layout, ...] = ()
    key: str | None = None
    """The list's name in its parent's record. The page's own table has none."""
    plain: bool = False
    inputs: tuple[str, ...] = ()
    unused: frozenset[str] = frozenset()
    """The fields and ids that the query at hand cannot see. They are left NULL."""

    def walk(self, parent: Layout | None = None) -> Iterator[tuple[Layout | None, Layout]]:
        yield parent, self
        for child in self.children:
            yield from child.walk(self)

    @cached_property
    def has_links(self) -> bool:
        used = (
            column for _, each in self.walk() for column in each.columns if column.name not in each.unused
        )
        return any(column.type == "url" for column in used)

    @cached_property
    def arrow(self) -> pa.Schema:
        """What people came for stands first, and provenance last."""
        fields = [field for column in self.columns for field in column.fields()]
        fields += [(name, pa.string()) for name in self.inputs]
        fields.append(("_id", pa.string()))
        if self.key is None:
            fields += [("_url", pa.string()), ("_final_url", pa.string())]
        else:
            fields += [("_parent_id", pa.string()), ("_position", pa.int64()), ("_url", pa.string())]
        return pa.schema([*fields, ("_fetched_at", TIME)])


def layout_of(table: str, nodes: tuple[Node, ...], key: str | None = None, plain: bool = False) -> Layout:
    """The layout of an EC tree, with the types that were inferred for it."""
    columns = [Column(node.name, node.type, node.locale) for node in nodes if isinstance(node, Field)]
    children = [
        layout_of(f"{table}_{node.name}", node.children, node.name, node.plain)
        for node in nodes
        if not isinstance(node, Field)
    ]
    return Layout(table, tuple(columns), tuple(children), key, plain)


def configured(layout: Layout, source: Source, inputs: tuple[str, ...], followed: set[str]) -> Layout:
    """The layout with the source's inputs, `types` and `locale`. `followed` has `table.column` of links."""
    wanted = {name.lower(): kind for name, kind in source.config.types.items()}
    known: dict[str, None] = {}

    def visit(layout: Layout, path: tuple[str, ...]) -> Layout:
        columns = []
        for column in layout.columns:
            qualified = f"{layout.table}.{column.name}"
            names = [qualified, ".".join((*path, column.name)), column.name]
            names += [".".join(path), path[-1]] if layout.plain else []
            known.update(dict.fromkeys(names[1:] + names[:1]))
            kind = next((wanted[name.lower()] for name in names if name.lower() in wanted), None)
            columns.append(_settled(column, "url" if qualified.lower() in followed else kind, source.locale))
        children = tuple(visit(child, (*path, child.key or "")) for child in layout.children)
        return replace(layout, columns=tuple(columns), children=children, inputs=inputs)

    result = visit(layout, ())
    check_types(source, list(known))
    return result


def narrowed(
    layout: Layout, paths: Collection[NodePath], columns: Mapping[str, Collection[str]], at: NodePath = ()
) -> Layout:
    """The layout for a query that rests on these nodes, and sees these columns of each table."""
    unused = {column.name for column in layout.columns if (*at, column.name) not in paths}
    unused |= {"_id", "_parent_id"}.difference(columns.get(layout.table, ()))
    children = tuple(
        narrowed(child, paths, columns, (*at, child.key or ""))
        for child in layout.children
        if any(path[: len(at) + 1] == (*at, child.key) for path in paths)
    )
    return replace(layout, children=children, unused=frozenset(unused))


def check_types(source: Source, known: list[str]) -> None:
    for name in source.config.types:
        if name.lower() not in map(str.lower, known):
            raise ConfigError(
                f"{source.where}: `types` names {name}, which is no field of {source.name}. "
                f"{nearest(name, known)}"
            )


def _settled(column: Column, override: str | None, locale: str | None) -> Column:
    if override and override != column.type:
        is_kept = not column.is_json_number and any(
            {override, column.type} <= each for each in _SPELLED_ALIKE
        )
        return Column(column.name, override, column.stored if is_kept else None, locale)
    if override or not is_unsettled(column.stored):
        return replace(column, locale=locale)
    if locale:
        return Column(
            column.name, settled_type(cast(ValueType, column.type), column.stored, locale), None, locale
        )
    return Column(column.name, "text", hint=locale_hint(column.type))


def schemas_of(layout: Layout, source: Source) -> tuple[TableSchema, ...]:
    schemas = []
    for parent, each in layout.walk():
        check_distinct(each.arrow.names, source, f"columns of {each.table}")
        types: Mapping[str, str] = {column.name: column.type for column in each.columns}
        above = parent.table if parent else None
        schemas.append(TableSchema(each.table, source.name, above, each.arrow, each.inputs, types))
    check_distinct([schema.name for schema in schemas], source, "tables")
    return tuple(schemas)


def check_distinct(names: list[str], source: Source, what: str) -> None:
    seen: set[str] = set()
    for name in names:
        if name.lower() in seen:
            raise ConfigError(
                f"{source.where}: two {what} would be called {name}. Rename that field, list or input. "
                "Letter case does not tell names apart, and a typed field also takes NAME_text "
                "and, for money, NAME_currency."
            )
        seen.add(name.lower())
