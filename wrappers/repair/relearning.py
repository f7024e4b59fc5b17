"""Repairing a wrapper: label the changed pages by its profile, and learn from those labels."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from wrappers.drift.check import check, page_fault
from wrappers.drift.merging import reshaped, unions
from wrappers.drift.profiling import profile_of
from wrappers.drift.verdict import Verdict
from wrappers.errors import ExampleError, SkiptoError
from wrappers.example import Example
from wrappers.labelling.known.finder import Finder
from wrappers.learner import MAX_LABELLED_SIZE, learn_wrapper
from wrappers.profile import FieldProfile
from wrappers.ranking.shapes import Shape
from wrappers.repair.changes import Change, changes_of
from wrappers.repair.proposal import Proposal, bears_out, first_rows, propose
from wrappers.tree import Field, Node, NodePath, Record, dotted, values_at, walk, with_node
from wrappers.wrapper import Wrapper

MAX_PAGES = 60
"""No more new pages are read, and no more old ones."""
_STUDIED = 5
_STUDIED_SIZE = 1_500_000
_ROUNDS = 3
_FEW_ROWS = 4


class RepairError(SkiptoError):
    """A wrapper needs no repair, or cannot be repaired without a label."""


@dataclass(frozen=True)
class Repair:
    """`wrapper` is None if nothing was broken, or while `unsure` names a field and why it needs a label.

    `examples` are the labels that were found, for a person to accept or correct.
    """

    verdict: Verdict
    wrapper: Wrapper | None = None
    changes: tuple[Change, ...] = ()
    unsure: tuple[tuple[str, str], ...] = ()
    examples: tuple[Example, ...] = ()
    unseen: tuple[str, ...] = ()
    """Fields that no new page seems to have. They keep their old rules, untried."""


def repair(
    wrapper: Wrapper,
    pages: Iterable[tuple[str, str]],
    old_pages: Iterable[str] = (),
    corrections: Sequence[Example] = (),
    progress: Callable[[str], None] | None = None,
    onward: Collection[NodePath] = (),
) -> Repair:
    """Mend a wrapper for `(name, text)` pairs. `corrections` are a person's labels, and are trusted."""
    say = progress or (lambda _: None)
    named = {example.text: example.name for example in corrections}
    named |= {text: name for name, text in islice(pages, MAX_PAGES) if text not in named}
    records = {text: wrapper.extract(text) for text in named}
    say(f"Checking {len(named)} pages")
    texts = sorted(named, key=lambda text: _filled(wrapper, records[text]))
    verdict = check(wrapper, ((named[text], text) for text in texts), onward)
    blocked = [
        f for text in texts if (f := page_fault(wrapper, records[text], text, text)) and f.kind == "blocked"
    ]
    texts = [
        text for text in texts if len(text) <= MAX_LABELLED_SIZE and all(f.page != text for f in blocked)
    ]
    given = _given(wrapper, corrections)
    if not texts or not (verdict.faults or given):
        return Repair(verdict, unseen=_unseen(wrapper, texts))
    faults = [fault for fault in (*verdict.faults, *verdict.oddities) if fault.path]
    faults = [fault for fault in faults if fault in verdict.faults or fault.new or fault.shown]
    broken = {fault.path[0] for fault in faults} | given
    if not broken:
        broken = {node.name for node in wrapper.nodes}
    archive = {text: wrapper.extract(text) for text in islice(old_pages, MAX_PAGES) if text not in named}
    recalled = _recalled(
        wrapper, archive.values(), [records[text] for text in texts], {f.path for f in faults}
    )
    # An optional field that is on none of the new pages may have moved too.
    silent = {
        n.name for n in wrapper.nodes if n.rule and not any(record[n.name] for record in records.values())
    }
    accused = {fault.page for fault in faults}
    studied = _affordable(sorted(texts, key=lambda text: named[text] not in accused))

    say(f"Looking for {', '.join(sorted(broken))}")
    finder = Finder(wrapper, studied, broken | silent, recalled)
    proposal = propose(
        wrapper,
        finder,
        broken - given,
        (silent - broken) | _strayed(wrapper, finder, [records[text] for text in studied]) - given,
    )
    examples = _examples(proposal, studied, named, corrections)
    if proposal.unsure:
        return Repair(verdict, unsure=tuple(proposal.unsure.items()), examples=examples)
    found = examples[len(corrections) :]
    learned, examples = _learn(wrapper, examples, texts, named, recalled, say)
    if isinstance(learned, dict):
        # A few found labels may be a little off, where the rule that the first rows teach is not.
        fewer = (*corrections, *(replace(each, data=first_rows(each.data, _FEW_ROWS)) for each in found))
        again = _learn(wrapper, fewer, texts, named, recalled, say) if fewer != examples else None
        if again and isinstance(again[0], Wrapper) and all(bears_out(again[0], each) for each in found):
            learned, examples = again
    if isinstance(learned, dict):
        return Repair(verdict, unsure=tuple(learned.items()), examples=examples)
    mended, kept = _assembled(wrapper, learned, texts, archive)
    # The old profile is the judge: the new one would agree with whatever was learned.
    judge = replace(mended, profile=wrapper.profile)
    left = check(judge, ((named[text], text) for text in texts), onward).faults
    unsure = {
        f.field: f"after relearning it still {f.reason}" for f in left if f.field and f.path[0] not in given
    }
    if unsure:
        return Repair(verdict, unsure=tuple(unsure.items()), examples=examples)
    changes = tuple(changes_of(wrapper, mended, studied, kept))
    return Repair(verdict, mended, changes, (), examples, _unseen(mended, texts))


