"""What can go wrong with a source: errors that stop a query, and problems that it reports."""

import re
from dataclasses import dataclass

from wrappers.drift.verdict import DRIFT_EXIT
from wrappers.errors import SkiptoError
from wrappers.ranking.patterns import pattern_of

DOUBT = "doubt"
"""The kind of a problem that says that the wrapper may have read a page wrongly."""
TO_SETTLE = " To settle it, "
"""In a doubt's message, what stands between the complaint and the advice."""
ROWS_LEFT_OUT = "Rows may be missing. "
"""What follows the field's name in the message of such a doubt."""
_VALUE = re.compile(r'"(.*)"', re.DOTALL)
_COUNT = re.compile(r" \([\d,]+ more like it\)")


class ConfigError(SkiptoError):
    """The registration is malformed, or does not fit the wrapper or file that it names."""


class SourceError(SkiptoError):
    """Rows are missing because something could not be read. A partial query goes on without them."""

    def __init__(
        self, message: str, kind: str = "fetch", url: str | None = None, field: str | None = None
    ) -> None:
        super().__init__(message)
        self.kind = kind
        self.url = url
        self.field = field


class DriftError(SourceError):
    """A source's wrapper no longer fits its pages."""

    exit_code = DRIFT_EXIT


class ShapeChanged(SkiptoError):
    """A JSON source held keys or types that its tables lacked. They have them now: plan the query again."""


class ChainChanged(ShapeChanged):
    """Rows that a lazy read gave from the store have changed on the site. The query starts again likewise."""


class Cancelled(SkiptoError):
    """The query was stopped from outside."""


@dataclass(frozen=True)
class Problem:
    """One row of `_problems`."""

    url: str | None
    source: str
    field: str | None
    kind: str
    message: str


def likeness(problem: Problem) -> str:
    """What doubts of one field share if one label settles them: the complaint, whatever its value."""
    if problem.kind != DOUBT:
        return ""
    complaint = _COUNT.sub("", problem.message.partition(TO_SETTLE)[0])
    words = _VALUE.sub("", complaint)
    value = _VALUE.search(complaint) if "pattern" in words else None
    return words + pattern_of(value[1]) if value else words


def may_leave_rows_out(problem: Problem) -> bool:
    """Whether it says that a page may have rows that the wrapper did not read."""
    return problem.message.startswith(f"{problem.field}: {ROWS_LEFT_OUT}")
