"""Judging records by a wrapper's profile: cheap counts first, and a look at the page on suspicion."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import replace
from functools import lru_cache
from statistics import fmean
from typing import TYPE_CHECKING

from wrappers.drift.notices import is_empty_search
from wrappers.drift.paging import later_page, leads_back
from wrappers.drift.tally import Step, Tally, Witness, count, skim
from wrappers.drift.verdict import Fault, Kind, Verdict
from wrappers.profile import FieldProfile, header_order
from wrappers.ranking.shapes import Shape
from wrappers.rules.compiled import RawPage
from wrappers.tree import PLAIN, Field, ListNode, Node, NodePath, Record, dotted, walk
from wrappers.wrapper import Wrapper

if TYPE_CHECKING:
    from wrappers.drift.opinion import Objection

_UNLIKELY = 0.002
_MANY = 5
"""Counts alone condemn no field on fewer values than this."""
_USUAL = 2 / 3
_WIDESPREAD = 0.2
"""A fault on a smaller share of the pages is a few odd pages, unless it loses rows."""
_REASONS = {
    "missing": "finds nothing, though the page seems to have it",
    "short": "finds {new:,} of the {shown:,} rows that the page seems to have",
    "swapped": "gives the values of {other}",
    "wrong": "gives something other than it did",
}
_TAG = re.compile(r'<\w+(?: class="[^"<>]*")?')

Cleared = set[tuple[NodePath, int]]
"""Nodes that a page was found to lack in truth, each with a digest of that page's markup."""


