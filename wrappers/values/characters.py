"""The digits and signs of every script, as the ASCII ones that the readers of numbers and dates know."""

import re
import unicodedata
from typing import Final

_INVISIBLE: Final = (
    "\u061c\u200b\u200e\u200f\u202a\u202b\u202c\u202d\u202e\u2060\u2066\u2067\u2068\u2069\ufeff"
)
_FULL_WIDTH: Final = range(0xFF01, 0xFF5F)
# Not NFKC, which would make 122 of 12² and 11⁄2 of 1½.
_ASCII: Final[dict[int, int | None]] = {
    **dict.fromkeys(map(ord, _INVISIBLE)),
    **{code: code - _FULL_WIDTH.start + ord("!") for code in _FULL_WIDTH},
    **dict.fromkeys(map(ord, "\u2010\u2011\u2012\u2013\u2212\ufe63"), ord("-")),
    ord("\u060c"): ord(","),
}
_OTHER_DIGIT: Final = re.compile(r"[^\D0-9]")


def plain(text: str) -> str:
    """`text` without direction marks and outer spaces, and with `١٧` as `17` and `−` as `-`."""
    if not text.isascii():
        text = _OTHER_DIGIT.sub(lambda digit: str(unicodedata.decimal(digit[0])), text.translate(_ASCII))
    return text.strip()
