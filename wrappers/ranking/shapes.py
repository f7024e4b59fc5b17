"""How much a value is like those that a field used to have: in shape, and word for word."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from itertools import pairwise
from math import log

from wrappers.ranking.patterns import pattern_of

_SAMPLES, _SAMPLED_TEXT = 24, 1600
KEPT_LENGTH = 120
"""So much of a value is remembered and compared."""

_WORD = re.compile(r"[\u2e80-\ud7af]|[^\W\d_]+|\d+")
_PIECE = re.compile(r"(\d+)|([^\W\d_]+(?:[ '’-][^\W\d_]+)*)|(\s+)|(.)")
_PARAMETER = re.compile(r"(?<==)[^&;#]{8,}|(?<=//)[^/@]*@")
_WEIGHTS = (0.2, 0.15, 0.1, 0.15, 0.1)
_SLACK = 0.35
_MOST_SHARED = 60
"""A word in more values than this is not followed up when the nearest value is sought."""


def remembered(value: str) -> str:
    """Shorten a value, and blank the long parameters of a link, which may be secrets."""
    is_link = " " not in value and ("/" in value or "?" in value)
    value = _PARAMETER.sub("", value) if is_link else value
    return value if len(value) <= KEPT_LENGTH else f"{value[: KEPT_LENGTH - 41]}…{value[-40:]}"


def words_in(value: str) -> frozenset[str]:
    return frozenset(_WORD.findall(value[:KEPT_LENGTH].casefold()))


def overlap(one: frozenset[str], other: frozenset[str]) -> float:
    return 2 * len(one & other) / (len(one) + len(other) or 1)


def _features(value: str) -> tuple[Hashable, ...]:
    pattern, start = pattern_of(value[:KEPT_LENGTH]), value[:KEPT_LENGTH]
    return (
        pattern if len(pattern) < 12 else None,
        (pattern[:1], value[0].isupper()),
        pattern_of(value[-1]),
        ("9" in pattern, "a" in pattern),
        (" " in start, start.isupper(), len(value) if start.isdigit() else 0),
    )


class Shape:
    """The usual length and make-up of some values."""

    def __init__(self, values: Sequence[str], lengths: Sequence[int] = ()) -> None:
        self.shortest = min(lengths or map(len, values), default=0)
        self.longest = max(lengths or map(len, values), default=0)
        self._counts = [Counter(column) for column in zip(*map(_features, values), strict=True)]
        self._tops = [max(counts.values()) for counts in self._counts]
        self._slack = _SLACK + 0.6 / max(1, len(values))
        self._known: dict[str, float] = {}
        forms = Counter(_form(value) for value in values if len(value) < 40)
        usual = forms.most_common(3)
        is_settled = usual and sum(count for _, count in usual) >= 0.8 * len(values)
        either = "|".join(sorted((form for form, _ in usual), key=len, reverse=True))
        self.form = re.compile(rf"(?<!\w)(?:{either})(?!\w)") if is_settled else None
        """Finds such a value in a line, if they have few forms."""
        self.is_telling = bool(is_settled) and all(_has_figure(form) for form, _ in usual)
        """Whether the form alone says much, as that of a price or a phone number does."""

    def stretch(self, length: int) -> float:
        """How far a length lies outside the usual ones, as a logarithm."""
        return max(0, log((self.shortest + 3) / (length + 3)), log((length + 3) / (self.longest + 3)))

    def fit(self, value: str) -> float:
        """From 1 for a usual value down to 0, and below for one of quite another length."""
        if (known := self._known.get(value)) is None:
            parts = zip(_WEIGHTS, self._counts, self._tops, _features(value), strict=False)
            known = sum(weight * (counts[feature] / top) ** 0.4 for weight, counts, top, feature in parts)
            known += 0.3 - 0.6 * max(0, self.stretch(len(value)) - self._slack)
            self._known[value] = known
        return known


def _has_figure(form: str) -> bool:
    return len(form) > 4 and (r"\d+" in form or r"\d{" in form)


def _form(value: str) -> str:
    def piece(found: re.Match[str]) -> str:
        digits, words, space, sign = found.groups()
        if digits:
            return rf"\d{{{len(digits)}}}" if len(digits) > 2 else r"\d+"
        if words:
            is_code = words.isupper() and words.isascii() and len(words) < 5
            return f"[A-Z]{{{len(words)}}}" if is_code else r"[^\W\d_]++(?:[ '’-][^\W\d_]++){0,12}"
        return " " if space else re.escape(sign)

    return _PIECE.sub(piece, value)


class Memory:
    """Values that may turn up again, whole or reworded."""

    def __init__(self, values: Iterable[str]) -> None:
        self.values = list(dict.fromkeys(filter(None, (words_in(remembered(value)) for value in values))))
        self._exact = set(self.values)
        self._holders: dict[str, list[int]] = defaultdict(list)
        for number, words in enumerate(self.values):
            for word in words:
                self._holders[word].append(number)
        self._known: dict[str, float] = {}

    def recall(self, value: str) -> float:
        """1 for a value that is remembered, and less for one that only shares words with one."""
        if (known := self._known.get(value)) is None:
            words = words_in(remembered(value))
            if words in self._exact:
                known = 1.0
            else:
                shared = Counter(n for word in words for n in self._holders.get(word, ())[:_MOST_SHARED])
                known = max(
                    (2 * count / (len(words) + len(self.values[n])) for n, count in shared.items()), default=0
                )
            self._known[value] = known
        return known


def samples_of(values: Sequence[str]) -> tuple[str, ...]:
    """Keep the first values, which a page fetched again will repeat, and one of each further make-up."""
    distinct = list(dict.fromkeys(values[:5000]))
    kinds = {frozenset(pattern_of(value)) & {"a", "9"}: value for value in reversed(distinct)}
    cuts = [len(distinct) * n // (_SAMPLES // 2) for n in range(_SAMPLES // 2 + 1)]
    spread = [distinct[at] for at, after in pairwise(cuts) if at < after]
    kept: list[str] = []
    for value in dict.fromkeys(
        map(remembered, (*kinds.values(), *distinct[: _SAMPLES // 2], *spread, *distinct[:_SAMPLES]))
    ):
        if value and len(kept) < _SAMPLES and sum(map(len, kept)) < _SAMPLED_TEXT:
            kept.append(value)
    first = [value for value in map(remembered, distinct[:_SAMPLES]) if value in kept]
    return tuple(dict.fromkeys([*first, *kept]))
