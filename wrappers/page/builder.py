"""Building a page's tree as the HTML standard does, wherever that changes what a reader sees.

Each element keeps its offsets in the source. Unlike a browser, this adds no element that has no tag
(`html`, `body`, `tbody`, a repeated `<b>`), and it keeps the rows of a fragment that has no table.
"""

import re
from collections.abc import Collection, Mapping

from wrappers.page.elements import Element
from wrappers.page.inert import is_xml
from wrappers.page.markup import HEADINGS, MARKUP, VOID, names, opening, tag_name
from wrappers.page.scripts import script_markup
from wrappers.page.visible import decode

MAX_DEPTH = 120
"""Deeper elements are left out, and their text goes to the deepest. That keeps recursion shallow."""
_MAX_JSON = 300_000
_STANDARD = re.compile(
    r"<!doctype\s+html\s*(?:>|system|[^>]*(?:xhtml|4\.01(?://|[^>]*\.dtd)))", re.IGNORECASE
)
"""With any other doctype, or none, a table may stand in a paragraph."""

_DATA = names("member item")
_CELLS, _TABLE_PARTS = names("td th"), names("caption colgroup thead tbody tfoot")
_TABLE_TAGS = _CELLS | _TABLE_PARTS | {"tr"}
_HOLD_ONLY_ROWS = names("table thead tbody tfoot tr")
_ALLOWED_AMONG_ROWS = _TABLE_TAGS | names("col script style template form input")
_SCOPE = _CELLS | _DATA | names("applet caption table marquee object template foreignobject desc")
_CLOSE_P = HEADINGS | names(
    "address article aside blockquote center details dialog dir div dl fieldset figcaption figure footer form"
    " header hgroup hr li dd dt listing main menu nav ol p pre search section summary table ul xmp"
)
_SPECIAL = _CLOSE_P | _SCOPE | _TABLE_TAGS | names("body button head html noscript select textarea title")
_ITEM_SCOPE = _SPECIAL - names("address div p")
_FORMATTING = names("a b big code em font i nobr s small strike strong tt u")
_FOREIGN = names("svg math")
_LEAVE_FOREIGN = (_CLOSE_P | _FORMATTING | names("br img span sub sup var")) - names("a font")
_IN_HEAD = names("base link meta title script style noscript template")
_VOID = VOID | names("basefont bgsound frame keygen image")


def parse(text: str) -> Element:
    """Give the root, which has no tag. The text should be `as_shown`."""
    return parse_with_places(text)[0]


def parse_with_places(text: str) -> tuple[Element, list[Element]]:
    """Also give the innermost element that is open after each tag."""
    root = Element("", "", None, 0)
    return root, _Builder(root, is_xml(text)).feed(text)


def open_scripts(root: Element, text: str, decoded: Mapping[int, str], *, json_only: bool) -> None:
    """Put the data in each script under its element. `decoded` has the markup of some, by their offsets."""
    for script in [each for each in root.walk() if each.tag == "script" and not each.content]:
        is_json = "json" in script.markup and script.end - script.start < _MAX_JSON
        if is_json or not json_only or script.start in decoded:
            end, content = script.end, text[script.start + len(script.markup) : script.end]
            own = "" if script.start in decoded else script_markup(content.rpartition("</")[0])
            _Builder(script, is_xml=False).feed(decoded.get(script.start, own))
            script.end = end


