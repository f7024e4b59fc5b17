"""From labelled and unlabelled pages to a wrapper."""

from __future__ import annotations

import gc
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import combinations, islice

from wrappers.doubt import Doubt
from wrappers.drift.harmless import with_harmless_signs
from wrappers.drift.merging import with_repairs
from wrappers.drift.profiling import profile_of
from wrappers.errors import ExampleError
from wrappers.example import Example
from wrappers.extraction import items_of, read_record
from wrappers.induction.doubting import doubts_of
from wrappers.induction.hierarchy import Labelled, Outcome, has_twins, learn_nodes
from wrappers.induction.rivals import rivals_of
from wrappers.induction.setting import Setting
from wrappers.induction.signs import expectation
from wrappers.induction.template import template_of
from wrappers.induction.verifying import misfits, refuse_swapped
from wrappers.labelling.labels import (
    NotOnPageError,
    check_agreement,
    data_words,
    infer_tree,
    read_labels,
    values_in,
)
from wrappers.labelling.locating import Locator
from wrappers.page.inert import as_shown
from wrappers.page.markup import LINK_ATTRIBUTES
from wrappers.report import Report, reports
from wrappers.rules.interpreted import Page
from wrappers.rules.regions import Region, whole
from wrappers.rules.spans import page_of, span_of
from wrappers.rules.syntax import Op, Step
from wrappers.rules.terminals import user_wildcards
from wrappers.samples import affordable, spread
from wrappers.suggestion import suggest
from wrappers.tree import Field, ListNode, Node, NodePath, Record, dotted, values_at, walk, with_node
from wrappers.values.inference import Languages, infer_field
from wrappers.values.locales import page_language
from wrappers.wrapper import Wrapper

MAX_UNLABELLED = 200
"""No more unlabelled pages are read. Most are only extracted from; a sample is studied."""
MAX_LABELLED_SIZE = 8_000_000
_READ_SIZE = 40_000_000
_STUDIED = 12
_HARD_PAGES = 8


@dataclass(frozen=True)
class Learned:
    """`misfits` are labels that the wrapper does not reproduce; they stand among the doubts too."""

    wrapper: Wrapper
    reports: tuple[Report, ...]
    misfits: tuple[str, ...]
    unlabelled: int


def learn_wrapper(
    examples: Sequence[Example],
    unlabelled: Iterable[str | tuple[str, str]] = (),
    *,
    wildcards: Mapping[str, list[str] | str] | None = None,
    previous: Wrapper | None = None,
    progress: Callable[[str], None] | None = None,
    raw: bool = False,
    plain_stalker: bool = False,
) -> Learned:
    """Learn, and say how it went. Fields of a `previous` wrapper keep their types and repairs.

    An unlabelled page is its text, or its name and its text.
    """
    with collector_paused():
        own = user_wildcards(wildcards or {})
        raw, rows = _located(
            examples, raw=raw or bool(previous and previous.raw and previous.profile.replaced)
        )
        setting = Setting(tuple(own.values()), data_words([row for _, row in rows]), plain_stalker)
        names = {example.text: example.name for example in examples}
        others = _read(unlabelled, names)
        names |= others
        pages = {page_of(parent): example.name for (parent, _), example in zip(rows, examples, strict=True)}
        studied: list[Region] = []
        outcomes: dict[NodePath, Outcome] = {}
        tree = infer_tree([row for _, row in rows])

        def induce(nodes: Sequence[Node], texts: Sequence[str]) -> Wrapper:
            if progress:
                progress(f"Learning from {len(rows)} labelled and {len(studied) + len(texts)} other pages")
            more = {Page(text if raw else as_shown(text)): names[text] for text in texts}
            pages.update(more)
            studied.extend(map(whole, more))
            outcomes.update(_by_path(learn_nodes(nodes, rows, studied, setting)))
            rivals = tuple(
                (path, rival) for path, outcome in outcomes.items() for rival in rivals_of(outcome)
            )
            learned = tuple(outcomes[node.name,].node for node in tree)
            return Wrapper(learned, dict(wildcards or {}), rivals=rivals, raw=raw)

        sample = affordable(spread(list(others), _STUDIED))
        wrapper = induce(tree, sample)
        troubled, hard = _hard_pages(wrapper, [text for text in others if text not in sample])
        if hard:
            wrapper = induce([node for node in tree if node.name in troubled or has_twins(node, rows)], hard)
        refuse_swapped(wrapper.nodes, rows)
        records = [wrapper.extract(text) for text in names]
        typed = _typed(wrapper.nodes, records, set(map(page_language, names)), previous)
        template = template_of(list(pages), _list_extents(wrapper.nodes, rows[0].parent), setting)
        wrapper = replace(wrapper, nodes=typed, template=template)
        wrong = _misfits(wrapper.nodes, rows)
        doubts = doubts_of(
            wrapper.nodes,
            outcomes,
            list(zip(names.values(), records, strict=True)),
            lambda at: pages[_outermost(at)],
        )
        profile = replace(
            profile_of(wrapper, list(names), records),
            doubts=(*wrong, *doubts),
            expectations={
                path: expectation(each.field_rule) for path, each in outcomes.items() if each.field_rule
            },
        )
        wrapper = with_harmless_signs(replace(wrapper, profile=profile), records, pages)
        said = tuple(reports(wrapper, records))
        if previous and previous.profile.replaced:
            wrapper, said = _keep_repairs(wrapper, said, previous, rows)
        return Learned(wrapper, said, tuple(doubt.message for doubt in wrong), len(others))


def _outermost(region: Region) -> Page:
    page = page_of(region)
    while page.host:
        page = page.host.page
    return page


