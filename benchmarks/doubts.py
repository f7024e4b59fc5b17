"""Score the doubts that a query raises, and time the search for them against a whole long query.

python -m benchmarks.doubts CORPUS [--group listings] [--alone] [--pages 5000] [--every 1]

Each site is learned from three rows of its first page. With --alone learning sees no other page, so that
the query meets them all anew. A node is wrong if any of its values differs from the known answers.
With --pages, the site's files are repeated to make one long query. Times are CPU times.
"""

import argparse
import json
import time
import warnings
from collections import Counter
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from unittest.mock import patch

from benchmarks.labels import first_rows
from skipto import Agent, SkiptoError, learn
from sources.health.doubts import Doubts
from sources.pages import read_file
from wrappers.drift.doubter import Doubter
from wrappers.example import cells
from wrappers.page.visible import squeeze


def values(record, path):
    return [squeeze(str(text)) for at, text in cells(record) if at[: len(path)] == path]


def is_wrong(wrapper, doubt, text, line):
    path = doubt.path[:-1] if doubt.path[-1] == "value" and len(doubt.path) > 1 else doubt.path
    return values(wrapper.extract(text), path) != values(line["data"], path)


def long_query(wrapper, files, pages):
    """Return the time of a query of all columns without the search for doubts, and the time of the search."""
    spent = 0

    def timed(method):
        def run(*arguments):
            nonlocal spent
            began = time.process_time()
            result = list(method(*arguments) or ())
            spent += time.process_time() - began
            return result

        return run

    with TemporaryDirectory() as folder, Agent() as agent:
        for number, file in enumerate(islice(cycle(files), pages)):
            Path(folder, f"{number:06}.html").symlink_to(file.resolve())
        wrapper.save(Path(folder, "wrapper.yaml"))
        agent.register("site", wrapper=f"{folder}/wrapper.yaml", pages=f"{folder}/*.html")
        sql = " UNION ALL ".join(f'SELECT max(hash(t)) FROM "{table.name}" t' for table in agent.tables())
        with patch.multiple(Doubts, add=timed(Doubts.add), found=timed(Doubts.found)):
            began = time.process_time()
            agent.query(sql, partial=True)
            return time.process_time() - began - spent, spent


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--group", default="swde")
    parser.add_argument("--alone", action="store_true")
    parser.add_argument("--pages", type=int, default=0)
    parser.add_argument("--every", type=int, default=1, help="take one site in so many")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    counts, times, nodes = Counter(), [], 0
    sites = sorted((options.corpus / options.group).glob("*/truth.jsonl"))[:: options.every]
    for truth in sites:
        lines = list(map(json.loads, truth.read_text("utf-8").splitlines()))
        files = [truth.parent / line["page"] for line in lines]
        texts = list(map(read_file, files))
        try:
            wrapper = learn([(texts[0], first_rows(lines[0]["data"]))], [] if options.alone else texts[1:])
        except SkiptoError:
            continue
        nodes += len(wrapper.profile.expectations)
        doubter, known = Doubter(wrapper), {doubt.path for doubt in wrapper.profile.doubts}
        for number, text in enumerate(texts):
            doubter.add(wrapper.extract(text), str(number), partial(str, text))
        raised = {}
        for doubt in doubter.take():
            if doubt.path not in known:
                raised.setdefault((doubt.path, doubt.sign), []).append(doubt)
        for (path, sign), doubts in raised.items():
            pages = {int(doubt.page): doubt for doubt in doubts}
            is_true = any(is_wrong(wrapper, doubt, texts[n], lines[n]) for n, doubt in pages.items())
            counts[sign, is_true] += 1
            print(f"{truth.parent.name:28} {'true ' if is_true else 'false'} {path} {doubts[0].message}")
        if options.pages:
            times.append(long_query(wrapper, files, options.pages))
            rest, own = times[-1]
            print(f"{truth.parent.name:28} query {rest:5.2f} s, doubts {own / rest:6.1%}", flush=True)
    signs = sorted({sign for sign, _ in counts})
    said = "; ".join(f"{sign} {counts[sign, True]} true, {counts[sign, False]} false" for sign in signs)
    print(f"{options.group}: {len(sites)} sites, {nodes} nodes; new doubts: {said or 'none'}")
    if times:
        rest, own = map(sum, zip(*times, strict=True))
        shares = [b / a for a, b in times]
        print(
            f"doubts add {own / rest:.1%}; {median(shares):.1%} on the median site, {max(shares):.1%} at most"
        )


if __name__ == "__main__":
    main()
