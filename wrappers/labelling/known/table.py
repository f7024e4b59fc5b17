"""A table of known values as a teacher: which of its rows some pages show, and so what to look for there."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import TypeAlias

from wrappers.errors import ExampleError
from wrappers.labelling.known.makeup import as_known
from wrappers.page.markup import MARKUP
from wrappers.page.visible import decode
from wrappers.profile import FieldProfile, Profile
from wrappers.ranking.shapes import samples_of
from wrappers.samples import spread
from wrappers.tree import Field, ListNode, Node, NodePath, walk
from wrappers.wrapper import Wrapper

Table: TypeAlias = Mapping[str, Sequence[str | None]]
"""Each column's values."""

ROWS = "rows"
_SHORTEST_KEY, _MOST_HOLDERS, _SAMPLED = 5, 2, 200


def of_table(
    table: Table, texts: Sequence[str], others: Sequence[Wrapper]
) -> tuple[Wrapper, list[str], dict[NodePath, list[str]]]:
    """Give a wrapper that has only a profile, the pages that show most, and the values that they may show.

    A column goes where the other wrappers have a field of its name. With none, the columns are a list if
    a page shows several rows about as fully, and else the page's own fields.
    """
    if not any(map(any, table.values())):
        raise ExampleError(
            f"The table (with {', '.join(table)}) has no values. Add rows that the pages show."
        )
    rows = [[as_known(value or "") for value in row] for row in zip(*table.values(), strict=True)]
    holders: dict[str, set[int]] = defaultdict(set)
    for number, row in enumerate(rows):
        for value in (value for value in row if len(value) >= _SHORTEST_KEY):
            holders[value].add(number)
    shown = {text: each for text in texts if (each := _shown(text, rows, holders))}
    if not shown:
        raise ExampleError(
            f"These pages show no row of the table (with {', '.join(table)}). Give pages that have some of"
            " the same things, or learn from a wrapper instead."
        )
    ranked = sorted(shown, key=lambda text: (-shown[text][0][0], -len(shown[text])))
    crowded = [each for each in shown.values() if each[1:] and 4 * each[1][0] >= 3 * each[0][0]]
    is_list = 2 * len(crowded) > len(shown)
    paths = _paths(table, others) if others else {name: (ROWS,) * is_list + (name,) for name in table}
    traces, known = {}, {}
    for name in (name for name in table if name in paths and any(table[name])):
        some = spread(table[name], _SAMPLED)
        found = [value for value in some if value] or [value for value in table[name] if value][:1]
        lengths = min(map(len, found)), max(map(len, found))
        traces[paths[name]] = FieldProfile(
            len(some), len(found), 0, samples_of(found), lengths, len(set(found))
        )
        numbers = {n for own in shown.values() for _, n in (own if paths[name][1:] else own[:1])}
        known[paths[name]] = [cell for n in sorted(numbers) if (cell := table[name][n])]
    nodes: tuple[Node, ...] = () if others else tuple(Field(path[-1]) for path in traces)
    if is_list and not others:
        traces[ROWS,] = FieldProfile(1, 1, max(map(len, shown.values())))
        nodes = (ListNode(ROWS, nodes),)
    return Wrapper(nodes, profile=Profile(traces)), ranked, known


def _paths(table: Table, others: Sequence[Wrapper]) -> dict[str, NodePath]:
    """Give each column the field of its name, in any letter case."""
    fields = {
        path[-1].casefold(): path
        for each in others
        for path, node in walk(each.nodes)
        if isinstance(node, Field)
    }
    if paths := {name: fields[name.casefold()] for name in table if name.casefold() in fields}:
        return paths
    raise ExampleError(
        f"No column of the table ({', '.join(table)}) is named like a field ({', '.join(fields)}), so it"
        " would not be used. Rename its columns."
    )


def _shown(
    text: str, rows: Sequence[Sequence[str]], holders: Mapping[str, set[int]]
) -> list[tuple[int, int]]:
    """List the rows that a page shows, the fullest first: how many of its values, and its number.

    A row is known by a value that few others have, and that stands alone, after a caption or as one word.
    """
    runs = [decode(run) for run in MARKUP.sub("\0", text).split("\0") if run.strip()]
    pieces = {as_known(piece) for run in runs for piece in (run, run.partition(":")[2], *run.split())} - {""}
    numbers = {n for piece in pieces if len(own := holders.get(piece, ())) <= _MOST_HOLDERS for n in own}
    return sorted(((len(pieces.intersection(rows[n])), n) for n in numbers), reverse=True)
