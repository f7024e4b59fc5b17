"""Where the columns of a table or view come from, and what follows from that for its history."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Sequence
from typing import NamedTuple

from sqlglot import exp

from agent.mediator.analysis.resolving import Resolver
from agent.mediator.analysis.tree import Block, Query, Relation, Unreadable, name_of, origin
from agent.mediator.analysis.uses import Place, UseFinder
from agent.mediator.database import quoted
from agent.mediator.declaring import Stored, Tables
from wrappers.tree import Field, walk

_PLACE = re.compile(r"_(id|parent_id|position|url|final_url|fetched_at)([_:]\d+)?")


class Untraceable(Exception):
    """Says why a key cannot be read off a list."""


class Origin(NamedTuple):
    table: Stored
    column: str
    """In lower case."""

    @property
    def source(self) -> str | None:
        return self.table.source.name if self.table.source else None

    @property
    def value_type(self) -> str | None:
        """Such as `money`. None for a column that is no field, or has its data file's own type."""
        source, types = self.table.source, self.table.schema.types if self.table.schema else {}
        declared = source.config.types if source and source.config.file else types
        return next((kind for name, kind in declared.items() if name.lower() == self.column), None)

    def is_beside(self, suffix: str) -> bool:
        """Whether it is a typed field's NAME_text or NAME_currency, and not a field that is named so."""
        field = Origin(self.table, self.column.removesuffix(suffix))
        return self.value_type is None and field.value_type not in (None, "text")


