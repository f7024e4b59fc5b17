"""The text that a person sees in a stretch of markup."""

import html
import re
import unicodedata
from collections.abc import Callable, Sequence

from wrappers.page.markup import ADDRESSES, BLOCKS, LITERAL_ANGLE, MARKUP_FORMS, NAME_END, attribute_value
from wrappers.page.name_patterns import any_of

_UNSEEN = re.compile(r"[\s\u00ad\u061c\u200b-\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff]+")
_OVERLONG_NUMBER = re.compile(r"&#(?=[0-9]{20})")
_AFTER_ANGLE = "|".join(form[1:] for form in MARKUP_FORMS)
_split = re.compile(f"<(?:(?=/?{any_of(BLOCKS)}{NAME_END})()|)(?:{_AFTER_ANGLE})").split
"""Give the text between markup and, for the markup, "" if it is a block's tag and None if not."""
_SEPARATORS = {"": " ", None: ""}
_LONG = 400
_OTHER_SPACES = [c for c in map(chr, range(ord("\N{IDEOGRAPHIC SPACE}") + 1)) if c.isspace() and c != " "]
_SPACE_RUN = re.compile("  +")


def decode(text: str) -> str:
    # int() refuses thousands of digits, and no character has a number of twenty.
    text = html.unescape(_OVERLONG_NUMBER.sub("&amp;#", text) if "&#" in text else text)
    return text.replace(LITERAL_ANGLE, "<")


def visible(markup: str) -> str:
    """Drop tags, decode entities and collapse white space. A block boundary is one space."""
    if "<" in markup:
        parts = _split(markup)
        if "" in (marks := parts[1::2]):
            parts[1::2] = map(_SEPARATORS.__getitem__, marks)
            markup = "".join(parts)
        else:
            markup = "".join(parts[::2])
    if "&" in markup or LITERAL_ANGLE in markup:
        markup = decode(markup)
    return _collapsed(markup)


def _collapsed(text: str) -> str:
    if len(text) < _LONG:
        return " ".join(text.split())
    for space in _OTHER_SPACES:  # Quicker than making a string of each word.
        if space in text:
            text = text.replace(space, " ")
    return _SPACE_RUN.sub(" ", text).strip()


def attribute_text(name: str, written: str) -> str:
    """The text in an attribute's value. An address keeps its inner spaces, which a browser encodes."""
    value = attribute_value(name, written).replace(LITERAL_ANGLE, "<")
    return value.strip() if name in ADDRESSES else _collapsed(value)


def each(clean: Callable[[str], str], raw: Sequence[str]) -> list[str]:
    """Do `visible` or `attribute_text` to many short texts in one pass."""
    texts = list(map(str.strip, raw))
    joined = "\0".join(texts)
    if (cleaned := clean(joined)) == joined:
        return texts
    if joined.count("\0") == len(texts) - 1:
        texts = cleaned.split("\0")
        if len(texts) == len(raw):  # Else a broken tag has run on into the next text.
            return list(map(str.strip, texts))
    return list(map(clean, raw))


def squeeze(text: str) -> str:
    """Reduce text to what a person compares: no white space, and one spelling of each accent."""
    return _UNSEEN.sub("", text if text.isascii() else unicodedata.normalize("NFD", text))
