"""Judging a list's extraction and iteration rules together, by the items that they give."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import islice, pairwise
from statistics import fmean
from typing import NamedTuple

from wrappers.induction.setting import Setting
from wrappers.induction.trial import Trial
from wrappers.labelling.labels import Rows, values_in
from wrappers.ranking.items import Clue, RowLikeness, clue_of, cohesive, describe_item, is_next_row
from wrappers.ranking.weights import FIXED, RULE, chance
from wrappers.rules.apply import iterate
from wrappers.rules.regions import Region
from wrappers.rules.spans import Span, page_of, span_of
from wrappers.rules.syntax import Rule

_UNLABELLED_ITEMS = 300
_LIKELY = 0.5


class ListCase(NamedTuple):
    parent: Region
    label: Rows


class Fit(NamedTuple):
    """Items set against a label: those of its rows, those that are no rows, and those after its `...`."""

    rows: list[Region]
    strays: list[Region]
    rest: list[Region]


@dataclass
class Layout:
    """A list's two rules. `items` has an entry for each labelled parent, then for each unlabelled one."""

    rule: Rule
    iteration: Rule
    risk: float
    items: list[list[Region]]
    fits: list[Fit]
    starts_loosely: bool
    misfit: float = 0
    gains: list[list[float]] = field(default_factory=list)
    """How much likelier each unlabelled item is to be a row than not."""
    score: float = 0
    odds: list[dict[Region, float]] = field(default_factory=list)
    """For each parent, the log-odds of every item that this or a like layout finds."""
    likeness: RowLikeness | None = None
    breaks_off: bool = False
    """Whether in some parent its items go on after a long gap, or begin again."""

    @property
    def unlabelled(self) -> list[list[Region]]:
        return [*(fit.rest for fit in self.fits), *self.items[len(self.fits) :]]


