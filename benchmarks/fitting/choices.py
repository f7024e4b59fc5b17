"""The learner's choices on a site, each with its alternatives' features and how good they truly are."""

from collections import Counter
from statistics import fmean
from typing import NamedTuple
from unittest.mock import patch

from benchmarks.corpus import Site, compared
from benchmarks.fitting.tracing import features
from benchmarks.labels import first_rows
from wrappers import learner
from wrappers.errors import SkiptoError
from wrappers.example import MORE, Example, cells
from wrappers.extraction import read_record
from wrappers.induction import doubting
from wrappers.page.visible import decode
from wrappers.rules.values import text_of
from wrappers.samples import spread
from wrappers.tree import PLAIN, dotted

PAGES, PARENTS, RIVALS = 12, 25, 60
WRONG = 0.95
NOTHING = {"": 0.0}


class Choice(NamedTuple):
    model: str
    alternatives: list[dict[str, float]]
    qualities: list[float]


class Verdict(NamedTuple):
    """A field's F1, and the features of its doubt and of those of the lists around it."""

    f1: float
    doubts: list[dict[str, float]]
    is_doubted_anyway: bool


def task(site, number):
    """Task 0 is the usual one. The others label another page or, on a site of one page, later rows."""
    if number == 0:
        return site.examples
    if site.group == "cases":
        return []
    page = number * max(1, len(site.pages) // 3) % len(site.pages)
    data = site.truth[page]["data"]
    if page == 0:
        data = {
            name: _later_rows(held, number) if isinstance(held, list) else held for name, held in data.items()
        }
        return [Example(site.pages[0], data)]
    return [Example(site.pages[page], first_rows(data))]


def _later_rows(rows, number):
    start = min(len(rows) * number // 3, max(0, len(rows) - 3))
    return [MORE, *map(first_rows, rows[start : start + 3]), MORE]


def observe(folder, number):
    """Learn one task, and return its choices and verdicts."""
    site, seen, odds = Site(folder), {}, {}
    if not (examples := task(site, number)):
        return [], []
    labelled = {example.text for example in examples}
    others = spread([(str(n), page) for n, page in enumerate(site.pages) if page not in labelled], PAGES)
    examples = [Example(each.text, each.data, str(site.pages.index(each.text))) for each in examples]

    def doubts_of(nodes, outcomes, records, name_of):
        seen.update(outcomes=outcomes, name_of=name_of)
        return doubting.doubts_of(nodes, outcomes, records, name_of)

    def log_odds(path, is_field, signs, original=doubting.log_odds):
        odds[path] = original(path, is_field, signs), any(sign.is_sure for sign in signs)
        return odds[path][0]

    with patch.object(learner, "doubts_of", doubts_of), patch.object(doubting, "log_odds", log_odds):
        try:
            wrapper = learner.learn_wrapper(examples, others).wrapper
        except SkiptoError:
            return [], []

    def truth(region):
        return site.truth[int(seen["name_of"](region))]

    choices = []
    for path, outcome in seen["outcomes"].items():
        name = tuple(dotted(wrapper.nodes, path).split("."))
        if outcome.field_rule:
            parent = seen["outcomes"].get(path[:-1])
            choices += _of_field(outcome.field_rule, name, parent and set(parent.rows), truth)
        elif outcome.layout and len(path) == 1:
            choices += _of_list(outcome, truth)
    scores = site.f1(wrapper.extract, examples)
    forced = {doubt.path for doubt in wrapper.profile.doubts if doubt.sign in ("misfit", "count")}
    verdicts = []
    for name, f1 in scores.items():
        paths = [path for path in seen["outcomes"] if path == name[: len(path)] or path == (*name, PLAIN)]
        anyway = any(path in forced or path not in odds or odds[path][1] for path in paths)
        verdicts.append(Verdict(f1, [features(odds[path][0]) for path in paths if path in odds], anyway))
    return choices, verdicts


def _right_texts(line, name):
    also = line.get("also", {}).get(name[0], ())
    return {*map(compared, also), *(compared(value) for path, value in cells(line["data"]) if path == name)}


def _of_field(learned, name, rows, truth):
    appraiser, right = learned.appraiser, {}
    for n, parent in enumerate(appraiser.others):
        if rows is None or parent in rows:
            texts = _right_texts(truth(parent), name)
            right[n] = {text for text, _ in appraiser.candidates[n].values() if compared(text) in texts} or {
                None
            }
    for n in spread(list(right), PARENTS):
        if found := list(appraiser.candidates[n].values()):
            qualities = [None in right[n], *(text in right[n] for text, _ in found)]
            yield Choice("value", [NOTHING, *(features(log_odds) for _, log_odds in found)], qualities)
    if not right or not learned.chosen:
        return
    options = [learned.chosen[0], *learned.rivals]
    qualities = [fmean(texts[n] in right[n] for n in right) for texts in map(appraiser.texts, options)]
    # Each is a choice with the unlabelled parents in view, and one with none, which is all down to risk.
    for scores in ([option.score() for option in options], [-option.risk for option in options]):
        best = sorted(range(len(options)), key=lambda n: -scores[n])[:RIVALS]
        yield Choice("rule", [features(scores[n]) for n in best], [qualities[n] for n in best])


def _of_list(outcome, truth):
    node = outcome.node
    for odds in outcome.layout.odds:
        for item in spread(list(odds), 2 * PARENTS):
            rows = truth(item)["data"].get(node.name) or []
            source = compared(text_of(item)) + compared(decode(item.page.text[item.tag : item.hi]))
            is_row = any(_is_in(row, source, len(compared(text_of(item)))) for row in rows)
            yield Choice("item", [NOTHING, features(odds[item])], [not is_row, is_row])
    nodes = [(0, node), *outcome.rivals[:12]]
    parents = outcome.parents[:4]
    qualities = [fmean(_f1(rival, parent, truth(parent)["data"]) for parent in parents) for _, rival in nodes]
    yield Choice("rule", [features(-shortfall) for shortfall, _ in nodes], qualities)


def _is_in(row, source, length):
    values = [compared(value) for _, value in cells(row)]
    if isinstance(row, str):
        return values[0] in source and length < 2 * len(values[0]) + 20
    return 3 * sum(value in source for value in values) > 2 * len(values)


def _f1(node, parent, data):
    got = read_record((node,), parent, text_of)[node.name]
    ours, theirs = (Counter(cells(compared(rows))) for rows in (got, data.get(node.name) or []))
    return 2 * (ours & theirs).total() / (ours.total() + theirs.total()) if ours or theirs else 1
