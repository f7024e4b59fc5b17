"""Which tokens a terminal accepts: literals, tags, and built-in and user-defined wildcards."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from math import prod

from wrappers.errors import WrapperError
from wrappers.page.markup import BLOCKS, HEADINGS, TOKEN, attributes, tag_name
from wrappers.rules.syntax import Tag, Terminal, Wildcard

Test = Callable[[str], object]


def is_tag(token: str) -> bool:
    return len(token) > 1 and token[0] == "<"


BUILT_IN: dict[str, Test] = {
    "Anything": bool,
    "Numeric": str.isdecimal,
    "AlphaNumeric": str.isalnum,
    "Alphabetic": str.isalpha,
    "Capitalized": lambda token: token[0].isupper(),
    "AllCaps": lambda token: token.isalpha() and token.isupper(),
    "HtmlTag": is_tag,
    "NonHtml": lambda token: not is_tag(token),
    "Punctuation": lambda token: not is_tag(token) and not token.isalnum(),
    "BlockTag": lambda token: tag_name(token).lstrip("/") in BLOCKS,
    "Heading": lambda token: tag_name(token) in HEADINGS,
}
SPACES = {Wildcard("Newline"): re.compile(r"\n"), Wildcard("Gap"): re.compile(r"\t|\s\s|\n")}
SPACE = Wildcard("Space")
SPACES[SPACE] = re.compile(r"\s")
"""Landmarks of their own for plain text: white space, outside markup, that holds this."""

_PIECE = re.compile(r"(?:\[\^?(?:\\.|[^\]\[\\])+\]|\\[dw\W]|[^\\\[\](){}|?*+^$])([?*+]|\{(\d+)(,\d*)?\})?")
_MAX_WAYS = 100


@lru_cache(maxsize=4096)
def acceptor(terminal: Terminal) -> Test:
    if isinstance(terminal, str):
        return terminal.__eq__
    if isinstance(terminal, Tag):
        return lambda token: tag_name(token) == terminal.name and _has(token, terminal.attributes)
    if terminal.pattern:
        return re.compile(f"(?!<.)(?:{terminal.pattern})").fullmatch
    return BUILT_IN[terminal.name]


@lru_cache(maxsize=4096)
def clue_of(tag: Tag) -> str:
    """Return the longest string that the attributes of every matching token must contain."""
    words = [word.removesuffix("*") for _, value in tag.attributes for word in value.split()]
    return max(words, key=len, default="")


def _has(tag: str, wanted: tuple[tuple[str, str], ...]) -> bool:
    for name, value in wanted:
        found = attributes(tag).get(name)
        if name == "class":
            classes = (found or "").split()
            if not value and classes:
                return False
            for word in value.split():
                if word not in classes and not any(_fits(one, word) for one in classes):
                    return False
        elif found is None or not _fits(found, value):
            return False
    return True


def _fits(found: str, wanted: str) -> bool:
    return found.startswith(wanted[:-1]) if wanted.endswith("*") else found == wanted


def tokens_of(text: str) -> list[str]:
    return [token for token in TOKEN.findall(text) if token]


def user_wildcards(definitions: Mapping[str, Sequence[str] | str]) -> dict[str, Wildcard]:
    """Check the user's wildcards: each is a list of words, or a pattern for one token."""
    return {name: Wildcard(name, _pattern(name, definition)) for name, definition in definitions.items()}


def _pattern(name: str, definition: object) -> str:
    if not re.fullmatch(r"[A-Z][A-Za-z]+", str(name)) or name in (*BUILT_IN, "Newline", "Gap"):
        raise WrapperError(f"A wildcard cannot be called {name}. Give it a new capitalised name, like State.")
    if isinstance(definition, list | tuple) and definition:
        for word in definition:
            if not isinstance(word, str) or tokens_of(word) != [word] or is_tag(word):
                raise WrapperError(f"Wildcard {name}: {word!r} is not one token. List single words.")
        return "|".join(map(re.escape, definition))
    if isinstance(definition, str) and _is_tame(definition):
        return definition
    raise WrapperError(
        f"Wildcard {name} must be a list of words, or a pattern made of characters and classes with at most"
        r" one open-ended repeat, such as [A-Z]{2} or \d+. Groups and | are not allowed: list the words."
    )


def _is_tame(pattern: str) -> bool:
    pieces = list(_PIECE.finditer(pattern))
    if not pieces or "".join(piece[0] for piece in pieces) != pattern:
        return False
    try:
        re.compile(pattern)
    except (re.error, OverflowError):
        return False
    open_ended = [piece for piece in pieces if piece[1] in ("*", "+") or piece[3] == ","]
    ways = [int(p[3][1:]) - int(p[2]) + 1 if len(p[3] or "") > 1 else 1 + (p[1] == "?") for p in pieces]
    return len(open_ended) <= 1 and prod(ways) <= _MAX_WAYS
