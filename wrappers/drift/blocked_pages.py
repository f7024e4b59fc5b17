"""Signs that a page stands in the way of the one that was asked for, even inside the site's template."""

import re

from wrappers.profile import Profile
from wrappers.tree import Record

_TITLED = r"<(?:title|h1|h2)\b[^<>]*+>(?:\s*+<[^<>]*+>){0,3}[^<]{0,60}?"
_SIGNS = {
    "a password field": re.compile(r"""<input\b[^<>]{0,400}?\btype\s*=\s*["']?password""", re.IGNORECASE),
    "a captcha": re.compile(
        r"""<\w++[^<>]{0,200}?\b(?:class|id)=["'][^"'<>]{0,80}?(?:captcha|turnstile)""", re.IGNORECASE
    ),
    "a heading about signing in": re.compile(
        _TITLED
        + r"\b(?:(?:log|sign)[ -]?(?:in|on)\b|session (?:has )?expired|anmeld|connexion|iniciar sesi)",
        re.IGNORECASE,
    ),
    "a heading about an error": re.compile(
        _TITLED + r"\b(?:access denied|forbidden|too many requests|(?:under|for) maintenance|went wrong"
        r"|(?:temporarily|service) unavailable|server error|are you (?:a )?(?:human|robot)"
        r"|just a moment|checking your browser|attention required)",
        re.IGNORECASE,
    ),
}


def gates_in(text: str) -> list[str]:
    """Name each sign, and again if it stands twice: a site may have a login box on every page."""
    return [
        name if number == 0 else f"{name} more than usual"
        for name, sign in _SIGNS.items()
        for number, _ in zip(range(2), sign.finditer(text), strict=False)
    ]


def gate_before(record: Record, text: str, profile: Profile) -> str | None:
    """For a page that yields little, name a sign that the pages it was learned from did not have."""
    if not profile.traces or any(value and isinstance(value, list) for value in record.values()):
        return None
    return next((gate for gate in gates_in(text) if gate not in profile.gates), None)
