"""A job is the unit of crawling: a saved page, or a chain of live ones."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple, Protocol, TypeAlias

from sources.problems import Problem, SourceError
from sources.tables.flattening import Visit
from wrappers.tree import Record


class Read(NamedTuple):
    """A page that was read. `text` gives it again, should its record raise suspicion."""

    visit: Visit
    text: Callable[[], str]
    whole: Record | None = None
    """The record of all that text, if the visit has only the rows that were new on it."""


Outcome: TypeAlias = Read | Problem | SourceError
"""A page's record, something that is worth a remark, or the reason why rows are missing."""


class Job(Protocol):
    @property
    def host(self) -> str | None:
        """Jobs of one host share its workers. A job without one needs none, and runs at once."""

    def run(self) -> Iterator[Outcome]:
        """Reads a page each time it is advanced. May raise SourceError."""

    def is_cached(self) -> bool:
        """Whether its first page needs no request."""

    def may_wait(self) -> bool:
        """Whether it may wait for the network. If not, a thread would only slow it."""


@dataclass(frozen=True)
class Settled:
    """A job whose outcome is known without reading anything."""

    outcome: Outcome
    host: None = None

    def run(self) -> Iterator[Outcome]:
        yield self.outcome

    def is_cached(self) -> bool:
        return True

    def may_wait(self) -> bool:
        return False


def outcomes(job: Job) -> Iterator[Outcome]:
    """What the job gives, ending with its failure if it fails."""
    try:
        yield from job.run()
    except SourceError as error:
        yield error
