"""What a locale says about spelling. Only this module imports babel, and only when it is asked."""

from __future__ import annotations

import re
from functools import cache
from typing import TYPE_CHECKING, Final

from wrappers.errors import SkiptoError

if TYPE_CHECKING:
    from babel import Locale

ANY: Final = "*"
"""Stands for every locale, in the readings of a text that is spelled alike in all of them."""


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


@cache
def decimal_mark(name: str) -> str:
    from babel.numbers import get_decimal_symbol

    return get_decimal_symbol(load(name))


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
def own_currency(name: str, symbol: str) -> str | None:
    """The ISO code of the locale's own currency, if people there write it as `symbol`."""
    from unicodedata import normalize

    from babel.numbers import get_currency_symbol, get_territory_currencies

    locale = load(name)
    for code in get_territory_currencies(locale.territory) if locale.territory else ():
        if normalize("NFKC", get_currency_symbol(code, locale)).rstrip(".") == symbol:
            return code
    return None
