"""Resolving the columns of one expression, in place. Its subqueries are left alone."""

from collections.abc import Mapping

from sqlglot import exp

from agent.mediator.analysis.functions import aggregates, called, distrust, own_nodes
from agent.mediator.analysis.scopes import Scope
from agent.mediator.analysis.tree import Unreadable

Named = Mapping[str, exp.Expr]


def resolve_columns(node: exp.Expr, scope: Scope, aliases: Named, outputs: Named) -> list[exp.Expr] | None:
    """Returns the columns that it reads, or None if it may read any.

    `aliases` stand for their values where no column has the name. A name that DuckDB may take for
    one of `outputs`, as in ORDER BY, is left as it is.
    """
    for dot in [each for each in own_nodes(node) if isinstance(each, exp.Dot)][::-1]:
        if called(dot.expression):
            _unchain(dot, scope)
        else:
            _subscript(dot, scope)
    nodes = own_nodes(node)
    read: list[exp.Expr | None] = []
    for each in nodes:
        if isinstance(each, exp.Column) and not each.is_star and each.arg_key not in ("except_", "rename"):
            read.append(_resolve(each, scope, aliases, outputs))
        elif isinstance(each, exp.Predicate) and _has_doubtful_operand(each):
            distrust(each)
        elif (
            isinstance(each, exp.Dot | exp.PositionalColumn)
            or called(each) == "columns"
            or _is_stray_star(each)
        ):
            read.append(None)
        elif isinstance(each, exp.Lambda):  # `f(name -> 'key')` may be JSON's arrow on a column
            read += filter(None, (scope.find("", name.name.lower()) for name in each.expressions))
    if scope.outer and any(_aggregates_outer_rows(each, scope) for each in nodes):
        raise Unreadable
    return None if None in read else [each for each in read if each]


def _is_stray_star(node: exp.Expr) -> bool:
    """Any but an item of a select list, and that of `count(*)`."""
    if not isinstance(node, exp.Star) or called(node.parent) == "count":
        return False
    item = node.parent if isinstance(node.parent, exp.Column) else node
    return not isinstance(item.parent, exp.Select)


def _resolve(node: exp.Column, scope: Scope, aliases: Named, outputs: Named) -> exp.Expr | None:
    found = _meaning([each.name.lower() for each in node.parts], scope, aliases)
    if not node.table and outputs.get(node.name.lower(), found) != found:
        return found or exp.Null()
    if found is None:
        distrust(node)
    elif isinstance(node.parent, exp.Select):
        node.replace(exp.Alias(this=found, alias=node.this.copy()))
    else:
        node.replace(found)
    return found


def _meaning(parts: list[str], scope: Scope, aliases: Named) -> exp.Expr | None:
    """A column of the nearest FROM, else an alias, else a column further out; then any fields of it."""
    name, *fields = parts
    if not fields:
        found = scope.find("", name)
        if scope.own(name) or name not in aliases:
            return found
        return exp.Paren(this=aliases[name].copy()) if found is None and scope.is_known else None
    if found := scope.find(name, fields[0]):
        del fields[0]
    elif not scope.relation(name):
        found = scope.find("", name)
    for field in fields:
        found = found and exp.Bracket(this=found, expressions=[exp.Literal.string(field)])
    return found


def _subscript(node: exp.Dot, scope: Scope) -> None:
    """`(item).code` is `(item)['code']`. A table's column goes before a field of a lambda's variable."""
    value, field = node.this, node.expression
    if (
        not isinstance(field, exp.Identifier)
        or isinstance(value, exp.Identifier | exp.Dot)
        or not node.parent
    ):
        return
    if not (isinstance(value, exp.Var) and scope.find(value.name.strip('"'), field.name.lower())):
        node.replace(exp.Bracket(this=value, expressions=[exp.Literal.string(field.name)]))


def _unchain(node: exp.Dot, scope: Scope) -> None:
    """`name.trim().lower()` is `lower(trim(name))`."""
    call, first, path = node.expression, node.this, list[exp.Expr]()
    while isinstance(first, exp.Dot) and isinstance(first.expression, exp.Identifier):
        first, path = first.this, [first.expression, *path]
    if not node.parent:
        return
    value = node.this
    if isinstance(first, exp.Identifier):
        names = [each.name for each in (first, *path)]
        if len(names) > 3 or not _meaning(list(map(str.lower, names)), scope, {}):
            return
        value = exp.column(*reversed(names), quoted=True)
    node.replace(exp.Anonymous(this=call.this, expressions=[value, *call.expressions]))


def _aggregates_outer_rows(node: exp.Expr, scope: Scope) -> bool:
    """`SELECT (SELECT max(a.x)) FROM a` folds the rows of `a`, though it does not look so."""
    if not (isinstance(node, exp.Func) and aggregates(node)):
        return False
    tables = {each.table for each in node.find_all(exp.Column)}
    return bool(tables) and tables.isdisjoint(["", *(each.alias for each in scope.relations)])


def _has_doubtful_operand(node: exp.Expr) -> bool:
    """As in `a = b IS NULL`, which sqlglot and DuckDB bracket differently."""
    operands = [node.args.get(key) for key in ("this", "expression", "low", "high")]
    doubtful = exp.Not | exp.Predicate
    return any(isinstance(each, doubtful) and not isinstance(each, exp.Any | exp.All) for each in operands)
