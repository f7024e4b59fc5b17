"""Terminals as regular expressions: the pieces of shortcuts and shapes.

Both are sound but not complete. A skip halts at the first place where its landmark *may* match, and
the match goes on only if it *surely* does. Where they give up, the steps run one by one.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from wrappers.page.markup import BLOCKS, COMMENT_FORMS, HEADINGS, NAME_END, TAG_REST, closing
from wrappers.page.name_patterns import any_case, any_of
from wrappers.rules.syntax import Tag, Terminal, Wildcard
from wrappers.rules.terminals import tokens_of

NAME = r"""[^\s/<>="']++"""
VALUE = r"""(?:"[^"]*+"|'[^']*+'|[^\s<>"']++(?=[\s>]))"""
REGULAR = rf"(?:\s++{NAME}(?:={VALUE})?+)*+\s*+/?>"
"""The rest of a tag whose attributes can be read in only one way."""
_WORD_START, _WORD_END = r"(?<![\w&#])", r"(?![^\W\d_])"
_ASCII, _BEYOND_ASCII = "".join(map(chr, range(128))), r"\x80-\U0010ffff"
"""A class that lists all beyond ASCII takes milliseconds to compile, so its complement stands for it."""
_WILDCARDS = {  # The initials, the class of them, and the token.
    Wildcard("Numeric"): (r"\d", r"\d", r"\d++"),
    Wildcard("Capitalized"): (f"A-Z{_BEYOND_ASCII}", r"[^\0-@\[-\x7f]", f"[A-Z][a-zA-Z]*+{_WORD_END}"),
    Wildcard("Alphabetic"): (f"a-zA-Z{_BEYOND_ASCII}", r"[^\0-@\[-`{-\x7f]", f"[a-zA-Z]++{_WORD_END}"),
}
_TAG_WILDCARDS = {
    Wildcard("BlockTag"): BLOCKS | {f"/{name}" for name in BLOCKS},
    Wildcard("Heading"): HEADINGS,
}


class NoPatternError(Exception):
    """The rule holds something that only its steps can do."""


class TokenPattern(NamedTuple):
    """A terminal's patterns. A tag has `names`; anything else has `initials`, as a character class."""

    maybe: str
    surely: str
    names: frozenset[str] = frozenset()
    initials: str = ""
    edge: str = ""
    """Shows that a token begins here, after a skip through text."""


def require(condition: object) -> None:
    if not condition:
        raise NoPatternError


def sure_tag(tag: Tag) -> Callable[[str], object] | None:
    """Compile a test that is quicker than the tag's own, and accepts nearly all that it does."""
    try:
        return re.compile(token_pattern(tag).surely).match if tag.attributes else None
    except NoPatternError:
        return None


def passing(stops: Sequence[TokenPattern], bounds: frozenset[str], times: str = "*") -> str:
    """Match text and markup up to one of the tags `bounds`, a script, or where a stop may match."""
    halts = [stop.maybe for stop in stops if stop.names] + [tags(bounds)] * bool(bounds)
    halts = [halt.removeprefix("<") for halt in halts] + ["[sS](?ai:cript|tyle)"]
    others = [form.removeprefix("<") for form in COMMENT_FORMS] + ["(?![a-zA-Z/])"]
    text = passing_text(stops)
    return f"{text}(?:<(?!{'|'.join(halts)})(?:/?[a-zA-Z]{TAG_REST}|{'|'.join(others)}){text}){times}+"


def passing_text(stops: Sequence[TokenPattern]) -> str:
    """Match text up to any markup, or to where a stop may match."""
    if not (words := [stop for stop in stops if stop.initials]):
        return "[^<]*+"
    halts = "<" + "".join(stop.initials for stop in words)
    text = f"[^{halts}]*+"
    if _BEYOND_ASCII in halts:
        passed = re.sub(f"[{halts.replace(_BEYOND_ASCII, '')}]", "", _ASCII)
        text = f"[{re.escape(passed)}]*+"
    if all(stop.maybe == stop.initials for stop in words):
        return text
    return f"{text}(?:(?!{'|'.join(stop.maybe for stop in words)})[^<]{text})*+"


def openers(inside: Iterable[str]) -> frozenset[str]:
    """Give the tags that open a nesting in one of these elements."""
    return frozenset(one for name in inside for one in closing(name)[0])


def enders(inside: Iterable[str]) -> frozenset[str]:
    """Give the tags that end one of these elements, outside any nesting."""
    names = set[str]()
    for name in inside:
        require(name.isascii())
        nesting, ending = closing(name)
        names |= ending | {f"/{one}" for one in nesting | ending}
    return frozenset(names)


def tags(names: frozenset[str]) -> str:
    """Match the beginning of these tags, of which end tags are spelled `/b`."""
    ends = {name[1:] for name in names if name[0] == "/"}
    starts = {name for name in names if name[0] != "/"}
    kinds = {"/?": starts & ends, "/": ends - starts, "": starts - ends}
    return f"<(?:{'|'.join(slash + any_of(kind) for slash, kind in kinds.items() if kind)}){NAME_END}"


def token_pattern(terminal: Terminal) -> TokenPattern:
    if isinstance(terminal, str):
        word = re.escape(terminal)
        require(tokens_of(terminal) == [terminal] and terminal not in "&#;<")
        if tokens_of(terminal * 2) == [terminal] * 2:  # Punctuation, an entity or an unspaced letter.
            return TokenPattern(word, word, initials=re.escape(terminal[0]))
        end = r"(?!\d)" if terminal.isdecimal() else _WORD_END
        return TokenPattern(word, word + end, initials=re.escape(terminal[0]), edge=_WORD_START)
    if isinstance(terminal, Wildcard) and terminal in _WILDCARDS:
        initials, maybe, surely = _WILDCARDS[terminal]
        return TokenPattern(maybe, surely, initials=initials, edge=_WORD_START)
    if isinstance(terminal, Wildcard):
        require(terminal in _TAG_WILDCARDS)
        head = tags(names := _TAG_WILDCARDS[terminal])
        return TokenPattern(head, head + TAG_REST, names)
    require(terminal.name.isascii() and terminal.name not in ("script", "style"))
    head = tags(names := frozenset({terminal.name}))
    if not terminal.attributes:
        return TokenPattern(head, head + TAG_REST, names)
    require(not terminal.name.startswith("/"))
    tests = "".join(f"(?={test})" for pair in terminal.attributes for test in _tests(*pair))
    return TokenPattern(f"{head}(?>{tests}|(?!{REGULAR}))", head + tests + REGULAR, names)


def _tests(name: str, value: str) -> list[str]:
    """Give patterns that all match the rest of a regular tag if and only if it has this attribute."""
    attribute = up_to_attribute(name)
    if value == "*" and name != "class":
        return [attribute]
    tests = []
    for word in (value.split() or [""]) if name == "class" else [value]:
        stem = word.removesuffix("*")
        require(re.fullmatch(r"""[^\s<>"']+""", stem))
        forms = []
        for quote in ('"', "'", ""):
            before = rf"(?:[^\s{quote}]*+\s)*?" if quote and name == "class" else ""
            after = f"[\\s{quote}]" if quote and name == "class" else quote or r"[\s>]"
            forms.append(quote + before + re.escape(stem) + after * (stem == word))
        tests.append(f"{attribute}=(?:{'|'.join(forms)})")
    return tests


def up_to_attribute(name: str) -> str:
    """Match the rest of a regular tag, up to the end of its first attribute's name that is this."""
    require(re.fullmatch(r"[a-z][-a-z0-9_:.]*", name))
    wanted = rf"{any_case(name)}(?![^\s/>=])"
    return rf"(?:\s++(?!{wanted}){NAME}(?:={VALUE})?+)*+\s++{wanted}"
