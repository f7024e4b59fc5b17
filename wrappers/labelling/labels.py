"""Checking the examples, inferring the EC tree from their shape, and locating each value."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from itertools import islice
from typing import Any, TypeAlias, TypeGuard

from wrappers.errors import ExampleError
from wrappers.example import MORE, NOT, PIN_OCCURRENCE, PIN_TEXT, Example
from wrappers.labelling.locating import Locator
from wrappers.page.app_data import framework_of
from wrappers.page.noise import INVISIBLE, KEEP_NONE, Keep, Noise
from wrappers.page.visible import squeeze
from wrappers.rules.interpreted import Page
from wrappers.rules.regions import Region
from wrappers.rules.spans import Span
from wrappers.rules.syntax import Op
from wrappers.tree import PLAIN, Field, ListNode, Node

_MAX_DEPTH = 20


class NotOnPageError(ExampleError):
    """A label's text is nowhere on its page."""


@dataclass(frozen=True, eq=False)
class Value:
    """A field's label, and each place where it may be. No text says that the field is absent."""

    text: str | None
    places: tuple[Span, ...] = ()
    where: str = ""
    keep: Keep = KEEP_NONE
    is_inherited: bool = False
    """Whether it may stand above its row, as a heading or a cell that spans rows does."""

    def inside(self, region: Region) -> list[Span]:
        return [place for place in self.places if place.within(region)]

    def reachable(self, region: Region) -> list[Span]:
        """List the places in a parent or, failing those, the nearest above it."""
        if (inside := self.inside(region)) or not self.is_inherited:
            return inside
        seen = ((place.seen_from(region.page), place) for place in self.places)
        above = [(s.first, n, p) for n, (s, p) in enumerate(seen) if s and s.page.ends[s.last] <= region.tag]
        return [place for *_, place in sorted(above, reverse=True)[:4]]


@dataclass(frozen=True, eq=False)
class Rows:
    """A list's label. Each of its `gaps` is a `...`, known by how many labelled rows come before it."""

    rows: tuple[Row, ...]
    gaps: frozenset[int] = frozenset()
    where: str = ""
    excluded: tuple[Value, ...] = ()
    """The texts of items that are no rows."""

    @property
    def complete(self) -> bool:
        """Whether no row follows the labelled ones."""
        return len(self.rows) not in self.gaps


Row: TypeAlias = dict[str, Value | Rows]


def values_in(row: Row, above: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], Value]]:
    """Yield each present value of a row with its path, those of embedded lists included."""
    for name, label in row.items():
        if isinstance(label, Rows):
            for inner in label.rows:
                yield from values_in(inner, (*above, name))
        elif label.text is not None:
            yield (*above, name), label


def read_labels(example: Example, locator: Locator) -> Row:
    if not isinstance(example.data, Mapping) or not example.data:
        raise ExampleError(
            f"The data for {example.name} must be fields with their values, such as `name: Yala`."
            " Give a list a name too: `rows: [...]`."
        )
    return _row(example.data, "", example.name, locator)


def _row(data: Mapping[Any, object], path: str, page: str, locator: Locator) -> Row:
    row: Row = {}
    for name, value in data.items():
        if not isinstance(name, str) or not name.strip() or name.startswith("_"):
            raise ExampleError(
                f"A field of {page} is called {name!r}. Give it a name that does not begin with _."
            )
        row[name] = _label(value, f"{path}.{name}" if path else name, page, locator)
    return row


def _label(value: object, path: str, page: str, locator: Locator) -> Value | Rows:
    where = f"`{path}` on {page}"
    if path.count("[") > _MAX_DEPTH:
        raise ExampleError(f"Lists nest more than {_MAX_DEPTH} deep on {page}. Label fewer levels.")
    if isinstance(value, list | tuple):
        return _list(value, path, page, locator)
    if _is_record(value):
        raise ExampleError(
            f"{where} is a record outside a list. Put it in a list, or give its fields their own names."
        )
    text, occurrence = (
        (value[PIN_TEXT], value.get(PIN_OCCURRENCE)) if isinstance(value, Mapping) else (value, None)
    )
    if isinstance(text, bool) or not isinstance(text, str | int | float | Decimal | None):
        raise ExampleError(f"{where} is {text!r}. Give it as text, just as the page shows it.")
    if text is None or not squeeze(str(text)):
        return Value(None, where=where)
    return _value(str(text), _locate(str(text), occurrence, where, locator), where, locator)


