"""A page's tree with its tables and the data in its scripts, for finding values without rules."""

from wrappers.page.builder import open_scripts, parse
from wrappers.page.elements import Element


def whole_tree(text: str, *, json_only: bool) -> Element:
    """The text should be `as_shown`."""
    root = parse(text)
    root.source = text
    open_scripts(root, text, json_only=json_only)
    return root
