"""What values and items are compared by: the elements around them, and the make-up of their text."""

import re
from collections.abc import Hashable, Sequence
from functools import lru_cache
from math import log
from typing import TypeAlias

from wrappers.page.document import Document
from wrappers.page.markup import attributes
from wrappers.ranking.patterns import pattern_of

Traits: TypeAlias = dict[Hashable, float]
"""Each trait with its share of the whole."""

_HASH = re.compile(r"(?<=[a-zA-Z\d](?:__|--))(?=[\w-]*(?:\d[a-zA-Z]|[a-z\d][A-Z][\dA-Z]|[A-Z]\d))[\w-]{5,8}$")
_SERIAL = re.compile(r"[0-9a-f]*\d[0-9a-f]*")
_FADING = 0.75


def without_hash(word: str) -> str:
    """A build gives `Card_title__x7Kp2` a new ending each time."""
    return _HASH.sub("", word)


@lru_cache(maxsize=8192)
def marks(tag: str) -> tuple[str, ...]:
    """List what tells a tag from others of its name, with serial numbers blanked."""
    given = attributes(tag)
    found = [f".{without_hash(word)}" for word in given.get("class", "").split()]
    found += [
        f"{key}={given[key]}"
        for key in ("id", "itemprop", "name", "property", "type", "data-testid")
        if key in given
    ]
    return tuple(dict.fromkeys(_SERIAL.sub("0", mark) for mark in found))


def surroundings(page: Document, holders: Sequence[int]) -> Traits:
    """Describe the elements around something. The nearest count most, and all add up to about 1."""
    return _surroundings(tuple((page.names[at], marks(page.tokens[at])) for at in holders[:8]))


@lru_cache(maxsize=4096)
def _surroundings(holders: tuple[tuple[str, tuple[str, ...]], ...]) -> Traits:
    traits: Traits = {}
    share = 1 - _FADING
    for name, own in holders:
        traits.setdefault(name, share / 7)
        traits.setdefault((name, own), share / 7)
        for mark in own:
            traits.setdefault(mark, share * 5 / 7 / len(own))
        share *= _FADING
    return traits


def lacking(traits: Traits, other: Traits) -> float:
    return 0 if traits is other else sum(share for trait, share in traits.items() if trait not in other)


def shape_of(text: str) -> dict[str, Hashable]:
    pattern = pattern_of(text)
    return {
        "pattern": pattern,
        "begins": pattern[:1],
        "ends": pattern[-1:],
        "digits": "9" in pattern,
        "letters": "a" in pattern,
        "capital": text[:1].isupper(),
    }


def stretch(length: int, shortest: int, longest: int) -> float:
    """Say how far a length lies outside the known ones, as a logarithm."""
    return max(0, log((shortest + 4) / (length + 4)), log((length + 4) / (longest + 4)))
