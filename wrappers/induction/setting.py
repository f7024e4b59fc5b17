"""What every stage of one learning run shares: the signals in use and the user's wildcards."""

from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property

from wrappers.rules.interpreted import Page
from wrappers.rules.syntax import Wildcard


class Signal(StrEnum):
    """What we add to the paper's algorithm. `benchmarks/learning.py` switches each off in turn."""

    BREADTH = "breadth"
    """Refine several candidates at once and keep all that fit, rather than stop at the first."""
    RISK = "risk"
    """Prefer distinctive landmarks near the value, and values that fill their element."""
    RESEMBLANCE = "resemblance"
    """Prefer rules whose values in unlabelled pages and rows look like the labels, and stand like them."""
    CAPTIONS = "captions"
    """A value under another caption is another field's value."""
    VARIETY = "variety"
    """A rule that gives the label's own text everywhere has found a menu, not the field."""
    AGREEMENT = "agreement"
    """Where a page shows a value in several places, trust the places that agree."""
    NAMES = "names"
    """A caption or class that repeats the field's name marks the field."""
    NESTING = "nesting"
    """End values, items and lists at the matching close of their element."""
    SECTIONS = "sections"
    """A list may go on in further elements like the one that holds the labelled rows."""


@dataclass(frozen=True)
class Setting:
    signals: frozenset[Signal] = frozenset(Signal)
    wildcards: tuple[Wildcard, ...] = ()
    data: frozenset[tuple[Page, int]] = field(default=frozenset(), repr=False)
    """The words of the labels. They are data, so they make no landmarks."""

    @cached_property
    def data_words(self) -> frozenset[str]:
        words = (page.tokens[at].lower() for page, at in self.data)
        return frozenset(word for word in words if len(word) > 3 and word.isalnum())

    def __contains__(self, signal: Signal) -> bool:
        return signal in self.signals
