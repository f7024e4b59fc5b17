"""What the browser can ask for, by name. These names are the studio's own, and may change."""

from collections.abc import Callable
from typing import Any

from pydantic import ConfigDict, validate_call

from agent.studio.errors import Agreed, StudioError
from agent.studio.files.project import Project
from agent.studio.health.checkups import Checkups
from agent.studio.labelling import actions, corrections, gathering, registering
from agent.studio.labelling.review import doubt_in
from agent.studio.labelling.view import session_view
from agent.studio.provenance import Origin, find_origin, origin_view
from agent.studio.queries import Queries
from agent.studio.showing.frames import Frames
from agent.studio.workspace import Workspace
from sources.pages import Page
from wrappers.errors import SkiptoError
from wrappers.tree import NodePath

Command = Callable[..., Any]
_checked = validate_call(config=ConfigDict(arbitrary_types_allowed=True))


class Commands:
    def __init__(self, project: Project) -> None:
        self.project = project
        self.frames = Frames()
        self.queries = queries = Queries(project)
        self._workspace = workspace = Workspace(project)
        self._checkups = checkups = Checkups(project, self.frames)
        on_session: dict[str, Command] = {
            "view": workspace.refresh,
            "add-field": actions.add_field,
            "label": corrections.label,
            "repeat": actions.repeat,
            "deny": corrections.deny,
            "forget": actions.forget,
            "drop-row": corrections.drop_row,
            "exclude": corrections.exclude,
            "confirm-value": corrections.confirm_value,
            "confirm-page": corrections.confirm_page,
            "rename-field": actions.rename_field,
            "move-field": actions.move_field,
            "delete-field": actions.delete_field,
            "draft": actions.use_draft,
            "undo": actions.undo,
            "redo": actions.redo,
            "show-page": registering.show_page,
            "add-pages": registering.add_pages,
            "render": registering.render,
            "next": registering.point_at_next,
            "set-key": registering.set_key,
            "set-input": registering.set_input,
            "vary": registering.vary,
            "scroll": registering.scroll_for_more,
            "wait-for": registering.wait_for,
            "rename": workspace.rename,
            "save": workspace.save,
            "reread": workspace.reread,
            "follow": workspace.follow,
        }
        others: dict[str, Command] = {
            "overview": self._overview,
            "start": workspace.start,
            "discard": workspace.discard,
            "delete": workspace.delete,
            "watch": queries.watch,
            "review-problem": self._review_problem,
            "drop-field": self._drop_field,
            "upload-folder": project.upload_folder,
            "gather": self._gather,
            "suggest": self._suggest,
            "tables": queries.tables,
            "explain": queries.explain,
            "query": queries.start,
            "status": queries.status,
            "rows": queries.rows,
            "cancel": queries.cancel,
            "download": queries.download,
            "origin": self._origin,
            "label-origin": self._label_origin,
            "check": checkups.check,
            "offer-repair": checkups.offer,
            "correct-repair": checkups.correct,
            "accept-repair": checkups.accept,
        }
        others |= {name: self._showing_session(_checked(action)) for name, action in on_session.items()}
        self.by_name: dict[str, Command] = {name: _checked(command) for name, command in others.items()}

    def close(self) -> None:
        self.queries.close()
        self.frames.close()

    def _showing_session(self, action: Command) -> Command:
        """Act on a source's session and answer with its view, or with that of the source that it returns."""

        def command(source: str, styled: bool = True, **arguments: Any) -> dict[str, Any]:
            session = self._workspace.session(source)
            with session.lock:
                following = action(session, **arguments)
            session = self._workspace.session(following) if following else session
            with session.lock:
                return session_view(session, self.frames, styled=styled)

        return command

    def _overview(self) -> dict[str, Any]:
        overview, healths = self._workspace.overview(), self._checkups.known()
        for source in overview["sources"]:
            source["health"] = healths.get(source["name"])
        return overview

    def _gather(self, source: str) -> str:
        return gathering.gather(self._workspace.session(source))

    def _suggest(self, source: str) -> dict[str, Any]:
        session = self._workspace.session(source)
        with session.lock:
            rank = session.ranking()
        ranked = rank()
        best = next((each for each in ranked if each.reasons), None)
        reasons = [
            {"text": str(each), "field": each.field, "value": each.values[0]}
            for each in (best.reasons[:3] if best else ())
        ]
        return {"page": best and best.page, "reasons": reasons, "count": len(ranked)}

    def _origin(self, url: str, cells: dict[str, Any]) -> dict[str, Any]:
        return origin_view(find_origin(self.project, url, cells), self.frames)

    def _label_origin(self, url: str, cells: dict[str, Any]) -> str:
        """Put a row's page on its source's session, and return that source."""
        return self._show(find_origin(self.project, url, cells), url)

    def _show(self, origin: Origin, url: str) -> str:
        session = self._workspace.session(origin.source.name)
        with session.lock:
            self._workspace.refresh(session)
            if origin.file:
                pages = gathering.saved_pages(self.project, [origin.file])
            else:
                pages = gathering.copied(self.project, [Page(url, origin.places.text, origin.places.url)])
            gathering.add(session, pages, show=True)
        return origin.source.name

    def _review_problem(self, source: str, url: str, field: str, message: str) -> None:
        """Show the page of a query's doubt, with that doubt first in the review."""
        self._show(find_origin(self.project, url, {}, source), url)
        session = self._workspace.session(source)
        with session.lock:
            if doubt := session.wrapper and doubt_in(session.wrapper, session.sheet.shown, field, message):
                session.raised.insert(0, doubt)

    def _drop_field(self, name: str, path: NodePath, agreed: Agreed = ()) -> str:
        """Delete a field that the site no longer has, and say how the source checks without it."""
        session = self._workspace.session(name)
        with session.lock:
            self._workspace.refresh(session)
            if session.sheet.is_unsaved:
                raise StudioError(f"{name} has labels that are not saved. Save or discard those first.")
            actions.delete_field(session, path)
            try:
                self._workspace.save(session, agreed)
            except SkiptoError:
                actions.undo(session)
                raise
        return str(self._checkups.check(name)["status"])