def _value(text: str, places: Sequence[Span], where: str, locator: Locator) -> Value:
    """A label that shows in plain sight is not also taken for its struck-out or hidden copies."""
    kept = {place: locator.kept(place, text) for place in places}
    keep = min(kept.values(), key=len)
    invisible = {Noise.INVISIBLE} if INVISIBLE.search(text) else set()
    return Value(text, tuple(p for p in places if kept[p] <= keep | {Noise.CENTS}), where, keep | invisible)


def _list(items: Sequence[object], path: str, page: str, locator: Locator) -> Rows:
    rows: list[Row] = []
    gaps, excluded = set(), []
    for number, item in enumerate((item for item in items if item is not None and item not in ("", {})), 1):
        place = f"{path}[{number}]"
        if _is_more(item):
            gaps.add(len(rows))
        elif isinstance(item, Mapping) and NOT in item:
            text = _label(item[NOT], place, page, locator)
            if len(item) > 1 or not isinstance(text, Value) or text.text is None:
                raise ExampleError(
                    f"`{place}` on {page} must hold only `{NOT}:` and some text of the item that is no row."
                )
            excluded.append(text)
        else:
            row = (
                _row(item, place, page, locator)
                if _is_record(item)
                else {"": _label(item, place, page, locator)}
            )
            rows += [row] if any(values_in(row)) else []
    label = Rows(tuple(rows), frozenset(gaps), f"`{path}` on {page}", tuple(excluded))
    if rows and _stand_side_by_side(rows[0]):  # People read down the left half first.
        label = replace(
            label, rows=tuple(sorted(rows, key=_rarest_place)), gaps=frozenset(range(len(rows) + 1))
        )
    return _in_order(label)


def _rarest_place(row: Row) -> int:
    return min((value for _, value in values_in(row)), key=lambda value: len(value.places)).places[0].first


def _stand_side_by_side(row: Row) -> bool:
    """Say whether a row's values lie in one half of a table whose header repeats across it."""
    page, first, _ = min((value for _, value in values_in(row)), key=lambda value: len(value.places)).places[
        0
    ]
    cell = next((at for at in page.ancestors(first) if page.names[at] in ("td", "th")), None)
    at = None if cell is None else page.tables.at(page.starts[cell])
    return bool(at and at.grid.halves and len(row) <= len(at.grid.halves[0]))


def _in_order(label: Rows) -> Rows:
    reached: tuple[int, ...] = ()
    for row in label.rows:
        _, value = next(values_in(row))
        spots = (
            ((host.tag,) if (host := place.page.host) else ()) + (place.first,) for place in value.places
        )
        if not (reached := min((spot for spot in spots if spot >= reached), default=())):
            raise ExampleError(
                f'{value.where}: "{value.text}" comes before the row above. Give rows in the order shown.'
            )
    return label


def _is_more(item: object) -> bool:
    return item is Ellipsis or item in (MORE, "…")


def _is_record(item: object) -> TypeGuard[Mapping[Any, object]]:
    return isinstance(item, Mapping) and PIN_TEXT not in item


