"""A successful answer is one that DuckDB could give over the full tables.

SKIPTO_QUERIES=5000 runs the long form (add -s -n0 for its counts); SKIPTO_QUERIES=700:701 runs one seed.
"""

import os
from collections import Counter
from contextlib import suppress

import duckdb

from agent.errors import UnboundInput
from skipto import SkiptoError
from tests.agent.mediator.random_queries import Queries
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


def test_random_queries_give_what_duckdb_gives_over_the_full_tables(tmp_path):
    with Town(12, 3, untidy=True) as town, town.agent(tmp_path) as agent:
        full, counts, wrong = town.full_tables(), Counter(), []
        for seed in SEEDS:
            case, expected = drawn(seed, town.url, full)
            verdict = outcome(agent, case, expected)
            counts[verdict.partition(":")[0]] += 1
            if verdict.startswith("WRONG"):
                wrong.append(f"seed {seed}: {case.sql}\n{verdict[:400]}")
                print(wrong[-1], flush=True)
    print(dict(counts))
    assert not wrong
    assert counts["equal"] >= 0.75 * len(SEEDS)
