"""Walking the EC tree over a page: each node is taken from its parent, whatever its siblings do.

`read_record` is the definition, and runs on any kind of page. `Extractor` is the same walk, compiled.
"""

import re
from collections.abc import Callable, Collection, Sequence
from itertools import repeat, starmap
from typing import Any, TypeAlias, TypeVar

from wrappers.rules.apply import Region, first, iterate, regions
from wrappers.rules.compiled import Place, RawPage, Reader, compile_field, compile_items
from wrappers.rules.shortcuts import Shortcut, shortcut
from wrappers.text.visible import attribute_text, each_visible, visible
from wrappers.tree import PLAIN, Field, ListNode, Node, NodePath, Record

Leaf = TypeVar("Leaf")
Wanted: TypeAlias = Collection[NodePath] | None
"""The nodes to read, or None for all. A list is read if it or anything in it is named."""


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


class Extractor:
    """A tree compiled once, for many pages. What is not wanted is None or [], and the rows stay the same."""

    def __init__(self, nodes: tuple[Node, ...], wanted: Wanted = None) -> None:
        self._arguments = nodes, wanted
        self._readers = [(node.name, _reader(node, wanted)) for node in nodes]

    def __call__(self, html: str) -> Record:
        page, end = RawPage(html), len(html)
        return {name: read(page, 0, end, 0) for name, read in self._readers}

    def __reduce__(self) -> tuple[Any, ...]:
        return Extractor, self._arguments


def _is_wanted(node: Node, wanted: Wanted) -> bool:
    return wanted is None or any(path[0] == node.name for path in wanted)


def _reader(node: Node, wanted: Wanted) -> Reader:
    if not _is_wanted(node, wanted):
        return (lambda *_: None) if isinstance(node, Field) else (lambda *_: [])
    if isinstance(node, Field):
        return compile_field(node.rule)
    inside = None if wanted is None else [path[1:] for path in wanted if path[0] == node.name and path[1:]]
    return _list_reader(node, inside)


def _list_reader(node: ListNode, wanted: Wanted) -> Reader:
    """Read a list by columns. One match on each item tries the shortcuts of all its fields."""
    find_items, names = compile_items(node.rule, node.items), [child.name for child in node.children]
    shortcuts = [_shortcut(child) if _is_wanted(child, wanted) else None for child in node.children]
    match: Any = re.compile("".join(f"(?:(?={one.pattern})|)" if one else "(){0}" for one in shortcuts)).match
    readers = [_reader(child, wanted) for child in node.children]
    # Whether an item is a row can depend on the values that nobody wants.
    witnesses = [_reader(child, [(child.name,)]) for child in node.children if not _is_wanted(child, wanted)]

    def read(page: RawPage, lo: int, hi: int, tag: int) -> list[Any]:
        if not (items := find_items(page, lo, hi, tag)):
            return []
        found = zip(*[match(item.text, lo, hi).groups() for item, lo, hi, _ in items], strict=True)
        rows = list(zip(*map(_column, shortcuts, readers, found, repeat(items)), strict=True))
        if not all(map(any, rows)):
            pairs = zip(rows, items, strict=True)
            rows = [row for row, item in pairs if any(row) or any(seen(*item) for seen in witnesses)]
        return [row[0] for row in rows] if node.plain else list(map(dict, map(zip, repeat(names), rows)))

    return read


def _column(short: Shortcut | None, read: Reader, found: Sequence[Any], items: list[Place]) -> list[Any]:
    """Clean what a shortcut found in each item, and run the steps where it gave up."""
    if not short:
        return list(starmap(read, items))
    raw = [one or "" for one in found] if None in found else found
    texts = list(map(attribute_text, raw)) if short.is_attribute else each_visible(raw)
    if all(texts):
        return texts
    triples = zip(found, texts, items, strict=True)
    return [read(*item) if one is None else text or None for one, text, item in triples]


def _shortcut(node: Node) -> Shortcut | None:
    return shortcut(node.rule[0]) if isinstance(node, Field) and node.rule else None
