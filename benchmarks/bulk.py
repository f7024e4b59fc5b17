"""Real pages in bulk: what the path to SQL adds to extraction, and how time and memory grow.

python -m benchmarks.bulk CORPUS [--full] [--only path|growth|workers]

path     CPU time of a query over page files, against reading each file as UTF-8 and extracting it.
growth   Whole commands at two sizes: CPU time, and the peak memory of their largest process.
workers  Wall-clock time of `skipto export` with one worker and with two. It needs two idle cores.

A site's pages are repeated, under new names, to make up the numbers. `--full` takes 10,000 and 100,000
pages, and 3 GB of temporary files; start-up hides most of the speed-up without it.
The run fails if a command gives another number of rows than it should.
"""

import argparse
import gzip
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
import warnings
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from statistics import fmean, median

import duckdb

from benchmarks.labels import first_rows
from skipto import Agent, learn
from sources.pages import read_file

SITES = ("books/booksamillion", "wien/s1", "books/christianbook", "wien/s20", "lists/quotes")
SKIPTO = (sys.executable, "-c", "from agent.cli.main import main; main()")


class Site:
    """A corpus site, with a wrapper learned from three of its pages."""

    def __init__(self, origin, folder):
        truth = [json.loads(line) for line in (origin / "truth.jsonl").read_text("utf-8").splitlines()]
        self.name, self.folder = origin.name, folder / origin.name
        self.folder.mkdir()
        self.files = [
            Path(shutil.copy(origin / line["page"], self.folder / f"{at}.html"))
            for at, line in enumerate(truth)
        ]
        texts = list(map(read_file, self.files))
        examples = [(text, first_rows(line["data"])) for text, line in zip(texts[:3], truth, strict=False)]
        self.wrapper = learn(examples, unlabelled=texts[3:])
        self.wrapper.save(self.folder / "wrapper.yaml")

    def saved(self, count):
        """A config for so many page files."""
        if not (pages := self.folder / f"files-{count}").exists():
            pages.mkdir()
            for number, file in enumerate(islice(cycle(self.files), count)):
                (pages / f"{number:06}.html").hardlink_to(file)
        return self._config(pages)

    def archived(self, count):
        """A config for a gzipped WARC file of so many pages."""
        if not (archive := self.folder / f"warc-{count}.warc.gz").exists():
            with archive.open("wb") as file:
                file.writelines(islice(cycle(map(warc_record, self.files)), count))
        return self._config(archive)

    def _config(self, pages):
        config = self.folder / f"{pages.name}.yaml"
        config.write_text(f"sources: {{site: {{wrapper: wrapper.yaml, pages: {pages.name}}}}}")
        return config


def warc_record(file):
    block = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n" + file.read_bytes()
    head = (
        f"WARC/1.1\r\nWARC-Type: response\r\nWARC-Target-URI: https://site.example/{file.name}\r\n"
        f"WARC-Date: 2024-01-01T00:00:00Z\r\nContent-Length: {len(block)}\r\n\r\n"
    )
    return gzip.compress(head.encode() + block + b"\r\n\r\n", 6)


def path(site, count, repeats):
    config = site.saved(count)
    files = sorted(map(str, config.with_suffix("").iterdir()))

    def floor():
        for name in files:
            with open(name, "rb") as file:  # noqa: PTH123
                site.wrapper.extract(file.read().decode(errors="replace"))

    with Agent(config) as agent, warnings.catch_warnings(action="ignore"):
        columns = {table.name: list(table.columns) for table in agent.tables()}
        fields = {name: [each for each in names if each[0] != "_"] for name, names in columns.items()}
        first = next({name: names[:1]} for name, names in fields.items() if names)
        queries = [partial(agent.query, summing(each)) for each in (columns, fields, first)]
        # Each query is compared with the floor on both sides of it, since a machine's speed wanders.
        floors, ratios = [cpu_time(floor)], [[] for _ in queries]
        for query, own in list(zip(queries, ratios, strict=True)) * repeats:
            seconds = cpu_time(query)
            floors.append(cpu_time(floor))
            own.append(seconds / fmean(floors[-2:]))
    cells = " | ".join(f"{median(each):.2f}" for each in ratios)
    print(f"| {site.name} | {median(floors) / count * 1e6:.0f} | {cells} |")


