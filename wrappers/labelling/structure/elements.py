"""A page's content as a tree of elements, without its menus, scripts and hidden parts."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from selectolax.lexbor import LexborHTMLParser, LexborNode

from wrappers.errors import DraftError
from wrappers.page.markup import BLOCKS, MARKUP, tag_name

MAX_NESTING = 5000
_MAX_DEPTH = 120  # deeper elements are left out, which keeps recursion shallow
_UNSEEN = frozenset({"head", "script", "style", "template", "noscript", "iframe", "object", "datalist"})
_FURNITURE = frozenset({"nav", "aside", "dialog", "select", "svg", "textarea"})
_FURNITURE_ROLES = frozenset({"navigation", "banner", "contentinfo", "complementary", "menu", "dialog"})
_FURNITURE_NAME = re.compile(
    r"(?:^|[\s_-])(?:nav|navbar|navigation|submenu|dropdown|breadcrumbs?|pagination|pager|footer|sidebar"
    r"|share|sharing|social|cookies?|modal|related|comments)(?:$|[\s_-])",
    re.IGNORECASE,
)
_TABLE_ROLES = {"table": "table", "grid": "table", "rowgroup": "tbody", "row": "tr"}
_TABLE_ROLES |= {"columnheader": "th", "rowheader": "th", "cell": "td", "gridcell": "td"}
_HIDDEN = re.compile(r"display\s*:\s*none", re.IGNORECASE)


@dataclass(eq=False)
class Element:
    tag: str
    attributes: dict[str, str] = field(default_factory=dict)
    content: list[Element | str] = field(default_factory=list)

    @cached_property
    def children(self) -> list[Element]:
        return [each for each in self.content if isinstance(each, Element)]

    @cached_property
    def classes(self) -> list[str]:
        return self.attributes.get("class", "").split()

    @cached_property
    def spaced(self) -> str:
        """The text with its white space, and a space for each break between blocks."""
        inner = "".join(each if isinstance(each, str) else each.spaced for each in self.content)
        return f" {inner} " if self.tag in BLOCKS else inner

    @cached_property
    def text(self) -> str:
        """The text as a wrapper would extract it."""
        return " ".join(self.spaced.split())

    @cached_property
    def has_block(self) -> bool:
        """Whether it breaks the line that it stands in."""
        return self.tag in BLOCKS or any(child.has_block for child in self.children)

    @cached_property
    def has_control(self) -> bool:
        """Whether it is, or holds, a part of a form to fill in."""
        if self.tag == "input":
            return self.attributes.get("type", "").lower() not in ("hidden", "checkbox", "submit", "button")
        return self.tag in ("select", "textarea") or any(child.has_control for child in self.children)

    @property
    def link(self) -> str | None:
        """Where this element leads, if it is a link to another page."""
        address = self.attributes.get("href", "").strip() if self.tag == "a" else ""
        return None if address.lower().startswith(("#", "javascript:")) else address or None

    def walk(self) -> Iterator[Element]:
        """This element and all in it, in the page's order."""
        stack = [self]
        while stack:
            element = stack.pop()
            yield element
            stack += reversed(element.children)

    def is_furniture(self) -> bool:
        """Whether it says that it is a menu, a footer or the like, or is hidden."""
        get = self.attributes.get
        return (
            self.tag in _FURNITURE
            or get("role") in _FURNITURE_ROLES
            or "hidden" in self.attributes
            or bool(_HIDDEN.search(get("style", "")))
            or bool(_FURNITURE_NAME.search(f"{get('id', '')} {get('class', '')}"))
        )


def parse(html: str) -> LexborHTMLParser:
    depth = 0
    for markup in MARKUP.finditer(html):  # the parser's time grows with the square of the nesting
        name = tag_name(markup[0])
        if name.lstrip("/") in ("div", "section", "article", "ul", "ol", "dl", "blockquote", "span"):
            depth = max(0, depth + (-1 if name[0] == "/" else 1))
        if depth > MAX_NESTING:
            raise DraftError(f"its elements nest more than {MAX_NESTING:,} deep")
    return LexborHTMLParser(html)


def body_of(document: LexborHTMLParser) -> Element:
    return _element(document.body, 0) if document.body else Element("body")


def content_of(body: Element) -> Iterator[Element]:
    """The elements that may hold the page's own data, parents first."""
    stack = [(body, False)]
    while stack:
        element, in_article = stack.pop()
        # A class such as `has-sidebar` also stands on elements that wrap the whole page.
        minor = len(element.spaced) < len(body.spaced) / 2 and element.tag != "main"
        of_site = element.tag in ("header", "footer") and not in_article
        if (element.tag in _FURNITURE or minor) and (element.is_furniture() or of_site):
            continue
        yield element
        in_article = in_article or element.tag in ("article", "main")
        stack += [(child, in_article) for child in reversed(element.children)]


def _element(node: LexborNode, depth: int) -> Element:
    element = Element(node.tag or "", {name: value or "" for name, value in node.attributes.items()})
    if element.tag in ("div", "span"):
        element.tag = _TABLE_ROLES.get(element.attributes.get("role", ""), element.tag)
    child = node.first_child
    while child is not None:
        if child.is_text_node:
            element.content.append(child.text_content or "")
        elif child.is_element_node and child.tag not in _UNSEEN and depth < _MAX_DEPTH:
            element.content.append(_element(child, depth + 1))
        child = child.next
    return element
