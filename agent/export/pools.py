"""Where batches run: in this process, in several on this machine, or on a dask cluster."""

from __future__ import annotations

import logging
import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, CancelledError, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from multiprocessing.context import SpawnContext, SpawnProcess
from typing import Any

from agent.errors import ExportError
from agent.export.parts import Receipt
from agent.export.tasks import Task, perform
from agent.without_pandas import refuse_pandas
from wrappers.errors import SkiptoError

_DEATHS = 3
"""A batch that has seen this many workers die is taken to be what kills them."""
_MOST_BY_DEFAULT = 8
_WORTH_PROCESSES = 8
_SENT_AHEAD = 1024
_CONNECT_SECONDS = 10
_TICK = 0.2

Done = Iterator[tuple[int, Receipt]]
Tick = Callable[[str], None]


class _Spawning(SpawnContext):
    """Knows its workers from the program's other children. A fork would copy DuckDB's locks."""

    def __init__(self) -> None:
        self._workers: list[SpawnProcess] = []

    def Process(self, *args: Any, **keywords: Any) -> SpawnProcess:  # type: ignore[override]
        self._workers.append(SpawnProcess(*args, **keywords))
        return self._workers[-1]

    def kill(self) -> None:
        for worker in filter(SpawnProcess.is_alive, self._workers):
            worker.kill()
        self._workers.clear()


class Processes:
    """With no number given, one for each core, once there is work enough to pay for starting them."""

    def __init__(self, count: int | None) -> None:
        self._is_chosen = count is not None
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        self._count = count or min(cores or 1, _MOST_BY_DEFAULT)
        self._context = _Spawning()
        self._pool: ProcessPoolExecutor | None = None
        for _ in range(count if count and count > 1 else 0):  # they start up while the pages are listed
            self._started().submit(int)

    def run(self, tasks: Sequence[Task], tick: Tick) -> Done:
        """Each task's place and receipt, as it finishes."""
        if self._count == 1 or len(tasks) < (2 if self._is_chosen else _WORTH_PROCESSES):
            yield from enumerate(map(perform, tasks))
            return
        waiting, deaths = deque(range(len(tasks))), [0] * len(tasks)
        running: dict[Future[Receipt], int] = {}
        while waiting or running:
            try:
                while waiting and len(running) < 2 * self._count:
                    future = self._started().submit(perform, tasks[waiting[0]])
                    running[future] = waiting.popleft()
                for future in wait(running, _TICK, FIRST_COMPLETED).done:
                    yield running[future], future.result()
                    del running[future]
                tick("")
            except BrokenProcessPool:
                self.close()
                for index in running.values():
                    deaths[index] += 1
                    waiting.appendleft(index)
                running.clear()
                if max(deaths) >= _DEATHS:
                    raise ExportError(
                        f"A worker died {_DEATHS} times over the same pages, perhaps for lack of memory. "
                        "Run the export again with --workers 1: it goes on from here."
                    ) from None

    def close(self) -> None:
        if self._pool:
            self._context.kill()
            self._pool.shutdown(cancel_futures=True)
            self._pool = None

    def _started(self) -> ProcessPoolExecutor:
        self._pool = self._pool or ProcessPoolExecutor(self._count, self._context, _serve_parent)
        return self._pool


def _serve_parent() -> None:
    """Leave Ctrl-C to the parent, and do not outlive it."""

    def follow() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    refuse_pandas()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=follow, daemon=True).start()


class Cluster:
    """The scheduler gives a dead worker's batches to the others."""

    def __init__(self, address: str) -> None:
        try:
            import distributed
        except ImportError:
            raise ExportError(
                "--scheduler needs dask. In skipto's folder, run: pip install '.[cluster]'"
            ) from None
        logging.getLogger("distributed").setLevel(logging.CRITICAL)  # its errors reach us as exceptions
        self._address = address
        connect: Any = distributed.Client
        try:
            self._client = connect(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise ExportError(
                f"Cannot reach a dask scheduler at {address}: {str(error).splitlines()[0]}. Start one with "
                "`dask scheduler`, and give the address that it prints."
            ) from error

    def run(self, tasks: Sequence[Task], tick: Tick) -> Done:
        executor = self._client.get_executor(pure=False)
        waiting = deque(range(len(tasks)))
        running: dict[Future[Receipt], int] = {}
        while waiting or running:
            try:
                while waiting and len(running) < _SENT_AHEAD:
                    future = executor.submit(perform, tasks[waiting[0]])
                    running[future] = waiting.popleft()
                done = wait(running, _TICK, FIRST_COMPLETED).done
                receipts = [(running.pop(future), future.result()) for future in done]
                if self._client.status != "running":
                    raise ConnectionError("the connection to it was lost")
                tick("" if done or self._client.nthreads() else ", waiting for a worker to join")
            except SkiptoError:
                raise
            except (Exception, CancelledError) as error:
                raise ExportError(
                    f"The cluster at {self._address} failed: {type(error).__name__}: {error}\nCheck that "
                    "it is running and has skipto installed, then run the export again: it goes on from here."
                ) from error
            yield from receipts

    def close(self) -> None:
        self._client.close()
