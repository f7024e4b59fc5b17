"""The decisions file, in which the user confirms or forbids pairs by their values."""

from dataclasses import dataclass
from pathlib import Path

import yaml

from agent.linkage.candidates import LinkError
from agent.linkage.similarity import plain
from agent.linkage.vectors import Row

FORMAT = 1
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
    try:
        with path.open("rb") as file:
            root = yaml.compose(file, Loader=yaml.SafeLoader)  # nodes keep `0123` and `no` as typed
    except OSError as error:
        raise LinkError(
            f"Cannot read the decisions file {path}: {error.strerror}. Create it (it may be empty), "
            "or correct `decisions:`."
        ) from error
    except yaml.YAMLError as error:
        raise LinkError(f"{path} is not YAML in UTF-8: {error}\nCorrect it there.") from error

    decisions = []
    for key, node in _entries(root, ("format", "confirm", "forbid")):
        if key == "format":
            if node.value != str(FORMAT):
                raise LinkError(f"{_place(node)}: this skipto reads `format: {FORMAT}` only. Upgrade skipto.")
        elif isinstance(node, yaml.SequenceNode):
            decisions += [_decision(item, key == "confirm", width) for item in node.value]
        elif not _is_null(node):
            raise LinkError(f"{_place(node)}: `{key}` takes a list of pairs, each like {_ENTRY}")

    first: dict[tuple[Row, Row], Decision] = {}
    for decision in decisions:
        earlier = first.setdefault((decision.left, decision.right), decision)
        if earlier.confirmed != decision.confirmed:
            raise LinkError(f"{decision.place} contradicts {earlier.place}. Remove one of them.")
    return list(first.values())


def _decision(node: yaml.Node, confirmed: bool, width: int) -> Decision:
    entries = _entries(node, ("left", "right"))
    if sorted(key for key, _ in entries) != ["left", "right"]:
        raise LinkError(f"{_place(node)}: a pair has one `left` and one `right`, like {_ENTRY}")
    sides = dict(entries)
    return Decision(confirmed, _row(sides["left"], width), _row(sides["right"], width), _place(node))


def _row(node: yaml.Node, width: int) -> Row:
    values = node.value if isinstance(node, yaml.SequenceNode) else [node]
    if len(values) != width or not all(isinstance(value, yaml.ScalarNode) for value in values):
        raise LinkError(
            f"{_place(node)}: give {width} value(s) here, one for each column of `compare`, in its order. "
            "Put quotes around a value that holds a comma or a colon."
        )
    return tuple("" if _is_null(value) else plain(value.value) for value in values)


def _entries(node: yaml.Node | None, known: tuple[str, ...]) -> list[tuple[str, yaml.Node]]:
    if node is None or _is_null(node):
        return []
    expected = f"expected the keys {', '.join(known)}"
    if not isinstance(node, yaml.MappingNode):
        raise LinkError(f"{_place(node)}: {expected}. A pair is written like {_ENTRY}")
    for key, _ in node.value:
        if str(key.value).lower() not in known:
            raise LinkError(f"{_place(key)}: unknown key {key.value!r}; {expected}.")
    return [(key.value.lower(), value) for key, value in node.value]


def _is_null(node: yaml.Node) -> bool:
    return node.tag.endswith(":null")


def _place(node: yaml.Node) -> str:
    return f"{node.start_mark.name}, line {node.start_mark.line + 1}"
