"""Whole dates as pages spell them: in figures, or with the month's name in one of many languages."""

import re
from collections.abc import Sequence
from datetime import date, datetime, time
from typing import Final

from wrappers.values import locales, times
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
_NAME: Final = r"(?P<month>(?:[^\W\d_]|[\u0900-\u0e7f]){3,}|[\u0e00-\u0e7f]+\.[\u0e00-\u0e7f]+)\.?"
_WEEKDAY: Final = r"(?:(?P<weekday>[^\W\d_]+(?:-feira)?)\.?,?\s(?:the\s|den\s)?)?"
_YEAR_FIRST: Final = re.compile(
    rf"{_YEAR}(?:[-/.]|\s?[年년])\s?([0-9]{{1,2}})(?:[-/.]|\s?[月월])\s?([0-9]{{1,2}})(?:\.|\s?[日일])?"
)
_YEAR_LAST: Final = re.compile(rf"([0-9]{{1,2}})([-/]|\.\s?)([0-9]{{1,2}})\2{_YEAR}")
_NAMED: Final = (
    re.compile(rf"{_WEEKDAY}{_NAME}[-\s]{_DAY}(?:,\s?|[-\s]){_YEAR}"),
    re.compile(
        rf"{_WEEKDAY}{_DAY}[-\s/]?(?:of\s|de\s|d['’])?{_NAME},?[-\s/]?(?:del?\s|[พค]\.ศ\.\s?)?{_YEAR}(?:\s?[rгр]\.)?"
    ),
    re.compile(rf"{_WEEKDAY}{_YEAR}\.?[-\s/]{_NAME}[-\s/]{_DAY}"),
)
_MAX_LENGTH: Final = 80

_BUDDHIST_YEARS: Final = range(2400, 2700)
_BUDDHIST_ERA: Final = 543
_OTHER_CALENDARS: Final = {
    **dict.fromkeys(("ar", "fa", "ps", "ckb", "ur"), range(1200, 1600)),
    "ne": range(2050, 2200),
}
"""In these languages such a year is of the Hijri, Persian or Bikram calendar, which are not converted."""


def readings(text: str, spoken: Sequence[str] = ()) -> dict[str, date]:
    """The days that `text` can mean, by locale. A time of day is passed over.

    `spoken` are the locales that it may be written in, the likeliest first: they give the names of months
    and the calendar. A date without a day, or with a year of two digits, has no reading: it takes a guess.
    """
    return _days(times.split(text.casefold()).day, spoken) if len(text) <= _MAX_LENGTH else {}


def moments(text: str, spoken: Sequence[str] = ()) -> dict[str, datetime]:
    """As `readings`, with the time of day: in UTC if the text gives a zone, and otherwise as written."""
    if len(text) > _MAX_LENGTH:
        return {}
    day, _, since = times.split(text.casefold())
    if since is None:
        return {}
    return {key: datetime.combine(each, time()) + since for key, each in _days(day, spoken).items()}


def has_time(text: str) -> bool:
    return times.split(text.casefold()).has_time


def may_be_buddhist(day: date) -> bool:
    return day.year in _BUDDHIST_YEARS


def spelled_like(locale: str) -> str | None:
    """Which of `MONTH_FIRST` and `DAY_FIRST` reads `03/04/2026` as `locale` does, if either."""
    if locale in (MONTH_FIRST, DAY_FIRST):
        return locale
    return {"mdy": MONTH_FIRST, "dmy": DAY_FIRST}.get(locales.date_order(locale))


def in_language(language: str) -> str | None:
    """The order that a page's language speaks for. Templates declare `en` and `en-US` all over the world."""
    return None if language in ("en", "en_US") or not locales.is_known(language) else spelled_like(language)


def _days(text: str, spoken: Sequence[str]) -> dict[str, date]:
    if match := _YEAR_FIRST.fullmatch(text):
        return _real({ANY: match.groups()}, spoken)
    if match := _YEAR_LAST.fullmatch(text):
        first, _, second, year = match.groups()
        if int(first) == int(second):
            return _real({ANY: (year, first, second)}, spoken)
        return _real({MONTH_FIRST: (year, first, second), DAY_FIRST: (year, second, first)}, spoken)
    for pattern in _NAMED:
        if match := pattern.fullmatch(text):
            months = _months(match["month"], match["weekday"], spoken)
            return _real({key: (match["year"], month, match["day"]) for key, month in months.items()}, spoken)
    return {}


def _months(name: str, weekday: str | None, spoken: Sequence[str]) -> dict[str, int]:
    """The month that `name` is in each language that knows both it and the weekday."""

    def known_in(language: str) -> bool:
        return name in locales.months(language) and (not weekday or weekday in locales.weekdays(language))

    for locale in spoken:
        if locales.language(locale) != "en" and locales.is_known(locale) and known_in(locale):
            return {ANY: locales.months(locale)[name]}
    if name in _MONTHS and (not weekday or weekday in _WEEKDAYS):
        return {ANY: _MONTHS[name]}
    found = {language: locales.months(language)[name] for language in filter(known_in, _LANGUAGES.split())}
    # Languages rarely disagree, but `listopad` is November in Polish and October in Croatian.
    return {ANY: next(iter(found.values()))} if spoken and len(set(found.values())) == 1 else found


def _real(candidates: dict[str, tuple[str | int, ...]], spoken: Sequence[str]) -> dict[str, date]:
    found = {}
    for locale, (year, month, day) in candidates.items():
        try:
            found[locale] = date(_gregorian(int(year), spoken), int(month), int(day))
        except ValueError:
            continue
    return found


def _gregorian(year: int, spoken: Sequence[str]) -> int:
    if 1600 <= year < 2050:
        return year
    for locale in spoken:
        language = locales.language(locale)
        if year in _BUDDHIST_YEARS and (language in ("th", "lo") or locale.upper().endswith("TH")):
            return year - _BUDDHIST_ERA
        if year in _OTHER_CALENDARS.get(language, ()):
            raise ValueError(year)
    return year
