"""`skipto learn`: learn a wrapper from an examples file, and report on each field."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import click

from agent.cli.terminal import counted, printable, progress, say
from sources.examples import wrapper_path
from sources.health.doubts import entry
from sources.training import learn_from_file
from wrappers.errors import WrapperError
from wrappers.learner import Learned
from wrappers.wrapper import Wrapper


class _ManyUnlabelled(click.Command):
    """Lets `--unlabelled` take every word up to the next option, as a shell's glob needs."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        words: list[str] = []
        for word in args:
            continues = words[-2:-1] == ["--unlabelled"] and not word.startswith("-")
            words += ["--unlabelled", word] if continues else [word]
        return super().parse_args(ctx, words)


@click.command(cls=_ManyUnlabelled)
@click.argument("examples", type=click.Path(path_type=Path), required=False)
@click.option(
    "-o", "--output", type=click.Path(dir_okay=False, path_type=Path), metavar="WRAPPER",
    help="Where to save the wrapper. By default, beside the examples.",
)  # fmt: skip
@click.option(
    "--unlabelled", multiple=True, metavar="PAGE...", help="Other pages of the site, to choose rules by."
)
@click.option(
    "--like", multiple=True, type=click.Path(path_type=Path), metavar="FILE",
    help="Find the fields of another site's wrapper, or the columns of a data file, with no labels.",
)  # fmt: skip
@click.option("--render", is_flag=True, help="Load pages in Chromium, so that their scripts run.")
def command(
    examples: Path | None,
    output: Path | None,
    unlabelled: tuple[str, ...],
    like: tuple[Path, ...],
    render: bool,
) -> None:
    """Learn a wrapper from EXAMPLES, and report each field's rule, coverage and doubts."""
    if not examples and not (like and unlabelled and output):
        raise click.UsageError("Give EXAMPLES, or else --like WRAPPER --unlabelled PAGE... -o NEW.")
    output = output or wrapper_path(examples or Path())
    if output.resolve() in (each.resolve() for each in (examples, *like) if each):
        what = "a file that it is learned from" if like else "the examples"
        raise click.UsageError(f"The wrapper would overwrite {what}. Give -o another name.")
    notes: list[str] = []
    with progress() as report:
        if examples and not like:
            previous = None
            with suppress(WrapperError):  # Learning again is the cure for a damaged wrapper.
                previous = Wrapper.load(output)
            learned = learn_from_file(examples, unlabelled, previous=previous, render=render, progress=report)
        else:
            from agent.cli.learn_like import learn_from_others

            learned, examples, notes = learn_from_others(like, examples, unlabelled, output, render, report)
    learned.wrapper.save(output)
    say("\n".join(printable(line, one_line=True) for line in report_lines(learned)))
    say("\n".join([f"\nSaved {output}.", *notes]))
    if any(doubt.label for doubt in learned.wrapper.profile.doubts):
        say(f"To settle a doubt, check its label against the page, and add it to {examples}.")
    elif any(report.doubts for report in learned.reports):
        say(f"To settle the doubts, label the first page that `skipto suggest {output} PAGE...` names.")
    elif not learned.unlabelled:
        say("Its rules were tried on no other page. More pages after --unlabelled make them surer.")


def report_lines(learned: Learned) -> Iterator[str]:
    for report in learned.reports:
        parents = counted(report.parents, "row" if len(report.path) > 1 else "page")
        share = f" ({100 * report.matched // report.parents}%)" if report.parents else ""
        yield f"{report.name}: {report.type}, in {report.matched:,} of {parents}{share}"
        doubts = (doubt for doubt in learned.wrapper.profile.doubts if doubt.path == report.path)
        for caption, lines in (
            ("rule", report.rule),
            ("found", [" | ".join(report.samples)]),
            ("doubt", report.doubts),
            ("label", [entry(doubt.page, doubt.label) for doubt in doubts if doubt.label]),
        ):
            for number, line in enumerate(filter(None, lines)):
                yield f"  {'' if number else caption:5}  {line}"
