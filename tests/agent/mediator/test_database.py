"""The session that holds a query's rows."""

import os
from pathlib import Path

import pyarrow as pa

from agent.mediator.database import Engine


def test_rows_beyond_duckdbs_memory_go_to_disk_and_are_cleared_away():
    engine = Engine()
    session = engine.session()
    session.run("SET memory_limit = '64MB'")
    [(spill,)] = session.run("SELECT current_setting('temp_directory')")
    batch = pa.table({"text": [os.urandom(500).hex() for _ in range(4000)]})
    session.create("pages", batch.schema)
    for _ in range(30):
        session.append("pages", batch)
    assert session.run("SELECT sum(strlen(text)) FROM pages") == [(120_000_000,)]
    assert any(Path(spill).iterdir())
    session.close()
    engine.close()
    assert not Path(spill).exists()
