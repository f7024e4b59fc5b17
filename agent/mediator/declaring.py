"""Declaring to DuckDB the tables that one query names, and no others."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property
from typing import TypeAlias, TypeVar

import pyarrow as pa

from agent.errors import QueryError, UnknownColumn, UnknownTable
from agent.mediator import unions, versions
from agent.mediator.analysis.parsing import named_tables
from agent.mediator.database import Transaction, quoted, rows_of
from agent.problems import PROBLEMS, as_table
from sources.catalog import Catalog
from sources.config.document import nearest
from sources.config.histories import History, Union
from sources.config.model import LinkConfig, LinkSide
from sources.problems import ConfigError, Problem
from sources.schema import Source, TableSchema

T = TypeVar("T")


@dataclass(frozen=True)
class Stored:
    """A table that holds rows: a source's, a link, a history's, or `_problems`."""

    name: str
    arrow: pa.Schema
    source: Source | None = None
    schema: TableSchema | None = None
    link: LinkConfig | None = None

    @property
    def inputs(self) -> tuple[str, ...]:
        return self.schema.inputs if self.schema else ()

    @cached_property
    def texts(self) -> frozenset[str]:
        """The names of its text columns, in lower case."""
        return frozenset(field.name.lower() for field in self.arrow if field.type == pa.string())


@dataclass(frozen=True)
class View:
    name: str
    sql: str


Table: TypeAlias = Stored | View


@dataclass(frozen=True)
class StandIn:
    """Other SQL for a view, such as one site of a union."""

    sql: Callable[[Tables], str]
    is_whole: bool = False
    """Whether it gives all the rows of the view."""


def side_sql(side: LinkSide) -> str:
    """What one side of a link is matched on: its key, then the compared columns."""
    return f"SELECT {', '.join(map(quoted, [side.key, *side.compare]))} FROM {quoted(side.table)}"


class Tables:
    """The tables of one transaction. Each is declared, empty, when it is first asked for."""

    def __init__(
        self,
        catalog: Catalog,
        transaction: Transaction,
        problems: Callable[[], Sequence[Problem]],
        *,
        offline: bool = False,
        progress: Callable[[str], None] | None = None,
        stand_ins: Mapping[str, StandIn] | None = None,
    ) -> None:
        """`stand_ins` are by the view's name in lower case."""
        self.catalog = catalog
        self.stand_ins = stand_ins or {}
        self.transaction = transaction
        self.declared: dict[str, Table] = {}
        self._problems = problems
        self._offline = offline
        self._progress = progress
        self._declaring: list[str] = []
        self._files: set[History] = set()

    def find(self, name: str) -> Table | None:
        """The table of this name in any letter case, or None if it is not one of ours."""
        key = name.lower()
        if key in self._declaring:
            circle = " → ".join([*self._declaring[self._declaring.index(key) :], key])
            raise ConfigError(f"{name} is defined in terms of itself: {circle}. Change one of them.")
        if key not in self.declared:
            self._declaring.append(key)
            try:
                table = self._declare(key)
            finally:
                self._declaring.pop()
            if table is None:
                return None
            self.declared[key] = table
        return self.declared[key]

    def has(self, name: str) -> bool:
        """Whether a source has this table. It is not declared."""
        return self.catalog.source_of(name, offline=self._offline, progress=self._progress) is not None

    def followed(self, source: Source) -> Table:
        """The table that holds the links that a source follows."""
        assert source.follow
        self.catalog.followed(source, offline=self._offline)
        table = self.find(source.follow.table)
        assert table
        return table

    def schemas(self, source: Source) -> tuple[TableSchema, ...]:
        return self.catalog.schemas(source, offline=self._offline, progress=self._progress)

    def names(self) -> list[str]:
        """Every table's name. This opens every source."""
        stored = [schema.name for each in self.catalog.sources.values() for schema in self.schemas(each)]
        return [*stored, *self.catalog.views, *self.catalog.links, *self.catalog.history_tables]

    def binding(self, sql: str, bind: Callable[[], T]) -> T:
        """Call `bind`, which has DuckDB bind `sql`, once the tables that it needs are declared."""
        for name in named_tables(sql):
            self.find(name)
        while True:
            try:
                return bind()
            except UnknownColumn as error:
                raise QueryError(self._no_column(error)) from error
            except UnknownTable as error:
                if error.table.lower() in self.declared:
                    raise
                if self.find(error.table) is None:
                    raise QueryError(
                        f"There is no table {error.table}. {self.nearest(error.table)}"
                    ) from error

    def describe(self, sql: str, where: str) -> list[tuple[str, str]]:
        """The columns of a query that stands in the config."""
        return self._configured(sql, where, lambda: self.transaction.describe(sql))

    def _configured(self, sql: str, where: str, bind: Callable[[], T]) -> T:
        try:
            if self.transaction.kinds(sql) != ["SELECT"]:
                raise QueryError("the SQL must be one query, with columns that are known beforehand.")
            return self.binding(sql, bind)
        except QueryError as error:
            raise ConfigError(f"In {where}: {error}") from error

    def _declare(self, key: str) -> Table | None:
        if key == PROBLEMS:
            rows = as_table(self._problems())
            self.transaction.create(key, rows.schema)
            self.transaction.append(key, rows)
            return Stored(key, rows.schema)
        if history := self.catalog.history_tables.get(key):
            return self._declare_history(history, key)
        for name, view in self.catalog.views.items():
            if name.lower() == key:
                return self._declare_view(name, self._sql_of(key, view))
        for name, link in self.catalog.links.items():
            if name.lower() == key:
                return self._declare_link(name, link)
        source = self.catalog.source_of(key, offline=self._offline, progress=self._progress)
        if source is None:
            return None
        schema = next(each for each in self.schemas(source) if each.name.lower() == key)
        self.transaction.create(schema.name, schema.arrow)
        return Stored(schema.name, schema.arrow, source, schema)

    def _sql_of(self, key: str, view: str | Union) -> str:
        if key in self.stand_ins:
            return self.stand_ins[key].sql(self)
        return view if isinstance(view, str) else unions.union_sql(self, view, unions.members_of(self, view))

    def _declare_history(self, history: History, key: str) -> Stored:
        """Both of its tables show one opening of the file. Until the first sync they are empty."""
        file = versions.file_name(history)
        if history not in self._files:
            if found := versions.opened(history.path):
                self.transaction.cursor.register(file, found[0])
            else:
                own = self.describe(f"FROM {quoted(history.table)}", f"the history of {history.table}")
                self.transaction.view(
                    file, f"SELECT {unions.fitted({}, dict(own) | versions.OWN_COLUMNS)} LIMIT 0"
                )
            self._files.add(history)
        is_changes = key == history.changes.lower()
        name = history.changes if is_changes else history.versions
        sql = (versions.changes_sql if is_changes else versions.versions_sql)(quoted(file))
        self.transaction.run(f"CREATE TEMP VIEW {rows_of(name)} AS {sql}")
        self.transaction.view(name, f"FROM {rows_of(name)}")
        return Stored(name, self.transaction.arrow(f"FROM {rows_of(name)} LIMIT 0").schema)

    def _declare_view(self, name: str, sql: str) -> View:
        self.describe(sql, f"the view {name}")
        self._configured(sql, f"the view {name}", lambda: self.transaction.view(name, sql))
        return View(name, sql)

    def _declare_link(self, name: str, link: LinkConfig) -> Stored:
        left, right = (
            self.describe(side_sql(side), f"the link {name}")[0][1] for side in (link.left, link.right)
        )
        self.transaction.run(
            f"CREATE TEMP TABLE {rows_of(name)} (left_key {left}, right_key {right}, score DOUBLE)"
        )
        self.transaction.view(name, f"FROM {rows_of(name)}")
        return Stored(name, self.transaction.arrow(f"FROM {rows_of(name)}").schema, link=link)

    def _no_column(self, error: UnknownColumn) -> str:
        columns = {
            table.name: [name for name, _ in self.transaction.describe(f"FROM {quoted(table.name)}")]
            for table in self.declared.values()
        }
        for table in list(
            self.declared.values()
        ):  # the commonest slip is to look in a page for a list's field
            if isinstance(table, Stored) and table.source:
                columns |= {each.name: each.arrow.names for each in self.schemas(table.source)}
        written = ".".join(filter(None, (error.table, error.column)))
        owners = [name for name, own in columns.items() if error.column.lower() in map(str.lower, own)]
        offered = re.findall(
            r'"(?:[^".]+\.)?([^"]+)"', str(error).partition("Candidate bindings")[2].split("\n")[0]
        )
        known = [*offered, *(name for table in self.declared.values() for name in columns[table.name])]
        if owners:
            hint = f"{' and '.join(owners)} {'has' if len(owners) == 1 else 'have'} one of that name."
        elif close := get_close_matches(error.column.lower(), known, n=1):
            hint = f"Did you mean {close[0]}?"
        else:
            hint = "Text goes in 'single' quotes."
        return f"There is no column {written} here. {hint} `skipto tables` lists every column."

    def nearest(self, name: str) -> str:
        catalog = self.catalog
        if not (catalog.sources or catalog.views):
            return "No source is registered. Name your config with -c, or draft one with `skipto init PAGE`."
        prefixed = [
            each for each in catalog.sources.values() if name.lower().startswith(f"{each.name.lower()}_")
        ]
        lists = [schema.name for each in prefixed for schema in self.schemas(each)]
        known = [*catalog.sources, *lists, *catalog.views, *catalog.links, *catalog.history_tables]
        return f"{nearest(name, known)} `skipto tables` lists them all."
