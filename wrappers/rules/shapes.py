r"""The shape of a list's item: one regular expression for every item that the rules would read alike.

The rules are run on a sample item, and each search is recorded. The tokens that a search looked at
closely are *pinned*; the gaps between them may hold anything that no search through them was after.
With `SkipUntil(<b>)` for items and `SkipTo($) ... Close(<b>)` for a field, the sample

    <b>$253</b> in stock<br>

has roughly the shape `<b>[^<$]*\$([^<]*)</b>`, and then anything up to the next `<b>`. On any text that
matches, each search has the same outcome as on the sample, and so the groups hold the values.
"""

from __future__ import annotations

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple, NoReturn, cast

from wrappers.page.markup import BETWEEN, TOKEN, attributes, tag_name
from wrappers.page.noise import has_noise
from wrappers.rules.apply import element_of, first, matches
from wrappers.rules.interpreted import Page
from wrappers.rules.patterns import (
    NAME,
    REGULAR,
    VALUE,
    NoPatternError,
    enders,
    openers,
    passing,
    passing_text,
    require,
    token_pattern,
)
from wrappers.rules.regions import Match, Region, Searchable
from wrappers.rules.syntax import Disjunct, Landmark, Op, Rule, Step, Tag, Terminal, Wildcard
from wrappers.rules.terminals import SPACES, acceptor, is_tag

_MAX_PINS = 120
_REGULAR_TAG = re.compile(f"</?{NAME}{REGULAR}")
_ATTRIBUTE = re.compile(rf"(\s++({NAME}))(?:=({VALUE}))?")
_HOLES = {'"': '"{}[^"]*+{}"', "'": "'{}[^']*+{}'"}
_BARE_HOLE = r"""{}[^\s<>"']++{}"""


class Shape(NamedTuple):
    match: Callable[[str, int, int], re.Match[str] | None]
    """Matches from an item's landmark up to that of the next, or to the end of the section."""
    groups: tuple[int, ...]
    """An empty group, and then the group of each field's markup, or of its attribute as written."""


def shape_of(sample: str, items: Disjunct, fields: Sequence[Rule]) -> Shape | None:
    """Generalise a text that runs from one item's landmark, which is a single tag, to the next."""
    try:
        return _shape(sample, items, fields)
    except NoPatternError:
        return None


def item_at(page: Searchable, step: Step, found: Match, hi: int) -> tuple[Region, Match | None]:
    """Return the item that `step` has found, and the landmark of the next."""
    begin, tag, lo = found
    if step.op is Op.TO or step.op is Op.UNTIL:
        following = page.find(step.landmark, lo, hi)
        end = following[0] if following else hi
        return Region(page, lo, end, tag) if step.op is Op.TO else Region(page, begin, end, begin), following
    end = page.close(element_of(step.landmark), lo, hi)
    return Region(page, lo, end, tag), page.find(step.landmark, end, hi)


def attribute_of(rule: Rule) -> str | None:
    """Name the attribute whose value a shape's group holds for this field, if it holds one."""
    last = rule[0].start[-1:] if rule else ()
    return str(last[0].landmark[0]) if last and last[0].op is Op.ATTRIBUTE else None


def _shape(sample: str, items: Disjunct, fields: Sequence[Rule]) -> Shape:
    step, rest = items.start[0], Disjunct(items.start[1:], items.end)
    # A space after each token tells the end of one from the start of the next. The first tag, repeated,
    # stands for that of the next item.
    trace = _Trace(TOKEN.sub(r"\g<0> ", sample) + next(TOKEN.finditer(sample))[0])
    found = trace.find(step.landmark, 0, len(trace.text))
    if not found or found[0]:
        raise NoPatternError
    item, following = item_at(trace, step, found, len(trace.text))
    require(following and following[0] == trace.page.starts[-1])
    require(step.op is Op.UNTIL or not trace.find(step.landmark, item.lo, item.hi))
    require(len(rows := list(matches(rest, item))) == 1 and rows[0].page is trace)

    spans: dict[str, tuple[int, int]] = {}
    read: dict[int, dict[str, str]] = defaultdict(dict)
    for n, rule in enumerate(fields):
        if value := first(rule, rows[0]):
            require(attribute_of(rule) == (value.page.name if isinstance(value.page, _Attribute) else None))
            if isinstance(value.page, _Attribute):
                require(read[value.page.tag].setdefault(value.page.name, f"f{n}") == f"f{n}")
            elif value.lo < value.hi:
                spans[f"f{n}"] = trace.peel(value.lo, value.hi)
    head = token_pattern(step.landmark[0])
    after = head.surely if cast("Tag", step.landmark[0]).attributes else head.maybe
    pattern = re.compile(rf"(){_pattern(trace, _brackets(spans), read)}(?={after}|\Z)")
    require(pattern.fullmatch(sample))
    return Shape(pattern.match, (1, *(pattern.groupindex.get(f"f{n}", 1) for n in range(len(fields)))))


