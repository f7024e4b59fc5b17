"""Learning the rule of one field: sequential covering, with unlabelled places to choose by."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from wrappers.induction.ends import End, end_rules
from wrappers.induction.entries import Entry, entries
from wrappers.induction.moves import Seed
from wrappers.induction.options import Appraiser, Option, evidence
from wrappers.induction.places import rank_places
from wrappers.induction.setting import Setting
from wrappers.induction.stalker import Tally, learn_disjuncts
from wrappers.induction.trial import Trial
from wrappers.induction.variants import guess_values
from wrappers.labelling.labels import Value
from wrappers.page.noise import Keep
from wrappers.ranking.weights import FIXED, RULE
from wrappers.rules.regions import Region
from wrappers.rules.spans import Span, filled, is_bounded, page_of, span_of
from wrappers.rules.syntax import Disjunct, Op, Rule, Steps

_PLACES = 6
_STARTS = 120
_BEHAVIOURS = 20
_ENDS = 5
_GUIDES = 6
_MAX_DISJUNCTS = 8
_SURE = 0.5
"""The least gain of each value that a disjunct adds where no label calls for it."""


class Case(NamedTuple):
    """A labelled field in its parent. `near` are the places of its siblings; `taken`, those they use."""

    parent: Region
    label: Value
    near: tuple[Span, ...] = ()
    taken: tuple[Span, ...] = ()


class FieldRule(NamedTuple):
    rule: Rule
    score: float
    chosen: list[Option]
    rivals: list[Option]
    missed: list[Value]
    appraiser: Appraiser
    guessed: int = 0
    """How many of the last disjuncts were learned from a likely value, and not from a label."""


def learn_rule(
    name: str,
    cases: Sequence[Case],
    others: Sequence[Region],
    setting: Setting,
    keep: Keep,
    *,
    plain: bool = False,
) -> FieldRule:
    """Cover the labels with disjuncts, then the unlabelled parents where a good value is still missed."""
    covering = _Covering(name, cases, others, setting, keep)
    if plain and (option := covering.whole()):
        return FieldRule((option.disjunct,), RULE.evidence, [option], [], [], covering.appraiser)
    chosen, pool, missed = covering.cover()
    if len(chosen) > 1 and not setting.is_plain:
        # The first disjunct must fail on every other layout, which may bend it. So let another go first.
        turns = [(chosen, pool, missed), covering.cover(min(chosen[-1].covered))]
        for option in pool:
            covering.appraiser.reward(option)
        chosen, pool, missed = max(turns, key=lambda turn: (-len(turn[2]), _score(turn[0], len(others))))
    open_places = [n for n in range(len(others)) if not any(option.matched[n] for option in chosen)]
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
    guessed = covering.variants(chosen, open_places) if chosen and not setting.is_plain else []
    chosen += guessed
    rivals = [o for o in pool if chosen and o.covered >= chosen[0].covered and o not in chosen]
    rivals.sort(key=lambda option: -option.score())
    return FieldRule(
        tuple(option.disjunct for option in chosen),
        _score(chosen, len(others)),
        chosen,
        rivals,
        missed,
        covering.appraiser,
        len(guessed),
    )


def _score(chosen: Sequence[Option], parents: int) -> float:
    gains = [next((option.gains[n] for option in chosen if option.matched[n]), 0) for n in range(parents)]
    return evidence(gains, parents) - sum(option.risk for option in chosen)


def _fit_risk(region: Region, end: Steps, open_end: bool, elements: Sequence[int]) -> float:
    """Prefer to take a value that fills elements as the outermost of them, and to close its end."""
    risk = RULE.open_end * (not end) if open_end else RULE.needless_end * len(end)
    if elements:
        entered = page_of(region).index(region.tag)
        risk += (
            RULE.inner_element * elements[::-1].index(entered)
            if entered in elements and not end
            else RULE.not_entered
        )
    return risk


def _is_whole_attribute(place: Span) -> bool:
    """A rule that takes less than a whole link or title could only make other values look like the labels."""
    page, host = place.page, place.page.host
    is_attribute = bool(host and host.step.op is Op.ATTRIBUTE and host.step.landmark != ("class",))
    return is_attribute and (place.first, place.last) == (page.words[0], page.words[-1])


def _sure(option: Option, among: Sequence[int]) -> bool:
    return all(option.gains[n] > _SURE for n in among if option.values[n])


class _Covering:
    def __init__(
        self, name: str, cases: Sequence[Case], others: Sequence[Region], setting: Setting, keep: Keep
    ) -> None:
        self.name, self.cases, self.others, self.setting, self.keep = name, cases, others, setting, keep
        self.places = [case.label.reachable(case.parent) for case in cases]
        self.labelled = Trial([case.parent for case in cases], keep)
        has_nulls = any(case.label.text is None for case in cases)
        siblings = [place for case in cases[:_GUIDES] for place in case.near]
        self.appraiser = Appraiser([case.parent for case in cases], others, keep, has_nulls, siblings)

    def whole(self) -> Option | None:
        """Where each plain value is all of its element, no part of the element is a likelier rule."""
        if self.setting.is_plain or not all(is_bounded(case.parent) for case in self.cases):
            return None
        place = span_of(self.cases[0].parent, self.keep)
        if option := place and self._option(Disjunct(), place, range(len(self.cases))):
            self.appraiser.appraise([option])
        return option or None

    def cover(self, first: int = -1) -> tuple[list[Option], list[Option], list[Value]]:
        """Give the disjuncts that cover the labels, all that were tried, and the labels that are missed."""
        uncovered = [n for n, case in enumerate(self.cases) if case.label.text is not None]
        open_places = list(range(len(self.others)))
        chosen, pool, missed = list[Option](), list[Option](), list[Value]()
        while uncovered and len(chosen) + len(missed) < _MAX_DISJUNCTS:
            seed = first if first in uncovered else min(uncovered, key=self.prefix_length)
            # A rule for the barest layout may match the richer ones too, and then theirs must come first.
            seeds = dict.fromkeys((seed, max(uncovered, key=self.prefix_length)))
            options = next(filter(None, (self.options(each, uncovered) for each in seeds)), None)
            if not options:
                missed.append(self.cases[seed].label)
                uncovered.remove(seed)
                continue
            # One contrived disjunct for all labels is worse than a plain one for each layout.
            best = max(
                options, key=lambda o: FIXED.coverage * len(o.covered) / len(uncovered) + o.score(open_places)
            )
            chosen.append(best)
            pool += options
            uncovered = [n for n in uncovered if n not in best.covered]
            open_places = [n for n in open_places if not best.matched[n]]
        return chosen, pool, missed + [self.cases[n].label for n in uncovered]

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
        wanted = 1 if self.setting.is_plain else _PLACES if len(uncovered) < 3 else _PLACES // 2
        found = (
            [
                option
                for entry in entries(case.parent, place, self.setting)
                for option in self._options_at(place, entry, risk + entry.risk, guides, [*uncovered, *absent])
            ]
            for place, risk in islice(places.items(), 2 * _PLACES)
        )
        options = [option for own in islice(filter(None, found), wanted) for option in own]
        self.appraiser.appraise(options)
        return options

    def variants(self, chosen: Sequence[Option], lacking: Sequence[int]) -> list[Option]:
        """Where every label has the field and other parents seem to, learn from its likely places there."""
        if not lacking or any(case.label.text is None for case in self.cases):
            return []
        guesses, added = guess_values(self.appraiser, chosen[0], lacking), list[Option]()
        while guesses and len(added) < 2:
            cases = [Case(self.others[n], Value(span.text, (span,))) for n, span in list(guesses.items())[:3]]
            inner = _Covering(self.name, cases, [], self.setting, self.keep)
            options = inner.options(0, range(len(cases)))
            for option in options:
                self.appraiser.run(option)
                self.appraiser.reward(option)
            best = max(options, key=lambda one: one.score(lacking), default=None)
            if not best or sum(best.gains[n] - _SURE / 2 for n in lacking if best.values[n]) <= 0:
                break
            added.append(replace(best, labelled=[None] * len(self.cases), covered=frozenset()))
            lacking = [n for n in lacking if not best.matched[n]]
            guesses = {n: span for n, span in guesses.items() if n in lacking}
        return added

    def _options_at(
        self, place: Span, entry: Entry, risk: float, guides: list[int], judges: list[int]
    ) -> Iterator[Option]:
        seed = Seed(entry.region, place, self.name, self.setting)
        guiding = Trial([self.cases[n].parent for n in guides], self.keep)
        tallies: dict[int, Tally] = {}

        def tally(inner: Steps) -> Tally:
            steps = entry.steps + inner
            if (behaviour := guiding.behaviour(steps)) not in tallies:
                tallies[behaviour] = self._tally(guiding.reach(Disjunct(steps)), guides)
            return tallies[behaviour]

        ends, elements = end_rules(seed), filled(place, seed.floor(place.page))
        behaviours: Counter[tuple[int, int]] = Counter()
        initial = seed.initial_candidates()
        if entry.steps and span_of(entry.region, self.keep) == place:
            initial = [()]
        if all(any(map(_is_whole_attribute, self.places[n])) for n in judges) and _is_whole_attribute(place):
            initial, ends = seed.gateways, [End(0, ())]
        for start in learn_disjuncts(seed, initial, tally)[:_STARTS]:
            steps = entry.steps + start.steps
            behaviour = self.labelled.behaviour(steps), self.appraiser.trial.behaviour(steps)
            behaviours[behaviour] += 1
            if len(behaviours) > _BEHAVIOURS:
                break
            if behaviours[behaviour] > (1 if len(self.others) > 2 else 3):
                continue
            fitting = []
            open_end = not all(map(is_bounded, guiding.reach(Disjunct(steps))[0][:1]))
            for end in ends:
                disjunct = Disjunct(steps, end.steps)
                reached = guiding.reach(disjunct)[0]
                if (
                    reached
                    and span_of(reached[0], self.keep) == place
                    and (option := self._option(disjunct, place, judges))
                ):
                    option.risk = (
                        risk + start.risk + end.risk + _fit_risk(reached[0], end.steps, open_end, elements)
                    )
                    option.place_risk = risk - entry.risk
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
            span = span_of(regions[0], self.keep)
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
        values = self.labelled.values(disjunct)
        spans: list[Span | None] = [None] * len(values)
        for n in judges:
            if values[n] is not False:
                span = spans[n] = values[n] or None
                if span not in self.places[n] and (span or self.cases[n].label.text is not None):
                    return None
        return Option(disjunct, 0, place, spans, frozenset(n for n in judges if spans[n]))
