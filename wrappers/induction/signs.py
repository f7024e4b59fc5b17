"""Signs that a learned rule is wrong, from independent views: the tree, shapes and rivals."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from math import sqrt
from typing import NamedTuple

from wrappers.doubt import quote
from wrappers.extraction import is_excluded, read_record
from wrappers.induction.fields import FieldRule
from wrappers.induction.hierarchy import Outcome
from wrappers.induction.layouts import Layout
from wrappers.ranking.expectations import Expectation, expectation_of
from wrappers.ranking.items import describe_item
from wrappers.ranking.weights import chance
from wrappers.rules.apply import first
from wrappers.rules.regions import Region
from wrappers.rules.spans import Span, span_of
from wrappers.rules.syntax import Op, Tag
from wrappers.rules.values import text_of
from wrappers.suggestion import first_difference
from wrappers.tree import ListNode

_CLOSE_CALL = 2.0
"""A rival's score is no further than this behind."""
_TOSS_UP = 0.25
_HEADING = 45
"""Fewer letters than this between two rows are taken for a section's heading."""
_COMPARED_RIVALS = 4
_CONTRIVED = 6
"""A rule of so much risk is as contrived as any."""
_COMMON = 0.2
"""A sign has its full strength once so large a share of the values show it."""
COMPLAINTS = {
    "null": "Every label has it, but here it is missing",
    "shape": "{} lacks the pattern of the labels",
    "cut": "{} is only a part of its element, and each label was a whole one",
    "new_markup": "{} holds markup that no label held",
    "badge": "{} begins or ends with an element that no label held, which may be no part of it",
    "variant": "{} lacks the pattern of the labels, and has other markup",
    "seldom": "Every label has it, but here it is missing",
    "guessed": "{} stands where no label shows the field, and was taken for it by its form",
    "unlikely": "{} is unlike the labels",
    "contrived": "Its rule may fit the labels by chance; check {}",
    "twice": "Its row has another value after {}, and no labelled row has two",
    "left_out": "{} looks like a row, and is left out",
    "odd_row": "The row {} is unlike the labelled rows",
    "sub_heading": "{} reads like a sub-heading, and may or may not be a row",
    "between": "{} stands between two rows, and is left out",
}


class Sign(NamedTuple):
    """One kind of sign, with its first case: a value in a parent. `strength` is from 0 to 1."""

    name: str
    strength: float
    message: str = ""
    value: str | None = None
    parent: Region | None = None
    is_sure: bool = False
    """Whether it is a doubt whatever its weight."""


def complaint(name: str, value: str | None, count: int) -> str:
    return COMPLAINTS[name].format(quote(value)) + (f" ({count - 1:,} more like it)." if count > 1 else ".")


def strength(count: int, total: int) -> float:
    return sqrt(min(1, count / total / _COMMON))


def _summed(name: str, cases: Sequence[tuple[str | None, Region]], total: int) -> list[Sign]:
    return [
        Sign(name, strength(len(cases), total), complaint(name, value, len(cases)), value, parent)
        for value, parent in cases[:1]
    ]


def expectation(learned: FieldRule) -> Expectation:
    appraiser, options = learned.appraiser, learned.chosen[: len(learned.chosen) - learned.guessed]
    pairs = (pair for option in options for pair in zip(option.labelled, appraiser.labelled, strict=True))
    return expectation_of(
        [appraiser.look(span, parent) for span, parent in pairs if span], appraiser.has_nulls
    )


