"""Phrases from the config, such as `missing_if`, looked for on a page."""

import html
import re

_MARKUP = re.compile(r"<(script|style)\b.*?(?:</\1|\Z)|<!--.*?(?:-->|\Z)|<[^<>]*>", re.IGNORECASE | re.DOTALL)


def says_missing(text: str, phrases: list[str]) -> bool:
    """Whether a person would see one of the phrases on the page."""
    if not phrases:
        return False
    seen = "".join(html.unescape(_MARKUP.sub("", text)).split()).casefold()
    return any("".join(phrase.split()).casefold() in seen for phrase in phrases if phrase.strip())
