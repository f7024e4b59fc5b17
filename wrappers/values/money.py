"""Amounts of money: a number with a currency's symbol or code before or after it."""

import re
from decimal import Decimal
from functools import lru_cache
from typing import Final, NamedTuple

from wrappers.values import currencies, locales, numbers
from wrappers.values.locales import ANY
from wrappers.values.numbers import COMMA, POINT

_SYMBOL: Final = r"[^-+0-9\s.,'’](?:[^-+0-9\s,'’]*?[^-+0-9\s.,'’])??"
_STOP: Final = r"(?:(?<=[^\W\d_]|/)(?<![A-Z]{2})\.)?"
"""The full stop in `Rs.50` or `S/.50`, which is no decimal point."""
_MONEY: Final = re.compile(
    rf"""(?P<sign>[-+]?) (?:(?P<before>{_SYMBOL}) {_STOP} (?P<gap>\s?))?
    (?P<number>-?[0-9.,٫٬'’\s]*[0-9]) (?P<no_cents>[.,:][-—]{{1,2}})?
    (?:\s?(?P<after>{_SYMBOL}) {_STOP})?""",
    re.VERBOSE,
)


class Amount(NamedTuple):
    readings: dict[str, Decimal]
    currency: str | None = None
    """An ISO code, or the page's symbol (`$`) where that does not tell the currency."""
    is_english: bool = False
    """Whether the symbol stands right before the number, as in `€5`."""


def read(text: str, locale: str | None = None, language: str | None = None) -> Amount:
    """The amounts that `text` can mean, by locale. The currency may be left out."""
    match = _MONEY.fullmatch(text) if len(text) <= numbers.MAX_LENGTH else None
    if not match:
        return Amount({})
    before, after = match["before"], match["after"]
    currency = _currency(before, after, locale, language) if before or after else None
    if (before or after) and not currency:
        return Amount({})
    found = numbers.readings(match["sign"] + match["number"])
    if len(found) > 1:
        found = _likely(found, currency, match)
    return Amount(found, currency, bool(before) and not match["gap"])


@lru_cache(1024)
def _currency(before: str | None, after: str | None, locale: str | None, language: str | None) -> str | None:
    symbols = [each for each in (before, after) if each]
    names = {currencies.named(each, locale, language) for each in symbols}
    if len(names) == 1 or None in names:
        return None if None in names else names.pop()
    codes = {name for each in symbols if (name := currencies.named(each, None)) and currencies.is_code(name)}
    return codes.pop() if len(codes) == 1 else None  # `$5 CAD` is fine, `€5 USD` is not


def _likely(found: dict[str, Decimal], currency: str | None, match: re.Match[str]) -> dict[str, Decimal]:
    """Of the two readings of `1.299`, those that the rest of the text leaves."""
    thousands, home = numbers.grouped(found), currencies.spelling_at_home(currency)
    if match["no_cents"]:
        return {ANY: found[thousands]}
    if currencies.places(currency) == 0:
        # Only a rate of exchange has a fraction, with its own country's mark, and seldom a round one.
        if home == thousands or match["number"].endswith("0") or (home == POINT and match["after"]):
            return {ANY: found[thousands]}
        return {POINT: found[POINT]} if thousands == POINT else found
    # 1,299 € can be the price of a litre of petrol, but $1,299 is not a little over a dollar.
    if home == thousands == POINT and match["before"] and currencies.places(currency) == 2:
        return {POINT: found[POINT]}
    return found


def is_foreign(amount: Amount, spelling: str, locale: str) -> bool:
    """Whether a fraction in the user's locale is rather another country's thousands: `1.299 €` in en_US."""
    if spelling != POINT or spelling == numbers.grouped(amount.readings):
        return False
    if amount.currency == "EUR" and amount.is_english and not _is_round(amount, spelling):
        return False  # English writes euros so
    is_own = amount.currency in locales.own_currencies(locale).values()
    is_unusual = currencies.spelling_at_home(amount.currency) == COMMA or not currencies.places(
        amount.currency
    )
    return is_unusual and not is_own


def is_doubtful(amount: Amount, spelling: str, language: str | None, spoken: str | None) -> bool:
    """Whether a spelling that other pages showed, perhaps for another currency, may not hold for this one.

    `spoken` is the reading that the page's `language` speaks for.
    """
    home = currencies.spelling_at_home(amount.currency)
    if spelling == spoken or amount.currency is None:
        return False
    if spelling == numbers.grouped(amount.readings):
        return home not in (None, spelling) and (spoken == home or currencies.places(amount.currency) == 3)
    if currencies.places(amount.currency) == 3:
        return home != spelling
    if amount.currency == "$" and not amount.is_english:  # $ 1.299 is a price in pesos
        return True
    if spelling == POINT and locales.language(language) not in ("", "en"):  # so is $12.990, in Spanish
        return True
    return home != spelling or _is_round(amount, spelling) or currencies.places(amount.currency) == 0


def _is_round(amount: Amount, spelling: str) -> bool:
    """15.000 is an unlikely way to write a price of fifteen."""
    return amount.readings[spelling] % 1 == 0
