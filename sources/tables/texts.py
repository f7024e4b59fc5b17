"""The text of a data file."""

from __future__ import annotations

import re
from pathlib import Path

import pyarrow as pa
from w3lib.encoding import html_to_unicode, to_unicode

from sources.problems import SourceError

_FENCE = re.compile(r"^ {0,3}(?:```+|~~~+)[ \w-]*$", re.MULTILINE)


def file_text(path: Path, encoding: str | None) -> str:
    try:
        with pa.input_stream(path) as stream:  # which undoes .gz
            content = stream.read()
        # Without its `<`, a value that quotes `<meta charset>` has no say in the encoding.
        text = (
            content.decode(encoding)
            if encoding
            else to_unicode(content, html_to_unicode(None, content.replace(b"<", b" "))[0])
        )
    except (OSError, LookupError, UnicodeError) as error:
        raise SourceError(f"Cannot read {path}: {error}. Check `file` and `csv`.", "unreadable") from error
    if "\0" in text:
        raise SourceError(f"{path} is not a text file. Save it as CSV or JSON in UTF-8.", "unreadable")
    return _unfenced(text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n"), path)


def _unfenced(text: str, path: Path) -> str:
    """What stands in a Markdown code block, on the lines that it had. A fence in a quoted cell is data."""
    if "```" not in text and "~~~" not in text:
        return text
    fences, quotes, counted = [], 0, 0
    for fence in _FENCE.finditer(text):
        quotes, counted = quotes + text.count('"', counted, fence.start()), fence.start()
        if quotes % 2 == 0:
            fences.append(fence)
    if not fences:
        return text
    if len(fences) != 2:
        line = text.count("\n", 0, fences[-1].start()) + 1
        raise SourceError(
            f"{path}, line {line}: there is a Markdown fence, {fences[-1][0].strip()}, but not one closed "
            "block of data. Keep only the data in the file.",
            "unreadable",
        )
    opening, closing = fences
    return "\n" * text.count("\n", 0, opening.end()) + text[opening.end() : closing.start()]
