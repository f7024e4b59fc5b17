"""A disjunct as one regular expression, for a value that lies a short way ahead.

A shortcut is sound but not complete: if it matches, its only group is what the disjunct extracts.
It gives up at a script, an oddly written tag, a nested element or a long way, and then the steps
run one by one. So each skip halts at the first place where its landmark *may* match, and the
match goes on only if it *surely* does.
"""

import re
from collections.abc import Callable, Iterable
from typing import NamedTuple

from wrappers.rules.apply import element_of
from wrappers.rules.syntax import Disjunct, Landmark, Op, Steps, Tag, Terminal, Wildcard
from wrappers.rules.terminals import tokens_of
from wrappers.text.markup import BETWEEN, BLOCKS, COMMENT, HEADINGS, NAME_END, TAG_REST, closing
from wrappers.text.spelling import any_case, any_of

_MAX_PASSED = 64
_NAME = r"""[^\s/<>="']++"""
_VALUE = r"""(?:"[^"]*+"|'[^']*+'|[^\s<>"']++(?=[\s>]))"""
_CONTENT = r"""["']?+((?<=")[^"]*+(?=")|(?<=')[^']*+(?=')|(?<==)[^\s<>"']++(?=[\s>]))"""
_REGULAR = rf"(?:\s++{_NAME}(?:={_VALUE})?+)*+\s*+/?>"
"""The rest of a tag whose attributes can be read in only one way."""
_WORD_START, _WORD_END = r"(?<![\w&#])", r"(?![^\W\d_])"
_WILDCARDS = {
    Wildcard("Numeric"): (r"\d", r"\d++"),
    Wildcard("Capitalized"): (r"A-Z\x80-\U0010ffff", f"[A-Z][a-zA-Z]*+{_WORD_END}"),
    Wildcard("Alphabetic"): (r"a-zA-Z\x80-\U0010ffff", f"[a-zA-Z]++{_WORD_END}"),
}
_TAG_WILDCARDS = {
    Wildcard("BlockTag"): BLOCKS | {f"/{name}" for name in BLOCKS},
    Wildcard("Heading"): HEADINGS,
}


class Shortcut(NamedTuple):
    pattern: str
    is_attribute: bool = False
    """Whether the group is an attribute's value as written, and not markup."""


class _NoShortcutError(Exception):
    """The disjunct holds something that only its steps can do."""


class _Token(NamedTuple):
    """A terminal's patterns. A tag has `names`; anything else has `initials`, as a character class."""

    maybe: str
    surely: str
    names: frozenset[str] = frozenset()
    initials: str = ""
    edge: str = ""
    """Shows that a token begins here, after a skip through text."""


def shortcut(disjunct: Disjunct, inside: Iterable[str] = ()) -> Shortcut | None:
    """Compile a disjunct that begins right after the start tags of the elements `inside`."""
    try:
        return _shortcut(*disjunct, list(inside))
    except _NoShortcutError:
        return None


def sure_tag(tag: Tag) -> Callable[[str], object] | None:
    """Compile a test that is quicker than the tag's own, and accepts nearly all that it does."""
    try:
        return re.compile(_token(tag).surely).match if tag.attributes else None
    except _NoShortcutError:
        return None


def _shortcut(start: Steps, end: Steps, inside: list[str]) -> Shortcut:
    pattern = ""
    for at, (op, landmark) in enumerate(start):
        _require(op in (Op.TO, Op.UNTIL, Op.INTO))
        skip, match = _skip_to(landmark, inside, nests=op is Op.INTO)
        if op is not Op.UNTIL and not end and [step.op for step in start[at + 1 :]] == [Op.ATTRIBUTE]:
            if not isinstance(landmark[-1], Tag) or landmark[-1].name.startswith("/"):
                raise _NoShortcutError
            name = _attribute(str(start[-1].landmark[0]))
            fits = match[-1] if landmark[-1].attributes else _token(landmark[-1]).maybe
            last = f"(?={fits})<{_NAME}{name}={_CONTENT}"
            return Shortcut(pattern + skip + BETWEEN.join([*match[:-1], last]), is_attribute=True)
        pattern += skip + (f"(?={BETWEEN.join(match)})" if op is Op.UNTIL else BETWEEN.join(match))
        if op is Op.INTO:
            inside.append(element_of(landmark))
    return Shortcut(f"{pattern}({_extent(end, inside)})")


def _extent(end: Steps, inside: list[str]) -> str:
    """Match a value. It runs to the first of its stops, or of the ends of the elements around it."""
    if [step.op for step in end] == [Op.UNTIL]:
        skip, match = _skip_to(end[0].landmark, inside)
        return f"{skip}(?={BETWEEN.join(match)})"
    _require(all(op in (Op.STOP, Op.CLOSE) and len(landmark) == 1 for op, landmark in end))
    inside = inside + [element_of(landmark) for op, landmark in end if op is Op.CLOSE]
    stops = [_token(landmark[0]) for op, landmark in end if op is Op.STOP]
    if not inside and not stops:
        return "(?s:.*+)"
    openers, enders = _bounds(inside)
    ends = [r"\Z", *(stop.edge + stop.surely for stop in stops), *[_tags(enders)] * bool(enders)]
    extent = f"{_passing(stops, openers | enders)}(?={'|'.join(ends)})"
    if stops and openers:  # A stop that comes before any end tag holds, however deep it lies.
        return f"{extent}|{_passing(stops, enders)}(?={'|'.join(ends[1 : 1 + len(stops)])})"
    return extent


