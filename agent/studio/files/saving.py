"""Writing a worksheet into the files that the commands read: examples, pages, config and wrapper."""

import os
from copy import deepcopy
from itertools import count
from pathlib import Path
from typing import Any

from agent.studio.errors import Agreed, StudioError, ask
from agent.studio.files.hand_edits import as_written, hand_edits
from agent.studio.files.loading import column_of, examples_of
from agent.studio.files.project import Project
from agent.studio.files.renaming import renamed
from agent.studio.files.transaction import write_checked
from agent.studio.files.worksheet import Work, Worksheet, reads_files
from sources.config.document import Document
from sources.config.editing import changed_file
from sources.examples import stem, wrapper_path
from wrappers.tree import Record
from wrappers.wrapper import Wrapper

_HEADER = "# Each key under `data` is a column, and each list a table. `...` means that more rows follow.\n"


def save(
    project: Project,
    sheet: Worksheet,
    labels: dict[str, Record],
    new: Wrapper,
    *,
    is_fetched: bool,
    agreed: Agreed,
) -> dict[str, str]:
    """Write the source's files, and return the new name of each fetched page.

    `labels` are the sheet's, with the pins that they need, and `new` is the wrapper that they give.
    With `is_fetched`, the source's first page is read before it counts as saved.
    """
    entry = {"examples": f"{sheet.name}.examples.yaml"} | sheet.work.entry
    examples = project.path(entry["examples"])
    if sheet.saved is None:
        _check_free(project, sheet, examples)

    folder = examples.with_name(f"{stem(examples)}.pages")
    copies = {page: folder / Path(page).name for page, info in sheet.pages.items() if info.is_copy}
    # A source of saved pages learns from those, and `unlabelled` would take their place.
    if copies.keys() - labels.keys() and ("unlabelled" in entry or not reads_files(entry)):
        entry["unlabelled"] = _with(entry.get("unlabelled"), project.name_of(folder))

    contents: dict[Path, bytes | None] = {
        path: project.path(page).read_bytes() for page, path in copies.items()
    }
    contents[examples] = changed_file(
        examples, lambda old: _with_labels(old, project, sheet, labels, copies, examples), _HEADER
    )
    project.catalog(Document(_with_entry(project.document().data, sheet, entry), project.config.name))
    contents[project.config] = changed_file(project.config, lambda old: _with_entry(old, sheet, entry))
    wrapper = wrapper_path(examples)
    is_relearned = sheet.saved and (
        sheet.saved.labels != sheet.work.labels
        or entry.get("unlabelled") != sheet.saved.entry.get("unlabelled")
    )
    if (
        is_relearned
        and wrapper.exists()
        and (
            edits := hand_edits(
                project.catalog().sources[sheet.name],
                wrapper,
                new if sheet.saved and sheet.saved.labels != sheet.work.labels else None,
            )
        )
    ):
        names = (wrapper.with_suffix(f".old-{n}{wrapper.suffix}") for n in count(1))
        backup = next(each for each in names if not each.exists())
        ask(
            agreed,
            f"{wrapper.name} seems to have been edited by hand. Saving learns it anew, without "
            f"{' and '.join(edits)}. A copy would be kept as {backup.name}.",
            "Learn it anew",
        )
        contents[backup] = wrapper.read_bytes()
    if is_relearned and sheet.saved and wrapper.exists():
        previous = renamed(Wrapper.load(wrapper), sheet.saved.labels, sheet.work.labels)
        contents[wrapper] = as_written(previous).encode()
    write_checked(project, contents, source=sheet.name, wrapper=wrapper, is_fetched=is_fetched, agreed=agreed)
    return {page: project.name_of(path) for page, path in copies.items()}


def rename_source(project: Project, old: str, new: str, *, agreed: Agreed) -> None:
    """The sources that follow its links go with it. Its files keep their names."""
    catalog = project.catalog()
    followers = {
        name: f"{new}{each.follow.table[len(old) :]}.{each.follow.column}"
        for name, each in catalog.sources.items()
        if each.follow and [above.name for above in catalog.candidates(each.follow.table)][:1] == [old]
    }

    def renamed(config: Any) -> Any:
        sources = {
            new if name == old else name: entry | {"pages": {"follow": followers[name]}}
            if name in followers
            else entry
            for name, entry in config["sources"].items()
        }
        return config | {"sources": sources}

    write_checked(project, {project.config: changed_file(project.config, renamed)}, source=new, agreed=agreed)


def delete_source(project: Project, name: str, *, agreed: Agreed) -> None:
    """Take it out of the config. Its examples, wrapper and pages stay on disk."""

    def without(config: Any) -> Any:
        return config | {"sources": {key: entry for key, entry in config["sources"].items() if key != name}}

    write_checked(project, {project.config: changed_file(project.config, without)}, agreed=agreed)


def watch_table(project: Project, table: str, key: list[str]) -> None:
    """Have each sync keep the table's changes."""

    def watched(config: Any) -> Any:
        return config | {"history": (config.get("history") or {}) | {table: {"key": key}}}

    write_checked(project, {project.config: changed_file(project.config, watched)})


def _check_free(project: Project, sheet: Worksheet, examples: Path) -> None:
    catalog = project.catalog()
    if sheet.name.lower() in map(str.lower, [*catalog.sources, *catalog.views, *catalog.links]):
        raise StudioError(f"{project.config.name} already has {sheet.name}. Give this source another name.")
    for path in (examples, wrapper_path(examples)):
        if os.path.lexists(path):
            raise StudioError(f"{path.name} exists, and is left as it is. Give this source another name.")


def _with(names: str | list[str] | None, name: str) -> str | list[str]:
    listed = [names] if isinstance(names, str) else names or []
    return name if not listed else (names or name) if name in listed else [*listed, name]


def _with_entry(config: Any, sheet: Worksheet, entry: dict[str, Any]) -> Any:
    """Only the keys that the studio changed are set, so other edits to the config stay."""
    config, was = deepcopy(config) or {}, sheet.saved or Work()
    sources = config["sources"] = config.get("sources") or {}
    own = sources.setdefault(sheet.name, {})
    for key in was.entry | entry:
        if key not in entry:
            own.pop(key, None)
        elif entry[key] != was.entry.get(key):
            own[key] = entry[key]
    for name, path in sheet.work.followers.items():
        if name in sources and path != was.followers.get(name):
            sources[name]["pages"] = {"follow": column_of(sheet.name, path)}
    return config


def _with_labels(
    old: Any,
    project: Project,
    sheet: Worksheet,
    labels: dict[str, Record],
    copies: dict[str, Path],
    file: Path,
) -> Any:
    """The examples in whichever of its forms the file has them. Those that did not change stay as typed."""
    is_wrapped = isinstance(old, dict) and "examples" in old
    entries = old["examples"] if is_wrapped else [old] if isinstance(old, dict) else old or []
    pages = examples_of(project, project.catalog().sources[sheet.name])[1] if entries else []
    was = sheet.saved.labels if sheet.saved else {}
    written: list[Any] = []
    for number, (page, entry) in enumerate(zip(pages, entries, strict=True)):
        if sheet.work.labels.get(page) == was.get(page):
            written.append(entry)
        elif page in labels and page not in pages[:number]:
            written.append(entry | {"data": labels[page]})
    for page in (each for each in labels if each not in pages):
        name, url = (
            project.name_of(copies.get(page) or project.path(page), file.parent),
            sheet.pages[page].url,
        )
        written.append({"page": name, **({"url": url} if url else {}), "data": labels[page]})
    if is_wrapped:
        return old | {"examples": written}
    return written[0] if isinstance(old, dict) and len(written) == 1 else written
