"""Which calls aggregate, make rows, or vary, by DuckDB's own catalog; and which SQL can be run twice."""

import re
from dataclasses import dataclass
from functools import cache

import duckdb
from sqlglot import exp

# These give one value whatever the order of their rows. `first`, `list` and `row_number` do not.
_ORDERLESS_NAMES = """
    count count_star count_if countif min max sum avg mean median bool_and bool_or bit_and bit_or bit_xor
    quantile quantile_cont quantile_disc histogram
"""
_ORDERLESS = frozenset(_ORDERLESS_NAMES.split())
_RANKS = frozenset({"rank", "dense_rank", "percent_rank", "cume_dist"})

# What is written out again to the same effect. Anything else is never run by the planner.
_FAITHFUL_NAMES = """
    Add Alias All And Anonymous Any Array AtTimeZone Between Boolean Bracket ByteString CTE Case Cast
    Collate Column CurrentDate CurrentTimestamp DPipe DataType DataTypeParam Distinct Div EQ Escape Except
    Exists Extract Filter From GT GTE Glob Group Having ILike Identifier If In IntDiv Intersect Interval
    Is JSONExtract JSONExtractScalar JSONPath JSONPathKey JSONPathRoot JSONPathSubscript Join Kwarg LT LTE
    Lambda Lateral Like Limit Literal Mod Mul NEQ Neg Not Null NullSafeEQ NullSafeNEQ Offset Or Order
    Ordered Paren Placeholder PropertyEQ Qualify RawString RegexpLike Select SimilarTo Slice Star
    StartsWith StrPosition Struct Sub Subquery Substring Table TableAlias Trim TryCast Tuple Union Unnest
    Values Var Where Window With
    Abs ArrayContainedBy ArrayContainsAll ArrayOverlaps BitwiseAnd BitwiseLeftShift BitwiseNot BitwiseOr
    BitwiseRightShift Comprehension CurrentTime Localtime Localtimestamp Overlay Pow RegexpILike ToMap
    WindowSpec
"""
_FAITHFUL = frozenset(getattr(exp, name) for name in _FAITHFUL_NAMES.split())

UNREPEATABLE = "unrepeatable"
"""The key in a node's `meta` that marks it as not understood."""
_SETTLED = "settled"
_SHUFFLED = "shuffled"

CONTAINS = ("list_contains", "list_has", "array_contains", "array_has")


@dataclass(frozen=True)
class _Kinds:
    aggregate: set[str]
    volatile: set[str]
    expanding: set[str]
    querying: set[str]


@cache
def _kinds() -> _Kinds:
    with duckdb.connect() as connection:
        rows = connection.execute(
            "SELECT DISTINCT function_name, function_type, stability, macro_definition "
            "FROM duckdb_functions() WHERE function_type IN ('aggregate', 'macro') OR stability = 'VOLATILE'"
        ).fetchall()
    kinds = _Kinds(
        aggregate={name for name, kind, _, _ in rows if kind == "aggregate"},
        volatile={name for name, _, stability, _ in rows if stability == "VOLATILE"} | {"columns"},
        expanding={"unnest", "unlist"},
        querying={name for name, _, _, body in rows if "SELECT" in (body or "")},
    )
    macros = [(name, set(re.findall(r'(\w+)"?\(', body))) for name, _, _, body in rows if body]
    for names in (kinds.aggregate, kinds.volatile, kinds.expanding, kinds.querying):
        while more := {name for name, calls in macros if calls & names} - names:
            names |= more
    return kinds


def called(node: exp.Expr | None) -> str:
    """The name of the function that a node calls, or ""."""
    return node.name.lower() if isinstance(node, exp.Anonymous) else ""


def distrust(node: exp.Expr) -> None:
    node.meta[UNREPEATABLE] = True


def settled(call: exp.Expr) -> exp.Expr:
    """Mark a call of the planner's own, which it uses only in ways that the order of rows cannot change."""
    call.meta[_SETTLED] = True
    return call


def shuffled(column: exp.Expr) -> exp.Expr:
    """Mark a list whose items are certain, but not their order. It can only be asked what it holds."""
    column.meta[_SHUFFLED] = True
    return column


def own_nodes(node: exp.Expr) -> list[exp.Expr]:
    """The nodes of an expression or a SELECT, without the insides of its subqueries."""
    return list(node.walk(prune=lambda each: each is not node and isinstance(each, exp.Query)))


def aggregates(node: exp.Expr) -> bool:
    """Whether it folds rows into one. A window's function does not."""
    return any(is_aggregate(each) and _window_of(each) is None for each in own_nodes(node))


