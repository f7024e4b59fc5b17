"""An export holds what queries give, and replaces nothing but an earlier export."""

import gzip
import json
import sys
import zipfile
from collections import Counter
from pathlib import Path

import duckdb
import fsspec
import pyarrow.parquet as pq
import pytest

from agent.export.pools import Processes
from skipto import Agent
from sources.archives.compression import zstd
from tests.agent.export.bulk import capture, names, page
from tests.agent.town import Town, rows
from tests.sources.project import LOGIN
from tests.sources.warcs import record, spoiled

ALONE = ("--workers", "1")
both_outputs = pytest.mark.parametrize("output", ["out", "out.duckdb"])


@both_outputs
def test_saved_pages_give_the_rows_of_a_query_in_its_order(bulk, output):
    said = bulk.saved().export(output, *ALONE)
    assert bulk.names(output) == names(range(20))
    bulk.assert_as_queried(output)
    assert f"2 tables in {output}; 20 pages, 0 requests, 0 problems" in said
    assert not list(bulk.folder.rglob("*unfinished*"))


@pytest.mark.parametrize("form", ["gzipped", "plain", "gzipped as a whole"])
def test_an_archive_is_divided_without_losing_or_repeating_a_record(bulk, form):
    records = [capture(number, gzip=form == "gzipped") for number in range(40)]
    bulk.archived(*([gzip.compress(b"".join(records))] if "whole" in form else records)).export("out", *ALONE)
    assert bulk.names() == names(range(40))
    bulk.assert_as_queried()


def test_zstandard_and_wacz_archives_are_divided_among_workers_too(bulk):
    records = [capture(number, gzip=False) for number in range(40)]
    bulk.write("a.warc.zst", b"".join(map(zstd.compress, records[:20])))
    with zipfile.ZipFile(bulk.folder / "b.wacz", "w") as package:
        package.writestr("archive/data.warc.gz", b"".join(map(gzip.compress, records[20:])))
    bulk.guide("[a.warc.zst, b.wacz]").export("out", "--workers", "2")
    assert bulk.names() == names(range(40))
    bulk.assert_as_queried()


def test_an_archive_inside_a_record_is_not_taken_for_the_next_records(bulk):
    inner = b"".join(capture(number, gzip=False) for number in range(100, 110))
    download = record("https://guide.example/old.warc", inner, "Content-Type: application/warc", gzip=False)
    bulk.archived(capture(0, gzip=False), download, capture(1, gzip=False)).export("out", *ALONE)
    assert bulk.names() == names(range(2))


@pytest.mark.parametrize("zipped", [True, False])
def test_each_damaged_record_is_one_problem_wherever_the_archive_is_divided(bulk, zipped):
    records, lost = [capture(number, gzip=zipped) for number in range(40)], range(0, 40, 3)
    bulk.archived(*(spoiled(each) if at in lost else each for at, each in enumerate(records)))
    assert "damaged at byte" in bulk.export("out", *ALONE)
    assert bulk.names() == names(set(range(40)) - set(lost))
    assert bulk.exported("_problems", columns="kind") == [("damaged",)] * len(lost)
    assert "--strict" in bulk.export("other", "--strict", *ALONE, code=1)
    assert not (bulk.folder / "other/guide").exists()


def test_a_pattern_that_fits_nothing_fails(bulk):
    bulk.archived(*map(capture, range(9))).guide("{warc: crawl.warc.gz, match: /x/*}")
    assert "has no page in crawl.warc.gz" in bulk.export("out", *ALONE, code=1)


@both_outputs
def test_live_sources_data_files_views_and_links_are_exported_with_each_page_fetched_once(bulk, output):
    link = """links:
  same:
    left: {table: visited, key: id, compare: [name]}
    right: {table: entry, key: _url, compare: [name]}"""
    with Town(12, 5) as town:
        said = bulk.export(output, "-c", str(town.config(bulk.folder, links=link)))
        assert set(Counter(hit.target for hit in town.hits).values()) == {1}
        with Agent(bulk.config) as agent:
            for table in {each.name for each in agent.tables()} - {"shop", "prices", "_problems"}:
                expected = rows(agent, f"FROM {table}")
                assert expected and Counter(bulk.exported(table, output)) == Counter(expected), table
    assert "no list of values: shop, prices" in said


def test_live_pages_are_never_given_to_workers(bulk, monkeypatch):
    monkeypatch.setattr(Processes, "run", lambda *_: pytest.fail("a worker would not keep the rate"))
    with Town(6, 5) as town:
        bulk.export("out", "-c", str(town.config(bulk.folder)), "--workers", "2")
    assert len(bulk.exported("entry")) == 6


def test_a_table_without_rows_has_its_columns(bulk):
    bulk.write("none.html", "<title>Guide</title><ul></ul>")
    bulk.guide("none.html").export()
    assert bulk.exported("guide_results", columns="name, link") == []


