"""A page as a light tree of elements that know their place in the text, script data included."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cached_property, lru_cache

from wrappers.page.markup import BLOCKS, HEADINGS, MARKUP, VOID, attributes, closing, opening, tag_name
from wrappers.page.scripts import script_markup
from wrappers.page.visible import decode

_MAX_DEPTH = 120
"""Deeper tags are passed over, which keeps recursion shallow."""
_MAX_ELEMENTS = 100_000
_MAX_SCRIPT = 300_000
_NAMING = ("class", "id", "itemprop", "name", "property", "parent", "rel", "data-label", "data-testid")
_WORD = re.compile(r"[A-Z]?[a-z]{3,}|[A-Z]{3,}")
_ASIDE_TAGS = frozenset({"nav", "aside", "footer", "select", "button", "noscript", "template", "svg"})
_ASIDE_WORDS = frozenset({"nav", "navbar", "menu", "breadcrumb", "footer", "related", "comment", "sidebar"})


class Element:
    def __init__(self, tag: str, markup: str, parent: Element | None, start: int) -> None:
        self.tag, self.markup, self.parent = tag, markup, parent
        self.start = self.end = start
        self.content: list[Element | str] = []
        self.children: list[Element] = []
        self.size = 0
        """Roughly the length of its text."""
        self.before = ""
        """The last text before it that has a letter."""
        self.heading: Element | None = None
        self.in_script: bool = tag == "script" or bool(parent and parent.in_script)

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
        return self.parent.is_aside or (named and 3 * self.size < self.lineage(_MAX_DEPTH + 1)[-1].size)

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


def outline(text: str, *, all_scripts: bool = False) -> Element:
    """Parse a page. Only scripts that say they are JSON are opened, unless `all_scripts`."""
    root = Element("", "", None, 0)
    _fill(root, text, all_scripts)
    return root


def _fill(root: Element, text: str, all_scripts: bool) -> None:
    stack, at, before, heading = [root], 0, "", None

    def close(depth: int, end: int) -> None:
        while len(stack) > depth:
            closed = stack.pop()
            closed.end = end
            stack[-1].size += closed.size

    for count, found in enumerate(MARKUP.finditer(text)):
        if run := text[at : found.start()]:
            stack[-1].content.append(run := decode(run))
            if run := " ".join(run.split()):
                stack[-1].size += len(run)
                before = run if run.lower() != run.upper() or run[0].isalpha() else before
        at, name = found.end(), tag_name(found[0])
        if count > 2 * _MAX_ELEMENTS:
            at = len(text)
            break
        if name[:1] == "/":
            close(_closed_by(name[1:], stack), at)
        elif name and name != "style" and len(stack) < _MAX_DEPTH:
            close(_implied_by(name, stack), found.start())
            element = Element(
                name, opening(found[0]) if name == "script" else found[0], stack[-1], found.start()
            )
            element.before, element.heading, element.end = before, heading, at
            stack[-1].content.append(element)
            stack[-1].children.append(element)
            heading = element if name in HEADINGS else heading
            if name not in VOID:
                stack.append(element)
            elif name == "script" and (
                all_scripts or ("json" in element.markup and len(found[0]) < _MAX_SCRIPT)
            ):
                _fill(element, script_markup(found[0][len(element.markup) :].rpartition("</")[0]), False)
    stack[-1].content.append(rest := decode(text[at:]))
    stack[-1].size += len(rest.strip())
    close(1, len(text))
    root.end = root.end or len(text)


def _closed_by(name: str, stack: list[Element]) -> int:
    for depth in range(len(stack) - 1, 0, -1):
        if stack[depth].tag == name:
            return depth
        if stack[depth].tag == "table":
            break
    return len(stack)


def _implied_by(name: str, stack: list[Element]) -> int:
    kept = len(stack)
    for depth in range(len(stack) - 1, 0, -1) if name in BLOCKS or name == "a" else ():
        tag = stack[depth].tag
        if name in closing(tag)[1] and name != "br":
            kept = depth
        elif tag in BLOCKS and (name not in ("td", "th", "tr") or tag == "table"):
            break
    return kept
