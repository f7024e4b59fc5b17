"""The lexical grammar of a page, and what HTML says about each element.

Every pattern here is possessive and none can fail after its first few characters: an unclosed
comment runs to the end of the page and a broken tag stops at the next `<`. That keeps scans linear.
"""

import html
import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from html.entities import html5

from wrappers.page.name_patterns import any_case, any_of

TAG_REST = r"""[^<>=]*+(?>>|(?:=(?:"[^"]*+"|\s*+"[^"]*+"|\s*+'[^']*+'|)[^<>=]*+)*+>?)"""
NAME_END = r"(?![^\s/<>=])"


def _raw_element(name: str, ends: str) -> str:
    """`<style/>` is empty, as it is in SVG, unless the next tag of its name is an end tag."""
    has_content = rf"(?:(?<!/>)|(?=(?:[^<]++|<(?!/?(?ai:{name})))*+</))"
    content = rf"(?:[^<]++|<(?!/(?ai:{ends})))*+(?:<[^<>]*+>?)?"
    return rf"<(?ai:{name}){NAME_END}{TAG_REST}(?:{has_content}{content})?+"


_SCRIPT, _STYLE = _raw_element("script", "script"), _raw_element("style", "style|script")
_TAGS = (_SCRIPT, _STYLE, rf"</?[a-zA-Z]{TAG_REST}")
TAG = "|".join(_TAGS)
"""A script or a style sheet is one token with its content, so that no landmark matches in it."""
COMMENT_FORMS = (r"<!--(?:-?>|(?:[^-]++|-(?!-!?>))*+(?:--!?>)?)", r"<[!?][^<>]*+>?")
COMMENT = "|".join(COMMENT_FORMS)
MARKUP_FORMS = COMMENT_FORMS + _TAGS
"""Each begins with `<`."""
_BLANK = r"\s++|&nbsp;?|&#0*160;|&#[xX]0*[aA]0;"
_ENTITY = r"&(?:[a-zA-Z][a-zA-Z0-9]{1,31}|#[0-9]{1,8}|#[xX][0-9a-fA-F]{1,8});"
_UNSPACED = r"\u0e00-\u109f\u1780-\u17ff\u2e80-\ud7af\uf900-\ufaff\uff66-\uff9f\U00020000-\U0003ffff"
"""Scripts that put no space around words: each of their characters is a token."""
LITERAL_ANGLE = "\ufdd0"
"""Stands for a `<` that is text, as in a textarea. Unicode keeps it for a program's own use."""
_TEXT = rf"[^\W\d_{_UNSPACED}]++|\d++|{_ENTITY}|\S"

MARKUP = re.compile(f"{COMMENT}|{TAG}")
BETWEEN = rf"(?:{_BLANK}|{COMMENT})*+"
TOKEN = re.compile(rf"{BETWEEN}({TAG}|{_TEXT})?")
"""The next token, as group 1, after any white space and comments."""

_OPENING = re.compile(rf"<[^\s/<>=]++({TAG_REST})")
_NAME = re.compile(r"<(/?[a-zA-Z][^\s/<>=]*)")
_VALUE = r"""(?:\s*+=\s*+(?:"([^"]*+)"|'([^']*+)'|([^\s>]*+)))?"""
_ATTRIBUTE = re.compile(rf"([^\s/>=]++){_VALUE}")
_LINK_BREAKS = re.compile(r"[\t\n\r]")
_REFERENCE = re.compile(r"&(#\w{1,9};?|[a-zA-Z0-9]{2,32}+(?:;|(?!=)))")


def names(words: str) -> frozenset[str]:
    return frozenset(words.split())


HEADINGS = names("h1 h2 h3 h4 h5 h6")
VOID = names("area base br col embed hr img input link meta param script source style track wbr")
FILLED_IN_FEEDS = names("link source")
"""Void in HTML, but in a feed they have content."""
_SECTIONS = HEADINGS | names(
    "address article aside blockquote body caption center dd details dialog div dl dt fieldset figcaption"
    " figure footer form head header hr html legend li main menu nav ol option p pre section summary table"
    " tbody td tfoot th thead title tr ul member item"
)
BLOCKS = _SECTIONS | {"br"}
"""Tags that a reader sees as a break between words; `member` and `item` stand for script data."""

LISTS = names("ul ol menu dl")
LINK_ATTRIBUTES = ("href", "src", "action", "data-src", "data-href", "data-url", "poster")
LAZY_ATTRIBUTES = ("data-src", "data-lazy-src", "data-original", "data-lazy", "data-lazysrc", "lazy-src")
ADDRESSES = frozenset(LINK_ATTRIBUTES + LAZY_ATTRIBUTES)
"""The attributes that hold one address, in which every inner space counts."""
_CONTAINERS = names("article aside div form main nav section td")

_ROW_ENDS = names("tr tbody thead tfoot")
_IMPLIED: dict[str, tuple[frozenset[str], frozenset[str]]] = {
    "li": (names("ul ol menu"), names("li")),
    **dict.fromkeys(("dt", "dd"), (names("dl"), names("dt dd"))),
    **dict.fromkeys(("td", "th"), (names("table"), _ROW_ENDS | {"td", "th"})),
    "tr": (names("table"), _ROW_ENDS),
    **dict.fromkeys(("tbody", "thead", "tfoot"), (names("table"), _ROW_ENDS - {"tr"})),
    "option": (names("select datalist"), names("option optgroup")),
    "p": (frozenset(), _SECTIONS),
    "a": (frozenset(), names("a")),
    **dict.fromkeys(HEADINGS, (frozenset(), HEADINGS)),
}


