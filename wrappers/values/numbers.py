"""Numbers as pages spell them: with a decimal point or a decimal comma, in groups or not."""

import re
from collections.abc import Mapping
from decimal import Decimal
from typing import Final

from wrappers.values import locales
from wrappers.values.locales import ANY

POINT: Final = "en"
COMMA: Final = "de"
"""One locale for each decimal mark. They name no country, so they say nothing of a currency."""

MAX_LENGTH: Final = 40
_ARABIC_MARKS: Final = str.maketrans("٫٬", ".,")
_BOTH_MARKS: Final = ("es", "es_419", "ar", "en_ZA")
"""Languages whose writers are divided: Spain writes 1.234,5 and Mexico 1,234.5."""


class Numeral(str):
    """A number as JSON writes it, which no locale bears on. As text, 4.50 and a long id lose nothing."""


def _pattern(decimal: str, group: str) -> re.Pattern[str]:
    return re.compile(
        rf"""(?P<sign>[-+]?)
        (?P<whole> 0 | [1-9][0-9]*                      # a leading zero marks an identifier
          | [1-9][0-9]{{0,2}} (?P<group>[{group}'’\s]) [0-9]{{3}} (?:(?P=group)[0-9]{{3}})*
          | [1-9][0-9]? (?:[{group}][0-9]{{2}})+ (?<=,..) ,[0-9]{{3}}    # lakhs and crores
          | (?=\.[0-9]) )
        (?:[{decimal}](?P<fraction>[0-9]+))?""",
        re.VERBOSE,
    )


_PATTERNS: Final = {POINT: _pattern(".", ","), COMMA: _pattern(",", ".")}
_NOT_DIGITS: Final = re.compile("[^0-9]")


def readings(text: str) -> dict[str, Decimal]:
    """The numbers that `text` can mean, by locale: none, one, or for `1.234` two."""
    if len(text) > MAX_LENGTH:
        return {}
    if "," not in text and "." not in text:
        value = _read(text if text.isascii() else text.translate(_ARABIC_MARKS), POINT)
        return {} if value is None else {ANY: value}
    return {locale: value for locale in _PATTERNS if (value := _read(text, locale)) is not None}


def grouped(found: Mapping[str, Decimal]) -> str:
    """Of the two readings of `1.234`, the one in which the mark separates thousands."""
    if len(found) == 1:
        return next(iter(found))
    return POINT if abs(found[POINT]) > abs(found[COMMA]) else COMMA


def spelled_like(locale: str, *, money: bool = False) -> str:
    """Which of `POINT` and `COMMA` spells numbers as `locale` does."""
    if locale in _PATTERNS:
        return locale
    return COMMA if locales.number_marks(locale, money=money)[0] == "," else POINT


def in_locale(found: Mapping[str, Decimal], locale: str, *, money: bool) -> str | None:
    """Which reading a locale that the user gave has, if any."""
    spelling = spelled_like(locale, money=money)
    if locale in _PATTERNS or locales.number_marks(locale)[1] not in "'’":
        return spelling if spelling in found else None
    # The Swiss write 1'234, and either mark before a fraction.
    if len(found) == 1:
        return next(iter(found))
    return None if spelling == grouped(found) else spelling


def in_language(found: Mapping[str, Decimal], language: str, *, money: bool) -> str | None:
    """Which reading a page's language speaks for, if any.

    Templates declare English on pages of every language, so it never makes a fraction of `1.234`.
    """
    if language in _BOTH_MARKS:
        return None
    if language in ("en", "en_US"):
        return POINT if grouped(found) == POINT else None
    if not locales.is_known(language) or (spelling := spelled_like(language, money=money)) not in found:
        return None
    is_foreign = len(found) > 1 and locales.number_marks(language, money=money)[1] not in ".,"
    return None if is_foreign and spelling == grouped(found) else spelling  # French has no 1.234


def fits_double(value: Decimal) -> bool:
    """Whether a double gives the digits back. Any may round a long fraction, but none a whole part."""
    return value.adjusted() < 15 or Decimal(repr(float(value))) == value


def _read(text: str, locale: str) -> Decimal | None:
    match = _PATTERNS[locale].fullmatch(text)
    if not match:
        return None
    sign, whole, _, fraction = match.groups()
    if not whole.isdigit():
        whole = _NOT_DIGITS.sub("", whole) or "0"
    digits = f"{whole}.{fraction}" if fraction else whole
    return Decimal(digits if sign in ("", "+") else f"-{digits}")
