"""Fit the weights by which known fields are found, and validate them across sites.

    uv run --group benchmarks python -m benchmarks.finding.fit CORPUS [--like] [--keep FOLDER] [--write]

The finder runs with the present weights: on redesigns, on a site's other pages, and on other sites of a kind.
Each choice among columns or runs is recorded, with "there is none" as one more alternative, and once more
without the right ones, as if the page lacked the field. The model and the folds are those of
`benchmarks.fitting`. A quarter of the sites are left out altogether. Runs depend on columns, so run it twice.
`--like` runs only on other sites, and fits only the weights named `other_…`, so that repair stays as it is.
"""

import argparse
import gc
import pickle
import tempfile
import tomllib
import zlib
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from statistics import fmean

from benchmarks.corpus import compared
from benchmarks.finding.tasks import KINDS, as_known, is_unseen, like_tasks, overlap, own_tasks
from benchmarks.fitting.__main__ import FOLDS, Model, write
from benchmarks.fitting.choices import NOTHING, Choice
from wrappers.example import cells
from wrappers.labelling.known.finder import Finder
from wrappers.labelling.known.teachers import merged
from wrappers.ranking.shapes import Memory
from wrappers.ranking.weights import FILE
from wrappers.tree import PLAIN, ListNode
from wrappers.wrapper import Wrapper

RIGHT, WRONG, NEAR = 0.6, 0.25, 0.04
ABSENT, LACKED = 0.1, 0.3
"""What a choice counts for if its right readings were taken out, and if the site's rows lack the field.

The known answers leave out some fields that a site does show, so neither counts in full.
"""
MOST_TASKS = 16
PULLS = (1, 3, 10, 30)


def alternatives(model, readings):
    rows = ({"": 0.0} | {f"{model}.{name}": x for name, x in each.features.items()} for each in readings)
    return [NOTHING, *rows]


def none_of(model, readings):
    return Choice(model, alternatives(model, readings), [1] + [0] * len(readings))


def choices(model, readings, qualities, wanted):
    """Yield the real choice, and the same without its right readings, each with what it counts for."""
    if (best := max(qualities)) >= RIGHT:
        rounded = (best if q > best - NEAR else q for q in qualities)
        yield 1, Choice(model, alternatives(model, readings), [0, *rounded])
    # A page that lacks the field has no copy or part of it either.
    memory, whole = Memory(wanted), "\n".join(wanted)
    related = [
        fmean(
            memory.recall(text) > 0.5 or text in whole or any(own in text for own in wanted[:30])
            for text in each.texts
        )
        for each in readings
    ]
    if wrong := [r for r, *shares in zip(readings, qualities, related, strict=True) if max(shares) < WRONG]:
        yield ABSENT, none_of(model, wrong)


def observe(task, keep):
    """Give the finder's choices, and the F1 of each field as it reads it."""
    if not (wrappers := task.wrappers(keep)):
        return [], {}
    wrapper = wrappers[0] if task.is_own else Wrapper(merged(wrappers))
    pages = task.pages[: 1 if task.site.group in ("listings", "recipes", "lists") else 2]
    truth = [task.site.truth[n] for n in pages]
    names = [node.name for node in wrapper.nodes]
    finder = Finder(wrapper, [task.site.pages[n] for n in pages], names, like=() if task.is_own else wrappers)
    known = {path for line in truth for path, _ in cells(line["data"])}

    def f1(name, values):
        got = [{name: value} for value in values]
        if not task.is_own or task.site.group == "shops":
            got = [
                as_known(each, line["data"], line.get("also", ()))
                for each, line in zip(got, truth, strict=True)
            ]
        scores = overlap(got, [{name: line["data"].get(name)} for line in truth])
        return {path: score for path, score in scores.items() if path in known and path in sought}

    def of_rows(node, reading):
        """Yield the choices among the columns of a list's rows."""
        for name, child in reading.children.items():
            wanted = [
                row if node.plain else row.get(name)
                for line in truth
                for row in line["data"].get(node.name) or ()
            ]
            if child.children or not any(wanted):
                if not (child.children or task.is_own) and any(reading.read(page) for page in finder.pages):
                    yield LACKED, none_of("column", [child, *child.others])
                continue
            qualities = []
            for each in (child, *child.others):
                texts = compared(each.texts) if task.is_own else as_known({"": each.texts}, {"": wanted})[""]
                right = sum((Counter(texts) & Counter(compared(wanted))).values())
                qualities.append(
                    2 * right / (len(texts) + min(len(wanted), len(each.parents)) * fmean(map(bool, wanted)))
                )
            yield from choices("column", [child, *child.others], qualities, list(filter(None, wanted)))

    sought = {tuple(name for name in path if name != PLAIN) for path in finder.sought}
    made, scores = [], dict.fromkeys(known & sought, 0)
    found = finder.find(wrapper.nodes, finder.pages)
    for node in wrapper.nodes:
        if not (best := found.get(node.name)) or not any(path[0] == node.name for path in known):
            continue
        readings = [best, *best.others]
        each_f1 = [f1(node.name, map(reading.read, finder.pages)) for reading in readings]
        scores |= each_f1[0] if best.score > 0 else {}
        qualities = [fmean(each.values() or [0]) for each in each_f1]
        if isinstance(node, ListNode):
            # A run is right if some of its fields are, whatever the others' weights now make of them.
            qualities = [
                (max(each.values(), default=0) + own) / 2
                for each, own in zip(each_f1, qualities, strict=True)
            ]
            made += of_rows(node, readings[qualities.index(max(qualities))])
            for reading in [each for each, quality in zip(readings, qualities, strict=True) if not quality][
                :1
            ]:
                made += of_rows(node, reading) if node.plain else ()
        made += choices(
            "run" if isinstance(node, ListNode) else "column",
            readings,
            qualities,
            [text for line in truth for path, text in cells(line["data"]) if path[0] == node.name],
        )
    return made, scores


