"""Landmarks compiled to searches over the raw text, so that extraction does not tokenise the page.

A search jumps to something that the landmark's first token must contain, makes sure that no comment,
script or attribute hides it, and tokenises only there. It resumes after the last token that it looked
at, so it takes time linear in the page.
"""

import re
from collections import deque
from collections.abc import Callable, Collection, Iterator
from functools import lru_cache
from typing import TypeAlias, cast

from wrappers.page.enclosure import Enclosures, open_quote
from wrappers.page.leaps import Finder, finder
from wrappers.page.markup import (
    BLOCKS,
    HEADINGS,
    LISTS,
    MARKUP,
    NAME_END,
    TAG_REST,
    TOKEN,
    closing,
    unclosed_lists,
)
from wrappers.page.name_patterns import any_of
from wrappers.rules.patterns import passing, sure_tag, tags
from wrappers.rules.regions import Match
from wrappers.rules.syntax import Landmark, Tag, Terminal, Wildcard
from wrappers.rules.terminals import SPACES, Test, acceptor, clue_of

Search: TypeAlias = Callable[[Enclosures, int, int], Match | None]
Closer: TypeAlias = Callable[[Enclosures, int, int], int]
_Matcher: TypeAlias = Callable[[str, int], re.Match[str]]

_next_token = cast("_Matcher", TOKEN.match)  # It matches everywhere.
_markup_at = cast("_Matcher", MARKUP.match)  # Only called where markup begins.
_next_digit = re.compile(r"\d").search
_TIDY_REST = r"""(?:[^<>=]++|="[^"<]*+"|='[^'<]*+'|=(?![\s"']))*+>"""
"""The rest of most tags. It never passes a `<`, so a look-alike in a script costs no long scan."""
_HIDER = "!--|[sS](?ai:cript|tyle)"
_OFTEN_NESTED, _NESTED_LEVELS = ("div", "span"), 4
_MIN_CLUE = 4
_MAX_VERDICTS, _MAX_REMEMBERED_TAG = 128, 400


@lru_cache(maxsize=4096)
def forward(landmark: Landmark) -> Search:
    """Compile the search for a landmark's first match."""
    first = _token_search(*landmark[:2])
    return _followed(first, tuple(map(_test, landmark[1:]))) if len(landmark) > 1 else first


@lru_cache(maxsize=1024)
def backward(landmark: Landmark) -> Search:
    """Compile the search for a landmark's last match."""
    return lambda page, lo, hi: next(iter(deque(each_match(landmark, page, lo, hi), maxlen=1)), None)


def each_match(landmark: Landmark, page: Enclosures, lo: int, hi: int) -> Iterator[Match]:
    find = forward(landmark)
    while found := find(page, lo, hi):
        yield found
        lo = _next_token(page.text, found[0]).end() if len(landmark) > 1 else found[2]


@lru_cache(maxsize=256)
def closer(name: str) -> Closer:
    """Compile the search for where the open element of this name ends."""
    nesting, ending = closing(name)
    next_bound = re.compile(f"<(?:(/?{any_of(nesting | ending)}){NAME_END}|{_HIDER})").search
    deepens = {slash + one: 0 for one in ending for slash in ("", "/")}
    deepens |= dict.fromkeys(nesting, 1) | {f"/{one}": -1 for one in nesting}

    def close(page: Enclosures, lo: int, hi: int) -> int:
        """It steps over each comment and script, so only a quoted value can hide what it finds."""
        text, depth, begun = page.text, 0, lo
        is_last_list = name in LISTS and hi == len(text)
        if is_last_list and (name, lo) in page.list_ends:
            return page.list_ends[name, lo]
        while bound := next_bound(text, lo, hi):
            angle = start = bound.start()
            if open_quote(text, lo, angle) >= 0:
                start = page.outermost(lo, angle)
            change = deepens.get(bound[1].lower()) if bound[1] and start == angle else None
            if change == 1 and name in _OFTEN_NESTED and (element := _whole_element(name)(text, angle, hi)):
                lo = element.end()
                continue
            if change is not None:
                if depth == 0 and change < 1:
                    return angle
                depth += change
            lo = _markup_at(text, start).end()
        if is_last_list:
            page.list_ends.update(((name, at), end) for at, end in unclosed_lists(text, name, begun).items())
            return page.list_ends[name, begun]
        return hi

    return close


