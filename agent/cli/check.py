"""`skipto check`: tell whether a wrapper, or every source of a config, still fits its site."""

from collections.abc import Iterator
from pathlib import Path

import click

from agent.cli.extract import print_json
from agent.cli.terminal import counted, printable, progress, say, show
from sources.pages import read_pages
from wrappers.drift.check import check
from wrappers.drift.verdict import DRIFT_EXIT
from wrappers.wrapper import Wrapper


@click.command()
@click.argument("wrapper", type=click.Path(path_type=Path))
@click.argument("pages", nargs=-1, required=True, metavar="PAGE...")
@click.option("--json", "as_json", is_flag=True, help="Print the result as a line of JSON.")
@click.option("--render", is_flag=True, help="Load pages in Chromium, so that their scripts run.")
def command(wrapper: Path, pages: tuple[str, ...], as_json: bool, render: bool) -> None:
    """Exit 3, naming the broken fields, if WRAPPER no longer fits the pages."""
    loaded = Wrapper.load(wrapper)
    with progress() as report:

        def texts() -> Iterator[tuple[str, str]]:
            for count, page in enumerate(read_pages(pages, render=render), 1):
                report(f"Checked {counted(count, 'page')}")
                yield page.name, page.text

        verdict = check(loaded, texts())
    if as_json:
        print_json({"faults": [fault.as_json() for fault in verdict.faults]})
    for fault in () if as_json else verdict.faults:
        show("\n".join(printable(line, one_line=True) for line in fault.lines()))
    if verdict.faults:
        raise click.exceptions.Exit(DRIFT_EXIT)
    say(f"The wrapper fits {counted(verdict.pages, 'page')}.")
