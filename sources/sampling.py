"""The shape of a JSON source: taken from a first page, and remembered beside the page store."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path

from sources.catalog import Catalog
from sources.extraction import JsonExtractor
from sources.opening import Opened
from sources.problems import ConfigError, ShapeChanged, SourceError
from sources.reading import Options, Reader
from sources.schema import Seed, Source
from sources.tables.layout import Layout
from sources.tables.shapes import Shape
from sources.web.store import make_state_folder
from wrappers.files import replacing

FORMAT = 1
_SEEDS_TRIED = 5


def sampled_shape(
    catalog: Catalog,
    source: Source,
    lineage: tuple[Source, ...],
    offline: bool,
    progress: Callable[[str], None] | None,
) -> tuple[Shape, Path]:
    """The shape, and the file that keeps it."""
    digest = hashlib.sha256(repr((source.config.pages, source.config.sample)).encode()).hexdigest()[:8]
    path = catalog.state / "shapes" / f"{source.name}-{digest}.json"
    with suppress(OSError, ValueError, KeyError):  # it can always be sampled again
        saved = json.loads(path.read_bytes())
        if saved["format"] == FORMAT:
            return saved["shape"], path

    unpaged = replace(
        source, config=source.config.model_copy(update={"max_pages": 1 if source.config.next else None})
    )
    extractor = JsonExtractor({}, source)
    opened = Opened(unpaged, (), Layout(source.name, ()), extractor, lineage=lineage)
    with Reader(catalog, Options(offline=offline), progress) as reader:
        seeds = islice(_seeds(catalog, reader, source, source), _SEEDS_TRIED)
        for _ in reader.visits(opened, seeds, lazy=True):
            if extractor.seen and all(kind != {} for kind in extractor.seen.values()):
                break
    doubt = next((each for each in reader.problems if each.kind == "empty"), None)
    if doubt and not any(isinstance(kind, dict) and kind for kind in extractor.seen.values()):
        raise SourceError(doubt.message, doubt.kind, doubt.url)  # an error's keys must not become the columns
    if not extractor.seen:
        raise ConfigError(
            f"{source.where}: no page was found to take the columns of {source.name} from. Give `sample:` "
            "a value for each input that has results."
        )
    save_shape(path, extractor.seen)
    return extractor.seen, path


def save_shape(path: Path, shape: Shape) -> None:
    with suppress(OSError):  # `replacing` says why, if the folder cannot be made
        make_state_folder(path.parent.parent)
    with replacing(path) as scratch:
        scratch.write_text(json.dumps({"format": FORMAT, "shape": shape}, indent=1))


def _seeds(catalog: Catalog, reader: Reader, source: Source, asking: Source) -> Iterator[Seed]:
    sample = source.config.sample | asking.config.sample
    if source.follow is None:
        inputs = [
            replace(each, values=(sample[each.name],)) if each.name in sample else each
            for each in source.inputs
        ]
        if unknown := [f"{each.name}: VALUE" for each in inputs if each.values is None]:
            raise ConfigError(
                f"{asking.where}: {asking.name} has no `examples` or `wrapper`, so it is read as JSON, "
                f"and its columns come from a first page. Say which, by adding:\n"
                f"  sample: {{{', '.join(unknown)}}}"
            )
        yield from replace(source, inputs=tuple(inputs)).seeds()
        return
    if "url" in sample:
        yield Seed.link(sample["url"], {}, sample["url"])
        return
    parent = catalog.followed(source)
    if parent is None:
        raise ConfigError(f"{asking.where}: a JSON source that follows a view needs `sample: {{url: URL}}`.")
    inherited = catalog.schemas(parent)[0].inputs
    try:
        for batch in reader.read(parent, _seeds(catalog, reader, parent, asking), lazy=True):
            table = next(each for name, each in batch.items() if name.lower() == source.follow.table.lower())
            column = next(name for name in table.column_names if name.lower() == source.follow.column.lower())
            for row in table.to_pylist():
                if row[column]:
                    yield Seed.link(row[column], {name: row[name] for name in inherited}, row.get("_url"))
    except ShapeChanged:
        yield from _seeds(catalog, reader, source, asking)
