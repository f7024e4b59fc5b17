"""Repeated records: the runs of like things in a page or a row that could be a list.

Every run is found here, however poor. One who knows what the list holds tries them all (`runs_in`).
One who does not takes those that look like records by themselves (`record_runs`).
"""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

from wrappers.page.captions import as_caption
from wrappers.page.elements import Element, lines_of, stretch
from wrappers.page.markup import BLOCKS, HEADINGS

MIN_RECORDS = 3
_REACH = 5
"""How many levels above its rows a list that comes in sections may begin."""
_LONGEST_LINE = 300
_MOST_SECTIONS = 30
_LEADS = 4
"""How many kinds of child are tried as the start of a row: the first ones, and the commonest."""
_SEPARATOR = re.compile(r"[,;] | [|/·•] ")


class _Likeness(NamedTuple):
    """What the rows of a run have in common. `way` has the tags between them and the run's scope."""

    by: str
    name: Hashable = None
    way: tuple[str, ...] = ()


def runs_in(parent: Element) -> dict[Hashable, list[Element]]:
    """Key each run so that the same run in another page or row has the same key."""
    found: dict[Hashable, list[Element]] = {}
    counts: Counter[Hashable] = Counter()
    for (scope, likeness), rows in _runs(parent, parent.walk(), _LEADS).items():
        place = () if scope is parent else tuple(each.kind for each in scope.lineage(2) if each is not parent)
        counts[place, likeness] += 1
        if rows:
            found[place, likeness, counts[place, likeness]] = rows
    return found


def record_runs(root: Element, elements: Iterable[Element]) -> list[list[Element]]:
    """List the runs among some elements, each cut down to the rows that are built alike."""
    found: dict[Hashable, list[Element]] = {}
    for (scope, (by, _, way)), rows in _runs(root, elements, 2 * _LEADS).items():
        if len(rows) < MIN_RECORDS or scope.tag in ("tr", "thead"):
            continue
        if by == "lead":
            # A cut at a record's second part pairs it with the next one's first, and loses the last.
            found[scope] = max(found.get(scope, []), _alike_stretches(rows), key=len)
        elif by == ("parent" if way else "tag"):
            if way and len({(row.parent, row.kind) for row in rows}) == len(rows):
                continue  # One of a kind in each parent is a field.
            rows = _alike_elements([row for row in rows if row.text])
            found[tuple(rows)] = rows
    return [rows for rows in found.values() if len(rows) >= MIN_RECORDS]


def _runs(
    top: Element, elements: Iterable[Element], most_leads: int
) -> dict[tuple[Element, _Likeness], list[Element]]:
    runs: dict[tuple[Element, _Likeness], list[Element]] = defaultdict(list)
    for element in elements:
        if element is not top and (element.size or element.tag in ("a", "img")):
            for membership in _memberships(element, top):
                runs[membership].append(element)
        if len(element.content) > 1 or element.tag == "pre":
            runs.update(((element, likeness), rows) for likeness, rows in _cuts(element, most_leads))
        if 0 < element.size < _LONGEST_LINE and not element.in_script:
            runs[element, _Likeness("commas")] = _separated(element)
    return runs


def _memberships(element: Element, top: Element) -> Iterator[tuple[Element, _Likeness]]:
    above = element.lineage(_REACH + 1)[1:]
    way: tuple[str, ...] = ()
    for scope in above:
        scope = top if top.tag == "" and scope is top.parent else scope  # a stretch stands in for its parent
        yield scope, _Likeness("tag", element.tag, way)
        if way:
            yield scope, _Likeness("parent", (above[0].kind, element.tag), way)
        for name in element.classes[:2]:
            yield scope, _Likeness("class", (element.tag, name))
        if scope is top or scope.tag == "script":
            return
        way = (*way, scope.tag)


def _cuts(element: Element, most_leads: int) -> Iterator[tuple[_Likeness, list[Element]]]:
    """Cut an element into lines, from each child of a kind to the next, and at its headings."""
    content, children = element.content, element.children
    if len(lines := lines_of(element)) > 1:
        yield _Likeness("lines"), lines
    kinds = Counter(child.kind for child in children)
    if len(kinds) > 1 or any(isinstance(part, str) and part.strip() for part in content):
        repeated = [kind for kind, count in kinds.items() if count > 1]
        for kind in dict.fromkeys(
            repeated[:most_leads] + sorted(repeated, key=lambda k: -kinds[k])[:most_leads]
        ):
            leads = {n: part for n, part in enumerate(content) if _kind(part) == kind}
            rows = [
                stretch(element, content[lo:hi], lead.before)
                for (lo, hi), lead in zip(pairwise([*leads, len(content)]), leads.values(), strict=True)
                if isinstance(lead, Element)
            ]
            yield _Likeness("lead", kind), rows
    yield from _row_groups(element, most_leads)
    heads = [at for at, child in enumerate(children) if child.tag in HEADINGS]
    for at in heads if len(heads) <= _MOST_SECTIONS else ():
        end = next((n for n in heads if n > at and children[n].tag <= children[at].tag), len(children))
        under = [child for child in children[at + 1 : end] if child.size and child.tag not in HEADINGS]
        for tag, count in Counter(child.tag for child in under).items():
            if count > 1:
                name = as_caption(children[at].text), tag
                yield _Likeness("heading", name), [child for child in under if child.tag == tag]


