"""`skipto sync`: read the tables under `history:` afresh, and store and print what has changed."""

from __future__ import annotations

import shutil
import sys
from contextlib import ExitStack, closing
from pathlib import Path
from typing import TYPE_CHECKING

import click

from agent import formats
from agent.cli.configuration import config_option
from agent.cli.query import PARTIAL
from agent.cli.terminal import counted, progress, say
from wrappers.errors import SkiptoError

if TYPE_CHECKING:
    from agent.history.changes import Changes
    from agent.history.syncing import Outcome

_FILE = click.Path(dir_okay=False, path_type=Path)


@click.command()
@click.argument("names", nargs=-1, metavar="[NAME]...")
@config_option
@click.option(
    "--format",
    type=click.Choice(formats.OF_CHANGES, case_sensitive=False),
    help="Else by the name of -o, else table.",
)
@click.option("-o", "--output", type=_FILE, help="Write the changes to this file.")
@click.option("--allow-removals", is_flag=True, help="Remove the rows that would be held back as unproven.")
@click.option("--strict", is_flag=True, help="Leave a site as it is on any problem but a doubt.")
@click.option("--sure", is_flag=True, help="Leave a site as it is on any doubt about its wrapper.")
@click.option(
    "--problems", type=_FILE, help="Write the problems to this file (.csv, .json, else JSON lines)."
)
@click.option("--max-requests", type=click.IntRange(min=0), metavar="N", help="Allow each site N requests.")
@click.option("--verbatim", is_flag=True, help="In CSV, do not escape text that looks like a formula.")
@click.pass_context
def command(
    context: click.Context,
    /,
    names: tuple[str, ...],
    config: Path | None,
    format: str | None,
    output: Path | None,
    allow_removals: bool,
    strict: bool,
    sure: bool,
    problems: Path | None,
    max_requests: int | None,
    verbatim: bool,
) -> None:
    """Read the tables under `history:`, or the named ones, and store and print what has changed.

    With no changes it prints nothing. If a site could not be read, it exits with 4.
    """
    from agent.history.files import verify_outputs
    from agent.history.syncing import Outcome, sync
    from agent.mediator.answering import Request
    from agent.problems import reporting
    from agent.session import Session
    from sources.reading import Options

    if config is None:
        raise SkiptoError("There is no sources.yaml here. Name a config with -c.")
    output = None if output == Path("-") else output
    form = _format(format, output)

    def save(changes: Changes) -> None:
        if output:
            changes.save(output, form, verbatim=verbatim)

    outcome = Outcome()
    with closing(Session(config)) as session, ExitStack() as stack:
        verify_outputs(session.catalog, output, problems)
        stack.enter_context(reporting(outcome.account, problems))
        with progress() as report:  # cron would mail the lines that a long sync leaves in a log
            shown = report if sys.stderr.isatty() else None
            options = Options(max_requests=max_requests)
            request = Request("", None, options, strict=strict, sure=sure, progress=shown)
            changes = stack.enter_context(
                sync(session.mediator, names, request, outcome, save, allow_removals=allow_removals)
            )
        try:
            if changes.count and not output:
                width = shutil.get_terminal_size().columns if sys.stdout.isatty() else None
                changes.write(sys.stdout.buffer, form, verbatim=verbatim, width=width)
                sys.stdout.buffer.flush()
        except OSError as error:
            if not isinstance(error, BrokenPipeError):
                say("The changes are stored, and the next sync will not print them. Query NAME_changes.")
            raise
        finally:
            _sum_up(changes.count, outcome)
    if outcome.failures:
        context.exit(1 if outcome.key_errors else PARTIAL)


def _format(chosen: str | None, output: Path | None) -> str:
    if output is None:
        if chosen == "parquet" and sys.stdout.isatty():
            raise click.UsageError("Parquet is not for a terminal. Add -o FILE.")
        return chosen or "table"
    try:
        return formats.format_for(output, chosen, formats.OF_CHANGES)
    except SkiptoError as error:
        raise click.UsageError(str(error)) from error


def _sum_up(count: int, outcome: Outcome) -> None:
    from agent.problems import summary

    account = outcome.account
    if sys.stderr.isatty():
        say(f"{counted(count, 'change')}; {counted(account.requests, 'request')}")
    if others := [each for each in account.problems if each not in outcome.failures]:
        say(f"The sync met {counted(len(others), 'problem')}:\n{summary(others)}")
    for each in outcome.failures:
        say(f"Error: {each.message}")