def _unseen(wrapper: Wrapper, texts: Sequence[str]) -> tuple[str, ...]:
    records, nodes = list(map(wrapper.extract, texts)), wrapper.nodes
    empty = (
        path for path, _ in walk(nodes) if not any(any(values_at(nodes, each, path)) for each in records)
    )
    return tuple(dict.fromkeys(dotted(nodes, path) for path in empty))


def _filled(wrapper: Wrapper, record: Record) -> int:
    return sum(any(values_at(wrapper.nodes, record, path)) for path, _ in walk(wrapper.nodes))


def _strayed(wrapper: Wrapper, finder: Finder, records: Sequence[Record]) -> set[str]:
    """Name the fields that used to agree with the pages' metadata, and now give something else."""
    return {
        node.name
        for node in wrapper.nodes
        if (stated := finder.of_subject(node.name))
        and stated.isdisjoint(record[node.name] for record in records)
    }


def _given(wrapper: Wrapper, corrections: Sequence[Example]) -> set[str]:
    names = [node.name for node in wrapper.nodes]
    for example in corrections:
        if not isinstance(example.data, Mapping) or not set(example.data) <= set(names):
            raise ExampleError(
                f"The labels for {example.name} must be fields of the wrapper: {', '.join(names)}."
            )
    return {name for example in corrections for name in example.data}


def _recalled(
    wrapper: Wrapper, old: Iterable[Record], new: Sequence[Record], faulty: set[NodePath]
) -> dict[NodePath, list[str]]:
    """Collect each field's values on old pages and, if it is sound, on new ones."""
    old = list(old)
    return {
        path: [
            value
            for record in (*old, *(() if path in faulty else new))
            for value in values_at(wrapper.nodes, record, path)
            if value
        ]
        for path, node in walk(wrapper.nodes)
        if isinstance(node, Field)
    }


def _affordable(texts: Sequence[str]) -> list[str]:
    sizes = [sum(map(len, texts[:count])) for count in range(_STUDIED)]
    return [text for text, before in zip(texts, sizes, strict=False) if before < _STUDIED_SIZE]


def _examples(
    proposal: Proposal, texts: Sequence[str], named: dict[str, str], corrections: Sequence[Example]
) -> tuple[Example, ...]:
    found = [
        Example(text, data, named[text]) for text, data in zip(texts, proposal.labels, strict=True) if data
    ]
    return (*corrections, *found)


def _learn(
    wrapper: Wrapper,
    examples: tuple[Example, ...],
    texts: Sequence[str],
    named: dict[str, str],
    recalled: dict[NodePath, list[str]],
    say: Callable[[str], None],
) -> tuple[Wrapper | dict[str, str], tuple[Example, ...]]:
    """Learn, then label pages of any further layout that the rules miss. Failing, say why for each field."""
    plain = replace(wrapper, profile=replace(wrapper.profile, replaced=()))
    tried = {(example.text, name) for example in examples for name in example.data}
    for last in (*[False] * (_ROUNDS - 1), True):
        try:
            learned = learn_wrapper(
                examples, texts, wildcards=wrapper.wildcards, previous=plain, progress=say, raw=wrapper.raw
            )
        except ExampleError as error:
            return {name: str(error) for example in examples for name in example.data}, examples
        if wrong := {
            r.name: r.doubts[0] for r in learned.reports if r.doubts and r.doubts[0] in learned.misfits
        }:
            return wrong, examples
        more: list[Example] = []
        for node in () if last else learned.wrapper.nodes:
            lacking = [text for text in texts if not _read(node, text) and (text, node.name) not in tried]
            if lacking := _affordable(lacking)[:2]:
                proposal = propose(
                    wrapper, Finder(wrapper, lacking, [node.name], recalled), set(), {node.name}
                )
                more += _examples(proposal, lacking, named, ())
                tried |= {(text, node.name) for text in lacking}
        if not more:
            break
        examples += tuple(more)
    return learned.wrapper, examples


