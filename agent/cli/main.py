"""The `skipto` command: finds a subcommand, loads it late, and turns errors into messages."""

import errno
import importlib
import io
import sys
from contextlib import suppress
from typing import Any

import click

from agent.cli.terminal import say
from agent.without_pandas import refuse_pandas
from wrappers.errors import SkiptoError

# Command NAME is `command` in agent/cli/NAME.py. Its help stands here so that --help imports none of them.
COMMANDS = {
    "demo": "Learn two restaurant sites on this machine, and query them.",
    "init": "Draft an examples file and a source from a page.",
    "learn": "Learn a wrapper from examples.",
    "extract": "Print the records of pages as JSON lines.",
    "suggest": "Rank the pages most worth labelling next.",
    "check": "Tell whether a wrapper still fits its site.",
    "repair": "Relearn a wrapper on changed pages, with no new labels.",
    "query": "Answer SQL over the sources.",
    "tables": "List tables, columns, inputs and join keys.",
    "sync": "Read afresh, and store and print what has changed.",
    "export": "Write every table to Parquet files or a DuckDB file.",
    "studio": "Label pages by pointing, and query them, in the browser.",
    "serve": "Answer Postgres clients, such as psql or a BI tool.",
    "mcp": "Give an AI agent the tables, over MCP.",
    "store": "Inspect and prune the page store.",
}

INTERRUPTED = 130


def _remember_debug(context: click.Context, _: click.Parameter, value: bool) -> None:
    if value:
        context.meta["debug"] = True


def _debug_option() -> click.Option:
    return click.Option(
        ["--debug"], is_flag=True, expose_value=False, callback=_remember_debug, help="Show tracebacks."
    )


class LazyGroup(click.Group):
    """A group that imports only the command that runs."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = importlib.import_module(f"agent.cli.{cmd_name}").command
        if all(parameter.name != "debug" for parameter in command.params):
            command.name = cmd_name
            command.params.append(_debug_option())
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))

    def main(self, *args: Any, **kwargs: Any) -> Any:
        if not args and not kwargs:  # it is the program, and not called by one
            refuse_pandas()
        if isinstance(
            sys.stdout, io.TextIOWrapper
        ):  # a pipe on Windows is in a code page that lacks most signs
            sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
        try:
            return super().main(*args, **kwargs)
        except OSError as error:
            if not _is_full(error):
                raise
            code = report(error)
            with suppress(OSError):  # else Python tries to write the rest as it exits
                sys.stdout.close()
            sys.exit(code)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            try:
                return super().invoke(ctx)
            finally:
                sys.stdout.flush()
        except (click.ClickException, click.exceptions.Exit, click.Abort, BrokenPipeError):
            raise
        except (Exception, KeyboardInterrupt) as error:
            if ctx.meta.get("debug") or _is_full(error):
                raise
            ctx.exit(report(error))


def _is_full(error: BaseException) -> bool:
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def report(error: BaseException) -> int:
    """Print what went wrong, without a traceback, and return the exit code for it."""
    if isinstance(error, KeyboardInterrupt):
        say("Interrupted.")
        return INTERRUPTED
    if isinstance(error, SkiptoError):
        say(f"Error: {error}")
        return int(getattr(error, "exit_code", 1))
    if isinstance(error, OSError) and _is_full(error):
        say(f"Error: Cannot write {error.filename or 'the output'}: {error.strerror}. Make room for it.")
        return 1
    say(f"Error: {type(error).__name__}: {error}\nThis is a fault in skipto. --debug shows the traceback.")
    return 1


@click.group(
    "skipto",
    cls=LazyGroup,
    params=[_debug_option()],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="skipto", message="skipto %(version)s")
def main() -> None:
    """Turn web sites into SQL tables, from a few pasted values."""
