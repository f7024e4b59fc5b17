"""How alike two texts are, by themselves, and the plain form in which all linkage compares text."""

import math
import re
import unicodedata
from functools import lru_cache

_WITHIN_WORDS = "-‐‑–./'’‘`´"  # `dmc-fs3` is `dmcfs3`, and `Art's` is `Arts`
_UNDECOMPOSED = {"&": " and ", "ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"}
_BETWEEN_DIGITS = re.compile(r"(?<=[0-9]) (?=[0-9])")
_SIGN = re.compile(r"(?<=\w)(?:[+#]+|-)(?!\w)|(?<!\w)-(?=\d)|(?<=\d)[./](?=\d)")


class _Folding(dict[int, str]):
    """A table for `str.translate` that works out each character when it first meets it."""

    def __missing__(self, code: int) -> str:
        self[code] = folded = "".join(map(self._fold, unicodedata.normalize("NFKD", chr(code)).casefold()))
        return folded

    @staticmethod
    def _fold(character: str) -> str:
        kind = unicodedata.category(character)
        if character in _WITHIN_WORDS or "\u0300" <= character <= "\u036f" or kind == "Cf":
            return ""
        return _UNDECOMPOSED.get(character, character if kind[0] in "LMN" else " ")


_FOLDING = _Folding()


def plain(text: str) -> str:
    """`text` without letter case, accents and punctuation: `Café (212) 555-01` is `cafe 21255501`."""
    return _BETWEEN_DIGITS.sub("", " ".join(text.translate(_FOLDING).split()))


def signs(text: str) -> str:
    """The punctuation that `plain` drops though it has a meaning, as in `S21+`, `C#`, `A-`, `-5` or `1.5`."""
    return "".join(_SIGN.findall(text))


def similarity(a: str, b: str) -> float:
    """From 0 to 1: the cosine of the two texts' sets of three-letter sequences, in plain form."""
    left, right = _trigrams(a), _trigrams(b)
    if not left or not right:
        return float(a == b)
    return len(left & right) / math.sqrt(len(left) * len(right))


@lru_cache(maxsize=4096)  # a join asks about each text many times
def _trigrams(text: str) -> frozenset[str]:
    padded = f" {plain(text)} "
    return frozenset(padded[start : start + 3] for start in range(len(padded) - 2))
