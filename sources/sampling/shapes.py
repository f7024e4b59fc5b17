"""The shape of a JSON source, taken from its first pages."""

from __future__ import annotations

from dataclasses import replace

from sources.crawl.jobs import Read
from sources.extraction import JsonExtractor
from sources.opened_source import OpenedSource
from sources.problems import ConfigError, Problem, SourceError
from sources.sampling.sampler import NoSeeds, Sampler
from sources.schema import Source
from sources.tables.layout import Layout
from sources.tables.shapes import Shape

_SEEDS_TRIED = 5


def sampled_shape(sampler: Sampler, source: Source, parent: OpenedSource | None) -> Shape:
    """Reads on until each list has had a row."""
    config = source.config.model_copy(update={"max_pages": 1 if source.config.next else None})
    extractor = JsonExtractor({}, source)
    opened = OpenedSource(
        replace(source, config=config), (), Layout(source.name, ()), extractor, parent=parent
    )
    if config.jsonld and sampler.across(opened).pages:  # Each site states other properties, or none.
        return extractor.seen
    problems: list[Problem] = []
    try:
        for outcome in sampler.from_start(opened, _SEEDS_TRIED):
            if not isinstance(outcome, Read):
                problems.append(outcome)
            elif extractor.seen and all(kind != {} for kind in extractor.seen.values()):
                break
    except NoSeeds as lack:
        raise ConfigError(
            f"{source.where}: {source.name} has no `examples` or `wrapper`, so it is read as JSON, and its "
            f"columns come from a first page. Say which, by adding:\n  {lack.line}"
        ) from None
    doubt = next((each for each in problems if each.kind == "empty" and each.source == source.name), None)
    if doubt and not any(isinstance(kind, dict) and kind for kind in extractor.seen.values()):
        raise SourceError(doubt.message, doubt.kind, doubt.url)  # an error's keys must not become the columns
    if not extractor.seen:
        why = f" {problems[0].message}" if problems else ""
        cure = f"Check {parent.source.name}, whose links it follows, or give" if parent else "Give"
        raise ConfigError(
            f"{source.where}: no page was found to take the columns of {source.name} from.{why} {cure} "
            f"`sample:` {'a `url`' if source.follow else 'a value for each input that has results'}."
        )
    return extractor.seen
