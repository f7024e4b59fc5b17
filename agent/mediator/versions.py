"""A history's file, and the two tables that show it.

The file is Parquet, with a row for each version of each row. It is only ever replaced whole.
"""

from __future__ import annotations

from pathlib import Path
from typing import Any

import pyarrow as pa
from pydantic import BaseModel, ValidationError

from agent.mediator.database import quoted
from sources.config.histories import History
from wrappers.errors import SkiptoError

FORMAT = 1
METADATA = "skipto"
"""The key of the file's metadata that holds its `State` as JSON."""
TIME = "TIMESTAMP WITH TIME ZONE"
OWN_COLUMNS = {"_valid_from": TIME, "_valid_to": TIME, "_change": "VARCHAR", "_removed": "BOOLEAN"}
"""`_change` is how a version began (NULL if nothing is reported), and `_removed` whether it was the last."""


class HistoryError(SkiptoError):
    """A history cannot be read or written."""


class SiteState(BaseModel):
    """What the last sync knew of one site of a union, or of the one table."""

    columns: dict[str, int] = {}
    """Since when it has had each column, in microseconds. An older version has no value for it."""
    readings: dict[str, str] = {}
    """For each column, a digest of the rules, type or views that made it."""
    stopped_short: bool = False
    """Whether rows of the list may have been missed, so that `until: seen` must next read to the end."""
    dead_links: dict[str, int] = {}
    """For `until: seen`, how many syncs have found each link of a new row dead."""
    pages: int = 0
    page_rows: int = 0
    """How many pages the list had, and how many rows make a full one."""


class _Versioned(BaseModel):
    format: int = FORMAT


class State(_Versioned):
    id: str
    """Tells this history from any other, in a feed."""
    key: list[str]
    synced_at: int = 0
    links: list[str] = []
    """The columns of type `url`."""
    sites: dict[str, SiteState] = {}


def opened(path: Path) -> tuple[Any, State] | None:
    """The file as an Arrow dataset, and its state. It stays as it is now, whatever a sync does meanwhile."""
    from pyarrow import dataset

    try:
        form = dataset.ParquetFileFormat(pre_buffer=False)
        fragment = form.make_fragment(pa.OSFile(str(path)))
        text = fragment.metadata.metadata[METADATA.encode()]
        if (version := _Versioned.model_validate_json(text).format) > FORMAT:
            raise HistoryError(
                f"{path} has format {version}, and this skipto reads format {FORMAT}. Upgrade skipto."
            )
        rows = dataset.FileSystemDataset([fragment], fragment.physical_schema, form)
        return rows, State.model_validate_json(text)
    except FileNotFoundError:
        return None
    except (OSError, pa.ArrowException, KeyError, TypeError, ValidationError) as error:
        cause = error if isinstance(error, OSError | pa.ArrowException) else "skipto did not write it"
        raise HistoryError(
            f"Cannot read the history {path}: {str(cause).rstrip('.')}. It is left as it is. Restore it from "
            "a backup, or move it away to begin a new history."
        ) from error


def file_name(history: History) -> str:
    """What a query calls the file."""
    return f"_file of {history.table}"


def versions_sql(rows: str) -> str:
    return f"SELECT * EXCLUDE (_change, _removed) FROM {rows}"


def changes_sql(rows: str) -> str:
    """A removed row has the values that it had last."""
    own = f"* EXCLUDE ({', '.join(map(quoted, OWN_COLUMNS))})"
    return (
        f"SELECT {own}, _change, _valid_from AS _synced_at FROM {rows} WHERE _change IS NOT NULL "
        f"UNION ALL SELECT {own}, 'removed', _valid_to FROM {rows} WHERE _removed"
    )
