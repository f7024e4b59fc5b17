"""Finding known fields on pages without rules: on a site that has changed, or on another of its kind."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial

from wrappers.labelling.known.fields import ALWAYS, Fields
from wrappers.labelling.known.lists import Rows
from wrappers.labelling.known.makeup import signature_of
from wrappers.labelling.known.readings import Reading, best_first
from wrappers.labelling.known.slots import echoes_in
from wrappers.labelling.known.targets import FieldTarget
from wrappers.labelling.known.values import KnownValues
from wrappers.page.elements import Element, words_of
from wrappers.page.repeats import runs_in
from wrappers.page.whole import whole_tree
from wrappers.profile import FieldProfile
from wrappers.tree import PLAIN, Field, ListNode, Node, NodePath, dotted, walk
from wrappers.wrapper import Wrapper

_SHORT_ROW = 20


class Finder:
    def __init__(
        self,
        wrapper: Wrapper,
        texts: Sequence[str],
        names: Collection[str],
        recalled: Mapping[NodePath, Sequence[str]] | None = None,
        like: Sequence[Wrapper] = (),
    ) -> None:
        """`names` are the top-level nodes to be sought; `recalled`, further values that a field has had.

        With `like`, the wrapper gives only the tree, and all that is known comes from those other sites.
        """
        self._is_own, self._profiles = not like, [each.profile.traces for each in like or [wrapper]]
        media = {trace.medium for path, trace in wrapper.profile.traces.items() if path[0] in names}
        self.pages = [
            whole_tree(wrapper.seen(text), json_only="script" not in media, apps=True) for text in texts
        ]
        self._echoes = [echoes_in(page) for page in self.pages]
        self.sought = {
            path: self._target(
                path, dotted(wrapper.nodes, path).rpartition(".")[2], (recalled or {}).get(path, ())
            )
            for path, _ in walk(wrapper.nodes)
        }
        self._runs_in, self._fields, self._rows = (
            cache(runs_in),
            cache(self._new_fields),
            cache(self._new_rows),
        )

    def find(
        self, nodes: Sequence[Node], parents: Sequence[Element], above: NodePath = ()
    ) -> dict[str, Reading]:
        """Choose a reading for each node, one after another. Each choice is evidence for the next.

        A date, a price or a code goes before the text that may hold it, a link after the text that it
        is on, and otherwise the surest goes first.
        """
        ranked = self._fields(above, *(node.name for node in nodes if isinstance(node, Field))).readings(
            parents
        )
        ranked |= {n.name: self._rows(n, above).readings(parents) for n in nodes if isinstance(n, ListNode)}
        chosen: dict[str, Reading] = {}

        def turn(name: str) -> tuple[int, float]:
            own = ranked[name][0].features
            is_first = own.get("same_kind", 0) > 0.5 or (own.get("same_code", 0) > 0.3 and not own["piece"])
            return self.sought[*above, name].is_address - is_first, -ranked[name][0].score

        while ranked := {name: best_first(own) for name, own in ranked.items() if own}:
            best, *others = ranked.pop(name := min(ranked, key=turn))
            best.others, chosen[name] = others, best
            target = self.sought[*above, name]
            if self._is_own and above and not best.children and target.usual > ALWAYS:
                best.fill_gaps(target.values.glance)
            for other, readings in ranked.items() if best.score > 0 else ():
                for reading in () if self._are_twins((*above, name), (*above, other)) else readings:
                    reading.note(best, is_own=self._is_own)
        return chosen

    def of_subject(self, name: str) -> set[str]:
        """Give what the metadata says for a top-level field, of the thing that it gives the others for."""
        keys = [(path, key) for own in self._profiles for path, trace in own.items() for key in trace.echoes]
        subjects = {key.partition(".")[0] for path, key in keys if path[0] != name}
        return set(
            self._said([key for path, key in keys if path == (name,) and key.partition(".")[0] in subjects])
        )

    def _said(self, keys: Sequence[str]) -> list[str]:
        return [text for page in self._echoes for key in keys for text in page.get(key, ()) if text]

    def _target(self, path: NodePath, name: str, recalled: Sequence[str]) -> FieldTarget:
        traces = [own[path] for own in self._profiles if path in own and own[path].found] or [FieldProfile()]
        stated = self._said([key for trace in traces for key in trace.echoes])
        if not self._is_own and not path[1:]:
            ends = {signature_of(self._said([key])) for trace in traces for key in trace.echoes} - {""}
            stated = [min((text.removesuffix(end) for end in ends), key=len, default=text) for text in stated]
        if path[-1] == PLAIN:
            # What was a list's only row may have been several in one.
            traces = [replace(t, lengths=(_SHORT_ROW, *t.lengths)) if t.found == 1 else t for t in traces]
            if not stated and not self._is_own:
                stated = self._said(
                    [key for key in self._echoes[0] if words_of(name) & words_of(key.rpartition(".")[2])]
                )
        siblings = (trace for own in self._profiles for at, trace in own.items() if at[:-1] == path[:-1])
        return FieldTarget(
            name,
            traces,
            KnownValues(
                traces, recalled, stated, set() if path[1:] else self.of_subject(name), is_own=self._is_own
            ),
            is_own=self._is_own,
            share=len(traces) / len(self._profiles),
            rivals=(caption for trace in siblings for caption in trace.captions),
        )

    def _new_fields(self, above: NodePath, *names: str) -> Fields:
        targets = {name: target for name in names if (target := self.sought[*above, name]).trace.samples}
        titles, addresses = (" ".join(self._said([key])).casefold() for key in ("<title>", "og:url"))
        return Fields(targets, None if above else (titles, addresses))

    def _new_rows(self, node: ListNode, above: NodePath) -> Rows:
        path = (*above, node.name)
        return Rows(node, path, self.sought, self._runs_in, partial(self.find, node.children, above=path))

    def _are_twins(self, one: NodePath, other: NodePath) -> bool:
        a, b = (self.sought[path].trace.samples[:3] for path in (one, other))
        return bool(a and b) and all(x in y or y in x for x, y in zip(a, b, strict=False))
