"""What each name in a SELECT refers to, by DuckDB's rules."""

from __future__ import annotations

from dataclasses import dataclass, field

from sqlglot import exp

from agent.mediator.analysis.functions import called, distrust, expands, own_nodes
from agent.mediator.analysis.tree import Outputs, Relation, column


@dataclass(frozen=True)
class Scope:
    """The relations of a FROM clause, the columns that `*` stands for, and the scope around them."""

    relations: tuple[Relation, ...] = ()
    visible: Outputs = field(default_factory=list)
    outer: Scope | None = None

    @classmethod
    def of(cls, relation: Relation, outer: Scope | None) -> Scope:
        return cls((relation,), _columns(relation), outer)

    def beside(self, other: Scope) -> Scope:
        return Scope(self.relations + other.relations, self.visible + other.visible, self.outer)

    @property
    def is_known(self) -> bool:
        return all(relation.columns is not None for relation in self.relations)

    def own(self, name: str) -> exp.Expr | None:
        return next((value for each, value in self.visible if each == name), None)

    def relation(self, label: str) -> Relation | None:
        return next((each for each in self.relations if each.label.lower() == label.lower()), None)

    def find(self, label: str, name: str) -> exp.Expr | None:
        """The column `label.name`, or `name` if there is no label; None unless that is certain."""
        if label:
            if relation := self.relation(label):
                return column(relation.alias, name) if name in (relation.columns or [name]) else None
            if self.own(label.lower()):  # a struct's field
                return None
        elif value := self.own(name):
            return value.copy()
        elif not self.is_known or self.relation(name):
            return None
        return self.outer.find(label, name) if self.outer else None


def outputs_of(items: list[exp.Expr], scope: Scope) -> Outputs | None:
    """The columns of a select list whose names are resolved; None if they cannot be told."""
    outputs: list[Outputs | None] = [
        _starred(item, scope) if _is_star(item) else _single(item) for item in items
    ]
    return None if None in outputs else [each for part in outputs for each in part or ()]


def _is_star(item: exp.Expr) -> bool:
    return isinstance(item.this if isinstance(item, exp.Column) else item, exp.Star)


def _single(item: exp.Expr) -> Outputs | None:
    spreads = any(
        called(each) == "columns" or (_is_star(each) and not called(each.parent)) for each in own_nodes(item)
    )
    if spreads or (expands(item) and not item.alias):
        return None
    name = item.alias or (item.unnest().name if isinstance(item.unnest(), exp.Column) else "")
    return [(name.lower(), item.unalias())]


def _starred(item: exp.Expr, scope: Scope) -> Outputs | None:
    star, outputs, known = item, scope.visible, scope.is_known
    if isinstance(item, exp.Column):
        relation = scope.relation(item.table)
        if relation is None:
            distrust(item)
            return None
        item.set("table", exp.Identifier(this=relation.alias))
        star, outputs, known = item.this, _columns(relation), relation.columns is not None
    excluded = star.args.get("except_") or []
    if not known or star.args.get("rename") or star.args.get("ilike") or any(each.table for each in excluded):
        distrust(item)
        return None
    dropped = {each.name.lower() for each in excluded}
    replaced = {each.alias.lower(): each.this for each in star.args.get("replace") or ()}
    kept = [(name, value) for name, value in outputs if name not in dropped]
    if any(sum(name == each for each, _ in kept) > 1 for name in replaced):
        return None
    return [(name, replaced.get(name, value)) for name, value in kept]


def _columns(relation: Relation) -> Outputs:
    return [(name, column(relation.alias, name)) for name in relation.columns or ()]
