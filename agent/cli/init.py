"""`skipto init`: draft an examples file and a source from a page."""

import shlex
from pathlib import Path

import click

from agent.cli.terminal import counted, progress, say
from agent.starting import NewSource, suggested_name
from sources.pages import expand, read_pages
from wrappers.drafting import Draft, draft
from wrappers.errors import DraftError
from wrappers.labelling.structure.survey import NEXT_PAGE

_CONFIG = Path("sources.yaml")


@click.command()
@click.argument("pages", metavar="PAGE")
@click.option("--name", help="The source's name. By default it is named after the site or the file.")
@click.option(
    "-c",
    "--config",
    type=click.Path(dir_okay=False, path_type=Path),
    default=_CONFIG,
    show_default=True,
    help="The config to add the source to. The examples are written beside it.",
)
@click.option("--render", is_flag=True, help="Load the page in a browser, so that its scripts run.")
def command(pages: str, name: str | None, config: Path, render: bool) -> None:
    """Draft an examples file and a source from a page's tables, repeated records and script data.

    PAGE is a URL or a file. Of a folder or a quoted glob, the first page is drafted and all are
    registered. Nothing is overwritten.
    """
    source = NewSource(name or suggested_name(pages), config, pages, render)
    source.check()
    (page,) = read_pages(expand([pages])[:1], render=render)
    try:
        with progress() as report:
            report(f"Drafting {source.name}")
            drafted = draft(page.text, paging=page.url is not None)
    except DraftError as error:
        scripted = " If scripts build the page, add --render." * (not render and "<script" in page.text)
        raise DraftError(
            f"Cannot draft from {page.name}: {error}.{scripted} You can paste a few of its values into "
            f"{source.examples} yourself, for `skipto learn`:\n\n"
            f"- page: {page.name}\n  data:\n    name: a value, as the page shows it"
        ) from error
    source.write(page, drafted.data)
    say(_summary(source, drafted))


def _summary(source: NewSource, drafted: Draft) -> str:
    tables = {}
    if fields := [name for name, held in drafted.data.items() if not isinstance(held, list)]:
        tables[source.name] = (1, fields)
    for name, held in drafted.data.items():
        if isinstance(held, list):
            columns = list(held[0]) if isinstance(held[0], dict) else ["value"]
            tables[f"{source.name}_{name}"] = (len(drafted.extracted[name]), columns)

    lines = [f"Wrote {source.examples}, and added {source.name} to {source.config}. This page gives:", ""]
    lines += [
        f"  {table} ({counted(rows, 'row')}): {', '.join(names)}" for table, (rows, names) in tables.items()
    ]
    lines.append("")
    if NEXT_PAGE in drafted.data:
        lines.append("Queries follow its link to the next page. Remove `next:` to read this page alone.")
    if drafted.doubtful:
        lines.append(f"Check these, which may be read wrongly or in part: {', '.join(drafted.doubtful)}.")
    if drafted.left_out:
        lines.append(f"Left out, since no rule was found for them: {', '.join(drafted.left_out)}.")
    largest = max(tables, key=lambda table: tables[table][0] * len(tables[table][1]))
    first = source.name if "price" in fields else largest  # A product comes before its carousels.
    option = "" if source.config == _CONFIG else f" -c {shlex.quote(str(source.config))}"
    lines += [
        "Prune and rename in the examples file as you like, then:",
        "",
        f'  skipto query{option} "FROM {first} LIMIT 10"',
    ]
    return "\n".join(lines)
