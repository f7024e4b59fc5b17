"""Drivers: relations whose rows, once loaded, narrow what another relation needs."""

from __future__ import annotations

from dataclasses import dataclass

from sqlglot import exp

from agent.mediator.analysis.blocks import output_named
from agent.mediator.analysis.conditions import bracketed, conjuncts
from agent.mediator.analysis.functions import aggregates, called, expands, is_repeatable, windows
from agent.mediator.analysis.tree import Block, Compound, Query, Relation


@dataclass(frozen=True, eq=False)
class Driver:
    """A FROM item that gives at least the rows that the query will see in it."""

    alias: str
    node: exp.Expr
    on: exp.Expr | None = None
    """The condition, if it is left-joined."""
    blank: frozenset[str] = frozenset()
    """Its columns that say nothing, since the query may get other values than we would."""


def driver_for(relation: Relation) -> Driver | None:
    if is_repeatable(relation.node):
        return Driver(relation.alias, relation.node)
    widened = _widened(relation.query) if relation.query else None
    if widened is None or not is_repeatable(widened):
        return None
    node = exp.Subquery(this=widened, alias=relation.node.args["alias"].copy())
    outputs = relation.query.outputs if isinstance(relation.query, Block) else None
    pairs = zip(relation.columns or (), outputs or (), strict=False)
    blank = frozenset(name for name, (_, value) in pairs if not is_repeatable(value))
    return Driver(relation.alias, node, blank=blank)


def _widened(query: Query) -> exp.Expr | None:
    """A query that gives every row that this one could give, whichever way its ties and chances fall."""
    node = query.node.copy()
    limit, offset, order = map(node.args.get, ("limit", "offset", "order"))
    for clause in ("limit", "offset", "order"):
        node.set(clause, None)
    if isinstance(query, Compound):
        return node
    if not isinstance(query, Block):
        return None
    distinct = node.args.get("distinct")
    node.set("distinct", None)
    if (qualify := node.args.get("qualify")) and not (is_repeatable(qualify) and _all_repeatable(query)):
        node.set("qualify", None)
    if not (aggregates(node) or windows(query.node) or node.args.get("group")):
        node.set("sample", None)
        kept = [bracketed(each) for each in conjuncts(query.where) if is_repeatable(each)]
        node.set("where", exp.Where(this=exp.and_(*kept, copy=False)) if kept else None)
    whole = not distinct and node.args.get("where") == _where(query) and not query.node.args.get("sample")
    if order and limit and whole and not windows(query.node) and not any(map(expands, node.expressions)):
        _keep_leaders(node, query, order, limit, offset)
    return node if _all_repeatable(query) else _blanked(node, query)


def _where(block: Block) -> exp.Where | None:
    parts = [bracketed(each) for each in conjuncts(block.where)]
    return exp.Where(this=exp.and_(*parts, copy=False)) if parts else None


def _all_repeatable(block: Block) -> bool:
    return all(map(is_repeatable, block.node.expressions))


def _blanked(node: exp.Expr, block: Block) -> exp.Expr | None:
    """With NULL for each output that varies, unless another clause may refer to one."""
    varying = [each for each in node.expressions if not is_repeatable(each)]
    names = {each.alias.lower() for each in varying}
    group = node.args.get("group")
    referred = any(not each.table and each.name.lower() in names for each in node.find_all(exp.Column))
    if block.outputs is None or referred or any(each.is_star or expands(each) for each in varying):
        return None
    if (group or aggregates(node)) and not (
        group and all(_is_aggregate_call(each, group) for each in varying)
    ):
        return None
    for each in varying:
        each.replace(exp.alias_(exp.Null(), each.alias or "varying", quoted=True))
    return node


def _is_aggregate_call(item: exp.Expr, group: exp.Expr) -> bool:
    """Surely so: under GROUP BY ALL, blanking any other output would merge groups."""
    return aggregates(item) and (not group.args.get("all") or bool(called(item.unalias())))


def _keep_leaders(
    node: exp.Expr, block: Block, order: exp.Order, limit: exp.Expr, offset: exp.Expr | None
) -> None:
    """`ORDER BY cost LIMIT 5` becomes the first five and all that tie with them."""
    ordered = order.copy()
    for each in ordered.expressions:
        key = output_named(block, each.this)
        if key is None or key.find(exp.Window) or not is_repeatable(key):
            return
        each.set("this", key.copy())
    rows = rows_wanted(limit, offset)
    if rows is not None and not (node.args.get("group") and node.args["group"].args.get("all")):
        rank = exp.Window(this=exp.Anonymous(this="rank"), order=ordered, over="OVER")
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
