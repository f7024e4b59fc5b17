"""A labelled page, as the learner takes it."""

from dataclasses import dataclass

from wrappers.tree import Record

MORE = "..."
"""As a list's last item: these were the first rows, and more follow."""

PIN_TEXT, PIN_OCCURRENCE = "_text", "_occurrence"
"""`{_text: "16", _occurrence: 2}` in place of a value pins it to its second occurrence on the page."""


@dataclass(frozen=True)
class Example:
    text: str
    data: Record
    name: str = "the page"
    url: str | None = None