def _skip_to(landmark: Landmark, inside: list[str], *, nests: bool = False) -> tuple[str, list[str]]:
    """Give the skip to a landmark, and the patterns of its tokens. Neither leaves the elements `inside`."""
    first, *rest = tokens = [_token(terminal) for terminal in landmark]
    openers, enders = _bounds(inside)
    bounds = openers | enders
    # An element may be entered inside one of its own name, since its end tag comes first.
    is_nested = nests and set(inside) == tokens[-1].names and not tokens[-1].names & enders
    _require(not any(token.names & bounds for token in (tokens[:-1] if is_nested else tokens)))
    if rest:
        whole = first.maybe + TAG_REST * bool(first.names)
        is_of_fixed_extent = not isinstance(landmark[0], Wildcard) or first.names
        first = first._replace(maybe=whole + BETWEEN + rest[0].maybe) if is_of_fixed_extent else first
    skip = _passing([first], bounds, f"{{0,{_MAX_PASSED}}}") + first.edge
    return skip, [token.surely for token in tokens]


def _passing(stops: list[_Token], bounds: frozenset[str], times: str = "*") -> str:
    """Match text and markup up to a bound, a script, or where a stop may match."""
    words = [stop for stop in stops if stop.initials]
    text = f"[^<{''.join(stop.initials for stop in words)}]*+"
    halts = [stop.maybe for stop in stops if stop.names] + [_tags(bounds)] * bool(bounds)
    halts = [halt.removeprefix("<") for halt in halts] + ["[sS](?ai:cript|tyle)"]
    ways = [f"<(?!{'|'.join(halts)})/?[a-zA-Z]{TAG_REST}", COMMENT]
    if words:
        ways.append(f"(?!{'|'.join(stop.maybe for stop in words)})[^<]")
    return f"{text}(?:(?:{'|'.join(ways)}){text}){times}+"


def _bounds(inside: list[str]) -> tuple[frozenset[str], frozenset[str]]:
    """Give the tags that open a nesting in one of these elements, and those that end one of them."""
    openers, enders = set[str](), set[str]()
    for name in inside:
        _require(name.isascii())
        nesting, ending = closing(name)
        openers |= nesting
        enders |= ending | {f"/{one}" for one in nesting | ending}
    return frozenset(openers), frozenset(enders)


def _tags(names: frozenset[str]) -> str:
    """Match the beginning of these tags, of which end tags are spelled `/b`."""
    ends = {name[1:] for name in names if name[0] == "/"}
    starts = {name for name in names if name[0] != "/"}
    kinds = {"/?": starts & ends, "/": ends - starts, "": starts - ends}
    return f"<(?:{'|'.join(slash + any_of(kind) for slash, kind in kinds.items() if kind)}){NAME_END}"


def _token(terminal: Terminal) -> _Token:
    if isinstance(terminal, str):
        word = re.escape(terminal)
        _require(tokens_of(terminal) == [terminal] and terminal not in "&#;<")
        if tokens_of(terminal * 2) == [terminal] * 2:  # Punctuation, an entity or an unspaced letter.
            return _Token(word, word, initials=re.escape(terminal[0]))
        end = r"(?!\d)" if terminal.isdecimal() else _WORD_END
        return _Token(word, word + end, initials=re.escape(terminal[0]), edge=_WORD_START)
    if isinstance(terminal, Wildcard) and terminal in _WILDCARDS:
        initials, surely = _WILDCARDS[terminal]
        return _Token(f"[{initials}]", surely, initials=initials, edge=_WORD_START)
    if isinstance(terminal, Wildcard):
        _require(terminal in _TAG_WILDCARDS)
        head = _tags(names := _TAG_WILDCARDS[terminal])
        return _Token(head, head + TAG_REST, names)
    _require(terminal.name.isascii() and terminal.name not in ("script", "style"))
    head = _tags(names := frozenset({terminal.name}))
    if not terminal.attributes:
        return _Token(head, head + TAG_REST, names)
    _require(not terminal.name.startswith("/"))
    tests = "".join(f"(?={test})" for pair in terminal.attributes for test in _tests(*pair))
    return _Token(f"{head}(?>{tests}|(?!{_REGULAR}))", head + tests + _REGULAR, names)


def _tests(name: str, value: str) -> list[str]:
    """Give patterns that all match the rest of a regular tag if and only if it has this attribute."""
    attribute = _attribute(name)
    if value == "*" and name != "class":
        return [attribute]
    tests = []
    for word in (value.split() or [""]) if name == "class" else [value]:
        stem = word.removesuffix("*")
        _require(re.fullmatch(r"""[^\s<>"']+""", stem))
        forms = []
        for quote in ('"', "'", ""):
            before = rf"(?:[^\s{quote}]*+\s)*?" if quote and name == "class" else ""
            after = f"[\\s{quote}]" if quote and name == "class" else quote or r"[\s>]"
            forms.append(quote + before + re.escape(stem) + after * (stem == word))
        tests.append(f"{attribute}=(?:{'|'.join(forms)})")
    return tests


def _attribute(name: str) -> str:
    """Match the rest of a regular tag, up to the end of its first attribute's name that is this."""
    _require(re.fullmatch(r"[a-z][-a-z0-9_:.]*", name))
    wanted = rf"{any_case(name)}(?![^\s/>=])"
    return rf"(?:\s++(?!{wanted}){_NAME}(?:={_VALUE})?+)*+\s++{wanted}"


def _require(condition: object) -> None:
    if not condition:
        raise _NoShortcutError
