"""Choosing among a text's readings, by the config, the wrapper and the text's own page.

A text has *readings*: its value in each locale that could have written it. `12.5` has one and
`1.234` has two. Other pages have no say, so a cell has one value whichever of them a query reads.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping
from datetime import date
from decimal import Decimal
from typing import NamedTuple, TypeAlias, cast

from wrappers.values import dates, locales, money, numbers
from wrappers.values.characters import plain
from wrappers.values.locales import ANY
from wrappers.values.types import ValueType

Readings: TypeAlias = Mapping[str, Decimal | date]
Shown: TypeAlias = Collection[tuple[str, ...]]
"""For each of a field's other texts on the page, the locales that could have written it."""


class Evidence(NamedTuple):
    type: ValueType
    locale: str | None = None
    """The one that the user gave."""
    learned: str | None = None
    """The spelling that the field's texts proved at learning."""
    language: str | None = None
    """The one that the page declares."""

    @property
    def is_temporal(self) -> bool:
        return self.type in ("date", "timestamp")


class Cell(NamedTuple):
    readings: Readings
    amount: money.Amount | None = None

    @property
    def currency(self) -> str | None:
        return self.amount.currency if self.amount else None

    @property
    def is_ambiguous(self) -> bool:
        return len(self.readings) > 1 and len(set(self.readings.values())) > 1


def read(text: str, evidence: Evidence) -> Cell:
    kind, locale, learned, language = evidence
    text = plain(text)
    if kind == "money":
        amount = money.read(text, locale, language)
        return Cell(amount.readings, amount)
    if not evidence.is_temporal:
        return Cell(numbers.readings(text))
    spoken = [each for each in (locale, language, learned) if each]
    return Cell((dates.readings if kind == "date" else dates.moments)(text, spoken))


def choose(cell: Cell, evidence: Evidence, shown: Shown = ()) -> str | None:
    """The key of the reading that the evidence settles on, if it does."""
    found, locale = cell.readings, evidence.locale
    if not found or (not locale and evidence.is_temporal and lacks_calendar(cell)):
        return None
    if ANY in found:
        return ANY
    if locale and not evidence.is_temporal:
        return _number_in_locale(cell, locale)
    if locale and (order := dates.spelled_like(locale)):
        return order if order in found else None

    learned = evidence.learned and _spelling(evidence.learned, evidence)
    if not cell.is_ambiguous:
        return next(iter(found)) if not learned or learned in found else spoken_for(cell, evidence)
    choice = _weighed(cell, evidence, learned, _votes(found, shown) if shown else set())
    if evidence.type == "integer" and choice != numbers.grouped(_numbers(cell)):
        return None  # 15.000 is no way to write fifteen
    return choice


def spoken_for(cell: Cell, evidence: Evidence) -> str | None:
    """The key of the reading that the page's language speaks for."""
    if not evidence.language:
        return None
    if not evidence.is_temporal:
        return numbers.in_language(_numbers(cell), evidence.language, money=evidence.type == "money")
    order = dates.in_language(evidence.language)
    return order if order in cell.readings else None


def lacks_calendar(cell: Cell) -> bool:
    """Whether its year is one like 2569, and nothing said that it is Thai."""
    first = next(iter(cell.readings.values()), None)
    return isinstance(first, date) and dates.may_be_buddhist(first)


def _number_in_locale(cell: Cell, locale: str) -> str | None:
    choice = numbers.in_locale(_numbers(cell), locale, money=cell.amount is not None)
    is_foreign = (
        choice and cell.amount and cell.is_ambiguous and money.is_foreign(cell.amount, choice, locale)
    )
    return None if is_foreign else choice


def _weighed(cell: Cell, evidence: Evidence, learned: str | None, votes: set[str]) -> str | None:
    """The wrapper's spelling holds unless the page tells against it. To overturn it takes both witnesses."""
    spoken = spoken_for(cell, evidence)
    if learned is None or learned not in cell.readings:
        if not votes:
            return spoken
        return min(votes) if len({cell.readings[each] for each in votes}) == 1 else None
    if votes:
        return learned if learned in votes else spoken if spoken in votes else None
    if cell.amount and money.is_doubtful(cell.amount, learned, evidence.language, spoken):
        return None
    if spoken in (None, learned):
        return learned
    # Many sites write 1,234 in any language, and thousands are far commoner than three decimal places.
    is_number = isinstance(cell.readings[learned], Decimal)
    return learned if is_number and learned == numbers.grouped(_numbers(cell)) else None


def _votes(found: Readings, shown: Shown) -> set[str]:
    """The readings that another text, which can be read in only one of these ways, speaks for."""
    shared = (found.keys() & each for each in shown)
    return {key for keys in shared if len({found[each] for each in keys}) == 1 for key in keys}


def _spelling(locale: str, evidence: Evidence) -> str | None:
    return dates.spelled_like(locale) if evidence.is_temporal else numbers.spelled_like(locale)


def _numbers(cell: Cell) -> Mapping[str, Decimal]:
    return cast("Mapping[str, Decimal]", cell.readings)


def from_settings(kind: ValueType, locale: str | None, stored: str | None) -> Evidence:
    """`stored` is the wrapper's locale. Learning names no country, so a person wrote one that does."""
    if not stored or locales.is_unsettled(stored):
        return Evidence(kind, locale)
    if stored == dates.DAY_FIRST or stored == locales.language(stored):
        return Evidence(kind, locale, stored)
    return Evidence(kind, locale or stored)
