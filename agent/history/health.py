"""What the problems of a read mean for a history: nothing may change, or only nothing be removed."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from sources.problems import Problem

MAX_PAGES = "max_pages"
_OF_EMPTINESS = ("empty", "file")


def leaves_rows_out(problem: Problem) -> bool:
    """Whether it is a doubt about rows that the wrapper passed over."""
    return problem.kind == "doubt" and "left out" in problem.message


def ruin_in(problems: Sequence[Problem], rows: int) -> Problem | None:
    """The problem by which a read counts as failed: a page cut short, or no rows and a reason to doubt it."""
    return next(
        (each for each in problems if each.kind == "cut" or (not rows and each.kind in _OF_EMPTINESS)), None
    )


def gaps_in(problems: Iterable[Problem], gaps: Iterable[set[str]], tested: set[str]) -> set[str]:
    """Why rows that the site has may not have been read. `tested` has the columns that a view filters by."""
    found = set[str]().union(*gaps)
    for each in problems:
        if leaves_rows_out(each):
            found.add("left-out rows")
        elif each.kind == "conversion" and (each.field or "").lower() in tested:
            found.add("conversion")
    return found
