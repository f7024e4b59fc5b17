"""The examples file: which pages were labelled, and with what."""

from __future__ import annotations

import hashlib
import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sources.config.document import Document, Place, nearest
from sources.pages import Page, read_file, read_pages
from sources.problems import SourceError
from sources.web.urls import is_web
from wrappers.errors import ExampleError
from wrappers.example import Example
from wrappers.files import replacing

if TYPE_CHECKING:
    from sources.config.model import HttpConfig, RenderConfig

FORMAT = 1
_SHAPE = "Each example has `page:` (a file or URL) and `data:` (the values on it)."
_SAVED_FROM = re.compile(r"\A<!-- saved from (\S+) -->\n")
_RENDERED_COPY = re.compile(r"-[0-9a-f]{8}-rendered\.html\Z")


@dataclass(frozen=True)
class ExamplesFile:
    examples: tuple[Example, ...]
    wildcards: dict[str, list[str] | str]
    files: tuple[Path, ...]
    """Every file that was read: the examples, then their pages."""

    def fingerprint(self) -> str:
        """Changes with the labels and the pages; not with comments, line ends or the files' place."""
        pages = [(" ".join(each.text.split()), each.data, each.url) for each in self.examples]
        return hashlib.sha256(json.dumps([pages, self.wildcards]).encode()).hexdigest()[:16]


def read_examples(
    path: Path, *, render: bool | RenderConfig = False, http: HttpConfig | None = None, offline: bool = False
) -> ExamplesFile:
    """Read the file and its pages. A page given as a URL is saved beside the file on first use.

    `render` is for those pages alone. Files are read as they are, so the fingerprint needs no browser.
    """
    document = Document.read(path, ExampleError, FORMAT)
    entries, wildcards = document.data, {}
    above: Place = ()
    if isinstance(entries, dict) and ("page" in entries or "data" in entries):
        entries = [entries]
    elif isinstance(entries, dict):
        _check_keys(document, entries, (), ("format", "wildcards", "examples"))
        entries, wildcards, above = entries.get("examples"), _wildcards(document), ("examples",)
    if not isinstance(entries, list) or not entries:
        raise ExampleError(f"{path} holds no list of examples. {_SHAPE}")

    examples, files = [], [path]
    for index, entry in enumerate(entries):
        where = document.where(*above, index)
        where = f"{path}, example {index + 1}" if where == document.name else where
        if isinstance(entry, dict):
            _check_keys(document, entry, (*above, index), ("page", "url", "data"))
        if not _is_example(entry):
            raise ExampleError(f"{where}: this is not an example. {_SHAPE}")
        name, url = entry["page"], entry.get("url")
        try:
            if is_web(name):
                file = saved_copy(path, name, bool(render))
                page = _live_page(name, file, render, http, offline)
            else:
                file = path.parent / Path(name.replace("\\", "/")).expanduser()
                page = Page(name, read_file(file))
        except SourceError as error:
            raise ExampleError(f"{where}: {error}") from error
        examples.append(Example(page.text, entry["data"], name, url or page.url))
        files.append(file)
    return ExamplesFile(tuple(examples), wildcards, tuple(files))


def saved_copy(examples: Path, url: str, rendered: bool) -> Path:
    """Where the page at `url` is kept for this examples file."""
    address = re.split(r"[?#]", url)[0].partition("://")[2].rpartition("@")[2]
    slug = re.sub(r"[^a-z0-9]+", "-", address.lower()).strip("-")[:60]
    digest = hashlib.sha256(url.encode()).hexdigest()[:8]
    return examples.parent / f"{stem(examples)}.pages" / f"{slug}-{digest}{'-rendered' * rendered}.html"


def is_copy(file: Path) -> bool:
    """Whether skipto saved the file from a live page, and so after any rendering."""
    return bool(_RENDERED_COPY.search(file.name) or _SAVED_FROM.match(read_file(file)))


def stem(examples: Path) -> str:
    """`guide`, of `guide.examples.yaml`."""
    return examples.stem.removesuffix(".examples")


def _live_page(
    url: str, file: Path, render: bool | RenderConfig, http: HttpConfig | None, offline: bool
) -> Page:
    if not file.exists():
        if offline:
            raise SourceError(f"{url} has not been saved yet. Run once without --offline.", "offline")
        (page,) = read_pages([url], render=render, http=http)
        with replacing(file) as scratch:  # the byte-order mark overrules the page's own <meta charset>
            scratch.write_bytes(f"<!-- saved from {page.url} -->\n{page.text}".encode("utf-8-sig"))
    text = read_file(file)
    note = _SAVED_FROM.match(text)
    return Page(url, text[note.end() :], note[1]) if note else Page(url, text, url)


def _is_example(entry: Any) -> bool:
    return (
        isinstance(entry, dict)
        and isinstance(entry.get("page"), str)
        and isinstance(entry.get("data"), dict)
        and isinstance(entry.get("url"), str | None)
    )


def _check_keys(document: Document, entry: dict[str, Any], place: Place, known: tuple[str, ...]) -> None:
    for key in entry:
        if key not in known:
            cure = " The page's values go under `data:`." if "data" in known else ""
            raise ExampleError(
                f"{document.where(*place, key)}: unknown key {key}. {nearest(key, known)}{cure}"
            )


def _wildcards(document: Document) -> dict[str, list[str] | str]:
    def fits(value: Any) -> bool:
        return all(isinstance(each, str) for each in (value if isinstance(value, list) else [value]))

    wildcards = document.data.get("wildcards") or {}
    if not isinstance(wildcards, dict) or not all(map(fits, wildcards.values())):
        raise ExampleError(
            f"{document.where('wildcards')}: give each wildcard a name and a list of words or a pattern, "
            "like `Day: [Mon, Tue]`."
        )
    return wildcards


def wrapper_path(examples: Path) -> Path:
    """Where the wrapper learned from an examples file is kept: `guide.wrapper.yaml` beside it."""
    return examples.with_name(f"{stem(examples)}.wrapper.yaml")
