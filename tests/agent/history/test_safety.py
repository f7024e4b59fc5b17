"""A history is the only copy: it outlives a kill, a full disk, other syncs, and newer releases."""

import os
import shutil
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pyarrow.parquet as pq
import pytest
from click.testing import CliRunner

from agent.cli.main import main
from agent.history import files
from agent.history.syncing import Outcome, sync
from agent.mediator.answering import Request
from agent.problems import Account
from agent.session import Session
from skipto import Agent, SkiptoError
from tests.agent.drift.shop import skipto

SAMPLE = Path(__file__).parent / "saved/format-1.parquet"
CONFIG = "sources: {prices: {file: prices.csv}}\nhistory: {prices: {key: [isbn]}}\n"
FILE = Path("sources.history/prices.parquet")
ROOM = "resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))"
"""Enough for the rows that were read, and not for the history."""
KILL = "os.kill(os.getpid(), signal.SIGKILL)"


@pytest.fixture
def agent(tmp_path, monkeypatch):
    """The sample has two days. On this third one, Tides is cheaper and Salt is gone."""
    monkeypatch.chdir(tmp_path)
    Path("sources.yaml").write_text(CONFIG)
    Path("prices.csv").write_text("isbn,title,price\n111,Tides,8\n")
    FILE.parent.mkdir()
    shutil.copy(SAMPLE, FILE)
    with Agent("sources.yaml") as agent:
        yield agent


def changes(result):
    return [(row[1], *row[4:6]) for row in result]


THIRD_DAY = [("changed", "Tides", 8), ("removed", "Salt", 15)]


def test_a_history_of_format_1_opens_whole_and_goes_on(agent):
    sql = (
        "SELECT day(timezone('UTC', _synced_at)), _change, title, price FROM prices_changes ORDER BY 1, isbn"
    )
    assert agent.query(sql).fetchall() == [
        (3, "added", "Tides", 12),
        (3, "added", "Moss", 9),
        (4, "changed", "Tides", 10),
        (4, "removed", "Moss", 9),
        (4, "added", "Salt", 15),
    ]
    assert changes(agent.sync()) == THIRD_DAY
    current = [row["price"] for row in pq.read_table(FILE).to_pylist() if row["_valid_to"] is None]
    assert current == [8]


def test_the_manual_gives_the_price_on_3_march(agent):
    manual = (Path(__file__).parents[3] / "docs/history.md").read_text("utf-8")
    sql = manual.partition('title="march.sql"')[2].partition("```")[0].replace("12:00", "12:00Z")
    assert sorted(agent.query(sql)) == [("Moss", 9), ("Tides", 12)]


def rewrite(metadata):
    pq.write_table(pq.read_table(FILE).replace_schema_metadata(metadata), FILE)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda: rewrite({"skipto": '{"format": 2}'}), "Upgrade skipto"),
        (lambda: rewrite({}), "skipto did not write it"),
        (lambda: FILE.write_bytes(SAMPLE.read_bytes()[:-9]), "Restore it"),
        (lambda: FILE.write_bytes(b""), "Restore it"),
    ],
)
def test_a_file_that_cannot_be_read_is_an_error_and_is_left_alone(agent, spoil, message):
    spoil()
    before = FILE.read_bytes()
    for use in (agent.sync, lambda: agent.query("FROM prices_history")):
        with pytest.raises(SkiptoError, match=message):
            use()
    assert FILE.read_bytes() == before


@pytest.mark.skipif(os.name != "posix", reason="needs signals and resource limits")
@pytest.mark.parametrize(
    ("mishap", "ending"),
    [
        (ROOM, None),
        (f"sys.addaudithook(lambda event, paths: event == 'os.rename' and {KILL})", "SIGKILL"),
    ],
    ids=["full disk", "killed before landing"],
)
def test_a_sync_that_does_not_end_changes_nothing(agent, mishap, ending):
    code = f"import os, resource, signal, sys; {mishap}; from agent.cli.main import main; main()"
    done = subprocess.run([sys.executable, "-B", "-c", code, "sync"], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (-signal.Signals[ending] if ending else 1, "")
    assert ending or "prices.parquet.part: File too large. The history is as it was" in done.stderr
    assert bool(list(FILE.parent.glob(".*.part"))) == bool(ending)
    assert FILE.read_bytes() == SAMPLE.read_bytes()
    for part in FILE.parent.glob(".*.part"):
        os.truncate(part, 500)  # as an earlier kill would have left it
    assert changes(agent.sync()) == THIRD_DAY
    assert not list(FILE.parent.glob(".*.part"))


def test_changes_that_cannot_be_saved_are_found_again(agent):
    with pytest.raises(SkiptoError, match="Cannot write"):
        agent.sync(output="prices.csv/changes.csv")
    assert changes(agent.sync()) == THIRD_DAY


@pytest.mark.parametrize("option", ["output", "problems"])
@pytest.mark.parametrize("path", [FILE, Path("prices.csv")])
def test_a_report_replaces_neither_a_history_nor_a_data_file(agent, option, path):
    before = path.read_bytes()
    with pytest.raises(SkiptoError, match="Write to another"):
        agent.sync(**{option: path})
    arguments = ["sync", f"--{option}", str(path)]
    assert "Write to another" in CliRunner().invoke(main, arguments).stderr
    assert path.read_bytes() == before


def test_a_second_sync_waits_and_a_reader_does_not(agent, monkeypatch):
    waiting, second = threading.Event(), []

    def meanwhile(_):
        assert len(agent.query("FROM prices_changes")) == 5
        with monkeypatch.context() as patch, pytest.raises(SkiptoError, match="Another sync"):
            patch.setattr(files, "WAIT", 0)
            agent.sync()
        second.append(pool.submit(agent.sync, progress=lambda doing: "Waiting" in doing and waiting.set()))
        assert waiting.wait(30)

    with ThreadPoolExecutor() as pool, closing(Session(Path("sources.yaml"))) as session:
        with sync(session.mediator, (), Request(""), Outcome(), meanwhile) as first:
            assert changes(first.rows()) == THIRD_DAY
        assert len(second[0].result()) == 0
    assert len(agent.query("FROM prices_changes")) == 7


def test_a_query_keeps_the_history_that_it_began_with(agent):
    request = Request("SELECT price FROM prices_history")
    with closing(Session(Path("sources.yaml"))) as session, session.answer(request, Account()) as rows:
        agent.sync()
        assert sorted(rows) == [(9,), (10,), (12,), (15,)]


def test_a_private_history_stays_private(agent):
    FILE.chmod(0o600)
    mode = FILE.stat().st_mode
    assert len(agent.sync()) == 2
    assert FILE.stat().st_mode == mode


def test_an_export_has_both_tables(agent):
    skipto("export", "-o", "out", "--workers", "1")
    assert [pq.read_table(f"out/prices_{name}").num_rows for name in ("changes", "history")] == [5, 4]
