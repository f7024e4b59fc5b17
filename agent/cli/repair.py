"""`skipto repair`: relearn a wrapper on changed pages, and show what changed."""

from pathlib import Path

import click

from agent.cli.terminal import progress, say
from sources.pages import read_pages
from wrappers.drift.repair import RepairError, repair
from wrappers.wrapper import Wrapper


@click.command()
@click.argument("wrapper", type=click.Path(path_type=Path))
@click.argument("pages", nargs=-1, required=True, metavar="PAGE...")
@click.option("-o", "--output", required=True, type=click.Path(dir_okay=False, path_type=Path), metavar="NEW")
def command(wrapper: Path, pages: tuple[str, ...], output: Path) -> None:
    """Find WRAPPER's fields on changed pages, and save a new wrapper."""
    with progress() as report:
        done = repair(Wrapper.load(wrapper), ((p.name, p.text) for p in read_pages(pages)), progress=report)
    if not done.wrapper:
        raise RepairError(
            "\n".join(f"{name} needs a label: {why}." for name, why in done.unsure) or "Nothing is broken."
        )
    done.wrapper.save(output)
    say(f"Saved {output}.")
