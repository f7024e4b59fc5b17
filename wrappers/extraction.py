"""Walking the EC tree over a page: each node is taken from its parent, whatever its siblings do.

`read_record` is the definition, and runs on any kind of page. `Extractor` is the same walk, compiled.
"""

from collections.abc import Callable, Collection, Sequence
from functools import partial
from itertools import compress, repeat, starmap, zip_longest
from typing import Any, TypeAlias, TypeVar

from wrappers.page.noise import Keep, Noise, each_shown, may_be_struck
from wrappers.rules.apply import first, iterate, regions
from wrappers.rules.compiled import Place, RawPage, Reader, compile_field, compile_items, compile_sections
from wrappers.rules.regions import Region
from wrappers.rules.rows import ShapedItems, has_shapes
from wrappers.rules.shapes import attribute_of
from wrappers.rules.syntax import Rule
from wrappers.rules.values import value_of
from wrappers.tree import PLAIN, Field, ListNode, Node, NodePath, Record

Leaf = TypeVar("Leaf")
Columns: TypeAlias = list[list[Any]]
Wanted: TypeAlias = Collection[NodePath] | None
"""The nodes to read, or None for all. A list is read if it or anything in it is named."""


def read_record(nodes: Sequence[Node], parent: Region, leaf: Callable[[Region, Keep], Leaf | None]) -> Record:
    """Extract one record. `leaf` turns a value's region into what the record holds for it."""
    record: Record = {}
    for node in nodes:
        if isinstance(node, Field):
            found = value_of(node.rule, parent, node.keep)
            record[node.name] = leaf(found, node.keep) if found else None
        else:
            record[node.name] = [row[PLAIN] if node.plain else row for _, row in rows_of(node, parent, leaf)]
    return record


def rows_of(
    node: ListNode, parent: Region, leaf: Callable[[Region, Keep], Leaf | None]
) -> list[tuple[Region, Record]]:
    """Read each item. One with no value of its own is a header, a spacer or a stray separator."""
    names = [child.name for child in node.witnesses]
    rows = ((item, read_record(node.children, item, leaf)) for item in items_of(node, parent))
    return [(item, row) for item, row in rows if any(map(row.__getitem__, names))]


def items_of(node: ListNode, parent: Region) -> list[Region]:
    items = (item for section in regions(node.rule, parent) for item in iterate(node.items, section))
    return [item for item in items if not is_excluded(node.unless, item)]


def is_excluded(unless: Rule, item: Region) -> bool:
    """The rule sees the item's own start tag too."""
    return bool(unless) and first(unless, item._replace(lo=item.tag)) is not None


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


def _reader(node: Node, wanted: Wanted, *, may_strike: bool = True) -> Reader:
    if not _is_wanted(node, wanted):
        return lambda *_: _blank(node)
    if isinstance(node, Field):
        return compile_field(node.rule, node.keep, may_strike=may_strike)
    inside = None if wanted is None else [path[1:] for path in wanted if path[0] == node.name and path[1:]]
    return _list_reader(node, inside)


def _list_reader(node: ListNode, wanted: Wanted) -> Reader:
    """Read a list by columns: from the shapes of its items if it can, and else item by item."""
    find_sections, all_items = compile_sections(node.rule), compile_items(node.items)
    chosen = [child for child in node.children if _is_wanted(child, wanted)]
    is_wary = any(isinstance(child, Field) and Noise.STRUCK not in child.keep for child in chosen)
    readers = {
        flag: [_reader(child, wanted, may_strike=flag) for child in chosen] for flag in {is_wary, False}
    }

    def find_items(sections: list[Place]) -> list[Place]:
        items = all_items(sections)
        return (
            [item for item in items if not is_excluded(node.unless, Region(*item))] if node.unless else items
        )

    def by_items(items: list[Place], may_strike: bool = False) -> Columns:
        return [list(starmap(read, items)) for read in readers[may_strike]]

    by_shapes = None if node.unless else _shape_reader(node.items, chosen, by_items)
    telling = [n for n, child in enumerate(chosen) if child in node.witnesses]
    # Whether an item is a row can depend on the values that nobody wants.
    unwanted = [_reader(child, [(child.name,)]) for child in node.witnesses if child not in chosen]

    def read(page: RawPage, lo: int, hi: int, tag: int) -> list[Any]:
        sections = find_sections(page, lo, hi, tag)
        may_strike = is_wary and any(may_be_struck(each.text, lo, hi) for each, lo, hi, _ in sections)
        columns = by_shapes(sections) if by_shapes and not may_strike else None
        if columns is None:
            columns = by_items(find_items(sections), may_strike)
        if any(all(columns[n]) for n in telling):
            return _rows(node, chosen, columns, len(columns[0]))
        kept = list(map(any, zip(*(columns[n] for n in telling), strict=True)))
        if unwanted:
            pairs = zip_longest(kept, find_items(sections))
            kept = [is_row or any(seen(*item) for seen in unwanted) for is_row, item in pairs]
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
) -> Callable[[list[Place]], Columns | None] | None:
    fields = [child for child in children if isinstance(child, Field)]
    rules = [field.rule for field in fields]
    if not children or len(fields) < len(children) or not has_shapes(items, rules):
        return None
    shaped = ShapedItems(items, rules)
    cleaners = [partial(each_shown, keep=field.keep, attribute=attribute_of(field.rule)) for field in fields]

    def read(sections: list[Place]) -> Columns | None:
        if not (outcome := shaped.read(sections)):
            return None
        found, odd = outcome
        columns: Columns = [_or_none(clean(raw)) for clean, raw in zip(cleaners, found, strict=True)]
        if odd:
            for column, values in zip(columns, by_items(list(odd.values())), strict=True):
                for row, value in zip(odd, values, strict=True):
                    column[row] = value
        return columns

    return read


def _or_none(texts: list[str]) -> list[Any]:
    return texts if all(texts) else [text or None for text in texts]
