"""The labels with which the user corrects a repair on one new page."""

from dataclasses import dataclass, field

from agent.studio.labelling.editing import PageLabels
from agent.studio.labelling.marks import Branch, Row, data_of, pinned, row_of, rows_at
from agent.studio.labelling.places import Pick, Places
from wrappers.example import Example
from wrappers.tree import Field, Node, NodePath, walk


@dataclass
class Corrections:
    """A correction replaces a whole field of the page, so one to a column takes its row's others along."""

    places: Places
    name: str
    labels: Row = field(default_factory=dict)
    pointed: set[NodePath] = field(default_factory=set)

    def put(self, nodes: tuple[Node, ...], found: Row, path: NodePath, pick: Pick) -> None:
        """Label a value. `found` is what the repair takes the page's values to be."""
        mark = self.places.mark(pick)
        tree = {
            where: Branch(False, False) if isinstance(node, Field) else Branch(True, node.plain)
            for where, node in walk(nodes)
        }
        if path[0] not in self.labels and path[0] in found:
            PageLabels(self.places, self.labels, {path[0]: found[path[0]]}, tree).confirm()
        if path not in self.pointed:
            for row in rows_at(self.labels, path[:-1]):
                row.pop(path[-1], None)
            self.labels = self.places.settle(row_of(data_of(self.labels)), found)
        PageLabels(self.places, self.labels, found, tree).put(path, mark)
        self.pointed.add(path)

    def example(self) -> Example:
        return Example(self.places.text, data_of(self.labels, pinned), self.name)
