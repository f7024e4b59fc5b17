"""Candidate iteration rules: what begins each labelled row."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice, pairwise
from typing import NamedTuple

from wrappers.induction.chains import Chain
from wrappers.induction.moves import is_plain_text
from wrappers.induction.setting import Setting, Signal
from wrappers.induction.terminals import choices
from wrappers.page.markup import VOID
from wrappers.page.tables import Position
from wrappers.rules.interpreted import Page
from wrappers.rules.syntax import Disjunct, Landmark, Op, Rule, Step, Tag, Wildcard

_DEPTH = 8
_WINDOW = 400
_LISTS = ("ul", "ol", "dl", "table", "tbody")


class Iteration(NamedTuple):
    rule: Rule
    risk: float

    @property
    def by_element(self) -> bool:
        return by_element(self.rule)


def by_element(rule: Rule) -> bool:
    return all(start and start[-1].op in (Op.INTO, Op.ROW) for start, _ in rule)


def iterations(chain: Chain, floor: int, ceiling: int, setting: Setting) -> list[Iteration]:
    """Propose rules that give each row of a chain an item of its own: elements first, then by risk."""
    found = [*_by_element(chain, floor, setting)] if Signal.NESTING in setting else []
    found += _by_landmark(chain, floor, ceiling, setting)
    return sorted(found, key=lambda iteration: (not iteration.by_element, iteration.risk))


def _by_element(chain: Chain, floor: int, setting: Setting) -> Iterator[Iteration]:
    """Each row is an element: one kind for all rows, or else a few kinds that cover them in turn."""
    page = chain.page
    around = [page.ancestors(place.first) for place in chain.places]
    shared = Counter(at for elements in around for at in elements)
    rows = [_table_row(page, elements) for elements in around]
    grid = rows[0].grid if rows[0] and rows[0].grid.names(rows[0].row, rows[0].grid.width - 1) else None
    are_records = bool(grid) and all(row and row.grid.is_record(row.row) for row in rows)
    kinds: list[dict[Tag, float]] = []
    for place, elements in zip(chain.places, around, strict=True):
        own = [at for at in elements if at >= floor and shared[at] == 1 and page.end_of(at) > place.last][
            :_DEPTH
        ]
        kinds.append(
            {
                choice.terminal: choice.risk
                + 0.1 * (not choice.named)
                + (0.04 * (len(own) - depth) if len(around) > 1 else page.names[at] in _LISTS)
                for depth, at in enumerate(own)
                for choice in choices(page, at, setting)
                if isinstance(choice.terminal, Tag)
            }
        )
    risks = {tag: risk for row in kinds for tag, risk in row.items()}
    covers = {tag: {n for n, row in enumerate(kinds) if tag in row} for tag in risks}
    for tag in risks:
        tags, missing = [tag], set(range(len(kinds))) - covers[tag]
        while missing and len(tags) < 3:
            tags.append(
                max(
                    risks,
                    key=lambda other: (covers[other] <= missing, len(covers[other] & missing), -risks[other]),
                )
            )
            missing -= covers[tags[-1]]
        if not missing and tag in kinds[0]:
            is_row = are_records and grid and not grid.halves and all(one.name == "tr" for one in tags)
            rule = tuple(Disjunct((Step(Op.ROW if is_row else Op.INTO, (one,)),)) for one in tags)
            yield Iteration(rule, sum(0.5 + risks[one] for one in tags))
    if are_records and grid and grid.halves:
        yield Iteration((Disjunct((Step(Op.ROW, (Tag("tr"),)),)),), 0)


def _table_row(page: Page, elements: Sequence[int]) -> Position | None:
    return next((page.tables.at(page.starts[at]) for at in elements if page.names[at] == "tr"), None)


def _by_landmark(chain: Chain, floor: int, ceiling: int, setting: Setting) -> Iterator[Iteration]:
    """Each row begins at a landmark, or is parted from the one before by it."""
    page, places = chain.page, chain.places
    lead = range(max(floor, places[0].first - 60), places[0].first + 1)
    windows = [range(a.last + 1, b.first + 1)[-_WINDOW:] for a, b in pairwise(places)]
    if not windows:
        windows = [lead, range(places[0].last + 1, min(ceiling, places[0].last + 4))]
    found = [_landmarks(page, window, setting) for window in windows]
    shared = set(found[0]).intersection(*found[1:]) if len(places) > 1 else set[Landmark]().union(*found)
    leading = _landmarks(page, lead, setting)
    everywhere = {landmark: risks for row in found for landmark, risks in row.items() if landmark in shared}
    for landmark, risks in everywhere.items():
        head = landmark[0]
        if isinstance(head, str) and head.isalnum() and len(places) == 2 and landmark not in leading:
            continue
        opens = isinstance(head, Tag) and head.name[0] != "/" and head.name not in ("br", "hr")
        rule = Disjunct((Step(Op.UNTIL if opens else Op.TO, landmark),))
        risk = 1.3 + risks[0] + 0.5 * (len(risks) > 1) + 0.3 * (not opens)
        if landmark in leading:
            yield Iteration((rule,), risk)
        if not opens or landmark not in leading or (isinstance(head, Tag) and head.name in VOID):
            yield Iteration((Disjunct(), rule), risk + 0.1 + 0.8 * opens)
    if all(is_plain_text(page, place.first) for place in places):
        yield Iteration((Disjunct(), Disjunct((Step(Op.TO, (Wildcard("Newline"),)),))), 0.8)
    if len(places) == 1:
        yield Iteration((Disjunct(),), 2.5)
    else:
        yield Iteration((Disjunct(), Disjunct((Step(Op.TO, (Wildcard("BlockTag"),)),))), 2)


def _landmarks(page: Page, window: Sequence[int], setting: Setting) -> dict[Landmark, list[float]]:
    """Map each landmark of one or two tokens in a window to the risk of each of its occurrences."""
    found: dict[Landmark, list[float]] = {}
    for at in window:
        is_tag = bool(page.names[at])
        if not is_tag and window[-1] - at > 30 and at - window[0] > 3:
            continue
        for choice in islice(choices(page, at, setting), 6):
            if isinstance(choice.terminal, Wildcard):
                continue
            found.setdefault((choice.terminal,), []).append(
                choice.risk
                + (0 if is_tag else 1 if page.tokens[at] == "." or page.tokens[at].isalpha() else 0.3)
            )
            for second in choices(page, at + 1, setting)[:1] if at < window[-1] else ():
                if page.names[at + 1] or not page.tokens[at + 1].isalpha():
                    found.setdefault((choice.terminal, second.terminal), []).append(
                        0.3 + choice.risk + second.risk
                    )
        if not is_tag and page.tokens[at].isdecimal() and at < window[-1] and page.tokens[at + 1] in ".)":
            found.setdefault((Wildcard("Numeric"), page.tokens[at + 1]), []).append(0.3)
    return found
