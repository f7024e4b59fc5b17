"""What each step does, how a disjunction is applied, and how a list is broken into items."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple, Protocol, TypeAlias

from wrappers.page.markup import attributes, decode_attribute, escape, opening
from wrappers.page.scripts import script_markup
from wrappers.rules.syntax import Disjunct, Landmark, Op, Rule, Step, Steps, Tag

Match: TypeAlias = tuple[int, int, int]
"""Where a landmark begins, where its last token begins, and where it ends."""


class Searchable(Protocol):
    """Markup in which landmarks can be found. All offsets lie between tokens."""

    text: str

    def find(self, landmark: Landmark, lo: int, hi: int) -> Match | None:
        """Return the first match that lies wholly in the range."""

    def find_last(self, landmark: Landmark, lo: int, hi: int) -> Match | None: ...

    def __hash__(self) -> int: ...

    def close(self, name: str, lo: int, hi: int) -> int:
        """Return where the element that is open at `lo` ends, or `hi`."""

    def embedded(self, tag: int, lo: int, step: Step) -> Searchable:
        """Return `embedded_markup` of the tag at `text[tag:lo]`, as a page of its own."""


class Region(NamedTuple):
    """What is left to read: `page.text[lo:hi]`. The token just passed is `page.text[tag:lo]`."""

    page: Searchable
    lo: int
    hi: int
    tag: int


def whole(page: Searchable) -> Region:
    return Region(page, 0, len(page.text), 0)


def embedded_markup(tag: str, step: Step) -> str:
    """Return an attribute's value, or the data in it or in a script, as markup."""
    name = step.landmark[0]
    if not isinstance(name, str):
        return script_markup(tag[len(opening(tag)) :].rpartition("</")[0])
    value = decode_attribute(attributes(tag).get(name, ""))
    return script_markup(value) if step.op is Op.JSON else escape(value)


def element_of(landmark: Landmark) -> str:
    last = landmark[-1]
    assert isinstance(last, Tag)
    return last.name


def advance(step: Step, region: Region) -> Iterator[Region]:
    """Apply one start step. Only `SkipIntoEach` and `Json` can lead to several regions."""
    op, landmark = step
    page, lo, hi, tag = region
    if op is Op.ATTRIBUTE or (op is Op.JSON and isinstance(landmark[0], str)):
        if landmark[0] in attributes(page.text[tag:lo]):
            yield whole(page.embedded(tag, lo, step))
        return
    while found := page.find(landmark, lo, hi):
        begin, tag, lo = found
        if op is Op.TO:
            yield Region(page, lo, hi, tag)
        elif op is Op.UNTIL:
            yield Region(page, begin, hi, begin)
        elif op is Op.JSON:
            yield whole(page.embedded(tag, lo, step))
            continue
        else:
            close = page.close(element_of(landmark), lo, hi)
            yield Region(page, lo, close, tag)
            if op is Op.INTO_EACH:
                lo = close
                continue
        return


def follow(start: Steps, region: Region) -> Iterator[Region]:
    if not start:
        yield region
        return
    for reached in advance(start[0], region):
        yield from follow(start[1:], reached)


def finish(end: Steps, region: Region) -> Region | None:
    """Cut a region at its end rule. Forward steps go on from each other; the rest move the far end."""
    page, lo, hi, tag = region
    cursor, stop = lo, hi
    for op, landmark in end:
        if op is Op.CLOSE:
            stop = hi = page.close(element_of(landmark), cursor, hi)
            continue
        backward = op is Op.BACK_TO or op is Op.BACK_UNTIL
        found = (page.find_last if backward else page.find)(landmark, cursor, hi)
        if not found:
            if op is not Op.STOP:
                return None
        elif op is Op.TO:
            stop = cursor = found[2]
        elif op is Op.UNTIL:
            stop = cursor = found[0]
        else:
            stop = hi = found[2] if op is Op.BACK_UNTIL else found[0]
    return Region(page, lo, stop, tag)


def matches(disjunct: Disjunct, region: Region) -> Iterator[Region]:
    for reached in follow(disjunct.start, region):
        if cut := finish(disjunct.end, reached):
            yield cut


def regions(rule: Rule, region: Region) -> list[Region]:
    """Return all that the first matching disjunct reaches: the sections of a list."""
    for disjunct in rule:
        if found := list(matches(disjunct, region)):
            return found
    return []


def first(rule: Rule, region: Region) -> Region | None:
    """Return the first thing that the first matching disjunct reaches: the value of a field."""
    for disjunct in rule:
        for found in matches(disjunct, region):
            return found
    return None


def iterate(rule: Rule, section: Region) -> Iterator[Region]:
    """Break a section of a list into items.

    An item reached by `SkipInto` is that element. Any other runs to where the next begins, and a
    disjunct with no start steps makes an item of what lies before the first. Of several disjuncts
    the first applies, unless it would skip over a match of another (the paper's footnote 1).
    """
    page, cursor, hi, tag = section
    searches = [split_search(disjunct) for disjunct in rule if disjunct.start]
    upcoming = [_seek(skips, page, cursor, hi) for skips, _ in searches]
    waiting = next(((Disjunct((), d.end), section) for d in rule if not d.start), None)
    while live := [(n, found) for n, found in enumerate(upcoming) if found]:
        nearest = min(found[2] for _, found in live)
        chosen, (begin, tag, cursor) = next(pair for pair in live if pair[1][0] < nearest)
        if waiting:
            yield from matches(waiting[0], waiting[1]._replace(hi=begin))
            waiting = None
        skips, rest = searches[chosen]
        op, landmark = skips[-1]
        if op is Op.TO:
            waiting = rest, Region(page, cursor, hi, tag)
        elif op is Op.UNTIL:
            waiting = rest, Region(page, begin, hi, begin)
        else:
            lo, cursor = cursor, page.close(element_of(landmark), cursor, hi)
            yield from matches(rest, Region(page, lo, cursor, tag))
        for n, found in live:
            if found[0] < cursor:
                upcoming[n] = _seek(searches[n][0], page, cursor, hi)
    if waiting:
        yield from matches(*waiting)


def split_search(disjunct: Disjunct) -> tuple[Steps, Disjunct]:
    """Split an iteration disjunct into the steps that find an item and the rest, which run inside it."""
    count = 0
    for op, _ in disjunct.start:
        if op is Op.ATTRIBUTE or op is Op.JSON:
            break
        count += 1
        if op is not Op.TO:
            break
    return disjunct.start[:count], Disjunct(disjunct.start[count:], disjunct.end)


def _seek(skips: Steps, page: Searchable, lo: int, hi: int) -> Match | None:
    found = None
    for _, landmark in skips:
        if not (found := page.find(landmark, lo, hi)):
            return None
        lo = found[2]
    return found
