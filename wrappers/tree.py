"""The embedded-catalog (EC) tree: what a page holds, and the rules that reach each part."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

from wrappers.page.noise import KEEP_NONE, Keep
from wrappers.rules.syntax import Op, Rule
from wrappers.values.types import ValueType

Record: TypeAlias = dict[str, Any]
"""Shaped like an example's `data`: a field is text or None, a list is a list."""

PLAIN = "value"
"""The name of the only child of a list of plain values."""


@dataclass(frozen=True)
class Field:
    """A leaf: one value in its parent. `locale` is the spelling that its numbers or dates proved."""

    name: str
    rule: Rule = ()
    type: ValueType = "text"
    locale: str | None = None
    keep: Keep = KEEP_NONE

    @property
    def is_inherited(self) -> bool:
        """Whether it may take its value from above its row. Such a value alone makes no row."""
        return any(start[:1] and start[0].op in (Op.ABOVE, Op.FILL_DOWN) for start, _ in self.rule)


@dataclass(frozen=True)
class ListNode:
    """A list: `rule` finds it in its parent, and `items` breaks it into items.

    The items of a `plain` list are not records but the values of its one child, named `PLAIN`.
    """

    name: str
    children: tuple[Node, ...]
    plain: bool = False
    rule: Rule = ()
    items: Rule = ()
    unless: Rule = ()
    """An item in which this matches is no row."""

    @property
    def witnesses(self) -> list[Node]:
        """The children whose values show that an item is a row."""
        own = [child for child in self.children if not (isinstance(child, Field) and child.is_inherited)]
        return own or list(self.children)


Node: TypeAlias = Field | ListNode
NodePath: TypeAlias = tuple[str, ...]


def walk(nodes: tuple[Node, ...], above: NodePath = ()) -> Iterator[tuple[NodePath, Node]]:
    """Yield every node with its path, parents first."""
    for node in nodes:
        path = (*above, node.name)
        yield path, node
        if isinstance(node, ListNode):
            yield from walk(node.children, path)


def with_node(nodes: tuple[Node, ...], path: NodePath, new: Node) -> tuple[Node, ...]:
    """Return the tree with the node at `path` replaced."""

    def changed(node: Node) -> Node:
        if len(path) > 1 and isinstance(node, ListNode):
            return replace(node, children=with_node(node.children, path[1:], new))
        return new

    return tuple(changed(node) if node.name == path[0] else node for node in nodes)


def values_at(nodes: tuple[Node, ...], record: Record, path: NodePath) -> list[Any]:
    """List what a record holds at a path, once for each item of the lists on the way."""
    node = next(node for node in nodes if node.name == path[0])
    held = record.get(node.name)
    if len(path) == 1 or not isinstance(node, ListNode):
        return [held]
    rows = [{PLAIN: item} for item in held or []] if node.plain else held or []
    return [value for row in rows for value in values_at(node.children, row, path[1:])]


def dotted(nodes: tuple[Node, ...], path: NodePath) -> str:
    """Name a node for people: `places.cards`, whether the list or its plain values are meant."""
    plain = {where for where, node in walk(nodes) if isinstance(node, ListNode) and node.plain}
    return ".".join(name for depth, name in enumerate(path) if path[:depth] not in plain)
