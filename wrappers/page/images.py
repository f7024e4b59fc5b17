"""Which attribute of an image holds its real address, where scripts load images late."""

from wrappers.page.markup import attributes

LAZY_ATTRIBUTES = ("data-src", "data-lazy-src", "data-original", "data-lazy", "data-lazysrc", "lazy-src")
_SETS = ("data-srcset", "data-lazy-srcset", "srcset")


def address_attribute(tag: str) -> str | None:
    """Name the first that holds an address. A set of addresses comes after `src`, but before a stand-in."""
    given = attributes(tag)
    has_lazy_set = any(given.get(name) for name in _SETS[:2])
    order = (*LAZY_ATTRIBUTES, *_SETS[:2], "src") if has_lazy_set else (*LAZY_ATTRIBUTES, "src", *_SETS)
    return next((name for name in order if _is_address(given.get(name, "").strip())), None)


def is_set(name: str) -> bool:
    return name in _SETS


def first_address_end(addresses: str) -> int:
    """Say where the first address of a set ends, before its width."""
    first = "".join(addresses.split()[:1]).rstrip(",")
    return addresses.index(first) + len(first)


def _is_address(value: str) -> bool:
    return value not in ("", "#", "about:blank") and not value.startswith("data:")
