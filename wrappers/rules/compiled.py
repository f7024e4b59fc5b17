"""Landmarks compiled to searches over the raw text, so that extraction does not tokenise the page.

A search jumps to a string that the landmark's first token must contain, and tokenises only there.
Each search resumes after the last token that it looked at, so it takes time linear in the page.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple, cast

from wrappers.rules.apply import Match, embedded_markup
from wrappers.rules.syntax import Landmark, Step, Tag, Wildcard
from wrappers.rules.terminals import SPACES, Test, acceptor, clue_of
from wrappers.text.markup import COMMENT, MARKUP, NAME_END, TAG, TOKEN, closing

_LAST_RAW_TAG = re.compile(r"(?s).*<(/?)(?ai:(script)|style)")
_LAST_SCRIPT_TAG = re.compile(r"(?s).*<(/?)(?ai:script)")
_next_token = cast("Callable[[str, int], re.Match[str]]", TOKEN.match)  # It matches everywhere.


class _Search(NamedTuple):
    clue: str
    head: Callable[[str, int, int], re.Match[str] | None] | None
    first: Test
    rest: tuple[Test, ...]


@lru_cache(maxsize=4096)
def _compile(landmark: Landmark) -> _Search:
    terminal, clue, head = landmark[0], "", None
    if isinstance(terminal, str):
        clue = terminal
    elif isinstance(terminal, Tag):
        clue = clue_of(terminal)
        if len(clue) < 4:
            clue, head = "", re.compile(f"<(?i:{re.escape(terminal.name)}){NAME_END}").search
    return _Search(clue, head, acceptor(terminal), tuple(map(acceptor, landmark[1:])))


@lru_cache(maxsize=256)
def _next_bound(name: str) -> Callable[[str, int, int], re.Match[str] | None]:
    """Match up to and including the next tag that can open or end something around this element."""
    nesting, ending = closing(name)
    names = "|".join(map(re.escape, sorted(nesting | ending)))
    bound = f"</?(?ai:{names}){NAME_END}"
    return re.compile(
        f"(?:[^<]++|(?!{bound})(?:{COMMENT}|{TAG}|<))*+(?=<(/?)((?ai:{names})){NAME_END})({TAG})"
    ).match


class RawPage:
    """`host` is where the tag that holds this markup lies in the outermost page, if it is embedded."""

    __slots__ = ("host", "text")

    def __init__(self, text: str, host: tuple[int, int] | None = None) -> None:
        self.text = text
        self.host = host

    def find(self, landmark: Landmark, lo: int, hi: int) -> Match | None:
        if isinstance(landmark[0], Wildcard) and landmark[0] in SPACES:
            return self._find_space(SPACES[landmark[0]], lo, hi)
        text = self.text
        clue, head, first, rest = _compile(landmark)
        while lo < hi:
            if clue:
                hit = text.find(clue, lo, hi)
            elif head:
                hit = found.start() if (found := head(text, lo, hi)) else -1
            else:
                hit = lo
            if hit < 0:
                return None
            token = self._token_reaching(lo, hit)
            last, lo = token.span(1)
            if not 0 <= lo <= hi:
                return None
            if not first(token[1]):
                continue
            begin, end = last, lo
            for accepts in rest:
                following = TOKEN.match(text, end, hi)
                if not (following and following[1] and accepts(following[1])):
                    break
                last, end = following.span(1)
            else:
                return begin, last, end
        return None

    def _token_reaching(self, lo: int, hit: int) -> re.Match[str]:
        """Return the first token that ends after `hit`, given a token boundary `lo` before it."""
        text = self.text
        angle = text.rfind("<", lo, hit + 1)
        if angle > lo and self._may_be_enclosed(lo, angle):
            for markup in MARKUP.finditer(text, lo):
                if markup.end() > angle:
                    lo = min(markup.start(), angle)
                    break
            else:
                lo = angle
        elif angle > lo:
            lo = angle
        token = _next_token(text, lo)
        if token.end() <= hit:  # No markup is left before the hit, so a space there lies between tokens.
            token = _next_token(text, max(token.end(), text.rfind(" ", token.end(), hit)))
        while token.end() <= hit:
            token = _next_token(text, token.end())
        return token

    def _may_be_enclosed(self, lo: int, angle: int) -> bool:
        """Say no only if the `<` at `angle` is surely outside quotes, comments and scripts."""
        text = self.text
        for quote in "\"'":
            at = text.rfind(quote, lo, angle)
            if at > lo and text[max(lo, at - 2) : at].rstrip()[-1:] in ("=", ""):
                return True
        at = text.rfind("<!--", lo, angle)
        if at >= 0 and text.find("-->", at, angle) < 0:
            return True
        raw = _LAST_RAW_TAG.match(text, lo, angle)
        if raw and raw[1] and not raw[2]:
            raw = _LAST_SCRIPT_TAG.match(text, lo, raw.end())
        return bool(raw and not raw[1])

    def _find_space(self, holds: re.Pattern[str], lo: int, hi: int) -> Match | None:
        text = self.text
        while lo < hi:
            token = _next_token(text, lo)
            end = token.start(1) if token[1] else token.end()
            if lo < end <= hi and holds.search(MARKUP.sub("", text[lo:end])):
                return lo, end, end
            lo = token.end()
        return None

    def find_last(self, landmark: Landmark, lo: int, hi: int) -> Match | None:
        last = None
        while found := self.find(landmark, lo, hi):
            last, lo = found, _next_token(self.text, found[0]).end()
        return last

    def close(self, name: str, lo: int, hi: int) -> int:
        nesting, next_bound, depth = closing(name)[0], _next_bound(name), 0
        while bound := next_bound(self.text, lo, hi):
            nests = bound[2].lower() in nesting
            if nests and not bound[1]:
                depth += 1
            elif depth == 0:
                return bound.start(3)
            elif nests:
                depth -= 1
            lo = bound.end()
        return hi

    def embedded(self, tag: int, lo: int, step: Step) -> RawPage:
        return RawPage(embedded_markup(self.text[tag:lo], step), self.host or (tag, lo))
