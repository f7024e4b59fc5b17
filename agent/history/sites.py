"""The sites of a history, each of which is read and judged by itself. A table that is no union has one."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from agent.history.lineage import Lineage, Untraceable
from agent.mediator import unions
from agent.mediator.database import literal, quoted
from agent.mediator.declaring import StandIn, Stored, Tables
from agent.mediator.expectations import verify
from agent.mediator.unions import SOURCE, Columns, Member
from agent.mediator.versions import OWN_COLUMNS
from sources.config.document import nearest
from sources.config.histories import History, Union
from sources.problems import Cancelled, ConfigError, SourceError
from wrappers.errors import SkiptoError

_RESERVED = (*OWN_COLUMNS, "_synced_at", "_table")


@dataclass(frozen=True)
class Site:
    name: str
    """Its `_source`, or the name of the table that is no union."""
    tables: tuple[str, ...]
    stand_in: StandIn | None = None
    """The union with the rows of this site alone."""
    listed: tuple[Stored, tuple[str, ...]] | None = None
    """For `until: seen`, the list that shows its key, and the key's columns there."""


@dataclass
class Survey:
    """What is known of a history before any page is read."""

    history: History
    union: Union | None
    sites: list[Site] = field(default_factory=list)
    broken: dict[str, SkiptoError] = field(default_factory=dict)
    """The sites that could not even be opened."""
    padding: Columns = field(default_factory=dict)
    """The columns of a union's other sites."""

    @property
    def key(self) -> list[str]:
        return list(dict.fromkeys(name.lower() for name in self.history.config.key))

    @property
    def listed_key(self) -> list[str]:
        """The key's columns that a site's own table has."""
        return [name for name in self.key if not (self.union and name == SOURCE)]

    def is_of(self, site: str, row: str = "") -> str:
        """SQL that is true of a site's rows. `row` is their alias, with its dot."""
        return f"{row}{SOURCE} = {literal(site)}" if self.union else "true"


def survey(tables: Tables, history: History) -> Survey:
    """Raises ConfigError for an entry that does not fit its table."""
    views = {name.lower(): view for name, view in tables.catalog.views.items()}
    view = views.get(history.table.lower())
    found = Survey(history, view if isinstance(view, Union) else None)
    if found.union:
        _survey_union(tables, found, found.union)
        return found
    try:
        _open_sources(tables, history.table)
    except Cancelled:
        raise
    except SkiptoError as error:
        found.broken[history.table] = error
        return found
    try:
        table = tables.find(history.table)
    except SourceError as error:  # of a source behind a link or a union
        found.broken[history.table] = error
        return found
    if table is None:
        raise ConfigError(
            f"{history.where()}: `history` names {history.table}, which is no table. "
            f"{tables.nearest(history.table)}"
        )
    lineage = Lineage(tables, history.table)
    _verify_columns(history, [lineage], lineage.spelled)
    found.sites.append(Site(history.table, (history.table,), None, _listed(found, [lineage], history.table)))
    return found


def _open_sources(tables: Tables, table: str) -> None:
    """Whatever stops a source from opening, such as a missing file, fails its own history and no other."""
    catalog = tables.catalog
    own = {name.lower() for name in (*catalog.views, *catalog.links, *catalog.history_tables)}
    for name in sorted({table.lower(), *unions.read_by(catalog, table)} - own):
        for source in catalog.candidates(name)[:1]:
            tables.schemas(source)


def _survey_union(tables: Tables, found: Survey, union: Union) -> None:
    history, by_site = found.history, dict[str, list[Member]]()
    for member in unions.members_of(tables, union, found.broken):
        by_site.setdefault(member.site, []).append(member)
    members = [each for site, own in by_site.items() if site not in found.broken for each in own]
    padding = unions.merged(union, {each.table: unions.columns_of(tables, union, each) for each in members})
    found.padding = padding
    lineages = {each: Lineage(tables, each.table) for each in members}
    if not found.broken:  # else a column may be one that only a broken site has
        _verify_columns(history, list(lineages.values()), [SOURCE, *padding])
        if expectation := tables.catalog.expect.get(union.name.lower()):
            verify(tables, expectation)
    for site in dict.fromkeys(each.site for each in members):
        own = by_site[site]
        listed = _listed(found, [lineages[each] for each in own], site)
        found.sites.append(Site(site, tuple(each.table for each in own), _share(union, own, padding), listed))


def _share(union: Union, members: Sequence[Member], padding: Columns) -> StandIn:
    return StandIn(lambda tables: unions.union_sql(tables, union, members, padding))


def _verify_columns(history: History, lineages: Sequence[Lineage], columns: Sequence[str]) -> None:
    config, table = history.config, history.table
    if taken := next((name for name in columns if name.lower() in _RESERVED), None):
        raise ConfigError(
            f"{history.where()}: {table} has a column {taken}, which its history adds. Rename it in a view, "
            "and keep the history of that."
        )
    for setting, names in (("key", config.key), ("track", config.track or ())):
        for name in names:
            if name.lower() not in map(str.lower, columns):
                cure = f"For several, write [{name}]." if "," in name else nearest(name, columns)
                raise ConfigError(f"{history.where(setting)}: {table} has no column {name}. {cure}")
    for name in config.track or ():
        if any(each.is_incidental(name.lower()) for each in lineages):
            raise ConfigError(
                f"{history.where('track')}: {name} never makes a change, since it names a place or a "
                "time, or is the page's spelling of another column. Remove it from `track`."
            )


def _listed(found: Survey, lineages: Sequence[Lineage], site: str) -> tuple[Stored, tuple[str, ...]] | None:
    history = found.history
    if not history.config.until:
        return None
    try:
        if len(lineages) > 1:
            raise Untraceable(f"the union has {len(lineages)} tables of {site}")
        if not found.listed_key:
            raise Untraceable(f"{SOURCE} names a site, and no row")
        if lacking := [name for name in found.listed_key if name not in lineages[0].columns]:
            raise Untraceable(f"{site} has no column {lacking[0]}")
        return lineages[0].listed(found.listed_key)
    except Untraceable as reason:
        raise ConfigError(
            f"{history.where('until')}: `until: seen` must find the key of {history.table} in a list, but "
            f"{reason}. Choose a key that the list shows, such as its link, or use `removals: false` instead."
        ) from None


def all_of(table: str) -> str:
    return f"SELECT * FROM {quoted(table)}"
