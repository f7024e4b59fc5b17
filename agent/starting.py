"""Starting a source from a draft: a new examples file, and an entry added to the config."""

import os
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self
from urllib.parse import urlsplit

import yaml

from sources.catalog import Catalog
from sources.config.document import Document
from sources.config.editing import changed_file
from sources.config.logins import login_in, named_login, with_login
from sources.config.model import FORMAT, HttpConfig
from sources.config.templates import placeholders
from sources.crawl.discovery import Paging, discover_action
from sources.crawl.numbered_pager import discover_numbers
from sources.examples import saved_copy, wrapper_path
from sources.pages import Page, PageReader
from sources.problems import ConfigError, SourceError
from sources.web.login import login_for
from sources.web.urls import is_web
from wrappers.errors import SkiptoError
from wrappers.files import replacing
from wrappers.labelling.structure.names import identifier
from wrappers.labelling.structure.survey import NEXT_PAGE
from wrappers.tree import Record

_BRACES = {"{": "%7B", "}": "%7D"}
_ADVICE = """\
# A draft, for you to prune and rename. Each key under `data` becomes a column, and each list a table.
# To add a field, paste its value as the page shows it. `...` stands for more rows.
"""


@dataclass(frozen=True)
class NewSource:
    """A source that is about to be added to the config at `config`."""

    name: str
    config: Path
    pages: str
    """As the user gave them: a URL, or a file, folder or glob from the working directory."""
    render: bool = False
    http: HttpConfig = field(default_factory=HttpConfig)

    @property
    def examples(self) -> Path:
        return self.config.with_name(f"{self.name}.examples.yaml")

    def check(self, tables: Sequence[str] = ()) -> None:
        """Refuse if adding it, with these further tables, would overwrite or hide anything."""
        if not self.name.isidentifier() or self.name.startswith("_"):
            raise ConfigError(f"{self.name!r} cannot name a table. Give --name letters, digits and _.")
        if inputs := placeholders(self.pages_in_config()):
            raise ConfigError(f"In a config, {{{inputs[0]}}} would be an input. Rename {self.pages}.")
        if self.config.exists() and _read(self.config).data is not None:
            catalog = Catalog.load(self.config)
            for name in (self.name, *tables):
                if is_taken(name, catalog):
                    raise ConfigError(f"{self.config} already has {name}. Choose another name with --name.")
        for path in (self.examples, wrapper_path(self.examples)):
            if os.path.lexists(path):
                raise ConfigError(f"{path} exists, and is left as it is. Choose another name with --name.")

    def with_settings(self, login: str | None) -> Self:
        """With the config's `http:`, and the login that is named or else that of its site."""
        has_config = self.config.exists() and _read(self.config).data is not None
        catalog = Catalog.load(self.config if has_config else None)
        logins = catalog.logins
        chosen = named_login(login, logins, "--login") if login else login_for(self.pages, logins.values())
        return replace(self, http=with_login(catalog.http, chosen))

    def paging(self, first: Page, extract: Callable[[str], Record], say: Callable[[str], None]) -> Paging:
        """Find how a list with no Next link goes on: by a pager's numbers, or else in the browser."""
        found = self._numbers(first, extract)
        if self.render and not found.keys and (acted := self._action(first, say)).keys:
            return acted
        return found

    def _numbers(self, first: Page, extract: Callable[[str], Record]) -> Paging:
        """Find whether a pager of bare numbers brings more rows."""

        def rows(page: Page) -> list[Record]:
            return [row for held in extract(page.text).values() if isinstance(held, list) for row in held]

        if "${" in self.pages:  # A link would spell out the secret.
            return Paging({})
        with PageReader(self.http, self.render) as site:
            return discover_numbers(first, site.read, rows)

    def _action(self, page: Page, say: Callable[[str], None]) -> Paging:
        """Find whether a button or scrolling brings more rows to a rendered list."""
        with PageReader(self.http, True) as site, closing(site.scrolled(page.name)) as scrolled:
            try:
                return discover_action(page, scrolled)
            except SourceError as error:
                say(f"Could not tell whether scrolling brings more rows to {page.name}. {error}")
                return Paging({})

    def write(
        self,
        labelled: Sequence[tuple[Page, Record]],
        keys: Mapping[str, Any],
        joined: Mapping[str, list[str]] | None = None,
    ) -> None:
        """Write the examples, with a copy of each live page, and add the entry with its further `keys`.

        `joined` has the tables to add to each of some unions.
        """
        self.check()
        entry: dict[str, Any] = {"examples": self.examples.name, **self._entry(), **keys}
        if any(NEXT_PAGE in data and page.url for page, data in labelled):
            entry["next"] = NEXT_PAGE
        if self.render:
            entry["render"] = True
        config = _with_source(self.config, self.name, entry, joined or {})

        examples = []
        for page, data in labelled:
            name = self.page_in_examples(page)
            if is_web(page.name):
                if (copy := self.config.parent / name).exists():
                    raise ConfigError(
                        f"{copy} exists, and is left as it is. Choose another name with --name."
                    )
                write_copy(copy, page.text)
            examples.append(
                {"page": name} | ({"url": page.url} if is_web(page.name) else {}) | {"data": data}
            )
        write_examples(self.examples, examples)
        _write(self.config.resolve(), config)

    def page_in_examples(self, page: Page) -> str:
        is_live = is_web(page.name)
        return self._relative(
            saved_copy(self.examples, page.name, self.render) if is_live else Path(page.name)
        )

    def write_json(self, paging: dict[str, Any]) -> None:
        """Add an entry for JSON, which needs no examples. `paging` has its `next`, and `pages` to match."""
        self.check()
        entry = self._entry() | paging
        _write(self.config.resolve(), _with_source(self.config, self.name, entry, {}))

    def _entry(self) -> dict[str, Any]:
        login = login_in(self.http)
        return {"pages": self.pages_in_config()} | ({"login": login.name} if login else {})

    def pages_in_config(self) -> str:
        """The pages as the config must spell them, where braces would mean an input. A `${SECRET}` stays."""
        if is_web(self.pages):
            return re.sub(r"\$\{\w+\}|[{}]", lambda each: _BRACES.get(each[0], each[0]), self.pages)
        return self._relative(Path(self.pages).expanduser())

    def _relative(self, path: Path) -> str:
        folder, whole = self.config.parent.resolve(), path.parent.resolve() / path.name
        if path.is_absolute() and not whole.is_relative_to(folder):
            return path.as_posix()
        return Path(os.path.relpath(whole, folder)).as_posix()


