"""A disjunct as one regular expression, for a value that lies a short way ahead.

If a shortcut matches, its only group is what the disjunct extracts. It gives up at a script, an oddly
written tag, a long way, or an end tag that may or may not close an element that it has entered.
"""

from collections.abc import Iterable
from typing import NamedTuple

from wrappers.page.markup import BETWEEN, TAG_REST
from wrappers.rules.apply import element_of
from wrappers.rules.patterns import (
    NAME,
    NoPatternError,
    enders,
    openers,
    passing,
    require,
    tags,
    token_pattern,
    up_to_attribute,
)
from wrappers.rules.syntax import Disjunct, Landmark, Op, Steps, Tag, Wildcard

_MAX_PASSED = 64
_CONTENT = r"""["']?+((?<=")[^"]*+(?=")|(?<=')[^']*+(?=')|(?<==)[^\s<>"']++(?=[\s>]))"""


class Shortcut(NamedTuple):
    pattern: str
    is_attribute: bool = False
    """Whether the group is an attribute's value as written, and not markup."""


def shortcut(disjunct: Disjunct, inside: Iterable[str] = ()) -> Shortcut | None:
    """Compile a disjunct that begins right after the start tags of the elements `inside`."""
    try:
        return _shortcut(*disjunct, list(inside))
    except NoPatternError:
        return None


def _shortcut(start: Steps, end: Steps, inside: list[str]) -> Shortcut:
    pattern = ""
    for at, (op, landmark) in enumerate(start):
        require(op in (Op.TO, Op.UNTIL, Op.INTO))
        ahead = [step.op for step in start[at:]]
        # Only the element entered last can end the value, so only there does the depth matter.
        depth_matters = Op.INTO not in ahead and Op.ATTRIBUTE not in ahead
        skip, match = _skip_to(landmark, enders(inside) | openers(inside[-1:] * depth_matters))
        if op is not Op.UNTIL and not end and ahead[1:] == [Op.ATTRIBUTE]:
            if not isinstance(landmark[-1], Tag) or landmark[-1].name.startswith("/"):
                raise NoPatternError
            name = up_to_attribute(str(start[-1].landmark[0]))
            fits = match[-1] if landmark[-1].attributes else token_pattern(landmark[-1]).maybe
            last = f"(?={fits})<{NAME}{name}={_CONTENT}"
            return Shortcut(pattern + skip + BETWEEN.join([*match[:-1], last]), is_attribute=True)
        pattern += skip + (f"(?={BETWEEN.join(match)})" if op is Op.UNTIL else BETWEEN.join(match))
        if op is Op.INTO:
            inside.append(element_of(landmark))
    return Shortcut(f"{pattern}({_extent(end, inside)})")


def _extent(end: Steps, inside: list[str]) -> str:
    """Match a value. It runs to the first of its stops, or of the ends of the elements around it."""
    if [step.op for step in end] == [Op.UNTIL]:
        skip, match = _skip_to(end[0].landmark, enders(inside))
        return f"{skip}(?={BETWEEN.join(match)})"
    require(all(op in (Op.STOP, Op.CLOSE) and len(landmark) == 1 for op, landmark in end))
    closed = inside[-1:] + [element_of(landmark) for op, landmark in end if op is Op.CLOSE]
    stops = [token_pattern(landmark[0]) for op, landmark in end if op is Op.STOP]
    if not closed and not stops:
        return "(?s:.*+)"
    bounds, at_stop = enders(inside + closed), [stop.edge + stop.surely for stop in stops]
    ends = [r"\Z", *at_stop, *[tags(enders(closed))] * bool(closed)]
    extent = f"{passing(stops, bounds | openers(closed))}(?={'|'.join(ends)})"
    if stops and openers(closed):  # A stop that comes before any end tag holds, however deep it lies.
        return f"{extent}|{passing(stops, bounds)}(?={'|'.join(at_stop)})"
    return extent


def _skip_to(landmark: Landmark, bounds: frozenset[str]) -> tuple[str, list[str]]:
    """Give the skip to a landmark, and the patterns of its tokens. Neither passes the tags `bounds`."""
    first, *rest = tokens = [token_pattern(terminal) for terminal in landmark]
    require(not any(token.names & bounds for token in tokens))
    if rest:
        whole = first.maybe + TAG_REST * bool(first.names)
        is_of_fixed_extent = not isinstance(landmark[0], Wildcard) or first.names
        first = first._replace(maybe=whole + BETWEEN + rest[0].maybe) if is_of_fixed_extent else first
    skip = passing([first], bounds, f"{{0,{_MAX_PASSED}}}") + first.edge
    return skip, [token.surely for token in tokens]
