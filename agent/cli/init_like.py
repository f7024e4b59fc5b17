"""`skipto init --like`: add sites with no labels, and say which of them need a look."""

from collections.abc import Sequence
from itertools import count
from pathlib import Path

import click

from agent.cli.terminal import printable, progress, say, show
from agent.starting import NewSource, suggested_name
from agent.teaching import Teachers
from sources.catalog import Catalog
from wrappers.errors import SkiptoError
from wrappers.like import Guess
from wrappers.tree import dotted

_HEADER = ("site", "rows", "lacks", "doubts")


def add_sites(
    sites: Sequence[str], like: Sequence[str], name: str | None, config: Path, render: bool, login: str | None
) -> None:
    """A site that cannot be added stops no other, and makes the exit code 1."""
    with progress() as report:
        teachers = Teachers.named(like, config, report)
    lines, added = [], 0
    for pages in sites:
        try:
            source = NewSource(name or _free_name(pages, config), config, pages, render)
            source.check()
            with progress() as report:
                lines.append((source.name, *_cells(teachers.add(source.with_settings(login), report, say))))
            added += 1
        except SkiptoError as error:
            if not sites[1:]:
                raise
            say(f"Left out {pages}: {error}")
            lines.append((pages, "", "", "left out"))
    table = [[printable(cell, one_line=True) for cell in line] for line in (_HEADER, *lines)]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    for line in table:
        show("  ".join(map(str.ljust, line, widths)).rstrip())
    if added:
        unions = "".join(f", and to {union.name}" for union in teachers.unions)
        say(f"\nAdded {added} of {len(sites)} to {config}{unions}. The labels are in SITE.examples.yaml.")
        if any(line[1] and line[3] for line in lines):
            say("A query shows each doubt, with the label that settles it.")
    if added < len(sites):
        raise click.exceptions.Exit(1)


def _free_name(pages: str, config: Path) -> str:
    """Sites under one domain, or in folders of one name, are numbered. The same pages keep their name."""
    catalog, name = Catalog.load(config), suggested_name(pages)
    spelled = [NewSource(name, config, pages).pages_in_config()]
    if same := [each.name for each in catalog.sources.values() if each.config.pages == spelled]:
        raise SkiptoError(f"{config} already has these pages, as {same[0]}.")
    taken = set(map(str.lower, [*catalog.sources, *catalog.views, *catalog.links]))
    return next(each for n in count(1) if (each := f"{name}{n}" if n > 1 else name).lower() not in taken)


def _cells(guess: Guess) -> tuple[str, str, str]:
    wrapper = guess.learned.wrapper
    rows = max(report.parents for report in guess.learned.reports)
    doubted = dict.fromkeys(dotted(wrapper.nodes, doubt.path) for doubt in wrapper.profile.doubts)
    return f"{rows:,}", ", ".join(guess.lacking), ", ".join(doubted)
