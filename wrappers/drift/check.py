"""Checking records against a wrapper's profile: cheap counts first, and a look at the page on suspicion."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from statistics import fmean
from typing import TYPE_CHECKING

from wrappers.drift.gates import gate_of
from wrappers.drift.likeness import Shape
from wrappers.drift.profile import header_order
from wrappers.drift.tally import WITNESSES, Column, Tally, Witness
from wrappers.drift.verdict import Fault, Kind, Verdict
from wrappers.errors import WrapperError
from wrappers.tree import PLAIN, Field, ListNode, Node, NodePath, Record, dotted, walk
from wrappers.wrapper import Wrapper

if TYPE_CHECKING:
    from wrappers.drift.opinion import Objection

_UNLIKELY = 0.002
_MANY = 5
"""Counts alone condemn no field on fewer values than this."""
_WIDESPREAD = 0.2
"""A fault on a smaller share of the pages is a few odd pages, unless it loses rows."""


class Watch:
    """Judges one group of pages that should be alike, such as those of one host."""

    def __init__(
        self,
        wrapper: Wrapper,
        paths: Collection[NodePath] | None = None,
        *,
        onward: Collection[NodePath] = (),
        searches: bool = True,
    ) -> None:
        """Only `paths` are judged, with the lists around them. `onward` are links that a last page lacks.

        Pages that are not `searches` are not expected to come up empty.
        """
        self.pages = 0
        self._wrapper, self._onward, self._searches = wrapper, onward, searches
        traces = wrapper.profile.traces
        self._nodes = {
            path: node
            for path, node in walk(wrapper.nodes)
            if path in traces and (paths is None or any(_are_kin(path, each, node) for each in paths))
        }
        self._tallies = {path: Tally(traces[path]) for path in self._nodes}
        self._plan = self._planned(wrapper.nodes, ())
        self._routine: list[Witness] = []
        self._blank = 0
        self._opinions: dict[tuple[str, str], dict[NodePath, Objection]] = {}

    def _planned(self, nodes: Iterable[Node], above: NodePath) -> list[_Step]:
        return [
            (
                node,
                tally,
                self._planned(node.children, (*above, node.name)) if isinstance(node, ListNode) else [],
            )
            for node in nodes
            if (tally := self._tallies.get((*above, node.name)))
        ]

    def add(self, record: Record, page: str, text: str | None = None, *, closely: bool = False) -> None:
        """Count a page's record. `closely` has the page looked at even without suspicion."""
        witness = Witness(page, text, record)
        order = self._wrapper.profile.order
        if closely or (text and not self.pages and len(order) > 1 and header_order(order, text) != order):
            self._routine.append(witness)
        self.pages += 1
        self._blank += not any(record.values())
        _count(self._plan, [record], witness)

    def verdict(self, *, thrifty: bool = False) -> Verdict:
        """If `thrifty`, lists that are merely shorter than usual are not looked into."""
        faults: dict[NodePath, Fault] = {}
        oddities: list[Fault] = []
        for path in self._tallies:
            if any(path[:depth] in faults for depth in range(len(path))):
                continue
            fault, is_broken = self._by_page(path, thrifty)
            if counted := (None if is_broken else self._by_counts(path)):
                faults[path] = replace(counted, shown=fault.shown) if fault else counted
            elif fault and is_broken:
                faults[path] = fault
            else:
                oddities += [fault] if fault else self._oddities(path)
        return Verdict(self.pages, tuple(faults.values()), tuple(oddities))

    @property
    def looks(self) -> int:
        """How many second opinions have been taken."""
        return len(self._opinions)

    def _by_page(self, path: NodePath, thrifty: bool) -> tuple[Fault | None, bool]:
        """Ask for second opinions. Say what they object to, and whether that is more than an odd page."""
        tally, is_list = self._tallies[path], isinstance(self._nodes[path], ListNode)
        lacking = tally.lacking if tally.is_scarcer() or path in self._onward else []
        lacking = [witness for witness in lacking if _may_show(tally, witness)]
        strange = [] if is_list and thrifty else tally.strange
        objected: list[tuple[Witness, Objection]] = []
        for witnesses in (lacking, strange, self._routine):
            for witness in witnesses:
                objection = self._opinion(witness, path[0]).get(path)
                if objection and all(witness.page != other.page for other, _ in objected):
                    objected.append((witness, objection))
                if len(objected) > 1 or (not objection and witnesses is not self._routine):
                    break
        if not objected:
            return None, False
        witness, (kind, new, shown, other) = objected[0]
        count = {"missing": tally.absent, "wrong": tally.odd}.get(kind, tally.seen)
        share = max(count / tally.seen if tally.seen else 1, len(objected) / self.pages)
        is_broken = (
            is_list
            or path in self._onward
            or self.pages == 1
            or (len(path) > 1 and len(shown) > 1)
            or (len(objected) > 1 and (share >= _WIDESPREAD or witness in self._routine))
        )
        reason = {
            "missing": "finds nothing, though the page seems to have it",
            "short": f"finds {len(new):,} of the {len(shown):,} rows that the page seems to have",
            "swapped": f"gives the values of {other and dotted(self._wrapper.nodes, other)}",
            "wrong": "gives something else than it did",
        }[kind]
        return self._fault(path, kind, witness.page, reason, new, shown), is_broken

    def _opinion(self, witness: Witness, name: str) -> dict[NodePath, Objection]:
        if witness.text is None:
            return {}
        if (witness.page, name) not in self._opinions:
            from wrappers.drift.opinion import second_opinion

            tops = [node for path, node in self._nodes.items() if len(path) == 1]
            names = [
                n.name for n in tops if n.name == name or isinstance(n, Field) or witness in self._routine
            ]
            opinion = second_opinion(self._wrapper, witness.text, witness.record, names)
            self._opinions |= {(witness.page, each): opinion for each in names}
        return self._opinions[witness.page, name]

    def _by_counts(self, path: NodePath) -> Fault | None:
        tally, node = self._tallies[path], self._nodes[path]
        unit = "pages" if len(path) == 1 else "rows"
        if tally.absent == tally.seen > 0 and tally.trace.found and path not in self._onward:
            has_lists = any(isinstance(each, ListNode) for each in self._wrapper.nodes)
            may_be_empty = self._searches and has_lists and len(path) == 1
            is_blank = self._blank == self.pages and len(self._wrapper.nodes) > 1 and tally.is_scarcer()
            is_unlikely = tally.seen >= _MANY and tally.chance_of_absence() < _UNLIKELY
            has_rows = any(
                t.absent < t.seen for p, t in self._tallies.items() if isinstance(self._nodes[p], ListNode)
            )
            if (is_blank or is_unlikely) and (not may_be_empty or (has_rows and isinstance(node, Field))):
                was = f"{tally.trace.found:,} of {tally.trace.seen:,}"
                reason = f"is on 0 of {tally.seen:,} {unit}, and was on {was}"
                return self._fault(path, "missing", tally.lacking[0].page, reason)
        found = tally.seen - tally.absent
        if tally.odd >= max(_MANY, 0.8 * found) and tally.chance_of_oddity() < 10 * _UNLIKELY:
            reason = f"{tally.odd:,} of {found:,} values are unlike the old ones"
            values = [value for value, _ in tally.odd_values]
            return self._fault(path, "wrong", tally.odd_values[0][1], reason, values)
        return None

    def suspect_swaps(self) -> bool:
        """Whether some field's values have the shape of another field's more than of its own."""
        filled = {
            path: tally for path, tally in self._tallies.items() if tally.values and tally.trace.samples
        }
        shapes = {path: Shape(tally.trace.samples, tally.trace.lengths) for path, tally in filled.items()}

        def fit(path: NodePath, of: NodePath) -> float:
            values = filled[path].values[:6]
            return fmean(map(shapes[of].fit, values)) + fmean(
                value in filled[of].trace.samples for value in values
            )

        return any(
            fit(path, other) > fit(path, path) + 0.25
            for path in filled
            if fit(path, path) < 1.2
            for other in filled
            if other != path and other[:-1] == path[:-1]
        )

    def _oddities(self, path: NodePath) -> Iterator[Fault]:
        tally = self._tallies[path]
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


