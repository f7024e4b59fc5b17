"""The registered sources, views and links, and the tables that the sources give."""

from __future__ import annotations

import threading
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sources.config.document import Document, nearest
from sources.config.expectations import expectations_of
from sources.config.histories import History, Union
from sources.config.logins import login_name, logins_of, named_login
from sources.config.model import FORMAT, Config, LinkConfig
from sources.config.validation import validate
from sources.problems import ConfigError
from sources.registration import make_source
from sources.schema import Source, TableSchema
from sources.web.pacing import Gate
from wrappers.errors import SkiptoError

if TYPE_CHECKING:
    from sources.opened_source import OpenedSource

Say = Callable[[str], None]


class Catalog:
    """Loading one reads the config alone. A wrapper is loaded or learned when its tables are asked for.

    Names are looked up in any letter case.
    """

    def __init__(self, config: Config, document: Document, folder: Path) -> None:
        self.folder = folder
        self.state = folder / ".skipto"
        self.http = config.http
        self.locale = config.locale
        self.memory = config.memory
        self.sources: dict[str, Source] = {}
        self.views: dict[str, str | Union] = {}
        self.links: dict[str, LinkConfig] = {}
        self.logins = logins_of(config.logins, folder, document)
        self.expect = expectations_of(config.expect, document)
        self.histories: dict[str, History] = {}
        """By the table's name in lower case."""
        self.history_tables: dict[str, History] = {}
        """By `NAME_changes` and `NAME_history`, in lower case."""
        self.gates: dict[str, Gate] = {}
        self._opened: dict[str, OpenedSource] = {}
        self._lock = threading.RLock()
        for name, view in config.views.items():
            self._claim(name, where := document.where("views", name))
            self.views[name] = view if isinstance(view, str) else Union(name, tuple(view.union), where)
        for name, link in config.links.items():
            self._claim(name, document.where("links", name))
            decisions = link.decisions and str(folder / Path(link.decisions).expanduser())
            self.links[name] = link.model_copy(update={"decisions": decisions})
        for name in config.sources:
            self._add(name, config, document)
        for name, entry in config.history.items():
            path = folder / f"{Path(document.name).stem}.history" / f"{name.lower()}.parquet"
            history = History(name, entry, path, document)
            for table in (history.changes, history.versions):
                self._claim(table, history.where())
                self.history_tables[table.lower()] = history
            self.histories[name.lower()] = history

    @classmethod
    def load(cls, path: str | Path | None = None) -> Catalog:
        """Read a config file. With None, start empty, with paths relative to the working directory."""
        if path is None:
            return cls(Config(), Document({}, "the config"), Path.cwd())
        document = Document.read(Path(path), ConfigError, FORMAT)
        return cls(validate(Config, document), document, Path(path).absolute().parent)

    def register(self, name: str, /, **keys: Any) -> Source:
        """Add a source, given the keys that it would have in the config, or a table as `data`."""
        data = None
        if "data" in keys:
            from sources.tables.datafiles import as_arrow

            if extra := sorted(keys.keys() - {"data", "types", "locale"}):
                raise ConfigError(f"register(): `{extra[0]}` does not go with `data`. Remove one of them.")
            data, keys["file"] = as_arrow(keys.pop("data")), "<data>"
            self._check_no_list(name)
        document = Document({"sources": {name: keys}}, "register()")
        config = validate(Config, document)
        with self._lock:
            if data is not None and name in self.sources and self.sources[name].data is not None:
                del self.sources[name]
            self.sources[name] = replace(self._add(name, config, document), data=data)
            return self.sources[name]

    def source_of(self, table: str, *, offline: bool = False, progress: Say | None = None) -> Source | None:
        """The source that has this table. Opens only sources whose name the table's name begins with."""
        wanted = table.lower()
        for source in self.sources.values():
            if source.name.lower() == wanted:
                return source
        found: list[Source] = []
        for source in self.candidates(table):
            try:
                schemas = self.schemas(source, offline=offline, progress=progress)
            except SkiptoError:
                if found:  # `books` may be broken while `books_old_authors` is asked for
                    continue
                raise
            found += [source for schema in schemas if schema.name.lower() == wanted]
        if len(found) > 1:
            raise ConfigError(
                f"{found[0].where}: sources {found[0].name} and {found[1].name} both have a table "
                f"{table}. Rename one of the sources."
            )
        return found[0] if found else None

    def schemas(
        self, source: Source, *, offline: bool = False, progress: Say | None = None
    ) -> tuple[TableSchema, ...]:
        """The source's tables, parents first. May learn its wrapper, or fetch a JSON source's first page."""
        return self.open(source, offline=offline, progress=progress).schemas

    def open(self, source: Source, *, offline: bool = False, progress: Say | None = None) -> OpenedSource:
        """The source made ready to read, again if a file that it depends on has changed."""
        from sources.loader import Loader

        with self._lock:
            opened = self._opened.get(source.name)
            if opened is None or opened.is_stale():
                followed = self.followed(source, offline=offline)
                parent = self.open(followed, offline=offline) if followed else None
                loader = Loader(self.sources.values(), self.state, self.gates, offline, progress)
                opened = loader.open(source, parent)
                for schema in opened.schemas[1:]:
                    self._check_free(schema.name, source.where, f"a list of the source {source.name}")
                self._opened[source.name] = opened
            return opened

    def followed(self, source: Source, *, offline: bool = False) -> Source | None:
        """The source whose links this one follows; None if it follows a view, or nothing."""
        if source.follow is None:
            return None
        table, column = source.follow.table, source.follow.column
        if table.lower() in map(str.lower, [*self.views, *self.history_tables]):
            return None
        parent = self.source_of(table, offline=offline)
        if parent is None:
            near = [schema.name for each in self.candidates(table) for schema in self.schemas(each)]
            hint = nearest(table, [*near, *self.sources, *self.views])
            raise ConfigError(f"{source.where}: {source.name} follows {table}, which is no table. {hint}")
        schemas = self.schemas(parent, offline=offline)
        columns = next(each for each in schemas if each.name.lower() == table.lower()).arrow.names
        if column.lower() not in map(str.lower, columns):
            raise ConfigError(f"{source.where}: {table} has no column {column}. {nearest(column, columns)}")
        return parent

    def candidates(self, table: str) -> list[Source]:
        """The sources that could have this table, the likeliest first."""
        prefixed = f"{table.lower()}_"
        fitting = [each for each in self.sources.values() if prefixed.startswith(f"{each.name.lower()}_")]
        return sorted(fitting, key=lambda each: -len(each.name))

    def _add(self, name: str, config: Config, document: Document) -> Source:
        self._claim(name, document.where("sources", name))
        wanted = login_name(name, {each.name: each.config for each in self.sources.values()} | config.sources)
        where = document.where("sources", name, "login")
        login = None if wanted is None else named_login(wanted, self.logins, where)
        source = make_source(name, config.sources[name], self.http, self.locale, self.folder, document, login)
        self.sources[name] = source
        above, seen = source, {name}
        while above.follow and (parents := self.candidates(above.follow.table)):
            above = parents[0]
            if above.name in seen:
                del self.sources[name]
                raise ConfigError(
                    f"{source.where}: {name} follows links that come from its own pages. "
                    "Use `next` for a chain of like pages, or start from another table."
                )
            seen.add(above.name)
        self._opened.clear()  # a followed column is a `url`, so a new source can change another's tables
        return source

    def _claim(self, name: str, where: str) -> None:
        if not name.isidentifier() or name.startswith("_"):
            raise ConfigError(
                f"{where}: {name!r} cannot name a table. Use letters, digits and _, and begin with a letter."
            )
        self._check_free(name, where, "this entry")

    def _check_no_list(self, name: str) -> None:
        """A source that cannot be opened yet finds the clash when it is."""
        try:
            owner = self.source_of(name, offline=True)
        except SkiptoError:
            return
        if owner and owner.name.lower() != name.lower():
            raise ConfigError(f"register(): the source {owner.name} has a table {name}. Choose another name.")

    def _check_free(self, name: str, where: str, owner: str) -> None:
        if history := self.history_tables.get(name.lower()):
            raise ConfigError(
                f"{where}: the history of {history.table} and {owner} would both have the table {name}. "
                "Rename one of them."
            )
        for kind, names in (("source", self.sources), ("view", self.views), ("link", self.links)):
            for other in names:
                if other.lower() == name.lower():
                    raise ConfigError(
                        f"{where}: the {kind} {other} and {owner} would both be the table {name}. "
                        "Rename one of them."
                    )
