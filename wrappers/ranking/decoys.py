"""Places that a labelled page shows to hold something else, however like the field's their values are.

A product with no price still has the prices of related products.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence

from wrappers.ranking.traits import marks
from wrappers.rules.interpreted import Page
from wrappers.rules.regions import Region
from wrappers.rules.spans import Span

_DEPTH = 4
_FAR = 8
"""So many words from the label, a like element is no other form of the same value, as a list price is."""
_MOST_TWINS = 50


def decoys_of(labels: Sequence[Span | None], parents: Sequence[Region]) -> set[Hashable]:
    """Only a page's own fields have decoys."""
    pairs = zip(labels, parents, strict=True)
    own = [label for label, parent in pairs if label and not parent.lo and label.page is parent.page]
    others = {place for label in own for place in _other_places(label)}
    return others - {place_of(label.page, label.first) for label in own}


def place_of(page: Page, token: int) -> Hashable:
    return tuple((page.names[at], marks(page.tokens[at])) for at in page.ancestors(token)[:_DEPTH])


def _other_places(label: Span) -> Iterator[Hashable]:
    """Yield the places where the label's own named element stands far off, with other text."""
    page = label.page
    holder = next((at for at in page.ancestors(label.first)[:2] if marks(page.tokens[at])), None)
    if holder is None:
        return
    wanted, here = page.tokens[label.first : label.last + 1], bisect_left(page.words, label.first)
    is_other: dict[Hashable, list[bool]] = defaultdict(list)
    for twin in page.twins(holder)[:_MOST_TWINS]:
        if (word := page.word_after(twin)) < page.end_of(twin):
            is_far = abs(bisect_left(page.words, word) - here) >= _FAR + len(wanted)
            is_other[place_of(page, word)].append(is_far and page.tokens[word : word + len(wanted)] != wanted)
    yield from (place for place, each in is_other.items() if all(each) or sum(each) > 1)
