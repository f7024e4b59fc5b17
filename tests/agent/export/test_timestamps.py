"""A `timestamp` column in queries, in each output format and in exports."""

from datetime import datetime

import pyarrow.parquet as pq
import pytest

from agent.formats import FORMATS
from skipto import Agent
from tests.sources.project import listing

MOMENTS = [datetime(2026, 3, 5, 7, 30), datetime(2026, 3, 4, 15, 5)]


@pytest.fixture
def timed(bulk):
    bulk.write("saved/a.html", listing("2026-03-04T23:30:00-08:00", "March 4, 2026 3:05 pm"))
    return bulk.guide("saved/*.html", "types: {name: timestamp}")


@pytest.mark.parametrize("name", FORMATS)
def test_it_is_compared_as_a_time_and_written_in_each_format(timed, name):
    with Agent(timed.config) as agent:
        sql = "SELECT name FROM guide_results WHERE name > '2026-03-05 07:00'"
        result = agent.query(sql, output="answer", format=name, strict=True)
    assert (result.types, result.fetchall()) == (["TIMESTAMP"], [(MOMENTS[0],)])
    if name == "parquet":
        assert pq.read_table("answer").to_pylist() == [{"name": MOMENTS[0]}]
    else:
        assert MOMENTS[0].isoformat("T" if "json" in name else " ") in (timed.folder / "answer").read_text()


@pytest.mark.parametrize("output", ["out", "out.duckdb"])
def test_it_is_exported(timed, output):
    timed.export(output)
    assert timed.exported("guide_results", output, "name") == [(each,) for each in MOMENTS]
