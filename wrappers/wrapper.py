"""A wrapper: an EC tree with its rules, which turns a page of one site into a record."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from os import PathLike
from pathlib import Path

from wrappers.errors import SkiptoError
from wrappers.extraction import Extractor, read_record
from wrappers.page.inert import as_shown
from wrappers.page.noise import Keep
from wrappers.rules.compiled import RawPage
from wrappers.rules.regions import Region, whole
from wrappers.rules.values import text_of
from wrappers.storage import Contents, load_wrapper, save_wrapper
from wrappers.tree import PLAIN, Field, Node, NodePath, Record


@dataclass(frozen=True, repr=False)
class Wrapper(Contents):
    """Make one with `skipto.learn` or `Wrapper.load`. `load`, `save` and `extract` are public."""

    @staticmethod
    def load(path: str | PathLike[str]) -> Wrapper:
        return Wrapper(**vars(load_wrapper(Path(path))))

    def save(self, path: str | PathLike[str]) -> None:
        save_wrapper(self, Path(path))

    def extract(self, html: str, url: str | None = None) -> Record:
        """Return the page's values as text, shaped like the examples. Given `url`, links are absolute."""
        record = self._extractor(html := self.seen(html))
        if url:
            _resolve_links(self.nodes, record, _resolver(html, url))
        return record

    def seen(self, html: str) -> str:
        """Return the page as the rules see it. Offsets into the two are the same."""
        if not isinstance(html, str):
            raise SkiptoError(
                f"A page must be its text as a str, not {type(html).__name__}. Read or decode it first."
            )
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
        return read_record(self.nodes, whole(RawPage(self.seen(html))), _span)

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


def _span(region: Region, keep: Keep) -> tuple[int, int] | None:
    assert isinstance(region.page, RawPage)
    return (region.page.host or (region.lo, region.hi)) if text_of(region, keep) else None


def _resolver(html: str, url: str) -> Callable[[str], str]:
    """Text no longer shows how it was encoded, so the page's `<meta charset>` is believed."""
    from w3lib.encoding import html_body_declared_encoding

    from wrappers.page import links

    charset = html_body_declared_encoding(html) or links.UTF8
    base = links.base_of(html, url)

    def resolve(link: str) -> str:
        try:
            return links.join(base, link, charset)
        except ValueError:
            return link

    return resolve


def _resolve_links(nodes: tuple[Node, ...], record: Record, resolve: Callable[[str], str]) -> None:
    for node in nodes:
        if isinstance(node, Field):
            if node.type == "url" and record[node.name]:
                record[node.name] = resolve(record[node.name])
            continue
        rows = [{PLAIN: value} for value in record[node.name]] if node.plain else record[node.name]
        for row in rows:
            _resolve_links(node.children, row, resolve)
        if node.plain:
            record[node.name] = [row[PLAIN] for row in rows]
