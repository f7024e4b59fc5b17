"""Which type a field's texts have, and the spelling that they prove."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from decimal import Decimal
from typing import Final

from wrappers.values import dates, numbers
from wrappers.values.characters import plain
from wrappers.values.conversion import INT64
from wrappers.values.evidence import Cell, Evidence, lacks_calendar, read, spoken_for
from wrappers.values.locales import ANY, UNSETTLED, is_unsettled
from wrappers.values.types import ValueType

Languages = Collection[str | None]
"""What the pages declare. They count only if they agree."""

_PLACEHOLDERS: Final = frozenset({"", "-", "--", "—", "?", "n/a", "n.a.", "na", "tba", "tbd"})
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
_DIGIT: Final = re.compile("[0-9]")
_VALUES_TO_A_WORD: Final = 3
"""A column may have a stray word for so many numbers, and two different ones in all."""
_STRAY_WORDS: Final = 2


def infer_field(
    name: str,
    texts: Sequence[str],
    languages: Languages = (),
    *,
    link: bool = False,
    old: tuple[ValueType, str | None] | None = None,
) -> tuple[ValueType, str | None]:
    """The type and locale to store for a field. `old` are those that an earlier wrapper stored."""
    if old is None:
        kind = infer_type(name, _without_strays(texts), languages, link=link)
        return kind, stored_locale(kind, texts, languages)
    kind, locale = old
    if not is_unsettled(locale):
        return kind, locale or infer_locale(kind, texts, languages)
    proved = infer_locale(kind, texts)
    return old if proved == UNSETTLED else (settled_type(kind, locale, proved), proved)


def stored_locale(kind: ValueType, texts: Sequence[str], languages: Languages = ()) -> str | None:
    """As `infer_locale`, but `37,090` gives `und-en`: unsettled, and an integer if it reads as in `en`."""
    locale = infer_locale(kind, texts, languages)
    if kind != "decimal" or locale != UNSETTLED:
        return locale
    cells = _cells(kind, texts, languages)
    whole = [each for each in (numbers.POINT, numbers.COMMA) if _are_integers(cells, [each])]
    return f"{UNSETTLED}-{whole[0]}" if whole else locale


def settled_type(kind: ValueType, stored: str | None, locale: str | None) -> ValueType:
    """The type of a field with this `stored_locale`, now that there is a `locale`."""
    is_whole = kind == "decimal" and locale and stored == f"{UNSETTLED}-{numbers.spelled_like(locale)}"
    return "integer" if is_whole else kind


def infer_type(
    name: str, texts: Sequence[str], languages: Languages = (), *, link: bool = False
) -> ValueType:
    """The type that every one of a field's `texts` has. `link` says that they stood in href or src.

    Texts such as `03/04/2026` get their type even if only a locale can say what they mean, so that
    giving one needs no relearning. `infer_locale` tells whether it is so.
    """
    seen = [text for text in dict.fromkeys(map(plain, texts)) if text.casefold() not in _PLACEHOLDERS]
    if not seen:
        return "text"
    if (link and not all(map(_OTHER_SCHEME.match, seen))) or all(map(_ADDRESS.fullmatch, seen)):
        return "url"
    if cells := _column("decimal", seen, languages):
        if _are_identifiers(name, seen):
            return "text"
        return "integer" if _are_integers(cells, _narrowed("decimal", cells, languages)) else "decimal"
    if (cells := _column("money", seen, languages)) and all(cell.currency for cell in cells):
        return "money"
    if _column("date", seen, languages) and not any(map(dates.has_time, seen)):
        return "date"
    return "text"


def infer_locale(type: ValueType, texts: Sequence[str], languages: Languages = ()) -> str | None:
    """The locale that the texts show themselves to be written in, to convert later texts with.

    None if they are spelled alike everywhere. `UNSETTLED` if some read in two ways and nothing
    chooses: the column is then to stay text until the user gives a locale.
    """
    if type in ("text", "url"):
        return None
    cells = _cells(type, texts, languages)
    possible = _narrowed(type, cells, languages)
    if any(len(_meanings(cell, possible)) > 1 or lacks_calendar(cell) for cell in cells):
        return UNSETTLED
    return possible[0] if possible else None


def _without_strays(texts: Sequence[str]) -> Sequence[str]:
    """Leave out a `Closed` or `Free` among many values. With a digit, as `12b`, it shows them to be names."""
    counts = Counter(text for text in map(plain, texts) if text.casefold() not in _PLACEHOLDERS)
    words = {text: count for text, count in counts.items() if not _DIGIT.search(text)}
    strays = sum(words.values())
    if not words or len(words) > _STRAY_WORDS or strays * _VALUES_TO_A_WORD > counts.total() - strays:
        return texts
    values = [text for text in counts if text not in words]
    return texts if any(map(_ADDRESS.fullmatch, values)) else values


def _evidence(type: ValueType, languages: Languages) -> Evidence:
    return Evidence(type, language=next(iter(languages)) if len(set(languages)) == 1 else None)


def _cells(type: ValueType, texts: Iterable[str], languages: Languages) -> list[Cell]:
    evidence = _evidence(type, languages)
    return [cell for text in dict.fromkeys(texts) if (cell := read(text, evidence)).readings]


def _column(type: ValueType, texts: Iterable[str], languages: Languages) -> list[Cell]:
    """The readings of each text, if one locale could have written them all."""
    cells, evidence = [], _evidence(type, languages)
    for text in texts:
        cells.append(read(text, evidence))
        if not cells[-1].readings:
            return []
    return cells if _possible_locales(cells) or all(ANY in cell.readings for cell in cells) else []


def _possible_locales(cells: Iterable[Cell]) -> list[str]:
    """The locales that could have written every text that is not spelled alike everywhere."""
    telling = list({tuple(cell.readings) for cell in cells if ANY not in cell.readings})
    return sorted(set(telling[0]).intersection(*telling[1:])) if telling else []


def _narrowed(type: ValueType, cells: Sequence[Cell], languages: Languages) -> list[str]:
    """The possible locales or, if the texts leave several, the one that the pages' language speaks for."""
    possible, evidence = _possible_locales(cells), _evidence(type, languages)
    if len(possible) < 2:
        return possible
    spoken = {spoken_for(cell, evidence) for cell in cells if cell.is_ambiguous}
    return [each for each in possible if {each} == spoken] or possible


def _meanings(cell: Cell, possible: Sequence[str]) -> set[object]:
    """The values that a text can have in the possible locales, or in any if none is singled out."""
    if ANY in cell.readings or not possible:
        return set(cell.readings.values())
    return {cell.readings[locale] for locale in possible if locale in cell.readings}


def _are_integers(cells: Sequence[Cell], possible: Sequence[str]) -> bool:
    return all(
        isinstance(value, Decimal) and value.as_tuple().exponent == 0 and int(value) in INT64
        for cell in cells
        for value in _meanings(cell, possible)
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
