"""A site that is learned from another source has guessed labels. The review asks about the doubtful ones."""

from dataclasses import replace

from agent.starting import NewSource
from agent.studio.errors import StudioError
from agent.studio.files.project import Project
from agent.studio.labelling.marks import Extent, extent_of, marks_in, rows_at
from agent.studio.labelling.places import Pick
from agent.studio.labelling.session import LabelSession
from agent.teaching import Teachers
from sources.web.urls import is_web
from wrappers.like import UnlikeError
from wrappers.tree import NodePath


def add_like(project: Project, like: str, name: str, pages: str, *, render: bool) -> str:
    """Learn and register the source `name`, as `skipto init --like` does. Says how it went."""
    source = NewSource(name, project.config, pages if is_web(pages) else str(project.path(pages)), render)
    project.inside(project.config)
    source.check()
    teachers, remarks = Teachers.named([like], project.config, _unheard), list[str]()
    try:
        guess = teachers.add(source.with_settings(None), _unheard, remarks.append)
    except UnlikeError as error:
        raise StudioError(
            f"That page does not seem to have the fields of `{like}`, so nothing was added. If scripts build "
            "it, tick “Run its scripts first”. Otherwise open it as a new source, and label it."
        ) from error
    remarks += [f"It is now part of `{each.name}`." for each in teachers.unions]
    remarks += [f"It seems to have no `{each}`." for each in guess.lacking]
    return " ".join([f"Saved `{name}`, with the fields of `{like}`.", *remarks])


def confirm_guess(session: LabelSession, page: str, path: NodePath, at: Extent) -> None:
    """Make a guessed value the user's own label. Its pin tells the two apart."""
    with session.changing() as change:
        labels = change.on(page)
        for row in rows_at(labels.read, path[:-1]):
            for mark in (each for where, each in marks_in(row, path[:-1]) if (where, each.at) == (path, at)):
                own = labels.places.pin(mark)
                labels.put(path, replace(own, occurrence=own.occurrence or "1"), extent_of(row))
                labels.keep_order(path)
                change.learned()
                return
        raise StudioError("That value is no longer in the table. Reload the studio.")


def replace_guess(
    session: LabelSession, page: str, pick: Pick, path: NodePath, row: Extent | None = None
) -> None:
    """Label the right value, and drop the field's other labels, which are as wrong as this one was."""
    with session.changing() as change:
        change.branch(path)
        labels = change.on(page)
        mark = labels.places.mark(pick)
        own = labels.put(path, replace(mark, occurrence=mark.occurrence or "1"), row).label
        for each in (each for data in change.pages.values() for each in rows_at(data, path[:-1])):
            if each is not own:
                each.pop(path[-1], None)
        labels.keep_order(path)
        change.learned()


def _unheard(_: str) -> None:
    """The browser shows only that the studio is busy."""
