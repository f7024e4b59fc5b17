"""Checking the rows that were read against the count that the site states."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from sources.problems import Problem, SourceError
from wrappers.tree import Record

if TYPE_CHECKING:
    from sources.opened_source import OpenedSource

_COUNT = re.compile(r"\d+(?:[,.'’\s]\d{2,3}(?!\d))*")


def stated_total(opened: OpenedSource, records: Sequence[Record]) -> int | None:
    """The first `total` that the pages state: its greatest number, as in "1-20 of 134"."""
    stated = next(filter(None, (record.get(opened.total_field or "") for record in records)), "")
    return max((int(re.sub(r"\D", "", each)[:30]) for each in _COUNT.findall(stated)), default=None)


def is_total_reached(opened: OpenedSource, records: Sequence[Record]) -> bool:
    return stated_total(opened, records) in _counts(opened, records)


def _counts(opened: OpenedSource, records: Sequence[Record]) -> list[int]:
    lists = [child.key or "" for child in opened.layout.children]
    return [sum(len(record.get(name) or ()) for record in records) for name in lists] or [len(records)]


def check_total(opened: OpenedSource, records: Sequence[Record], url: str) -> Iterator[Problem | SourceError]:
    """The first page's `total` must be the length of one of the lists, over all the pages."""
    field, source = opened.total_field, opened.source.name
    if field is None or not records:
        return
    counts, stated = _counts(opened, records), stated_total(opened, records)
    if stated is None:
        if max(counts):
            message = f"{url} states no {field}, so its {max(counts):,} rows could not be checked."
            yield Problem(url, source, field, "total", message)
    elif stated not in counts:
        yield SourceError(
            f"{url} states {stated:,} results in {field}, but {source} has {max(counts):,} rows from "
            f"{len(records):,} page{'s' * (len(records) > 1)}. Check `next`, and the wrapper with `skipto "
            "extract`. If the site changed meanwhile, run the query again.",
            "total",
            url,
        )
