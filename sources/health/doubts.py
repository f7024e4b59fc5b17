"""A source's doubts as problems: those that learning left, and those that a query finds."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urlsplit
from urllib.request import url2pathname

from sources.config.model import NextButton, SitemapPages
from sources.files import File
from sources.problems import DOUBT, ROWS_LEFT_OUT, TO_SETTLE, Problem, SourceError
from sources.web.urls import is_web
from wrappers.doubt import MISFIT, Doubt
from wrappers.drift.doubter import Doubter, is_used
from wrappers.tree import NodePath, dotted
from wrappers.wrapper import Wrapper

if TYPE_CHECKING:
    from sources.opened_source import OpenedSource
    from sources.tables.flattening import Visit
    from wrappers.drift.verdict import Verdict

_OF_LOST_ROWS = frozenset({"left_out", "between", "sub_heading", "rival_list", "empty"})


def entry(page: str, label: str) -> str:
    """One line of an examples file."""
    return f'- {{"page": {json.dumps(page, ensure_ascii=False)}, "data": {label}}}'


class Doubts:
    """Of the nodes at `paths`, and the lists around them. None stands for all."""

    def __init__(self, opened: OpenedSource, paths: Collection[NodePath] | None) -> None:
        self._source, config = opened.source, opened.source.config
        self._wrapper = wrapper = opened.extractor.wrapper or Wrapper(())
        self._folder = (
            self._source.folder / Path(config.examples or config.wrapper or "").expanduser()
        ).parent
        self._examples = config.examples or f"the examples of {config.wrapper}"
        self._examples += "" if config.examples else " and learn again"
        optional = [(name,) for name in (opened.next_field,) if name]
        self._doubter = Doubter(wrapper, paths, optional)
        self._names = {path: dotted(wrapper.nodes, path) for path in wrapper.profile.expectations}
        own = [doubt for doubt in wrapper.profile.doubts if is_used(doubt.path, paths)]
        self._misfits = [doubt for doubt in own if doubt.sign == MISFIT]
        self.learned = [self._learned(doubt) for doubt in own if doubt.sign != MISFIT]
        """The problems that hold whatever pages are read."""
        self._told = {(doubt.path, self._url(doubt.page), doubt.value) for doubt in own}
        self._broken = {doubt.path for doubt in self._misfits}
        self._odd: set[tuple[NodePath, str]] = set()

    def misfits(self) -> Iterator[SourceError]:
        for doubt in self._misfits:
            field = dotted(self._wrapper.nodes, doubt.path)
            yield SourceError(
                f"The wrapper of {self._source.name} does not give the labels of {field}, so its values "
                f"cannot be trusted. {doubt.message} Correct that label in {self._examples}, "
                "or edit the rule by hand. Queries that do not use the field still work.",
                DOUBT,
                field=field,
            )

    def add(self, visit: Visit, text: Callable[[], str]) -> None:
        self._doubter.add(visit.record, visit.url, text)

    def pass_over(self, verdict: Verdict) -> None:
        """What the drift check reports is no doubt as well."""
        self._broken |= {fault.path for fault in verdict.faults}
        for odd in verdict.oddities:
            self._odd |= {(odd.path, value) for value in odd.new or [""]}

    def found(self) -> Iterator[Problem]:
        """The new doubts on the pages that were added since the last call."""
        for doubt in self._doubter.take(self._is_told):
            advice = self._advice(doubt.label, self._name(doubt.page)) if doubt.label else ""
            yield self._problem(doubt, doubt.page, self._names[doubt.path], advice)

    def _is_told(self, path: NodePath, page: str, value: str) -> bool:
        is_broken = any(path[: len(each)] == each for each in self._broken)
        return is_broken or (path, value) in self._odd or (path, page, value) in self._told

    def _learned(self, doubt: Doubt) -> Problem:
        field = dotted(self._wrapper.nodes, doubt.path)
        advice = self._advice(doubt.label, doubt.page) if doubt.label else ""
        if not advice and doubt.sign not in ("count", "empty"):  # these say what to do
            advice = f"{TO_SETTLE}label the page that `skipto suggest` names in {self._examples}."
        return self._problem(doubt, self._url(doubt.page), field, advice)

    def _problem(self, doubt: Doubt, url: str | None, field: str, advice: str) -> Problem:
        is_short = doubt.sign in _OF_LOST_ROWS or (doubt.sign == "count" and "longer than" in doubt.message)
        message = f"{field}: {ROWS_LEFT_OUT * is_short}{doubt.message}{advice}"
        return Problem(url, self._source.name, field, DOUBT, message)

    def _name(self, url: str) -> str | None:
        """Name a page as an example would. Nothing names one behind a form or button, or in an archive."""
        config = self._source.config
        if url.startswith("file:") and (file := Path(url2pathname(urlsplit(url).path))).is_file():
            return Path(os.path.relpath(file, self._folder) if config.examples else file).as_posix()
        is_linked = self._source.follow or isinstance(config.pages, list | SitemapPages)
        return url if is_web(url) and is_linked and not isinstance(config.next, NextButton) else None

    def _advice(self, label: str, page: str | None) -> str:
        first = "" if page else "save the page as page.html, "
        return (
            f"{TO_SETTLE}{first}correct this label if need be, and add it to {self._examples}: "
            f"{entry(page or 'page.html', label)}"
        )

    def _url(self, page: str) -> str | None:
        """Learning names a file as the examples do."""
        if not page or is_web(page):
            return page or None
        return File(page, os.path.normpath(self._folder.absolute() / Path(page).expanduser())).url
