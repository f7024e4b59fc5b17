"""The files that a name in `pages` stands for, where some of them may be archives."""

import re
import struct
import zipfile
from collections.abc import Iterator
from pathlib import Path

from sources.files import File, Member, is_archive, locate
from sources.problems import SourceError

_BESIDE_ARCHIVES = re.compile(r"(?:\.(?:cdxj?|idx)(?:\.gz)?|[.-]log|\.md5|\.sha\d+)\Z", re.IGNORECASE)
_LOCAL_HEADER = struct.Struct("<26xHH")


def files_at(name: str, folder: Path, *, are_archives: bool) -> list[File]:
    """A crawler's indexes and logs are left out, and a WACZ file gives the WARC files inside it."""
    files = locate(name, folder)
    if are_archives and not any(is_archive(each.name) for each in files):  # a folder lists its HTML first
        files = [
            each for each in locate(f"{name.rstrip('/')}/**/*", folder) if is_archive(each.name)
        ] or files
    if not any(is_archive(each.name) for each in files):
        return files
    kept = (each for each in files if not _BESIDE_ARCHIVES.search(each.name))
    return [each for file in kept for each in (_unpacked(file) if _is_wacz(file.name) else [file])]


def _is_wacz(name: str) -> bool:
    return name.lower().endswith(".wacz")


def _unpacked(file: File) -> Iterator[File]:
    try:
        with file.open() as stream, zipfile.ZipFile(stream) as package:
            entries = [each for each in package.infolist() if is_archive(each.filename)]
            if not entries or any(_is_wacz(each.filename) for each in entries):
                raise zipfile.BadZipFile("it holds other WACZ files" if entries else "it holds no WARC file")
            for entry in sorted(entries, key=lambda each: each.filename):
                stream.seek(entry.header_offset)
                lengths = _LOCAL_HEADER.unpack(stream.read(_LOCAL_HEADER.size))
                start = stream.tell() + sum(lengths) if entry.compress_type == zipfile.ZIP_STORED else None
                member = Member(entry.filename, entry.file_size, start)
                yield file._replace(name=f"{file.name}/{entry.filename}", member=member)
    except (zipfile.BadZipFile, struct.error) as error:
        message = f"{file.name} cannot be read as a WACZ file: {error}. Get it again, or unzip it."
        raise SourceError(message, "damaged") from None