class _Builder:
    def __init__(self, root: Element, is_xml: bool) -> None:
        self._stack, self._is_xml = [root], is_xml
        self._open = dict.fromkeys((*_SPECIAL, *_FOREIGN, "a"), 0)
        """How many elements of each name are open, which spares most searches of the stack."""
        self._too_deep: list[str] = []
        self._unwritten: dict[Element, set[str]] = {}
        self._before = ""
        self._heading: Element | None = None
        self._at = self._after = 0

    def feed(self, text: str) -> list[Element]:
        places = []
        at, self._is_standard = 0, bool(_STANDARD.search(text, 0, 2000))
        for found in MARKUP.finditer(text):
            self._at, self._after = found.span()
            if at < self._at:
                self._text(text[at : self._at])
            at, name = self._after, tag_name(found[0])
            if not name:
                continue
            if name[0] == "/":
                self._end_tag(name[1:])
            else:
                self._start_tag(name, found[0])
            places.append(self._stack[-1])
        self._at = self._after = len(text)
        self._text(text[at:])
        self._close(1)
        self._stack[0].end = len(text)
        return places

    def _text(self, run: str) -> None:
        if run.isspace() or not run:
            self._stack[-1].content.append(run)
            return
        self._leave_head()
        if "&" in run or not run.isascii():
            run = decode(run)
        parent = self._place(run := run.replace("\0", ""))
        if words := " ".join(run.split()):
            parent.size += len(words)
            if words.lower() != words.upper() or words[0].isalpha():
                self._before = words

    def _place(self, part: Element | str) -> Element:
        """Add a part to the open element or, if that is a table that cannot hold it, before the table."""
        parent = self._stack[-1]
        is_stray = isinstance(part, str) or part.tag not in _ALLOWED_AMONG_ROWS
        if parent.tag in _HOLD_ONLY_ROWS and is_stray and (depth := self._find("table", ())):
            table = self._stack[depth]
            parent = table.parent or parent
            parent.content.insert(len(parent.content) - (parent.content[-1] is table), part)
            if not isinstance(part, str):
                parent.children.insert(len(parent.children) - (parent.children[-1] is table), part)
            return parent
        parent.content.append(part)
        if not isinstance(part, str):
            parent.children.append(part)
        return parent

    def _start_tag(self, name: str, token: str) -> None:
        if not self._is_xml and not self._make_room(name):
            return
        is_raw, closes_itself = name in ("script", "style"), token.endswith("/>")
        if self._is_xml or name in _FOREIGN or self._open["svg"] or self._open["math"]:
            is_empty = (
                is_raw or closes_itself or (name in _VOID and (not self._is_xml or name in ("br", "img")))
            )
        else:
            is_empty = name in _VOID or (name == "form" and self._stack[-1].tag in _HOLD_ONLY_ROWS)
        if len(self._stack) > MAX_DEPTH:
            self._too_deep += [name] * (not is_empty)
            return
        element = Element(name, opening(token) if is_raw else token, None, self._at)
        element.parent = self._place(element)
        element.in_script = name == "script" or element.parent.in_script
        element.before, element.heading, element.end = self._before, self._heading, self._after
        if name in HEADINGS:
            self._heading = element
        if not is_empty:
            self._stack.append(element)
            self._open[name] = self._open.get(name, 0) + 1

    def _make_room(self, name: str) -> bool:
        """End the elements that a start tag ends. Say whether it begins one."""
        is_open = self._open
        if name not in _IN_HEAD:
            self._leave_head()
        if name in _LEAVE_FOREIGN and (is_open["svg"] or is_open["math"]):
            self._close(self._find("svg", _SCOPE) or self._find("math", _SCOPE))
        if name in _TABLE_TAGS:
            holders = ("tr",) * (name in _CELLS) + ("thead", "tbody", "tfoot") * (name not in _TABLE_PARTS)
            if depth := self._find_any((*holders, "table"), _DATA):
                self._begin_table_part(name, depth)
            elif is_open["body"]:
                return False
            elif name == "tr" or name in _CELLS:
                self._close(self._find_any(("tr",) if name == "tr" else _CELLS, _DATA))
            return True
        if name in ("html", "body", "head", "form") and is_open[name]:
            return False
        if name == "table" and is_open["table"]:
            self._close(self._find("table", _CELLS | _DATA | {"caption"}))
        elif name in ("li", "dd", "dt"):
            self._close(self._find_any(("li",) if name == "li" else ("dd", "dt"), _ITEM_SCOPE))
        elif name in ("option", "optgroup") and self._stack[-1].tag == "option":
            self._close(len(self._stack) - 1)
        elif name == "button":
            self._close(self._find(name, _SCOPE))
        elif name == "a":
            self._end_formatting(name, self._at)
        if name in _CLOSE_P and (name != "table" or self._is_standard):
            self._close(self._find("p", _SCOPE | {"button"}) if is_open["p"] else 0)
            if name in HEADINGS and self._stack[-1].tag in HEADINGS:
                self._close(len(self._stack) - 1)
        return True

    def _leave_head(self) -> None:
        if self._stack[-1].tag == "head" and not self._is_xml:
            self._close(len(self._stack) - 1)

    def _end_tag(self, name: str) -> None:
        if self._too_deep:
            if name == self._too_deep[-1] or name in _SPECIAL:
                self._too_deep.pop()
        elif self._stack[-1].tag == name and name not in ("body", "html"):
            self._close(len(self._stack) - 1, self._after)
        elif self._is_xml or name in _DATA:
            self._close(self._find(name, ()), self._after)
        elif name in _TABLE_TAGS or name == "table":
            self._end_table_part(name)
        elif name in _FORMATTING:
            self._end_formatting(name, self._after)
        elif name in HEADINGS:
            self._close(self._find_any(HEADINGS, _SCOPE), self._after)
        elif name == "form":
            self._drop(self._find(name, _SCOPE), self._after)
        elif name not in ("body", "html"):
            more = {"li": ("ul", "ol"), "p": ("button",)}.get(name, ())
            scope = _SCOPE.union(more) if name in _SPECIAL else _SPECIAL
            self._close(self._find(name, () if name == "template" else scope), self._after)

    def _begin_table_part(self, name: str, depth: int) -> None:
        """Rows begin a `tbody`, and cells a `tr`, even where that has no tag."""
        holder = self._stack[depth]
        self._close(depth + 1)
        unwritten = {"tr"} if name in _CELLS and holder.tag != "tr" else set()
        is_bare = holder.tag == "table" and name not in _TABLE_PARTS
        self._unwritten[holder] = unwritten | {"tbody"} if is_bare else unwritten

    def _end_table_part(self, name: str) -> None:
        if depth := self._find(name, _DATA | {"table"}):
            self._close(depth, self._after)
        elif depth := self._find_any(_TABLE_PARTS | {"table"}, _DATA):
            unwritten = self._unwritten.get(self._stack[depth], set())
            if name in unwritten:
                self._close(depth + 1)
                unwritten -= {name, "tr"}

    def _end_formatting(self, name: str, end: int) -> None:
        """Blocks that began in a `<b>` or a link stay open after it."""
        if depth := self._find(name, _SCOPE):
            blocks = [n for n in range(depth + 1, len(self._stack)) if self._stack[n].tag in _SPECIAL]
            if not blocks:
                self._close(depth, end)
                return
            self._close(blocks[-1] + 1)
            for inner in reversed(range(depth, blocks[-1])):
                if self._stack[inner].tag not in _SPECIAL:
                    self._lift(self._stack[inner + 1])
                    self._drop(inner, self._stack[inner + 1].start)

    def _lift(self, block: Element) -> None:
        """Move an open block out of its parent, to just after it."""
        parent = block.parent
        if parent and parent.parent and parent.content[-1] is block and parent.parent.content[-1] is parent:
            parent.content.pop()
            parent.children.pop()
            block.parent = parent.parent
            block.parent.content.append(block)
            block.parent.children.append(block)

    def _drop(self, depth: int, end: int) -> None:
        """End one element, and leave those in it open."""
        if depth:
            element = self._stack.pop(depth)
            element.end = end
            self._open[element.tag] -= 1
            if element.parent:
                element.parent.size += element.size

    def _find(self, name: str, scope: Collection[str]) -> int:
        return self._find_any((name,), scope) if self._open.get(name) else 0

    def _find_any(self, wanted: Collection[str], scope: Collection[str]) -> int:
        """Give the depth of the innermost such element, or 0 if one of `scope` comes first."""
        for depth in range(len(self._stack) - 1, 0, -1):
            if (tag := self._stack[depth].tag) in wanted:
                return depth
            if tag in scope:
                break
        return 0

    def _close(self, depth: int, end: int | None = None) -> None:
        """End the elements from a depth inwards; the outermost at `end`, if it has an end tag."""
        while 0 < depth < len(self._stack):
            innermost = len(self._stack) - 1
            self._drop(innermost, end if end is not None and innermost == depth else self._at)
