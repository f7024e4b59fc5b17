"""The check that runs in every query, on the pages that it reads."""

from __future__ import annotations

from collections.abc import Callable, Collection
from typing import TYPE_CHECKING

from sources.advice import repair_command
from sources.extraction import WrapperExtractor, is_declared_empty
from sources.health.doubts import Doubts
from sources.problems import DriftError, Problem, SourceError
from sources.sampling.groups import Group, Grouping
from wrappers.drift.verdict import Fault, Verdict
from wrappers.drift.watch import Cleared, Watch
from wrappers.tree import NodePath, Record

if TYPE_CHECKING:
    from sources.opened_source import OpenedSource
    from sources.tables.flattening import Visit

_HELD_PAGES = 32
_HELD_GROUPS = 128
"""Beyond so many, the group that was read longest ago is judged and forgotten."""
_EARLY = frozenset({64, 512, 4096})
"""A group is judged at these sizes too, so that a long crawl of a broken site ends soon."""
FEW = 4
"""Inputs with no more pages than this are also judged together: counts say little of each alone."""

_Page = tuple[Record, str, Callable[[], str]]


def onward_of(opened: OpenedSource) -> list[NodePath]:
    return [(opened.next_field,)] if opened.next_field else []


class Monitor:
    """Watches one source for one query. It does nothing for a source whose wrapper has no profile."""

    def __init__(
        self,
        opened: OpenedSource,
        paths: Collection[NodePath] | None,
        report: Callable[[Problem], None],
        fail: Callable[[SourceError], None],
    ) -> None:
        extractor = opened.extractor
        wrapper = extractor.wrapper if isinstance(extractor, WrapperExtractor) else None
        self._wrapper = wrapper if wrapper and wrapper.profile.traces else None
        self._source, self._paths, self._onward = opened.source, paths, onward_of(opened)
        self._report, self._fail = report, fail
        self._group_of = Grouping(opened)
        self._watches: dict[Group, Watch] = {}
        self._few: dict[Group, list[_Page]] = {}
        """The pages of each listed input, while they are too few to count by."""
        self._pools: dict[str, Watch] = {}
        self._holding: list[Watch] = []
        self._cleared: Cleared = set()
        self._doubts = Doubts(opened, paths)
        self._has_begun = False

    def add(self, visit: Visit, text: Callable[[], str]) -> None:
        if self._wrapper is None:
            return
        if not self._has_begun:
            self._begin()
        if is_declared_empty(self._source, visit.record, text):
            return
        self._doubts.add(visit, text)
        group = self._group_of(visit.url, visit.inputs)
        watch = self._watches.pop(group, None)
        if watch is None:
            watch = self._watch()
            if len(self._watches) == _HELD_GROUPS:
                self._close(next(iter(self._watches)))
        self._watches[group] = watch
        watch.add(visit.record, visit.url, text)
        if group.inputs and watch.pages <= FEW:
            self._few.setdefault(group, []).append((visit.record, visit.url, text))
        self._holding.append(watch)
        if len(self._holding) == _HELD_PAGES:
            for each in self._holding:
                each.count()
            self._holding.clear()
        # Counts alone must wait for the last page: the first may all lack a field by chance.
        if watch.pages in _EARLY and any(fault.shown for fault in watch.verdict().faults):
            self._close(group)

    def judge(self) -> None:
        """Give the verdict on all that was added, and start afresh."""
        self._holding.clear()
        for group in list(self._watches):
            self._close(group)
        while self._pools:
            host, pool = self._pools.popitem()
            self._tell(Group(host, ()), pool.verdict())
        for problem in self._doubts.found():
            self._report(problem)

    def _begin(self) -> None:
        self._has_begun = True
        for problem in self._doubts.learned:
            self._report(problem)
        for error in self._doubts.misfits():
            self._fail(error)

    def _watch(self) -> Watch:
        assert self._wrapper
        return Watch(self._wrapper, self._paths, onward=self._onward, cleared=self._cleared)

    def _close(self, group: Group) -> None:
        watch, pages = self._watches.pop(group), self._few.pop(group, [])
        verdict = watch.verdict()
        if pages and watch.pages <= FEW and not verdict.faults:
            pool = self._pools[group.host] = self._pools.get(group.host) or self._watch()
            for page in pages:
                pool.add(*page)
            pool.count()
        self._tell(group, verdict)

    def _tell(self, group: Group, verdict: Verdict) -> None:
        self._doubts.pass_over(verdict)
        for odd in verdict.oddities:
            self._report(Problem(odd.page, self._source.name, odd.field, "odd", odd.summary()))
        if faults := verdict.faults:
            self._fail(DriftError(self._message(group, faults), "drift", faults[0].page, faults[0].field))

    def _message(self, group: Group, faults: Collection[Fault]) -> str:
        pages = ", ".join(dict.fromkeys(fault.page for fault in faults))
        which = f" ({group})" if any(group) else ""
        return "\n".join(
            (
                f"The wrapper of {self._source.name} no longer fits its pages{which}.",
                *(f"  {line}" for fault in faults for line in fault.lines()),
                f"See {pages}",
                f"To repair it, run: {repair_command(self._source)}",
            )
        )
