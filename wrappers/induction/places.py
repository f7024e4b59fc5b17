"""Which of a label's occurrences are worth learning from, and how likely each is mere chance."""

from collections import Counter
from collections.abc import Sequence
from math import log2

from wrappers.induction.setting import Setting, Signal
from wrappers.induction.terminals import is_caption, marks, mentions
from wrappers.page.markup import LINK_ATTRIBUTES, opening
from wrappers.rules.interpreted import Page
from wrappers.rules.spans import Span, filled
from wrappers.rules.syntax import Op

_CONSIDERED = 300
_UNSEEN = 6.0


def rank_places(
    places: Sequence[Span], page: Page, near: Sequence[Span], name: str, setting: Setting
) -> dict[Span, float]:
    """Map places to their risk, the most promising first. `near` are the places of sibling fields."""
    places = places[:_CONSIDERED]
    if Signal.RISK not in setting:
        return dict.fromkeys(places, 0)
    # What stands whole in plain sight is what the user pasted; its copies in the head or a script may differ.
    shown = any(not _is_unseen(place, page) and not _looseness(place) for place in places)
    risks = {
        place: _looseness(place)
        + _surroundings(place, name, setting)
        + _is_unseen(place, page) * (_UNSEEN if shown else 0.5)
        + 0.05 * log2(2 + _distance(place, page, near))
        for place in places
    }
    # Each further place in like surroundings promises less: it is one more row of the same list.
    alike: Counter[object] = Counter()
    order = {}
    for place in sorted(risks, key=risks.__getitem__):
        tags = [place.page.tokens[at] for at in place.page.ancestors(place.first)[:2]]
        kind = place.page is page, *map(marks, map(opening, tags)), _looseness(place)
        order[place] = risks[place] + 0.4 * alike[kind]
        alike[kind] += 1
    return {place: risks[place] for place in sorted(order, key=order.__getitem__)}


def in_menu(place: Span) -> bool:
    """Say whether a place is one of many entries or links, as in a menu that names every possible value."""
    page = place.page
    for entry in filled(place, 0):
        if page.names[entry] in ("a", "li", "option"):
            above = page.ancestors(entry)[1:2]
            near = page.tags_between(entry - 80, entry + 80)
            if (
                sum(page.names[at] == page.names[entry] and page.ancestors(at)[1:2] == above for at in near)
                > 4
            ):
                return True
    return False


def _is_unseen(place: Span, page: Page) -> bool:
    if (host := place.page.host) and host.step.landmark[0] in LINK_ATTRIBUTES:
        return bool(_looseness(place))  # A person can copy a link's whole address.
    return place.page is not page or any(page.names[at] == "title" for at in page.ancestors(place.first)[:1])


def _looseness(place: Span) -> float:
    """Words and punctuation right beside a value suggest that it is only part of something."""
    page, first, last = place
    before = page.tokens[first - 1] if first and page.word_before(first) == first - 1 else ""
    after = page.tokens[last + 1] if page.word_after(last) == last + 1 < len(page.tokens) else ""
    return sum(1.0 if word.isalnum() else 0.3 for word in (before.strip(":"), after) if word)


def _surroundings(place: Span, name: str, setting: Setting) -> float:
    page, first, last = place
    before, after = page.word_before(first), page.word_after(last)
    around = [page.names[at] for at in page.ancestors(first)]
    risk = 0.15 * (after < len(page.tokens) and not page.breaks(last, after))
    risk += 2.5 * in_menu(place) + 0.8 * ("option" in around or "nav" in around) - 0.5 * ("h1" in around)
    if page.host and page.host.step.op is Op.ATTRIBUTE:
        risk += -1 if page.host.step.landmark[0] in LINK_ATTRIBUTES and not _looseness(place) else 0.3
        # A pager's numbered link leads where its Next link does, but only on this page.
        outer = page.host.page
        risk += 2 * "".join(outer.tokens[page.host.tag + 1 : page.host.tag + 2]).isdecimal()
    if before >= 0 and first - before <= 6:
        caption = page.tokens[max(0, page.word_before(before) - 2) : before + 1]
        if Signal.NAMES in setting and any(mentions(word, name) for word in caption if word.isalpha()):
            return risk - 0.8
        if is_caption(page, before):
            return risk - 0.2
    return risk + 0.15 * (before >= 0 and not page.breaks(before, first))


def _distance(place: Span, page: Page, near: Sequence[Span]) -> int:
    seen = place.seen_from(page)
    return min((abs(other.first - seen.first) for other in near if seen), default=0)