def is_aggregated(node: exp.Expr) -> bool:
    """Whether it stands in the argument of an aggregate of the SELECT around it."""
    while node.parent and not isinstance(node := node.parent, exp.Query):
        if type(node) in _FAITHFUL and is_aggregate(node) and _window_of(node) is None:
            return True
    return False


def expands(node: exp.Expr) -> bool:
    """Whether it makes several rows of one."""
    return any(
        isinstance(each, exp.Explode | exp.Unnest) or (called(each) and called(each) in _kinds().expanding)
        for each in own_nodes(node)
    )


def has_subquery(node: exp.Expr) -> bool:
    """Also one that DuckDB makes of `= ANY (list)` or of a macro."""
    return any(
        isinstance(each, exp.Query | exp.Any | exp.All)
        or (called(each) and called(each) in _kinds().querying)
        for each in node.walk()
    )


def windows(node: exp.Expr) -> list[exp.Window]:
    return [each for each in own_nodes(node) if isinstance(each, exp.Window)]


def is_repeatable(node: exp.Expr) -> bool:
    """Whether the planner, running this SQL, gets what DuckDB will get when it runs the query."""
    return not any(_varies(each) for each in node.walk())


def is_aggregate(node: exp.Expr) -> bool:
    """A function that sqlglot has a class for may be one unless we know it: `list(x)` is."""
    if name := called(node):
        return name in _kinds().aggregate
    return isinstance(node, exp.AggFunc) or (isinstance(node, exp.Func) and type(node) not in _FAITHFUL)


def _window_of(node: exp.Expr) -> exp.Window | None:
    while isinstance(node.parent, exp.Filter | exp.IgnoreNulls | exp.RespectNulls) and node.arg_key == "this":
        node = node.parent
    return node.parent if isinstance(node.parent, exp.Window) and node.arg_key == "this" else None


def _varies(node: exp.Expr) -> bool:
    if type(node) not in _FAITHFUL or node.meta_get(UNREPEATABLE):
        return True
    if node.meta_get(_SHUFFLED):
        return not _is_searched(node)
    if name := called(node):
        orders_rows = name in _kinds().aggregate or _window_of(node) is not None
        is_certain = name in _ORDERLESS or name in _RANKS or node.meta_get(_SETTLED) or _sorts_itself(node)
        return name in _kinds().volatile or (orders_rows and not is_certain)
    if isinstance(node, exp.WindowSpec):  # which rows lie a number of ROWS away depends on how ties fall
        ends = {str(node.args.get(key)).upper() for key in ("start", "end")}
        return node.text("kind").upper() == "ROWS" and ends != {"UNBOUNDED"}
    if isinstance(node, exp.Limit | exp.Offset):
        return not _keeps_order(node.parent)
    if isinstance(node, exp.Join):
        return node.method not in ("", "NATURAL")
    return isinstance(node, exp.Distinct) and bool(node.args.get("on"))


def _is_searched(node: exp.Expr) -> bool:
    while isinstance(node.parent, exp.Paren):
        node = node.parent
    if isinstance(node.parent, exp.Unnest):
        return len(node.parent.expressions) == 1 and not node.parent.args.get("offset")
    return isinstance(node.parent, exp.Any) or (
        called(node.parent) in (*CONTAINS, "contains") and not node.index
    )


def _sorts_itself(call: exp.Expr) -> bool:
    """As in `list(x ORDER BY x)`, where rows that tie are alike."""
    *arguments, order = call.expressions or [None]
    if not isinstance(order, exp.Order) or not order.this or _window_of(call) or call.find(exp.Collate):
        return False
    values = [*arguments, order.this]
    values = [
        each
        for value in values
        for each in (value.expressions if isinstance(value, exp.Distinct) else [value])
    ]
    keys = [each.this for each in order.expressions]
    return all(value in keys or not value.find(exp.Column) for value in values)


def _keeps_order(query: exp.Expr | None) -> bool:
    """Whether its rows come in the order of one table, so that a LIMIT takes the same ones each time."""
    if isinstance(query, exp.Subquery):
        return not query.args.get("order") and not query.args.get("joins") and _keeps_order(query.this)
    if not isinstance(query, exp.Select):
        return isinstance(query, exp.Table | exp.Values) and not query.args.get("joins")
    if any(query.args.get(clause) for clause in ("joins", "group", "distinct", "order")) or windows(query):
        return False
    parts = [*query.expressions, *filter(None, [query.args.get("where")])]
    source = query.args.get("from_")
    return not any(has_subquery(part) for part in parts) and (not source or _keeps_order(source.this))
