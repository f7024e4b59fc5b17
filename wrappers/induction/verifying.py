"""Checking a learned wrapper against the labels that it came from."""

from collections.abc import Hashable, Iterator, Sequence
from itertools import combinations

from wrappers.doubt import MISFIT, Doubt, quote
from wrappers.errors import ExampleError
from wrappers.labelling.labels import Row, Rows, Value, label_of
from wrappers.page.captions import is_caption
from wrappers.ranking.traits import marks
from wrappers.rules.regions import Region
from wrappers.rules.spans import Span
from wrappers.tree import PLAIN, Field, ListNode, Node, NodePath, Record


def misfits(nodes: Sequence[Node], row: Row, spans: Record, above: NodePath = ()) -> Iterator[Doubt]:
    """Say where a record of spans differs from its labels."""
    for node in nodes:
        label, found, path = label_of(row, node), spans[node.name], (*above, node.name)
        if isinstance(label, Value) and found not in (label.places or (None,)):
            gives = quote(found and found.text)
            yield Doubt(path, MISFIT, f"No rule fits {label.where}: the wrapper gives {gives} there.")
        elif isinstance(label, Rows) and isinstance(node, ListNode):
            pairs, extra = _aligned(node, label, [{PLAIN: item} if node.plain else item for item in found])
            if wrong := _miscount(label, len(found), len(pairs), extra):
                yield Doubt(path, *wrong)
            for inner, item in pairs:
                yield from misfits(node.children, inner, item, path)


def _miscount(label: Rows, found: int, paired: int, extra: int) -> tuple[str, str] | None:
    """A missing or needless `...` is likelier a slip than a wrong rule, so it is no misfit."""
    where, count = label.where, len(label.rows)
    if paired < count:
        return MISFIT, f"{where} is labelled with {count} rows, and the wrapper finds {paired}."
    if extra and not label.gaps:
        return (
            "count",
            f"{where} has {count} rows, and the wrapper finds {found}. If more follow, end with ...",
        )
    if extra:
        return "count", f"The wrapper finds rows after the last of {where}. End with ..., or mark one `_not`."
    if label.gaps == {count} == {found}:
        return "count", (
            f"You marked {where} as longer than {count} rows, but no more were found."
            " Label the next row, or remove `...`."
        )
    return None


def _aligned(node: ListNode, label: Rows, found: Sequence[Record]) -> tuple[list[tuple[Row, Record]], int]:
    """Pair each labelled row with the next found one or, after `...`, the next that fits it best.

    Also count the found rows that no label or `...` accounts for.
    """
    pairs, at = [], 0
    for number, row in enumerate(label.rows):
        if number in label.gaps:
            best, least = at, len(row)
            for n in range(at, len(found)):
                if (wrong := len({each.path[0] for each in misfits(node.children, row, found[n])})) < least:
                    best, least = n, wrong
                if not least:
                    break
            at = best
        if at < len(found):
            pairs.append((row, found[at]))
            at += 1
    return pairs, len(found) - at if label.complete else 0


def refuse_swapped(nodes: Sequence[Node], rows: Sequence[tuple[Region, Row]]) -> None:
    """Refuse two fields that change places between examples, which only a rule for one page could fit."""
    names = [node.name for node in nodes if isinstance(node, Field)]
    labels = [{n: v for n in names if isinstance(v := row.get(n), Value) and v.text} for _, row in rows]
    settings = [
        {name: set(map(_setting, value.places[:50])) for name, value in row.items()} for row in labels
    ]
    for (one, first), (other, second) in combinations(zip(settings, labels, strict=True), 2):
        moved = [name for name in one if name in other and one[name].isdisjoint(other[name])]
        for a, b in combinations(moved, 2):
            if one[a] & other[b] and one[b] & other[a]:
                raise ExampleError(
                    f"The labels contradict each other: {second[a].where} stands where {first[b].where} does,"
                    " and the other way round. Swap the two values in one of the examples."
                )


def _setting(place: Span) -> Hashable:
    """Describe a place by its elements and its caption."""
    page, before = place.page, place.page.word_before(place.first)
    captioned = before >= 0 and place.first - before <= 6 and is_caption(page, before)
    caption = page.tokens[max(page.run_start(before), before - 3) : before + 1] if captioned else []
    return *((page.names[at], marks(page.tokens[at])) for at in page.ancestors(place.first)[:4]), *caption
