"""Accuracy and scale of record linkage, beside plain trigram TF-IDF with mutual best match.

python -m benchmarks.linkage accuracy CORPUS/linkage
python -m benchmarks.linkage scale --rows 100000 [--peer]
"""

import argparse
import csv
import random
import resource
import time
from pathlib import Path

import pyarrow as pa

from agent.linkage.matching import match

CASES = [
    ("restaurants", ["name", "addr", "phone"]),
    ("restaurants", ["name"]),
    ("restaurants", ["name", "addr", "city", "phone", "type"]),
    ("products", ["name"]),
    ("products", ["name", "description"]),
]
Pairs = set[tuple[object, object]]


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
    return 2 * len(found & truth) / (len(found) + len(truth))


def accuracy(corpus: Path) -> None:
    print("| Data | Columns | Matches kept | skipto | Peer at 0.5 |\n|---|---|---|---|---|")
    for name, columns in CASES:
        left, right, matches = (read(corpus / name / f"{part}.csv") for part in ("left", "right", "matches"))
        for kept in (1.0, 0.3):
            # Taking away partners tests that the threshold follows the overlap of the two sides.
            rng = random.Random(1)
            gone = {row["right_id"] for row in matches if rng.random() >= kept}
            truth: Pairs = {
                (row["left_id"], row["right_id"]) for row in matches if row["right_id"] not in gone
            }
            alone = {row["left_id"] for row in matches if row["right_id"] in gone and rng.random() < 0.5}
            gone -= {row["right_id"] for row in matches if row["left_id"] in alone}
            tables = [
                pa.Table.from_pylist([row for row in rows if row["id"] not in out]).select(["id", *columns])
                for rows, out in ((left, alone), (right, gone))
            ]
            scores = " | ".join(f"{f1(link(*tables), truth):.3f}" for link in (ours, peer))
            print(f"| {name} | {', '.join(columns)} | {kept:.0%} | {scores} |")


def read(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def businesses(count: int) -> tuple[pa.Table, pa.Table, Pairs]:
    """Invented names, streets and phones. Half the rows have a partner, with slips of typing in it."""
    rng = random.Random(1)
    syllables = [a + b + c for a in "bcdfghklmnprstvw" for b in "aeiou" for c in ("", "n", "r", "l", "s")]
    words = ["".join(rng.choices(syllables, k=rng.randint(2, 3))) for _ in range(20_000)]

    def word() -> str:
        return words[int(len(words) * rng.random() ** 3)]  # a few words are very common

    def business(key: int) -> dict[str, object]:
        return {
            "id": key,
            "name": f"{word()} {word()} {rng.choice(['cafe', 'grill', 'market', 'and sons', 'inc'])}",
            "street": f"{rng.randint(1, 9999)} {word()} {rng.choice(['street', 'avenue', 'road'])}",
            "phone": f"{rng.randint(200, 260)}-{rng.randint(200, 999)}-{rng.randint(0, 9999):04}",
        }

    def slip(text: object) -> str:
        at = rng.randrange(len(str(text)))
        return str(text)[:at] + rng.choice(["", "e", "1"]) + str(text)[at + 1 :]

    left = [business(key) for key in range(count)]
    right = [business(key) for key in range(count)]
    for row, other in zip(left[::2], right[::2], strict=True):
        other.update(name=slip(row["name"]), street=slip(row["street"]).replace("street", "st"))
        other["phone"] = rng.choices([row["phone"], other["phone"], ""], [8, 1, 1])[0]
    return pa.Table.from_pylist(left), pa.Table.from_pylist(right), {(key, key) for key in range(0, count, 2)}


def scale(rows: int, with_peer: bool) -> None:
    left, right, truth = businesses(rows)
    for name, link in [("skipto", ours), ("peer", peer)][: 1 + with_peer]:
        start = time.perf_counter()
        found = link(left, right)
        seconds = time.perf_counter() - start
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        print(
            f"{name}: {rows:,} x {rows:,} in {seconds:.1f} s, F1 {f1(found, truth):.3f}, peak {peak:.0f} MB"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("accuracy").add_argument("corpus", type=Path)
    scaling = commands.add_parser("scale")
    scaling.add_argument("--rows", type=int, default=100_000)
    scaling.add_argument("--peer", action="store_true", help="also run the peer, whose time is quadratic")
    arguments = parser.parse_args()
    if arguments.command == "accuracy":
        accuracy(arguments.corpus)
    else:
        scale(arguments.rows, arguments.peer)
