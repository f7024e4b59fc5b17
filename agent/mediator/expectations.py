"""Checking rows against what `expect:` says of their table."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from textwrap import indent
from typing import Any

import pyarrow as pa
from sqlglot import exp

from agent.errors import ExpectationError, QueryError
from agent.formats import lines
from agent.mediator.analysis.functions import aggregates, called, windows
from agent.mediator.analysis.parsing import named_tables, parse
from agent.mediator.database import Transaction, quoted
from agent.mediator.declaring import Tables
from agent.mediator.plan import Sql
from sources.config.document import nearest
from sources.config.expectations import Expectation
from sources.problems import ConfigError, Problem

_ROWS_SHOWN = 5
_WIDTH = 160
_ORIGINS = ("_source", "_url")


@dataclass(frozen=True)
class Breach:
    """One rule that does not hold. The message shows the first rows that break it."""

    table: str
    rule: str
    message: str
    column: str | None = None
    url: str | None = None

    def problem(self) -> Problem:
        return Problem(self.url, self.table, self.column, "expect", self.message)


def breaches(
    transaction: Transaction, expectation: Expectation, rows: Sql, *, whole: bool, shown: Collection[str] = ()
) -> list[Breach]:
    """The rules that these rows break. `rows` gives the table's columns, and any share of its rows.

    What a share cannot prove wrong (`min_rows`, and a check over many rows) is checked only if `whole`.
    `shown` names, in lower case, columns that are worth showing beside those of the rule.
    """
    checker, rules = _Checker(transaction, expectation, rows, shown), expectation.rules
    found = [checker.unique(key) for key in rules.unique]
    found += [checker.not_null(name) for name in rules.not_null]
    found += [checker.check(at) for at, sql in enumerate(rules.check) if whole or not _spans_rows(sql)]
    found += [checker.min_rows()] if whole and rules.min_rows else []
    return [each for each in found if each]


def enforce(found: Sequence[Breach], *, partial: bool) -> None:
    if found and not partial:
        raise ExpectationError(
            "\n".join(each.message for each in found)
            + "\nCorrect the source or the rule. With --partial, the rows are given as they are."
        )


def telling_columns(expectation: Expectation, columns: Sequence[str]) -> set[str]:
    """Those that the rules read, and those that tell a person which row it is. All in lower case."""
    rules = expectation.rules
    named = [*(name for key in rules.unique for name in key), *rules.not_null]
    named += [name for sql in rules.check for name in _named_in(sql, expectation.table, columns)]
    return _to_show(named, columns)


def verify_names(tables: Tables, opened: Collection[str] | None = None) -> None:
    """Refuse an entry that names no table. The lists of a source are known only if it is among `opened`."""
    catalog = tables.catalog
    known = {
        name.lower() for name in (*catalog.sources, *catalog.views, *catalog.links, *catalog.history_tables)
    }
    for name, expectation in catalog.expect.items():
        if name in known:
            continue
        owners = [each for each in catalog.sources.values() if name.startswith(f"{each.name.lower()}_")]
        is_known = opened is None or not owners or any(each.name in opened for each in owners)
        if is_known and not tables.has(name):
            raise ConfigError(
                f"{expectation.where()}: `expect` names {expectation.table}, which is no table. "
                f"{tables.nearest(expectation.table)}"
            )


def verify_all(tables: Tables) -> None:
    verify_names(tables)
    for expectation in tables.catalog.expect.values():
        verify(tables, expectation)


def verify(tables: Tables, expectation: Expectation) -> None:
    """Refuse rules that do not fit their table, and declare the tables that its checks name."""
    table, rules = expectation.table, expectation.rules
    columns = [name for name, _ in tables.describe(f"FROM {quoted(table)}", "`expect`")]
    places = [(("unique",), name) for key in rules.unique for name in key]
    for place, name in [*places, *((("not_null", at), name) for at, name in enumerate(rules.not_null))]:
        if name.lower() not in map(str.lower, columns):
            cure = f"Write several columns as a list: [{name}]." if "," in name else nearest(name, columns)
            raise ConfigError(f"{expectation.where(*place)}: {table} has no column {name}. {cure}")
    for at, check in enumerate(rules.check):
        sql = f"SELECT {bracketed_check(check)} FROM {quoted(table)}"
        where = f"{expectation.where('check', at)}: the check of {table}"
        try:
            if tables.transaction.kinds(sql) != ["SELECT"]:
                raise QueryError("Give one condition, as it would stand after WHERE.")
            kinds = [kind for _, kind in tables.binding(sql, partial(tables.transaction.describe, sql))]
        except QueryError as error:
            raise ConfigError(f"{where} is not valid. {error}") from error
        if kinds != ["BOOLEAN"]:
            raise ConfigError(f"{where} gives {', '.join(kinds)}. Write one condition, such as `cost > 0`.")


def breaches_in_stored(
    tables: Tables,
    schemas: Mapping[str, pa.Schema],
    read: Callable[[str], Iterable[pa.RecordBatch]],
    *,
    whole: bool,
) -> list[Breach]:
    """Check finished tables, such as an export's, in a transaction that has nothing declared."""
    names, found = {name.lower(): name for name in schemas}, list[Breach]()
    transaction, loaded = tables.transaction, set[str]()
    for key, expectation in tables.catalog.expect.items():
        if key not in names:
            continue
        checks = (f"SELECT {bracketed_check(each)}" for each in expectation.rules.check)
        others = {name.lower() for sql in checks for name in named_tables(sql)}
        for name in (names[each] for each in sorted({key, *others} & names.keys() - loaded)):
            loaded.add(name.lower())
            transaction.create(name, schemas[name])
            for batch in read(name):
                transaction.append(name, pa.Table.from_batches([batch]))
        found += breaches(transaction, expectation, Sql(f"FROM {quoted(key)}"), whole=whole)
    return found


