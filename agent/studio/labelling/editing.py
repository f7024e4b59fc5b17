"""The changes that pointing makes to one page's labels."""

from dataclasses import dataclass, replace

from agent.studio.errors import StudioError
from agent.studio.labelling.marks import Branch, Extent, Mark, Row, Rows, extent_of, marks_in
from agent.studio.labelling.places import Pick, Places
from agent.studio.labelling.rows import (
    Known,
    known_rows,
    label_in_gap,
    label_through,
    row_holding,
    row_touching,
)
from agent.studio.labelling.skipped import learned_row, plain_row, skipped_values
from wrappers.tree import NodePath

_ROWS_CONFIRMED = 3


@dataclass
class PageLabels:
    """A page's labels, which its methods change, and what the wrapper reads there now."""

    places: Places
    labels: Row
    read: Row
    tree: dict[NodePath, Branch]
    grown: NodePath | None = None
    """The innermost list to which `put` has added a row that the wrapper did not read."""

    def put(self, path: NodePath, mark: Mark, row: Extent | None = None) -> None:
        """Label a field, in the row that `row` touches or else the one that the mark lies in."""
        assert mark.at
        labels, _ = self._reach(path, row or mark.at, may_add=row is None)
        labels[path[-1]] = mark

    def add_skipped(self, path: NodePath, pick: Pick, *, as_learned: bool) -> bool:
        """Label the field in the rows around the one that `pick` added, if that row's element is known."""
        at = self.places.mark(pick).at
        assert at
        labels, read = self._reach(path[:-1], at, may_add=False)
        labelled, known = self._list(path[:-1], labels, read)
        outer = [each.at for where, each in marks_in(read | labels) if where[0] != path[-2] and each.at]
        row = learned_row(self.places, known, at) if as_learned else plain_row(self.places, at, outer)
        if row and all(map(extent_of, labelled.rows)):
            labelled.rows += [{path[-1]: mark} for mark in skipped_values(self.places, known, pick, row)]
            labelled.rows.sort(key=lambda each: extent_of(each) or (0, 0))
        return row is not None

    def deny(self, path: NodePath, row: Extent | None = None) -> None:
        """Say that a field or list is not on the page, or not in the row that `row` touches."""
        labels, _ = self._reach(path, row or (0, 0), may_add=False)
        labels[path[-1]] = Rows(complete=True) if self.tree[path].is_list else None

    def forget(self, path: NodePath, row: Extent | None = None) -> None:
        labels, _ = self._reach(path, row or (0, 0), may_add=False)
        labels.pop(path[-1], None)

    def drop_row(self, path: NodePath, row: Extent, *, and_later: bool = False) -> None:
        """Say that this is no row of the list: by labelling the rows around it, or the list's end."""
        labelled, known = self._list(path, *self._reach(path, row, may_add=False))
        number = row_touching(known, row)
        if number is None:
            raise StudioError(
                "The labels already leave that row out, but no rule was found that does. Label more of "
                "the rows around it, or filter it out in SQL."
            )
        ends = and_later or number + 1 == len(known)
        label_through(self.places, labelled, known, number + (1 if ends else 2))
        del labelled.rows[number : None if ends else number + 1]
        labelled.complete |= ends

    def confirm(self) -> None:
        """Take what the wrapper reads as this page's labels, wherever there are none yet."""
        self.labels.update(self._confirmed(self.labels, self.read))

    def _confirmed(self, labels: Row, read: Row) -> Row:
        row = dict(labels)
        for name, held in read.items():
            own = row.get(name, Rows())
            if not isinstance(held, Rows):
                row.setdefault(name, held and self.places.pin(held))
            elif isinstance(own, Rows) and not own.complete:
                known = known_rows(own, held)
                first = known[: max(_ROWS_CONFIRMED, len(own.rows))]
                rows = [each.label or {} for each in first]
                for inner, each in zip(rows, first, strict=True):
                    inner.update(self._confirmed(inner, each.read))
                row[name] = replace(own, rows=rows, plain=held.plain, complete=len(first) == len(known))
        return row

    def _reach(self, path: NodePath, at: Extent, *, may_add: bool) -> tuple[Row, Row]:
        """The labelled row that has the node at `path` at this place, and the same row as it is read."""
        labels, read = self.labels, self.read
        for depth in range(1, len(path)):
            own, found = labels.get(path[depth - 1]), read.get(path[depth - 1])
            if isinstance(own, Rows) and isinstance(found, Rows):
                label_in_gap(self.places, own, found, at)
            labelled, known = self._list(path[:depth], labels, read)
            if may_add and not labelled.plain:
                number = row_holding(self.places, known, at, path[depth], is_new=path not in self.tree)
            else:
                number = row_touching(known, at)
            if number is not None:
                label_through(self.places, labelled, known, number + 1)
                labels, read = labelled.rows[number], known[number].read
            elif may_add:
                number = sum(each.extent[0] < at[0] for each in known)
                label_through(self.places, labelled, known, number)
                labelled.complete &= number < len(labelled.rows)
                labels, read = {}, {}
                labelled.rows.insert(number, labels)
                self.grown = path[:depth]
            else:
                raise StudioError("That row is not among the labelled ones. Click its value to add it first.")
        return labels, read

    def _list(self, path: NodePath, labels: Row, read: Row) -> tuple[Rows, list[Known]]:
        labelled, found = labels.get(path[-1]), read.get(path[-1])
        if not isinstance(labelled, Rows):
            labelled = labels[path[-1]] = Rows()
        labelled.plain = self.tree[path].plain
        return labelled, known_rows(labelled, found if isinstance(found, Rows) else Rows())