class Judge:
    def __init__(self, cases: Sequence[ListCase], others: Sequence[Region], setting: Setting) -> None:
        self.cases, self.setting = cases, setting
        self.trial = Trial([*(case.parent for case in cases), *others])
        most = _UNLABELLED_ITEMS + max(len(case.label.rows) for case in cases)
        self._iterate = cache(lambda rule, section: list(islice(iterate(rule, section), most)))
        self._item = cache(describe_item)
        self._cohesive = cache(lambda items, gap: cohesive([self._item(item) for item in items], gap))
        self._pages = [page_of(parent) for parent in (*(case.parent for case in cases), *others)]
        self._places = [
            [[value.inside(case.parent) for _, value in values_in(row)] for row in case.label.rows]
            for case in cases
        ]

    def layout(self, rule: Rule, iteration: Rule, risk: float, must_fit: int) -> Layout | None:
        """Run both rules everywhere, unless they miss a row of the case that they were made from."""
        reaches = [self.trial.reach(disjunct) for disjunct in rule]

        def items(parent: int) -> list[Region]:
            sections = next((reach[parent] for reach in reaches if reach[parent]), ())
            return [item for section in sections for item in self._iterate(iteration, section)]

        if len(self.fit(items(must_fit), must_fit).rows) < len(self._places[must_fit]):
            return None
        found = [items(parent) for parent in range(len(reaches[0]))]
        fits = [self.fit(found[n], n) for n in range(len(self.cases))]
        return Layout(
            rule, iteration, risk, found, fits, self._has_loose_start(fits[must_fit], must_fit, iteration)
        )

    def fit(self, items: Sequence[Region], case: int) -> Fit:
        rows, fit, label = self._places[case], Fit([], [], []), self.cases[case].label
        for item in items:
            if len(fit.rows) < len(rows) and _holds(item, rows[len(fit.rows)]):
                fit.rows.append(item)
            elif not any(text.inside(item) for text in label.excluded):
                (fit.rest if len(fit.rows) in label.gaps else fit.strays).append(item)
        return fit._replace(strays=[], rest=fit.strays) if not label.gaps and self._runs_on(fit) else fit

    def _runs_on(self, fit: Fit) -> bool:
        """Say whether rows just like the labelled ones follow at once: the user left out the `...`."""
        if not fit.rows or not fit.strays or fit.strays[0].lo < fit.rows[-1].lo:
            return False
        rows, following = [self._item(row) for row in fit.rows[-3:]], self._item(fit.strays[0])
        return is_next_row(rows, following)

    def _has_loose_start(self, fit: Fit, case: int, iteration: Rule) -> bool:
        """Say whether the item before the first separator takes in text that the other items lack."""
        slack = [
            self._item(item).length - sum(len(value.text or "") for _, value in values_in(row))
            for item, row in zip(fit.rows[:3], self.cases[case].label.rows, strict=False)
        ]
        return not iteration[0].start and len(slack) > 1 and slack[0] > 3 * max(slack[1:]) + 3

    def _misfit(self, fit: Fit, label: Rows, likeness: RowLikeness | None = None) -> float:
        """A stray that is unlike the rows hardly counts among records, since no field will match in it."""
        wordless = bool(fit.rows) and not span_of(fit.rows[0])
        is_plain = any("" in row for row in label.rows)
        strays = {item: self._item(item) for item in fit.strays[:50] if wordless or span_of(item)}
        count: float = len(strays)
        if likeness and strays and not is_plain:
            odds = likeness.log_odds({fit.rows[0]: self._item(fit.rows[0]), **strays} if fit.rows else strays)
            count = sum(max(0.04, chance(odds[item])) for item in strays)
        lost = len(fit.rows) < len(label.rows)
        cut_short = label.gaps == {len(label.rows)} and not any(
            wordless or span_of(item) for item in fit.rest
        )
        return (
            2 * lost
            + 0.6 * cut_short * (1 if len(label.rows) > 1 else 0.2)
            + (0.2 * min(1, count) + 0.4 * count / (count + 3)) * (1 + is_plain)
        )

    def _all_misfit(self, layout: Layout) -> float:
        pairs = zip(layout.fits, self.cases, strict=True)
        return (
            fmean(self._misfit(fit, case.label, layout.likeness) for fit, case in pairs)
            + 0.3 * layout.starts_loosely
        )

    def rank(self, layouts: Iterable[Layout | None]) -> list[Layout]:
        """Score layouts by the unlabelled items that resemble the labelled ones, and sort the best first."""
        ranked = [layout for layout in layouts if layout]
        groups: dict[tuple[Region, ...], list[Layout]] = {}
        for layout in ranked:
            groups.setdefault(tuple(item for fit in layout.fits for item in fit.rows[:8]), []).append(layout)
        for rows, group in groups.items():
            places = zip(*(layout.unlabelled for layout in group), strict=True)
            found = [{item for items in place for item in items} for place in places]
            if self._item(rows[0]).length:
                found = [{item for item in items if self._item(item).length} for items in found]
            likeness = RowLikeness([self._item(row) for row in rows], self._clues(group[0]), self._pages)
            odds = [likeness.log_odds({item: self._item(item) for item in items}) for items in found]
            gains = [{item: 2 * chance(own) - 1 or 0.01 for item, own in each.items()} for each in odds]
            for layout in group:
                layout.odds, layout.likeness = odds, likeness
                layout.misfit = self._all_misfit(layout)
                layout.gains = [
                    [gain.get(item, 0) for item in items]
                    for gain, items in zip(gains, layout.unlabelled, strict=True)
                ]
        self.score(ranked)
        return sorted(ranked, key=lambda layout: -layout.score)

    def _clues(self, layout: Layout) -> list[Clue]:
        columns: dict[tuple[str, ...], list[tuple[Span, Region]]] = {}
        for fit, case in zip(layout.fits, self.cases, strict=True):
            for item, row in zip(fit.rows[:8], case.label.rows, strict=False):
                for path, value in dict(values_in(row)).items():
                    columns.setdefault(path, []).extend((place, item) for place in value.inside(item)[:1])
        count = sum(len(fit.rows[:8]) for fit in layout.fits)
        usual = (pairs for pairs in columns.values() if len(pairs) == count > 1)
        return [clue for pairs in usual if (clue := clue_of(*zip(*pairs, strict=True)))]

    def score(self, layouts: Sequence[Layout], amounts: Sequence[Sequence[float]] = ()) -> None:
        """Charge each layout for the rows that it has fewer than the best, in each parent.

        Given the amounts of text that they yield, one that only cuts the same text more coarsely is let off.
        """
        likely = _LIKELY / 2 if amounts else _LIKELY
        totals = [[self._total(layout, n, likely) for n in range(len(layout.gains))] for layout in layouts]
        # A layout that contradicts the labels sets no standard, however many items it finds.
        least = min((layout.misfit for layout in layouts), default=0)
        slack = 0.35 if all(case.label.gaps for case in self.cases) else 0.1  # It allows a header or two.
        sound = [own for own, layout in zip(totals, layouts, strict=True) if layout.misfit <= least + slack]
        best = [max(place) for place in zip(*sound, strict=True)]
        for number, layout in enumerate(layouts):
            loss = any_loss = 0.0
            for place, most in enumerate(best):
                short = max(0, most - totals[number][place])
                if (
                    amounts
                    and totals[number][place] > 0
                    and (fullest := max(other[place] for other in amounts)) > 0
                ):
                    short = min(short, most * (1 - amounts[number][place] / fullest))
                # One wrong or missing row counts for something, however long the list.
                loss, any_loss = loss + min(1.5, short / max(1, most)), any_loss + min(1, short)
            share = (not self.setting.is_plain) / max(1, sum(most > 0 for most in best))
            evidence = RULE.list_loss * (loss * share) + RULE.list_short * (any_loss * share)
            layout.score = -(evidence + FIXED.misfit * layout.misfit + layout.risk)

    def _total(self, layout: Layout, place: int, likely: float) -> float:
        """Count the good items of a parent, less the bad ones and those after the list breaks off."""
        items = [self._item(item) for item in layout.items[place]]
        rows = [[self._item(row) for row in fit.rows[:4]] for fit in layout.fits]
        gap = max((b.extent[0] - a.extent[1] for some in rows for a, b in pairwise(some)), default=0)
        if layout.likeness and layout.likeness.has_telling_fields:
            gap = 10**9  # Such rows are known by themselves, however far apart.
        skipped = len(items) - len(layout.gains[place])
        kept = max(0, self._cohesive(tuple(layout.items[place]), gap) - skipped)
        gains = layout.gains[place]
        # Where each labelled row has a line of its own, cutting a line in two must earn nothing.
        lines = [row.line for some in rows for row in some]
        by_line = len(set(lines)) == len(lines) > 1
        if len(set(lines)) < len(lines) and all(len({row.line for row in some}) <= 1 for some in rows):
            kept = min(kept, sum(item.line == items[0].line for item in items[skipped:]))
        layout.breaks_off |= kept < len(gains)
        # A likely row counts in full, or the plainest copy of a list would seem the longest.
        good = {
            items[skipped + n].line if by_line else n: min(1, gain / likely)
            for n, gain in enumerate(gains[:kept])
            if gain > 0
        }
        return (
            sum(good.values())
            + sum(gain for gain in gains[:kept] if gain < 0)
            - sum(map(bool, gains[kept:])) / 2
        )


def _holds(item: Region, row: Sequence[Sequence[Span]]) -> bool:
    return all(any(place.within(item) for place in places) for places in row)
