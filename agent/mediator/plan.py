"""The plan: what to read, in which order, before DuckDB runs the query."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from agent.mediator.analysis.uses import Use
from sources.config.model import LinkConfig
from sources.schema import Source


@dataclass(frozen=True)
class Sql:
    """A statement of the planner's own, with those of the user's parameters that it mentions."""

    text: str
    parameters: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Demand:
    """Which pages of a source one use needs."""

    seeds: Sql | None = None
    """Gives a row for each seed: its link and the page that held it, if followed, then its inputs.
    None for a source that has neither."""
    inputs: tuple[str, ...] = ()
    after: frozenset[str] = frozenset()
    """The sources, links and listings whose rows `seeds` reads."""
    conditions: tuple[str, ...] = ()
    """What narrows it, for a person to read."""
    unlisted: Mapping[str, Sql] = field(default_factory=dict)
    """For a listed input, the values that the query asks for and the list lacks."""


@dataclass(frozen=True, eq=False)
class Stop:
    """A LIMIT that ends reading once `count` has reached `rows`."""

    rows: int
    count: Sql


@dataclass(frozen=True, eq=False)
class Fetch:
    source: Source
    use: Use
    demand: Demand
    stop: Stop | None = None
    """Consecutive fetches with one stop are read together."""
    lazy: bool = False
    """Whether it may be left unfinished at its stop."""
    hint: str | None = None
    """Advice, if the query joins on a link but not on the inputs that come with it."""


@dataclass(frozen=True, eq=False)
class Listing:
    """Store what a query of the config gives: the values of an input, or else the links to follow."""

    source: Source
    sql: str
    input: str | None = None
    after: frozenset[str] = frozenset()

    @property
    def name(self) -> str:
        return listing_name(self.source, self.input)


@dataclass(frozen=True, eq=False)
class Link:
    """Match two tables that have been read whole."""

    name: str
    config: LinkConfig
    after: frozenset[str] = frozenset()


Step: TypeAlias = Fetch | Listing | Link


@dataclass(frozen=True)
class Plan:
    uses: tuple[Use, ...] = ()
    skipped: tuple[Use, ...] = ()
    """Uses that the query's own conditions rule out."""
    steps: tuple[Step, ...] = ()
    columns: Mapping[str, frozenset[str]] = field(default_factory=dict)
    """For each table of a source, the columns that the query can see."""


def listing_name(source: Source, input: str | None) -> str:
    return f"_values of {source.name}.{input}" if input else f"_links of {source.name}"
