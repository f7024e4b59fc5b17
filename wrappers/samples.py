"""Taking a few of many pages or rows, the same ones every time."""

from collections.abc import Sequence
from itertools import accumulate
from typing import TypeVar

T = TypeVar("T")
_STUDIED_SIZE = 1_500_000


def spread(things: Sequence[T], count: int) -> list[T]:
    """Take an even sample that keeps the first and the last."""
    if len(things) <= count:
        return list(things)
    return [things[n * (len(things) - 1) // max(1, count - 1)] for n in range(count)]


def affordable(texts: Sequence[str]) -> list[str]:
    """Keep pages, at least one, for as long as they stay within the size that the learner can study."""
    sizes = accumulate(map(len, texts))
    return list(texts[: max(1, sum(size <= _STUDIED_SIZE for size in sizes))])
