"""Finding in raw markup an advertisement or a sub-heading among rows, or a second value after the first."""

import re

from wrappers.page.markup import attributes
from wrappers.ranking.patterns import pattern_of
from wrappers.rules.regions import Region
from wrappers.rules.values import text_of

_PAID = (
    "ads?|advert|advertisement|advertorial|sponsored|promoted|anzeige|werbung|gesponsert|publicité"
    "|sponsorisée?|publicidad|patrocinad[oa]|sponsorizzat[oa]|advertentie|gesponsord|реклама|広告|广告"
)
_NOTICE = re.compile(
    rf">\s*+((?:{_PAID})|(?:sponsored|promoted|paid) (?:by|content|link|listing|post|result)):?\s*+(?=<|\Z)",
    re.IGNORECASE,
)
_CLASS = re.compile(rf"(?<![^\s_-])(?:{_PAID})(?![^\s_-])", re.IGNORECASE)
_SET_OFF = re.compile(
    r"(?:\s*+<[^<>]*+>)*?\s*+<(b|strong|h[1-6])\b[^<>]*+>[^<>]++</\1>[^\w<]*+(?:<[^<>]*+>\s*+)*+"
)
_FOLLOWING = re.compile(r"</(\w++)>\s*+(<\1\s[^<>]*+>)([^<>]++)</\1>")
_LONGEST_HEADING = 60


def paid_notice(item: Region) -> re.Match[str] | None:
    """Find an element that says only `Sponsored` or the like. Its text is group 1."""
    return _NOTICE.search(item.page.text, item.lo, item.hi)


def paid_marks(item: Region) -> set[str]:
    """List the words by which an item's notice or its own class calls it an advertisement."""
    tag = item.page.text[item.tag : item.lo]
    words = _CLASS.findall(attributes(tag).get("class", "")) if tag.startswith("<") else []
    notice = paid_notice(item)
    return {*(f".{word.lower()}" for word in words), *([notice[1].lower()] if notice else [])}


def heading_marks(item: Region) -> set[str]:
    """List what makes a short item read like a sub-heading: `colon` at its end, and all of it `bold`."""
    text = text_of(item) or ""
    if not text or len(text) > _LONGEST_HEADING:
        return set()
    signs = {"colon": text.endswith(":"), "bold": _SET_OFF.fullmatch(item.page.text, item.lo, item.hi)}
    return {sign for sign, holds in signs.items() if holds}


def has_twin(value: Region, parent: Region) -> bool:
    """Whether another number of its pattern follows in an element of its class, as a sale price does."""
    text = value.page.text
    found = _FOLLOWING.match(text, value.hi, parent.hi) if value.page is parent.page else None
    if not found or not text.startswith(f"<{found[1]}", value.tag):
        return False
    own, other = (
        set(attributes(tag).get("class", "").split()) for tag in (text[value.tag : value.lo], found[2])
    )
    first, second = text_of(value) or "", found[3].strip()
    pattern = pattern_of(first)
    return bool(own & other) and first != second and "9" in pattern and pattern == pattern_of(second)
