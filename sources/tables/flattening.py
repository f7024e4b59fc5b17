"""Nested records made into parent and child tables, a column at a time."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from hashlib import blake2b
from itertools import chain, repeat
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from sources.problems import Problem
from sources.schema import Batch
from sources.tables.columns import Pages
from sources.tables.layout import TIME, Layout
from wrappers.tree import Record

Hashes: TypeAlias = NDArray[np.uint64]
"""Two words for each row."""

_ID_BYTES = 10


class Visit(NamedTuple):
    """A page's record, and where it came from."""

    record: Record
    place: str
    """Names the request, alike in every run and on every machine."""
    url: str
    final_url: str
    base: str
    fetched_at: float
    inputs: tuple[tuple[str, str], ...] = ()
    language: str | None = None
    """The one that the page declares."""


def flatten(layout: Layout, visits: Sequence[Visit], report: Callable[[Problem], None]) -> Batch:
    """Every table of the layout, for these pages. A value that will not convert is NULL, and reported."""
    source, bases = layout.table, [visit.base for visit in visits]
    languages = [visit.language for visit in visits]
    bindings = [dict(visit.inputs) for visit in visits] if layout.inputs else []
    of_page = {name: pa.array([each.get(name) for each in bindings], pa.string()) for name in layout.inputs}
    of_page["_url"] = pa.array([visit.url for visit in visits], pa.string())
    of_page["_fetched_at"] = pa.array([int(visit.fetched_at * 1e6) for visit in visits], TIME)
    batch: Batch = {}

    def add(layout: Layout, items: list[Any], pages: Any, hashes: Hashes, arrays: dict[str, Any]) -> None:
        rows = pa.array(pages)
        arrays |= {name: array.take(rows) for name, array in of_page.items()}
        if "_id" not in layout.unused:
            arrays["_id"] = _ids(hashes)
        for column in (each for each in layout.columns if each.name not in layout.unused):
            texts = items if layout.plain else list(map(dict.get, items, repeat(column.name)))
            typed = column.convert(texts, Pages(rows, bases, languages))
            qualified = f"{layout.table}.{column.name}"
            arrays.update(zip((name for name, _ in column.fields()), typed.arrays, strict=True))
            for index in typed.failed:
                cure = typed.hints.get(index) or f"The page's text is in {column.name}_text."
                message = f"{str(texts[index])[:80]!r} is no {column.type}, so {qualified} is NULL. {cure}"
                report(Problem(visits[pages[index]].url, source, column.name, "conversion", message))
            if column.hint and items:
                message = f"{qualified} stays text. {column.hint}"
                report(Problem(None, source, column.name, "locale", message))
        whole = [
            arrays[each.name] if each.name in arrays else pa.nulls(len(items), each.type)
            for each in layout.arrow
        ]
        batch[layout.table] = pa.Table.from_arrays(whole, schema=layout.arrow)

        for child in layout.children:
            lists = [item.get(child.key) or () for item in items]
            counts = np.fromiter(map(len, lists), np.int64, len(lists))
            positions = np.arange(1, counts.sum() + 1) - (counts.cumsum() - counts).repeat(counts)
            above, own = hashes.repeat(counts, axis=0), {"_position": positions}
            if "_parent_id" not in child.unused:
                own["_parent_id"] = _ids(above)
            below = _below(above, child.key or "", positions)
            add(child, list(chain.from_iterable(lists)), pages.repeat(counts), below, own)

    add(
        layout,
        [visit.record for visit in visits],
        np.arange(len(visits)),
        _hashes([f"{source}\n{visit.inputs}\n{visit.place}" for visit in visits]),
        {"_final_url": pa.array([visit.final_url for visit in visits], pa.string())},
    )
    return batch


def _hashes(places: list[str]) -> Hashes:
    digests = [blake2b(place.encode(errors="replace"), digest_size=16).digest() for place in places]
    return np.frombuffer(b"".join(digests), "<u8").reshape(-1, 2)


def _below(parents: Hashes, key: str, positions: NDArray[np.int64]) -> Hashes:
    """A row's hash is SplitMix64's number at its position, seeded by its parent and its list's name."""
    words = (parents ^ _hashes([key])) + positions.astype(np.uint64)[:, None] * np.uint64(0x9E3779B97F4A7C15)
    words = (words ^ words >> 30) * np.uint64(0xBF58476D1CE4E5B9)
    words = (words ^ words >> 27) * np.uint64(0x94D049BB133111EB)
    return np.asarray(words ^ words >> 31, "<u8")


def _ids(hashes: Hashes) -> pa.Array:
    digits = pa.py_buffer(hashes.view(np.uint8)[:, :_ID_BYTES].tobytes().hex().encode())
    return pa.Array.from_buffers(pa.binary(2 * _ID_BYTES), len(hashes), [None, digits]).cast(pa.string())
