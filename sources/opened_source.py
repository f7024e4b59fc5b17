"""A source that is ready to read: it has its extractor, and its tables are laid out."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from sources.extraction import Extractor, JsonExtractor
from sources.problems import ShapeChanged
from sources.schema import Source, TableSchema
from sources.tables.layout import Layout
from sources.tables.paging_fields import PagingFields
from sources.tables.shape_files import save_shape

if TYPE_CHECKING:
    from sources.tables.datafiles import DataFile


@dataclass
class OpenedSource:
    source: Source
    schemas: tuple[TableSchema, ...]
    layout: Layout
    extractor: Extractor
    files: tuple[Path, ...] = ()
    """What it was made from."""
    parent: OpenedSource | None = None
    """The source whose links it follows."""
    paging: PagingFields = field(default_factory=PagingFields)
    data: DataFile | None = None
    """Set for a data file, which has no pages."""
    _stamps: list[tuple[int, int] | None] = field(init=False)

    def __post_init__(self) -> None:
        self._stamps = list(map(_stamp, self.files))

    @property
    def lineage(self) -> tuple[Source, ...]:
        """The sources whose links lead here, the first of them first."""
        return (*self.parent.lineage, self.parent.source) if self.parent else ()

    @property
    def next_field(self) -> str | None:
        return self.paging.next

    @property
    def total_field(self) -> str | None:
        return self.paging.total

    def is_stale(self) -> bool:
        return self._stamps != list(map(_stamp, self.files))

    def is_outgrown(self) -> bool:
        return isinstance(self.extractor, JsonExtractor) and self.extractor.seen != self.extractor.shape

    def check_shape(self) -> None:
        if isinstance(self.extractor, JsonExtractor) and self.is_outgrown():
            save_shape(self.files[0], self.extractor.seen)
            self._stamps = []
            raise ShapeChanged(
                f"{self.source.name} sent keys or types that its tables lacked. They have them now: run "
                "the query again."
            )


def _stamp(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size
