"""Writing the SQL that lists the pages a use needs.

The candidates (the links, or the inputs' values) take the use's own alias, so that the query's
conditions apply to them as they stand:

    FROM guide_results g JOIN review r ON r._url = g.link WHERE g.cost < 20 AND r.stars > 3
 →  SELECT DISTINCT r._url FROM guide_results g, (candidates) r WHERE r._url = g.link AND g.cost < 20
"""

from __future__ import annotations

from sqlglot import exp

from agent.mediator.analysis.conditions import defined_in, is_plain, mentioned
from agent.mediator.analysis.functions import has_subquery
from agent.mediator.analysis.parsing import written
from agent.mediator.analysis.resolving import Resolver
from agent.mediator.analysis.tree import bare
from agent.mediator.database import literal, quoted, rows_of
from agent.mediator.declaring import Stored
from agent.mediator.plan import Demand, Sql, listing_name
from agent.mediator.planning.bindings import Binding, bindings_of
from agent.mediator.planning.needs import Known, Need
from sources.schema import Input

_LONGEST_TEXT = 100
"""It has about 5,000 parts, which is as many requests as a query may make by default."""


def bindings_for(need: Need, known: Known, name: str) -> list[Binding] | None:
    own = {each for each in need.equals(name.lower()) if each[0] == need.alias and each[1] in need.keys}
    return bindings_of(own, known.conditions, need.relations)


def demand_for(need: Need, known: Known, parent: Stored | None, resolver: Resolver) -> Demand:
    """`parent` is the table with the links to follow, unless they come from a listing."""
    if not need.keys:
        return Demand()
    source, inputs, alias = need.source, need.table.inputs, need.alias
    relevant = known.around({alias})
    nodes = relevant.nodes()
    parameters = resolver.parameters_of(*nodes)
    after = {name for node in nodes for each in defined_in(node) if (name := loaded_as(each, resolver))}
    unlisted = {}
    if source.follow:
        candidates = _links(need, parent)
        after.add(parent.source.name if parent and parent.source else listing_name(source, None))
        columns = ["_url", "_found_on", *inputs]
    else:
        domains = []
        for each in source.inputs:
            bindings = bindings_for(need, relevant, each.name)
            asked = None if bindings is None else _values(bindings, relevant, alias, each, resolver)
            domains.append(
                f"SELECT value, 0 AS place FROM ({asked})" if each.required else _listed(need, each)
            )
            if each.sql:
                after.add(listing_name(source, each.name))
            if asked and not each.required:
                text = f"{asked} EXCEPT SELECT value FROM ({domains[-1]}) ORDER BY 1"
                unlisted[each.name] = _with_its_parameters(text, parameters)
        candidates = _product(source.inputs, domains)
        columns = list(inputs := tuple(each.name for each in source.inputs))
    selected = ", ".join(f"{alias}.{quoted(name)}" for name in columns)
    rows = rows_where(relevant, f"({candidates}) AS {alias}")
    text = f"SELECT * EXCLUDE (_order) FROM (SELECT DISTINCT {alias}._order, {selected} {rows} ORDER BY ALL)"
    conditions = tuple(_shown(each, resolver) for each in relevant.conditions)
    every = None if any(each.required for each in source.inputs) else candidates
    above = parent.source.name if parent and parent.source else None
    return Demand(Sql(text, parameters), inputs, frozenset(after), conditions, unlisted, every, above)


def loaded_as(alias: str, resolver: Resolver) -> str | None:
    table = resolver.relations[alias].table if alias in resolver.relations else None
    if table is None or not (table.source or table.link):
        return None
    return table.source.name if table.source else table.name


def _with_its_parameters(text: str, parameters: dict[str, object]) -> Sql:
    """DuckDB refuses a parameter that is not used."""
    unused = "".join(f" AND (${name} IS NULL OR true)" for name in parameters)
    return Sql(f"FROM ({text}) WHERE true{unused}", parameters)


def _links(need: Need, parent: Stored | None) -> str:
    assert need.source.follow
    if parent is None:
        return f"FROM {quoted(listing_name(need.source, None))}"
    link = f"p.{quoted(need.source.follow.column)}"
    inputs = "".join(f", p.{quoted(name)}" for name in need.table.inputs)
    return (
        f"SELECT {link} AS _url{inputs}, min(p.rowid) AS _order, arg_min(p._url, p.rowid) AS _found_on "
        f"FROM {rows_of(parent.name)} AS p WHERE {link} IS NOT NULL GROUP BY {link}{inputs}"
    )


def _listed(need: Need, input: Input) -> str:
    if input.sql:
        return f"FROM {quoted(listing_name(need.source, input.name))}"
    values = ", ".join(map(literal, dict.fromkeys(input.values or ())))
    return f"FROM unnest([{values}]::VARCHAR[]) WITH ORDINALITY AS listed(value, place)"