def _row_groups(element: Element, most_leads: int) -> Iterator[tuple[_Likeness, list[Element]]]:
    """Cut a table whose records take several rows, from each row with certain cells to the next."""
    starts: dict[Hashable, list[int]] = defaultdict(list)
    for at, row in enumerate(element.content if element.tag in ("table", "tbody") else ()):
        if isinstance(row, Element) and row.tag == "tr" and row.size:
            starts[tuple((cell.kind, cell.attribute("colspan")) for cell in row.children)].append(at)
    total = sum(map(len, starts.values()))
    leads = [(cells, own) for cells, own in starts.items() if MIN_RECORDS <= len(own) <= total * 2 / 3]
    for cells, own in leads[:most_leads]:
        spans = pairwise([*own, len(element.content)])
        yield _Likeness("cells", cells), [stretch(element, element.content[lo:hi]) for lo, hi in spans]


def _separated(element: Element) -> list[Element]:
    """Cut `Cards: Visa, Amex` into its values."""
    own = " ".join("".join(part for part in element.content if isinstance(part, str)).split())
    caption, _, values = own.rpartition(": ")
    before = caption or (element.children[0].text if element.children else element.before)
    return [stretch(element, [part], before) for part in _SEPARATOR.split(values) if part]


def _alike_elements(rows: list[Element]) -> list[Element]:
    """Keep those with the commonest class, and those built like them, since classes vary from row to row."""
    if len(rows) < MIN_RECORDS or _is_prose(rows) or rows[0].tag in ("td", "th"):
        return []
    if rows[0].tag == "tr":
        widths = {row: len(at.grid.rows[at.row].slots) for row in rows if (at := row.position)}
        width = max(set(widths.values()), key=list(widths.values()).count, default=0)
        return [row for row in widths if widths[row] == width and not is_beside_records(row)]
    outlines = {row: tuple(each.tag for each in row.children) for row in rows}
    usual, count = Counter(outlines.values()).most_common(1)[0]
    name, holders = (Counter(name for row in rows for name in row.classes).most_common(1) or [("", 0)])[0]
    if rows[0].tag == "li" or holders < MIN_RECORDS:
        return rows
    is_telling = bool(usual) and count * 2 > len(rows)
    return [row for row in rows if name in row.classes or (is_telling and outlines[row] == usual)]


def is_beside_records(row: Element) -> bool:
    """Say whether an element is a table's header, title or total."""
    return bool(row.tag not in ("td", "th") and (at := row.position) and not at.grid.is_record(at.row))


def _is_prose(rows: list[Element]) -> bool:
    if rows[0].tag == "p":
        return sum(not row.children and not row.classes for row in rows) * 2 > len(rows)
    around = rows[0].parent.content if rows[0].parent and rows[0].tag not in BLOCKS else ()
    return any(isinstance(part, str) and len(part.split()) > 3 for part in around)


def _alike_stretches(rows: list[Element]) -> list[Element]:
    """If most have one outline, cut each down to that."""
    parts = [[part for part in row.content if isinstance(part, Element) or part.strip()] for row in rows]
    outlines = [tuple(map(_kind, each)) for each in parts]
    usual, count = Counter(outlines).most_common(1)[0]
    tags = [kind.partition(".")[0] for kind in usual]
    if len(usual) < 2 or (tags[0] not in BLOCKS and tags[-1] not in BLOCKS):
        return []
    if tags[0] in HEADINGS or tags[0] == "dt":  # What follows a heading may come in any number.
        kinds, count = Counter(map(frozenset, outlines)).most_common(1)[0]
        kept = [[part for part in each if _kind(part) in kinds] for each in parts]
    else:
        while len(tags) > 1 and tags[-1] in ("br", "hr"):  # The last record may lack its separator.
            tags.pop()
        fits = [at for at, outline in enumerate(outlines) if outline[: len(tags)] == usual[: len(tags)]]
        kept = [each[: len(tags)] for each in parts[fits[0] : fits[-1] + 1]]
    parent = rows[0].parent
    spaced = ([piece for part in each for piece in (part, " ")] for each in kept)
    return [stretch(parent, each) for each in spaced] if parent and count * 2 > len(rows) else []


def _kind(part: Element | str) -> str:
    return "" if isinstance(part, str) else part.kind
