"""Walking the EC tree over a page: each node is taken from its parent, whatever its siblings do."""

from collections.abc import Callable
from typing import TypeVar

from wrappers.rules.apply import Region, first, iterate, regions
from wrappers.text.visible import visible
from wrappers.tree import PLAIN, Field, ListNode, Node, Record

Leaf = TypeVar("Leaf")


def text_of(region: Region) -> str | None:
    return visible(region.page.text[region.lo : region.hi]) or None


def read_record(nodes: tuple[Node, ...], parent: Region, leaf: Callable[[Region], Leaf | None]) -> Record:
    """Extract one record. `leaf` turns a value's region into what the record holds for it."""
    record: Record = {}
    for node in nodes:
        if isinstance(node, Field):
            found = first(node.rule, parent)
            record[node.name] = leaf(found) if found else None
        else:
            rows = (read_record(node.children, item, leaf) for item in items_of(node, parent))
            # An item without any value is a header, a spacer or a stray separator.
            record[node.name] = [row[PLAIN] if node.plain else row for row in rows if any(row.values())]
    return record


def items_of(node: ListNode, parent: Region) -> list[Region]:
    return [item for section in regions(node.rule, parent) for item in iterate(node.items, section)]
