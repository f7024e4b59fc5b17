"""The readings of some sibling fields: the likeliest columns of their pages or rows, with features."""

from collections.abc import Mapping, Sequence
from functools import partial
from itertools import islice
from math import log1p

from wrappers.labelling.known.columns import Column, Cutter
from wrappers.labelling.known.makeup import kind_of
from wrappers.labelling.known.readings import COLUMN, Features, Reading, mean_of, scored
from wrappers.labelling.known.slots import hints_of
from wrappers.labelling.known.targets import FieldTarget
from wrappers.page.elements import Element
from wrappers.samples import spread

_IN_PAGES, _IN_ROWS = 15, 6
"""So many columns are looked at closely for their values, and as many again for their names."""
_VALUES, _PLACES = 5, 6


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
            return sum(map(target.values.glance, column.sample)) / len(column.sample) + COLUMN.gaps * gaps

        ranked = sorted(filter(target.could_be, columns), key=first_look, reverse=True)
        most = _IN_PAGES if self._frame else _IN_ROWS
        hinted = (column for column in ranked[most:] if not target.hints.isdisjoint(column.hints))
        return [*ranked[:most], *islice(hinted, most)]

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
        features |= target.values.of_column(found) | self._of_frame(best.text)
        features |= {
            "bias": 1,
            "gaps": (gaps := max(0, target.usual - len(found) / len(parents))),
            "page_gaps": bool(self._frame) and gaps,
            "copies": min(
                3, log1p(len({(slot.element.parent, slot.attribute) for slot in column.places}) - 1)
            ),
            "media": len(column.media) > 1,
        }
        key = column.places[best]
        shown = [slot for parent in parents if (slot := self._cutter.slots(parent).get(key))]
        links = [slot.element.text for slot in slots if slot.attribute == "href"]
        return Reading(features, partial(self._cutter.read, key), found, shown, parents, link_texts=links)

    def _of_frame(self, text: str) -> Features:
        titles, addresses = self._frame or ("", "")
        return {
            "in_title": len(text) > 2 and text.casefold() in titles,
            "in_address": len(text) > 4
            and kind_of(text) in ("code", "number")
            and text.casefold() in addresses,
        }