def _product(inputs: tuple[Input, ...], domains: list[str]) -> str:
    values = ", ".join(f"d{at}.value AS {quoted(each.name)}" for at, each in enumerate(inputs))
    places = ", ".join(f"d{at}.place" for at in range(len(inputs)))
    tables = ", ".join(f"({domain}) AS d{at}" for at, domain in enumerate(domains))
    return f"SELECT {values}, [{places}] AS _order FROM {tables}"


def _values(bindings: list[Binding], known: Known, alias: str, input: Input, resolver: Resolver) -> str:
    """A query of the distinct texts that the bindings ask for."""
    constants = [
        each for each in bindings if each.kind == "value" and not each.node.find(exp.Column, exp.Query)
    ]
    parts = [f"SELECT unnest([{', '.join(_text(each.node) for each in constants)}]::VARCHAR[]) AS value"]
    for each in bindings:
        if each.kind == "value" and not each.node.find(exp.Column, exp.Query):
            continue
        drivers = known.around(mentioned(each.node), apart=alias)
        if each.kind == "value":
            parts.append(f"SELECT {_text(each.node)} {rows_where(drivers)}")
        elif each.kind == "list":
            parts.append(f"SELECT unnest({written(each.node)})::VARCHAR {rows_where(drivers)}")
        elif each.kind == "container":
            containers = f"SELECT {written(each.node)} AS held {rows_where(drivers)}"
            used = resolver.parameters_of(each.node, *drivers.nodes())
            [(_, kind, *_)] = resolver.tables.transaction.run(f"DESCRIBE {containers}", used)
            parts.append(f"SELECT unnest({_members(kind, input)})::VARCHAR FROM ({containers})")
        else:
            names = ", ".join(f"c{at}" for at in range(each.column + 1))
            subquery = f"({written(each.node)}) AS bound({names})"
            parts.append(f"SELECT bound.c{each.column}::VARCHAR {rows_where(drivers, subquery)}")
    return f"SELECT DISTINCT value FROM ({' UNION ALL '.join(parts)}) WHERE value IS NOT NULL"


def _members(kind: str, input: Input) -> str:
    """A list of the values for which `value IN held` is true, given the type of `held`."""
    if kind.startswith("MAP") and not kind.endswith("]"):
        return "map_keys(held)"
    if kind not in ("VARCHAR", "JSON"):
        return "held"
    if not input.required:  # no part of a text was asked for by name, so none is missed in the list
        return "[]"
    refusal = literal(
        f"`{input.name} IN text` is true of every part of the text, and one of over {_LONGEST_TEXT} "
        "characters has too many to ask for. For a list of values, write IN string_split(text, ',')."
    )
    length = f"CASE WHEN length(held) > {_LONGEST_TEXT} THEN error({refusal}) ELSE length(held) END"
    starting = "[substring(held, i, n) FOR n IN range(length(held) - i + 2)]"
    return f"flatten([{starting} FOR i IN range(1, {length} + 2)])"


def _text(value: exp.Expr) -> str:
    return f"CAST({_tried(value)} AS VARCHAR)"


def rows_where(known: Known, last: str | None = None) -> str:
    """FROM and WHERE."""
    joins = [
        f"LEFT JOIN {written(each.node)} ON {written(each.on)}"
        if each.on
        else f"CROSS JOIN {written(each.node)}"
        for each in known.drivers
    ]
    joins += [f"CROSS JOIN {last}"] if last else []
    where = " AND ".join(f"({_tested(each)})" for each in known.conditions) or "true"
    return f"FROM (SELECT 1) AS _one(_one) {' '.join(joins)} WHERE {where}"


def _tested(condition: exp.Expr) -> str:
    """A condition that cannot fail on a row which the query itself would have dropped before testing it."""
    if isinstance(condition, exp.EQ) and is_plain(condition):  # kept an equality, for a hash join
        return f"{_tried(condition.this)} = {_tried(condition.expression)}"
    text = f"({written(condition)})"
    # TRY gives NULL for a failure. Only then is the test for NULL itself NULL, and the row is kept.
    return text if has_subquery(condition) else f"coalesce(TRY{text}, TRY({text} IS NULL) IS NULL)"


def _tried(value: exp.Expr) -> str:
    may_fail = value.find(exp.Column) and not isinstance(bare(value), exp.Column | exp.Tuple)
    return f"TRY({written(value)})" if may_fail and not has_subquery(value) else f"({written(value)})"


def _shown(condition: exp.Expr, resolver: Resolver) -> str:
    """A condition in the user's own names."""
    shown = exp.Paren(this=condition.copy())
    for node in list(shown.walk()):
        if isinstance(node, exp.Identifier) and node.name.isidentifier():
            node.set("quoted", False)
            if node.name in resolver.relations and (
                node.arg_key == "table" or isinstance(node.parent, exp.TableAlias)
            ):
                node.set("this", resolver.relations[node.name].label or "subquery")
        elif isinstance(node, exp.Placeholder):
            node.set("this", node.name[1:])
    return written(bare(shown))
