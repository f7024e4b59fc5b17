"""Running many candidate rules over the same regions, sharing the work of their common steps."""

from collections.abc import Sequence
from itertools import islice
from typing import Literal, TypeAlias

from wrappers.page.noise import KEEP_ALL, Keep, Noise, may_be_struck
from wrappers.rules.apply import advance, finish
from wrappers.rules.regions import Region
from wrappers.rules.spans import Span, page_of, span_of
from wrappers.rules.syntax import Disjunct, Step, Steps
from wrappers.rules.values import striking, value_of

Reach: TypeAlias = tuple[tuple[Region, ...], ...]
"""For each region of a trial, where some steps lead."""
Values: TypeAlias = tuple[Span | Literal[False] | None, ...]
"""For each region of a trial, a field's value: None if it is empty, and False if the rule does not match."""

_MAX_SECTIONS = 200


class Trial:
    """Steps that lead to the same places get the same number, their behaviour."""

    def __init__(self, regions: Sequence[Region], keep: Keep = KEEP_ALL) -> None:
        self.regions = regions
        self._values: dict[tuple[int, Steps], Values] = {}
        self._spans: dict[Region | None, Span | None] = {}
        self._striking: dict[tuple[Region, int], bool] = {}
        self._keep = keep
        self._struck = [
            n
            for n, (page, lo, hi, _) in enumerate(regions)
            if Noise.STRUCK not in keep
            and page_of(regions[n]).may_hold_noise(lo, hi)
            and may_be_struck(page.text, lo, hi)
        ]
        self._reaches: list[Reach] = [tuple((region,) for region in regions)]
        self._numbers: dict[Reach, int] = {self._reaches[0]: 0}
        self._after: dict[tuple[int, Step], int] = {}
        self._cuts: dict[tuple[int, Steps], Reach] = {}

    def behaviour(self, start: Steps) -> int:
        number = 0
        for step in start:
            key = number, step
            if (known := self._after.get(key)) is None:
                reach = tuple(
                    tuple(
                        found for region in regions for found in islice(advance(step, region), _MAX_SECTIONS)
                    )
                    for regions in self._reaches[number]
                )
                known = self._after[key] = self._numbers.setdefault(reach, len(self._reaches))
                if known == len(self._reaches):
                    self._reaches.append(reach)
            number = known
        return number

    def reach(self, disjunct: Disjunct) -> Reach:
        key = number, end = self.behaviour(disjunct.start), disjunct.end
        if not end:
            return self._reaches[number]
        if key not in self._cuts:
            self._cuts[key] = tuple(
                tuple(cut for region in regions if (cut := finish(end, region)))
                for regions in self._reaches[number]
            )
        return self._cuts[key]

    def values(self, disjunct: Disjunct) -> Values:
        """Run a field's disjunct as `value_of` does."""
        key = self.behaviour(disjunct.start), disjunct.end
        if (known := self._values.get(key)) is None:
            known = self._values[key] = tuple(
                self._span(regions[0]) if regions else False for regions in self.reach(disjunct)
            )
        reach = self.reach(disjunct)
        again = [n for n in self._struck if reach[n] and self._is_struck(reach[n][0], n)]
        if not again:
            return known
        found = list(known)
        for n in again:
            found[n] = self._span(value_of((disjunct,), self.regions[n], self._keep))
        return tuple(found)

    def _is_struck(self, value: Region, parent: int) -> bool:
        if (value, parent) not in self._striking:
            self._striking[value, parent] = bool(striking(value, self.regions[parent]))
        return self._striking[value, parent]

    def _span(self, region: Region | None) -> Span | None:
        if region not in self._spans:
            self._spans[region] = span_of(region, self._keep)
        return self._spans[region]
