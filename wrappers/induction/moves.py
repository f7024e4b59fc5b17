"""Candidate start rules, as moves pinned to the tokens of a seed example, and their refinements."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import product
from math import log2
from typing import NamedTuple, TypeAlias

from wrappers.induction.setting import Setting, Signal
from wrappers.induction.terminals import Choice, choices, mentions
from wrappers.page.images import address_attribute
from wrappers.page.markup import HEADINGS
from wrappers.rules.interpreted import Page
from wrappers.rules.regions import Region, whole
from wrappers.rules.spans import Span, page_of
from wrappers.rules.syntax import Op, Step, Steps, Tag, Wildcard
from wrappers.rules.terminals import SPACE, SPACES

_STEP_RISK = 0.5
_TOKEN_RISK = 0.12
_NAME_BONUS = 0.45
_MAX_LANDMARK = 5
_MAX_REPEATS = 60


class Move(NamedTuple):
    """A step, with the tokens of the seed that it is meant to match."""

    step: Step
    page: Page
    first: int
    last: int
    risk: float
    named: bool | None
    """Whether its landmark names something, or None if it is one of a count."""

    @property
    def begin(self) -> int:
        return self.page.starts[self.first] if self.first <= self.last else self.page.ends[self.last]


Candidate: TypeAlias = tuple[Move, ...]


def steps_of(candidate: Candidate) -> Steps:
    return tuple(move.step for move in candidate)


class Seed:
    """The example that candidates are made from: a parent, and a place in it to reach."""

    def __init__(self, parent: Region, place: Span, name: str, setting: Setting) -> None:
        self.parent = parent
        self.place = place
        self.name = name
        self.setting = setting
        self._moves: dict[tuple[Page, int, Op], list[Move]] = {}
        self._anchors: dict[Page, list[Move]] = {}

    def region(self, page: Page) -> Region:
        return self.parent if page is self.parent.page else whole(page)

    def floor(self, page: Page) -> int:
        return page.index(self.region(page).lo)

    def moves(self, page: Page, at: int, op: Op) -> list[Move]:
        """List the one-token moves onto a token."""
        if (page, at, op) not in self._moves:
            self._moves[page, at, op] = [
                Move(Step(op, (choice.terminal,)), page, at, at, _STEP_RISK + choice.risk, choice.named)
                for choice in choices(page, at, self.setting)
                if op is Op.TO
                or (not _is_word(choice) if op is Op.UNTIL else isinstance(choice.terminal, Tag))
            ]
        return self._moves[page, at, op]

    def passing(self, page: Page, at: int) -> Op:
        """Step into an element that holds the whole place, and over anything else."""
        seen = self.place.seen_from(page)
        assert seen
        holds = at < seen.first and at in page.ancestors(seen.first) and page.end_of(at) > seen.last
        return Op.INTO if holds and Signal.NESTING in self.setting else Op.TO

    @cached_property
    def gateways(self) -> list[Candidate]:
        """The ways from the parent into the attribute or script that holds the place, if one does."""
        page, host = self.place.page, self.place.page.host
        if page is self.parent.page or not host:
            return [()]
        if host.step.op is Op.APP_DATA:
            return [(Move(host.step, host.page, host.tag, host.tag, _STEP_RISK, None),)]
        if isinstance(host.step.landmark[0], Tag):
            return [(move,) for move in self.moves(host.page, host.tag, Op.JSON)]
        entries = [Move(host.step, host.page, host.tag, host.tag, 0, None)]
        is_image = host.page.names[host.tag] == "img" and Signal.BREADTH in self.setting
        if is_image and (address_attribute(host.page.tokens[host.tag]),) == host.step.landmark:
            entries = [entries[0]._replace(step=Step(Op.IMAGE, ())), entries[0]._replace(risk=0.5)]
        if host.tag < self.floor(host.page):
            return [(entry,) for entry in entries]
        onto = self.moves(host.page, host.tag, Op.TO)
        text = range(host.tag + 1, min(host.page.end_of(host.tag), host.page.word_after(host.tag) + 1))
        ahead = self._looking_ahead(onto[0], text) if text else []
        return [
            *((move, entry) for move in onto for entry in entries),
            *((move, onto[0]._replace(risk=0, named=None), entries[0]) for move in ahead),
        ]

    def _looking_ahead(self, move: Move, following: range) -> list[Move]:
        """Stop short of a tag that is known by what follows it, as a link is by its text."""
        if len(following) > _MAX_LANDMARK or Signal.CAPTIONS not in self.setting:
            return []
        page, last = move.page, following[-1]
        middle = [choices(page, at, self.setting)[:1] for at in following[:-1]]
        return [
            Move(
                Step(Op.UNTIL, (*move.step.landmark, *(c.terminal for c in picked))),
                page,
                move.first,
                last,
                0.1 + min(picked[-1].risk, 0.3),
                True,
            )
            for picked in product(*middle, choices(page, last, self.setting)[:6])
            if picked[-1].named or isinstance(picked[-1].terminal, str)
        ]

    def initial_candidates(self) -> list[Candidate]:
        """End on the tokens just before the place, or stop short of its first token."""
        page, first, _ = self.place
        floor, word = self.floor(page), page.word_before(first)
        unseen = range(max(word, floor, first - 8 if Signal.BREADTH in self.setting else first - 1), first)
        finals: list[Candidate] = [
            (move,) for at in unseen for move in self.moves(page, at, self.passing(page, at))
        ]
        if word >= floor and word not in unseen and Signal.BREADTH in self.setting:
            finals += [(move,) for move in self.moves(page, word, Op.TO)]
        if word < floor:
            finals.append(())
        if word == first - 1 or not finals:
            finals += [(move._replace(risk=move.risk + 0.2),) for move in self.moves(page, first, Op.UNTIL)]
            finals += [(move,) for move in self.spaces(page, first)]
        return self.through_gateways(finals + self._before_caption())

    def _before_caption(self) -> list[Candidate]:
        """Reach an element by the caption after it, as in `<b>16</b> votes`."""
        page, first, last = self.place
        caption = page.word_after(last)
        if first <= self.floor(page) or caption >= page.index(self.region(page).hi) or caption != last + 2:
            return []
        if (
            self.passing(page, first - 1) is not Op.INTO
            or not page.tokens[caption].isalpha()
            or page.breaks(last, caption)
        ):
            return []
        into = self.moves(page, first - 1, Op.INTO)[0]
        return [(ahead, into) for ahead in self._looking_ahead(into, range(first, caption + 1))]

    def through_gateways(self, finals: list[Candidate]) -> list[Candidate]:
        return [(*gateway, *final) for gateway, final in product(self.gateways, finals)]

    def spaces(self, page: Page, at: int) -> Iterator[Move]:
        """Yield moves over the white space before a token of plain text."""
        if at > self.floor(page):
            for space, holds in spaces_at(page, at).items():
                if holds.search(page.text, page.ends[at - 1], page.starts[at]):
                    yield Move(Step(Op.TO, (space,)), page, at, at - 1, _STEP_RISK, False)

    def _origins(self, candidate: Candidate) -> Iterator[tuple[Move, int, int]]:
        """Pair each move with the offsets that it searches between, if all before it land as meant."""
        page, lo, hi = page_of(self.parent), self.parent.lo, self.parent.hi
        for move in candidate:
            if move.page is not page:
                page, lo, hi = move.page, 0, len(move.page.text)
            yield move, lo, hi
            lo = (
                page.starts[move.first]
                if move.step.op is Op.UNTIL or move.first > move.last
                else page.ends[move.last]
            )
            if move.step.op in (Op.INTO, Op.INTO_EACH):
                hi = page.close(page.names[move.last], lo, hi)

    def first_early(self, candidate: Candidate) -> int | None:
        """Return the number of the first move that matches before its place."""
        for number, (move, lo, _) in enumerate(self._origins(candidate)):
            if move.step.op in (Op.TO, Op.UNTIL, Op.INTO) and move.page.count(
                move.step.landmark, lo, move.begin
            ):
                return number
        return None

    def risk(self, candidate: Candidate) -> float:
        """Estimate how easily the rule goes wrong elsewhere, as by seeking a common landmark from afar."""
        total = 0.0 if candidate or self.parent.lo else 1.2  # What happens to come first on a page.
        for move, lo, hi in self._origins(candidate):
            total += move.risk
            if move.named is not None:
                alone = move.page.count(move.step.landmark, lo, hi) == 1 or move.step.op is Op.INTO_EACH
                commonness = (0.1 if alone else 0.45) if move.named else (0.4 if alone else 0.8)
                total += commonness * log2(2 + max(0, move.first - move.page.index(lo))) / 3
                total += 0.3 * (not alone and move.first - move.page.index(lo) > 8)
                total += 0.35 * self._searches_data(move, lo)
        terminals = (terminal for move in candidate for terminal in move.step.landmark)
        named = Signal.NAMES in self.setting and any(mentions(one, self.name) for one in terminals)
        return total - _NAME_BONUS * named

    def _searches_data(self, move: Move, lo: int) -> bool:
        """Say whether a move seeks punctuation or a wildcard past another value, which may hold one."""
        if move.named or move.first > move.last or any(isinstance(one, Tag) for one in move.step.landmark):
            return False
        skipped = range(move.page.index(lo), move.first)[-40:]
        return any((move.page, at) in self.setting.data for at in skipped)

    def refine(self, candidate: Candidate, number: int) -> Iterator[Candidate]:
        """Yield the landmark and topology refinements of one move."""
        before, move, after = candidate[:number], candidate[number], candidate[number + 1 :]
        page, lo = move.page, list(self._origins(candidate))[number][1]
        floor = page.index(lo)
        for longer in self._longer(move, floor, after):
            yield (*before, longer, *after)
        for anchor in self.anchors(page):
            if anchor.begin >= lo and anchor.last < move.first:
                yield (*before, anchor, move, *after)
        single = move.first == move.last
        earlier = (
            [at for at in page.indexes(move.step.landmark) if floor <= at < move.first] if single else []
        )
        if 1 <= len(earlier) <= _MAX_REPEATS and Signal.BREADTH in self.setting:
            # Counting is the way to a table's column, and a poor second anywhere else.
            risk = 0.02 if page.names[move.first] in ("td", "th") and move.first - earlier[0] < 400 else 0.5
            counted = [Move(Step(Op.TO, move.step.landmark), page, at, at, risk, None) for at in earlier]
            counted[0] = counted[0]._replace(risk=move.risk, named=move.named)
            yield (*before, *counted, move._replace(risk=0.3, named=None), *after)

    def _longer(self, move: Move, floor: int, after: Candidate) -> Iterator[Move]:
        (op, landmark), page = move.step, move.page
        if len(landmark) >= _MAX_LANDMARK or move.first > move.last or op is Op.JSON:
            return
        if move.first > floor and op is not Op.UNTIL:
            for choice in choices(page, move.first - 1, self.setting):
                yield self._with(
                    move._replace(first=move.first - 1), Step(op, (choice.terminal, *landmark)), choice
                )
        if op is Op.UNTIL:
            ceiling = min(self.place.last + 2, page.index(self.region(page).hi))
        else:
            ceiling = after[0].first if op is Op.TO and after and after[0].page is page else 0
        if move.last + 1 < ceiling:
            for choice in choices(page, move.last + 1, self.setting):
                yield self._with(
                    move._replace(last=move.last + 1), Step(op, (*landmark, choice.terminal)), choice
                )

    def tightened(self, candidate: Candidate, number: int) -> Iterator[Candidate]:
        """Yield a move with tokens for its wildcards, then also merged with one that follows at once."""
        before, move, after = candidate[:number], candidate[number], candidate[number + 1 :]
        if move.step.op not in (Op.TO, Op.UNTIL) or move.first > move.last:
            return
        own = (choices(move.page, at, self.setting)[0].terminal for at in range(move.first, move.last + 1))
        pairs = zip(move.step.landmark, own, strict=True)
        literal = Step(
            move.step.op, tuple(token if isinstance(old, Wildcard) else old for old, token in pairs)
        )
        for step in (move.step, literal):
            yield (*before, move._replace(step=step), *after)
            if after and after[0].step.op is Op.TO and move.last + 1 == after[0].first <= after[0].last:
                merged = Step(Op.TO, step.landmark + after[0].step.landmark)
                yield (*before, move._replace(step=merged, last=after[0].last), *after[1:])

    def _with(self, move: Move, step: Step, added: Choice) -> Move:
        # Two start tags in a row stop matching as soon as a page puts a heading between them.
        nested = sum(isinstance(one, Tag) and one.name[0] != "/" for one in step.landmark) > 1
        risk = move.risk + _TOKEN_RISK + added.risk + 0.3 * (nested and isinstance(added.terminal, Tag))
        return move._replace(step=step, risk=risk, named=move.named or added.named)

    def anchors(self, page: Page) -> list[Move]:
        """List the landmarks that may go before a move: near tokens, enclosing elements and captions."""
        if page not in self._anchors:
            seen = self.place.seen_from(page)
            assert seen
            target, floor = seen.first, self.floor(page)
            near = range(max(floor, target - (14 if Signal.BREADTH in self.setting else 60)), target)
            found = [move for at in near for move in self.moves(page, at, self.passing(page, at))]
            found += [move for at in near for move in self.spaces(page, at)]
            if Signal.BREADTH in self.setting:
                tags = page.tags_between(floor, near.start)
                far = [at for at in page.ancestors(target) if floor <= at < near.start][:8]
                far += [at for at in tags[-30:] if "=" in page.tokens[at] and at not in far][-4:]
                found += [
                    move
                    for at in far
                    for move in sorted(
                        self.moves(page, at, self.passing(page, at)), key=lambda move: move.risk
                    )[:4]
                ]
                found += self._captions(page, floor, target, tags)
            self._anchors[page] = found
        return self._anchors[page]

    def _captions(self, page: Page, floor: int, target: int, tags: list[int]) -> Iterator[Move]:
        """Yield the last few texts before the place, and the last heading, each as one landmark."""
        lasts: list[int] = []
        at = page.word_before(target)
        while at >= floor and len(lasts) < 4:
            lasts.append(at)
            at = page.word_before(page.run_start(at))
        lasts += [page.word_before(at) for at in tags[-300:] if page.names[at][1:] in HEADINGS][-1:]
        for last in lasts:
            start = max(floor, page.run_start(last))
            for first, stop in ((start, start), (max(start, last - 3), last), (max(start, last - 1), last)):
                literal = [c for at in range(first, stop + 1) for c in choices(page, at, self.setting)[:1]]
                if literal and not any(isinstance(choice.terminal, Wildcard) for choice in literal):
                    risk = _STEP_RISK + _TOKEN_RISK * (len(literal) - 1) / 2
                    risk += max(choice.risk for choice in literal)
                    step = Step(Op.TO, tuple(choice.terminal for choice in literal))
                    yield Move(step, page, first, stop, risk, any(choice.named for choice in literal))


def _is_word(choice: Choice) -> bool:
    """A value's own first word would only ever find that value again."""
    return isinstance(choice.terminal, str) and choice.terminal.isalnum()


def is_plain_text(page: Page, at: int) -> bool:
    """Say whether white space shows at a token: in `<pre>`, or on a page without markup."""
    around = [page.names[element] for element in page.ancestors(at)]
    return not around or "pre" in around or "textarea" in around


def spaces_at(page: Page, at: int) -> dict[Wildcard, re.Pattern[str]]:
    """Give the kinds of white space that mean something at a token. Any space parts two classes."""
    if page.host and page.host.step == Step(Op.ATTRIBUTE, ("class",)):
        return {SPACE: SPACES[SPACE]}
    return {space: holds for space, holds in SPACES.items() if space != SPACE and is_plain_text(page, at)}
