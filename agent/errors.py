"""What can go wrong with a query."""

from sources.problems import Cancelled
from wrappers.errors import SkiptoError


class QueryError(SkiptoError):
    """The SQL is malformed, names something that does not exist, or failed while it ran."""


class UnknownTable(QueryError):
    """DuckDB looked for a table that has not been declared to it."""

    def __init__(self, message: str, table: str) -> None:
        super().__init__(message)
        self.table = table


class UnknownColumn(QueryError):
    """`table` is what the query wrote before the column's name, if anything."""

    def __init__(self, message: str, column: str, table: str | None) -> None:
        super().__init__(message)
        self.column = column
        self.table = table


class UnboundInput(QueryError):
    """A source needs a value for an input, and the query gives none."""


class Forbidden(QueryError):
    """A stranger's SQL tries more than reading the config's tables."""


class TimedOut(Cancelled):
    """A query to a server used up its time."""


class StrictError(SkiptoError):
    """A strict query met a problem."""


class ExpectationError(SkiptoError):
    """Rows that were read break a rule under `expect:`."""


class ExportError(SkiptoError):
    """An export cannot be written, or would replace what is not its own."""


class ProblemWarning(UserWarning):
    """A query was answered, but met problems. `result.problems` lists them."""
