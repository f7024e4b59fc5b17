"""Calls that pick one row's value, such as `arg_min`, `first` and `lag`, and what each can give.

Where rows tie, DuckDB may pick one in the planner's SQL and another in the query. So the planner never
takes the pick itself, but every candidate:

    (SELECT arg_min(code, cost) AS best FROM offers) t
 →  (SELECT <the codes of all the cheapest rows> AS _h0 FROM offers) t LEFT JOIN unnest(t._h0) u(arg_min)
    and `t.best` stands for `u.arg_min`
"""

from __future__ import annotations

from dataclasses import dataclass

from sqlglot import exp

from agent.mediator.analysis.collations import is_collated
from agent.mediator.analysis.conditions import bracketed
from agent.mediator.analysis.functions import called, is_aggregate, is_repeatable, settled, shuffled
from agent.mediator.analysis.parsing import parse
from agent.mediator.analysis.resolving import Resolver
from agent.mediator.analysis.tree import Relation, bare, column

_BY_ARGUMENT = {"arg_min", "argmin", "min_by", "arg_max", "argmax", "max_by", "arg_min_null", "arg_max_null"}
_BY_PLACE = {"first", "arbitrary", "last", "first_value", "last_value", "nth_value"}
_SKIP_NULLS = {"any_value", *(name for name in _BY_ARGUMENT if not name.endswith("_null"))}
_NEIGHBOURS = {"lag": "{} PRECEDING AND CURRENT ROW", "lead": "CURRENT ROW AND {} FOLLOWING"}
_PICKS = {*_BY_ARGUMENT, *_BY_PLACE, *_SKIP_NULLS, *_NEIGHBOURS, "mode", "row_number"}
_LISTS = ("list", "array_agg")
_ENDS = {"1": "first", "-1": "last"}


class _Unknown(Exception):
    """The values that an expression can have cannot be listed."""


@dataclass(frozen=True)
class _Call:
    """`name(arguments ORDER BY order) FILTER (condition) OVER window`"""

    name: str
    arguments: list[exp.Expr]
    order: list[exp.Expr]
    condition: exp.Expr | None
    window: exp.Window | None
    is_plain: bool
    """False with IGNORE NULLS, or for some item in the middle of a list."""

    @classmethod
    def of(cls, node: exp.Expr) -> _Call:
        subscript = _subscript(node)
        node = bare(node.this) if subscript else node
        window = node if isinstance(node, exp.Window) else None
        node = window.this if window else node
        condition, node = (node.expression, node.this) if isinstance(node, exp.Filter) else (None, node)
        is_plain = not isinstance(node, exp.IgnoreNulls)
        node = node.this if isinstance(node, exp.IgnoreNulls | exp.RespectNulls) else node
        name, arguments, order = called(node), list(node.expressions), []
        if arguments and isinstance(last := arguments[-1], exp.Order):
            arguments, order = [*arguments[:-1], *filter(None, [last.this])], last.expressions
        if arguments and isinstance(last := arguments[-1], exp.IgnoreNulls | exp.RespectNulls):
            arguments[-1], is_plain = last.this, isinstance(last, exp.RespectNulls)
        if subscript:
            name, is_plain = _ENDS.get(subscript.sql(), "first"), subscript.sql() in _ENDS
        if (
            name not in _PICKS
            or (name in _BY_ARGUMENT and len(arguments) != 2)
            or (window and window.args.get("alias"))
            or any(isinstance(each, exp.Distinct) for each in arguments)
        ):
            raise _Unknown
        return cls(name, arguments, order, condition, window, is_plain)

    @property
    def window_order(self) -> list[exp.Expr]:
        order = self.window.args.get("order") if self.window else None
        return order.expressions if order else []

    def keys(self) -> list[exp.Expr]:
        """What decides the pick; none if it may be any row. Rows with equal keys tie."""
        spec = self.window.args.get("spec") if self.window else None
        if not self.is_plain or self.name == "mode" or (spec and not is_repeatable(spec)):
            return []
        if self.name in _BY_ARGUMENT:
            return self.arguments[1:]
        return [each.this for each in self.order or (self.window_order if self.name in _BY_PLACE else ())]

    def again(self, first: exp.Expr) -> exp.Expr:
        """The same call, with another first argument."""
        arguments = [each.copy() for each in (first, *self.arguments[1:])]
        if self.order:
            arguments[-1] = exp.Order(this=arguments[-1], expressions=[each.copy() for each in self.order])
        call = self._filtered(exp.Anonymous(this=self.name, expressions=arguments))
        if self.window is None:
            return call
        window = self.window.copy()
        window.set("this", call)
        return window

    def over_all(self, call: exp.Expr) -> exp.Expr:
        """Another aggregate over the whole group or partition."""
        return self.over(self._filtered(call), ordered=False) if self.window else self._filtered(call)

    def over(self, call: exp.Expr, *, ordered: bool = True, frame: str | None = None) -> exp.Expr:
        """Another function over the same partition, and by default the rows up to this one and its ties."""
        assert self.window
        window = self.window.copy()
        window.set("this", settled(call))
        window.set("spec", frame and _sql(f"count(*) OVER (ORDER BY 1 GROUPS BETWEEN {frame})").args["spec"])
        if not ordered:
            window.set("order", None)
        return window

    def _filtered(self, call: exp.Expr) -> exp.Expr:
        call = settled(call)
        return exp.Filter(this=call, expression=self.condition.copy()) if self.condition else call


