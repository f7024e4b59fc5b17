"""`skipto extract`: print the record of each page as a line of JSON."""

import sys
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import click

from agent.cli.terminal import counted, print_json, progress, say
from sources.pages import read_pages
from wrappers.wrapper import Wrapper


def named_texts(
    pages: Iterable[str], render: bool, report: Callable[[str], None]
) -> Iterator[tuple[str, str]]:
    for count, page in enumerate(read_pages(pages, render=render), 1):
        report(f"Read {counted(count, 'page')}")
        yield page.name, page.text


@click.command()
@click.argument("wrapper", type=click.Path(path_type=Path))
@click.argument("pages", nargs=-1, required=True, metavar="PAGE...")
@click.option("--render", is_flag=True, help="Load pages in Chromium, so that their scripts run.")
def command(wrapper: Path, pages: tuple[str, ...], render: bool) -> None:
    """Print one JSON line for each PAGE: a file, a folder, a glob or a URL."""
    loaded, strangers = Wrapper.load(wrapper), []
    with progress() as report:
        for count, page in enumerate(read_pages(pages, render=render), 1):
            data = loaded.extract(page.text)
            print_json({"page": page.name, "data": data})
            if not all(data.values()) and not loaded.recognises(page.text):
                strangers.append(page.name)
            if not sys.stdout.isatty():
                report(f"Extracted {counted(count, 'page')}")
    sys.stdout.flush()
    if strangers:
        say(
            f"Warning: the wrapper does not fit {counted(len(strangers), 'page')}, such as {strangers[0]}."
            " Is it of the same site?"
        )
