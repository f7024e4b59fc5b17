"""What `skipto serve` costs: many clients at once, the time that it adds, and its memory over time.

python -m benchmarks.serving [--queries N]

clients  20 psycopg clients at once each ask 25 questions of a loopback site. Each also reads a page that
         only it asks for, with a price that is no number. The run fails if an answer is wrong, or if a
         client misses its own problem or is told another's.
added    The median time of queries over stored pages, through psycopg and through `Agent.query`, in turns.
memory   The server's resident memory during 5,000 queries with changing texts, and a new client every 50.
"""

import argparse
import statistics
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import psutil
import psycopg

from skipto import Agent
from tests.agent.server.serving import serving
from tests.agent.town import CUISINES, Town

CLIENTS = 20
QUERIES = {
    "One page": "SELECT title, price FROM shop WHERE code = '2'",
    "A list of 20 pages": "SELECT name, cost, city FROM directory_results",
    "A join over 67 linked pages": "SELECT name, stars FROM rated WHERE cuisine = 'thai'",
}


def one_client(town, url, number):
    town.routes[f"/shop/odd{number}"] = f"<title>Town</title><h1>odd</h1><i>ask client {chr(65 + number)}</i>"
    notices = []
    with psycopg.connect(url, autocommit=True) as client:
        client.add_notice_handler(lambda notice: notices.append(notice.message_primary))
        for turn in range(25):
            cuisine, most = CUISINES[(number + turn) % 3], number * 5 + turn
            found = client.execute(
                "SELECT name FROM guide_results WHERE cuisine = %s AND cost <= %s ORDER BY cost",
                [cuisine, most],
            )
            if found.fetchall() != [(each["name"],) for each in town.listed[cuisine] if each["cost"] <= most]:
                raise SystemExit(f"Client {number} got a wrong answer.")
            if turn == 12:
                client.execute("SELECT price FROM shop WHERE code = %s", [f"odd{number}"])
                urls = {url for (url,) in client.execute("SELECT url FROM _problems")}
    is_told = notices and all(f"odd{number}" in each for each in notices)
    if not is_told or urls != {f"{town.url}/shop/odd{number}"}:
        raise SystemExit(f"Client {number} got these problems: {notices} {urls}")


def clients(town, url):
    begun = time.perf_counter()
    with ThreadPoolExecutor(CLIENTS) as pool:
        list(pool.map(partial(one_client, town, url), range(CLIENTS)))
    print(
        f"{CLIENTS} clients got right answers and their own problems, in {time.perf_counter() - begun:.1f} s."
    )


def added(config, url):
    print("| Query | `Agent.query`, ms | psycopg, ms | Added, ms |\n|---|--:|--:|--:|")
    with Agent(config) as agent, psycopg.connect(url, autocommit=True) as client:
        for name, sql in QUERIES.items():
            times = {agent.query: [], client.execute: []}
            for _ in range(31):
                for ask, taken in times.items():
                    begun = time.perf_counter()
                    ask(sql).fetchall()
                    taken.append(1000 * (time.perf_counter() - begun))
            alone, served = (statistics.median(each[1:]) for each in times.values())
            print(f"| {name} | {alone:.0f} | {served:.0f} | {served - alone:.0f} |")


def memory(server, queries):
    for done in range(0, queries, 50):
        with psycopg.connect(server.url, autocommit=True) as client:
            for number in range(done, done + 50):
                sql = f"SELECT title, price + {number} FROM shop WHERE code = %s"
                client.execute(sql, [str(number % 6 + 1)]).fetchall()
        if (done + 50) % (queries // 10) == 0:
            print(f"After {done + 50:,} queries: {psutil.Process(server.pid).memory_info().rss / 1e6:.0f} MB")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--queries", type=int, default=5000)
    queries = parser.parse_args().queries
    with tempfile.TemporaryDirectory() as folder, Town(200) as town:
        config = town.config(Path(folder))
        with serving(config) as server:
            clients(town, server.url)
            added(config, server.url)
            memory(server, queries)


if __name__ == "__main__":
    main()
