"""`skipto init`: draft an examples file and a source from a page."""

import shlex
from functools import cache
from pathlib import Path

import click

from agent.cli.terminal import counted, progress, say
from agent.starting import NewSource, suggested_name
from sources.config.logins import login_in
from sources.crawl.discovery import Paging, discover_paging
from sources.extraction import is_error_reply
from sources.pages import Page, PageReader, expand, read_pages
from sources.tables import shapes
from wrappers.drafting import Draft, draft
from wrappers.errors import DraftError
from wrappers.example import Example
from wrappers.labelling.structure.survey import NEXT_PAGE
from wrappers.learner import learn_wrapper

_CONFIG = Path("sources.yaml")
Tables = dict[str, tuple[int, list[str]]]
"""The number of rows and the columns of each."""


@click.command()
@click.argument("sites", metavar="PAGE...", nargs=-1, required=True)
@click.option(
    "--like",
    multiple=True,
    metavar="NAME",
    help="Find the fields of this source, union or table of the config. Then each PAGE is a site.",
)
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
@click.option(
    "--login", metavar="NAME", help="An entry of `logins:`. By default, the first for the page's site."
)
def command(
    sites: tuple[str, ...],
    like: tuple[str, ...],
    name: str | None,
    config: Path,
    render: bool,
    login: str | None,
) -> None:
    """Draft an examples file and a source from a page's tables, repeated records and script data.

    PAGE is a URL or a file. Of a folder or a quoted glob, the first page is drafted and all are
    registered. JSON is registered as it is, with the paging that it shows. Nothing is overwritten.
    """
    if sites[1:] and (name or not like):
        raise click.UsageError("Give one PAGE, and quote a glob. Several sites need --like, and no --name.")
    if like:
        from agent.cli.init_like import add_sites

        add_sites(sites, like, name, config, render, login)
        return
    (pages,) = sites
    source = NewSource(name or suggested_name(pages), config, pages, render)
    source.check()
    source = source.with_settings(login)
    (page,) = read_pages(expand([pages])[:1], render=render, http=source.http)
    if used := login_in(source.http):
        say(f"Read with the login {used.name}.")
    if shapes.is_json(page.text):
        say(_register_json(source, page))
        return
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
    paging = Paging({})
    if page.url and NEXT_PAGE not in drafted.data and _is_listing(drafted):
        wrapper = cache(lambda: learn_wrapper([Example(page.text, drafted.data)]).wrapper)
        paging = source.paging(page, lambda text: wrapper().extract(text), say)
    source.write([(page, drafted.data)], paging.keys)
    say(_summary(source, drafted, paging))


def _is_listing(drafted: Draft) -> bool:
    """On a page about one thing, Load more brings its comments."""
    fields = [name for name, held in drafted.data.items() if not isinstance(held, list)]
    return len(fields) < len(drafted.data) and "price" not in fields


def _reads_on(paging: Paging) -> str:
    return f"It {paging.sign}, so queries read on. Set `next: false` to read this page alone."


def _register_json(source: NewSource, page: Page) -> str:
    try:
        record, shape = shapes.parse(page.text)
    except ValueError as error:
        raise DraftError(f"Cannot make tables of the JSON at {page.name}: {error}.") from error
    if is_error_reply(record):
        raise DraftError(f"{page.name} answers with an error: {' '.join(page.text[:200].split())}")
    paging = Paging({})
    if page.url:
        with PageReader(source.http, False) as site:
            paging = discover_paging(source.pages_in_config(), page, site.read)
    source.write_json(paging.keys)

    tables: Tables = {source.name: (1, [name for name, kind in shape.items() if not isinstance(kind, dict)])}
    for name, kind in shape.items():
        if isinstance(kind, dict):
            columns = [column for column, held in kind.items() if not isinstance(held, dict)]
            tables[f"{source.name}_{name}"] = (len(record[name]), columns)
    lines = [f"Added {source.name} to {source.config}. This page is JSON, and gives:", *_listed(tables)]
    if paging.keys:
        lines.append(_reads_on(paging))
    elif paging.sign:
        lines.append(
            f"It {paging.sign}, but no way to the next page was found. Add `next` as the API's manual "
            "describes. Until then, queries report that rows are missing."
        )
    return "\n".join([*lines, "Try:", "", _first_query(source, _largest(tables))])


def _listed(tables: Tables) -> list[str]:
    shown = (
        f"  {table} ({counted(rows, 'row')}): {', '.join(names)}"
        for table, (rows, names) in tables.items()
        if names
    )
    return ["", *shown, ""]


def _largest(tables: Tables) -> str:
    return max(tables, key=lambda table: tables[table][0] * len(tables[table][1]))


def _first_query(source: NewSource, table: str) -> str:
    option = "" if source.config == _CONFIG else f" -c {shlex.quote(str(source.config))}"
    return f'  skipto query{option} "FROM {table} LIMIT 10"'


def _summary(source: NewSource, drafted: Draft, paging: Paging) -> str:
    tables: Tables = {}
    if fields := [name for name, held in drafted.data.items() if not isinstance(held, list)]:
        tables[source.name] = (1, fields)
    for name, held in drafted.data.items():
        if isinstance(held, list):
            columns = list(held[0]) if isinstance(held[0], dict) else ["value"]
            tables[f"{source.name}_{name}"] = (len(drafted.extracted[name]), columns)

    lines = [f"Wrote {source.examples}, and added {source.name} to {source.config}. This page gives:"]
    lines += _listed(tables)
    if NEXT_PAGE in drafted.data:
        lines.append("Queries follow its link to the next page. Remove `next:` to read this page alone.")
    if paging.keys:
        lines.append(_reads_on(paging))
    elif paging.sign:
        lines.append(f"It {paging.sign}, but only this page is read. Give the source a `next`.")
    if drafted.doubtful:
        lines.append(f"Check these, which may be read wrongly or in part: {', '.join(drafted.doubtful)}.")
    if drafted.left_out:
        lines.append(f"Left out, since no rule was found for them: {', '.join(drafted.left_out)}.")
    first = source.name if "price" in fields else _largest(tables)  # A product comes before its carousels.
    lines += ["Prune and rename in the examples file as you like, then:", "", _first_query(source, first)]
    return "\n".join(lines)
