"""Reading one site afresh, into a scratch file, with what the comparison must know of that read."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from agent.errors import QueryError
from agent.history import health
from agent.history.files import copy, scan
from agent.history.lineage import Lineage
from agent.history.pages import ListPages
from agent.history.sites import Site, Survey, all_of
from agent.mediator.answering import Loaded, Mediator, Request
from agent.mediator.database import Transaction, quoted
from agent.mediator.unions import SOURCE, Columns, fitted
from agent.problems import Account
from sources.crawl.seen import Seen
from sources.problems import Problem, SourceError

_STORED_AS = {"HUGEINT": "DECIMAL(38,0)", "INTERVAL": "VARCHAR", '"NULL"': "VARCHAR"}
"""Parquet would round the first, and lacks the others."""


@dataclass(frozen=True)
class Snapshot:
    """One site's rows today. Column names are in lower case, but for those of `columns`."""

    site: str
    rows: str
    """SQL that stands after FROM."""
    columns: Columns
    incidental: set[str]
    """The columns that never make a change."""
    unknown: dict[str, tuple[str, str | None]]
    """The columns whose NULL may be a value that could not be read. Each has the column that is NULL then,
    and the one with the page's text, if there is one to tell by."""
    links: list[str]
    gaps: set[str]
    stopped_short: bool
    dead_links: set[str]
    readings: dict[str, str]
    is_emptied: bool
    """Whether it has no rows because its source has none, with no `empty_if` to vouch for that."""
    pages: ListPages
    listing: set[str]
    marks: dict[str, bool]
    """See `Lineage` for these two."""


def read_site(
    mediator: Mediator,
    survey: Survey,
    site: Site,
    seen: Seen | None,
    request: Request,
    account: Account,
    path: Path,
) -> Snapshot:
    table, config = survey.history.table, survey.history.config
    pages = ListPages(path.with_suffix(".pages") if config.removals and not config.until else None)
    request = replace(
        request,
        sql=all_of(table),
        options=replace(request.options, seen=seen, on_page=pages.add),
        stand_ins={table.lower(): site.stand_in} if site.stand_in else {},
    )
    with mediator.load(request, account) as loaded:
        transaction = loaded.tables.transaction
        lineages = [Lineage(loaded.tables, each) for each in site.tables]
        own = {SOURCE, *(name for each in lineages for name in each.columns)}
        columns = {name: kind for name, kind in transaction.describe(request.sql) if name.lower() in own}
        if len(set(map(str.lower, columns))) < len(columns):
            raise QueryError(f"Two columns of {table} have one name. Rename one.")
        stored = {name: _STORED_AS.get(kind, kind) for name, kind in columns.items()}
        count = copy(transaction, f"SELECT {fitted(columns, stored)} FROM {quoted(table)}", path)
        if ruin := health.ruin_in(account.problems, count):
            account.problems.remove(ruin)
            raise SourceError(ruin.message, ruin.kind, ruin.url)
        tested = set[str]().union(*(each.tested() for each in lineages))
        gaps = health.gaps_in(account.problems, loaded.gaps.values(), tested)
        of_list = loaded.gaps.get(seen.source, set()) | (gaps & {health.LEFT_OUT}) if seen else set()
        readings = [each.readings() for each in lineages]
        return Snapshot(
            site.name,
            scan(path),
            dict(transaction.describe(f"FROM {scan(path)}")),
            incidental={name for each in lineages for name in each.columns if each.is_incidental(name)},
            unknown={
                name: how
                for each in lineages
                for name, how in _unknown(each, loaded, account.problems).items()
            },
            links=[
                name for each in lineages for name, found in each.origins.items() if found.value_type == "url"
            ],
            gaps=gaps,
            stopped_short=bool(of_list - {health.MAX_PAGES}),
            dead_links={
                each.url for each in account.problems if seen and each.url and each.kind == "missing"
            },
            readings={
                name: " ".join(each.get(name, "") for each in readings).strip()
                for name in map(str.lower, columns)
            },
            is_emptied=not (count or pages.is_declared_empty) and _has_empty_source(transaction, lineages),
            pages=pages,
            listing=set[str]().union(*(each.listing(survey.key) for each in lineages)),
            marks={name: is_link for each in lineages for name, is_link in each.marks(survey.key).items()},
        )


def _has_empty_source(transaction: Transaction, lineages: Sequence[Lineage]) -> bool:
    """A followed table counts only where it stands alone: a view's filter may have left no link to follow."""
    tables = [table for each in lineages for table in each.stored()]
    first = [each for each in tables if each.source and not each.source.follow] or tables
    return any(not transaction.run(f"SELECT 1 FROM {quoted(each.name)} LIMIT 1") for each in first)


def _unknown(
    lineage: Lineage, loaded: Loaded, problems: Sequence[Problem]
) -> dict[str, tuple[str, str | None]]:
    """A value is NULL if it fails to convert, and in a view's outer join if its page was not read."""
    failed = {(each.source, (each.field or "").lower()) for each in problems if each.kind == "conversion"}
    short: Collection[str] = [name for name, gaps in loaded.gaps.items() if gaps and lineage.is_view]
    found: dict[str, tuple[str, str | None]] = {}
    for name in lineage.columns:
        origin = lineage.origins.get(name)
        if origin.source in short if origin else short:
            found[name] = name, None
        elif (origin.source, origin.column) in failed if origin else failed:
            found[name] = name, lineage.beside(name, "_text")
            if currency := lineage.beside(name, "_currency"):
                found[currency] = found[name]
    return found
