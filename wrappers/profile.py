"""What a wrapper remembers of the pages that it was learned from."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from wrappers.doubt import Doubt
from wrappers.ranking.expectations import Expectation
from wrappers.tree import Node, NodePath


@dataclass(frozen=True)
class FieldProfile:
    """One node's past: it was `found` in so many of `seen` pages or rows."""

    seen: int = 0
    found: int = 0
    rows: int = 0
    """A list's usual number of rows."""
    samples: tuple[str, ...] = ()
    lengths: tuple[int, ...] = ()
    """Of the shortest and the longest value."""
    distinct: int = 0
    captions: tuple[str, ...] = ()
    """The words before it, its column's header, its link's text or its list's heading."""
    marks: tuple[str, ...] = ()
    """Its element's name in angle brackets, and the words in the classes and ids around it."""
    medium: str = ""
    """`script`, or the name of the attribute that held it. Empty for visible text."""
    around: tuple[str, ...] = ()
    """For a part of a line: the text that always stood before it there, and after it."""
    echoes: tuple[str, ...] = ()
    """The names under which the page's metadata repeated it."""
    neighbours: tuple[str, ...] = ()
    """The kinds of element, and the captions, that stood just before and after it, and its own."""


@dataclass(frozen=True)
class Profile:
    traces: Mapping[NodePath, FieldProfile] = field(default_factory=dict)
    order: tuple[str, ...] = ()
    """The headers of table columns, as the page had them."""
    gates: tuple[str, ...] = ()
    """Signs of a login or bot-check page that ordinary pages had too."""
    replaced: tuple[Node, ...] = ()
    """Top-level nodes as the examples taught them, before a repair changed their rules."""
    doubts: tuple[Doubt, ...] = ()
    """Those that learning left."""
    expectations: Mapping[NodePath, Expectation] = field(default_factory=dict)


def header_order(headers: Iterable[str], text: str) -> tuple[str, ...]:
    """Sort the headers that a page has by where they stand, without parsing it."""
    places = {header: text.find(f">{header}") for header in headers}
    places = {header: at if at >= 0 else text.find(header) for header, at in places.items()}
    return tuple(sorted((header for header, at in places.items() if at >= 0), key=places.__getitem__))
