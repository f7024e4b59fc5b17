"""Signs in the markup around and inside a page's values: a value that is cut, or holds new markup.

The raw text clears most values. The page's tree is built only for one that it does not.
"""

import re
from collections.abc import Hashable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from wrappers.extraction import items_of, read_record
from wrappers.page.markup import MARKUP, names, tag_name
from wrappers.ranking.expectations import Expectation
from wrappers.ranking.traits import marks
from wrappers.ranking.values import value_look
from wrappers.rules.interpreted import Page
from wrappers.rules.regions import Region, whole
from wrappers.rules.spans import span_of
from wrappers.rules.values import text_of, value_of
from wrappers.tree import Field, ListNode, Node, NodePath, Record

_MOST_ROWS = 200
"""Of a longer list, so many rows are looked at, spread evenly."""
_EMPHASIS = names("a abbr b br em i p strong sub sup u wbr")
"""Running text has these now and then. Without a class they say nothing of the rule."""
_MARGINS = re.compile(r"\A(?:\s*+<[^<>]*+>)++|(?:<[^<>]*+>\s*+){1,12}\Z")
_AROUND = 80


class Case(NamedTuple):
    """A value or a row that shows a sign. `detail` is the new markup, or the place of a row."""

    path: NodePath
    sign: str
    value: str
    row: Record
    detail: tuple[str, ...] = ()


@lru_cache(maxsize=4096)
def kind_of(tag: str) -> str:
    """`<span class="badge new">` is `span.badge`."""
    return tag_name(tag) + "".join(marks(tag)[:1])


def kinds_in(markup: str) -> list[str]:
    """List the kinds of the start tags."""
    return [kind_of(tag) for tag in MARKUP.findall(markup) if tag[1].isalpha()]


def sampled(items: Sequence[Region]) -> Sequence[Region]:
    return items[:: 1 + len(items) // _MOST_ROWS]


class TreeSigns:
    def __init__(self, nodes: Sequence[Node], expectations: Mapping[NodePath, Expectation]) -> None:
        self._nodes, self._expectations = nodes, expectations
        self._cleared: set[Hashable] = set()
        """The markup of values that the tree has cleared. The like of it needs no tree again."""

    def on(self, page: Region) -> Iterator[Case]:
        """`page` is the whole of a raw page, or of one that has its tree already."""
        suspects = {key for *_, key in self._suspects(self._nodes, page, ())}
        if not suspects:
            return
        signed = set()
        tree = page if isinstance(page.page, Page) else whole(Page(page.page.text))
        for path, field, siblings, parent, value, _ in self._suspects(self._nodes, tree, ()):
            if span := span_of(value, field.keep):
                expected, look = self._expectations[path], value_look(span, parent, field.keep)
                leading = set(span.page.ancestors(span.first)).difference(span.page.ancestors(span.last))
                inner = look.inner.union(kind_of(span.page.tokens[at]) for at in leading)
                look = look._replace(inner=inner - _EMPHASIS)
                for sign in expected.signs_of(look)[:1]:
                    signed.add(path)
                    row = read_record(siblings, parent, text_of)
                    new = tuple(sorted(look.inner.difference(expected.inner)))
                    yield Case(path, sign, row[field.name], row, new)
        self._cleared |= {key for key in suspects if key[0] not in signed}

    def _suspects(
        self, nodes: Sequence[Node], parent: Region, above: NodePath
    ) -> Iterator[tuple[NodePath, Field, Sequence[Node], Region, Region, tuple[Hashable, ...]]]:
        for node in nodes:
            path = (*above, node.name)
            if isinstance(node, ListNode):
                if any(each[: len(path)] == path for each in self._expectations):
                    for item in sampled(items_of(node, parent)):
                        yield from self._suspects(node.children, item, path)
            elif (expected := self._expectations.get(path)) and (
                value := value_of(node.rule, parent, node.keep)
            ):
                key = path, _suspicion(value, expected)
                if key[1] and key not in self._cleared:
                    yield path, node, nodes, parent, value, key


def _suspicion(value: Region, expected: Expectation) -> Hashable:
    """Describe the markup that may show a sign. None clears the value."""
    text, lo, hi = value.page.text, value.lo, value.hi
    markup = text[lo:hi]
    inside = kinds_in(markup) if "<" in markup and "<" in _MARGINS.sub("", markup) else ()
    new = frozenset(inside).difference(expected.inner, _EMPHASIS) if inside else None
    if not expected.whole or (lo == 0 and hi == len(text)):
        return new
    if not inside and text.startswith(f"</{tag_name(text[value.tag : lo])}>", hi):
        return new
    before, after = text[max(0, lo - _AROUND) : lo].rstrip(), text[hi : hi + _AROUND].lstrip()
    edges = (
        before.endswith(">") and tag_name(before[before.rfind("<") :]),
        tag_name(after),
        markup.lstrip().startswith("<"),
        markup.rstrip().endswith(">"),
    )
    return new, edges
