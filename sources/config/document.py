"""A YAML or JSON file that a person wrote: its values as typed, and the line of each."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import yaml

from wrappers.errors import SkiptoError

Place = tuple[str | int, ...]
_MAX_VALUES = 1_000_000
_SPACE_AND_HASH = re.compile(r" #\d\S*")


def nearest(word: str, known: Iterable[str]) -> str:
    """A sentence that offers the closest known word, or else all of them."""
    by_case = {each.lower(): each for each in known}
    if close := get_close_matches(word.lower(), by_case, n=1):
        return f"Did you mean {by_case[close[0]]}?"
    return f"Known here: {', '.join(by_case.values())}." if by_case else "There are none here."


@dataclass(frozen=True)
class Document:
    """Every scalar is text or None, so that `01234`, `4.50`, `no` and `12:30` stay what they were."""

    data: Any
    name: str
    lines: dict[Place, int] = field(default_factory=dict)

    def where(self, *place: str | int) -> str:
        """The file and line of a value, or of the nearest thing around it."""
        while place and place not in self.lines:
            place = place[:-1]
        return f"{self.name}, line {self.lines[place]}" if place else self.name

    @classmethod
    def read(cls, path: Path, error: type[SkiptoError], newest: int) -> Document:
        """Read a file whose `format`, if it has one, is at most `newest`."""
        try:
            content = path.read_bytes()
            if path.suffix.lower() == ".json":
                document = cls(_json(content), str(path))
            else:
                builder = _Builder()
                text = content.decode(json.detect_encoding(content))
                document = cls(builder.build(yaml.compose(text, yaml.BaseLoader)), str(path), builder.lines)
        except OSError as cause:
            raise error(f"Cannot read {path}: {cause.strerror}. Check the path.") from cause
        except (yaml.reader.ReaderError, UnicodeDecodeError) as cause:
            raise error(
                f"{path} is not UTF-8 text, or holds a control character. Save it as UTF-8."
            ) from cause
        except json.JSONDecodeError as cause:
            raise error(f"{path}, line {cause.lineno}: this is not JSON: {cause.msg}.") from cause
        except yaml.MarkedYAMLError as cause:
            raise error(_describe(path, cause)) from cause
        except (ValueError, RecursionError) as cause:
            reason = "it is nested too deeply" if isinstance(cause, RecursionError) else cause
            raise error(f"{path}: {reason}.") from cause
        version = str(document.data.get("format", 1)) if isinstance(document.data, dict) else "1"
        if not version.isdecimal() or not 1 <= int(version) <= newest:
            raise error(
                f"{document.where('format')}: this file has format {version}, and this skipto reads "
                f"format {newest}. Upgrade skipto."
            )
        return document


class _Mistake(yaml.MarkedYAMLError):
    """Valid YAML that cannot be what its writer meant."""

    def __init__(self, node: yaml.Node, problem: str) -> None:
        super().__init__(problem=problem, problem_mark=node.start_mark)


def _describe(path: Path, cause: yaml.MarkedYAMLError) -> str:
    mark = cause.problem_mark
    where = f"{path}, line {mark.line + 1}" if mark else str(path)
    if isinstance(cause, _Mistake):
        return f"{where}: {cause.problem}"
    lines = str(mark.buffer).splitlines()[max(mark.line - 1, 0) : mark.line + 1] if mark else []
    if any("\xa0" in line for line in lines):
        return f"{where}: this line or the one above has a no-break space. Type a plain space in its place."
    if "'\\t'" in str(cause.problem):
        return f"{where}: YAML does not allow tabs here. Indent with spaces."
    began = f" ({cause.context}, line {cause.context_mark.line + 1})" if cause.context_mark else ""
    return (
        f"{where}: this is not YAML: {cause.problem}{began}. Check the indentation, and put quotes "
        "around a value that holds `: `, a comma or a bracket, or begins with a sign."
    )


def _json(content: bytes) -> Any:
    def mapping(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        result: dict[str, Any] = {}
        for key, value in pairs:
            if key in result:
                raise ValueError(f"the key {key} occurs twice in one object. Remove one")
            result[key] = as_typed(value)
        return result

    def as_typed(value: Any) -> Any:
        if isinstance(value, list):
            return list(map(as_typed, value))
        return json.dumps(value) if isinstance(value, bool) else value

    return json.loads(content, parse_float=str, parse_int=str, parse_constant=str, object_pairs_hook=mapping)


class _Builder:
    def __init__(self) -> None:
        self.lines: dict[Place, int] = {}
        self._values = 0

    def build(self, node: yaml.Node | None, place: Place = ()) -> Any:
        if node is None:
            return None
        self._values += 1
        if self._values > _MAX_VALUES:
            raise _Mistake(node, f"the file expands to over {_MAX_VALUES:,} values. Use fewer aliases.")
        self.lines.setdefault(place, node.start_mark.line + 1)
        if isinstance(node, yaml.ScalarNode):
            return _scalar(node, place)
        if isinstance(node, yaml.SequenceNode):
            return [self.build(item, (*place, index)) for index, item in enumerate(node.value)]
        merged: dict[str, Any] = {}
        own: dict[str, Any] = {}
        for key, value in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise _Mistake(key, "a key must be plain text. Put quotes around it.")
            if key.value == "<<":
                for each in value.value if isinstance(value, yaml.SequenceNode) else [value]:
                    if not isinstance(each, yaml.MappingNode):
                        raise _Mistake(key, "`<<` takes a mapping.")
                    merged = self.build(each, place) | merged
                continue
            if key.value in own:
                raise _Mistake(key, f"the key {key.value} occurs twice. Remove or rename one.")
            if value.value == "" and ":" not in _between(key, value):
                raise _Mistake(
                    key,
                    f"{key.value!r} stands alone inside {{...}}. Put quotes around a value that holds "
                    "a comma or braces, and a space after each colon.",
                )
            self.lines[(*place, key.value)] = key.start_mark.line + 1
            own[key.value] = self.build(value, (*place, key.value))
        return merged | own


def _between(key: yaml.Node, value: yaml.Node) -> str:
    return str(key.end_mark.buffer)[key.end_mark.pointer : value.end_mark.pointer + 1]


def _scalar(node: yaml.ScalarNode, place: Place) -> Any:
    if node.style:
        return node.value
    if cut := _SPACE_AND_HASH.match(str(node.end_mark.buffer), node.end_mark.pointer):
        raise _Mistake(node, f"YAML takes{cut[0]} for a comment. Put quotes around the whole value.")
    if node.value in ("", "~", "null"):
        return None
    if place[2:4] == ("pages", "json") and re.fullmatch(r"true|false|-?(0|[1-9]\d*)(\.\d+)?", node.value):
        return json.loads(node.value)  # a request body is the one place where a number must be a number
    return node.value
