"""Holding back the removals that a read does not prove.

They are taken out of the comparison's table `_differences`.
"""

from __future__ import annotations

from collections.abc import Iterator

from agent.history.health import MANY_ROWS, OVERRULE, in_words
from agent.history.pages import mark_of
from agent.history.reading import Snapshot
from agent.history.sites import Survey
from agent.mediator.database import Transaction, quoted
from agent.mediator.versions import SiteState
from sources.problems import Problem

_NAMED = 3


class Removals:
    """Those of one site."""

    def __init__(self, transaction: Transaction, survey: Survey, snapshot: Snapshot) -> None:
        self._transaction, self._survey, self._snapshot = transaction, survey, snapshot
        self._own = f"FROM _differences WHERE {survey.is_of(snapshot.site)}"
        self._gone = f"{self._own} AND _change = 'removed'"

    def seem_cut_off(self, before: SiteState) -> bool:
        """Whether the list has lost over a page of rows and ends with a full page, as if its pager broke."""
        lengths = self._snapshot.pages.lengths
        if set(lengths) != {before.page_rows} or len(lengths) >= before.pages:
            return False
        lost = self._count(self._gone) - self._count(f"{self._own} AND _change = 'added'")
        return lost >= max(MANY_ROWS, before.page_rows + 1)

    def hold_back(self, is_cut_off: bool) -> Iterator[Problem]:
        snapshot = self._snapshot
        if not (count := self._count(self._gone)):
            return
        if snapshot.gaps or is_cut_off:
            self._transaction.run(f"DELETE {self._gone}")
            cause = in_words(snapshot.gaps) or "the list ends sooner than it did, and with a full page"
            yield self._problem(
                f"{self._rows(count)} could not be found, but nothing is removed, since {cause}."
            )
        elif shown := self._still_shown():
            own = f"{self._gone} AND rowid IN ({', '.join(map(str, shown))})"
            key = ", ".join(map(quoted, self._survey.listed_key or self._survey.key))
            first = self._transaction.run(
                f"SELECT rowid, concat_ws(' ', {key}) {own} ORDER BY 2 LIMIT {_NAMED}"
            )
            self._transaction.run(f"DELETE {own}")
            names, url = ", ".join(repr(name) for _, name in first), shown[first[0][0]]
            yield self._problem(
                f"The wrapper leaves out {self._rows(len(shown))} that the site still shows. Not removed: "
                f"{names}{', ...' * (len(shown) > _NAMED)}. Add the first, on {url}, to the examples.",
                url,
            )

    def _still_shown(self) -> dict[int, str]:
        snapshot, key = self._snapshot, self._survey.key
        if not (snapshot.marks and snapshot.listing):
            return {}
        rows = {}
        for row, *values in self._transaction.run(
            f"SELECT rowid, {', '.join(map(quoted, snapshot.marks))} {self._gone}"
        ):
            marks = (
                mark_of(value, is_link=is_link, is_key=name in key)
                for (name, is_link), value in zip(snapshot.marks.items(), values, strict=True)
            )
            rows[row] = list(filter(None, marks))
        return snapshot.pages.showing(rows, snapshot.listing)

    def _count(self, rows: str) -> int:
        return int(self._transaction.run(f"SELECT count(*) {rows}")[0][0])

    def _problem(self, message: str, url: str | None = None) -> Problem:
        return Problem(url, self._survey.history.table, None, "history", f"{message} {OVERRULE}")

    def _rows(self, count: int) -> str:
        return f"{count:,} row{'s' * (count != 1)} of {self._snapshot.site}"