def field_signs(learned: FieldRule, rows: set[Region] | None) -> Iterator[Sign]:
    """`rows` are the parents that turned out to be rows, or None for pages."""
    appraiser, chosen, expected = learned.appraiser, learned.chosen, expectation(learned)
    places = [n for n, parent in enumerate(appraiser.others) if rows is None or parent in rows]
    if not chosen or not places:
        return
    taken = {n: next((option for option in chosen if option.matched[n]), chosen[0]) for n in places}
    looks = {n: appraiser.look(span, appraiser.others[n]) for n in places if (span := taken[n].values[n])}
    texts = {n: looks[n].text if n in looks else None for n in places}

    def summed(name: str, found: Sequence[int]) -> list[Sign]:
        return _summed(name, [(texts[n], appraiser.others[n]) for n in found], len(places))

    for name in ("cut", "new_markup"):
        yield from summed(name, [n for n, look in looks.items() if name in expected.signs_of(look)])
    known = set(expected.inner)
    badged = [n for n, look in looks.items() if not look.edges <= known]
    is_sure = _share_an_end({looks[n].text for n in badged})
    yield from (sign._replace(is_sure=is_sure) for sign in summed("badge", badged))
    yield from summed(
        "variant", [n for n, look in looks.items() if expected.sign_of(look.text) and expected.signs_of(look)]
    )
    if expected.always and 2 * len(looks) < len(places):
        yield from summed("seldom", [n for n in places if n not in looks])
    guesses = chosen[len(chosen) - learned.guessed :]
    yield from (
        sign._replace(is_sure=True) for sign in summed("guessed", [n for n in looks if taken[n] in guesses])
    )
    misses = {n: 1 - appraiser.chances[n].get(texts[n], 0) for n in places}
    worst = max(places, key=misses.__getitem__)
    likeliest = max(
        appraiser.chances[worst].items(), key=lambda pair: (pair[0] != texts[worst], bool(pair[0]), pair[1])
    )
    if likeliest[0] and likeliest[0] != texts[worst] and likeliest[1] > appraiser.chances[worst][None]:
        message = _rivalry(texts[worst], likeliest[0])
    else:
        message = complaint("unlikely", texts[worst], max(1, sum(miss > 0.5 for miss in misses.values())))
    case = message, texts[worst], appraiser.others[worst]
    yield Sign("unlikely", misses[worst], *case)
    yield Sign("unlikely_share", sum(misses.values()) / len(misses), *case)
    # These speak of the rule alone, so any label beyond the usual few answers them.
    if len(appraiser.labelled) <= (1 if rows is None else 3):
        case = complaint("contrived", texts[worst], 1), *case[1:]
        yield Sign("part", not expected.whole, *case)
        yield Sign("optional", appraiser.has_nulls, *case)
        yield Sign(
            "contrived", max(0, min(1, float(sum(option.risk for option in chosen)) / _CONTRIVED)), *case
        )
    if rows is not None and not any(
        _again(learned, *pair) for pair in zip(chosen[0].labelled, appraiser.labelled, strict=True)
    ):
        yield from summed(
            "twice", [n for n in looks if _again(learned, taken[n].values[n], appraiser.others[n])]
        )
    best = chosen[0].score()
    for rival in (each for each in learned.rivals if best - each.score() < _CLOSE_CALL):
        theirs = appraiser.texts(rival)
        if differing := [n for n in places if theirs[n] and theirs[n] != texts[n]]:
            n = differing[0]
            nearness = strength(len(differing), len(places)) * min(
                1, 1 - float(best - rival.score()) / _CLOSE_CALL / 2
            )
            # A page shows the label in two places, and on another page the two differ: only the user knows.
            is_toss_up = rows is None and appraiser.chances[n].get(theirs[n], 0) > _TOSS_UP
            message = _rivalry(texts[n], theirs[n])
            yield Sign("rival", nearness, message, texts[n], appraiser.others[n], is_toss_up)
            break


def _share_an_end(texts: set[str]) -> bool:
    """Say whether several texts all begin, or all end, with one word of letters."""
    words = [text.split() for text in texts if text]
    ends = ({each[0] for each in words}, {each[-1] for each in words})
    return len(words) > 1 and any(len(end) == 1 and min(end).isalpha() for end in ends)


def _again(learned: FieldRule, value: Span | None, row: Region) -> bool:
    """Say whether a rule that enters a named element finds another value in the rest of the row."""
    start = learned.rule[0].start
    if not value or not start or start[0].op is not Op.INTO or value.page is not row.page:
        return False
    (*_, tag), after = start[0].landmark, value.page.ends[value.last]
    other = span_of(first(learned.rule[:1], row._replace(lo=after, tag=after))) if row.lo < after else None
    return isinstance(tag, Tag) and bool(tag.attributes and other and other.text != value.text)


