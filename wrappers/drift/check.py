"""Checking pages against a wrapper: whether each is one of its pages at all, and whether its rules fit."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from functools import partial

from wrappers.drift.blocked_pages import gate_before
from wrappers.drift.notices import is_empty_search
from wrappers.drift.opinion import second_opinion
from wrappers.drift.tally import WITNESSES
from wrappers.drift.verdict import Fault, Verdict
from wrappers.drift.watch import Watch
from wrappers.errors import WrapperError
from wrappers.tree import ListNode, NodePath, Record
from wrappers.wrapper import Wrapper


def page_fault(wrapper: Wrapper, record: Record, page: str, text: str) -> Fault | None:
    """Say why a page that yields little is not one of the wrapper's at all."""
    if 2 * sum(map(bool, record.values())) > len(record):
        return None
    if (gate := gate_before(record, text, wrapper.profile)) and not _has_data(wrapper, text):
        return Fault(None, (), "blocked", page, f"has no data, and has {gate}")
    has_lists = any(isinstance(node, ListNode) for node in wrapper.nodes)
    if not wrapper.recognises(text) and not (has_lists and is_empty_search(text)):
        return Fault(
            None, (), "unrecognised", page, "has neither the data nor the template that the wrapper knows"
        )
    return None


def _has_data(wrapper: Wrapper, text: str) -> bool:
    """A new design may have a login box on every page. A login page has a heading too, but no more."""
    missed = second_opinion(wrapper, text, [node.name for node in wrapper.nodes])
    found = {path[0] for path in missed} | {name for name, held in wrapper.extract(text).items() if held}
    return bool(missed) and 2 * len(found) > len(wrapper.nodes)


def check(wrapper: Wrapper, pages: Iterable[tuple[str, str]], onward: Collection[NodePath] = ()) -> Verdict:
    """Judge `(name, text)` pairs. The first few are looked at closely, whatever their records say."""
    if not wrapper.profile.traces:
        raise WrapperError(
            "This wrapper has no profile to check pages against. Make it again with `skipto learn`."
        )
    watch = Watch(wrapper, onward=onward)
    strangers: list[Fault] = []
    count = 0
    for count, (name, text) in enumerate(pages, 1):  # noqa: B007
        record = wrapper.extract(text)
        if fault := page_fault(wrapper, record, name, text):
            strangers.append(fault)
        if not fault or fault.kind != "blocked":
            watch.add(record, name, partial(str, text), closely=watch.pages < WITNESSES)
            watch.count()
    verdict = watch.verdict()
    faults = verdict.faults or tuple(strangers[:WITNESSES])
    blocked = tuple(
        fault for fault in strangers[:WITNESSES] if fault.kind == "blocked" and fault not in faults
    )
    return Verdict(count, faults + blocked, verdict.oddities)
