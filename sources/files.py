"""Files that hold pages, on this machine or wherever fsspec reaches."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple, cast

from sources.pages import likely_pages, list_files, prefix_for, read_bytes, too_large
from sources.problems import SourceError
from sources.web import urls

_ARCHIVES = (".warc", ".warc.gz", ".warc.zst", ".wacz")
_REMOTE = re.compile(r"[a-zA-Z][\w+.-]+(?:://|::)")
_NEEDS_NO_ESCAPE = re.compile(r"(?:/[\w~-][\w.~-]*+)++", re.ASCII)
_TIMES = ("mtime", "LastModified", "last_modified", "updated", "created")


class Member(NamedTuple):
    """A file inside a ZIP file."""

    name: str
    size: int
    start: int | None
    """Where its bytes lie, unless the ZIP file has compressed them."""


class File(NamedTuple):
    name: str
    """As the config lists it."""
    path: str
    system: Any = None
    """Its fsspec file system, unless it is local."""
    listed: tuple[int, float] | None = None
    """A remote file's size and time of modification."""
    member: Member | None = None
    """Set if this stands for an archive inside the file."""

    @property
    def url(self) -> str:
        if self.system:
            return self.name
        is_plain = _NEEDS_NO_ESCAPE.fullmatch(self.path)
        return f"file://{self.path}" if is_plain else urls.normalise(Path(self.path).as_uri())

    def stamp(self) -> tuple[int, float]:
        """Its size and time of modification."""
        if self.member:
            return self.member.size, self._replace(member=None).stamp()[1]
        if self.listed:
            return self.listed
        with _reading(self.path):
            status = os.stat(self.path)  # noqa: PTH116 - making a Path costs more than the call
        return status.st_size, status.st_mtime

    def read(self, max_size: int) -> tuple[bytes, float]:
        """Its bytes, and its time of modification."""
        if self.listed is None:
            return read_bytes(self.path, max_size)
        if self.listed[0] > max_size:
            raise too_large(self.name, max_size)
        with _reading(self.name):
            return self.system.cat_file(self.path), self.listed[1]

    @contextmanager
    def open(self) -> Iterator[BinaryIO]:
        with (
            _reading(self.name),
            self.system.open(self.path, "rb") if self.system else Path(self.path).open("rb", 2**18) as file,
        ):
            if self.member is None:
                yield file
            elif self.member.start is not None:
                yield cast(BinaryIO, _Window(file, self.member.start, self.member.size))
            else:
                with _unzipped(file, self.member.name) as copy:
                    yield copy


class _Window:
    """Part of a file. `zipfile` reads a member from its start again to seek backwards in it."""

    def __init__(self, file: BinaryIO, start: int, size: int) -> None:
        self._file, self._start, self._size = file, start, size
        self.seek(0)

    def seek(self, offset: int) -> None:
        self._file.seek(self._start + offset)

    def tell(self) -> int:
        return self._file.tell() - self._start

    def read(self, count: int) -> bytes:
        return self._file.read(max(0, min(count, self._size - self.tell())))


@contextmanager
def _unzipped(file: BinaryIO, name: str) -> Iterator[BinaryIO]:
    import shutil
    import tempfile
    import zipfile
    import zlib

    with tempfile.TemporaryFile() as copy:
        try:
            with zipfile.ZipFile(file) as package, package.open(name) as packed:
                shutil.copyfileobj(packed, copy)
        except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
            raise OSError(str(error)) from error
        yield copy


def is_archive(name: str) -> bool:
    return name.lower().endswith(_ARCHIVES)


def is_remote(name: str) -> bool:
    return _REMOTE.match(name) is not None


def is_known_protocol(name: str) -> bool:
    """Whether it is a plain path, or fsspec knows of a package for it."""
    if "://" not in name:
        return True
    from fsspec.registry import known_implementations, registry

    return re.split("://|::", name)[0] in {*known_implementations, *registry}


def locate(name: str, folder: Path) -> list[File]:
    """The files that a path, folder or glob names, in a fixed order."""
    if not is_remote(name):
        above = prefix_for(name, folder)
        return [File(each, above + each) for each in list_files(name, folder)]
    system, path = file_system(name)
    with _reading(name):
        if any(sign in path for sign in "*?[") or not system.isdir(path):
            found = system.glob(path, detail=True)
        else:
            found = system.find(path, detail=True)
            inside = {each[len(path) :].lstrip("/"): each for each in found}
            shown = [each for each in inside if not re.search(r"(^|/)\.|_files/", each)]
            found = {inside[each]: found[inside[each]] for each in likely_pages(shown)}
    return [
        File(system.unstrip_protocol(each), each, system, (info["size"], _modified(info)))
        for each, info in sorted(found.items())
        if info["type"] == "file"
    ]


def file_system(name: str) -> tuple[Any, str]:
    """The fsspec file system of a path or URL, and the path within it."""
    from fsspec.core import url_to_fs

    try:
        system, path = url_to_fs(name)
    except (ImportError, ValueError, OSError) as error:
        raise SourceError(
            f"Cannot open {name}: {str(error).rstrip('.')}. Check the address, and install the fsspec "
            "package for its protocol.",
            "unreadable",
        ) from error
    return system, path


def _modified(info: dict[str, Any]) -> float:
    moment = next((info[key] for key in _TIMES if info.get(key)), 0)
    if isinstance(moment, str):
        moment = datetime.fromisoformat(moment)
    return moment.timestamp() if isinstance(moment, datetime) else float(moment)


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise SourceError(
            f"Cannot read {name}: {error.strerror or error}. Check the path.", "unreadable"
        ) from error
