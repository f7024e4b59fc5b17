"""An AI agent's own sources: it reads a page as text and labels it once, and the wrapper does the rest."""

from __future__ import annotations

import re
import threading
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from agent.cli.learn import report_lines
from agent.cli.tables import listing
from agent.session import Backend, Session
from agent.starting import NewSource
from agent.tables import describe, describe_each
from sources.catalog import Catalog
from sources.config.model import UntrustedHttp
from sources.pages import Page, PageReader
from sources.problems import ConfigError
from sources.web import urls
from wrappers.example import Example
from wrappers.learner import learn_wrapper
from wrappers.page.outline import outline
from wrappers.tree import ListNode, walk

_NAME = re.compile(r"[A-Za-z]\w{0,62}", re.ASCII)


class Labels(BaseModel):
    """Values as one page shows them."""

    model_config = ConfigDict(extra="forbid")

    url: str
    values: dict[str, Any] = Field(
        description="Each key becomes a column, and each list a table. Give a list's first three "
        'rows, then "...". '
        "`next_page` is the link to the next page. For example: "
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
        labelled = [(page, _as_text(each.values)) for page, each in zip(read, examples, strict=True)]
        learned = learn_wrapper([Example(page.text, data, page.name, page.url) for page, data in labelled])
        report = "\n".join(report_lines(learned))
        if learned.misfits:
            raise ConfigError(f"No rule gives all these values, so nothing was added.\n{report}")
        with self._lock:
            source.check()
            lists = [
                "_".join((name, *path))
                for path, node in walk(learned.wrapper.nodes)
                if isinstance(node, ListNode)
            ]
            self._try(name, keys, [name, *lists])
            if preview:
                return f"{report}\n\nNothing was added yet."
            source.write(labelled, keys)
        with self._session.tables() as tables:
            names = [each.name for each in tables.schemas(tables.catalog.sources[name])]
            return f"{report}\n\nAdded:\n\n{listing(describe(tables, names))}"

    def _try(self, name: str, keys: dict[str, Any], tables: list[str]) -> None:
        """Raise if the entry is wrong, or if one of its tables would hide one of the user's."""
        with self._session.tables() as declared:
            taken = {each.name.lower() for each in describe_each(declared).tables}
        if clashing := [each for each in tables if each.lower() in taken]:
            raise ConfigError(f"There is already a table {clashing[0]}. Choose another name.")
        scratch = Catalog.load(self._config if self._config.exists() else None)
        scratch.followed(scratch.register(name, **keys))

    def _read(self, addresses: list[str]) -> list[Page]:
        for url in addresses:
            if not urls.is_web(url) or "${" in url:
                raise ConfigError(
                    f"{url[:200]} is not read: a page is an http(s) address, with no ${{VARIABLE}}."
                )
        catalog = self._session.catalog
        with PageReader(UntrustedHttp.of(catalog.http, self._hosts), gates=catalog.gates) as reader:
            return [reader.read(url) for url in addresses]


def _as_text(labels: Any) -> Any:
    """As they will be read from the examples file."""
    if isinstance(labels, dict):
        return {key: _as_text(each) for key, each in labels.items()}
    if isinstance(labels, list):
        return list(map(_as_text, labels))
    return None if labels is None else str(labels).lower() if isinstance(labels, bool) else str(labels)
