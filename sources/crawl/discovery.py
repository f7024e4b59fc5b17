"""Finding how a JSON API or a rendered list pages. A way counts if it gives new rows."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, quote, urlsplit

from sources.crawl.pages import Page as ChainPage
from sources.crawl.signs import Signs, longest_list
from sources.pages import Page
from sources.problems import SourceError
from sources.tables import shapes
from sources.web.exchange import Request, Response
from wrappers.drift.paging import Pager
from wrappers.example import cells
from wrappers.labelling.structure.survey import survey
from wrappers.page.visible import visible
from wrappers.tree import Record

_AFTER_ROW = ("starting_after", "after", "after_id", "since_id", "cursor")
_AFTER_TOKEN = ("cursor", "after", "start_cursor", "page_token")
_OFFSETS = ("offset", "skip", "start")
_PAGES = ("page", "page_number", "pageNumber")
_LIKE_TOKEN = re.compile(
    r"(?:^|_)(after|offset|cursor|bookmark|marker|continuation|continue)$", re.IGNORECASE
)
"""Keys that may hold a cursor, or something else. Only a trial tells."""
_PAGE_SIZES = range(2, 1001)


class Paging(NamedTuple):
    keys: dict[str, Any]
    """The `pages` and `next` of the source. Empty if there is one page, or no way to the next was found."""
    sign: str | None = None
    """Why there seem to be more pages. It completes "The page ..."."""


def discover_paging(url: str, first: Page, read: Callable[[str], Page]) -> Paging:
    """`url` is the address as the config would have it, `first` its reply, and `read` fetches another."""
    record, _ = shapes.parse(first.text)
    name = longest_list(record)
    response = Response(url, first.url or url, 200, b"", 0, link=first.link)
    page = ChainPage(1, Request(url), "", response, first.text, record)
    signs = Signs(page, is_json=True, rows=len(record[name]) if name else 0, is_paged=False)
    if signs.more and signs.more.next:
        return Paging({"pages": url, "next": signs.more.next}, signs.more.what)
    trials = _Trials(url, record, name, read) if name else None
    if signs.more:
        return Paging(next(trials.working(signs), {}) if trials else {}, signs.more.what)
    if trials and signs.rows in _PAGE_SIZES and not signs.is_last:
        keys = next(trials.working(signs), {})
        if keys and trials.is_steady():
            return Paging(keys, f"has more rows at {keys['pages']}")
    return Paging({})


def discover_action(first: Page, scrolled: Iterable[str]) -> Paging:
    """`first` is a rendered list with no link to a next page, and `scrolled` shows it further down."""
    if button := Pager(first.text, first.url or "").next:
        return Paging({"next": {"button": button.label}}, f"has a button {button.label!r}")
    name, shown = longest_list(survey(first.text)), visible(first.text)
    for text in scrolled if name else ():
        rows, now = {"rows": survey(text).get(name or "")}, visible(text)
        # Pictures that load late add values too, but no text.
        if sum(value in now and value not in shown for _, value in cells(rows)) > 1:
            return Paging({"next": {"scroll": True}}, "shows more rows when it is scrolled")
    return Paging({})


class _Trials:
    def __init__(self, url: str, record: Record, name: str, read: Callable[[str], Page]) -> None:
        self._url, self._record, self._name, self._read = url, record, name, read
        self._rows: list[Record] = record[name]
        self._given = dict(parse_qsl(urlsplit(url).query))

    def working(self, signs: Signs) -> Iterator[dict[str, Any]]:
        flag = {"while": signs.flag_name} if signs.flag_name else {}
        cursors = [(field, self._record[field], _parameters_for(field)) for field in signs.token_names]
        for field, value in self._record.items():
            if (like := _LIKE_TOKEN.search(field)) and isinstance(value, str) and value.strip("0123456789"):
                cursors.append((field, value, [like[1]]))
        if not signs.token_names and flag and self._rows[-1].get("id"):
            cursors += [(f"{self._name}[-1].id", self._rows[-1]["id"], list(_AFTER_ROW))]
        yield from self._counted(each for each in (*_PAGES, *_OFFSETS) if each in self._given)
        for field, value, parameters in cursors:
            # A cursor that the address already has would be lost from the first page.
            for parameter in (each for each in parameters if each not in self._given):
                if self._are_new(self._rows_at(parameter, value)):
                    how = {"cursor": "after", "field": field} | flag
                    yield {"pages": self._with(parameter, "{after}"), "next": how}
        yield from self._counted(each for each in (_PAGES[0], *_OFFSETS[:2]) if each not in self._given)

    def is_steady(self) -> bool:
        """A feed that has other rows at every request would pass any trial."""
        return any(row in self._rows for row in self._rows_of(self._url))

    def _counted(self, parameters: Iterator[str]) -> Iterator[dict[str, Any]]:
        for parameter in parameters:
            if how := self._offset(parameter) if parameter in _OFFSETS else self._number(parameter):
                yield {"pages": self._with(parameter, f"{{{how['number']}}}"), "next": how}

    def _number(self, parameter: str) -> dict[str, Any] | None:
        given = self._given.get(parameter, "")
        start = int(given) if given.isdecimal() else int(not self._are_new(self._rows_at(parameter, 1)))
        if not self._are_new(self._rows_at(parameter, start + 1)):
            return None
        return {"number": "page"} | ({"start": start} if start != 1 else {})

    def _offset(self, parameter: str) -> dict[str, Any] | None:
        """One more must drop one row, or the parameter counts something else."""
        given, step = self._given.get(parameter, ""), len(self._rows)
        start = int(given) if given.isdecimal() else 0
        shifted = self._rows_at(parameter, start + 1)
        if shifted[:-1] != self._rows[1:] or not self._are_new(shifted[-1:]):
            return None
        return {"number": "offset", "start": start, "step": step}

    def _are_new(self, rows: list[Record]) -> bool:
        return bool(rows) and not any(row in self._rows for row in rows)

    def _rows_at(self, parameter: str, value: object) -> list[Record]:
        return self._rows_of(self._with(parameter, quote(str(value), safe="")))

    def _rows_of(self, url: str) -> list[Record]:
        try:
            rows = shapes.parse(self._read(url).text)[0].get(self._name)
        except (SourceError, ValueError):  # many APIs refuse a parameter that they do not know
            return []
        return rows if isinstance(rows, list) else []

    def _with(self, parameter: str, value: str) -> str:
        head, _, query = self._url.partition("#")[0].partition("?")
        kept = [pair for pair in query.split("&") if pair and pair.partition("=")[0] != parameter]
        return f"{head}?{'&'.join([*kept, f'{parameter}={value}'])}"


def _parameters_for(field: str) -> list[str]:
    """`nextPageToken` suggests `pageToken`, and `meta_next_cursor` suggests `cursor`."""
    own = re.sub(r"(?i)^.*next_?", "", field)
    names = (own[:1].lower() + own[1:], field, *_AFTER_TOKEN)
    return [each for each in dict.fromkeys(names) if each and each not in (*_PAGES, *_OFFSETS)]
