"""The time of day beside a date, and its zone."""

import re
from datetime import timedelta
from typing import Final, NamedTuple

_AM: Final = "上午|午前|오전"
_PM: Final = "下午|午後|오후"
_ZONES: Final = {
    **{"z": 0, "ut": 0, "utc": 0, "gmt": 0, "wet": 0, "west": 1, "cet": 1, "cest": 2, "mez": 1, "mesz": 2},
    **{"eet": 2, "eest": 3, "msk": 3, "sgt": 8, "hkt": 8, "jst": 9, "kst": 9, "aest": 10, "aedt": 11},
    **{"edt": -4, "est": -5, "cdt": -5, "mdt": -6, "mst": -7, "pdt": -7, "pst": -8},
}
"""Hours east of UTC. CST, IST and BST each name several zones, and ET has two offsets."""
_UNSETTLED_ZONES: Final = "cst|ist|bst|ast|et|ct|mt|pt"
_AT: Final = r"at|um|à|às|a\slas?|alle(?:\sore)?|om|kl\.?|o|в|[-|@·]"
_HALF: Final = r"[ap]\.?\s?m\b\.?|[صم](?!\w)"
_TIME: Final = re.compile(
    rf"""(?: (?P<iso>(?<=[0-9.日일])t) | ^ | (?<=[日일]) | ,?\s(?:(?:{_AT})\s)? )
    (?:(?P<leading>{_AM}|{_PM})\s?)?
    (?P<hour>[0-9]{{1,2}})
    (?: (?:[:h時时시]\s?|\.(?=[0-9]{{2}}\s?(?:uhr|{_HALF}))) (?P<minute>[0-9]{{2}}) [分분]?
        (?:(?::|(?<=[分분])\s?) (?P<second>[0-9]{{2}}) [秒초]? (?:[.,](?P<fraction>[0-9]+))?)?
      | (?=\s?(?:uhr|{_HALF})) )
    (?:\s?(?P<half>{_HALF}) | \s?(?:uhr|hrs?|h)\b)?
    (?:\s?\(?(?P<zone>{"|".join(_ZONES)}|{_UNSETTLED_ZONES})\b\)?)?
    (?:(?P<gap>\s?)(?P<sign>[-+])(?P<hours>[0-9]{{1,2}})(?:(?P<colon>:?)(?P<minutes>[0-9]{{2}}))?
       (?:\s\([a-z\s]+\) | \[[a-z_/]+\])?)?   # the name of the zone says no more than its offset
    (?=$|,?\s)""",
    re.VERBOSE,
)
_MAY_HAVE_TIME: Final = re.compile(r":|[0-9](?:h|[時时시]|\s?(?:uhr|[ap]\.?\s?m\b))")
_WIDEST_OFFSET: Final = timedelta(hours=14)


class Split(NamedTuple):
    day: str
    has_time: bool = False
    since_midnight: timedelta | None = timedelta()
    """Less the zone's offset, if one is given. None if the time or its zone cannot be told."""


def split(text: str) -> Split:
    """Take the time out of a text in lower case. It may stand before, after or inside the date."""
    match = _TIME.search(text) if _MAY_HAVE_TIME.search(text) else None
    if not match:
        return Split(text)
    day = (text[: match.start()] + text[match.end() :]).strip(", ")
    clock, offset = _clock(match), _offset(match)
    return Split(day, True, None if clock is None or offset is None else clock - offset)


def _clock(match: re.Match[str]) -> timedelta | None:
    hour, minute, second = (int(match[name] or 0) for name in ("hour", "minute", "second"))
    if half := match["half"] or match["leading"]:
        if hour > 12:
            return None
        # In Japan, 午前12時 is noon to some and midnight to others.
        if hour == 12 and half in ("午前", "午後"):
            return None
        hour = hour % 12 + 12 * (half[0] in "pم" or half in _PM.split("|"))
    if hour > 23 or minute > 59 or second > 59:
        return None
    micro = int((match["fraction"] or "").ljust(6, "0")[:6])
    return timedelta(hours=hour, minutes=minute, seconds=second, microseconds=micro)


def _offset(match: re.Match[str]) -> timedelta | None:
    zone = match["zone"]
    if not match["sign"]:
        return timedelta(hours=_ZONES.get(zone or "z", 0)) if not zone or zone in _ZONES else None
    if zone and _ZONES.get(zone) != 0:
        return None
    is_marked = zone or match["iso"] or match["second"] or (match["minutes"] and not match["colon"])
    if match["sign"] == "-" and not is_marked:  # 10:00-12:00 is two hours, not a time in a zone
        return None
    minutes = int(match["minutes"] or 0)
    offset = timedelta(hours=int(match["hours"]), minutes=minutes)
    if offset > _WIDEST_OFFSET or minutes > 59:
        return None
    return -offset if match["sign"] == "-" else offset
