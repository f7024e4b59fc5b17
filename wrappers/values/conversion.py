"""The value that each text of a typed column stands for. What nothing settles is None; nothing is guessed."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from itertools import repeat
from typing import Final, TypeAlias

from wrappers.values import dates, locales
from wrappers.values.characters import plain
from wrappers.values.evidence import Cell, Evidence, choose, from_settings, lacks_calendar, read
from wrappers.values.locales import ANY
from wrappers.values.numbers import Numeral
from wrappers.values.types import ValueType

Value: TypeAlias = str | int | Decimal | date
INT64: Final = range(-(2**63), 2**63)


@dataclass(frozen=True)
class Converted:
    values: list[Value | None]
    currencies: list[str | None] | None = None
    """For money only: an ISO code, or the page's symbol (`$`) where it alone does not tell the currency."""
    failed: tuple[int, ...] = ()
    """The indexes of the texts that would not convert. Their values are None."""
    hints: dict[int, str] = field(default_factory=dict)
    """For those of them that a line of config would convert, which line."""


def convert_column(
    type: ValueType,
    texts: Sequence[str | None],
    locale: str | None = None,
    *,
    stored: str | None = None,
    pages: Sequence[int] | None = None,
    languages: Sequence[str | None] = (None,),
) -> Converted:
    """Convert each text. Empty ones give None and do not count as failed; `text` and `url` pass through.

    `locale` is the config's, and `stored` the wrapper's. `pages` has the number of each text's page, by
    default 0, and `languages` what each page declares.
    """
    if type in ("text", "url"):
        return Converted(list(texts))
    settings = from_settings(type, locale, stored)
    evidence = {language: settings._replace(language=language) for language in set(languages)}
    pages = [0] * len(texts) if pages is None else pages

    # Each text is read once for each language, and apart from the numeral that equals it.
    spoken = [languages[0]] * len(texts) if len(evidence) == 1 else [languages[page] for page in pages]
    keys = list(zip(texts, spoken, map(isinstance, texts, repeat(Numeral)), strict=True))
    cells, alone = {}, {}
    for key in dict.fromkeys(keys):
        text, language, is_numeral = key
        cell = cells[key] = _numeral(text or "", type) if is_numeral else read(text or "", evidence[language])
        alone[key] = _value(cell, choose(cell, evidence[language]), type)
    values = list(map(alone.__getitem__, keys))

    ambiguous = {key for key, cell in cells.items() if len(cell.readings) > 1}
    telling = (
        {key: tuple(cell.readings) for key, cell in cells.items() if ANY not in cell.readings}
        if ambiguous
        else {}
    )
    if len(set(telling.values())) > 1:
        shown = defaultdict(set)
        for key, page in zip(keys, pages, strict=True):
            if key in telling:
                shown[page, cells[key].currency].add(telling[key])
        for index, (key, page) in enumerate(zip(keys, pages, strict=True)):
            if key in ambiguous and len(others := shown[page, cells[key].currency]) > 1:
                values[index] = _value(cells[key], choose(cells[key], evidence[spoken[index]], others), type)

    failed = tuple(index for index, value in enumerate(values) if value is None and plain(texts[index] or ""))
    hints = {
        index: hint
        for index in failed
        if (hint := _hint(plain(texts[index] or ""), cells[keys[index]], evidence[spoken[index]]))
    }
    currencies = None
    if type == "money":
        currencies = [
            None if value is None else cells[key].currency for key, value in zip(keys, values, strict=True)
        ]
    return Converted(values, currencies, failed, hints)


def locale_hint(type: str, text: str | None = None) -> str:
    """What to tell the user of a column, or of one `text` in it, that reads in two ways."""
    if type in ("date", "timestamp"):
        return (
            f"{text or '03/04/2026'} can be read in two ways. Set `locale:` in sources.yaml: "
            "en_US puts the month first, en_GB or de_DE the day, and th_TH counts Buddhist years."
        )
    return (
        f"{text or '1.234'} can be read in two ways. Set `locale:` in sources.yaml: "
        "en_US reads 1,234.5 and de_DE reads 1.234,5."
    )


def check_locale(locale: str) -> None:
    """Raise a `LocaleError` unless `locale` names a known locale."""
    locales.load(locale)


def _numeral(text: str, type: ValueType) -> Cell:
    number = Decimal(text)
    return Cell({ANY: number} if number.is_finite() and type not in ("date", "timestamp") else {})


def _value(cell: Cell, choice: str | None, type: ValueType) -> Value | None:
    value = cell.readings[choice] if choice else None
    if type != "integer" or not isinstance(value, Decimal):
        return value
    return whole if value.adjusted() < 19 and (whole := int(value)) == value and whole in INT64 else None


def _hint(text: str, cell: Cell, evidence: Evidence) -> str | None:
    if evidence.type == "timestamp" and not cell.readings and dates.readings(text) and dates.has_time(text):
        return "Its time or zone is not certain. Read it with `strptime` in a view, or make it a `date`."
    if not cell.readings or (choose(cell, evidence) and not cell.is_ambiguous):
        return None
    if not cell.is_ambiguous and not lacks_calendar(cell):
        where = f"in {evidence.locale}" if evidence.locale else "on the pages that the wrapper learned from"
        return f"It is not spelled so {where}. Set `locale:` to the country that wrote it."
    if not evidence.locale:
        return locale_hint(evidence.type, text)
    if choose(cell, evidence):
        return None
    return f"{text} can be read in two ways in {evidence.locale}. Set `locale:` to the country that wrote it."
