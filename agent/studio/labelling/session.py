"""One source being labelled: its worksheet, its history, and the wrapper that its labels give now."""

import threading
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace

from agent.studio.errors import StudioError
from agent.studio.files.project import Project
from agent.studio.files.worksheet import Work, Worksheet, keep, text_of
from agent.studio.labelling.editing import PageLabels
from agent.studio.labelling.marks import Branch, Row, data_of, row_of, tree_of
from agent.studio.labelling.pins import with_fewest_pins
from agent.studio.labelling.places import Places
from sources.problems import SourceError
from wrappers.doubt import MISFIT, Doubt
from wrappers.errors import SkiptoError
from wrappers.example import Example
from wrappers.learner import Learned, learn_wrapper
from wrappers.report import reports
from wrappers.samples import spread
from wrappers.suggestion import Suggestion, suggest
from wrappers.tree import NodePath, Record
from wrappers.wrapper import Wrapper

# Highlights must follow a label at once, so fewer unlabelled pages are studied than when saving.
_STUDIED = 6
_STUDIED_SIZE = 400_000
_RANKED_SIZE = 20_000_000
_TOKENISED = 8
_UNDO = 200
_ATTEMPTS = 6


@dataclass(frozen=True)
class Attempt:
    """What came of learning from some labels."""

    learned: Learned | None = None
    failure: str | None = None
    doubts: tuple[Doubt, ...] = ()
    """Each names its page as the worksheet does."""

    @property
    def wrapper(self) -> Wrapper | None:
        return self.learned.wrapper if self.learned else None

    @property
    def misfits(self) -> set[NodePath]:
        """The nodes whose rules do not give all of their labels."""
        doubts = self.wrapper.profile.doubts if self.wrapper else ()
        return {doubt.path for doubt in doubts if doubt.sign == MISFIT}


class Change:
    """The work as an action edits it. `pages` are the labels of every page that has some."""

    def __init__(self, session: "LabelSession") -> None:
        self._session = session
        self.work = session.sheet.work.model_copy(deep=True)
        self.pages = {page: row_of(data) for page, data in self.work.labels.items()}

    def on(self, page: str) -> PageLabels:
        """One page's labels, with their places. They are changed in place."""
        places = self._session.places(page)
        read = places.read(self._session.wrapper)
        labels = places.settle(self.pages.setdefault(page, {}), read)
        return PageLabels(places, labels, read, self.tree())

    def tree(self) -> dict[NodePath, Branch]:
        return tree_of(self.pages.values())

    def branch(self, path: NodePath) -> Branch:
        if path not in (tree := self.tree()):
            raise StudioError(f"There is no field {'.'.join(path)} any more. Reload the studio.")
        return tree[path]

    def result_tree(self) -> dict[NodePath, Branch]:
        return tree_of(map(row_of, self.result.labels.values()))

    def learned(self) -> Attempt:
        """Learn from the labels as they stand, or refuse the change if they cannot be learned."""
        attempt = self._session.attempt_for(self.result.labels)
        if attempt.failure and not self._session.attempt.failure:
            raise StudioError(
                f"That label does not go with the others, so nothing changed. {attempt.failure}"
            )
        return attempt

    @property
    def result(self) -> Work:
        labels = {page: data for page, row in self.pages.items() if (data := data_of(row))}
        return self.work.model_copy(update={"labels": labels})


