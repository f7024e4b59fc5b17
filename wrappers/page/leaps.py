"""`str.find` over a long way, by leaping from one rare character of the string to the next.

Python finds a single character about twenty times as fast as a string. Where the character turns out
not to be rare, the leaps cost more than they save, and the plain search takes over. The first long
search tells which character is the rarest.
"""

import re
from collections.abc import Callable
from typing import TypeAlias

Finder: TypeAlias = Callable[[str, int, int], int]

_LEAP_COST = 500
"""The characters that a plain search passes in the time of one leap."""
_CREDIT = 16 * _LEAP_COST
_MIN_SAMPLE, _MAX_SAMPLE = 10_000, 100_000


def finder(needle: str, pattern: str) -> Finder:
    """Compile `text.find(needle, lo, hi)`, for only those places at which the pattern matches too."""
    fits = re.compile(pattern).match
    rare: str | None = None

    def find(text: str, lo: int, hi: int) -> int:
        nonlocal rare
        begun = lo
        if character := rare:
            offset, due = needle.index(character), lo - _CREDIT
            while lo > due:
                if (lo := text.find(character, lo + offset, hi) - offset) < 0:
                    return -1
                if text.startswith(needle, lo, hi) and fits(text, lo, hi):
                    return lo
                lo += 1
                due += _LEAP_COST
        while (hit := text.find(needle, lo, hi)) >= 0 and not fits(text, hit, hi):
            lo = hit + 1
        if rare is None and (way := (hi if hit < 0 else hit) - begun) > _MIN_SAMPLE:
            rare = _rarest(needle, text[begun : begun + min(way, _MAX_SAMPLE)])
        return hit

    return find


def _rarest(needle: str, sample: str) -> str:
    """Give the needle's rarest character, or nothing if none is rare enough."""
    count, character = min((sample.count(character), character) for character in set(needle))
    return character if count * _LEAP_COST < len(sample) else ""


def last_comment(text: str, lo: int, hi: int) -> int:
    """Do `text.rfind("<!--", lo, hi)`."""
    end, due = hi, hi + _CREDIT
    while end < due:
        if (end := text.rfind("!", lo + 1, end)) < 0:
            return -1
        if text.startswith("<!--", end - 1, hi):
            return end - 1
        due -= _LEAP_COST // 2  # A plain search backwards is slower.
    return text.rfind("<!--", lo, min(end + 2, hi))
