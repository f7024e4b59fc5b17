"""Disjuncts that fit a field's labels, and what their values in unlabelled parents are worth."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache

from wrappers.induction.places import in_menu
from wrappers.induction.resemblance import Resemblance, value_look
from wrappers.induction.setting import Setting, Signal
from wrappers.induction.trial import Trial
from wrappers.page.noise import Keep
from wrappers.rules.regions import Region
from wrappers.rules.spans import Span
from wrappers.rules.syntax import Disjunct

RISK_WEIGHT = 0.06
"""What a unit of risk costs, where a good value in every unlabelled parent earns 1."""


@dataclass
class Option:
    """`labelled` has an entry for each labelled parent; the last three, for each unlabelled one."""

    disjunct: Disjunct
    risk: float
    place: Span
    labelled: list[Span | None]
    covered: frozenset[int]
    matched: list[bool] = field(default_factory=list)
    values: list[Span | None] = field(default_factory=list)
    gains: list[float] = field(default_factory=list)

    def score(self, among: Sequence[int] | None = None) -> float:
        gains = self.gains if among is None else [self.gains[n] for n in among]
        return evidence(gains, len(self.gains)) - RISK_WEIGHT * self.risk


def evidence(gains: Sequence[float], parents: int) -> float:
    """Average gains, shrunk where there are few parents to go by."""
    return sum(gains) / (parents + 1.5)


class Appraiser:
    def __init__(
        self, labelled: Sequence[Region], others: Sequence[Region], setting: Setting, keep: Keep
    ) -> None:
        self.labelled, self.others, self.setting = labelled, others, setting
        self.trial = Trial(others, keep)
        self._look = cache(lambda span, parent: value_look(span, parent, setting))
        self._text = cache(lambda span: span.text if span.last - span.first < 2000 else "")

    def appraise(self, options: Sequence[Option]) -> None:
        """Fill in what each option finds in the unlabelled parents, and its gain there."""
        for option in options:
            values = self.trial.values(option.disjunct)
            option.matched = [value is not False for value in values]
            option.values = [value or None for value in values]
            option.gains = [0.0] * len(values)
        for signal, apply in (
            (Signal.RESEMBLANCE, self._reward_resemblance),
            (Signal.VARIETY, self._penalise_sameness),
            (Signal.AGREEMENT, self._reward_agreement),
        ):
            if signal in self.setting:
                apply(options)

    def _reward_resemblance(self, options: Sequence[Option]) -> None:
        groups: dict[tuple[Span | None, ...], list[Option]] = defaultdict(list)
        for option in options:
            groups[tuple(option.labelled)].append(option)
        for labelled, group in groups.items():
            labels = [self._look(*pair) for pair in zip(labelled, self.labelled, strict=True) if pair[0]]
            found = [
                {span: self._look(span, parent) for span in {option.values[n] for option in group} if span}
                for n, parent in enumerate(self.others)
            ]
            resemblance = Resemblance(labels, [looks.values() for looks in found])
            gains = [{span: resemblance.gain(look) for span, look in looks.items()} for looks in found]
            for option in group:
                option.gains = [gains[n][span] if span else 0.0 for n, span in enumerate(option.values)]

    def _penalise_sameness(self, options: Sequence[Option]) -> None:
        """A constant is suspect if it stands in a menu, or if it is not even the label."""
        is_menu = cache(in_menu)
        for option in options:
            if texts := Counter(self._text(span) for span in option.values if span):
                usual, count = texts.most_common(1)[0]
                if is_menu(option.place) if usual == self._text(option.place) else count == texts.total() > 3:
                    cost = 0.6 * (count / texts.total()) ** 2
                    option.gains = [gain - cost * (gain > cost) for gain in option.gains]

    def _reward_agreement(self, options: Sequence[Option]) -> None:
        """The best option at each place votes for its values; an option gains from other places' votes."""
        voters = {option.place: option for option in sorted(options, key=Option.score)}
        for n in range(len(self.others)):
            votes = {place: self._text(v.values[n]) for place, v in voters.items() if v.gains[n] > 0.5}
            counts = Counter(votes.values())
            for option in options:
                if span := option.values[n]:
                    agreeing = counts[self._text(span)] - (votes.get(option.place) == self._text(span))
                    option.gains[n] += 0.3 * agreeing / (agreeing + 1)
