"""From a field's rule to its value: past what is struck out, and without the noise in it."""

from typing import Any

from wrappers.page.noise import KEEP_ALL, Keep, Noise, Stretch, is_price, shown, shown_between, struck_at
from wrappers.rules.apply import first
from wrappers.rules.regions import Match, Region, Searchable
from wrappers.rules.syntax import Landmark, Rule


def text_of(region: Region, keep: Keep = KEEP_ALL) -> str | None:
    return shown_between(region.page.text, region.lo, region.hi, keep) or None


def value_of(rule: Rule, parent: Region, keep: Keep) -> Region | None:
    """If a rule ends up in struck-out text, run it again with no landmark matching there.

    Where that finds nothing, a struck-out price is no value, and any other text is.
    """
    found = first(rule, parent)
    if not found or Noise.STRUCK in keep or not (struck := striking(found, parent)):
        return found
    unstruck: Any = _Unstruck(parent.page, parent.lo)
    again = first(rule, parent._replace(page=unstruck))
    if again and again.page is unstruck:
        again = again._replace(page=parent.page)
    if again and text_of(again, keep) and not striking(again, parent):
        return again
    return None if is_price(shown(parent.page.text[struck.lo : struck.hi], KEEP_ALL)) else found


def striking(value: Region, parent: Region) -> Stretch | None:
    """Find the element that strikes out the start or the end of a value."""
    if value.page is not parent.page:
        return None
    return struck_at(value.page.text, parent.lo, value.lo) or struck_at(value.page.text, parent.lo, value.hi)


class _Unstruck:
    """A page in which no landmark is found in struck-out text."""

    def __init__(self, page: Searchable, floor: int) -> None:
        self._page, self._floor = page, floor

    def find(self, landmark: Landmark, lo: int, hi: int) -> Match | None:
        while found := self._page.find(landmark, lo, hi):
            if not (struck := struck_at(self._page.text, self._floor, found[2])):
                break
            lo = struck.hi
        return found

    def __getattr__(self, name: str) -> Any:
        return getattr(self._page, name)
