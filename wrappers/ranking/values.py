"""How likely each value that some rule finds in an unlabelled parent is to be the field's.

A value is described by facts: the elements around it, the words beside it and its own shape. Each fact
in which it differs from the labels counts against it, but only as far as the labels' fact recurs on the
site at all: the others were accidents of the labelled page.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from math import exp
from typing import NamedTuple

from wrappers.page.captions import ARROWS, NEXT, is_caption
from wrappers.page.images import is_set
from wrappers.page.markup import HEADINGS, attributes, opening
from wrappers.page.noise import Keep, shown
from wrappers.ranking.traits import Traits, marks, shape_of, stretch, surroundings
from wrappers.ranking.weights import FIXED, VALUE
from wrappers.rules.interpreted import Page
from wrappers.rules.regions import Region
from wrappers.rules.spans import Span, filled, span_of
from wrappers.rules.syntax import Op

_TELLING = frozenset(
    {
        "caption",
        "column",
        "nesting",
        "link_text",
        "page_link_text",
        "goes_on",
        "host",
        "medium",
        "element",
        "one_link",
        "word_start",
        "word_end",
    }
)
"""The facts that count in full even for a value in the same named element as the labels."""
_SLACK = 0.9
"""How far the log of a value's length may differ from the labels' at no cost."""
_LONGEST = 1500
_RAISED_DIGIT = re.compile(r"\d<sup>\d</", re.IGNORECASE)
_ONWARD = "next"
"""The link text of every link to a next page. That it recurs needs no proof."""
_JOINERS = frozenset(".,:/-_'’")


class Look(NamedTuple):
    text: str
    facts: dict[str, Hashable]
    around: Traits
    inner: frozenset[str]
    """The kinds of element in it."""
    is_whole: bool
    """Whether it is all of an element or an attribute."""
    edges: frozenset[str]
    """The kinds of named element that hold only its first or last words, as a badge does."""


class Likeness:
    """Compares looks with those of a field's labels."""

    def __init__(self, labels: Sequence[Look], found: Sequence[Iterable[Look]]) -> None:
        """`found` holds all that any candidate finds in each unlabelled parent."""
        self.labels = labels
        self._known: dict[str, set[Hashable]] = defaultdict(set)
        for label in labels:
            for kind, fact in label.facts.items():
                self._known[kind].add(fact)
        agreeing, recurring = Counter[str](), Counter[Hashable]()
        for looks in [*found, *([label] for label in labels)]:
            agreeing.update(
                {k for look in looks for k, fact in look.facts.items() if fact in self._known.get(k, ())}
            )
            recurring.update({trait for look in looks for trait in look.around})

        def trust(count: int) -> float:
            return min(1, 1.6 * (count - 0.5) / (len(found) + len(labels)))

        if self._known.get("page_link_text") == {_ONWARD}:
            agreeing["page_link_text"] = len(found) + len(labels)
        self._shares = [
            (kind, facts, trust(agreeing[kind]) * (FIXED.mixed_labels if self._is_mixed(kind) else 1))
            for kind, facts in self._known.items()
        ]
        distinct = list({id(label.around): label.around for label in labels}.values())[:8]
        self._around = [{t: share * trust(recurring[t]) for t, share in each.items()} for each in distinct]
        self._lengths = min(len(label.text) for label in labels), max(len(label.text) for label in labels)
        self._inner = frozenset[str]().union(*(label.inner for label in labels))
        self._whole = {label.is_whole for label in labels}

    def _is_mixed(self, kind: str) -> bool:
        return len(self._known[kind]) > 1 or any(kind not in label.facts for label in self.labels)

    def is_cut(self, look: Look) -> bool:
        return not look.is_whole and False not in self._whole

    def has_new_markup(self, look: Look) -> bool:
        return not look.inner <= self._inner

    def log_odds(self, look: Look) -> float:
        facts, weights = look.facts, vars(VALUE)
        lesser = FIXED.same_element if facts.get("element", ()) in self._known.get("element", ()) else 1
        total: float = VALUE.bias + VALUE.around * min(
            sum(share for trait, share in each.items() if trait not in look.around) for each in self._around
        )
        for kind, known, share in self._shares:
            if facts.get(kind) not in known:
                total += weights[kind] * (share if kind in _TELLING else share * lesser)
        if "caption" in facts and len(captions := self._known.get("caption", ())) == 1:
            total += VALUE.other_caption * (facts["caption"] not in captions)
        total += VALUE.stretch * (lesser * max(0, stretch(len(look.text), *self._lengths) - _SLACK))
        is_line = facts["opens_line"] and facts["closes_line"]
        total += VALUE.more_lines * (bool(facts["lines"]) and True not in self._known["lines"])
        total += (VALUE.cut_at_line if is_line else VALUE.cut) * self.is_cut(look) + VALUE.uncut * (
            look.is_whole and True not in self._whole
        )
        total += VALUE.same_text * (len(self.labels) == 1 and look.text == self.labels[0].text)
        return total + VALUE.new_markup * self.has_new_markup(look)


