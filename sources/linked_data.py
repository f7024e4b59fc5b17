"""A `jsonld:` source: the things of one schema.org type that a page states, in JSON-LD or microdata.

Sites spell one value in many ways, so every property is laid out in the same way, however it is spelled:

    "author": "Ann"    "author": [{"@type": "Person", "name": "Ann"}]    "author": {"@id": "#ann"}
    -> a column `author`, with a line for each value; a list `author[]`, with a row for each
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from typing import Any, TypeAlias

from selectolax.lexbor import LexborHTMLParser, LexborNode

from sources.tables.shapes import LIST_MARK, TOP_LIST, Shape, column_name
from wrappers.page.markup import decode_attribute
from wrappers.page.visible import visible
from wrappers.tree import PLAIN, Record

Thing: TypeAlias = dict[str, Any]

_NAMES = ("text", "@value", "value", "name", "url", "contentUrl", "@id")
"""The first of these that an object has stands for it."""
_LINKS = ("url", "contentUrl")
_POSTAL = ("streetAddress", "addressLocality", "addressRegion", "postalCode", "addressCountry")
_IDENTITY = ("name", "title", "headline", "startDate")
"""Two objects that differ in one of these are two things."""
_SUBTYPES = {
    "Event": ("Festival", "Hackathon", "CourseInstance"),
    "Article": ("BlogPosting", "SocialMediaPosting", "DiscussionForumPosting"),
}
"""Those whose names do not end in their type's."""
_WRAPPING = ("itemListElement", "@list", "@set", "item")
_ABOUT_THE_PAGE = ("@graph", "mainEntity")
_VALUE_ATTRIBUTES = (
    dict.fromkeys(("a", "area", "link"), "href")
    | dict.fromkeys(("img", "audio", "video", "source", "track", "iframe", "embed"), "src")
    | {"object": "data", "time": "datetime", "data": "value", "meter": "value"}
)
_BETWEEN = re.compile(r"(?:<!\[CDATA\[|<!--|-->|//[^\n{]*|/\*(?s:.*?)\*/|[\s;,>\]}])*")
"""What sites put around and between the values of a script: comments, and a sign too many."""
_TAG = re.compile(r"</[a-z][a-z0-9]*>|<(?:br|p|li|hr|img|div|span|a(?= ))\b[^<>]*>|<!--", re.IGNORECASE)
_decode = json.JSONDecoder(
    parse_int=str, parse_float=str, parse_constant=lambda _: None, strict=False
).raw_decode


class _Shown(str):
    """Text as the page shows it, with no markup or entities left to read."""

    __slots__ = ()


def parse(text: str, wanted: str | list[str]) -> tuple[Record, Shape]:
    """Give a page's record and its shape. `[TYPE]` asks for all such things, and `TYPE` for the page's own.

    Raises ValueError if the page has none, or several where one is asked for.
    """
    kind = _term(wanted[0] if isinstance(wanted, list) else wanted)
    try:
        return _parsed(LexborHTMLParser(text), kind[:1].upper() + kind[1:], is_list=isinstance(wanted, list))
    except RecursionError:
        raise ValueError("its data is nested too deeply") from None


def _parsed(tree: LexborHTMLParser, kind: str, *, is_list: bool) -> tuple[Record, Shape]:
    documents, broken = _documents(tree)
    microdata = [_item(node, tree) for node in tree.css("[itemscope]") if not _is_property(node)]
    known = _by_id(documents)
    stated, marked = (_of_kind(each, kind, known, is_list) for each in (documents, microdata))
    # Microdata mostly repeats the JSON-LD, and less fully.
    found = max(stated, marked, key=len) if is_list else stated or marked
    found.sort(key=lambda thing: 0 if is_list else -len(thing))
    for script, error in broken:
        if not found or (_may_state(script, kind) and (is_list or not _is_named_in(script, found[0]))):
            near = " ".join(script[max(error.pos - 30, 0) : error.pos + 10].split())
            raise ValueError(f"it has JSON-LD that is not valid JSON, near {near!r}")
    if not found:
        kinds = dict.fromkeys(each for thing in _things([documents, microdata]) for each in _kinds(thing))
        only = f", only {', '.join(list(kinds)[:8])}" if kinds else ""
        raise ValueError(f"it states no {kind}{only}")
    shape: Shape = {}
    if is_list:
        return {TOP_LIST: [_record(thing, known, shape) for thing in found]}, {TOP_LIST: shape}
    first, *others = found
    if rivals := [each for each in others if 2 * len(each) > len(first) and _differ(first, each)]:
        raise ValueError(
            f"it states {len(rivals) + 1} of the type {kind}. For a row of each, write `jsonld: [{kind}]`"
        )
    return _record(first, known, shape), shape


