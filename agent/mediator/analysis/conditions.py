"""Pure functions over resolved conditions."""

from collections.abc import Iterable, Mapping

from sqlglot import exp

from agent.mediator.analysis.functions import UNREPEATABLE, called
from agent.mediator.analysis.tree import Name, bare, name_of

_COMPARISONS = (exp.EQ, exp.NEQ, exp.LT, exp.LTE, exp.GT, exp.GTE, exp.Like, exp.ILike)
_ARITHMETIC = (exp.Add, exp.Sub, exp.Mul, exp.Div, exp.Mod)
_NULL_IN_NULL_OUT = {"lower", "upper", "length", "replace", "contains", "starts_with", "abs", "similarity"}


def conjuncts(conditions: Iterable[exp.Expr]) -> list[exp.Expr]:
    """What must each be true for the conditions to be. NOT is moved inward."""
    return [part for condition in conditions for part in _split(condition, exp.And, exp.Or)]


def disjuncts(condition: exp.Expr) -> list[exp.Expr]:
    return _split(condition, exp.Or, exp.And)


def _split(condition: exp.Expr, joint: type[exp.Connector], dual: type[exp.Connector]) -> list[exp.Expr]:
    parts, waiting = [], [condition]
    while waiting:
        node = bare(waiting.pop())
        negated = bare(node.this) if isinstance(node, exp.Not) else None
        if isinstance(node, joint):
            waiting += [node.expression, node.this]
        elif isinstance(negated, dual):
            waiting += [exp.Not(this=bracketed(each)) for each in (negated.expression, negated.this)]
        elif isinstance(negated, exp.Not):
            waiting.append(negated.this)
        elif isinstance(negated, exp.NEQ) and is_plain(negated):
            parts.append(equal(negated.this, negated.expression))
        else:
            parts.append(node)
    return parts


def is_plain(comparison: exp.Expr) -> bool:
    """Whether it compares two values, in the way that it seems to."""
    return not comparison.meta_get(UNREPEATABLE) and not isinstance(comparison.expression, exp.Any | exp.All)


def bracketed(node: exp.Expr) -> exp.Expr:
    """A copy that can stand anywhere in an expression."""
    copy = node.copy()
    return (
        copy
        if isinstance(node, exp.Column | exp.Paren | exp.Literal | exp.Subquery)
        else exp.Paren(this=copy)
    )


def equal(left: exp.Expr, right: exp.Expr) -> exp.Expr:
    return exp.EQ(this=bracketed(left), expression=bracketed(right))


def defined_in(node: exp.Expr) -> set[str]:
    """The aliases of the relations inside."""
    return {each.name for each in node.find_all(exp.TableAlias)}


def free_names(node: exp.Expr) -> set[Name]:
    """The columns that it takes from relations outside itself."""
    inside = defined_in(node)
    names = (name_of(each) for each in node.find_all(exp.Column))
    return {name for name in names if name and name[0] not in inside}


def mentioned(node: exp.Expr) -> set[str]:
    return {alias for alias, _ in free_names(node)}


def substituted(node: exp.Expr, meanings: Mapping[Name, exp.Expr]) -> exp.Expr:
    """With the free columns replaced by what they stand for, and so on for as long as that goes."""
    while names := free_names(node) & meanings.keys():
        holder = exp.Paren(this=node.copy())
        for each in list(holder.find_all(exp.Column)):
            if (name := name_of(each)) and name in names:
                each.replace(bracketed(meanings[name]))
        node = holder.this.pop()
    return node


def never_null(condition: exp.Expr) -> set[str]:
    """The relations that cannot be the empty side of an outer join in a row that meets the condition."""
    if len(parts := conjuncts([condition])) > 1:
        return set().union(*map(never_null, parts))
    if len(parts := disjuncts(parts[0])) > 1:
        return set.intersection(*map(never_null, parts))
    node = parts[0]
    if node.meta_get(UNREPEATABLE):
        return set()
    if isinstance(node, _COMPARISONS) and is_plain(node):
        return _nulled_by(node.this) | _nulled_by(node.expression)
    if isinstance(node, exp.In | exp.Between):
        return _nulled_by(node.this)
    if isinstance(node, exp.Not) and isinstance(test := bare(node.this), exp.Is):
        is_null = isinstance(test.expression, exp.Null) and not test.args.get("negate")
        return _nulled_by(test.this) if is_null and not test.meta_get(UNREPEATABLE) else set()
    return _nulled_by(node)


def _nulled_by(value: exp.Expr) -> set[str]:
    if name := name_of(value):
        return {name[0]}
    value = bare(value)
    if isinstance(value, (exp.Cast, exp.Neg, *_ARITHMETIC)) or called(value) in _NULL_IN_NULL_OUT:
        return set().union(*map(_nulled_by, value.iter_expressions()))
    return set()
