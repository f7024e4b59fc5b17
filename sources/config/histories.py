"""The entries of `history:`, and the `union:` views, each with its place in the config."""

from dataclasses import dataclass
from pathlib import Path

from sources.config.document import Document
from sources.config.model import HistoryConfig


@dataclass(frozen=True)
class Union:
    """A view of many tables, by column name."""

    name: str
    entries: tuple[str, ...]
    """Names of tables, and patterns."""
    where: str


@dataclass(frozen=True, eq=False)
class History:
    table: str
    config: HistoryConfig
    path: Path
    """The file that holds it."""
    document: Document

    @property
    def changes(self) -> str:
        return f"{self.table}_changes"

    @property
    def versions(self) -> str:
        return f"{self.table}_history"

    def where(self, *place: str) -> str:
        return self.document.where("history", self.table, *place)
