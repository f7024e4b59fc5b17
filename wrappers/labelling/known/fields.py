"""The readings of some sibling fields: the likeliest columns of their pages or rows, with features."""

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from functools import cache, partial
from itertools import islice
from math import log1p
from statistics import fmean

from wrappers.labelling.known.columns import Column, Cutter
from wrappers.labelling.known.makeup import kind_of
from wrappers.labelling.known.readings import COLUMN, FINDING, Features, Reading, is_named, mean_of, scored
from wrappers.labelling.known.slots import Slot, hints_of
from wrappers.labelling.known.targets import FieldTarget
from wrappers.page.elements import Element
from wrappers.samples import spread

_IN_PAGES, _IN_ROWS = 15, 6
"""So many columns are looked at closely for their values, and as many again for their names."""
_VALUES, _PLACES = 5, 6
ALWAYS = 0.9
"""A field that is in fewer of its rows may well be missing where its best key is."""


class Fields:
    def __init__(self, targets: Mapping[str, FieldTarget], frame: tuple[str, str] | None) -> None:
        """For a page's own fields, `frame` has the pages' titles and their addresses, in lower case."""
        self._targets, self._frame, each = targets, frame, targets.values()
        self._cutter = Cutter(
            sorted({kind for target in each for kind in target.values.kinds}),
            [target.form for target in each if target.form],
            sorted({pair for target in each for pair in target.affixes}),
            None if frame else {name for target in each for name in target.attributes},
        )
        self._around_title = cache(_around_title)

    def readings(self, parents: Sequence[Element]) -> dict[str, list[Reading]]:
        columns = self._cutter.columns(parents) if self._targets else []
        return {
            name: [
                self._reading(target, each, parents)
                for each in self._likeliest(target, columns, len(parents))
            ]
            for name, target in self._targets.items()
        }

    def _likeliest(self, target: FieldTarget, columns: Sequence[Column], parents: int) -> list[Column]:
        def first_look(column: Column) -> float:
            gaps = max(0, target.usual - len(column.found) / parents)
            score = sum(map(target.values.glance, column.sample)) / len(column.sample) + COLUMN.gaps * gaps
            if target.is_own:
                return score
            # Another site's values say less, and the many cuts of one text would crowd out all the rest.
            cuts = (scored(COLUMN, target.of_cut(slot)) for slot in islice(column.places, _PLACES))
            frame: Features = self._of_frame(column.sample) if self._frame else {"in_address": 0}
            frame["other_address"] = frame["in_address"] * target.values.share_of("code")
            return score + max(cuts) + scored(COLUMN, frame)

        ranked = sorted(filter(target.could_be, columns), key=first_look, reverse=True)
        most = _IN_PAGES if self._frame else _IN_ROWS
        hinted = (column for column in ranked[most:] if not target.hints.isdisjoint(column.hints))
        named = (c for c in ranked[most:] if not (target.is_own or target.names.isdisjoint(c.hints)))
        return list(dict.fromkeys([*ranked[:most], *islice(hinted, most), *islice(named, most // 3)]))

    def _reading(self, target: FieldTarget, column: Column, parents: Sequence[Element]) -> Reading:
        """The best place gives the values. What speaks for any place that gives the same ones counts too."""
        slots = sorted(column.places, key=lambda slot: target.hints.isdisjoint(hints_of(slot)))[:_PLACES]
        places = {slot: target.of_place(slot) for slot in slots}
        best, found = max(slots, key=lambda slot: scored(COLUMN, places[slot])), column.found
        features = places.pop(best)
        for place in places.values():
            features |= {
                name: x for name, x in place.items() if x > features[name] and vars(COLUMN)[name] > 0
            }
        features |= mean_of([target.values.of_value(text) for text in spread(found, _VALUES)])
        features |= target.values.of_column(found) | self._of_frame(
            [best.text] if target.is_own else column.sample
        )
        features |= {
            "bias": 1,
            "gaps": (gaps := max(0, target.usual - len(found) / len(parents))),
            "page_gaps": bool(self._frame) and gaps,
            "copies": min(
                3, log1p(len({(slot.element.parent, slot.attribute) for slot in column.places}) - 1)
            ),
            "media": len(column.media) > 1,
        }
        if given := target.values.given:  # Rows that the table lacks do not count against a column.
            matches = sum(target.values.of_value(text)["given"] for text in found)
            features["given"] = min(1, matches / min(len(given), len(parents)))
        keys = [key for slot in (best, *places) for key in column.places[slot]]
        shown = [slot for parent in parents if (slot := self._cutter.slots(parent).get(keys[0]))]
        if not target.is_own:
            features |= self._on_other_site(target, features, shown)
        links = [slot.element.text for slot in slots if slot.attribute == "href"]
        read = partial(self._read, target, keys, column.sample)
        return Reading(features, read, found, shown, parents, link_texts=links)

    def _on_other_site(self, target: FieldTarget, features: Features, shown: Sequence[Slot]) -> Features:
        """Another site may lack the field, and it has many texts that look as much like it."""
        is_captioned = features["named"] or features["caption_word"]
        is_plain = not (target.is_address or is_named(features) or features["says_name"])
        plain = is_plain * max(0, 1 - features["same_kind"] - features["same_code"])
        return {
            "other_rare": plain * (1 - target.share),
            "other_unnamed": bool(self._frame) and plain * (1 - features["in_title"]),
            "other_digits": plain * (features["stretch"] > 0) * fmean(map(_is_cut_number, shown)),
            "other_constant": len({slot.text for slot in shown}) == 1 < len(shown) and not is_captioned,
            "other_places": _mixed([(slot.element.kind, slot.attribute) for slot in shown]),
            "other_link_gaps": target.is_address and features["gaps"],
            "other_named_gaps": is_captioned and features["page_gaps"],
            "other_address": features["in_address"] * target.values.share_of("code"),
            "other_far": bool(self._frame) and fmean(map(self._distance, shown)),
        }

    def _read(
        self, target: FieldTarget, keys: Sequence[Hashable], sample: Sequence[str], parent: Element
    ) -> str | None:
        """Keys that agree on the sampled rows may differ on another. Its value must look like theirs."""
        slots = self._cutter.slots(parent)
        texts = [slots[key].text if key in slots else None for key in keys]
        if len(set(texts)) > 1:
            least = min(0, *map(target.values.glance, sample)) - FINDING.odd
            if fitting := [text for text in texts if text and target.values.glance(text) >= least]:
                return fitting[0] if texts[0] or target.usual > ALWAYS else None
        return texts[0] if 2 * texts.count(texts[0]) > len(texts) else None

    def _of_frame(self, texts: Sequence[str]) -> Features:
        titles, addresses = self._frame or ("", "")
        return {
            "in_title": sum(len(text) > 2 and text.casefold() in titles for text in texts) / len(texts),
            "in_address": all(
                len(text) > 4 and kind_of(text) in ("code", "number") and text.casefold() in addresses
                for text in texts
            ),
        }

    def _distance(self, slot: Slot) -> float:
        """The share of the page that lies in the smallest element around a text and the main heading."""
        element = slot.element
        if slot.medium or element.tag == "title" or not (around := self._around_title(element.root)):
            return 0
        while element not in around and element.parent:
            element = element.parent
        return element.size / max(1, element.root.size)


def _around_title(root: Element) -> set[Element]:
    found = set()
    element = max((each for each in root.walk() if each.tag == "h1"), key=lambda h: h.size, default=None)
    while element:
        found.add(element)
        element = element.parent
    return found


def _mixed(kinds: Sequence[Hashable]) -> float:
    """The share that are not of the commonest kind."""
    return 1 - max(Counter(kinds).values()) / len(kinds)


def _is_cut_number(slot: Slot) -> bool:
    return slot.text.isdecimal() and not slot.is_whole
