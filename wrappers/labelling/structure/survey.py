"""What a page holds, going by its tables, repeated records, captions and script data."""

import re
from collections.abc import Iterable, Iterator, Sequence

from wrappers.labelling.structure.columns import table_lists
from wrappers.labelling.structure.found import FoundList
from wrappers.labelling.structure.linked_data import main_entity
from wrappers.labelling.structure.names import declared, distinct
from wrappers.labelling.structure.records import records_in
from wrappers.labelling.structure.sections import with_headings
from wrappers.labelling.structure.subject import captioned_values, own_values
from wrappers.page.app_data import FRAMEWORKS, app_markup, framework_of
from wrappers.page.builder import parse
from wrappers.page.elements import Element
from wrappers.page.inert import as_shown
from wrappers.page.noise import Noise
from wrappers.page.repeats import MIN_RECORDS, record_runs
from wrappers.page.whole import whole_tree
from wrappers.tree import Record

NEXT_PAGE = "next_page"
"""The field that holds the link to the following page, where there is one."""

_CAPTIONS_BESIDE_LISTS = 3  # fewer are remarks, such as `Sort by: date`
_MAX_LISTS = 3
_MAX_TABLES = 8
_MIN_SHARE = 0.3  # of the best list's weight
_MIN_BESIDE_FIELDS = 150  # on a page about one thing, a lighter list is a menu
_UNSEEN = frozenset({"head", "script", "style", "noscript", "iframe", "object", "datalist"})
_FURNITURE = _UNSEEN | {"nav", "aside", "dialog", "select", "svg", "textarea"}
_FURNITURE_ROLES = frozenset({"navigation", "banner", "contentinfo", "complementary", "menu", "dialog"})
_FURNITURE_NAME = re.compile(
    r"(?:^|[\s_-])(?:nav|navbar|navigation|submenu|dropdown|breadcrumbs?|pagination|pager|footer|sidebar"
    r"|share|sharing|social|cookies?|modal|related|comments)(?:$|[\s_-])",
    re.IGNORECASE,
)
_FOLDED = re.compile(r"\btabs?[-_]*(?:pane|content)|accordion|until-found", re.IGNORECASE)
_NEXT = re.compile(
    r"(?:(?:go to )?next(?: page)?|older(?: posts| entries)?|weiter|nächste(?: seite)?|(?:page )?suivante?"
    r"|siguiente|próxim[oa]|successiva|volgende|次へ|下一页)\s*[>›»→]*|[>›→]",
    re.IGNORECASE,
)


def survey(html: str, *, paging: bool = False) -> Record:
    """All that a page seems to hold, with every row of each list; empty if nothing is found.

    With `paging`, a list's link to its next page is a field too.
    """
    root = whole_tree(as_shown(html), json_only=True)
    content = list(root.walk(_is_content))
    titles = [each for each in content if each.tag == "h1" and each.text]

    tables = [with_headings(found) or found for found in table_lists(root, content)]
    stated, in_tables = main_entity(root), _elements_in(tables)
    in_tables |= {item.parent for found in tables for item in found.items if item.parent}
    captioned = captioned_values(each for each in content if each not in in_tables)
    holders = {each.holder for each in captioned}
    read = in_tables | {each for holder in holders if holder.tag == "dd" for each in holder.lineage(2)}
    records = [
        found
        for found in _lists_among(root, [each for each in content if each not in read])
        if not _is_of_captions(found.items, holders)
        and not (len(titles) == 1 and titles[0] in _elements_in([found]))  # the parts of a page
    ]
    if any(isinstance(held, list) and len(held) >= MIN_RECORDS for held in stated.values()):
        records = []  # the page has said which lists are its own
    has_fields = bool(stated) or len(captioned) >= _CAPTIONS_BESIDE_LISTS
    lists = _best_lists([*tables, *records], _MIN_BESIDE_FIELDS if has_fields else 0)

    in_lists = _elements_in(lists)
    title = next((each for each in titles if each not in in_lists), None)
    own = own_values(title, [each for each in content if each not in in_lists], lists) if title else []
    beside = [each for each in captioned if each.holder not in in_lists]
    own += beside if len(beside) >= (_CAPTIONS_BESIDE_LISTS if (lists or stated) and not own else 1) else []
    fields = dict(stated)
    for name, text, _ in own:
        if name not in fields and text not in fields.values():
            fields[name] = text
    if not fields and all(not found.is_table and found.weight() < _MIN_BESIDE_FIELDS for found in lists):
        fields, lists = _shipped_data(root, lists)
    if title and (fields or not lists) and fields.keys().isdisjoint(("title", "name", "headline")):
        fields = {"title": title.text} | fields

    named = [*fields.items(), *((found.name, found.rows()) for found in lists)]
    if paging and lists and (link := next_link(root, in_lists)):
        named.insert(0, (NEXT_PAGE, link))
    return dict(zip(distinct(name for name, _ in named), (held for _, held in named), strict=True))


