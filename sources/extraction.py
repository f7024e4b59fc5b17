"""The one place where a page becomes a record: by its wrapper, or because it is JSON."""

from __future__ import annotations

import html
import json
import re
import threading
from collections.abc import Callable, Collection, Iterator
from typing import Protocol

from sources.advice import repair_command
from sources.problems import DriftError, SourceError
from sources.schema import Source
from sources.tables import shapes
from sources.tables.shapes import Shape
from wrappers.drift.blocked_pages import gate_before
from wrappers.drift.notices import Notice, is_error
from wrappers.page.phrases import says_missing as says_missing
from wrappers.tree import PLAIN, Field, NodePath, Record
from wrappers.wrapper import Wrapper

_ERROR = re.compile(r"errors?(_message)?", re.IGNORECASE)
_STATUS = re.compile(
    r"(?:\w+_)?(?:message|msg|detail|reason|status|code|success|ok|total|count)", re.IGNORECASE
)
_MESSAGE = re.compile(r"(?:\w+_)?(?:message|msg|detail|reason)", re.IGNORECASE)
_OUTCOME = re.compile(r"(?:\w+_)?(?:status|code)|(?:err|ret|status)code", re.IGNORECASE)
_OVER = re.compile(r"0|20\d|done|complete\w*|finished|end|empty|(?:zero|no)[ _]\w+", re.IGNORECASE)
_WELL = re.compile(r"\b(?:ok|success\w*)\b", re.IGNORECASE)
_FAILED = (("status", "error"), ("success", "false"), ("ok", "false"))
_NO_ERROR: tuple[object, ...] = (None, "", "false", "0", [])
_TITLE = re.compile(r"<title[^<>]*>([^<]{1,80})", re.IGNORECASE)
_USUALLY = 0.8


class Extractor(Protocol):
    @property
    def wrapper(self) -> Wrapper | None:
        """None for JSON."""

    def record(self, text: str, url: str) -> Record:
        """The page's record. Raises SourceError for a page that is not of this source's kind."""


class WrapperExtractor:
    def __init__(self, wrapper: Wrapper, source: Source, paths: Collection[NodePath] | None = None) -> None:
        """With `paths`, other nodes may be left empty. The pages that it refuses are the same."""
        self.wrapper = wrapper
        self._source = source
        self._part = None
        if paths is not None:
            plain = [(*path, PLAIN) for path in paths]  # a list of values is checked by its values
            self._part = wrapper.only([*paths, *plain, *_witnesses(wrapper, paths)])

    def record(self, text: str, url: str) -> Record:
        if self._part and speaks_for_itself(record := self._part.extract(text)):
            return record
        if speaks_for_itself(record := self.wrapper.extract(text)):
            return record
        gate = gate_before(record, text, self.wrapper.profile)
        if not gate and self.wrapper.recognises(text):
            return record
        has_lists = any(not isinstance(node, Field) for node in self.wrapper.nodes)
        if has_lists and is_declared_empty(self._source, record, lambda: text):
            return record
        notice = Notice.on(text) if has_lists and not gate else Notice(())
        if notice.is_brief and notice.says_empty:
            return record
        words = notice.wording if notice.is_brief and not notice.error else None
        empty = f"If it means that there are no rows, add `{empty_if(words)}`. " if words else ""
        title = _TITLE.search(text)
        titled = f" (its title is {' '.join(html.unescape(title[1]).split())!r})" if title else ""
        may_be_redesigned = not gate and not notice.error and bool(self.wrapper.profile.traces)
        cure = (
            f"If the site has changed, run: {repair_command(self._source)}"
            if may_be_redesigned
            else "Otherwise add it to the examples, or see whether the site has changed with `skipto check`."
        )
        raise (DriftError if may_be_redesigned else SourceError)(
            f"The wrapper of {self._source.name} does not recognise {url}{titled}"
            f"{f', which has {gate}' if gate else ''}. {empty}If it is a login or "
            "bot-check page, set `headers` or a lower `rate` under `http:`. If it needs JavaScript, set "
            f"`render: true`; if it means 'not found', `missing_if`; in an archive, leave it out with "
            f"`match`. {cure}",
            "unreadable",
            url,
        )


def speaks_for_itself(record: Record) -> bool:
    """Whether it holds what a stranger's page would not give: most of the fields, or rows."""
    held = list(filter(None, record.values()))
    return 2 * len(held) > len(record) or list in map(type, held)


