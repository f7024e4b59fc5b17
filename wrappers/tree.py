"""The embedded-catalog (EC) tree: what a page holds, and the rules that reach each part."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

if TYPE_CHECKING:
    from wrappers.rules.syntax import Rule

ValueType: TypeAlias = Literal["text", "integer", "decimal", "money", "date", "url"]
Record: TypeAlias = dict[str, Any]
"""Shaped like an example's `data`: a field is text or None, a list is a list."""

PLAIN = "value"
"""The name of the only child of a list of plain values."""


@dataclass(frozen=True)
class Field:
    """A leaf: one value in its parent."""

    name: str
    rule: Rule = ()
    type: ValueType = "text"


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


Node: TypeAlias = Field | ListNode


def walk(nodes: tuple[Node, ...], above: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], Node]]:
    """Yield every node with its path, parents first."""
    for node in nodes:
        path = (*above, node.name)
        yield path, node
        if isinstance(node, ListNode):
            yield from walk(node.children, path)
