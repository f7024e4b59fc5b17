"""A page's bytes as text."""

import re
from contextlib import suppress

from w3lib.encoding import html_to_unicode, resolve_encoding

from sources.problems import SourceError

_SIGNATURES = {
    b"%PDF-": "a PDF",
    b"PK\x03\x04": "a ZIP or Office file",
    b"\xd0\xcf\x11\xe0": "an Office file",
    b"\x1f\x8b": "a gzip file",
    b"\x28\xb5\x2f\xfd": "a Zstandard file",
    b"\x5d\x2a\x4d\x18": "a WARC file",
    b"\x89PNG": "an image",
    b"\xff\xd8\xff": "an image",
    b"GIF8": "an image",
    b"bplist": "a Safari web archive",
    b"WARC/": "a WARC file",
}
_BEGINNINGS = tuple(_SIGNATURES)
_JSON = re.compile(rb'\s*[{\[]\s*["{\[0-9-]')
_RENDERED_TYPE = "text/html; charset=utf-8; rendered-from="


def decode(body: bytes, name: str, content_type: str | None = None) -> str:
    """A page's text. Refuses what is plainly no page."""
    return text_and_charset(body, name, content_type)[0]


def text_and_charset(body: bytes, name: str, content_type: str | None = None) -> tuple[str, str]:
    """A page's text, and the charset in which a browser would send the queries of its links and forms."""
    if body.startswith(_BEGINNINGS):
        kind = next(kind for signature, kind in _SIGNATURES.items() if body.startswith(signature))
        cure = "Register it with `pages: {warc: FILE}`" if "WARC" in kind else "Leave it out"
        raise SourceError(f"{name} is {kind}, not a web page. {cure}.", "unreadable", name)
    if _JSON.match(body):  # it is UTF-8, whatever a header or a `<meta>` in one of its strings says
        with suppress(UnicodeDecodeError):
            return body.decode(), "utf-8"
    charset, text = html_to_unicode(content_type, body)
    if content_type and content_type.startswith(_RENDERED_TYPE):
        charset = resolve_encoding(content_type.removeprefix(_RENDERED_TYPE)) or charset
    return text, charset


def rendered_type(charset: str) -> str:
    """The content type of a rendered page, which is kept in UTF-8 although it came in `charset`."""
    return _RENDERED_TYPE + charset
