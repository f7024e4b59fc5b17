"""A field that is sought, and the features that say whether some values in some place are it.

`weights.toml` says what each feature means.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from functools import cache
from math import log
from operator import mul
from statistics import fmean, pstdev
from typing import TypeAlias

from wrappers.labelling.known.columns import Column
from wrappers.labelling.known.makeup import KINDS, TRAITS, is_ragged, makeup_of
from wrappers.labelling.known.slots import Slot, marks_of, names_of, neighbours_of
from wrappers.page.captions import as_caption, column_caption, headings_of
from wrappers.page.elements import Element, words_of
from wrappers.page.images import LAZY_ATTRIBUTES
from wrappers.page.markup import HEADINGS
from wrappers.profile import FieldProfile
from wrappers.ranking.shapes import Memory, Shape
from wrappers.ranking.weights import Weights
from wrappers.samples import spread

Features: TypeAlias = dict[str, float]
COLUMN, RUN, FINDING = map(Weights, ("column", "run", "finding"))

_ONWARD = re.compile(r"\b(?:next|more|older|weiter|nächste|suivante?|siguiente|próxima)\b|^[>›»→]$|次|下一")
_TELLING_TAGS = frozenset({"<h1>", "<title>", "<time>", "<address>", "<blockquote>"})
_HEADINGS = frozenset(f"<{tag}>" for tag in HEADINGS)
_ADDRESSES = {"href": "href", **dict.fromkeys(("src", *LAZY_ATTRIBUTES), "src")}
TYPED, _AMOUNTS = ("date", "time", "money", "quantity"), ("money", "quantity", "number")
_NAMING_TAGS = ("member", "meta")


def scored(weights: Weights, features: Features) -> float:
    return float(sum(map(mul, map(vars(weights).__getitem__, features), features.values())))


class FieldTarget:
    """One node, with all that is known of it: from this site's past if `is_own`, or from other sites."""

    def __init__(
        self,
        name: str,
        traces: Sequence[FieldProfile],
        *,
        is_own: bool,
        recalled: Iterable[str] = (),
        stated: Iterable[str] = (),
        rivals: Iterable[str] = (),
        share: float = 1,
        frame: tuple[str, str] = ("", ""),
    ) -> None:
        """`recalled` are more values that it has had, and `stated` those that the pages' metadata gives.

        `rivals` are the other nodes' captions, and `share` is that of the known sites that have it.
        `frame` has the pages' titles and their addresses, in lower case.
        """
        traces = [trace for trace in traces if trace.found] or [FieldProfile()]
        self.trace, self._traces, self.is_own, self.share = traces[0], traces, is_own, share
        self._titles, self._addresses = frame
        samples = [sample for trace in traces for sample in trace.samples]
        self.shape = Shape(samples, [length for trace in traces for length in trace.lengths])
        self.memory, self.stated = Memory((*samples, *recalled)), dict.fromkeys(stated)
        self._stated = Memory(self.stated)
        self.usual = fmean(trace.found / max(1, trace.seen) for trace in traces)
        """The share of pages or rows that have it."""
        self.affixes = [
            (t.around[0].strip(), t.around[1].strip()) for t in traces if "".join(t.around).strip()
        ]
        self.form = self.shape.form if is_own and (self.shape.is_telling or self.trace.around) else None
        self._name = words_of(name) or frozenset({name.lower()})
        self._captions = {caption for trace in traces for caption in trace.captions}
        self._caption_words = self._name.union(*map(words_of, self._captions))
        self._rivals = set(rivals) - self._captions
        self._marks = self._shares({mark for mark in trace.marks} for trace in traces)
        self._media = self._shares({_ADDRESSES.get(trace.medium, trace.medium)} for trace in traces)
        self._is_worded_link = (
            is_own and self.trace.medium == "href" and bool(self._captions and self.trace.neighbours)
        )
        # Each site counts the same, however many samples it has.
        self._traits: list[dict[Hashable, float]] = [Counter() for _ in TRAITS]  # type: ignore[misc]
        self._words: dict[str, float] = {}
        for trace in traces:
            for traits, words in map(makeup_of, trace.samples):
                share = 1 / len(trace.samples) / len(traces)
                for shares, trait in zip(self._traits, traits, strict=True):
                    shares[trait] += share
                self._words |= {word: self._words.get(word, 0) + share for word in words}
        self._tops = [max(shares.values(), default=1) for shares in self._traits]
        self._settled = [1 - len(shares) / (len(samples) + 1) for shares in self._traits]
        self._common = {
            word: share for word, share in self._words.items() if share > 0.6 and len(samples) > 2
        }
        self.kinds = [kind for kind in KINDS if self._traits[0][kind] > 0.15]
        self._units = {word[0] for word, share in self._words.items() if share > 0.2}
        self._is_ragged = 5 * sum(map(is_ragged, samples)) > len(samples)
        sizes = [log(len(sample) + 2) for sample in samples] or [0]
        self._size, self._spread = fmean(sizes), pstdev(sizes) + 0.2 + 0.4 / len(sizes)
        self._values: dict[str, Features] = {}
        self.glance = cache(self._glance)
        self.is_address = self._media.keys() <= {"href", "src"}
        images, addresses = (self._traits[0][kind] for kind in ("image", "address"))
        if not is_own and images + addresses > 0.6:
            self.is_address, self._media = True, {"src" if images > addresses else "href": 1}
        self.attributes = {
            name for name, use in _ADDRESSES.items() if use in self._media
        } | self._media.keys()
        self.attributes |= set() if self.is_address else {"title", "alt", "content"}
        self.hints = self._caption_words | self._captions | (self._marks.keys() & _TELLING_TAGS)

    def _shares(self, sets: Iterable[set[str]]) -> dict[str, float]:
        counts = Counter(each for own in sets for each in own)
        return {each: count / len(self._traces) for each, count in counts.items()}

    def could_be(self, column: Column) -> bool:
        """An address is sought in links, images and scripts; anything else, anywhere but in links and images."""
        if self.is_address:
            return any(_ADDRESSES.get(each, each) in self._media for each in column.media) or (
                "script" in column.media and "/" in column.sample[0]
            )
        is_near = (
            self.shape.shortest // 4 - 3 <= len(column.sample[0]) <= 5 * self.shape.longest + 10
            or len(column.found) > 2
        )
        return is_near and (not column.media <= _ADDRESSES.keys() or not column.media.isdisjoint(self._media))

    def _glance(self, text: str) -> float:
        """Score a value by itself."""
        return scored(COLUMN, self.of_value(text))

    def of_value(self, text: str) -> Features:
        if (known := self._values.get(text)) is None:
            traits, words = makeup_of(text)
            off = (log(min(len(text), 120) + 2) - self._size) / self._spread
            telling = min(1, 0.2 + len(text) / 10)  # A short value recurs by chance.
            letters = [word for word in words if word.isalpha()]
            is_text, kinds = traits[0] not in ("address", "image"), self._traits[0]
            same_kind = kinds[traits[0]] * (traits[0] in TYPED)
            same_kind *= traits[0] != "quantity" or any(word[0] in self._units for word in letters)
            # Each site has its own way to write a date, a price or a link.
            spelling = 1 if self.is_own else 1 - 0.8 * (same_kind if is_text else self.is_address)
            off *= spelling
            known = self._values[text] = {
                name: spelling * settled * (1 - (shares[trait] / top) ** 0.5)
                for name, trait, shares, top, settled in zip(
                    TRAITS, traits, self._traits, self._tops, self._settled, strict=True
                )
            } | {
                "same_kind": same_kind,
                "near_kind": traits[0] in _AMOUNTS and sum(kinds[kind] for kind in _AMOUNTS),
                "says_name": is_text and len(text) < 60 and not self._name.isdisjoint(words),
                "in_title": len(text) > 2 and text.casefold() in self._titles,
                "in_address": traits[0] in ("code", "number")
                and len(text) > 4
                and text.casefold() in self._addresses,
                "ragged": not self._is_ragged and is_ragged(text),
                "stated_row": bool(self.stated) and not self._titles and self._stated.recall(text) > 0.8,
                "stated_exactly": text in self.stated,
                "shorter": min(4, max(0, -off)),
                "longer": min(4, max(0, off)),
                "stretch": spelling * self.shape.stretch(len(text)),
                "own_shape": self.is_own and 1 - self.shape.fit(text),
                "familiar": is_text * sum(word in self._words for word in letters) / (len(letters) + 1),
                "usual_word": max((self._words.get(word, 0) for word in letters), default=0),
                "lacks_word": spelling
                * max((s for word, s in self._common.items() if word not in words), default=0),
                "new_signs": spelling
                * min(3, sum(not word.isalpha() and word not in self._words for word in words)),
                "recalled": is_text and telling * self.memory.recall(text) ** 3,
                "stated": telling * self._stated.recall(text) ** 2 if self.stated else 0,
                "unstated": bool(self.stated) and self._stated.recall(text) < 0.9,
                "is_caption": as_caption(text) in self._captions and text not in self.trace.samples,
            }
        return known

    def of_column(self, found: Sequence[str], parents: int) -> Features:
        variety = fmean(min(1, t.distinct / max(1, min(t.found, len(found)))) for t in self._traces)
        repeats = max(0, variety - (len(set(found)) - 1) / (len(found) - 1)) if len(found) > 1 else 0
        starts = {text.split()[0].casefold() for text in found}
        patterns = {makeup_of(text)[0][0] for text in found}
        return {
            "bias": 1,
            "rare": 1 - self.share,
            "own_bias": self.is_own,
            "gaps": max(0, self.usual - len(found) / parents),
            "any_gap": len(found) < parents,
            "repeats": repeats * min(1, len(found) / 4),
            "constant": repeats * (len(set(found)) == 1),
            "prefix": len(set(found)) > 2
            and len(starts) == 1
            and not self.is_address
            and self._words.get(min(starts), 0) < 0.2
            and min(starts).isalpha(),
            "mixed_kinds": len(patterns) > 1,
        }

    def of_place(self, slot: Slot) -> Features:
        element, captions, marks = slot.element, slot.captions, marks_of(slot.element)
        own = element.words | words_of(slot.attribute.removeprefix("data"))
        if element.tag == "item" and element.parent:
            own |= element.parent.words
        key = words_of(element.attributes.get("itemprop") or slot.attribute.removeprefix("data") or "")
        key = (
            words_of(element.kind.rpartition(":")[2].rpartition(".")[2])
            if element.tag in _NAMING_TAGS
            else key
        )
        tags = {mark for mark in marks if mark[0] == "<"}
        shared = min(1, sum(self._marks.get(mark, 0) for mark in marks - tags) / 3)
        is_link, is_captioned = slot.attribute == "href", not captions.isdisjoint(self._captions)
        is_worded = any(not self._caption_words.isdisjoint(words_of(caption)) for caption in captions) or (
            any(map(_ONWARD.search, captions)) and any(map(_ONWARD.search, self._captions))
        )
        medium = 1 - self._media.get(_ADDRESSES.get(slot.attribute, slot.medium), 0)
        is_headed = not slot.attribute and (slot.before.endswith(":") or bool(column_caption(element)))
        in_link = not slot.attribute and "<a>" in tags
        return {
            "caption": is_captioned,
            "own_caption": is_captioned and self.is_own,
            "caption_word": is_worded or is_captioned,
            "rival_caption": not is_captioned and not captions.isdisjoint(self._rivals),
            "other_caption": is_headed and not is_worded and not is_captioned,
            "other_link": self._is_worded_link and not (is_worded or is_captioned or self._name & own),
            "key": key == self._name,
            "named": not self._name.isdisjoint(own),
            "named_near": not self._name.isdisjoint(marks | own),
            "marks": shared,
            "own_marks": shared * self.is_own,
            "tag": max((self._marks.get(tag, 0) for tag in tags), default=0),
            "telling_tag": max((self._marks.get(tag, 0) for tag in tags & _TELLING_TAGS), default=0),
            "heading": bool(tags & _HEADINGS and not slot.attribute and self._marks.keys() & _HEADINGS),
            "in_link": in_link * self._marks.get("<a>", 0),
            "stray_link": in_link and "<a>" not in self._marks,
            "link_text": is_link * min(1, element.size / 30),
            "aside": element.is_aside,
            "noise": any(each.noise for each in element.lineage(2) if each.tag),
            "medium": medium,
            "own_medium": medium * self.is_own,
            "script": element.in_script,
            "attribute": medium * (slot.attribute not in ("", "content")),
            "later": min(3, log(slot.number)),
            "blocks": slot.is_whole and not slot.attribute and element.has_block,
            "piece": not slot.is_whole,
            "cut_part": slot.cut == "part",
            "cut_form": slot.cut == "form",
            "cut_affix": slot.cut == "affix" and not self.is_own,
            "usual_piece": not slot.is_whole and fmean(bool(trace.around) for trace in self._traces),
            "successor": self.is_own and not slot.attribute and self._is_successor(element),
        }

    def of_list(self, rows: Sequence[Element]) -> Features:
        """What a list's surroundings and size say, apart from its values."""
        first = rows[0]
        headings, marks = headings_of(first), marks_of(first, 5)
        sizes = [log(max(1, trace.rows) / len(rows)) for trace in self._traces]
        shared = min(1, sum(self._marks.get(mark, 0) for mark in marks if mark[0] != "<") / 4)
        return {
            "heading": not headings.isdisjoint(self._captions),
            "heading_word": any(not self._caption_words.isdisjoint(words_of(each)) for each in headings),
            "rival_heading": not headings.isdisjoint(self._rivals),
            "named": not self._name.isdisjoint(marks),
            "marks": shared,
            "own_marks": shared * self.is_own,
            "aside": first.is_aside,
            "script": first.in_script,
            "inner": len({row.parent for row in rows}) == len(rows) > 1
            and 1 - first.size / max(1, first.lineage(2)[-1].size),
            "stretches": not first.tag,
            "rows": log(min(len(rows), 100)),
            "lone_row": len(rows) == 1 and max(sizes) > 0,
            "fewer": max(0, min(sizes)),
            "more": max(0, -max(sizes)),
        }

    def of_rows(self, texts: Sequence[str]) -> Features:
        """What all the values of a list's first field say."""
        memory, some, stated = Memory(texts), spread(texts, 30), list(self.stated)[:60]
        scores = sorted(map(self.glance, some))
        return {
            "odd_rows": fmean(score < scores[len(scores) // 2] - 3 for score in scores) ** 0.5,
            "unstated": bool(stated) and fmean(memory.recall(text) < 0.6 for text in stated),
            "beyond_stated": bool(stated) and fmean(self._stated.recall(text) < 0.6 for text in some) ** 0.5,
        }

    def _is_successor(self, element: Element) -> bool:
        """Whether an element stands among the field's old neighbours, in markup that is new there."""
        if not (known := set(self.trace.neighbours)):
            return False
        own, near = names_of(element), neighbours_of(element)
        return bool(own - known) and len(near & known) >= max(2, 0.5 * min(len(known), len(near - own)))