def test_fsspec_paths_are_read_and_written(bulk):
    memory, folder = fsspec.filesystem("memory"), f"memory://{bulk.folder.name}"
    memory.pipe(f"{folder}/in/1.warc.gz", b"".join(map(capture, range(9))))
    memory.pipe(f"{folder}/in/9.html", page(9).encode())
    for _ in range(2):
        bulk.guide(f"{folder}/in/*").export(f"{folder}/out", *ALONE)
    found = pq.read_table(f"/{bulk.folder.name}/out/guide_results", filesystem=memory)
    assert Counter(found["name"].to_pylist()) == names(range(10))
    assert not memory.glob(f"{folder}/out/.skipto-unfinished/*")


@both_outputs
def test_a_second_export_replaces_the_first(bulk, output):
    bulk.saved().export(output, *ALONE)
    bulk.guide("saved/0000[0-2].html").export(output)
    assert bulk.names(output) == names(range(3))


@both_outputs
def test_a_failed_export_leaves_the_earlier_one_and_the_next_goes_on(bulk, output):
    bulk.saved(8).export(output, *ALONE)
    bulk.saved().write("saved/00019.html", LOGIN)
    assert "does not recognise" in bulk.export(output, *ALONE, code=1)
    assert bulk.names(output) == names(range(8))
    bulk.write("saved/00019.html", page(19))
    bulk.write("saved/00000.html", page(777))
    assert "had finished 3 of the batches" in bulk.export(output, *ALONE)
    assert bulk.names(output) == names([777, *range(1, 20)])


def test_batches_of_an_earlier_wrapper_are_not_used(bulk):
    bulk.saved().write("saved/00019.html", LOGIN)
    bulk.export("out", *ALONE, code=1)
    bulk.saved().write("list.yaml", (bulk.folder / "list.yaml").read_text().replace(" name:", " title:"))
    assert "earlier run" not in bulk.export("out", *ALONE)
    bulk.assert_as_queried()


def test_a_partial_export_says_so(bulk):
    bulk.saved().write("saved/00007.html", LOGIN)
    assert "incomplete" in bulk.export("out", "--partial", *ALONE, code=4)
    assert bulk.names() == names(set(range(20)) - {7})
    assert (bulk.manifest()["state"], bulk.manifest()["problems"]) == ("partial", 1)


@pytest.mark.parametrize("earlier", [False, True])
@pytest.mark.parametrize("name", ["guide/notes.txt", "guide/part-000099.parquet", "_export.json"])
def test_a_users_file_is_never_replaced(bulk, name, earlier):
    bulk.saved(2)
    if earlier:
        bulk.export()
    bulk.write(f"out/{name}", "mine")
    before = bulk.files()
    assert "replaces nothing but its own files" in bulk.export(code=1)
    assert bulk.files() == before


def test_a_users_file_beside_the_tables_stays(bulk):
    bulk.saved(2).export()
    notes = bulk.write("out/notes.txt", "mine")
    bulk.export()
    assert notes.read_text() == "mine"


@pytest.mark.parametrize("earlier", [False, True])
@pytest.mark.parametrize("own", ["TABLE mine AS SELECT 1", "VIEW mine AS SELECT 1", "MACRO mine() AS 1"])
def test_a_users_database_is_never_replaced(bulk, earlier, own):
    bulk.saved(2)
    if earlier:
        bulk.export("out.duckdb")
    with duckdb.connect("out.duckdb") as database:
        database.execute(f"CREATE {own}")
    before = Path("out.duckdb").read_bytes()
    assert "replaces nothing but its own files" in bulk.export("out.duckdb", code=1)
    assert Path("out.duckdb").read_bytes() == before


def test_an_export_of_format_1_is_written_and_replaced(bulk):
    sample = Path(__file__).with_name("export-format-1.json").read_text()
    bulk.write("out/_export.json", sample)
    for name in json.loads(sample)["files"]:
        bulk.write(f"out/{name}", "old")
    bulk.saved(2).export()
    varying = dict.fromkeys(["written_at", "written_by"])
    assert bulk.manifest() | varying == json.loads(sample) | varying
    bulk.export("out.duckdb")
    assert bulk.exported("_export", "out.duckdb", "format, state, tables") == [
        (1, "complete", json.loads(sample)["tables"])
    ]


def test_an_export_of_a_later_format_is_left_alone(bulk):
    bulk.write("out/_export.json", '{"format": 2}')
    assert "Upgrade skipto" in bulk.saved(2).export(code=1)


def test_a_missing_extra_prints_its_install_command(bulk, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert "pip install '.[cluster]'" in bulk.saved(2).export("out", "--scheduler", "x", code=1)


@pytest.mark.parametrize(("output", "cure"), [("out.csv", "skipto query"), ("list.yaml", "is a file")])
def test_a_place_that_is_no_folder_is_refused(bulk, output, cure):
    assert cure in bulk.saved(2).export(output, code=1)


def test_a_column_that_parquet_cannot_hold_is_named(bulk):
    bulk.saved(2)
    bulk.write("sources.yaml", bulk.config.read_text() + "\nviews: {aged: SELECT INTERVAL 3 DAY AS age}\n")
    assert "the column age" in bulk.export("out", *ALONE, code=1)
