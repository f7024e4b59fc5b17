"""Rows that a list leaves out: items beyond its extent, or of another class, that its fields read in full."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import lru_cache

from wrappers.drift.tree_signs import Case, kind_of, kinds_in
from wrappers.drift.watch import shape_of
from wrappers.extraction import is_excluded, items_of, read_record
from wrappers.page.markup import NAME_END, TAG_REST, tag_name
from wrappers.profile import Profile
from wrappers.ranking.expectations import Expectation
from wrappers.rules.apply import iterate
from wrappers.rules.regions import Region
from wrappers.rules.values import text_of
from wrappers.tree import Field, ListNode, Record

_COMPARED = 12
"""So many of a page's rows show what markup a row has."""
_NEW_KINDS = 2
_ALIKE = 0.5
_BACK = 400
_MOST_READ = 60


def left_out(node: ListNode, page: Region, profile: Profile) -> Iterator[Case]:
    """A copy of a row, as a layout for phones has, is not left out."""
    items = items_of(node, page)
    if not items or any(item.page is not page.page for item in items):
        return
    text, path = page.page.text, (node.name,)
    fields = [child for child in node.witnesses if isinstance(child, Field)]
    others = _others(node, page, items)
    if not fields or not others:
        return
    sample = [each for each in items[: 2 * _COMPARED] if any(read_record(fields, each, text_of).values())]
    shapes = [set(kinds_in(text[item.lo : item.hi])) for item in sample[:_COMPARED]] or [set()]
    common, known = set.intersection(*shapes), set.union(*shapes)
    kinds = {kind_of(text[item.tag : item.lo]) for item in sample}
    holder = _opener(text, items[0].tag)
    is_telling = len(fields) > 1 or not all(map(str.isalnum, common))
    seen: set[tuple[str | None, ...]] = set()
    strays = profile.expectations.get(path, Expectation()).strays
    end, opener, tries = -1, "", 0
    for item in others:
        if item.tag < end:
            continue
        markup = set(kinds_in(text[item.lo : item.hi]))
        if not common <= markup or len(markup - known) > _NEW_KINDS:
            continue
        if end < 0 or text[end : item.tag].count("<") > _NEW_KINDS:
            opener = _opener(text, item.tag)
        end, kind = item.hi, kind_of(text[item.tag : item.lo])
        # Bare items in bare markup are as likely those of a menu.
        is_named = (kind in kinds and not kind.isalnum()) or (opener == holder and not holder.isalnum())
        place = f"{opener} {kind}" if kind in kinds else kind
        if place in strays or not (is_telling or is_named) or is_excluded(node.unless, item):
            continue
        if (tries := tries + 1) > _MOST_READ:
            return
        row = read_record(node.children, item, text_of)
        values = tuple(row[field.name] for field in fields)
        if not _is_full(node, fields, row, profile) or _is_sum(item):
            continue
        seen = seen or {tuple(read_record(fields, each, text_of).values()) for each in items}
        if values not in seen:
            seen.add(values)
            yield Case(path, "left_out", text_of(item) or next(filter(None, values)), row, (place,))


def _is_sum(item: Region) -> bool:
    at = item.page.tables.at(item.tag)
    return bool(at and at.grid.adds_up(at.row))


def _others(node: ListNode, page: Region, items: Sequence[Region]) -> list[Region]:
    """List what the item rule finds on the whole page, whatever its class, and the list does not have."""
    text, first = page.page.text, items[0]
    name = tag_name(text[first.tag : first.lo])
    starts = [item.tag for item in items]
    taken = set(starts)
    if name.isalnum() and page.page.close(name, first.lo, page.hi) == first.hi:
        inner = tag_name(text[text.find("<", first.lo) :][:40])
        tags = (tag for tag in _start_tags(name, inner).finditer(text) if tag.start() not in taken)
        found = [Region(page.page, t.end(), page.page.close(name, t.end(), page.hi), t.start()) for t in tags]
    else:
        found = [item for item in iterate(node.items, page) if item.page is page.page]

    def is_apart(item: Region) -> bool:
        before = bisect_left(starts, item.hi)
        return not before or items[before - 1].hi <= item.tag

    return list(filter(is_apart, found))


@lru_cache(maxsize=64)
def _start_tags(name: str, inner: str) -> re.Pattern[str]:
    """Match the start tags of a name whose next tag is `inner`."""
    following = rf"(?=[^<]*+<{re.escape(inner)}{NAME_END})"
    return re.compile(rf"<{re.escape(name)}{NAME_END}{TAG_REST}{following}", re.IGNORECASE)


def _opener(text: str, at: int) -> str:
    """Name the last element with a class or an id that begins shortly before a place, or else the last."""
    kinds = kinds_in(text[max(0, at - _BACK) : at])[-3:]
    return next((kind for kind in reversed(kinds) if not kind.isalnum()), kinds[-1] if kinds else "page")


def _is_full(node: ListNode, fields: Sequence[Field], row: Record, profile: Profile) -> bool:
    """Whether a row has every field that the labels have, each like the values that learning saw."""
    for field in fields:
        path, value = (node.name, field.name), row[field.name]
        expected, trace = profile.expectations.get(path), profile.traces.get(path)
        if expected and expected.sign_of(value):
            return False
        if value and trace and trace.samples and shape_of(trace).fit(value) < _ALIKE:
            return False
    return 2 * sum(bool(row[field.name]) for field in fields) > len(fields)
