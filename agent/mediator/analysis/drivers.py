"""Drivers: relations whose rows, once loaded, narrow what another relation needs."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from sqlglot import exp

from agent.mediator.analysis.blocks import meanings_of, output_named
from agent.mediator.analysis.conditions import bracketed, conjuncts
from agent.mediator.analysis.functions import (
    aggregates,
    called,
    expands,
    is_aggregated,
    is_repeatable,
    own_nodes,
    windows,
)
from agent.mediator.analysis.picks import Picks
from agent.mediator.analysis.resolving import Resolver
from agent.mediator.analysis.tree import Block, Compound, Name, Relation, leaves


@dataclass(frozen=True, eq=False)
class Driver:
    """A FROM item that gives at least the rows that the query will see in it."""

    alias: str
    node: exp.Expr
    on: exp.Expr | None = None
    """The condition, if it is left-joined."""
    blank: frozenset[str] = frozenset()
    """Its columns that say nothing, since the query may get other values than we would."""


@dataclass(frozen=True)
class StandIn:
    """What the planner reads in the place of one relation."""

    drivers: tuple[Driver, ...] = ()
    facts: tuple[exp.Expr, ...] = ()
    meanings: Mapping[Name, exp.Expr] = field(default_factory=dict)


def stand_in_for(relation: Relation, resolver: Resolver) -> StandIn:
    """It gives every row that the relation could give, whichever way its ties and chances fall."""
    if is_repeatable(relation.node):
        return StandIn((Driver(relation.alias, relation.node),))
    query, picks = relation.query, Picks(relation, resolver)
    if not isinstance(query, Block | Compound):
        return StandIn()
    node = query.node.copy()
    for clause in ("limit", "offset", "order"):
        node.set(clause, None)
    facts: list[exp.Expr | None] = []
    values: list[exp.Expr | None] = []
    if isinstance(query, Block):
        group = node.args.get("group")
        facts = [picks.lifted(each, group) for each in _widen(node, query)]
        if not _blank(node, query):
            return StandIn()
        values = [
            None if is_repeatable(each) else picks.lifted(each, group) for _, each in query.outputs or ()
        ]
        node.set("expressions", node.expressions + picks.outputs)
    if not is_repeatable(node):
        return StandIn()
    outputs = query.outputs if isinstance(query, Block) else None
    pairs = zip(relation.columns or (), outputs or (), strict=False)
    blank = frozenset(name for name, (_, value) in pairs if not is_repeatable(value))
    own = Driver(
        relation.alias, exp.Subquery(this=node, alias=relation.node.args["alias"].copy()), blank=blank
    )
    candidates = (Driver(each.alias, each.node, exp.true()) for each in picks.candidates)
    return StandIn((own, *candidates), tuple(filter(None, facts)), meanings_of(relation, values))


def _widen(node: exp.Expr, block: Block) -> list[exp.Expr]:
    """Take from a copy of the block what drops rows by chance. Returns what QUALIFY held, if that went."""
    args, taken = block.node.args, []
    node.set("distinct", None)
    if (qualify := args.get("qualify")) and not all(map(is_repeatable, (qualify, *node.expressions))):
        node.set("qualify", None)
        taken = [_spelled_out(each, block) for each in conjuncts([qualify.this])]
    sees_all = not args.get("sample") and all(map(is_repeatable, block.where))
    having = args.get("having") if args.get("group") and not windows(block.node) else None
    if having and not is_repeatable(_spelled_out(having.this, block)):
        node.set("having", None)
        return taken
    if not (aggregates(node) or windows(block.node) or args.get("group")):
        node.set("sample", None)
        kept = [bracketed(each) for each in conjuncts(block.where) if is_repeatable(each)]
        node.set("where", exp.Where(this=exp.and_(*kept, copy=False)) if kept else None)
    if args.get("order") and sees_all and not windows(block.node) and not any(map(expands, node.expressions)):
        _keep_leaders(node, block)
    return taken


def _spelled_out(condition: exp.Expr, block: Block) -> exp.Expr:
    """With each output's name replaced by its value, unless a column has that name too."""
    relations = list(leaves(block.source))

    def value(node: exp.Expr) -> exp.Expr:
        if not isinstance(node, exp.Column) or node.table:
            return node
        is_column = any(each.columns is None or node.name.lower() in each.columns for each in relations)
        return bracketed(found) if not is_column and (found := output_named(block, node)) else node

    return condition.transform(value)


