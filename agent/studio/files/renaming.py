"""Carrying renamed fields into a saved wrapper, so that learning it again keeps their repairs and types."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace

from agent.studio.labelling.marks import marks_in, row_of
from wrappers.profile import Profile
from wrappers.tree import ListNode, Node, NodePath, Record, walk
from wrappers.wrapper import Wrapper

Labels = Mapping[str, Record]
Texts = dict[NodePath, set[tuple[str, str]]]
"""Each node's labelled texts with their pages. A list has those of its fields."""


def renamed(wrapper: Wrapper, before: Labels, after: Labels) -> Wrapper:
    """What learning takes over from a wrapper, under the names of `after`. It no longer counts as learned."""
    had, profile = _texts(before), wrapper.profile
    paths = _new_paths({path: had.get(path, set()) for path, _ in walk(wrapper.nodes)}, _texts(after))

    def tree(nodes: tuple[Node, ...], above: NodePath = ()) -> tuple[Node, ...]:
        return tuple(node_at((*above, node.name), node) for node in nodes if (*above, node.name) in paths)

    def node_at(path: NodePath, node: Node) -> Node:
        if isinstance(node, ListNode):
            node = replace(node, children=tree(node.children, path))
        return replace(node, name=paths[path][-1])

    traces = {paths[path]: trace for path, trace in profile.traces.items() if path in paths}
    kept = Profile(traces, profile.order, profile.gates, tree(profile.replaced))
    return replace(wrapper, nodes=tree(wrapper.nodes), origin="", rivals=(), profile=kept)


def _new_paths(old: Texts, new: Texts) -> dict[NodePath, NodePath]:
    """A field keeps its name if that still has one of its labels, and else takes the name that has most.

    A deleted field is left out if another has taken its name.
    """
    paths: dict[NodePath, NodePath] = {}

    def match(was: NodePath, now: NodePath) -> None:
        own = {path[-1]: texts for path, texts in old.items() if path[:-1] == was}
        others = {path[-1]: texts for path, texts in new.items() if path[:-1] == now}
        shared = {(a, b): len(own[a] & others[b]) for a in own for b in others}
        pairs = sorted(filter(shared.get, shared), key=lambda pair: (pair[0] != pair[1], -shared[pair]))
        for a, b in [*pairs, *zip(own, own, strict=True)]:
            if (*was, a) not in paths and (*now, b) not in paths.values():
                paths[*was, a] = (*now, b)
                match((*was, a), (*now, b))

    match((), ())
    return paths


def _texts(labels: Labels) -> Texts:
    texts = defaultdict(set)
    for page, data in labels.items():
        for path, mark in marks_in(row_of(data)):
            for depth in range(len(path)):
                texts[path[: depth + 1]].add((page, mark.text))
    return texts
