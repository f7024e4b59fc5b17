"""Fifty days of random changes and outages. SKIPTO_HISTORY_SEEDS sets how many such runs there are."""

import os
import random
from contextlib import closing

import pytest

from agent.history.syncing import Outcome, sync
from agent.mediator.answering import Request
from agent.session import Session
from tests.agent.history.shops import OUTAGES

DAYS, DAY, START = 50, 86_400, 1_700_000_000


def live_a_day(shop, chance, names):
    """Items come, go, come back, move and change their price. Some days nothing happens."""
    for _ in range(chance.choice([0, 1, 4])):
        name = chance.choice(names)
        if name in shop.stock and len(shop.stock) > 1 and chance.random() < 0.5:
            del shop.stock[name]
        else:
            shop.stock[name] = chance.choice([1, 2, 3, 4, "Call us"])
    shop.stock = dict(chance.sample(list(shop.stock.items()), len(shop.stock)))
    pages = -(-len(shop.stock) // shop.size)
    shop.outage = (chance.choice(list(OUTAGES)), chance.randint(1, pages)) if chance.random() < 0.25 else None


@pytest.mark.parametrize("seed", range(int(os.environ.get("SKIPTO_HISTORY_SEEDS", 1))))
def test_the_history_gives_each_days_true_table(monitor, seed):
    chance = random.Random(seed)
    monitor.configure("views: {u: {union: '*_results'}}\nhistory: {u: {key: [_source, name]}}")
    names, shops = [f"{letter}{number}" for letter in "ab" for number in range(1, 6)], (monitor.a, monitor.b)
    tables, known, reported = [], {}, []
    with closing(Session(monitor.config)) as session:
        for day in range(DAYS):
            before = known
            for shop in shops:
                live_a_day(shop, chance, names)
                if not shop.outage:
                    known = {key: price for key, price in known.items() if key[0] != shop.name} | {
                        (shop.name, name): before.get((shop.name, name)) if price == "Call us" else price
                        for name, price in shop.stock.items()
                    }
            true = [("added", *key) for key in known.keys() - before.keys()]
            true += [("removed", *key) for key in before.keys() - known.keys()]
            true += [("changed", *key) for key in known.keys() & before.keys() if known[key] != before[key]]
            outcome = Outcome()
            with sync(
                session.mediator, (), Request(""), outcome, clock=lambda day=day: START + day * DAY
            ) as changes:
                assert [(row[1], *row[3:5]) for row in changes.rows()] == sorted(true), day
            assert [each.source for each in outcome.failures] == [each.name for each in shops if each.outage]
            tables += [(day, *key, price) for key, price in known.items()]
            reported += [(day, *each) for each in true]

    noon = f"to_timestamp({START} + day * {DAY} + {DAY // 2})"
    stored = monitor.query(
        f"SELECT day, _source, name, price FROM range({DAYS}) days(day) JOIN u_history "
        f"ON _valid_from <= {noon} AND (_valid_to > {noon} OR _valid_to IS NULL) ORDER BY ALL"
    )
    assert stored == sorted(tables)
    changes = (
        f"SELECT (epoch(_synced_at) - {START}) / {DAY}, _change, _source, name FROM u_changes ORDER BY ALL"
    )
    assert monitor.query(changes) == sorted(reported)
    assert {each[1] for each in reported} == {"added", "changed", "removed"}
