"""The text that a person sees in a stretch of markup."""

import html
import re
import unicodedata

from wrappers.text.markup import BLOCKS, MARKUP, tag_name

_UNSEEN = re.compile(r"[\s\u00ad\u200b-\u200f\u2060\ufeff]+")
_OVERLONG_NUMBER = re.compile(r"&#(?=[0-9]{20})")


def _separator(markup: re.Match[str]) -> str:
    return " " if tag_name(markup[0]).lstrip("/") in BLOCKS else ""


def decode(text: str) -> str:
    # int() refuses thousands of digits, and no character has a number of twenty.
    return html.unescape(_OVERLONG_NUMBER.sub("&amp;#", text) if "&#" in text else text)


def visible(markup: str) -> str:
    """Drop tags, decode entities and collapse white space. A block boundary is one space."""
    if "<" in markup:
        markup = MARKUP.sub(_separator, markup)
    if "&" in markup:
        markup = decode(markup)
    return " ".join(markup.split())


def squeeze(text: str) -> str:
    """Reduce text to what a person compares: no white space, and one spelling of each accent."""
    return _UNSEEN.sub("", text if text.isascii() else unicodedata.normalize("NFD", text))
