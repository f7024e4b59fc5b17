"""The project's sources as the studio has them: opening, naming, saving and discarding them."""

import threading
from contextlib import suppress
from itertools import islice
from typing import Any

from agent.starting import suggested_name
from agent.studio.errors import Agreed, Conflict, StudioError, ask
from agent.studio.files import saving, worksheet
from agent.studio.files.loading import column_of, load
from agent.studio.files.merging import merged
from agent.studio.files.project import Project
from agent.studio.files.worksheet import PageInfo, Work, Worksheet
from agent.studio.labelling import gathering
from agent.studio.labelling.guesses import add_like
from agent.studio.labelling.marks import Branch, marks_in, overlap
from agent.studio.labelling.places import Pick
from agent.studio.labelling.reshaping import free_name
from agent.studio.labelling.review import open_guesses
from agent.studio.labelling.sampling import sampled
from agent.studio.labelling.session import Change, LabelSession
from sources.config.logins import login_in, with_login
from sources.problems import SourceError
from sources.web import urls
from sources.web.login import login_for
from wrappers.errors import SkiptoError
from wrappers.tree import NodePath, dotted, walk
from wrappers.wrapper import Wrapper

_LINKS_FETCHED = 7
_ACCESS_KEYS = ("pages", "login", "missing_if")
"""A mistake in one of these shows only when a page is fetched."""


