"""Whole dates as pages spell them: in figures, or with the month's name in one of many languages."""

import re
from datetime import date
from typing import Final

from wrappers.values import locales
from wrappers.values.locales import ANY

MONTH_FIRST: Final = "en"
DAY_FIRST: Final = "en_001"
"""One locale for each order of a date in figures; `en_001` is English as the world at large writes it."""

_LANGUAGES: Final = "de fr es it pt nl pl sv da nb fi cs sk hr ro hu tr el ru uk ca id"
_MONTH_NAMES: Final = "january february march april may june july august september october november december"
_DAY_NAMES: Final = "monday tuesday wednesday thursday friday saturday sunday"
_MONTHS: Final = {"sept": 9} | {
    spelling: number for number, name in enumerate(_MONTH_NAMES.split(), 1) for spelling in (name, name[:3])
}
_WEEKDAYS: Final = {"tues", "thur", "thurs"} | {
    spelling for name in _DAY_NAMES.split() for spelling in (name, name[:3])
}

_YEAR: Final = r"(?P<year>[12][0-9]{3})"
_DAY: Final = r"(?P<day>[0-9]{1,2})(?:st|nd|rd|th|er|º|°|\.)?"
_NAME: Final = r"(?P<month>[^\W\d_]{3,})\.?"
_WEEKDAY: Final = r"(?:(?P<weekday>[^\W\d_]+(?:-feira)?)\.?,?\s(?:the\s|den\s)?)?"
_YEAR_FIRST: Final = re.compile(
    rf"{_YEAR}(?:[-/.]|\s?[年년])\s?([0-9]{{1,2}})(?:[-/.]|\s?[月월])\s?([0-9]{{1,2}})(?:\.|\s?[日일])?"
)
_YEAR_LAST: Final = re.compile(rf"([0-9]{{1,2}})([-/]|\.\s?)([0-9]{{1,2}})\2{_YEAR}")
_NAMED: Final = (
    re.compile(rf"{_WEEKDAY}{_NAME}[-\s]{_DAY}(?:,\s?|[-\s]){_YEAR}"),
    re.compile(
        rf"{_WEEKDAY}{_DAY}[-\s/]?(?:of\s|de\s|d['’])?{_NAME},?[-\s/]?(?:del?\s)?{_YEAR}(?:\s?[rгр]\.)?"
    ),
    re.compile(rf"{_WEEKDAY}{_YEAR}\.?[-\s/]{_NAME}[-\s/]{_DAY}"),
)
_TIME: Final = re.compile(
    r"(?:t|,?\s(?:at\s)?)[0-9]{1,2}:[0-9]{2}(?::[0-9]{2}(?:\.[0-9]+)?)?(?:\s?[ap]m)?(?:z|\s?[-+][0-9:]{2,5})?$"
)
_MAX_LENGTH: Final = 60


def readings(text: str, locale: str | None = None) -> dict[str, date]:
    """The days that `text` can mean, by locale. A time of day after the date is passed over.

    A date without a day, or with a year of two digits, has no reading: it would take a guess.
    """
    if len(text) > _MAX_LENGTH:
        return {}
    text = text.casefold()
    if ":" in text:
        text = _TIME.sub("", text)
    if match := _YEAR_FIRST.fullmatch(text):
        return _real({ANY: match.groups()})
    if match := _YEAR_LAST.fullmatch(text):
        first, _, second, year = match.groups()
        if int(first) == int(second):
            return _real({ANY: (year, first, second)})
        return _real({MONTH_FIRST: (year, first, second), DAY_FIRST: (year, second, first)})
    for pattern in _NAMED:
        if match := pattern.fullmatch(text):
            months = _months(match["month"], match["weekday"], locale)
            return _real({key: (match["year"], month, match["day"]) for key, month in months.items()})
    return {}


def spelled_like(locale: str) -> str:
    """Which of `MONTH_FIRST` and `DAY_FIRST` reads `03/04/2026` as `locale` does; `ANY` if neither."""
    if locale in (MONTH_FIRST, DAY_FIRST):
        return locale
    return {"mdy": MONTH_FIRST, "dmy": DAY_FIRST}.get(locales.date_order(locale), ANY)


def _months(name: str, weekday: str | None, locale: str | None) -> dict[str, int]:
    """The month that `name` is in each language that knows both it and the weekday."""

    def known_in(language: str) -> bool:
        return name in locales.months(language) and (not weekday or weekday in locales.weekdays(language))

    if name in _MONTHS and (not weekday or weekday in _WEEKDAYS):
        return {ANY: _MONTHS[name]}
    if locale and known_in(locale):
        return {ANY: locales.months(locale)[name]}
    found = {language: locales.months(language)[name] for language in filter(known_in, _LANGUAGES.split())}
    # Languages rarely disagree, but `listopad` is November in Polish and October in Croatian.
    return {ANY: next(iter(found.values()))} if locale and len(set(found.values())) == 1 else found


def _real(candidates: dict[str, tuple[str | int, ...]]) -> dict[str, date]:
    found = {}
    for locale, (year, month, day) in candidates.items():
        try:
            found[locale] = date(int(year), int(month), int(day))
        except ValueError:
            continue
    return found
