"""Writing several of the project's files at once, and taking it all back if queries would then fail."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from agent.studio.errors import Agreed, StudioError, ask
from agent.studio.files.project import Project
from agent.studio.files.tables import list_tables
from wrappers.errors import SkiptoError


def write_checked(
    project: Project,
    contents: Mapping[Path, bytes],
    *,
    source: str | None = None,
    wrapper: Path | None = None,
    agreed: Agreed = (),
) -> None:
    """The `source` must work afterwards, which learns its `wrapper` anew. To break another table, we ask."""
    paths = [*contents, *filter(None, [wrapper])]
    for path in paths:
        project.inside(path)
    old = {path: path.read_bytes() if path.exists() else None for path in paths}
    failures = _tried(project, contents, old, source)
    if not failures:
        return
    written = {path: path.read_bytes() for path in paths if path.exists()}
    _put(project, old)
    if source in failures:
        raise StudioError(f"Nothing was saved, because queries on {source} would fail: {failures[source]}")
    before = list_tables(project, offline=True).failures
    if broken := [f"`{name}`: {why}" for name, why in failures.items() if name not in before]:
        ask(agreed, "\n".join(["These work now, and would fail afterwards.", *broken]), "Break them")
    _put(project, written)


def _tried(
    project: Project, contents: Mapping[Path, bytes], old: Mapping[Path, bytes | None], source: str | None
) -> dict[str, str]:
    try:
        _put(project, contents)
        if source:  # learning may need its unlabelled URLs; no other source fetches anything
            with suppress(SkiptoError):
                catalog = project.catalog()
                catalog.open(catalog.sources[source])
        return list_tables(project, offline=True).failures
    except BaseException:
        _put(project, old)
        raise


def _put(project: Project, contents: Mapping[Path, bytes | None]) -> None:
    for path, content in contents.items():
        if content is None:
            project.inside(path).unlink(missing_ok=True)
        elif not path.exists() or path.read_bytes() != content:
            project.write(path, content)
