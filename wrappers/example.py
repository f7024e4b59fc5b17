"""A labelled page, as the learner takes it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from wrappers.tree import NodePath, Record

MORE = "..."
"""In a list: any number of rows that are not labelled."""

NOT = "_not"
"""`{_not: Sponsored}` in a list: the item that shows this text is no row."""

PIN_TEXT, PIN_OCCURRENCE = "_text", "_occurrence"
"""`{_text: "16", _occurrence: 2}` in place of a value pins it to its second occurrence on the page."""


@dataclass(frozen=True)
class Example:
    text: str
    data: Record
    name: str = "the page"
    url: str | None = None


def cells(data: Any, path: NodePath = ()) -> Iterator[tuple[NodePath, str]]:
    """Yield each value of a record or of its labels, with the keys that lead to it."""
    if isinstance(data, dict):
        for name, held in data.items() if NOT not in data else ():
            yield from cells(held, (*path, name))
    elif isinstance(data, list):
        for row in data:
            yield from cells(row, path)
    elif data and data != MORE:
        yield path, data
