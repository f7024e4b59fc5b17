"""What the problems of a read mean for a history: nothing may change, or only nothing be removed."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from sources.problems import Problem, may_leave_rows_out

MAX_PAGES = "max_pages"
LEFT_OUT = "left-out rows"
MANY_ROWS = 5
"""When so many rows vanish together with their pages, an outage is likelier than their removal."""
TRIES = 3
"""So many syncs with `until: seen` try the dead link of a new row, even if it lies behind known rows."""
OVERRULE = "To remove such rows, sync once with --allow-removals."
_OF_EMPTINESS = ("empty", "file")
_CAUSES = {
    "missing": "a link is dead",
    "conversion": "a value that the view tests did not convert",
    LEFT_OUT: "the wrapper may have left rows out",
}


def ruin_in(problems: Sequence[Problem], rows: int) -> Problem | None:
    """The problem by which a read counts as failed: a page cut short, or no rows and a reason to doubt it."""
    return next(
        (each for each in problems if each.kind == "cut" or (not rows and each.kind in _OF_EMPTINESS)), None
    )


def gaps_in(problems: Iterable[Problem], gaps: Iterable[set[str]], tested: set[str]) -> set[str]:
    """Why rows that the site has may not have been read. `tested` has the columns that a view filters by."""
    found = set[str]().union(*gaps)
    for each in problems:
        if may_leave_rows_out(each):
            found.add(LEFT_OUT)
        elif each.kind == "conversion" and (each.field or "").lower() in tested:
            found.add("conversion")
    return found


def in_words(gaps: Iterable[str]) -> str:
    causes = (_CAUSES.get(each, f"the read may be incomplete ({each})") for each in sorted(gaps))
    return " and ".join(causes)
