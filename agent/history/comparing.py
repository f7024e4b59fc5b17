"""Comparing today's rows with a history's current ones, and writing out its next contents as SQL.

In the SQL, `n` is a row of today and `o` the current version with its key.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import count

from agent.history.health import MAX_PAGES, TRIES
from agent.history.keys import bad_keys
from agent.history.reading import Snapshot
from agent.history.removals import Removals
from agent.history.sites import Survey
from agent.mediator.database import Transaction, literal, quoted
from agent.mediator.unions import SOURCE, Columns, common_type, fitted, merged, padded
from agent.mediator.versions import OWN_COLUMNS, SiteState, State
from sources.problems import ConfigError, Problem

# When a wrapper, type or view has just changed, a column that differs in this share of its values is
# taken to be read in another way. Fewer rows than these say nothing.
_REREAD_SHARE = 0.8
_REREAD_ROWS = 3


def timestamp(microseconds: int) -> str:
    return f"make_timestamptz({microseconds})"


def columns_today(survey: Survey, snapshots: Sequence[Snapshot]) -> Columns:
    if survey.union:
        return merged(survey.union, {each.site: each.columns for each in snapshots})
    return snapshots[0].columns


def rows_today(snapshots: Sequence[Snapshot], columns: Columns) -> str:
    return " UNION ALL ".join(
        f"SELECT {fitted(each.columns, columns)} FROM {each.rows}" for each in snapshots
    )


def _is_reread(name: str, before: SiteState, today: Snapshot) -> bool:
    return name in before.readings and before.readings[name] != today.readings.get(name)


class Comparison:
    def __init__(
        self,
        transaction: Transaction,
        survey: Survey,
        snapshots: Sequence[Snapshot],
        stored: str | None,
        state: State,
        now: int,
        allow_removals: bool,
    ) -> None:
        """`stored` is the history so far, as it stands after FROM. `snapshots` are the healthy sites."""
        self.state = state.model_copy(deep=True)
        """That of the next contents."""
        self.problems: list[Problem] = []
        self._transaction, self._survey, self._snapshots, self._now = transaction, survey, snapshots, now
        self._history, self._config = survey.history, survey.history.config
        self._before = state
        self._key = ", ".join(map(quoted, survey.key))
        self._retyped: dict[str, bool] = {}
        """The columns whose type changes, and whether all their old values fit the new one."""
        self._as_text: dict[str, str] = {}
        """Those of them that become text, each with a type by which `9.5` still equals `9.50`."""
        self._respelled: set[str] = set()
        """Those that become text or cease to be, so that equal values may look different."""
        self._columns = self._declare(stored)
        self._names = [name.lower() for name in self._columns]
        self._note_columns()
        self._verify_stored_keys(stored)
        self._notice_rereading()
        self._find_differences()
        for each in snapshots:
            self._judge_removals(each, allow_removals)
        is_different = transaction.run("SELECT 1 FROM _differences LIMIT 1")
        self.has_news = bool(is_different or self._retyped) or self.state != state or not stored
        self.state.synced_at = now

    def contents(self) -> str:
        """Past versions come first, so that a query of the current rows can skip them."""
        now, own = timestamp(self._now), ", ".join(map(quoted, self._columns))
        ended = f"(SELECT {self._key}, _change = 'removed' AS _is_gone FROM _differences)"
        return (
            "FROM _stored WHERE _valid_to IS NOT NULL "
            f"UNION ALL SELECT {own}, _valid_from, {now}, _change, _is_gone IS TRUE "
            f"FROM _current JOIN {ended} USING ({self._key}) "
            f"UNION ALL FROM _current ANTI JOIN {ended} USING ({self._key}) "
            f"UNION ALL SELECT {own}, {now}, NULL, _change, false FROM _differences "
            "WHERE _change IS DISTINCT FROM 'removed'"
        )

    def _declare(self, stored: str | None) -> Columns:
        """Give the old rows and the new the same columns: all that the history has ever had."""
        transaction, today = self._transaction, columns_today(self._survey, self._snapshots)
        old = dict(transaction.describe(f"FROM {stored}")) if stored else {}
        kinds = {name.lower(): kind for name, kind in old.items() if name not in OWN_COLUMNS}
        columns, kept = dict(today), dict[str, str]()
        for name, kind in today.items():
            before = kinds.get(name.lower(), kind)
            is_guess = kind != before and self._is_blank(name, today)
            columns[name] = after = before if is_guess else common_type(before, kind) or kind
            if after != before:
                back = f"TRY_CAST(TRY_CAST({quoted(name)} AS {after}) AS {before})"
                lost = transaction.run(
                    f"SELECT 1 FROM {stored} WHERE {back} IS DISTINCT FROM {quoted(name)} LIMIT 1"
                )
                self._retyped[name.lower()] = not lost
                if "VARCHAR" in (before, after):
                    self._respelled.add(name.lower())
                if after == "VARCHAR":
                    self._as_text[name.lower()] = common_type(before, "DECIMAL(38,18)") or before
                if lost:
                    spare = (f"{name}_was{number if number > 1 else ''}" for number in count(1))
                    kept[name] = next(
                        each for each in spare if each.lower() not in {*kinds, *map(str.lower, today)}
                    )
                    columns[kept[name]] = before
                    self._say(
                        name,
                        f"{name} was {before} and is now {after}. Its old values are kept in {kept[name]}.",
                    )
        columns = padded(columns, {name: kind for name, kind in old.items() if name not in OWN_COLUMNS})
        copies = "".join(f", {quoted(name)} AS {quoted(copy)}" for name, copy in kept.items())
        old |= {copy: columns[copy] for copy in kept.values()}
        source = f"FROM (SELECT *{copies} FROM {stored})" if stored else "LIMIT 0"
        transaction.view("_stored", f"SELECT {fitted(old, columns | OWN_COLUMNS, 'TRY_CAST')} {source}")
        transaction.view("_current", "FROM _stored WHERE _valid_to IS NULL")
        transaction.view(
            "_today", f"SELECT *, true AS _is_read FROM ({rows_today(self._snapshots, columns)})"
        )
        return columns

    def _is_blank(self, name: str, today: Columns) -> bool:
        """Whether the column has no value today, so that a type that is inferred from values says nothing."""
        rows = rows_today(self._snapshots, today)
        return not self._transaction.run(f"SELECT 1 FROM ({rows}) WHERE {quoted(name)} IS NOT NULL LIMIT 1")

    def _note_columns(self) -> None:
        """A column begins anew if it was given a type that its old values do not fit."""
        self.state.key = self._survey.key
        for each in self._snapshots:
            before = self._before.sites.get(each.site, SiteState())
            anew = {
                name for name, fits in self._retyped.items() if not fits and _is_reread(name, before, each)
            }
            since = {
                name: self._now if name in anew else before.columns.get(name, self._now)
                for name in map(str.lower, each.columns)
            }
            self.state.sites[each.site] = SiteState(
                columns=since,
                readings=each.readings,
                stopped_short=each.stopped_short,
                dead_links={
                    url: min(before.dead_links.get(url, 0) + 1, TRIES) for url in sorted(each.dead_links)
                },
            )
            self.state.links += [name for name in dict.fromkeys(each.links) if name not in self.state.links]

    def _verify_stored_keys(self, stored: str | None) -> None:
        key = self._survey.key
        is_other = key != self._before.key or not self._retyped.keys().isdisjoint(key)
        if stored and is_other and (fault := bad_keys(self._transaction, "_current", key)):
            raise ConfigError(
                f"{self._history.where('key')}: in the history so far, which has the key "
                f"[{', '.join(self._before.key)}], the new key {fault}\nGo back to the old key, or move "
                f"{self._history.path} away to begin a new history."
            )

    def _notice_rereading(self) -> None:
        """A column that a new wrapper, type or view reads in another way begins anew, like an added one."""
        for each in self._snapshots:
            before, now = self._before.sites.get(each.site, SiteState()), self.state.sites[each.site]
            names = [
                name
                for name in self._tracked(each)
                if _is_reread(name, before, each) or name in self._respelled
            ]
            if not names or self._config.until:
                continue
            counts = ", ".join(
                f"[count_if({self._differs(name)}), count_if({self._is_comparable(name)} "
                f"AND coalesce(n.{quoted(name)}, o.{quoted(name)}) IS NOT NULL)]"
                for name in names
            )
            own = f"WHERE {self._survey.is_of(each.site, 'n.')}"
            [found] = self._transaction.run(
                f"SELECT {counts} FROM _today n JOIN _current o USING ({self._key}) {own}"
            )
            for name, (differing, filled) in zip(names, found, strict=True):
                if (differing or 0) >= max(_REREAD_ROWS, _REREAD_SHARE * (filled or 0)):
                    now.columns[name] = self._now
                    self._say(
                        name,
                        f"{name} differs in {differing:,} of {filled:,} rows of {each.site}, and its "
                        "rule, type or view has changed. The new values are stored, and are not "
                        "reported as changes.",
                    )

    def _find_differences(self) -> None:
        """Make the table of rows that need a new version, or whose version ends."""
        is_old, is_gone = "o._valid_from IS NOT NULL", "n._is_read IS NULL"
        changed = " OR ".join(map(self._differs, self._names))
        values = ", ".join(
            f"{quoted(name)}"
            if name in self._survey.key
            else f"CASE WHEN {is_gone} THEN o.{quoted(name)} ELSE {self._value(name)} END AS {quoted(name)}"
            for name in self._names
        )
        wanted = f"NOT {is_old}"
        if not self._config.until:
            known = f"{self._is_free()} AND ({changed} OR {self._is_outdated()})"
            missed = self._by_site(
                lambda each: str(self._config.removals and MAX_PAGES not in each.gaps), "o", "false"
            )
            wanted = f"CASE WHEN {is_gone} THEN {missed} WHEN {is_old} THEN {known} ELSE true END"
        change = (
            f"CASE WHEN {is_gone} THEN 'removed' WHEN NOT {is_old} THEN 'added' "
            f"WHEN {changed} THEN 'changed' END"
        )
        self._transaction.run(
            f"CREATE OR REPLACE TEMP TABLE _differences AS SELECT {values}, {change} AS _change "
            f"FROM _today n FULL JOIN _current o USING ({self._key}) WHERE {wanted}"
        )

    def _judge_removals(self, snapshot: Snapshot, are_allowed: bool) -> None:
        before, now = self._before.sites.get(snapshot.site, SiteState()), self.state.sites[snapshot.site]
        removals, lengths = Removals(self._transaction, self._survey, snapshot), snapshot.pages.lengths
        is_cut_off = not are_allowed and removals.seem_cut_off(before)
        now.pages, now.page_rows = before.pages, before.page_rows
        if not (is_cut_off or snapshot.gaps or self._config.until):
            now.pages, now.page_rows = len(lengths), max(lengths, default=0) * (len(lengths) > 1)
        if not are_allowed:
            self.problems += removals.hold_back(is_cut_off)

    def _tracked(self, snapshot: Snapshot) -> list[str]:
        chosen = None if self._config.track is None else {name.lower() for name in self._config.track}
        never = {SOURCE, *self._survey.key, *snapshot.incidental}
        return [
            name
            for name in map(str.lower, snapshot.columns)
            if name not in never
            and (chosen is None or name in chosen or name.removesuffix("_currency") in chosen)
        ]

    def _value(self, name: str) -> str:
        """Today's value, or the old one where today's could not be read."""

        def of(snapshot: Snapshot) -> str:
            if name not in snapshot.unknown:
                return f"n.{quoted(name)}"
            value, text = snapshot.unknown[name]
            has_text = f" AND n.{quoted(text)} IS NOT NULL" if text else ""
            return f"if(n.{quoted(value)} IS NULL{has_text}, o.{quoted(name)}, n.{quoted(name)})"

        return self._by_site(of, "n", "NULL")

    def _is_comparable(self, name: str) -> str:
        def of(snapshot: Snapshot) -> str:
            if name not in self._tracked(snapshot):
                return "false"
            return f"o._valid_from >= {timestamp(self.state.sites[snapshot.site].columns[name])}"

        return self._by_site(of, "n", "false")

    def _differs(self, name: str) -> str:
        new, old = self._value(name), f"o.{quoted(name)}"
        tests = [self._is_comparable(name), f"{new} IS DISTINCT FROM {old}"]
        if kind := self._as_text.get(name):
            tests.append(f"(TRY_CAST({new} AS {kind}) = TRY_CAST({old} AS {kind})) IS NOT TRUE")
        return f"({' AND '.join(tests)})"

    def _is_outdated(self) -> str:
        """Whether the version has other columns than its site has now, or is another site's."""

        def of(snapshot: Snapshot) -> str:
            since = self.state.sites[snapshot.site].columns
            tests = [f"o._valid_from < {timestamp(max(since.values()))}"]
            tests += [f"o.{quoted(name)} IS NOT NULL" for name in self._names if name not in since]
            tests += [f"o.{quoted(name)} <> n.{quoted(name)}" for name in self._as_text]
            tests += [f"o.{SOURCE} IS DISTINCT FROM n.{SOURCE}"] if self._survey.union else []
            return " OR ".join(tests)

        return self._by_site(of, "n", "false")

    def _is_free(self) -> str:
        """A row of a site that failed stays as it is, even if another site shows its key."""
        sites = {*self._survey.broken, *(each.name for each in self._survey.sites)}
        failed = ", ".join(map(literal, sorted(sites - {each.site for each in self._snapshots})))
        return f"(o.{SOURCE} IN ({failed})) IS NOT TRUE" if failed else "true"

    def _by_site(self, of: Callable[[Snapshot], str], row: str, otherwise: str) -> str:
        if not self._survey.union:
            return f"({of(self._snapshots[0])})"
        sites: dict[str, list[str]] = {}
        for each in self._snapshots:
            sites.setdefault(of(each), []).append(literal(each.site))
        cases = " ".join(
            f"WHEN {row}.{SOURCE} IN ({', '.join(names)}) THEN {sql}" for sql, names in sites.items()
        )
        return f"(CASE {cases} ELSE {otherwise} END)"

    def _say(self, column: str | None, message: str) -> None:
        self.problems.append(Problem(None, self._history.table, column, "history", message))
