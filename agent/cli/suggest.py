"""`skipto suggest`: rank pages by how much labelling them would teach."""

from pathlib import Path

import click

from agent.cli.extract import named_texts
from agent.cli.terminal import counted, print_json, printable, progress, say, show
from wrappers.suggestion import suggest
from wrappers.wrapper import Wrapper

_SHOWN = 5


@click.command()
@click.argument("wrapper", type=click.Path(path_type=Path))
@click.argument("pages", nargs=-1, required=True, metavar="PAGE...")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON line for every page.")
@click.option("--render", is_flag=True, help="Load pages in Chromium, so that their scripts run.")
def command(wrapper: Path, pages: tuple[str, ...], as_json: bool, render: bool) -> None:
    """List the pages most worth labelling next, best first, and say why."""
    loaded = Wrapper.load(wrapper)
    with progress() as report:
        ranked = suggest(loaded, named_texts(pages, render, report))
    if as_json:
        for one in ranked:
            reasons = [{"field": r.field, "kind": r.kind, "values": r.values} for r in one.reasons]
            print_json({"page": one.page, "score": one.score, "reasons": reasons})
        return
    worthwhile = [one for one in ranked if one.reasons]
    for one in worthwhile[:_SHOWN]:
        show("\n  ".join(printable(str(line), one_line=True) for line in (one.page, *one.reasons)))
    if len(worthwhile) > _SHOWN:
        say(f"And {len(worthwhile) - _SHOWN:,} more; --json lists all.")
    elif not worthwhile:
        say(f"The rules agree on {counted(len(ranked), 'page')}. Labelling more of them would teach little.")