def validated(name, model):
    """Take the pull that does best on held-out sites, or the starting weights if none beats them.

    Regret is how well it chooses, and loss how far its chances can be trusted. Both count.
    """
    fits = {pull: [model.fit(model.folds != fold, pull) for fold in range(FOLDS)] for pull in PULLS}
    fits["start"], costs = [model.start] * FOLDS, {}
    for pull, own in fits.items():
        held_out = [(w, model.folds == fold) for fold, w in enumerate(own)]
        regret = sum(model.regret_of(*each) for each in held_out)
        loss = sum(model.loss(*each)[0] for each in held_out) / model.weights.sum()
        print(f"| {name} | {len(model.weights):,} | {pull} | {loss:.3f} | {regret:.3f} |")
        costs[pull] = loss + regret
    best = min(costs, key=costs.get)
    return model.start if best == "start" else model.fit(model.folds >= 0, best)


def fixed(choice, weights):
    """Add to each alternative's constant what some features score with these weights."""
    rows = [
        row | {"": sum(weight * row.get(f"{choice.model}.{name}", 0) for name, weight in weights.items())}
        for row in choice.alternatives
    ]
    return Choice(choice.model, rows, choice.qualities)


def tasks_in(corpus, draws, like):
    tasks = [] if like else [task for task in own_tasks(corpus) if not is_unseen(task.site)]
    for kind in KINDS:
        own = [t for n in range(draws) for t in like_tasks(corpus, kind, n + 1) if not is_unseen(t.site)]
        tasks += own[: MOST_TASKS * draws]
    return tasks


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--draws", type=int, default=2, help="of three teachers, for each site")
    parser.add_argument("--keep", type=Path, help="a folder for the wrappers and the observations")
    parser.add_argument("--like", action="store_true", help="fit only what counts on other sites")
    parser.add_argument("--jobs", type=int, default=2, help="processes")
    parser.add_argument("--again", action="store_true", help="fit the kept observations")
    parser.add_argument("--write", action="store_true", help="put the fitted weights in the package")
    options = parser.parse_args()
    tasks = tasks_in(options.corpus, options.draws, options.like)
    scratch = tempfile.TemporaryDirectory()
    keep = options.keep or Path(scratch.name)
    if not options.again:
        with ProcessPoolExecutor(options.jobs, initializer=gc.set_threshold, initargs=(200_000,)) as pool:
            (keep / "observed").write_bytes(pickle.dumps(list(pool.map(partial(observe, keep=keep), tasks))))
    observed = list(zip(tasks, pickle.loads((keep / "observed").read_bytes()), strict=True))
    sizes = Counter(task.group for task in tasks)
    for group in sizes:
        means = [fmean(scores.values()) for task, (_, scores) in observed if task.group == group and scores]
        print(
            f"{group}: F1 {fmean(means):.3f} in {len(means)} tasks, with the present weights and no learner"
        )
    tables, fitted = tomllib.loads(FILE.read_text("utf-8")), {}
    print("\n| Model | Choices | Pull | Loss | Regret |\n|---|" + "--:|" * 4)
    for name in ("column", "run"):
        kept = {
            each: w for each, (_, w) in tables[name].items() if options.like and not each.startswith("other_")
        }
        weighted = [
            (
                zlib.crc32(task.site.folder.name.encode()) % FOLDS,
                6 * share / sizes[task.group] ** 0.5,
                fixed(choice, kept),
            )
            for task, (made, _) in observed
            for share, choice in made
            if choice.model == name
        ]
        starts = {feature: start for feature, (start, _) in tables[name].items() if feature not in kept}
        fitted[name] = dict(zip(starts, validated(name, Model(name, starts, weighted)), strict=True))
    if options.write:
        write(fitted)


if __name__ == "__main__":
    main()
