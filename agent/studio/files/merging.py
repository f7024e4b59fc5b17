"""Joining the studio's changes with those that were made to the files meanwhile."""

from typing import Any

from agent.studio.files.worksheet import Work

_ABSENT: Any = object()


def merged(was: Work, mine: Work, theirs: Work, *, keep_mine: bool) -> tuple[Work, list[str]]:
    """Both sets of changes, and the fields and keys that both changed. `keep_mine` settles those."""
    clashes: list[str] = []

    def merge(old: dict[str, Any], ours: dict[str, Any], other: dict[str, Any], where: str) -> dict[str, Any]:
        result = {}
        for key in ours | other:
            before, a, b = (each.get(key, _ABSENT) for each in (old, ours, other))
            if before not in (a, b) and a != b:
                clashes.append(f"`{key}` {where}")
            value = a if b == before or (a != before and keep_mine) else b
            if value is not _ABSENT:
                result[key] = value
        return result

    labels = {
        page: data
        for page in mine.labels | theirs.labels
        if (
            data := merge(
                was.labels.get(page, {}), mine.labels.get(page, {}), theirs.labels.get(page, {}), f"on {page}"
            )
        )
    }
    entry = merge(was.entry, mine.entry, theirs.entry, "in the config")
    return Work(labels=labels, entry=entry, followers=theirs.followers | mine.followers), clashes
