"""The sites of a corpus, labelled as a user would label them, and the F1 of what is extracted from them."""

import json
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from w3lib.encoding import html_to_unicode

from benchmarks.labels import first_rows
from wrappers.example import Example, cells
from wrappers.samples import spread
from wrappers.tree import NodePath, Record

GROUPS = ["swde", "books", "wien", "lists", "recipes", "cases", "listings", "shops"]
_SCORED_PAGES = 100


@dataclass(frozen=True)
class Site:
    """A folder of pages, with their known answers in `truth.jsonl`."""

    folder: Path

    @property
    def group(self) -> str:
        return self.folder.parent.name

    @cached_property
    def truth(self) -> list[dict[str, Any]]:
        return [json.loads(line) for line in (self.folder / "truth.jsonl").read_text("utf-8").splitlines()]

    @cached_property
    def pages(self) -> list[str]:
        return [html_to_unicode(None, (self.folder / line["page"]).read_bytes())[1] for line in self.truth]

    @cached_property
    def examples(self) -> list[Example]:
        """The first page, or two in `cases`, with three rows of each list."""
        count = 2 if self.group == "cases" else 1
        return [Example(self.pages[n], first_rows(self.truth[n]["data"])) for n in range(count)]

    @property
    def unlabelled(self) -> list[str]:
        return self.pages[len(self.examples) :]

    def f1(self, extract: Callable[[str], Record], examples: Sequence[Example] = ()) -> dict[NodePath, float]:
        """Score each labelled field on the other pages or, if there are none, on the labelled one."""
        known = list(zip(self.pages, self.truth, strict=True))
        examples = examples or self.examples
        others = [pair for pair in known if all(pair[0] != example.text for example in examples)]
        right, total = Counter[NodePath](), Counter[NodePath]()
        for page, line in spread(others, _SCORED_PAGES) or known:
            got, wanted = extract(page), dict(line["data"])
            for name, accepted in line.get("also", {}).items():
                if compared(got.get(name)) in map(compared, accepted):
                    wanted[name] = got[name]
            right += _agreed(compared(got), compared(wanted))
            total.update(path for side in (got, wanted) for path, _ in cells(side))
        fields = dict.fromkeys(path for example in examples for path, _ in cells(example.data))
        return {path: 2 * right[path] / total[path] if total[path] else 1 for path in fields}


def sites(corpus: Path, group: str) -> list[Site]:
    return [Site(file.parent) for file in sorted((corpus / group).glob("*/truth.jsonl"))]


def is_held_out(site: Site) -> bool:
    """Every third site of `listings` is kept unseen while the learner is worked on."""
    return site.group == "listings" and site in sites(site.folder.parents[1], "listings")[2::3]


def compared(held: Any) -> Any:
    """Take the white space out of each value."""
    if isinstance(held, dict):
        return {name: compared(value) for name, value in held.items()}
    if isinstance(held, list):
        return [compared(row) for row in held]
    return "".join(unicodedata.normalize("NFC", str(held or "")).split())


def _agreed(got: Any, wanted: Any, path: NodePath = ()) -> Counter[NodePath]:
    """Count the right values of each field. A value in the wrong row is wrong."""
    if isinstance(wanted, dict) and isinstance(got, dict):
        return _summed(_agreed(got.get(name), held, (*path, name)) for name, held in wanted.items())
    if isinstance(wanted, list) and isinstance(got, list):
        return _summed(_agreed(one, other, path) for one, other in _aligned(got, wanted))
    return Counter({path: 1} if wanted and got == wanted else {})


def _summed(counts: Iterable[Counter[NodePath]]) -> Counter[NodePath]:
    total = Counter[NodePath]()
    for count in counts:
        total.update(count)
    return total


def _aligned(got: list[Any], wanted: list[Any]) -> list[tuple[Any, Any]]:
    """Pair rows, in order, so that the pairs share as many values as they can."""
    if got == wanted:
        return list(zip(got, wanted, strict=True))
    holders: dict[tuple[NodePath, str], list[int]] = {}
    for number, row in enumerate(wanted):
        for cell in set(cells(row)):
            holders.setdefault(cell, []).append(number)
    # For each number of wanted rows: the best sum so far, and its pairs as a linked list.
    best: list[tuple[int, Any]] = [(0, None)] * (len(wanted) + 1)
    for row in got:
        shared = Counter(number for cell in set(cells(row)) for number in holders.get(cell, ()))
        before, best = best, [best[0]]
        for number, other in enumerate(wanted):
            step = max(before[number + 1], best[-1], key=lambda each: each[0])
            if before[number][0] + shared[number] > step[0]:
                step = before[number][0] + shared[number], ((row, other), before[number][1])
            best.append(step)
    pairs, chain = [], best[-1][1]
    while chain:
        pair, chain = chain
        pairs.append(pair)
    return pairs
