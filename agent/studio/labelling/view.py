"""What the browser is told of a session: its EC tree, and the shown page's values with their places."""

import os
import re
from collections.abc import Iterator
from typing import Any

from agent.studio.files.worksheet import reads_files
from agent.studio.labelling.editing import PageLabels
from agent.studio.labelling.gathering import path_of
from agent.studio.labelling.marks import Extent, Mark, Row, Rows, extent_of, marks_in, rows_at
from agent.studio.labelling.places import Element, Places
from agent.studio.labelling.registering import parameters
from agent.studio.labelling.review import review
from agent.studio.labelling.rows import ROW_TAGS, territory
from agent.studio.labelling.session import Change, LabelSession
from agent.studio.showing.frames import Frames
from sources.config.templates import placeholders
from sources.web import urls
from wrappers.errors import SkiptoError
from wrappers.report import Report
from wrappers.tree import Field, Node, NodePath, walk

_MAX_ROWS = 2000
"""Of each table: a longer one is counted, but not highlighted to its end."""


def session_view(session: LabelSession, frames: Frames, *, styled: bool) -> dict[str, Any]:
    sheet, attempt = session.sheet, session.attempt
    page, info = Change(session).on(sheet.shown), sheet.pages[sheet.shown]
    labelled = {(path, mark.at) for path, mark in marks_in(page.labels) if not mark.kept}
    extracted = {(path, mark.at) for path, mark in marks_in(page.read)}
    file = None if info.is_copy else session.project.path(sheet.shown)
    nodes = attempt.learned.wrapper.nodes if attempt.learned else ()
    pages = sheet.work.entry.get("pages")
    note, session.note = session.note, None
    return {
        "note": note,
        "review": list(review(session)),
        "parameters": list(parameters(sheet.work.entry)),
        "logins": _logins(session),
        "needsAddress": _needs_address(session, page),
        "name": sheet.name,
        "isNew": sheet.saved is None,
        "isUnsaved": sheet.is_unsaved,
        "canUndo": bool(session.past),
        "canRedo": bool(session.future),
        "pages": [
            {"id": each, "title": session.title(each), "isLabelled": each in sheet.work.labels}
            for each in sheet.pages
        ],
        "shown": sheet.shown,
        "isLive": info.url is not None,
        "looksScripted": page.places.locator.looks_scripted(),
        "frame": frames.show(page.places.text, info.url, file, online=info.online, styled=styled),
        "failure": attempt.failure,
        "fields": list(_fields(session, page)),
        "tables": list(tables_of(sheet.name, nodes, page.read, labelled)),
        "missed": [
            {"path": path, "text": mark.text, "at": mark.at}
            for path, mark in marks_in(page.labels)
            if mark.at and (path, mark.at) not in extracted
        ],
        "lists": list(_list_extents(page.places, page.read or page.labels)),
        "entry": sheet.work.entry,
        "inputs": list(dict.fromkeys(placeholders(str(pages)))) if isinstance(pages, str | list) else [],
        "followers": sheet.work.followers,
        "isWaiting": sheet.is_waiting,
        "canPage": not reads_files(sheet.work.entry),
    }


def tables_of(
    name: str, nodes: tuple[Node, ...], read: Row, labelled: set[Any], path: NodePath = ()
) -> Iterator[dict[str, Any]]:
    """The tables that one page gives. `parent` numbers a row's own row in the table above."""
    columns = [node.name for node in nodes if isinstance(node, Field)]
    parents = rows_at(read, path[:-1])
    rows = [(number, row) for number, above in enumerate(parents, 1) for row in rows_at(above, path[-1:])]

    def cell(column: str, mark: object) -> dict[str, Any] | None:
        if not isinstance(mark, Mark):
            return None
        return {"text": mark.text[:500], "at": mark.at, "isLabel": ((*path, column), mark.at) in labelled}

    if columns or path:
        yield {
            "name": "_".join((name, *path)),
            "path": path,
            "columns": columns,
            "count": len(rows),
            "rows": [
                {
                    "parent": parent,
                    "at": extent_of(row),
                    "cells": [cell(each, row.get(each)) for each in columns],
                }
                for parent, row in rows[:_MAX_ROWS]
            ],
        }
    for node in nodes:
        if not isinstance(node, Field):
            yield from tables_of(name, node.children, read, labelled, (*path, node.name))


