"""Counting one node's values as records go by, at a small share of what extracting them cost."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from itertools import chain
from math import exp, lgamma
from operator import itemgetter
from typing import Any, NamedTuple, TypeAlias

from wrappers.profile import FieldProfile
from wrappers.tree import Field, ListNode, Node

WITNESSES = 3
_KEPT = 12
_ALL_ROWS, _STRIDE = 1000, 11
_FULL = 0.75
"""A list that reaches this share of its usual length on some page is not cut short."""
_SETTLED = 5
"""So many different values show which kinds of character a field has."""
_DIGIT, _LETTER = re.compile(r"\d"), re.compile(r"[^\W\d_]")


class Witness(NamedTuple):
    """A page that is kept for a second opinion."""

    page: str
    read: Callable[[], str]

    @property
    def text(self) -> str:
        return self.read()


Column: TypeAlias = Sequence[Any]


class Tally:
    def __init__(self, trace: FieldProfile) -> None:
        self.trace = trace
        self.seen = self.absent = self.odd = self.longest = 0
        """Values or lists; `longest` is a list's most rows."""
        self.values: list[str] = []
        self.odd_values: list[tuple[str, str]] = []
        """Each with its page."""
        self.lacking: list[Witness] = []
        self.strange: list[Witness] = []
        shortest, longest = trace.lengths or (0, 10**9)
        slack = 3 if trace.distinct >= _SETTLED else 5
        self._lengths = range(shortest // slack, (longest + 5) * slack)
        samples = trace.samples
        has_digits, has_letters = (
            bool(samples) and all(map(kind.search, samples)) for kind in (_DIGIT, _LETTER)
        )
        is_numeric = has_digits and all(len(_LETTER.findall(sample)) < 4 for sample in samples)
        if is_numeric or (has_digits and trace.distinct >= _SETTLED and longest < 60):
            self._needed = _DIGIT.search
        else:
            self._needed = (_LETTER if has_letters else re.compile("")).search
        self._captions = {
            spelling + mark
            for caption in trace.captions
            for spelling in (caption, caption.capitalize(), caption.title(), caption.upper())
            for mark in ("", ":", " :")
        } - set(samples)

    def skim_values(self, column: Column) -> bool:
        """Count many pages' values at once, unless one of them may have to be kept as a witness."""
        values = list(filter(None, column))
        if len(self.values) < _KEPT or self._wants_witness(len(column), len(values)):
            return False
        if distinct := set(values):
            lengths = set(map(len, distinct))
            is_usual = min(lengths) in self._lengths and max(lengths) in self._lengths
            if not (is_usual and self._captions.isdisjoint(distinct) and all(map(self._needed, distinct))):
                return False
        self.seen += len(column)
        self.absent += len(column) - len(values)
        return True

    def skim_lists(self, column: Column) -> bool:
        found = len(column) - column.count([])
        is_longer = self.longest < _FULL * self.trace.rows and any(len(c) > self.longest for c in column)
        if is_longer or self._wants_witness(len(column), found):
            return False
        self.seen += len(column)
        self.absent += len(column) - found
        return True

    def _wants_witness(self, seen: int, found: int) -> bool:
        return len(self.lacking) < WITNESSES and self._is_scarce(seen - found, seen)

    def count_values(self, column: Column, witness: Witness) -> None:
        values = [value for value in column if value]
        self._count(len(column), len(values), witness)
        if len(self.values) < _KEPT:
            self.values += values[:_KEPT]
        lengths, captions, needed = self._lengths, self._captions, self._needed
        if odd := [
            value for value in values if len(value) not in lengths or value in captions or not needed(value)
        ]:
            self.odd += len(odd)
            if len(self.odd_values) < _KEPT:
                self.odd_values += [(value, witness.page) for value in odd[:_KEPT]]
            if len(self.strange) < WITNESSES and 2 * len(odd) >= len(values):
                self.strange.append(witness)

    def count_lists(self, column: Column, witness: Witness) -> None:
        self._count(len(column), sum(map(bool, column)), witness)
        if (longest := max(map(len, filter(None, column)), default=0)) > self.longest:
            self.longest = longest
            self.strange = [witness] if longest < _FULL * self.trace.rows else []

    def _count(self, seen: int, found: int, witness: Witness) -> None:
        self.seen += seen
        self.absent += seen - found
        if 2 * found < seen and len(self.lacking) < WITNESSES:
            self.lacking.append(witness)

    @property
    def is_gone(self) -> bool:
        return self.absent == self.seen > 0 and self.trace.found > 0

    def chance_of_absence(self) -> float:
        """How likely it is that so many in a row lack the node, going by how often it used to be there."""
        return _run_chance(self.trace.seen - self.trace.found, self.trace.seen, self.absent)

    def chance_of_oddity(self) -> float:
        return _run_chance(0, self.trace.distinct, self.odd)

    def is_scarcer(self) -> bool:
        """Whether it is absent more often than its past explains."""
        return self._is_scarce(self.absent, self.seen)

    def _is_scarce(self, absent: int, seen: int) -> bool:
        was = self.trace.seen - self.trace.found
        if not absent or not self.trace.found:
            return False
        return not was or absent / seen > min(0.95, 2 * was / self.trace.seen + 0.1)


Step = tuple[Node, Tally, list["Step"]]


def skim(plan: list[Step], rows: Column, plain: bool = False) -> set[Tally]:
    """Count what gives no cause for suspicion. Return the tallies that must go page by page."""
    left = set()
    for node, tally, inner in plan:
        column = rows if plain else list(map(itemgetter(node.name), rows))
        if not (tally.skim_values if isinstance(node, Field) else tally.skim_lists)(column):
            left.add(tally)
        if isinstance(node, ListNode):
            left |= skim(inner, _rows(column, inner), node.plain)
    return left


def count(plan: list[Step], rows: Column, witness: Witness, left: set[Tally], plain: bool = False) -> None:
    for node, tally, inner in plan:
        if tally not in left and not inner:
            continue
        column = rows if plain else list(map(itemgetter(node.name), rows))
        if tally in left:
            (tally.count_values if isinstance(node, Field) else tally.count_lists)(column, witness)
        if isinstance(node, ListNode) and (items := _rows(column, inner)):
            count(inner, items, witness, left, node.plain)


def _rows(lists: Column, plan: list[Step]) -> Column:
    """Once many rows have been counted, a few from each list say as much of the rules as all."""
    rows = list(chain.from_iterable(lists)) if plan else []
    if not rows or plan[0][1].seen < _ALL_ROWS:
        return rows
    return rows[:: max(1, min(_STRIDE, len(rows) // len(lists)))]


def _run_chance(hits: int, trials: int, run: int) -> float:
    """The chance of `run` more hits in a row, under Jeffreys' prior."""
    a, total = hits + 0.5, trials + 1
    return exp(lgamma(a + run) - lgamma(a) + lgamma(total) - lgamma(total + run))