class _Trace:
    """A page that records what the searches over it depend on. Tokens are known by their index."""

    def __init__(self, text: str) -> None:
        self.text, self.page = text, Page(text)
        self.pins: set[int] = set()
        self.joined: set[int] = set()
        """Pins that must come right after the token before them."""
        self.scans: list[tuple[int, int, Terminal | frozenset[str]]] = []
        """The offsets between which a search was after a terminal, or after tags of these names."""
        self.terminals: set[Terminal] = set()

    def find(self, landmark: Landmark, lo: int, hi: int) -> Match | None:
        require(landmark[0] not in SPACES)
        found = self.page.find(landmark, lo, hi)
        self._scan(landmark, lo, found[0] + 1 if found else hi, hi)
        return found

    def find_last(self, landmark: Landmark, lo: int, hi: int) -> Match | None:
        require(landmark[0] not in SPACES)
        self._scan(landmark, lo, hi, hi)
        return self.page.find_last(landmark, lo, hi)

    def close(self, name: str, lo: int, hi: int) -> int:
        end, bounds = self.page.close(name, lo, hi), openers([name]) | enders([name])
        self.scans.append((lo, end, bounds))
        self.pins.update(at for at in self._between(lo, min(end + 1, hi)) if self.page.names[at] in bounds)
        return end

    def embedded(self, tag: int, lo: int, step: Step) -> _Attribute:
        require(step.op is Op.ATTRIBUTE)
        return _Attribute(bisect_left(self.page.starts, tag), str(step.landmark[0]))

    def peel(self, lo: int, hi: int) -> tuple[int, int]:
        """Leave out the tags around a value that is otherwise plain text, so that none need stripping."""
        inside, page = self._between(lo, hi), self.page
        words = [at for at in inside if not page.names[at]]
        if not words or "<" in self.text[page.starts[words[0]] : page.ends[words[-1]]]:
            return lo, hi
        # In a shape an attribute may have any value, and some values make their element noise.
        named = {name for at in inside for name in attributes(page.tokens[at])}
        if not named.isdisjoint(("class", "style", "role")) or has_noise(self.text[lo:hi]):
            return lo, hi
        before, after = range(inside.start, words[0]), range(words[-1] + 1, inside.stop)
        joined = [at for at in before if page.starts[at] > lo] + [
            at + 1 for at in after if page.ends[at] < hi
        ]
        if not all(self.text[page.ends[at - 1] : page.starts[at]].isspace() for at in joined):
            return lo, hi
        self.pins.update(before, after)
        self.joined.update(joined)
        return page.ends[before[-1]] if before else lo, page.starts[after[0]] if after else hi

    def _refuse(self, *_: object) -> NoReturn:
        raise NoPatternError

    find_above = _refuse
    tables = property(_refuse)

    def _scan(self, landmark: Landmark, lo: int, stop: int, hi: int) -> None:
        """Pin each attempt at the landmark before `stop`, up to the token at which it fails."""
        self.scans.append((lo, stop, landmark[0]))
        self.terminals.update(landmark)
        tokens, last = self.page.tokens, self._between(lo, hi).stop
        for begin in self._between(lo, stop):
            for at, terminal in enumerate(landmark, begin):
                fits = at < last and acceptor(terminal)(tokens[at])
                if fits or at > begin:
                    self.pins.add(at)
                if at > begin:
                    self.joined.add(at)
                if not fits:
                    break

    def _between(self, lo: int, hi: int) -> range:
        return range(bisect_left(self.page.starts, lo), bisect_left(self.page.starts, hi))


