"""Bringing pages to a bench: those that the user names, and more of the same site to learn from."""

from collections.abc import Iterable
from pathlib import Path
from urllib.request import url2pathname

from agent.studio.errors import StudioError
from agent.studio.files.loading import MAX_PAGES
from agent.studio.files.project import Project
from agent.studio.files.worksheet import PageInfo, keep_copy, noted_url
from agent.studio.labelling.bench import Bench
from agent.studio.labelling.sampling import sampled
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


def add(bench: Bench, pages: Pages, *, show: bool) -> None:
    """A page that the bench has, with the same address and text, is not added again."""
    known = {Path(name).name: name for name, info in bench.sheet.pages.items() if info.url}
    names = {name: known.get(Path(name).name, name) if info.url else name for name, info in pages.items()}
    new = {name: info for name, info in pages.items() if names[name] not in bench.sheet.pages}
    bench.update(
        pages=bench.sheet.pages | new, shown=next(iter(names.values())) if show else bench.sheet.shown
    )


def settings(bench: Bench) -> tuple[HttpConfig, bool | RenderConfig]:
    """How the source's pages are fetched."""
    catalog = bench.project.catalog()
    if bench.sheet.saved and (source := catalog.sources.get(bench.sheet.name)):
        return source.http, source.sample_render
    entry = bench.sheet.work.entry
    login = named_login(entry["login"], catalog.logins, bench.sheet.name) if entry.get("login") else None
    return with_login(catalog.http, login), SourceConfig.model_validate(
        {"pages": ".", "render": entry.get("render")}
    ).render or False


def gather(bench: Bench) -> str:
    """Add unlabelled pages: from the store, or else from the site. Says how it went.

    The bench is not locked while the site answers, so labelling goes on.
    """
    with bench.lock:
        sheet, found, failure = bench.sheet, _from_store(bench), ""
        known, wrapper = {info.url for info in sheet.pages.values()}, bench.wrapper or BLANK
    try:
        for page in () if found else sampled(bench.project, sheet.name, sheet.work.entry, wrapper):
            found += [page] * (page.url not in known)
    except SkiptoError as error:
        failure = f" {error}"
    with bench.lock:
        had = len(bench.sheet.pages)
        bench.update(is_waiting=False)
        add(bench, taken(bench.project, found), show=False)
        count = len(bench.sheet.pages) - had
    return f"Added {count or 'no'} more page{'s' * (count != 1)} to learn from.{failure}"


def taken(project: Project, pages: list[Page]) -> Pages:
    """Sampled pages: copies of the live ones, and the saved ones where they are."""
    files = [path_of(page.name) for page in pages if page.name.startswith("file:")]
    return saved_pages(project, files) | copied(project, (each for each in pages if urls.is_web(each.name)))


def _from_store(bench: Bench) -> list[Page]:
    """Of the pages that queries have fetched, those most worth labelling."""
    wrapper, known = bench.wrapper, {info.url for info in bench.sheet.pages.values()}
    if wrapper is None:
        return []
    state = bench.project.state.parent
    entries = [each for each in stored_entries(state, bench.sheet.name) if each.state == "current"]
    others = [each for each in spread(entries, MAX_PAGES) if each.url not in known]
    texts = {page.url or page.name: page.text for page in stored_pages(state, others)}
    return [
        Page(each.page, texts[each.page], each.page) for each in suggest(wrapper, texts.items())[:_FROM_STORE]
    ]
