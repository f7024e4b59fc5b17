"""Which attribute holds an image's real address, where scripts load images late."""

import re

from wrappers.page.markup import LAZY_ATTRIBUTES, TAG_REST, attributes

_SETS = ("data-srcset", "data-lazy-srcset", "srcset")
_STAND_IN = re.compile(
    r"(?:^|[/_-])(?:blank|spacer|placeholder|pixel|1x1|loading|lazy|transparent)\.\w{3,4}(?:\?|$)", re.I
)
_FALLBACK = re.compile(rf"\s*+<noscript>\s*+(<img\s{TAG_REST})", re.IGNORECASE)
_SOURCE = re.compile(
    rf"<picture\b{TAG_REST}\s*+(<source\s{TAG_REST})(?:\s*+<source\s{TAG_REST})*+\s*+\Z", re.I
)
_REACH = 4000
"""How far before an image its `<picture>` may begin."""


def real_address(text: str, lo: int, hi: int) -> tuple[int, int, str] | None:
    """Give a tag's extent and attribute: the image's, its `<noscript>` twin's or its first `<source>`'s."""
    name = address_attribute(text[lo:hi])
    if not name or (name == "src" and _STAND_IN.search(attributes(text[lo:hi])[name])):
        other = _FALLBACK.match(text, hi) or _SOURCE.search(text, max(0, lo - _REACH), lo)
        if other and (its := address_attribute(other[1])):
            return *other.span(1), its
    return (lo, hi, name) if name else None


def address_attribute(tag: str) -> str | None:
    """Name the first that holds an address. A set of addresses comes after `src`, but before a stand-in."""
    given = attributes(tag)
    is_late = any(given.get(name) for name in _SETS[:2]) or _STAND_IN.search(given.get("src", ""))
    order = (*LAZY_ATTRIBUTES, *_SETS, "src") if is_late else (*LAZY_ATTRIBUTES, "src", *_SETS)
    return next((name for name in order if _is_address(given.get(name, "").strip())), None)


def is_set(name: str) -> bool:
    return name in _SETS


def first_address_end(addresses: str) -> int:
    """Say where the first address of a set ends, before its width."""
    first = "".join(addresses.split()[:1]).rstrip(",")
    return addresses.index(first) + len(first)


def _is_address(value: str) -> bool:
    return value not in ("", "#", "about:blank") and not value.startswith("data:")
