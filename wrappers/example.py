"""A labelled page, as the learner takes it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from wrappers.tree import NodePath, Record

MORE = "..."
"""As a list's last item: these were the first rows, and more follow."""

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
        for name, held in data.items():
            yield from cells(held, (*path, name))
    elif isinstance(data, list):
        for row in data:
            yield from cells(row, path)
    elif data and data != MORE:
        yield path, data
