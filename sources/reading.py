"""Reading sources for one query: seeds in, batches of rows out, and an account of what went wrong."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Self

from sources.catalog import Catalog
from sources.problems import Problem
from sources.schema import Batch, Seed, Source


@dataclass(frozen=True)
class Options:
    offline: bool = False
    refresh: bool = False
    partial: bool = False
    max_requests: int | None = None
    """None takes the config's limit."""


class Reader:
    """One for each query. Use it in a `with` block, and read its account after the block.

    Leaving the block stops the workers and judges what only the whole query shows: it raises
    `SourceError` if many links were followed and all were dead, and `ShapeChanged` if a JSON source
    outgrew its tables (then plan and run the query again; its pages are in the store).
    A page is fetched at most once by one reader, even with `refresh`.
    """

    problems: list[Problem]
    complete: bool
    requests: int
    cache_hits: int
    pages: int

    def __init__(
        self, catalog: Catalog, options: Options | None = None, progress: Callable[[str], None] | None = None
    ) -> None:
        """`progress` is given a line of status now and then, on the thread that iterates."""
        raise NotImplementedError

    def read(self, source: Source, seeds: Iterable[Seed], *, lazy: bool = False) -> Iterator[Batch]:
        """The rows of these seeds, in their order; a seed that is given twice is read once.

        Pages are fetched ahead, concurrently, unless `lazy`: then nothing is fetched until a batch
        is asked for, a paged source gives one page a batch, and any other 1, 2, 4, ... pages.
        A failure raises `SourceError`; with `partial` it is a problem and `complete` is false.
        A source without inputs, a data file too, has the one seed `Seed()`.
        """
        raise NotImplementedError

    def cached(self, source: Source, seed: Seed) -> bool:
        """Whether the seed's first page can be read without a request."""
        raise NotImplementedError

    def cancel(self) -> None:
        """From any thread: make `read` raise `Cancelled` promptly."""
        raise NotImplementedError

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        raise NotImplementedError
