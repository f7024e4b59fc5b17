"""What a history costs: comparing many rows, a year of syncs, and looking at a list that has not changed.

python -m benchmarks.history [--only compare|year|seen] [--rows N]

compare  The whole command `skipto sync` over a Parquet file of 1,000,000 rows, of which 1% have changed:
         time and peak memory, against a script that has DuckDB find those rows and write the table anew.
year     365 syncs of 10,000 rows, with 1% changed each day. Then the time to get all the current rows
         from Python, against the same after the first day.
seen     The requests of a sync with `until: seen` over an unchanged list of 100 pages, on loopback.

The run fails if a sync finds other changes than were made.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

SKIPTO = "from agent.cli.main import main; main()"
CONFIG = "sources: {items: {file: items.parquet}}\nhistory: {items: {key: [code]}}\n"
STOCK = """import duckdb
duckdb.sql("SET enable_progress_bar = false")
duckdb.sql('''COPY (
    SELECT md5(n::VARCHAR)[:16] AS code, 'The ' || md5((n * 7)::VARCHAR) AS name,
        (hash(n) % 9000 / 100 + ({day} + n % 100) // 100)::DECIMAL(12, 2) AS price,
        'Town ' || n % 500 AS town, DATE '2020-01-01' + (n % 2000)::INTEGER AS listed,
        'https://shop.example/item/' || n AS link
    FROM range({rows}) AS numbers(n)
) TO 'items.parquet' ''')"""
"""Each day the price of another hundredth of the items rises."""
PEER = """import duckdb
duckdb.sql("SET enable_progress_bar = false")
duckdb.sql("COPY (FROM 'items.parquet' EXCEPT FROM 'before.parquet') TO 'changed.csv'")
duckdb.sql("COPY (FROM 'items.parquet') TO 'after.parquet' (COMPRESSION zstd)")"""


def measured(code, *words):
    """Seconds, CPU seconds and peak MB of a Python process. This one is still small, so it adds none."""
    begun = time.perf_counter()
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).parents[1])}
    process = subprocess.Popen([sys.executable, "-c", code, *words], env=environment)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"This failed: {code} {' '.join(words)}")
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
    return time.perf_counter() - begun, usage.ru_utime + usage.ru_stime, peak


def verify(found, made):
    if found != made:
        raise SystemExit(f"{made:,} were expected, and {found:,} found.")


def compare(rows=1_000_000):
    Path("sources.yaml").write_text(CONFIG)
    measured(STOCK.format(day=0, rows=rows))
    runs = {"first sync": measured(SKIPTO, "sync", "-o", "all.parquet")}
    Path("items.parquet").rename("before.parquet")
    measured(STOCK.format(day=1, rows=rows))
    runs["1% changed"] = measured(SKIPTO, "sync", "-o", "changes.jsonl")
    runs["DuckDB alone"] = measured(PEER)
    verify(Path("changes.jsonl").read_text().count('"_change": "changed"'), rows // 100)
    for name, (seconds, cpu, peak) in runs.items():
        ratio = cpu / runs["DuckDB alone"][1]
        print(
            f"{rows:,} rows, {name}: {seconds:.1f} s, {cpu:.1f} s of CPU ({ratio:.1f} times), {peak:.0f} MB"
        )


def year(rows=10_000):
    from skipto import Agent

    def current():
        begun = time.perf_counter()
        with Agent("sources.yaml") as agent:
            verify(len(agent.query("FROM items_history WHERE _valid_to IS NULL")), rows)
        return time.perf_counter() - begun

    Path("sources.yaml").write_text(CONFIG)
    for day in range(365):
        exec(STOCK.format(day=day, rows=rows), {})
        with Agent("sources.yaml") as agent:
            verify(len(agent.sync()), rows // 100 if day else rows)
        if day in (0, 364):
            size = Path("sources.history/items.parquet").stat().st_size / 1e6
            seconds = sorted(current() for _ in range(5))[2]
            print(
                f"{rows:,} current rows after sync {day + 1}: {seconds:.2f} s, from a file of {size:.1f} MB"
            )


def seen(rows=2_000):
    from agent.demo.server import SiteServer
    from skipto import Agent

    def page(path, query):
        number, size = int(query.get("page", 1)), rows // 100
        items = [{"id": (number - 1) * size + at} for at in range(size)]
        onward = f"/list?page={number + 1}" if number < 100 else None
        return json.dumps({"items": items, "next": onward}) if path == "/list" else None

    with SiteServer(page) as server:
        Path("sources.yaml").write_text(
            f"sources: {{shop: {{pages: '{server.url}/list', next: next}}}}\n"
            "history: {shop_items: {key: [id], until: seen}}\n"
        )
        for name, changes in (("first sync", rows), ("unchanged", 0)):
            server.served.clear()
            with Agent("sources.yaml") as agent:
                verify(len(agent.sync()), changes)
            print(f"Requests for a list of 100 pages, {name}: {len(server.served)}")


def main():
    parts = {"compare": compare, "year": year, "seen": seen}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--only", choices=parts)
    parser.add_argument("--rows", type=int, help="a multiple of 100")
    options, home = parser.parse_args(), Path.cwd()
    for name in [options.only] if options.only else parts:
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)
            try:
                parts[name](*filter(None, [options.rows]))
            finally:
                os.chdir(home)


if __name__ == "__main__":
    main()
