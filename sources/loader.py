"""Opening a source: loading or learning its wrapper, or sampling its JSON, and laying out its tables."""

from __future__ import annotations

from collections.abc import Callable, Collection
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path

from sources.examples import wrapper_path
from sources.extraction import Extractor, JsonExtractor, WrapperExtractor
from sources.opened_source import OpenedSource
from sources.problems import ConfigError
from sources.schema import Source, TableSchema
from sources.tables import shapes
from sources.tables.layout import Layout, configured, layout_of, schemas_of
from sources.tables.paging_fields import paging_fields
from sources.tables.shape_files import load_shape, save_shape, shape_path
from sources.web.pacing import Gate
from wrappers.wrapper import Wrapper


@dataclass(frozen=True)
class Loader:
    sources: Collection[Source]
    """All that are registered."""
    state: Path
    gates: dict[str, Gate]
    offline: bool
    progress: Callable[[str], None] | None

    def open(self, source: Source, parent: OpenedSource | None) -> OpenedSource:
        """`parent` is the source whose links it follows."""
        config = source.config
        followed = {
            f"{each.follow.table}.{each.follow.column}".lower() for each in self.sources if each.follow
        }
        if config.file is not None:
            return _data_file(source, source.folder / Path(config.file).expanduser(), followed)

        extractor: Extractor
        if config.examples is not None or config.wrapper is not None:
            wrapper, files = self._wrapper(source)
            extractor, layout = WrapperExtractor(wrapper, source), layout_of(source.name, wrapper.nodes)
        else:
            files = (shape_path(self.state, source),)
            shape = load_shape(files[0]) or self._sampled_shape(source, parent, files[0])
            extractor, layout = JsonExtractor(shape, source), shapes.layout_of_shape(source.name, shape)
        inputs = parent.schemas[0].inputs if parent else tuple(each.name for each in source.inputs)
        layout = configured(layout, source, inputs, followed)
        try:
            paging = paging_fields(source, layout)
        except ConfigError:
            if isinstance(extractor, JsonExtractor):  # its sample may have been an odd reply, so take another
                with suppress(OSError):
                    files[0].unlink()
            raise
        return OpenedSource(source, schemas_of(layout, source), layout, extractor, files, parent, paging)

    def _wrapper(self, source: Source) -> tuple[Wrapper, tuple[Path, ...]]:
        config = source.config
        if config.examples is None:
            path = source.folder / Path(config.wrapper or "").expanduser()
            return Wrapper.load(path), (path,)
        from sources.training import learned_wrapper

        # Sources that share examples but learn from different pages cannot share the wrapper's file.
        first = next(each for each in self.sources if each.config.examples == config.examples)
        path = wrapper_path(source.folder / Path(config.examples).expanduser())
        if first.config.unlabelled != config.unlabelled:
            path = path.with_name(path.name.replace(".wrapper.", f".{source.name}.wrapper."))
            first = source
        return learned_wrapper(first, path, self.offline, self.progress)

    def _sampled_shape(self, source: Source, parent: OpenedSource | None, path: Path) -> shapes.Shape:
        from sources.sampling.sampler import Sampler
        from sources.sampling.shapes import sampled_shape

        with closing(Sampler(self.gates, self.progress, state=self.state, offline=self.offline)) as sampler:
            shape = sampled_shape(sampler, source, parent)
        save_shape(path, shape)
        return shape


def _data_file(source: Source, path: Path, followed: set[str]) -> OpenedSource:
    from sources.tables.datafiles import read_data_file

    data = read_data_file(source, path, followed)
    schema = TableSchema(source.name, source.name, None, data.schema)
    return OpenedSource(
        source, (schema,), Layout(source.name, ()), JsonExtractor({}, source), data.files, data=data
    )
