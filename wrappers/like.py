"""Learning a site with no labels, from other sites' wrappers or from values that are known."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from wrappers.doubt import Doubt, label_for, quote
from wrappers.errors import ExampleError, SkiptoError
from wrappers.example import MORE, Example, cells
from wrappers.labelling.known.finder import Finder
from wrappers.labelling.known.readings import FINDING, Reading, is_named
from wrappers.labelling.known.table import Table, of_table
from wrappers.labelling.known.teachers import merged
from wrappers.labelling.structure.survey import NEXT_PAGE, next_link
from wrappers.learner import MAX_LABELLED_SIZE, Learned, collector_paused, learn_wrapper
from wrappers.page.elements import Element
from wrappers.page.visible import squeeze
from wrappers.report import reports
from wrappers.samples import affordable, spread
from wrappers.tree import PLAIN, Field, ListNode, Node, NodePath, Record, dotted, records_at, walk
from wrappers.wrapper import Wrapper

GUESSED = "guessed"
"""The sign of a doubt about whether the labels that were found are the field at all."""
_PAGES, _FEWEST_PAGES, _LIST_PAGES = 4, 3, 2
_FIRST_ROWS, _MORE_ROWS, _PLAIN_ROWS = 3, 3, 30
_AGREED = 0.9
_SUBJECT_FIELDS = _MANY_LACKING = 3


class UnlikeError(SkiptoError):
    """The pages are of another kind than those that they were to be like."""


@dataclass(frozen=True)
class Guess:
    learned: Learned
    examples: tuple[Example, ...]
    """The labels that were found, for a person to read and correct."""
    lacking: tuple[str, ...]
    """The fields that the site does not seem to have. They are NULL."""


def learn_like(
    like: Sequence[Wrapper | Table],
    pages: Sequence[tuple[str, str]],
    given: Sequence[Example] = (),
    *,
    paging: bool = False,
    wildcards: Mapping[str, list[str] | str] | None = None,
    progress: Callable[[str], None] | None = None,
) -> Guess:
    """Learn from `(name, text)` pairs. The top-level fields and lists of `given` are taken as labelled.

    With `paging`, a list's link to its next page becomes the field `NEXT_PAGE`.
    """
    names = {text: name for name, text in pages} | {each.text: each.name for each in given}
    if not all(isinstance(text, str) for text in names):
        raise ExampleError("A page must be its text as a str. Read or decode it first.")
    if not (texts := [text for text in names if len(text) <= MAX_LABELLED_SIZE]):
        raise ExampleError("There is no page to learn from. Give one or more pages of the new site.")
    if progress:
        progress("Looking for the known fields")
    own = {name for example in given for name in example.data}
    with collector_paused():
        nodes, readings, records, known = _found(like, texts, own, paging=paging)
    if not own:
        _refuse_unlike(nodes, readings, names[texts[0]])
    lacking = [path for path, _ in walk(nodes) if path[0] not in own and _is_lacking(readings, path)]
    absent = [path for path, node in walk(nodes) if path in lacking and isinstance(node, Field)]
    found = [Example(text, record, names[text]) for text, record in records.items() if any(record.values())]

    def learn(examples: Sequence[Example]) -> Learned:
        others = [(name, text) for text, name in names.items()]
        return learn_wrapper([*given, *examples], others, wildcards=wildcards, progress=progress)

    learned, examples, agreed = _best_attempt(learn, found, nodes, absent)
    wrapper = learned.wrapper
    doubts = [each for each in wrapper.profile.doubts if each.path not in lacking]
    doubts += _doubts(wrapper, readings, agreed, found, known)
    doubts += _strange_lists(like, lacking, names[texts[0]])
    wrapper = replace(wrapper, profile=replace(wrapper.profile, doubts=tuple(doubts)))
    said = tuple(reports(wrapper, [wrapper.extract(text) for text in names]))
    return Guess(
        replace(learned, wrapper=wrapper, reports=said),
        examples,
        tuple(dotted(nodes, path) for path in lacking),
    )


def is_listing(nodes: Sequence[Node]) -> bool:
    """Whether a page is there for its list. One with fields of its own is about one thing."""
    return any(isinstance(node, ListNode) and not node.plain for node in nodes) and (
        sum(isinstance(node, Field) and node.name != NEXT_PAGE for node in nodes) < _SUBJECT_FIELDS
    )


def _found(
    like: Sequence[Wrapper | Table], texts: list[str], labelled: set[str], *, paging: bool
) -> tuple[tuple[Node, ...], dict[str, Reading], dict[str, Record], dict[NodePath, list[str]]]:
    """Give the tree that is sought, each node's best reading, what those read, and the tables' values."""
    wrappers = [each for each in like if isinstance(each, Wrapper)]
    if any(not each.profile.traces for each in wrappers):
        raise ExampleError("A wrapper with no profile says nothing of its fields. Learn it again first.")
    known: dict[NodePath, list[str]] = {}
    for table in (each for each in like if not isinstance(each, Wrapper)):
        wrapper, texts, values = of_table(table, texts, wrappers)
        wrappers.append(wrapper)
        known |= {path: [*known.get(path, ()), *own] for path, own in values.items()}
    texts = texts[:_FEWEST_PAGES] + affordable(texts[:_PAGES] if known else spread(texts, _PAGES))
    texts, nodes = list(dict.fromkeys(texts))[:_PAGES], merged(wrappers)
    sought = [node for node in nodes if node.name not in labelled]
    records: dict[str, Record] = {text: {} for text in texts}

    def best_of(nodes: Sequence[Node], pages: Sequence[str]) -> tuple[dict[str, Reading], list[Element]]:
        finder = Finder(Wrapper(tuple(nodes)), pages, (), known, wrappers)
        return finder.find(nodes, finder.pages), finder.pages

    # Several pages show which of their values change. A list is clear enough on one, if not on the first.
    readings, roots = best_of([node for node in sought if isinstance(node, Field)], texts)
    for text, root in zip(texts, roots, strict=True):
        records[text] |= {
            name: each.read(root) for name, each in readings.items() if each.score > FINDING.least
        }
    lists = [node for node in sought if isinstance(node, ListNode)]
    best: dict[str, tuple[Reading, str, Element]] = {}
    for text in texts[:_LIST_PAGES]:
        if any(node.name not in best or best[node.name][0].chance < FINDING.sure for node in lists):
            found, (root,) = best_of(lists, [text])
            best |= {
                name: (each, text, root)
                for name, each in found.items()
                if each.score > (best[name][0].score if name in best else FINDING.least)
            }
    for name, (reading, text, root) in best.items():
        readings[name], records[text][name] = reading, reading.read(root)
    if paging and best and is_listing(nodes) and (link := next_link(roots[0], set())):
        records[texts[0]][NEXT_PAGE] = link
    return nodes, readings, records, known


def _reading_at(readings: dict[str, Reading], path: NodePath, least: float = FINDING.least) -> Reading | None:
    reading = readings.get(path[0])
    if reading and path[1:]:
        return _reading_at(reading.children, path[1:], least) if reading.score > FINDING.least else None
    return reading if reading and (path[0] == PLAIN or reading.score > least) else None


def _chance_at(readings: dict[str, Reading], path: NodePath) -> float:
    """A field is right only if the lists around it are."""
    reading = readings[path[0]]
    return reading.chance * (_chance_at(reading.children, path[1:]) if path[1:] and path[1] != PLAIN else 1)


def _is_lacking(readings: dict[str, Reading], path: NodePath) -> bool:
    """Of a list that is not there, only the list counts."""
    return not _reading_at(readings, path) and (not path[1:] or bool(_reading_at(readings, path[:-1])))


def _strange_lists(
    like: Sequence[Wrapper | Table], lacking: Sequence[NodePath], page: str
) -> Iterator[Doubt]:
    """Doubt a list that lacks half of the fields that every known site has in it."""
    shown = [
        {path for path, trace in each.profile.traces.items() if trace.found and path[1:]}
        for each in like
        if isinstance(each, Wrapper)
    ]
    common = set.intersection(*shown) if shown else set()
    usual = Counter(path[:-1] for path in common)
    lost = Counter(path[:-1] for path in lacking if path in common)
    for path, count in lost.items():
        if count >= max(_MANY_LACKING, usual[path] / 2):
            message = (
                f"Its rows lack {count} of {usual[path]} usual fields. It may be a list of another kind."
            )
            yield Doubt(path, GUESSED, message, "", page, "")


def _refuse_unlike(nodes: Sequence[Node], readings: dict[str, Reading], page: str) -> None:
    """Any page has a heading and some numbers. Where there are lists, one must be named, or two found.

    Without lists, a field must be named, or be the page's one date, price or the like.
    """
    lists = [node.name for node in nodes if isinstance(node, ListNode)]
    telling = lists or [node.name for node in nodes]
    found = [each for name in telling if (each := _reading_at(readings, (name,)))]
    if lists:
        is_like = len(found) > 1 or any(each.is_anchored for each in found)
    else:
        is_like = any(
            each.features["in_address"]
            or is_named(each.features, by_tag=not telling[1:])
            or (each.features["same_kind"] > 0.5 and each.chance > FINDING.sure)
            for each in found
        )
    if not is_like:
        raise UnlikeError(
            f"{page} seems to be a page of another kind: nothing on it is enough like {' or '.join(telling)}."
            " If scripts build the page, render it. If it does have them, label it in an examples file."
        )


def _best_attempt(
    learn: Callable[[Sequence[Example]], Learned],
    found: Sequence[Example],
    nodes: Sequence[Node],
    absent: Sequence[NodePath],
) -> tuple[Learned, tuple[Example, ...], dict[NodePath, float]]:
    """Label a little, and then more, until the rules give what was found. Also say how far they do."""
    attempts, errors, tried = [], [], []
    for wide in (False, True):
        labels = _labels(found, wide=wide)
        examples = tuple(replace(each, data=_arranged(each.data, nodes, absent)) for each in labels)
        if examples in tried:
            continue
        tried.append(examples)
        try:
            learned = learn(examples)
        except ExampleError as error:
            errors.append(error)
            continue
        attempts.append((learned, examples, _agreement(learned.wrapper, found)))
        if min(attempts[-1][2].values(), default=1) >= _AGREED and not learned.misfits:
            break
    if not attempts:
        raise errors[0]
    return max(attempts, key=lambda each: sum(each[2].values()) - len(each[0].misfits))


def _labels(found: Sequence[Example], *, wide: bool) -> Iterator[Example]:
    """Label the first page that shows each field or, if `wide`, all that do."""
    seen: set[str] = set()
    for example in found:
        data = {name: held for name, held in example.data.items() if held and (wide or name not in seen)}
        seen.update(data)
        if data:
            yield replace(example, data={name: _cut(held, wide) for name, held in data.items()})


def _cut(held: Any, wide: bool) -> Any:
    """Keep a list's first rows, the first with each field, and if `wide` some more from all over it.

    A list of records always ends in `...`, since the learner may find that it runs on.
    """
    if isinstance(held, dict):
        return {name: _cut(value, wide) for name, value in held.items() if value}
    if not isinstance(held, list):
        return held
    if isinstance(held[0], str) and len(held) <= _PLAIN_ROWS:
        return held
    first_with = {path: at for at, row in reversed(list(enumerate(held))) for path, _ in cells(row)}
    shown = {*range(_FIRST_ROWS), *first_with.values(), *spread(range(len(held) - 1), _MORE_ROWS * wide * 2)}
    return [_cut(row, wide) if at in shown else MORE for at, row in enumerate(held) if {at, at - 1} & shown]


def _arranged(held: Any, nodes: Sequence[Node], absent: Sequence[NodePath], path: NodePath = ()) -> Any:
    """Put the fields in their known order. One that the site lacks is null, so that it is a column too."""
    if isinstance(held, list):
        return [_arranged(row, nodes, absent, path) for row in held]
    if not isinstance(held, dict):
        return held
    known = {
        node.name: _arranged(held.get(node.name), getattr(node, "children", ()), absent, (*path, node.name))
        for node in nodes
        if node.name in held or (*path, node.name) in absent
    }
    return known | {name: value for name, value in held.items() if name not in known}


def _agreement(wrapper: Wrapper, found: Sequence[Example]) -> dict[NodePath, float]:
    """For each field, the share of the values that were found which the rules give too."""
    wanted, read = (
        Counter((path, squeeze(text)) for record in records for path, text in cells(record))
        for records in ([each.data for each in found], [wrapper.extract(each.text) for each in found])
    )
    total, agreed = (Counter(path for path, _ in each.elements()) for each in (wanted, wanted & read))
    return {path: agreed[path] / count for path, count in total.items()}


def _doubts(
    wrapper: Wrapper,
    readings: dict[str, Reading],
    agreed: dict[NodePath, float],
    found: Sequence[Example],
    known: Mapping[NodePath, list[str]],
) -> Iterator[Doubt]:
    """Doubt a reading with rivals or little support, a NULL that was a close call, and rules that differ."""
    for path, node in walk(wrapper.nodes):
        if not (reading := _reading_at(readings, path, FINDING.near)):
            continue
        share = agreed.get(path[:-1] if path[-1] == PLAIN else path, 1) if isinstance(node, Field) else 1
        page = next((each for each in found if each.data.get(path[0])), found[0])
        if not _reading_at(readings, path):
            message = f"It is left NULL, but it could be {_shown(reading)}."
        elif _chance_at(readings, path) < FINDING.sure:
            rival = (
                f" It could also be {_shown(reading.others[0])}."
                if reading.others and reading.others[0].score > FINDING.least
                else ""
            )
            message = f"It is only a guess that this is {_shown(reading)}.{rival}"
        elif known.get(path) and not reading.features.get("given"):
            message = f"It gives {_shown(reading)}, and none of the table's values for these rows."
        elif share < _AGREED:
            message = f"Its rule gives only {share:.0%} of the values that the pages seem to have."
        elif isinstance(node, ListNode) and not path[1:] and (surplus := _surplus(wrapper, page, node.name)):
            message = surplus
        else:
            continue
        within = path if isinstance(node, ListNode) else path[:-1]
        rows = records_at(wrapper.nodes, wrapper.extract(page.text), within)
        label = label_for(wrapper.nodes, within, rows[0]) if rows else ""
        yield Doubt(path, GUESSED, message, reading.texts[0], page.name, label)


def _surplus(wrapper: Wrapper, page: Example, name: str) -> str:
    found, read = (len(record.get(name) or ()) for record in (page.data, wrapper.extract(page.text)))
    return f"Its rules give {read} rows where the page seems to have {found}." * (found < _AGREED * read)


def _shown(reading: Reading) -> str:
    first = quote(reading.texts[0])
    return (
        f"the {len(reading.texts)} rows from {first} to {quote(reading.texts[-1])}"
        if reading.children
        else first
    )
