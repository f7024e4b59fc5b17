"""How much some values are like those that a field is known to have."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from functools import cache
from math import log
from statistics import fmean, pstdev

from wrappers.labelling.known.makeup import (
    KINDS,
    SERIAL,
    TRAITS,
    as_known,
    figures_of,
    is_bare_amount,
    is_ragged,
    kind_of,
    makeup_of,
    signature_of,
)
from wrappers.labelling.known.readings import COLUMN, Features, scored
from wrappers.profile import FieldProfile
from wrappers.ranking.shapes import KEPT_LENGTH, Memory, Shape
from wrappers.samples import spread

_TYPED = ("date", "time", "money", "quantity")
_LONGEST_NAME = 25
"""`Room 12 East` is no numbered row."""
_LINKS = ("address", "image")


class KnownValues:
    def __init__(
        self,
        traces: Sequence[FieldProfile],
        recalled: Sequence[str],
        stated: Iterable[str],
        of_subject: set[str],
        *,
        is_own: bool,
    ) -> None:
        """`recalled` are more values that it has had, and `stated` those that the pages' metadata gives.

        Of those, `of_subject` are said of the thing that the other fields are stated for.
        """
        self._traces, self._is_own, self._of_subject = traces, is_own, of_subject
        samples = [sample for trace in traces for sample in trace.samples]
        self.shape = Shape(samples, [length for trace in traces for length in trace.lengths])
        self.memory, self._stated = Memory((*samples, *recalled)), dict.fromkeys(stated)
        self._stated_words = Memory(self._stated)
        self.given = set() if is_own else set(map(as_known, recalled))
        """The values of a table that the pages are known to show."""
        self._traits: list[dict[Hashable, float]] = [defaultdict(float) for _ in TRAITS]
        self._words: dict[str, float] = {}
        self._figures: dict[Hashable, float] = defaultdict(float)
        self._bare = 0.0
        """The share of other sites' values that are amounts without a currency."""
        for trace in traces:  # Each site counts the same, however many samples it has.
            for sample in trace.samples:
                (traits, words), share = makeup_of(sample), 1 / len(trace.samples) / len(traces)
                self._bare += share * (not is_own and is_bare_amount(sample))
                for figure in () if is_own else figures_of(sample):
                    self._figures[figure] += share
                for shares, trait in zip(self._traits, traits, strict=True):
                    shares[trait] += share
                self._words |= {word: self._words.get(word, 0) + share for word in words}
        self._tops = [max(shares.values(), default=1) for shares in self._traits]
        self._settled = [1 - len(shares) / (len(samples) + 1) for shares in self._traits]
        self._common = {word: share for word, share in self._words.items() if share > 0.6 and samples[2:]}
        self._units = {word[0] for word, share in self._words.items() if share > 0.2}
        self._is_numbered = is_own and _are_numbered(samples)
        self._is_ragged = 5 * sum(map(is_ragged, samples)) > len(samples)
        sizes = [log(len(sample) + 2) for sample in samples] or [0]
        self._size, self._spread = fmean(sizes), pstdev(sizes) + 0.2 + 0.4 / len(sizes)
        self.kinds = [kind for kind in KINDS if self.share_of(kind) + self._bare * (kind == "money") > 0.15]
        self.typed_kinds = [kind for kind in self.kinds if kind in _TYPED]
        self.is_typed = sum(map(self.share_of, (*_TYPED, "code"))) + self._bare > 0.5
        self.of_value = cache(self._of_value)
        self.glance = cache(lambda text: scored(COLUMN, self.of_value(text)))

    def share_of(self, kind: str) -> float:
        return self._traits[0].get(kind, 0)

    def _of_value(self, text: str) -> Features:
        (traits, words), kind = makeup_of(text), kind_of(text)
        # That another site's dates fall in the same month is chance.
        is_worded = kind not in _LINKS and (self._is_own or kind != "date")
        letters = [word for word in words if word.isalpha() and (self._is_own or kind != "date")]
        has_unit = kind != "quantity" or any(word[0] in self._units for word in letters)
        same_kind = self.share_of(kind) * (kind in _TYPED) * has_unit
        money = self.share_of("money") + self._bare
        same_kind += (kind == "quantity") * money / 2  # The unit may be a rare currency.
        same_kind += (kind == "money") * self._bare
        if not self._is_own and is_bare_amount(text):
            same_kind += (money + self._bare) / 2
        # Each site has its own way to write a date, a price, a code or a link.
        same_code = (kind == "code") * self.share_of(kind)
        respelled = sum(map(self.share_of, _LINKS)) if kind in _LINKS else min(1, same_kind) + same_code / 2
        spelling = 1 if self._is_own else 1 - 0.8 * respelled
        shorter = (self._size - log(min(len(text), KEPT_LENGTH) + 2)) / self._spread
        telling = min(1, 0.2 + len(text) / 10)  # A short value recurs by chance.
        stated = self._stated_words.recall(text) if self._stated else 0
        lacking = max((share for word, share in self._common.items() if word not in words), default=0)
        each_trait = zip(TRAITS, traits, self._traits, self._tops, self._settled, strict=True)
        return {
            name: spelling * settled * (1 - (shares.get(trait, 0) / top) ** 0.5)
            for name, trait, shares, top, settled in each_trait
        } | {
            "ragged": not self._is_ragged and is_ragged(text),
            "shorter": spelling * min(4, max(0, shorter)),
            "stretch": spelling * self.shape.stretch(len(text)),
            "own_shape": self._is_own and 1 - self.shape.fit(text),
            "lacks_word": spelling * lacking,
            "same_kind": same_kind,
            "same_code": same_code,
            "other_figure": sum(self._figures.get(figure, 0) for figure in figures_of(text)) / 2,
            "familiar": kind not in _LINKS
            and sum(word in self._words for word in letters) / (len(letters) + 1),
            "usual_word": max((self._words.get(word, 0) for word in letters), default=0),
            "recalled": (recalled := is_worded and telling * self.memory.recall(text) ** 3),
            "own_recalled": self._is_own and recalled,
            "given": bool(self.given) and telling * (as_known(text) in self.given),
            "stated": telling * stated**2,
            "stated_exactly": text in self._stated,
            "stated_of_subject": text in self._of_subject,
            "unstated": bool(self._stated) and stated < 0.9,
        }

    def of_column(self, found: Sequence[str]) -> Features:
        distinct = len(set(found))
        variety = fmean(min(1, each.distinct / max(1, min(each.found, len(found)))) for each in self._traces)
        repeats = max(0, variety - (distinct - 1) / (len(found) - 1)) if len(found) > 1 else 0
        return {
            "repeats": repeats * min(1, len(found) / 4),
            "constant": repeats * (distinct == 1),
            "numbered": not self._is_numbered and distinct > 1 and _are_numbered(found),
            "other_signed": not self._is_own and bool(signature_of(found)),
            "mixed_kinds": len(set(map(kind_of, found))) > 1,
        }

    def of_rows(self, texts: Sequence[str]) -> Features:
        """What all the values of a list's first child say."""
        memory, some, stated = Memory(texts), spread(texts, 30), spread(list(self._stated), 60)
        scores = sorted(map(self.glance, some))
        return {
            "odd_rows": fmean(score < scores[len(scores) // 2] - 3 for score in scores) ** 0.5,
            "unstated": bool(stated) and fmean(memory.recall(text) < 0.6 for text in stated),
            "beyond_stated": bool(stated) and fmean(self._stated_words.recall(t) < 0.6 for t in some) ** 0.5,
        }


def _are_numbered(texts: Sequence[str]) -> bool:
    numbers = [SERIAL.match(text) for text in texts if len(text) > _LONGEST_NAME]
    return 4 * sum(map(bool, numbers)) > 3 * len(texts)
