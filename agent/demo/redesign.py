"""The demo of drift: one site is redesigned, and its wrapper is caught out and repaired."""

from collections.abc import Iterator
from functools import partial
from textwrap import indent

from agent.api import Agent
from agent.demo import listing
from agent.demo.project import DemoError, Project
from agent.demo.tour import Progress, answer, question
from sources.catalog import Catalog
from sources.health.repair import accept_repair, diagnose, propose_repair
from sources.problems import DriftError
from wrappers.repair.changes import side_by_side

_SOURCE = "listing"


def redesign(project: Project) -> None:
    project.servers[_SOURCE].site = partial(listing.page, redesigned=True)


def drift_tour(project: Project, progress: Progress) -> Iterator[str]:
    """Yield each paragraph of the demo as soon as it is ready."""
    sql = question(project, "seafood.sql")
    with Agent(project.config) as agent:
        yield "1. skipto learns two invented restaurant sites, and answers a question that needs both."
        yield indent(sql.strip(), "  ")
        yield (before := answer(agent, sql, progress))

        redesign(project)
        yield "2. One site is redesigned: other tags and classes, and the phone before the street. Ask again."
        try:
            answer(agent, sql, progress)
        except DriftError as error:
            yield indent(f"Error: {error}", "  ")
        else:
            raise DemoError(
                f"The wrapper in {project.folder} is repaired already. Give the demo a new folder."
            )

        yield "3. That command finds the fields on the new pages, with no new labels, and learns them."
        catalog = Catalog.load(project.config)
        source = catalog.sources[_SOURCE]
        with progress() as report:
            done = propose_repair(catalog, source, diagnose(catalog, source, (), report), (), report)
        _, kept = accept_repair(catalog, source, done)
        yield indent("\n".join(side_by_side(done.changes)), "  ")
        yield f"  The old wrapper is kept as {kept.name}."

        yield "4. The query, on the new pages."
        yield (after := answer(agent, sql, progress))
        yield f"  That is {'the same answer as' if after == before else 'another answer than'} before."
