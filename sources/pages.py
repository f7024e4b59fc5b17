"""Pages by name: a file, a folder, a glob or a URL."""

from __future__ import annotations

import glob
import os
from collections.abc import Generator, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Self

from sources.problems import SourceError
from sources.web.decoding import decode
from sources.web.urls import is_web

if TYPE_CHECKING:
    from sources.config.model import HttpConfig, RenderConfig
    from sources.web.pacing import Gate
    from sources.web.single import SingleFetcher

MAX_SIZE = 32 * 2**20
_PAGE_SUFFIXES = (".html", ".htm", ".xhtml", ".shtml")
_OTHER_SUFFIXES = (".yaml", ".yml", ".jsonl", ".csv", ".md", ".css", ".js", ".png", ".jpg", ".gif", ".pdf")


@dataclass(frozen=True)
class Page:
    name: str
    """As given, or as the folder or glob that was given lists it."""
    text: str
    url: str | None = None
    """Where a live page was served from, after redirects."""
    link: str | None = None
    """Its Link header."""


def expand(names: Iterable[str | Path], folder: Path | None = None) -> list[str]:
    """The pages that these names stand for, in a fixed order, without reading them."""
    pages: list[str] = []
    for name in map(str, names):
        if is_web(name):
            pages.append(name)
            continue
        path = str(Path(name).expanduser()) if name.startswith("~") else name
        found = list_files(path, folder)
        if not found:
            guess = f" For a URL, write https://{name}." if name.startswith("www.") else ""
            raise SourceError(
                f"No page found at {folder / name if folder else name}. Check the path.{guess}", "missing"
            )
        pages += found
    return list(dict.fromkeys(pages))


def list_files(name: str, folder: Path | None = None) -> list[str]:
    """The files that one path, folder or glob names; relative to `folder` if the name is."""
    root = folder or Path()
    if (root / name).is_dir():
        above = os.path.join(name, "")  # noqa: PTH118
        return [above + each for each in _pages_in(root / name)]
    if (root / name).exists():
        return [name]
    matches = glob.glob(name, root_dir=root, recursive=True)  # noqa: PTH207
    above = prefix_for(name, root)
    return sorted(each for each in matches if os.path.isfile(above + each))  # noqa: PTH113


def prefix_for(name: str, folder: Path) -> str:
    """What makes a path of each file that `name` lists. Joining them one by one is slow."""
    return os.path.join(folder, name).removesuffix(name)  # noqa: PTH118


def _pages_in(folder: Path) -> list[str]:
    """A folder's HTML files at any depth or, where it has none, whatever else may be a page."""
    found: list[str] = []
    for above, folders, files in os.walk(folder):
        # A browser's "Save page" puts the page's frames and images in NAME_files.
        folders[:] = [each for each in folders if not each.startswith(".") and not each.endswith("_files")]
        relative = "".join(part + os.sep for part in Path(above).relative_to(folder).parts)
        found += [relative + each for each in files if not each.startswith(".")]
    return likely_pages(found)


def likely_pages(found: list[str]) -> list[str]:
    pages = [each for each in found if each.lower().endswith(_PAGE_SUFFIXES)]
    return sorted(pages or (each for each in found if not each.lower().endswith(_OTHER_SUFFIXES)))


def read_file(path: Path, max_size: int = MAX_SIZE) -> str:
    return decode(read_bytes(str(path), max_size)[0], str(path))


def read_bytes(path: str, max_size: int) -> tuple[bytes, float]:
    """A page's bytes, and when its file was modified."""
    try:
        with open(path, "rb", buffering=0) as file:  # noqa: PTH123
            status = os.fstat(file.fileno())
            size, body = status.st_size, b""
            while len(body) <= max_size >= size and (more := file.read(max(size - len(body), 0) or 2**16)):
                body += more
                if len(body) == size:  # a pipe has no size, and is read to its end
                    break
    except OSError as error:
        raise SourceError(f"Cannot read {path}: {error.strerror}. Check the path.", "unreadable") from error
    if max(size, len(body)) > max_size:
        raise too_large(path, max_size)
    return body, status.st_mtime


def too_large(name: str, max_size: int) -> SourceError:
    return SourceError(
        f"{name} is larger than {max_size / 2**20:g} MiB, the limit for a page. Register it as a "
        "source and raise `max_size` under `http:`.",
        "limit",
    )


def read_pages(
    names: Iterable[str | Path],
    *,
    render: bool | RenderConfig = False,
    http: HttpConfig | None = None,
) -> Iterator[Page]:
    """Read pages one at a time. URLs are fetched politely, and not stored."""
    with PageReader(http, render) as reader:
        yield from map(reader.read, expand(names))


class PageReader:
    """Reads files and URLs that are named one by one. Use it in a `with` block."""

    def __init__(
        self,
        http: HttpConfig | None = None,
        render: bool | RenderConfig = False,
        gates: dict[str, Gate] | None = None,
    ) -> None:
        """With a catalog's `gates`, it shares each host's pace with that catalog's queries."""
        self._http, self._render, self._gates = http, render, gates
        self._fetcher: SingleFetcher | None = None

    def read(self, name: str) -> Page:
        if is_web(name):
            response = self._started().fetch(name)
            text = decode(response.body, response.url, response.content_type)
            return Page(name, text, response.final_url, response.link)
        text = read_file(Path(name), self._http.max_size if self._http else MAX_SIZE)
        return Page(name, self._started().render_file(Path(name), text) if self._render else text)

    def scrolled(self, url: str) -> Generator[str, None, None]:
        return self._started().scrolled(url)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._fetcher:
            self._fetcher.close()

    def _started(self) -> SingleFetcher:
        from sources.web.single import SingleFetcher  # plain files need none of its imports

        self._fetcher = self._fetcher or SingleFetcher(self._http, self._render, self._gates)
        return self._fetcher
