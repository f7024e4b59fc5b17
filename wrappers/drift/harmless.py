"""Widening a new wrapper's expectations by the signs that learning saw and did not doubt.

Otherwise a query would raise, on the very same pages, what learning has weighed and let pass. The signs
that a query never lets pass become the wrapper's own doubts, and a field that is plainly absent is none.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from wrappers.doubt import Doubt, label_of
from wrappers.drift.absence import absences
from wrappers.drift.left_out import left_out
from wrappers.drift.paging import Pager, Position
from wrappers.drift.record_signs import RecordSigns
from wrappers.drift.tree_signs import Case, TreeSigns
from wrappers.drift.watch import links_onward
from wrappers.induction.signs import complaint
from wrappers.profile import Profile
from wrappers.ranking.expectations import Expectation
from wrappers.ranking.patterns import pattern_of
from wrappers.rules.interpreted import Page
from wrappers.rules.regions import whole
from wrappers.tree import ListNode, NodePath, Record, values_at, walk
from wrappers.wrapper import Wrapper

_MOST_PATTERNS = 12
"""A field with more has no pattern to speak of."""
_RARE = 0.05


def with_harmless_signs(wrapper: Wrapper, records: Sequence[Record], studied: Mapping[Page, str]) -> Wrapper:
    """`records` are of all pages that learning read, and `studied` names those whose trees it looked at."""
    nodes, profile = wrapper.nodes, wrapper.profile
    doubted = {(doubt.path, doubt.sign) for doubt in profile.doubts}
    widened = {path: Expectation() for path, node in walk(nodes) if isinstance(node, ListNode) and node.rule}
    widened |= profile.expectations

    def allow(path: NodePath, sign: str, seen: Iterable[str]) -> None:
        if (path, sign) not in doubted:
            widened[path] = _allowing(widened[path], sign, seen)

    pages, tree_signs = list(map(whole, studied)), TreeSigns(nodes, profile.expectations)
    cases = [case for page in pages for case in tree_signs.on(page)]
    # A new pattern that comes with a sign in the markup is seen from two sides, and is not let pass.
    marked = {(case.path, pattern_of(case.value or "")) for case in cases}
    for path, expected in profile.expectations.items():
        values = dict.fromkeys(each for record in records for each in values_at(nodes, record, path))
        for value in values:
            if (sign := expected.sign_of(value)) and (path, pattern := pattern_of(value or "")) not in marked:
                allow(path, sign, [pattern])
        if expected.patterns and not _is_patterned(widened[path].patterns, filter(None, values)):
            widened[path] = replace(widened[path], patterns=())
    for page in pages:
        for node in nodes:
            if isinstance(node, ListNode) and node.rule:
                cases += left_out(node, page, replace(profile, expectations=widened))
    for case in cases:
        allow(case.path, case.sign, case.detail)
    kept = [doubt for doubt in profile.doubts if not _is_absent(wrapper, doubt, studied)]
    profile = replace(profile, expectations=widened, doubts=tuple(kept))
    return replace(
        wrapper, profile=replace(profile, doubts=(*kept, *_record_doubts(wrapper, profile, studied)))
    )


def _is_absent(wrapper: Wrapper, doubt: Doubt, studied: Mapping[Page, str]) -> bool:
    """Whether a doubt is about a missing value that the pages plainly do not have."""
    if doubt.sign != "null" or doubt.page not in studied.values():
        return False
    if doubt.path in links_onward(wrapper):
        pagers = [(wrapper.extract(page.text)[doubt.path[0]], Pager(page.text, "").next) for page in studied]
        is_paging = any(link and (onward or Position.of(link).counter) for link, onward in pagers)
        return is_paging and not any(onward and not link for link, onward in pagers)
    absence = absences(wrapper).get(doubt.path)
    return absence is not None and not any(any(absence.misses(whole(page))) for page in studied)


def _record_doubts(wrapper: Wrapper, widened: Profile, studied: Mapping[Page, str]) -> Iterator[Doubt]:
    """Give one doubt for each sign of a node that has none yet."""
    signs = RecordSigns(wrapper, widened.expectations)
    doubted = {each.path for each in widened.doubts}
    found: dict[tuple[NodePath, str], list[tuple[Case, str]]] = {}
    for page, name in studied.items():
        for case in signs.on(whole(page)):
            if case.path not in doubted:
                found.setdefault((case.path, case.sign), []).append((case, name))
    for (path, sign), ((case, name), *more) in found.items():
        message, label = complaint(sign, case.value, 1 + len(more)), label_of(wrapper.nodes, path, case.row)
        yield Doubt(path, sign, message, case.value, name, label)


def _is_patterned(patterns: Sequence[str], values: Iterable[str]) -> bool:
    """Whether a new pattern would be a surprise. Text with words, such as "2 eggs", must prove that.

    The share of values whose pattern was seen just once estimates how often the next will be new.
    """
    counts = Counter(pattern for pattern in map(pattern_of, values) if pattern in patterns)
    if not counts or len(patterns) > _MOST_PATTERNS:
        return False
    return "a" not in max(counts, key=counts.__getitem__) or (
        all("9" in pattern for pattern in counts) and list(counts.values()).count(1) <= _RARE * counts.total()
    )


def _allowing(expected: Expectation, sign: str, seen: Iterable[str]) -> Expectation:
    match sign:
        case "null":
            return replace(expected, always=False)
        case "shape":
            return replace(expected, patterns=tuple(sorted({*expected.patterns, *seen})))
        case "left_out":
            return replace(expected, strays=tuple(sorted({*expected.strays, *seen})))
    inner = tuple(sorted({*expected.inner, *seen}))
    return replace(expected, inner=inner, whole=expected.whole and sign != "cut")