class Watch:
    """Judges one group of pages that should be alike, such as those of one host."""

    def __init__(
        self,
        wrapper: Wrapper,
        paths: Collection[NodePath] | None = None,
        *,
        onward: Collection[NodePath] = (),
        cleared: Cleared | None = None,
    ) -> None:
        """Only `paths` are judged, with the lists around them. `onward` is the link to the next page.

        Watches that share `cleared` are thrifty: they look at a page only where rows are at stake or a
        fault is widespread, and never at a page like one that was cleared.
        """
        self.pages = 0
        self._wrapper, self._next, self._cleared = wrapper, onward, cleared
        self._onward = onward or links_onward(wrapper)
        traces = wrapper.profile.traces
        self._nodes = {
            path: node
            for path, node in walk(wrapper.nodes)
            if path in traces and (paths is None or any(are_kin(path, each) for each in paths))
        }
        self._tallies = {path: Tally(traces[path]) for path in self._nodes}
        self._lists = [p[0] for p, node in self._nodes.items() if len(p) == 1 and isinstance(node, ListNode)]
        self._plan = self._planned(wrapper.nodes, ())
        self._routine: list[Witness] = []
        self._pending: list[tuple[str, Callable[[], str], Record]] = []
        self._first: Witness | None = None
        self._unpaged: dict[NodePath, Fault] = {}
        self._is_blank = True
        self._opinions: dict[tuple[str, str], dict[NodePath, Objection]] = {}

    def _planned(self, nodes: Iterable[Node], above: NodePath) -> list[Step]:
        return [
            (
                node,
                tally,
                self._planned(node.children, (*above, node.name)) if isinstance(node, ListNode) else [],
            )
            for node in nodes
            if (tally := self._tallies.get((*above, node.name)))
        ]

    def add(self, record: Record, page: str, text: Callable[[], str], *, closely: bool = False) -> None:
        """Take in a page's record. `closely` has the page looked at even without suspicion.

        A search that found nothing says nothing of the rules, and is left out.
        """
        if self._lists and not any(map(record.get, self._lists)) and is_bare(record, text):
            return
        self.pages += 1
        self._pending.append((page, text, record))
        if closely:
            self._routine.append(Witness(page, text))

    def count(self) -> None:
        """Count the pages that were added, all at once, and let go of those that are no witnesses."""
        pending, self._pending = self._pending, []
        if not pending:
            return
        self._first = self._first or Witness(*pending[0][:2])
        records = [record for _, _, record in pending]
        self._is_blank = self._is_blank and not any(any(record.values()) for record in records)
        for path in self._tallies.keys() & self._next:
            trace = self._tallies[path].trace
            for page, text, record in pending:
                if not record[path[0]] and (link := later_page(trace, page, text())):
                    reason = "finds nothing, though the page links to a later one"
                    self._unpaged[path] = self._fault(path, "missing", page, reason, (), [link])
        if left := skim(self._plan, records):
            for each in pending:
                count(self._plan, [each[2]], Witness(*each[:2]), left)

    def verdict(self) -> Verdict:
        self.count()
        if (first := self._first) and not self._routine:
            order = self._wrapper.profile.order
            is_reordered = len(order) > 1 and header_order(order, first.text) != order
            self._routine += [first] if is_reordered or self._suspects_swap() else []
        faults: dict[NodePath, Fault] = {}
        oddities: list[Fault] = []
        for path in self._tallies:
            if any(path[:depth] in faults for depth in range(len(path))):
                continue
            fault, is_broken = self._by_page(path)
            if counted := (None if is_broken else self._by_counts(path)):
                faults[path] = replace(counted, shown=fault.shown) if fault else counted
            elif fault and is_broken:
                faults[path] = fault
            else:
                oddities += [fault] if fault else self._oddities(path)
        return Verdict(self.pages, tuple(faults.values()), tuple(oddities))

    def _by_page(self, path: NodePath) -> tuple[Fault | None, bool]:
        """Ask for second opinions. Say what they object to, and whether that is more than an odd page."""
        tally, is_list = self._tallies[path], isinstance(self._nodes[path], ListNode)
        if path in self._unpaged:
            return self._unpaged[path], True
        lacking = tally.lacking if tally.is_scarcer() or path in self._onward else []
        lacking = [witness for witness in lacking if _may_show(tally, witness)]
        strange = tally.strange
        if self._cleared is not None and len(path) == 1 and not is_list and path not in self._onward:
            lacking = lacking if tally.absent >= _WIDESPREAD * tally.seen else []
            strange = strange if tally.odd >= _WIDESPREAD * tally.seen else []
        objected: list[tuple[Witness, Objection]] = []
        for witnesses in (lacking, strange, self._routine):
            for witness in witnesses:
                by_markup = witnesses is lacking or (is_list and witnesses is strange)
                objection = self._objection(witness, path, by_markup)
                if objection and path in self._onward and _is_last_page(objection, witness):
                    objection = None
                if objection and all(witness.page != other.page for other, _ in objected):
                    objected.append((witness, objection))
                if len(objected) > 1 or (not objection and witnesses is not self._routine):
                    break
        if not objected:
            return None, False
        witness, (kind, new, shown, other) = objected[0]
        affected = {"missing": tally.absent, "wrong": tally.odd}.get(kind, tally.seen)
        share = max(affected / tally.seen if tally.seen else 1, len(objected) / self.pages)
        is_broken = (
            is_list
            or path in self._onward
            or self.pages == 1
            or (len(path) > 1 and len(shown) > 1)
            or (len(objected) > 1 and (share >= _WIDESPREAD or witness in self._routine))
        )
        reason = _REASONS[kind].format(
            new=len(new), shown=len(shown), other=other and dotted(self._wrapper.nodes, other)
        )
        fault = self._fault(path, kind, witness.page, reason, new, shown)
        if is_list and other in self._wrapper.profile.traces:
            fault = replace(fault, old=self._wrapper.profile.traces[other].samples[:3])
        return fault, is_broken

    def _objection(self, witness: Witness, path: NodePath, by_markup: bool) -> Objection | None:
        if self._cleared is None or not by_markup:
            return self._opinion(witness, path[0]).get(path)
        key = path, _markup(witness.text)
        objection = None if key in self._cleared else self._opinion(witness, path[0]).get(path)
        if not objection:
            self._cleared.add(key)
        return objection

    def _opinion(self, witness: Witness, name: str) -> dict[NodePath, Objection]:
        if (witness.page, name) not in self._opinions:
            from wrappers.drift.opinion import second_opinion

            tops = [node for path, node in self._nodes.items() if len(path) == 1]
            names = [
                n.name for n in tops if n.name == name or isinstance(n, Field) or witness in self._routine
            ]
            opinion = second_opinion(self._wrapper, witness.text, names)
            self._opinions |= {(witness.page, each): opinion for each in names}
        return self._opinions[witness.page, name]

    def _by_counts(self, path: NodePath) -> Fault | None:
        tally = self._tallies[path]
        if tally.is_gone and path not in self._onward and (fault := self._by_absence(path)):
            return fault
        found = tally.seen - tally.absent
        if tally.odd >= max(_MANY, 0.8 * found) and tally.chance_of_oddity() < 10 * _UNLIKELY:
            reason = f"{tally.odd:,} of {found:,} values are unlike the old ones"
            values = [value for value, _ in tally.odd_values]
            return self._fault(path, "wrong", tally.odd_values[0][1], reason, values)
        return None

    def _by_absence(self, path: NodePath) -> Fault | None:
        """Judge a node that is on none of the pages. It may be optional, or a search may have no results."""
        tally, wrapper = self._tallies[path], self._wrapper
        page, is_usual = tally.lacking[0], len(path) == 1 and tally.is_scarcer()
        if is_usual and _is_redesigned(wrapper, page.text):
            return self._absence(path, ", and the site's template has changed")
        if self._may_be_empty(path):
            return None
        # The records may hold only what a query uses.
        is_blank = self._is_blank and len(wrapper.nodes) > 1 and tally.is_scarcer()
        if is_blank and not any(wrapper.extract(page.text).values()):
            return self._absence(path)
        # Optional values come and go together, as sale prices do, so their run is no proof.
        if tally.trace.found >= _USUAL * tally.trace.seen and _is_unlikely_run(tally):
            return self._absence(path)
        if is_usual and len(tally.lacking) > 1 and isinstance(self._nodes[path], Field):
            from wrappers.drift.opinion import shown_on

            key = path, -_markup(page.text)
            if self._cleared is None or key not in self._cleared:
                if shown := shown_on(wrapper, [each.text for each in tally.lacking], path[0]):
                    return self._fault(path, "missing", page.page, _REASONS["missing"], (), shown)
                if self._cleared is not None:
                    self._cleared.add(key)
        return None

    def _may_be_empty(self, path: NodePath) -> bool:
        """Whether the pages may be searches with no results, which lack their lists and more."""
        lists = [each.name for each in self._wrapper.nodes if isinstance(each, ListNode)]
        if not lists or len(path) > 1:
            return False
        if isinstance(self._nodes[path], ListNode):
            return True
        if all((name,) in self._tallies for name in lists):
            return all(self._tallies[name,].absent == self._tallies[name,].seen for name in lists)
        # The records may hold only what a query uses.
        records = (self._wrapper.extract(each.text) for each in self._tallies[path].lacking)
        return not any(record[name] for record in records for name in lists)

    def _absence(self, path: NodePath, more: str = "") -> Fault:
        tally, unit = self._tallies[path], "pages" if len(path) == 1 else "rows"
        was = f"{tally.trace.found:,} of {tally.trace.seen:,}"
        reason = f"is on 0 of {tally.seen:,} {unit}, and was on {was}{more}"
        return self._fault(path, "missing", tally.lacking[0].page, reason)

    def _suspects_swap(self) -> bool:
        """Whether some field's values have the shape of another field's more than of its own, or lost it."""
        filled = {
            path: tally for path, tally in self._tallies.items() if tally.values and tally.trace.samples
        }
        shapes = {path: shape_of(tally.trace) for path, tally in filled.items()}

        def fit(path: NodePath, of: NodePath) -> float:
            values = filled[path].values[:6]
            return fmean(map(shapes[of].fit, values)) + fmean(
                value in filled[of].trace.samples for value in values
            )

        return any(_is_misshapen(tally, shapes[path]) for path, tally in filled.items()) or any(
            fit(path, other) > fit(path, path) + 0.25
            for path in filled
            if fit(path, path) < 1.2
            for other in filled
            if other != path and other[:-1] == path[:-1]
        )

    def _oddities(self, path: NodePath) -> Iterator[Fault]:
        tally = self._tallies[path]
        was_everywhere = tally.seen >= _MANY and tally.trace.found == tally.trace.seen
        is_lost = tally.is_gone and (was_everywhere or _is_unlikely_run(tally))
        if is_lost and path not in self._onward and not self._may_be_empty(path):
            yield self._absence(path)
        if tally.trace.distinct >= _MANY and tally.odd <= max(1, _WIDESPREAD * tally.seen):
            for value, page in tally.odd_values:
                yield self._fault(path, "wrong", page, "has a value that is unlike the others", [value])

    def _fault(
        self,
        path: NodePath,
        kind: Kind,
        page: str,
        reason: str,
        new: Iterable[str] = (),
        shown: Iterable[str] = (),
    ) -> Fault:
        traces = self._wrapper.profile.traces
        old = next((t.samples for p, t in traces.items() if p[: len(path)] == path and t.samples), ())
        samples = (tuple(dict.fromkeys(values))[:3] for values in (old, new, shown))
        return Fault(dotted(self._wrapper.nodes, path), path, kind, page, reason, *samples)


