"""What can go wrong with a source: errors that stop a query, and problems that it reports."""

from dataclasses import dataclass

from wrappers.drift.verdict import DRIFT_EXIT
from wrappers.errors import SkiptoError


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