def _witnesses(wrapper: Wrapper, paths: Collection[NodePath]) -> Iterator[NodePath]:
    """The fewest further nodes with which a usual page's record speaks for itself."""

    def is_usual(name: str) -> bool:
        trace = wrapper.profile.traces.get((name,))
        return trace is None or trace.found >= _USUALLY * trace.seen

    wanted = {path[0] for path in paths}
    usual = [node for node in wrapper.nodes if is_usual(node.name)]
    fields = sorted((n.name for n in usual if isinstance(n, Field)), key=lambda name: name not in wanted)
    lists = [node.name for node in usual if not isinstance(node, Field)]
    majority = len(wrapper.nodes) // 2 + 1
    if wanted.isdisjoint(lists):
        enough = fields[:majority] if len(fields) >= majority else lists[:1]
        yield from ((name,) for name in enough or [node.name for node in wrapper.nodes])


class JsonExtractor:
    """`shape` is what the tables were laid out for, and `seen` what they should be laid out for."""

    wrapper = None

    def __init__(self, shape: Shape, source: Source) -> None:
        self.shape = self.seen = shape
        self._source = source
        self._lock = threading.Lock()

    def _stated(self, wanted: str | list[str], text: str, url: str) -> Record:
        from sources import linked_data

        try:
            record, shape = linked_data.parse(text, wanted)
        except ValueError as error:
            raise SourceError(
                f"{self._source.name} cannot read {url}: {error}. If scripts build the page, set"
                " `render: true`; if it means 'not found', `missing_if`.",
                "unreadable",
                url,
            ) from error
        with self._lock:
            self.seen = shapes.widened(self.seen, shape)
        return record

    def record(self, text: str, url: str) -> Record:
        if wanted := self._source.config.jsonld:
            return self._stated(wanted, text, url)
        try:
            record, shape = shapes.parse(text)
            known = {name for name, kind in self.shape.items() if kind is not None}
            # An error object served with status 200 has none of the usual keys.
            if known and shape and not known & shape.keys():
                raise ValueError(f"it has none of the usual keys, only {', '.join(list(shape)[:5])}")
            if _reports_error(record, self.shape) and not says_missing(text, self._source.config.empty_if):
                raise ValueError(f"it reports an error, {' '.join(text[:200].split())}")
            if self._source.config.next and 0 < len(messages_in(record)) == len(record):
                raise ValueError(f"it has only a message, {' '.join(text[:200].split())}")
            with self._lock:
                self.seen = shapes.widened(self.seen, shape)
        except ValueError as error:
            raise SourceError(
                f"{url} is not the JSON that {self._source.name} expects: {error}. A source of HTML pages "
                "needs `examples:` or `wrapper:`; for a reply that means 'not found', set `missing_if`.",
                "unreadable",
                url,
            ) from error
        return record


def is_error_reply(record: Record) -> bool:
    """Whether a first JSON reply reports an error in place of data."""
    return _reports_error(record, {})


def _reports_error(record: Record, usual: Shape) -> bool:
    """A message counts only where it is new, or stands nearly alone: it may be a record's own text."""
    errors = errors_in(record)
    errors += [
        name
        for name, value in record.items()
        if _STATUS.fullmatch(name)
        and isinstance(value, str)
        and ((usual and name not in usual) or is_bare(record))
        if is_error(value) or (name, value) in _FAILED
    ]
    return bool(errors) and not any(
        value for name, value in record.items() if isinstance(value, list) and name not in errors
    )


def errors_in(record: Record) -> list[str]:
    """The keys under which a JSON reply holds errors."""
    return [name for name, value in record.items() if _ERROR.fullmatch(name) and value not in _NO_ERROR]


def new_statuses(record: Record, before: Record) -> tuple[str, ...]:
    """The statuses that the reply before did not have, unless they say that all is well or over."""
    said = (value for name, value in record.items() if _OUTCOME.fullmatch(name) and value != before.get(name))
    texts = (value for value in said if value and isinstance(value, str))
    return tuple(value for value in texts if not _WELL.search(value) and not _OVER.fullmatch(value))


def is_bare(record: Record) -> bool:
    """Whether a JSON reply holds nothing but remarks on itself."""
    return all(_STATUS.fullmatch(name) for name, value in record.items() if value)


def messages_in(record: Record) -> tuple[str, ...]:
    """What a JSON reply says of itself, other than that all is well."""
    said = (value for name, value in record.items() if _MESSAGE.fullmatch(name) and isinstance(value, str))
    return tuple(value for value in said if value and not _WELL.search(value))


def is_declared_empty(source: Source, record: Record, text: Callable[[], str]) -> bool:
    """Whether a page has no rows, and the source's `empty_if` says that this is right."""
    phrases = source.config.empty_if
    if not phrases or any(value and isinstance(value, list) for value in record.values()):
        return False
    return says_missing(text(), phrases)


def empty_if(words: str) -> str:
    """The line of the config that makes a page with these words one without rows."""
    return f"empty_if: {json.dumps(words, ensure_ascii=False)}"
