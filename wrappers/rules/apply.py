"""What each step does, how a disjunction is applied, and how a list is broken into items."""

from __future__ import annotations

from collections.abc import Iterator

from wrappers.page.app_data import app_markup, framework_of
from wrappers.page.images import first_address_end, is_set, real_address
from wrappers.page.markup import (
    ADDRESSES,
    Address,
    attribute_value,
    attributes,
    closing,
    escape,
    opening,
    tag_name,
)
from wrappers.page.scripts import script_markup
from wrappers.rules.columns import cell_in, records_in
from wrappers.rules.regions import Match, Region, Searchable, whole
from wrappers.rules.syntax import COLUMN_OPS, SEARCH_OPS, Disjunct, Landmark, Op, Rule, Step, Steps, Tag

_SCRIPT = (Tag("script"),)


def embedded_markup(text: str, lo: int, hi: int, step: Step) -> str:
    """Return an attribute of the tag at `text[lo:hi]`, or the data in it or in a script, as markup."""
    tag, name = text[lo:hi], step.landmark[0]
    if not isinstance(name, str):
        return script_markup(tag[len(opening(tag)) :].rpartition("</")[0])
    if step.op is Op.APP_DATA:
        return app_markup(text, name)
    value = attribute_value(name, attributes(tag).get(name, ""))
    if step.op is Op.JSON:
        return script_markup(value)
    return Address(escape(value)) if name in ADDRESSES else escape(value)


def element_of(landmark: Landmark) -> str:
    last = landmark[-1]
    assert isinstance(last, Tag)
    return last.name


def advance(step: Step, region: Region) -> Iterator[Region]:
    """Apply one start step. Only `SkipIntoEach`, `Row` and `Json` can lead to several regions."""
    op, landmark = step
    page, lo, hi, tag = region
    if op not in SEARCH_OPS and (op is not Op.JSON or isinstance(landmark[0], str)):
        if reached := _jump(step, region):
            yield reached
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
            inside = Region(page, lo, page.close(element_of(landmark), lo, hi), tag)
            yield from records_in(inside) if op is Op.ROW else (inside,)
            if op is not Op.INTO:
                lo = inside.hi
                continue
        return


def _jump(step: Step, region: Region) -> Region | None:
    """Apply a step that does not search on through the region."""
    op, landmark = step
    page, lo, hi, tag = region
    if op in COLUMN_OPS:
        return cell_in(region, step)
    if op is Op.ABOVE:
        if not (above := page.find_above(landmark, tag)):
            return None
        return Region(page, above[2], page.close(element_of(landmark), above[2], len(page.text)), above[1])
    if op is Op.APP_DATA:
        while script := page.find(_SCRIPT, lo, hi):
            _, tag, lo = script
            if framework_of(page.text[tag:lo]) == landmark[0]:
                return whole(page.embedded(tag, lo, step))
        return None
    if op is Op.IMAGE:
        if not (real := real_address(page.text, tag, lo)):
            return None
        tag, lo, name = real
        address = whole(page.embedded(tag, lo, Step(Op.ATTRIBUTE, (name,))))
        return address._replace(hi=first_address_end(address.page.text)) if is_set(name) else address
    return whole(page.embedded(tag, lo, step)) if landmark[0] in attributes(page.text[tag:lo]) else None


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
    Once an element is left unclosed, each ends no later than where the next item begins.
    """
    page, cursor, hi, tag = section
    searches = [split_search(disjunct) for disjunct in rule if disjunct.start]
    upcoming = [_seek(skips, page, cursor, hi) for skips, _ in searches]
    waiting = next(((Disjunct((), d.end), section) for d in rule if not d.start), None)
    is_soup = may_nest = False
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
            lo, name = cursor, element_of(landmark)
            following = _seek(skips, page, lo, hi)
            end = following[0] if following and is_soup else hi
            cursor = page.close(name, lo, end)
            if following and following[0] < cursor:
                is_soup = (cursor == hi or not may_nest) and _is_unclosed(page, landmark, cursor, hi)
                cursor, may_nest = page.close(name, lo, following[0]) if is_soup else cursor, True
            upcoming[chosen] = following
            item = Region(page, lo, cursor, tag)
            for record in records_in(item) if op is Op.ROW else (item,):
                yield from matches(rest, record)
        for n, found in enumerate(upcoming):
            if found and found[0] < cursor:
                upcoming[n] = _seek(searches[n][0], page, cursor, hi)
    if waiting:
        yield from matches(*waiting)


def _is_unclosed(page: Searchable, landmark: Landmark, end: int, hi: int) -> bool:
    """Say whether an item that holds others has swallowed them for want of an end tag."""
    name, text = element_of(landmark), page.text
    if end == hi:
        nesting, ending = closing(name)
        return tag_name(text[end : end + 40]).lstrip("/") not in nesting | ending | {"table"}
    # It may have taken the end tag of the element around it. Then it is the last, and the page lacks one.
    is_last = landmark != (Tag(name),) and not page.find(landmark, end, hi)
    return is_last and text.count(f"<{name}") > text.count(f"</{name}")


def split_search(disjunct: Disjunct) -> tuple[Steps, Disjunct]:
    """Split an iteration disjunct into the steps that find an item and the rest, which run inside it."""
    count = 0
    for op, _ in disjunct.start:
        if op not in SEARCH_OPS:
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
