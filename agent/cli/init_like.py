"""`skipto init --like`: add sites with no labels, and say which of them need a look."""

import re
from collections.abc import Sequence
from itertools import count
from pathlib import Path

import click

from agent.cli.terminal import printable, progress, say, show
from agent.starting import NewSource, is_taken, suggested_name
from agent.teaching import Teachers
from sources.catalog import Catalog
from sources.config.model import NextNumber
from sources.pages import list_files
from sources.web.urls import is_web
from wrappers.drift.paging import Position
from wrappers.errors import SkiptoError
from wrappers.like import Guess
from wrappers.tree import dotted

_HEADER = ("site", "rows", "lacks", "doubts")
_NAMELESS = re.compile(r"(?:index|default|page)?[\W_]*\d*", re.IGNORECASE)


def add_sites(
    sites: Sequence[str], like: Sequence[str], name: str | None, config: Path, render: bool, login: str | None
) -> None:
    """A site that cannot be added stops no other, and makes the exit code 1."""
    with progress() as report:
        teachers = Teachers.named(like, config, report)
    lines, added, failed = [], list[str](), False
    for pages in sites:
        try:
            catalog = Catalog.load(config)
            if not name and (same := _registered_as(NewSource("", config, pages), catalog)):
                if not sites[1:] or (teachers.unions and same not in teachers.members):
                    raise SkiptoError(
                        f"{config} already has these pages, as {same}. To add them again, give --name."
                    )
                lines.append((same, "", "", "added before"))
                continue
            source = NewSource(name or _free_name(pages, catalog), config, pages, render)
            source.check()
            with progress() as report:
                guess = teachers.add(source.with_settings(login), report, say)
            lines.append((source.name, *_cells(guess, is_unpaged=source.name in teachers.unpaged)))
            added.append(source.name)
            if not name and source.name != _plain_name(pages):
                say(f"{source.name} is {pages}, since the name {_plain_name(pages)} is taken.")
        except SkiptoError as error:
            if not sites[1:]:
                raise
            say(f"Left out {pages}: {error}")
            lines.append((pages, "", "", "left out"))
            failed = True
    table = [[printable(cell, one_line=True) for cell in line] for line in (_HEADER, *lines)]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    for line in table:
        show("  ".join(map(str.ljust, line, widths)).rstrip())
    if added:
        unions = "".join(f", and to {union.name}" for union in teachers.unions)
        say(
            f"\nAdded {len(added)} of {len(sites)} to {config}{unions}. The labels are in SITE.examples.yaml."
        )
        if any(line[1] and line[3] for line in lines):
            say("Queries show each doubt. Correct the labels, or confirm them with `skipto learn`.")
        if not teachers.unions and teachers.tables:
            ending, tables = teachers.tables
            members = ", ".join([*tables, *(each + ending for each in added)])
            view = f"all{ending or '_pages'}: {{union: [{members}]}}"
            say(f"To query them as one table, add:\nviews:\n  {view}")
    if failed:
        raise click.exceptions.Exit(1)


def _plain_name(pages: str) -> str:
    """A file such as index.html or 2.html is named after its folder."""
    is_nameless = not is_web(pages) and Path(pages).is_file() and _NAMELESS.fullmatch(Path(pages).stem)
    return suggested_name(str(Path(pages).resolve().parent) if is_nameless else pages)


def _free_name(pages: str, catalog: Catalog) -> str:
    """Sites under one domain, or in folders of one name, are numbered."""
    name = _plain_name(pages)
    head = name + "_" * name[-1].isdigit()
    return next(each for n in count(1) if not is_taken(each := f"{head}{n}" if n > 1 else name, catalog))


def _registered_as(source: NewSource, catalog: Catalog) -> str | None:
    """The source that reads these pages already, however they are spelled. A union would have them twice."""

    def files(names: Sequence[str]) -> set[Path]:
        local = (str(Path(name).expanduser()) for name in names if not is_web(name))
        return {
            (catalog.folder / each).resolve() for name in local for each in list_files(name, catalog.folder)
        }

    spelled = source.pages_in_config()
    own = files([spelled])
    for each in catalog.sources.values():
        if isinstance(pages := each.config.pages, list):
            is_counted = isinstance(each.config.next, NextNumber) and _is_first_of(spelled, pages[0])
            if pages == [spelled] or is_counted or (own and own <= files(pages)):
                return each.name
    return None


def _is_first_of(url: str, template: str) -> bool:
    starts = [template.replace("{page}", start) for start in "01"]
    return url in starts or Position.of(url) == Position(Position.of(starts[1]).listing)


def _cells(guess: Guess, *, is_unpaged: bool) -> tuple[str, str, str]:
    wrapper = guess.learned.wrapper
    rows = max(report.parents for report in guess.learned.reports)
    doubted = dict.fromkeys(dotted(wrapper.nodes, doubt.path) for doubt in wrapper.profile.doubts)
    return f"{rows:,}", ", ".join(guess.lacking), ", ".join([*doubted, *["paging"] * is_unpaged])