def _is_content(element: Element) -> bool:
    """Say that an element is no menu, footer or the like, and is not hidden."""
    if element.tag in _FURNITURE:
        return False
    # A class such as `has-sidebar` also stands on elements that wrap the whole page.
    if element.tag == "main" or 2 * element.size >= element.root.size or element.position:
        return True
    if element.tag in ("header", "footer"):
        return any(each.tag in ("article", "main", "section") for each in element.lineage(200))
    names = f"{element.attribute('id')} {element.attribute('class')}"
    is_named = element.attribute("role") in _FURNITURE_ROLES or _FURNITURE_NAME.search(names)
    return not is_named and (element.noise is not Noise.HIDDEN or _is_folded(element))


def _is_folded(element: Element) -> bool:
    """Say whether a hidden element is a tab or a section that a click opens."""
    said = f"{element.attribute('role')} {element.attribute('class')} {element.attribute('hidden')}"
    return bool(_FOLDED.search(said))


def _lists_among(root: Element, elements: Sequence[Element]) -> list[FoundList]:
    read = filter(None, map(records_in, record_runs(root, elements)))
    found = [each for each in map(with_headings, read) if each and each.weight()]
    # The sections of a list are no records, unless they say much more than it does.
    wholes = [(set(each.items), each.weight()) for each in found if each.in_sections]
    return [
        each
        for each in found
        if not any(
            items.isdisjoint(each.items) and 2 * weight > each.weight() and items <= _elements_in([each])
            for items, weight in wholes
        )
    ]


def _shipped_data(root: Element, shown: list[FoundList]) -> tuple[Record, list[FoundList]]:
    """The lists in the data that scripts build a page from or, failing those, its fullest object."""
    trees = list(_data_trees(root))
    found = [
        each
        for tree in trees
        for items in record_runs(tree, tree.walk())
        if len({item.parent for item in items}) == 1
        and all(item.tag == "item" and {part.tag for part in item.children} == {"member"} for item in items)
        and (each := records_in(items))
    ]
    lists = _best_lists([*shown, *found], 0)
    objects = [
        {
            name: part.text
            for part in each.children
            if (name := declared(part)) and part.text and not part.has_block
        }
        for tree in (() if lists else trees)
        for each in tree.walk()
    ]
    fullest: Record = max(objects, key=lambda each: sum(min(40, len(v)) for v in each.values()), default={})
    return fullest if len(fullest) >= _CAPTIONS_BESIDE_LISTS else {}, lists


def _data_trees(root: Element) -> Iterator[Element]:
    for script in root.walk(lambda each: not each.in_script or each.tag == "script"):
        if script.attribute("type") == "application/json" and not framework_of(script.markup):
            yield script
    for framework in FRAMEWORKS:
        tree = parse(app_markup(root.source, framework))
        for element in tree.walk():
            element.in_script = True
        yield tree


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
        if taken.isdisjoint(inside) and not any(_heads(each, other) for other in chosen):
            chosen.append(each)
            taken |= inside
            if each.is_table:  # beside a table, a list must be more than it to be worth a look
                floor = max(floor, weight)
    return chosen


def _heads(found: FoundList, other: FoundList) -> bool:
    """Say whether a list holds only the headings that another list has as a field."""
    headings = [set(column.values) for column in other.columns if column.is_heading]
    return len(found.columns) == 1 and set(map(str, found.columns[0].values)) in headings


def _is_of_captions(items: list[Element], holders: set[Element]) -> bool:
    """`Pages: 320`, `ISBN: 978…` and so on are fields of the page, although they are built alike."""
    return sum(not holders.isdisjoint(item.walk()) for item in items) * 2 > len(items)


def _elements_in(lists: Iterable[FoundList]) -> set[Element]:
    return {element for found in lists for item in found.items for element in item.walk()}


def next_link(root: Element, in_lists: set[Element]) -> str | None:
    def says_next(link: Element) -> bool:
        words = (link.text, link.attributes.get("aria-label", ""), link.attributes.get("title", ""))
        return "next" in link.attributes.get("rel", "").lower().split() or any(map(_NEXT.fullmatch, words))

    links = {
        each.link
        for each in root.walk()
        if each.tag == "a" and each.link and each not in in_lists and says_next(each)
    }
    return links.pop() if len(links) == 1 else None
