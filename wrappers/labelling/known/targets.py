"""A node that is sought, and the features that say whether a place on a page is its place."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence, Set
from math import log
from statistics import fmean

from wrappers.labelling.known.columns import Column
from wrappers.labelling.known.readings import Features
from wrappers.labelling.known.slots import Slot, marks_of, names_of, neighbours_of
from wrappers.labelling.known.values import KnownValues
from wrappers.page.captions import CAPTION, as_caption, headings_of
from wrappers.page.elements import Element, words_of
from wrappers.page.markup import HEADINGS, LAZY_ATTRIBUTES
from wrappers.profile import FieldProfile

_ONWARD = re.compile(r"\b(?:next|more|older|weiter|nächste|suivante?|siguiente|próxima)\b|^[>›»→]$|次|下一")
_TELLING_TAGS = frozenset({"<h1>", "<title>", "<time>", "<address>", "<blockquote>"})
_TITLES = frozenset({"<h1>", "<title>"})
_HEADINGS = frozenset(f"<{tag}>" for tag in HEADINGS)
_ADDRESSES = {"href": "href", **dict.fromkeys(("src", *LAZY_ATTRIBUTES), "src")}


class FieldTarget:
    def __init__(
        self,
        name: str,
        traces: Sequence[FieldProfile],
        values: KnownValues,
        *,
        is_own: bool,
        share: float,
        rivals: Iterable[str],
    ) -> None:
        """`traces` are from this site's past if `is_own`, else from the `share` of other sites that have it.

        `rivals` are the other nodes' captions.
        """
        self.trace, self._traces, self.values, self.is_own = traces[0], traces, values, is_own
        self.shape, self.memory = values.shape, values.memory
        self.usual = fmean(trace.found / max(1, trace.seen) for trace in traces)
        """The share of pages or rows that have it, on a site that does."""
        self.weight, self.share = self.usual * share, share
        self._name = words_of(name) or frozenset({name.lower()})
        self._captions = {caption for trace in traces for caption in trace.captions}
        self._caption_words = self._name.union(*map(words_of, self._captions))
        self._rivals = set(rivals) - self._captions
        self._marks = self._shares(mark for trace in traces for mark in trace.marks)
        self._media = self._shares(_ADDRESSES.get(trace.medium, trace.medium) for trace in traces)
        images, addresses = map(values.share_of, ("image", "address"))
        if not is_own and images + addresses > 0.6:
            self._media = {"src" if images > addresses or self._media.get("src", 0) > 0.5 else "href": 1}
        self.is_address = self._media.keys() <= {"href", "src"}
        self.attributes = {*self._media, *(name for name, use in _ADDRESSES.items() if use in self._media)}
        self.attributes |= set() if self.is_address else {"title", "alt", "content"}
        self.hints = self._caption_words | self._captions | (self._marks.keys() & _TELLING_TAGS)
        self.names = self._name | self._captions
        self.affixes = {(t.around[0].strip(), t.around[1].strip()) for t in traces if t.around} - {("", "")}
        self._pieces = fmean(bool(trace.around) for trace in traces)
        self._is_title = any(_TITLES & {*trace.marks} or "og:title" in trace.echoes for trace in traces)
        self.form = self.shape.form if is_own and (self.shape.is_telling or self.trace.around) else None

    def _shares(self, held: Iterable[str]) -> dict[str, float]:
        return {each: count / len(self._traces) for each, count in Counter(held).items()}

    def could_be(self, column: Column) -> bool:
        """An address stands in a link, an image or a script; another value, anywhere but in the first two."""
        text = column.sample[0]
        if not column.media.isdisjoint(self.attributes & _ADDRESSES.keys()):
            return True
        if self.is_address:
            return "script" in column.media and "/" in text
        is_near = self.shape.shortest // 4 - 3 <= len(text) <= 5 * self.shape.longest + 10
        return (is_near or len(column.found) > 2) and not column.media <= _ADDRESSES.keys()

    def of_cut(self, slot: Slot) -> Features:
        """The features of a place that cost little: what holds the value, and how it was cut out."""
        medium = 1 - self._media.get(_ADDRESSES.get(slot.attribute, slot.medium), 0)
        return {
            "medium": medium,
            "own_medium": medium * self.is_own,
            "attribute": medium * (slot.attribute not in ("", "content")),
            "later": min(3, log(slot.number)),
            "blocks": slot.element.has_block
            and (self.is_own or slot.has_lines)
            and slot.is_whole
            and not slot.attribute,
            "other_across": slot.is_across and not self.is_own,
            "piece": not slot.is_whole,
            "cut_part": slot.cut == "part",
            "cut_form": slot.cut == "form",
            "cut_affix": slot.cut == "affix" and not self.is_own,
            "usual_piece": not slot.is_whole and self._pieces,
        }

    def of_place(self, slot: Slot) -> Features:
        element, marks = slot.element, marks_of(slot.element)
        # `Maker: Acme` has its value already, and names nothing after it.
        captions = {each for each in slot.captions if self.is_own or not CAPTION.match(each)}
        attribute = words_of(slot.attribute.removeprefix("data"))
        own = (element.parent if element.tag == "item" and element.parent else element).words | attribute
        key = re.split("[.:]", element.kind)[-1] if element.tag in ("member", "meta") else ""
        if (
            key in ("name", "value")
            and not self.is_own
            and self._name == words_of(element.attribute("parent"))
        ):
            key = element.attribute("parent")  # An object stands for its name.
        tags = {mark for mark in marks if mark[0] == "<"}
        is_captioned = not captions.isdisjoint(self._captions)
        is_worded = is_captioned or self._are_worded(captions)
        in_link = not slot.attribute and "<a>" in tags
        # The links of a pager differ in nothing but what they say. Only a page's own fields have neighbours.
        is_worded_link = self.is_own and self.is_address and bool(self._captions and self.trace.neighbours)
        return self.of_cut(slot) | {
            "caption": is_captioned,
            "own_caption": is_captioned and self.is_own,
            "caption_word": is_worded,
            "rival_caption": not is_captioned and not captions.isdisjoint(self._rivals),
            "is_caption": as_caption(slot.text) in self._captions and slot.text not in self.trace.samples,
            "wrong_link": is_worded_link and not is_worded and self._name.isdisjoint(own),
            "says_name": not self.is_address
            and slot.attribute != "id"
            and len(slot.text) < 60
            and bool(self._name & words_of(slot.text)),
            "key": (words_of(key or element.attribute("itemprop")) or attribute) == self._name,
            "named": self._is_named_by(own),
            "named_near": self._is_named_by(marks | own),
            "marks": min(1, sum(self._marks.get(mark, 0) for mark in sorted(marks - tags)) / 3),
            "tag": max((self._marks.get(tag, 0) for tag in tags), default=0),
            "telling_tag": max((self._marks.get(tag, 0) for tag in tags & _TELLING_TAGS), default=0),
            "heading": bool(tags & _HEADINGS and not slot.attribute and self._marks.keys() & _HEADINGS),
            "in_link": in_link * self._marks.get("<a>", 0),
            "stray_link": in_link and "<a>" not in self._marks,
            "link_text": slot.attribute == "href" and min(1, element.size / 30),
            "aside": element.is_aside,
            "noise": slot.is_noise,
            "other_title": not self.is_own and not self._is_title and bool(tags & _TITLES),
            "successor": self.is_own and not slot.attribute and self._is_successor(element),
        }

    def of_list(self, rows: Sequence[Element]) -> Features:
        """What a list's surroundings and size say, apart from its values."""
        first = rows[0]
        headings, marks = headings_of(first), marks_of(first, 5)
        sizes = [log(max(1, trace.rows) / len(rows)) for trace in self._traces]
        are_apart = len({row.parent for row in rows}) == len(rows) > 1
        return {
            "heading": not headings.isdisjoint(self._captions),
            "heading_word": self._are_worded(headings),
            "rival_heading": not headings.isdisjoint(self._rivals),
            "named": not self._name.isdisjoint(marks),
            "marks": min(1, sum(self._marks.get(mark, 0) for mark in sorted(marks) if mark[0] != "<") / 4),
            "aside": first.is_aside,
            "script": first.in_script,
            "stretches": not first.tag,
            "inner": are_apart and max(0, 1 - first.size / max(1, first.lineage(2)[-1].size)),
            "rows": log(min(len(rows), 100)),
            "lone_row": len(rows) == 1 and max(sizes) > 0,
            "fewer": max(0, min(sizes)),
            "more": max(0, -max(sizes)),
        }

    def _is_named_by(self, words: Set[str]) -> bool:
        """Another site may run the name into a longer word, as in `lastprice`, or cut it short."""
        return not self._name.isdisjoint(words) or any(
            word.endswith(name) or word.startswith(name) or name.startswith(word)
            for name in (() if self.is_own else self._name)
            for word in words
            if min(len(name), len(word)) > 3 and max(len(name), len(word)) > 6
        )

    def _are_worded(self, captions: set[str]) -> bool:
        is_onward = all(any(map(_ONWARD.search, each)) for each in (self._captions, captions))
        return is_onward or any(not self._caption_words.isdisjoint(words_of(each)) for each in captions)

    def _is_successor(self, element: Element) -> bool:
        """Whether an element stands among the field's old neighbours, in markup that is new there."""
        if not (known := set(self.trace.neighbours)):
            return False
        own, near = names_of(element), neighbours_of(element)
        return bool(own - known) and len(near & known) >= max(2, 0.5 * min(len(known), len(near - own)))
