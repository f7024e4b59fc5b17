"""Text in or around a value that a reader would not take for part of it."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from enum import StrEnum
from functools import lru_cache, partial
from typing import NamedTuple, TypeAlias

from wrappers.page.markup import (
    ADDRESSES,
    MARKUP,
    NAME_END,
    VOID,
    Address,
    attributes,
    element_end,
    opening,
    tag_name,
)
from wrappers.page.name_patterns import any_of
from wrappers.page.visible import attribute_text, decode, each, visible


class Noise(StrEnum):
    HIDDEN = "hidden"
    """Sort keys, text for screen readers, and the insides of icons."""
    STRUCK = "struck"
    NOTES = "notes"
    """Footnote marks. Keeping them leaves every superscript as it is written."""
    INVISIBLE = "invisible"
    """Characters with no shape, such as direction marks and soft hyphens."""
    CENTS = "cents"
    """Two raised digits after a number. Keeping them makes them decimals even with no currency in sight."""


Keep: TypeAlias = frozenset[Noise]
"""The kinds of noise that a field's labels show, and that its values therefore keep."""
KEEP_NONE: Keep = frozenset()
KEEP_ALL: Keep = frozenset(Noise) - {Noise.CENTS}


class Stretch(NamedTuple):
    """An element of noise, from its start tag to the end of its end tag."""

    lo: int
    hi: int
    kind: Noise


INVISIBLE = re.compile(
    r"[\u00ad\u061c\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff]++"
    r"|(?<![^\x00-\x7f])[\u200c\u200d]++(?![^\x00-\x7f])"  # Joiners matter in Persian, Hindi and emoji.
)
_HIDDEN_TAGS = ("noscript", "svg", "rt", "rp")
_STRUCK_TAGS = ("del", "s", "strike")
_HIDDEN_CLASS = re.compile(
    r"(?:is-|u-|tw-)?(?:hidden|sr-only)|hide|d-none|(?:[a-z]+-)?visually-?hidden|sort-?key"
    r"|screen-?reader-(?:text|only)|material-(?:icons|symbols)(?:-[a-z]+)*",
    re.IGNORECASE,
)
_WIDTHS = ("sm", "md", "lg", "xl", "2xl", "xxl")
_FROM_WIDTH = re.compile(
    rf"(?:d-)?({'|'.join(_WIDTHS)})[-:](?:tw-)?(?:(none|hidden)$|inline|block|flex|grid|table)"
)
"""A class such as `md:block` or `d-md-none`, which shows or hides from some width of screen on."""
_HIDDEN_STYLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)
_STRUCK_CLASS = re.compile(
    r"line-through|(?<![a-z])strike(?:[-_]?(?:through|thru|out)|d)?(?![a-z])"
    r"|(?<![a-z])(?:old|was|compare|crossed)[-_a-z]{0,4}price|price[-_]*(?:old|was|compare)"
)
_CAPITAL = re.compile(r"(?<=[a-z])(?=[A-Z])")
_NOTE_CLASS = re.compile(r"footnote|noteref|fnref|^reference$|^fn$", re.IGNORECASE)
_MARK = re.compile(
    r"[\[(]?(?:\d{1,3}|[*†‡§¶]{1,3}|[a-z])[\])]?(?:[, ]+\d{1,3}|, ?[a-z])*|(?:\[[^\]]{1,24}\] ?)+"
)
_POWER = re.compile(r"(?:(?<![^\W\d])(?:[kcm]?m|ft|in|yd|mi|s)|[×x*·] ?10)$")
_CENTS = re.compile(r"\d\d[*†]{0,2}")
_DIGIT_BEFORE = re.compile(r"\d([.,]?)(?:\s*+</?(?:span|b|strong|bdi|em)\b[^<>]*+>)*+(\s*+|&nbsp;)$")
_HAS_CENTS = re.compile(r"\d[.,]\d\d$")
_FRACTION_BAR = re.compile(r"\s*+(?:[/⁄]|&frasl;)\s*+<sub", re.IGNORECASE)
_GROUPED_BY_POINTS = re.compile(r"\d\.\d{3}(?:\s|&nbsp;|<[^<>]*+>)*+$")
_NOISE_TAG = re.compile(f"<{any_of((*_HIDDEN_TAGS, *_STRUCK_TAGS, 'sup'))}{NAME_END}")
_MAYBE_CENTS = re.compile(
    r"<(?ai:span|small)(?=[^<>]*+>(?:\s++|<[^<>/]*+>){0,6}+\d\d[*†\s<])"
    r"(?:(?:\s[^<>]*+)?>\d\d</|\s[^<>]*?(?ai:price))"
)
_TELLING_ATTRIBUTES = ("class", "style", "role", "hidden")
_MAYBE_STRUCK = re.compile(rf"<[dDsS](?:[eE][lL]|[tT][rR][iI][kK][eE]|){NAME_END}")
_LINE_THROUGH = "line-through"
_REACH = 400
"""How far before a value the element that strikes it out may begin."""


