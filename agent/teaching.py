"""What `--like` names, and adding sites to a config that are learned from it."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from agent.api import Agent
from agent.errors import ProblemWarning
from agent.mediator.database import quoted
from agent.mediator.unions import Member, members_of
from agent.session import Session
from agent.starting import NewSource
from sources.config.histories import Union
from sources.examples import read_examples, wrapper_path
from sources.opened_source import OpenedSource
from sources.pages import expand, read_pages
from sources.problems import ConfigError
from sources.tables.layout import layout_of
from wrappers.labelling.known.table import Table
from wrappers.labelling.structure.names import identifier
from wrappers.labelling.structure.survey import NEXT_PAGE
from wrappers.like import GUESSED, Guess, is_listing, learn_like
from wrappers.samples import spread
from wrappers.tree import ListNode
from wrappers.values.locales import is_unsettled
from wrappers.wrapper import Wrapper

_PAGES, _PAGES_FOR_A_TABLE = 12, 200
_TABLES = {".csv", ".tsv", ".txt", ".parquet", ".pq", ".json", ".jsonl", ".ndjson", ".gz", ".xlsx"}


def teacher_in_file(path: Path) -> Wrapper | Table:
    if path.suffix.lower() not in _TABLES:
        return Wrapper.load(path)
    if not path.is_file():
        raise ConfigError(f"There is no file {path}. Check the path after --like.")
    with Agent() as agent:
        agent.register("known", file=path)
        return _table(agent, "known")


def _table(agent: Agent, name: str) -> Table:
    """Give each column as text: a typed one as its page spelled it, and none of the provenance."""
    with warnings.catch_warnings(action="ignore", category=ProblemWarning):  # They are about types.
        table = agent.query(f"SELECT COLUMNS(*)::VARCHAR FROM {quoted(name)}").to_arrow()
    columns = {name: table[name].to_pylist() for name in table.column_names}
    beside = {
        f"{name}_{part}" for name in columns if f"{name}_text" in columns for part in ("text", "currency")
    }
    own = (name for name in columns if name not in beside and not name.startswith("_"))
    return {_field_name(name, columns): columns.get(f"{name}_text", columns[name]) for name in own}


def _field_name(column: str, columns: Collection[str]) -> str:
    """`Book title` is `book_title`, unless that name is taken."""
    name = identifier(column)
    is_shared = sum(identifier(each) == name for each in columns) > 1
    return column if column.isidentifier() or is_shared or not name else name


@dataclass
class Teachers:
    """The sources and tables of a config that new sites are learned from."""

    like: list[Wrapper | Table] = field(default_factory=list)
    types: dict[str, str] = field(default_factory=dict)
    """Of their fields, by the table's name after the source's and the column: `_rows.date`."""
    unions: dict[Union, set[str]] = field(default_factory=dict)
    """Each union that has tables of theirs, with what follows the source's name in those tables' names."""
    tables: tuple[str, list[str]] | None = None
    """What follows the source's name in the name of their main table, and that table of each."""
    members: set[str] = field(default_factory=set)
    """The sites of those unions, and the new ones."""
    unpaged: set[str] = field(default_factory=set)
    """The new sites that have further pages, with no way found to read them all."""

    @classmethod
    def named(cls, names: Sequence[str], config: Path, progress: Callable[[str], None]) -> Teachers:
        """Of a union, a site that is itself a doubtful guess teaches nothing until its labels are changed."""
        found, sites = cls(), dict[str, OpenedSource]()
        with closing(Session(config)) as session, session.tables(progress=progress) as tables:
            catalog = session.catalog
            unions = {
                each: members_of(tables, each, {})
                for each in catalog.views.values()
                if isinstance(each, Union)
            }
            for name in names:
                members = next(
                    (own for each, own in unions.items() if each.name.lower() == name.lower()), None
                )
                source = None if members else catalog.source_of(name, progress=progress)
                own = [catalog.sources.get(each.site) for each in members or ()] or [source]
                opened = [catalog.open(each, progress=progress) for each in own if each]
                opened = [each for each in opened if each.extractor.wrapper]
                sites |= {each.source.name: each for each in opened if not members or not _is_guess(each)}
                if not opened and Path(name).suffix and not tables.find(name):
                    found.like.append(_table_in_file(Path(name)))
                elif not opened:
                    with Agent(config) as agent:
                        found.like.append(_table(agent, name))
        found.like = [*map(_without_paging, sites.values()), *found.like]
        if not found.like:
            raise ConfigError(f"Each site of {names[0]} is a doubtful guess. Settle the doubts of one first.")
        for site, opened_site in reversed(sites.items()):
            for schema in opened_site.schemas:
                found.types |= {
                    f"{schema.name.removeprefix(site)}.{name}": kind for name, kind in schema.types.items()
                }
        if sites:
            wrapper = found.like[0]
            assert isinstance(wrapper, Wrapper)
            lists = (
                f"_{node.name}" for node in wrapper.nodes if isinstance(node, ListNode) and not node.plain
            )
            ending = next(lists) if is_listing(wrapper.nodes) else ""
            names = [schema.name for each in sites.values() for schema in each.schemas]
            found.tables = ending, [site + ending for site in sites if site + ending in names]
        found.unions = {
            union: ends for union, members in unions.items() if (ends := _endings(members, sites))
        }
        found.members = {each.site for union in found.unions for each in unions[union]}
        return found

    def add(self, source: NewSource, progress: Callable[[str], None], say: Callable[[str], None]) -> Guess:
        """Learn a site, write its examples and wrapper, register it, and add its tables to the unions."""
        most = _PAGES if all(isinstance(each, Wrapper) for each in self.like) else _PAGES_FOR_A_TABLE
        read = read_pages(spread(expand([source.pages]), most), render=source.render, http=source.http)
        pages = {source.page_in_examples(page): page for page in read}
        paging = all(page.url for page in pages.values())
        guess = learn_like(
            self.like, [(name, page.text) for name, page in pages.items()], paging=paging, progress=progress
        )
        layouts = [each for _, each in layout_of("", guess.learned.wrapper.nodes).walk()]
        source.check([source.name + each.table for each in layouts])
        # A union needs one type for a column, whatever this site's values alone would suggest.
        types = {
            f"{source.name}{each.table}.{column.name}": kind
            for each in layouts
            for column in each.columns
            if (kind := self.types.get(f"{each.table}.{column.name}"))
            and (kind != column.type or is_unsettled(column.stored))
        }
        joined = {
            union.name: list(
                _new_entries(union, [source.name + each.table for each in layouts if each.table in endings])
            )
            for union, endings in self.unions.items()
        }
        keys: dict[str, Any] = {"types": types} if types else {}
        names = {node.name for node in guess.learned.wrapper.nodes}
        if paging and NEXT_PAGE not in names and is_listing(guess.learned.wrapper.nodes):
            first = next(iter(pages.values()))
            found = source.paging(first, guess.learned.wrapper.extract, say)
            keys |= found.keys
            if found.sign and "next" not in keys:
                self.unpaged.add(source.name)
                say(f"{source.name} {found.sign}, but only its first page is read. Give it a `next`.")
        source.write([(pages[each.name], each.data) for each in guess.examples], keys, joined)
        origin = read_examples(source.examples).fingerprint()
        replace(guess.learned.wrapper, origin=origin).save(wrapper_path(source.examples))
        self.members.add(source.name)
        return guess


def _table_in_file(path: Path) -> Wrapper | Table:
    if path.suffix.lower() not in _TABLES:
        raise ConfigError(
            f"{path} is no source, union or data file. Give --like a name that `skipto tables` lists, or"
            " learn from a wrapper file with `skipto learn --like`."
        )
    return teacher_in_file(path)


def _is_guess(opened: OpenedSource) -> bool:
    wrapper = opened.extractor.wrapper
    return bool(wrapper and any(doubt.sign == GUESSED for doubt in wrapper.profile.doubts))


def _without_paging(opened: OpenedSource) -> Wrapper:
    wrapper = opened.extractor.wrapper
    assert wrapper
    paging = (opened.next_field, opened.total_field, NEXT_PAGE)
    return replace(wrapper, nodes=tuple(node for node in wrapper.nodes if node.name not in paging))


def _endings(members: Sequence[Member], sites: dict[str, Any]) -> set[str]:
    return {each.table.removeprefix(each.site) for each in members if each.site in sites}


def _new_entries(union: Union, tables: Sequence[str]) -> Iterator[str]:
    return (
        name for name in tables if not any(fnmatchcase(name.lower(), each.lower()) for each in union.entries)
    )
