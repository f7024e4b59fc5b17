"""A `union:` view: which tables it has, and the SQL that puts them together by column name.

    {union: [ohio_rows, "kansas_*"]}
 →  SELECT docket, NULL AS judge, 'ohio' AS _source FROM ohio_rows UNION ALL SELECT docket, judge, ...

The columns are spelled out, so that the planner sees through the view as through any other.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING, NamedTuple

from agent.mediator.analysis.parsing import named_tables
from agent.mediator.database import literal, quoted
from sources.catalog import Catalog
from sources.config.histories import Union
from sources.problems import Cancelled, ConfigError
from sources.schema import Source
from wrappers.errors import SkiptoError

if TYPE_CHECKING:
    from agent.mediator.declaring import Tables

SOURCE = "_source"

_WILDCARD = re.compile(r"[*?\[]")
_INTEGERS = ("TINYINT", "SMALLINT", "INTEGER", "BIGINT", "HUGEINT")
_WIDENING = (_INTEGERS, ("FLOAT", "DOUBLE"), ("DATE", "TIMESTAMP"))
_DECIMAL = re.compile(r"DECIMAL\((\d+), ?(\d+)\)")


class Member(NamedTuple):
    table: str
    site: str
    """Its `_source`: the name of its source or, if it has none, its own."""


Columns = dict[str, str]
"""The type of each column."""


def members_of(tables: Tables, union: Union, broken: dict[str, SkiptoError] | None = None) -> list[Member]:
    """Given `broken`, a site that cannot be opened is noted there and left out."""
    found = list(dict.fromkeys(_Finder(tables, broken).members(union, ())))
    names = {each.table.lower(): each.table for each in found}
    for member in found:
        for other, how in _made_from(tables, member):
            if other.lower() in names:
                raise ConfigError(
                    f"{union.where}: the union {union.name} has both {other} and {member.table}, {how}. "
                    "Narrow the pattern, or name the tables that you mean."
                )
    return found


def union_sql(tables: Tables, union: Union, members: Sequence[Member], padding: Columns | None = None) -> str:
    """`padding` has further columns, which are NULL where no member has them."""
    own = {each: columns_of(tables, union, each) for each in members}
    columns = merged(union, {each.table: kinds for each, kinds in own.items()})
    columns = padded(columns, padding or {})
    branches = [
        f"SELECT {literal(each.site)} AS {SOURCE}, {fitted(kinds, columns)} FROM {quoted(each.table)}"
        for each, kinds in own.items()
    ]
    return "\nUNION ALL ".join(branches)


def padded(columns: Columns, padding: Columns) -> Columns:
    """With those of `padding` that it lacks. What people came for stands first, and provenance last."""
    known = set(map(str.lower, columns))
    every = columns | {name: kind for name, kind in padding.items() if name.lower() not in known}
    return dict(sorted(every.items(), key=lambda column: column[0].startswith("_") and column[0] != SOURCE))


def columns_of(tables: Tables, union: Union, member: Member) -> Columns:
    tables.find(member.table)
    columns = dict(tables.transaction.describe(f"FROM {quoted(member.table)}"))
    if SOURCE in map(str.lower, columns):
        raise ConfigError(
            f"{union.where}: {member.table} has a column {SOURCE}, which the union {union.name} adds. "
            "Rename it in a view, and name that view instead."
        )
    return columns


def fitted(own: Columns, wanted: Columns, cast: str = "CAST") -> str:
    """A select list that gives the `wanted` columns of a table that has `own`."""
    kinds = {name.lower(): kind for name, kind in own.items()}

    def value(name: str, kind: str) -> str:
        if kinds.get(name.lower()) == kind:
            return quoted(name)
        return f"{cast}({quoted(name) if name.lower() in kinds else 'NULL'} AS {kind})"

    return ", ".join(f"{value(name, kind)} AS {quoted(name)}" for name, kind in wanted.items())


def merged(union: Union, tables: Mapping[str, Columns]) -> Columns:
    """Every column of the tables, each with a type that holds all its values."""
    found: dict[str, tuple[str, str, str]] = {}
    for table, columns in tables.items():
        for name, kind in columns.items():
            spelled, before, owner = found.get(name.lower(), (name, kind, table))
            if (common := common_type(before, kind)) is None:
                raise ConfigError(
                    f"{union.where}: in the union {union.name}, {name} is {before} in {owner} but {kind} in "
                    f"{table}. Give both one type with `types: {{{name}: ...}}`, or rename one."
                )
            found[name.lower()] = spelled, common, owner if common == before else table
    return {name: kind for name, kind, _ in found.values()}


def common_type(one: str, other: str) -> str | None:
    """DuckDB would make text of a number beside text, and round money beside a DOUBLE. Those are None."""
    if one == other:
        return one
    for family in _WIDENING:
        if one in family and other in family:
            return max(one, other, key=family.index)
    for narrow, wide in ((one, other), (other, one)):
        if narrow == '"NULL"' or (narrow in _INTEGERS and wide == "DOUBLE"):
            return wide
    decimals = [found for each in (one, other) if (found := _DECIMAL.fullmatch(each))]
    if len(decimals) + (one in _INTEGERS) + (other in _INTEGERS) < 2:
        return None
    places = max(int(each[2]) for each in decimals)
    whole = max(*(int(each[1]) - int(each[2]) for each in decimals), 19 * (len(decimals) == 1))
    return f"DECIMAL({min(whole + places, 38)},{places})"


class _Finder:
    def __init__(self, tables: Tables, broken: dict[str, SkiptoError] | None) -> None:
        self._tables, self._catalog, self._broken = tables, tables.catalog, broken
        self._views = {name.lower(): name for name in self._catalog.views}

    def members(self, union: Union, within: tuple[Union, ...]) -> Iterator[Member]:
        if union in within:
            raise ConfigError(f"{union.where}: the union {union.name} holds itself. Remove that entry.")
        for entry in union.entries:
            view = self._catalog.views.get(self._views.get(entry.lower(), ""))
            if isinstance(view, Union):
                yield from self.members(view, (*within, union))
            elif _WILDCARD.search(entry):
                yield from self._matching(union, entry)
            else:
                yield from self._named(union, entry)

    def _named(self, union: Union, name: str) -> Iterator[Member]:
        owners = [] if name.lower() in self._views else self._catalog.candidates(name)
        with self._opening(owners[0].name if owners else name):
            if table := self._tables.find(name):
                source = getattr(table, "source", None)
                yield Member(table.name, source.name if source else table.name)
        if name.lower() not in self._tables.declared and not self._is_broken(name, owners):
            raise ConfigError(
                f"{union.where}: the union {union.name} names {name}, which is no table. "
                f"{self._tables.nearest(name)}"
            )

    def _matching(self, union: Union, pattern: str) -> list[Member]:
        """Only a source whose name fits the pattern's beginning is opened."""
        wanted, found = pattern.lower(), list[Member]()
        head = _WILDCARD.split(wanted)[0]
        sources = [
            each
            for each in self._catalog.sources.values()
            if each.name.lower().startswith(head) or head.startswith(f"{each.name.lower()}_")
        ]
        for source in sources:
            with self._opening(source.name):
                names = (each.name for each in self._tables.schemas(source))
                found += [Member(name, source.name) for name in names if fnmatchcase(name.lower(), wanted)]
        own = {union.name.lower(), *self._catalog.history_tables}
        for key, name in self._views.items():
            is_plain = isinstance(self._catalog.views[name], str)
            if is_plain and fnmatchcase(key, wanted) and not own & read_by(self._catalog, name):
                found.append(Member(name, name))
        if not found and not self._is_broken(pattern, sources):
            raise ConfigError(
                f"{union.where}: in the union {union.name}, {pattern} matches no table. "
                "A source's lists are named SOURCE_LIST."
            )
        return found

    def _is_broken(self, name: str, sources: Iterable[Source]) -> bool:
        sites = {name, *(each.name for each in sources)}
        return not sites.isdisjoint(self._broken or ())

    @contextmanager
    def _opening(self, site: str) -> Iterator[None]:
        try:
            yield
        except SkiptoError as error:
            if self._broken is None or isinstance(error, Cancelled):
                raise
            self._broken[site] = error


def _made_from(tables: Tables, member: Member) -> Iterator[tuple[str, str]]:
    """The tables whose rows the member's belong to or repeat, and how."""
    if source := tables.catalog.sources.get(member.site):
        parents = {each.name: each.parent for each in tables.schemas(source)}
        above = parents[member.table]
        while above:
            yield above, "which is a list inside it"
            above = parents[above]
    else:
        yield from ((name, "which is a view of it") for name in read_by(tables.catalog, member.table))


def read_by(catalog: Catalog, view: str) -> set[str]:
    """The tables that a view names, also through other views, in lower case."""
    texts = {name.lower(): sql for name, sql in catalog.views.items() if isinstance(sql, str)}
    found, waiting = set[str](), [view.lower()]
    while waiting:
        if sql := texts.get(waiting.pop()):
            waiting += (named := {name.lower() for name in named_tables(sql)} - found)
            found |= named
    return found
