"""What a page without rows says instead: that nothing was found, or that something went wrong."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from wrappers.page.builder import MAX_DEPTH, parse
from wrappers.page.elements import Element
from wrappers.page.inert import as_shown
from wrappers.page.markup import BLOCKS, HEADINGS, names
from wrappers.page.visible import visible

_BRIEF = 1000
"""A page with more characters than this, outside its header, footer and menus, is more than a notice."""
_LINE = 300
_OF_THE_VISITOR = re.compile(r"\b(?:cart|basket|bag|selected|wish ?list)\b", re.IGNORECASE)
_THINGS = r"results?|match(?:es)?|records?|items?|products?|entries|hits|rows|posts|listings|data"
_EMPTY = re.compile(
    rf"\b(?:no|zero|(?<![\d.,])0) (?:[\w-]+ ){{0,2}}(?:{_THINGS})\b"
    r"|\b(?:no|nothing) (?:[\w-]+ ){0,4}(?:found|match\w*|to (?:show|display)|listed|scheduled)\b"
    r"|\bthere (?:are|were) (?:currently )?no \w|\bfound (?:no|0|nothing)\b"
    r"|(?:\bnot|n['’]t) (?:match|find|return) any"
    r"|\bkeine (?:\w+ ){0,2}(?:ergebnisse|treffer|einträge|gefunden)|\bnichts gefunden"
    r"|\baucune? (?:résultat|\w+ (?:trouvé|ne correspond))|\bno se (?:han? )?encontr"
    r"|\b(?:sin|no hay) resultados|\bnenhum resultado|\bnessun risultato|\bgeen (?:resultaten|\w+ gevonden)"
    r"|\bbrak wyników|ничего не найдено|該当する.{0,20}(?:ありません|見つかりません)|没有找到",
    re.IGNORECASE,
)
_ERROR = re.compile(
    r"\b(?:try|retry|come back)(?: again| back)? (?:later|in a|in \d|shortly|soon)|\bwent wrong"
    r"|\b(?:service|site|page|server|search|system) (?:is )?(?:\w+ )?unavailable"
    r"|\btoo many (?:requests|connections)|\brate.?limit|\bslow down\b"
    r"|\bquota exceeded|\b(?:under|for|scheduled) maintenance|\boverloaded\b|\btimed out\b|\bthrottled\b"
    r"|\b(?:server|internal|database|unexpected|fatal) error|\berror (?:has )?occurred"
    r"|\bserver (?:is )?(?:too )?busy"
    r"|(?:\bnot|n['’]t) be (?:loaded|retrieved)|\b(?:failed|unable) to (?:load|fetch|retrieve|connect)"
    r"|\bspäter (?:erneut|noch|wieder)|\bfehler (?:ist )?aufgetreten"
    r"|\bréessaye[rz] (?:plus tard|ultérieurement)"
    r"|\berreur (?:est survenue|s['’]est produite)|\b(?:de nuevo|inténtelo) más tarde|\bnovamente mais tarde"
    r"|\briprova più tardi",
    re.IGNORECASE,
)
_FRAME_NAMES = names("header footer foot top nav navbar menu sidebar cart cookies")
_UNSAID = names("head title script style template noscript select button label th")
_LISTS = names("ul ol tbody table section main")
_LIST_NAME = re.compile("results|list|items|products", re.IGNORECASE)
_BLOCKS = HEADINGS | names("p div li td tr br section main form header center")
_SOUGHT = re.compile(r"""\bfor:? ["“'‘].*["”'’]""")
_DIGITS = re.compile(r"\d+")


@dataclass(frozen=True)
class Notice:
    lines: tuple[str, ...]
    """The page's own text, without its frame. The likeliest to be a notice come first."""
    has_empty_list: bool = False

    @classmethod
    def on(cls, text: str, echoes: Iterable[str] = ()) -> Notice:
        """`echoes` are the words that were searched for. A line is broken where it repeats one."""
        reader = _Reader()
        reader.read(parse(as_shown(text)))
        reader.end_line()
        lines, headings, paragraphs = reader.lines, reader.headings, reader.paragraphs
        places = {line: abs(2 * at + 1 - len(lines)) for at, line in enumerate(lines)}
        lines.sort(key=lambda line: (line in headings, line not in paragraphs, places[line]))
        for echo in filter(None, echoes):
            quoted = re.compile(rf"(?:(?<=for )|(?<=[\"“'‘:])|(?<=: )){re.escape(echo)}(?!\w)", re.IGNORECASE)
            lines = [part.strip(" \"“”'‘’:") for line in lines for part in quoted.split(line)]
        return cls(tuple(line for line in lines if any(map(str.isalpha, line))), reader.has_empty_list)

    def beyond(self, other: Notice) -> Notice:
        """What this page says and the other does not, whatever the numbers in it."""
        usual = {_DIGITS.sub("0", line) for line in other.lines}
        own = (line for line in self.lines if _DIGITS.sub("0", line) not in usual)
        return Notice(tuple(own), self.has_empty_list)

    @property
    def is_brief(self) -> bool:
        return sum(map(len, self.lines)) <= _BRIEF

    @property
    def error(self) -> str | None:
        """The line that reports an error."""
        return next(filter(is_error, self.lines), None) if self.is_brief else None

    @property
    def says_empty(self) -> bool:
        """A large page may hold stock notices that its styles hide, so one of each kind proves nothing."""
        return any(map(_is_empty, self.lines)) and not any(map(is_error, self.lines))

    @property
    def wording(self) -> str | None:
        """The words by which to know such a page again."""
        lines = [*filter(_is_empty, self.lines), *filter(is_error, self.lines), *self.lines]
        return max(_DIGITS.split(lines[0]), key=len).strip()[:60].strip() if lines else None


class _Reader:
    """Gathers the lines that a page shows outside its frame. A line of nothing but links is none."""

    def __init__(self) -> None:
        self.lines: list[str] = []
        self.headings: set[str] = set()
        self.paragraphs: set[str] = set()
        self.has_empty_list = False
        self._parts: list[str] = []
        self._has_own_words = False

    def read(self, element: Element, is_link: bool = False) -> bool:
        """Say whether the element shows any text."""
        has_text, is_link = False, is_link or element.tag == "a"
        self._break_at(element)
        first = len(self.lines)
        for part in element.content:
            if isinstance(part, str):
                self._parts.append(part)
                has_text |= bool(part.strip())
                self._has_own_words |= bool(part.strip()) and not is_link
            elif not _is_unsaid(part):
                has_text |= self.read(part, is_link)
        self._break_at(element)
        if len(self.lines) == first + 1 and (element.tag == "p" or element.tag in HEADINGS):
            (self.paragraphs if element.tag == "p" else self.headings).add(self.lines[-1])
        self.has_empty_list |= not has_text and _is_list(element)
        return has_text

    def end_line(self) -> None:
        if self._has_own_words:
            self.lines.append(" ".join("".join(self._parts).split()))
        self._parts, self._has_own_words = [], False

    def _break_at(self, element: Element) -> None:
        if element.tag in _BLOCKS:
            self.end_line()
        elif element.tag in BLOCKS:
            self._parts.append(" ")


def _is_frame(element: Element) -> bool:
    if element.tag == "header":
        return all(each.tag not in ("main", "article", "section") for each in element.lineage(MAX_DEPTH))
    if element.tag == "div":
        given = element.attributes
        return not _FRAME_NAMES.isdisjoint((*given.get("class", "").split(), given.get("id")))
    return element.tag in ("nav", "aside", "footer")


def _is_unsaid(element: Element) -> bool:
    is_page = element.tag in ("html", "body")  # Many are hidden until a script has run.
    return element.tag in _UNSAID or _is_frame(element) or (not is_page and is_hidden(element.attributes))


def is_hidden(attributes: Mapping[str, str]) -> bool:
    """Whether an element's own attributes hide it."""
    return (
        "hidden" in attributes
        or "display:none" in attributes.get("style", "").replace(" ", "")
        or not {"hidden", "d-none"}.isdisjoint(attributes.get("class", "").lower().split())
    )


def _is_list(element: Element) -> bool:
    named = (element.attributes.get(key, "") for key in ("class", "id"))
    return element.tag in _LISTS or (element.tag == "div" and any(map(_LIST_NAME.search, named)))


def _is_empty(line: str) -> bool:
    return len(line) <= _LINE and bool(_EMPTY.search(line)) and not _OF_THE_VISITOR.search(line)


def frame_of(text: str) -> str:
    """The text of a page's header, footer and menus."""
    return " ".join(each.text for each in parse(as_shown(text)).walk() if _is_frame(each))


def is_error(line: str) -> bool:
    return len(line) <= _LINE and bool(_ERROR.search(_SOUGHT.sub("", line)))


def is_empty_search(text: str) -> bool:
    """Whether a page says that nothing was found, and little else."""
    if not _EMPTY.search(visible(text)):  # Few pages say so anywhere, and only those need a tree.
        return False
    notice = Notice.on(text)
    return notice.is_brief and notice.says_empty