def bracketed_check(sql: str) -> str:
    """The line break ends a comment."""
    return f"({sql.rstrip().rstrip(';')}\n)"


class _Checker:
    def __init__(
        self, transaction: Transaction, expectation: Expectation, rows: Sql, shown: Collection[str]
    ) -> None:
        self._transaction, self._expectation, self._rows, self._shown = transaction, expectation, rows, shown
        self._table = expectation.table
        self._from = f"FROM ({rows.text}) AS {quoted(self._table)}"
        self._columns = [name for name, *_ in transaction.run(f"DESCRIBE {rows.text}", rows.parameters)]

    def unique(self, key: Sequence[str]) -> Breach | None:
        """As with SQL's UNIQUE, a key that holds a NULL equals no other."""
        names = ", ".join(map(quoted, key))
        filled = " AND ".join(f"{quoted(name)} IS NOT NULL" for name in key)
        clauses = f"WHERE {filled} QUALIFY count(*) OVER (PARTITION BY {names}) > 1 ORDER BY {names}"
        rule = f"unique: [{', '.join(key)}]"
        return self._offenders(rule, ("unique",), key, clauses)

    def not_null(self, name: str) -> Breach | None:
        place = "not_null", self._expectation.rules.not_null.index(name)
        return self._offenders(f"not_null: {name}", place, [name], f"WHERE {quoted(name)} IS NULL")

    def check(self, index: int) -> Breach | None:
        """As with SQL's CHECK, only false is a breach, and NULL is not."""
        sql, place = self._expectation.rules.check[index], ("check", index)
        rule, fails = f"check: {' '.join(sql.split())}", f"NOT {bracketed_check(sql)}"
        tree = _parsed(sql)
        if tree and aggregates(tree):
            failed = self._run(f"SELECT {fails} {self._from}", place) == [(True,)]
            return self._breach(rule, place, "over all its rows.") if failed else None
        clause = "QUALIFY" if tree and windows(tree) else "WHERE"
        return self._offenders(rule, place, _named_in(sql, self._table, self._columns), f"{clause} {fails}")

    def min_rows(self) -> Breach | None:
        least, place = self._expectation.rules.min_rows, ("min_rows",)
        [(count,)] = self._run(f"SELECT count(*) {self._from}", place)
        return self._breach(f"min_rows: {least}", place, f"with {_rows(count)}.") if count < least else None

    def _offenders(
        self, rule: str, place: tuple[str | int, ...], named: Sequence[str], clauses: str
    ) -> Breach | None:
        wanted = _to_show([*named, *self._shown], self._columns)
        columns = [name for name in self._columns if name.lower() in wanted]
        offending = f"SELECT {', '.join(map(quoted, columns))} {self._from} {clauses}"
        [(count,)] = self._run(f"SELECT count(*) FROM ({offending})", place)
        if not count:
            return None
        first = self._run(f"{offending} LIMIT {_ROWS_SHOWN}", place)
        table = indent("".join(lines(columns, first, "table", width=_WIDTH)), "    ").rstrip()
        more = f"\n    ... and {count - len(first):,} more" if count > len(first) else ""
        url = first[0][columns.index("_url")] if first and "_url" in columns else None
        column = named[0] if len(named) == 1 else None
        return self._breach(rule, place, f"in {_rows(count)}:\n{table}{more}", column, url and str(url))

    def _breach(
        self,
        rule: str,
        place: tuple[str | int, ...],
        how: str,
        column: str | None = None,
        url: str | None = None,
    ) -> Breach:
        message = f"{self._table} breaks `{rule}` ({self._expectation.where(*place)}) {how}"
        return Breach(self._table, rule, message, column, url)

    def _run(self, sql: str, place: tuple[str | int, ...]) -> list[tuple[Any, ...]]:
        try:
            return self._transaction.run(sql, self._rows.parameters)
        except QueryError as error:
            where = self._expectation.where(*place)
            raise QueryError(
                f"{where}: `{place[0]}` could not be tested on {self._table}. {error}"
            ) from error


def _rows(count: int) -> str:
    return f"{count:,} row{'s' * (count != 1)}"


def _to_show(named: Iterable[str], columns: Sequence[str]) -> set[str]:
    first = next((name for name in columns if not name.startswith("_")), columns[0])
    return {name.lower() for name in (*named, first, *_ORIGINS)} & {name.lower() for name in columns}


def _parsed(check: str) -> exp.Expr | None:
    return parse(f"SELECT {bracketed_check(check)}")


def _spans_rows(check: str) -> bool:
    """Whether one row's verdict may depend on the others, as in `cost < 10 * avg(cost) OVER ()`."""
    tree = _parsed(check)
    return bool(tree and (aggregates(tree) or windows(tree)))


def _named_in(check: str, table: str, columns: Sequence[str]) -> list[str]:
    """The columns that a check may read."""
    tree = _parsed(check)
    words = {each.name.lower() for each in tree.find_all(exp.Identifier)} if tree else set()
    reads_any = tree is None or any(
        called(each) == "columns"
        or isinstance(each, exp.PositionalColumn)
        or (isinstance(each, exp.Column) and (each.is_star or each.name.lower() == table.lower()))
        for each in tree.walk()
    )
    return [name for name in columns if reads_any or name.lower() in words]