def _locate(text: str, occurrence: object, where: str, locator: Locator) -> tuple[Span, ...]:
    places = locator.find(text)
    if not places:
        nearest = locator.nearest(text)
        cure = "Copy the value just as this page shows it."
        if locator.looks_scripted():
            cure = "The page looks built by JavaScript: use --render, or save it from a browser."
        hint = f' The nearest text is "{nearest}".' if nearest else ""
        raise NotOnPageError(f'{where}: "{text[:200]}" is not on the page.{hint} {cure}')
    if occurrence is None:
        return tuple(place for place in places if not _is_undecoded(place)) or tuple(places)
    numbered = locator.numbered(text)
    if not str(occurrence).isdecimal() or not 1 <= int(str(occurrence)) <= len(numbered):
        raise ExampleError(
            f"{where} is pinned to occurrence {occurrence}. Choose one from 1 to {len(numbered)}."
        )
    if not (place := numbered[int(str(occurrence)) - 1]):
        raise NotOnPageError(f"{where} is pinned to an occurrence that the page does not show.")
    return (place,)


def _is_undecoded(place: Span) -> bool:
    """Say whether a place is in a framework's script as it was sent, whose keys and cuts are no guide."""
    host = place.page.host
    return bool(host and host.step.op is Op.JSON and framework_of(host.page.tokens[host.tag]))


def infer_tree(rows: Sequence[Row]) -> tuple[Node, ...]:
    """Merge the shapes of records into nodes that have no rules yet."""
    nodes: list[Node] = []
    names = list(dict.fromkeys(name for row in rows for name in row))
    for name in names:
        labels = [row[name] for row in rows if name in row]
        if (twin := next(other for other in names if other.lower() == name.lower())) != name:
            raise ExampleError(f"{labels[0].where} is also spelled `{twin}`. Use one spelling, or two names.")
        lists = [label for label in labels if isinstance(label, Rows)]
        values = [label for label in labels if isinstance(label, Value) and label.text is not None]
        if lists and values:
            raise ExampleError(
                f"{lists[0].where} is a list, but {values[0].where} is one value. Make both lists."
            )
        items = [row for label in lists for row in label.rows]
        plain = all("" in row for row in items)
        if not plain and any("" in row for row in items):
            raise ExampleError(
                f"{lists[0].where} mixes records with plain values. Give every row its field names."
            )
        children = infer_tree(items) or (Field(PLAIN),)
        field = Field(name or PLAIN, keep=KEEP_NONE.union(*(value.keep for value in values)))
        nodes.append(ListNode(name or PLAIN, children, plain) if lists else field)
    return tuple(nodes)


def label_of(row: Row, node: Node) -> Value | Rows | None:
    """Return what a record says of a node. A null where a list belongs is an empty list."""
    label = row.get("", row.get(node.name))
    return Rows((), where=label.where) if isinstance(node, ListNode) and isinstance(label, Value) else label


def check_agreement(one: Row, other: Row) -> None:
    """Refuse two labellings of the same page that cannot both be right."""
    for name in one.keys() & other.keys():
        a, b = one[name], other[name]
        if isinstance(a, Rows) and isinstance(b, Rows):
            shorter, longer = sorted((a, b), key=lambda rows: len(rows.rows))
            for pair in islice(zip(a.rows, b.rows, strict=False), min(a.gaps | b.gaps, default=None)):
                check_agreement(*pair)
            if not shorter.gaps and len(shorter.rows) < len(longer.rows):
                raise ExampleError(
                    f"The labels contradict each other: {shorter.where} has {len(shorter.rows)} rows, and"
                    " more in another example of that page. End the shorter list with ..., or remove it."
                )
        elif (
            isinstance(a, Value)
            and isinstance(b, Value)
            and a.text != b.text
            and set(a.places).isdisjoint(b.places)
        ):
            said = [f'"{value.text}"' if value.text else "null" for value in (a, b)]
            raise ExampleError(
                f"The labels contradict each other: {a.where} is {said[0]}, but {b.where}, the same page,"
                f" is {said[1]}. Keep one of them."
            )


def data_words(rows: Sequence[Row]) -> frozenset[tuple[Page, int]]:
    """Collect the tokens that are surely values: a label's only place, a long label's, or a whole text."""
    return frozenset(
        (page, at)
        for row in rows
        for _, value in values_in(row)
        for page, first, last in value.places
        if len(value.places) == 1
        or len(value.text or "") > 10
        or (page.run_start(first) == first and page.word_after(last) > last + 1)
        for at in range(first, last + 1)
    )