class Workspace:
    def __init__(self, project: Project) -> None:
        self.project = project
        self._sessions: dict[str, LabelSession] = {}
        self._lock = threading.RLock()

    def overview(self) -> dict[str, Any]:
        """Every source, saved or not. A broken config is reported beside the unsaved ones."""
        sources: dict[str, dict[str, Any]] = {}
        failures = []
        try:
            for name in self.project.catalog().sources:
                sources[name] = {"entry": self.project.entry(name), "isNew": False, "isUnsaved": False}
        except SkiptoError as error:
            failures.append(str(error))
        for name in worksheet.kept_names(self.project):
            try:
                if (sheet := worksheet.kept(self.project, name)) and sheet.is_unsaved:
                    sources[name] = {
                        "entry": sheet.work.entry,
                        "isNew": name not in sources,
                        "isUnsaved": True,
                    }
            except SkiptoError as error:
                failures.append(str(error))
        return {
            "folder": str(self.project.folder),
            "sources": [{"name": name, **about} for name, about in sources.items()],
            "failures": failures,
        }

    def session(self, name: str) -> LabelSession:
        with self._lock:
            if name not in self._sessions:
                self._sessions[name] = LabelSession(
                    self.project, worksheet.kept(self.project, name) or load(self.project, name)
                )
            return self._sessions[name]

    def start(self, address: str, render: bool = False) -> str:
        """Begin a new source, and return its name."""
        name = gathering.address(self.project, address)
        catalog = self.project.catalog()
        login = login_for(name, catalog.logins.values())
        pages = gathering.opened(self.project, name, with_login(catalog.http, login), render)
        if urls.is_web(name):  # in a config, braces would mean an input
            entry = {"pages": name.replace("{", "%7B").replace("}", "%7D")} | (
                {"render": "true"} if render else {}
            )
        else:
            entry = {"pages": name}
        entry |= {"login": login.name} if login else {}
        return self._begin(self._wish(name), pages, entry)

    def start_like(self, like: str, address: str, render: bool = False) -> str:
        """Add a source that is learned from the source `like`, with no labels, and return its name."""
        pages = gathering.address(self.project, address)
        name = self._free(self._wish(pages))
        note = add_like(self.project, like, name, pages, render=render)
        self.session(name).note = note
        return name

    def refresh(self, session: LabelSession) -> None:
        """Where nothing is unsaved, show what the files hold now."""
        if not session.sheet.is_unsaved:
            now = load(self.project, session.sheet.name)
            if (now.work, now.wrapper_stamp, now.wildcards) != (
                session.sheet.work,
                session.sheet.wrapper_stamp,
                session.sheet.wildcards,
            ):
                self.reread(session, keep_mine=False)

    def reread(self, session: LabelSession, keep_mine: bool | None) -> None:
        """Take in what was edited in the files. Where both changed the same thing, `keep_mine` must say."""
        sheet, now = session.sheet, load(self.project, session.sheet.name)
        work, clashes = merged(sheet.saved or Work(), sheet.work, now.work, keep_mine=bool(keep_mine))
        if clashes and keep_mine is None:
            raise Conflict(f"Both here and in the files, someone changed {', '.join(clashes)}.")
        session.update(
            work=work if sheet.is_unsaved else now.work,
            saved=now.saved,
            pages=now.pages | sheet.pages,
            wrapper_stamp=now.wrapper_stamp,
            wrapper_file=now.wrapper_file,
            wildcards=now.wildcards,
        )
        session.past += [sheet.work] * (work != sheet.work)

    def rename(self, session: LabelSession, name: str, agreed: Agreed = ()) -> None:
        old = session.sheet.name
        with self._lock:
            name = free_name(name, (), [(each,) for each in self._taken() - {old.lower()}])
            if name == old:
                return
            if session.sheet.saved:
                saving.rename_source(self.project, old, name, agreed=agreed)
            session.update(name=name)
            self._sessions[name] = session
            self.discard(old)

    def delete(self, name: str, agreed: Agreed = ()) -> None:
        with self._lock:
            if self.project.entry(name):
                saving.delete_source(self.project, name, agreed=agreed)
            self.discard(name)

    def save(self, session: LabelSession, agreed: Agreed = ()) -> None:
        if session.sheet.saved:
            self.reread(session, keep_mine=None)
        sheet, labels, wrapper = session.sheet, session.labels_to_save(), session.wrapper
        assert wrapper
        if unread := session.attempt.misfits | (
            _without_rule(wrapper) - _without_rule(session.saved_wrapper)
        ):
            ask(
                agreed,
                f"No rule gives the labels of {_names(wrapper, unread)}, so queries would fail or find "
                "nothing there. Correct or delete that first.",
                "Save anyway",
            )
        if sheet.saved and sheet.saved.labels != sheet.work.labels and (guessed := open_guesses(session)):
            ask(
                agreed,
                f"Review still asks about {_names(wrapper, guessed)}, which skipto only guessed. "
                "After saving, neither it nor a query will ask again.",
                "Trust the guesses",
            )
        was = (sheet.saved or next(iter(session.past), sheet.work)).entry
        is_fetched = any(was.get(key) != sheet.work.entry.get(key) for key in _ACCESS_KEYS)
        with self._lock:
            moved = saving.save(self.project, sheet, labels, wrapper, is_fetched=is_fetched, agreed=agreed)
        saved = load(self.project, sheet.name)
        pages = {
            moved.get(page, page): info.model_copy(update={"is_copy": False})
            for page, info in sheet.pages.items()
        }
        session.sheet = saved.model_copy(
            update={"pages": saved.pages | pages, "shown": moved.get(sheet.shown, sheet.shown)}
        )
        files = {key: saved.work.entry[key] for key in ("examples", "unlabelled") if key in saved.work.entry}
        for work in (*session.past, *session.future):
            work.labels = {moved.get(page, page): data for page, data in work.labels.items()}
            work.entry = work.entry | files
        worksheet.discard(self.project, sheet.name)

    def discard(self, name: str) -> None:
        """Forget what is unsaved. The project's own files stay."""
        with self._lock:
            worksheet.discard(self.project, name)
            self._sessions.pop(name, None)

    def follow(
        self, session: LabelSession, page: str, pick: Pick, parent: NodePath, agreed: Agreed = ()
    ) -> str:
        """Save this source with the link as a field, and begin one for the pages that it leads to."""
        places, info = session.places(page), session.sheet.pages[page]
        mark = places.mark(pick)
        home = info.url or session.sheet.work.entry.get("base_url") or self.project.path(page).as_uri()
        try:
            target = urls.resolve(urls.base_of(places.text, home), mark.text)
        except ValueError as error:
            raise StudioError(f"{mark.text} is not an address: {error}.") from error
        if not urls.is_web(target) and not (home.startswith("file:") and target.startswith("file:")):
            raise StudioError(f"{target[:100]} is not a web page, so it cannot be followed.")
        http, render = gathering.settings(session)
        login = login_in(http) if urls.may_leave_for(target, home, ()) else None
        with session.changing() as change:
            path = _link_field(change, page, pick, parent)
        self.save(session, agreed)

        entry: dict[str, Any] = {"pages": {"follow": column_of(session.sheet.name, path)}}
        if urls.is_web(target) and not urls.may_leave_for(target, home, ()):
            entry["allow_hosts"] = [urls.host_of(target)]
        if login:
            entry["login"] = login.name
        if "render" in session.sheet.work.entry:
            entry["render"] = "true"
        name, http = f"{session.sheet.name}_detail", with_login(self.project.catalog().http, login)
        try:
            first = gathering.opened(self.project, gathering.address(self.project, target), http, render)
        except SourceError:  # the site may show it only to a visitor who comes from the list
            pages = sampled(self.project, self._free(name), entry, gathering.BLANK)
            if not (first := gathering.taken(self.project, list(islice(pages, _LINKS_FETCHED)))):
                raise
            return self._begin(name, first, entry)
        return self._begin(name, first, entry, is_waiting=True)

    def _wish(self, pages: str) -> str:
        path = self.project.path(pages)
        is_nameless = path.suffix and (path.stem.isdigit() or path.stem == "index")
        return suggested_name(pages if urls.is_web(pages) else str(path.parent if is_nameless else path))

    def _free(self, wish: str) -> str:
        taken, name, number = self._taken(), wish, 1
        while name.lower() in taken or any(self.project.folder.glob(f"{name}.*.yaml")):
            number += 1
            name = f"{wish}{number}"
        return name

    def _begin(
        self, wish: str, pages: dict[str, PageInfo], entry: dict[str, Any], *, is_waiting: bool = False
    ) -> str:
        with self._lock:
            name = self._free(wish)
            sheet = Worksheet(
                name=name, pages=pages, shown=next(iter(pages)), work=Work(entry=entry), is_waiting=is_waiting
            )
            worksheet.keep(self.project, sheet)
            self._sessions[name] = LabelSession(self.project, sheet)
        return name

    def _taken(self) -> set[str]:
        names = worksheet.kept_names(self.project)
        with suppress(SkiptoError):  # saving says what is wrong with the config
            catalog = self.project.catalog()
            names += [*catalog.sources, *catalog.views, *catalog.links]
        return set(map(str.lower, names))


def _without_rule(wrapper: Wrapper | None) -> set[NodePath]:
    return {path for path, node in walk(wrapper.nodes if wrapper else ()) if not node.rule}


def _names(wrapper: Wrapper, paths: set[NodePath]) -> str:
    return ", ".join(sorted({f"`{dotted(wrapper.nodes, path)}`" for path in paths}))


def _link_field(change: Change, page: str, pick: Pick, parent: NodePath) -> NodePath:
    """The field that reads this link, which is labelled now if there is none."""
    labels = change.on(page)
    mark = labels.places.mark(pick)
    for path, read in marks_in(labels.read):
        if overlap(read.at, mark.at) and read.text == mark.text:
            return path
    if parent and labels.tree.get(parent) != Branch(is_list=True, plain=False):
        raise StudioError(f"There is no table {'.'.join(parent)} any more. Reload the studio.")
    names = ((*parent, "link" + f"_{n}" * (n > 1)) for n in range(1, len(labels.tree) + 2))
    path = next(each for each in names if each not in labels.tree)
    labels.put(path, mark)
    return path
