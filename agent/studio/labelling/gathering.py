"""Bringing pages to a session: those that the user names, and more of the same site to learn from."""

from collections.abc import Iterable
from pathlib import Path
from urllib.request import url2pathname

from agent.studio.errors import StudioError
from agent.studio.files.loading import MAX_PAGES
from agent.studio.files.project import Project
from agent.studio.files.worksheet import PageInfo, keep_copy, noted_url
from agent.studio.labelling.sampling import sampled
from agent.studio.labelling.session import LabelSession
from sources.config.logins import named_login, with_login
from sources.config.model import HttpConfig, RenderConfig, SourceConfig
from sources.pages import Page, expand, read_file, read_pages
from sources.sampling.stored import stored_entries, stored_pages
from sources.web import urls
from wrappers.errors import SkiptoError
from wrappers.samples import spread
from wrappers.suggestion import suggest
from wrappers.tree import Field
from wrappers.wrapper import Wrapper

BLANK = Wrapper((Field("unlabelled"),))
"""Stands in while a source has no labels."""
_FROM_STORE = 8
Pages = dict[str, PageInfo]


def address(project: Project, typed: str) -> str:
    """What was typed or pasted, as a URL or as a path that the config could hold."""
    name = typed.strip().strip("\"'")
    if name.startswith("file://"):
        name = str(path_of(name))
    if not name:
        raise StudioError("Type a web address, or the path of a saved page or of a folder.")
    if urls.is_web(name):
        return name
    host = name.partition("/")[0]
    is_host = urls.is_loopback(host.partition(":")[0]) or (
        "." in host.strip(".") and not any(each in host for each in "*? ") and ".htm" not in host.lower()
    )
    if is_host and not project.path(host).exists():
        return f"{'http' if urls.is_loopback(host.partition(':')[0]) else 'https'}://{name}"
    return project.name_of(project.path(name))


def path_of(url: str) -> Path:
    return Path(url2pathname(url.removeprefix("file://")))


def opened(project: Project, name: str, http: HttpConfig, render: bool | RenderConfig) -> Pages:
    """The page at a URL, or the saved pages that a path names."""
    if urls.is_web(name):
        return copied(project, read_pages([name], render=render, http=http))
    files = [project.path(each) for each in spread(expand([name], project.folder), MAX_PAGES)]
    read_file(files[0])  # a PDF, say, is refused now
    return saved_pages(project, files)


def saved_pages(project: Project, files: Iterable[Path]) -> Pages:
    return {project.name_of(file): PageInfo(url=noted_url(file)) for file in files}


def copied(project: Project, pages: Iterable[Page]) -> Pages:
    return {
        keep_copy(project, page.text, page.url or page.name): PageInfo(url=page.url, is_copy=True)
        for page in pages
    }


def add(session: LabelSession, pages: Pages, *, show: bool) -> None:
    """A page that the session has, with the same address and text, is not added again."""
    known = {Path(name).name: name for name, info in session.sheet.pages.items() if info.url}
    names = {name: known.get(Path(name).name, name) if info.url else name for name, info in pages.items()}
    new = {name: info for name, info in pages.items() if names[name] not in session.sheet.pages}
    session.update(
        pages=session.sheet.pages | new, shown=next(iter(names.values())) if show else session.sheet.shown
    )


def settings(session: LabelSession) -> tuple[HttpConfig, bool | RenderConfig]:
    """How the source's pages are fetched."""
    catalog = session.project.catalog()
    if session.sheet.saved and (source := catalog.sources.get(session.sheet.name)):
        return source.http, source.sample_render
    entry = session.sheet.work.entry
    login = named_login(entry["login"], catalog.logins, session.sheet.name) if entry.get("login") else None
    return with_login(catalog.http, login), SourceConfig.model_validate(
        {"pages": ".", "render": entry.get("render")}
    ).render or False


def gather(session: LabelSession) -> str:
    """Add unlabelled pages: from the store, or else from the site. Says how it went.

    The session is not locked while the site answers, so labelling goes on.
    """
    with session.lock:
        sheet, found, failure = session.sheet, _from_store(session), ""
        known, wrapper = {info.url for info in sheet.pages.values()}, session.wrapper or BLANK
    try:
        for page in () if found else sampled(session.project, sheet.name, sheet.work.entry, wrapper):
            found += [page] * (page.url not in known)
    except SkiptoError as error:
        failure = f" {error}"
    with session.lock:
        had = len(session.sheet.pages)
        session.update(is_waiting=False)
        add(session, taken(session.project, found), show=False)
        count = len(session.sheet.pages) - had
    return f"Added {count or 'no'} more page{'s' * (count != 1)} to learn from.{failure}"


def taken(project: Project, pages: list[Page]) -> Pages:
    """Sampled pages: copies of the live ones, and the saved ones where they are."""
    files = [path_of(page.name) for page in pages if page.name.startswith("file:")]
    return saved_pages(project, files) | copied(project, (each for each in pages if urls.is_web(each.name)))


def _from_store(session: LabelSession) -> list[Page]:
    """Of the pages that queries have fetched, those most worth labelling."""
    wrapper, known = session.wrapper, {info.url for info in session.sheet.pages.values()}
    if wrapper is None:
        return []
    state = session.project.state.parent
    entries = [each for each in stored_entries(state, session.sheet.name) if each.state == "current"]
    others = [each for each in spread(entries, MAX_PAGES) if each.url not in known]
    texts = {page.url or page.name: page.text for page in stored_pages(state, others)}
    return [
        Page(each.page, texts[each.page], each.page) for each in suggest(wrapper, texts.items())[:_FROM_STORE]
    ]
