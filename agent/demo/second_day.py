"""The demo of history: the guide is synced, a day passes, and it is synced again."""

from collections.abc import Iterator
from functools import partial
from textwrap import indent

from agent.api import Agent
from agent.demo import guide
from agent.demo.project import DemoError, Project
from agent.demo.tour import Progress, asked
from agent.result import Result

_NEWS = """SELECT _change, name, food FROM scores_changes
WHERE _synced_at = (SELECT max(_synced_at) FROM scores_changes)
ORDER BY _change"""
_VERSIONS = """SELECT name, food, _valid_to IS NULL AS is_current FROM scores_history
WHERE name = 'Yala'
ORDER BY _valid_from"""


def pass_a_day(project: Project) -> None:
    project.servers["guide"].site = partial(guide.page, second_day=True)


def history_tour(project: Project, progress: Progress) -> Iterator[str]:
    """Yield each paragraph of the demo as soon as it is ready."""
    with Agent(project.config) as agent:

        def sync() -> Result:
            with progress() as report:
                return agent.sync("scores", progress=report)

        yield "1. Two lines of the config ask for the history of the guide's scores. `skipto sync` begins it."
        yield indent("history:\n  scores: {key: [link]}", "  ")
        first = sync()
        if agent.query("SELECT count(*) FROM scores_changes").fetchall() != [(len(first),)]:
            raise DemoError(f"The history in {project.folder} has begun already. Give the demo a new folder.")
        yield f"  {len(first)} restaurants were added."

        pass_a_day(project)
        yield "2. A day passes. One restaurant opens, one closes, and one is marked anew. Sync again."
        yield f"  {len(sync())} changes. Rows that only moved to another page are not among them."
        yield from asked(agent, _NEWS, progress)

        yield "3. Every version is kept, in a table that costs no request."
        yield from asked(agent, _VERSIONS, progress)

        yield f"4. A third sync finds {len(sync())} changes. `skipto sync` then prints nothing."
