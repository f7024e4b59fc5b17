"""The places in a page or a row that could hold a value, and what stands around each."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Hashable, Iterator
from itertools import islice
from typing import NamedTuple

from wrappers.labelling.known.makeup import kind_of
from wrappers.page.captions import LONGEST_CAPTION, as_caption, captions_of
from wrappers.page.elements import Element, lines_of, stretch, words_of
from wrappers.page.markup import BLOCKS, names

_LONGEST = 20_000
_NEAR, _SCANNED = 6, 400
_NO_DATA = names(
    "class style d points srcset sizes rel target type name property itemprop itemtype width height role"
    " viewbox fill xmlns tabindex loading align valign colspan onclick"
)


class Slot(NamedTuple):
    text: str
    element: Element
    before: str
    attribute: str = ""
    is_whole: bool = True
    cut: str = ""
    """How it was cut out of a longer text, if it was."""
    number: int = 1
    """Which it is of those in its page or row that are marked up alike."""
    is_across: bool = False
    """Whether it is, or was cut from, what is left of several blocks after the first."""

    @property
    def medium(self) -> str:
        return "script" if self.element.in_script else self.attribute

    @property
    def has_lines(self) -> bool:
        """Whether its text is broken into lines, and not just wrapped in a block."""
        element = self.element
        while inner := [child for child in element.children if child.size == element.size]:
            element = inner[0]
        return element.has_block

    @property
    def is_noise(self) -> bool:
        return any(each.noise for each in self.element.lineage(2) if each.tag)

    @property
    def captions(self) -> set[str]:
        """A date before it is another value, though its month looks like a caption."""
        return captions_of(self.element, "" if kind_of(self.before) == "date" else self.before)


def slots_in(parent: Element, attributes: Collection[str] | None) -> Iterator[tuple[Slot, list[Hashable]]]:
    """Yield each slot in the page's order, with keys that the same place has in another page or row.

    The keys go by classes, position, name and caption, since any one of these may differ there.
    """
    counts: Counter[Hashable] = Counter()
    stack: list[tuple[Element, tuple[str, ...], int]] = [(parent, (), 0)]
    while stack:
        element, path, position = stack.pop()
        children = [
            (child, (*path[-2:], child.kind), hash((position, n))) for n, child in enumerate(element.children)
        ]
        stack += reversed(children)
        for part, slot in _own_slots(element, attributes):
            counts[path, part] += 1
            if slot.text:
                keys: list[Hashable] = [(path, part, counts[path, part]), (position, element.tag, part)]
                if not parent.parent and (
                    name := element.attributes.get("itemprop") or element.attributes.get("id")
                ):
                    keys.append((name, part))
                if element is not parent and (caption := as_caption(slot.before)):
                    keys.append((caption, element.tag, slot.attribute, slot.is_whole))
                yield slot if counts[path, part] == 1 else slot._replace(number=counts[path, part]), keys


def _own_slots(element: Element, attributes: Collection[str] | None) -> Iterator[tuple[Hashable, Slot]]:
    if element.tag and not element.in_script:
        for name in element.attributes:
            if (name not in _NO_DATA if attributes is None else name in attributes) and (
                name != "href" or element.link
            ):
                said = element.text if element.tag == "a" and element.size < LONGEST_CAPTION else ""
                text = element.attribute(name)
                yield name, Slot(text, element, said or element.attributes.get("aria-label", ""), name)
    if element.size > _LONGEST or element.tag == "script":
        return
    filled = [child for child in element.children if child.size and child.tag != "script"]
    if len(filled) == 1 and filled[0].size == element.size and filled[0].tag == element.tag == "div":
        return
    yield "", Slot(element.text, element, element.before)
    if not element.children or not any(isinstance(part, str) and part.strip() for part in element.content):
        if len(filled) > 1 and filled[0].size < LONGEST_CAPTION < element.size:
            yield "rest", _after(element, filled[0])
        return
    before = element.before
    parts = (stretch(element, [part]) if isinstance(part, str) else part for part in element.content)
    for number, part in enumerate(part for part in parts if part.tag != "script" and part.text):
        text = part.text
        if not part.tag and text != element.text:
            yield ("run", number), Slot(text, element, before, is_whole=False)
        before = text if as_caption(text) or len(text) > LONGEST_CAPTION else before
    if len(filled) > 1 and filled[0].size < LONGEST_CAPTION:
        yield "rest", _after(element, filled[0])
    lines = lines_of(element)
    for number, line in enumerate(lines if len(lines) > 1 else ()):
        yield ("line", number), Slot(line.text, element, line.before, is_whole=False)


def _after(element: Element, first: Element) -> Slot:
    rest = element.text.removeprefix(first.text).strip() if element.text.startswith(first.text) else ""
    blocks = [e for e in element.children if e is not first and e.size and (e.tag in BLOCKS or e.has_block)]
    return Slot(rest, element, first.text, is_whole=False, is_across=len(blocks) > 1)


def hints_of(slot: Slot) -> set[str]:
    """List the words and tags that could name a slot, for a quick look."""
    near, caption = slot.element.lineage(2), as_caption(slot.before)
    return {caption, *words_of(f"{slot.attribute} {caption}"), *(f"<{each.tag}>" for each in near)}.union(
        *(each.words for each in near)
    )


def marks_of(element: Element, reach: int = 3) -> set[str]:
    around = element.lineage(reach)
    tags = {f"<{each.tag}>" for each in around if each.size == element.size and each.tag}
    return tags.union(*(each.words for each in around if each.tag not in ("body", "html")))


def neighbours_of(element: Element) -> set[str]:
    """Name the elements that stand nearest to one, and the captions before them."""
    scope = element.lineage(3)[-1]
    near = [each for each in islice(scope.walk(), _SCANNED) if each.size and each is not scope]
    at = near.index(element) if element in near else None
    near = [element] if at is None else near[max(0, at - _NEAR) : at + _NEAR + 1]
    return {name for each in near for name in names_of(each)}


def names_of(element: Element) -> set[str]:
    return {f"<{element.kind.removesuffix('.')}>", as_caption(element.before)} - {""}


def echoes_in(root: Element) -> dict[str, list[str]]:
    """Collect what a page says of itself to machines: its title, meta tags and script data, by name."""
    found: dict[str, list[str]] = {}
    for element in root.walk():
        given = element.attributes if element.tag in ("meta", "member") else {}
        if element.tag == "meta" and (name := given.get("property") or given.get("name")):
            found.setdefault(name, []).append(element.attribute("content"))
        elif element.tag == "link" and element.attribute("rel") == "canonical":
            found.setdefault("og:url", []).append(element.attribute("href"))
        elif element.tag == "title":
            found.setdefault("<title>", []).append(element.text)
        elif element.tag in ("member", "item") and not any(
            c.tag in ("member", "item") for c in element.children
        ):
            named = (element.parent or element).attributes if element.tag == "item" else given
            name = ".".join(filter(None, (named.get("type") or named.get("parent"), named.get("name"))))
            found.setdefault(name, []).append(element.text)
    return found