def _documents(tree: LexborHTMLParser) -> tuple[list[Any], list[tuple[str, json.JSONDecodeError]]]:
    """Give the values of the JSON-LD scripts, and the scripts that cannot be read to their end."""
    documents, broken = [], []
    for node in tree.css("script"):
        if "ld+json" in (node.attributes.get("type") or "").lower():
            try:
                documents += list(_loaded(node.text()))
            except json.JSONDecodeError as error:
                broken.append((node.text(), error))
    return documents, broken


def _loaded(script: str) -> Iterator[Any]:
    at = 0
    while (gap := _BETWEEN.match(script, at)) and gap.end() < len(script):
        data, at = _decode(script, gap.end())
        yield data


def _may_state(script: str, kind: str) -> bool:
    return any(re.search(rf"{re.escape(each)}\\?[\"'&]", script) for each in (kind, *_SUBTYPES.get(kind, ())))


def _is_named_in(script: str, thing: Thing) -> bool:
    return any(name in _text(script) for name in _identity(thing).values())


def _identity(thing: Thing) -> dict[str, str]:
    return {key: text for key in _IDENTITY if (text := _joined(thing.get(key), {}))}


def _differ(one: Thing, other: Thing) -> bool:
    """Where they have no name in common, any property tells."""
    own, theirs = _identity(one), _identity(other)
    if shared := own.keys() & theirs.keys():
        return any(own[key] != theirs[key] for key in shared)
    return any(one[key] != other[key] for key in one.keys() & other.keys() if key[:1] != "@")


def _by_id(documents: list[Any]) -> dict[str, Thing]:
    """Some sites give each thing of a list the same `@id`. The first keeps it."""
    known: dict[str, Thing] = {}
    for thing in _things(documents):
        if isinstance(name := thing.get("@id"), str) and name and not _differ(known.get(name, {}), thing):
            known[name] = known.get(name, {}) | thing
    return known


def _term(name: str) -> str:
    """`Recipe`, of `https://schema.org/Recipe` or `schema:Recipe`."""
    return re.split(r"[/:#]", name.strip().rstrip("/"))[-1]


def _kinds(thing: Thing) -> list[str]:
    return [_term(each) for each in _listed(thing.get("@type")) if isinstance(each, str)]


def _name(key: str) -> str:
    """Sites differ in a property's letter case, and SQL does not tell such names apart."""
    return column_name(_term(key)).lower()


def _listed(held: Any) -> list[Any]:
    return [each for part in held for each in _listed(part)] if isinstance(held, list) else [held]


def _things(data: Any, within: tuple[str, ...] | None = None) -> Iterator[Thing]:
    """Yield the objects, at any depth or only under some keys."""
    for thing in (each for each in _listed(data) if isinstance(each, dict)):
        yield thing
        yield from _things([held for key, held in thing.items() if within is None or key in within], within)


def _of_kind(data: Any, kind: str, known: dict[str, Thing], is_list: bool) -> list[Thing]:
    """A `MusicEvent` is an `Event`. What the page is about goes before what that only mentions."""
    endings = (kind, *_SUBTYPES.get(kind, ()))
    for within in (None,) if is_list else (_ABOUT_THE_PAGE, None):
        things = [
            _resolved(thing, known)
            for thing in _things(data, within)
            if any(each.endswith(endings) or each.lower() == kind.lower() for each in _kinds(thing))
        ]
        if things := [thing for thing in things if any(key[:1] != "@" for key in thing)]:
            return list({json.dumps(thing, sort_keys=True): thing for thing in things}.values())
    return []


