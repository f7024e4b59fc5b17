"""Finding the values that a query gives to an input.

isbn = replace(b.isbn, '-', '') OR isbn IN ('1', '2')   →   replace(b.isbn, '-', ''), '1', '2'
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Literal

from sqlglot import exp

from agent.mediator.analysis.collations import is_collated
from agent.mediator.analysis.conditions import conjuncts, disjuncts, is_plain, mentioned
from agent.mediator.analysis.contexts import membership
from agent.mediator.analysis.functions import CONTAINS, called
from agent.mediator.analysis.parsing import WRITTEN_AS_IN
from agent.mediator.analysis.tree import Name, Relation, bare, name_of


@dataclass(frozen=True)
class Binding:
    """An expression that gives one value, a list of values, or a subquery with the values in a column.

    A container is what stands after IN without brackets: a list, a map, or a text to be a part of.
    """

    node: exp.Expr
    kind: Literal["value", "list", "container", "query"] = "value"
    column: int = 0


def bindings_of(
    names: set[Name], conditions: Iterable[exp.Expr], relations: Mapping[str, Relation]
) -> list[Binding] | None:
    """What covers every value that the conditions allow; None if they allow any. `names` are the input's."""
    readings = (_of_conjunct(names, condition, relations) for condition in conjuncts(conditions))
    return min((each for each in readings if each is not None), key=_cost, default=None)


def _cost(bindings: list[Binding]) -> tuple[bool, int]:
    return any(each.kind == "container" for each in bindings), sum(
        len(mentioned(each.node)) for each in bindings
    )


def _of_conjunct(
    names: set[Name], condition: exp.Expr, relations: Mapping[str, Relation]
) -> list[Binding] | None:
    if len(parts := disjuncts(condition)) > 1:
        branches = [bindings_of(names, [part], relations) for part in parts]
        return None if None in branches else [binding for branch in branches for binding in branch or ()]
    if isinstance(condition, exp.Null) or (isinstance(condition, exp.Boolean) and not condition.this):
        return []
    own = {alias for alias, _ in names}
    for tested, bindings in _readings(condition):
        if _input_in(tested) in names and not any(mentioned(each.node) & own for each in bindings):
            # Under a collation, one value stands for many spellings.
            return None if is_collated(condition, relations) else bindings
    return None


def _readings(condition: exp.Expr) -> Iterable[tuple[exp.Expr, list[Binding]]]:
    """Each way to read a condition as "this is one of those"."""
    if found := membership(condition):
        for index, tested in enumerate(found[0]):
            yield tested, [Binding(found[1], "query", index)]
    elif isinstance(condition, exp.EQ | exp.NullSafeEQ) and is_plain(condition):
        yield condition.this, [Binding(condition.expression)]
        yield condition.expression, [Binding(condition.this)]
    elif isinstance(condition, exp.EQ) and isinstance(condition.expression, exp.Any):
        yield condition.this, [Binding(condition.expression.this, "list")]
    elif condition.meta_get(WRITTEN_AS_IN):
        held, tested = condition.expressions
        yield tested, [Binding(held, "list" if isinstance(held, exp.Array) else "container")]
    elif isinstance(condition, exp.In) and condition.expressions:
        yield condition.this, [Binding(each) for each in condition.expressions]
    elif called(condition) in CONTAINS and len(condition.expressions) == 2:
        yield condition.expressions[1], [Binding(condition.expressions[0], "list")]


def _input_in(node: exp.Expr) -> Name | None:
    """An input is text, so a cast to text leaves it as it is."""
    node = bare(node)
    if isinstance(node, exp.Cast) and node.to.is_type("text", "varchar"):
        return _input_in(node.this)
    return name_of(node)
