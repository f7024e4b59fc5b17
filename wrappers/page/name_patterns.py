"""Names of tags and attributes as regular expressions that match them in any letter case."""

import re
from collections.abc import Iterable
from itertools import groupby

_ANY_NAME = r"[a-zA-Z][^\s/<>=]*+"
_CAPITALS = {"k": "K\N{KELVIN SIGN}"}  # The one letter outside ASCII whose lower case is in it.


def any_case(name: str) -> str:
    """Match what `str.lower` turns into this ASCII name. Classes match faster than the `i` flag."""
    return "".join(f"[{c}{_CAPITALS.get(c, c.upper())}]" if c.isalpha() else re.escape(c) for c in name)


def any_of(names: Iterable[str]) -> str:
    """Match each of these tag names, or, if one is not ASCII, every name."""
    ordered = sorted(names)
    if not all(name.isascii() for name in ordered):
        return _ANY_NAME
    branches = [
        any_case(initial) + f"(?:{'|'.join(any_case(name[1:]) for name in group)})"
        for initial, group in groupby(ordered, key=lambda name: name[0])
    ]
    return f"(?:{'|'.join(branches)})"
