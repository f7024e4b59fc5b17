"""Fit the weights by which rules are chosen and doubted, and validate them across sites.

    uv run --group benchmarks python -m benchmarks.fitting CORPUS [--tasks 2] [--write]

The learner runs on each site with the present weights. Each choice that it makes, among values, items or
rules, is recorded with its alternatives' features and their true quality. A softmax over the alternatives
is fitted to put the best first, with each weight drawn towards its starting value and held to its sign.
Doubts are a logistic model of which fields are wrong. Sites are split five ways, and every figure comes from
sites that the fit did not see. A site counts for less in a large group. Every third site of `listings` is
left out altogether, as a last test. The made-up sites of `kinds.py` are one more group: without them the fit
forgets what real sites seldom show, such as a value that is absent before its like.
Rules and doubts depend on the other weights, so run it twice.
"""

import argparse
import pickle
import re
import tempfile
import tomllib
import zlib
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import csr_array

from benchmarks.corpus import GROUPS, is_held_out, sites
from benchmarks.fitting.choices import NOTHING, WRONG, Choice, observe
from benchmarks.fitting.tracing import trace_weights
from benchmarks.kinds import write_sites
from wrappers.ranking.weights import FILE, chance

FOLDS = 5
PULLS = (0.1, 0.3, 1, 3, 10)
"""How hard the weights are drawn to their start. The held-out loss and regret choose."""
REGRET = 4
"""Regret is about a quarter of the loss, and this makes the two count alike."""
MARGIN = 8
"""A rule must beat a worse one by so much for each unit of accuracy between them."""
SHARPNESS = 4
"""The log-odds that a rule is the best, for each unit of its score."""
KINDS_SEED = 100
UNDOUBTED, SILENT = 0.79, 0.02


class Model:
    def __init__(self, name, starts, choices):
        """`choices` are triples of a fold, a weight and a choice."""
        choices = [each for each in choices if max(each[2].qualities) > min(each[2].qualities)]
        self.names, self.start = list(starts), np.array(list(starts.values()))
        self.spread = 0.3 + 0.4 * abs(self.start)
        self.folds, self.weights = (np.array([each[n] for each in choices]) for n in (0, 1))
        rows = [row for *_, choice in choices for row in choice.alternatives]
        self.x = csr_array(np.array([[row.get(f"{name}.{each}", 0) for each in self.names] for row in rows]))
        self.rest = np.array([row[""] for row in rows])
        if name == "rule":
            self.x, self.rest = SHARPNESS * self.x, SHARPNESS * self.rest
        sizes = [len(choice.qualities) for *_, choice in choices]
        self.firsts, self.owner = np.cumsum([0, *sizes[:-1]]), np.repeat(np.arange(len(sizes)), sizes)
        quality = np.array([float(each) for *_, choice in choices for each in choice.qualities])
        self.regret = np.maximum.reduceat(quality, self.firsts)[self.owner] - quality
        self.margin = MARGIN * self.regret * (name == "rule")

    def loss(self, w, used):
        """Give the loss on the choices that are used, and its gradient."""
        scores = self.x @ w + self.rest + self.margin
        odds = np.exp(scores - np.maximum.reduceat(scores, self.firsts)[self.owner]) + 1e-12
        best, weights = odds * (self.regret < 1e-9), self.weights * used
        total, right = (np.add.reduceat(each, self.firsts) for each in (odds, best))
        slopes = weights[self.owner] * (odds / total[self.owner] - best / right[self.owner])
        return weights @ np.log(total / right), self.x.T @ slopes

    def fit(self, used, pull):
        def objective(w):
            loss, gradient = self.loss(w, used)
            off = (w - self.start) / self.spread
            return loss + pull * off @ off / 2, gradient + pull * off / self.spread

        bounds = [(each / 5, None) if each > 0 else (None, each / 5 if each else None) for each in self.start]
        return minimize(objective, self.start, jac=True, method="L-BFGS-B", bounds=bounds).x

    def regret_of(self, w, used):
        """Give the quality that is lost by taking each choice's highest score."""
        scores = self.x @ w + self.rest
        tops = np.lexsort((-scores, self.owner))[self.firsts]
        return (self.weights * used) @ self.regret[tops] / self.weights.sum()

    def validated(self, name):
        """Give the weights from all sites, and those from all but each fold."""
        tried = {pull: [self.fit(self.folds != fold, pull) for fold in range(FOLDS)] for pull in PULLS}

        def held_out(fits, measure):
            return sum(measure(w, self.folds == fold) for fold, w in enumerate(fits))

        def loss(w, used):
            return self.loss(w, used)[0] / self.weights.sum()

        pull = min(
            tried,
            key=lambda pull: held_out(tried[pull], loss) + REGRET * held_out(tried[pull], self.regret_of),
        )
        figures = [
            held_out(fits, measure)
            for measure in (loss, self.regret_of)
            for fits in ([self.start] * FOLDS, tried[pull])
        ]
        print(
            f"| {name} | {len(self.weights):,} | {pull} | {' | '.join(f'{each:.4f}' for each in figures)} |"
        )
        return [
            dict(zip(self.names, w, strict=True)) for w in (self.fit(self.folds >= 0, pull), *tried[pull])
        ]