def closing(name: str) -> tuple[frozenset[str], frozenset[str]]:
    """Say how an element ends, with or without its end tag.

    The first set nests: the element ends at an end tag of it that nothing inside has opened. Outside
    such nesting, it also ends at any start or end tag of the second set.
    """
    return _IMPLIED.get(name) or (frozenset({name}), frozenset())


def tag_name(token: str) -> str:
    """Return `div` or `/div` for a tag, and nothing for any other token."""
    found = _NAME.match(token)
    return found[1].lower() if found else ""


def opening(tag: str) -> str:
    """Cut a script's content off its start tag."""
    found = _OPENING.match(tag)
    return found[0] if found else tag


def attributes(tag: str) -> dict[str, str]:
    """Return a start tag's attributes as written. Do not change the result: it is shared."""
    return _cached_attributes(tag) if len(tag) < 400 else _attributes(tag)


def _attributes(tag: str) -> dict[str, str]:
    found = _OPENING.match(tag)
    pairs = _ATTRIBUTE.findall(found[1]) if found else []
    return {name.lower(): double or single or bare for name, double, single, bare in reversed(pairs)}


_cached_attributes = lru_cache(maxsize=8192)(_attributes)


@lru_cache(maxsize=256)
def attribute_reader(name: str) -> Callable[[str], str | None]:
    """Compile `attributes(tag).get(name)`, to read one attribute without listing the others."""
    if not re.fullmatch(r"[a-z][-a-z0-9_:.]*", name):
        return lambda tag: attributes(tag).get(name)
    wanted = rf"{any_case(name)}(?![^\s/>=])"
    other = rf"(?!{wanted})[^\s/>=]++{_VALUE.replace('([', '(?:[')}"
    seek = re.compile(rf"<[^\s/<>=]++[\s/>=]*+(?:{other}[\s/>=]*+)*+{wanted}{_VALUE}").match

    def read(tag: str) -> str | None:
        found = seek(opening(tag) if tag[1:2] in "sS" else tag)
        return found and (found[1] or found[2] or found[3] or "")

    return read


def decode_attribute(value: str) -> str:
    """Decode as HTML does in attributes, where `?a=1&copy=2` holds no copyright sign."""
    if "&" not in value:
        return value
    return _REFERENCE.sub(lambda m: html.unescape(m[0]) if m[1][0] == "#" or m[1] in html5 else m[0], value)


def attribute_value(name: str, written: str) -> str:
    """A browser drops the tabs and line breaks in a link."""
    value = decode_attribute(written)
    return _LINK_BREAKS.sub("", value) if name in ADDRESSES and not value.isprintable() else value


class Address(str):
    """The markup of an attribute that is one of the `ADDRESSES`."""

    __slots__ = ()


def escape(text: str) -> str:
    """Write plain text as markup that reads back as the same text."""
    return text.replace("&", "&amp;").replace("<", "&lt;")


def _tags_named(text: str, wanted: frozenset[str], lo: int, hi: int) -> Iterator[tuple[str, int, int]]:
    """Give the name and extent of each start and end tag of these names, passing other markup quickly."""
    seek = _seeker(wanted)
    while found := seek(text, lo, hi):
        begin, lo = found.span(1)
        yield tag_name(found[1]), begin, lo


@lru_cache(maxsize=256)
def _seeker(wanted: frozenset[str]) -> Callable[[str, int, int], re.Match[str] | None]:
    other = rf"[^<]++|(?!</?{any_of(wanted)}{NAME_END})(?:{MARKUP.pattern}|<)"
    return re.compile(f"(?:{other})*+({MARKUP.pattern}|<)").match


def element_end(text: str, name: str, lo: int, hi: int) -> tuple[int, int]:
    """Return where the end tag of the element that is open at `lo` begins and ends, or twice `hi`."""
    depth = 0
    for found, begin, end in _tags_named(text, frozenset({name}), lo, hi):
        if found == f"/{name}" and depth == 0:
            return begin, end
        depth += (found == name) - (found == f"/{name}")
    return hi, hi


def unclosed_lists(text: str, name: str, lo: int) -> dict[int, int]:
    """A list that is never closed ends with the block around it.

    Map the start of the content of each such list, from the one that is open at `lo` on, to its end.
    """
    unclosed, waiting, ends, depth = [lo], [(0, lo)], {}, 0
    for found, begin, end in _tags_named(text, _CONTAINERS | {name}, lo, len(text)):
        if found == name:
            unclosed.append(end)
            waiting.append((depth, end))
        elif found == f"/{name}":
            del unclosed[-1:]
        elif found.lstrip("/") in _CONTAINERS:
            depth += -1 if found[0] == "/" else 1
            while waiting and waiting[-1][0] > depth:
                ends[waiting.pop()[1]] = begin
    return {start: ends.get(start, len(text)) for start in unclosed}
