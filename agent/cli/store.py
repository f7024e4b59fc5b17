"""`skipto store`: inspect and prune the page store."""

import sys
from collections import Counter
from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path

import click

from agent.cli.terminal import counted, print_json, printable, say, show
from sources.catalog import Catalog
from sources.config.document import nearest
from sources.config.model import seconds
from sources.web.decoding import decode
from sources.web.store import Entry, PageStore
from sources.web.urls import normalise
from wrappers.errors import SkiptoError

_config = click.option(
    "-c",
    "--config",
    type=Path,
    metavar="FILE",
    help="The config beside which it lies.  [default: sources.yaml]",
)


@click.group(invoke_without_command=True)
@_config
@click.pass_context
def command(context: click.Context, config: Path | None) -> None:
    """Inspect and prune the page store. Alone, it sums up each source's pages."""
    context.meta["config"] = config
    if context.invoked_subcommand:
        return
    store = _open(config)
    names = store.sources() if store.path.exists() else []
    if not names:
        say(f"No pages are stored in {store.path}.")
        return
    width = max(map(len, [*names, "source"]))
    show(f"{'source':{width}}  {'pages':>7}  {'earlier':>7}  {'unreadable':>10}  {'size':>9}  last fetched")
    for name in names:
        entries = store.entries(name)
        states = Counter(entry.state for entry in entries)
        size = sum(entry.size for entry in entries) / 1000
        show(
            f"{name:{width}}  {states['current']:7,}  {states['earlier']:7,}  {states['unreadable']:10,}  "
            f"{size:6,.0f} kB  {_time(entries[-1])}"
        )


@command.command("list")
@click.argument("source", required=False)
@_config
@click.option("--json", "as_json", is_flag=True, help="Print JSON lines.")
def list_pages(source: str | None, config: Path | None, as_json: bool) -> None:
    """List the stored pages, of all sources or of one."""
    store = _open(config, source)
    for entry in store.entries(source) if store.path.exists() else []:
        if as_json:
            print_json(asdict(entry) | {"fetched_at": _time(entry)})
        else:
            show(f"{entry.id:6}  {_time(entry)}  {entry.status}  {entry.state:10}  {entry.url}")


@command.command("show")
@click.argument("page")
@_config
def show_page(page: str, config: Path | None) -> None:
    """Print a stored page, given its URL or its number in the list."""
    store = _open(config)
    entries = store.entries() if store.path.exists() else []
    try:
        found = [entry for entry in entries if page == str(entry.id) or entry.url == normalise(page)]
    except ValueError:
        found = []
    if not found or not (response := store.load(found[-1])):
        raise SkiptoError(f"{page} is not in the page store. `skipto store list` shows what is.")
    output = sys.stdout.buffer
    if output.isatty():
        click.echo(printable(decode(response.body, page, response.content_type)))
    else:
        output.write(response.body)


@command.command()
@click.argument("source", required=False)
@_config
@click.option("--older-than", metavar="AGE", help="Remove pages fetched longer ago than this, like 30d.")
@click.option("--earlier", is_flag=True, help="Remove only earlier versions and unreadable pages.")
@click.option("--all", "everything", is_flag=True, help="Remove every page.")
def prune(
    source: str | None, config: Path | None, older_than: str | None, earlier: bool, everything: bool
) -> None:
    """Remove stored pages, of all sources or of one."""
    if everything == bool(older_than or earlier):
        raise click.UsageError("Say what to remove: --older-than AGE or --earlier, or else --all.")
    try:
        age = seconds(older_than or 0)
    except ValueError as error:
        raise click.BadParameter(str(error), param_hint="--older-than") from error
    store = _open(config, source)
    removed = store.prune(source, older_than=age, keep_current=earlier) if store.path.exists() else 0
    say(f"Removed {counted(removed, 'page')}.")


def _open(config: Path | None, source: str | None = None) -> PageStore:
    context = click.get_current_context()
    config = config or context.meta["config"]
    catalog = Catalog.load(config or ("sources.yaml" if Path("sources.yaml").exists() else None))
    store = PageStore(catalog.state)
    context.call_on_close(store.close)
    known = [*catalog.sources, *(store.sources() if store.path.exists() else [])]
    if source and source.lower() not in map(str.lower, known):
        raise SkiptoError(f"There is no source {source}. {nearest(source, known)}")
    return store


def _time(entry: Entry) -> str:
    return datetime.fromtimestamp(entry.fetched_at, UTC).isoformat(timespec="seconds")
