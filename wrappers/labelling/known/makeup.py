"""What a value is made of, in terms that carry over from one site to another."""

import re
from collections.abc import Hashable, Sequence
from functools import lru_cache

from wrappers.ranking.patterns import pattern_of
from wrappers.values import dates, money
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
_WHOLES = {kind: form.pattern for kind, form in KINDS.items()} | {
    "date": rf"(?i:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{{0,6}}\.?,? )?{_KINDS['date']}",
    "money": rf"(?:{_KINDS['money']})(?: ?(?:[-–]|to) ?(?:{_KINDS['money']}))?",
}
"""A date that stands alone may have its weekday, and a price may be a range."""
_WHOLE = re.compile("|".join(f"(?P<{kind}>{form})" for kind, form in _WHOLES.items()))
_INNER = re.compile("|".join(KINDS[kind].pattern for kind in ("date", "time", "money")))
SERIAL = re.compile(r"(?:[^\W\d_]{3,10} \d\d?[.):]?|\d\d?[.)]) ?")
"""The number of a row, as in `2. Stir` or `Step 2: Stir`."""
_IMAGE = re.compile(r"\.(?:jpe?g|png|gif|webp|avif|svg)\b", re.IGNORECASE)
_DOCUMENT = re.compile(r"\w\.(?:pdf|docx?|xlsx?|html?|aspx?|php)(?:\?|$)", re.IGNORECASE)
_TOKEN = re.compile(r"[\u2e80-\ud7af]|[^\W\d_²³]+|[^\w\s]")
_CENTS, _FIGURE = re.compile(r"[.,]\d\d$"), re.compile(r"\d{4,}")
_SIGNATURE = re.compile(r" [-–—|·•] [^-–—|·•]+$")
TRAITS = ("kind", "inner_kind", "begins", "ends", "digits", "case", "spaces")


@lru_cache(maxsize=1 << 14)
def kind_of(text: str) -> str:
    if len(text) < 45 and (found := _WHOLE.fullmatch(text)):
        return found.lastgroup or ""
    if " " not in text and len(text) > 5 and any(sign in text[:-1] for sign in "/?."):
        return "image" if _IMAGE.search(text) else "address"
    return "address" if _DOCUMENT.search(text) else ""


@lru_cache(maxsize=1 << 14)
def as_known(text: str) -> str:
    """Sites spell one value in other cases and with other signs, and a day or an amount in any way."""
    kind = kind_of(text)
    if kind == "date" and len(days := set(dates.readings(text).values())) == 1:
        return f"{days.pop():%Y%m%d}"
    if kind in ("money", "number") and len(amounts := set(money.read(text).readings.values())) == 1:
        return f"{amounts.pop().normalize():f}"
    return "".join(filter(str.isalnum, text.casefold()))


def is_bare_amount(text: str) -> bool:
    """A number with two decimal places is most often money without its currency."""
    return kind_of(text) == "number" and _CENTS.search(text) is not None


def figures_of(text: str) -> set[Hashable]:
    """Say how a text holds a long number, such as a postcode or a year: its length, place and setting."""
    found = None if kind_of(text) else _FIGURE.search(text[:120])
    return {len(found[0]), (len(found[0]), found.start() == 0), pattern_of(text)} if found else set()


def signature_of(texts: Sequence[str]) -> str:
    """Give the words in which several texts all end after a bar or a dash, as titles do in a site's name."""
    ends = {found[0] if (found := _SIGNATURE.search(text)) else "" for text in texts}
    return ends.pop() if len(ends) == 1 < len(set(texts)) else ""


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
