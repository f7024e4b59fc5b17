"""Time `Wrapper.extract` against CSS selectors, autoscraper, and one `str.find` over the page.

python -m benchmarks.extraction CORPUS [--group books] [--pages 100]

Every tool starts from a page's text and ends with its values. A time is the process's CPU time for a
page, the best of several interleaved repeats. It is the pace of a long crawl: a wrapper compiles more
of itself as it goes, so it first reads 200 pages, and a site's pages are repeated if it has fewer.
"agree" is the share of values that a peer and skipto have in common, white space apart.
The run fails if a scraper with selectors agrees too little.
A site on which autoscraper raises an error is left out of its mean.
"""

import argparse
import json
import time
from collections import Counter
from contextlib import suppress
from itertools import cycle, islice
from pathlib import Path
from statistics import geometric_mean

from autoscraper import AutoScraper

from benchmarks.css_scrapers import RECIPES, Parsel, Selectolax, scraper
from benchmarks.labels import first_rows
from skipto import learn
from sources.pages import read_pages
from wrappers.example import cells

LABELLED = {"books": 3, "recipes": 1, "wien": 1}
SELECTORS = {"selectolax": Selectolax(), "parsel": Parsel()}
MIN_AGREEMENT = 0.85
WARM_UP_PAGES = 200
AUTOSCRAPER_PAGES = 3
"""It is too slow to run on them all, or more than once."""


def agreement(ours, theirs):
    a, b = (Counter((path[-1], "".join(v.split())) for path, v in cells(side)) for side in (ours, theirs))
    return 2 * (a & b).total() / (a.total() + b.total())


def autoscraper(examples):
    trained = AutoScraper()
    for text, data in examples:
        wanted = {}
        for path, value in cells(data):
            wanted.setdefault(path[-1], []).append(value)
        trained.build(html=text, wanted_dict=wanted, update=True)
    has_lists = any(isinstance(value, list) for value in examples[0][1].values())
    read = trained.get_result_similar if has_lists else trained.get_result_exact
    return lambda text: read(html=text, group_by_alias=True, unique=not has_lists)


def measure(group, folder, limit, repeats):
    """Give each tool's seconds for a page, and its agreement with skipto."""
    truth = [json.loads(line) for line in (folder / "truth.jsonl").read_text("utf-8").splitlines()][:limit]
    pages = [page.text for page in read_pages([str(folder / line["page"]) for line in truth])]
    examples = [(pages[n], first_rows(truth[n]["data"])) for n in range(LABELLED[group])]
    tools = {
        "skipto": learn(examples, unlabelled=pages[len(examples) :]).extract,
        **{name: scraper(library, group, folder.name) for name, library in SELECTORS.items()},
        "str.find": lambda text: text.find("no such landmark"),
    }
    with suppress(ValueError):  # Its parser fails on some attribute names.
        trained = autoscraper(examples)
        for page in pages[:AUTOSCRAPER_PAGES]:
            trained(page)
        tools["autoscraper"] = trained
    given = dict.fromkeys(tools, pages) | {"autoscraper": pages[:AUTOSCRAPER_PAGES]}
    for page in islice(cycle(pages), WARM_UP_PAGES):
        tools["skipto"](page)
    records = {name: list(map(tool, given[name])) for name, tool in tools.items() if name != "str.find"}
    agree = {name: agreement(records["skipto"][: len(found)], found) for name, found in records.items()}
    best = dict.fromkeys(tools, float("inf"))
    for repeat in range(repeats):
        for name, tool in tools.items():
            if name != "autoscraper" or repeat == 0:
                begun = time.process_time()
                for page in given[name]:
                    tool(page)
                best[name] = min(best[name], (time.process_time() - begun) / len(given[name]))
    return best, agree


def cell(ratio, agree):
    if ratio is None:
        return "fails"
    return f"{ratio:.2f}" if agree is None else f"{ratio:.1f} (agree {agree:.0%})"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--group", choices=LABELLED, action="append")
    parser.add_argument("--pages", type=int, default=100, help="at most this many of each site")
    parser.add_argument("--repeats", type=int, default=7)
    arguments = parser.parse_args()
    peers, differing = [*SELECTORS, "autoscraper", "str.find"], []
    print(f"| Site | skipto, µs | {' | '.join(f'{peer} ÷ skipto' for peer in peers)} |")
    print("|---" * (len(peers) + 2) + "|")
    for group in arguments.group or LABELLED:
        ratios = []
        for folder in sorted((arguments.corpus / group).iterdir()):
            if group == "recipes" and folder.name not in RECIPES:
                continue
            best, agree = measure(group, folder, arguments.pages, arguments.repeats)
            ratios.append({peer: best[peer] / best["skipto"] for peer in peers if peer in best})
            shown = [cell(ratios[-1].get(peer), agree.get(peer)) for peer in peers]
            print(f"| {folder.name} | {best['skipto'] * 1e6:.0f} | {' | '.join(shown)} |", flush=True)
            differing += [f"{peer} on {folder.name}" for peer in SELECTORS if agree[peer] < MIN_AGREEMENT]
        means = (geometric_mean(site[peer] for site in ratios if peer in site) for peer in peers)
        print(f"| **{group}**, geometric mean | | {' | '.join(f'**{mean:.2f}**' for mean in means)} |")
    if differing:
        raise SystemExit(f"These do not extract what skipto does: {', '.join(differing)}.")


if __name__ == "__main__":
    main()