def _blank(node: exp.Expr, block: Block) -> bool:
    """Put NULL for each output that varies. False if that could change the other outputs, or the rows."""
    varying = [each for each in node.expressions if not is_repeatable(each)]
    if not varying:
        return True
    names = {each.alias.lower() for each in varying}
    group = node.args.get("group")
    referred = any(not each.table and each.name.lower() in names for each in node.find_all(exp.Column))
    if block.outputs is None or referred or any(each.is_star or expands(each) for each in varying):
        return False
    folds = group or aggregates(node)
    if folds and not all(_is_no_key(each, group) for each in varying):
        return False
    for each in varying:
        each.replace(exp.alias_(exp.Null(), each.alias or "varying", quoted=True))
    if folds:
        node.append("expressions", exp.Anonymous(this="count", expressions=[exp.Star()]))
    return True


def _is_no_key(item: exp.Expr, group: exp.Expr | None) -> bool:
    """Surely so: blanking a key would merge groups, and `count(*)` must not be the first aggregate."""
    if group and not group.args.get("all"):
        return aggregates(item) or bool(windows(item))
    calls = [each for each in own_nodes(item) if called(each) and aggregates(each)]
    columns = (each for each in item.find_all(exp.Column) if not each.find_ancestor(exp.Filter))
    return bool(calls) and all(map(is_aggregated, columns))


def _keep_leaders(node: exp.Expr, block: Block) -> None:
    """`ORDER BY cost LIMIT 5` becomes the first five and all that tie with them.

    Under DISTINCT ON, it is the first of each group and all that tie with it.
    """
    args = block.node.args
    partition: list[exp.Expr] = []
    rows: exp.Expr | None = None
    if distinct := args.get("distinct"):
        if on := distinct.args.get("on"):
            partition, rows = on.expressions if isinstance(on, exp.Tuple) else [on], exp.Literal.number(1)
    elif args.get("limit"):
        rows = rows_wanted(args["limit"], args.get("offset"))
    order = args["order"].copy()
    named = [output_named(block, each) for each in (*partition, *(each.this for each in order.expressions))]
    keys = [each.copy() for each in named if each and not each.find(exp.Window) and is_repeatable(each)]
    if rows is None or len(keys) < len(named) or (args.get("group") and args["group"].args.get("all")):
        return
    for each, key in zip(order.expressions, keys[len(partition) :], strict=True):
        each.set("this", key)
    rank = exp.Window(
        this=exp.Anonymous(this="rank"), partition_by=keys[: len(partition)], order=order, over="OVER"
    )
    every = exp.Anonymous(this="coalesce", expressions=[exp.LTE(this=rank, expression=rows), exp.true()])
    node.set("qualify", exp.Qualify(this=every))


def rows_wanted(limit: exp.Expr, offset: exp.Expr | None) -> exp.Expr | None:
    """LIMIT plus OFFSET, if both are constants that count rows."""
    options = limit.args.get("limit_options")
    if options and (options.args.get("percent") or options.args.get("with_ties")):
        return None
    counts = [limit.args.get("count") if isinstance(limit, exp.Fetch) else limit.expression]
    counts.append(offset.expression if offset else exp.Literal.number(0))
    if any(
        each is None or each.find(exp.Column, exp.Query, exp.Var) or not is_repeatable(each)
        for each in counts
    ):
        return None
    first, second = (exp.cast(each, "BIGINT") for each in counts if each)
    return exp.Add(this=first, expression=second)
