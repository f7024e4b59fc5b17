"""One source's batches, run on a pool: each exactly once, and none again that an earlier run finished."""

from __future__ import annotations

import hashlib
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace

from agent.export.parts import Receipt, Staging
from agent.export.pools import Cluster, Processes
from agent.export.tasks import RELEASE, Task
from sources.batches import Stretch, Work, digest
from sources.config.model import HttpConfig
from sources.opened_source import OpenedSource


class Spread:
    def __init__(
        self,
        opened: OpenedSource,
        staging: Staging,
        pool: Processes | Cluster,
        partial: bool,
        progress: Callable[[str], None],
    ) -> None:
        source = opened.source
        config = source.config.model_copy(update={"http": HttpConfig()})  # credentials stay on this machine
        bare = replace(source, config=config, http=HttpConfig(max_size=source.http.max_size))
        self.reused = 0
        self._opened = replace(opened, source=bare, files=())
        self._staging, self._pool, self._partial, self._progress = staging, pool, partial, progress
        recipe = ascii((RELEASE, config, bare.http, opened.layout, opened.files[-1].read_bytes()))
        self._recipe = hashlib.sha256(recipe.encode()).hexdigest()[:16]

    def receipts(self, batches: Sequence[Work]) -> list[Receipt]:
        """In the order of the pages."""
        receipts = self._run(batches)
        expected: int | None = None
        for index, work in enumerate(batches):
            if not isinstance(work, Stretch):
                continue
            reached, end = receipts[index].reached, work.range.end
            if not work.range.exact and expected is not None and reached:
                if expected >= end and reached[0] >= end:
                    continue  # it lies inside a record that began earlier
                if reached[0] != expected:  # it began at something else than the next record
                    [receipts[index]] = self._run([work.starting_at(expected)])
                    reached = receipts[index].reached
            expected = reached[1] if reached else None
        return receipts

    def _run(self, batches: Sequence[Work]) -> list[Receipt]:
        staging, taken, done = self._staging, Counter[str](), dict[int, Receipt]()

        def key(digest: str) -> str:
            return f"{self._recipe}-{digest}-{taken[digest]}"  # a file may be listed twice

        sizes = staging.sizes()
        # A digest looks at every file, so on a first run it is left to the workers.
        if any(name.startswith(self._recipe) for name in sizes):
            for at, each in enumerate(map(digest, batches)):
                if receipt := staging.kept(key(each), sizes):
                    done[at] = receipt
                    taken[each] += 1
        self.reused += len(done)
        pages = sum(each.pages for each in done.values())

        def tick(remark: str) -> None:
            name = self._opened.source.name
            self._progress(
                f"Exporting {name}: {len(done):,} of {len(batches):,} batches, {pages:,} pages{remark}"
            )

        left = [at for at in range(len(batches)) if at not in done]
        tasks = [Task(self._opened, batches[at], staging, self._partial) for at in left]
        for index, receipt in self._pool.run(tasks, tick):
            staging.keep(key(receipt.digest), receipt)
            taken[receipt.digest] += 1
            done[left[index]] = receipt
            pages += receipt.pages
            tick("")
        return [done[at] for at in range(len(batches))]
