"""A wrapper: an EC tree with its rules, which turns a page of one site into a record."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from urllib.parse import urljoin

from wrappers.errors import SkiptoError
from wrappers.extraction import Extractor, read_record
from wrappers.page.inert import as_shown
from wrappers.page.noise import Keep
from wrappers.profile import Profile
from wrappers.rules.apply import first
from wrappers.rules.compiled import RawPage
from wrappers.rules.regions import Region, whole
from wrappers.rules.syntax import Disjunct, Landmark, Op, Step, Tag
from wrappers.rules.values import text_of
from wrappers.tree import PLAIN, Field, Node, NodePath, Record

_BASE = (Disjunct((Step(Op.TO, (Tag("base", (("href", "*"),)),)), Step(Op.ATTRIBUTE, ("href",)))),)


@dataclass(frozen=True, repr=False)
class Wrapper:
    """Make one with `skipto.learn` or `Wrapper.load`. `load`, `save` and `extract` are public."""

    nodes: tuple[Node, ...]
    wildcards: Mapping[str, list[str] | str] = field(default_factory=dict)
    origin: str = ""
    """A fingerprint of the files that it was learned from."""
    template: tuple[Landmark, ...] = ()
    """Landmarks that every page had when it was learned, outside the values."""
    rivals: tuple[tuple[NodePath, Node], ...] = ()
    """Other rules that fitted the labels, each of which could stand at its path."""
    profile: Profile = field(default_factory=Profile)
    """What it extracted when it was learned, for `check` and `repair`."""
    raw: bool = False
    """Whether its rules see into templates, textareas and the like, as those of format 1 do."""

    @staticmethod
    def load(path: str | PathLike[str]) -> Wrapper:
        from wrappers.storage import load_wrapper

        return load_wrapper(Path(path))

    def save(self, path: str | PathLike[str]) -> None:
        from wrappers.storage import save_wrapper

        save_wrapper(self, Path(path))

    def extract(self, html: str, url: str | None = None) -> Record:
        """Return the page's values as text, shaped like the examples. Given `url`, links are absolute."""
        page = _page(html)
        record = self._extractor(self.seen(html))
        if url:
            base = first(_BASE, page)
            _resolve_links(self.nodes, record, _join(url, base and text_of(base)) or url)
        return record

    def seen(self, html: str) -> str:
        """Return the page as the rules see it. Offsets into the two are the same."""
        return html if self.raw else as_shown(html)

    def only(self, paths: Iterable[NodePath]) -> Wrapper:
        """Return a wrapper that extracts the same rows, but leaves None or [] at every other path."""
        part = replace(self)
        vars(part)["_extractor"] = Extractor(self.nodes, frozenset(paths))
        return part

    @cached_property
    def _extractor(self) -> Extractor:
        return Extractor(self.nodes)

    def spans(self, html: str) -> Record:
        """Like `extract`, but each value is its `(start, end)` in `html`, or its tag's if it lies in one."""
        return read_record(self.nodes, _page(self.seen(html)), _span)

    def recognises(self, html: str) -> bool:
        """Tell a page of this site, even one with no results, from a login or bot-check page."""
        page = RawPage(html)
        found = sum(page.find(landmark, 0, len(html)) is not None for landmark in self.template)
        if self.template and 2 * found > len(self.template):
            return True
        # A lone value proves little, since a stranger's page has a heading too.
        held = [value for value in self.extract(html).values() if value]
        return 2 * len(held) > len(self.nodes) or any(isinstance(value, list) for value in held)

    def __repr__(self) -> str:
        return f"<Wrapper of {', '.join(node.name for node in self.nodes)}>"


def _page(html: str) -> Region:
    if not isinstance(html, str):
        raise SkiptoError(
            f"A page must be its text as a str, not {type(html).__name__}. Read or decode it first."
        )
    return whole(RawPage(html))


def _span(region: Region, keep: Keep) -> tuple[int, int] | None:
    assert isinstance(region.page, RawPage)
    return (region.page.host or (region.lo, region.hi)) if text_of(region, keep) else None


def _join(base: str, link: str | None) -> str | None:
    try:
        return link and urljoin(base, link)
    except ValueError:
        return link


def _resolve_links(nodes: tuple[Node, ...], record: Record, base: str) -> None:
    for node in nodes:
        if isinstance(node, Field):
            if node.type == "url":
                record[node.name] = _join(base, record[node.name])
            continue
        rows = [{PLAIN: value} for value in record[node.name]] if node.plain else record[node.name]
        for row in rows:
            _resolve_links(node.children, row, base)
        if node.plain:
            record[node.name] = [row[PLAIN] for row in rows]
