"""`skipto tables`: the tables, with their columns, types, inputs and join keys."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import closing
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import click

from agent.cli.configuration import config_option
from agent.cli.terminal import json_line, progress, show
from wrappers.errors import SkiptoError

if TYPE_CHECKING:
    from agent.tables import TableInfo

_KINDS = {
    "pages": "a row for each page",
    "list": "a row for each item of a list",
    "file": "a data file",
    "view": "a view",
    "link": "matched records",
    "changes": "a row for each change that a sync found",
    "history": "a row for each version of a row",
}
_VALUES_SHOWN = 8


@click.command()
@click.argument("names", nargs=-1, metavar="[TABLE]...")
@config_option
@click.option("--json", "as_json", is_flag=True, help="Print a JSON line for each table.")
def command(names: tuple[str, ...], config: Path | None, as_json: bool) -> None:
    """List the tables, or the named ones, with their columns, types, inputs and join keys."""
    from agent.session import Session
    from agent.tables import describe

    if config is None:
        raise SkiptoError(
            "There is no sources.yaml here. Name a config with -c, or draft one with `skipto init PAGE`."
        )
    with (
        closing(Session(config)) as session,
        progress() as report,
        session.tables(progress=report) as tables,
    ):
        found = describe(tables, list(names))
    show("\n".join(json_line(asdict(each)) for each in found) if as_json else listing(found))


def listing(tables: list[TableInfo]) -> str:
    return "\n\n".join("\n".join(_lines(table)) for table in tables) or "The config has no tables."


def _lines(table: TableInfo) -> Iterator[str]:
    yield f"{table.name}: {_KINDS[table.kind]}"
    width = max(map(len, table.columns))
    for name, kind in table.columns.items():
        yield f"  {name:{width}}  {kind}{_input(table, name)}"
    yield from (f"  join on {each}" for each in table.joins)


def _input(table: TableInfo, name: str) -> str:
    if name in table.required:
        return f"  required input: WHERE {name} = '...'"
    values = table.listed.get(name)
    if values is None:
        return ""
    if isinstance(values, str):
        return f"  input: {' '.join(values.split())}"
    more = f" and {len(values) - _VALUES_SHOWN:,} more" if len(values) > _VALUES_SHOWN else ""
    return f"  input: {', '.join(values[:_VALUES_SHOWN])}{more}"
