"""The changes that pointing makes to one page's labels.

A row is labelled where it stands, with `...` on either side: `[..., {name: Cleo}, ...]`.
"""

import re
from dataclasses import dataclass, replace
from itertools import islice

from agent.studio.errors import StudioError
from agent.studio.labelling.marks import (
    Branch,
    Excluded,
    Extent,
    Gap,
    Mark,
    Row,
    Rows,
    extent_of,
    marks_in,
    overlap,
    rows_at,
)
from agent.studio.labelling.places import Pick, Places
from agent.studio.labelling.rows import Known, known_rows, row_holding, row_touching, rows_under, territory
from wrappers.tree import NodePath

_ROWS_CONFIRMED = 3
_TEXT = re.compile(r">([^<>]*\w[^<>]*)<")
_TEXTS, _WORDS = 20, 5


@dataclass
class PageLabels:
    """A page's labels, which its methods change, and what the wrapper reads there now."""

    places: Places
    labels: Row
    read: Row
    tree: dict[NodePath, Branch]

    def put(self, path: NodePath, mark: Mark, row: Extent | None = None) -> Known:
        """Label a field, in the row that `row` touches or else the one that the mark lies in."""
        assert mark.at
        known = self._reach(path, row or mark.at, may_add=row is None)
        self._set(known, path[-1], mark)
        return known

    def fill_down(self, path: NodePath, mark: Mark) -> None:
        """Label a heading as a field of the rows under it. Two rows show that they share it."""
        assert mark.at
        under = rows_under(self.places, self.known(path[:-1], mark.at), mark.at)
        if not under:
            raise StudioError("No row of that table stands under this heading. Click a value in one first.")
        for each in under[:2]:
            self.put(path, replace(mark, is_inherited=True), each.extent)

    def keep(self, path: NodePath, mark: Mark, row: Extent | None) -> None:
        """Label a value as it is read, unless the user has said something of it."""
        known = self._reach(path, row or (0, 0), may_add=False)
        if known.label is not None and path[-1] not in known.label:
            self._set(known, path[-1], self._kept(mark))

    def release(self, path: NodePath) -> None:
        """Drop a field's kept labels. They were never checked, and may be as wrong as the corrected one."""
        for row in rows_at(self.labels, path[:-1]):
            if isinstance(held := row.get(path[-1]), Mark) and held.kept:
                del row[path[-1]]

    def deny(self, path: NodePath, row: Extent | None = None) -> Known:
        """Say that a field or list is not on the page, or not in the row that `row` touches."""
        known = self._reach(path, row or (0, 0), may_add=False)
        self._set(known, path[-1], Rows() if self.tree[path].is_list else None)
        if path[:-1] and not extent_of(known.label or {}):
            raise StudioError("That is the row's only value. Choose “Not a row” to drop the row.")
        return known

    def forget(self, path: NodePath, row: Extent | None = None) -> None:
        (self._reach(path, row or (0, 0), may_add=False).label or {}).pop(path[-1], None)

    def drop_row(self, path: NodePath, row: Extent, *, and_later: bool = False) -> list[Known]:
        """Say that this is no row of the list, or that the list ends before it. Returns the rows that go."""
        labelled, known = self._list(path, self._reach(path, row, may_add=False))
        number = row_touching(known, row)
        if number is None:
            raise StudioError("That row is no longer in the table. Reload the studio.")
        gone = known[number : None if and_later else number + 1]
        left = known[:number] + known[number + len(gone) :]
        if not left:
            labelled.entries = []
            return gone
        names = [each[-1] for each in self.tree if each[:-1] == path]
        lost = {name for each in gone for name in each.label or {}}
        for name in (each for each in names if each in lost):
            self._hand_on(labelled, name, left)
        before = left[max(number - 1, 0)]
        if and_later or not any(each.label for each in left):
            self._label(labelled, before).update(self._anchor(before))
        if and_later:
            del labelled.entries[labelled.index(before.label or {}) + 1 :]
        else:
            at = labelled.index(self._label(labelled, gone[0]))
            labelled.entries[at] = Excluded(self._telling(gone[0], left))
            if labelled.entries[at - 1 : at + 2 : 2] == [Gap(), Gap()]:
                del labelled.entries[at + 1]
        return gone

    def exclude(self, path: NodePath, mark: Mark) -> None:
        assert mark.at
        self._list(path, self._reach(path, mark.at, may_add=True))[0].entries.append(Excluded(mark))

    def confirm(self) -> None:
        """Take what the wrapper reads as this page's labels, wherever there are none yet."""
        self._confirm(self.labels, self.read)

    def keep_order(self, path: NodePath) -> None:
        """Columns stand in the order of their first labels, so a list's first labelled row gets them all."""
        row = Known(self.labels, self.read, (0, 0))
        for depth in range(1, len(path) + 1):
            if not isinstance(own := (row.label or {}).get(path[depth - 1]), Rows) or not own.rows:
                return
            row = next(each for each in self._list(path[:depth], row)[1] if each.label is own.rows[0])
            names = [each[-1] for each in self.tree if each[:-1] == path[:depth]]
            labels = own.rows[0]
            if list(labels) != names[: len(labels)]:
                last = max((n for n, name in enumerate(names) if name in labels), default=0)
                read = {
                    name: self._kept(m) for name in names[:last] if isinstance(m := row.read.get(name), Mark)
                }
                _replace(labels, {name: (read | labels)[name] for name in names if name in read | labels})

    def separate(self, path: NodePath, read: Row) -> None:
        """One cell leaves it open whether cells or rows repeat. If it is `read` twice, label three rows."""
        own = rows_at(self.labels, path[:-2])[0].get(path[-2])
        marks = [mark for where, mark in marks_in(read) if where == path]
        if isinstance(own, Rows) and len(own.rows) == 1:
            (row,), distinct = own.rows, {mark.at: mark for mark in marks}
            if sum(mark.at == (at := extent_of(row)) for mark in marks) > 1:
                start = max(0, min(list(distinct).index(at), len(distinct) - _ROWS_CONFIRMED))
                run = list(distinct.values())[start : start + _ROWS_CONFIRMED]
                rows: list[Row] = [row if each.at == at else {path[-1]: self._kept(each)} for each in run]
                own.entries = [Gap(), *rows, Gap()]

    def known(self, path: NodePath, at: Extent) -> list[Known]:
        """The rows of the list at `path`; of an inner list, those in the row at this place."""
        return self._list(path, self._reach(path, at, may_add=True))[1]

    def _confirm(self, labels: Row, read: Row) -> None:
        for name, held in read.items():
            if not isinstance(held, Rows):
                labels.setdefault(name, held and self.places.pin(held))
            elif isinstance(own := labels.setdefault(name, Rows([Gap()])), Rows) and Gap() in own.entries:
                own.plain, known = held.plain, known_rows(own, held)
                first = known[:_ROWS_CONFIRMED]
                for each in first:
                    self._confirm(self._label(own, each), each.read)
                end = own.index(first[-1].label or {}) if known[len(first) :] else len(own.entries)
                own.entries[:end] = [each for each in own.entries[:end] if each != Gap()]

    def _set(self, known: Known, name: str, label: Mark | Rows | None) -> None:
        """A row also gets one value as it is read, which says which row is meant."""
        assert known.label is not None
        known.label[name] = label
        if known.label is not self.labels and (len(known.label) == 1 or not extent_of(known.label)):
            _replace(known.label, self._anchor(known) | known.label)

    def _anchor(self, known: Known) -> Row:
        """The row's first value that has no label yet; an inner list's first, if it has only lists."""
        free = {name: held for name, held in known.read.items() if name not in (known.label or {})}
        for name, held in free.items():
            if isinstance(held, Mark) and not held.is_inherited:
                return {name: self._kept(held)}
        for name, held in free.items():
            if isinstance(held, Rows) and held.rows:
                return {
                    name: Rows([self._anchor(Known(None, held.rows[0], known.extent)), Gap()], held.plain)
                }
        return {}

    def _hand_on(self, labelled: Rows, name: str, left: list[Known]) -> None:
        """Label a field in another row, if the rows that are left have no label of it."""
        if any(any(marks_in({name: (each.label or {}).get(name)})) for each in left):
            return
        heir = next((each for each in left if any(marks_in({name: each.read.get(name)}))), left[0])
        own: Row = {}
        self._confirm(own, {name: heir.read.get(name)})
        for _, mark in marks_in(own):
            mark.kept = True
        self._label(labelled, heir)
        self._set(heir, name, own[name])

    def _telling(self, row: Known, others: list[Known]) -> Mark:
        """The text of the row that the page has least often. Its values come first, an address last."""
        places, extents = self.places, sorted(each.extent for each in (row, *others))
        element = territory(places, extents, extents.index(row.extent))
        values = [
            mark for _, mark in marks_in(row.read or row.label or {}) if mark.at and not mark.is_inherited
        ]
        runs = _TEXT.finditer(places.text, *(element.extent if element else row.extent))
        texts = filter(None, (places.find(Pick(*each.span(1))) for each in runs))

        def rank(mark: Mark) -> tuple[int, bool]:
            is_attribute = places.text.startswith("<", mark.at[0] if mark.at else 0)
            return len(places.occurrences(" ".join(mark.text.split()[:_WORDS]))) or len(
                places.text
            ), is_attribute

        return places.pin(min((*values, *islice(texts, _TEXTS)), key=rank))

    def _kept(self, mark: Mark) -> Mark:
        return replace(self.places.pin(mark), kept=True)

    def _reach(self, path: NodePath, at: Extent, *, may_add: bool) -> Known:
        """The row that has the node at `path` at this place. It and the rows around it become labelled."""
        row = Known(self.labels, self.read, at)
        for depth in range(1, len(path)):
            labelled, known = self._list(path[:depth], row)
            if may_add and not labelled.plain:
                number = row_holding(self.places, known, at, path[depth], is_new=path not in self.tree)
            else:
                number = row_touching(known, at)
            if number is None and not may_add:
                raise StudioError("That row is no longer in the table. Click its value to add it.")
            row = self._added(labelled, known, at) if number is None else known[number]
            self._label(labelled, row)
        return row

    def _added(self, labelled: Rows, known: list[Known], at: Extent) -> Known:
        """A row that the wrapper does not read. If it was said to be none, that is taken back."""
        extents = sorted([*(each.extent for each in known), at])
        element = territory(self.places, extents, extents.index(at)) if known else None
        own = element.extent if element else at
        labelled.entries = [
            each
            for each in labelled.entries
            if not (isinstance(each, Excluded) and overlap(each.mark.at, own))
        ]
        return Known(None, {}, at)

    @staticmethod
    def _label(labelled: Rows, row: Known) -> Row:
        """The row's labels. A row that has none gets its place in the list, between two `...`."""
        if row.label is None:
            row.label, entries = {}, labelled.entries
            placed = ((n, extent_of(each)) for n, each in enumerate(entries) if isinstance(each, dict))
            at = next((n for n, extent in placed if extent and extent[0] > row.extent[0]), len(entries))
            entries[at:at] = [*[Gap()] * (entries[at - 1 : at] != [Gap()]), row.label, Gap()]
        return row.label

    def _list(self, path: NodePath, parent: Known) -> tuple[Rows, list[Known]]:
        assert parent.label is not None
        labelled, found = parent.label.get(path[-1]), parent.read.get(path[-1])
        if not isinstance(labelled, Rows):
            labelled = parent.label[path[-1]] = Rows([Gap()])
        labelled.plain = self.tree[path].plain
        return labelled, known_rows(labelled, found if isinstance(found, Rows) else Rows())


def _replace(row: Row, labels: Row) -> None:
    """Give a row these labels, in this order."""
    row.clear()
    row.update(labels)
