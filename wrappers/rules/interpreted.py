"""Landmarks matched token by token: the definition of what a rule means, and what the learner runs."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from itertools import chain
from typing import NamedTuple

from wrappers.page.document import Document
from wrappers.page.markup import MARKUP
from wrappers.rules.apply import embedded_markup
from wrappers.rules.regions import Match
from wrappers.rules.syntax import Landmark, Step, Tag, Terminal, Wildcard
from wrappers.rules.terminals import SPACES, acceptor, clue_of


class Host(NamedTuple):
    """The tag whose attribute or script an embedded page comes from, and the step into it."""

    page: Page
    tag: int
    step: Step


class Page(Document):
    """A document that rules can search. Each landmark's matches are listed once and remembered."""

    def __init__(self, text: str, host: Host | None = None) -> None:
        super().__init__(text)
        self.host = host
        self._indexes: dict[Landmark, list[int]] = {}
        self._matches: dict[Landmark, list[Match]] = {}
        self._embedded: dict[tuple[int, Step], Page] = {}

    def _accepted(self, terminal: Terminal) -> list[int]:
        if isinstance(terminal, str):
            return self._places.get(terminal, [])
        tokens: Iterable[str] = self._places
        if isinstance(terminal, Tag):
            clue = clue_of(terminal)
            tokens = [token for token in self._tags.get(terminal.name, ()) if clue in token]
        if isinstance(terminal, Wildcard) or terminal.attributes:
            tokens = filter(acceptor(terminal), tokens)
        return sorted(chain.from_iterable(map(self._places.__getitem__, tokens)))

    def indexes(self, landmark: Landmark) -> list[int]:
        """List the tokens at which a landmark matches."""
        if (found := self._indexes.get(landmark)) is None:
            if len(landmark) == 1:
                found = self._accepted(landmark[0])
            else:
                literal = [n for n, terminal in enumerate(landmark) if not isinstance(terminal, Wildcard)]
                rarest = min(literal, key=lambda n: len(self.indexes(landmark[n : n + 1])), default=0)
                last = len(self.tokens) - len(landmark)
                found = [
                    at - rarest
                    for at in self.indexes(landmark[rarest : rarest + 1])
                    if 0 <= at - rarest <= last
                ]
                for offset, terminal in enumerate(landmark):
                    if offset != rarest:
                        accepted = set(filter(acceptor(terminal), {self.tokens[at + offset] for at in found}))
                        found = [at for at in found if self.tokens[at + offset] in accepted]
            self._indexes[landmark] = found
        return found

    def matches(self, landmark: Landmark) -> list[Match]:
        if (found := self._matches.get(landmark)) is None:
            if isinstance(landmark[0], Wildcard) and landmark[0] in SPACES:
                found = self._spaces(landmark[0])
            else:
                starts, ends, last = self.starts, self.ends, len(landmark) - 1
                found = [(starts[at], starts[at + last], ends[at + last]) for at in self.indexes(landmark)]
            self._matches[landmark] = found
        return found

    def _spaces(self, space: Wildcard) -> list[Match]:
        between = zip([0, *self.ends], [*self.starts, len(self.text)], strict=True)
        holds = SPACES[space].search
        return [(lo, hi, hi) for lo, hi in between if lo < hi and holds(MARKUP.sub("", self.text[lo:hi]))]

    def find(self, landmark: Landmark, lo: int, hi: int) -> Match | None:
        found = self.matches(landmark)
        at = bisect_left(found, (lo,))
        return found[at] if at < len(found) and found[at][2] <= hi else None

    def find_last(self, landmark: Landmark, lo: int, hi: int) -> Match | None:
        found = self.matches(landmark)
        at = bisect_right(found, hi, key=lambda match: match[2]) - 1
        return found[at] if at >= 0 and found[at][0] >= lo else None

    def find_above(self, landmark: Landmark, hi: int) -> Match | None:
        return self.find_last(landmark, 0, hi)

    def count(self, landmark: Landmark, lo: int, hi: int) -> int:
        found = self.matches(landmark)
        return bisect_left(found, (hi,)) - bisect_left(found, (lo,))

    def embedded(self, tag: int, lo: int, step: Step) -> Page:
        key = tag, step if isinstance(step.landmark[0], str) else Step(step.op, (Tag("script"),))
        if key not in self._embedded:
            host = Host(self, self.index(tag), key[1])
            self._embedded[key] = Page(embedded_markup(self.text, tag, lo, step), host)
        return self._embedded[key]

    def child(self, tag: int, step: Step) -> Page:
        """Do `embedded` for the token at an index."""
        return self.embedded(self.starts[tag], self.ends[tag], step)