def shown(markup: str, keep: Keep = KEEP_NONE) -> str:
    """Give the visible text of a value, without the noise that it does not keep."""
    if "<" in markup and not keep >= KEEP_ALL and has_noise(markup):
        parts, at = list[str](), 0
        for lo, hi, kind in dropped(markup, keep):
            if kind is Noise.CENTS:
                parts += _before_cents(markup[at:lo]), _point(markup, lo), visible(markup[lo:hi])[:2]
            else:
                parts.append(markup[at:lo])
            at = hi
        markup = "".join([*parts, markup[at:]])
    text = visible(markup)
    return text if text.isascii() or Noise.INVISIBLE in keep else without_invisible(text)


def shown_between(text: str, lo: int, hi: int, keep: Keep) -> str:
    """Do `shown` to a part of a page. In an address, every character counts."""
    return decode(text[lo:hi]).strip() if isinstance(text, Address) else shown(text[lo:hi], keep)


def shown_attribute(name: str, written: str, keep: Keep) -> str:
    text = attribute_text(name, written)
    return text if text.isascii() or Noise.INVISIBLE in keep or name in ADDRESSES else without_invisible(text)


def each_shown(raw: Sequence[str], keep: Keep, attribute: str | None) -> list[str]:
    """Do `shown`, or `shown_attribute`, to the values of a column in one pass."""
    joined = "\0".join(raw)
    if not attribute and "<" in joined and not keep >= KEEP_ALL and has_noise(joined):
        return [shown(markup, keep) for markup in raw]
    texts = each(partial(attribute_text, attribute) if attribute else visible, raw)
    if Noise.INVISIBLE in keep or attribute in ADDRESSES or (joined.isascii() and "&" not in joined):
        return texts
    return [text if text.isascii() else without_invisible(text) for text in texts]


def has_noise(markup: str) -> bool:
    """Say no only if no element in the markup is noise. A site repeats its tags, so each is judged once."""
    if _NOISE_TAG.search(markup) or _MAYBE_CENTS.search(markup):
        return True
    is_styled = "class" in markup or any(map(markup.lower().__contains__, _TELLING_ATTRIBUTES))
    return is_styled and any(map(_kind_of_markup, set(MARKUP.findall(markup))))


def noise_starts(markup: str) -> list[int]:
    """List the offsets at which noise may begin."""
    return [
        tag.start()
        for tag in MARKUP.finditer(markup)
        if _kind_of_markup(tag[0]) or _is_raised(markup, tag.start(), len(markup))
    ]


def _is_raised(text: str, lo: int, hi: int) -> bool:
    return bool(_NOISE_TAG.match(text, lo, hi) or _MAYBE_CENTS.match(text, lo, hi))


def _kind_of_markup(markup: str) -> Noise | None:
    return _kind_of_tag(markup if len(markup) < 1000 else opening(markup)[:1000])


def without_invisible(text: str) -> str:
    if text.isprintable():
        return text
    cleaned, count = INVISIBLE.subn("", text)
    return " ".join(cleaned.split()) if count else text


def dropped(markup: str, keep: Keep) -> list[Stretch]:
    """List what a value leaves out, and its cents. Text that is all struck out stays, unless a price."""
    found = []
    for stretch in noise_in(markup, keep):
        if stretch.kind is Noise.CENTS and Noise.CENTS not in keep and not is_price(visible(markup)):
            if tag_name(markup[stretch.lo : stretch.lo + 5]) != "sup":
                continue
            stretch = stretch._replace(kind=Noise.NOTES)
        found.append(stretch)
    if any(stretch.kind is Noise.STRUCK for stretch in found) and not is_price(visible(markup)):
        bounds = [0, *(at for stretch in found for at in stretch[:2]), len(markup)]
        if not any(visible(markup[lo:hi]) for lo, hi in zip(bounds[::2], bounds[1::2], strict=True)):
            return [stretch for stretch in found if stretch.kind is not Noise.STRUCK]
    return found


def noise_in(markup: str, keep: Keep = KEEP_NONE) -> Iterator[Stretch]:
    """Yield the outermost elements of noise that are not kept."""
    at = 0
    while tag := MARKUP.search(markup, at):
        lo, at = tag.span()
        is_suspect = _kind_of_markup(tag[0]) or _is_raised(markup, lo, len(markup))
        if is_suspect and (stretch := noise_at(markup, lo, len(markup), keep)):
            at = stretch.hi
            yield stretch


