"""A form's entries as the bytes that a browser sends."""

import re
from collections.abc import Sequence
from typing import NamedTuple
from urllib.parse import urlencode

from w3lib.encoding import resolve_encoding

from sources.web.exchange import FORM
from wrappers.page.links import UTF8, encoded

_BOUNDARY = "skipto-7f3a9c1e5b2d4806"
_LINE_END = re.compile(r"\r\n?|\n")


class Entry(NamedTuple):
    name: str
    value: str
    is_file: bool = False


def charset_for(accepted: str, page_charset: str) -> tuple[str, str]:
    """The codec that a form's `accept-charset` and its page choose, and its name for a `_charset_` field."""
    charset = next(filter(None, map(resolve_encoding, accepted.replace(",", " ").split())), page_charset)
    charset = UTF8 if charset.startswith("utf") else charset
    names = {"cp932": "Shift_JIS", "cp949": "EUC-KR", "gb18030": "gb18030", "big5hkscs": "Big5"}
    standard = charset.upper().replace("_", "-").replace("ISO8859", "ISO-8859").replace("CP", "windows-")
    return charset, names.get(charset, standard)


def query_of(entries: Sequence[Entry], charset: str) -> str:
    return urlencode([(_bytes(each.name, charset), _bytes(each.value, charset)) for each in entries])


def body_of(entries: Sequence[Entry], enctype: str, charset: str) -> tuple[bytes, str]:
    """With its content type."""
    if enctype == "text/plain":
        return _bytes("".join(f"{each.name}={each.value}\n" for each in entries), charset), enctype
    if enctype != "multipart/form-data":
        return query_of(entries, charset).encode(), FORM
    boundary = _BOUNDARY
    while any(boundary in each.value for each in entries):
        boundary += "0"
    parts = []
    for name, value, is_file in entries:
        file = '; filename=""\nContent-Type: application/octet-stream' * is_file
        quoted = _LINE_END.sub("%0D%0A", name).replace('"', "%22")
        parts.append(f'--{boundary}\nContent-Disposition: form-data; name="{quoted}"{file}\n\n{value}\n')
    return _bytes(f"{''.join(parts)}--{boundary}--\n", charset), f"{enctype}; boundary={boundary}"


def _bytes(text: str, charset: str) -> bytes:
    return encoded(_LINE_END.sub("\r\n", text), charset)
