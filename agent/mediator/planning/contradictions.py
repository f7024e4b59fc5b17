"""Skipping each use that the query's own conditions rule out.

FROM (SELECT 'a' AS shop, * FROM a UNION ALL SELECT 'b', * FROM b) WHERE shop = 'a'   →   b is not read
"""

import json
from collections import Counter
from dataclasses import replace
from functools import cache

from sqlglot import exp

from agent.mediator.analysis.conditions import bracketed, conjuncts, free_names, is_plain, substituted
from agent.mediator.analysis.functions import is_repeatable
from agent.mediator.analysis.parsing import written
from agent.mediator.analysis.resolving import Resolver
from agent.mediator.analysis.tree import bare, name_of
from agent.mediator.analysis.uses import Use
from agent.mediator.declaring import Stored
from agent.mediator.plan import Plan


def skip_contradicted(plan: Plan, resolver: Resolver) -> Plan:
    transaction = resolver.tables.transaction

    @cache
    def is_impossible(alias: str | None, condition: exp.Expr) -> bool:
        where, parameters = written(condition), resolver.parameters_of(condition)
        table = resolver.relations[alias].table if alias else None
        if table is None:
            return not transaction.run(f"SELECT 1 WHERE {where}", parameters)
        # DuckDB has no statistics of Arrow rows, so it finds the result empty by logic alone.
        with transaction.lending(table.arrow.empty_table()) as lent:
            rows = transaction.run(
                f"EXPLAIN (FORMAT JSON) SELECT 1 FROM {lent} AS {alias} WHERE {where}", parameters
            )
        return bool(json.loads(rows[0][1])[0]["name"] == "EMPTY_RESULT")

    def is_contradicted(use: Use) -> bool:
        return any(is_impossible(alias, condition) for alias, condition in _suspects(use, resolver))

    skipped = tuple(filter(is_contradicted, plan.uses))
    dropped = set(skipped)
    return replace(plan, uses=tuple(use for use in plan.uses if use not in dropped), skipped=skipped)


def _suspects(use: Use, resolver: Resolver) -> list[tuple[str | None, exp.Expr]]:
    """The conditions on no table, and those on any one table that test some column twice."""
    groups: dict[str | None, list[exp.Expr]] = {}
    for fact in conjuncts(use.place.context.spelled_out.facts):
        aliases = {alias for alias, _ in free_names(fact)}
        if len(aliases) <= 1 and not fact.find(exp.Query) and fact != exp.true() and is_repeatable(fact):
            groups.setdefault(min(aliases, default=None), []).append(fact)
    suspects: list[tuple[str | None, exp.Expr]] = []
    for alias, facts in groups.items():
        table = resolver.relations[alias].table if alias else None
        tested = Counter(name for fact in facts for name in free_names(fact))
        if alias is None or (table and max(tested.values()) > 1):
            suspects.append((alias, exp.and_(*map(bracketed, _pinned(facts, table)), copy=False)))
    return suspects


def _pinned(facts: list[exp.Expr], table: Stored | None) -> list[exp.Expr]:
    """With `city = 'LA'`, `city IN ('NY', 'SF')` is about 'LA', and DuckDB can work it out."""
    texts = {
        name: exp.cast(value, "VARCHAR")
        for fact in facts
        if isinstance(fact, exp.EQ) and is_plain(fact)
        for tested, value in ((fact.this, fact.expression), (fact.expression, fact.this))
        if bare(value).is_string and (name := name_of(tested)) and table and name[1] in table.texts
    }
    return [substituted(fact, texts) for fact in facts]
