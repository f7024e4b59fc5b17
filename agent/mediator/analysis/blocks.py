"""What a SELECT does to its rows, and so what passes through it."""

from sqlglot import exp

from agent.mediator.analysis.conditions import conjuncts, free_names
from agent.mediator.analysis.functions import aggregates, expands, is_repeatable, windows
from agent.mediator.analysis.tree import Block, Name, Query, Relation, bare

_ROW_BY_ROW = {"expressions", "from_", "joins", "where", "order", "distinct"}
_CUTS = ("limit", "offset", "sample")


def is_cut(query: Query) -> bool:
    """Whether which rows it gives depends on how many others there are."""
    return any(query.node.args.get(clause) for clause in _CUTS)


def is_only_tested(query: Query) -> bool:
    """Whether EXISTS asks it, once, for any row. Then it is as good as under `LIMIT 1`."""
    return isinstance(query.node.parent, exp.Exists) and not is_cut(query) and not free_names(query.node)


def folds(block: Block) -> bool:
    """Whether a row of its result can depend on several rows of its FROM."""
    node = block.node
    clauses = {key for key, value in node.args.items() if value}
    distinct_on = node.args.get("distinct") and node.args["distinct"].args.get("on")
    return bool(clauses - _ROW_BY_ROW - {*_CUTS} or distinct_on or aggregates(node) or windows(node))


def groups_plainly(block: Block) -> bool:
    """Whether each row of its result comes from some row of its FROM: no total over all rows, no ROLLUP."""
    group = block.node.args.get("group")
    if group is None:
        return not aggregates(block.node) and not block.node.args.get("having")
    keyed = group.expressions or any(
        not aggregates(each) and each.find(exp.Column) for each in block.node.expressions
    )
    return bool(keyed) and not group.find(exp.Rollup, exp.Cube, exp.GroupingSets, exp.Tuple)


def having_on_keys(block: Block) -> list[exp.Expr]:
    """The conditions of HAVING that could as well stand in WHERE."""
    having = block.node.args.get("having")
    if not having or not groups_plainly(block):
        return []
    return [
        each
        for each in conjuncts([having.this])
        if not aggregates(each)
        and not each.find(exp.Query)
        and all(c.table for c in each.find_all(exp.Column))
    ]


def passing(block: Block) -> list[exp.Expr | None]:
    """For each output, its value if a filter on it could as well be applied to the rows of the FROM."""
    values = [value for _, value in block.outputs or ()]
    node = block.node
    if is_cut(block) or (node.args.get("group") and not groups_plainly(block)):
        return [None for _ in values]
    partitions = [window.args.get("partition_by") or [] for window in windows(node)]
    if node.args.get("distinct") and (on := node.args["distinct"].args.get("on")):
        partitions.append(on.expressions if isinstance(on, exp.Tuple) else [on])
    return [
        _typed(value)
        if not (aggregates(value) or expands(value) or windows(value))
        and is_repeatable(value)
        and all(_is_among(value, keys) for keys in partitions)
        else None
        for value in values
    ]


def meanings_of(relation: Relation, values: list[exp.Expr | None]) -> dict[Name, exp.Expr]:
    """The relation's columns, as far as they have values. Of two with one name, the first counts."""
    pairs = dict(reversed(list(zip(relation.columns or (), values, strict=False))))
    return {(relation.alias, name): value for name, value in pairs.items() if name and value is not None}


def output_named(block: Block, key: exp.Expr) -> exp.Expr | None:
    """The value of the output that a key of ORDER BY names, or the key itself if it names none."""
    key, outputs = bare(key), block.outputs or []
    if isinstance(key, exp.Literal):
        return outputs[int(key.name) - 1][1] if key.is_int and 0 < int(key.name) <= len(outputs) else None
    if isinstance(key, exp.Column) and not key.table:
        values = [value for name, value in outputs if name == key.name.lower()]
        return values[0] if len(values) == 1 else None
    unresolved = isinstance(key, exp.Var) or any(not each.table for each in key.find_all(exp.Column))
    return None if unresolved else key


def _is_among(value: exp.Expr, keys: list[exp.Expr]) -> bool:
    return not value.find(exp.Column) or any(bare(value) == bare(key) for key in keys)


def _typed(value: exp.Expr) -> exp.Expr:
    """A string literal adapts to what it meets; a column made of one is text."""
    return exp.cast(value, "VARCHAR") if bare(value).is_string else value
