"""A query with its names resolved: views and CTEs stand in place, and every relation has its own alias."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal, TypeAlias

from sqlglot import exp

if TYPE_CHECKING:
    from agent.mediator.declaring import Stored

Name: TypeAlias = tuple[str, str]
"""A column: its relation's alias, and its name in lower case."""

Outputs: TypeAlias = list[tuple[str, exp.Expr]]
"""The columns of a query, in order: the name in lower case, and the value."""

JoinKind: TypeAlias = Literal["inner", "left", "full", "semi", "anti", "other"]


class Unreadable(Exception):
    """It cannot be told where the query uses which table."""


@dataclass(eq=False)
class Relation:
    """One item of a FROM clause: a table of ours, a query, or something that only DuckDB knows."""

    alias: str
    label: str
    """What the user called it."""
    node: exp.Expr
    columns: list[str] | None
    """In lower case; None if they are not known."""
    table: Stored | None = None
    query: Query | None = None
    used: set[str] = field(default_factory=set)
    view: str | None = None
    """The name of the view that `query` is."""


@dataclass(frozen=True, eq=False)
class Join:
    """A RIGHT join is a `left` one with its sides swapped. Nothing is assumed of an `other`."""

    kind: JoinKind
    left: From
    right: From
    on: tuple[exp.Expr, ...] = ()


From: TypeAlias = Relation | Join


@dataclass(eq=False)
class Block:
    """One SELECT."""

    node: exp.Select
    source: From | None
    outputs: Outputs | None
    subqueries: list[exp.Expr]
    """Those outside its FROM and WHERE."""

    @property
    def where(self) -> list[exp.Expr]:
        clause = self.node.args.get("where")
        return [clause.this] if clause else []

    @property
    def names(self) -> list[str] | None:
        return None if self.outputs is None else [name for name, _ in self.outputs]


@dataclass(eq=False)
class Compound:
    """An INTERSECT, an EXCEPT, or a chain of UNIONs of one kind."""

    node: exp.SetOperation
    branches: list[Query]
    names: list[str] | None


@dataclass(eq=False)
class Opaque:
    """Anything else, such as a PIVOT or a recursive CTE. Nothing around it narrows its parts."""

    node: exp.Expr
    parts: list[Query | From]
    names: None = None


Query: TypeAlias = Block | Compound | Opaque


def column(alias: str, name: str) -> exp.Column:
    return exp.Column(this=exp.Identifier(this=name, quoted=True), table=exp.Identifier(this=alias))


def name_of(node: exp.Expr) -> Name | None:
    """The column that an expression is, if it is nothing more."""
    node = bare(node)
    table = node.args.get("table") if isinstance(node, exp.Column) else None
    return (table.args["this"], node.args["this"].args.get("this", "*").lower()) if table else None


def bare(node: exp.Expr) -> exp.Expr:
    while isinstance(node, exp.Paren):
        node = node.this
    return node


def leaves(source: From | None) -> Iterator[Relation]:
    if isinstance(source, Join):
        yield from leaves(source.left)
        yield from leaves(source.right)
    elif source:
        yield source


def subqueries_in(node: exp.Expr) -> list[exp.Expr]:
    """The outermost queries in an expression."""
    return [
        each for each in node.walk(prune=lambda n: isinstance(n, exp.Query)) if isinstance(each, exp.Query)
    ]


def origin(name: Name, relations: dict[str, Relation]) -> Name | None:
    """The column of a table of ours that a column is, handed up unchanged through any subqueries."""
    relation = relations.get(name[0])
    if relation is None or name[1] not in (relation.columns or ()):
        return None
    index = (relation.columns or []).index(name[1])
    if relation.table:
        return name
    if isinstance(relation.query, Block) and index < len(relation.query.outputs or ()):
        inner = name_of((relation.query.outputs or [])[index][1])
        return inner and origin(inner, relations)
    return None