def _resolved(thing: Thing, known: dict[str, Thing]) -> Thing:
    whole = known.get(str(thing.get("@id")), {})
    return thing if _differ(whole, thing) else whole | thing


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
        row = {
            _name(key): text
            for key, text in texts.items()
            if (key != name or key in _LINKS) and key[:1] != "@"
        }
        row = row | dict(_parts(each, known))
        own = _postal(each) or (texts[name] if name else "")
        yield from [row | ({PLAIN: own} if own else {})] if row or own else []


def _parts(thing: Thing, known: dict[str, Thing]) -> Iterator[tuple[str, str]]:
    """An inner object with no name or link, such as an address or a range, is only its properties."""
    for key, held in thing.items():
        inner = [_resolved(each, known) for each in _listed(held) if isinstance(each, dict)]
        inner = [each for each in inner if _postal(each) or each.keys().isdisjoint(("name", "text", *_LINKS))]
        for part in dict.fromkeys(part for each in inner for part in each if part not in _NAMES):
            if "@" not in (key[:1], part[:1]) and (
                text := _joined([each.get(part) for each in inner], known)
            ):
                yield f"{_name(key)}_{_name(part)}", text


def _postal(thing: Thing) -> str:
    """An address as other sites write it in one text. A place with a name is not one."""
    is_address = "name" not in thing or "PostalAddress" in _kinds(thing)
    return ", ".join(
        filter(None, (_joined(thing[key], {}) for key in _POSTAL if is_address and key in thing))
    )


def _joined(held: Any, known: dict[str, Thing]) -> str:
    things = (_resolved(each, known) if isinstance(each, dict) else {"text": each} for each in _listed(held))
    texts = (
        _postal(thing) or next(filter(None, (_text(thing.get(key)) for key in _NAMES)), "")
        for thing in things
    )
    return "\n".join(filter(None, texts))


def _text(value: Any) -> str:
    """Sites write plain text, HTML, or HTML that is escaped once more. A `<` alone is no markup."""
    if isinstance(value, bool):
        return str(value).lower()
    if not isinstance(value, str):
        return ""
    if not isinstance(value, _Shown):
        # In an attribute, as in a link, `&copy=1` is no entity.
        plain = value if _TAG.search(value) else decode_attribute(value)
        value = visible(plain) if _TAG.search(plain) else plain
    return re.sub(r"^https?://schema\.org/", "", " ".join(value.split()))


def _record(thing: Thing, known: dict[str, Thing], shape: Shape) -> Record:
    record: Record = {}
    for key, held in thing.items():
        name = _name(key)
        if key.startswith("@") or name in record or not (rows := list(_values(held, known))):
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


def _item(scope: LexborNode, tree: LexborHTMLParser, within: tuple[int, ...] = ()) -> Thing:
    """Write an item of microdata as JSON-LD would."""
    thing: Thing = {"@type": (scope.attributes.get("itemtype") or "").split()}
    ids, within = (scope.attributes.get("itemref") or "").split(), (*within, scope.mem_id)
    referred = [node for node in tree.css("[id]") if node.id in ids] if ids else []
    stack, seen = [*scope.iter(), *referred][::-1], set(within)
    while stack:
        if (node := stack.pop()).mem_id in seen:
            continue
        seen.add(node.mem_id)
        is_item = "itemscope" in node.attributes
        for name in (node.attributes.get("itemprop") or "").split():
            thing.setdefault(name, []).append(_item(node, tree, within) if is_item else _property(node, name))
        stack += [] if is_item else list(node.iter())[::-1]
    return {key: held[0] if len(held) == 1 else held for key, held in thing.items()}


def _property(node: LexborNode, name: str) -> str:
    """A name that is written on a link is the link's text."""
    if content := node.attributes.get("content"):
        return content
    is_name = node.tag == "a" and name in _IDENTITY
    own = None if is_name else node.attributes.get(_VALUE_ATTRIBUTES.get(node.tag or "", ""))
    return _Shown(own or visible(node.inner_html or ""))
