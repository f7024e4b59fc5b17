"""Corrections, each of which changes what was pointed at and nothing else.

We label what was pointed at, learn, and compare the page's tables with those before. Values that were lost
on the way are labelled as they were, and we learn again. If that does not help, the user is asked.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from copy import deepcopy
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from agent.studio.errors import Agreed, StudioError, ask
from agent.studio.labelling.editing import PageLabels
from agent.studio.labelling.marks import Extent, Mark, Row, Rows, extent_of, rows_at
from agent.studio.labelling.places import Pick
from agent.studio.labelling.rows import Known, territory
from agent.studio.labelling.session import Change, LabelSession
from wrappers.doubt import quote
from wrappers.ranking.patterns import pattern_of
from wrappers.tree import PLAIN, NodePath

_ROUNDS = 3
_NO_RULE = "No rule was found that gives this together with your other labels."


class Cell(NamedTuple):
    path: NodePath
    at: Extent | None
    text: str


@dataclass
class Intent:
    """What a correction must do to the page's values, and what else it may do."""

    wanted: list[Cell] = field(default_factory=list)
    unwanted: list[Cell] = field(default_factory=list)
    may_go: list[Cell] = field(default_factory=list)
    """Values like the one that was pointed at."""
    column: NodePath | None = None
    """The field that may gain values. Its table may gain rows."""


def label(
    session: LabelSession,
    page: str,
    pick: Pick,
    path: NodePath,
    row: Extent | None = None,
    agreed: Agreed = (),
) -> None:
    """Another value of a known field, or the right one in place of a wrong one."""

    def edit(labels: PageLabels) -> Intent:
        leaf = (*path, PLAIN) if labels.tree[path].is_list else path
        mark = labels.places.mark(pick)
        column = [cell for cell, _, _ in _cells(labels.read) if cell.path == leaf]
        if row is None and any(m and m.is_inherited for m in _column(labels.read, leaf)):
            labels.fill_down(leaf, mark)
            return Intent([Cell(leaf, mark.at, mark.text)], may_go=column, column=leaf)
        old = labels.put(leaf, mark, row).read.get(leaf[-1])
        was_wrong = isinstance(old, Mark) and (old.at, old.text) != (mark.at, mark.text)
        if was_wrong:
            labels.release(leaf)
        return Intent([Cell(leaf, mark.at, mark.text)], may_go=column * was_wrong, column=leaf)

    _correct(session, page, path, edit, agreed=agreed)


def deny(
    session: LabelSession, page: str, path: NodePath, row: Extent | None = None, agreed: Agreed = ()
) -> None:
    def edit(labels: PageLabels) -> Intent:
        own = [
            cell for cell, _, _ in _cells({path[-1]: labels.deny(path, row).read.get(path[-1])}, path[:-1])
        ]
        column = [cell for cell, _, _ in _cells(labels.read) if cell.path == path]
        like = [each for each in column if own and pattern_of(each.text) == pattern_of(own[0].text)]
        return Intent(unwanted=own, may_go=like if 2 * len(like) < len(column) else [])

    _correct(session, page, path, edit, agreed=agreed)


def drop_row(
    session: LabelSession,
    page: str,
    path: NodePath,
    row: Extent,
    and_later: bool = False,
    agreed: Agreed = (),
) -> None:
    def edit(labels: PageLabels) -> Intent:
        like = [] if and_later else _rows_like(labels, labels.known(path, row), row)
        gone = labels.drop_row(path, row, and_later=and_later)
        unwanted, may_go = (
            [cell for each in rows for cell, _, _ in _cells(each.read, path)] for rows in (gone, like)
        )
        return Intent(unwanted=unwanted, may_go=may_go)

    _correct(session, page, path, edit, agreed=agreed)


def exclude(session: LabelSession, page: str, path: NodePath, pick: Pick, agreed: Agreed = ()) -> None:
    """Say that an item which the wrapper leaves out is indeed no row."""

    def edit(labels: PageLabels) -> Intent:
        labels.exclude(path, labels.places.mark(pick))
        return Intent()

    _correct(session, page, path, edit, agreed=agreed)


def confirm_value(session: LabelSession, page: str, path: NodePath, at: Extent, agreed: Agreed = ()) -> None:
    """Make a value that the wrapper reads a label."""

    def edit(labels: PageLabels) -> Intent:
        for cell, mark, row in _cells(labels.read):
            if (cell.path, cell.at) == (path, at):
                labels.put(path, labels.places.pin(mark), extent_of(row))
                return Intent([cell])
        raise StudioError("That value is no longer in the table. Reload the studio.")

    _correct(session, page, path, edit, agreed=agreed)


def confirm_page(session: LabelSession, page: str, agreed: Agreed = ()) -> None:
    def edit(labels: PageLabels) -> Intent:
        labels.confirm()
        return Intent()

    _correct(session, page, (), edit, agreed=agreed)


def _correct(
    session: LabelSession, page: str, path: NodePath, edit: Callable[[PageLabels], Intent], *, agreed: Agreed
) -> None:
    misfits = session.attempt.misfits
    with session.changing() as change:
        if path:
            change.branch(path)
        labels = change.on(page)
        intent = edit(labels)
        labels.keep_order(path)
        if gone := labels.tree.keys() - change.result_tree().keys():
            raise StudioError(f"That would leave `{min(gone)[-1]}` with no label. To delete it, press its ✕.")
        plain = deepcopy(change.pages)
        if objection := _honour(change, labels, path, intent, misfits=misfits):
            ask(agreed, f"{objection} The tables are as they were.", "Do it anyway")
            change.pages = plain
            return
        after = _counts(labels.places.read(change.learned().wrapper))
        others = list(_counts(labels.read) - after - Counter(intent.unwanted))
        if others and not intent.wanted:
            text = f"This also removes {_counted(len(others))} like it, such as {quote(others[0].text)}."
            ask(agreed, text, "Remove them too")
        if intent.wanted and others[1:]:
            session.note = f"The new rule changed {_counted(len(others) - 1)} of that field too."


