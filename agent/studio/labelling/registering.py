"""What the user does to a source's pages and to its entry in the config."""

import re
from typing import Any, Literal
from urllib.parse import unquote_plus

from agent.studio.errors import StudioError
from agent.studio.files.worksheet import Work, field_named, reads_files
from agent.studio.labelling import gathering
from agent.studio.labelling.places import Pick
from agent.studio.labelling.session import LabelSession
from sources.config.model import RenderConfig
from sources.config.templates import placeholders
from sources.web.urls import is_web
from wrappers.labelling.structure.names import distinct, identifier
from wrappers.labelling.structure.survey import NEXT_PAGE

_PARAMETER = re.compile(r"[?&]([^=&#{}]+)=([^&#{}]*)(?=[&#]|$)")
Key = Literal["pages", "next", "total", "max_pages", "locale", "base_url", "empty_if", "missing_if", "login"]


def show_page(session: LabelSession, page: str, online: bool = False) -> None:
    """With `online`, a saved page may load its styles and images from the web from now on."""
    session.places(page)
    info = session.sheet.pages[page]
    allowed = info.model_copy(update={"online": online or info.online})
    session.update(shown=page, pages=session.sheet.pages | {page: allowed})


def add_pages(session: LabelSession, address: str) -> None:
    """More pages to label. Saved pages also become pages of a source that reads saved pages."""
    name = gathering.address(session.project, address)
    pages = gathering.opened(session.project, name, *gathering.settings(session))
    are_new = pages.keys().isdisjoint(session.sheet.pages)
    gathering.add(session, pages, show=True)
    with session.changing() as change:
        own = change.work.entry["pages"]
        if are_new and not is_web(name) and reads_files(change.work.entry):
            change.work.entry["pages"] = [own, name] if isinstance(own, str) else [*own, name]


def render(session: LabelSession, page: str) -> None:
    """Load a web page again with its scripts, as the source will load all of its pages from now on."""
    session.places(page)
    if session.sheet.work.labels or not (url := session.sheet.pages[page].url):
        raise StudioError("Open the page's web address under Sources, with “Run its scripts first”.")
    pages = gathering.opened(session.project, url, gathering.settings(session)[0], render=True)
    work = Work(entry=session.sheet.work.entry | {"render": "true"})
    session.update(pages=pages, shown=next(iter(pages)), work=work)
    session.past, session.future = [], []


def point_at_next(
    session: LabelSession,
    page: str,
    pick: Pick | None = None,
    button: str | None = None,
    submits: bool = False,
) -> None:
    """Page by this link, or by the button with this label. One that `submits` no form needs a browser.

    A label that is a number stands for the number of whichever page comes next.
    """
    with session.changing() as change:
        entry = change.work.entry
        if reads_files(entry):
            raise StudioError("Saved pages have no next page to fetch. Open their whole folder instead.")
        is_numbered = bool(button and button.isdecimal())
        if pick is None or is_numbered:
            entry["next"] = {"button": "{page}" if is_numbered else button}
            if not (pick or submits):
                entry.setdefault("render", "true")
            return
        field = field_named(entry, "next") or NEXT_PAGE
        labels = change.on(page)
        labels.put((field,), labels.places.mark(pick))
        entry["next"] = field


def scroll_for_more(session: LabelSession) -> None:
    with session.changing() as change:
        change.work.entry["next"] = {"scroll": "true"}
        change.work.entry.setdefault("render", "true")


def wait_for(session: LabelSession, text: str) -> None:
    """Have the browser wait until a page shows this text; with none, until the page is quiet.

    The shown page is loaded again in that way, so a text that never comes is refused.
    """
    if text.strip() and (url := session.sheet.pages[session.sheet.shown].url):
        http, render = gathering.settings(session)
        how = render if isinstance(render, RenderConfig) else RenderConfig()
        pages = gathering.opened(
            session.project, url, http, how.model_copy(update={"wait_for_text": text.strip()})
        )
        if any(work.labels for work in (session.sheet.work, *session.past, *session.future)):
            gathering.add(session, pages, show=True)
        else:
            session.update(pages=pages, shown=next(iter(pages)))
    with session.changing() as change:
        old = change.work.entry.get("render")
        others = (
            {key: held for key, held in old.items() if key != "wait_for_text"}
            if isinstance(old, dict)
            else {}
        )
        change.work.entry["render"] = (
            others | ({"wait_for_text": text.strip()} if text.strip() else {}) or "true"
        )


def set_key(session: LabelSession, key: Key, value: str) -> None:
    """Set one of the entry's keys, or with no value remove it. Saving checks them together."""
    lines = [line.strip() for line in value.splitlines() if line.strip()]
    with session.changing() as change:
        entry = change.work.entry
        if key == "pages" and not lines:
            raise StudioError("A source needs pages. Give a web address, a file or a folder.")
        if key == "base_url" and lines and not is_web(lines[0]):
            lines = [f"https://{lines[0]}"]
        if not lines:
            entry.pop(key, None)
        elif key == "pages" and isinstance(entry.get(key), dict):
            entry[key] = {"follow": lines[0]}
        else:
            entry[key] = lines if lines[1:] else lines[0]
        if key == "pages":
            for part in ("inputs", "sample"):
                _set_part(
                    entry,
                    part,
                    {n: v for n, v in entry.get(part, {}).items() if n in (*placeholders(value), "url")},
                )


def set_input(session: LabelSession, name: str, values: str) -> None:
    """An input's values, one on each line. With none, each query must say which it wants."""
    listed = [line.strip() for line in values.splitlines() if line.strip()]
    with session.changing() as change:
        inputs = change.work.entry.get("inputs", {}) | {name: listed}
        _set_part(change.work.entry, "inputs", {key: held for key, held in inputs.items() if held})


def parameters(entry: dict[str, Any]) -> dict[str, re.Match[str]]:
    """The parameters of a source's one address that are not inputs yet."""
    pages = entry.get("pages")
    found = _PARAMETER.finditer(pages) if isinstance(pages, str) and is_web(pages) else ()
    return {unquote_plus(each[1]): each for each in found}


def vary(session: LabelSession, parameter: str) -> None:
    """Make a parameter an input, which each query gives. Its value stays as the one to check with."""
    with session.changing() as change:
        entry = change.work.entry
        if not (found := parameters(entry).get(parameter)):
            raise StudioError(f"The address has no parameter {parameter} any more. Reload the studio.")
        taken = [*dict.fromkeys(path[-1].lower() for path in change.tree()), *placeholders(entry["pages"])]
        name = distinct([*taken, identifier(parameter) or "input"])[-1]
        entry["pages"] = f"{found.string[: found.start(2)]}{{{name}}}{found.string[found.end(2) :]}"
        entry["sample"] = entry.get("sample", {}) | {name: unquote_plus(found[2])}


def _set_part(entry: dict[str, object], key: str, part: dict[str, object]) -> None:
    entry[key] = part
    if not part:
        del entry[key]
