"""Disjuncts that fit a field's labels, and what their values in unlabelled parents are worth."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache

from wrappers.induction.places import in_menu
from wrappers.induction.trial import Trial
from wrappers.page.noise import Keep
from wrappers.ranking.decoys import decoys_of, place_of
from wrappers.ranking.values import Likeness, Look, chances, role_of, value_look
from wrappers.ranking.weights import FIXED, RULE, VALUE
from wrappers.rules.regions import Region
from wrappers.rules.spans import Span
from wrappers.rules.syntax import Disjunct


@dataclass(eq=False)
class Option:
    """`labelled` has an entry for each labelled parent; the lists after it, for each unlabelled one."""

    disjunct: Disjunct
    risk: float
    place: Span
    labelled: list[Span | None]
    covered: frozenset[int]
    place_risk: float = 0
    matched: list[bool] = field(default_factory=list)
    values: list[Span | None] = field(default_factory=list)
    gains: list[float] = field(default_factory=list)
    """How much likelier each value is than that there is none."""
    likeness: Likeness | None = None

    def score(self, among: Sequence[int] | None = None) -> float:
        gains = self.gains if among is None else [self.gains[n] for n in among]
        return evidence(gains, len(self.gains)) - self.risk


def evidence(gains: Sequence[float], parents: int) -> float:
    """Average gains, shrunk where there are few parents to go by."""
    return RULE.evidence * (sum(gains) / (parents + 1.5))


class Appraiser:
    """Holds, for each unlabelled parent, every value that was found there and its chance."""

    def __init__(
        self,
        labelled: Sequence[Region],
        others: Sequence[Region],
        keep: Keep,
        has_nulls: bool,
        siblings: Sequence[Span],
    ) -> None:
        """`siblings` are the places of the other fields' labels."""
        self.role = cache(role_of)
        self._siblings = siblings
        self._sibling_roles = set(map(role_of, siblings))
        self.labelled, self.others, self.has_nulls, self.keep = labelled, others, has_nulls, keep
        self.trial = Trial(others, keep)
        self.look = cache(lambda span, parent: value_look(span, parent, keep))
        self.candidates: list[dict[Span, tuple[str, float]]] = [{} for _ in others]
        self.chances: list[dict[str | None, float]] = [{None: 1} for _ in others]

    def appraise(self, options: Sequence[Option]) -> None:
        """Fill in what each option finds in the unlabelled parents, and its gain there."""
        groups: dict[tuple[Span | None, ...], list[Option]] = defaultdict(list)
        for option in options:
            self.run(option)
            groups[tuple(option.labelled)].append(option)
        for labelled, group in groups.items():
            labels = [self.look(*pair) for pair in zip(labelled, self.labelled, strict=True) if pair[0]]
            found = [
                {
                    span: self.look(span, parent)
                    for span in dict.fromkeys(one.values[n] for one in group)
                    if span
                }
                for n, parent in enumerate(self.others)
            ]
            likeness = Likeness(labels, [looks.values() for looks in found])
            prior = VALUE.place * float(group[0].place_risk) + VALUE.nulls_labelled * self.has_nulls
            taken = self.roles_of_others(labelled)
            decoys = decoys_of(labelled, self.labelled)
            for n, looks in enumerate(found):
                for span, look in looks.items():
                    is_taken = bool(taken) and self.role(span) in taken
                    is_decoy = bool(decoys) and place_of(span.page, span.first) in decoys
                    against = VALUE.sibling * is_taken + FIXED.decoy * is_decoy
                    self.add(n, span, look, likeness.log_odds(look) + prior + against)
                self.settle(n)
            for option in group:
                option.likeness = likeness
        is_menu = cache(in_menu)
        for option in options:
            self.reward(option)
            # A constant is suspect if it stands in a menu, or if it is not even the label.
            for usual, count in (texts := Counter(filter(None, self.texts(option)))).most_common(1):
                if is_menu(option.place) if usual == option.place.text else count == texts.total() > 3:
                    option.risk += RULE.constant * (
                        (count / texts.total()) ** 2 * count / (len(self.others) + 1.5)
                    )

    def run(self, option: Option) -> None:
        values = self.trial.values(option.disjunct)
        option.matched = [value is not False for value in values]
        option.values = [value or None for value in values]

    def roles_of_others(self, labelled: Iterable[Span | None]) -> set[Hashable]:
        return self._sibling_roles - {self.role(place) for place in labelled if place}

    def is_shared(self, label: Span) -> bool:
        """Say whether a label overlaps a place of another field's label."""
        return any(
            other.page is label.page and other.first <= label.last and label.first <= other.last
            for other in self._siblings
        )

    def add(self, parent: int, span: Span, look: Look, log_odds: float) -> None:
        known = self.candidates[parent]
        if span not in known or known[span][1] < log_odds:
            known[span] = look.text, log_odds

    def settle(self, parent: int) -> None:
        self.chances[parent] = chances(self.candidates[parent])

    def texts(self, option: Option) -> list[str | None]:
        pairs = zip(option.values, self.candidates, strict=True)
        return [(known[span][0] if span in known else "?") if span else None for span, known in pairs]

    def reward(self, option: Option) -> None:
        pairs = zip(self.texts(option), self.chances, strict=True)
        option.gains = [each.get(text, 0) - each[None] for text, each in pairs]