def is_taken(name: str, catalog: Catalog) -> bool:
    """Whether the config has a table of this name, which may be a source's list."""
    own = [*catalog.sources, *catalog.views, *catalog.links, *catalog.history_tables]
    if name.lower() in map(str.lower, own):
        return True
    with suppress(SkiptoError):  # A source that cannot be opened yet finds the clash when it is.
        return catalog.source_of(name, offline=True) is not None
    return False


def suggested_name(pages: str) -> str:
    """A name for a source, after its site, file or folder."""
    if is_web(pages):
        host = (urlsplit(pages).hostname or "").removeprefix("www.")
        words = (
            "site"
            if re.fullmatch(r"[\d.]+|.*:.*|localhost", host)
            else max(host.split(".")[:-1] or [host], key=len)
        )
    else:
        path = Path(pages).absolute()
        words = next(
            each for each in (path.stem, *reversed(path.parent.parts)) if not re.search(r"[*?[]", each)
        )
    return identifier(words) or "site"


def write_copy(path: Path, text: str) -> None:
    _write(path, text.encode("utf-8-sig"))  # the mark overrules the page's <meta charset>


def write_examples(path: Path, examples: Sequence[Record]) -> None:
    _write(path, (_ADVICE + _yaml(list(examples))).encode())


def _read(config: Path) -> Document:
    return Document.read(config, ConfigError, FORMAT)


def _with_source(config: Path, name: str, entry: dict[str, Any], joined: Mapping[str, list[str]]) -> bytes:
    def added(old: dict[str, Any] | None) -> dict[str, Any]:
        old = old or {}
        for union, tables in joined.items():
            view = old["views"][union]
            entries = view["union"] if isinstance(view["union"], list) else [view["union"]]
            old = (
                old | {"views": old["views"] | {union: view | {"union": entries + tables}}} if tables else old
            )
        return old | {"sources": (old.get("sources") or {}) | {name: as_written(entry)}}

    return changed_file(config, added)


def as_written(value: Any) -> Any:
    """Give a value as it is read back from a config or an examples file, where all but null is text."""
    if isinstance(value, dict):
        return {key: as_written(each) for key, each in value.items()}
    if isinstance(value, list):
        return list(map(as_written, value))
    return None if value is None else str(value).lower() if isinstance(value, bool) else str(value)


class _Dumper(yaml.SafeDumper):
    """Indents lists under their key, as people write them."""

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, False)


def _yaml(value: object) -> str:
    text = yaml.dump(value, Dumper=_Dumper, allow_unicode=True, sort_keys=False, width=2**30)
    return re.sub(r"(?m)^( +- )'\.\.\.'$", r"\1...", text)


def _write(path: Path, content: bytes) -> None:
    with replacing(path) as scratch:
        scratch.write_bytes(content)