@dataclass(eq=False)
class _Attribute:
    """The value of an attribute. A shape can take it whole, but not search in it."""

    tag: int
    name: str
    text: str = ""

    def _refuse(self, *_: object) -> NoReturn:
        raise NoPatternError

    find = find_last = find_above = close = embedded = _refuse
    tables = property(_refuse)


def _brackets(spans: dict[str, tuple[int, int]]) -> dict[int, str]:
    """Give the groups' brackets at each offset. Values may hold one another, but not overlap."""
    ordered = sorted(spans, key=lambda name: (spans[name][0], -spans[name][1]))
    require(not any(b[0] < a[1] < b[1] for a, b in combinations(map(spans.__getitem__, ordered), 2)))
    brackets: dict[int, str] = defaultdict(str)
    for name in ordered:
        brackets[spans[name][0]] += f"(?P<{name}>"
        brackets[spans[name][1]] += ")"
    return brackets


def _pattern(trace: _Trace, brackets: dict[int, str], read: dict[int, dict[str, str]]) -> str:
    require(len(trace.pins) <= _MAX_PINS)
    page, pattern, lo = trace.page, "", 0
    for at in sorted(trace.pins):
        hi = page.starts[at]
        if at:
            pattern += _gap(trace, lo, hi, is_blank=at in trace.joined)
        pattern += brackets[hi]
        if at < len(page.tokens) - 1:
            token, lo = page.tokens[at], page.ends[at]
            pin = _tag(token, trace.terminals, read[at]) if is_tag(token) else _word(token, trace.terminals)
            pattern += pin + brackets[lo]
    return pattern


def _gap(trace: _Trace, lo: int, hi: int, *, is_blank: bool) -> str:
    """Match what may stand between two pins. It holds markup only if the sample does, which is quicker."""
    sample = trace.text[lo:hi]
    if is_blank:
        return r"\s*+" if sample.isspace() else BETWEEN
    sought = dict.fromkeys(what for begin, end, what in trace.scans if begin <= lo < end)
    stops = [token_pattern(what) for what in sought if not isinstance(what, frozenset)]
    if "<" not in sample:
        return passing_text(stops)
    return passing(stops, frozenset(name for what in sought if isinstance(what, frozenset) for name in what))


def _word(token: str, terminals: set[Terminal]) -> str:
    """Match this token, or any number if no terminal can tell one from another."""
    words = [terminal for terminal in terminals if not isinstance(terminal, Tag)]
    tells = any(word.pattern if isinstance(word, Wildcard) else word.isdecimal() for word in words)
    pattern = token_pattern(Wildcard("Numeric") if token.isdecimal() and not tells else token)
    return pattern.edge + pattern.surely


def _tag(token: str, terminals: set[Terminal], read: dict[str, str]) -> str:
    """Match tags written like this one, whatever their values, that the same terminals accept."""
    name = tag_name(token)
    require(_REGULAR_TAG.fullmatch(token) and name not in ("script", "style"))
    pattern, lo = "", 0
    for terminal in terminals:
        if isinstance(terminal, Tag) and terminal.name == name and terminal.attributes:
            test = token_pattern(terminal)
            pattern += f"(?={test.surely})" if acceptor(terminal)(token) else f"(?!{test.maybe})"
    for attribute in _ATTRIBUTE.finditer(token):
        pattern += re.escape(token[lo : attribute.end(1)])
        group, lo = read.pop(attribute[2].lower(), None), attribute.end()
        if value := attribute[3]:
            brackets = (f"(?P<{group}>", ")") if group else ("", "")
            pattern += "=" + _HOLES.get(value[0], _BARE_HOLE).format(*brackets)
    return pattern + re.escape(token[lo:])
