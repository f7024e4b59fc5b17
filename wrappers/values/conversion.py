"""Strict types: which type a field's texts have, and the value that each text stands for.

A text has *readings*: its value in each locale that could have written it. `12.5` has one and
`1.234` has two. A locale, or the other texts of the column, choose between them. Nothing is guessed.
"""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from functools import partial
from typing import Final, TypeAlias

from wrappers.values import dates, locales, money, numbers
from wrappers.values.locales import ANY
from wrappers.values.types import ValueType

Value: TypeAlias = str | int | Decimal | date
Readings: TypeAlias = Mapping[str, Decimal | date]

UNSETTLED: Final = "und"
"""The locale, "undetermined", of a column whose texts read in two ways and do not show which is meant."""

_PLACEHOLDERS: Final = frozenset({"", "-", "--", "–", "—", "?", "n/a", "n.a.", "na", "tba", "tbd"})
_IDENTIFIER_NAME: Final = re.compile(
    r"""(?:^|_)(?: id | ids | identifier | key | ref | reference | no | nr | num | number | serial | version
      | sku | ean | upc | gtin | mpn | asin | vin | issn | isbn | doi | pmid | cik | ein | ssn | iban | fips
      | zip | postal | plz | cep | pin | fax | tel | mobile | account
      | [a-z]*phone | (?:zip|post|postal|area|bar|pin)?code )s?(?:_?[0-9]+)?(?:_value)?$""",
    re.VERBOSE,
)
_IDENTIFIER_DIGITS: Final = 8
_ADDRESS: Final = re.compile(r"https?://\S+", re.IGNORECASE)
_OTHER_SCHEME: Final = re.compile(r"(?!https?:)[a-z][a-z0-9+.-]*:", re.IGNORECASE)
_INT64: Final = range(-(2**63), 2**63)


@dataclass(frozen=True)
class Converted:
    values: list[Value | None]
    currencies: list[str | None] | None = None
    """For money only: an ISO code, or the page's symbol (`$`) where it alone does not tell the currency."""
    failed: tuple[int, ...] = ()
    """The indexes of the texts that would not convert. Their values are None."""
    hint: str | None = None
    """Set where some of those read in two ways: it says how to settle them."""


def infer_type(name: str, texts: Sequence[str], *, link: bool = False) -> ValueType:
    """The type that every one of a field's `texts` has. `link` says that they stood in href or src.

    Texts such as `03/04/2026` get their type even if only a locale can say what they mean, so that
    giving one needs no relearning. `infer_locale` tells whether it is so.
    """
    seen = [text for text in _distinct(texts) if text.casefold() not in _PLACEHOLDERS]
    if not seen:
        return "text"
    if (link and not all(map(_OTHER_SCHEME.match, seen))) or all(map(_ADDRESS.fullmatch, seen)):
        return "url"
    if (found := _column(numbers.readings, seen)) is not None:
        if _are_identifiers(name, seen):
            return "text"
        return "integer" if _are_integers(found) else "decimal"
    if all(money.currency(text, None) for text in seen) and _column(money.readings, seen) is not None:
        return "money"
    if not any(":" in text for text in seen) and _column(dates.readings, seen) is not None:
        return "date"
    return "text"


def infer_locale(type: ValueType, texts: Sequence[str]) -> str | None:
    """The locale that the texts show themselves to be written in, to convert later texts with.

    None if they are spelled alike everywhere. `UNSETTLED` if some read in two ways and nothing
    chooses: the column is then to stay text until the user gives a locale.
    """
    if type in ("text", "url"):
        return None
    found = list(map(_reader(type, None), _distinct(texts)))
    possible = _possible_locales(found)
    if any(len(_meanings(readings, possible)) > 1 for readings in found):
        return UNSETTLED
    return possible[0] if possible else None


