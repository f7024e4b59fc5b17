"""Running many candidate rules over the same regions, sharing the work of their common steps."""

from collections.abc import Sequence
from itertools import islice
from typing import TypeAlias

from wrappers.rules.apply import Region, advance, finish
from wrappers.rules.syntax import Disjunct, Step, Steps

Reach: TypeAlias = tuple[tuple[Region, ...], ...]
"""For each region of a trial, where some steps lead."""

_MAX_SECTIONS = 200


class Trial:
    """Steps that lead to the same places get the same number, their behaviour."""

    def __init__(self, regions: Sequence[Region]) -> None:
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
