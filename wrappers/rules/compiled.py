"""Rules compiled to chains of closures over the raw text. They mean what `apply` says they mean.

Each step finds its landmark and calls the next with what is left to read, so that running a rule
builds no regions, resumes no generators and looks nothing up. The steps that read a grid, or look
above the row, are left to `apply`.
"""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Callable
from operator import itemgetter
from typing import Any, TypeAlias, cast

from wrappers.page.enclosure import Enclosures
from wrappers.page.markup import attribute_reader
from wrappers.page.noise import Keep, Noise, may_be_struck, shown_attribute, shown_between
from wrappers.page.scripts import may_have_key
from wrappers.page.tables import Tables
from wrappers.rules.apply import advance, element_of, embedded_markup, iterate
from wrappers.rules.regions import Match, Region
from wrappers.rules.searches import backward, closer, each_match, forward
from wrappers.rules.shortcuts import shortcut
from wrappers.rules.syntax import PLAIN_OPS, SEARCH_OPS, Disjunct, Landmark, Op, Rule, Step, Steps, Tag
from wrappers.rules.values import text_of, value_of

_KEY_WORD = re.compile(r"\w+", re.ASCII)


class RawPage(Enclosures):
    """`host` is where the tag that holds this markup lies in the outermost page, if it is embedded."""

    __slots__ = ("_above", "_scripts", "_tables", "host")

    def __init__(self, text: str, host: tuple[int, int] | None = None) -> None:
        super().__init__(text)
        self.host = host
        self._scripts: dict[tuple[int, Op], RawPage] = {}
        self._above: dict[Landmark, list[Match]] = {}
        self._tables: Tables | None = None

    @property
    def tables(self) -> Tables:
        self._tables = self._tables or Tables(self.text)
        return self._tables

    def find(self, landmark: Landmark, lo: int, hi: int) -> Match | None:
        return forward(landmark)(self, lo, hi)

    def find_last(self, landmark: Landmark, lo: int, hi: int) -> Match | None:
        return backward(landmark)(self, lo, hi)

    def find_above(self, landmark: Landmark, hi: int) -> Match | None:
        if (found := self._above.get(landmark)) is None:
            found = self._above[landmark] = list(each_match(landmark, self, 0, len(self.text)))
        at = bisect_right(found, hi, key=itemgetter(2))
        return found[at - 1] if at else None

    def close(self, name: str, lo: int, hi: int) -> int:
        return closer(name)(self, lo, hi)

    def embedded(self, tag: int, lo: int, step: Step) -> RawPage:
        is_script = step.op is Op.APP_DATA or not isinstance(step.landmark[0], str)
        if is_script and (tag, step.op) in self._scripts:
            return self._scripts[tag, step.op]
        page = RawPage(embedded_markup(self.text, tag, lo, step), self.host or (tag, lo))
        if is_script:  # Several fields often read one script.
            self._scripts[tag, step.op] = page
        return page


Place: TypeAlias = tuple[RawPage, int, int, int]
"""The parts of a `Region`."""
Reader: TypeAlias = Callable[[RawPage, int, int, int], Any]
"""Gives a node's value in a place."""
Run: TypeAlias = Callable[[RawPage, int, int, int, Any], str | None]
"""The rest of a rule. It takes a place and a list to which it may add, and gives
a field's text, or None to ask for the next match."""


class _StruckError(Exception):
    """A value may be struck out, which only `value_of` can settle."""


def compile_field(rule: Rule, keep: Keep, *, may_strike: bool = True) -> Reader:
    """`may_strike` is false for a parent that is known to hold nothing struck out."""
    is_wary = may_strike and Noise.STRUCK not in keep

    def text_at(page: RawPage, lo: int, hi: int, tag: int, out: None) -> str:
        if is_wary and may_be_struck(page.text, lo, hi):
            raise _StruckError
        return shown_between(page.text, lo, hi, keep)

    runs = [_jump(disjunct, text_at, keep) or _value(disjunct, text_at, keep) for disjunct in rule]

    def read(page: RawPage, lo: int, hi: int, tag: int) -> str | None:
        try:
            for run in runs:
                if (text := run(page, lo, hi, tag, None)) is not None:
                    return text or None
        except _StruckError:
            found = value_of(rule, Region(page, lo, hi, tag), keep)
            return text_of(found, keep) if found else None
        return None

    return read


