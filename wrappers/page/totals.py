"""Telling a table's totals from its records: by what a row calls itself, and by adding up its columns."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from decimal import Decimal
from typing import NamedTuple

_WORD = (
    r"(?:(?:grand|sub|page|overall) ?)?(?:totals?|totale|totaal|totalt|sum|summe|gesamt|insgesamt|suma|razem"
    r"|celkem|итого|всего|合計|合计|총계)"
)
says_total = re.compile(rf"{_WORD}(?: (?:all|general|général|geral|for .*))?").fullmatch
may_say_total = re.compile(rf"\b{_WORD}\b|^(?:all|both|overall|combined)\b").search
"""`Office total` and `All regions` are totals, and `Total Wine` and `All Saints` are not."""
ALSO_NAMES = ("total", "sum", "suma")
"""A firm or a person may be called so."""

_AMOUNT = re.compile(r"([^\d]{0,5})(\d[\d.,' ]{0,24}?)(?:[.,](\d\d?))?(?:[^\d]{0,5})")
_LEAST_ALONE = 20
"""One smaller number is too often the sum of those above it by chance, as 3 is after 1 and 2."""

Amounts = Mapping[int, Decimal]
"""A row's numbers, by column."""


class Line(NamedTuple):
    number: int
    amounts: Amounts
    is_suspect: bool
    """Whether its first cell allows that it is a total."""
    is_named: bool
    """Whether its first cell is a word for a total, and no more."""


def amount_in(text: str) -> Decimal | None:
    """Read a cell well enough to add it up, in any locale: one or two digits after a mark are decimals."""
    if not (found := _AMOUNT.fullmatch(text)):
        return None
    amount = Decimal(re.sub(r"\D", "", found[2]) + "." + (found[3] or "0"))
    return amount if set(found[1]).isdisjoint("-−(") else -amount


def sums_among(lines: Iterable[Line]) -> set[int]:
    """Find the suspects that are the sum of the lines before them: of all, or of those since a total."""
    found, whole, part = set(), _Sum(), _Sum()
    for line in lines:
        if line.is_suspect and (part.equals(line.amounts) or whole.equals(line.amounts)):
            found.add(line.number)
        if line.number in found or line.is_named:
            part = _Sum()
        else:
            whole.add(line.amounts)
            part.add(line.amounts)
    return found


class _Sum:
    def __init__(self) -> None:
        self._sums: dict[int, Decimal] = {}
        self._terms: Counter[int] = Counter()

    def add(self, amounts: Amounts) -> None:
        for column, amount in amounts.items():
            self._sums[column] = self._sums.get(column, 0) + amount
            self._terms[column] += bool(amount)

    def equals(self, amounts: Amounts) -> bool:
        """Two columns that add up are enough, since others may hold rates."""
        equal = [each for at, each in amounts.items() if self._terms[at] > 1 and self._sums[at] == each]
        return len(equal) > 1 or (len(equal) == 1 <= len(amounts) <= 2 and equal[0] >= _LEAST_ALONE)
