"""One sync from start to end: read each site, compare, write each history beside itself, and land them."""

from __future__ import annotations

import tempfile
import time
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from agent.errors import ExpectationError, StrictError
from agent.history.changes import Changes
from agent.history.comparing import Comparison, columns_today, rows_today
from agent.history.files import HistoryFile, scan
from agent.history.health import MANY_ROWS, OVERRULE, TRIES
from agent.history.keys import bad_keys
from agent.history.reading import Snapshot, read_site
from agent.history.sites import Site, Survey, all_of, survey
from agent.mediator import versions
from agent.mediator.answering import Mediator, Request
from agent.mediator.database import Engine, Transaction, quoted
from agent.mediator.declaring import StandIn
from agent.mediator.unions import SOURCE, padded
from agent.mediator.versions import HistoryError, State
from agent.problems import Account
from sources.catalog import Catalog
from sources.config.document import nearest
from sources.config.histories import History
from sources.crawl.seen import Seen
from sources.problems import Cancelled, ConfigError, Problem, SourceError
from sources.web.traffic import LimitReached
from wrappers.errors import SkiptoError

_OF_A_SITE = (SourceError, ExpectationError, StrictError)


@dataclass
class Outcome:
    """What a sync met. It is filled in even if the sync fails."""

    account: Account = field(default_factory=Account)
    failures: list[Problem] = field(default_factory=list)
    """The problems for which a site changed nothing. They are in the account too."""

    @property
    def key_errors(self) -> list[Problem]:
        return [each for each in self.failures if each.kind == "key"]


@contextmanager
def sync(
    mediator: Mediator,
    names: Sequence[str],
    request: Request,
    outcome: Outcome,
    before_landing: Callable[[Changes], None] | None = None,
    clock: Callable[[], float] = time.time,
    allow_removals: bool = False,
) -> Iterator[Changes]:
    """Sync the named histories, or all, and yield what changed. `request` has the options, and no SQL.

    If `before_landing` raises, nothing is stored, so that the next sync finds the same changes.
    """
    histories = _chosen(mediator.catalog, names)
    with ExitStack() as stack:
        transaction = stack.enter_context(
            closing(stack.enter_context(closing(Engine(mediator.catalog.memory))).transaction())
        )
        changes = Changes(transaction)
        with ExitStack() as held:
            held.callback(mediator.remember, outcome.account)
            with mediator.tables(progress=request.progress) as tables:
                surveys = [survey(tables, each) for each in histories]
            files = {each: HistoryFile(each.path) for each in sorted(histories, key=lambda each: each.path)}
            for history, file in files.items():
                held.enter_context(
                    file.locked(partial(_tick, request, f"Waiting for another sync of {history.table}"))
                )
            request = replace(request, options=replace(request.options, refresh=True, began=time.time()))
            now = int(clock() * 1e6)
            for each in surveys:
                with tempfile.TemporaryDirectory(prefix="skipto-sync-") as folder:
                    one = _Sync(
                        mediator, transaction, each, files[each.history], request, outcome, allow_removals
                    )
                    one.run(Path(folder), now, changes)
            _tick(request, "Storing")
            if before_landing:
                before_landing(changes)
            for file in files.values():
                file.land()
        yield changes


def _chosen(catalog: Catalog, names: Sequence[str]) -> list[History]:
    if not catalog.histories:
        raise ConfigError(
            "There is nothing to sync. Name a table and its key in the config:\n"
            "  history:\n    TABLE: {key: [COLUMN]}"
        )
    for name in names:
        if not isinstance(name, str):
            raise ConfigError(
                f"Give each name as a str, as in sync('a', 'b'), not as a {type(name).__name__}."
            )
        if name.lower() not in catalog.histories:
            raise ConfigError(
                f"{name} is not under `history` in the config. {nearest(name, catalog.histories)}"
            )
    return [catalog.histories[name] for name in dict.fromkeys(map(str.lower, names or catalog.histories))]


def _tick(request: Request, doing: str) -> None:
    if request.cancel and request.cancel.is_set():
        raise Cancelled("The sync was cancelled, and stored nothing.")
    if request.progress:
        request.progress(doing)


