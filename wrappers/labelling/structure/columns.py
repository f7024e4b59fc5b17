"""The lists in tables that have a header. Tables with the same headers are one list."""

from collections.abc import Iterator, Sequence

from wrappers.labelling.structure.found import Column, FoundList, image_of
from wrappers.labelling.structure.names import identifier
from wrappers.page.elements import Element, stretch
from wrappers.page.grid import Grid
from wrappers.page.noise import Noise
from wrappers.page.tables import Position

_Record = tuple[Element, dict[tuple[str, int], Element | None]]
"""A record's element, and its cell under each header. The number tells equal headers apart."""


def table_lists(root: Element, content: Sequence[Element]) -> Iterator[FoundList]:
    elements = {element.start: element for element in content}
    lists: dict[frozenset[tuple[str, int]], list[_Record]] = {}
    for record in (each for grid in root.tables.grids for each in _records(root, grid, elements)):
        lists.setdefault(frozenset(record[1]), []).append(record)
    for records in lists.values():
        items = [item for item, _ in records]
        columns = [
            column
            for at, key in enumerate(records[0][1], 1)
            for column in _columns(key[0] or f"column_{at}", [cells[key] for _, cells in records])
        ]
        tables = {next((each for each in item.lineage(4) if each.tag == "table"), root) for item in items}
        captions = [child.text for table in tables for child in table.children if child.tag == "caption"]
        name = identifier(captions[0]) if len(captions) == 1 and len(captions[0].split()) <= 2 else ""
        if columns:
            yield FoundList(name or "rows", columns, items, is_table=True)


def _records(root: Element, grid: Grid, elements: dict[int, Element]) -> Iterator[_Record]:
    keys: list[list[tuple[str, int]]] = []
    for number, row in enumerate(grid.rows):
        if number < grid.header.stop or not grid.is_record(number):
            keys = []
            continue
        parts = grid.halves or [range(max(grid.width, *(len(grid.rows[n].slots) for n in grid.header), 0))]
        keys = keys or [_keys(root, grid, number, part) for part in parts]
        for part, names in zip(parts, keys, strict=True):
            slots = [row.slots[n] if n < len(row.slots) else None for n in part]
            # A cell that spans columns counts in the first of them.
            firsts = [cell if cell not in slots[:n] else None for n, cell in enumerate(slots)]
            cells = [cell and elements.get(cell.tag) for cell in firsts]
            own = [
                each for cell, each in zip(firsts, cells, strict=True) if cell and each and cell.row == number
            ]
            is_full = 2 * sum(map(bool, cells)) >= min(len(part), 4) and any(each.text for each in own)
            if is_full and own[0].parent and any(name for name, _ in names):
                yield stretch(own[0].parent, own), dict(zip(names, cells, strict=True))


def _keys(root: Element, grid: Grid, row: int, columns: range) -> list[tuple[str, int]]:
    names = [identifier(" ".join(root.headers(Position(grid, row, column)))) for column in columns]
    return [(name, names[:at].count(name)) for at, name in enumerate(names)]


def _columns(name: str, cells: list[Element | None]) -> Iterator[Column]:
    if all(not cell or cell.noise is Noise.HIDDEN for cell in cells):
        return
    texts = [(cell and cell.text) or None for cell in cells]
    if any(texts):
        yield Column(name, texts)
    inside = [list(cell.walk(lambda each: each.noise is not Noise.NOTES)) if cell else [] for cell in cells]
    links = [next((each.link for each in elements if each.link), None) for elements in inside]
    if has_links := sum(map(bool, links)) * 2 > len(cells):
        yield Column(f"{name.rstrip('_')}_link" if any(texts) else name, links, is_address=True)
    images = [next(filter(None, map(image_of, elements)), None) for elements in inside]
    if len(set(images) - {None}) * 2 > max(2, len(cells)):  # Icons repeat.
        yield Column(
            f"{name.rstrip('_')}_image" if any(texts) or has_links else name, images, is_address=True
        )
