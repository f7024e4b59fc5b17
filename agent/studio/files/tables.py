"""The project's tables, as the config has them now."""

from contextlib import closing

from agent.session import Session
from agent.studio.files.project import Project
from agent.tables import TableListing, describe_each


def list_tables(project: Project, *, offline: bool = False) -> TableListing:
    config = project.config if project.document().data else None
    with closing(Session(config)) as session, session.tables(offline=offline) as tables:
        return describe_each(tables)