class _Sync:
    """Of one history, up to its scratch file."""

    def __init__(
        self,
        mediator: Mediator,
        transaction: Transaction,
        survey: Survey,
        file: HistoryFile,
        request: Request,
        outcome: Outcome,
        allow_removals: bool,
    ) -> None:
        self._mediator, self._transaction, self._survey, self._file = mediator, transaction, survey, file
        self._request, self._outcome, self._allow_removals = request, outcome, allow_removals
        self._history = survey.history
        found = versions.opened(file.path)
        self._state = found[1] if found else State(id=str(uuid.uuid4()), key=survey.key)
        self._stored = scan(file.path) if found else None

    def run(self, folder: Path, now: int, changes: Changes) -> None:
        for name, error in self._survey.broken.items():
            self._fail(name, error)
        read = (self._read(site, folder / f"{at}.parquet") for at, site in enumerate(self._survey.sites))
        snapshots = [each for each in read if each]
        state, rows = self._state, self._stored
        now = max(now, state.synced_at + 1)  # a clock may be set back
        if snapshots and self._hold_together(snapshots):
            _tick(self._request, f"Comparing {self._history.table}")
            comparison = Comparison(
                self._transaction, self._survey, snapshots, rows, state, now, self._allow_removals
            )
            self._note(comparison.problems)
            if comparison.has_news:
                self._file.write(self._transaction, comparison.contents(), comparison.state)
                state, rows = comparison.state, scan(self._file.scratch)
        if rows:
            changes.add(self._history.table, rows, state, now)

    def _read(self, site: Site, path: Path) -> Snapshot | None:
        with self._trying(site.name) as account:
            snapshot = read_site(
                self._mediator, self._survey, site, self._seen(site), self._request, account, path
            )
            self._verify_keys(snapshot.rows, has_moved="repeat" in snapshot.gaps)
            self._verify_emptiness(snapshot)
            return snapshot
        return None

    def _verify_emptiness(self, snapshot: Snapshot) -> None:
        """A site whose database is down often shows a well-formed empty list."""
        config = self._history.config
        if (
            not (snapshot.is_emptied and self._stored and config.removals)
            or config.until
            or self._allow_removals
        ):
            return
        [(count,)] = self._transaction.run(f"SELECT count(*) {self._current(snapshot.site)}")
        if count >= MANY_ROWS:
            raise SourceError(
                f"It had {count:,} rows and now has none, which may be an outage. {OVERRULE}", "empty"
            )

    def _current(self, site: str) -> str:
        return f"FROM {self._stored} WHERE _valid_to IS NULL AND {self._survey.is_of(site)}"

    def _hold_together(self, snapshots: list[Snapshot]) -> bool:
        """Check what no site of a union can break alone. If it is broken, none of them is to be trusted."""
        table, survey = self._history.table, self._survey
        if not survey.union:
            return True
        rows = rows_today(snapshots, padded(columns_today(survey, snapshots), survey.padding))
        with self._trying(table) as account:
            if SOURCE not in survey.key and len(snapshots) > 1:
                self._verify_keys(f"({rows})", has_moved=False)
            if table.lower() in self._mediator.catalog.expect:
                is_whole = len(snapshots) == len(survey.sites) and not (
                    survey.broken or self._history.config.until
                )
                stand_ins = {table.lower(): StandIn(lambda _: rows, is_whole)}
                with self._mediator.load(
                    replace(self._request, sql=all_of(table), stand_ins=stand_ins), account
                ):
                    pass
            return True
        return False

    def _verify_keys(self, rows: str, has_moved: bool) -> None:
        """Rows that moved over a page's edge while they were read are the site's fault, and not the key's."""
        key, history = self._survey.key, self._history
        if fault := bad_keys(self._transaction, rows, key):
            raise SourceError(
                f"The key [{', '.join(key)}] of {history.table} ({history.where('key')}) {fault}\n"
                "Choose columns that tell all rows apart, or keep the history of a view without these rows.",
                "repeat" if has_moved else "key",
            )

    def _seen(self, site: Site) -> Seen | None:
        if site.listed is None:
            return None
        (table, columns), names = site.listed, self._survey.listed_key
        assert table.source
        known = self._state.sites.get(site.name)
        keys = []
        if known and set(names) <= known.columns.keys():
            keys = self._transaction.run(f"SELECT {', '.join(map(quoted, names))} {self._current(site.name)}")
        goes_on = known and (known.stopped_short or any(tries < TRIES for tries in known.dead_links.values()))
        return Seen(table.source.name, table.name, columns, set(keys), not goes_on)

    @contextmanager
    def _trying(self, site: str) -> Iterator[Account]:
        """A failure in the block is the site's alone. In a union, so is a fault in its registration."""
        account, total = Account(), self._outcome.account
        try:
            yield account
        except (HistoryError, Cancelled):
            raise
        except SkiptoError as error:
            if not (self._survey.union or isinstance(error, _OF_A_SITE)):
                raise
            breaches = [each for each in account.problems if each.kind == "expect"]
            account.problems = [each for each in account.problems if each not in breaches]
            self._fail(site, error, "\n".join(each.message for each in breaches))
        finally:
            total.requests += account.requests
            total.cache_hits += account.cache_hits
            self._note(account.problems)

    def _fail(self, site: str, error: SkiptoError, cause: str = "") -> None:
        kind = "expect" if isinstance(error, ExpectationError) else "failed"
        if isinstance(error, LimitReached):  # unlike a query, it cannot be resumed
            cause = "It needs more requests than its limit. Raise --max-requests."
        within = f" in {self._history.table}" if site != self._history.table else ""
        problem = Problem(None, site, None, kind, f"{site} was not synced{within}. {cause or error}")
        if isinstance(error, SourceError):
            problem = replace(problem, url=error.url, field=error.field, kind=error.kind)
        self._outcome.failures.append(problem)
        self._outcome.account.complete = False
        self._note([problem])

    def _note(self, problems: Sequence[Problem]) -> None:
        account = self._outcome.account
        problems = [
            replace(each, message=f"{each.message} The history keeps any old value.")
            if each.kind == "conversion"
            else each
            for each in problems
        ]
        account.problems = list(dict.fromkeys([*account.problems, *problems]))
