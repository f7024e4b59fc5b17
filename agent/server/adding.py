"""An AI agent's own sources: it reads a page as text and labels it once, and the wrapper does the rest."""

from __future__ import annotations

import re
import threading
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from agent.cli.learn import report_lines
from agent.cli.tables import listing
from agent.session import Backend, Session
from agent.starting import NewSource, as_written
from agent.tables import describe, describe_each
from sources.catalog import Catalog
from sources.config.model import UntrustedHttp
from sources.config.templates import placeholders
from sources.crawl.pages import Page as ChainPage
from sources.crawl.signs import Signs
from sources.extraction import speaks_for_itself
from sources.pages import Page, PageReader
from sources.problems import ConfigError
from sources.web import urls
from sources.web.exchange import Request, Response
from wrappers.example import Example
from wrappers.labelling.structure.survey import NEXT_PAGE
from wrappers.learner import learn_wrapper
from wrappers.page.outline import outline
from wrappers.wrapper import Wrapper

_NAME = re.compile(r"[A-Za-z]\w{0,62}", re.ASCII)
_PAGES_TRIED = 3


class Labels(BaseModel):
    """Values as one page shows them."""

    model_config = ConfigDict(extra="forbid")

    url: str
    values: dict[str, Any] = Field(
        description="Each key becomes a column, and each list a table. Give a list's first three "
        'rows, then "...". '
        "`next_page` is the link to the next page, or null to read one page. For example: "
        '{"next_page": "/shop?page=2", "items": [{"name": "Tea", "price": "$4", "link": "/tea"}, "..."]}'
    )


class Additions:
    def __init__(self, backend: Backend, private_hosts: Sequence[str]) -> None:
        assert backend.config
        self._session, self._config, self._hosts = Session(backend), backend.config, list(private_hosts)
        self._lock = threading.Lock()

    def text_of(self, url: str) -> str:
        return outline(self._read([url])[0].text)

    def add(
        self,
        name: str,
        examples: Sequence[Labels],
        pages: list[str] | None,
        follow: str | None,
        *,
        preview: bool,
    ) -> str:
        """Say what was learned. Nothing is written unless the source would work."""
        if not _NAME.fullmatch(name):
            raise ConfigError("A name has up to 63 letters, digits and _, and begins with a letter.")
        if pages and follow:
            raise ConfigError("Give `pages` or `follow`, not both.")
        source = NewSource(name, self._config, examples[0].url)
        own = [replace(source, pages=each.url).pages_in_config() for each in examples]
        addresses = list(dict.fromkeys(pages or own))
        keys: dict[str, Any] = {
            "pages": {"follow": follow} if follow else addresses[0] if len(addresses) == 1 else addresses,
            "untrusted": True,
            **({"allow_hosts": self._hosts} if self._hosts else {}),
        }
        read = self._read([each.url for each in examples])
        labelled = [(page, as_written(each.values)) for page, each in zip(read, examples, strict=True)]
        keys |= _paging(labelled, is_followed=bool(follow))
        learned = learn_wrapper([Example(page.text, data, page.name, page.url) for page, data in labelled])
        report = "\n".join(report_lines(learned))
        if learned.misfits:
            raise ConfigError(f"No rule gives all these values, so nothing was added.\n{report}")
        with self._lock:
            source.check()
            self._try(name, keys, learned.wrapper)
            self._try_pages([each for each in addresses if not placeholders(each)], own, learned.wrapper)
            if preview:
                return f"{report}\n\nNothing was added yet."
            source.write(labelled, keys)
        with self._session.tables() as tables:
            names = [each.name for each in tables.schemas(tables.catalog.sources[name])]
            return f"{report}\n\nAdded:\n\n{listing(describe(tables, names))}"

    def _try(self, name: str, keys: dict[str, Any], wrapper: Wrapper) -> None:
        """Raise if the entry is wrong, or if it would hide or change one of the user's tables."""
        with self._session.tables() as declared:
            taken = {each.name.lower() for each in describe_each(declared).tables}
        scratch = Catalog.load(self._config if self._config.exists() else None)
        if isinstance(keys["pages"], dict):
            _check_links(scratch, keys["pages"]["follow"])
        with TemporaryDirectory() as folder:
            wrapper.save(path := Path(folder) / "wrapper.yaml")
            schemas = scratch.schemas(scratch.register(name, wrapper=str(path), **keys))
        if clashing := [each.name for each in schemas if each.name.lower() in taken]:
            raise ConfigError(f"There is already a table {clashing[0]}. Choose another name.")

    def _try_pages(self, addresses: list[str], labelled: list[str], wrapper: Wrapper) -> None:
        """Raise if the first few pages that are no examples give nothing."""
        others = [each for each in addresses if each not in labelled][:_PAGES_TRIED]
        if others and not any(speaks_for_itself(wrapper.extract(page.text)) for page in self._read(others)):
            raise ConfigError(
                f"What was learned finds nothing on {others[0]}, so nothing was added. `pages` must be like "
                "the examples' pages. If they are, label that one too."
            )

    def _read(self, addresses: list[str]) -> list[Page]:
        for url in addresses:
            if not urls.is_web(url) or "${" in url:
                raise ConfigError(
                    f"{url[:200]} is not read: a page is an http(s) address, with no ${{VARIABLE}}."
                )
        catalog = self._session.catalog
        with PageReader(UntrustedHttp.of(catalog.http, self._hosts), gates=catalog.gates) as reader:
            return [reader.read(url) for url in addresses]


def _paging(labelled: list[tuple[Page, dict[str, Any]]], *, is_followed: bool) -> dict[str, Any]:
    """The entry's `next`. An agent cannot edit it later, so a list that goes on must be settled now."""
    if any(data.get(NEXT_PAGE) for _, data in labelled):
        return {"next": NEXT_PAGE}
    if any(NEXT_PAGE in data for _, data in labelled):
        for _, data in labelled:
            data.pop(NEXT_PAGE, None)
        return {"next": False}
    for page, data in () if is_followed else labelled:
        if rows := max((len(each) for each in data.values() if isinstance(each, list)), default=0):
            response = Response(page.name, page.url or page.name, 200, b"", 0, link=page.link)
            chained = ChainPage(1, Request(page.name), "", response, page.text, data)
            if (sign := Signs(chained, is_json=False, rows=rows, is_paged=False).more) and sign.url:
                raise ConfigError(
                    f"{page.name} {sign.what}, so nothing was added yet. To read every page, give that link "
                    f'as "{NEXT_PAGE}" among the values. To read only one, give "{NEXT_PAGE}": null.'
                )
    return {}


def _check_links(catalog: Catalog, follow: str) -> None:
    """To follow a column turns its values into addresses, for every query of its table."""
    table, _, column = follow.lower().partition(".")
    source = catalog.source_of(table)
    if source is None or not (source.config.examples or source.config.wrapper):
        return
    [types] = [each.types for each in catalog.schemas(source) if each.name.lower() == table]
    if any(name.lower() == column and kind != "url" for name, kind in types.items()):
        links = ", ".join(name for name, kind in types.items() if kind == "url") or "none"
        raise ConfigError(f"{follow} holds no links. The table's columns of links: {links}.")
