"""`str.find` over a long way, by leaping from one rare character of the string to the next.

Python finds a single character about twenty times as fast as a string. Where the character turns out
not to be rare, the leaps cost more than they save, and the plain search takes over.
"""

from collections.abc import Callable
from typing import TypeAlias

Finder: TypeAlias = Callable[[str, str, int, int], int]

_RAREST_FIRST = "QZXJKVYUWGHOqzFBLNMRDEPIjCTAS"
_LEAP_COST = 256
"""The characters that a plain search passes in the time of one leap."""
_CREDIT = 24 * _LEAP_COST


def finder(needle: str) -> Finder:
    """Compile `str.find` for this needle."""
    rare = next((character for character in _RAREST_FIRST if character in needle), None)
    if rare is None or rare == needle:
        return str.find
    offset = needle.index(rare)

    def find(text: str, needle: str, lo: int, hi: int) -> int:
        due = lo - _CREDIT
        while lo > due:
            if (lo := text.find(rare, lo + offset, hi) - offset) < 0:
                return -1
            if text.startswith(needle, lo, hi):
                return lo
            lo += 1
            due += _LEAP_COST
        return text.find(needle, lo, hi)

    return find


def last_comment(text: str, lo: int, hi: int) -> int:
    """Do `text.rfind("<!--", lo, hi)`."""
    end, due = hi, hi + _CREDIT
    while end < due:
        if (end := text.rfind("!", lo + 1, end)) < 0:
            return -1
        if text.startswith("<!--", end - 1, hi):
            return end - 1
        due -= _LEAP_COST
    return text.rfind("<!--", lo, min(end + 2, hi))
