"""What the user does to labels and to the EC tree. Each function is one step that can be undone."""

from dataclasses import replace
from typing import Literal

from agent.studio.errors import StudioError
from agent.studio.labelling import reshaping
from agent.studio.labelling.editing import PageLabels
from agent.studio.labelling.marks import Branch, Extent, Mark, marks_in, row_of
from agent.studio.labelling.places import Pick
from agent.studio.labelling.rows import is_heading
from agent.studio.labelling.session import Change, LabelSession
from sources.web.urls import is_web
from wrappers.drafting import draft
from wrappers.errors import DraftError
from wrappers.labelling.structure.survey import NEXT_PAGE
from wrappers.tree import PLAIN, NodePath

ROWS = "rows"
"""What a table is called until the user names it."""
_FIELD_KEYS = ("next", "total")


def add_field(
    session: LabelSession,
    page: str,
    pick: Pick,
    name: str,
    parent: NodePath,
    kind: Literal["field", "list", "table", "heading"],
) -> None:
    """A new value, list of such values, table with the value as its first column, or heading over rows."""
    with session.changing() as change:
        if parent and change.branch(parent).plain:
            reshaping.widen(change.pages.values(), parent)
        labels = change.on(page)
        if kind == "table":
            table = (*parent, _table_name(change, parent))
            path = (*table, reshaping.free_name(name, table, ()))
        else:
            table = (*parent, reshaping.free_name(name, parent, labels.tree))
            path = (*table, PLAIN) if kind == "list" else table
        if path != table:
            labels.tree[table] = Branch(is_list=True, plain=kind == "list")
        _put_new(labels, path, labels.places.mark(pick), as_heading=kind == "heading")
        wrapper = change.learned().wrapper
        if path != table:
            labels.separate(path, labels.places.read(wrapper))
            change.learned()


def move_field(session: LabelSession, path: NodePath, parent: NodePath) -> None:
    """Make a field of the page a column of a table, or a column a field of the page or of another table."""
    with session.changing() as change:
        if change.branch(path).is_list or (parent and not change.branch(parent).is_list):
            raise StudioError("Only a single value can be moved, and only to the page or into a table.")
        new = (*parent, reshaping.free_name(path[-1], parent, change.tree()))
        reshaping.widen(change.pages.values(), parent or new)
        pages = [change.on(page) for page in list(change.pages)]
        marks = [
            next((m for where, m in marks_in(each.labels) if where == path and m.at), None) for each in pages
        ]
        reshaping.remove(change.pages.values(), path)
        for labels, mark in zip(pages, marks, strict=True):
            reshaping.remove([labels.read], path)
            del labels.tree[path]
            if mark:
                _put_new(labels, new, replace(mark, is_inherited=False))
        if lost := {new, path[:-1]} - {(), *change.result_tree()}:
            raise StudioError(
                f"That would leave `{min(lost)[-1]}` with no label. Click another of its values first."
            )
        _moved(change, path, new)
        _prune(change)
        change.learned()


def repeat(session: LabelSession, page: str, pick: Pick, path: NodePath) -> None:
    """A second value of a field makes it a list, with the fields that stand beside it."""
    with session.changing() as change:
        change.branch(path)
        labels, parent = change.on(page), path[:-1]
        mark = labels.places.mark(pick)
        assert mark.at
        own = {
            (change.work.entry.get(key),)
            for key in _FIELD_KEYS
            if isinstance(change.work.entry.get(key), str)
        }
        names = [each for each in reshaping.companions(labels, path, mark.at) if (*parent, each) not in own]
        plain = len(names) < 2
        into = path[-1] if plain else _table_name(change, parent)
        reshaping.gather(change.pages.values(), parent, names or [into], into, plain=plain)
        for name in names:
            _moved(change, (*parent, name), (*parent, into, PLAIN if plain else name))
        labels.read, labels.tree = {}, change.tree()
        path = (*parent, into, PLAIN if plain else path[-1])
        labels.put(path, mark)
        change.learned()


def forget(session: LabelSession, page: str, path: NodePath, row: Extent | None = None) -> None:
    with session.changing() as change:
        change.branch(path)
        change.on(page).forget(path, row)
        _prune(change)


def rename_field(session: LabelSession, path: NodePath, name: str) -> None:
    with session.changing() as change:
        change.branch(path)
        name = reshaping.free_name(name, path[:-1], change.tree().keys() - {path})
        reshaping.rename(change.pages.values(), path, name)
        _moved(change, path, (*path[:-1], name))


def delete_field(session: LabelSession, path: NodePath) -> None:
    with session.changing() as change:
        change.branch(path)
        reshaping.remove(change.pages.values(), path)
        _prune(change)


def use_draft(session: LabelSession, page: str) -> None:
    """Take the labels that `skipto init` would write, beside those that the page has."""
    is_live = is_web(str(session.sheet.work.entry.get("pages")))
    try:
        drafted = draft(session.places(page).text, paging=is_live, from_top=True)
    except DraftError as error:
        raise StudioError(
            f"Nothing to draft from this page: {error}. Click the values that you want."
        ) from error
    with session.changing() as change:
        change.pages[page] = row_of(drafted.data) | change.pages.get(page, {})
        if NEXT_PAGE in drafted.data:
            change.work.entry.setdefault("next", NEXT_PAGE)


def undo(session: LabelSession) -> None:
    session.travel(back=True)


def redo(session: LabelSession) -> None:
    session.travel(back=False)


def _put_new(labels: PageLabels, path: NodePath, mark: Mark, *, as_heading: bool = False) -> None:
    assert mark.at
    is_column = len(path) == 2 and path[0] in labels.read
    if path[:-1] and (
        as_heading or (is_column and is_heading(labels.places, labels.known(path[:-1], mark.at), mark.at))
    ):
        labels.fill_down(path, mark)
    else:
        labels.put(path, mark)
    labels.tree.setdefault(path, Branch(is_list=False, plain=False))
    labels.keep_order(path)


def _table_name(change: Change, parent: NodePath) -> str:
    taken = {path[-1].lower() for path in change.tree() if path[:-1] == parent}
    return next(name for n in range(1, len(taken) + 2) if (name := ROWS + f"_{n}" * (n > 1)) not in taken)


def _moved(change: Change, old: NodePath, new: NodePath) -> None:
    """Let the config's references to a field go with it."""
    entry, followers = change.work.entry, change.work.followers
    for key in _FIELD_KEYS:
        if (entry.get(key),) == old and len(new) == 1:
            entry[key] = new[0]
    for name, path in followers.items():
        if path[: len(old)] == old:
            followers[name] = new + path[len(old) :]
    if types := entry.get("types"):
        spellings = {".".join(old): ".".join(new), old[-1]: ".".join(new)}
        entry["types"] = {spellings.get(key, key): kind for key, kind in types.items()}


def _prune(change: Change) -> None:
    """Drop the config's references to fields that are gone, or refuse if another source needs one."""
    tree, entry = change.tree(), change.work.entry
    for name, path in change.work.followers.items():
        if path not in tree:
            raise StudioError(f"The source {name} follows `{'.'.join(path)}`. Remove that source first.")
    for key in _FIELD_KEYS:
        if isinstance(entry.get(key), str) and (entry[key].lower(),) not in {(p[0].lower(),) for p in tree}:
            del entry[key]
    if types := entry.get("types"):
        names = {name.lower() for path in tree for name in path}
        entry["types"] = {key: kind for key, kind in types.items() if key.rpartition(".")[2].lower() in names}
