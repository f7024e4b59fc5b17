"""Telling a field that a record plainly does not have from one that its rule misses."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from wrappers.drift.watch import shape_of
from wrappers.extraction import read_record, rows_of
from wrappers.page.captions import as_caption
from wrappers.rules.regions import Region
from wrappers.rules.values import text_of
from wrappers.tree import ListNode, Node, NodePath, Record, walk
from wrappers.wrapper import Wrapper

_LONG_NUMBER = 5
"""So many digits in a run are seldom another thing's, as those of a year are."""


@dataclass(frozen=True)
class Absence:
    """A field is plainly absent where neither its caption nor anything like its values is left."""

    nodes: tuple[Node, ...]
    path: NodePath
    captions: frozenset[str]
    form: re.Pattern[str]
    digits: int
    """The fewest that a value has."""

    def misses(self, page: Region) -> Iterator[Record]:
        """Yield the records that lack the field, but for those that plainly do not have it."""
        parents = [(page, {} if self.path[1:] else read_record(self.nodes, page, text_of))]
        for path, node in walk(self.nodes):
            if isinstance(node, ListNode) and self.path[: len(path)] == path:
                parents = [row for parent, _ in parents for row in rows_of(node, parent, text_of)]
        for parent, record in parents:
            if not record[self.path[-1]] and self._may_hold(text_of(parent) or "", record):
                yield record

    def is_passed_over(self, text: str, record: Record) -> bool:
        """Whether a record's text has a long number like the field's, which none of its fields gives."""
        return self.digits >= _LONG_NUMBER and self._has_number(_unread(text, record))

    def _may_hold(self, text: str, record: Record) -> bool:
        folded, unread, is_row = text.casefold(), _unread(text, record), len(self.path) > 1
        # A row's fields may be told apart by their order alone, so another may have taken the value.
        if any(each in folded for each in self.captions) or self.form.search(text if is_row else unread):
            return True
        return (is_row or self.digits >= _LONG_NUMBER) and self._has_number(unread)

    def _has_number(self, text: str) -> bool:
        return re.search(rf"(?:\d\W{{0,2}}+){{{self.digits}}}", text) is not None


def absences(wrapper: Wrapper) -> dict[NodePath, Absence]:
    """Only a visible field of a telling form, such as `$12`, can be plainly absent.

    A page's own field needs a caption too, since a page shows much else.
    """
    found = {}
    for path, trace in wrapper.profile.traces.items():
        captions = frozenset(filter(None, (*trace.captions, *map(as_caption, trace.around[:1]))))
        if (
            (captions or path[1:])
            and not trace.medium
            and (shape := shape_of(trace)).is_telling
            and shape.form
        ):
            digits = min(sum(map(str.isdigit, each)) for each in trace.samples)
            found[path] = Absence(wrapper.nodes, path, captions, shape.form, digits)
    return found


def _unread(text: str, record: Record) -> str:
    """Put a letter in the place of each value, so that the numbers on either side do not join."""
    for value in sorted((each for each in record.values() if isinstance(each, str)), key=len, reverse=True):
        text = text.replace(value, " x ", 1)
    return text
