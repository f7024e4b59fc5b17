"""What a page says of itself in JSON-LD."""

import json
from collections.abc import Iterator
from typing import Any

from wrappers.labelling.structure.found import Column, rows_of
from wrappers.labelling.structure.names import identifier
from wrappers.page.elements import Element
from wrappers.page.visible import visible
from wrappers.tree import Record

_ABOUT_THE_SITE = frozenset(
    {"WebSite", "WebPage", "BreadcrumbList", "ImageObject", "VideoObject", "SiteNavigationElement"}
    | {"Organization", "NewsMediaOrganization", "Person", "FAQPage", "Comment"}
)
_PASSED_OVER = frozenset(
    {"mainEntityOfPage", "isPartOf", "potentialAction", "publisher", "sameAs", "logo", "image", "video"}
    | {
        "thumbnailUrl",
        "review",
        "comment",
        "articleBody",
        "bestRating",
        "worstRating",
        "position",
        "speakable",
    }
)
_MAX_DEPTH = 3


def main_entity(root: Element) -> Record:
    """The fields and lists of the thing that the page's JSON-LD says most about."""
    records = []
    for script in root.walk():
        if script.tag != "script" or script.attribute("type").lower() != "application/ld+json":
            continue
        text = root.source[script.start + len(script.markup) : script.end].rpartition("</")[0]
        try:
            data = json.loads(text, parse_int=str, parse_float=str, strict=False)
            records += [_record(entity, 0) for entity in _entities(data)]
        except (ValueError, RecursionError):  # many sites publish broken JSON-LD; the page still counts
            continue
    return max(records, key=len, default={})


def _entities(data: Any) -> Iterator[dict[str, Any]]:
    if isinstance(data, list):
        for each in data:
            yield from _entities(each)
    elif isinstance(data, dict):
        yield from _entities([data.get("@graph"), data.get("mainEntity")])
        types = data.get("@type")
        if types and _ABOUT_THE_SITE.isdisjoint(map(str, types if isinstance(types, list) else [types])):
            yield data


def _record(entity: dict[str, Any], depth: int) -> Record:
    record: Record = {}
    for key, value in entity.items():
        name = identifier(key)
        if not name or key.startswith("@") or key in _PASSED_OVER or depth > _MAX_DEPTH:
            continue
        if isinstance(value, list) and len(value) == 1:
            value = value[0]
        if isinstance(value, str) and (text := visible(value)):
            if text.isdigit() or text not in record.values():  # a headline repeats the name
                record.setdefault(name, text)
        elif isinstance(value, list) and (rows := _rows(value, depth + 1)):
            record.setdefault(name, rows)
        elif isinstance(value, dict):
            inner = _record(value, depth + 1)
            if isinstance(inner.get("name"), str) and key != "item":  # an author or a brand
                inner = {name: inner["name"]}
            for inner_name, held in inner.items():
                record.setdefault(
                    f"{name.rstrip('_')}_{inner_name}"
                    if inner_name in ("url", "description")
                    else inner_name,
                    held,
                )
    return record


def _rows(items: list[Any], depth: int) -> list[Any]:
    if all(isinstance(item, str) for item in items):
        return [text for item in items if (text := visible(item))]
    records = [record for item in items if isinstance(item, dict) and (record := _record(item, depth))]
    if records and all(
        isinstance(record.get("text"), str) for record in records
    ):  # steps, with an anchor each
        return [record["text"] for record in records]
    columns = []
    for name in dict.fromkeys(name for record in records for name in record):
        values = [record.get(name) for record in records]
        shapes = {_shape(value) for value in values if value}
        if len(shapes) == 1:
            columns.append(Column(name, values if shapes == {"text"} else [value or [] for value in values]))
    return [row for row in rows_of(columns) if row]


def _shape(value: Any) -> str:
    return "text" if isinstance(value, str) else type(value[0]).__name__
