"""Learning the rule of one field: sequential covering, with unlabelled places to choose by."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import islice
from statistics import fmean
from typing import NamedTuple

from wrappers.induction.ends import end_rules
from wrappers.induction.labels import Value
from wrappers.induction.moves import Candidate, Seed, steps_of
from wrappers.induction.page import Span, is_bounded, page_of, span_of
from wrappers.induction.places import in_menu, rank_places
from wrappers.induction.resemblance import Look, Resemblance, value_look
from wrappers.induction.setting import Setting, Signal
from wrappers.induction.stalker import Tally, learn_disjuncts
from wrappers.induction.trial import Trial
from wrappers.rules.apply import Region
from wrappers.rules.syntax import Disjunct, Rule

RISK_WEIGHT = 0.06
"""What a unit of risk costs, where a good value in every unlabelled place earns 1."""
_PLACES = 8
_STARTS = 200
_BEHAVIOURS = 40
_ENDS = 6
_GUIDES = 6
_MAX_DISJUNCTS = 8


class Case(NamedTuple):
    """A labelled field in its parent. `near` are the places of its siblings; `taken`, those they use."""

    parent: Region
    label: Value
    near: tuple[Span, ...] = ()
    taken: tuple[Span, ...] = ()


@dataclass
class Option:
    """A disjunct that fits the labels, with what it finds in the labelled and the unlabelled parents."""

    disjunct: Disjunct
    risk: float
    place: Span
    labelled: list[Span | None]
    covered: frozenset[int]
    matched: list[bool] = field(default_factory=list)
    values: list[Span | None] = field(default_factory=list)
    gains: list[float] = field(default_factory=list)

    def score(self, among: Sequence[int]) -> float:
        return sum(self.gains[n] for n in among) / (len(self.gains) + 1.5) - RISK_WEIGHT * self.risk


class FieldRule(NamedTuple):
    rule: Rule
    score: float
    chosen: list[Option]
    rivals: list[Option]
    missed: list[Value]


def learn_rule(
    name: str, cases: Sequence[Case], others: Sequence[Region], setting: Setting, *, plain: bool = False
) -> FieldRule:
    """Cover the labels with disjuncts, then the unlabelled parents where a good value is still missed."""
    covering = _Covering(name, cases, others, setting)
    if plain and (option := covering.whole()):
        return FieldRule((option.disjunct,), 1, [option], [], [])
    uncovered = [n for n, case in enumerate(cases) if case.label.text is not None]
    open_places = list(range(len(others)))
    chosen: list[Option] = []
    pool: list[Option] = []
    missed: list[Value] = []
    while uncovered and len(chosen) + len(missed) < _MAX_DISJUNCTS:
        seed = min(uncovered, key=covering.prefix_length)
        options = covering.options(seed, uncovered)
        if not options:
            missed.append(cases[seed].label)
            uncovered.remove(seed)
            continue
        best = max(options, key=lambda option: (len(option.covered), option.score(open_places)))
        chosen.append(best)
        pool += options
        uncovered = [n for n in uncovered if n not in best.covered]
        open_places = [n for n in open_places if not best.matched[n]]
    missed += [cases[n].label for n in uncovered]
    for _ in range(2):
        fitting = [
            o
            for o in pool
            if any(o.values[n] for n in open_places)
            and _sure(o, open_places)
            and o.risk < chosen[0].risk + 1.2
        ]
        if fitting and (extra := max(fitting, key=lambda option: option.score(open_places))):
            chosen.append(extra)
            open_places = [n for n in open_places if not extra.matched[n]]
    gains = [next((o.gains[n] for o in chosen if o.matched[n]), 0) for n in range(len(others))]
    score = sum(gains) / (len(gains) + 1.5) - RISK_WEIGHT * sum(option.risk for option in chosen)
    everywhere = range(len(others))
    rivals = [o for o in pool if chosen and o.covered >= chosen[0].covered and o not in chosen]
    rivals.sort(key=lambda option: -option.score(everywhere))
    return FieldRule(tuple(option.disjunct for option in chosen), score, chosen, rivals, missed)


def _sure(option: Option, among: Sequence[int]) -> bool:
    return all(option.gains[n] > 0.8 for n in among if option.values[n])


class _Covering:
    def __init__(self, name: str, cases: Sequence[Case], others: Sequence[Region], setting: Setting) -> None:
        self.name, self.cases, self.others, self.setting = name, cases, others, setting
        self.places = [case.label.inside(case.parent) for case in cases]
        self.labelled = Trial([case.parent for case in cases])
        self.unlabelled = Trial(others)
        self.look = cache(lambda span, parent: value_look(span, parent, setting))

    def whole(self) -> Option | None:
        """Where each plain value is all of its element, no part of the element is a likelier rule."""
        if Signal.RISK not in self.setting or not all(is_bounded(case.parent) for case in self.cases):
            return None
        place = span_of(self.cases[0].parent)
        if option := place and self._option(Disjunct(), place, range(len(self.cases))):
            self._appraise([option])
        return option or None

    def prefix_length(self, case: int) -> int:
        parent, places = self.cases[case].parent, self.places[case]
        seen = (place.seen_from(parent.page) for place in places)
        return min((span.first - span.page.index(parent.lo) for span in seen if span), default=0)

    def options(self, seed: int, uncovered: Sequence[int]) -> list[Option]:
        """List the perfect disjuncts that cover the seed, from each of its likely places."""
        case = self.cases[seed]
        absent = [n for n, other in enumerate(self.cases) if other.label.text is None]
        # Two fields with the same value stand in two places, if the page has two.
        free = [place for place in self.places[seed] if place not in case.taken] or self.places[seed]
        places = rank_places(free, page_of(case.parent), case.near, self.name, self.setting)
        guides = [seed, *[n for n in uncovered if n != seed][:_GUIDES]]
        wanted = 1 if Signal.BREADTH not in self.setting else _PLACES if len(uncovered) < 3 else _PLACES // 2
        found = (
            [*self._options_at(place, risk, guides, [*uncovered, *absent])]
            for place, risk in islice(places.items(), 2 * _PLACES)
        )
        options = [option for own in islice(filter(None, found), wanted) for option in own]
        self._appraise(options)
        return options

    def _options_at(self, place: Span, risk: float, guides: list[int], judges: list[int]) -> Iterator[Option]:
        seed = Seed(self.cases[guides[0]].parent, place, self.name, self.setting)
        guiding = Trial([self.cases[n].parent for n in guides])
        tallies: dict[int, Tally] = {}

        def tally(candidate: Candidate) -> Tally:
            steps = steps_of(candidate)
            if (behaviour := guiding.behaviour(steps)) not in tallies:
                tallies[behaviour] = self._tally(guiding.reach(Disjunct(steps)), guides)
            return tallies[behaviour]

        ends = end_rules(seed)
        behaviours: Counter[tuple[int, int]] = Counter()
        for start in learn_disjuncts(seed, seed.initial_candidates(), tally)[:_STARTS]:
            behaviour = self.labelled.behaviour(start.steps), self.unlabelled.behaviour(start.steps)
            behaviours[behaviour] += 1
            if len(behaviours) > _BEHAVIOURS:
                break
            if behaviours[behaviour] > (1 if len(self.others) > 2 else 3):
                continue
            fitting = []
            reached = guiding.reach(Disjunct(start.steps))[0]
            bounded = bool(reached) and is_bounded(reached[0])
            for end in ends:
                disjunct = Disjunct(start.steps, end.steps)
                reached = guiding.reach(disjunct)[0]
                if (
                    reached
                    and span_of(reached[0]) == place
                    and (option := self._option(disjunct, place, judges))
                ):
                    option.risk = (
                        risk
                        + start.risk
                        + end.risk
                        + (0.1 * len(end.steps) if bounded else 0.7 * (not end.steps))
                    )
                    fitting.append(option)
                    most = max(len(option.covered) for option in fitting)
                    if most >= start.tally.correct and len(fitting) >= (
                        _ENDS if end.risk < 0.4 else 2 * _ENDS
                    ):
                        break
            yield from sorted(fitting, key=lambda option: -len(option.covered))[: 2 * _ENDS]

    def _tally(self, reach: Sequence[Sequence[Region]], guides: Sequence[int]) -> Tally:
        correct = early = failed = unconsumed = 0
        for regions, case in zip(reach, guides, strict=True):
            if not regions:
                failed += 1
                continue
            page, lo, _, _ = regions[0]
            span = span_of(regions[0])
            if span and any(place.page is page and place.first == span.first for place in self.places[case]):
                correct += 1
                continue
            ahead = [place.page.starts[place.first] - lo for place in self.places[case] if place.page is page]
            gap = min((distance for distance in ahead if distance > 0), default=None)
            if gap or not ahead:
                early += 1
                unconsumed += gap or 0
        return Tally(correct, early, failed, len(guides) - correct - early - failed, unconsumed)

    def _option(self, disjunct: Disjunct, place: Span, judges: Sequence[int]) -> Option | None:
        """Return an option if the disjunct is right wherever it matches an uncovered or absent label."""
        reach = self.labelled.reach(disjunct)
        spans: list[Span | None] = [None] * len(reach)
        for n in judges:
            if reach[n]:
                span = spans[n] = span_of(reach[n][0])
                if span not in self.places[n] and (span or self.cases[n].label.text is not None):
                    return None
        return Option(disjunct, 0, place, spans, frozenset(n for n in judges if spans[n]))

    def _appraise(self, options: Sequence[Option]) -> None:
        """Fill in what each option finds in the unlabelled parents, and what that is worth."""
        by_labels: dict[tuple[Span | None, ...], list[Option]] = defaultdict(list)
        for option in options:
            reach = self.unlabelled.reach(option.disjunct)
            option.matched = [bool(regions) for regions in reach]
            option.values = [span_of(regions[0]) if regions else None for regions in reach]
            option.gains = [0.0] * len(reach)
            by_labels[tuple(option.labelled)].append(option)
        if Signal.RESEMBLANCE not in self.setting:
            return
        text = cache(lambda span: span.text if span.last - span.first < 2000 else "")
        votes: list[Counter[str]] = [Counter() for _ in self.others]
        voters: dict[Span, Option] = {}
        for labelled, group in by_labels.items():
            self._resemble(labelled, group)
            for option in group:
                if (
                    Signal.VARIETY in self.setting
                    and in_menu(option.place)
                    and (found := [span for span in option.values if span])
                ):
                    sameness = fmean(text(span) == text(option.place) for span in found)
                    option.gains = [gain - 0.35 * sameness**2 * (gain > 0.35) for gain in option.gains]
        everywhere = range(len(self.others))
        for option in sorted(options, key=lambda option: option.score(everywhere)):
            voters[option.place] = option
        if Signal.AGREEMENT in self.setting and len(voters) > 1:
            for voter in voters.values():
                for n, span in enumerate(voter.values):
                    if span and voter.gains[n] > 0.5 and text(span) != text(voter.place):
                        votes[n][text(span)] += 1
            for option in options:
                own = voters[option.place].values
                for n, span in enumerate(option.values):
                    if span:
                        agreeing = votes[n][text(span)] - (own[n] is not None and text(own[n]) == text(span))
                        option.gains[n] += 0.3 * max(0, agreeing) / (max(0, agreeing) + 1)

    def _resemble(self, labelled: Sequence[Span | None], group: Sequence[Option]) -> None:
        labels = [
            self.look(span, case.parent) for span, case in zip(labelled, self.cases, strict=True) if span
        ]
        found: list[dict[Span, Look]] = [
            {span: self.look(span, parent) for span in {option.values[n] for option in group} if span}
            for n, parent in enumerate(self.others)
        ]
        resemblance = Resemblance(labels, [looks.values() for looks in found])
        gains = [{span: resemblance.gain(look) for span, look in looks.items()} for looks in found]
        for option in group:
            option.gains = [gains[n][span] if span else 0.0 for n, span in enumerate(option.values)]