@lru_cache(maxsize=256)
def _whole_element(name: str) -> Callable[[str, int, int], re.Match[str] | None]:
    """Compile a match for an element with a few levels of its own kind in it."""
    start, end = (tags(frozenset({one})) + TAG_REST for one in (name, f"/{name}"))
    flat = passing([], frozenset({name, f"/{name}"}))
    element = start + flat + end
    for _ in range(_NESTED_LEVELS):
        element = f"{start}(?:{flat}(?:{element})?+)*+{end}"
    return re.compile(element).match


def _token_search(terminal: Terminal, following: Terminal | None = None) -> Search:
    """Compile the search for a terminal. It may pass over those that `following` does not follow."""
    if isinstance(terminal, str):
        return _word_search(finder(terminal, re.escape(terminal) + _before(following)), terminal.__eq__)
    if isinstance(terminal, Tag):
        name = terminal.name.removeprefix("/")
        slash = "/" * (name != terminal.name)
        test = _test(terminal) if terminal.attributes or not name.isascii() else None
        if test and len(clue_of(terminal)) >= _MIN_CLUE:
            return _clue_search(terminal, _head(slash, [name]), test)
        return _tag_search(_head(slash, [name], following), test)
    if terminal in SPACES:
        return _space_search(SPACES[terminal])
    if terminal == Wildcard("BlockTag"):
        return _tag_search(_head("/?", BLOCKS), None)
    if terminal == Wildcard("Heading"):
        return _tag_search(_head("", HEADINGS), None)
    if terminal == Wildcard("Numeric"):
        return _word_search(_find_digit, acceptor(terminal))
    return _wildcard_search(acceptor(terminal))


def _head(slash: str, names: Collection[str], following: Terminal | None = None) -> re.Pattern[str]:
    """Match the start of a tag, and as group 1 its rest, if that is tidy and no content belongs to it."""
    head = f"<{slash}{any_of(names)}{NAME_END}"
    if any(name in ("script", "style") or not name.isascii() for name in names):
        return re.compile(head)
    return re.compile(f"{head}(?:({_TIDY_REST}){_before(following)}|(?!{_TIDY_REST}))")


def _before(terminal: Terminal | None) -> str:
    """Match wherever the next token may be this terminal."""
    if isinstance(terminal, Tag):
        token = f"</?{any_of([terminal.name.removeprefix('/')])}"
    elif isinstance(terminal, str):
        token = re.escape(terminal)
    else:
        return ""
    return rf"(?=\s*+(?:{token}|&|<[!?]))"


def _test(terminal: Terminal) -> Test:
    accepts = acceptor(terminal)
    if not isinstance(terminal, Tag):
        return accepts
    verdicts: dict[str, object] = {}  # A site repeats its tags.
    surely = sure_tag(terminal)

    def test(token: str) -> object:
        if (verdict := verdicts.get(token)) is None:
            verdict = bool((surely and surely(token)) or accepts(token))
            if len(verdicts) < _MAX_VERDICTS and len(token) < _MAX_REMEMBERED_TAG:
                verdicts[token] = verdict
        return verdict

    return test


def _tag_search(head: re.Pattern[str], accepts: Test | None) -> Search:
    next_tag = head.search

    def search(page: Enclosures, lo: int, hi: int) -> Match | None:
        text = page.text
        while tag := next_tag(text, lo, hi):
            angle, end = tag.span()
            if not page.open_from <= angle <= page.open_to and (start := page.outermost(lo, angle)) < angle:
                lo = _markup_at(text, start).end()
                continue
            lo = end if tag.lastindex else _markup_at(text, angle).end()
            if accepts is None or accepts(text[angle:lo]):
                return angle, angle, lo
        return None

    return search


