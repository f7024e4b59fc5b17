"""`skipto query`: answer SQL from the command line, standard input or a prompt."""

from __future__ import annotations

import shutil
import sys
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from agent import formats
from agent.cli.configuration import config_option
from agent.cli.terminal import counted, progress, say, show
from wrappers.errors import SkiptoError

if TYPE_CHECKING:
    from agent.problems import Account
    from agent.rows import Rows
    from agent.session import Session

PARTIAL = 4

_FILE = click.Path(dir_okay=False, path_type=Path)


@dataclass(frozen=True)
class Flags:
    format: str | None
    output: Path | None
    explain: bool
    offline: bool
    refresh: bool
    partial: bool
    strict: bool
    sure: bool
    problems: Path | None
    max_requests: int | None
    verbatim: bool


@click.command()
@click.argument("sql", required=False)
@config_option
@click.option(
    "--format",
    type=click.Choice(formats.FORMATS, case_sensitive=False),
    help="Else by the name of -o, else table.",
)
@click.option("-o", "--output", type=_FILE, help="Write the answer to this file.")
@click.option("--explain", is_flag=True, help="Print the plan and the requests to expect; fetch nothing.")
@click.option("--offline", is_flag=True, help="Use stored pages only, however old.")
@click.option("--refresh", is_flag=True, help="Ask the sites again, even for stored pages.")
@click.option("--partial", is_flag=True, help="Answer even if pages fail, and then exit with 4.")
@click.option("--strict", is_flag=True, help="Fail on any problem but a doubt, such as a dead link.")
@click.option("--sure", is_flag=True, help="Fail on any doubt that a wrapper reads its pages rightly.")
@click.option(
    "--problems", type=_FILE, help="Write the problems to this file (.csv, .json, else JSON lines)."
)
@click.option(
    "--max-requests",
    type=click.IntRange(min=0),
    metavar="N",
    help="Fail rather than make more than N requests.",
)
@click.option("--verbatim", is_flag=True, help="In CSV, do not escape text that looks like a formula.")
@click.pass_context
def command(context: click.Context, /, sql: str | None, config: Path | None, **given: Any) -> None:
    """Answer SQL over the sources. With no SQL, read it from standard input, or open a prompt."""
    from agent.session import Session

    if given["output"] == Path("-"):
        given["output"] = None
    flags = Flags(**given)
    _check(flags)
    with closing(Session(config)) as session:
        if sql is None and sys.stdin.isatty():
            from agent.cli.prompt import converse

            converse(session, lambda sql, explain: answer(session, sql, flags, explain=explain))
        elif not answer(session, _piped() if sql in (None, "-") else str(sql), flags):
            context.exit(PARTIAL)


def answer(session: Session, sql: str, flags: Flags, *, explain: bool = False) -> bool:
    """Print or write the answer and its summary. Returns whether the answer is whole."""
    from agent.mediator.answering import Request
    from agent.problems import Account, reporting
    from sources.reading import Options

    options = Options(
        offline=flags.offline, refresh=flags.refresh, partial=flags.partial, max_requests=flags.max_requests
    )
    if explain or flags.explain:
        with progress() as report:
            plan = session.explain(Request(sql, options=options, progress=report))
        show(plan)
        return True
    account = Account()
    with reporting(account, flags.problems), ExitStack() as stack:
        with progress() as report:
            rows = stack.enter_context(
                session.answer(Request(sql, None, options, flags.strict, report, sure=flags.sure), account)
            )
        _deliver(rows, flags)
    _sum_up(rows.count, account, flags)
    return account.complete


def _check(flags: Flags) -> None:
    if flags.offline and flags.refresh:
        raise click.UsageError("--offline reads only stored pages, and --refresh only new ones. Choose one.")
    if flags.format == "parquet" and not flags.output and sys.stdout.isatty():
        raise click.UsageError("Parquet is not for a terminal. Add -o FILE.")
    if flags.output:
        try:
            formats.format_for(flags.output, flags.format)
        except SkiptoError as error:
            raise click.UsageError(str(error)) from error


def _piped() -> str:
    from w3lib.encoding import html_to_unicode

    text: str = html_to_unicode("text/plain; charset=utf-8", sys.stdin.buffer.read())[1]
    if "\ufffd" in text:
        line = text[: text.index("\ufffd")].count("\n") + 1
        raise SkiptoError(f"Line {line} of the SQL on standard input is not UTF-8. Save it as UTF-8.")
    return text


def _deliver(rows: Rows, flags: Flags) -> None:
    if flags.output:
        formats.save(
            rows, flags.output, formats.format_for(flags.output, flags.format), verbatim=flags.verbatim
        )
        return
    width = shutil.get_terminal_size().columns if sys.stdout.isatty() else None
    formats.write(rows, sys.stdout.buffer, flags.format or "table", verbatim=flags.verbatim, width=width)
    sys.stdout.buffer.flush()


def _sum_up(count: int, account: Account, flags: Flags) -> None:
    from agent.problems import summary

    costs = [
        (account.requests, "request"),
        (account.cache_hits, "cache hit"),
        (len(account.problems), "problem"),
    ]
    where = f" in {flags.output}" if flags.output else ""
    say(f"{counted(count, 'row')}{where}; {', '.join(counted(*each) for each in costs)}")
    if account.problems:
        say(summary(account.problems))
    if len(account.problems) > 1:
        say(f"  All of them: {flags.problems or 'SELECT * FROM _problems'}")
    if not account.complete:
        say(f"{account.shortfall}.")