def compile_sections(rule: Rule) -> Callable[[RawPage, int, int, int], list[Place]]:
    """Compile the way from a list's parent to its sections."""
    runs = [_chain(disjunct, _collect) for disjunct in rule]

    def read(page: RawPage, lo: int, hi: int, tag: int) -> list[Place]:
        sections: list[Place] = []
        for run in runs:
            run(page, lo, hi, tag, sections)
            if sections:
                break
        return sections

    return read


def compile_items(rule: Rule) -> Callable[[list[Place]], list[Place]]:
    """Compile the way from a list's sections to their items."""
    elements = _each_element(rule)

    def read(sections: list[Place]) -> list[Place]:
        items: list[Any] = []
        for section in sections:
            if not elements or not elements(*section, items):
                items += iterate(rule, Region(*section))
        return items

    return read


def _each_element(rule: Rule) -> Callable[[RawPage, int, int, int, list[Place]], bool] | None:
    """Compile the commonest iteration, one element after another. It gives up if the last holds others."""
    if len(rule) != 1 or rule[0].end or [step.op for step in rule[0].start] != [Op.INTO]:
        return None
    landmark = rule[0].start[0].landmark
    find, close = forward(landmark), closer(element_of(landmark))

    def run(page: RawPage, lo: int, hi: int, tag: int, items: list[Place]) -> bool:
        found_items = []
        while found := find(page, lo, hi):
            lo = close(page, found[2], hi)
            found_items.append((page, found[2], lo, found[1]))
        if found_items and find(page, found_items[-1][1], lo):
            return False
        items += found_items
        return True

    return run


def _collect(page: RawPage, lo: int, hi: int, tag: int, out: list[Any]) -> None:
    out.append((page, lo, hi, tag))


def _jump(disjunct: Disjunct, text_at: Run, keep: Keep) -> Run | None:
    """Search for the first landmark, which may be far off, and try a shortcut for the rest."""
    if not disjunct.start or disjunct.start[0].op not in (Op.TO, Op.INTO):
        return None
    (op, landmark), rest = disjunct.start[0], Disjunct(disjunct.start[1:], disjunct.end)
    inside = [element_of(landmark)] if op is Op.INTO else []
    if not (short := shortcut(rest, inside)):
        return None
    find, match, stepwise = forward(landmark), re.compile(short.pattern).match, _value(rest, text_at, keep)
    attribute = str(disjunct.start[-1].landmark[0]) if short.is_attribute else None

    def run(page: RawPage, lo: int, hi: int, tag: int, out: None) -> str | None:
        if not (found := find(page, lo, hi)):
            return None
        _, tag, lo = found
        if value := match(page.text, lo, hi):
            if attribute:
                return shown_attribute(attribute, value[1], keep)
            return text_at(page, *value.span(1), tag, out)
        return stepwise(page, lo, page.close(inside[0], lo, hi) if inside else hi, tag, out)

    return run


def _value(disjunct: Disjunct, text_at: Run, keep: Keep) -> Run:
    start, end = disjunct
    if end or not start or start[-1].op is not Op.ATTRIBUTE:
        return _chain(disjunct, text_at)
    read = attribute_reader(name := str(start[-1].landmark[0]))

    def whole_attribute(page: RawPage, lo: int, hi: int, tag: int, out: None) -> str | None:
        value = read(page.text[tag:lo])
        return value and shown_attribute(name, value, keep)

    return _chain(Disjunct(start[:-1]), whole_attribute)


def _chain(disjunct: Disjunct, then: Run) -> Run:
    start, end = disjunct
    run = _cut(end, then) if end else then
    for at in reversed(range(len(start))):
        op, landmark = step = start[at]
        if op not in PLAIN_OPS:
            run = _applied(step, run)
        elif op is Op.ATTRIBUTE or (op is Op.JSON and isinstance(landmark[0], str)):
            run = _into_attribute(step, run)
        elif op is Op.JSON:
            run = _into_scripts(step, _needed_keys(start[at + 1 :]), run)
        elif op is Op.INTO or op is Op.INTO_EACH:
            run = _into_element(step, run)
        else:
            run = _skip(step, run)
    return run


