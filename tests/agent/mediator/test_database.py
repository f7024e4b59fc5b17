"""The transaction that holds a query's rows."""

import os
from contextlib import closing
from pathlib import Path

import pyarrow as pa

from agent.mediator.database import Engine


def test_rows_beyond_duckdbs_memory_go_to_disk_and_are_cleared_away():
    engine = Engine(2**26)
    transaction = engine.transaction()
    [(spill,)] = transaction.run("SELECT current_setting('temp_directory')")
    batch = pa.table({"text": [os.urandom(500).hex() for _ in range(4000)]})
    transaction.create("pages", batch.schema)
    for _ in range(30):
        transaction.append("pages", batch)
    assert transaction.run("SELECT sum(strlen(text)) FROM pages") == [(120_000_000,)]
    assert any(Path(spill).iterdir())
    transaction.close()
    engine.close()
    assert not Path(spill).exists()


def test_rows_that_were_handed_over_are_not_kept_outside_duckdb():
    with closing(Engine(2**26)) as engine, closing(engine.transaction()) as transaction:
        transaction.create("numbers", pa.schema([("n", pa.int64())]))
        before = pa.total_allocated_bytes()
        for _ in range(10):
            transaction.append("numbers", pa.table({"n": pa.repeat(1, 100_000)}))
        assert pa.total_allocated_bytes() - before < 800_000
        assert transaction.run("SELECT sum(n) FROM numbers") == [(1_000_000,)]