def chances(candidates: Mapping[Span, tuple[str, float]]) -> dict[str | None, float]:
    """Share out the chance among one parent's texts, and None, given each place's text and log-odds.

    Places that agree on a text add up.
    """
    odds: dict[str | None, float] = defaultdict(float, {None: 1.0})
    for text, log_odds in candidates.values():
        odds[text] += exp(min(30, log_odds))
    total = sum(odds.values())
    return {text: own / total for text, own in odds.items()}


def value_look(span: Span, parent: Region, keep: Keep) -> Look:
    page, first, last = span
    is_long = last - first > _LONGEST
    markup = page.text[page.starts[first] : page.ends[first + _LONGEST if is_long else last]]
    text = shown(markup, keep) if last - first < 200 else span._replace(last=min(last, first + _LONGEST)).text
    is_inside = page is parent.page and span.within(parent)
    floor, ceiling = (page.index(parent.lo), page.index(parent.hi)) if is_inside else (0, len(page.tokens))
    tags = page.tags_between(first, min(last, first + 200))
    ends = set(page.ancestors(first)) ^ set(page.ancestors(last)) if tags else ()
    span = _, first, last = _with_noise(span, floor, keep)
    before, after = page.word_before(first), page.word_after(last)
    holders = [at for at in page.ancestors(first) if at >= floor - 1]
    elements = filled(span, floor)
    facts = shape_of(text) | {
        "tag": page.names[holders[0]] if holders else "",
        "path": tuple(page.names[at] for at in holders),
        "lines": page.breaks(first, last),
        "balanced": page.element_at(first) is page.element_at(last),
        "brackets": text.count("(") - text.count(")"),
        "opens_line": before < floor or page.breaks(before, first),
        "closes_line": after >= ceiling or page.breaks(last, after),
        "opens_text": before < floor or before < first - 1,
        "closes_text": after >= ceiling or after > last + 1,
        "word_start": _splits_word(page, first - 1, -1),
        "word_end": _splits_word(page, last, 1),
        "medium": page.host and (page.host.step.op, "src" in str(page.host.step.landmark[0])),
    }
    named = [
        (page.names[at], own)
        for at in elements
        if (own := marks(page.tokens[at])) or page.names[at] in HEADINGS
    ]
    facts["goes_on"] = any(page.names[at] == "p" and _is_followed(page, at) for at in elements)
    if named:
        facts["element"] = named[0]
    if page.names[first - 1] == "a" and page.end_of(first - 1) == last + 1:
        facts["one_link"] = True  # Where the label is one link, several links are several values.
    elif not any(page.names[at] == "a" for at in tags):
        facts["one_link"] = True if elements else None
    if cells := [at for at in holders if page.names[at] in ("td", "th") and at in page.ancestors(last)]:
        facts |= {"column": _column(page, cells[-1]), "nesting": len(cells)}
    if after < ceiling:
        is_unit = after > last + 1 and page.tokens[after].isalpha()
        facts["next_line" if facts["closes_line"] else "unit" if is_unit else "next"] = page.tokens[after]
    if before >= floor:
        # An element that names itself, and is the only one of its kind, needs no caption.
        facts |= _before(
            page, before, first, floor, any(_is_unique(page, at, floor, ceiling) for at in elements)
        )
    around, is_whole = surroundings(page, holders), bool(elements)
    if host := page.host:
        outer = host.page
        facts["host"] = outer.names[host.tag], marks(opening(outer.tokens[host.tag]))[:3]
        if host.step.op is Op.ATTRIBUTE:
            around, is_whole = (
                surroundings(outer, outer.ancestors(host.tag)),
                before < 0 and (after == len(page.tokens) or is_set(str(host.step.landmark[0]))),
            )
            is_in_row = parent.lo > 0
            facts["link_text" if is_in_row else "page_link_text"] = _link_text(outer, host.tag, is_in_row)
    facts = {kind: fact for kind, fact in facts.items() if fact is not None}
    inner = frozenset(_kind(page, at) for at in tags if page.names[at][0] != "/")
    edges = frozenset(_kind(page, at) for at in ends if marks(page.tokens[at]))
    return Look(text, facts, around, inner, is_whole, edges)


