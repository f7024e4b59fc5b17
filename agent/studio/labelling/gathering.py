"""Bringing pages to a bench: those that the user names, and more of the same site to learn from."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from urllib.request import url2pathname

from agent.studio.errors import StudioError
from agent.studio.files.loading import MAX_PAGES
from agent.studio.files.project import Project
from agent.studio.files.worksheet import PageInfo, keep_copy, noted_url
from agent.studio.labelling.bench import Bench
from sources.config.logins import named_login, with_login
from sources.config.model import HttpConfig, RenderConfig
from sources.pages import Page, PageReader, expand, read_file, read_pages
from sources.problems import SourceError
from sources.sampling.stored import stored_entries, stored_pages
from sources.web import urls
from wrappers.samples import spread
from wrappers.suggestion import suggest

_NEXT_PAGES = 3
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
    is_host = (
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
    return with_login(catalog.http, login), bool(entry.get("render"))


def gather(bench: Bench) -> str:
    """Add unlabelled pages: waiting links, else pages from the store, else the next few. Says how it went.

    The bench is not locked while the site answers, so labelling goes on.
    """
    with bench.lock:
        waiting, had = bench.sheet.waiting, len(bench.sheet.pages)
        stored = [] if waiting else _from_store(bench)
    found, failure = stored, ""
    try:
        with PageReader(*settings(bench)) as site:
            found += map(site.read, waiting) if waiting else () if stored else _next_pages(bench, site)
    except SourceError as error:
        failure = f" {error}"
    with bench.lock:
        bench.update(waiting=[])
        add(bench, copied(bench.project, found), show=False)
        count = len(bench.sheet.pages) - had
    return f"Added {count or 'no'} more page{'s' * (count != 1)} to learn from.{failure}"


def _next_pages(bench: Bench, site: PageReader) -> Iterator[Page]:
    with bench.lock:
        wrapper, field = bench.wrapper, bench.sheet.work.entry.get("next")
        live = [(info.url, name) for name, info in bench.sheet.pages.items() if info.url]
        if not (wrapper and live and isinstance(field, str)):
            return
        page = Page("", bench.places(live[-1][1]).text, live[-1][0])
    seen = {url for url, _ in live}
    for _ in range(_NEXT_PAGES):
        link = wrapper.extract(page.text).get(field)
        following = same_site([link] if isinstance(link, str) else [], page.text, page.url or "")
        if not following or following[0] in seen:
            return
        seen.add(following[0])
        yield (page := site.read(following[0]))


def same_site(links: Iterable[str], text: str, url: str, origin: str | None = None) -> list[str]:
    """A page's links made absolute, without those that leave `origin`, which is by default the page's."""
    base, kept = urls.base_of(text, url), []
    for link in links:
        try:
            whole = urls.resolve(base, link)
        except ValueError:
            continue
        kept += [whole] * (urls.is_web(whole) and urls.origin(whole) == (origin or urls.origin(url)))
    return list(dict.fromkeys(kept))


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
