"""How long planning adds to a query over stored pages, beside DuckDB alone on the loaded tables.

    uv run python -m benchmarks.planning

"Plan" is declaring the tables, parsing and the passes. "Overhead" is all that the mediator does but read
pages: it adds opening a transaction, and its own SQL to list pages and count rows. Every run parses anew.
The second table times whole queries, with loading the config and the wrappers.
"""

import statistics
import tempfile
import time
from pathlib import Path

from agent.mediator.planning.planner import make_plan
from agent.mediator.running import Run
from agent.session import Session
from skipto import Agent
from sources.reading import Reader
from tests.agent.town import Town

RUNS = 21
JOINED = "SELECT d.name, e.stars FROM directory_results d JOIN entry e ON e._url = d.link"
QUERIES = {
    "one table": "SELECT name FROM directory_results WHERE cost < 5",
    "bound input": "SELECT price FROM shop WHERE code IN ('1', '2')",
    "dependent join": f"{JOINED} WHERE d.cost < 5",
    "join with LIMIT": f"{JOINED} LIMIT 5",
    "union view": "SELECT name FROM everywhere WHERE site = 'guide' AND city = 'LA'",
    "five tables": """SELECT g.name, s.price FROM guide_results g
        JOIN review r ON r._url = g.link AND r.cuisine = g.cuisine
        JOIN review_cards c ON c._parent_id = r._id JOIN shop s ON s.code = r.code
        WHERE g.cuisine = 'thai' AND g.cost < 20 AND c.card = 'Visa'
        AND g.name NOT IN (SELECT name FROM visited)""",
}


class Timed:
    """Adds up the time spent in calls, and in the iterators that they return."""

    def __init__(self):
        self.seconds = 0.0

    def call(self, function):
        def timed(*arguments, **keywords):
            began = time.perf_counter()
            try:
                return function(*arguments, **keywords)
            finally:
                self.seconds += time.perf_counter() - began

        return timed

    def iterator(self, function):
        def timed(*arguments, **keywords):
            items = function(*arguments, **keywords)
            return iter(self.call(lambda: next(items, None)), None)

        return timed


def measure(session, sql):
    """Seconds of planning, of all overhead, of reading pages into DuckDB, and of the query itself."""
    planning, reading, answering = Timed(), Timed(), Timed()
    began = time.perf_counter()
    with session.tables() as tables, Reader(session.catalog) as reader:
        reader.read = reading.iterator(reader.read)
        tables.transaction.append = reading.call(tables.transaction.append)
        Run(tables, reader).all(planning.call(make_plan)(sql, None, tables))
        answering.call(tables.transaction.run)(sql)
    return (
        planning.seconds,
        time.perf_counter() - began - reading.seconds - answering.seconds,
        reading.seconds,
        answering.seconds,
    )


def measure_union(town, folder, count):
    """CPU seconds for a new agent to answer from one source of a union, and for DuckDB alone to do so."""
    sources = "\n".join(
        f"  s{n}: {{wrapper: list.yaml, pages: '{town.url}/all?s={n}'}}" for n in range(count)
    )
    union = " UNION ALL ".join(f"SELECT 's{n}' AS site, * FROM s{n}_results" for n in range(count))
    sql = "SELECT name FROM united WHERE site = 's1'"
    config = town.config(folder, sources=sources, views={"united": union})
    began = time.process_time()
    with Agent(config) as agent:
        agent.query(sql)
    ours = time.process_time() - began
    with town.full_tables() as database:
        began = time.process_time()
        for n in range(count):
            database.execute(f"CREATE TABLE s{n}_results AS FROM directory_results LIMIT 10")
        database.execute(f"CREATE VIEW united AS {union}").execute(sql).fetchall()
        return ours, time.process_time() - began


def main():
    with Town() as town, tempfile.TemporaryDirectory() as folder:
        session = Session(town.config(Path(folder)))
        print("| Query | Plan, ms | Overhead, ms | Stored pages, ms | DuckDB alone, ms | Overhead ÷ DuckDB |")
        print("|---|--:|--:|--:|--:|--:|")
        for name, sql in QUERIES.items():
            measure(session, sql)  # fills the page store
            runs = [measure(session, f"{sql} -- {number}") for number in range(RUNS)]
            plan, extra, reading, alone = (statistics.median(each) * 1000 for each in zip(*runs, strict=True))
            print(
                f"| {name} | {plan:.0f} | {extra:.0f} | {reading:.0f} | {alone:.1f} | {extra / alone:.0f} |"
            )
        print("\n| Sources in a union, filtered to one | CPU, s | DuckDB alone, s | Ratio |")
        print("|--:|--:|--:|--:|")
        for count in (50, 200, 400):
            ours, alone = measure_union(town, Path(folder), count)
            print(f"| {count} | {ours:.2f} | {alone:.2f} | {ours / alone:.0f} |")


if __name__ == "__main__":
    main()
