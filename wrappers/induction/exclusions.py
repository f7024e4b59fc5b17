"""Learning a list's `unless` rule from the items that are labelled `_not`."""

import re
from collections.abc import Iterator, Sequence

from wrappers.errors import ExampleError
from wrappers.extraction import is_excluded
from wrappers.induction.terminals import tag_choices
from wrappers.labelling.labels import Value
from wrappers.page.markup import opening
from wrappers.rules.regions import Region
from wrappers.rules.spans import Span, page_of, span_of
from wrappers.rules.syntax import Disjunct, Landmark, Op, Rule, Step, Tag, Terminal, Wildcard

_LONGEST = 12
_FEW = 2
_OF_POSITION = re.compile(r"odd|even|alt|first|last|active|current|\d", re.IGNORECASE)
_ANY_TAG = Wildcard("HtmlTag")


def learn_unless(excluded: Sequence[Value], rows: Sequence[Region], items: Sequence[Region]) -> Rule:
    """`rows` are the labelled rows, and `items` all that the list has, on every page."""
    rule: Rule = ()
    for text in excluded:
        holders = [(item, places[0]) for item in items if (places := text.inside(item)) and item not in rows]
        if not holders and any(text.inside(row) for row in rows):
            raise ExampleError(
                f'The labels contradict each other: {text.where} says that "{text.text}" is in no row,'
                " but only a labelled row shows it. Give other text of the item that is no row."
            )
        for item, place in holders:
            if not is_excluded(rule, item):
                candidates = (
                    (Disjunct((Step(Op.TO, landmark),)),) for landmark in _landmarks(item, place, items)
                )
                rule += next(
                    (one for one in candidates if not any(is_excluded(one, row) for row in rows)), ()
                )
        if any(not is_excluded(rule, item) for item, _ in holders):
            raise ExampleError(
                f'{text.where}: a labelled row shows "{text.text}" in the same way.'
                " Give text that only the item that is no row shows."
            )
    return rule


def leaving_out(strays: Sequence[Region], rows: Sequence[Region], items: Sequence[Region]) -> Rule:
    """Learn as if a few items among the labelled rows were labelled `_not`. It may give no rule."""
    texts = [Value(span.text, (span,)) for span in map(span_of, strays) if span]
    try:
        return learn_unless(texts, rows, items) if len(texts) <= _FEW else ()
    except ExampleError:
        return ()


def _landmarks(item: Region, place: Span, items: Sequence[Region]) -> Iterator[Landmark]:
    """Yield the text, as a whole where it stands alone. If no other item has it, a rare class comes first."""

    def count(landmark: Landmark) -> int:
        return sum(is_excluded((Disjunct((Step(Op.TO, landmark),)),), each) for each in items)

    page = page_of(item)
    seen = place.seen_from(page)
    assert seen
    _, first, last = seen
    tags = (
        [choice.terminal for choice in tag_choices(opening(page.tokens[first]))] if page.names[first] else []
    )
    words: list[Terminal] = [
        Tag(page.names[at]) if page.names[at] else page.tokens[at] for at in range(first, last + 1)
    ]
    before = [_ANY_TAG] * bool(first and page.names[first - 1] and page.starts[first - 1] >= item.tag)
    after: list[Terminal] = [_ANY_TAG] * (page.index(item.hi) > last + 1 and bool(page.names[last + 1]))
    texts: list[Landmark] = [(tag,) for tag in tags[1:]] or [
        (*before, *(words + after)[:_LONGEST]),
        tuple(words[:_LONGEST]),
    ]
    if count(texts[0]) < 2 and item.tag < item.lo and page.names[page.index(item.tag)]:
        own = (choice.terminal for choice in tag_choices(opening(page.tokens[page.index(item.tag)])))
        for tag in own:
            name = tag.attributes[0][1] if isinstance(tag, Tag) and tag.attributes else ""
            if name and not _OF_POSITION.search(name) and 3 * count((tag,)) <= len(items):
                yield (tag,)
    yield from texts
