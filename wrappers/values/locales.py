"""What a locale says about spelling. Only this module imports babel, and only when it is asked."""

from __future__ import annotations

import re
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Final
from unicodedata import normalize

from wrappers.errors import SkiptoError
from wrappers.values.characters import plain

if TYPE_CHECKING:
    from babel import Locale

ANY: Final = "*"
"""Stands for every locale, in the readings of a text that is spelled alike in all of them."""
UNSETTLED: Final = "und"
"""The locale, "undetermined", of a column whose texts read in two ways and do not show which is meant."""

_HEAD: Final = 8192
_ROOT: Final = re.compile(r"<!--.*?-->|<html(\s[^<>]*)", re.IGNORECASE | re.DOTALL)
_LANG: Final = re.compile(
    r"""\s(?:xml:)?lang\s*=\s*["']?([a-z]{2,3})(?:[-_][a-z]{4})?(?:[-_]([a-z]{2}|[0-9]{3}))?(?![a-z0-9])""",
    re.IGNORECASE,
)


class LocaleError(SkiptoError):
    """A locale's name is not known."""


@cache
def load(name: str) -> Locale:
    from babel import Locale, UnknownLocaleError

    try:
        return Locale.parse(name.replace("-", "_"))
    except (UnknownLocaleError, ValueError) as error:
        raise LocaleError(
            f"Unknown locale {name!r}. Give a language and a country, such as en_US, en_GB or de_DE."
        ) from error


@lru_cache(1024)
def is_known(name: str) -> bool:
    try:
        load(name)
    except LocaleError:
        return False
    return True


def is_unsettled(name: str | None) -> bool:
    return language(name) == UNSETTLED


def language(name: str | None) -> str:
    """`de` of `de_CH`."""
    return (name or "").replace("-", "_").partition("_")[0].lower()


def page_language(page: str) -> str | None:
    """What the page's `<html lang>` declares, such as `de` or `de_CH`. It need not be a known locale."""
    for tag in _ROOT.finditer(page, 0, _HEAD):
        if tag[1]:
            found = _LANG.search(tag[1])
            return found[1].lower() + (f"_{found[2].upper()}" if found[2] else "") if found else None
    return None


@cache
def number_marks(name: str, *, money: bool = False) -> tuple[str, str]:
    """The decimal mark and the mark between thousands. Some locales have others for money."""
    symbols = load(name).number_symbols["latn"]
    decimal, group = symbols["decimal"], symbols["group"]
    if money:
        return symbols.get("currencyDecimal", decimal), symbols.get("currencyGroup", group)
    return decimal, group


@cache
def date_order(name: str) -> str:
    """The order of a date in figures: `dmy`, `mdy` or `ymd`."""
    pattern = re.sub("'[^']*'", "", load(name).date_formats["short"].pattern).lower()
    return "".join(sorted("dmy", key=pattern.find))


@cache
def months(name: str) -> dict[str, int]:
    """Each way to write a month, in lower case and without a full stop, with its number."""
    return {
        word.casefold().rstrip(".").removeprefix("de ").removeprefix("d’"): number
        for context in load(name).months.values()
        for width in ("wide", "abbreviated")
        for number, word in context[width].items()
    }


@cache
def weekdays(name: str) -> frozenset[str]:
    return frozenset(
        word.casefold().rstrip(".")
        for context in load(name).days.values()
        for width in ("wide", "abbreviated", "short")
        for word in context[width].values()
    )


@cache
def own_currencies(name: str) -> dict[str, str]:
    """The ISO codes of the currencies of the locale's country, by the symbol that people there write."""
    if language(name) == name or not is_known(name):
        return {}
    from babel.numbers import get_currency_symbol, get_territory_currencies

    locale = load(name)
    codes = get_territory_currencies(locale.territory) if locale.territory else []
    return {
        plain(normalize("NFKC", get_currency_symbol(code, locale))).rstrip("."): code
        for code in reversed(codes)
    }
