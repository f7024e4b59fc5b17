"""What a field's labels lead us to expect of its other values, and the signs that a value falls short."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import lru_cache
from string import ascii_letters, digits
from typing import TYPE_CHECKING

from wrappers.ranking.patterns import pattern_of

if TYPE_CHECKING:
    from wrappers.ranking.values import Look

OVERLAP = "overlap"
"""Among a field's `strays`: a label of it shares its place with another field's."""
TWICE = "twice"
"""Among a field's `strays`: a label of it is followed by an element like its own."""
_LONGEST_LONE_PATTERN = 5
_MASK = bytes.maketrans((digits + ascii_letters).encode(), b"9" * len(digits) + b"a" * len(ascii_letters))


@dataclass(frozen=True)
class Expectation:
    always: bool = False
    """Whether every label has a value."""
    patterns: tuple[str, ...] = ()
    """Those of the labels, where they have digits and agree well enough to say something."""
    whole: bool = False
    """Whether every label is all of an element or an attribute."""
    inner: tuple[str, ...] = ()
    """The elements inside the labels, as `span.badge`."""
    strays: tuple[str, ...] = ()
    """For a list: the places of items that read like its rows, and that learning took for none.

    For a field: what would be a doubt, had its labels or their rows not shown it, such as `sponsored`.
    """

    def sign_of(self, value: str | None) -> str | None:
        """Name the sign that a value's text alone shows: `null` or `shape`."""
        if not value:
            return "null" if self.always else None
        return "shape" if self.patterns and pattern_of(value) not in self.patterns else None

    def is_met_by(self, values: Sequence[str | None]) -> bool:
        """Say whether `sign_of` finds nothing in any of many values, at a small share of its cost."""
        if self.always and not all(values):
            return False
        if not self.patterns:
            return True
        # With every digit a 9 and every letter an a, few different values are left.
        masked = "\0".join(filter(None, values)).encode(errors="replace").translate(_MASK)
        return all(_pattern_of_masked(each) in self.patterns for each in set(masked.split(b"\0")) if each)

    def signs_of(self, look: Look) -> list[str]:
        """Name the signs that a value's place in the tree shows: `cut` and `new_markup`."""
        return ["cut"] * (self.whole and not look.is_whole) + ["new_markup"] * (
            not look.inner <= set(self.inner)
        )


@lru_cache(maxsize=8192)
def _pattern_of_masked(masked: bytes) -> str:
    return pattern_of(masked.decode())


def expectation_of(labels: Sequence[Look], has_nulls: bool, shown: Collection[str] = ()) -> Expectation:
    patterns = sorted({pattern_of(label.text) for label in labels})
    is_telling = len(patterns) <= max(1, len(labels) - 2) and all("9" in pattern for pattern in patterns)
    if len(labels) == 1:
        is_telling = is_telling and len(patterns[0]) <= _LONGEST_LONE_PATTERN
    is_link = any("/" in label.text and label.facts.get("medium") for label in labels)
    return Expectation(
        bool(labels) and not has_nulls,
        tuple(patterns) if is_telling and not is_link else (),
        bool(labels) and all(label.is_whole for label in labels),
        tuple(sorted({kind for label in labels for kind in label.inner | label.edges})),
        tuple(sorted(shown)),
    )
