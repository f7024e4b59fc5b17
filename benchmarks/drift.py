"""Time the check that runs in every query against the extraction that it watches, and count its alarms.

python -m benchmarks.drift CORPUS [--group swde] [--pages 5000] [--pairs]

Each site is learned from its first page, with the others unlabelled. Its pages are then repeated to make
one long query. Times are CPU times, and the check's includes every close look at a page. The sites are
unchanged, so an alarm is false if the wrapper reads those pages right; they are also tried one and three
at a time.

With --pairs, each site is learned from its first page alone and checked on its second, and then the other
way round. A wrapper is broken if some field's F1 is under 0.5, and intact if all are 1. Others do not count.
"""

import argparse
import json
import time
from collections import Counter
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from statistics import mean, median

from benchmarks.corpus import Site, is_held_out, sites
from benchmarks.extraction import agreement
from benchmarks.labels import first_rows
from skipto import learn
from sources.pages import read_file
from wrappers.drift.check import check
from wrappers.drift.watch import Watch
from wrappers.example import Example
from wrappers.learner import learn_wrapper

HELD = 32
"""A query counts its records so many at a time."""


def query(wrapper, texts):
    """Return the time to extract, the time to check, and the verdict."""
    watch, extracting, checking = Watch(wrapper, cleared=set()), 0, 0
    for start in range(0, len(texts), HELD):
        some = texts[start : start + HELD]
        began = time.process_time()
        records = list(map(wrapper.extract, some))
        extracted = time.process_time()
        for number, (record, text) in enumerate(zip(records, some, strict=True), start):
            watch.add(record, str(number), partial(str, text))
        watch.count()
        extracting += extracted - began
        checking += time.process_time() - extracted
    began = time.process_time()
    verdict = watch.verdict()
    return extracting, checking + time.process_time() - began, verdict


def pair(site, old, new):
    """Learn on one page, and return the least F1 on the other and whether the check objects to it."""
    examples = [Example(site.pages[old], first_rows(site.truth[old]["data"]))]
    wrapper = learn_wrapper(examples, []).wrapper

    def scores(number):
        alone = Site(site.folder)
        vars(alone).update(truth=[site.truth[number]], pages=[site.pages[number]])
        return alone.f1(wrapper.extract, examples).values()

    if mean(scores(old)) < 0.9:
        return None
    return min(scores(new)), bool(check(wrapper, [("page", site.pages[new])]).faults)


def count_pairs(corpus, group):
    counts = Counter()
    for site in sites(corpus, group):
        for old, new in ((0, 1), (1, 0)) if len(site.truth) > 1 and not is_held_out(site) else ():
            if (found := pair(site, old, new)) and not 0.5 <= found[0] < 1:
                is_broken, alarm = found[0] < 1, found[1]
                counts[is_broken, alarm] += 1
                if alarm != is_broken:
                    print(
                        f"{site.folder.name:28} from page {old + 1}: {'false alarm' if alarm else 'missed'}"
                    )
    broken, intact = (counts[each, True] + counts[each, False] for each in (True, False))
    print(
        f"{group}: caught {counts[True, True]} of {broken}; {counts[False, True]} alarms on {intact} intact"
    )


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--group", default="swde")
    parser.add_argument("--pages", type=int, default=5000)
    parser.add_argument("--pairs", action="store_true")
    options = parser.parse_args()
    if options.pairs:
        count_pairs(options.corpus, options.group)
        return
    times, alarms = [], []
    for truth in sorted((options.corpus / options.group).glob("*/truth.jsonl")):
        lines = list(map(json.loads, truth.read_text("utf-8").splitlines()))
        texts = [read_file(truth.parent / line["page"]) for line in lines]
        wrapper = learn([(texts[0], first_rows(lines[0]["data"]))], texts[1:])
        extracting, checking, _ = query(wrapper, list(islice(cycle(texts), options.pages)))
        times.append((extracting, checking))
        pairs = zip(texts[:30], lines, strict=False)
        right = [text for text, line in pairs if agreement(wrapper.extract(text), line["data"]) == 1]
        queries = [right[at : at + size] for size in (1, 3, 30) for at in range(0, len(right), size)]
        alarms += [bool(query(wrapper, each)[2].faults) for each in queries]
        pace = 1e6 * extracting / options.pages
        print(f"{truth.parent.name:28} {pace:7.0f} µs a page, check {checking / extracting:6.1%}", flush=True)
    extracting, checking = map(sum, zip(*times, strict=True))
    print(
        f"{options.group}: the check takes {checking / extracting:.1%} of the time to extract, "
        f"{median(b / a for a, b in times):.1%} on the median site; "
        f"{sum(alarms)} alarms in {len(alarms)} queries"
    )


if __name__ == "__main__":
    main()