def _applied(step: Step, then: Run) -> Run:
    def run(page: RawPage, lo: int, hi: int, tag: int, out: Any) -> str | None:
        for reached in advance(step, Region(page, lo, hi, tag)):
            if (text := then(*cast("Place", reached), out)) is not None:
                return text
        return None

    return run


def _skip(step: Step, then: Run) -> Run:
    find = forward(step.landmark)

    def skip_to(page: RawPage, lo: int, hi: int, tag: int, out: Any) -> str | None:
        found = find(page, lo, hi)
        return found and then(page, found[2], hi, found[1], out)

    def skip_until(page: RawPage, lo: int, hi: int, tag: int, out: Any) -> str | None:
        found = find(page, lo, hi)
        return found and then(page, found[0], hi, found[0], out)

    return skip_to if step.op is Op.TO else skip_until


def _into_element(step: Step, then: Run) -> Run:
    find, close, once = forward(step.landmark), closer(element_of(step.landmark)), step.op is Op.INTO

    def run(page: RawPage, lo: int, hi: int, tag: int, out: Any) -> str | None:
        while found := find(page, lo, hi):
            _, tag, inside = found
            lo = close(page, inside, hi)
            if (text := then(page, inside, lo, tag, out)) is not None or once:
                return text
        return None

    return run


def _into_attribute(step: Step, then: Run) -> Run:
    read = attribute_reader(str(step.landmark[0]))

    def run(page: RawPage, lo: int, hi: int, tag: int, out: Any) -> str | None:
        if read(page.text[tag:lo]) is None:
            return None
        inner = page.embedded(tag, lo, step)
        return then(inner, 0, len(inner.text), 0, out)

    return run


def _into_scripts(step: Step, keys: list[str], then: Run) -> Run:
    find = forward(step.landmark)

    def run(page: RawPage, lo: int, hi: int, tag: int, out: Any) -> str | None:
        while found := find(page, lo, hi):
            _, tag, lo = found
            script = page.text[tag:lo]
            if all(may_have_key(script, key) for key in keys):
                inner = page.embedded(tag, lo, step)
                if (text := then(inner, 0, len(inner.text), 0, out)) is not None:
                    return text
        return None

    return run


def _needed_keys(steps: Steps) -> list[str]:
    """List words that a script's keys must hold for these steps to match in it."""
    keys = []
    for op, landmark in steps:
        if op not in SEARCH_OPS:
            break
        for terminal in landmark:
            if isinstance(terminal, Tag) and terminal.name == "member":
                name = dict(terminal.attributes).get("name", "")
                keys += [name] if _KEY_WORD.fullmatch(name) else []
    return keys


def _cut(end: Steps, then: Run) -> Run:
    moves = [_move(step) for step in end]

    def run(page: RawPage, lo: int, hi: int, tag: int, out: Any) -> str | None:
        cursor, stop = lo, hi
        for find, side, is_forward, is_needed in moves:
            found = find(page, cursor, hi)
            if found is None:
                if is_needed:
                    return None
            elif is_forward:
                stop = cursor = found[side]
            else:
                stop = hi = found if side is None else found[side]
        return then(page, lo, stop, tag, out)

    return run


def _move(step: Step) -> tuple[Callable[[RawPage, int, int], Any], int | None, bool, bool]:
    """Give an end step's search, the side of the match to cut at, and whether it is forward and needed."""
    op, landmark = step
    if op is Op.CLOSE:
        return closer(element_of(landmark)), None, False, True
    search = backward if op in (Op.BACK_TO, Op.BACK_UNTIL) else forward
    side = 2 if op in (Op.TO, Op.BACK_UNTIL) else 0
    return search(landmark), side, op in (Op.TO, Op.UNTIL), op is not Op.STOP
