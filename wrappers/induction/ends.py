"""Candidate end rules for a value: forward from its start, backward from its parent's end, or a close."""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

from wrappers.induction.moves import Seed, spaces_at
from wrappers.induction.setting import Signal
from wrappers.induction.terminals import choices
from wrappers.rules.syntax import Landmark, Op, Step, Steps, Tag, Wildcard
from wrappers.rules.terminals import SPACE

_LINE_END = Step(Op.STOP, (Wildcard("BlockTag"),))
_MAX_REPEATS = 4


class End(NamedTuple):
    risk: float
    steps: Steps


def end_rules(seed: Seed) -> list[End]:
    """List end rules that may stop at the seed's place, the safest first. Not all will."""
    page, first, last = seed.place
    ceiling = page.index(seed.region(page).hi)
    following = min(page.word_after(last), ceiling)
    found = [End(0, ())]
    if Signal.NESTING in seed.setting:
        holders = [at for at in page.ancestors(first) if last < page.end_of(at) <= following][:4]
        found += [End(0.3, (Step(Op.CLOSE, (Tag(page.names[at]),)),)) for at in holders]
    one_line = not page.breaks(first, last)
    if page.breaks(last, following):
        found.append(End(0.25, (_LINE_END,)))
    if last + 1 < following:
        found.append(End(0.45, (Step(Op.STOP, (Wildcard("HtmlTag"),)),)))
    spaces = spaces_at(page, last)
    if SPACE in spaces and " " not in seed.place.text:
        return _class_word_ends(seed)
    if last + 1 < len(page.tokens):
        gap = page.text[page.ends[last] : page.starts[last + 1]]
        found += [
            End(0.3, (Step(Op.STOP, (space,)),)) for space, holds in spaces.items() if holds.search(gap)
        ]
    for risk, landmark, at in _landmarks_after(seed, following, ceiling):
        stop, until, back = (Step(op, landmark) for op in (Op.STOP, Op.UNTIL, Op.BACK_TO))
        found += [
            End(risk + 0.35 + 0.3 * bool(page.names[at]), (stop,)),
            End(risk + 0.4, (until,)),
            End(risk + 0.6, (back,)),
        ]
        if one_line and not page.breaks(last, at + len(landmark)):
            found += [
                End(risk + 0.33 + 0.3 * bool(page.names[at]), (_LINE_END, stop)),
                End(risk + 0.65, (_LINE_END, back)),
            ]
        inside = page.count(landmark, page.starts[first], page.starts[at])
        if 0 < inside <= _MAX_REPEATS:
            found.append(End(risk + 0.9, (*[Step(Op.TO, landmark)] * inside, until)))
        beyond = page.count(landmark, page.ends[at], seed.region(page).hi)
        if 0 < beyond <= _MAX_REPEATS:
            found.append(End(risk + 1, (back,) * (beyond + 1)))
    for choice in choices(page, last, seed.setting):
        closing = (choice.terminal,)
        found += [End(0.6 + choice.risk, (Step(op, closing),)) for op in (Op.TO, Op.BACK_UNTIL)]
    return sorted(dict.fromkeys(found), key=lambda end: end.risk)


def _class_word_ends(seed: Seed) -> list[End]:
    """A class gives only itself, however many follow it on another page."""
    page, _, last = seed.place
    word_end = Step(Op.STOP, (SPACE,))
    cuts = [Step(Op.STOP, (token,)) for token in page.tokens[last + 1 : last + 2] if not token.isalnum()]
    return [End(0, (word_end,)), *(End(0.3, (word_end, cut)) for cut in cuts)]


def _landmarks_after(seed: Seed, following: int, ceiling: int) -> Iterator[tuple[float, Landmark, int]]:
    """Yield landmarks that begin right after the place, with their risk and first token."""
    page, last = seed.place.page, seed.place.last
    for at in [*range(last + 1, min(following, last + 5)), following]:
        if at >= ceiling or (at == following and page.breaks(last, following)):
            continue
        for length in (1, 2, 3) if at == following else (1,):
            if at + length <= ceiling:
                columns = [
                    choices(page, n, seed.setting)[: 4 if length == 1 else 2] for n in range(at, at + length)
                ]
                for picked in product(*columns):
                    risk = sum(choice.risk for choice in picked) / 2 + 0.1 * (length - 1)
                    yield risk, tuple(choice.terminal for choice in picked), at
