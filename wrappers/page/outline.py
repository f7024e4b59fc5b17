"""A whole page as lines of text, for a reader that has no screen."""

from wrappers.page.builder import parse
from wrappers.page.elements import Element
from wrappers.page.inert import as_shown
from wrappers.page.markup import BLOCKS
from wrappers.page.noise import Noise

_UNREAD = frozenset({"script", "style", "svg", "noscript"})
_CELLS = ("td", "th")


def outline(page: str) -> str:
    """Give a line for each block or table row. A link's or an image's address follows it in `<>`."""
    parts: list[str] = []
    waiting: list[Element | str | tuple[str]] = [parse(as_shown(page))]
    while waiting:
        part = waiting.pop()
        if isinstance(part, tuple):
            parts += part
        elif isinstance(part, str):
            parts.append(part.replace("\n", " "))
        elif part.tag not in _UNREAD and not part.in_script and part.noise is not Noise.HIDDEN:
            edge = "\n" if part.tag in BLOCKS and part.tag not in _CELLS else ""
            address = part.attribute("src") if part.tag == "img" else part.link if part.tag == "a" else None
            after = f" <{address}> " if address and not address.startswith("data:") else ""
            waiting += [(after + (" | " if part.tag in _CELLS else edge),), *reversed(part.content), (edge,)]
    lines = (" ".join(line.split()).removesuffix(" |") for line in "".join(parts).split("\n"))
    return "\n".join(line for line in lines if line.strip("|"))
