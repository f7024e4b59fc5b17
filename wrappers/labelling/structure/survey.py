"""What a page holds, going by its tables, repeated records, captions and JSON-LD."""

import re
from collections.abc import Iterable

from wrappers.labelling.structure.captions import captioned_values
from wrappers.labelling.structure.elements import Element, body_of, content_of, parse
from wrappers.labelling.structure.found import FoundList
from wrappers.labelling.structure.linked_data import main_entity
from wrappers.labelling.structure.names import distinct
from wrappers.labelling.structure.records import repeated_records
from wrappers.labelling.structure.siblings import MIN_ITEMS
from wrappers.labelling.structure.tables import headed_table
from wrappers.tree import Record

NEXT_PAGE = "next_page"
"""The field that holds the link to the following page, where there is one."""

_CAPTIONS_BESIDE_LISTS = 3  # fewer are remarks, such as `Sort by: date`
_MAX_LISTS = 3
_MAX_TABLES = 8
_MIN_SHARE = 0.3  # of the best list's weight
_MIN_BESIDE_FIELDS = 150  # on a page about one thing, a lighter list is a menu
_NEXT = re.compile(
    r"(?:(?:go to )?next(?: page)?|older(?: posts| entries)?|weiter|nächste(?: seite)?|(?:page )?suivante?"
    r"|siguiente|próxim[oa]|successiva|volgende|次へ|下一页)\s*[>›»→]*|[>›→]",
    re.IGNORECASE,
)


def survey(html: str, *, paging: bool = False) -> Record:
    """All that a page seems to hold, with every row of each list; empty if nothing is found.

    With `paging`, a list's link to its next page is a field too.
    """
    document = parse(html)
    body = body_of(document)
    content = list(content_of(body))

    tables = {each: table for each in content if each.tag == "table" and (table := headed_table(each))}
    stated = main_entity(document)
    in_tables = _elements_in(tables.values())
    captioned = captioned_values(each for each in content if each not in in_tables)
    holders = {each.holder for each in captioned}
    read = {part for table in tables for part in (table, *table.children)}
    read |= {each for each in content if each.tag == "dl" and _is_of_captions(each.children[1::2], holders)}
    records = [
        found
        for each in content
        if each not in read
        for found in repeated_records(each)
        if not _is_of_captions(found.items, holders)
    ]
    if any(isinstance(held, list) and len(held) >= MIN_ITEMS for held in stated.values()):
        records = []  # the page has said which lists are its own
    has_fields = bool(stated) or len(captioned) >= _CAPTIONS_BESIDE_LISTS
    lists = _best_lists([*tables.values(), *records], _MIN_BESIDE_FIELDS if has_fields else 0)

    in_lists = _elements_in(lists)
    fields = dict(stated)
    own = [each for each in captioned if each.holder not in in_lists]
    if len(own) >= (_CAPTIONS_BESIDE_LISTS if lists or stated else 1):
        fields |= {
            name: value for name, value, _ in own if name not in fields and value not in fields.values()
        }
    headings = [each.text for each in content if each.tag == "h1" and each.text and each not in in_lists]
    if headings and (fields or not lists) and fields.keys().isdisjoint(("title", "name", "headline")):
        fields = {"title": headings[0]} | fields

    named = [*fields.items(), *((found.name, found.rows()) for found in lists)]
    if paging and lists and (link := _next_link(body, in_lists)):
        named.insert(0, (NEXT_PAGE, link))
    return dict(zip(distinct(name for name, _ in named), (held for _, held in named), strict=True))


def _best_lists(found: Iterable[FoundList], least: float) -> list[FoundList]:
    """The weightiest lists that do not overlap. A header row is good evidence, so tables come first."""
    weights = [(each.weight(), each) for each in found]
    best = max((weight for weight, _ in weights), default=0)
    chosen: list[FoundList] = []
    taken: set[Element] = set()
    floor = max(least, best * _MIN_SHARE)
    for weight, each in sorted(weights, key=lambda pair: (not pair[1].is_table, -pair[0])):
        if len(chosen) >= (_MAX_TABLES if each.is_table else _MAX_LISTS):
            continue
        if not each.is_table and (weight < floor or not weight):
            continue
        inside = _elements_in([each])
        if taken.isdisjoint(inside):
            chosen.append(each)
            taken |= inside
            if each.is_table:  # beside a table, a list must be more than it to be worth a look
                floor = max(floor, weight)
    return chosen


def _is_of_captions(items: list[Element], holders: set[Element]) -> bool:
    """`Pages: 320`, `ISBN: 978…` and so on are fields of the page, although they are built alike."""
    return sum(not holders.isdisjoint(item.walk()) for item in items) * 2 > len(items)


def _elements_in(lists: Iterable[FoundList]) -> set[Element]:
    return {element for found in lists for item in found.items for element in item.walk()}


def _next_link(body: Element, in_lists: set[Element]) -> str | None:
    def says_next(link: Element) -> bool:
        words = (link.text, link.attributes.get("aria-label", ""), link.attributes.get("title", ""))
        return "next" in link.attributes.get("rel", "").lower().split() or any(map(_NEXT.fullmatch, words))

    links = {each.link for each in body.walk() if each.link and each not in in_lists and says_next(each)}
    return links.pop() if len(links) == 1 else None