def _clue_search(terminal: Tag, head: re.Pattern[str], accepts: Test) -> Search:
    clue = clue_of(terminal)
    is_whole = any(clue in value.split() for _, value in terminal.attributes)
    place = rf"""(?<=[\s"'=]){re.escape(clue)}""" + r"(?![-\w])" * is_whole
    tag_at, find = head.match, finder(clue, place)

    def search(page: Enclosures, lo: int, hi: int) -> Match | None:
        text = page.text
        at = unquoted = lo
        while (hit := find(text, at, hi)) >= 0:
            angle = text.rfind("<", at, hit + 1)
            tag = tag_at(text, angle) if angle >= 0 else None
            may_fit = tag and (not tag.lastindex or accepts(tag[0]))
            if angle < 0 or (not may_fit and open_quote(text, unquoted, angle) < 0):
                # The clue is in no tag that fits, whatever else it is in.
                unquoted, at = max(unquoted, angle), text.find("<", hit + 1, hi)
                if at < 0:
                    break
                continue
            start = angle if page.open_from <= angle <= page.open_to else page.outermost(lo, angle)
            if may_fit and tag and tag.lastindex and start == angle:
                return angle, angle, tag.end()
            end = markup.end() if (markup := MARKUP.match(text, start)) else start + 1
            if accepts(text[start:end]):
                return start, start, end
            lo = at = unquoted = end
        return None

    return search


def _find_digit(text: str, lo: int, hi: int) -> int:
    return digit.start() if (digit := _next_digit(text, lo, hi)) else -1


def _word_search(find: Finder, accepts: Test) -> Search:
    """Compile the search for a token that is no tag, given one for a character in it."""

    def search(page: Enclosures, lo: int, hi: int) -> Match | None:
        text = page.text
        while (hit := find(text, lo, hi)) >= 0:
            if (angle := text.rfind("<", lo, hit + 1)) >= 0:
                lo = angle if page.open_from <= angle <= page.open_to else page.outermost(lo, angle)
                if (markup := MARKUP.match(text, lo)) and (lo := markup.end()) > hit:
                    continue
            # No markup is left before the hit, so a space there lies between tokens.
            token = _next_token(text, max(lo, text.rfind(" ", lo, hit)))
            while (lo := token.end()) <= hit:
                token = _next_token(text, lo)
            if token[1] and accepts(token[1]) and lo <= hi:
                begin = token.start(1)
                return begin, begin, lo
        return None

    return search


def _wildcard_search(accepts: Test) -> Search:
    def search(page: Enclosures, lo: int, hi: int) -> Match | None:
        for token in TOKEN.finditer(page.text, lo, hi):
            if token[1] and accepts(token[1]):
                begin, end = token.span(1)
                return begin, begin, end
        return None

    return search


def _space_search(holds: re.Pattern[str]) -> Search:
    def search(page: Enclosures, lo: int, hi: int) -> Match | None:
        text = page.text
        while lo < hi:
            token = _next_token(text, lo)
            end = token.start(1) if token[1] else token.end()
            if lo < end <= hi and holds.search(MARKUP.sub("", text[lo:end])):
                return lo, end, end
            lo = token.end()
        return None

    return search


def _followed(first: Search, rest: tuple[Test, ...]) -> Search:
    token_at = TOKEN.match

    def search(page: Enclosures, lo: int, hi: int) -> Match | None:
        while found := first(page, lo, hi):
            lo = end = found[2]
            for accepts in rest:
                token = token_at(page.text, end, hi)
                if not (token and token[1] and accepts(token[1])):
                    break
                last, end = token.span(1)
            else:
                return found[0], last, end
        return None

    return search
