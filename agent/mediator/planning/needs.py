"""What one use's context says about the keys of its pages, given what has been loaded so far."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from sqlglot import exp

from agent.mediator.analysis.collations import is_collated
from agent.mediator.analysis.conditions import (
    balanced,
    can_run,
    column_by_column,
    conjuncts,
    defined_in,
    disjuncts,
    equal,
    free_names,
    is_plain,
    mentioned,
    substituted,
)
from agent.mediator.analysis.drivers import Driver
from agent.mediator.analysis.tree import Name, Relation, column, name_of, origin
from agent.mediator.analysis.uses import Use
from agent.mediator.declaring import Stored
from sources.schema import Source

_IDS = ("_id", "_parent_id")


def keys_of(table: Stored) -> list[str]:
    """The columns that say which request a row came from."""
    followed = ["_url"] if table.source and table.source.follow else []
    return followed + [name.lower() for name in table.inputs]


@dataclass(frozen=True)
class Known:
    """The conditions that can be tested now, and the drivers that they may read, in a FROM order."""

    conditions: tuple[exp.Expr, ...]
    drivers: tuple[Driver, ...]

    def nodes(self) -> list[exp.Expr]:
        return [*self.conditions, *(node for each in self.drivers for node in _nodes(each))]

    def around(self, aliases: set[str], apart: str | None = None) -> Known:
        """The part that is tied to these relations, not counting ties through the relation `apart`."""
        ties = [(each, mentioned(each)) for each in self.conditions]
        ties = [(each, named) for each, named in ties if apart not in named]
        # Starting from the keys, a left-joined driver matters only if a condition names it.
        needs = {each.alias: _needs(each) for each in self.drivers}
        optional = {each.alias for each in self.drivers if each.on}
        reached = set(aliases)
        while True:
            more = {alias for _, named in ties if named & reached for alias in named}
            more |= {alias for each in reached for alias in needs.get(each, ())}
            more |= {
                alias
                for alias, needed in needs.items()
                if needed & reached and (alias not in optional or any(alias in named for _, named in ties))
            }
            if more <= reached:
                break
            reached |= more
        conditions = tuple(each for each, named in ties if named <= reached)
        return Known(conditions, tuple(each for each in self.drivers if each.alias in reached))


class Need:
    """One use of a source's table."""

    def __init__(self, use: Use, relations: dict[str, Relation]) -> None:
        assert use.relation.table and use.relation.table.source
        self.use = use
        self.table: Stored = use.relation.table
        self.source: Source = use.relation.table.source
        self.alias = use.relation.alias
        self.keys = keys_of(self.table)
        self.context = use.place.context.spelled_out
        self.relations = relations
        self._key_names = {(self.alias, key) for key in self.keys}
        self._known: dict[frozenset[str], Known] = {}

    @cached_property
    def facts(self) -> list[exp.Expr]:
        """The context's, and that two rows tied by an id come from one request."""
        facts = conjuncts(self.context.facts)
        facts += [
            each for fact in facts for each in column_by_column(fact) if not is_collated(fact, self.relations)
        ]
        for left, right in _equalities(facts):
            ours, theirs = self._id_table(left), self._id_table(right)
            direct = self.relations[left[0]].table and self.relations[right[0]].table
            if ours and theirs and direct and ours.source is theirs.source:
                facts += [equal(column(left[0], key), column(right[0], key)) for key in keys_of(ours)]
        return facts

    def equals(self, name: str) -> set[Name]:
        """The text columns that are equal to one of this use's, itself among them."""
        found = {(self.alias, name)}
        while (
            more := {b for pair in self._text_equalities for a, b in (pair, pair[::-1]) if a in found} - found
        ):
            found |= more
        return found

    def origin(self, name: Name) -> tuple[Relation, str] | None:
        found = origin(name, self.relations)
        return (self.relations[found[0]], found[1]) if found else None

    def shares_pages(self, pending: set[str]) -> bool:
        """Whether its rows are tied by an id to those of a use that has been loaded."""
        for name in (name for own in _IDS for name in self.equals(own)):
            table, found = self._id_table(name), self.origin(name)
            if table and found and table.source is self.source and found[0].alias not in pending:
                return True
        return False

    def mentions_keys(self) -> bool:
        return any(free_names(fact) & self._key_names for fact in self.facts)

    def known(self, pending: set[str]) -> Known:
        """`pending` has the aliases of the uses that are not loaded yet."""
        awaited = frozenset(self._aliases & pending)
        if awaited not in self._known:
            self._known[awaited] = self._work_out(pending)
        return self._known[awaited]

    def _work_out(self, pending: set[str]) -> Known:
        drivers = joinable(self.context.drivers, pending)
        # A condition on a column that is not loaded holds for a key that equals it.
        keys = {
            name: (self.alias, key)
            for key in self.keys
            for name in self.equals(key) - self._key_names
            if not is_in(name, drivers)
        }
        meanings = {name: column(*key) for name, key in keys.items()}

        def weakened(condition: exp.Expr) -> exp.Expr | None:
            """The most that can be tested of a condition; it is true wherever the condition is."""
            names = free_names(condition) - self._key_names - meanings.keys()
            if all(is_in(name, drivers) for name in names) and can_run(condition, pending):
                return substituted(condition, meanings)
            if len(parts := disjuncts(condition)) == 1:
                return None
            branches = [[each for each in map(weakened, conjuncts([part])) if each] for part in parts]
            if not all(branches):
                return None
            return balanced(exp.Or, [balanced(exp.And, each) for each in branches])

        def says_nothing(fact: exp.Expr) -> bool:
            return any(keys.get(a, a) == keys.get(b, b) for a, b in _equalities([fact]))

        conditions = (weakened(fact) for fact in self.facts if not says_nothing(fact))
        return Known(tuple(dict.fromkeys(filter(None, conditions))), tuple(drivers.values()))

    @cached_property
    def _aliases(self) -> set[str]:
        nodes = [*self.facts, *(node for driver in self.context.drivers for node in _nodes(driver))]
        return {alias for node in nodes for alias in defined_in(node)}

    @cached_property
    def _text_equalities(self) -> list[tuple[Name, Name]]:
        """Only between texts does a condition on one column hold for its equal: '01' = 1 = '1'."""
        return [pair for pair in _equalities(self.facts) if all(map(self._is_text, pair))]

    def _is_text(self, name: Name) -> bool:
        found = self.origin(name)
        return bool(found and found[0].table and found[1] in found[0].table.texts)

    def _id_table(self, name: Name) -> Stored | None:
        found = self.origin(name)
        table = found[0].table if found and found[1] in _IDS else None
        return table if table and table.source and not table.source.config.file else None