def noise_at(text: str, lo: int, hi: int, keep: Keep = KEEP_NONE) -> Stretch | None:
    """Say whether the tag at `lo` begins noise that is not kept. If unclosed, that runs to `hi`."""
    tag = MARKUP.match(text, lo, hi)
    if not tag or tag[0].endswith("/>") or (name := tag_name(tag[0])) in VOID:
        return None
    kind = _kind_of_markup(tag[0])
    if (kind or Noise.NOTES) in keep or not (kind or _is_raised(text, lo, hi)):
        return None
    inner, end = element_end(text, name, tag.end(), hi if kind else min(hi, tag.end() + _REACH))
    if not kind and not _FRACTION_BAR.match(text, end):
        kind = _kind_of_content(text, name, lo, text[tag.end() : inner])
    return Stretch(lo, end, kind) if kind else None


@lru_cache(maxsize=2048)
def _kind_of_tag(tag: str) -> Noise | None:
    name, given = tag_name(tag), attributes(tag)
    if name[:1] in "/":  # an end tag or a comment
        return None
    style, classes = given.get("style", ""), given.get("class", "").split()
    if name in _STRUCK_TAGS or _LINE_THROUGH in style or any(map(_strikes_out, classes)):
        return Noise.STRUCK
    if name in _HIDDEN_TAGS or "hidden" in given or _HIDDEN_STYLE.search(style):
        return Noise.HIDDEN
    if _is_hidden_if_wide(classes):
        return Noise.HIDDEN
    if name in ("sup", "a") and any(map(_NOTE_CLASS.search, [*classes, given.get("role", "")])):
        return Noise.NOTES
    return None


def _strikes_out(name: str) -> bool:
    """`sold-price` and `strikeouts` do not, nor does `hover:line-through` until it is pointed at."""
    return ":" not in name and bool(_STRUCK_CLASS.search(_CAPITAL.sub("-", name).lower()))


def _is_hidden_if_wide(classes: Sequence[str]) -> bool:
    """A page is read as the widest screen shows it."""
    widths = [(_WIDTHS.index(each[1]), bool(each[2])) for each in map(_FROM_WIDTH.match, classes) if each]
    return max(widths)[1] if widths else any(map(_HIDDEN_CLASS.fullmatch, classes))


def _kind_of_content(markup: str, name: str, lo: int, content: str) -> Noise | None:
    text, before = visible(content), markup[max(0, lo - 120) : lo]
    if name == "sup" and text.isdecimal() and _POWER.search(visible(before)):
        return None
    # A small number that a space sets off is something else, such as a count of reviews.
    digit = _CENTS.fullmatch(text) and _DIGIT_BEFORE.search(before)
    if digit and not _HAS_CENTS.search(before[: digit.start() + 1]) and (name == "sup" or not digit[2]):
        return None if digit[1] else Noise.CENTS
    if name != "sup" or not _MARK.fullmatch(text):
        return None
    is_ending = text.isalpha() and "href" not in content  # As in 2e or 1o.
    return None if is_ending or not visible(before) else Noise.NOTES


def _before_cents(markup: str) -> str:
    """Cut off the spaces and tags that follow a price's last whole digit."""
    digit = _DIGIT_BEFORE.search(markup, max(0, len(markup) - 120))
    return markup[: digit.start() + 1] if digit else markup


def _point(markup: str, cents: int) -> str:
    return "," if _GROUPED_BY_POINTS.search(markup[max(0, cents - 120) : cents]) else "."


def is_price(text: str) -> bool:
    signs = any(unicodedata.category(character) == "Sc" for character in text[:200])
    return signs or bool(re.search(r"\b(?:USD|EUR|GBP|CHF|kr|zł|Kč|lei|Rs|Rp)\b", text[:200]))


def may_be_struck(text: str, lo: int, hi: int) -> bool:
    """Say no only if nothing between the offsets is struck out."""
    lo = max(0, lo - _REACH)
    return bool(_MAYBE_STRUCK.search(text, lo, hi)) or text.find(_LINE_THROUGH, lo, hi) >= 0


def struck_at(text: str, floor: int, at: int) -> Stretch | None:
    """Find an element that strikes out an offset, and begins shortly before it but not before `floor`."""
    if not may_be_struck(text, at, at):
        return None
    for tag in MARKUP.finditer(text, max(floor, at - _REACH), at):
        name = tag_name(tag[0])
        is_styled = _LINE_THROUGH in tag[0] and name[:1] not in "/" and name not in VOID
        if name in _STRUCK_TAGS or (is_styled and _kind_of_tag(tag[0]) is Noise.STRUCK):
            inner, hi = element_end(text, name, tag.end(), min(len(text), at + _REACH))
            if at <= inner < hi:
                return Stretch(tag.start(), hi, Noise.STRUCK)
    return None
