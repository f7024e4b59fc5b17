"""Signs that only a whole record shows: a row that may be none, or a field that reads another's place.

No label shows them, so each is a doubt until one does. They need no tree.
"""

from collections.abc import Iterator, Mapping, Sequence

from wrappers.drift.absence import absences
from wrappers.drift.tree_signs import Case, sampled
from wrappers.extraction import items_of, read_record
from wrappers.page.captions import as_caption
from wrappers.ranking.expectations import OVERLAP, TWICE, Expectation
from wrappers.ranking.intruders import has_twin, heading_marks, paid_marks
from wrappers.rules.regions import Region
from wrappers.rules.values import text_of, value_of
from wrappers.tree import Field, ListNode, Node, NodePath
from wrappers.wrapper import Wrapper

_Values = Mapping[str, tuple[Region, str]]
"""The place and the text of each field that a record has."""


class RecordSigns:
    def __init__(self, wrapper: Wrapper, used: Mapping[NodePath, Expectation]) -> None:
        """Only the nodes in `used` are doubted."""
        self._wrapper, self._used, self._expected = wrapper, used, wrapper.profile.expectations
        self._fields = {node.name: node for node in wrapper.nodes if isinstance(node, Field)}
        self._absences = absences(wrapper)

    def on(self, page: Region) -> Iterator[Case]:
        return self._in(self._wrapper.nodes, page, (), None)

    def _in(
        self, nodes: Sequence[Node], parent: Region, above: NodePath, holder: ListNode | None
    ) -> Iterator[Case]:
        fields = [node for node in nodes if isinstance(node, Field)]
        values = {
            field.name: (place, text)
            for field in fields
            if (place := value_of(field.rule, parent, field.keep)) and (text := text_of(place, field.keep))
        }
        lacking = [field.name for field in fields if field.name not in values]
        if holder and values and (sign := self._of_row(holder, parent, above, values)):
            yield Case(above, sign, text_of(parent) or "", read_record(nodes, parent, text_of))
            return
        for node in nodes:
            path = (*above, node.name)
            if path not in self._used:
                continue
            if isinstance(node, ListNode):
                for item in sampled(items_of(node, parent)):
                    yield from self._in(node.children, item, path, node)
            elif node.name in values and (sign := self._of_field(path, parent, values, lacking)):
                yield Case(path, sign, values[node.name][1], read_record(nodes, parent, text_of))
            elif holder and values and node.name not in values and self._is_passed_over(path, parent, values):
                yield Case(path, "passed_over", "", read_record(nodes, parent, text_of))

    def _is_passed_over(self, path: NodePath, row: Region, values: _Values) -> bool:
        absence, texts = self._absences.get(path), {name: text for name, (_, text) in values.items()}
        return bool(
            absence and self._expected[path].always and absence.is_passed_over(text_of(row) or "", texts)
        )

    def _of_row(self, node: ListNode, row: Region, path: NodePath, values: _Values) -> str | None:
        fields = {c.name: each for c in node.children if (each := self._expected.get((*path, c.name)))}
        labelled = {mark for each in fields.values() for mark in each.strays}
        if fields and not paid_marks(row) <= labelled:
            return "advert"
        if fields and node.plain and (marks := heading_marks(row)) and marks.isdisjoint(labelled):
            return "heading"
        lacking = sum(each.always and name not in values for name, each in fields.items())
        return "hollow" if lacking > len(values) == 1 else None

    def _of_field(
        self, path: NodePath, parent: Region, values: _Values, lacking: Sequence[str]
    ) -> str | None:
        place, text = values[path[-1]]
        if TWICE not in self._used[path].strays and has_twin(place, parent):
            return "twin"
        if any(self._is_shifted((*path[:-1], name), text) for name in lacking):
            return "shifted"
        if OVERLAP not in self._used[path].strays:
            for name, (other, _) in values.items():
                if name != path[-1] and _holds(place, other) and self._is_apart((*path[:-1], name)):
                    return "overlap"
        return "miscounted" if len(path) == 1 and self._is_miscounted(path, parent, text) else None

    def _is_shifted(self, lacking: NodePath, text: str) -> bool:
        """Whether a text is a known value of a field that every label has, and that this record lacks."""
        expected, trace = self._expected.get(lacking), self._wrapper.profile.traces.get(lacking)
        return bool(
            expected and expected.always and trace and text in trace.samples and any(map(str.isalpha, text))
        )

    def _is_apart(self, path: NodePath) -> bool:
        return path in self._expected and OVERLAP not in self._expected[path].strays

    def _is_miscounted(self, path: NodePath, page: Region, text: str) -> bool:
        """Whether a rival rule goes by the field's caption, as its own does not, and gives another value."""
        trace, own = self._wrapper.profile.traces.get(path), self._fields[path[0]]
        captions = trace.captions if trace else ()
        rivals = (each for where, each in self._wrapper.rivals if where == path and _names(each, captions))
        places = () if _names(own, captions) else (value_of(each.rule, page, own.keep) for each in rivals)
        others = (text_of(place, own.keep) for place in places if place)
        return any(other and other not in text and text not in other for other in others)


def _names(field: Node, captions: Sequence[str]) -> bool:
    """Whether a field's rule has the words of one of the captions in a landmark."""
    landmarks = (step.landmark for start, _ in field.rule for step in start)
    return any(as_caption(" ".join(t for t in each if isinstance(t, str))) in captions for each in landmarks)


def _holds(outer: Region, inner: Region) -> bool:
    return outer.page is inner.page and outer.lo <= inner.lo and inner.hi <= outer.hi