def _equalities(facts: Iterable[exp.Expr]) -> list[tuple[Name, Name]]:
    pairs = (
        (name_of(each.this), name_of(each.expression))
        for each in facts
        if isinstance(each, exp.EQ) and is_plain(each)
    )
    return [(left, right) for left, right in pairs if left and right]


def joinable(drivers: Iterable[Driver], pending: set[str]) -> dict[str, Driver]:
    """The drivers that are loaded, each after those that it refers to."""
    joined: dict[str, Driver] = {}
    waiting = [each for each in drivers if all(can_run(node, pending) for node in _nodes(each))]

    def can_join(driver: Driver) -> bool:
        names = (name for node in _nodes(driver) for name in free_names(node) if name[0] != driver.alias)
        return driver.alias not in joined and all(is_in(name, joined) for name in names)

    while ready := next(filter(can_join, waiting), None):
        joined[ready.alias] = ready
    return joined


def is_in(name: Name, drivers: dict[str, Driver]) -> bool:
    return name[0] in drivers and name[1] not in drivers[name[0]].blank


def _nodes(driver: Driver) -> list[exp.Expr]:
    return [driver.node, driver.on] if driver.on else [driver.node]


def _needs(driver: Driver) -> set[str]:
    return {alias for node in _nodes(driver) for alias in mentioned(node)} - {driver.alias}
