"""A source as it stands in the studio. Each change is kept in `.skipto/studio` until it is saved."""

import hashlib
import json
import re
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from agent.studio.errors import StudioError
from agent.studio.files.project import Project
from sources.pages import read_file
from wrappers.tree import NodePath, Record

FORMAT = 1
_NOTE = re.compile(r"<!-- saved from (https?://\S+) -->\n")


class PageInfo(BaseModel):
    url: str | None = None
    is_copy: bool = False
    """Whether it was fetched by the studio, and is not among the project's files yet."""
    online: bool = False
    """Whether the user let a saved page load its styles and images from the web."""


class Work(BaseModel):
    """What saving writes, and undoing takes back."""

    labels: dict[str, Record] = {}
    """Each labelled page's `data`."""
    entry: dict[str, Any] = {}
    """The source's keys in the config."""
    followers: dict[str, NodePath] = {}
    """The sources that follow this one's links, each with the field that it follows."""


class Worksheet(BaseModel):
    """A page is known by its file, as `Project.name_of` spells it."""

    format: int = FORMAT
    name: str
    pages: dict[str, PageInfo]
    shown: str
    work: Work
    saved: Work | None = None
    """What the project's files held when they were last read. None for a new source."""
    wrapper_stamp: tuple[str, str] | None = None
    """The wrapper file's origin and digest at that time."""
    wrapper_file: str | None = None
    """That file, if it was learned from the saved labels."""
    wildcards: dict[str, list[str] | str] = {}
    is_waiting: bool = False
    """Whether more pages are still to be fetched for it."""

    @property
    def is_unsaved(self) -> bool:
        return self.work != self.saved


def reads_files(entry: dict[str, Any]) -> bool:
    """Whether a source's pages are saved ones."""
    return isinstance(pages := entry.get("pages"), str | list) and not re.search(r"://|\$\{", str(pages))


def kept_names(project: Project) -> list[str]:
    return sorted(path.stem for path in project.state.glob("*.json"))


def kept(project: Project, name: str) -> Worksheet | None:
    path = project.state / f"{name}.json"
    if name not in kept_names(project):
        return None
    try:
        stored = json.loads(path.read_bytes())
        if stored["format"] > FORMAT:
            raise StudioError(f"{path} holds unsaved labels from a newer skipto. Upgrade skipto.")
        return Worksheet.model_validate(stored)
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise StudioError(f"Cannot read the unsaved labels in {path}. Move that file away.") from error


def keep(project: Project, sheet: Worksheet) -> None:
    project.write(project.state / f"{sheet.name}.json", json.dumps(sheet.model_dump(), indent=1).encode())


def discard(project: Project, name: str) -> None:
    if name in kept_names(project):
        project.inside(project.state / f"{name}.json").unlink()


def keep_copy(project: Project, text: str, url: str) -> str:
    """Keep a live page, which may change under its labels. Returns its name."""
    content = f"<!-- saved from {url} -->\n{text}".encode("utf-8-sig", "replace")  # the mark overrules <meta>
    slug = re.sub(r"[^a-z0-9]+", "-", url.partition("://")[2].partition("/")[2].lower()).strip("-")[-50:]
    path = project.state / "pages" / f"{slug or 'index'}-{hashlib.sha256(content).hexdigest()[:8]}.html"
    project.write(path, content)
    return project.name_of(path)


def noted_url(file: Path) -> str | None:
    """Where a copy of a live page came from."""
    try:
        with file.open(encoding="utf-8-sig", errors="replace") as opened:
            note = _NOTE.match(opened.readline(4096))
    except OSError:
        return None
    return note[1] if note else None


def text_of(project: Project, page: str) -> str:
    text = read_file(project.path(page))
    return text[note.end() :] if (note := _NOTE.match(text)) else text
