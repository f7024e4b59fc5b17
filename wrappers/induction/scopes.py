"""Candidate list extraction rules: where in its parent a list begins and ends."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from wrappers.induction.chains import Chain
from wrappers.induction.moves import Candidate, Seed
from wrappers.induction.setting import Setting
from wrappers.induction.stalker import Tally, learn_disjuncts
from wrappers.induction.terminals import choices
from wrappers.induction.trial import Trial
from wrappers.page.markup import BLOCKS, HEADINGS
from wrappers.ranking.traits import marks
from wrappers.ranking.weights import RULE
from wrappers.rules.regions import Region
from wrappers.rules.spans import Span, page_of
from wrappers.rules.syntax import Disjunct, Op, Step, Steps, Tag, Wildcard

_CONTAINERS = 6
_EACH_GOAL = 6
_STOPS = 14


class Scope(NamedTuple):
    disjunct: Disjunct
    risk: float


def containers(chain: Chain, floor: int) -> list[int]:
    """List the elements that hold all of a chain, innermost first."""
    page, last = chain.page, chain.places[-1].last
    return [at for at in page.ancestors(chain.places[0].first) if at >= floor and page.end_of(at) > last]


def scopes(
    chain: Chain, parent: Region, first_item: int, name: str, setting: Setting, trial: Trial
) -> Iterator[Scope]:
    """Propose starts: the whole parent, an element around the rows, or a landmark just before them."""
    page, last = chain.page, chain.places[-1].last

    def search(seed: Seed, finals: list[Candidate], risk: float, most: int = _EACH_GOAL) -> Iterator[Scope]:
        def tally(steps: Steps) -> Tally:
            """Any parent's list may begin anywhere, so it only counts how many the steps reach."""
            return Tally(correct=sum(map(bool, trial.reach(Disjunct(steps)))))

        distinct: dict[int, Scope] = {}
        for start in learn_disjuncts(seed, seed.through_gateways(finals), tally, enough=most):
            distinct.setdefault(trial.behaviour(start.steps), Scope(Disjunct(start.steps), start.risk + risk))
        yield from list(distinct.values())[: most // 2 + 1]

    rows = Seed(parent, Span(page, first_item, last), name, setting)
    yield from search(rows, [()], RULE.scope_parent)
    floor = rows.floor(page)
    around = [at for at in containers(chain, floor) if at < first_item][:_CONTAINERS]
    for depth, element in enumerate(around if not setting.is_plain else ()):
        seed = Seed(parent, Span(page, element, last), name, setting)
        risk = (
            RULE.scope_outer * depth
            + RULE.scope_body * (page.names[element] in ("html", "body"))
            + RULE.scope_inline * (page.names[element] not in BLOCKS)
        )
        # Another page may hold the list in several elements, which a name of their own tells from others.
        each = RULE.scope_each_named if marks(page.tokens[element]) and depth < 2 else RULE.scope_each
        for op in (Op.INTO, Op.INTO_EACH) if not setting.is_plain else (Op.INTO,):
            yield from search(
                seed, [(move,) for move in seed.moves(page, element, op)], risk + each * (op is Op.INTO_EACH)
            )
    moves = [
        move for at in range(max(floor, first_item - 3), first_item) for move in rows.moves(page, at, Op.TO)
    ]
    moves += [move for move in rows.anchors(page) if move.step.op is Op.TO and move.named]
    heading = page.heading_before(first_item)
    ends: list[Steps] = [
        (Step(Op.CLOSE, (Tag(page.names[at]),)),) for at in around[:1] if not setting.is_plain
    ]
    if heading is not None and heading >= floor:
        ends += [
            (Step(Op.STOP, (terminal,)),) for terminal in (Tag(page.names[heading]), Wildcard("Heading"))
        ]
    # Only the last word of a header that is plain text leaves all of it behind.
    after_word = first_item > floor and not page.names[first_item - 1]
    nearest = rows.moves(page, first_item - 1, Op.TO) if after_word else ()
    for scope in (
        *search(rows, [(move,) for move in moves], 0, most=2 * _EACH_GOAL),
        *search(rows, [(move,) for move in nearest], 0, most=1),
    ):
        yield scope._replace(risk=scope.risk + RULE.scope_landmark)
        yield from (Scope(scope.disjunct._replace(end=end), scope.risk + RULE.scope_ended) for end in ends)


def stops(
    items: Sequence[Region], labelled: int, gains: Sequence[float], setting: Setting
) -> Iterator[Steps]:
    """Propose ends for a list that may run on too far: landmarks that first occur after its good items."""
    page = page_of(items[0])
    items = [item for item in items if item.page is page]
    end = page.index(items[-1].hi)
    last = items[min(labelled, len(items)) - 1]
    known = page.index(last.lo)
    bad = next(
        (item for item, gain in zip(items[labelled:], gains[labelled:], strict=False) if gain < 0.3), None
    )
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
