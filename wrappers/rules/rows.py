"""Reading a list whose items look alike, with one match for each item.

A list takes the shapes of its items from the pages that it reads. They change only how fast it reads:
an item that fits none is *odd*, and is left to the rules.
"""

from typing import cast

from wrappers.rules.apply import matches, split_search
from wrappers.rules.compiled import Place
from wrappers.rules.regions import Region
from wrappers.rules.shapes import Shape, item_at, shape_of
from wrappers.rules.syntax import PLAIN_OPS, Disjunct, Op, Rule, Tag

_SAMPLE_EVERY = 64
"""Of so many odd items one is generalised: common shapes come first, and a short run compiles none."""
_MAX_SAMPLES, _MAX_SHAPES, _MAX_SAMPLE_SIZE = 24, 8, 8000


def has_shapes(items: Rule, fields: list[Rule]) -> bool:
    """Tell whether one tag finds every item, apart from any before the first, and all steps are plain."""
    if any(step.op not in PLAIN_OPS for rule in (items, *fields) for start, _ in rule for step in start):
        return False
    searches = [split_search(disjunct)[0] for disjunct in items if disjunct.start]
    if len(searches) != 1 or len(searches[0]) != 1:
        return False
    terminal, *more = searches[0][0].landmark
    return isinstance(terminal, Tag) and not more


class ShapedItems:
    """The items of one list, for many pages. `fields` are the rules of the values in an item."""

    def __init__(self, items: Rule, fields: list[Rule]) -> None:
        self._items = next(disjunct for disjunct in items if disjunct.start)
        self._leading = next((disjunct for disjunct in items if not disjunct.start), None)
        self._rest = Disjunct(self._items.start[1:], self._items.end)
        self._fields = fields
        self._shapes: list[Shape] = []
        self._odd_count = 0

    def read(self, sections: list[Place]) -> tuple[list[list[str]], dict[int, Place]] | None:
        """Return what the shapes found for each field, and the odd items by their row, which is blank.

        It gives up if the last item holds others, since it may be unclosed.
        """
        step, width = self._items.start[0], len(self._fields) + 1
        cells: list[str] = []
        odd: dict[int, Place] = {}

        def leave(rest: Disjunct, region: Region) -> None:
            for item in matches(rest, region) if any(rest) else [region]:
                odd[len(cells) // width] = cast("Place", item)
                cells.extend([""] * width)

        for page, lo, hi, tag in sections:
            found = page.find(step.landmark, lo, hi)
            if self._leading:
                leave(self._leading, Region(page, lo, found[0] if found else hi, tag))
            while found:
                if (lo := self._run(page.text, found[0], hi, cells)) > found[0]:
                    found = page.find(step.landmark, lo, hi) if lo < hi else None
                if found:
                    item, found = item_at(page, step, found, hi)
                    if not found and step.op is not Op.UNTIL and page.find(step.landmark, item.lo, item.hi):
                        return None
                    leave(self._rest, item)
                    self._sample(page.text, lo, found[0] if found else hi)
        return [cells[n::width] for n in range(1, width)], odd

    def _run(self, text: str, lo: int, hi: int, cells: list[str]) -> int:
        """Read items for as long as each fits a shape, and return where that ends."""
        begun = -1
        while begun < lo < hi:
            begun = lo
            for match, groups in self._shapes:
                while found := match(text, lo, hi):
                    cells += found.group(*groups)
                    lo = found.end()
        return lo

    def _sample(self, text: str, lo: int, hi: int) -> None:
        self._odd_count += 1
        samples, since = divmod(self._odd_count, _SAMPLE_EVERY)
        if since or samples > _MAX_SAMPLES or len(self._shapes) >= _MAX_SHAPES or hi - lo > _MAX_SAMPLE_SIZE:
            return
        if shape := shape_of(text[lo:hi], self._items, self._fields):
            self._shapes.append(shape)