def locale_hint(type: ValueType, text: str | None = None) -> str:
    """What to tell the user of a column, or of one `text` in it, that reads in two ways."""
    if type == "date":
        return (
            f"{text or '03/04/2026'} can be read in two ways. Set `locale:` in sources.yaml: "
            "en_US puts the month first, en_GB or de_DE the day."
        )
    return (
        f"{text or '1.234'} can be read in two ways. Set `locale:` in sources.yaml: "
        "en_US reads 1,234.5 and de_DE reads 1.234,5."
    )


def check_locale(locale: str) -> None:
    """Raise a `LocaleError` unless `locale` names a known locale."""
    locales.load(locale)


def convert_column(type: ValueType, texts: Sequence[str | None], locale: str | None) -> Converted:
    """Convert each text. Empty ones give None and do not count as failed; `text` and `url` pass through.

    With a locale, each value depends on its own text alone. Without one, a text that reads in two
    ways is settled by the rest of `texts`, or else fails with a hint.
    """
    if type in ("text", "url"):
        return Converted(list(texts))
    locale = None if locale == UNSETTLED else locale
    read = _reader(type, locale)
    found = {text: read(text.strip()) for text in dict.fromkeys(texts) if text and not text.isspace()}
    if locale:
        possible = [dates.spelled_like(locale) if type == "date" else numbers.spelled_like(locale)]
    else:
        possible = _possible_locales(found.values())

    values: dict[str | None, Value] = {}
    hint = None
    for text, readings in found.items():
        meanings = _meanings(readings, possible)
        if len(meanings) > 1:
            hint = hint or locale_hint(type, text)
        for value in meanings if len(meanings) == 1 else ():
            if type != "integer":
                values[text] = value
            elif isinstance(value, Decimal) and (whole := int(value)) == value and whole in _INT64:
                values[text] = whole

    failed: tuple[int, ...] = ()
    if len(values) < len(found):
        failed = tuple(index for index, text in enumerate(texts) if text in found and text not in values)
    currencies = None
    if type == "money":
        named = {text: money.currency(text.strip(), locale) for text in values if text}
        currencies = [named.get(text or "") for text in texts]
    return Converted(list(map(values.get, texts)), currencies, failed, hint)


def _reader(type: ValueType, locale: str | None) -> Callable[[str], Readings]:
    if type == "date":
        return partial(dates.readings, locale=locale)
    return money.readings if type == "money" else numbers.readings


def _distinct(texts: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(text.strip() for text in texts))


def _column(read: Callable[[str], Readings], texts: Iterable[str]) -> list[Readings] | None:
    """The readings of each text, if one locale could have written them all."""
    found = []
    for text in texts:
        if not (readings := read(text)):
            return None
        found.append(readings)
    return found if _possible_locales(found) or all(ANY in readings for readings in found) else None


def _possible_locales(found: Iterable[Readings]) -> list[str]:
    """The locales that could have written every text that is not spelled alike everywhere."""
    telling = list({tuple(readings) for readings in found if readings and ANY not in readings})
    return sorted(set(telling[0]).intersection(*telling[1:])) if telling else []


def _meanings(readings: Readings, possible: Sequence[str]) -> set[Decimal | date]:
    """The values that a text can have in the possible locales, or in any if none is singled out."""
    if ANY in readings or not possible or possible[0] == ANY:
        return set(readings.values())
    return {readings[locale] for locale in possible if locale in readings}


def _are_integers(found: Sequence[Readings]) -> bool:
    possible = _possible_locales(found)
    return all(
        isinstance(value, Decimal) and value.as_tuple().exponent == 0 and int(value) in _INT64
        for readings in found
        for value in _meanings(readings, possible)
    )


def _are_identifiers(name: str, texts: Sequence[str]) -> bool:
    """Whether numbers are names, not amounts: the field is called so, or all are long and equally wide."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", "_", name).lower().strip("_")
    if _IDENTIFIER_NAME.search(words):
        return True
    digits = [text.replace(" ", "").removeprefix("+") for text in texts]
    if not all(map(str.isdigit, digits)):
        return False
    widths = set(map(len, digits))
    dialled = all(text.startswith("+") for text in texts)
    return max(widths) > 18 or (min(widths) >= _IDENTIFIER_DIGITS and (len(widths) == 1 or dialled))
