"""Walking the EC tree over a page: each node is taken from its parent, whatever its siblings do.

`read_record` is the definition, and runs on any kind of page. `Extractor` is the same walk, compiled.
"""

from collections.abc import Callable, Collection
from itertools import compress, repeat, starmap, zip_longest
from typing import Any, TypeAlias, TypeVar

from wrappers.page.visible import each_attribute_text, each_visible, visible
from wrappers.rules.apply import Region, first, iterate, regions
from wrappers.rules.compiled import Place, RawPage, Reader, compile_field, compile_items, compile_sections
from wrappers.rules.rows import Rows, has_shapes
from wrappers.rules.shapes import is_attribute
from wrappers.rules.syntax import Rule
from wrappers.tree import PLAIN, Field, ListNode, Node, NodePath, Record

Leaf = TypeVar("Leaf")
Columns: TypeAlias = list[list[Any]]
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


def _blank(node: Node) -> list[Any] | None:
    return None if isinstance(node, Field) else []


def _reader(node: Node, wanted: Wanted) -> Reader:
    if not _is_wanted(node, wanted):
        return lambda *_: _blank(node)
    if isinstance(node, Field):
        return compile_field(node.rule)
    inside = None if wanted is None else [path[1:] for path in wanted if path[0] == node.name and path[1:]]
    return _list_reader(node, inside)


def _list_reader(node: ListNode, wanted: Wanted) -> Reader:
    """Read a list by columns: from the shapes of its items if it can, and else item by item."""
    find_sections, find_items = compile_sections(node.rule), compile_items(node.items)
    chosen = [child for child in node.children if _is_wanted(child, wanted)]
    readers = [_reader(child, wanted) for child in chosen]

    def by_items(items: list[Place]) -> Columns:
        return [list(starmap(read, items)) for read in readers]

    by_shapes = _shape_reader(node.items, chosen, by_items)
    # Whether an item is a row can depend on the values that nobody wants.
    witnesses = [_reader(child, [(child.name,)]) for child in node.children if child not in chosen]

    def read(page: RawPage, lo: int, hi: int, tag: int) -> list[Any]:
        sections = find_sections(page, lo, hi, tag)
        columns = by_shapes(sections) if by_shapes else by_items(find_items(sections))
        if any(map(all, columns)):
            return _rows(node, chosen, columns, len(columns[0]))
        kept = list(map(any, zip(*columns, strict=True)))
        if witnesses:
            pairs = zip_longest(kept, find_items(sections))
            kept = [is_row or any(seen(*item) for seen in witnesses) for is_row, item in pairs]
        return _rows(node, chosen, [list(compress(column, kept)) for column in columns], sum(kept))

    return read


def _rows(node: ListNode, chosen: list[Node], columns: Columns, count: int) -> list[Any]:
    if node.plain and chosen:
        return columns[0]
    rows: list[Record] = [{} for _ in range(count)]
    filled = {child.name: column for child, column in zip(chosen, columns, strict=True)}
    for child in node.children:
        name = child.name
        for row, value in zip(rows, filled.get(name) or map(_blank, repeat(child)), strict=False):
            row[name] = value
    return [row[PLAIN] for row in rows] if node.plain else rows


def _shape_reader(
    items: Rule, children: list[Node], by_items: Callable[[list[Place]], Columns]
) -> Callable[[list[Place]], Columns] | None:
    rules = [child.rule for child in children]
    if not children or not has_shapes(items) or any(isinstance(child, ListNode) for child in children):
        return None
    rows = Rows(items, rules)
    cleaners = [each_attribute_text if is_attribute(rule) else each_visible for rule in rules]

    def read(sections: list[Place]) -> Columns:
        found, odd = rows.read(sections)
        columns: Columns = [_or_none(clean(raw)) for clean, raw in zip(cleaners, found, strict=True)]
        if odd:
            for column, values in zip(columns, by_items(list(odd.values())), strict=True):
                for row, value in zip(odd, values, strict=True):
                    column[row] = value
        return columns

    return read


def _or_none(texts: list[str]) -> list[Any]:
    return texts if all(texts) else [text or None for text in texts]
