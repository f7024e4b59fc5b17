"""Rules to and from the paper's notation: `SkipTo(Phone :) SkipInto(<b>)`."""

import re
from collections.abc import Mapping, Sequence
from difflib import get_close_matches

from wrappers.errors import WrapperError
from wrappers.page.app_data import FRAMEWORKS
from wrappers.page.grid import header_key
from wrappers.page.markup import FILLED_IN_FEEDS, VOID, attributes, tag_name
from wrappers.rules.columns import POSITION
from wrappers.rules.syntax import (
    COLUMN_OPS,
    Disjunct,
    Landmark,
    Op,
    Rule,
    Step,
    Steps,
    Tag,
    Terminal,
    Wildcard,
)
from wrappers.rules.terminals import BUILT_IN, SPACES, is_tag, tokens_of

_CALL = re.compile(r"\s*+([A-Za-z]++)\(")
_WORD = re.compile(
    r"""\s*+(?:(?P<close>\))|(?P<tag></?[a-zA-Z](?:[^<>"']|"[^"]*+"|'[^']*+')*+>)"""
    r"""|"(?P<double>[^"]++)"|'(?P<single>[^']++)'|(?P<bare>[^\s()<"']++))"""
)
_MAX_STEPS = 100
_NAMES = {name: Wildcard(name) for name in BUILT_IN} | {space.name: space for space in SPACES}


def write_steps(steps: Steps, wildcards: Mapping[str, object] | None = None) -> str:
    return " ".join(f"{step.op}({_write_argument(step, wildcards)})" for step in steps)


def _write_argument(step: Step, wildcards: Mapping[str, object] | None) -> str:
    if step.op in COLUMN_OPS:
        return " ".join(name if POSITION.fullmatch(name) else f'"{name}"' for name in map(str, step.landmark))
    return write_landmark(step.landmark, wildcards)


def write_landmark(landmark: Landmark, wildcards: Mapping[str, object] | None = None) -> str:
    return " ".join(_write_terminal(terminal, wildcards or {}) for terminal in landmark)


def describe(rule: Rule, wildcards: Mapping[str, object] | None = None) -> list[str]:
    """One line for each disjunct, for people."""
    lines = [_describe(disjunct, wildcards) for disjunct in rule]
    return lines if len(lines) < 2 else [f"either {lines[0]}", *(f"or {line}" for line in lines[1:])]


def _describe(disjunct: Disjunct, wildcards: Mapping[str, object] | None) -> str:
    start, end = (write_steps(steps, wildcards) for steps in disjunct)
    return f"{start or 'from the start'} ... {end}" if end else start or "from the start"


def _write_terminal(terminal: Terminal, wildcards: Mapping[str, object]) -> str:
    if isinstance(terminal, Wildcard):
        return terminal.name
    if isinstance(terminal, Tag):
        return f"<{' '.join([terminal.name, *(f'{k}={_quoted(v)}' for k, v in terminal.attributes)])}>"
    needs_quotes = terminal in _NAMES or terminal in wildcards or terminal in "()<\"'"
    return _quoted(terminal) if needs_quotes else terminal


def _quoted(text: str) -> str:
    return f"'{text}'" if '"' in text else f'"{text}"'


def read_steps(text: str, allowed: Sequence[Op], wildcards: Mapping[str, Terminal] | None = None) -> Steps:
    names = {**_NAMES, **(wildcards or {})}
    steps: list[Step] = []
    at, text = 0, text.rstrip()
    while at < len(text):
        call = _CALL.match(text, at)
        if not call:
            raise _fault(text, at, "expected a step, such as SkipTo(<b>)")
        if call[1] not in allowed:
            near = get_close_matches(call[1], allowed, 1)
            cure = f"did you mean {near[0]}?" if near else f"use {', '.join(allowed)}"
            raise _fault(text, call.start(1), f"{call[1]} is no step here; {cure}")
        op, landmark, at = Op(call[1]), list[Terminal](), call.end()
        while (word := _WORD.match(text, at)) and not word["close"]:
            if op in COLUMN_OPS:
                name = word[0].strip()
                landmark.append(name if POSITION.fullmatch(name) else header_key(name))
            else:
                landmark += _read_terminals(word, names, whole=op in (Op.ATTRIBUTE, Op.JSON, Op.APP_DATA))
            at = word.end()
        if not word:
            raise _fault(text, at, 'expected a token or ")"; put ( ) < and quotation marks in quotes')
        steps.append(Step(op, tuple(landmark)))
        if len(steps) > _MAX_STEPS:
            raise _fault(text, call.start(1), f"a rule has at most {_MAX_STEPS} steps")
        if complaint := _complaint(steps[-1]):
            raise _fault(text, call.start(1), complaint)
        at = word.end()
    return tuple(steps)


def _read_terminals(word: re.Match[str], names: Mapping[str, Terminal], *, whole: bool) -> list[Terminal]:
    if tag := word["tag"]:
        terminal = _read_tag(tag)
        again = _WORD.fullmatch(_write_terminal(terminal, {}))
        if not (again and again["tag"] and _read_tag(again["tag"]) == terminal):
            raise _fault(word.string, word.start("tag"), 'write a tag as <name attribute="value">')
        return [terminal]
    text = word["bare"] or word["double"] or word["single"]
    if whole:
        return [text.lower()]
    return [names[text]] if word["bare"] in names else [*tokens_of(text)]


def _read_tag(tag: str) -> Tag:
    return Tag(tag_name(tag), tuple(sorted(attributes(tag).items())))


def _complaint(step: Step) -> str | None:
    op, landmark = step
    if op is Op.IMAGE:
        return "Image takes nothing" if landmark else None
    if op in COLUMN_OPS:
        is_named = all(name and not POSITION.fullmatch(str(name)) for name in landmark)
        is_sound = landmark and (is_named or (len(landmark) == 1 and landmark[0]))
        return None if is_sound else f'{op} takes headers, such as "Date filed", or a position, such as #3'
    if op is Op.APP_DATA:
        return None if len(landmark) == 1 and landmark[0] in FRAMEWORKS else "AppData takes next or nuxt"
    if not landmark:
        return f"{op} needs a landmark"
    last = landmark[-1]
    element = last.name if isinstance(last, Tag) and not last.name.startswith("/") else None
    if any(isinstance(terminal, str) and is_tag(terminal) for terminal in landmark):
        return "write a tag without quotes around it"
    if len(landmark) > 1 and any(terminal in SPACES for terminal in landmark):
        return "Newline, Gap and Space stand alone in a landmark"
    if op in (Op.INTO, Op.INTO_EACH, Op.CLOSE, Op.ROW, Op.ABOVE) and (
        not element or element in VOID - FILLED_IN_FEEDS
    ):
        return f"{op} ends with the start tag of an element that has content, such as <li>"
    if op in (Op.CLOSE, Op.ATTRIBUTE, Op.JSON) and len(landmark) > 1:
        return f"{op} takes one word or tag"
    if op is Op.ATTRIBUTE and not isinstance(last, str):
        return "Attribute takes a name, such as href"
    if op is Op.JSON and not isinstance(last, str) and element != "script":
        return "Json takes a <script> tag or the name of an attribute"
    return None


def _fault(text: str, at: int, complaint: str) -> WrapperError:
    return WrapperError(f"at column {at + 1} of `{text[:200]}`: {complaint}")
