"""Pure functions over resolved conditions."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property, lru_cache

from sqlglot import exp

from agent.mediator.analysis.functions import UNREPEATABLE, called, is_repeatable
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


def column_by_column(condition: exp.Expr) -> list[exp.Expr]:
    """What follows for the single columns from `(a, b) = (1, 2)` or `(a, b) IN ((1, 2), (3, 4))`."""
    if not isinstance(condition, exp.EQ | exp.In) or not isinstance(row := bare(condition.this), exp.Tuple):
        return []
    rows = [bare(each) for each in condition.expressions or filter(None, [condition.expression])]
    if not rows or any(
        not isinstance(each, exp.Tuple) or len(each.expressions) != len(row.expressions) for each in rows
    ):
        return []

    def matches(other: exp.Expr) -> exp.Expr:
        pairs = zip(row.expressions, other.expressions, strict=True)
        return balanced(
            exp.And, [exp.NullSafeEQ(this=bracketed(a), expression=bracketed(b)) for a, b in pairs]
        )

    return conjuncts([balanced(exp.Or, list(map(matches, rows)))])


def balanced(joint: type[exp.And | exp.Or], parts: Sequence[exp.Expr]) -> exp.Expr:
    """Copies of the parts, joined so that a thousand of them nest no deeper than ten."""
    if len(parts) == 1:
        return bracketed(parts[0])
    half = len(parts) // 2
    return exp.Paren(this=joint(this=balanced(joint, parts[:half]), expression=balanced(joint, parts[half:])))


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


class _Survey:
    """What is asked again and again of one finished node. Equal to the survey of that very node only."""

    def __init__(self, node: exp.Expr) -> None:
        self.node = node

    def __hash__(self) -> int:
        return id(self.node)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Survey) and other.node is self.node

    @cached_property
    def names(self) -> tuple[frozenset[str], frozenset[Name]]:
        found = list(self.node.find_all(exp.TableAlias, exp.Column))
        inside = frozenset(each.name for each in found if isinstance(each, exp.TableAlias))
        return inside, frozenset(name for name in map(name_of, found) if name and name[0] not in inside)

    @cached_property
    def is_repeatable(self) -> bool:
        return is_repeatable(self.node)


@lru_cache(maxsize=2048)
def _kept(survey: _Survey) -> _Survey:
    return survey


def defined_in(node: exp.Expr) -> frozenset[str]:
    """The aliases of the relations inside."""
    return _kept(_Survey(node)).names[0]


def free_names(node: exp.Expr) -> frozenset[Name]:
    """The columns that it takes from relations outside itself."""
    return _kept(_Survey(node)).names[1]


def mentioned(node: exp.Expr) -> set[str]:
    return {alias for alias, _ in free_names(node)}


def can_run(node: exp.Expr, pending: set[str]) -> bool:
    """Whether it gives now what it will give in the query, when these uses are still to be loaded."""
    return not defined_in(node) & pending and _kept(_Survey(node)).is_repeatable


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
