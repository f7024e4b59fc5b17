"""What a worker does: one batch of saved pages in, Parquet files and a receipt out."""

from __future__ import annotations

from dataclasses import dataclass

from agent.errors import ExportError
from agent.export.parts import Receipt, Staging
from agent.problems import PROBLEMS, as_table, by_kind
from sources.batches import Stretch, Work, digest
from sources.catalog import Catalog
from sources.health.doubts import Doubts
from sources.opened_source import OpenedSource
from sources.reading import Options, Reader
from sources.web.credentials import user_agent

RELEASE = user_agent()


@dataclass(frozen=True)
class Task:
    """It carries its wrapper, so a worker needs no config."""

    opened: OpenedSource
    work: Work
    staging: Staging
    partial: bool
    release: str = RELEASE


def perform(task: Task) -> Receipt:
    if task.release != RELEASE:
        raise ExportError(f"A worker has {RELEASE}, and this is {task.release}. Install the same on both.")
    before = digest(task.work)
    with Reader(Catalog.load(), Options(offline=True, partial=task.partial)) as reader:
        parts = task.staging.write(reader.run(task.opened, task.work.jobs))
    learned = Doubts(task.opened, None).learned  # every batch meets these
    of_pages = [each for each in reader.problems if each.url and each not in learned]
    parts |= task.staging.write([{PROBLEMS: as_table(of_pages)}])
    return Receipt(
        parts,
        reader.pages,
        reader.complete,
        by_kind((each, 1) for each in of_pages),
        [each for each in reader.problems if not each.url or each in learned],
        task.work.range.reached if isinstance(task.work, Stretch) else None,
        before,
    )
