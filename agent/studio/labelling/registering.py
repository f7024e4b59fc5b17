"""What the user does to a source's pages and to its entry in the config."""

from typing import Literal

from agent.studio.errors import StudioError
from agent.studio.files.worksheet import Work, reads_files
from agent.studio.labelling import gathering
from agent.studio.labelling.bench import Bench
from agent.studio.labelling.places import Pick
from sources.config.templates import placeholders
from sources.web.urls import is_web
from wrappers.labelling.structure.survey import NEXT_PAGE


def show_page(bench: Bench, page: str, online: bool = False) -> None:
    """With `online`, a saved page may load its styles and images from the web from now on."""
    bench.places(page)
    info = bench.sheet.pages[page]
    allowed = info.model_copy(update={"online": online or info.online})
    bench.update(shown=page, pages=bench.sheet.pages | {page: allowed})


def add_pages(bench: Bench, address: str) -> None:
    """More pages to label. Saved pages also become pages of a source that reads saved pages."""
    name = gathering.address(bench.project, address)
    pages = gathering.opened(bench.project, name, *gathering.settings(bench))
    are_new = pages.keys().isdisjoint(bench.sheet.pages)
    gathering.add(bench, pages, show=True)
    with bench.changing() as change:
        own = change.work.entry["pages"]
        if are_new and not is_web(name) and reads_files(change.work.entry):
            change.work.entry["pages"] = [own, name] if isinstance(own, str) else [*own, name]


def render(bench: Bench, page: str) -> None:
    """Load a web page again with its scripts, as the source will load all of its pages from now on."""
    bench.places(page)
    if bench.sheet.work.labels or not (url := bench.sheet.pages[page].url):
        raise StudioError("Open the page's web address under Sources, with “Run its scripts first”.")
    pages = gathering.opened(bench.project, url, gathering.settings(bench)[0], render=True)
    work = Work(entry=bench.sheet.work.entry | {"render": "true"})
    bench.update(pages=pages, shown=next(iter(pages)), work=work)
    bench.past, bench.future = [], []


def point_at_next(bench: Bench, page: str, pick: Pick | None = None, button: str | None = None) -> None:
    """Page by this link or, where it has no address, by pressing the button with this label."""
    with bench.changing() as change:
        entry = change.work.entry
        if reads_files(entry):
            raise StudioError("Saved pages have no next page to fetch. Open their whole folder instead.")
        if pick is None:
            entry["next"] = {"button": button}
            return
        field = entry["next"] if isinstance(entry.get("next"), str) else NEXT_PAGE
        labels = change.on(page)
        labels.put((field,), labels.places.mark(pick))
        entry["next"] = field


def set_key(bench: Bench, key: Literal["pages", "next", "total", "max_pages", "locale"], value: str) -> None:
    """Set one of the entry's keys, or with no value remove it. Saving checks them together."""
    lines = [line.strip() for line in value.splitlines() if line.strip()]
    with bench.changing() as change:
        entry = change.work.entry
        if key == "pages" and not lines:
            raise StudioError("A source needs pages. Give a web address, a file or a folder.")
        if not lines:
            entry.pop(key, None)
        elif key == "pages" and isinstance(entry.get(key), dict):
            entry[key] = {"follow": lines[0]}
        else:
            entry[key] = lines if lines[1:] else lines[0]
        if key == "pages":
            _set_inputs(entry, {n: v for n, v in entry.get("inputs", {}).items() if n in placeholders(value)})


def set_input(bench: Bench, name: str, values: str) -> None:
    """An input's values, one on each line. With none, each query must say which it wants."""
    listed = [line.strip() for line in values.splitlines() if line.strip()]
    with bench.changing() as change:
        inputs = change.work.entry.get("inputs", {}) | {name: listed}
        _set_inputs(change.work.entry, {key: held for key, held in inputs.items() if held})


def make_input(bench: Bench, pages: str, name: str, value: str) -> None:
    """Take an address in which `{name}` now stands for the value that it had."""
    with bench.changing() as change:
        change.work.entry["pages"] = pages
        _set_inputs(change.work.entry, change.work.entry.get("inputs", {}) | {name: [value]})


def _set_inputs(entry: dict[str, object], inputs: dict[str, object]) -> None:
    entry["inputs"] = inputs
    if not inputs:
        del entry["inputs"]