_Step = tuple[Node, Tally, list["_Step"]]


def _count(plan: list[_Step], rows: Column, witness: Witness, plain: bool = False) -> None:
    for node, tally, inner in plan:
        name = node.name
        column = rows if plain else [row.get(name) for row in rows]
        if isinstance(node, Field):
            tally.count_values(column, witness)
        else:
            tally.count_lists(column, witness)
            if inner and (items := [item for each in column if each for item in each]):
                _count(inner, items, witness, node.plain)


def _are_kin(path: NodePath, wanted: NodePath, node: Node) -> bool:
    return wanted[: len(path)] == path or path == (*wanted, PLAIN)


def _may_show(tally: Tally, witness: Witness) -> bool:
    """A link that is known by its text is not sought on a page that lacks the text, such as a last page."""
    trace = tally.trace
    if trace.medium != "href" or not trace.captions or not witness.text:
        return True
    text = witness.text
    return any(
        not c.isascii() or not c.isalpha() or c in text or c.title() in text or c.upper() in text
        for c in trace.captions
    )


def page_fault(wrapper: Wrapper, record: Record, page: str, text: str) -> Fault | None:
    """Say why a page that yields little is not one of the wrapper's at all."""
    if 2 * sum(map(bool, record.values())) > len(record):
        return None
    has_rows = any(value and isinstance(value, list) for value in record.values())
    if not has_rows and (gate := gate_of(text, wrapper.profile)):
        return Fault(None, (), "blocked", page, f"has no data, and has {gate}")
    if not wrapper.recognises(text):
        return Fault(
            None, (), "unrecognised", page, "has neither the data nor the template that the wrapper knows"
        )
    return None


def check(wrapper: Wrapper, pages: Iterable[tuple[str, str]], onward: Collection[NodePath] = ()) -> Verdict:
    """Judge `(name, text)` pairs. The first few are looked at closely, whatever their records say."""
    if not wrapper.profile.traces:
        raise WrapperError(
            "This wrapper has no profile to check pages against. Make it again with `skipto learn`."
        )
    watch = Watch(wrapper, onward=onward or links_onward(wrapper))
    strangers: list[Fault] = []
    count = 0
    for count, (name, text) in enumerate(pages, 1):  # noqa: B007
        record = wrapper.extract(text)
        if fault := page_fault(wrapper, record, name, text):
            strangers.append(fault)
        if not fault or fault.kind != "blocked":
            watch.add(record, name, text, closely=watch.pages < WITNESSES)
    verdict = watch.verdict()
    faults = verdict.faults or tuple(strangers[:WITNESSES])
    blocked = tuple(
        fault for fault in strangers[:WITNESSES] if fault.kind == "blocked" and fault not in faults
    )
    return Verdict(count, faults + blocked, verdict.oddities)


def links_onward(wrapper: Wrapper) -> list[NodePath]:
    """Guess the links that a last page lacks: those of the page itself, known by their text."""
    traces = wrapper.profile.traces
    has_lists = any(isinstance(node, ListNode) for node in wrapper.nodes)
    return [path for path, trace in traces.items() if has_lists and len(path) == 1 and trace.medium == "href"]