def summing(columns):
    """A query that reads every value of these columns."""
    parts = (f"(SELECT max(hash({', '.join(names)})) FROM {t})" for t, names in columns.items() if names)
    return f"SELECT {', '.join(parts)}"


def cpu_time(work):
    begun = time.process_time()
    work()
    return time.process_time() - begun


def command(config, count, table, *words):
    """Run skipto, and give its wall-clock time, its CPU time, and its largest process's peak in MB."""
    with tempfile.TemporaryDirectory(dir=config.parent) as folder:
        output = Path(folder, "answer.parquet" if words[0] == "query" else table)
        target = output if words[0] == "query" else output.parent
        begun = time.perf_counter()
        process = subprocess.Popen([*SKIPTO, *words, "-c", config, "-o", target], stderr=subprocess.PIPE)
        said = process.stderr.read().decode()
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - begun
        files = output if words[0] == "query" else output / "*.parquet"
        page = "_id" if table == "site" else "_parent_id"
        check = f"SELECT count(DISTINCT {page}), count(*) - count(DISTINCT _id)"
        if status or duckdb.sql(f"{check} FROM '{files}'").fetchall() != [(count, 0)]:
            raise SystemExit(
                f"skipto {' '.join(words)} did not give the rows of {count:,} pages, each once:\n{said}"
            )
    return (
        seconds,
        usage.ru_utime + usage.ru_stime,
        usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3),
    )


def growth(details, lists, small, large):
    cases = (
        ("files", details.saved, "site"),
        ("WARC", details.archived, "site"),
        ("files of 40 rows", lists.saved, "site_rows"),
    )
    for kind, config, table in cases:
        for words in (("query", f"FROM {table} ORDER BY ALL"), ("export", "--workers", "1")):
            (_, few, low), (_, many, high) = (
                command(config(count), count, table, *words) for count in (small, large)
            )
            each = (many - few) / (large - small) * 1e6
            print(
                f"| `{words[0]}`, {kind} | {few:.1f} s, {low:.0f} MB | {many:.1f} s, {high:.0f} MB "
                f"| {many / few:.1f} | {each:.0f} |"
            )


def workers(site, count, repeats):
    for kind, config in (("files", site.saved), ("WARC", site.archived)):
        runs = [command(config(count), count, "site", "export", "--workers", n) for n in "12" * repeats]
        one, two = min(runs[::2]), min(runs[1::2])
        print(f"| {kind} | {one[0]:.1f} | {two[0]:.1f} | {one[0] / two[0]:.2f} | {two[1] / one[1]:.2f} |")


def heading(*cells):
    print(f"\n| {' | '.join(cells)} |\n{'|---' * len(cells)}|")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--full", action="store_true")
    parser.add_argument("--only", choices=("path", "growth", "workers"))
    options = parser.parse_args()
    small, large = (10_000, 100_000) if options.full else (1000, 10_000)
    sys.stdout.reconfigure(line_buffering=True)
    with tempfile.TemporaryDirectory() as folder:
        names = {"growth": SITES[:2], "workers": SITES[:1]}.get(options.only, SITES)
        sites = [Site(options.corpus / name, Path(folder)) for name in names]
        if options.only in (None, "path"):
            heading(
                "Site",
                "Read and extract, µs a page",
                "Query of all columns ÷ that",
                "Of all fields",
                "Of one field",
            )
            for site in sites:
                path(site, 10_000 if options.full else 2000, repeats=3)
        if options.only in (None, "growth"):
            heading("Command", f"{small:,} pages", f"{large:,} pages", "Ratio of times", "µs a further page")
            growth(*sites[:2], small, large)
        if options.only in (None, "workers"):
            heading(f"{large:,} pages", "One worker, s", "Two, s", "Speed-up", "CPU time of two ÷ one")
            workers(sites[0], large, repeats=2)


if __name__ == "__main__":
    main()
