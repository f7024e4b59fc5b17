"""Telling a page that stops short from one that is whole, where HTTP saw nothing wrong."""

import re
from dataclasses import replace
from enum import Enum, auto

from wrappers.wrapper import Wrapper

_OPENING = re.compile(rb"<(?:!doctype\s+html|html|rss|feed)[\s>]", re.IGNORECASE)
_CLOSING = re.compile(rb"</(?:html|body|rss|feed)\s*>", re.IGNORECASE)
_CONTAINER = re.compile(rb"<(/?)(?:ul|ol|dl|table|div|main|section|channel)[\s>]", re.IGNORECASE)
_IN_TAG = re.compile(rb"</?(?:[a-zA-Z][^<>]*)?\Z")
_EDGE = 2048


class Ending(Enum):
    CLOSED = auto()
    """It has its last end tag."""
    FRAGMENT = auto()
    """It is no whole document, so it needs none."""
    BARE = auto()
    """It lacks the end tag, which HTML allows, and has closed its lists and blocks."""
    OPEN = auto()
    """It ends inside a list or a block."""
    IN_TAG = auto()

    def is_cut(self, others_are_closed: bool) -> bool:
        return self is Ending.IN_TAG or (others_are_closed and self in (Ending.BARE, Ending.OPEN))


def ending_of(body: bytes) -> Ending:
    if body[:_EDGE].lstrip().startswith((b"{", b"[")) or not _OPENING.search(body, 0, _EDGE):
        return Ending.FRAGMENT
    if _CLOSING.search(body, max(0, len(body) - _EDGE)) or _CLOSING.search(body):
        return Ending.CLOSED
    if _IN_TAG.search(body, max(0, len(body) - _EDGE)):
        return Ending.IN_TAG
    return Ending.OPEN if sum(-1 if end else 1 for end in _CONTAINER.findall(body)) > 0 else Ending.BARE


def has_its_foot(wrapper: Wrapper, text: str) -> bool:
    """Whether a page has every landmark of a learned template, some of which stood at the very end."""
    alone = (replace(wrapper, nodes=(), template=(landmark,)) for landmark in wrapper.template)
    return bool(wrapper.profile.traces) and all(each.recognises(text) for each in alone)
