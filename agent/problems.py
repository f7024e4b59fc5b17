"""The problems of a query: as the table `_problems`, as a summary, and kept for the next query to read."""

import contextlib
import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import astuple, dataclass, field, fields
from pathlib import Path

import pyarrow as pa

from agent import formats
from agent.errors import StrictError
from sources.problems import DOUBT, TO_SETTLE, Problem, likeness
from wrappers.errors import SkiptoError
from wrappers.files import replacing

PROBLEMS = "_problems"
FORMAT = 1

_NAMES = [each.name for each in fields(Problem)]
_SCHEMA = pa.schema([(name, pa.string()) for name in _NAMES])
_KINDS_SHOWN = 5


@dataclass
class Account:
    """What a query cost and met. It is filled in even if the query fails."""

    requests: int = 0
    cache_hits: int = 0
    problems: list[Problem] = field(default_factory=list)
    complete: bool = True
    has_all_rows: bool = False
    """Whether no page failed. If so, only a broken expectation keeps the answer from being `complete`."""

    @property
    def shortfall(self) -> str:
        """What to say of an answer that is not `complete`."""
        return "The answer breaks an expectation" if self.has_all_rows else "The answer is incomplete"


@contextlib.contextmanager
def reporting(account: Account, path: Path | None) -> Iterator[None]:
    """Write the problems to a file however the block ends: CSV or JSON by its name, else JSON lines."""
    try:
        yield
    finally:
        if path:
            name = {".csv": "csv", ".json": "json"}.get(path.suffix.lower(), "jsonl")
            with replacing(path) as scratch:
                text = "".join(formats.lines(_NAMES, map(astuple, account.problems), name))
                scratch.write_bytes(text.encode(errors="replace"))


def as_table(problems: Sequence[Problem]) -> pa.Table:
    return pa.table({name: [getattr(each, name) for each in problems] for name in _NAMES}, schema=_SCHEMA)


def summary(problems: Sequence[Problem]) -> str:
    """A line for each kind of problem, with its first case."""
    return summed_up(by_kind((each, 1) for each in problems))


def by_kind(counted: Iterable[tuple[Problem, int]]) -> list[tuple[Problem, int]]:
    """The first of each kind of problem, and how many there are. Doubts come last."""
    kinds: dict[tuple[str, str | None, str, str], tuple[Problem, int]] = {}
    for each, count in counted:
        key = each.source, each.field, each.kind, likeness(each)
        first, before = kinds.get(key, (each, 0))
        kinds[key] = first, before + count
    return sorted(kinds.values(), key=lambda kind: kind[0].kind == DOUBT)


def forbid(kinds: Sequence[tuple[Problem, int]], work: str, *, strict: bool, sure: bool) -> None:
    """Raise if a query or export met what its flags do not allow."""
    if strict and (met := [kind for kind in kinds if kind[0].kind != DOUBT]):
        raise StrictError(f"The {work} met problems, which --strict does not allow:\n{summed_up(met)}")
    # An odd value is not reported again as a doubt, though it is the stronger sign.
    if sure and (met := [kind for kind in kinds if kind[0].kind in (DOUBT, "odd")]):
        raise StrictError(f"The {work} has doubts, which --sure does not allow:\n{summed_up(met)}")


def summed_up(kinds: Sequence[tuple[Problem, int]]) -> str:
    lines = []
    for first, count in kinds[:_KINDS_SHOWN]:
        place = f" ({first.url})" if first.url and first.url not in first.message else ""
        more = f" [and {count - 1:,} more like it]" if count > 1 else ""
        complaint, joint, advice = first.message.partition(TO_SETTLE)  # the label to paste ends its line
        lines.append(f"  {first.source}: {complaint}{place}{more}{joint}{advice}")
    if len(kinds) > _KINDS_SHOWN:
        lines.append(f"  ... and {len(kinds) - _KINDS_SHOWN} more kinds")
    return "\n".join(lines)


class LastProblems:
    """Those of an agent's last query. With a file, the next process can read them too."""

    def __init__(self, path: Path | None) -> None:
        self._path = path
        self._problems: Sequence[Problem] | None = None

    def read(self) -> Sequence[Problem]:
        if self._problems is not None or self._path is None or not self._path.exists():
            return self._problems or ()
        try:
            stored = json.loads(self._path.read_bytes())
            if stored["format"] > FORMAT:
                raise SkiptoError(f"{self._path} is from a newer skipto. Upgrade, or run the query again.")
            return [Problem(**each) for each in stored["problems"]]
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise SkiptoError(f"Cannot read {self._path}: {error}. Run the query again.") from error

    def write(self, problems: Sequence[Problem]) -> None:
        self._problems = tuple(problems)
        if self._path and (problems or self._path.exists()):
            # In a folder that cannot be written, the answer matters more than this note.
            with (
                contextlib.suppress(SkiptoError),
                replacing(self._path) as scratch,
                scratch.open("w") as file,
            ):
                json.dump({"format": FORMAT, "problems": problems}, file, default=_members)


def _members(problem: Problem) -> dict[str, str | None]:
    return {name: getattr(problem, name) for name in _NAMES}
