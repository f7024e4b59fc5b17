"""The rows of a list that an earlier read has seen, so that this one can end at them."""

from __future__ import annotations

from collections.abc import Set
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from sources.schema import Batch
from sources.tables.flattening import Visit, flatten
from sources.tables.layout import Layout


@dataclass(frozen=True, eq=False)
class Seen:
    source: str
    table: str
    columns: tuple[str, ...]
    keys: Set[tuple[Any, ...]]
    ends_paging: bool = True
    """False if the earlier read stopped short, so that unseen rows may lie beyond seen ones."""

    def is_last(self, layout: Layout, visit: Visit) -> bool:
        """Whether the page has rows, and only seen ones."""
        if not (self.ends_paging and self.keys):
            return False
        are_new = self._are_new(flatten(layout, [visit], lambda _: None)[self.table])
        return bool(are_new) and not any(are_new)

    def unseen(self, batch: Batch) -> Batch:
        """The batch without the seen rows, so that their links are not followed."""
        rows = batch[self.table]
        return batch | {self.table: rows.filter(pa.array(self._are_new(rows), pa.bool_()))}

    def _are_new(self, rows: pa.Table) -> list[bool]:
        keys = zip(*(rows[name].to_pylist() for name in self.columns), strict=True)
        return [key not in self.keys for key in keys]
