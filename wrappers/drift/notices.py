"""What a page without rows says instead: that nothing was found, or that something went wrong."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass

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
_FRAME_NAMES = ("header", "footer", "foot", "top", "nav", "navbar", "menu", "sidebar", "cart", "cookies")
_FRAME = "header:not(main *, article *, section *), nav, aside, footer, " + ", ".join(
    f"div.{name}, div#{name}" for name in _FRAME_NAMES
)
_UNSAID = (
    f"{_FRAME}, script, style, template, noscript, select, button, label, th, [hidden], .hidden, .d-none, "
    "[style*='display:none'], [style*='display: none']"
)
_LISTS = "ul, ol, tbody, table, section, main, " + ", ".join(
    f"div[{key}*={name} i]" for key in ("class", "id") for name in ("results", "list", "items", "products")
)
_BLOCK = re.compile(r"</?(?:p|div|h\d|li|td|tr|br|section|main|form|header|center)\b[^<>]*>")
_HEADING = re.compile(r"<h\d\b[^<>]*>(.{0,300}?)</h\d>", re.DOTALL)
_PARAGRAPH = re.compile(r"<p\b[^<>]*>(.{0,300}?)</p>", re.DOTALL)
_LINK = re.compile(r"<a\b.{0,2000}?</a>", re.DOTALL)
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
        from selectolax.lexbor import LexborHTMLParser

        body = LexborHTMLParser(text).body
        if body is None:
            return cls(())
        for node in reversed(body.css(_UNSAID)):
            if node.tag != "body":
                node.decompose()
        markup = body.html or ""
        lines = [visible(block) for block in _BLOCK.split(markup) if visible(_LINK.sub("", block))]
        headings, paragraphs = (
            {visible(each) for each in kind.findall(markup)} for kind in (_HEADING, _PARAGRAPH)
        )
        places = {line: abs(2 * at + 1 - len(lines)) for at, line in enumerate(lines)}
        lines.sort(key=lambda line: (line in headings, line not in paragraphs, places[line]))
        for echo in filter(None, echoes):
            quoted = re.compile(rf"(?:(?<=for )|(?<=[\"“'‘:])|(?<=: )){re.escape(echo)}(?!\w)", re.IGNORECASE)
            lines = [part.strip(" \"“”'‘’:") for line in lines for part in quoted.split(line)]
        has_empty_list = any(not node.text(strip=True) for node in body.css(_LISTS))
        return cls(tuple(line for line in lines if any(map(str.isalpha, line))), has_empty_list)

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


def _is_empty(line: str) -> bool:
    return len(line) <= _LINE and bool(_EMPTY.search(line)) and not _OF_THE_VISITOR.search(line)


def frame_of(text: str) -> str:
    """The text of a page's header, footer and menus."""
    from selectolax.lexbor import LexborHTMLParser

    return " ".join(visible(node.html or "") for node in LexborHTMLParser(text).css(_FRAME))


def is_error(line: str) -> bool:
    return len(line) <= _LINE and bool(_ERROR.search(_SOUGHT.sub("", line)))


def is_empty_search(text: str) -> bool:
    """Whether a page says that nothing was found, and little else."""
    notice = Notice.on(text)
    return notice.is_brief and notice.says_empty
