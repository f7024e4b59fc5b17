"""An element of a page's tree, which knows its place in the source and what a reader sees in it."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import accumulate, pairwise

from wrappers.page.grid import header_key
from wrappers.page.markup import BLOCKS, attributes, escape
from wrappers.page.noise import Noise, has_noise, noise_at, shown, shown_attribute
from wrappers.page.tables import Position, Tables

_NAMING = ("class", "id", "itemprop", "name", "property", "parent", "rel", "data-label", "data-testid")
_WORD = re.compile(r"[A-Z]?[a-z]{3,}|[A-Z]{3,}")
_ASIDE_TAGS = frozenset({"nav", "aside", "footer", "select", "button", "noscript", "svg"})
_ASIDE_WORDS = frozenset({"nav", "navbar", "menu", "breadcrumb", "footer", "related", "comment", "sidebar"})


class Element:
    source = ""
    """Of a root: the page, for those who ask about its tables."""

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
    def text(self) -> str:
        """What a rule would extract from it: no noise inside it, even if it is noise itself."""
        return shown(self._inner)

    @cached_property
    def _inner(self) -> str:
        """Its content as markup again, since a line or a record may have no stretch of the source."""
        return "".join(map(_written, self.content))

    @property
    def noise(self) -> Noise | None:
        """Why a reader leaves it out of the text around it, if so."""
        return self.parent._noises.get(self) if self.parent else None

    @cached_property
    def _noises(self) -> dict[Element | str, Noise]:
        ends = accumulate(len(_written(part)) for part in self.content)
        spans = zip(self.content, pairwise([0, *ends]), strict=True) if has_noise(self._inner) else ()
        return {part: found.kind for part, span in spans if (found := noise_at(self._inner, *span))}

    @cached_property
    def has_block(self) -> bool:
        """Whether something in it breaks the line."""
        return any(child.tag in BLOCKS or child.has_block for child in self.children if not child.in_script)

    @property
    def attributes(self) -> dict[str, str]:
        return attributes(self.markup)

    def attribute(self, name: str) -> str:
        """Give an attribute as a rule would extract it."""
        return shown_attribute(name, self.attributes.get(name, ""), frozenset())

    @property
    def link(self) -> str | None:
        """Where it leads, if it is a link to another page."""
        address = self.attribute("href") if self.tag in ("a", "link") else ""
        return None if address.lower().startswith(("#", "javascript:")) else address or None

    @cached_property
    def tables(self) -> Tables:
        return self.root.tables if self.parent else Tables(self.source)

    @property
    def position(self) -> Position | None:
        """Its place in a table's grid, if it is a row or a cell."""
        is_part = self.tag in ("tr", "td", "th") or "role" in self.attributes
        return self.tables.at(self.start) if is_part and not self.in_script else None

    def headers(self, at: Position) -> list[str]:
        """Give the headers over a place in one of the page's tables, from the top down and as written."""
        return [self.root._header_texts.get(key, key) for key in at.grid.names(at.row, at.column)]

    @cached_property
    def _header_texts(self) -> dict[str, str]:
        rows = ((grid, grid.rows[number]) for grid in reversed(self.tables.grids) for number in grid.header)
        return {header_key(text): text for grid, row in rows for text in map(grid.text_of, row.cells)}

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

    def walk(self, enters: Callable[[Element], bool] | None = None) -> Iterator[Element]:
        """Yield it and all in it, in the page's order, but for the branches that it does not enter."""
        stack = [self]
        while stack:
            element = stack.pop()
            yield element
            stack += filter(enters, reversed(element.children))

    def holding(self, start: int, end: int) -> Element:
        """Return the innermost element around a stretch of the page."""
        for child in self.children if self.tag != "script" else ():
            if child.start <= start and end <= child.end:
                return child.holding(start, end)
        return self


def _written(part: Element | str) -> str:
    if isinstance(part, str):
        return escape(part)
    if part.tag in ("script", "style"):
        return ""
    # Other attributes only make the markup long. A link tells a footnote mark from an ending, as in 2e.
    tag = part.markup if has_noise(part.markup) else "<a href>" if part.tag == "a" else f"<{part.tag}>"
    return f"{tag}{part._inner}</{part.tag}>"


def stretch(parent: Element, parts: Sequence[Element | str], before: str = "") -> Element:
    """Make an element of neighbours that have none of their own, such as a line or a dt with its dd."""
    made = Element("", "", parent, parent.start)
    made.content, made.before, made.heading = list(parts), before, parent.heading
    made.children = [part for part in parts if isinstance(part, Element)]
    made.size = sum(len(part.strip()) if isinstance(part, str) else part.size for part in parts)
    if made.children:
        made.heading = made.children[0].heading
    return made


def lines_of(element: Element) -> list[Element]:
    """Cut an element at the breaks among its children; preformatted text, at its line ends."""
    lines: list[list[Element | str]] = [[]]
    for part in element.content:
        if isinstance(part, str) and element.tag in ("pre", ""):
            first, *others = part.split("\n") if element.tag or not element.parent else [part]
            lines[-1].append(first)
            lines += [[other] for other in others]
        elif isinstance(part, str) or part.tag not in BLOCKS:
            lines[-1].append(part)
        else:
            lines.append([])
    made: list[Element] = []
    for parts in lines if len(lines) > 1 else ():
        if (line := stretch(element, parts, made[-1].text if made else element.before)).size:
            made.append(line)
    return made


@lru_cache(maxsize=4096)
def words_of(names: str) -> frozenset[str]:
    """Split class names or a field's name into lower-case words, without the plural's s."""
    return frozenset(word.lower().removesuffix("s") for word in _WORD.findall(names))
