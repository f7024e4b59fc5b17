"""`skipto demo`: learn two restaurant sites on this machine, and query them."""

import shlex
import tempfile
import time
from contextlib import ExitStack, suppress
from pathlib import Path

import click

from agent.cli.terminal import progress, say, show
from agent.demo.project import Project, running


@click.command()
@click.argument("folder", required=False, type=click.Path(file_okay=False, path_type=Path))
@click.option("--serve", is_flag=True, help="Only run the two sites, until Ctrl-C.")
@click.option(
    "--drift",
    is_flag=True,
    help="Redesign one site, notice it and repair it. With --serve, only redesign it.",
)
@click.option(
    "--second-day",
    is_flag=True,
    help="Sync the guide, let a day pass, and show what changed. With --serve, only serve that day.",
)
def command(folder: Path | None, serve: bool, drift: bool, second_day: bool) -> None:
    """Serve two restaurant sites on this machine, learn both, and answer a question that needs both.

    With FOLDER, a project is left there to play with. One that is there already is used as it is.
    """
    if drift and second_day and not serve:
        raise click.UsageError("--drift and --second-day are two demos. Run one at a time.")
    with ExitStack() as stack:
        place = folder or Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="skipto-demo-")))
        project = stack.enter_context(running(place))
        from agent.demo.redesign import drift_tour, redesign
        from agent.demo.second_day import history_tour, pass_a_day
        from agent.demo.tour import tour

        if serve:
            if drift:
                redesign(project)
            if second_day:
                pass_a_day(project)
            _serve(project)
            return
        chosen = drift_tour if drift else history_tour if second_day else tour
        for paragraph in chosen(project, progress):
            show(f"{paragraph}\n")
    if chosen is tour:
        say("`skipto demo --second-day` shows what has changed a day later.")
    say(_next_steps(folder))


def _serve(project: Project) -> None:
    with suppress(KeyboardInterrupt):
        for name, server in project.servers.items():
            show(f"The {name} is at {server.url}/")
        say("Press Ctrl-C to stop.")
        while True:
            time.sleep(1)


def _next_steps(folder: Path | None) -> str:
    if folder is None:
        return "Run `skipto demo FOLDER` to keep this project, or `skipto init URL` to start your own."
    return (
        f"The project is in {folder}. Its pages are stored, so queries work without the sites:\n\n"
        f"  cd {shlex.quote(str(folder))}\n"
        "  skipto tables\n"
        '  skipto query "SELECT cuisine, avg(cost) FROM review GROUP BY cuisine"\n'
        "  skipto demo . --serve    # to browse the sites, or to use --refresh"
    )
