"""Markup that a browser does not take for markup, blanked so that no landmark or tree sees it.

The result is as long as the page, so that every offset into one is an offset into the other.

    <textarea><b></textarea>     the `<` of <b> becomes text
    <template><li></template>    the content becomes white space, unless it is a shadow root
    <![CDATA[News]]>             in a feed, the brackets become comments
    &lt;p&gt;News&lt;/p&gt;      in a feed's description, the escaped tags become tags
"""

import html
import re
from collections.abc import Iterator

from wrappers.page.enclosure import Enclosures
from wrappers.page.markup import LITERAL_ANGLE, MARKUP, NAME_END, attributes, element_end, tag_name

_AS_TEXT = ("textarea", "title", "xmp")
_UNSHOWN = ("template", "iframe", "noembed")
_MAYBE_INERT = re.compile(r"<[tTxXiInN][eEiImMfFoO][mMxXtTpPrReE]").search
"""Classes alone are twice as fast to search for as the names."""
_END_TAGS = {name: re.compile(f"</{name}{NAME_END}", re.IGNORECASE).search for name in _AS_TEXT + _UNSHOWN}
_XML = re.compile(r"\ufeff?\s*+(?:<[?!][^<>]*+>\s*+)*+<(?!html|head|body)([\w:]++)", re.IGNORECASE).match
_FEEDS = ("rss", "feed", "rdf:rdf")
_CDATA = re.compile(r"<!\[CDATA\[(.*?)(\]\]>|\Z)|<!--.*?(?:-->|\Z)", re.DOTALL)
_HTML = re.compile(r"</[a-zA-Z]|<(?:br|hr|img|p)[\s/>]", re.IGNORECASE)
_ESCAPED_HTML = re.compile(
    r"""<(?:description|content:encoded|\w++\s[^<>]*?type=["'](?:text/)?html["'])[^<>]*+>([^<]++)(?=</)"""
)
_ESCAPED = re.compile(
    r"&lt;(?:!--|/?(?!(?:script|style|title|link|item|entry|description)\b)[a-zA-Z])"
    r"(?:[^&>]++|&(?![lg]t;))*+(?:&gt;|>)|&amp;(?=#?\w{1,31};)"
)
"""A tag, a comment or the start of an entity. A tag that would upset the feed's own stays text."""


def is_xml(text: str) -> bool:
    root = _XML(text, 0, 2000)
    return bool(root and (root[1].lower() in _FEEDS or "<?xml " in root[0]))


def as_shown(text: str) -> str:
    if is_xml(text):
        text = _ESCAPED_HTML.sub(_unescaped, text) if "&lt;" in text else text
        return _CDATA.sub(_opened_cdata, text) if "<![CDATA[" in text else text
    parts, at = list[str](), 0
    for lo, hi, name in _inert_contents(text):
        content = text[lo:hi].replace("<", LITERAL_ANGLE) if name in _AS_TEXT else " " * (hi - lo)
        parts += text[at:lo], content
        at = hi
    return "".join([*parts, text[at:]]) if parts else text


def _unescaped(element: re.Match[str]) -> str:
    if not _HTML.search(element[1].replace("&lt;", "<").replace("&gt;", ">")):
        return element[0]
    return element[0][: -len(element[1])] + _ESCAPED.sub(_as_markup, element[1])


def _as_markup(escaped: re.Match[str]) -> str:
    if escaped[0] == "&amp;":
        return "<! >&"
    tag = "<!>" if escaped[0].startswith("&lt;!") else html.unescape(escaped[0])
    end = "/>" if tag.endswith("/>") else ">"
    return tag.removesuffix(end).ljust(len(escaped[0]) - len(end)) + end


def _opened_cdata(section: re.Match[str]) -> str:
    """Feeds carry HTML in CDATA. Any other `<` in it is text."""
    if section[1] is None:
        return section[0]
    content = section[1] if _HTML.search(section[1]) else section[1].replace("<", LITERAL_ANGLE)
    return f"<!--  -->{content}{'<!>' if section[2] else ''}"


def _inert_contents(text: str) -> Iterator[tuple[int, int, str]]:
    enclosures, between, at = Enclosures(text), 0, 0
    while found := _MAYBE_INERT(text, at):
        angle, at = found.span()
        tag = MARKUP.match(text, angle)
        if not tag or (name := tag_name(tag[0])) not in _END_TAGS:
            continue
        following = text.find("<", tag.end()) if name in _AS_TEXT else tag.end()
        if text.startswith(f"</{name}>", following):  # As usual, there is nothing to blank.
            continue
        if (start := enclosures.outermost(between, angle)) < angle:
            hider = MARKUP.match(text, start)
            between = at = hider.end() if hider else at
            continue
        between = at = tag.end()
        if tag[0].endswith("/>") or _is_shadow_root(tag[0]):
            continue
        between = at = _content_end(text, name, tag.end())
        enclosures.open_from = enclosures.open_to = at  # A `<!--` in the content begins no comment.
        yield tag.end(), at, name


def _is_shadow_root(tag: str) -> bool:
    return not attributes(tag).keys().isdisjoint(("shadowrootmode", "shadowroot"))


def _content_end(text: str, name: str, lo: int) -> int:
    if name == "template":
        return element_end(text, name, lo, len(text))[0]
    return end.start() if (end := _END_TAGS[name](text, lo)) else len(text)
