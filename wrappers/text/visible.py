"""The text that a person sees in a stretch of markup."""

import html
import re
import unicodedata
from collections.abc import Sequence

from wrappers.text.markup import BLOCKS, MARKUP_FORMS, NAME_END, decode_attribute
from wrappers.text.spelling import any_of

_UNSEEN = re.compile(r"[\s\u00ad\u200b-\u200f\u2060\ufeff]+")
_OVERLONG_NUMBER = re.compile(r"&#(?=[0-9]{20})")
_AFTER_ANGLE = "|".join(form[1:] for form in MARKUP_FORMS)
_split = re.compile(f"<(?:(?=/?{any_of(BLOCKS)}{NAME_END})()|)(?:{_AFTER_ANGLE})").split
"""Give the text between markup and, for the markup, "" if it is a block's tag and None if not."""
_SEPARATORS = {"": " ", None: ""}


def decode(text: str) -> str:
    # int() refuses thousands of digits, and no character has a number of twenty.
    return html.unescape(_OVERLONG_NUMBER.sub("&amp;#", text) if "&#" in text else text)


def visible(markup: str) -> str:
    """Drop tags, decode entities and collapse white space. A block boundary is one space."""
    if "<" in markup:
        parts = _split(markup)
        if "" in (marks := parts[1::2]):
            parts[1::2] = map(_SEPARATORS.__getitem__, marks)
            markup = "".join(parts)
        else:
            markup = "".join(parts[::2])
    if "&" in markup:
        markup = decode(markup)
    markup = markup.strip()
    # The space is the only white space that is printable.
    return markup if "  " not in markup and markup.isprintable() else " ".join(markup.split())


def attribute_text(value: str) -> str:
    """The text in an attribute's value as written."""
    return " ".join(decode_attribute(value).split())


def each_visible(markups: Sequence[str]) -> list[str]:
    """Do `visible` to many short texts in one pass."""
    joined = "\0".join(markups)
    if joined.count("\0") == len(markups) - 1:
        texts = visible(joined).split("\0")
        if len(texts) == len(markups):  # Else a broken tag has run on into the next text.
            return list(map(str.strip, texts))
    return list(map(visible, markups))


def squeeze(text: str) -> str:
    """Reduce text to what a person compares: no white space, and one spelling of each accent."""
    return _UNSEEN.sub("", text if text.isascii() else unicodedata.normalize("NFD", text))
