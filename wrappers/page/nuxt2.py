"""The data of Nuxt 2: a function that is called with each value that occurs more than once.

    window.__NUXT__=(function(a,b){b.town=a;return {shops:[b,{town:a}]}}("Rye",{}));

Nothing is run. Only literals, names and assignments to them are read.
"""

import re
from dataclasses import dataclass
from typing import Any

from wrappers.page.scripts import string_of

CALL = re.compile(r"__NUXT__\s*+=\s*+\(?function\s*+\(([\w$,\s]*+)\)\s*+\{")
_TOKEN = re.compile(
    r""""(?:[^"\\]++|\\.)*+"?|'(?:[^'\\]++|\\.)*+'?|-?\.?\d[\d.]*+(?:[eE][-+]?\d++)?|[\w$]++|\S""", re.DOTALL
)
_OPENERS = {"{": "}", "[": "]", "(": ")"}


@dataclass(frozen=True)
class Name:
    """A use of one of the function's parameters."""

    text: str


def read_call(script: str) -> tuple[Any, dict[str, Any]]:
    """Give what the function returns, and each parameter's value. Raises ValueError if it is cut short."""
    if not (call := CALL.search(script)):
        raise ValueError("no call")
    tokens, assignments = _Tokens(script[call.end() :]), []
    while (name := tokens.take()) != "return":
        if name != ";":
            key = tokens.take() if tokens.take() == "." else tokens.inside("]")[0]
            tokens.take()
            assignments.append((name, key, tokens.value()))
    returned = tokens.value()
    while tokens.take() != "(":
        pass
    arguments = dict(zip(re.findall(r"[\w$]+", call[1]), tokens.inside(")"), strict=False))
    for name, key, value in assignments:
        if isinstance(target := arguments.get(name), dict):
            target[str(key)] = value
        elif isinstance(target, list):  # Its places are filled in order.
            target.append(value)
    return returned, arguments


class _Tokens:
    def __init__(self, text: str) -> None:
        self._left: list[str] = _TOKEN.findall(text)[::-1]

    def take(self) -> str:
        if not self._left:
            raise ValueError("cut short")
        return self._left.pop()

    def _skip(self, token: str) -> bool:
        return self._left[-1:] == [token] and bool(self.take())

    def inside(self, closer: str) -> list[Any]:
        values = []
        while not self._skip(closer):
            if not self._skip(",") and not self._skip(":"):
                values.append(self.value())
        return values

    def value(self) -> Any:
        token = self.take()
        if closer := _OPENERS.get(token):
            values = self.inside(closer)
            keys = (key.text if isinstance(key, Name) else str(key) for key in values[::2])
            return dict(zip(keys, values[1::2], strict=False)) if token == "{" else values
        if token[0] in "\"'":
            return string_of(token)
        if token.lstrip("-.")[:1].isdigit():
            return re.sub(r"^(-?)\.", r"\g<1>0.", token)
        if token in ("void", "new") and self._left[-1:] != [":"]:
            made = self.value()
            return made if token == "new" else None
        while self._skip("."):
            token = self.take()
        if self._skip("("):  # `Array(3)`, `Object.create(null)`, `Date(…)` or `Set([…])`
            given = self.inside(")")
            return [] if token == "Array" else {} if token == "create" else next(iter(given), None)
        return token if token in ("true", "false") else Name(token)
