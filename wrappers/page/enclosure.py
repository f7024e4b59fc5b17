"""Whether a `<` stands in the open, or inside a comment, a script, a style sheet or an attribute's value.

Tokenising up to it would tell, at the cost of a parse. Two cheaper proofs nearly always do: over a
short way, that nothing which hides a `<` begins; over a long way, that the last of each kind has ended.
Where neither holds, the markup is read exactly from the nearest place that is certain.
"""

import re

from wrappers.page.leaps import last_comment
from wrappers.page.markup import COMMENT, TAG

_HIDING_MARKUP = re.compile(r"<(?:!--(?![^<>]*+(?<=--)>)|[sS](?ai:cript|tyle))").search
_HIDING_VALUE = re.compile(r"""=\s*+(?:"[^"<]*+|'[^'<]*+)<""").search
_HIDING_END = re.compile(r"--!?>|</[sS](?ai:cript|tyle)").search
_LAST_RAW_TAG = re.compile(r"(?s).*<(/?)[sS](?ai:(cript)|tyle)").match
_LAST_SCRIPT_TAG = re.compile(r"(?s).*<(/?)[sS](?ai:(cript))").match
_MARKUP_OR_ANGLE = re.compile(f"{COMMENT}|{TAG}|<").finditer

_SHORT_WAY = 512
_NEARBY = 1024
_MAX_LOOKAHEAD = 8192
_MAX_RETREATS = 4
_MAX_MILESTONES = 32


class Enclosures:
    """What is known of one text. Each `<` from `open_from` to `open_to`, inclusive, is in the open."""

    __slots__ = ("_milestones", "list_ends", "open_from", "open_to", "text")

    def __init__(self, text: str) -> None:
        self.text = text
        self.open_from = self.open_to = 0
        self.list_ends: dict[tuple[str, int], int] = {}
        """Where each list that is never closed ends, by its name and the start of its content."""
        self._milestones: list[int] = []

    def outermost(self, lo: int, angle: int) -> int:
        """Return where the markup that hides the `<` at `angle` begins, or `angle` if none does.

        `lo` is a place before it that lies between tokens. The cost is linear in the way from there.
        """
        if self.open_from <= lo <= self.open_to + _SHORT_WAY:
            lo = self.open_to
        else:
            self.open_from = self.open_to = lo
        if angle <= lo:
            return angle
        run = lo - self.open_from
        if angle - lo < _SHORT_WAY + run:
            # Looking ahead by as much as has been plain so far settles a long list in a few searches.
            certain = self.open_to = _plain_until(self.text, lo, angle + 1 + min(run, _MAX_LOOKAHEAD))
            if angle <= certain:
                return angle
            start = _read_to(self.text, certain, angle)
        else:
            start = _read_to(self.text, self._certain(lo, angle), angle)
            if len(self._milestones) < _MAX_MILESTONES:
                self._milestones.append(start)
        self.open_from = self.open_to = start
        return start

    def _certain(self, lo: int, angle: int) -> int:
        """Return a place at or before `angle` that is surely in the open. Fields often lie together."""
        for milestone in self._milestones:
            if lo < milestone <= angle:
                lo = milestone
            elif (
                angle < milestone < angle + _NEARBY
                and not _HIDING_END(self.text, angle, milestone)
                and open_quote(self.text, lo, angle) < 0
            ):
                return angle
        return _retreat(self.text, lo, angle)


def open_quote(text: str, lo: int, angle: int) -> int:
    """Return where a value that may still be open at `angle` begins, or -1 if surely none is."""
    for quote in "\"'":
        at = text.rfind(quote, lo, angle)
        if at > lo and (text[at - 1] == "=" or (text[at - 1].isspace() and _spaced(text, at))):
            return at
    return -1


def _spaced(text: str, quote: int) -> bool:
    return text[quote - 2] == "=" or text[quote - 2].isspace()


def _plain_until(text: str, lo: int, hi: int) -> int:
    """Return the last `<` up to which nothing is hidden, or `lo`."""
    if found := _HIDING_MARKUP(text, lo, hi):
        hi = found.start() + 1
    if found := _HIDING_VALUE(text, lo, hi):
        hi = found.start()
    return max(lo, text.rfind("<", lo, hi))


def _retreat(text: str, lo: int, angle: int) -> int:
    """Return a place at or before `angle` that is surely in the open."""
    for _ in range(_MAX_RETREATS):
        if angle <= lo:
            break
        opener = _opener(text, lo, angle)
        if opener < 0:
            return angle
        angle = text.rfind("<", lo, opener + 1)
    return lo


def _opener(text: str, lo: int, angle: int) -> int:
    """Return where something that may hide `angle` begins, or -1."""
    raw = _LAST_RAW_TAG(text, lo, angle)
    while raw:
        at = raw.start(1) - 1
        if not raw[1]:
            return at
        if (quote := open_quote(text, lo, at)) >= 0:  # An end tag in a start tag's value ends nothing.
            return quote
        # </style> ends no script, but </script> ends a style sheet.
        raw = None if raw[2] else _LAST_SCRIPT_TAG(text, lo, at)
    at = last_comment(text, lo, angle)
    if at >= 0 and text.find("-->", at, angle) < 0:
        return at
    return open_quote(text, lo, angle)


def _read_to(text: str, lo: int, angle: int) -> int:
    if lo == angle:
        return angle
    return next(markup.start() for markup in _MARKUP_OR_ANGLE(text, lo) if markup.end() > angle)
