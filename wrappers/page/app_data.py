"""The data that Next.js and Nuxt put in a page, decoded to the JSON that it stands for."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from wrappers.page.markup import MARKUP, attributes, opening
from wrappers.page.nuxt2 import CALL, Name, read_call
from wrappers.page.scripts import script_markup

FRAMEWORKS = ("next", "nuxt")
_SIGNS = {"next": "__next_f", "nuxt": "__NUXT_"}
_PUSH = re.compile(r"""__next_f\.push\(\s*+\[\s*+1\s*+,\s*+("(?:[^"\\]++|\\.)*+")""", re.DOTALL)
_ROW = re.compile(rb"\n*+([0-9a-f]*+):(?:T([0-9a-f]{1,8}),|([A-Z]*+))")
_REFERENCE = re.compile(r"\$[L@]?([0-9a-f]+)((?::[^:]+)*)")
_GROWTH = 20
"""References may make the data so many times as large as it was sent. Past that they read as null."""
_MAX_DEPTH = 200
_decode = json.JSONDecoder(strict=False, parse_float=str).decode


def framework_of(script: str) -> str | None:
    """Say whose data a script holds, if anyone's."""
    tag = opening(script)
    if attributes(tag).get("id") == "__NUXT_DATA__" or "data-nuxt-data" in attributes(tag):
        return "nuxt"
    if CALL.search(script, len(tag)):
        return "nuxt"
    return "next" if _PUSH.search(script, len(tag)) else None


def app_scripts(text: str, framework: str) -> list[re.Match[str]]:
    if _SIGNS[framework] not in text and "data-nuxt-data" not in text:
        return []
    scripts = (tag for tag in MARKUP.finditer(text) if tag[0][:7].lower() == "<script")
    return [script for script in scripts if framework_of(script[0]) == framework]


def app_markup(text: str, framework: str) -> str:
    """Write a page's data as markup, as `script_markup` does."""
    scripts = [script[0] for script in app_scripts(text, framework)]
    resolver = (_Flight if framework == "next" else _Payload)(sum(map(len, scripts)) * _GROWTH)
    return "".join(script_markup(json.dumps(data, ensure_ascii=False)) for data in resolver.read(scripts))


class _Resolver:
    """Follows references, but not round a cycle, nor past its budget."""

    def __init__(self, budget: int) -> None:
        self.budget = budget
        self.open: set[object] = set()

    def enter(self, key: object, held: Any) -> Any:
        self.budget -= len(held) if isinstance(held, str) else 8
        if key in self.open or self.budget < 0 or len(self.open) > _MAX_DEPTH:
            return None
        self.open.add(key)
        try:
            return self.resolved(held)
        finally:
            self.open.remove(key)

    def resolved(self, held: Any) -> Any:
        raise NotImplementedError


class _Flight(_Resolver):
    """React's stream: rows of `ID:JSON` or `ID:TLENGTH,text`, cut over scripts at any character."""

    def read(self, scripts: list[str]) -> Iterator[Any]:
        pieces = []
        for push in (push for script in scripts for push in _PUSH.findall(script)):
            with suppress(ValueError):
                pieces.append(_decode(push))
        # A cut may fall between the halves of a surrogate pair.
        stream = "".join(pieces).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        self.rows = dict(_flight_rows(stream.encode()))
        self.used: set[str] = set()
        found = {}
        for name, row in self.rows.items():
            if name not in self.used:
                with suppress(RecursionError):
                    found[name] = self.enter(name, row)
        return (data for name, data in found.items() if name not in self.used)

    def resolved(self, held: Any) -> Any:
        if isinstance(held, _Text):
            return str(held)
        if isinstance(held, dict):
            return {key: self.resolved(value) for key, value in held.items()}
        if isinstance(held, list):
            return [self.resolved(value) for value in held]
        if not isinstance(held, str) or not held.startswith("$") or held == "$":
            return held
        if reference := _REFERENCE.fullmatch(held):
            return self._followed(reference[1], reference[2].split(":")[1:])
        # `$$` is a dollar sign, `$D` a date and `$n` a big number. The rest, as `$undefined`, is no data.
        return held[1:] if held[1] == "$" else held[2:] if held[1] in "Dn" else None

    def _followed(self, name: str, path: list[str]) -> Any:
        held = self.rows.get(name)
        for key in path:
            if isinstance(held, list):
                index = 3 if key == "props" else int(key[:9]) if key.isdecimal() else len(held)
                held = held[index] if index < len(held) else None
            else:
                held = held.get(key) if isinstance(held, dict) else None
        if not path and name not in self.open:
            self.used.add(name)
        return self.enter((name, *path) if path else name, held)


class _Text(str):
    """A row of plain text, in which `$` means nothing."""


def _flight_rows(stream: bytes) -> Iterator[tuple[str, Any]]:
    at = 0
    while at < len(stream):
        row = _ROW.match(stream, at)
        if row and row[2]:
            at = row.end() + int(row[2], 16)
            yield row[1].decode(), _Text(stream[row.end() : at].decode(errors="replace"))
            continue
        end = stream.find(b"\n", row.end() if row else at)
        at = len(stream) if end < 0 else end + 1
        if row and not row[3]:  # A tag marks a module or a hint.
            with suppress(ValueError, RecursionError):
                yield row[1].decode(), _decode(stream[row.end() : at].decode(errors="replace"))


class _Call(_Resolver):
    """Nuxt 2's function, in which a parameter stands for each value that repeats."""

    def read(self, script: str) -> Any:
        returned, self.arguments = read_call(script)
        return self.resolved(returned)

    def resolved(self, held: Any) -> Any:
        if isinstance(held, Name):
            return self.enter(held, self.arguments.get(held.text))
        self.budget -= 1
        if isinstance(held, dict):
            return {key: self.resolved(value) for key, value in held.items()}
        return [self.resolved(value) for value in held] if isinstance(held, list) else held


class _Payload(_Resolver):
    """Nuxt's array, in which objects and lists hold the indexes of their values."""

    def read(self, scripts: list[str]) -> Iterator[Any]:
        for script in scripts:
            with suppress(ValueError, IndexError, RecursionError):
                if CALL.search(script):
                    yield _Call(self.budget).read(script)
                    continue
                self.values = _decode(script[len(opening(script)) :].rpartition("</")[0])
                if isinstance(self.values, list):
                    yield self._at(0)

    def _at(self, index: Any) -> Any:
        is_index = type(index) is int and 0 <= index < len(self.values)
        return self.enter(index, self.values[index]) if is_index else None

    def resolved(self, held: Any) -> Any:
        if isinstance(held, dict):
            return {key: self._at(index) for key, index in held.items()}
        if not isinstance(held, list):
            return held
        if not held or not isinstance(held[0], str):
            return [self._at(index) for index in held]
        kind, *rest = held
        if kind == "Set":
            return [self._at(index) for index in rest]
        if kind in ("Map", "null"):
            keys = [self._at(key) if kind == "Map" else key for key in rest[::2]]
            return {str(key): self._at(index) for key, index in zip(keys, rest[1::2], strict=False)}
        return (self._at(rest[0]) if type(rest[0]) is int else rest[0]) if rest else None
