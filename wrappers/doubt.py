"""A doubt about a wrapper's values, and the label that would settle it."""

import json
from dataclasses import dataclass
from typing import Any

from wrappers.example import MORE
from wrappers.tree import PLAIN, ListNode, Node, NodePath, Record, walk

MISFIT = "misfit"
"""The sign of a field whose rule does not even give its labels."""


@dataclass(frozen=True)
class Doubt:
    """`message` speaks of `value` on `page`, and counts the others like it.

    `label` is the `data` of an example of that page, with the values as they were read. Correct it if
    need be, and it settles the doubt.
    """

    path: NodePath
    sign: str
    message: str
    value: str = ""
    page: str = ""
    label: str = ""


def label_for(nodes: tuple[Node, ...], path: NodePath, record: Record) -> str:
    """Write the labels of one record, which is a page or a row of the list at `path`, on one line."""
    lists = {where: node for where, node in walk(nodes) if isinstance(node, ListNode)}
    data: Any = {name: held for name, held in record.items() if not isinstance(held, list)}
    for depth in range(len(path), 0, -1):
        data = {path[depth - 1]: [MORE, data.get(PLAIN) if lists[path[:depth]].plain else data, MORE]}
    return json.dumps(data, ensure_ascii=False)


def label_of(nodes: tuple[Node, ...], path: NodePath, record: Record) -> str:
    """Write the label for a doubt about the node at `path`: its whole row, or a page's one field."""
    rows = path if isinstance(dict(walk(nodes))[path], ListNode) else path[:-1]
    return label_for(nodes, rows, record if rows else {path[0]: record[path[0]]})


def shorten(text: str, most: int = 60) -> str:
    return text if len(text) <= most else f"{text[: most - 20]}…{text[-19:]}"


def quote(value: str | None) -> str:
    return f'"{shorten(value)}"' if value else "nothing"
