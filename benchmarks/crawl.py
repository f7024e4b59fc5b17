"""Crawl a slow loopback site: the rate against the ideal and against plain httpx, memory, and repeats.

python -m benchmarks.crawl [--pages 2000] [--concurrency 32] [--latency 0.05]
"""

import argparse
import asyncio
import multiprocessing
import random
import resource
import ssl
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx

from skipto import Agent

WRAPPER = """\
format: 1
fields:
  name: {rule: {start: SkipTo(<h1>), end: SkipUntil(</h1>)}}
  cost: {type: money, rule: {start: SkipTo(<i>), end: SkipUntil(</i>)}}
  cards:
    rule: {start: SkipTo(<ul>), end: SkipUntil(</ul>)}
    items: {start: SkipTo(<li>), end: SkipUntil(</li>)}
    value: {rule: {}}
"""
QUERY = """
SELECT name, cost, value FROM place JOIN place_cards ON place_cards._parent_id = place._id ORDER BY ALL
"""
FILLER = "".join(f'<div class="note"><a href="/{n}">Note {n}</a> on {n * n} tables</div>' for n in range(350))
FAULTS = (
    b"HTTP/1.1 503 Busy\r\nContent-Length: 0\r\n\r\n",
    b"HTTP/1.1 500 Broken\r\nContent-Length: 0\r\n\r\n",
    b"HTTP/1.1 200 OK\r\nContent-Length: 9999\r\n\r\n<html>cut",
    b"",
)


def serve(latency, port, requests):
    """Pages of 22 kB. Under /flaky/, a fifth of them fail the first time that they are asked for."""
    asked = set()

    async def answer(reader, writer):
        try:
            while True:
                path = (await reader.readuntil(b"\r\n\r\n")).split()[1].decode()
                requests.value += 1
                await asyncio.sleep(latency)
                if path.startswith("/flaky/") and path not in asked:
                    asked.add(path)
                    if (chance := random.Random(path)).random() < 0.2:
                        writer.write(chance.choice(FAULTS))
                        return
                number = path.rpartition("/")[2]
                page = f"{FILLER}<h1>Place {number}</h1><i>${number}</i><ul><li>Visa</li><li>Amex</li></ul>"
                writer.write(f"HTTP/1.1 200 OK\r\nContent-Length: {len(page)}\r\n\r\n{page}".encode())
        except (asyncio.IncompleteReadError, ConnectionError):
            pass
        finally:
            writer.close()

    async def run():
        server = await asyncio.start_server(answer, "127.0.0.1", 0, backlog=512)
        port.put(server.sockets[0].getsockname()[1])
        await server.serve_forever()

    asyncio.run(run())


def plain_httpx(urls, concurrency):
    """The peer: threads that only fetch, and neither extract nor store."""
    local, context = threading.local(), ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)

    def fetch(url):
        if not hasattr(local, "client"):
            local.client = httpx.Client(verify=context)
        return len(local.client.get(url).content)

    with ThreadPoolExecutor(concurrency) as pool:
        return list(pool.map(fetch, urls))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=2000)
    parser.add_argument("--concurrency", type=int, default=32)
    parser.add_argument("--latency", type=float, default=0.05)
    options = parser.parse_args()
    context = multiprocessing.get_context("spawn")
    port, requests = context.Queue(), context.RawValue("i", 0)
    context.Process(target=serve, args=(options.latency, port, requests), daemon=True).start()
    site = f"http://127.0.0.1:{port.get()}"
    ideal = options.concurrency / options.latency

    def measure(name, work):
        before, began, used = requests.value, time.perf_counter(), time.process_time()
        result = work()
        seconds, sent = time.perf_counter() - began, requests.value - before
        cpu = 1000 * (time.process_time() - used) / options.pages
        rate = options.pages / seconds
        costs = f"{cpu:6.2f} ms CPU a page{sent:7,} requests"
        print(f"{name:22}{rate:7,.0f} pages/s{rate / ideal:6.0%} of ideal{costs}")
        return result, sent

    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "place.wrapper.yaml").write_text(WRAPPER)

        def agent(path):
            config = Path(folder, "sources.yaml")
            config.write_text(
                f"http: {{concurrency: {options.concurrency}, max_requests: {2 * options.pages}}}\n"
                f"sources:\n  place:\n    wrapper: place.wrapper.yaml\n    pages: {site}/{path}/{{n}}\n"
                f"    inputs: {{n: {list(range(options.pages))}}}\n"
            )
            opened = Agent(config)
            opened.query("FROM place WHERE n = '0'")  # imports and planning are not the crawl
            return opened

        with agent("clean") as clean:
            rows, _ = measure("skipto", lambda: clean.query(QUERY).fetchall())
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (
                1e6 if sys.platform == "darwin" else 1e3
            )
            again, resent = measure("skipto again", lambda: clean.query(QUERY).fetchall())
        with agent("flaky") as flaky:
            troubled, _ = measure("skipto, 20% failing", lambda: flaky.query(QUERY).fetchall())
    urls = [f"{site}/clean/{number}" for number in range(options.pages)]
    measure("httpx, fetching only", lambda: plain_httpx(urls, options.concurrency))
    agree = rows == again == troubled and len(rows) == 2 * options.pages
    print(f"Peak memory {peak:.0f} MB. The {len(rows):,} rows of the runs {'agree' if agree else 'DIFFER'}.")
    return int(not agree or resent > 0)


if __name__ == "__main__":
    sys.exit(main())
