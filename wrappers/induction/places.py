"""Which of a label's occurrences are worth learning from, and how likely each is mere chance."""

from collections import Counter
from collections.abc import Sequence
from math import log2

from wrappers.induction.setting import Setting
from wrappers.induction.terminals import mentions
from wrappers.page.captions import is_caption
from wrappers.page.markup import LINK_ATTRIBUTES, opening
from wrappers.ranking.traits import marks
from wrappers.ranking.weights import RULE
from wrappers.rules.interpreted import Page
from wrappers.rules.spans import Span, filled
from wrappers.rules.syntax import Op

_CONSIDERED = 300


def rank_places(
    places: Sequence[Span], page: Page, near: Sequence[Span], name: str, setting: Setting
) -> dict[Span, float]:
    """Map places to their risk, the most promising first. `near` are the places of sibling fields."""
    places = places[:_CONSIDERED]
    if setting.is_plain:
        return dict.fromkeys(places, 0)
    # What stands whole in plain sight is what the user pasted; its copies in the head or a script may differ.
    shown = any(not _is_unseen(place, page) and not _beside(place) for place in places)
    risks = {
        place: _looseness(place)
        + _surroundings(place, name)
        + (RULE.unseen_copy if shown else RULE.unseen) * _is_unseen(place, page)
        + RULE.fragment * (place.page is not page and len(_beside(place)) > 1 and len(place.text) < 3)
        + RULE.far_from_siblings * log2(2 + _distance(place, page, near))
        for place in places
    }
    # Each further place in like surroundings promises less: it is one more row of the same list.
    alike: Counter[object] = Counter()
    order = {}
    for place in sorted(risks, key=risks.__getitem__):
        tags = [place.page.tokens[at] for at in place.page.ancestors(place.first)[:2]]
        kind = place.page is page, *map(marks, map(opening, tags)), len(_beside(place))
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
        return bool(_beside(place))  # A person can copy a link's whole address.
    return place.page is not page or any(page.names[at] == "title" for at in page.ancestors(place.first)[:1])


def _beside(place: Span) -> list[str]:
    """Words and punctuation right beside a value suggest that it is only part of something."""
    page, first, last = place
    before = page.tokens[first - 1] if first and page.word_before(first) == first - 1 else ""
    after = page.tokens[last + 1] if page.word_after(last) == last + 1 < len(page.tokens) else ""
    return [word for word in (before.strip(":"), after) if word]


def _looseness(place: Span) -> float:
    return sum(RULE.word_beside if word.isalnum() else RULE.sign_beside for word in _beside(place))


def _surroundings(place: Span, name: str) -> float:
    page, first, last = place
    before, after = page.word_before(first), page.word_after(last)
    around = [page.names[at] for at in page.ancestors(first)]
    holders = [page.tokens[at] for at in filled(place, 0)]
    risk: float = (
        RULE.text_after * (after < len(page.tokens) and not page.breaks(last, after))
        + RULE.menu * in_menu(place)
        + RULE.navigation * ("option" in around or "nav" in around)
        + RULE.main_heading * ("h1" in around)
    )
    if host := page.host:
        holders.append(tag := opening(host.page.tokens[host.tag]))
        risk += RULE.linked_data * ("ld+json" in tag) + RULE.meta * (host.page.names[host.tag] == "meta")
    if host and host.step.op is Op.ATTRIBUTE:
        risk += (
            RULE.whole_link
            if host.step.landmark[0] in LINK_ATTRIBUTES and not _beside(place)
            else RULE.attribute
        )
        # A pager's numbered link leads where its Next link does, but only on this page.
        risk += RULE.page_number * "".join(host.page.tokens[host.tag + 1 : host.tag + 2]).isdecimal()
    risk += RULE.itemprop * any("itemprop" in tag for tag in holders)
    risk += RULE.named_holder * any(mentions(mark, name) for tag in holders for mark in marks(tag))
    if before >= 0 and first - before <= 6:
        caption = page.tokens[max(0, page.word_before(before) - 2) : before + 1]
        if any(mentions(word, name) for word in caption if word.isalpha()):
            risk += RULE.named_caption
        elif is_caption(page, before):
            risk += RULE.caption
        elif not page.breaks(before, first):
            risk += RULE.text_before
    return risk


def _distance(place: Span, page: Page, near: Sequence[Span]) -> int:
    seen = place.seen_from(page)
    return min((abs(other.first - seen.first) for other in near if seen), default=0)
