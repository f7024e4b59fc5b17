"""The project's tables, each described by itself, so that a broken one does not hide the others."""

from contextlib import closing
from dataclasses import dataclass, field

from agent.mediator.answering import Mediator
from agent.studio.files.project import Project
from agent.tables import TableInfo, describe
from wrappers.errors import SkiptoError


@dataclass
class Listing:
    tables: list[TableInfo] = field(default_factory=list)
    parents: dict[str, str] = field(default_factory=dict)
    """For each list's table, the table that holds it."""
    failures: dict[str, str] = field(default_factory=dict)
    """For each entry of the config that cannot be queried, why."""


def list_tables(project: Project, *, offline: bool = False) -> Listing:
    listing = Listing()
    config = project.config if project.document().data else None
    with closing(Mediator(config)) as mediator, mediator.tables(offline=offline) as tables:
        catalog = mediator.catalog
        for name in (*catalog.sources, *catalog.views, *catalog.links, *catalog.history_tables):
            try:
                schemas = tables.schemas(catalog.sources[name]) if name in catalog.sources else ()
                listing.tables += describe(tables, [each.name for each in schemas] or [name])
                listing.parents |= {each.name: each.parent for each in schemas if each.parent}
            except SkiptoError as error:
                listing.failures[name] = str(error)
    return listing
