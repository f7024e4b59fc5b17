"""The runs of like elements in a page or a row that could be a list."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator
from itertools import chain

from wrappers.labelling.known.slots import as_caption, lines_of, stretch
from wrappers.page.elements import Element
from wrappers.page.markup import HEADINGS

_REACH = 5
"""How many levels above its rows a list that comes in sections may begin."""
_LONGEST_LINE = 300
_MOST_SECTIONS = 30
_SEPARATOR = re.compile(r"[,;] | [|/·•] ")


def runs_in(parent: Element) -> dict[Hashable, list[Element]]:
    """Key each run so that the same run in another page or row has the same key."""
    runs: dict[tuple[Element, Hashable], list[Element]] = defaultdict(list)
    for element in parent.walk():
        if element is not parent and (element.size or element.tag in ("a", "img")):
            for scope, name in _memberships(element, parent):
                runs[scope, name].append(element)
        if len(element.content) > 1 or element.tag == "pre":
            for name, rows in chain(_stretches(element), _sections(element)):
                runs[element, name] = rows
        if 0 < element.size < _LONGEST_LINE and not element.in_script:
            runs[element, "commas"] = _separated(element)
    found: dict[Hashable, list[Element]] = {}
    counts: Counter[Hashable] = Counter()
    for (scope, name), rows in runs.items():
        place = () if scope is parent else tuple(each.kind for each in scope.lineage(2) if each is not parent)
        counts[place, name] += 1
        if rows:
            found[place, name, counts[place, name]] = rows
    return found


def _memberships(element: Element, top: Element) -> Iterator[tuple[Element, Hashable]]:
    above = element.lineage(_REACH + 1)[1:]
    way: tuple[str, ...] = ()
    for scope in above:
        scope = top if top.tag == "" and scope is top.parent else scope  # a stretch stands in for its parent
        yield scope, (way, element.tag)
        if way:
            yield scope, (way, above[0].kind, element.tag)
        for name in element.classes[:2]:
            yield scope, (element.tag, name)
        if scope is top or scope.tag == "script":
            return
        way = (*way, scope.tag)


def _stretches(element: Element) -> Iterator[tuple[Hashable, list[Element]]]:
    """Yield rows that are no elements: lines, and siblings from one lead to the next."""
    if len(lines := lines_of(element)) > 1:
        yield "lines", lines
    kinds = Counter(child.kind for child in element.children)
    if len(kinds) > 1 or any(isinstance(part, str) and part.strip() for part in element.content):
        for kind in [kind for kind, count in kinds.items() if count > 1][:4]:
            starts = [
                n for n, part in enumerate(element.content) if not isinstance(part, str) and part.kind == kind
            ]
            leads = [child for child in element.children if child.kind == kind]
            ends = [*starts[1:], len(element.content)]
            yield (
                ("from", kind),
                [
                    stretch(element, element.content[a:b], lead.before)
                    for a, b, lead in zip(starts, ends, leads, strict=True)
                ],
            )


def _sections(element: Element) -> Iterator[tuple[Hashable, list[Element]]]:
    """Yield like siblings from a heading to the next of its rank, where no element holds them."""
    children = element.children
    heads = [at for at, child in enumerate(children) if child.tag in HEADINGS]
    for at in heads if len(heads) <= _MOST_SECTIONS else ():
        end = next((n for n in heads if n > at and children[n].tag <= children[at].tag), len(children))
        kinds: dict[str, list[Element]] = defaultdict(list)
        for child in children[at + 1 : end]:
            if child.size and child.tag not in HEADINGS:
                kinds[child.tag].append(child)
        for tag, rows in kinds.items():
            if len(rows) > 1:
                yield ("under", as_caption(children[at].text), tag), rows


def _separated(element: Element) -> list[Element]:
    """Cut `Cards: Visa, Amex` into its values."""
    own = " ".join("".join(part for part in element.content if isinstance(part, str)).split())
    caption, _, values = own.rpartition(": ")
    before = caption or (element.children[0].text if element.children else element.before)
    return [stretch(element, [part], before) for part in _SEPARATOR.split(values) if part]
