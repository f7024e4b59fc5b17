"""Accuracy and scale of record linkage, beside plain trigram TF-IDF with mutual best match.

python -m benchmarks.linkage accuracy CORPUS/linkage [--seeds 5]
python -m benchmarks.linkage scale --rows 100000 [--peer]
"""

import argparse
import csv
import json
import random
import resource
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import mean

import pyarrow as pa

from agent.linkage.matching import match
from benchmarks.invented_tables import Pairs, Tables, albums, businesses, parts, people

CASES = [
    ("restaurants", ["name", "addr", "phone"]),
    ("restaurants", ["name"]),
    ("restaurants", ["name", "addr", "city", "phone", "type"]),
    ("products", ["name"]),
    ("products", ["name", "description"]),
]
Case = tuple[pa.Table, pa.Table, list[tuple[object, object]]]


def ours(left: pa.Table, right: pa.Table) -> Pairs:
    return {(row["left_key"], row["right_key"]) for row in match(left, right).to_pylist()}


def peer(left: pa.Table, right: pa.Table, threshold: float = 0.5) -> Pairs:
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sparse_dot_topn import sp_matmul_topn

    texts = [" ".join(list(row.values())[1:]) for table in (left, right) for row in table.to_pylist()]
    vectors = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 3)).fit_transform(texts)
    a, b = vectors[: len(left)], vectors[len(left) :]
    forward, backward = (sp_matmul_topn(x, y.T, 1, threshold).tocoo() for x, y in ((a, b), (b, a)))
    mutual = set(zip(forward.row, forward.col, strict=True)) & set(
        zip(backward.col, backward.row, strict=True)
    )
    return {(left[0][i].as_py(), right[0][j].as_py()) for i, j in mutual}


def f1(found: Pairs, truth: Pairs) -> float:
    return 2 * len(found & truth) / (len(found) + len(truth)) if found or truth else 1


def cases(corpus: Path, seed: int) -> Iterator[tuple[str, Case]]:
    """Each kind of data by name, with its true pairs. `seed` is for the invented kinds."""
    for name, columns in CASES:
        left, right, matches = (read(corpus / name / f"{part}.csv") for part in ("left", "right", "matches"))
        ours, theirs = (pa.Table.from_pylist(rows).select(["id", *columns]) for rows in (left, right))
        yield name, (ours, theirs, [(row["left_id"], row["right_id"]) for row in matches])
    if (corpus.parent / "books").exists():
        yield "books", books(corpus.parent / "books")
    for invent in (businesses, albums, parts, people):
        ours, theirs, _ = invent(1000, seed)
        truth: list[tuple[object, object]] = [(key, key) for key in range(0, 1000, 2)]
        yield invent.__name__, (ours, theirs, truth)
        if invent is not albums:
            yield invent.__name__, (ours.select([0, 1]), theirs.select([0, 1]), truth)


def books(folder: Path) -> Case:
    """Two shops' titles and authors. The ISBN is the key, and tells the true pairs."""
    left, right = (
        pa.Table.from_pylist(
            [json.loads(line)["data"] for line in path.read_text("utf-8").splitlines()]
        ).select(["isbn_13", "title", "author"])
        for path in sorted(folder.glob("*/truth.jsonl"))
    )
    return left, right, [(key, key) for key in sorted({*left[0].to_pylist()} & {*right[0].to_pylist()})]


def thinned(case: Case, kept: float, seed: int) -> Tables:
    """With only a share of the true pairs: each of the others loses one of its two rows."""
    left, right, matches = case
    rng = random.Random(seed)
    gone = {theirs for _, theirs in matches if rng.random() >= kept}
    truth = {pair for pair in matches if pair[1] not in gone}
    alone = {ours for ours, theirs in matches if theirs in gone and rng.random() < 0.5}
    gone -= {theirs for ours, theirs in matches if ours in alone}
    return without(left, alone), without(right, gone), truth


def without(table: pa.Table, keys: set[object]) -> pa.Table:
    return table.filter(pa.array([key not in keys for key in table[0].to_pylist()]))


def accuracy(corpus: Path, seeds: int) -> None:
    print("| Data | Columns | Matches kept | skipto | Peer at 0.5 |\n|---|---|---|---|---|")
    for name, case in cases(corpus, seed=1):
        for kept in (1.0, 0.3, 0.1):
            samples = [thinned(case, kept, seed + 1) for seed in range(seeds if kept < 1 else 1)]
            scores = (mean(f1(link(a, b), truth) for a, b, truth in samples) for link in (ours, peer))
            columns = ", ".join(case[0].column_names[1:])
            print(f"| {name} | {columns} | {kept:.0%} | {' | '.join(f'{each:.3f}' for each in scores)} |")


def read(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def scale(rows: int, with_peer: bool) -> None:
    left, right, truth = businesses(rows)
    for name, link in [("skipto", ours), ("peer", peer)][: 1 + with_peer]:
        start = time.process_time()
        found = link(left, right)
        seconds = time.process_time() - start
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        print(
            f"{name}: {rows:,} x {rows:,} in {seconds:.1f} s, F1 {f1(found, truth):.3f}, peak {peak:.0f} MB"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    scoring = commands.add_parser("accuracy")
    scoring.add_argument("corpus", type=Path)
    scoring.add_argument("--seeds", type=int, default=1, help="the mean over this many removals of partners")
    scaling = commands.add_parser("scale")
    scaling.add_argument("--rows", type=int, default=100_000)
    scaling.add_argument("--peer", action="store_true", help="also run the peer, whose time is quadratic")
    arguments = parser.parse_args()
    if arguments.command == "accuracy":
        accuracy(arguments.corpus, arguments.seeds)
    else:
        scale(arguments.rows, arguments.peer)