def _with_noise(span: Span, floor: int, keep: Keep) -> Span:
    """Widen a value to the element of which it is all but the noise. A raised digit may be a power."""
    page, widest = span.page, span
    for at in page.ancestors(span.first)[:3]:
        end = page.end_of(at)
        if at < floor - 1 or end >= len(page.tokens) or end - at > 200:
            break
        inside = Region(page, page.ends[at], page.starts[end], page.starts[at])
        if span_of(inside, keep) != span or _RAISED_DIGIT.search(page.text, inside.lo, inside.hi):
            break
        widest = span_of(inside) or span
    return widest


def _kind(page: Page, tag: int) -> str:
    return page.names[tag] + "".join(marks(page.tokens[tag])[:1])


def role_of(place: Span) -> Hashable:
    """Say what a place is for, as far as its elements, its column and its caption show."""
    page, before = place.page, place.page.word_before(place.first)
    holders = tuple((page.names[at], marks(page.tokens[at])) for at in page.ancestors(place.first)[:2])
    cell = next((at for at in page.ancestors(place.first) if page.names[at] in ("td", "th")), None)
    return (
        holders,
        cell and _column(page, cell),
        before >= 0 and _before(page, before, place.first, 0, False).get("caption"),
    )


def _link_text(page: Page, tag: int, is_in_row: bool) -> str | None:
    """Give a link's first word. A page's own link may say where it leads by an attribute or an icon alone."""
    word, end = page.word_after(tag), page.end_of(tag)
    if not is_in_row and _leads_on(page.tokens[tag], page.tokens[word] if word < end else ""):
        return _ONWARD
    if word < end:
        return page.tokens[word]
    if is_in_row or page.names[tag] not in ("a", "link"):
        return None
    given = attributes(page.tokens[tag])
    icon = "".join(
        mark for at in page.tags_between(tag + 1, min(end, tag + 4)) for mark in marks(page.tokens[at])
    )
    return given.get("rel") or given.get("aria-label") or given.get("title") or icon or None


def _leads_on(tag: str, word: str) -> bool:
    given = attributes(tag)
    names = (word, given.get("rel", ""), given.get("aria-label", ""), *given.get("class", "").split())
    return word in ARROWS or any(map(NEXT.fullmatch, names))


def _is_followed(page: Page, element: int) -> bool:
    end = page.end_of(element)
    following = end + (end < len(page.tokens) and page.names[end] == f"/{page.names[element]}")
    return page.tokens[following : following + 1] == page.tokens[element : element + 1]


def _splits_word(page: Page, at: int, outward: int) -> bool:
    """Say whether no space follows a token, and a word or number goes on there, as in `3.|5`."""
    beyond = at + 1 if outward > 0 else at
    if not 0 <= at < len(page.tokens) - 1 or page.ends[at] != page.starts[at + 1]:
        return False
    further = beyond + outward
    if page.tokens[beyond] in _JOINERS and 0 <= further < len(page.tokens):
        lo, hi = sorted((beyond, further))
        return page.ends[lo] == page.starts[hi] and page.tokens[further].isalnum()
    return page.tokens[beyond].isalnum() and page.tokens[beyond].isascii()


def _is_unique(page: Page, at: int, floor: int, ceiling: int) -> bool:
    named = bool(marks(page.tokens[at])) or page.names[at] == "h1"
    return named and sum(floor <= twin < ceiling for twin in page.twins(at)[:500]) == 1


def _column(page: Page, cell: int) -> Hashable:
    at = page.tables.at(page.starts[cell])
    return at and (at.grid.names(at.row, at.column) or at.column + 1)


def _before(page: Page, before: int, first: int, floor: int, is_unique: bool) -> dict[str, Hashable]:
    """Describe the words before a value. They are telling if they look like its caption."""
    run = range(max(floor, page.run_start(before), before - 3), before + 1)
    words = [at for at in run if page.tokens[at].isalpha()]
    if not words and (earlier := page.word_before(before)) >= floor and page.tokens[earlier].isalpha():
        words = [earlier]
    facts: dict[str, Hashable] = {"sign_before": page.tokens[before]}
    if words and first - before <= 8:
        kind = "caption" if is_caption(page, words[-1]) and not is_unique else "words_before"
        facts[kind] = tuple(page.tokens[at].lower()[:4] for at in words[-2:])
    return facts
