"""Changes to the EC tree, which reach the labels of every page."""

from collections.abc import Collection, Iterable

from agent.studio.errors import StudioError
from agent.studio.labelling.editing import PageLabels
from agent.studio.labelling.marks import Extent, Gap, Mark, Row, Rows, extent_of, overlap, rows_at
from agent.studio.labelling.rows import known_rows, row_holding, territory
from wrappers.labelling.structure.names import identifier
from wrappers.tree import PLAIN, NodePath


def free_name(typed: str, parent: NodePath, tree: Collection[NodePath]) -> str:
    """What the user typed as a column's name, which SQL takes without quotes."""
    name = identifier(typed)
    if typed.isidentifier() and not typed.isascii() and typed[0] != "_":  # `Größe` keeps its letters
        name = typed.lower()
    if not name:
        raise StudioError("Give it a name that has a letter in it, such as `price`.")
    if any(path[:-1] == parent and path[-1].lower() == name for path in tree):
        raise StudioError(f"The name `{name}` is taken here. Choose another name.")
    return name


def rename(pages: Iterable[Row], path: NodePath, name: str) -> None:
    for row in _parents(pages, path):
        labels = list(row.items())
        row.clear()
        row.update((name if key == path[-1] else key, label) for key, label in labels)


def remove(pages: Iterable[Row], path: NodePath) -> None:
    for row in _parents(pages, path):
        row.pop(path[-1], None)


def widen(pages: Iterable[Row], path: NodePath) -> None:
    """Let a list of plain values have more columns than its `value`."""
    for row in _parents(pages, path):
        if isinstance(label := row.get(path[-1]), Rows):
            label.plain = False


def gather(pages: Iterable[Row], parent: NodePath, names: list[str], into: str, *, plain: bool) -> None:
    """Make fields the columns of a new list. Their labels become its first row."""
    for row in _parents(pages, (*parent, into)):
        moved = {PLAIN if plain else name: row.pop(name) for name in names if name in row}
        if moved:
            row[into] = Rows([Gap(), moved, Gap()], plain) if any(moved.values()) else Rows()


def companions(page: PageLabels, path: NodePath, second: Extent) -> list[str]:
    """The field, and those beside it that are in the same row, now that it has been seen to repeat."""
    labels = page.labels
    for name in path[:-1]:
        rows = labels.get(name)
        known = known_rows(rows, Rows()) if isinstance(rows, Rows) else []
        number = row_holding(page.places, known, second, "", is_new=True)
        labels = {} if number is None else known[number].label or {}
    first = labels.get(path[-1])
    if not isinstance(first, Mark) or not first.at:
        return [path[-1]]
    extents = sorted([first.at, second])
    element = territory(page.places, extents, extents.index(first.at))
    lo, hi = element.extent if element else first.at
    row = lo, max(hi, second[0])  # rows that have no element each run on to the next
    return [name for name, label in labels.items() if overlap(extent_of({name: label}), row)]


def _parents(pages: Iterable[Row], path: NodePath) -> list[Row]:
    return [row for page in pages for row in rows_at(page, path[:-1])]
