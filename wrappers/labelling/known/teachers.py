"""What a new site is learned from: wrappers of other sites of its kind."""

from collections.abc import Sequence

from wrappers.errors import ExampleError
from wrappers.tree import Field, ListNode, Node
from wrappers.wrapper import Wrapper


def merged(wrappers: Sequence[Wrapper]) -> tuple[Node, ...]:
    """Make one tree, with no rules, of all the fields that any of the wrappers has."""
    return _merged([node for wrapper in wrappers for node in wrapper.nodes])


def _merged(nodes: Sequence[Node]) -> tuple[Node, ...]:
    tree: list[Node] = []
    for name in dict.fromkeys(node.name for node in nodes):
        same = [node for node in nodes if node.name == name]
        lists = [node for node in same if isinstance(node, ListNode)]
        if lists and (len(lists) < len(same) or len({node.plain for node in lists}) > 1):
            raise ExampleError(f"`{name}` has another shape in one wrapper than in the next. Rename one.")
        children = _merged([child for node in lists for child in node.children])
        tree.append(ListNode(name, children, lists[0].plain) if lists else Field(name))
    return tuple(tree)
