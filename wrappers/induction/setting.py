"""What every stage of one learning run shares."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from wrappers.rules.interpreted import Page
from wrappers.rules.syntax import Terminal, Wildcard


class Choice(NamedTuple):
    """A terminal, what it risks in itself, and whether it names something or is mere punctuation."""

    terminal: Terminal
    risk: float
    named: bool


@dataclass(frozen=True)
class Setting:
    wildcards: tuple[Wildcard, ...] = ()
    data: frozenset[tuple[Page, int]] = field(default=frozenset(), repr=False)
    """The words of the labels. They are data, so they make no landmarks."""
    is_plain: bool = False
    """Run STALKER as the paper has it: the first rule that fits, from tokens alone, with no ranking."""
    choices: dict[tuple[Page, int], list[Choice]] = field(default_factory=dict, repr=False)
    """The terminals that were found for each token."""

    @cached_property
    def data_words(self) -> frozenset[str]:
        words = (page.tokens[at].lower() for page, at in self.data)
        return frozenset(word for word in words if len(word) > 3 and word.isalnum())
