"""Where a COLLATE reaches. It is part of a value's type, so it travels with a column, and no schema shows it.

FROM (VALUES ('b1' COLLATE NOCASE)) t(c) JOIN shop ON code = c   →   `c` equals 'B1' too
"""

from collections.abc import Mapping

from sqlglot import exp

from agent.mediator.analysis.conditions import free_names
from agent.mediator.analysis.tree import Block, Name, Relation


def is_collated(node: exp.Expr, relations: Mapping[str, Relation]) -> bool:
    """Whether texts of different spellings may be equal in it."""
    return bool(node.find(exp.Collate)) or any(_carries_one(name, relations) for name in free_names(node))


def _carries_one(name: Name, relations: Mapping[str, Relation]) -> bool:
    relation = relations[name[0]]
    if isinstance(relation.query, Block):
        for column, (_, value) in zip(relation.columns or (), relation.query.outputs or (), strict=False):
            if column == name[1]:
                return is_collated(value, relations)
    others = (each for each in free_names(relation.node) if each[0] != relation.alias)
    return bool(relation.node.find(exp.Collate)) or any(_carries_one(each, relations) for each in others)
