"""A `jsonld:` source: the things of one schema.org type that a page states, in JSON-LD or microdata.

Sites spell one value in many ways, so every property is laid out in the same way, however it is spelled:

    "author": "Ann"    "author": [{"@type": "Person", "name": "Ann"}]    "author": {"@id": "#ann"}
    -> a column `author`, with a line for each value; a list `author[]`, with a row for each
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, TypeAlias

from selectolax.lexbor import LexborHTMLParser, LexborNode

from sources.tables.shapes import LIST_MARK, TOP_LIST, Shape, column_name
from wrappers.page.visible import visible
from wrappers.tree import PLAIN, Record

Thing: TypeAlias = dict[str, Any]

_NAMES = ("text", "name", "@value", "value", "url", "contentUrl", "@id")
"""The first of these that an object has stands for it."""
_WRAPPING = ("itemListElement", "@list", "@set", "item")
_ABOUT_THE_PAGE = ("@graph", "mainEntity")
_VALUE_ATTRIBUTES = {
    "a": "href",
    "link": "href",
    "img": "src",
    "time": "datetime",
    "data": "value",
    "meter": "value",
}
_HIDING = re.compile(r"\A\s*(?:<!--|(?://|/\*)?\s*<!\[CDATA\[(?:\s*\*/)?)")
_decode = json.JSONDecoder(
    parse_int=str, parse_float=str, parse_constant=lambda _: None, strict=False
).raw_decode


def parse(text: str, wanted: str | list[str]) -> tuple[Record, Shape]:
    """Give a page's record and its shape. `[TYPE]` asks for all such things, and `TYPE` for the page's own.

    Raises ValueError if the page has none, or several where one is asked for.
    """
    tree, is_list = LexborHTMLParser(text), isinstance(wanted, list)
    kind = _term(wanted[0] if isinstance(wanted, list) else wanted)
    scripts = [
        each.text() for each in tree.css("script") if "ld+json" in (each.attributes.get("type") or "").lower()
    ]
    documents = [data for script in scripts if (data := _loaded(script))]
    try:
        microdata = [_item(node) for node in tree.css("[itemscope]") if not _is_property(node)]
        known: dict[str, Thing] = {}
        for thing in (each for each in _things(documents) if isinstance(each.get("@id"), str)):
            known[thing["@id"]] = known.get(thing["@id"], {}) | thing
        # Microdata mostly repeats the JSON-LD, and less fully.
        found = next(
            filter(None, (_of_kind(each, kind, known, is_list) for each in (documents, microdata))), []
        )
    except RecursionError:
        raise ValueError("its data is nested too deeply") from None
    if (is_list and len(documents) < len(scripts)) or not found:
        why = (
            "it has JSON-LD that is not valid JSON"
            if len(documents) < len(scripts)
            else f"it states no {kind}"
        )
        raise ValueError(why)
    shape: Shape = {}
    if is_list:
        return {TOP_LIST: [_record(thing, known, shape) for thing in found]}, {TOP_LIST: shape}
    first, *others = sorted(found, key=len, reverse=True)
    if rivals := [
        each for each in others if 2 * len(each) > len(first) and each.get("name") != first.get("name")
    ]:
        raise ValueError(
            f"it states {len(rivals) + 1} of the type {kind}. For a row of each, write `jsonld: [{kind}]`"
        )
    return _record(first, known, shape), shape


def _loaded(script: str) -> Any:
    with suppress(ValueError, RecursionError):
        return _decode(_HIDING.sub("", script).strip())[0]
    return None


def _term(name: str) -> str:
    """`Recipe`, of `https://schema.org/Recipe` or `schema:Recipe`."""
    return re.split(r"[/:#]", name)[-1]


def _listed(held: Any) -> list[Any]:
    return [each for part in held for each in _listed(part)] if isinstance(held, list) else [held]


def _things(data: Any, within: tuple[str, ...] | None = None) -> Iterator[Thing]:
    """Yield the objects, at any depth or only under some keys."""
    for thing in (each for each in _listed(data) if isinstance(each, dict)):
        yield thing
        yield from _things([held for key, held in thing.items() if within is None or key in within], within)


def _of_kind(data: Any, kind: str, known: dict[str, Thing], is_list: bool) -> list[Thing]:
    """A `MusicEvent` is an `Event`. What the page is about goes before what that only mentions."""
    for within in (None,) if is_list else (_ABOUT_THE_PAGE, None):
        things = [
            _resolved(thing, known)
            for thing in _things(data, within)
            if any(_term(str(each)).endswith(kind) for each in _listed(thing.get("@type")))
        ]
        if things:
            return list({json.dumps(thing, sort_keys=True): thing for thing in things}.values())
    return []


def _resolved(thing: Thing, known: dict[str, Thing]) -> Thing:
    return known.get(str(thing.get("@id")), {}) | thing


def _values(held: Any, known: dict[str, Thing], depth: int = 0) -> Iterator[Record]:
    """Yield each value of a property as a row: its text, and an object's other properties."""
    for each in _listed(held):
        if not isinstance(each, dict):
            yield from [{PLAIN: text}] if (text := _text(each)) else []
            continue
        each = _resolved(each, known)
        if (inner := next(filter(None, map(each.get, _WRAPPING)), None)) and depth < len(_WRAPPING):
            section = {"section": text} if "item" not in each and (text := _text(each.get("name"))) else {}
            yield from (section | row for row in _values(inner, known, depth + 1))
            continue
        texts = {key: text for key, value in each.items() if (text := _joined(value, known))}
        name = next((key for key in _NAMES if key in texts), None)
        row = {column_name(_term(key)): text for key, text in texts.items() if key != name and key[:1] != "@"}
        yield from [row | ({PLAIN: texts[name]} if name else {})] if row or name else []