@lru_cache(maxsize=256)
def shape_of(trace: FieldProfile) -> Shape:
    return Shape(trace.samples, trace.lengths)


def _is_misshapen(tally: Tally, shape: Shape) -> bool:
    """Whether many values lack the form that the old ones had, or all begin as none of those did."""
    values, old = tally.values[:12], tally.trace.samples
    if shape.is_telling and 3 * sum(shape.fit(value) < 0.7 for value in values) > len(values) + 1:
        return True
    heads = {value.partition(" ")[0] for value in values}
    is_headed = len(heads) == 1 < len(set(values)) - 1
    return is_headed and not any(sample.startswith(tuple(heads)) for sample in old)


def is_bare(record: Record, text: Callable[[], str]) -> bool:
    return 2 * sum(map(bool, record.values())) <= len(record) and is_empty_search(text())


def _is_last_page(objection: Objection, witness: Witness) -> bool:
    """On a last page, what looks most like the link to the next is another link of the pager."""
    return objection.kind == "missing" and leads_back(objection.shown[0], witness.page, witness.text)


def _markup(text: str) -> int:
    return hash(frozenset(_TAG.findall(text)))


def _is_redesigned(wrapper: Wrapper, text: str) -> bool:
    page = RawPage(text)
    return 2 * sum(page.find(each, 0, len(text)) is None for each in wrapper.template) > len(wrapper.template)


def links_onward(wrapper: Wrapper) -> list[NodePath]:
    """Guess the links that a last page lacks: those of a page with lists that lie outside them."""
    traces = wrapper.profile.traces
    has_lists = any(isinstance(node, ListNode) for node in wrapper.nodes)
    return [path for path, trace in traces.items() if has_lists and len(path) == 1 and trace.medium == "href"]


def _is_unlikely_run(tally: Tally) -> bool:
    return tally.seen >= _MANY and tally.chance_of_absence() < _UNLIKELY


def are_kin(path: NodePath, wanted: NodePath) -> bool:
    return wanted[: len(path)] == path or path == (*wanted, PLAIN)


def _may_show(tally: Tally, witness: Witness) -> bool:
    """A link that is known by its text is not sought on a page that lacks the text, such as a last page."""
    trace = tally.trace
    if trace.medium != "href" or not trace.captions:
        return True
    text = witness.text
    return any(
        not c.isascii() or not c.isalpha() or c in text or c.title() in text or c.upper() in text
        for c in trace.captions
    )
