"""Nested records made into parent and child tables, a column at a time."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from hashlib import blake2b
from typing import Any

import pyarrow as pa

from sources.problems import Problem
from sources.schema import Batch
from sources.tables.layout import TIME, Layout
from wrappers.tree import Record


@dataclass(frozen=True, slots=True)
class Visit:
    """A page's record, and where it came from."""

    record: Record
    place: str
    """Names the request, alike in every run and on every machine."""
    url: str
    final_url: str
    base: str
    fetched_at: float
    inputs: tuple[tuple[str, str], ...] = ()


def flatten(layout: Layout, visits: Sequence[Visit], report: Callable[[Problem], None]) -> Batch:
    """Every table of the layout, for these pages. A value that will not convert is NULL, and reported."""
    source = layout.table
    bindings = [dict(visit.inputs) for visit in visits] if layout.inputs else []
    of_page = {name: pa.array([each.get(name) for each in bindings], pa.string()) for name in layout.inputs}
    of_page["_url"] = pa.array([visit.url for visit in visits], pa.string())
    of_page["_fetched_at"] = pa.array([int(visit.fetched_at * 1e6) for visit in visits], TIME)
    batch: Batch = {}

    def add(layout: Layout, items: list[Any], pages: list[int], ids: list[str], own: dict[str, Any]) -> None:
        rows = pa.array(pages, pa.int64())
        arrays = {name: array.take(rows) for name, array in of_page.items()} | own | {"_id": ids}
        for column in layout.columns:
            texts = items if layout.plain else [item.get(column.name) for item in items]
            bases = [visits[page].base for page in pages] if column.type == "url" else ()
            typed, qualified = column.convert(texts, bases), f"{layout.table}.{column.name}"
            arrays.update(zip((name for name, _ in column.fields()), typed.arrays, strict=True))
            for index in typed.failed:
                cure = typed.hint or f"The page's text is in {column.name}_text."
                message = f"{texts[index][:80]!r} is no {column.type}, so {qualified} is NULL. {cure}"
                report(Problem(visits[pages[index]].url, source, column.name, "conversion", message))
            if column.hint and items:
                message = f"{qualified} stays text. {column.hint}"
                report(Problem(None, source, column.name, "locale", message))
        batch[layout.table] = pa.Table.from_pydict(arrays, schema=layout.arrow)

        for child in layout.children:
            lists = [item.get(child.key) or () for item in items]
            parents = [index for index, each in enumerate(lists) for _ in each]
            positions = [position for each in lists for position in range(1, len(each) + 1)]
            parent_ids = [ids[index] for index in parents]
            add(
                child,
                [item for each in lists for item in each],
                [pages[index] for index in parents],
                [_id(f"{above}/{child.key}/{at}") for above, at in zip(parent_ids, positions, strict=True)],
                {"_parent_id": parent_ids, "_position": positions},
            )

    add(
        layout,
        [visit.record for visit in visits],
        list(range(len(visits))),
        [_id(f"{source}\n{visit.inputs}\n{visit.place}") for visit in visits],
        {"_final_url": [visit.final_url for visit in visits]},
    )
    return batch


def _id(place: str) -> str:
    return blake2b(place.encode(errors="replace"), digest_size=10).hexdigest()
