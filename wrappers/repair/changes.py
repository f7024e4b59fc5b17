"""What a repair changed, node by node."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from textwrap import wrap

from wrappers.doubt import shorten
from wrappers.profile import FieldProfile
from wrappers.rules.notation import describe
from wrappers.tree import PLAIN, Field, ListNode, Node, NodePath, dotted, values_at, walk
from wrappers.wrapper import Wrapper

_WIDTH = 46


@dataclass(frozen=True)
class Change:
    """One node, before and after. `old` are values from when it was learned."""

    field: str
    path: NodePath
    old_rule: tuple[str, ...]
    new_rule: tuple[str, ...]
    old: tuple[str, ...]
    new: tuple[str, ...]
    reads_old_pages: bool


def changes_of(old: Wrapper, new: Wrapper, texts: Sequence[str], kept: set[str]) -> Iterator[Change]:
    def rule(node: Node) -> tuple[str, ...]:
        items = describe(node.items, old.wildcards) if isinstance(node, ListNode) else []
        return (*describe(node.rule, old.wildcards), *(f"items: {line}" for line in items))

    records = [new.extract(text) for text in texts]
    changed = {node.name for node in new.nodes if node not in old.nodes}
    for (path, was), (_, now) in zip(walk(old.nodes), walk(new.nodes), strict=True):
        if path[0] not in changed:
            continue
        trace = old.profile.traces.get(path, FieldProfile())
        held = [value for record in records for value in values_at(new.nodes, record, path) if value]
        if isinstance(now, Field):
            before, after = trace.samples[:3], tuple(dict.fromkeys(held))[:3]
        else:
            before, after = (
                (_rows(trace.rows),),
                tuple(dict.fromkeys(_rows(len(rows)) for rows in held))[:3],
            )
        yield Change(dotted(old.nodes, path), path, rule(was), rule(now), before, after, path[0] in kept)


def _rows(count: int) -> str:
    return f"{count:,} row{'s' * (count != 1)}"


def side_by_side(changes: Iterable[Change]) -> Iterator[str]:
    yield f"{'':10}{'before':{_WIDTH}}  after"
    for change in changes:
        lost = " (its old rules are dropped)" * (len(change.path) == 1 and not change.reads_old_pages)
        is_item = change.path[-1] == PLAIN and not change.field.endswith(f".{PLAIN}") and len(change.path) > 1
        yield from () if is_item else (change.field + lost,)
        yield from _beside("value" if is_item else "rule", change.old_rule, change.new_rule)
        values = ([shorten(value, _WIDTH) for value in each] for each in (change.old, change.new))
        yield from _beside("found", *values)


def _beside(caption: str, *columns: Sequence[str]) -> Iterator[str]:
    left, right = (
        [part for line in each for part in wrap(line, _WIDTH, subsequent_indent="  ")] for each in columns
    )
    for number, (old, new) in enumerate(zip_longest(left, right, fillvalue="")):
        yield f"  {'' if number else caption:8}{old:{_WIDTH}}  {new}".rstrip()
