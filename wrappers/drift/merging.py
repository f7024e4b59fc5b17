"""Joining the rules of two designs of a site, and keeping a repair when the examples are learned again."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from wrappers.rules.syntax import Rule
from wrappers.tree import Field, ListNode, Node
from wrappers.wrapper import Wrapper


def merged(first: Node, then: Node) -> Node:
    """Give a node the other's disjuncts after its own. It keeps its type and its children's names."""
    rule = _joined(first.rule, then.rule)
    if isinstance(first, Field) or isinstance(then, Field):
        return replace(first, rule=rule) if type(first) is type(then) else first
    others = {child.name: child for child in then.children}
    children = tuple(merged(child, others.get(child.name, child)) for child in first.children)
    return replace(
        first,
        rule=rule,
        items=_joined(first.items, then.items),
        unless=_joined(first.unless, then.unless),
        children=children,
    )


def _joined(first: Rule, then: Rule) -> Rule:
    return tuple(dict.fromkeys((*first, *then)))


def reshaped(node: Node, like: Node) -> Node:
    """Give a node the children, in order, and the types of another. A child that it lacks comes as it is."""
    if isinstance(node, Field) and isinstance(like, Field):
        return replace(like, rule=node.rule, keep=node.keep)
    if isinstance(node, Field) or isinstance(like, Field):
        return like
    own = {child.name: child for child in node.children}
    return replace(
        node, plain=like.plain, children=tuple(reshaped(own.get(c.name, c), c) for c in like.children)
    )


def unions(old: Node, new: Node) -> Iterator[Node]:
    """Yield the nodes that have the rules of both, the one that tries the old ones first."""
    yield merged(old, new)
    yield reshaped(merged(new, old), old)
    if isinstance(old, ListNode) and isinstance(new, ListNode):
        for outer, inner in ((merged(old, new), merged(new, old)), (merged(new, old), merged(old, new))):
            assert isinstance(outer, ListNode)
            assert isinstance(inner, ListNode)
            yield reshaped(replace(outer, children=inner.children), old)


def with_repairs(learned: Wrapper, previous: Wrapper, fits: Callable[[Node], Sequence[bool]]) -> Wrapper:
    """Carry a previous wrapper's repairs into one that was learned from the examples.

    `fits` says of each example whether a node reproduces its labels. Examples that the node from before
    the repair reproduces are of the old design, and say nothing against the repair.
    """
    repaired = {node.name: node for node in previous.nodes}
    replaced = {node.name: node for node in previous.profile.replaced}
    nodes, kept, traces = [], [], dict(learned.profile.traces)
    for node in learned.nodes:
        if node.name not in replaced or type(repaired[node.name]) is not type(node):
            nodes.append(node)
            continue
        now, was = reshaped(repaired[node.name], node), reshaped(replaced[node.name], node)
        of_old_design, learnable = fits(was), fits(node)
        for choice in (now, merged(now, node), merged(node, now)):
            if all(a or b or not c for a, b, c in zip(fits(choice), of_old_design, learnable, strict=True)):
                break
        nodes.append(choice)
        kept.append(was)
        traces |= {
            path: t for path, t in previous.profile.traces.items() if path[0] == node.name and path in traces
        }
    if not kept:
        return learned
    names = {node.name for node in kept}
    return replace(
        learned,
        nodes=tuple(nodes),
        template=previous.template,
        rivals=tuple((path, node) for path, node in learned.rivals if path[0] not in names),
        profile=replace(previous.profile, traces=traces, replaced=tuple(kept)),
    )
