"""A page rewritten for the studio's frame: inert, and marked with offsets into its source.

Every start tag gets `data-skipto="OFFSET"`, and text follows a comment `<!--START,END-->`, so that the
browser's tree leads back to the source. All tags are written anew and all other `<` escaped, so the
browser sees no markup that was not seen here. The frame's sandbox and policy stand behind that.
"""

import html
import re
from collections.abc import Callable, Iterator

from wrappers.page.images import address_attribute, first_address_end, is_set
from wrappers.page.markup import MARKUP, attributes, decode_attribute, opening, tag_name

Relink = Callable[[str], str]
"""From an address as the page has it to one that the frame may load."""

_NOTHING = "<!---->"
_NAME = re.compile(r"[a-z][a-z0-9:_.-]*")
_DROPPED_TAG = re.compile("script|meta|base|object|embed|applet|param|frame|frameset|source|track|portal")
# A form's fields shadow its properties, and the other elements here would take our marks for text.
_RENAMED = {"form": "skipto-form", "xmp": "pre", "plaintext": "pre"} | dict.fromkeys(
    ("iframe", "fencedframe", "noembed", "noframes"), "skipto-hidden"
)
_TEXT_ONLY = ("title", "textarea")
_DROPPED_ATTRIBUTE = re.compile(
    "on.*|data-skipto.*|shadowroot.*|srcset|ping|target|download|autofocus|autoplay|contenteditable|inert"
    "|disabled|integrity|crossorigin|attributionsrc|draggable"
)
_PIECE = re.compile(r"&#?\w{1,32};?|[\U00010000-\U0010ffff]|[^&\U00010000-\U0010ffff]+|&")
"""Within a piece, the browser's offsets are the source's, unless it is an entity or a surrogate pair."""
_CSS_ADDRESS = re.compile(
    r"""url\(\s*+(?:"([^"\n]*+)"|'([^'\n]*+)'|([^\s()"']*+))\s*+\)|(@import\s*+)(?:"([^"\n]*+)"|'([^'\n]*+)')""",
    re.IGNORECASE,
)


def inert(page: str, relink: Relink, *, styled: bool = True) -> str:
    return "".join(_parts(page, relink, styled))


def relinked_css(css: str, relink: Relink) -> str:
    def replacement(found: re.Match[str]) -> str:
        address = found[1] or found[2] or found[3] or found[5] or found[6] or ""
        if address.startswith(("data:", "#")):
            return found[0]
        return f'{found[4] or ""}url("{relink(address)}")'

    return _CSS_ADDRESS.sub(replacement, css)


def _parts(page: str, relink: Relink, styled: bool) -> Iterator[str]:
    at, text_only = 0, ""
    templates: list[str] = []
    for markup in MARKUP.finditer(page):
        yield _text(page[at : markup.start()], at, marked=not text_only)
        token, name, at = markup[0], tag_name(markup[0]), markup.end()
        if text_only and name != f"/{text_only}":
            yield _escaped(token)
        elif token[:9].lower() == "<!doctype":
            yield token.rstrip(">") + ">"  # old pages are laid out for quirks mode
        elif name == "template":
            # A shadow root's content is shown in place, where it can be pointed at.
            is_root = not attributes(token).keys().isdisjoint(("shadowrootmode", "shadowroot"))
            templates.append("skipto-shadow" if is_root else name)
            yield _tag(token, templates[-1], markup.start(), relink, styled)
        elif name == "/template" and templates:
            yield f"</{templates.pop()}>"
        else:
            text_only = name if name in _TEXT_ONLY and not token.endswith("/>") else ""
            yield _tag(token, name, markup.start(), relink, styled)
    yield _text(page[at:], at, marked=not text_only)


def _escaped(text: str) -> str:
    return text.replace("<", "&lt;")


def _text(text: str, offset: int, marked: bool) -> str:
    if not marked or not text.strip():
        return _escaped(text)
    text = text.replace("\r\n", " \n").replace("\0", " ")  # the browser would drop a character of each
    return "".join(
        f"<!--{offset + piece.start()},{offset + piece.end()}-->{_escaped(piece[0])}"
        for piece in _PIECE.finditer(text)
    )


def _tag(token: str, name: str, offset: int, relink: Relink, styled: bool) -> str:
    bare = name.removeprefix("/")
    if not _NAME.fullmatch(bare) or _DROPPED_TAG.fullmatch(bare):
        return _NOTHING
    if name != bare:
        return f"</{_RENAMED.get(bare, bare)}>"
    head = opening(token)
    given = {key: decode_attribute(value) for key, value in attributes(head).items()}
    if name in ("style", "link"):
        return _style_sheet(name, given, token[len(head) :], relink) if styled else _NOTHING
    source = address_attribute(head) if name == "img" else None
    shown = _attributes(name, given, source, relink) | {"data-skipto": str(offset)}
    if not styled:
        shown = {key: value for key, value in shown.items() if key not in ("style", "hidden")}
    pairs = "".join(f' {key}="{html.escape(value)}"' for key, value in shown.items())
    return f"<{_RENAMED.get(name, name)}{pairs}{'/' * head.endswith('/>')}>"


def _style_sheet(name: str, given: dict[str, str], content: str, relink: Relink) -> str:
    # A script would switch a sheet that loads late from `print` to `all`.
    media = html.escape("all" if "onload" in given else given.get("media", "all"))
    if name == "style":
        css = relinked_css(content.rpartition("</")[0], relink).replace("<", "\\3c ")
        return f'<style media="{media}">{css}</style>'
    kinds = given.get("rel", "").lower().split()
    if ("stylesheet" in kinds and "alternate" not in kinds) or given.get("as") == "style":
        return f'<link rel="stylesheet" media="{media}" href="{html.escape(relink(given.get("href", "")))}">'
    return _NOTHING


def _attributes(name: str, given: dict[str, str], source: str | None, relink: Relink) -> dict[str, str]:
    """`source` is the attribute that holds an image's address."""
    kept = {
        key: value
        for key, value in given.items()
        if _NAME.fullmatch(key) and not _DROPPED_ATTRIBUTE.fullmatch(key)
    }
    if name == "img":
        kept.pop("name", None)  # it would shadow the document's property of that name
    if source:
        address = given[source]
        kept["src"] = address[: first_address_end(address)] if is_set(source) else address
    if source and not is_set(source):
        kept[f"data-skipto-{source}"] = given[source]
    for key in ("src", "poster", "background", "href", "xlink:href"):
        if key not in kept:
            continue
        if key.endswith("href") and name in ("a", "area"):
            kept |= {key: "#", "data-skipto-href": given[key], "draggable": "false"}
        elif not kept[key].startswith(("data:", "#")):
            kept[key] = relink(kept[key])
    if "style" in kept:
        kept["style"] = relinked_css(kept["style"], relink)
    return kept
