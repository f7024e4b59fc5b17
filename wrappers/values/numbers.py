"""Numbers as pages spell them: with a decimal point or a decimal comma, in groups or not."""

import re
from decimal import Decimal
from typing import Final

from wrappers.values import locales
from wrappers.values.locales import ANY

POINT: Final = "en"
COMMA: Final = "de"
"""One locale for each decimal mark. They name no country, so they say nothing of a currency."""

MAX_LENGTH: Final = 40


def _pattern(decimal: str, group: str) -> re.Pattern[str]:
    return re.compile(
        rf"""(?P<sign>[-−+]?)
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
        value = _read(text, POINT)
        return {} if value is None else {ANY: value}
    return {locale: value for locale in _PATTERNS if (value := _read(text, locale)) is not None}


def spelled_like(locale: str) -> str:
    """Which of `POINT` and `COMMA` spells numbers as `locale` does."""
    if locale in _PATTERNS:
        return locale
    return COMMA if locales.decimal_mark(locale) == "," else POINT


def _read(text: str, locale: str) -> Decimal | None:
    match = _PATTERNS[locale].fullmatch(text)
    if not match:
        return None
    sign, whole, _, fraction = match.groups()
    if not whole.isdigit():
        whole = _NOT_DIGITS.sub("", whole) or "0"
    digits = f"{whole}.{fraction}" if fraction else whole
    return Decimal(digits if sign in ("", "+") else f"-{digits}")
