"""The demo itself: learn the sites, show their rules, and answer two questions."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from textwrap import indent

from agent.api import Agent
from agent.demo.project import DemoError, Project
from agent.formats import tabulated
from sources.examples import wrapper_path
from wrappers.rules.notation import describe
from wrappers.tree import Field, Node
from wrappers.wrapper import Wrapper

_SOURCES = {
    "guide": "the guide's search results",
    "review": "the guide's page for one restaurant",
    "listing": "the weekly's listing",
}
_RULE_COLUMN = 20
Progress = Callable[[], AbstractContextManager[Callable[[str], None]]]


def tour(project: Project, progress: Progress) -> Iterator[str]:
    """Yield each paragraph of the demo as soon as it is ready."""
    guide, listing = project.servers["guide"].url, project.servers["listing"].url
    yield (
        "Two invented restaurant sites are running on this machine:\n\n"
        f"  {guide}  a guide, which knows cuisines, costs and cities\n"
        f"  {listing}  a weekly paper's listing, which knows who takes which cards"
    )
    with Agent(project.config) as agent:
        with progress() as report:
            report("Learning")
            agent.tables()  # learns each wrapper, and saves it beside its examples
        yield "1. skipto learns their rules from a few pasted values."
        for name, what in _SOURCES.items():
            examples = project.folder / f"{name}.examples.yaml"
            rules = "\n".join(_rules(Wrapper.load(wrapper_path(examples)).nodes, "    "))
            yield f"  {name}: {what}, from {examples.name}\n{rules}"

        yield "2. The sites are now tables. One query joins them, although they spell names differently."
        yield from asked(agent, question(project, "seafood.sql"), progress)
        all_pages = project.pages_served()
        yield f"  That read {all_pages} pages: to match names across the sites, a link compares them all."

        yield "3. A query without the link fetches only what it needs."
        yield from asked(agent, question(project, "thai.sql"), progress)
        few_pages = project.pages_served() - all_pages
        yield f"  That read {few_pages} pages: one search, and the reviews that passed the filter."


def _rules(nodes: tuple[Node, ...], margin: str) -> Iterator[str]:
    def beside(label: str, lines: list[str]) -> Iterator[str]:
        for number, line in enumerate(lines or [""]):
            yield f"{'' if number else label:{_RULE_COLUMN}} {line}".rstrip()

    for node in nodes:
        yield from beside(margin + node.name, describe(node.rule))
        if not isinstance(node, Field):
            yield from beside(f"{margin}  each item", describe(node.items))
            yield from _rules(node.children, f"{margin}  ")


def asked(agent: Agent, sql: str, progress: Progress) -> Iterator[str]:
    yield indent(sql.strip(), "  ")
    yield answer(agent, sql, progress)


def question(project: Project, file: str) -> str:
    try:
        return (project.folder / file).read_text(encoding="utf-8-sig")
    except (OSError, UnicodeDecodeError) as error:
        raise DemoError(f"Cannot read {project.folder / file}. Give the demo a new folder.") from error


def answer(agent: Agent, sql: str, progress: Progress) -> str:
    with progress() as report:
        result = agent.query(sql, refresh=True, progress=report)  # stored pages would hide what it costs
    return indent(tabulated(result.columns, result.fetchall()).rstrip(), "  ")