def _read(node: Node, text: str) -> object:
    return Wrapper((node,)).extract(text)[node.name]


def _assembled(
    wrapper: Wrapper, learned: Wrapper, texts: Sequence[str], archive: dict[str, Record]
) -> tuple[Wrapper, set[str]]:
    """Put the new nodes in the old tree. Also name those that kept their old rules as disjuncts."""
    new = {node.name: node for node in learned.nodes}
    nodes, kept = [], set()
    for old in wrapper.nodes:
        node = _with_sound_fields(reshaped(new.get(old.name, old), old), old, texts)
        if node != old:
            wanted = {text: _read(node, text) or _unless_wrong(old, text, texts, node) for text in texts}
            wanted |= {text: record[old.name] for text, record in archive.items()}
            for union in unions(old, node):
                if all(_read(union, text) == value for text, value in wanted.items()) and (
                    archive or union.rule[: len(old.rule)] == old.rule
                ):
                    node = union
                    kept.add(old.name)
                    break
        nodes.append(node)
    mended = replace(wrapper, nodes=tuple(nodes), template=learned.template)
    fresh = profile_of(mended, texts[::-1], [mended.extract(text) for text in texts[::-1]])
    traces = {path: _blended(trace, wrapper.profile.traces.get(path)) for path, trace in fresh.traces.items()}
    before = {node.name: node for node in wrapper.nodes if node.name in new}
    before |= {node.name: node for node in wrapper.profile.replaced}
    return replace(
        mended,
        rivals=tuple(pair for pair in wrapper.rivals if pair[0][0] not in new) + learned.rivals,
        profile=replace(
            fresh,
            traces=traces,
            replaced=tuple(before.values()),
            doubts=tuple(doubt for doubt in wrapper.profile.doubts if doubt.path[0] not in new),
            expectations={
                path: each for path, each in wrapper.profile.expectations.items() if path[0] not in new
            },
        ),
    ), kept


def _with_sound_fields(node: Node, old: Node, texts: Sequence[str]) -> Node:
    """Keep a list's old rule for each field that it still reads: that rule has met more layouts."""

    def values(tree: Node, path: NodePath) -> list[object]:
        read = Wrapper((tree,))
        return [value for text in texts for value in values_at((tree,), read.extract(text), path)]

    for path, was in walk((old,)) if node != old else ():
        if len(path) > 1 and isinstance(was, Field):
            (trial,) = with_node((node,), path, was)
            now, then = values(node, path), values(trial, path)
            if (
                len(now) == len(then)
                and any(now)
                and all(a in (b, None) for a, b in zip(now, then, strict=True))
            ):
                gained = [str(b) for a, b in zip(now, then, strict=True) if b and not a]
                shape = Shape([str(value) for value in now if value][:50])
                node = trial if all(shape.fit(value) > 0.6 for value in gained) else node
    return node


def _unless_wrong(old: Node, text: str, texts: Sequence[str], new: Node) -> object:
    """On a page that the new rules miss, the old ones may be right: if they never contradict the new."""
    pairs = ((_read(old, each), _read(new, each)) for each in texts)
    return _read(old if all(a == b or not a or not b for a, b in pairs) else new, text)


def _blended(new: FieldProfile, old: FieldProfile | None) -> FieldProfile:
    """A few new pages show the markup; what the old ones showed of the values still holds."""
    if not old or not new.found:
        return old or new
    lengths = (*new.lengths, *old.lengths)
    return replace(
        new,
        seen=new.seen + old.seen,
        found=new.found + old.found,
        samples=tuple(dict.fromkeys((*new.samples[:16], *old.samples)))[:24],
        lengths=(min(lengths), max(lengths)) if lengths else (),
        distinct=max(new.distinct, old.distinct),
    )
