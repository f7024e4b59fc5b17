"""What the mediator knows of a source: its inputs, what it follows, its tables, and how to ask for pages."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Literal, TypeAlias

from sources.files import is_archive

if TYPE_CHECKING:
    import pyarrow as pa

    from sources.config.model import HttpConfig, RenderConfig, SourceConfig

Batch: TypeAlias = "dict[str, pa.Table]"
"""The rows of a few whole pages, for every table of one source."""
Columns: TypeAlias = Mapping[str, Collection[str]]
"""For each table that a query reads, the columns that it can see."""


@dataclass(frozen=True)
class Input:
    """A `{name}` in a source's request. Its column is text."""

    name: str
    values: tuple[str, ...] | None = None
    sql: str | None = None

    @property
    def required(self) -> bool:
        """Whether each query must bind it."""
        return self.values is None and self.sql is None


@dataclass(frozen=True)
class Follow:
    """The column whose links are a source's pages. The table may be a source's, or a view."""

    table: str
    column: str


@dataclass(frozen=True)
class Seed:
    """One thing to read: a binding of a source's inputs, or a followed link with the inputs it inherits.

    A followed source has one row for each distinct `(inputs, url)`.
    """

    inputs: tuple[tuple[str, str], ...] = ()
    url: str | None = None
    found_on: str | None = field(default=None, compare=False)
    """The `_url` of the row that held the link, if its table has that column."""
    soft: bool = field(default=False, compare=False)
    """Whether a 404 is only a problem: so for a followed link, and for a value that the query bound."""

    @classmethod
    def binding(cls, inputs: Mapping[str, str], *, soft: bool = False) -> Seed:
        return cls(tuple(sorted(inputs.items())), soft=soft)

    @classmethod
    def link(cls, url: str, inputs: Mapping[str, str], found_on: str | None) -> Seed:
        return cls(tuple(sorted(inputs.items())), url, found_on, soft=True)


@dataclass(frozen=True, eq=False)
class Source:
    """A registered source. Making one reads no file and learns nothing."""

    name: str
    config: SourceConfig
    http: HttpConfig
    locale: str | None
    folder: Path
    """What its paths are relative to."""
    where: str
    """Its place in the config, to begin a message with."""
    inputs: tuple[Input, ...] = ()
    """Its own inputs. A source that follows has none, but its tables have those that it inherits."""
    follow: Follow | None = None
    data: pa.Table | None = field(default=None, compare=False)
    """Rows that a program registered, which stand in for a data file."""

    def is_archive(self, name: str) -> bool:
        """Whether this entry or file of its `pages` is a WARC file."""
        return hasattr(self.config.pages, "warc") or is_archive(name)

    @property
    def sample_render(self) -> RenderConfig | Literal[False]:
        """How to render a page to learn from. Steps get each input's value in `sample`, or its first."""
        from sources.config.templates import fill_steps

        values = {each.name: each.values[0] if each.values else f"{{{each.name}}}" for each in self.inputs}
        return fill_steps(self.config.render, values | self.config.sample) if self.config.render else False

    def seeds(self) -> list[Seed]:
        """Every seed of a source that follows nothing and whose inputs, if any, are all listed."""
        names = [each.name for each in self.inputs]
        bindings = product(*(each.values or () for each in self.inputs))
        return [Seed.binding(dict(zip(names, values, strict=True))) for values in bindings]


@dataclass(frozen=True)
class TableSchema:
    """One table. Every batch has exactly this Arrow schema."""

    name: str
    source: str
    parent: str | None
    arrow: pa.Schema
    inputs: tuple[str, ...] = ()
    """The columns that are inputs, the source's own or inherited."""
    types: Mapping[str, str] = field(default_factory=dict)
    """The value type (`money`, `url`, ...) of each column that is a field."""
