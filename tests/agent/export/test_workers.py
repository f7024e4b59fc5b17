"""Real processes, here and on a dask cluster, and what is left when one of them is killed.

A page that is a named pipe holds its reader until the test lets it go, so nothing depends on timing.
"""

import json
import multiprocessing
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import pytest

from agent.export.pools import Processes
from tests.agent.export.bulk import capture, names, page
from tests.sources.project import LOGIN
from tests.sources.warcs import spoiled

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="finds a pipe's reader in /proc")
LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


def eventually(look):
    deadline = time.monotonic() + 120
    while time.monotonic() < deadline:
        with suppress(OSError, ValueError):
            if found := look():
                return found
        time.sleep(0.02)
    pytest.fail("it did not happen in two minutes")


@contextmanager
def running(*words):
    with subprocess.Popen([sys.executable, *map(str, words)], stderr=subprocess.DEVNULL) as process:
        try:
            yield process
        finally:
            process.kill()


def with_held_page(bulk, count):
    """Pages 0 to `count`, of which the last is the pipe."""
    bulk.saved(count).guide("[saved/*.html, held.html]")
    os.mkfifo(pipe := bulk.folder / "held.html")
    return pipe


@contextmanager
def holding(pipe, pids):
    """Yield the one of `pids()` that is reading the pipe. Whoever comes after it finds a page there."""

    def reader():
        return [
            pid for pid in pids() for each in Path(f"/proc/{pid}/fd").iterdir() if each.readlink() == pipe
        ]

    with ExitStack() as stack:
        stack.callback(os.close, eventually(lambda: os.open(pipe, os.O_WRONLY | os.O_NONBLOCK)))
        [pid] = eventually(reader)
        pipe.unlink()
        pipe.write_text(page(999))
        yield pid


def export_and_kill_a_worker(bulk, pids, *flags):
    pipe = with_held_page(bulk, 22)
    with ThreadPoolExecutor(1) as pool:
        export = pool.submit(bulk.export, "out", *flags)
        with holding(pipe, pids) as pid:
            os.kill(pid, 9)
        export.result()
    assert bulk.names() == names([*range(22), 999])
    bulk.assert_as_queried()


def test_a_killed_worker_leaves_the_rows_of_a_clean_run(bulk):
    def pids():
        return [each.pid for each in multiprocessing.active_children()]

    export_and_kill_a_worker(bulk, pids, "--workers", "2")


def test_a_killed_export_goes_on_and_leaves_the_rows_of_a_clean_run(bulk):
    bulk.saved(2).export()
    pipe = with_held_page(bulk, 300)
    start = "from agent.cli.main import main; main()"
    with running("-c", start, "export", "-o", "out", "--workers", "1") as export:
        with holding(pipe, lambda: [export.pid]):
            assert "Another export is writing" in bulk.export(code=1)
            export.kill()
        export.wait()
    assert bulk.names() == names(range(2))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("sources.batches._FILES", (256, 256))  # as the killed process had it
        assert "had finished 1 of the batches" in bulk.export("out", "--workers", "1")
    assert bulk.names() == names([*range(300), 999])
    assert sorted(each.name for each in (bulk.folder / "out").iterdir()) == [
        "_export.json",
        "_problems",
        "guide",
        "guide_results",
    ]


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """The address of a scheduler, and its two workers."""
    from distributed import Client

    note = tmp_path_factory.mktemp("cluster") / "scheduler.json"
    options = (*LOOPBACK, "--scheduler-file", note)
    with ExitStack() as stack:
        stack.enter_context(running("-m", "dask", "scheduler", "--port", "0", *options))
        workers = [
            stack.enter_context(running("-m", "dask", "worker", "--nthreads", "1", "--no-nanny", *options))
            for _ in range(2)
        ]
        address = eventually(lambda: json.loads(note.read_text())["address"])
        with Client(address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
        yield address, workers


def test_a_cluster_reads_an_archive_and_reports_its_damage(bulk, cluster):
    bulk.archived(*(spoiled(capture(n)) if n == 17 else capture(n) for n in range(30)))
    bulk.guide(f"file://{bulk.folder}/*.warc.gz")
    assert "damaged at byte" in bulk.export(f"file://{bulk.folder}/out", "--scheduler", cluster[0])
    assert bulk.names() == names(set(range(30)) - {17})
    assert bulk.exported("_problems", columns="kind") == [("damaged",)]
    bulk.assert_as_queried()


def test_a_failure_on_a_cluster_is_told_as_it_would_be_here(bulk, cluster):
    bulk.saved(6).write("saved/00005.html", LOGIN)
    assert bulk.export("out", "--scheduler", cluster[0], code=1) == bulk.export(code=1)


def test_a_cluster_that_loses_a_worker_leaves_the_rows_of_a_clean_run(bulk, cluster):
    address, workers = cluster
    export_and_kill_a_worker(bulk, lambda: [each.pid for each in workers], "--scheduler", address)
    assert sorted(each.poll() is None for each in workers) == [False, True]


def test_closing_a_pool_ends_its_workers_and_leaves_the_programs_own_processes():
    own = multiprocessing.get_context("spawn").Process(target=time.sleep, args=(120,))
    own.start()
    try:
        Processes(2).close()
        own.join(0.1)
        assert multiprocessing.active_children() == [own]
    finally:
        own.kill()
        own.join()
