"""Writing several of the project's files at once, and taking it all back if queries would then fail."""

from collections.abc import Mapping
from contextlib import closing, suppress
from itertools import islice
from pathlib import Path

from agent.studio.errors import Agreed, StudioError, ask
from agent.studio.files.project import Project
from agent.studio.files.tables import list_tables
from sources.crawl.jobs import Read
from sources.sampling.sampler import NoSeeds, Sampler
from wrappers.errors import SkiptoError

_ANYWAY = "Keep these settings"
_PAGES_TRIED = 3


def write_checked(
    project: Project,
    contents: Mapping[Path, bytes | None],
    *,
    source: str | None = None,
    wrapper: Path | None = None,
    is_fetched: bool = False,
    agreed: Agreed = (),
) -> None:
    """The `source` must work afterwards, which learns its `wrapper` anew. To break another table, we ask."""
    paths = [*contents, *filter(None, [wrapper])]
    for path in paths:
        project.inside(path)
    old = {path: path.read_bytes() if path.exists() else None for path in paths}
    try:
        failures = _failures(project, contents, source)
        is_due = is_fetched and source not in failures and _ANYWAY not in agreed
        unread = _why_unread(project, source) if source and is_due else None
    except BaseException:
        _put(project, old)
        raise
    if not failures and not unread:
        return
    written = {path: path.read_bytes() for path in paths if path.exists()}
    _put(project, old)
    if source in failures:
        raise StudioError(f"Nothing was saved, because queries on {source} would fail: {failures[source]}")
    if unread:
        ask(agreed, f"With these settings, the first page of `{source}` cannot be read.\n{unread}", _ANYWAY)
    before = list_tables(project, offline=True).failures
    if broken := [f"`{name}`: {why}" for name, why in failures.items() if name not in before]:
        ask(agreed, "\n".join(["These work now, and would fail afterwards.", *broken]), "Break them")
    _put(project, written)


def _failures(project: Project, contents: Mapping[Path, bytes | None], source: str | None) -> dict[str, str]:
    _put(project, contents)
    if source:  # learning may need its unlabelled URLs; no other source fetches anything
        with suppress(SkiptoError):
            catalog = project.catalog()
            catalog.open(catalog.sources[source])
    return list_tables(project, offline=True).failures


def _why_unread(project: Project, source: str) -> str | None:
    """What keeps a query from reading any of the source's first pages, if something does."""
    catalog, why = project.catalog(), None
    with closing(Sampler(catalog.gates, None, state=catalog.state, fresh=True)) as sampler:
        try:
            for outcome in islice(sampler.from_start(catalog.open(catalog.sources[source])), _PAGES_TRIED):
                if isinstance(outcome, Read):
                    return None
                why = why or outcome.message
        except NoSeeds:
            return None
        except SkiptoError as error:
            return str(error)
    return why


def _put(project: Project, contents: Mapping[Path, bytes | None]) -> None:
    for path, content in contents.items():
        if content is None:
            project.inside(path).unlink(missing_ok=True)
        elif not path.exists() or path.read_bytes() != content:
            project.write(path, content)
