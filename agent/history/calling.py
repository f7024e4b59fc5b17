"""A sync for a Python caller: its changes as a result, and its problems as a warning or an error."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from pathlib import Path

from agent import formats
from agent.errors import ProblemWarning, QueryError
from agent.history.changes import Changes
from agent.history.files import verify_outputs
from agent.history.syncing import Outcome, sync
from agent.mediator.answering import Mediator, Request
from agent.problems import reporting, summary
from agent.result import Result
from wrappers.errors import SkiptoError


class BadKeys(SkiptoError):
    """A site had NULL or repeated keys. `result` has the changes of the others, which are stored."""

    result: Result


def synced(
    mediator: Mediator,
    names: Sequence[str],
    request: Request,
    *,
    allow_removals: bool,
    output: Path | None,
    format: str | None,
    verbatim: bool,
    problems: Path | None,
) -> Result:
    if format and output is None:
        raise QueryError("`format` is that of the file `output`. Give both, or neither.")
    verify_outputs(mediator.catalog, output, problems)
    form = output and formats.format_for(output, format, formats.OF_CHANGES)

    def save(changes: Changes) -> None:
        if output and form:
            changes.save(output, form, verbatim=verbatim)

    outcome = Outcome()
    with (
        reporting(outcome.account, problems),
        sync(mediator, names, request, outcome, save, allow_removals=allow_removals) as changes,
    ):
        result = Result(changes.rows(), outcome.account)
    if outcome.key_errors:
        error = BadKeys("\n".join(each.message for each in outcome.key_errors))
        error.result = result
        raise error
    if result.problems:
        state = "The sync met problems" if result.complete else "Some sites were not synced"
        warnings.warn(
            f"{state}; see result.problems.\n{summary(result.problems)}", ProblemWarning, stacklevel=3
        )
    return result
