"""Checking the rows that were read against the count that the site states."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from sources.problems import Problem, SourceError
from wrappers.tree import Record

if TYPE_CHECKING:
    from sources.opening import Opened

_COUNT = re.compile(r"\d+(?:[,.'’\s]\d{2,3}(?!\d))*")


def check_total(opened: Opened, records: Sequence[Record], url: str) -> Iterator[Problem | SourceError]:
    """The first page's `total` must be the length of one of the lists, over all the pages."""
    field, source = opened.total_field, opened.source.name
    if field is None or not records:
        return
    lists = [child.key or "" for child in opened.layout.children]
    counts = [sum(len(record.get(name) or ()) for record in records) for name in lists] or [len(records)]
    stated = next(filter(None, (record.get(field) for record in records)), None)
    numbers = [int(re.sub(r"\D", "", each)[:30]) for each in _COUNT.findall(stated or "")]
    if not numbers:
        if max(counts):
            message = f"{url} states no {field}, so its {max(counts):,} rows could not be checked."
            yield Problem(url, source, field, "total", message)
    elif max(numbers) not in counts:  # the greatest, in "1-20 of 134"
        yield SourceError(
            f"{url} states {max(numbers):,} results in {field}, but {source} has {max(counts):,} rows from "
            f"{len(records):,} page{'s' * (len(records) > 1)}. Check `next`, and the wrapper with `skipto "
            "extract`. If the site changed meanwhile, use --refresh.",
            "total",
            url,
        )
