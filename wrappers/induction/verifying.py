"""Checking a learned wrapper against the labels that it came from."""

from collections.abc import Iterator, Sequence

from wrappers.errors import ExampleError
from wrappers.induction.labels import Row, Rows, Value, label_of
from wrappers.induction.page import span_of
from wrappers.rules.apply import Region, first
from wrappers.suggestion import shorten
from wrappers.tree import PLAIN, Field, ListNode, Node, NodePath, Record


def misfits(
    nodes: Sequence[Node], row: Row, spans: Record, above: NodePath = ()
) -> Iterator[tuple[NodePath, str]]:
    """Say where a record of spans differs from its labels."""
    for node in nodes:
        label, found, path = label_of(row, node), spans[node.name], (*above, node.name)
        if isinstance(label, Value) and found not in (label.places or (None,)):
            gives = f'"{shorten(found.text)}"' if found else "nothing"
            yield path, f"No rule fits {label.where}: the wrapper gives {gives} there."
        elif isinstance(label, Rows) and isinstance(node, ListNode):
            count = len(label.rows)
            if label.complete and len(found) > count:
                yield (
                    path,
                    f"{label.where} has {count} rows, and the wrapper finds {len(found)}. If more follow, end with ...",
                )
            elif len(found) < count + (not label.complete):
                more = "" if label.complete else " and more"
                yield (
                    path,
                    f"No rule fits {label.where}: it has {count} rows{more}, and the wrapper finds {len(found)}.",
                )
            for inner, item in zip(label.rows, found, strict=False):
                yield from misfits(node.children, inner, {PLAIN: item} if node.plain else item, path)


def refuse_swapped(nodes: Sequence[Node], rows: Sequence[tuple[Region, Row]]) -> None:
    """Refuse labels that change places between examples, which only a rule for one page could fit."""
    fields = [node for node in nodes if isinstance(node, Field) and len(node.rule) > 1]
    for parent, row in rows:
        labels = {name: label for name, label in row.items() if isinstance(label, Value) and label.text}
        # What a field's last and most general disjunct finds here, where that is not its label.
        strayed = {
            node.name: span
            for node in fields
            if node.name in labels
            and (span := span_of(first(node.rule[-1:], parent)))
            and span not in labels[node.name].places
        }
        for name, span in strayed.items():
            for other in strayed:
                if span in labels[other].places and strayed[other] in labels[name].places:
                    raise ExampleError(
                        f"The labels contradict each other: {labels[name].where} stands where the other"
                        f" examples have `{other}`, and the other way round. Swap the two values."
                    )