def _rivalry(own: str | None, other: str | None) -> str:
    return f"Another rule fits as well, and gives {quote(other)} for {quote(own)}."


def list_signs(outcome: Outcome, layout: Layout) -> Iterator[Sign]:
    node = outcome.node
    assert isinstance(node, ListNode)
    labelled = [row for fit in layout.fits for row in fit.rows]
    rows = [*labelled, *outcome.rows]
    odds = {item: own for each in layout.odds for item, own in each.items()}
    kept = sorted((chance(odds[row]), n) for n, row in enumerate(outcome.rows) if row in odds)
    if kept:
        least, row = kept[0][0], outcome.rows[kept[0][1]]
        count = max(1, sum(own < 0.5 for own, _ in kept))
        yield Sign("odd_row", 1 - least, complaint("odd_row", text_of(row), count), text_of(row), row)
    strays = [item for fit in layout.fits for item in fit.strays]
    if left := sorted(_left_out(node, odds, rows, strays), key=lambda item: -odds[item]):
        likely, text = [item for item in left if odds[item] > 0], text_of(left[0])
        message = complaint("left_out", text, max(1, len(likely)))
        yield Sign("left_out", chance(odds[left[0]]), message, text, left[0], is_sure=bool(likely))
    are_rows = set(rows)
    gaps = [gap for items in layout.items for gap in _gaps([item for item in items if item in are_rows])]
    known = [gap for fit in layout.fits for gap in _gaps(fit.rows)]
    gaps = [gap for gap in gaps if not is_excluded(node.unless, gap)] if not known else []
    long = [gap for gap in gaps if sum(map(str.isalpha, text_of(gap) or "")) > _HEADING]
    yield from _summed("between", [(text_of(gap), gap) for gap in long], len(rows))
    if node.plain and layout.likeness:
        titles = [row for row in outcome.rows if layout.likeness.is_title(describe_item(row))]
        titles += [gap for gap in gaps if gap not in long]
        yield from _summed("sub_heading", [(text_of(title), title) for title in titles], len(rows))
    yield from _rival_lists(outcome)


def _left_out(
    node: ListNode, odds: dict[Region, float], rows: Sequence[Region], strays: Sequence[Region]
) -> Iterator[Region]:
    """Yield the items that other rules find, and that are no part or copy of a row or of a labelled stray."""
    taken = sorted((id(row.page), row.tag, row.hi) for row in (*rows, *strays))
    texts = {text_of(row) for row in rows}
    for item, own in odds.items():
        if own > -3 and not is_excluded(node.unless, item):
            overlaps = any(page == id(item.page) and lo < item.hi and item.tag < hi for page, lo, hi in taken)
            if not overlaps and text_of(item) not in texts:
                yield item


def _gaps(rows: Sequence[Region]) -> Iterator[Region]:
    """Yield the stretches with words that lie between rows."""
    for one, following in pairwise(rows):
        gap = one._replace(lo=one.hi, hi=following.tag, tag=one.hi)
        if one.page is following.page and (span := span_of(gap)) and any(map(str.isalpha, span.text[:200])):
            yield gap


def _rival_lists(outcome: Outcome) -> Iterator[Sign]:
    name = outcome.node.name
    close = [pair for pair in outcome.rivals[:_COMPARED_RIVALS] if pair[0] <= _CLOSE_CALL]
    for parent in outcome.parents if close and len(outcome.rows) < 1000 else ():
        mine = read_record((outcome.node,), parent, text_of)[name]
        for shortfall, rival in close:
            if (theirs := read_record((rival,), parent, text_of)[name]) and mine != theirs:
                own, other = first_difference(mine, theirs)
                yield Sign(
                    "rival_list", min(1, 1 - float(shortfall) / _CLOSE_CALL / 2), _rivalry(own, other), own
                )
                return
