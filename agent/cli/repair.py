"""`skipto repair`: relearn a wrapper on changed pages, and show what changed."""

from collections.abc import Sequence
from itertools import islice
from pathlib import Path

import click

from agent.cli.configuration import config_option, names_a_wrapper, sources_named
from agent.cli.terminal import printable, progress, say, show
from sources.examples import read_examples
from sources.pages import read_pages
from sources.rendered_examples import rendered_examples
from wrappers.example import Example
from wrappers.repair.changes import side_by_side
from wrappers.repair.relearning import MAX_PAGES, Repair, RepairError, repair
from wrappers.wrapper import Wrapper


@click.command()
@click.argument("names", nargs=-1, required=True, metavar="WRAPPER PAGE... | SOURCE [PAGE...]")
@config_option
@click.option(
    "-o", "--output", type=click.Path(dir_okay=False, path_type=Path), metavar="NEW",
    help="Where to save the new wrapper. Without it, a SOURCE's is replaced and the old one kept beside it.",
)  # fmt: skip
@click.option("--old", multiple=True, metavar="PAGE", help="Pages from before the change. May be repeated.")
@click.option(
    "--labels", type=click.Path(path_type=Path), metavar="EXAMPLES",
    help="An examples file that labels new pages, for the fields that need it.",
)  # fmt: skip
@click.option("--render", is_flag=True, help="Load each new PAGE in Chromium, so that its scripts run.")
def command(
    names: tuple[str, ...],
    config: Path | None,
    output: Path | None,
    old: tuple[str, ...],
    labels: Path | None,
    render: bool,
) -> None:
    """Find the fields of WRAPPER on changed pages, with no new labels, and save a new wrapper.

    A SOURCE of the config needs no PAGE: it is sampled, and its old pages come from the page store.
    """
    examples = rendered_examples(read_examples(labels, render=render), render, None)[0] if labels else ()
    pages = [(page.name, page.text) for page in islice(read_pages(names[1:], render=render), MAX_PAGES)]
    archive = [page.text for page in islice(read_pages(old), MAX_PAGES)]
    if not names_a_wrapper(names, config):
        _repair_source(config, names[0], pages, archive, examples, output)
        return
    if output is None or output.resolve() == Path(names[0]).resolve():
        raise click.UsageError(
            "Give the new wrapper a name of its own with -o. The old one is left as it is."
        )
    with progress() as report:
        done = repair(Wrapper.load(names[0]), pages, archive, examples, report)
    _shown(done).save(output)
    say(f"Saved {output}.")


def _repair_source(
    config: Path | None,
    name: str,
    pages: Sequence[tuple[str, str]],
    archive: Sequence[str],
    examples: Sequence[Example],
    output: Path | None,
) -> None:
    from sources.health.repair import accept_repair, diagnose, has_stale_pages, propose_repair

    catalog, (source,) = sources_named(config, [name])
    with progress() as report:
        health = diagnose(catalog, source, pages, report)
        if health.status != "broken" and not examples:
            raise RepairError(
                f"Nothing is broken in the sample of {name}. If a query fails, run it with --refresh, or add "
                "the page that it names to this command."
                if health.status == "healthy"
                else f"There are no pages to repair {name} on. {health.note}"
            )
        done = propose_repair(catalog, source, health, examples, report, archive)
    wrapper = _shown(done)
    if output and output.resolve() != catalog.open(source).files[-1].resolve():
        wrapper.save(output)
        say(f"Saved {output}. The source {name} still uses its old wrapper.")
        return
    path, kept = accept_repair(catalog, source, done)
    say(f"Saved {path.name}. The old wrapper is kept beside it as {kept.name}.")
    if has_stale_pages(catalog, source, wrapper):
        say("The new rules do not read the stored pages of the old design. Query with --refresh.")


def _shown(done: Repair) -> Wrapper:
    """Print what changed, or raise with what is needed."""
    if done.wrapper:
        show("\n".join(printable(line, one_line=True) for line in side_by_side(done.changes)))
        for name in done.unseen:
            say(f"Warning: {name} is on none of these pages, and keeps its old rule, untried.")
        return done.wrapper
    if done.unsure:
        needs = (printable(f"{name} needs a label: {why}.", one_line=True) for name, why in done.unsure)
        cure = "Label a new page in an examples file and add --labels FILE, or point in `skipto studio`."
        raise RepairError("\n".join((*needs, f"Nothing was written. {cure}")))
    if done.verdict.faults:
        raise RepairError(f"There is no page to repair on: {done.verdict.faults[0].lines()[0]}.")
    lacks = f" If they have {', '.join(done.unseen)}, which it does not find, add --labels FILE."
    raise RepairError(f"Nothing is broken: the wrapper fits these pages.{lacks * bool(done.unseen)}")
