"""Accuracy of the learner against autoscraper, and what each of its signals earns.

    uv run --group benchmarks python -m benchmarks.learning CORPUS [--only skipto] [--groups swde wien]

Each site's first page is labelled (two in `cases`), with three rows of each list; its other pages are
offered unlabelled and then scored. A field's values are compared in page order, ignoring white space.
The figure is F1 for each field, averaged over a site's fields and then over sites. `recipes` is every
third site by name: those that were kept unseen while the learner was tuned.
"""

import argparse
import json
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from difflib import SequenceMatcher
from functools import partial
from pathlib import Path
from statistics import fmean, median
from typing import Any, NamedTuple

from w3lib.encoding import html_to_unicode

from benchmarks.labels import first_rows
from wrappers.errors import SkiptoError
from wrappers.example import Example, cells
from wrappers.induction.setting import Signal
from wrappers.learner import MAX_UNLABELLED, learn_wrapper
from wrappers.page.visible import squeeze
from wrappers.samples import spread
from wrappers.tree import dotted

GROUPS = ["swde", "books", "wien", "lists", "recipes", "cases"]
Columns = dict[str, list[str]]
Taught = tuple[Callable[[str], Columns], set[str]]
"""A way to read a page, and the fields that were flagged as doubtful."""


class Outcome(NamedTuple):
    f1: dict[str, float]
    flagged: set[str]
    seconds: float


def by_field(data: Any) -> Columns:
    found: Columns = {}
    for path, value in cells(data):
        found.setdefault(".".join(path), []).append(value)
    return found


def teach_skipto(examples: list[Example], others: list[str], signals: frozenset[Signal]) -> Taught:
    try:
        learned = learn_wrapper(examples, spread(others, MAX_UNLABELLED), signals=signals)
    except SkiptoError:
        return lambda _: {}, set()
    flagged = {dotted(learned.wrapper.nodes, report.path) for report in learned.reports if report.doubts}
    return lambda page: by_field(learned.wrapper.extract(page)), flagged


def teach_autoscraper(examples: list[Example], _: list[str]) -> Taught:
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

    return read, set()


def run_site(teach: Callable[[list[Example], list[str]], Taught], folder: Path) -> Outcome:
    truth = [json.loads(line) for line in (folder / "truth.jsonl").read_text("utf-8").splitlines()]
    pages = [html_to_unicode(None, (folder / line["page"]).read_bytes())[1] for line in truth]
    count = 2 if folder.parent.name == "cases" else 1
    examples = [Example(pages[n], first_rows(truth[n]["data"])) for n in range(count)]
    began = time.process_time()
    read, flagged = teach(examples, pages[count:])
    seconds = time.process_time() - began
    tallies = {name: [0, 0] for example in examples for name in by_field(example.data)}
    scored = list(zip(pages, truth, strict=True))
    for page, line in spread(scored[count:], 100) or scored:
        found, wanted = read(page), by_field(line["data"])
        for name, tally in tallies.items():
            got, want = ([squeeze(value) for value in side.get(name, [])] for side in (found, wanted))
            if got[:1] and got[0] in map(squeeze, line.get("also", {}).get(name, [])):
                want = got[:1]
            tally[0] += 2 * sum(
                block.size for block in SequenceMatcher(None, got, want, False).get_matching_blocks()
            )
            tally[1] += len(got) + len(want)
    return Outcome(
        {name: right / total if total else 1 for name, (right, total) in tallies.items()}, flagged, seconds
    )


def report_doubts(outcomes: list[Outcome]) -> str:
    fields = [
        (f1 < 1, any(f"{name}.".startswith(f"{doubted}.") for doubted in outcome.flagged))
        for outcome in outcomes
        for name, f1 in outcome.f1.items()
    ]
    wrong, right = ([flagged for bad, flagged in fields if bad is side] for side in (True, False))
    return f"flagged {sum(wrong)} of {len(wrong)} wrong fields and {sum(right)} of {len(right)} right ones"


def main() -> None:
    everything = frozenset(Signal)
    learners: dict[str, Callable[[list[Example], list[str]], Taught]] = {
        "skipto": partial(teach_skipto, signals=everything),
        **{f"without {signal}": partial(teach_skipto, signals=everything - {signal}) for signal in Signal},
        "plain STALKER": partial(teach_skipto, signals=frozenset()),
        "autoscraper": teach_autoscraper,
    }
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--groups", nargs="+", default=GROUPS, choices=GROUPS)
    parser.add_argument("--only", nargs="+", default=list(learners), choices=list(learners))
    parser.add_argument("--workers", type=int, default=2)
    args = parser.parse_args()
    sites = {
        group: sorted(f.parent for f in (args.corpus / group).glob("*/truth.jsonl")) for group in args.groups
    }
    if "recipes" in sites:
        sites["recipes"] = sites["recipes"][2::3]
    print(f"| Learner | {' | '.join(sites)} | Median CPU s |\n|---|{'---|' * (len(sites) + 1)}")
    notes = []
    with ProcessPoolExecutor(args.workers) as pool:
        for name in args.only:
            results = [
                list(pool.map(partial(run_site, learners[name]), folders)) for folders in sites.values()
            ]
            scores = [f"{fmean(fmean(site.f1.values()) for site in group):.3f}" for group in results]
            outcomes = [site for group in results for site in group]
            print(
                f"| {name} | {' | '.join(scores)} | {median(o.seconds for o in outcomes):.1f} |", flush=True
            )
            notes += [f"\nskipto {report_doubts(outcomes)}."] * (name == "skipto")
    print(*notes)


if __name__ == "__main__":
    main()
