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
def command(folder: Path | None, serve: bool, drift: bool) -> None:
    """Serve two restaurant sites on this machine, learn both, and answer a question that needs both.

    With FOLDER, a project is left there to play with. One that is there already is used as it is.
    """
    with ExitStack() as stack:
        place = folder or Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="skipto-demo-")))
        project = stack.enter_context(running(place))
        from agent.demo.redesign import drift_tour, redesign
        from agent.demo.tour import tour

        if serve:
            if drift:
                redesign(project)
            _serve(project)
            return
        for paragraph in (drift_tour if drift else tour)(project, progress):
            show(f"{paragraph}\n")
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
