"""Amounts of money: a number with a currency's symbol or code before or after it."""

import re
from decimal import Decimal
from typing import Final

from wrappers.values import locales, numbers
from wrappers.values.locales import ANY

# Codes that are also common words or units (ALL, CUP, TOP, PEN) are left out: `2 CUP` is not money.
_CODES: Final = """AED ARS AUD BDT BGN BHD BRL CAD CHF CLP CNY COP CZK DKK EGP EUR GBP GHS HKD HUF IDR ILS INR
    ISK JOD JPY KES KRW KWD KZT LKR MXN MYR NGN NOK NZD OMR PHP PKR PLN QAR RON RSD RUB SAR SEK SGD THB TND
    TRY TWD UAH USD UYU VND ZAR"""
_SYMBOLS: Final = """€=EUR Euro=EUR euro=EUR euros=EUR £=GBP ₹=INR ₩=KRW ₪=ILS ₺=TRY ₽=RUB ₴=UAH ₫=VND ₦=NGN
    ₱=PHP ฿=THB 円=JPY 원=KRW zł=PLN Kč=CZK lei=RON R$=BRL US$=USD $US=USD CA$=CAD CDN$=CAD A$=AUD AU$=AUD
    NZ$=NZD HK$=HKD S$=SGD MX$=MXN NT$=TWD Rp=IDR RM=MYR $=$ C$=C$ ¥=¥ ￥=¥ 元=元 kr=kr Kr=kr Rs=Rs"""

CURRENCIES: Final = {code: code for code in _CODES.split()} | dict(
    pair.split("=") for pair in _SYMBOLS.split()
)
"""The ISO code for each spelling; a symbol that several currencies share stands for itself."""

_CURRENCY: Final = "|".join(map(re.escape, sorted(CURRENCIES, key=len, reverse=True)))
_MONEY: Final = re.compile(
    rf"""(?P<sign>[-−+]?) (?:(?P<before>{_CURRENCY}) (?:(?<=[a-z])\.)? \s?)?
    (?P<number>[-−]?[0-9.,'’\s]*[0-9]) (?:[.,][-–—]{{1,2}})?
    (?:\s?(?P<after>{_CURRENCY}) (?:(?<=[a-z])\.)?)?""",
    re.VERBOSE,
)
_NEVER_DECIMAL_COMMA: Final = frozenset("$£¥￥₹₩₦₱฿") | {"US$", "USD", "GBP"}


def readings(text: str) -> dict[str, Decimal]:
    """The amounts that `text` can mean, by locale. The currency may be left out."""
    match = _match(text)
    if not match:
        return {}
    found = numbers.readings(match["sign"] + match["number"])
    # 1,299 € can be the price of a litre of petrol, but $1,299 is not a little over a dollar.
    if len(found) > 1 and "," in text and match["before"] in _NEVER_DECIMAL_COMMA:
        return {numbers.POINT: found[numbers.POINT]}
    if len(found) > 1 and currency(text, None) in ("JPY", "KRW"):  # these have no fractions
        return {ANY: max(found.values(), key=abs)}
    return found


def currency(text: str, locale: str | None) -> str | None:
    """The ISO code of the currency in `text`, or its symbol where neither it nor `locale` tells which."""
    match = _match(text)
    if not match:
        return None
    named = [CURRENCIES[mark] for mark in (match["before"], match["after"]) if mark]
    if not named:
        return None
    best = next(filter(_is_code, named), named[0])
    if _is_code(best) or locale in (None, numbers.POINT, numbers.COMMA):
        return best
    return locales.own_currency(locale, best) or best


def _is_code(name: str) -> bool:
    return len(name) == 3


def _match(text: str) -> re.Match[str] | None:
    match = _MONEY.fullmatch(text) if len(text) <= numbers.MAX_LENGTH else None
    if match and match["before"] and match["after"]:
        before, after = CURRENCIES[match["before"]], CURRENCIES[match["after"]]
        if before != after and _is_code(before) == _is_code(after):  # `$5 CAD` is fine, `€5 USD` is not
            return None
    return match
