"""Candidate list extraction rules: where in its parent a list begins and ends."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from wrappers.induction.chains import Chain
from wrappers.induction.moves import Candidate, Seed, steps_of
from wrappers.induction.page import Span, page_of
from wrappers.induction.setting import Setting, Signal
from wrappers.induction.stalker import Tally, learn_disjuncts
from wrappers.induction.terminals import choices
from wrappers.rules.apply import Region
from wrappers.rules.syntax import Disjunct, Op, Step, Steps, Tag, Wildcard
from wrappers.text.markup import BLOCKS, HEADINGS

_CONTAINERS = 6
_EACH_GOAL = 14
_STOPS = 14


class Scope(NamedTuple):
    disjunct: Disjunct
    risk: float


def containers(chain: Chain, floor: int) -> list[int]:
    """List the elements that hold all of a chain, innermost first."""
    page, last = chain.page, chain.places[-1].last
    return [at for at in page.ancestors(chain.places[0].first) if at >= floor and page.end_of(at) > last]


def scopes(chain: Chain, parent: Region, first_item: int, name: str, setting: Setting) -> Iterator[Scope]:
    """Propose starts: the whole parent, an element around the rows, or a landmark just before them."""
    page = chain.page
    rows = Seed(parent, Span(page, first_item, chain.places[-1].last), name, setting)
    yield from _search(rows, rows.through_gateways([()]), 1.0 + (page is parent.page and parent.hi == len(page.text)))
    around = [at for at in containers(chain, rows.floor(page)) if at < first_item][:_CONTAINERS]
    for depth, element in enumerate(around) if Signal.NESTING in setting else ():
        seed = Seed(parent, Span(page, element, chain.places[-1].last), name, setting)
        for op in (Op.INTO, Op.INTO_EACH) if Signal.SECTIONS in setting else (Op.INTO,):
            initial = seed.through_gateways([(move,) for move in seed.moves(page, element, op)])
            yield from _search(seed, initial, 0.15 * (op is Op.INTO_EACH) + 0.15 * depth + (page.names[element] in ("html", "body")))
    before = [*range(max(rows.floor(page), first_item - 3), first_item)]
    before += [at for at in page.tags_between(rows.floor(page), first_item)[-40:] if page.names[at][1:] in HEADINGS][-1:]
    finals: list[Candidate] = [(move,) for at in before for move in rows.moves(page, at, Op.TO)]
    finals += [(move,) for move in rows.anchors(page) if move.step.op is Op.TO and move.named]
    yield from _search(rows, rows.through_gateways(finals), 1.0, most=3 * _EACH_GOAL)


def _search(seed: Seed, initial: Sequence[Candidate], risk: float, most: int = _EACH_GOAL) -> Iterator[Scope]:
    def tally(candidate: Candidate) -> Tally:
        return Tally() if seed.first_early(candidate) is None else Tally(correct=0, early=1)

    for start in learn_disjuncts(seed, initial, tally, enough=most)[:most]:
        yield Scope(Disjunct(steps_of(start.moves)), start.risk + risk)


def stops(items: Sequence[Region], labelled: int, gains: Sequence[float], setting: Setting) -> Iterator[Steps]:
    """Propose ends for a list that may run on too far: landmarks that first occur after its good items."""
    page = page_of(items[0])
    items = [item for item in items if item.page is page]
    end = page.index(items[-1].hi)
    last = items[min(labelled, len(items)) - 1]
    known = page.index(last.lo)
    bad = next((item for item, gain in zip(items[labelled:], gains[labelled:], strict=False) if gain < 0.3), None)
    suspects = [at for at in page.tags_between(known, end) if page.names[at].lstrip("/") in BLOCKS][:600]
    suspects.sort(key=lambda at: page.names[at] not in (*HEADINGS, "hr"))
    if bad:
        at = page.index(bad.tag)
        suspects = [*range(max(known, at - 3), min(at + 4, end)), *suspects]
    terminals = dict.fromkeys(
        choice.terminal for at in suspects for choice in choices(page, at, setting)[:2] if choice.risk < 0.45
    )
    found = 0
    for terminal in (Wildcard("Heading"), *terminals):
        landmark = (terminal,)
        if isinstance(terminal, Wildcard) and terminal.name != "Heading":
            continue
        if not page.count(landmark, items[0].tag, last.lo):
            yield (Step(Op.STOP, landmark),)
            if isinstance(terminal, Tag) and terminal.name[0] == "/":
                yield (Step(Op.CLOSE, (Tag(terminal.name[1:]),)),)
            if (found := found + 1) >= _STOPS:
                return
