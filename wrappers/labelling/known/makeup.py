"""What a value is made of, in terms that carry over from one site to another."""

import re
from collections.abc import Hashable
from functools import lru_cache

from wrappers.ranking.patterns import pattern_of
from wrappers.values.currencies import WRITTEN

_NUMBER = r"(?:\d{1,3}(?:[ .,']\d{3})+|\d+)(?:[.,]\d{1,2})?"
_CURRENCY = "|".join(map(re.escape, sorted(WRITTEN, key=len, reverse=True)))
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}"
_DAY, _YEAR, _WORD = r"\d{1,2}(?:st|nd|rd|th)?", r"(?:19|20)\d\d", r"[^\W\d_]{3,}"
_CLOCK = r"\d{1,2}(?:(?::\d\d)? ?[ap]\.? ?m\b\.?|:\d\d)"
_KINDS = {
    "date": rf"(?i:\d{{1,4}}[-/.]\d\d?[-/.]\d{{2,4}}|{_MONTH}\.? ?{_DAY}(?:,? {_YEAR})?"
    rf"|{_DAY}\.? (?:\w\w )?{_WORD}\.?,? (?:\w\w )?{_YEAR}|{_DAY} {_MONTH})",
    "time": rf"(?i:{_CLOCK}(?: ?(?:[-–]|to) ?{_CLOCK})?)",
    "money": rf"(?:{_CURRENCY})\.? ?{_NUMBER}|{_NUMBER}(?:,-)? ?(?:{_CURRENCY})",
    "number": rf"(?!\d{{6}}\d*(?![.,\d])){_NUMBER}",
    "quantity": rf"{_NUMBER} ?[^\W\d_]{{1,3}}[23.]?",
    "code": r"(?=[\w/:-]{4})(?=[A-Z/:_-]*\d|[a-z]+\d)[^\W_]+(?:[-/:_][^\W_]+)*",
}
KINDS = {kind: re.compile(rf"(?<!\w)(?:{form})(?!\w)") for kind, form in _KINDS.items()}
"""Each finds its kind of value in a line."""
_INNER = re.compile("|".join(KINDS[kind].pattern for kind in ("date", "time", "money")))
SERIAL = re.compile(r"(?:[^\W\d_]{3,10} \d\d?[.):]?|\d\d?[.)]) ?")
"""The number of a row, as in `2. Stir` or `Step 2: Stir`."""
_IMAGE = re.compile(r"\.(?:jpe?g|png|gif|webp|avif|svg)\b", re.IGNORECASE)
_TOKEN = re.compile(r"[\u2e80-\ud7af]|[^\W\d_]+|[^\w\s]")
TRAITS = ("kind", "inner_kind", "begins", "ends", "digits", "case", "spaces")


@lru_cache(maxsize=1 << 14)
def kind_of(text: str) -> str:
    if len(text) < 45 and (kind := next((k for k, form in KINDS.items() if form.fullmatch(text)), "")):
        return kind
    if " " not in text and len(text) > 5 and any(sign in text[:-1] for sign in "/?."):
        return "image" if _IMAGE.search(text) else "address"
    return ""


def as_known(text: str) -> str:
    """Two sites may give one value in another case, and with other signs."""
    return "".join(filter(str.isalnum, text.casefold()))


def is_ragged(text: str) -> bool:
    return text[0] in "-–—|:,;.•·▢" or text[-1] in "-–—|,;" or text.count("(") != text.count(")")


@lru_cache(maxsize=1 << 14)
def makeup_of(text: str) -> tuple[tuple[Hashable, ...], frozenset[str]]:
    """Give a value's `TRAITS`, and its words and signs."""
    start = text[:120]
    words = start.split()
    digits, capitals = sum(map(str.isdigit, start)), sum(word[0].isupper() for word in words)
    traits = (
        kind_of(text),
        digits > 1 and not kind_of(text) and _INNER.search(start) is not None,
        pattern_of(start[0]),
        pattern_of(text[-1]),
        (digits > 0) + (5 * digits > len(start)) + (2 * digits > len(start)),
        "upper" if start.isupper() else (capitals > 0) + (2 * capitals > len(words)),
        len(words) > 1,
    )
    return traits, frozenset(_TOKEN.findall(start.casefold()))
