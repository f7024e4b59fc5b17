"""The plan: what to read, in which order, before DuckDB runs the query."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import pyarrow as pa

from agent.mediator.analysis.uses import Use
from sources.config.expectations import Expectation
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
    every: str | None = "SELECT 1"
    """Gives a row for each seed that the source has, once `parent` is whole. None if they have no end."""
    parent: str | None = None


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

    def table(self, entries: Mapping[str, str | None]) -> pa.Table:
        """Given each value, or each link with the page that held it."""
        keys, places = pa.array(list(entries), pa.string()), pa.array(range(len(entries)), pa.int64())
        if self.input:
            return pa.table({"value": keys, "place": places})
        pages = pa.array(list(entries.values()), pa.string())
        return pa.table({"_url": keys, "_found_on": pages, "_order": places})


@dataclass(frozen=True, eq=False)
class Link:
    """Match two tables that have been read whole."""

    name: str
    config: LinkConfig
    after: frozenset[str] = frozenset()


Step: TypeAlias = Fetch | Listing | Link


@dataclass(frozen=True)
class Check:
    """Test the rules under `expect:` on one use of a table or view, once the steps are done."""

    expectation: Expectation
    columns: frozenset[str]
    """Those that are read, in lower case."""
    parts: frozenset[str]
    """The sources and links that it is made of. It is whole if they are."""
    needs_whole: frozenset[str] = frozenset()
    """Those of them without all of whose rows a view may give false ones."""
    asked: Sql | None = None
    """Gives rows of such a view that are true even so."""
    whole_unless: frozenset[Stop] | None = None
    """For a view that no condition narrows, the stops that may cut it short."""


@dataclass(frozen=True)
class Plan:
    uses: tuple[Use, ...] = ()
    skipped: tuple[Use, ...] = ()
    """Uses that the query's own conditions rule out."""
    steps: tuple[Step, ...] = ()
    columns: Mapping[str, frozenset[str]] = field(default_factory=dict)
    """For each table of a source, the columns that the query can see."""
    checks: tuple[Check, ...] = ()


def listing_name(source: Source, input: str | None) -> str:
    return f"_values of {source.name}.{input}" if input else f"_links of {source.name}"
