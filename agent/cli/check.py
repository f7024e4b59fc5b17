"""`skipto check`: tell whether a wrapper, or every source of a config, still fits its site."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

import click

from agent.cli.configuration import config_option, names_a_wrapper, sources_named
from agent.cli.extract import named_texts
from agent.cli.terminal import counted, print_json, printable, progress, say, show
from wrappers.drift.check import check
from wrappers.drift.verdict import DRIFT_EXIT, Fault
from wrappers.wrapper import Wrapper


@click.command()
@click.argument("names", nargs=-1, metavar="WRAPPER PAGE... | [SOURCE...]")
@config_option
@click.option("--json", "as_json", is_flag=True, help="Print a line of JSON for each wrapper or source.")
@click.option("--render", is_flag=True, help="Load each PAGE in Chromium, so that its scripts run.")
def command(names: tuple[str, ...], config: Path | None, as_json: bool, render: bool) -> None:
    """Exit 3, naming the broken fields, if WRAPPER no longer fits the pages.

    With no WRAPPER, check a fresh sample of each SOURCE of the config, or of all.
    """
    if not names_a_wrapper(names, config):
        if render:
            raise click.UsageError(
                "--render is for a WRAPPER and its pages. For a source, set `render: true`."
            )
        code = _check_sources(config, names, as_json)
    else:
        code = _check_wrapper(Path(names[0]), names[1:], as_json, render)
    raise click.exceptions.Exit(code)


def _check_wrapper(path: Path, pages: tuple[str, ...], as_json: bool, render: bool) -> int:
    wrapper = Wrapper.load(path)
    with progress() as report:
        verdict = check(wrapper, named_texts(pages, render, report))
    if as_json:
        print_json(
            {
                "wrapper": str(path),
                "status": "broken" if verdict.faults else "healthy",
                "pages": verdict.pages,
                "faults": [fault.as_json() for fault in verdict.faults],
                "oddities": [fault.as_json() for fault in verdict.oddities],
            }
        )
    else:
        _show(verdict.faults, "")
    for odd in () if as_json or verdict.faults else verdict.oddities[:5]:
        say(f"Note: on {odd.page}, {odd.summary()}")
    if not verdict.faults:
        say(f"The wrapper fits {counted(verdict.pages, 'page')}.")
    elif any(fault.kind != "blocked" for fault in verdict.faults):
        say(f"To repair it, run: skipto repair {path} {pages[0] if len(pages) == 1 else 'PAGE...'} -o NEW")
    return DRIFT_EXIT if verdict.faults else 0


def _check_sources(config: Path | None, names: tuple[str, ...], as_json: bool) -> int:
    from sources.advice import repair_command
    from sources.health.checking import check_sources

    catalog, sources = sources_named(config, names)
    with progress() as report:
        healths = list(check_sources(catalog, sources, report))
    for source, health in zip(sources, healths, strict=True):
        cure = repair_command(source) if health.status == "broken" else None
        if as_json:
            print_json(health.as_json() | {"repair": cure})
            continue
        pages = f" on {counted(len(health.pages), 'page')}" * (health.status in ("healthy", "broken"))
        show(f"{source.name}: {health.status}{pages}. {health.note}".rstrip())
        _show(health.faults, "  ")
        for odd in () if health.faults else health.oddities[:5]:
            show(printable(f"  Note: on {odd.page}, {odd.summary()}", one_line=True))
        if cure:
            show(f"  To repair it, run: {cure}")
    statuses = {health.status for health in healths}
    return DRIFT_EXIT if "broken" in statuses else int("failed" in statuses)


def _show(faults: Iterable[Fault], margin: str) -> None:
    for line in (line for fault in faults for line in fault.lines()):
        show(margin + printable(line, one_line=True))
