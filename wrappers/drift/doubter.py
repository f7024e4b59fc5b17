"""Looking for new doubts as pages are read: in every value's text, and in the markup of some pages."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterator, Sequence
from functools import cached_property, partial
from itertools import chain
from operator import itemgetter
from typing import TYPE_CHECKING, Any, NamedTuple

from wrappers.doubt import Doubt, label_of
from wrappers.drift.watch import are_kin, is_bare, links_onward
from wrappers.ranking.patterns import pattern_of
from wrappers.rules.compiled import RawPage
from wrappers.rules.regions import Region, whole
from wrappers.tree import ListNode, NodePath, Record, records_at, walk
from wrappers.wrapper import Wrapper

if TYPE_CHECKING:
    from wrappers.drift.absence import Absence
    from wrappers.drift.record_signs import RecordSigns
    from wrappers.drift.tree_signs import TreeSigns

FIRST_PAGES = 12
STRIDE = 400
"""The markup is looked at on the first pages and then on one in so many, and as often again on suspicion."""
_SEARCHED = 48
"""So many pages that lack a field are searched for it. If none had it, the field is taken to be optional."""
_HELD_PAGES = 32
_KEPT = 16

_Row = Callable[[], Record | None]


class _Page(NamedTuple):
    record: Record
    name: str
    text: Callable[[], str]


class _Found(NamedTuple):
    path: NodePath
    sign: str
    value: str
    page: str
    row: _Row | None


class Doubter:
    """Only the first of like doubts has a label, since writing one takes a second reading of its page."""

    def __init__(
        self, wrapper: Wrapper, paths: Collection[NodePath] | None = None, onward: Collection[NodePath] = ()
    ) -> None:
        """Only `paths` are looked at, with the lists around them. A last page may lack `onward`."""
        self._wrapper, self._nodes = wrapper, dict(walk(wrapper.nodes))
        used = {path: each for path, each in wrapper.profile.expectations.items() if is_used(path, paths)}
        self._used = used
        self._fields = {p: each for p, each in used.items() if not isinstance(self._nodes[p], ListNode)}
        self._lists = [n for p in used if len(p) == 1 and isinstance(n := self._nodes[p], ListNode)]
        self._optional = {*onward, *links_onward(wrapper)}
        self._pending: list[_Page] = []
        self._pages = self._suspected = 0
        self._found: list[_Found] = []
        self._lacking: Counter[NodePath] = Counter()
        self._counts: Counter[Hashable] = Counter()
        self._labelled: set[Hashable] = set()

    def add(self, record: Record, page: str, text: Callable[[], str]) -> None:
        if self._fields or self._lists:
            self._pending.append(_Page(record, page, text))
            if len(self._pending) == _HELD_PAGES:
                self._look()

    def take(self, is_told: Callable[[NodePath, str, str], bool] = lambda *_: False) -> Iterator[Doubt]:
        """Give the doubts found since the last call, but those whose path, page and value `is_told`."""
        self._look()
        found, self._found = self._found, []
        for each in found:
            from wrappers.induction.signs import complaint  # Most queries need not load the learner.

            path, sign, value, page, _ = each
            if not is_told(path, page, value):
                label = self._label(each)
                yield Doubt(path, sign, complaint(sign, value, 1), value, page, label)

    def _look(self) -> None:
        pages, self._pending = self._pending, []
        records = [page.record for page in pages]
        for path, expected in self._fields.items():
            if not expected.is_met_by(self._column(records, path)):
                for page in pages:
                    self._look_at_values(page, path)
        for page in pages:
            number, self._pages = self._pages, self._pages + 1
            if number < FIRST_PAGES or number % STRIDE == 0:
                self._look_at_markup(page)
            elif self._suspected < FIRST_PAGES + number // STRIDE and self._is_suspect(page.record):
                self._suspected += 1
                self._look_at_markup(page)

    def _column(self, records: Sequence[Record], path: NodePath) -> list[Any]:
        column = list(map(itemgetter(path[0]), records))
        for depth in range(1, len(path)):
            holder, rows = self._nodes[path[:depth]], chain.from_iterable(column)
            is_plain = isinstance(holder, ListNode) and holder.plain
            column = list(rows if is_plain else map(itemgetter(path[depth]), rows))
        return column

    def _look_at_values(self, page: _Page, path: NodePath) -> None:
        expected, column = self._fields[path], self._column([page.record], path)
        if expected.is_met_by(column):
            return
        for value in dict.fromkeys(column):
            sign = expected.sign_of(value)
            if not sign or (sign == "null" and len(path) == 1 and self._may_lack(page, path)):
                continue
            row: _Row = partial(self._row_with, page.text, path, value)
            if sign == "null" and (absence := self._absences.get(path)):
                self._lacking[path] += 1
                if self._lacking[path] <= _SEARCHED or self._lacking[path] % STRIDE == 0:
                    if not (missed := next(absence.misses(self._raw(page)), None)):
                        continue
                    row = missed.copy
                elif not self._counts[_kind(path, sign, "")]:
                    continue
            self._note(page, path, sign, value or "", row)

    @cached_property
    def _absences(self) -> dict[NodePath, Absence]:
        from wrappers.drift.absence import absences

        return absences(self._wrapper)

    def _raw(self, page: _Page) -> Region:
        return whole(RawPage(self._wrapper.seen(page.text())))

    def _row_with(self, text: Callable[[], str], path: NodePath, value: str | None) -> Record | None:
        """The page's record may hold only what a query uses, and a label needs the rest of the row."""
        rows = records_at(self._wrapper.nodes, self._wrapper.extract(text()), path[:-1])
        return next((row for row in rows if row[path[-1]] == value), None)

    def _may_lack(self, page: _Page, path: NodePath) -> bool:
        """A last page has no link to the next, and a search that found nothing has no count of its rows."""
        if path in self._optional:
            return True
        lists = [node.name for node in self._wrapper.nodes if isinstance(node, ListNode)]
        if not lists or any(map(page.record.get, lists)):
            return False
        record = self._wrapper.extract(page.text())
        return not any(map(record.get, lists)) and is_bare(record, page.text)

    def _is_suspect(self, record: Record) -> bool:
        """Whether a list is much shorter than usual, or a value shorter or longer than learning saw any."""
        traces = self._wrapper.profile.traces
        for node in self._lists:
            if (trace := traces.get((node.name,))) and 0 < len(record[node.name]) < trace.rows:
                return True
        for path in self._fields:
            if (trace := traces.get(path)) and trace.lengths:
                lengths = list(map(len, filter(None, self._column([record], path))))
                if lengths and not trace.lengths[0] <= min(lengths) <= max(lengths) <= trace.lengths[1]:
                    return True
        return False

    @cached_property
    def _tree_signs(self) -> TreeSigns:
        from wrappers.drift.tree_signs import TreeSigns

        return TreeSigns(self._wrapper.nodes, self._fields)

    @cached_property
    def _record_signs(self) -> RecordSigns:
        from wrappers.drift.record_signs import RecordSigns

        return RecordSigns(self._wrapper, self._used)

    def _look_at_markup(self, page: _Page) -> None:
        from wrappers.drift.left_out import left_out

        wrapper, region = self._wrapper, self._raw(page)
        cases = [*self._record_signs.on(region), *self._tree_signs.on(region)]
        for node in self._lists:
            cases += left_out(node, region, wrapper.profile)
        first: dict[tuple[NodePath, str], str] = {}
        for path, sign, value, row, _ in cases:
            if first.setdefault((path, value), sign) == sign and not self._used[path].sign_of(value):
                self._note(page, path, sign, value, row.copy)

    def _note(self, page: _Page, path: NodePath, sign: str, value: str, row: _Row) -> None:
        """`row` may hold a page's text, so only the first few of like doubts keep it."""
        kind = _kind(path, sign, value)
        self._counts[kind] += 1
        self._found.append(_Found(path, sign, value, page.name, row if self._counts[kind] <= _KEPT else None))

    def _label(self, found: _Found) -> str:
        path, sign, value, _, read = found
        if not read or (kind := _kind(path, sign, value)) in self._labelled or not (row := read()):
            return ""
        self._labelled.add(kind)
        return label_of(self._wrapper.nodes, path, row)


def _kind(path: NodePath, sign: str, value: str) -> Hashable:
    return path, sign, sign == "shape" and pattern_of(value)


def is_used(path: NodePath, paths: Collection[NodePath] | None) -> bool:
    return paths is None or any(are_kin(path, each) for each in paths)