def _list_extents(nodes: Sequence[Node], page: Region) -> list[range]:
    lists = (items_of(node, page) for node in nodes if isinstance(node, ListNode))
    return [range(items[0].tag, items[-1].hi) for items in lists if items and items[0].page is page.page]


def _misfits(nodes: Sequence[Node], rows: Sequence[Labelled]) -> list[Doubt]:
    """Give the first label of each node that the wrapper does not reproduce."""
    found: dict[NodePath, Doubt] = {}
    for parent, row in rows:
        for doubt in misfits(nodes, row, read_record(nodes, parent, span_of)):
            found.setdefault(doubt.path, doubt)
    return list(found.values())


def _keep_repairs(
    wrapper: Wrapper, said: tuple[Report, ...], previous: Wrapper, rows: Sequence[Labelled]
) -> tuple[Wrapper, tuple[Report, ...]]:
    def fits(node: Node) -> list[bool]:
        return [not any(misfits((node,), row, read_record((node,), page, span_of))) for page, row in rows]

    wrapper = with_repairs(wrapper, previous, fits)
    names = {node.name for node in wrapper.profile.replaced}
    note = "It keeps the rules of a repair. To drop them, delete the wrapper and learn again."
    return wrapper, tuple(
        replace(report, doubts=(*report.doubts, note)) if report.name in names else report for report in said
    )


@contextmanager
def collector_paused() -> Iterator[None]:
    """The search makes millions of small tuples, and scanning them for cycles takes a third of its time."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


def _located(examples: Sequence[Example], *, raw: bool) -> tuple[bool, list[Labelled]]:
    """Read the pages as they are shown, unless a label stands only in markup that is not."""
    try:
        return raw, _locate(examples, raw=raw)
    except NotOnPageError:
        if raw or all(as_shown(example.text) == example.text for example in examples):
            raise
    return True, _locate(examples, raw=True)


def _locate(examples: Sequence[Example], *, raw: bool) -> list[Labelled]:
    if not examples:
        raise ExampleError("There are no examples. Give at least one page with some of its values.")
    pages: dict[str, Page] = {}
    rows = []
    for example in examples:
        if not isinstance(example.text, str):
            raise ExampleError(
                f"The page of {example.name} must be its text as a str. Read or decode it first."
            )
        if len(example.text) > MAX_LABELLED_SIZE:
            raise ExampleError(
                f"{example.name} has over {MAX_LABELLED_SIZE:,} characters. Label a shorter page of the site."
            )
        if not (page := pages.get(example.text)):
            page = pages[example.text] = Page(example.text if raw else as_shown(example.text))
        rows.append(Labelled(whole(page), read_labels(example, Locator(page, example.url, example.text))))
    for one, other in combinations(rows, 2):
        if one.parent.page is other.parent.page:
            check_agreement(one.row, other.row)
    if not any(any(values_in(row)) for _, row in rows):
        raise ExampleError("The examples show no value. Give at least one that you see on the page.")
    return rows


def _read(unlabelled: Iterable[str | tuple[str, str]], labelled: Collection[str]) -> dict[str, str]:
    """Map each page's text to its name."""
    names: dict[str, str] = {}
    size = 0
    for number, page in enumerate(islice(unlabelled, MAX_UNLABELLED), 1):
        name, text = page if isinstance(page, tuple) else (f"unlabelled page {number}", page)
        if not isinstance(text, str):
            raise ExampleError("An unlabelled page must be its text as a str. Read or decode it first.")
        if text not in labelled and len(text) <= MAX_LABELLED_SIZE:
            names.setdefault(text, name)
            if (size := size + len(text)) > _READ_SIZE:
                break
    return names


def _hard_pages(wrapper: Wrapper, texts: Sequence[str]) -> tuple[set[str], list[str]]:
    """Choose the pages that the sample did not prepare the wrapper for, a few for each kind of trouble.

    Also name the top-level nodes that have trouble.
    """
    troubles: dict[tuple[NodePath, str], list[str]] = {}
    for suggestion in suggest(wrapper, ((str(n), text) for n, text in enumerate(texts))):
        for reason in suggestion.reasons:
            if reason.kind != "unusual":
                troubles.setdefault((reason.path, reason.kind), []).append(texts[int(suggestion.page)])
    ranked = dict.fromkeys(pages[n] for n in range(3) for pages in troubles.values() if n < len(pages))
    return {path[0] for path, _ in troubles}, affordable(list(ranked)[:_HARD_PAGES])


def _by_path(outcomes: Sequence[Outcome], above: NodePath = ()) -> Iterator[tuple[NodePath, Outcome]]:
    for outcome in outcomes:
        path = (*above, outcome.node.name)
        yield path, outcome
        yield from _by_path(outcome.children, path)


def _typed(
    nodes: tuple[Node, ...], records: Sequence[Record], languages: Languages, previous: Wrapper | None
) -> tuple[Node, ...]:
    known = {
        path: (node.type, node.locale)
        for path, node in walk(previous.nodes if previous else ())
        if isinstance(node, Field) and node.rule
    }
    links = {Step(Op.ATTRIBUTE, (name,)) for name in LINK_ATTRIBUTES} | {Step(Op.IMAGE, ())}
    for path, node in walk(nodes):
        if isinstance(node, Field):
            texts = [text for record in records for text in values_at(nodes, record, path) if text]
            link = any(start and start[-1] in links and not end for start, end in node.rule)
            name = dotted(nodes, path).rpartition(".")[2]
            kind, locale = infer_field(name, texts, languages, link=link, old=known.get(path))
            nodes = with_node(nodes, path, replace(node, type=kind, locale=locale))
    return nodes