def _honour(
    change: Change, labels: PageLabels, path: NodePath, intent: Intent, *, misfits: set[NodePath]
) -> str | None:
    """Add labels until the tables are what the correction asks for. If they never are, say why."""
    objection = None
    for number in range(_ROUNDS):
        try:
            attempt = change.learned()
        except StudioError as error:
            if number:
                break
            raise StudioError(f"{_NO_RULE} The tables are as they were.") from error
        after, as_learned = labels.places.read(attempt.wrapper), change.result
        lost, gained = _side_effects(labels.read, after, intent)
        is_met = _is_met(labels.read, after, intent) and attempt.misfits <= misfits
        if is_met and not lost and not gained:
            replace(labels, read=after).keep_order(path)  # a row that was not read before is now
            if change.result == as_learned:
                return None
            continue
        objection = objection or (_objection(lost + gained) if is_met else _NO_RULE)
        _keep(labels, lost, intent)
        if change.result == as_learned:
            break
    return objection or _NO_RULE


def _cells(row: Row, above: NodePath = ()) -> Iterator[tuple[Cell, Mark, Row]]:
    """Each value, with the innermost row that it is in."""
    for name, held in row.items():
        if isinstance(held, Rows):
            for inner in held.rows:
                yield from _cells(inner, (*above, name))
        elif held:
            yield Cell((*above, name), held.at, held.text), held, row


def _counts(row: Row) -> Counter[Cell]:
    """A heading counts once for each row under it."""
    return Counter(cell for cell, _, _ in _cells(row))


def _column(row: Row, path: NodePath) -> list[Mark]:
    return [held for each in rows_at(row, path[:-1]) if isinstance(held := each.get(path[-1]), Mark)]


def _is_met(before: Row, after: Row, intent: Intent) -> bool:
    allowed, now = _counts(before) - Counter(intent.unwanted), _counts(after)
    return all(now[each] for each in intent.wanted) and all(now[c] <= allowed[c] for c in intent.unwanted)


def _side_effects(before: Row, after: Row, intent: Intent) -> tuple[list[Cell], list[Cell]]:
    """The values that went or changed rows, and those that came, without the user asking for it."""
    was, now = _counts(before), _counts(after)
    lost = list(was - now - Counter(intent.unwanted) - Counter(intent.may_go))
    homes = {cell: id(row) for cell, mark, row in _cells(after) if not mark.is_inherited}
    old_rows: dict[int, int] = {}
    for cell, _, row in _cells(before):
        if (
            cell in homes
            and cell.path != intent.column
            and old_rows.setdefault(id(row), homes[cell]) != homes[cell]
        ):
            lost.append(cell)
    kept_rows = {homes[cell] for cell in was if cell in homes}

    def is_asked_for(cell: Cell, row: Row) -> bool:
        column = intent.column
        return bool(
            column and (cell.path == column or (cell.path[0] == column[0] and id(row) not in kept_rows))
        )

    return lost, [cell for cell, _, row in _cells(after) if cell not in was and not is_asked_for(cell, row)]


def _keep(labels: PageLabels, lost: list[Cell], intent: Intent) -> None:
    """Label the first two and the last lost value of each field."""
    going = {*intent.unwanted, *intent.may_go}
    staying = {
        id(row) for cell, mark, row in _cells(labels.read) if not mark.is_inherited and cell not in going
    }
    for path in dict.fromkeys(cell.path for cell in lost):
        own = [(mark, row) for cell, mark, row in _cells(labels.read) if cell.path == path and cell in lost]
        own = [(mark, row) for mark, row in own if id(row) in staying]
        for mark, row in (*own[:2], *own[-1:]):
            if not path[:-1] or extent_of(row):
                labels.keep(path, mark, extent_of(row))
        labels.keep_order(path)


def _rows_like(labels: PageLabels, known: list[Known], at: Extent) -> list[Known]:
    """The rows that have the same values as the one at this place, or a class that few rows have."""
    extents = [each.extent for each in known]

    def traits(number: int) -> set[object]:
        element = territory(labels.places, extents, number)
        classes = labels.places.classes(element) if element else []
        own = {name for name in classes if name not in ("odd", "even")}
        return {tuple(cell.text for cell, _, _ in _cells(known[number].read)), *own}

    everyone = list(map(traits, range(len(known))))
    counts = Counter(trait for each in everyone for trait in each)
    pointed = (each for each, extent in zip(everyone, extents, strict=True) if extent[0] <= at[0] < extent[1])
    rare = {trait for trait in next(pointed, ()) if 3 * counts[trait] <= len(known)}
    return [row for row, each in zip(known, everyone, strict=True) if each & rare]


def _objection(changed: list[Cell]) -> str:
    names = ", ".join(dict.fromkeys(f"`{_name(cell.path)}`" for cell in changed))
    return f"The only rules found would also change {_counted(len(changed))}, in {names}."


def _counted(count: int) -> str:
    return f"{count:,} other value{'s' * (count != 1)}"


def _name(path: NodePath) -> str:
    return path[-2] if path[1:] and path[-1] == PLAIN else path[-1]
