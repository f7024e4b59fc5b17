"""Which of an element's children may be the items of a list."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from wrappers.labelling.structure.elements import Element
from wrappers.page.markup import BLOCKS, HEADINGS

MIN_ITEMS = 3
_MAX_LEADERS = 8
_Kind = tuple[str, str]


def sibling_groups(parent: Element) -> Iterator[list[Element]]:
    """Each group of items. An item made of several siblings is given an element of its own."""
    if len(parent.children) >= MIN_ITEMS and parent.tag not in ("tr", "thead"):
        yield from _alike(parent)
        if runs := _best_runs(parent):
            yield runs


def _alike(parent: Element) -> Iterator[list[Element]]:
    by_tag = defaultdict(list)
    for child in parent.children:
        if child.text:
            by_tag[child.tag].append(child)
    in_prose = any(isinstance(each, str) and len(each.split()) > 3 for each in parent.content)
    for tag, children in by_tag.items():
        is_prose = tag == "p" and sum(not each.children and not each.classes for each in children) * 2 > len(
            children
        )
        if (
            not is_prose
            and (tag in BLOCKS or not in_prose)
            and len(items := _of_one_kind(children)) >= MIN_ITEMS
        ):
            yield items


def _of_one_kind(children: list[Element]) -> list[Element]:
    """Those with the commonest class, and those built like them, since classes vary from row to row."""
    outlines = {child: tuple(each.tag for each in child.children) for child in children}
    usual, count = Counter(outlines.values()).most_common(1)[0]
    if children[0].tag == "tr":  # a row with other cells is a header, a footer or a spacer
        return [child for child in children if outlines[child] == usual]
    name, holders = (
        Counter(name for child in children for name in child.classes).most_common(1) or [("", 0)]
    )[0]
    if children[0].tag == "li" or holders < MIN_ITEMS:
        return children
    telling = bool(usual) and count * 2 > len(children)
    return [child for child in children if name in child.classes or (telling and outlines[child] == usual)]


def _best_runs(parent: Element) -> list[Element]:
    """Cut the children before each one of some kind, so that most of the runs between are built alike.

    Cutting at a record's second part pairs it with the next record's first. That loses a run at the
    end, so the cut that gives the most runs, and then the earliest, is the right one.
    """
    pieces = [each for each in parent.content if isinstance(each, Element) or each.strip()]
    counts = Counter(map(_kind, parent.children))
    leaders = {kind for kind, count in counts.most_common(_MAX_LEADERS) if count >= MIN_ITEMS}
    return max((_runs(pieces, leader) for leader in counts if leader in leaders), key=len, default=[])


def _runs(pieces: list[Element | str], leader: _Kind) -> list[Element]:
    starts = [at for at, each in enumerate(pieces) if _kind(each) == leader]
    runs = [pieces[start:end] for start, end in zip(starts, [*starts[1:], len(pieces)], strict=True)]
    usual, count = Counter(tuple(map(_kind, run)) for run in runs).most_common(1)[0]
    if len(usual) < 2 or (leader[0] not in BLOCKS and usual[-1][0] not in BLOCKS):
        return []
    if leader[0] in HEADINGS or leader[0] == "dt":  # what follows a heading may come in any number
        kinds, count = Counter(frozenset(map(_kind, run)) for run in runs).most_common(1)[0]
        alike = [[each for each in run if _kind(each) in kinds] for run in runs]
    else:
        while len(usual) > 1 and usual[-1][0] in ("br", "hr"):  # the last record may lack its separator
            usual = usual[:-1]
        fits = [at for at, run in enumerate(runs) if tuple(map(_kind, run[: len(usual)])) == usual]
        alike = [run[: len(usual)] for run in runs[fits[0] : fits[-1] + 1]]
    return [Element("div", {}, _spaced(run)) for run in alike] if count * 2 > len(runs) else []


def _spaced(run: list[Element | str]) -> list[Element | str]:
    """Put back the white space between neighbouring elements, which `pieces` leaves out."""
    return [part for each in run for part in ((each, " ") if isinstance(each, Element) else (each,))]


def _kind(piece: Element | str) -> _Kind:
    return ("", "") if isinstance(piece, str) else (piece.tag, piece.attributes.get("class", ""))
