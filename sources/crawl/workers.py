"""Running jobs on threads, each host on its own, and giving back their outcomes in order."""

from __future__ import annotations

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice

from sources.crawl.chain import Chain
from sources.crawl.jobs import Job, Outcome, outcomes
from sources.problems import SourceError

_AHEAD = 4096
"""Jobs in hand at once. It is large so that a second host, far down the list, starts at once."""
_MAX_THREADS = 256


@dataclass
class _Task:
    job: Job
    outcomes: list[Outcome] = field(default_factory=list)
    done: threading.Event = field(default_factory=threading.Event)


@dataclass
class _Step:
    """A job that advances another by one outcome."""

    host: str | None
    rest: Iterator[Outcome]

    def run(self) -> Iterator[Outcome]:
        return islice(self.rest, 1)

    def is_cached(self) -> bool:
        return False

    def may_wait(self) -> bool:
        return True


class Workers:
    """Its threads are daemons, so that Ctrl-C never waits for a slow site."""

    def __init__(self, concurrency: int, keep_going: bool, tick: Callable[[], None]) -> None:
        """`tick` is called while waiting, and may raise to stop. Unless `keep_going`, a failure ends all."""
        # The host's gate limits the requests. The spare workers use its turns while others extract and store.
        self._per_host = concurrency + concurrency // 2
        self._keep_going = keep_going
        self._tick = tick
        self._changed = threading.Condition()
        self._waiting: dict[str, deque[_Task]] = {}
        self._running: dict[str, int] = {}
        self._threads = self._idle = 0
        self._closed = False
        self._failure: BaseException | None = None

    def run(self, jobs: Iterable[Job]) -> Iterator[Outcome]:
        tasks: deque[_Task] = deque()
        for job in jobs:
            if tasks or job.may_wait():
                tasks.append(self._submit(job))
            else:
                yield from outcomes(job)
            if len(tasks) == _AHEAD:
                yield from self._awaited(tasks.popleft())
        while tasks:
            yield from self._awaited(tasks.popleft())

    def step(self, job: Job) -> Iterator[Outcome]:
        """One job's outcomes, with nothing fetched until each is asked for."""
        step = _Step(job.host, job.run_lazily() if isinstance(job, Chain) else job.run())
        while results := list(self.run([step])):
            yield from results

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()

    def _awaited(self, task: _Task) -> Iterable[Outcome]:
        if task.job.host is None:
            return outcomes(task.job)
        while not task.done.wait(0.05) and not self._failure:
            self._tick()
        if self._failure:
            raise self._failure
        return task.outcomes

    def _submit(self, job: Job) -> _Task:
        task = _Task(job)
        if job.host is not None:
            with self._changed:
                queue = self._waiting.setdefault(job.host, deque())
                queue.append(task)
                if len(queue) + self._running.get(job.host, 0) > self._per_host:
                    return task
                if self._idle:
                    self._idle -= 1
                    self._changed.notify()
                elif self._threads < _MAX_THREADS:
                    self._threads += 1
                    threading.Thread(target=self._work, daemon=True).start()
        return task

    def _take(self, finished: str | None) -> tuple[str, _Task] | None:
        with self._changed:
            if finished is not None:
                self._running[finished] -= 1
            while not self._closed and not self._failure:
                # The same host first: a connection to it has just come free.
                for host in [finished] if finished in self._waiting else self._waiting:
                    if host is not None and self._running.get(host, 0) < self._per_host:
                        self._running[host] = self._running.get(host, 0) + 1
                        task = self._waiting[host].popleft()
                        if not self._waiting[host]:
                            del self._waiting[host]
                        return host, task
                finished = None
                self._idle += 1
                self._changed.wait()
        return None

    def _work(self) -> None:
        host = None
        while taken := self._take(host):
            host, task = taken
            try:
                for outcome in outcomes(task.job):
                    if isinstance(outcome, SourceError) and not self._keep_going:
                        raise outcome
                    task.outcomes.append(outcome)
                    if self._closed or self._failure:
                        break
            except BaseException as error:  # noqa: BLE001 - raised again by the thread that reads
                self._failure = self._failure or error
            task.done.set()
