"""Pairs of invented tables to link. The rows with an even key have a partner, under the same key."""

import math
import random
from collections.abc import Callable
from typing import TypeAlias

import pyarrow as pa

Pairs: TypeAlias = set[tuple[object, object]]
Tables: TypeAlias = tuple[pa.Table, pa.Table, Pairs]
_Row: TypeAlias = dict[str, object]


def _vocabulary(rng: random.Random) -> Callable[[], str]:
    syllables = [a + b + c for a in "bcdfghklmnprstvw" for b in "aeiou" for c in ("", "n", "r", "l", "s")]
    words = ["".join(rng.choices(syllables, k=rng.randint(2, 3))) for _ in range(20_000)]
    return lambda: words[int(len(words) * rng.random() ** 3)]  # a few words are very common


def _slip(rng: random.Random, text: object) -> str:
    at = rng.randrange(len(str(text)))
    return str(text)[:at] + rng.choice(["", "e", "1"]) + str(text)[at + 1 :]


def _tables(left: list[_Row], right: list[_Row]) -> Tables:
    truth: Pairs = {(key, key) for key in range(0, len(left), 2)}
    return pa.Table.from_pylist(left), pa.Table.from_pylist(right), truth


def businesses(count: int, seed: int = 1) -> Tables:
    """Names, streets and phones, with slips of typing. Some phones have changed, and some are missing."""
    rng = random.Random(seed)
    word = _vocabulary(rng)

    def business(key: int) -> _Row:
        return {
            "id": key,
            "name": f"{word()} {word()} {rng.choice(['cafe', 'grill', 'market', 'and sons', 'inc'])}",
            "street": f"{rng.randint(1, 9999)} {word()} {rng.choice(['street', 'avenue', 'road'])}",
            "phone": f"{rng.randint(200, 260)}-{rng.randint(200, 999)}-{rng.randint(0, 9999):04}",
        }

    left = [business(key) for key in range(count)]
    right = [business(key) for key in range(count)]
    for row, other in zip(left[::2], right[::2], strict=True):
        name, street = _slip(rng, row["name"]), _slip(rng, row["street"])
        other.update(name=name, street=street.replace("street", "st"))
        other["phone"] = rng.choices([row["phone"], other["phone"], ""], [8, 1, 1])[0]
    return _tables(left, right)


def albums(count: int, seed: int = 1) -> Tables:
    """Titles and artists. An artist has several titles, and one side often adds to a title."""
    rng = random.Random(seed)
    word = _vocabulary(rng)
    artists = [f"{word()} {word()}" for _ in range(count)]

    def words(most: int) -> str:
        return " ".join(rng.choice([word(), word(), "the", "of"]) for _ in range(rng.randint(0, most)))

    def album(key: int) -> _Row:
        return {"id": key, "title": f"{word()} {words(4)}", "artist": artists[int(count * rng.random() ** 2)]}

    left, right = ([album(key) for key in range(count)] for _ in range(2))
    for row, other in zip(left[::2], right[::2], strict=True):
        other.update(row)
    for row in right:
        row["title"] = f"{row['title']} {words(6) * (rng.random() < 0.5)}"
        if rng.random() < 0.2:
            column = rng.choice(["title", "artist"])
            row[column] = _slip(rng, row[column])
    return _tables(left, right)


def parts(count: int, seed: int = 1) -> Tables:
    """Names and notes. The parts of a range differ in a code and a word. Each side has its own wording."""
    rng = random.Random(seed)
    word = _vocabulary(rng)
    makers, kinds = [word() for _ in range(30)], [word() for _ in range(60)]
    ranges = [
        (rng.choice(makers), word()[:3], [rng.choice(kinds), word(), word()], [word() for _ in range(20)])
        for _ in range(count // 2)
    ]

    def part() -> tuple[str, str, list[str], list[str]]:
        maker, prefix, name, notes = rng.choice(ranges)
        return maker, f"{prefix}-{rng.randint(10, 9999)}", [*name, rng.choice(kinds)], notes

    def row(key: int, maker: str, code: str, name: list[str], notes: list[str]) -> _Row:
        said = [each for each in [*name, code] if rng.random() < 0.85] + [word()] * rng.randint(0, 1)
        rng.shuffle(said)
        note = rng.sample(notes, rng.randint(0, 6)) + [word() for _ in range(rng.randint(0, 6))]
        return {"id": key, "name": " ".join([maker, *said]), "note": " ".join(note)}

    things = [part() for _ in range(count)]
    left = [row(key, *thing) for key, thing in enumerate(things)]
    return _tables(left, [row(key, *(part() if key % 2 else thing)) for key, thing in enumerate(things)])


def people(count: int, seed: int = 1) -> Tables:
    """Short names and towns, each of whose words many rows have. Most partners have a slip of typing."""
    rng = random.Random(seed)
    word = _vocabulary(rng)
    given, family, towns = (sorted({word() for _ in range(4 * math.isqrt(count))}) for _ in range(3))
    names = rng.sample([f"{first} {last}" for first in given for last in family], 2 * count)
    left, right = (
        [{"id": key, "name": names.pop(), "town": rng.choice(towns)} for key in range(count)]
        for _ in range(2)
    )
    for row, other in zip(left[::2], right[::2], strict=True):
        other["name"] = _slip(rng, row["name"]) if rng.random() < 0.7 else row["name"]
        other["town"] = rng.choices([row["town"], _slip(rng, row["town"]), other["town"]], [7, 2, 1])[0]
    return _tables(left, right)
