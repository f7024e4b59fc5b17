"""Accuracy of the learner, against plain STALKER and autoscraper with the same labels.

    uv run --group benchmarks python -m benchmarks.learning CORPUS [--only skipto] [--groups swde wien]

Each site's first page is labelled (two in `cases`), with three rows of each list; its other pages are
offered unlabelled and then scored. A field's values are compared in page order, ignoring white space, since
autoscraper gives columns and no rows. The figure is F1 for each field, averaged over a site's fields and then
over sites. Plain STALKER takes the first rule that fits the labels, with no ranker.
"""

import argparse
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from difflib import SequenceMatcher
from functools import partial
from pathlib import Path
from statistics import fmean, median
from typing import Any

from benchmarks.corpus import GROUPS, Site, compared, sites
from wrappers.errors import SkiptoError
from wrappers.example import Example, cells
from wrappers.learner import MAX_UNLABELLED, learn_wrapper
from wrappers.samples import spread

Columns = dict[str, list[str]]
Reader = Callable[[str], Columns]
Teacher = Callable[[list[Example], list[str]], Reader]


def by_field(data: Any) -> Columns:
    found: Columns = {}
    for path, value in cells(data):
        found.setdefault(".".join(path), []).append(value)
    return found


def teach_skipto(examples: list[Example], others: list[str], *, plain: bool = False) -> Reader:
    try:
        wrapper = learn_wrapper(examples, spread(others, MAX_UNLABELLED), plain_stalker=plain).wrapper
    except SkiptoError:
        return lambda _: {}
    return lambda page: by_field(wrapper.extract(page))


def teach_autoscraper(examples: list[Example], _: list[str]) -> Reader:
    from autoscraper import AutoScraper

    scraper = AutoScraper()
    for example in examples:
        with suppress(ValueError):  # Its parser fails on some attribute names.
            scraper.build(html=example.text, wanted_dict=by_field(example.data), update=True)
    single = {name for example in examples for name, value in example.data.items() if isinstance(value, str)}

    def read(page: str) -> Columns:
        try:
            exact = scraper.get_result_exact(html=page, group_by_alias=True)
            similar = scraper.get_result_similar(
                html=page, group_by_alias=True, keep_order=True, unique=False
            )
        except ValueError:
            return {}
        return {
            name: (exact.get(name) or found)[:1] if name in single else found
            for name, found in similar.items()
        }

    return read


def run_site(teach: Teacher, folder: Path) -> tuple[float, float]:
    """Give the site's F1, and the CPU seconds that learning took."""
    site = Site(folder)
    examples, began = site.examples, time.process_time()
    read = teach(examples, site.unlabelled)
    seconds = time.process_time() - began
    tallies = {name: [0, 0] for example in examples for name in by_field(example.data)}
    known = list(zip(site.pages, site.truth, strict=True))
    for page, line in spread(known[len(examples) :], 100) or known:
        found, wanted = read(page), by_field(line["data"])
        for name, tally in tallies.items():
            got, want = (compared(side.get(name, [])) for side in (found, wanted))
            if got[:1] and got[0] in compared(line.get("also", {}).get(name, [])):
                want = got[:1]
            blocks = SequenceMatcher(None, got, want, autojunk=False).get_matching_blocks()
            tally[0] += 2 * sum(block.size for block in blocks)
            tally[1] += len(got) + len(want)
    return fmean(right / total if total else 1 for right, total in tallies.values()), seconds


def main() -> None:
    teachers: dict[str, Teacher] = {
        "skipto": teach_skipto,
        "plain STALKER": partial(teach_skipto, plain=True),
        "autoscraper": teach_autoscraper,
    }
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--groups", nargs="+", default=GROUPS, choices=GROUPS)
    parser.add_argument("--only", nargs="+", default=list(teachers), choices=list(teachers))
    parser.add_argument("--workers", type=int, default=2)
    args = parser.parse_args()
    groups = [[site.folder for site in sites(args.corpus, group)] for group in args.groups]
    print(f"| Learner | {' | '.join(args.groups)} | Median CPU s |\n|---|{'---|' * (len(groups) + 1)}")
    with ProcessPoolExecutor(args.workers) as pool:
        for name in args.only:
            results = [list(pool.map(partial(run_site, teachers[name]), folders)) for folders in groups]
            scores = [f"{fmean(f1 for f1, _ in group):.3f}" for group in results]
            seconds = median(own for group in results for _, own in group)
            print(f"| {name} | {' | '.join(scores)} | {seconds:.1f} |", flush=True)


if __name__ == "__main__":
    main()