def _fields(session: LabelSession, page: PageLabels) -> Iterator[dict[str, Any]]:
    reports = (
        {report.path: report for report in learned.reports} if (learned := session.attempt.learned) else {}
    )
    for path, branch in page.tree.items():
        report = reports.get(path)
        said = [row[path[-1]] for row in rows_at(page.labels, path[:-1]) if path[-1] in row]
        yield {
            "path": path,
            "isList": branch.is_list,
            "isPlain": branch.plain,
            "type": report and report.type,
            "rule": report.rule if report else (),
            "warning": _warning(session, path, report),
            "coverage": report and (report.matched, report.parents),
            "labelsHere": sum(len(each.rows) if isinstance(each, Rows) else bool(each) for each in said),
            "isDenied": len(path) == 1 and said in ([None], [Rows()]),
        }


def _warning(session: LabelSession, path: NodePath, report: Report | None) -> str | None:
    """What is amiss with a field, where no question about one value would settle it."""
    if path in session.attempt.misfits:
        return "No rule gives all of its labels. Click those that are underlined in red, and correct them."
    if report and not report.rule:
        return "It has no rule yet. Click one of its values."
    if report and any(each.startswith("It stays text") for each in report.doubts):
        return "It stays text until “Locale” says how its numbers or dates are spelled."
    return None


def _logins(session: LabelSession) -> list[str]:
    try:
        return list(session.project.catalog().logins)
    except SkiptoError:  # saving says what is wrong with the config
        return []


def _needs_address(session: LabelSession, page: PageLabels) -> bool:
    """Whether saved pages have relative links that lead to no file, and so belong to their site."""
    sheet, wrapper = session.sheet, session.wrapper
    if not wrapper or not reads_files(sheet.work.entry) or "base_url" in sheet.work.entry:
        return False
    links = {path for path, node in walk(wrapper.nodes) if isinstance(node, Field) and node.type == "url"}
    file = session.project.path(sheet.shown)
    first = next((mark.text for path, mark in marks_in(page.read) if path in links), None)
    try:
        whole = urls.resolve(urls.base_of(page.places.text, file.as_uri()), first) if first else ""
    except ValueError:
        return False
    return whole.startswith("file:") and not os.path.exists(path_of(re.split(r"[?#]", whole)[0]))  # noqa: PTH110


def _list_extents(places: Places, row: Row, above: NodePath = ()) -> Iterator[dict[str, Any]]:
    """How far each list of records reaches, for guessing whether a new field is one of its columns."""
    for name, label in row.items():
        if not isinstance(label, Rows):
            continue
        extents = [extent for each in label.rows if (extent := extent_of(each))]
        if label.plain:  # one column of a table, which may get a second
            lines = [
                _around(places, each, ("tr",)) for each in (extents[:1] + extents[1:][-1:]) * (not above)
            ]
            if len(set(lines)) == 2 and lines[0] and lines[1]:
                yield {"path": (name,), "at": (lines[0].extent[0], lines[1].extent[1])}
            continue
        if extents:
            if len(extents) == 1:
                own = _around(places, extents[0], ROW_TAGS)
                ends = [own] if own else list(places.around(extents[0]))[:2][-1:]
            else:
                ends = [each for at in (0, len(extents) - 1) if (each := territory(places, extents, at))]
            bounds = [*extents, *(each.extent for each in ends)]
            yield {"path": (*above, name), "at": (min(bounds)[0], max(hi for _, hi in bounds))}
        for inner in label.rows[:_MAX_ROWS]:
            yield from _list_extents(places, inner, (*above, name))


def _around(places: Places, at: Extent, tags: tuple[str, ...]) -> Element | None:
    return next((each for each in places.around(at) if each.kind[0] in tags), None)
