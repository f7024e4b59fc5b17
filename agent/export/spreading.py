"""One source's batches, run on a pool: each exactly once, and none again that an earlier run finished."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import replace

from agent.export.parts import Receipt, Staging
from agent.export.pools import Cluster, Processes
from agent.export.tasks import RELEASE, Task
from sources.batches import Stretch, Work
from sources.config.model import HttpConfig
from sources.opening import Opened


class Spread:
    def __init__(
        self,
        opened: Opened,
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
        self._recipe = repr((RELEASE, config, bare.http, opened.layout, opened.files[-1].read_bytes()))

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
        staging, seen = self._staging, dict[str, int]()
        keys = []
        for work in batches:
            key = hashlib.sha256(f"{self._recipe}{work.identity()!r}".encode(errors="replace")).hexdigest()
            seen[key] = seen.get(key, 0) + 1  # a file may be listed twice
            keys.append(f"{key[:32]}-{seen[key]}")
        sizes = staging.sizes()
        done = {at: receipt for at, key in enumerate(keys) if (receipt := staging.kept(key, sizes))}
        self.reused += len(done)
        pages = sum(each.pages for each in done.values())

        def tick(remark: str) -> None:
            name = self._opened.source.name
            self._progress(
                f"Exporting {name}: {len(done):,} of {len(keys):,} batches, {pages:,} pages{remark}"
            )

        left = [at for at in range(len(keys)) if at not in done]
        tasks = [Task(self._opened, batches[at], staging, self._partial) for at in left]
        for index, receipt in self._pool.run(tasks, tick):
            staging.keep(keys[left[index]], receipt)
            done[left[index]] = receipt
            pages += receipt.pages
            tick("")
        return [done[at] for at in range(len(keys))]