class Picks:
    """Rewrites expressions of one SELECT as expressions over its result and the candidates of its picks."""

    def __init__(self, relation: Relation, resolver: Resolver) -> None:
        self._relation, self._resolver = relation, resolver
        self.outputs: list[exp.Expr] = []
        """To be added to the SELECT."""
        self.candidates: list[Relation] = []
        """To be left-joined to it."""

    def lifted(self, value: exp.Expr, group: exp.Expr | None) -> exp.Expr | None:
        """None if more than ties can make it vary."""

        def lift(node: exp.Expr) -> exp.Expr:
            if isinstance(node, exp.Query):
                raise _Unknown
            if isinstance(node, exp.Column) and (not node.table or (group and node not in group.expressions)):
                raise _Unknown
            if (
                isinstance(node, exp.Column | exp.Window | exp.Filter)
                or is_aggregate(node)
                or _subscript(node)
            ):
                return self._hoisted(node) if is_repeatable(node) else self._picked(node)
            return node

        before = len(self.outputs), len(self.candidates)
        try:
            if called(bare(value)) in _LISTS:
                return shuffled(self._hoisted(settled(bare(value).copy())))
            if is_repeatable(result := bracketed(value).transform(lift)):
                return result
        except _Unknown:
            pass
        del self.outputs[before[0] :], self.candidates[before[1] :]
        return None

    def _hoisted(self, node: exp.Expr) -> exp.Expr:
        if not is_repeatable(node) or any(not each.table for each in node.find_all(exp.Column)):
            raise _Unknown
        name = f"_h{len(self.outputs)}"
        self.outputs.append(exp.alias_(bracketed(node), name, quoted=True, copy=False))
        return column(self._relation.alias, name)

    def _picked(self, node: exp.Expr) -> exp.Expr:
        call = _Call.of(node)
        if is_collated(node.copy(), self._resolver.relations):
            raise _Unknown
        if call.name == "row_number":
            values = self._places(call)
        else:
            values = self._neighbours(call) if call.name in _NEIGHBOURS else self._leaders(call)
        relation = self._resolver.add(self._relation.label, exp.Unnest(expressions=[values]), [call.name])
        names = [exp.Identifier(this=call.name, quoted=True)]
        relation.node.set("alias", exp.TableAlias(this=exp.Identifier(this=relation.alias), columns=names))
        self.candidates.append(relation)
        return column(relation.alias, call.name)

    def _places(self, call: _Call) -> exp.Expr:
        """A row can have the number of any row that it ties with."""
        if call.order or not call.window_order:
            raise _Unknown
        low, high = (self._hoisted(call.over(_sql(each))) for each in ("rank()", "count(*)"))
        return _sql("generate_series(low, high)", low=low, high=high)

    def _leaders(self, call: _Call) -> exp.Expr:
        """Which key wins is certain, so the candidates are the values of the rows that have it."""
        value = call.arguments[0]
        if not (keys := call.keys()):
            every = self._hoisted(call.over_all(_sql("list(DISTINCT x)", x=value)))
            return _sql("list_append(every, NULL)", every=every)
        key = _packed(keys)
        eligible = _sql("CASE WHEN x IS NOT NULL THEN k END", x=value, k=key)
        return _sql(  # each value is in a list of its own, since list_distinct drops NULL
            "flatten(list_distinct([[p['x']] FOR p IN pairs IF p['k'] IS NOT DISTINCT FROM best]))",
            pairs=self._hoisted(call.over_all(_sql("list({'x': x, 'k': k})", x=value, k=key))),
            best=self._hoisted(call.again(eligible if call.name in _SKIP_NULLS else key)),
        )

    def _neighbours(self, call: _Call) -> exp.Expr:
        """The pick itself if no rows near it tie, and else any of those rows."""
        value = call.arguments[0]
        offset = call.arguments[1] if len(call.arguments) > 1 else exp.Literal.number(1)
        default = call.arguments[2] if len(call.arguments) > 2 else exp.Null()
        if not (call.is_plain and call.window_order and not call.order and offset.sql().isdigit()):
            every = self._hoisted(call.over_all(_sql("list(DISTINCT x)", x=value)))
            return _sql("list_concat(every, [fill, NULL])", every=every, fill=self._hoisted(default))
        frame = _NEIGHBOURS[call.name].format(offset.name)
        key = _packed([each.this for each in call.window_order])
        values = _sql(
            "CASE WHEN near = apart THEN [pick] ELSE list_append(every, fill) END",
            near=call.over(_sql("count(*)"), frame=frame),
            apart=call.over(_sql("count(DISTINCT k)", k=key), frame=frame),
            pick=call.again(value),
            every=call.over(_sql("list(x)", x=value), frame=frame),
            fill=default,
        )
        return self._hoisted(values)


def _subscript(node: exp.Expr) -> exp.Expr | None:
    """The `1` of `list(x)[1]`."""
    if not isinstance(node, exp.Bracket) or len(node.expressions) != 1 or not node.expressions[0].is_int:
        return None
    inner = bare(node.this)
    while isinstance(inner, exp.Window | exp.Filter):
        inner = inner.this
    return node.expressions[0] if called(inner) in _LISTS else None


def _packed(keys: list[exp.Expr]) -> exp.Expr:
    """One value that is never NULL, though its parts may be."""
    fields = ", ".join(f"'k{at}': k{at}" for at in range(len(keys)))
    return _sql(f"{{{fields}}}", **{f"k{at}": key for at, key in enumerate(keys)})


def _sql(template: str, **parts: exp.Expr) -> exp.Expr:
    """An expression, with a copy of each part in the place of its name."""
    tree = parse(f"SELECT {template}")
    assert tree
    for slot in list(tree.find_all(exp.Column)):
        slot.replace(bracketed(parts[slot.name]))
    found: exp.Expr = tree.expressions[0].pop()
    return found
