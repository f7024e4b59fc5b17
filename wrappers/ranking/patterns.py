"""The shape of a value, with its words and numbers blanked."""

import re

_LETTERS = re.compile(r"[^\W\d_]+(?:[ '’-][^\W\d_]+)*")
_DIGITS = re.compile(r"\d+(?:[.,]\d+)*")


def pattern_of(text: str) -> str:
    """`Las Vegas, NV 89104` is `a, a 9`. Only the first 200 characters count."""
    return _DIGITS.sub("9", _LETTERS.sub("a", text[:200]))
