"""The decisions file, in which the user confirms or forbids pairs by their values."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from agent.linkage.candidates import LinkError
from agent.linkage.similarity import plain
from agent.linkage.vectors import Row
from sources.config.document import Document, nearest

FORMAT = 1
_KEYS = ("format", "confirm", "forbid")
_ENTRY = "- {left: [Yala, 4000 Colfax], right: [Yala Thai, 4000 Colfax Ave]}"


@dataclass(frozen=True)
class Decision:
    confirmed: bool
    left: Row
    right: Row
    place: str
    """The file and line, for messages."""


def read_decisions(path: Path, width: int) -> list[Decision]:
    """Read the file. `width` is the number of compared columns."""
    if not path.exists():
        raise LinkError(f"There is no file {path}. Create it (it may be empty), or correct `decisions:`.")
    document = Document.read(path, LinkError, FORMAT)
    if not isinstance(document.data, dict | None):
        raise LinkError(f"{path}: expected the keys confirm and forbid, each with pairs like {_ENTRY}")

    decisions = []
    for key, pairs in (document.data or {}).items():
        if key not in _KEYS:
            raise LinkError(f"{document.where(key)}: unknown key {key!r}. {nearest(key, _KEYS)}")
        if key == "format" or pairs is None:
            continue
        if not isinstance(pairs, list):
            raise LinkError(f"{document.where(key)}: `{key}` takes a list of pairs, each like {_ENTRY}")
        for index, pair in enumerate(pairs):
            place = document.where(key, index)
            if not isinstance(pair, dict) or sorted(pair) != ["left", "right"]:
                raise LinkError(f"{place}: a pair has one `left` and one `right`, like {_ENTRY}")
            left, right = (_row(pair[side], width, place) for side in ("left", "right"))
            decisions.append(Decision(key == "confirm", left, right, place))

    first: dict[tuple[Row, Row], Decision] = {}
    for decision in decisions:
        earlier = first.setdefault((decision.left, decision.right), decision)
        if earlier.confirmed != decision.confirmed:
            raise LinkError(f"{decision.place} contradicts {earlier.place}. Remove one of them.")
    return list(first.values())


def _row(written: Any, width: int, place: str) -> Row:
    values = written if isinstance(written, list) else [written]
    if len(values) != width or not all(isinstance(value, str | None) for value in values):
        raise LinkError(
            f"{place}: give {width} value(s) on each side, one for each column of `compare`, in its order. "
            "Put quotes around a value that holds a comma or a colon."
        )
    return tuple(plain(value or "") for value in values)