class LabelSession:
    """Hold `lock` while using it."""

    def __init__(self, project: Project, sheet: Worksheet) -> None:
        self.project = project
        self.sheet = sheet
        self.lock = threading.RLock()
        self.past: list[Work] = []
        self.future: list[Work] = []
        self._places: dict[str, Places] = {}
        self._attempts: dict[str, Attempt] = {}
        self.raised: list[Doubt] = []
        """The doubts that were brought here from a query's problems."""
        self.note: str | None = None
        """What the user is told once of the last action."""

    def update(self, **changes: object) -> None:
        """Change the worksheet on disk first, so that nothing is shown that a restart would lose."""
        sheet = self.sheet.model_copy(update=changes)
        keep(self.project, sheet)
        self.sheet = sheet

    @contextmanager
    def changing(self) -> Iterator[Change]:
        """One step that can be undone. If the block fails, nothing has changed."""
        change, before = Change(self), self.sheet.work
        yield change
        if change.result != before:
            self.update(work=change.result)
            self.past, self.future = [*self.past, before][-_UNDO:], []

    def travel(self, *, back: bool) -> None:
        """Undo or redo, and show the page that it changes."""
        source, other = (self.past, self.future) if back else (self.future, self.past)
        if source:
            now, then = self.sheet.work, source[-1]
            changed = [page for page in self.sheet.pages if now.labels.get(page) != then.labels.get(page)]
            self.update(work=then, shown=changed[0] if len(changed) == 1 else self.sheet.shown)
            source.pop()
            other.append(now)

    def places(self, page: str) -> Places:
        if page not in self.sheet.pages:
            raise StudioError(f"{page} is no longer a page of {self.sheet.name}. Reload the studio.")
        text, known = text_of(self.project, page), self._places.pop(page, None)
        places = known if known and known.text == text else Places(text, self.sheet.pages[page].url)
        self._places = dict([*self._places.items(), (page, places)][-_TOKENISED:])
        return places

    def rows(self) -> list[Row]:
        return list(map(row_of, self.sheet.work.labels.values()))

    def title(self, page: str) -> str:
        return self.sheet.pages[page].url or "/".join(page.split("/")[-2:])

    @property
    def attempt(self) -> Attempt:
        return self.attempt_for(self.sheet.work.labels)

    def attempt_for(self, labels: dict[str, Record]) -> Attempt:
        basis = repr((labels, list(self.sheet.pages), self.sheet.wildcards, self.sheet.wrapper_stamp))
        try:
            attempt = self._attempts.pop(basis, None) or (self._attempt(labels) if labels else Attempt())
        except SkiptoError as error:
            attempt = Attempt(failure=str(error))
        self._attempts = dict([*self._attempts.items(), (basis, attempt)][-_ATTEMPTS:])
        return attempt

    @property
    def wrapper(self) -> Wrapper | None:
        return self.attempt.wrapper

    def ranking(self) -> Callable[[], list[Suggestion]]:
        """A function, which needs no lock, that ranks the unlabelled pages by what a label would teach."""
        wrapper, pages = (
            self.wrapper,
            self._unlabelled(self.sheet.work.labels, len(self.sheet.pages), _RANKED_SIZE),
        )
        return lambda: suggest(wrapper, pages) if wrapper else []

    def labels_to_save(self) -> dict[str, Record]:
        wrapper = self.wrapper
        if wrapper is None:
            raise StudioError(
                self.attempt.failure or "There is nothing to save yet. Click a value on the page."
            )
        change = Change(self)
        pages = {page: change.on(page) for page in self.sheet.work.labels}
        others = [text for _, text in self._studied(pages)]
        return with_fewest_pins(pages, others, wrapper, lambda labels: self._learn(labels).wrapper)

    def _attempt(self, labels: dict[str, Record]) -> Attempt:
        learned = self._learn(labels)
        return Attempt(self._as_saved(learned, labels), doubts=learned.wrapper.profile.doubts)

    def _learn(self, labels: dict[str, Record]) -> Learned:
        examples = [
            Example(text_of(self.project, page), data, page, self.sheet.pages[page].url)
            for page, data in labels.items()
        ]
        return learn_wrapper(examples, self._studied(labels), wildcards=self.sheet.wildcards)

    def _as_saved(self, learned: Learned, labels: dict[str, Record]) -> Learned:
        """Until a label changes, show the wrapper that queries use. It may have seen more, or a repair."""
        sheet = self.sheet
        if not (sheet.wrapper_file and sheet.saved and sheet.saved.labels == labels):
            return learned
        saved = Wrapper.load(self.project.path(sheet.wrapper_file))
        pages = [*labels, *(page for page, _ in self._studied(labels))]
        records = [saved.extract(text_of(self.project, page)) for page in pages]
        same = {node.name for node in saved.nodes if node in learned.wrapper.nodes}
        own = [report for report in reports(saved, records) if report.path[0] not in same]
        return replace(
            learned, wrapper=saved, reports=(*(r for r in learned.reports if r.path[0] in same), *own)
        )

    def _studied(self, labelled: Collection[str]) -> Iterator[tuple[str, str]]:
        return self._unlabelled(labelled, _STUDIED, _STUDIED_SIZE)

    def _unlabelled(self, labelled: Collection[str], count: int, size: int) -> Iterator[tuple[str, str]]:
        for page in spread([each for each in self.sheet.pages if each not in labelled], count):
            with suppress(SourceError):  # it teaches nothing, and showing it says why
                text = text_of(self.project, page)
                yield page, text
                if (size := size - len(text)) < 0:
                    return
