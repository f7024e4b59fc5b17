"""A source made ready to read: its wrapper loaded or learned, and its tables laid out."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from sources.crawl.fields import PagingFields, paging_fields
from sources.extraction import Extractor, JsonExtractor, WrapperExtractor
from sources.problems import ConfigError, ShapeChanged
from sources.schema import Source, TableSchema
from sources.tables import shapes
from sources.tables.layout import Layout, configured, layout_of, schemas_of
from wrappers.wrapper import Wrapper

if TYPE_CHECKING:
    from sources.catalog import Catalog
    from sources.tables.datafiles import DataFile

Say = Callable[[str], None] | None


@dataclass
class Opened:
    source: Source
    schemas: tuple[TableSchema, ...]
    layout: Layout
    extractor: Extractor
    files: tuple[Path, ...] = ()
    """What it was made from."""
    lineage: tuple[Source, ...] = ()
    """The sources whose links lead here, the first of them first."""
    paging: PagingFields = field(default_factory=PagingFields)
    data: DataFile | None = None
    """Set for a data file, which has no pages."""
    _stamps: list[tuple[int, int] | None] = field(init=False)

    def __post_init__(self) -> None:
        self._stamps = list(map(_stamp, self.files))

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
            from sources.sampling import save_shape

            save_shape(self.files[0], self.extractor.seen)
            self._stamps = []
            raise ShapeChanged(
                f"{self.source.name} sent keys or types that its tables lacked. They have them now: run "
                "the query again."
            )


def open_source(catalog: Catalog, source: Source, offline: bool, progress: Say) -> Opened:
    config = source.config
    followed = {
        f"{each.follow.table}.{each.follow.column}".lower()
        for each in catalog.sources.values()
        if each.follow
    }
    if config.file is not None:
        from sources.tables.datafiles import read_data_file

        path = source.folder / Path(config.file).expanduser()
        data = read_data_file(source, path, followed)
        schema = TableSchema(source.name, source.name, None, data.schema)
        return Opened(
            source, (schema,), Layout(source.name, ()), JsonExtractor({}, source), data.files, data=data
        )

    parent = catalog.followed(source, offline=offline)
    above = catalog.open(parent, offline=offline) if parent else None
    lineage = (*above.lineage, above.source) if above else ()
    inputs = above.schemas[0].inputs if above else tuple(each.name for each in source.inputs)
    extractor: Extractor
    if config.examples is not None or config.wrapper is not None:
        wrapper, files = _wrapper(catalog, source, offline, progress)
        extractor, layout = WrapperExtractor(wrapper, source), layout_of(source.name, wrapper.nodes)
    else:
        from sources.sampling import sampled_shape

        shape, file = sampled_shape(catalog, source, lineage, offline, progress)
        extractor, layout, files = (
            JsonExtractor(shape, source),
            shapes.layout_of_shape(source.name, shape),
            (file,),
        )
    layout = configured(layout, source, inputs, followed)
    try:
        paging = paging_fields(source, layout)
    except ConfigError:
        if isinstance(extractor, JsonExtractor):  # its sample may have been an odd reply, so take another
            with suppress(OSError):
                files[0].unlink()
        raise
    return Opened(source, schemas_of(layout, source), layout, extractor, files, lineage, paging)


def _wrapper(
    catalog: Catalog, source: Source, offline: bool, progress: Say
) -> tuple[Wrapper, tuple[Path, ...]]:
    config = source.config
    if config.examples is None:
        path = source.folder / Path(config.wrapper or "").expanduser()
        return Wrapper.load(path), (path,)
    from sources.training import learned_wrapper, wrapper_path

    # Sources that share examples but learn from different pages cannot share the wrapper's file.
    first = next(each for each in catalog.sources.values() if each.config.examples == config.examples)
    path = wrapper_path(source.folder / Path(config.examples).expanduser())
    if first.config.unlabelled != config.unlabelled:
        path = path.with_name(path.name.replace(".wrapper.", f".{source.name}.wrapper."))
        first = source
    return learned_wrapper(first, path, offline, progress)


def _stamp(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size
