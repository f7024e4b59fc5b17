"""An element of a page's tree, which knows its place in the source and what a reader sees in it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cached_property, lru_cache

from wrappers.page.markup import BLOCKS, attributes

_NAMING = ("class", "id", "itemprop", "name", "property", "parent", "rel", "data-label", "data-testid")
_WORD = re.compile(r"[A-Z]?[a-z]{3,}|[A-Z]{3,}")
_ASIDE_TAGS = frozenset({"nav", "aside", "footer", "select", "button", "noscript", "template", "svg"})
_ASIDE_WORDS = frozenset({"nav", "navbar", "menu", "breadcrumb", "footer", "related", "comment", "sidebar"})


class Element:
    def __init__(self, tag: str, markup: str, parent: Element | None, start: int) -> None:
        self.tag, self.markup, self.parent = tag, markup, parent
        self.start = self.end = start
        """Where its start tag begins, and where its end tag ends."""
        self.content: list[Element | str] = []
        self.children: list[Element] = []
        self.size = 0
        """Roughly the length of its text."""
        self.before = ""
        """The last text before it that has a letter."""
        self.heading: Element | None = None
        self.in_script: bool = bool(parent and parent.in_script)

    @cached_property
    def spaced(self) -> str:
        inner = "".join(spaced(part) for part in self.content)
        return f" {inner} " if self.tag in BLOCKS else inner

    @cached_property
    def text(self) -> str:
        return " ".join(self.spaced.split())

    @property
    def attributes(self) -> dict[str, str]:
        return attributes(self.markup)

    @cached_property
    def classes(self) -> tuple[str, ...]:
        """Those that name a kind of thing, or for script data its key."""
        named = self.attributes.get("name" if self.tag == "member" else "class", "")
        return tuple(word for word in named.split() if not word[-1].isdigit()) or tuple(named.split()[:1])

    @cached_property
    def kind(self) -> str:
        named = self.attributes.get("property") or self.attributes.get("name") if self.tag == "meta" else None
        return f"{self.tag}.{named or ''.join(self.classes[:1])}"

    @cached_property
    def words(self) -> frozenset[str]:
        given = self.attributes
        return words_of(" ".join(given[name] for name in _NAMING if name in given))

    @cached_property
    def is_aside(self) -> bool:
        """Whether it lies in a menu, a footer or the like. What holds half the page is none."""
        if not self.parent:
            return False
        named = self.tag in _ASIDE_TAGS or not _ASIDE_WORDS.isdisjoint(self.words)
        return self.parent.is_aside or (named and 3 * self.size < self.root.size)

    @cached_property
    def root(self) -> Element:
        return self.parent.root if self.parent else self

    def lineage(self, count: int) -> list[Element]:
        """List the element and those around it, innermost first."""
        found = [self]
        while len(found) < count and (parent := found[-1].parent):
            found.append(parent)
        return found

    def walk(self) -> Iterator[Element]:
        stack = [self]
        while stack:
            element = stack.pop()
            yield element
            stack += reversed(element.children)

    def holding(self, start: int, end: int) -> Element:
        """Return the innermost element around a stretch of the page."""
        for child in self.children if self.tag != "script" else ():
            if child.start <= start and end <= child.end:
                return child.holding(start, end)
        return self


def spaced(part: Element | str) -> str:
    return part if isinstance(part, str) else "" if part.tag == "script" else part.spaced


@lru_cache(maxsize=4096)
def words_of(names: str) -> frozenset[str]:
    """Split class names or a field's name into lower-case words, without the plural's s."""
    return frozenset(word.lower().removesuffix("s") for word in _WORD.findall(names))
