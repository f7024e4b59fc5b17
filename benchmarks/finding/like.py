"""Learn sites from three others of their kind, with no labels, and score the wrappers.

    python -m benchmarks.finding.like CORPUS [--kind 'listings/court-*'] [--unseen] [--keep FOLDER]

The three sites with the most fields are labelled. A value may carry a short caption or a currency. A field is
wrong under F1 0.95, even if it was left NULL. A quarter of the sites take no part in the fit; `--unseen`
scores those, and no others.

`--lacking` instead deletes one field's text from each list page, and counts how often it is guessed anyway.
`--strangers` gives the wrappers pages of the other kinds, which should be refused.
`--table` learns each book shop from the other's table.
"""

import argparse
import re
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from html import escape
from pathlib import Path
from statistics import fmean, median

from benchmarks.corpus import sites
from benchmarks.finding.tasks import KINDS, as_known, fields_of, is_unseen, like_tasks, of_kind
from wrappers.errors import SkiptoError
from wrappers.example import Example, cells
from wrappers.like import learn_like

WRONG = 0.95


def learned(like, pages):
    try:
        return learn_like(like, [(f"page {n}", text) for n, text in enumerate(pages)]).learned.wrapper
    except SkiptoError as error:
        print(" ", str(error)[:100])
        return None


def scores(site, wrapper, paths):
    """Give each field's F1, and whether it is doubted."""
    if not wrapper:
        return dict.fromkeys(paths, (0, True))
    truth = dict(zip(site.pages, site.truth, strict=True))

    def extract(page):
        return as_known(wrapper.extract(page), truth[page]["data"], truth[page].get("also", ()))

    asked = {}
    for path in paths:
        asked[path[0]] = [{**asked.get(path[0], [{}])[0], path[1]: "?"}] if path[1:] else "?"
    doubted = [doubt.path for doubt in wrapper.profile.doubts]
    return {
        path: (f1, any(each[: len(path)] == path[: len(each)] for each in doubted))
        for path, f1 in site.f1(extract, [Example("", asked)]).items()
    }


def _has_rule(wrapper, path):
    return any(at[: len(path)] == path and trace.found for at, trace in wrapper.profile.traces.items())


def trial(task, keep):
    wrappers = task.wrappers(keep)
    start = time.process_time()
    wrapper = learned(wrappers, task.site.pages)
    seconds = time.process_time() - start
    own = scores(
        task.site,
        wrapper,
        sorted(fields_of(task.site) & {path for site, _ in task.teachers for path in fields_of(site)}),
    )
    missed = {
        path[-1] + "?" * doubted: round(f1, 2) for path, (f1, doubted) in own.items() if f1 < WRONG or doubted
    }
    print(task.site.folder.name, f"{seconds:.1f} s", missed, flush=True)
    return list(own.values()), seconds


def lacking(task, keep):
    """Say for each field of a list whether, once its text is gone, it is NULL, a doubted guess or a guess."""
    wrappers, page, outcomes = task.wrappers(keep), task.site.pages[0], []
    known = {path for site, _ in task.teachers for path in fields_of(site)}
    for path in sorted(each for each in fields_of(task.site) & known if each[1:]):
        values = {text for at, text in cells(task.site.truth[0]["data"]) if at == path}
        forms = sorted(
            {form for text in values for form in (text, escape(text), escape(text, False))},
            key=len,
            reverse=True,
        )
        if 5 * sum(text in page or escape(text, False) in page for text in values) < 4 * len(values):
            continue
        if wrapper := learned(wrappers, [re.sub("|".join(map(re.escape, forms)), "", page)]):
            is_doubted = any(doubt.path == path[: len(doubt.path)] for doubt in wrapper.profile.doubts)
            outcomes.append("NULL" if not _has_rule(wrapper, path) else "doubted" if is_doubted else "silent")
            print(
                task.site.folder.name,
                path[-1],
                outcomes[-1],
                wrapper.profile.traces[path].samples[:1] if outcomes[-1] != "NULL" else "",
                flush=True,
            )
    return outcomes


def stranger(pair, keep):
    task, site = pair
    wrapper = learned(task.wrappers(keep), site.pages[:2])
    outcome = "refused" if not wrapper else "doubted" if wrapper.profile.doubts else "silent"
    print(task.group, site.folder.name, outcome, flush=True)
    return [outcome]


def from_table(corpus):
    one, other = sites(corpus, "books")
    for site, teacher in ((one, other), (other, one)):
        names = dict.fromkeys(name for line in teacher.truth for name in line["data"])
        table = {name: [line["data"].get(name) for line in teacher.truth] for name in names}
        own = scores(site, learned([table], site.pages[:200]), sorted(fields_of(site) & fields_of(teacher)))
        print(site.folder.name, f"F1 {fmean(f1 for f1, _ in own.values()):.3f}", own)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--kind", nargs="+", default=KINDS, choices=KINDS)
    parser.add_argument("--every", type=int, default=1, help="take only every so many sites")
    parser.add_argument("--keep", type=Path, help="a folder for the wrappers, to be used again")
    parser.add_argument("--jobs", type=int, default=2, help="processes")
    for flag in ("unseen", "lacking", "strangers", "table"):
        parser.add_argument(f"--{flag}", action="store_true")
    options = parser.parse_args()
    if options.table:
        from_table(options.corpus)
        return
    lines = []
    with tempfile.TemporaryDirectory() as scratch, ProcessPoolExecutor(options.jobs) as pool:
        keep = options.keep or Path(scratch)
        for kind in options.kind:
            tasks = [t for t in like_tasks(options.corpus, kind) if is_unseen(t.site) == options.unseen][
                :: options.every
            ]
            if not tasks:
                continue
            tasks[0].wrappers(keep)
            if options.lacking or options.strangers:
                pairs = [
                    (tasks[0], site)
                    for other in KINDS
                    if other != kind
                    for site in of_kind(options.corpus, other)[3:5]
                ]
                job, inputs = (lacking, tasks) if options.lacking else (stranger, pairs)
                outcomes = [each for own in pool.map(partial(job, keep=keep), inputs) for each in own]
                lines.append(
                    f"{kind}: {', '.join(f'{outcomes.count(each)} {each}' for each in sorted(set(outcomes)))}"
                )
                continue
            results, seconds = zip(*pool.map(partial(trial, keep=keep), tasks), strict=True)
            fields = [each for own in results for each in own]
            mean = fmean(fmean(f1 for f1, _ in own) for own in results)
            sure = [f1 for f1, doubted in fields if not doubted]
            lines.append(
                f"{kind}: F1 {mean:.3f} on {len(tasks)} sites;"
                f" {len(sure)} of {len(fields)} fields not doubted,"
                f" {sum(f1 < WRONG for f1 in sure)} of them wrong;"
                f" median {median(seconds):.1f} s"
            )
    print("", *lines, sep="\n")


if __name__ == "__main__":
    main()