def _joined(held: Any, known: dict[str, Thing]) -> str:
    things = (_resolved(each, known) if isinstance(each, dict) else {"text": each} for each in _listed(held))
    texts = (next(filter(None, (_text(thing.get(key)) for key in _NAMES)), "") for thing in things)
    return "\n".join(filter(None, texts))


def _text(value: Any) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if not isinstance(value, str):
        return ""
    is_address = value.startswith(("http://", "https://")) and " " not in value
    return re.sub(r"^https?://schema\.org/", "", value) if is_address else visible(value)


def _record(thing: Thing, known: dict[str, Thing], shape: Shape) -> Record:
    record: Record = {}
    for key, held in thing.items():
        name = column_name(_term(key))
        if (
            key.startswith("@")
            or name.lower() in map(str.lower, record)
            or not (rows := list(_values(held, known)))
        ):
            continue
        record[name + LIST_MARK] = rows
        parts = dict.fromkeys([PLAIN, *(part for row in rows for part in row)], "text")
        listed = shape.setdefault(name + LIST_MARK, {})
        assert isinstance(listed, dict)
        listed.update(parts)
        for part in parts:
            column = name if part == PLAIN else f"{name}_{part}"
            record[column], shape[column] = (
                "\n".join(row[part] for row in rows if part in row) or None,
                "text",
            )
    return record


def _is_property(node: LexborNode) -> bool:
    above = node.parent
    while above and "itemscope" not in above.attributes:
        above = above.parent
    return above is not None and "itemprop" in node.attributes


def _item(scope: LexborNode) -> Thing:
    """Write an item of microdata as JSON-LD would."""
    thing: Thing = {"@type": (scope.attributes.get("itemtype") or "").split()}
    stack = list(scope.iter())[::-1]
    while stack:
        node = stack.pop()
        given = node.attributes
        for name in (given.get("itemprop") or "").split():
            own = given.get("content") or given.get(_VALUE_ATTRIBUTES.get(node.tag or "", ""))
            thing.setdefault(name, []).append(_item(node) if "itemscope" in given else own or node.inner_html)
        stack += [] if "itemscope" in given else list(node.iter())[::-1]
    return {key: held[0] if len(held) == 1 else held for key, held in thing.items()}
