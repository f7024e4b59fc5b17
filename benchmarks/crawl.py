"""Crawl a slow loopback site with skipto and with Scrapy, each as a whole command: time, CPU and memory.

python -m benchmarks.crawl [--pages 3000] [--concurrency 32] [--latency 0.05] [--rounds 3]
"""

import argparse
import asyncio
import json
import multiprocessing
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

LIST_WRAPPER = """\
format: 1
fields:
  places:
    rule: {start: SkipTo(<ul>), end: SkipUntil(</ul>)}
    items: {start: SkipTo(<li>), end: SkipUntil(</li>)}
    fields:
      link: {type: url, rule: {start: SkipTo(<a>) Attribute(href)}}
"""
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
SELECT name, cost::INT AS cost, list(value ORDER BY value DESC) AS cards
FROM place JOIN place_cards ON place_cards._parent_id = place._id GROUP BY ALL
"""
FILLER = "".join(f'<div class="note"><a href="/{n}">Note {n}</a> on {n * n} tables</div>' for n in range(350))
FAULTS = (
    b"HTTP/1.1 503 Busy\r\nContent-Length: 0\r\n\r\n",
    b"HTTP/1.1 500 Broken\r\nContent-Length: 0\r\n\r\n",
    b"HTTP/1.1 200 OK\r\nContent-Length: 9999\r\n\r\n<html>cut",
    b"",
)


def serve(pages, latency, port, requests):
    """A list, and its pages of 22 kB. Under /flaky/, a fifth of them fail the first time."""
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
                if number == "list":
                    page = f"<ul>{''.join(f'<li><a href={n}>Place {n}</a></li>' for n in range(pages))}</ul>"
                page = f"<html><body>{page * (number != 'robots.txt')}</body></html>"
                head = f"Content-Type: text/html; charset=utf-8\r\nContent-Length: {len(page)}"
                writer.write(f"HTTP/1.1 200 OK\r\n{head}\r\n\r\n{page}".encode())
        except (asyncio.IncompleteReadError, ConnectionError):
            pass
        finally:
            writer.close()

    async def run():
        server = await asyncio.start_server(answer, "127.0.0.1", 0, backlog=512)
        port.put(server.sockets[0].getsockname()[1])
        await server.serve_forever()

    asyncio.run(run())


class Run(NamedTuple):
    seconds: float
    cpu: float
    megabytes: float
    requests: int
    is_right: bool


def skipto(folder, url, options):
    Path(folder, "list.wrapper.yaml").write_text(LIST_WRAPPER)
    Path(folder, "place.wrapper.yaml").write_text(WRAPPER)
    Path(folder, "sources.yaml").write_text(
        f"http: {{concurrency: {options.concurrency}, max_requests: {2 * options.pages}}}\nsources:\n"
        f"  guide: {{wrapper: list.wrapper.yaml, pages: '{url}'}}\n"
        "  place: {wrapper: place.wrapper.yaml, pages: {follow: guide_places.link}}\n"
    )
    return [Path(sys.executable).with_name("skipto"), "query", QUERY, "--format", "json"]


def scrapy(folder, url, options):
    """It obeys robots.txt too, but keeps no page."""
    settings = {
        "CONCURRENT_REQUESTS": options.concurrency,
        "CONCURRENT_REQUESTS_PER_DOMAIN": options.concurrency,
        "ROBOTSTXT_OBEY": True,
        "TELNETCONSOLE_ENABLED": False,
        "REMOTE_CONTROL_ENABLED": False,
        "LOG_LEVEL": "ERROR",
    }
    words = [word for name, value in settings.items() for word in ("-s", f"{name}={value}")]
    spider = Path(__file__).with_name("crawl_spider.py").absolute()
    return [sys.executable, "-m", "scrapy", "runspider", spider, "-a", f"url={url}", "-o", "-:json", *words]


def measured(command, folder, requests, pages):
    before, began = requests.value, time.perf_counter()
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE) as process:
        output = process.stdout.read()
        usage = os.wait4(process.pid, 0)[2]
    seconds = time.perf_counter() - began
    rows = sorted(json.loads(output or "[]"), key=lambda row: row["cost"])
    expected = [{"name": f"Place {n}", "cost": n, "cards": ["Visa", "Amex"]} for n in range(pages)]
    megabytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
    return Run(seconds, usage.ru_utime + usage.ru_stime, megabytes, requests.value - before, rows == expected)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=3000)
    parser.add_argument("--concurrency", type=int, default=32)
    parser.add_argument("--latency", type=float, default=0.05)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    context = multiprocessing.get_context("spawn")
    port, requests = context.Queue(), context.RawValue("i", 0)
    context.Process(target=serve, args=(options.pages, options.latency, port, requests), daemon=True).start()
    site = f"http://127.0.0.1:{port.get()}"

    runs = {}

    def run(name, tool, folder, path="clean"):
        command = tool(folder, f"{site}/{path}/list", options)
        runs.setdefault(name, []).append(measured(command, folder, requests, options.pages))

    for _ in range(options.rounds):  # in turns, so that a busy machine slows both alike
        with tempfile.TemporaryDirectory() as folder:
            run("Scrapy", scrapy, folder)
            run("skipto", skipto, folder)
            run("skipto again", skipto, folder)
    with tempfile.TemporaryDirectory() as folder:
        run("skipto, 20% failing", skipto, folder, "flaky")

    print(f"{'Medians':22}{'Seconds':>8}{'CPU s':>8}{'MB':>6}{'Requests':>10}  Rows")
    medians = {name: Run(*map(statistics.median, zip(*each, strict=True))) for name, each in runs.items()}
    for name, (seconds, cpu, megabytes, sent, _) in medians.items():
        verdict = "right" if all(each.is_right for each in runs[name]) else "WRONG"
        print(f"{name:22}{seconds:8.1f}{cpu:8.1f}{megabytes:6.0f}{sent:10,.0f}  {verdict}")
    peer, own = medians["Scrapy"], medians["skipto"]
    least = options.pages * options.latency / options.concurrency
    print(
        f"skipto is {peer.seconds / own.seconds:.2f} times as fast as Scrapy, which takes "
        f"{peer.cpu / own.cpu:.2f} times its CPU. The latency alone takes {least:.1f} s."
    )
    are_right = all(each.is_right for some in runs.values() for each in some)
    return int(not are_right or medians["skipto again"].requests > 0)


if __name__ == "__main__":
    sys.exit(main())
