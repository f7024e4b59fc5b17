"""Noting which columns of each table the query can see, so that the rest need not be extracted or checked."""

from dataclasses import replace

from sqlglot import exp

from agent.mediator.analysis.blocks import folds
from agent.mediator.analysis.resolving import Resolver
from agent.mediator.analysis.tree import Block, Query, Relation
from agent.mediator.plan import Plan


def note_columns(plan: Plan, resolver: Resolver) -> Plan:
    """Resolving has noted each column that is named. Those that a `*` stands for are added here."""
    relations = resolver.relations
    passed_up = {id(each.query) for each in relations.values() if _hides_unused_columns(each)}
    for block in resolver.blocks:
        is_only_tested = isinstance(block.node.parent, exp.Exists) and _is_row_by_row(block)
        if id(block) not in passed_up and not is_only_tested:
            resolver.note_use(value for _, value in block.outputs or ())
    for relation in relations.values():  # an outer relation has a lower number than those inside it
        if isinstance(relation.query, Block):
            pairs = zip(relation.columns or (), relation.query.outputs or (), strict=False)
            resolver.note_use(value for name, (_, value) in pairs if name in relation.used)

    columns: dict[str, frozenset[str]] = {}
    for relation in relations.values():
        if (table := relation.table) and table.source:
            seen = {
                name
                for name in table.arrow.names
                if resolver.reads_any_column or name.lower() in relation.used
            }
            columns[table.name] = columns.get(table.name, frozenset()) | seen
    return replace(plan, columns=columns)


def _hides_unused_columns(relation: Relation) -> bool:
    query: Query | None = relation.query
    if not isinstance(query, Block) or query.node.find_ancestor(exp.Subquery) is not relation.node:
        return False
    return _is_row_by_row(query)


def _is_row_by_row(block: Block) -> bool:
    """Whether its rows are the same whichever columns it gives."""
    return not (folds(block) or block.node.args.get("distinct") or block.node.args.get("order"))
