"""`skipto export`: write every table to Parquet files or a DuckDB file."""

from __future__ import annotations

from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from agent.cli.configuration import config_option
from agent.cli.query import PARTIAL
from agent.cli.terminal import counted, progress, say

if TYPE_CHECKING:
    from agent.export.destinations import Contents


@click.command()
@config_option
@click.option("-o", "--output", required=True, metavar="OUT", help="A folder, an fsspec URL, or NAME.duckdb.")
@click.option(
    "--workers",
    type=click.IntRange(min=1),
    metavar="N",
    help="Processes that read saved pages.  [default: the cores, up to 8]",
)
@click.option("--scheduler", metavar="ADDRESS", help="Read saved pages on this dask cluster instead.")
@click.option("--offline", is_flag=True, help="Of live sources, use stored pages only, however old.")
@click.option("--refresh", is_flag=True, help="Ask the sites again, even for stored pages.")
@click.option("--partial", is_flag=True, help="Export even if pages fail, and then exit with 4.")
@click.option("--strict", is_flag=True, help="Fail on any problem but a doubt, such as a damaged record.")
@click.option("--sure", is_flag=True, help="Fail on any doubt that a wrapper reads its pages rightly.")
@click.option(
    "--max-requests",
    type=click.IntRange(min=0),
    metavar="N",
    help="Fail rather than make more than N requests.",
)
@click.pass_context
def command(
    context: click.Context,
    /,
    config: Path | None,
    output: str,
    workers: int | None,
    scheduler: str | None,
    strict: bool,
    sure: bool,
    **reading: Any,
) -> None:
    """Write every table, view and link to OUT/<table>/*.parquet, or to a file ending in .duckdb.

    An export that was stopped goes on from where it was when it is run again.
    """
    if workers and scheduler:
        raise click.UsageError(
            "--workers starts processes here, and --scheduler uses a cluster's. Choose one."
        )
    if reading["offline"] and reading["refresh"]:
        raise click.UsageError("--offline reads only stored pages, and --refresh only new ones. Choose one.")
    if output in ("", "-"):
        raise click.UsageError("-o takes a folder, or a file ending in .duckdb.")
    from agent.export.exporting import export
    from agent.session import Session
    from sources.reading import Options

    with closing(Session(config)) as session, progress() as report:
        contents = export(
            session.mediator,
            output,
            Options(**reading),
            strict=strict,
            sure=sure,
            workers=workers,
            scheduler=scheduler,
            progress=report,
        )
    _sum_up(contents, output)
    if not contents.complete:
        context.exit(PARTIAL)


def _sum_up(contents: Contents, output: str) -> None:
    from agent.problems import PROBLEMS, summed_up

    tables = [name for name in contents.parts if name != PROBLEMS]
    for name in tables:
        say(f"  {name:{max(map(len, tables))}}  {counted(contents.rows(name), 'row')}")
    costs = [(contents.pages, "page"), (contents.requests, "request"), (contents.rows(PROBLEMS), "problem")]
    say(f"{counted(len(tables), 'table')} in {output}; {', '.join(counted(*each) for each in costs)}")
    if contents.reused:
        say(f"An earlier run had finished {contents.reused:,} of the batches.")
    if contents.kinds:
        say(f"{summed_up(contents.kinds)}\n  The export's table {PROBLEMS} has them all.")
    if contents.left_out:
        say(f"Left out, for an input with no list of values: {', '.join(contents.left_out)}")
    if not contents.complete:
        say("The export is incomplete.")