def doubt_choices(verdicts):
    """A list is blamed where all the fields of a task are wrong, or it has only one; else a field is."""
    for verdict in verdicts:
        *lists, own = verdict.doubts or [None]
        is_wrong = verdict.f1 < WRONG
        is_lists = bool(lists) and all(each.f1 < WRONG for each in verdicts if each.doubts[:-1] == lists)
        for doubt in lists:
            yield Choice("doubt", [NOTHING, doubt], [not is_lists, is_lists])
        if own and (not is_lists or own.get("doubt.unlikely", 0) > 0.5):
            yield Choice("doubt", [NOTHING, own], [not is_wrong, is_wrong])


def threshold(observed, fits):
    """Choose, on held-out sites, the chance of error at which a field is doubted."""
    fields = []
    for site, fold, _, (_, verdicts) in observed:
        w = fits[fold]
        for verdict in verdicts:
            odds = [sum(w[name[6:]] * x for name, x in each.items() if name) for each in verdict.doubts]
            risk = 1 if verdict.is_doubted_anyway else chance(max(odds, default=0))
            fields.append((risk, verdict.f1 < WRONG, site.group))
    print("\n| Threshold | Group | Not doubted | Wrong among those |\n|---|---|--:|--:|")
    levels = (0.03, 0.05, 0.07, 0.1, 0.13, 0.16, 0.2, 0.25, 0.3, 0.4)
    figures = {}
    for level in levels:
        for group in ("listings", "recipes", "all"):
            own = [each for each in fields if group in (each[2], "all")]
            sure = [is_wrong for risk, is_wrong, _ in own if risk < level]
            figures[level, group] = len(sure) / max(1, len(own)), sum(sure) / max(1, len(sure))
            print(f"| {level} | {group} | {figures[level, group][0]:.0%} | {figures[level, group][1]:.1%} |")
    # The lowest that leaves enough undoubted, or any higher one that is still seldom silent.
    enough = [level for level in levels if figures[level, "listings"][0] >= UNDOUBTED] or levels[-1:]
    return max([enough[0], *(level for level in enough if figures[level, "all"][1] <= SILENT)])


def write(fitted):
    text, table = FILE.read_text("utf-8"), ""
    lines = text.splitlines()
    for n, line in enumerate(lines):
        table = heading[1] if (heading := re.match(r"\[(\w+)\]", line)) else table
        if (found := re.match(r"(\w+) = \[[^,]+, ([^\]]+)\]", line)) and found[1] in fitted.get(table, ()):
            weight = round(float(fitted[table][found[1]]), 2) + 0
            lines[n] = f"{line[: found.start(2)]}{weight}{line[found.end(2) :]}"
    FILE.write_text("\n".join([*lines, ""]), "utf-8")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--tasks", type=int, default=2, help="for each site")
    parser.add_argument("--models", nargs="+", default=["value", "item", "rule", "doubt"])
    parser.add_argument(
        "--keep", type=Path, help="a file for the observations; if it exists, they are read from it"
    )
    parser.add_argument("--write", action="store_true", help="put the fitted weights in the package")
    arguments = parser.parse_args()
    groups = [[site for site in sites(arguments.corpus, group) if not is_held_out(site)] for group in GROUPS]
    made_up = tempfile.TemporaryDirectory()
    write_sites(Path(made_up.name, "kinds"), KINDS_SEED)
    groups.append(sites(Path(made_up.name), "kinds"))
    tasks = [
        (site, number, len(own) ** -0.5)
        for own in groups
        for site in own
        for number in range(arguments.tasks)
    ]
    if arguments.keep and arguments.keep.exists():
        results = pickle.loads(arguments.keep.read_bytes())
    else:
        with ProcessPoolExecutor(2, initializer=trace_weights) as pool:
            results = list(
                pool.map(observe, [site.folder for site, *_ in tasks], [each[1] for each in tasks])
            )
        if arguments.keep:
            arguments.keep.write_bytes(pickle.dumps(results))
    observed = [
        (site, zlib.crc32(site.folder.name.encode()) % FOLDS, 6 * weight, result)
        for (site, _, weight), result in zip(tasks, results, strict=True)
    ]
    tables, fitted, fits = tomllib.loads(FILE.read_text("utf-8")), {}, []
    print("| Model | Choices | Pull | Loss: start | Fitted | Regret: start | Fitted |\n|---|" + "--:|" * 6)
    for name in arguments.models:
        choices = []
        for _, fold, weight, (made, verdicts) in observed:
            own = [each for each in (*made, *doubt_choices(verdicts)) if each.model == name]
            choices += [(fold, weight / len(own) ** 0.5, each) for each in own]
        starts = {feature: start for feature, (start, _) in tables[name].items()}
        fitted[name], *fits = Model(name, starts, choices).validated(name)
    if arguments.models[-1] == "doubt":
        fitted["fixed"] = {"threshold": threshold(observed, fits)}
    if arguments.write:
        write(fitted)


if __name__ == "__main__":
    main()
