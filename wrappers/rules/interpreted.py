"""Landmarks matched token by token: the definition of what a rule means, and what the learner runs."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from itertools import chain

from wrappers.page.markup import MARKUP, TOKEN, closing, tag_name
from wrappers.rules.apply import Match, embedded_markup
from wrappers.rules.syntax import Landmark, Step, Tag, Terminal, Wildcard
from wrappers.rules.terminals import SPACES, acceptor, clue_of, is_tag


class TokenPage:
    """A page as a list of tokens. Each landmark's matches are listed once and remembered."""

    def __init__(self, text: str) -> None:
        self.text = text
        found = [token for token in TOKEN.finditer(text) if token[1]]
        self.tokens: list[str] = [token[1] for token in found]
        self.starts = [token.start(1) for token in found]
        self.ends = [token.end() for token in found]
        self._places: dict[str, list[int]] = defaultdict(list)
        for index, token in enumerate(self.tokens):
            self._places[token].append(index)
        self._indexes: dict[Landmark, list[int]] = {}
        self._matches: dict[Landmark, list[Match]] = {}
        self._closes: dict[tuple[str, int], int] = {}
        self._bounds: dict[str, list[int]] = {}
        self._embedded: dict[tuple[int, Step], TokenPage] = {}

    @cached_property
    def names(self) -> list[str]:
        """Each token's tag name, or nothing."""
        known = {token: name for name, tokens in self._tags.items() for token in tokens}
        return [known.get(token, "") for token in self.tokens]

    @cached_property
    def _tags(self) -> dict[str, list[str]]:
        tags = defaultdict(list)
        for token in filter(is_tag, self._places):
            tags[tag_name(token)].append(token)
        return dict(tags)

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

    def count(self, landmark: Landmark, lo: int, hi: int) -> int:
        found = self.matches(landmark)
        return bisect_left(found, (hi,)) - bisect_left(found, (lo,))

    def close(self, name: str, lo: int, hi: int) -> int:
        if (found := self._closes.get((name, lo))) is None:
            found = self._closes[name, lo] = self._close(name, lo)
        return min(found, hi)

    def _close(self, name: str, lo: int) -> int:
        nesting, ending = closing(name)
        if (bounds := self._bounds.get(name)) is None:
            tags = [Tag(slash + one) for one in nesting | ending for slash in ("", "/")]
            bounds = self._bounds[name] = sorted(chain.from_iterable(self.indexes((tag,)) for tag in tags))
        depth = 0
        for position in range(bisect_left(bounds, bisect_left(self.starts, lo)), len(bounds)):
            at = bounds[position]
            if self.names[at] in nesting:
                depth += 1
            elif depth == 0:
                return self.starts[at]
            elif self.names[at].lstrip("/") in nesting:
                depth -= 1
        return len(self.text)

    def embedded(self, tag: int, lo: int, step: Step) -> TokenPage:
        key = tag, step if isinstance(step.landmark[0], str) else Step(step.op, (Tag("script"),))
        if key not in self._embedded:
            self._embedded[key] = self._child(embedded_markup(self.text[tag:lo], step), tag, key[1])
        return self._embedded[key]

    def _child(self, text: str, tag: int, step: Step) -> TokenPage:
        return TokenPage(text)
