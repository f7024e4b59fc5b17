"""A successful answer is one that DuckDB could give over the full tables.

SKIPTO_QUERIES=20000 runs the long form (add -s -n0 for its counts); SKIPTO_QUERIES=700:701 runs one seed.
"""

import json
import os
from collections import Counter
from contextlib import suppress

import duckdb

from agent.errors import UnboundInput
from agent.mediator.database import literal
from agent.mediator.planning import planner
from skipto import SkiptoError
from tests.agent.mediator.random_queries import TABLES, VIEWS, Queries
from tests.agent.town import Town, rows

SEEDS = range(*map(int, os.environ.get("SKIPTO_QUERIES", "80").split(":")))


def drawn(seed, url, full):
    """A valid query and its true rows. An empty answer proves little, so most of those are drawn again."""
    queries = Queries(seed, url)
    while True:
        case = queries.case()
        with suppress(duckdb.Error):
            expected = Counter(full.execute(case.whole).fetchall())
            if (expected and case.limit != 0) or queries.odds(0.1):
                return case, expected


def outcome(agent, case, expected):
    try:
        found = Counter(rows(agent, case.sql))
    except UnboundInput:
        return (
            "unbound" if "shop" in case.sql or "prices" in case.sql else "WRONG: nothing here needs binding"
        )
    except SkiptoError as error:
        return f"WRONG: {error}"
    if case.limit is None:
        is_right = found == expected
    else:
        is_right = found <= expected and found.total() == min(
            case.limit, max(0, expected.total() - case.offset)
        )
    return (
        ("equal" if found else "equal and empty")
        if is_right
        else f"WRONG: {found - expected, expected - found}"
    )


def true_expectations(full):
    """Rules that any false row, and any table that is wrongly taken for whole, would break."""
    entries = {}
    for table, kinds in TABLES.items():
        row = f"[{', '.join(f'{name}::TEXT' for name in kinds if kinds[name][0] != '#')}]::TEXT"
        every = [each for (each,) in full.execute(f"SELECT {row} FROM {table}").fetchall()]
        check = f"{row} IN ({', '.join(map(literal, dict.fromkeys(every)))})"
        entries[table] = {"min_rows": len(every), "check": check}
    return f"expect: {json.dumps(entries)}\n"


def test_random_queries_give_what_duckdb_gives_over_the_full_tables(tmp_path, monkeypatch):
    """One query in five is asked under `expect:`, and must raise no false alarm."""
    monkeypatch.setattr(planner, "_MISWRITTEN", ())  # reading whole tables would hide a fault in our own SQL
    counts, wrong = Counter(), []
    with Town(12, 3, untidy=True) as town:
        full = town.full_tables()
        for name, sql in VIEWS.items():
            full.execute(f"CREATE VIEW {name} AS {sql}")
        with (
            town.agent(tmp_path, views=VIEWS) as plain,
            town.agent(tmp_path, views=VIEWS, links=true_expectations(full)) as expecting,
        ):
            for seed in SEEDS:
                case, expected = drawn(seed, town.url, full)
                verdict = outcome(plain if seed % 5 else expecting, case, expected)
                counts[verdict.partition(":")[0]] += 1
                if verdict.startswith("WRONG"):
                    wrong.append(f"seed {seed}: {case.sql}\n{verdict[:400]}")
                    print(wrong[-1], flush=True)
                if seed % 250 == 249 or seed == SEEDS[-1]:
                    print(f"to seed {seed}: {dict(counts)}", flush=True)
    assert not wrong
    assert counts["equal"] >= 0.75 * len(SEEDS)
