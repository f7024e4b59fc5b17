"""Rules compiled to chains of closures over the raw text. They mean what `apply` says they mean.

Each step finds its landmark and calls the next with what is left to read, so that running a rule
builds no regions, resumes no generators and looks nothing up.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any, TypeAlias

from wrappers.page.enclosure import Enclosures
from wrappers.page.markup import attribute_reader
from wrappers.page.scripts import may_have_key
from wrappers.page.visible import attribute_text, visible
from wrappers.rules.apply import Match, element_of, embedded_markup, split_search
from wrappers.rules.searches import Search, backward, closer, forward
from wrappers.rules.shortcuts import shortcut
from wrappers.rules.syntax import Disjunct, Landmark, Op, Rule, Step, Steps, Tag

_KEY_WORD = re.compile(r"\w+", re.ASCII)


class RawPage(Enclosures):
    """`host` is where the tag that holds this markup lies in the outermost page, if it is embedded."""

    __slots__ = ("_scripts", "host")

    def __init__(self, text: str, host: tuple[int, int] | None = None) -> None:
        super().__init__(text)
        self.host = host
        self._scripts: dict[int, RawPage] = {}

    def find(self, landmark: Landmark, lo: int, hi: int) -> Match | None:
        return forward(landmark)(self, lo, hi)

    def find_last(self, landmark: Landmark, lo: int, hi: int) -> Match | None:
        return backward(landmark)(self, lo, hi)

    def close(self, name: str, lo: int, hi: int) -> int:
        return closer(name)(self, lo, hi)

    def embedded(self, tag: int, lo: int, step: Step) -> RawPage:
        is_script = not isinstance(step.landmark[0], str)
        if is_script and tag in self._scripts:
            return self._scripts[tag]
        page = RawPage(embedded_markup(self.text[tag:lo], step), self.host or (tag, lo))
        if is_script:  # Several fields often read one script.
            self._scripts[tag] = page
        return page


Place: TypeAlias = tuple[RawPage, int, int, int]
"""The parts of a `Region`."""
Reader: TypeAlias = Callable[[RawPage, int, int, int], Any]
"""Gives a node's value in a place."""
Run: TypeAlias = Callable[[RawPage, int, int, int, Any], str | None]
"""The rest of a rule. It takes a place and a list to which it may add, and gives
a field's text, or None to ask for the next match."""


def compile_field(rule: Rule) -> Reader:
    runs = [_jump(disjunct) or _value(disjunct) for disjunct in rule]

    def read(page: RawPage, lo: int, hi: int, tag: int) -> str | None:
        for run in runs:
            if (text := run(page, lo, hi, tag, None)) is not None:
                return text or None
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
    iterate = _iteration(rule)

    def read(sections: list[Place]) -> list[Place]:
        items: list[Place] = []
        for section in sections:
            iterate(*section, items)
        return items

    return read


def _text(page: RawPage, lo: int, hi: int, tag: int, out: None) -> str:
    return visible(page.text[lo:hi])


def _collect(page: RawPage, lo: int, hi: int, tag: int, out: list[Any]) -> None:
    out.append((page, lo, hi, tag))


def _jump(disjunct: Disjunct) -> Run | None:
    """Search for the first landmark, which may be far off, and try a shortcut for the rest."""
    if not disjunct.start or disjunct.start[0].op not in (Op.TO, Op.INTO):
        return None
    (op, landmark), rest = disjunct.start[0], Disjunct(disjunct.start[1:], disjunct.end)
    inside = [element_of(landmark)] if op is Op.INTO else []
    if not (short := shortcut(rest, inside)):
        return None
    find, match, stepwise = forward(landmark), re.compile(short.pattern).match, _value(rest)
    clean = attribute_text if short.is_attribute else visible

    def run(page: RawPage, lo: int, hi: int, tag: int, out: None) -> str | None:
        if not (found := find(page, lo, hi)):
            return None
        _, tag, lo = found
        if value := match(page.text, lo, hi):
            return clean(value[1])
        return stepwise(page, lo, page.close(inside[0], lo, hi) if inside else hi, tag, out)

    return run


def _value(disjunct: Disjunct) -> Run:
    start, end = disjunct
    if end or not start or start[-1].op is not Op.ATTRIBUTE:
        return _chain(disjunct, _text)
    read = attribute_reader(str(start[-1].landmark[0]))

    def whole_attribute(page: RawPage, lo: int, hi: int, tag: int, out: None) -> str | None:
        value = read(page.text[tag:lo])
        return value and attribute_text(value)

    return _chain(Disjunct(start[:-1]), whole_attribute)


def _chain(disjunct: Disjunct, then: Run) -> Run:
    start, end = disjunct
    run = _cut(end, then) if end else then
    for at in reversed(range(len(start))):
        op, landmark = step = start[at]
        if op is Op.ATTRIBUTE or (op is Op.JSON and isinstance(landmark[0], str)):
            run = _into_attribute(step, run)
        elif op is Op.JSON:
            run = _into_scripts(step, _needed_keys(start[at + 1 :]), run)
        elif op is Op.INTO or op is Op.INTO_EACH:
            run = _into_element(step, run)
        else:
            run = _skip(step, run)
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
        if op is Op.ATTRIBUTE or op is Op.JSON:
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


def _iteration(rule: Rule) -> Run:
    splits = [split_search(disjunct) for disjunct in rule if disjunct.start]
    leading = next((_chain(disjunct, _collect) for disjunct in rule if not disjunct.start), None)
    if not leading and len(splits) == 1 and len(splits[0][0]) == 1:
        (step,), rest = splits[0]
        if step.op is Op.INTO or step.op is Op.INTO_EACH:
            return _into_element(Step(Op.INTO_EACH, step.landmark), _chain(rest, _collect))
    seeks = [_seek(skips) for skips, _ in splits]
    kinds = [
        (op, None if op in (Op.TO, Op.UNTIL) else closer(element_of(landmark)), _chain(rest, _collect))
        for (*_, (op, landmark)), rest in splits
    ]
    until = Op.UNTIL

    def iterate(page: RawPage, lo: int, hi: int, tag: int, items: Any) -> None:
        """`waiting` reads the item that begins at `lo`, once the next item shows where it ends."""
        waiting, upcoming = leading, [seek(page, lo, hi) for seek in seeks]
        while seeks and (found := upcoming[chosen := _nearest(upcoming) if len(seeks) > 1 else 0]):
            begin, last, cursor = found
            if waiting:
                waiting(page, lo, begin, tag, items)
            op, close, waiting = kinds[chosen]
            lo, tag = (begin, begin) if op is until else (cursor, last)
            if close:
                cursor = close(page, lo, hi)
                waiting(page, lo, cursor, tag, items)
                waiting = None
            for n, passed in enumerate(upcoming):
                if passed and passed[0] < cursor:
                    upcoming[n] = seeks[n](page, cursor, hi)
        if waiting:
            waiting(page, lo, hi, tag, items)

    return iterate


def _nearest(upcoming: list[Match | None]) -> int:
    """Choose the first match that skips over no other."""
    end = min((found[2] for found in upcoming if found), default=0)
    return next((n for n, found in enumerate(upcoming) if found and found[0] < end), 0)


def _seek(skips: Steps) -> Search:
    finds = [forward(landmark) for _, landmark in skips]

    def seek(page: Enclosures, lo: int, hi: int) -> Match | None:
        found = None
        for find in finds:
            if not (found := find(page, lo, hi)):
                return None
            lo = found[2]
        return found

    return finds[0] if len(finds) == 1 else seek
