"""How currencies are written: their codes and symbols, their decimal places, and the marks used at home."""

from typing import Final

from wrappers.values import locales
from wrappers.values.numbers import COMMA, POINT

# Codes that are also common words or units (ALL, CUP, TOP, PEN) are left out: `2 CUP` is not money.
_WITH_POINT: Final = """AED AUD BDT BHD CAD CNY EGP GBP GHS HKD ILS INR IQD JOD JPY KES KRW KWD LKR MXN MYR
    NGN NPR NZD OMR PHP PKR QAR SAR SGD THB TWD TZS UGX USD ZAR"""
_WITH_COMMA: Final = """ARS BGN BRL BYN CLP COP CRC CZK DKK DZD EUR HUF IDR ISK KZT NOK PLN PYG RON RSD RUB
    SEK TND TRY UAH UYU UZS VND XAF XOF"""
_SYMBOLS: Final = """€=EUR Euro=EUR euro=EUR euros=EUR £=GBP ￡=GBP ₹=INR ₩=KRW ￦=KRW ₪=ILS ₺=TRY TL=TRY
    ₽=RUB руб=RUB ₴=UAH грн=UAH ₸=KZT ₫=VND đ=VND ₦=NGN ₱=PHP ฿=THB บาท=THB ৳=BDT ₡=CRC ₲=PYG 円=JPY 원=KRW
    zł=PLN Kč=CZK lei=RON лв=BGN R$=BRL US$=USD $US=USD CA$=CAD CDN$=CAD A$=AUD AU$=AUD NZ$=NZD HK$=HKD
    S$=SGD MX$=MXN NT$=TWD E£=EGP UK£=GBP CN¥=CNY JP¥=JPY Rp=IDR RM=MYR
    ر.س=SAR د.إ=AED ج.م=EGP د.ك=KWD د.ب=BHD ر.ق=QAR ر.ع=OMR د.ع=IQD د.ت=TND د.ج=DZD
    $=$ C$=C$ ¥=¥ ￥=¥ 元=元 kr=kr Kr=kr Rs=Rs"""
_NAMES: Final = {code: code for code in f"{_WITH_POINT} {_WITH_COMMA} CHF".split()} | dict(
    pair.split("=") for pair in _SYMBOLS.split()
)
WRITTEN: Final = tuple(_NAMES)
"""Every code and symbol."""
_AT_HOME: Final = {
    **dict.fromkeys(f"{_WITH_POINT} $ C$ ¥ 元 Rs".split(), POINT),
    **dict.fromkeys(f"{_WITH_COMMA} kr".split(), COMMA),
}
_NAMESAKES: Final = {"£": "EGP FKP GIP LBP SDG SHP SSP SYP", "lei": "MDL", "₩": "KPW"}
"""Symbols that mean one currency everywhere but in the countries of these."""
_PLACES: Final = {
    **dict.fromkeys("CLP COP HUF IDR IQD ISK JPY KRW PYG UGX VND XAF XOF".split(), 0),  # noqa: SIM905
    **dict.fromkeys(("BHD", "JOD", "KWD", "LYD", "OMR", "TND"), 3),
}


def named(symbol: str, locale: str | None, language: str | None = None) -> str | None:
    """The ISO code for a symbol, the symbol itself if several currencies share it, or None if it is none.

    A page's `language` can put a symbol in doubt, but only the user's `locale` says which one it is.
    """
    name = _NAMES.get(symbol)
    if name and is_code(name) and symbol not in _NAMESAKES:
        return name
    if locale and (code := locales.own_currencies(locale).get(name or symbol) or _namesake(symbol, locale)):
        return code
    if locale and not name and symbol in locales.own_currencies(locale).values():
        return symbol
    return symbol if language and not locale and _namesake(symbol, language) else name


def is_code(name: str) -> bool:
    return len(name) == 3 and name.isascii() and name.isupper() and name.isalpha()


def spelling_at_home(name: str | None) -> str | None:
    """`POINT` or `COMMA`, as most of those who pay in this currency write it."""
    return _AT_HOME.get(name or "")


def places(name: str | None) -> int:
    """How many decimal places its prices have."""
    return _PLACES.get(name or "", 2)


def _namesake(symbol: str, locale: str) -> str | None:
    if symbol not in _NAMESAKES or locale in ("en_GB", "en_US"):
        return None
    return next(
        (code for code in locales.own_currencies(locale).values() if code in _NAMESAKES[symbol]), None
    )