class Lineage:
    """Column names are in lower case, but for those of `spelled`."""

    def __init__(self, tables: Tables, table: str) -> None:
        self._tables = tables
        self.spelled = [name for name, _ in tables.describe(f"FROM {quoted(table)}", "`history`")]
        self.columns = [name.lower() for name in self.spelled]
        self.is_view = not isinstance(tables.find(table), Stored)
        self._resolver = resolver = Resolver(tables, {})
        self._query: Query | None = None
        self._relations: dict[str, Relation] = {}
        self.origins: dict[str, Origin] = {}
        """For each column that is a table's, handed up unchanged."""
        try:
            self._query = resolver.statement(f"SELECT * FROM {quoted(table)}")
        except (Unreadable, RecursionError):
            return
        outputs = self._query.outputs if isinstance(self._query, Block) else None
        for name, (_, value) in zip(self.columns, outputs or (), strict=False):
            found = (inner := name_of(value)) and origin(inner, resolver.relations)
            if found and (relation := resolver.relations[found[0]]).table:
                self._relations[name], self.origins[name] = relation, Origin(relation.table, found[1])

    def is_incidental(self, column: str) -> bool:
        """Whether it names a place or a time, or is the page's spelling of another column."""
        found = self.origins.get(column)
        if _PLACE.fullmatch(column) or (found and _PLACE.fullmatch(found.column)):
            return True
        return any(self.beside(each, "_text") == column for each in self.columns)

    def beside(self, column: str, suffix: str) -> str | None:
        """The column that is this one's NAME_text or NAME_currency, under whatever name."""
        if own := self.origins.get(column):
            wanted = Origin(own.table, own.column + suffix)
            names = (
                name
                for name, each in self.origins.items()
                if each.table is own.table and each.column == wanted.column
            )
            return next(names, None) if wanted.is_beside(suffix) else None
        other = self.origins.get(column + suffix)
        return (
            column + suffix
            if column + suffix in self.columns and (not other or other.is_beside(suffix))
            else None
        )

    def tested(self) -> set[str]:
        """The names of the columns on which it depends whether a view has a row."""
        clauses = (
            each
            for block in self._resolver.blocks
            for each in block.node.find_all(exp.Where, exp.Join, exp.Having, exp.Qualify)
        )
        conditions = (each.args.get("on") if isinstance(each, exp.Join) else each for each in clauses)
        names = {
            name
            for each in conditions
            if each
            for node in each.find_all(exp.Column)
            if (name := name_of(node))
        }
        return {(origin(name, self._resolver.relations) or name)[1] for name in names}

    def stored(self) -> list[Stored]:
        """The sources' tables that it is made from."""
        tables = (each.table for each in self._resolver.relations.values())
        return [each for each in tables if each and each.source]

    def readings(self) -> dict[str, str]:
        """For each column, a digest that changes with the way it is read, and not with the pages.

        That is a field's own rule and type. A column that a view works out may depend on every rule and view.
        """
        views = (
            self._tables.catalog.views.get(each.view or "") for each in self._resolver.relations.values()
        )
        whole = {*(each for each in views if isinstance(each, str)), *map(self._rules, self.stored())}
        found = {}
        for name in self.columns:
            own = self.origins.get(name)
            parts = (own.table.name, own.column, self._rules(own.table, own.column)) if own else sorted(whole)
            found[name] = hashlib.sha256(ascii(parts).encode()).hexdigest()[:16]
        return found

    def _rules(self, table: Stored, column: str | None = None) -> str:
        """How a source reads the field behind a column, or all its fields."""
        if not (source := table.source):
            return ""

        def matters(field: str) -> bool:
            name = field.rpartition(".")[2].lower()
            return column in (None, name, f"{name}_text", f"{name}_currency")

        wrapper = self._tables.catalog.open(source).extractor.wrapper
        nodes = [node for _, node in walk(wrapper.nodes if wrapper else ())]
        fields = [each for each in nodes if isinstance(each, Field) and matters(each.name)]
        types = sorted(each for each in source.config.types.items() if matters(each[0]))
        return repr((fields, types, source.locale))

    def marks(self, key: Sequence[str]) -> dict[str, bool]:
        """The columns that hold what a page shows of a row, and whether each is a link."""
        found = {}
        for name, each in self.origins.items():
            field = Origin(each.table, each.column.removesuffix("_text"))
            is_spelling = each.is_beside("_text") and field.value_type != "url"
            if each.value_type == "url" or (each.column == "_url" and name in key):
                found[name] = True
            elif is_spelling or each.value_type == "text" or (each.value_type == "integer" and name in key):
                found[name] = False
        return found

    def listing(self, key: Sequence[str]) -> set[str]:
        """The sources whose lists give the rows: the key's own, and those that link to its pages."""
        found = set[str]()
        for table in [self.origins[name].table for name in key if name in self.origins] or self.stored():
            if table.source and table.schema:
                found |= {each.name for each in self._tables.catalog.open(table.source).lineage}
                found |= {table.source.name} if table.schema.parent else set()
        return found

    def listed(self, key: Sequence[str]) -> tuple[Stored, tuple[str, ...]]:
        """The list that shows the key without a link being followed, and the key's columns there."""
        found = [self._in_list(name) for name in key]
        table = found[0].table
        if other := next((each for each in found if each.table is not table), None):
            raise Untraceable(f"its columns come from both {table.name} and {other.table.name}")
        assert self._query
        uses = list(UseFinder(self._resolver).query(self._query, Place(monotone=True)))
        direct = [use for use in uses if use.relation.table is table]
        keyed = direct or [use for use in uses if use.relation is self._relations[key[0]]]
        is_linked = any(use.relation.table and use.relation.table.link for use in uses)
        if len(keyed) != 1 or is_linked or not keyed[0].place.monotone or keyed[0].place.limits:
            raise Untraceable(f"the view needs all of {table.name}, to group, order, limit or match its rows")
        spelled = {name.lower(): name for name in table.arrow.names}
        return table, tuple(spelled[each.column] for each in found)

    def _in_list(self, name: str) -> Origin:
        found = self.origins.get(name)
        if found is None or not (source := found.table.source) or not (schema := found.table.schema):
            raise Untraceable(f"{name} is worked out by a view, and is no column of a source")
        if source.follow and not (schema.parent and source.config.next):
            above = self._tables.followed(source)
            if not isinstance(above, Stored):
                raise Untraceable(f"{source.name} follows the links of a view, {above.name}")
            if found.column == "_url":
                return Origin(above, source.follow.column.lower())
            if found.column not in map(str.lower, schema.inputs):
                raise Untraceable(
                    f"{name} stands on the pages that {source.name} follows, and not in {above.name}"
                )
            return Origin(above, found.column)
        if _PLACE.fullmatch(found.column):
            raise Untraceable(f"{name} names a place in {found.table.name}, which a new row takes over")
        return found
